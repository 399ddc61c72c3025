//! Findings and campaigns for tests.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::folder::Folder;
use super::progress::Shard;
use super::publish::Files;
use super::record::{Check, Invocation, Record, Rules, TargetInfo, TargetSpec};
use super::state::{Plan, State};
use super::tally::{Fate, Tally};
use crate::hunt::bug::{Bug, Class};

pub(crate) fn words(command: &str) -> Vec<String> {
    command.split(' ').map(String::from).collect()
}

/// Of a compiler named `cc`.
pub(crate) fn record(class: Class, signature: &str, steps: usize) -> Record {
    let target = TargetInfo {
        name: "cc".into(),
        slug: "cc".into(),
        spec: TargetSpec::Command(words("cc {} {out}")),
        version: "cc 1.0".into(),
        version_command: words("cc --version"),
    };
    let rules = Rules {
        check: Check::Behaviour,
        timeout: Duration::from_millis(300),
        validator_flags: Vec::new(),
        pattern: None,
        inexact_floats: false,
        allow_behaviour_change: false,
    };
    let invocation = Invocation { commands: vec![words("cc reduced.spv out.spv")], ..Invocation::default() };
    Record { steps, input: "in.spv".into(), ..Record::new(Bug::new(class, signature), target, invocation, rules) }
}

pub(crate) fn files(texts: &[(&str, &str)]) -> Files {
    texts.iter().map(|(name, text)| (name.to_string(), text.as_bytes().into())).collect()
}

/// Starts or continues a campaign with `variants` more, in which each of `findings` shows once. Returns their folders.
pub(crate) fn campaign(path: &Path, variants: u64, findings: &[(Record, Files)]) -> Vec<PathBuf> {
    let (folder, state) = Folder::open(path).unwrap();
    let (version, inputs, settings) = Default::default();
    let plan = Plan { version, seed: 1, shard: Shard::WHOLE, targets: words("cc"), inputs, settings };
    let mut state = state.unwrap_or_else(|| State::new(Some(plan)));
    let mut tally = Tally { variants, ..Tally::default() };
    (0..variants).for_each(|_| tally.count("cc", Some("in.spv"), Fate::Compared));
    for (record, _) in findings {
        state.seconds += 1.0;
        tally.hit(&record.name(), "in.spv", true, state.seconds);
    }
    state.tally.add(tally);
    state.seconds += variants as f64;
    folder.save(&state).unwrap();
    findings.iter().map(|(record, files)| folder.publish(record, files).unwrap()).collect()
}
