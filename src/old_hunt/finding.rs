//! The folder of one bug.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::folder::{self, FORMAT};
use super::oracle::{self, Oracle, Rules, SHOWN_VARIANT};
use super::report::Report;
use super::suspect::Suspect;
use super::symptom::{Bug, Class, Symptom};
use super::target::{Invocation, Target};
use super::{amber, minimise, tools};
use crate::ir::Module;
use crate::{Sequence, Variant, explain};

pub(super) const RECORD: &str = "finding.json";
pub(super) const FILE_NAMES: [&str; 15] = [
    RECORD,
    "report.md",
    "input.spv",
    "input.facts",
    SHOWN_VARIANT,
    "reduced.spvasm",
    "reduced.transformations",
    "reduced.transformations_json",
    "output.txt",
    "minimal.spv",
    "minimal.spvasm",
    "expected.png",
    "actual.png",
    "difference.png",
    "reproduce.amber",
];
/// How often a finding is run again, to tell its reader if it comes and goes. A hang is not.
pub(super) const REPEATS: usize = 5;

/// Kinds that mostly make room for others, and so say little about which bug a wrong result is.
const ENABLERS: &[&str] = &[
    "add_type_",
    "add_constant_",
    "add_global_",
    "add_local_variable",
    "add_dead_block",
    "add_function",
    "add_loop_preheader",
    "compute_data_synonym_fact_closure",
    "record_synonymous_constants",
    "replace_id_with_synonym",
    "split_block",
];

/// The finding, for programs.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub format: u32,
    #[serde(flatten)]
    pub bug: Bug,
    pub input: String,
    /// Of the variant before it was shrunk, if a campaign made it.
    pub seed: Option<u64>,
    pub steps: usize,
    /// False if shrinking stopped early.
    pub fully_shrunk: bool,
    pub invocation: Invocation,
    pub rules: Rules,
}

/// The name of a bug's folder, which is the same in every campaign and shard.
pub(super) fn name(target: &Target, bug: &Bug) -> String {
    let hash = xxh3_64(format!("{}\n{}", target.name(), bug.signature).as_bytes());
    format!("{}-{}-{:010x}", bug.class.words().replace(' ', "-"), target.slug(), hash >> 24)
}

/// A wrong result has no message, so it is known by the kinds of step that it needs.
fn signature_of_steps(sequence: &Sequence) -> String {
    let all: BTreeSet<&str> = sequence.iter().map(|step| step.kind()).collect();
    let telling: Vec<&str> =
        all.iter().copied().filter(|kind| !ENABLERS.iter().any(|it| kind.starts_with(it))).collect();
    format!("after {}", if telling.is_empty() { Vec::from_iter(all) } else { telling }.join(", "))
}

pub(crate) struct Finding<'a> {
    suspect: &'a Suspect<'a>,
    variant: &'a Variant,
    symptom: Symptom,
    record: Record,
}

type Files = Vec<(String, Vec<u8>)>;

impl<'a> Finding<'a> {
    /// Runs the shrunk `variant` once more, in a new process. `None` if it no longer shows the bug.
    pub(crate) fn confirm(
        oracle: &mut Oracle,
        suspect: &'a Suspect,
        variant: &'a Variant,
        fully_shrunk: bool,
    ) -> Result<Option<Self>> {
        oracle.runner.restart();
        let Some(symptom) = suspect.symptom(oracle, &variant.bytes)? else { return Ok(None) };
        let mut bug = suspect.bug.clone();
        if bug.class == Class::WrongResult && !variant.sequence.is_empty() {
            bug.signature = signature_of_steps(&variant.sequence);
        }
        let record = Record {
            format: FORMAT,
            bug,
            input: suspect.input.name.clone(),
            seed: None,
            steps: variant.sequence.len(),
            fully_shrunk,
            invocation: suspect.invocation.clone(),
            rules: oracle.rules.clone(),
        };
        Ok(Some(Self { suspect, variant, symptom, record }))
    }

    pub(super) fn with_seed(mut self, seed: Option<u64>) -> Self {
        self.record.seed = seed;
        self
    }

    pub(super) fn name(&self) -> String {
        name(&self.record.invocation.target, &self.record.bug)
    }

    /// Its class and signature.
    pub(crate) fn title(&self) -> String {
        format!("{}: {}", self.record.bug.class.words(), self.record.bug.signature)
    }

    /// What `spirv-val` holds against the variant. If anything, the target is not to blame.
    pub(crate) fn complaint(&self, oracle: &Oracle) -> Result<Option<String>> {
        self.suspect.input.complaint_about(&oracle.rules, &self.variant.bytes)
    }

    /// The files that [`Finding::replace`] may overwrite. It is an error if `place` is anything but an earlier finding.
    pub(crate) fn replaced_files(place: &Path) -> Result<impl Iterator<Item = PathBuf>> {
        ensure!(!place.exists() || place.join(RECORD).exists(), "{} exists and is not a finding", place.display());
        Ok(FILE_NAMES.iter().map(|name| place.join(name)))
    }

