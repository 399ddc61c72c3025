//! `finding.json`: all that is known of one bug, but for its files.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::hunt::bug::{self, Bug};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    #[serde(flatten)]
    pub bug: Bug,
    pub target: TargetInfo,
    pub invocation: Invocation,
    pub rules: Rules,
    /// The path that the user gave, or the name of a generated program.
    pub input: String,
    /// Of the variant before it was shrunk, if a campaign made it.
    pub seed: Option<u64>,
    pub steps: usize,
    /// False if shrinking stopped early.
    pub fully_shrunk: bool,
    /// The telling operations of the smallest module, and the telling kinds of step. They recognise a repeat.
    pub operations: Vec<String>,
    pub step_kinds: Vec<String>,
    /// Its stage or its resources can only be compiled.
    #[serde(default)]
    pub cannot_be_run: bool,
    /// Which of the commands is at fault, counted from 0.
    pub failed_command: Option<usize>,
    /// The files in which a translator's sources are kept, in the order in which they were written.
    pub sources: Vec<String>,
    /// The first pass after which the output is wrong or invalid.
    pub blamed_pass: Option<String>,
    /// In `minimal.spv` if there is one, else in `reduced.spv`.
    pub wrong_word: Option<WrongWord>,
    /// The drivers that ran the same module.
    pub witnesses: Vec<Witness>,
    pub repeats: Option<Repeats>,
    pub amber: Option<Amber>,
    /// The time in UTC, as in RFC 3339.
    pub found: Option<String>,
    /// The version of spirv-fuzz that found it.
    pub release: String,
}

impl Record {
    /// With nothing yet known of the input, or of what went wrong in detail.
    pub(crate) fn new(bug: Bug, target: TargetInfo, invocation: Invocation, rules: Rules) -> Self {
        Self {
            bug,
            target,
            invocation,
            rules,
            input: String::new(),
            seed: None,
            steps: 0,
            fully_shrunk: true,
            operations: Vec::new(),
            step_kinds: Vec::new(),
            cannot_be_run: false,
            failed_command: None,
            sources: Vec::new(),
            blamed_pass: None,
            wrong_word: None,
            witnesses: Vec::new(),
            repeats: None,
            amber: None,
            found: Some(humantime::format_rfc3339_seconds(SystemTime::now()).to_string()),
            release: env!("CARGO_PKG_VERSION").into(),
        }
    }

    /// The same in every campaign, whatever the finding's folder has been renamed to.
    pub(crate) fn name(&self) -> String {
        bug::name(&self.target.slug, &self.target.name, &self.bug)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TargetInfo {
    /// Two failures can be the same bug only if this is the same. A driver's names the driver.
    pub name: String,
    /// A short name that is safe in a path.
    pub slug: String,
    pub spec: TargetSpec,
    /// Empty if the target does not tell.
    pub version: String,
    /// What printed the version. Empty for a driver.
    pub version_command: Vec<String>,
}

/// How the user named a target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TargetSpec {
    Command(Vec<String>),
    Preset(String),
    File { text: String, folder: PathBuf },
    Driver { device: usize, launcher: Vec<String> },
}

/// The way in which the module was put to the target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Invocation {
    /// Tells it from the target's other invocations.
    pub flags: String,
    pub passes: Vec<String>,
    /// To be run in the finding's folder. They read `reduced.spv`, and any SPIR-V goes to `out.spv`. None for a driver.
    pub commands: Vec<Vec<String>>,
    /// The same for `minimal.spv`, if there is one.
    pub minimal_commands: Vec<Vec<String>>,
}

/// How the run was judged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub check: Check,
    pub timeout: Duration,
    /// For `spirv-val`.
    pub validator_flags: Vec<String>,
    /// If there is one, a run fails exactly when its output matches this regular expression.
    pub pattern: Option<String>,
    pub inexact_floats: bool,
    pub allow_behaviour_change: bool,
}

/// What was asked of the SPIR-V that the target wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Check {
    None,
    Valid,
    Behaviour,
}

/// The first output word that is not what the reference allows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WrongWord {
    /// The buffer or image.
    pub place: String,
    pub byte: u64,
    /// Each in words, since one may be a range and the other undefined.
    pub expected: String,
    pub actual: String,
    /// What wrote the word on the reference, if anything did.
    pub invocation: Option<String>,
    pub instruction: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub driver: String,
    /// Whether it gave what the reference allows.
    pub agrees: bool,
}

/// How often the finding was run again, and how many of those runs showed the bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Repeats {
    pub runs: usize,
    pub shown: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Amber {
    /// What runs `reproduce.amber`. For a compiler, that script loads `out.spv`.
    Command(Vec<String>),
    /// What Amber cannot express.
    Lacks(String),
}
