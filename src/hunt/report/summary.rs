//! A campaign in figures. It is `summary.json`, and what the pages are made of.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::hunt::bug::Class;
use crate::hunt::store::{Cause, Damaged, Finding, Listed, MAX_INPUTS_NAMED, SetAside, Snapshot, TargetTally};

/// It changes only when a field is dropped or changes its meaning.
const FORMAT: u32 = 1;

#[derive(Serialize)]
pub(super) struct Summary<'a> {
    format: u32,
    pub targets: Vec<TargetEntry<'a>>,
    pub seed: Option<u64>,
    pub variants: u64,
    pub seconds: u64,
    pub findings: Vec<FindingEntry<'a>>,
    pub damaged: Vec<DamagedEntry<'a>>,
    pub unsupported: &'a [Listed],
    pub set_aside: &'a BTreeSet<SetAside>,
    pub unjudged: Vec<Unjudged<'a>>,
    pub unconfirmed: &'a [Listed],
    pub invalid_variants: &'a [Listed],
    pub unsound_variants: &'a [Listed],
    pub ignored: u64,
    pub not_shrunk: u64,
    #[serde(skip)]
    pub variants_of_format_1: u64,
    #[serde(skip)]
    pub longest_seconds: u64,
}

#[derive(Serialize)]
pub(super) struct TargetEntry<'a> {
    pub name: &'a str,
    pub versions: &'a [String],
    pub only_compiles: Option<&'a str>,
    pub inputs: usize,
    pub inputs_tested: usize,
    pub variants: u64,
    pub accepted: u64,
    pub compared: u64,
    pub not_compared: &'a BTreeMap<String, u64>,
    pub not_accepted: &'a BTreeMap<Cause, u64>,
    #[serde(skip)]
    pub untested_inputs: Vec<&'a str>,
}

#[derive(Serialize)]
pub(super) struct FindingEntry<'a> {
    pub name: String,
    pub class: Class,
    pub target: &'a str,
    pub signature: &'a str,
    /// The signatures of its other forms.
    pub forms: Vec<&'a str>,
    pub new: bool,
    pub steps: usize,
    pub variants: u64,
    pub inputs: BTreeSet<&'a str>,
    pub blamed_pass: Option<&'a str>,
    pub found: Option<&'a str>,
    #[serde(skip)]
    pub first_seen: Option<f64>,
    #[serde(skip)]
    pub finding: &'a Finding,
}

#[derive(Serialize)]
pub(super) struct DamagedEntry<'a> {
    pub name: String,
    pub reason: &'a str,
}

#[derive(Serialize)]
pub(super) struct Unjudged<'a> {
    pub reason: &'a str,
    pub inputs: Vec<&'a str>,
}

impl<'a> Summary<'a> {
    pub(super) fn new(Snapshot { state, findings, .. }: &'a Snapshot) -> Self {
        let tally = &state.tally;
        let entry = |finding: &'a Finding| {
            let (record, name) = (&finding.record, finding.record.name());
            let names: Vec<String> = finding.all_forms().map(|form| form.record.name()).collect();
            let hits: Vec<_> = names.iter().filter_map(|name| tally.hits.get(name)).collect();
            let mut inputs: BTreeSet<&str> = hits.iter().flat_map(|it| &it.inputs).map(String::as_str).collect();
            while inputs.len() > MAX_INPUTS_NAMED {
                inputs.pop_last();
            }
            if inputs.is_empty() {
                inputs.insert(&record.input);
            }
            FindingEntry {
                name: finding.folder_name(),
                class: record.bug.class,
                target: tally.heirs.get(&name).unwrap_or(&record.target.name),
                signature: &record.bug.signature,
                forms: finding.forms.iter().map(|form| &*form.record.bug.signature).collect(),
                new: !names.iter().any(|name| tally.known.contains(name)),
                steps: record.steps,
                variants: hits.iter().map(|it| it.variants).sum(),
                inputs,
                blamed_pass: record.blamed_pass.as_deref(),
                found: record.found.as_deref(),
                first_seen: hits.iter().filter_map(|it| it.first_seen).reduce(f64::min),
                finding,
            }
        };
        let damaged = |it: &'a Damaged| DamagedEntry { name: it.folder_name(), reason: &it.reason };
        let mut unjudged: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        tally.unjudged.iter().for_each(|(input, reason)| unjudged.entry(reason).or_default().push(input));
        Self {
            format: FORMAT,
            targets: tally.targets.iter().map(|(name, target)| TargetEntry::new(name, target)).collect(),
            seed: state.plan.as_ref().map(|plan| plan.seed),
            variants: tally.variants,
            seconds: state.seconds as u64,
            findings: findings.whole.iter().map(entry).collect(),
            damaged: findings.damaged.iter().map(damaged).collect(),
            unsupported: &tally.unsupported,
            set_aside: &tally.set_aside,
            unjudged: unjudged.into_iter().map(|(reason, inputs)| Unjudged { reason, inputs }).collect(),
            unconfirmed: &tally.unconfirmed,
            invalid_variants: &tally.invalid_variants,
            unsound_variants: &tally.unsound_variants,
            ignored: tally.ignored,
            not_shrunk: tally.not_shrunk,
            variants_of_format_1: tally.variants_of_format_1,
            longest_seconds: state.longest_seconds() as u64,
        }
    }

    /// Whether the target neither took a variant nor showed a bug. Release 0.1 did not record that.
    pub(super) fn is_untested(&self, target: &TargetEntry) -> bool {
        let has_finding = self.findings.iter().any(|finding| finding.target == target.name);
        target.accepted == 0 && !has_finding && self.variants_of_format_1 == 0
    }
}

impl<'a> TargetEntry<'a> {
    fn new(name: &'a str, tally: &'a TargetTally) -> Self {
        Self {
            name,
            versions: &tally.versions,
            only_compiles: tally.only_compiles.as_deref(),
            inputs: tally.inputs.len(),
            inputs_tested: tally.inputs_tested(),
            variants: tally.variants(),
            accepted: tally.accepted(),
            compared: tally.compared,
            not_compared: &tally.not_compared,
            not_accepted: &tally.not_accepted,
            untested_inputs: tally.inputs.iter().filter(|(_, tested)| !**tested).map(|(it, _)| it.as_str()).collect(),
        }
    }
}
