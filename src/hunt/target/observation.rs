//! What a target did with one module.

use crate::exec::Results;
use crate::hunt::diagnose::exit;

#[derive(Clone, Debug)]
pub(crate) struct Observation {
    pub outcome: Outcome,
    /// The command at which a chain failed. Where output is invalid, it is the one that wrote it.
    pub step: Option<Step>,
    /// By the last program that ran, or by the validator if that complained. No scratch folder is named in it.
    pub printed: String,
    /// The SPIR-V that it wrote, valid or not.
    pub written: Option<Vec<u8>>,
    /// The other files that its commands wrote, each with the name that a report's commands give it.
    pub sources: Vec<(String, Vec<u8>)>,
}

/// What another program made of the source that a chain's last step got.
pub(crate) struct Testimony {
    /// `None` unless it is valid SPIR-V.
    pub written: Option<Vec<u8>>,
    /// The step is under test, and not just the way back.
    pub is_about_tested_step: bool,
}

impl From<Outcome> for Observation {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, step: None, printed: String::new(), written: None, sources: Vec::new() }
    }
}

/// A text is a signature, unless its variant says otherwise.
#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    /// The module was not tried, for this cause: a program is missing, cannot start or was killed, or the disk is full.
    Unavailable(String),
    /// It said that it lacks something.
    Refused(String),
    /// A program that is not under test failed, for this cause, which says nothing of the target.
    Inconclusive(String),
    /// It refused the module in any other way.
    Error(String),
    Crashed {
        signature: String,
        /// Its words do not tell it from other crashes: see [`Target::locate`](super::Target::locate).
        is_bare: bool,
    },
    Hung,
    /// A GPU's watchdog does this to a slow shader too.
    LostDevice(String),
    /// It wrote nothing, or what the validator or the next command rejects.
    InvalidOutput(String),
    /// All went well, and there is nothing to compare.
    Accepted,
    /// All went well, but for this reason a driver only compiled it, or the SPIR-V written may behave differently.
    NotComparable(String),
    /// It wrote valid SPIR-V that must behave as the module does.
    Wrote,
    Ran(Results),
}

impl Outcome {
    pub(super) fn is_killed(&self) -> bool {
        matches!(self, Self::Crashed { signature, .. } if signature == exit::KILLED)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    /// From 1.
    pub number: usize,
    pub of: usize,
    pub program: String,
}
