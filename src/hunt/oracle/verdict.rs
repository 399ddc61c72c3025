//! From what was expected and what was observed to a verdict.

use std::fmt;

use super::behaviour::Behaviour;
use crate::exec::{Difference, Results};
use crate::hunt::bug::{Bug, Class};
use crate::hunt::diagnose::HANG;
use crate::hunt::target::Outcome;

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    /// Its result is one that the reference allows.
    Agrees,
    /// It was accepted, and no result was asked for.
    Accepted,
    /// It was accepted, and this is why its result says nothing.
    NotCompared(String),
    /// A driver compiled it, and gave up on a run that may really be that long.
    TooSlow,
    /// Politely, with this signature.
    Refused(String),
    /// Something other than the target failed.
    Inconclusive(String),
    Failed(Failure),
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    /// As far as one run tells. All wrong results look alike, and so do all hangs.
    pub bug: Bug,
    pub wrong: Option<Wrong>,
}

#[derive(Clone, Debug)]
pub(crate) enum Wrong {
    Words(Box<Difference>),
    /// The compiler's output has undefined behaviour, for this reason.
    Undefined(String),
    /// The compiler's output does not end.
    Endless,
}

impl fmt::Display for Wrong {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Words(difference) => difference.fmt(f),
            Self::Undefined(reason) => {
                write!(f, "the output has undefined behaviour, and its input has none: {reason}")
            }
            Self::Endless => f.write_str("the output does not end within a hundred times the work of its input"),
        }
    }
}

impl From<Wrong> for Verdict {
    fn from(wrong: Wrong) -> Self {
        Self::Failed(Failure { bug: Bug::new(Class::WrongResult, "differs from the reference"), wrong: Some(wrong) })
    }
}

/// What is left of a chain's `wrong` result, given the verdict on another program that did its last step.
pub(crate) fn weigh(wrong: Verdict, witness: Option<Verdict>, is_step_tested: bool) -> Verdict {
    match (matches!(witness, Some(Verdict::Agrees)), is_step_tested) {
        (false, true) => Verdict::NotCompared("its result is wrong, but an earlier step may be at fault".into()),
        (true, false) => Verdict::NotCompared("the program that compiles it back is at fault".into()),
        _ => wrong,
    }
}

/// `expected` is `None` if no result is asked for. `written` is the behaviour of the SPIR-V that a compiler wrote.
pub(crate) fn judge(outcome: &Outcome, expected: Option<&Behaviour>, written: Option<&Behaviour>) -> Verdict {
    let failed = |class, signature: &str| Verdict::Failed(Failure { bug: Bug::new(class, signature), wrong: None });
    match (outcome, expected) {
        (Outcome::Unavailable(cause) | Outcome::Inconclusive(cause), _) => Verdict::Inconclusive(cause.clone()),
        (Outcome::Refused(signature), _) => Verdict::Refused(signature.clone()),
        (Outcome::Error(signature), _) => failed(Class::Error, signature),
        (Outcome::Crashed { signature, .. } | Outcome::LostDevice(signature), _) => failed(Class::Crash, signature),
        (Outcome::Hung, _) => failed(Class::Hang, HANG),
        (Outcome::InvalidOutput(signature), _) => failed(Class::InvalidOutput, signature),
        (Outcome::NotComparable(reason), _) => {
            let doubt = expected.filter(|expected| !expected.may_execute()).and_then(Behaviour::doubt);
            Verdict::NotCompared(doubt.unwrap_or_else(|| reason.clone()))
        }
        (Outcome::Accepted | Outcome::Wrote | Outcome::Ran(_), None) => Verdict::Accepted,
        (Outcome::Accepted, Some(expected)) => expected.doubt().map_or(Verdict::Accepted, Verdict::NotCompared),
        (Outcome::Ran(actual), Some(expected)) => compare(expected, actual),
        (Outcome::Wrote, Some(expected)) => match written.filter(|_| expected.results().is_some()) {
            None => expected.doubt().map_or(Verdict::Accepted, Verdict::NotCompared),
            Some(Behaviour::Undefined(it)) if it.is_certain => Wrong::Undefined(it.reason.clone()).into(),
            Some(Behaviour::OutOfFuel) if expected.is_quick() => Wrong::Endless.into(),
            Some(written) => match (written.results().map(|actual| compare(expected, actual)), written.doubt()) {
                (None | Some(Verdict::Agrees), Some(doubt)) => Verdict::NotCompared(format!("of the output, {doubt}")),
                (verdict, _) => verdict.unwrap_or(Verdict::Accepted),
            },
        },
    }
}

/// A module that writes nothing can be miscompiled too, but it proves nothing by agreeing.
fn compare(expected: &Behaviour, actual: &Results) -> Verdict {
    match expected.results().and_then(|expected| expected.difference(actual)) {
        Some(difference) => Wrong::Words(Box::new(difference)).into(),
        None => expected.doubt().map_or(Verdict::Agrees, Verdict::NotCompared),
    }
}

/// Whether the module itself may be why a driver that executed it ended so. Only compiling it can then tell.
pub(crate) fn may_be_excused(outcome: &Outcome, expected: &Behaviour) -> bool {
    match outcome {
        Outcome::Hung | Outcome::LostDevice(_) => !expected.is_quick(),
        Outcome::Crashed { is_bare, .. } => *is_bare && expected.results().is_none(),
        _ => false,
    }
}
