//! What a campaign has seen. Tallies add up: those of variants to a campaign's, and those of shards to a merged one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// For each target. It keeps the tally small whatever that prints.
const MAX_LISTED: usize = 200;
/// Stands for whatever is past that limit, so that the counts still add up.
const OTHERS: &str = "(others)";
pub(crate) const MAX_INPUTS_NAMED: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Tally {
    /// Those that were put to at least one target.
    pub variants: u64,
    /// How many of them release 0.1 made, which kept no counts for each target.
    pub variants_of_format_1: u64,
    /// By the name of the target.
    pub targets: BTreeMap<String, TargetTally>,
    /// By the name of the finding.
    pub hits: BTreeMap<String, Hits>,
    /// The names of the findings that a `--known` folder has too.
    pub known: BTreeSet<String>,
    /// The target that showed each of those again, which may be another build than its record names.
    pub heirs: BTreeMap<String, String>,
    pub set_aside: BTreeSet<SetAside>,
    /// Why the reference cannot judge an input, by its name. Not for generated programs, which have no bound.
    pub unjudged: BTreeMap<String, String>,
    pub unsupported: Vec<Listed>,
    /// Failures that did not show again in a second run.
    pub unconfirmed: Vec<Listed>,
    /// Programs of ours that `spirv-val` rejects. Each is a bug in spirv-fuzz.
    pub invalid_variants: Vec<Listed>,
    /// Programs of ours that do not give the result that they should on the reference. Each is a bug in spirv-fuzz.
    pub unsound_variants: Vec<Listed>,
    /// Failures that match `--ignore`.
    pub ignored: u64,
    /// Failures past the limit on findings, or with no time to tell them from a known bug.
    pub not_shrunk: u64,
}

/// What was really done for one target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TargetTally {
    /// Each version that it has had, oldest first.
    pub versions: Vec<String>,
    /// Tells builds apart that print the same version. It is that of the latest.
    pub fingerprint: String,
    /// Why nothing that it computes is compared.
    pub only_compiles: Option<String>,
    /// Each input file, and whether the target has accepted a variant of it, or shown a bug on one.
    pub inputs: BTreeMap<String, bool>,
    /// The variants whose result was compared with the reference's, and agrees.
    pub compared: u64,
    /// The other variants that it accepted, by why they were not compared.
    pub not_compared: BTreeMap<String, u64>,
    pub not_accepted: BTreeMap<Cause, u64>,
}

/// What became of one variant with one target, however many calls that took.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Compared,
    /// It was accepted, and this is why its result was not compared.
    NotCompared(String),
    NotAccepted(Cause),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    /// It shows a bug that has a finding.
    Finding,
    Unsupported,
    /// The target does not take its input either.
    SetAside,
    Unconfirmed,
    /// Something other than the target failed, such as the compiler that reads its output.
    Inconclusive,
    Ignored,
    NotShrunk,
    /// It is invalid or unsound.
    OurBug,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Hits {
    pub variants: u64,
    /// Some of the inputs that show it, or whose variants do.
    pub inputs: BTreeSet<String>,
    /// How many seconds the campaign had run when it first showed.
    pub first_seen: Option<f64>,
}

/// An input that is of no use for one target and its flags.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SetAside {
    pub input: String,
    pub target: String,
    pub flags: String,
    pub reason: String,
}

/// A failure that is no finding, with the first variant that showed it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Listed {
    pub target: String,
    pub signature: String,
    pub count: u64,
    pub input: String,
    /// None for the input itself.
    pub seed: Option<u64>,
}

impl Tally {
    pub(crate) fn target(&mut self, name: &str) -> &mut TargetTally {
        self.targets.entry(name.into()).or_default()
    }

    /// Call it once for each variant and target. `input` is `None` for a generated program.
    pub(crate) fn count(&mut self, target: &str, input: Option<&str>, fate: Fate) {
        let tally = self.target(target);
        if let Some(input) = input {
            tally.note_input(input, !matches!(fate, Fate::NotAccepted(_)));
        }
        match fate {
            Fate::Compared => tally.compared += 1,
            Fate::NotCompared(reason) => tally.add_not_compared(reason, 1),
            Fate::NotAccepted(cause) => *tally.not_accepted.entry(cause).or_default() += 1,
        }
    }

    /// Notes, in the tally of one variant, that it or its input shows the finding `name`, `seconds` into the campaign.
    pub(crate) fn hit(&mut self, name: &str, input: &str, is_variant: bool, seconds: f64) {
        let hits = self.hits.entry(name.into()).or_default();
        hits.variants = hits.variants.max(is_variant.into());
        hits.inputs.insert(input.into());
        hits.first_seen.get_or_insert(seconds);
    }

    pub(crate) fn is_set_aside(&self, input: &str, target: &str, flags: &str) -> bool {
        let first = SetAside { input: input.into(), target: target.into(), flags: flags.into(), reason: String::new() };
        (self.set_aside.range(first..).next())
            .is_some_and(|it| (&*it.input, &*it.target, &*it.flags) == (input, target, flags))
    }

