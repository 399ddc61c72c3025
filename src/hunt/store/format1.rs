//! Format 1, which release 0.1 wrote, in today's terms.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::names::{AMBER, REDUCED, REPORT, WRITTEN};
use super::progress::Progress;
use super::record::{Amber, Check, Invocation, Record, Rules, TargetInfo, TargetSpec};
use super::state::{Plan, State};
use super::tally::Tally;
use crate::host::files;
use crate::hunt::bug::{self, Bug};
use crate::hunt::diagnose;
use crate::hunt::target::{driver_identity, quote, slug_of_program};

#[derive(Deserialize)]
struct OldState {
    plan: Option<Plan>,
    progress: Progress,
    seconds: f64,
    tally: Tally,
}

#[derive(Deserialize)]
struct OldRecord {
    #[serde(flatten)]
    bug: Bug,
    input: String,
    seed: Option<u64>,
    steps: usize,
    fully_shrunk: bool,
    invocation: OldInvocation,
    rules: OldRules,
}

#[derive(Deserialize)]
struct OldInvocation {
    target: OldTarget,
    flags: String,
    /// With `{}` and `{out}`, and without the passes, which follow the first program.
    commands: Vec<Vec<String>>,
    passes: Vec<String>,
    check: Option<Check>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum OldTarget {
    Compiler(Vec<String>),
    Preset(String),
    Vulkan,
}

#[derive(Deserialize)]
struct OldRules {
    runner: OldRunner,
    comparison: OldComparison,
    validator_flags: Vec<String>,
    pattern: Option<String>,
}

#[derive(Deserialize)]
struct OldRunner {
    device: usize,
    launcher: Vec<String>,
    timeout: Duration,
}

#[derive(Deserialize, PartialEq)]
enum OldComparison {
    Exact,
    Tolerant,
    Never,
}

/// `new_names` has today's name for each that the campaign's findings had.
pub(super) fn state(text: &str, new_names: &BTreeMap<String, String>) -> serde_json::Result<State> {
    let OldState { plan, progress, seconds, mut tally } = serde_json::from_str(text)?;
    tally.variants_of_format_1 = tally.variants;
    for (name, hits) in std::mem::take(&mut tally.hits) {
        tally.hits.entry(new_names.get(&name).cloned().unwrap_or(name)).or_default().add(hits);
    }
    // It has no id, but no two campaigns take the same number of nanoseconds.
    let id = format!("{:016x}", xxh3_64(serde_json::to_string(&(&plan, seconds))?.as_bytes()));
    Ok(State { id, plan, progress, seconds, tally, parts: BTreeMap::new(), controls: BTreeMap::new() })
}

/// The record of the finding in `folder`, and the name that it had.
pub(super) fn record(text: &str, folder: &Path) -> serde_json::Result<(Record, String)> {
    let old: OldRecord = serde_json::from_str(text)?;
    let (name, slug) = old.invocation.target.name_and_slug();
    let former_name = bug::name(&slug, &name, &old.bug);

    let commands = old.invocation.commands_on_own_files();
    let OldInvocation { target, flags, passes, check, .. } = old.invocation;
    let OldRules { runner, comparison, validator_flags, pattern } = old.rules;
    let (spec, check) = match target {
        OldTarget::Compiler(words) => (TargetSpec::Command(words), check.unwrap_or(Check::None)),
        OldTarget::Preset(name) => (TargetSpec::Preset(name), check.unwrap_or(Check::Valid)),
        OldTarget::Vulkan => {
            (TargetSpec::Driver { device: runner.device, launcher: runner.launcher }, Check::Behaviour)
        }
    };
    let report = files::with_text(&folder.join(REPORT), str::to_owned).unwrap_or_default();
    let target =
        identify(TargetInfo { name, slug, spec, version: String::new(), version_command: Vec::new() }, &report);
    let rules = Rules {
        check,
        timeout: runner.timeout,
        validator_flags,
        pattern,
        inexact_floats: comparison == OldComparison::Tolerant,
        allow_behaviour_change: comparison == OldComparison::Never,
    };
    let bug = Bug { signature: diagnose::upgrade(&old.bug.signature), ..old.bug };
    let record = Record {
        input: old.input,
        seed: old.seed,
        steps: old.steps,
        fully_shrunk: old.fully_shrunk,
        amber: (folder.join(AMBER).is_file())
            .then(|| Amber::Command(["amber", "-v", "1.3", AMBER].map(Into::into).into())),
        found: None,
        release: "0.1.0".into(),
        ..Record::new(bug, target, Invocation { flags, passes, commands, minimal_commands: Vec::new() }, rules)
    };
    Ok((record, former_name))
}

/// Only the report says which driver, or which version of a compiler, had the bug.
fn identify(mut target: TargetInfo, report: &str) -> TargetInfo {
    let preamble = report.split_once("## To reproduce").and_then(|(_, rest)| rest.split("\n## ").next());
    let mut lines = preamble.unwrap_or_default().lines();
    if matches!(target.spec, TargetSpec::Driver { .. }) {
        if let Some(device) = lines.find_map(|line| line.strip_prefix("Device: ")) {
            target.version = device.trim_matches(['`', ' ']).into();
            (target.name, target.slug) = driver_identity(&target.version);
        }
    } else if let Some(command) = lines.find_map(|line| line.strip_suffix(" prints:")) {
        target.version_command = shlex::split(command.trim_matches(['`', ' '])).unwrap_or_default();
        let block = lines.skip_while(|line| !line.starts_with("```")).skip(1);
        target.version = block.take_while(|line| !line.starts_with("```")).collect::<Vec<_>>().join("\n");
    }
    target
}

impl OldTarget {
    fn name_and_slug(&self) -> (String, String) {
        let (name, program) = match self {
            Self::Compiler(words) => (quote(words), words.first().map_or("", String::as_str)),
            Self::Preset(name) => (name.clone(), name.as_str()),
            Self::Vulkan => ("vulkan".into(), "vulkan"),
        };
        (name, slug_of_program(program))
    }
}

impl OldInvocation {
    fn commands_on_own_files(&self) -> Vec<Vec<String>> {
        let fill = |word: &String| word.replace("{out}", WRITTEN).replace("{}", REDUCED);
        let mut lines: Vec<Vec<String>> = self.commands.iter().map(|words| words.iter().map(fill).collect()).collect();
        if let Some(first) = lines.first_mut().filter(|first| !first.is_empty()) {
            first.splice(1..1, self.passes.iter().flat_map(|unit| unit.split(' ')).map(String::from));
        }
        lines
    }
}