    pub(crate) fn replace(&self, oracle: &mut Oracle, place: &Path) -> Result<()> {
        let files = self.files(oracle, None)?;
        let beside = tempfile::Builder::new().prefix(".spirv-fuzz-").tempdir_in(place.parent().unwrap_or(place));
        let beside = beside.with_context(|| format!("cannot write {}", place.display()))?;
        folder::publish(&files, &beside.path().join("staged"), place)
    }

    /// `spirv-reduce` gets little time once `deadline` is near.
    pub(super) fn files(&self, oracle: &mut Oracle, deadline: Option<Instant>) -> Result<Files> {
        let (input, variant) = (self.suspect.input, self.variant);
        let mut files: Files = vec![
            (RECORD.into(), folder::to_json(&self.record)?),
            ("input.spv".into(), input.bytes.clone()),
            ("input.facts".into(), input.facts.to_json()?.into()),
            (SHOWN_VARIANT.into(), variant.bytes.clone()),
            ("reduced.transformations".into(), variant.sequence.to_bytes()),
            ("reduced.transformations_json".into(), variant.sequence.to_json()?.into()),
            ("reduced.spvasm".into(), assembly(oracle, &variant.bytes)?.into()),
            ("output.txt".into(), self.symptom.output.clone().into()),
        ];
        let minimal = match self.record.bug.class {
            Class::Crash | Class::InvalidOutput => minimise::run(oracle, self.suspect, &variant.bytes, deadline)?,
            _ => None,
        };
        if let Some(minimal) = minimal {
            files.push(("minimal.spvasm".into(), assembly(oracle, &minimal)?.into()));
            files.push(("minimal.spv".into(), minimal));
        }
        let pictures = self.symptom.difference.as_ref().and_then(|it| it.expected.picture().zip(it.actual.picture()));
        let is_slight = pictures.as_ref().is_some_and(|(expected, actual)| expected.is_like(actual));
        if let Some((expected, actual)) = pictures {
            files.push(("difference.png".into(), expected.difference(&actual).to_png()?));
            files.push(("expected.png".into(), expected.to_png()?));
            files.push(("actual.png".into(), actual.to_png()?));
        }
        let target = &self.record.invocation.target;
        let amber_lacks =
            if *target == Target::Vulkan { self.amber(oracle).map(|more| files.extend(more)).err() } else { None };

        let version = target.version_command().and_then(|command| Some((tools::version(&command)?, command)));
        let report = Report {
            record: &self.record,
            version,
            device: self.record.invocation.executes().then(|| oracle.runner.device()).transpose()?,
            output: &self.symptom.output,
            explanation: explain::explain(&input.cx, &variant.sequence.0),
            files: &files,
            amber_lacks,
            is_slight,
            misses: self.misses(oracle)?,
        };
        let report = report.to_string();
        files.push(("report.md".into(), report.into()));
        // An interrupt makes the optional parts look absent.
        crate::host::interrupt::check()?;
        Ok(files)
    }

    /// In how many of `REPEATS` more runs the bug does not show.
    fn misses(&self, oracle: &mut Oracle) -> Result<usize> {
        let (suspect, runs) = (self.suspect.hasty(), if self.record.bug.class == Class::Hang { 0 } else { REPEATS });
        (0..runs).map(|_| Ok(usize::from(!suspect.shows(oracle, &self.variant.bytes)?))).sum()
    }

    fn amber(&self, oracle: &Oracle) -> Result<Files, String> {
        let input = self.suspect.input;
        let (variant, reference) = (oracle::jobs(input, &self.variant.bytes)?, oracle::jobs(input, &input.bytes)?);
        let disassemble = |code: &[u8]| tools::disassemble(&oracle.scratch_file("amber.spv", code).ok()?);
        let (index, reference) = match &self.symptom.difference {
            Some(difference) => (difference.actual.job, reference.get(difference.actual.job)),
            None if variant.len() > 1 => return Err("several entry points".into()),
            None => (0, None),
        };
        let mut script = amber::script(&variant[index], reference, &disassemble)?;
        script.files.push(("reproduce.amber".into(), script.text.into()));
        Ok(script.files)
    }
}

/// In the words of `spirv-dis`, which `spirv-as` reads back, or else in our own.
fn assembly(oracle: &Oracle, module: &[u8]) -> Result<String> {
    match tools::disassemble(&oracle.scratch_file("assembly.spv", module)?) {
        Some(text) => Ok(text),
        None => Ok(explain::disassemble(&Module::read(module)?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrong_results_are_grouped_by_the_kinds_that_matter() {
        let signature = |kinds: &[&str]| {
            let steps: Vec<String> = kinds.iter().map(|kind| format!(r#"{{"{kind}": {{}}}}"#)).collect();
            signature_of_steps(
                &Sequence::from_json(&format!(r#"{{"transformation": [{}]}}"#, steps.join(","))).unwrap(),
            )
        };
        assert_eq!(signature(&["add_type_int", "store", "split_block", "load", "store"]), "after load, store");
        assert_eq!(signature(&["split_block", "add_type_int"]), "after add_type_int, split_block");
    }
}