    pub(crate) fn add(&mut self, other: Tally) {
        self.variants += other.variants;
        self.variants_of_format_1 += other.variants_of_format_1;
        self.ignored += other.ignored;
        self.not_shrunk += other.not_shrunk;
        for (name, target) in other.targets {
            self.targets.entry(name).or_default().add(target);
        }
        for (name, hits) in other.hits {
            self.hits.entry(name).or_default().add(hits);
        }
        self.known.extend(other.known);
        self.heirs.extend(other.heirs);
        for entry in other.set_aside {
            if !self.is_set_aside(&entry.input, &entry.target, &entry.flags) {
                self.set_aside.insert(entry);
            }
        }
        self.unjudged.extend(other.unjudged);
        add_listed(&mut self.unsupported, other.unsupported);
        add_listed(&mut self.unconfirmed, other.unconfirmed);
        add_listed(&mut self.invalid_variants, other.invalid_variants);
        add_listed(&mut self.unsound_variants, other.unsound_variants);
    }
}

impl TargetTally {
    pub(crate) fn accepted(&self) -> u64 {
        self.compared + self.not_compared.values().sum::<u64>()
    }

    pub(crate) fn variants(&self) -> u64 {
        self.accepted() + self.not_accepted.values().sum::<u64>()
    }

    /// An input stays tested once the target has accepted a variant of it, or shown a bug on it.
    pub(crate) fn note_input(&mut self, input: &str, is_tested: bool) {
        *self.inputs.entry(input.into()).or_default() |= is_tested;
    }

    pub(crate) fn inputs_tested(&self) -> usize {
        self.inputs.values().filter(|is_tested| **is_tested).count()
    }

    pub(crate) fn add_version(&mut self, version: &str) {
        if !version.is_empty() && !self.versions.iter().any(|known| known == version) {
            self.versions.push(version.into());
        }
    }

    fn add_not_compared(&mut self, reason: String, variants: u64) {
        let has_room = self.not_compared.len() < MAX_LISTED || self.not_compared.contains_key(&reason);
        *self.not_compared.entry(if has_room { reason } else { OTHERS.into() }).or_default() += variants;
    }

    fn add(&mut self, other: Self) {
        other.versions.iter().for_each(|version| self.add_version(version));
        if !other.fingerprint.is_empty() {
            self.fingerprint = other.fingerprint;
        }
        self.only_compiles = self.only_compiles.take().or(other.only_compiles);
        for (input, is_tested) in other.inputs {
            self.note_input(&input, is_tested);
        }
        self.compared += other.compared;
        for (reason, variants) in other.not_compared {
            self.add_not_compared(reason, variants);
        }
        for (cause, variants) in other.not_accepted {
            *self.not_accepted.entry(cause).or_default() += variants;
        }
    }
}

impl Hits {
    pub(super) fn add(&mut self, other: Self) {
        self.variants += other.variants;
        self.inputs = self.inputs.union(&other.inputs).take(MAX_INPUTS_NAMED).cloned().collect();
        self.first_seen = [self.first_seen, other.first_seen].into_iter().flatten().reduce(f64::min);
    }
}

/// `list` is kept in order of target and signature.
fn add_listed(list: &mut Vec<Listed>, more: Vec<Listed>) {
    let find = |list: &[Listed], entry: &Listed| {
        list.binary_search_by_key(&(&entry.target, &entry.signature), |it| (&it.target, &it.signature))
    };
    for mut entry in more {
        if find(list, &entry).is_err() && list.iter().filter(|it| it.target == entry.target).count() >= MAX_LISTED {
            entry.signature = OTHERS.into();
        }
        match find(list, &entry) {
            Ok(index) => list[index].count += entry.count,
            Err(index) => list.insert(index, entry),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_talkative_target_neither_fills_the_tally_nor_hides_another() {
        let mut tally = Tally::default();
        for (target, number) in (0..500).map(|number| ("loud", number)).chain([("quiet", 0)]) {
            let (signature, mut one) = (format!("no {number}"), Tally::default());
            one.count(target, None, Fate::NotCompared(signature.clone()));
            one.unsupported.push(Listed { target: target.into(), signature, count: 1, input: "a".into(), seed: None });
            tally.add(one);
        }
        assert_eq!(tally.unsupported.len(), MAX_LISTED + 2);
        assert_eq!(tally.unsupported.iter().map(|it| it.count).sum::<u64>(), 501);
        assert_eq!(tally.unsupported.last().unwrap().target, "quiet");
        assert_eq!((tally.targets["loud"].not_compared.len(), tally.targets["loud"].accepted()), (MAX_LISTED + 1, 500));
    }

    #[test]
    fn an_input_is_tested_once_any_variant_of_it_is_accepted_or_shows_a_bug() {
        let (mut first, mut second) = (Tally::default(), Tally::default());
        first.count("cc", Some("a"), Fate::Compared);
        second.count("cc", Some("a"), Fate::NotAccepted(Cause::Unsupported));
        second.count("cc", Some("b"), Fate::NotAccepted(Cause::SetAside));
        second.target("cc").note_input("c", true);
        second.count("cc", Some("c"), Fate::NotAccepted(Cause::Finding));
        first.add(second);
        let target = &first.targets["cc"];
        assert_eq!((target.inputs_tested(), target.inputs.len()), (2, 3));
        assert_eq!((target.variants(), target.accepted(), target.compared), (4, 1, 1));
    }
}
