//! What a target is known to accept.

use crate::fuzz;
use crate::generate::Features;

/// One program in this many ignores it, to probe the rest.
const PROBE_INTERVAL: u64 = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Takes {
    /// For generated programs.
    pub features: Features,
    /// Passes of ours that make what it lacks.
    pub skip_passes: Vec<String>,
}

impl Takes {
    /// What the program with this seed keeps to: what all the targets take or, now and then, nothing.
    pub(crate) fn for_seed<'a>(targets: impl IntoIterator<Item = &'a Takes>, seed: u64) -> Self {
        // Hashed, so that no shard and no input gets all the probes.
        if xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes()).is_multiple_of(PROBE_INTERVAL) {
            return Self::default();
        }
        targets.into_iter().fold(Self::default(), |common, one| Self {
            features: common.features.intersection(one.features),
            skip_passes: [common.skip_passes, one.skip_passes.clone()].concat(),
        })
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
    use crate::generate::Feature;

    #[test]
    fn most_programs_keep_to_every_target_and_a_few_to_none() {
        let one = Takes { features: Features::ALL.without([Feature::Int8]), skip_passes: vec!["a".into()] };
        let other = Takes { features: Features::ALL.without([Feature::Loops]), skip_passes: vec!["b".into()] };
        let drawn: Vec<Takes> = (0..1000).map(|seed| Takes::for_seed([&one, &other], seed)).collect();
        let (probes, kept): (Vec<_>, Vec<_>) = drawn.into_iter().partition(|takes| *takes == Takes::default());
        assert!((30..100).contains(&probes.len()));
        assert!(kept.iter().all(|it| it.features == Features::ALL.without([Feature::Int8, Feature::Loops])));
        assert_eq!(kept[0].restrict(&fuzz::Options::default()).skip_passes, ["a", "b"]);
    }
}
