//! What a target is known to accept.

use crate::catalogue::Random;
use crate::fuzz;
use crate::generate::{Feature, Features};

/// One program in this many goes beyond it, to probe the rest.
const PROBE_INTERVAL: usize = 16;
/// A probe lifts each restriction with one of these chances, in percent. One that lifts them all seldom gets past the
/// first thing that the target lacks, and one that lifts few seldom tries two together.
const PROBE_DEPTHS: [u32; 4] = [10, 25, 50, 100];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Takes {
    /// For generated programs.
    pub features: Features,
    /// Those that each of its chains takes and compares too. Half of the programs keep to them.
    pub narrow_features: Features,
    /// Passes of ours that make what it lacks.
    pub skip_passes: Vec<String>,
}

impl Takes {
    /// What the program with this seed keeps to: what all the targets take or, now and then, a part of that.
    pub(crate) fn for_seed<'a>(targets: impl IntoIterator<Item = &'a Takes>, seed: u64) -> Self {
        // Hashed, so that no shard and no input gets all the probes, and the program's own choices are not tied to these.
        let random = Random::new(xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes()));
        let (is_probe, is_narrow) = (random.below(PROBE_INTERVAL) == 0, random.coin());
        let mut common = Self::default();
        for one in targets {
            let chains = if is_narrow && !is_probe { one.narrow_features } else { Features::ALL };
            common.features = common.features.intersection(one.features).intersection(chains);
            common.skip_passes.extend_from_slice(&one.skip_passes);
        }
        if is_probe {
            let depth = PROBE_DEPTHS[random.below(PROBE_DEPTHS.len())];
            let is_allowed = |feature: &Feature| common.features.has(*feature) || random.percent(depth);
            common.features = Features::only(Features::ALL.iter().filter(is_allowed));
            common.skip_passes.retain(|_| !random.percent(depth));
        }
        common
    }

    /// A pass that the user names is run whatever a target takes.
    pub(crate) fn restrict(&self, options: &fuzz::Options) -> fuzz::Options {
        let mut options = options.clone();
        if options.passes.is_empty() {
            options.skip_passes.extend(self.skip_passes.iter().cloned());
        }
        options
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lacking(feature: Feature, pass: &str) -> Takes {
        Takes { features: Features::ALL.without([feature]), skip_passes: vec![pass.into()], ..Takes::default() }
    }

    #[test]
    fn most_programs_keep_to_every_target_and_a_few_probe_a_part_or_all_of_the_rest() {
        let (one, other) = (lacking(Feature::Int8, "a"), lacking(Feature::Loops, "b"));
        let drawn: Vec<Takes> = (0..4000).map(|seed| Takes::for_seed([&one, &other], seed)).collect();
        let features = Features::ALL.without([Feature::Int8, Feature::Loops]);
        let (kept, probes): (Vec<_>, Vec<_>) =
            drawn.into_iter().partition(|it| it.features == features && it.skip_passes.len() == 2);
        assert!((100..300).contains(&probes.len()));
        assert_eq!(kept[0].restrict(&fuzz::Options::default()).skip_passes, ["a", "b"]);
        assert!(probes.contains(&Takes::default()));
        assert!(probes.iter().any(|it| it.features.has(Feature::Int8) && !it.features.has(Feature::Loops)));
    }

    #[test]
    fn half_of_the_programs_keep_to_every_chain() {
        let takes = Takes { narrow_features: Features::ALL.without([Feature::Int8]), ..Takes::default() };
        let narrow = (0..1000).filter(|seed| !Takes::for_seed([&takes], *seed).features.has(Feature::Int8));
        assert!((400..550).contains(&narrow.count()));
    }
}
