//! What every target can do.

use std::time::Duration;

use anyhow::Result;

use super::bench::Bench;
use super::identity::Identity;
use super::observation::{Observation, Testimony};
use super::takes::Takes;
use crate::exec::Inputs;
use crate::hunt::diagnose::Place;
use crate::ir::Module;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// Threads share one, and each brings its own [`Bench`]. An error means that we were interrupted, or misused it.
pub(crate) trait Target: Send + Sync {
    fn identity(&self) -> &Identity;

    fn takes(&self) -> &Takes;

    /// Whether an invocation of it is meant to write SPIR-V.
    fn writes_spirv(&self) -> bool;

    /// Whether it is a driver that gives results. One that fails the known-answer test only compiles.
    fn executes(&self) -> bool;

    /// The ways in which to try the variant of `input` that has this seed.
    fn invocations(&self, input: &Module, seed: u64) -> Vec<Invocation>;

    /// The same work, with each pass that stands for several, as `-O` does, replaced by those.
    fn expand(&self, _bench: &mut Bench, invocation: &Invocation) -> Result<Invocation> {
        Ok(invocation.clone())
    }

    fn observe(&self, bench: &mut Bench, invocation: &Invocation, subject: &Subject) -> Result<Observation>;

    /// Has another program redo the last step of the run that was just observed, if the target has one for that.
    fn ask_witness(&self, _bench: &mut Bench, _: &Invocation, _: &Subject) -> Result<Option<Testimony>> {
        Ok(None)
    }

    /// Runs it again to find where it is, if `seen` is a bare crash or a hang. `None` if that cannot be found out.
    fn locate(
        &self,
        bench: &mut Bench,
        invocation: &Invocation,
        subject: &Subject,
        seen: &Observation,
    ) -> Result<Option<Place>>;

    /// For a report: what to run in a folder that holds `module` as `file`. A driver has no commands.
    fn commands(&self, invocation: &Invocation, module: &[u8], file: &str) -> Vec<Vec<String>>;
}

/// One way to put a module to a target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Invocation {
    /// Tells it from the target's other invocations.
    pub name: String,
    /// Any selection of them, in this order, can be run too.
    pub passes: Vec<String>,
}

impl Invocation {
    /// Release 0.1 stored `-O` and `-Os` as names alone.
    pub(crate) fn released(name: &str, passes: &[String]) -> Self {
        let passes = if matches!(name, "-O" | "-Os") && passes.is_empty() { vec![name.into()] } else { passes.into() };
        Self { name: name.into(), passes }
    }
}

/// The pass that an entry of a pool is about. Those that prepare for it come before it, and its arguments after.
pub(crate) fn main_pass(entry: &str) -> String {
    let words = shlex::split(entry).unwrap_or_default();
    words.iter().rfind(|word| word.starts_with('-')).or(words.last()).cloned().unwrap_or_default()
}

#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub module: &'a [u8],
    /// What it is to be run on.
    pub inputs: &'a Inputs,
    /// A driver must not execute it, because it may do anything.
    pub compile_only: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Options {
    /// For `spirv-val`, and for a command that asks for them.
    pub validator_flags: Vec<String>,
    pub check: Check,
    /// Passes that change behaviour may be drawn.
    pub allow_behaviour_change: bool,
    /// A run that takes longer is a hang.
    pub timeout: Duration,
}

impl Options {
    /// No pass that changes behaviour is drawn.
    pub(crate) fn new(validator_flags: Vec<String>, check: Option<Check>, timeout: Option<Duration>) -> Self {
        let (check, timeout) = (check.unwrap_or_default(), timeout.unwrap_or(DEFAULT_TIMEOUT));
        Self { validator_flags, check, allow_behaviour_change: false, timeout }
    }
}

/// How the SPIR-V that a command writes is judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum Check {
    /// It is not looked at
    None,
    /// It must pass spirv-val
    Valid,
    /// It must also give the input's result on the reference interpreter
    #[default]
    #[value(alias = "behavior")]
    Behaviour,
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_entry_of_a_pool_is_about_its_last_flag() {
        let entries = ["--prepare --merge-return", "--unroll 4", "--fission=20", "inline"];
        assert_eq!(entries.map(super::main_pass), ["--merge-return", "--unroll", "--fission=20", "inline"]);
    }
}
