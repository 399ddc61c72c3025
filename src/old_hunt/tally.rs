//! What a campaign has seen. Tallies add up: those of variants to a campaign's, and those of shards to a merged one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// Keeps the tally small whatever a target prints.
const MAX_LISTED: usize = 200;
const MAX_INPUTS_NAMED: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    /// Those that were put to at least one target.
    pub variants: u64,
    /// By the name of the finding.
    pub hits: BTreeMap<String, Hits>,
    pub set_aside: BTreeSet<SetAside>,
    pub unsupported: Vec<Listed>,
    /// Variants that `spirv-val` rejects although it accepts their input. Each is a bug in spirv-fuzz.
    pub invalid_variants: Vec<Listed>,
    /// Failures that did not show again in a second run.
    pub unconfirmed: Vec<Listed>,
    /// Failures that match `--ignore`.
    pub ignored: u64,
    /// Failures past the limit on findings, or on wrong results of one input.
    pub not_shrunk: u64,
    /// How many wrong results were shrunk, by target and input.
    pub wrong_results_shrunk: BTreeMap<String, BTreeMap<String, u32>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Hits {
    pub variants: u64,
    /// Some of the inputs that show it, or whose variants do.
    pub inputs: BTreeSet<String>,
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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Listed {
    pub target: String,
    pub signature: String,
    pub count: u64,
    pub input: String,
    /// None for the input itself.
    pub seed: Option<u64>,
}

impl Tally {
    pub(super) fn is_set_aside(&self, input: &str, target: &str, flags: &str) -> bool {
        let first = SetAside { input: input.into(), target: target.into(), flags: flags.into(), reason: String::new() };
        self.set_aside
            .range(first..)
            .next()
            .is_some_and(|it| (&*it.input, &*it.target, &*it.flags) == (input, target, flags))
    }

    pub(super) fn add(&mut self, other: Tally) {
        self.variants += other.variants;
        self.ignored += other.ignored;
        self.not_shrunk += other.not_shrunk;
        for (name, hits) in other.hits {
            let known = self.hits.entry(name).or_default();
            known.variants += hits.variants;
            known.inputs = known.inputs.union(&hits.inputs).take(MAX_INPUTS_NAMED).cloned().collect();
        }
        for entry in other.set_aside {
            if !self.is_set_aside(&entry.input, &entry.target, &entry.flags) {
                self.set_aside.insert(entry);
            }
        }
        for (target, inputs) in other.wrong_results_shrunk {
            let known = self.wrong_results_shrunk.entry(target).or_default();
            inputs.into_iter().for_each(|(input, count)| *known.entry(input).or_default() += count);
        }
        add_listed(&mut self.unsupported, other.unsupported);
        add_listed(&mut self.invalid_variants, other.invalid_variants);
        add_listed(&mut self.unconfirmed, other.unconfirmed);
    }
}

fn add_listed(list: &mut Vec<Listed>, more: Vec<Listed>) {
    for entry in more {
        match list.binary_search_by_key(&(&entry.target, &entry.signature), |it| (&it.target, &it.signature)) {
            Ok(index) => list[index].count += entry.count,
            Err(index) if list.len() < MAX_LISTED => list.insert(index, entry),
            Err(_) => {}
        }
    }
}
