//! `--shrink --compiler`: the oracles of `hunt` in place of a test script.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use regex::Regex;
use tempfile::TempDir;

use super::job::Job;
use super::judge::Judge;
use super::script;
use crate::Variant;
use crate::cli::flags::device::DeviceArgs;
use crate::cli::flags::targets::check_targets;
use crate::cli::flags::values::{self, CommandLine};
use crate::old_hunt::{Check, Comparison, Finding, Input, Invocation, Oracle, Rules, Suspect, Target};

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Flags {
    /// In place of TEST: keep the failure that this command shows on the full variant, and write a report to
    /// OUT.finding/. {} is the module's path, and {out} a path for SPIR-V that it writes
    #[arg(long, value_name = "COMMAND", value_parser = values::compiler, requires = "shrink", group = "judge")]
    pub(super) compiler: Option<CommandLine>,
    /// The bug is that the compiler's output matches
    #[arg(long = "match", value_name = "REGEX", requires = "compiler")]
    pattern: Option<Regex>,
    /// Judge the SPIR-V that the compiler writes
    #[arg(long, value_name = "CHECK", value_enum, requires = "compiler")]
    check_output: Option<Check>,
    #[command(flatten)]
    device: DeviceArgs,
}

/// The first module that it is given decides which bug is meant.
pub(super) struct Compiler<'input> {
    /// The folder for the report.
    place: PathBuf,
    input: &'input Input,
    invocation: Invocation,
    rules: Rules,
    repeats: u32,
    suspect: OnceLock<Suspect<'input>>,
    /// Those that no thread is using.
    idle: Mutex<Vec<Oracle>>,
    made: AtomicUsize,
    scratch: TempDir,
}

impl<'input> Compiler<'input> {
    pub(super) fn new(
        job: &Job,
        sequence: &Path,
        input: &'input Input,
        command: &CommandLine,
        flags: &Flags,
        test: &script::Flags,
    ) -> Result<Self> {
        let target = Target::Compiler(command.0.clone());
        check_targets(std::slice::from_ref(&target), flags.check_output, job.console)?;
        let place = job.output.with_extension("finding");
        job.protect(&[sequence], Finding::replaced_files(&place)?)?;
        let compiler = Self {
            place,
            input,
            invocation: target.invocations(job.input.module.0.module(), 0, flags.check_output).remove(0),
            rules: Rules {
                runner: flags.device.options(test.test_timeout.unwrap_or(TIMEOUT)),
                comparison: Comparison::Exact,
                validator_flags: job.validator.given.clone(),
                pattern: flags.pattern.as_ref().map(Regex::to_string),
            },
            repeats: test.test_repeats.get(),
            suspect: OnceLock::new(),
            idle: Mutex::default(),
            made: AtomicUsize::new(0),
            scratch: TempDir::with_prefix("spirv-fuzz-").context("cannot create a temporary folder")?,
        };
        if flags.check_output == Some(Check::Behaviour)
            && let Err(reason) = compiler.with_oracle(|oracle| oracle.expected(input))?
        {
            bail!("{} has no result on Vulkan to compare with: {reason}", job.input.path.display());
        }
        Ok(compiler)
    }

    fn with_oracle<T>(&self, work: impl FnOnce(&mut Oracle) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let new = || {
            Oracle::new(&self.rules, &self.scratch.path().join(self.made.fetch_add(1, Ordering::Relaxed).to_string()))
        };
        let spare = idle().pop();
        let mut oracle = spare.map_or_else(new, Ok)?;
        let outcome = work(&mut oracle);
        idle().push(oracle);
        outcome
    }

    fn run_once(&self, oracle: &mut Oracle, module: &[u8]) -> Result<bool> {
        match self.suspect.get() {
            Some(suspect) => suspect.shows(oracle, module),
            None => Ok(Suspect::find(oracle, &self.invocation, self.input, module)?
                .is_some_and(|it| self.suspect.set(it).is_ok())),
        }
    }
}

impl Judge for Compiler<'_> {
    fn shows_bug(&self, module: &[u8]) -> Result<bool> {
        self.with_oracle(|oracle| self.run_once(oracle, module))
    }

    fn excuse(&self) -> String {
        match self.rules.pattern {
            Some(_) => "the compiler's output does not match --match".into(),
            None => "the compiler does not fail on it".into(),
        }
    }

    fn conclude(&self, job: &Job, variant: &Variant, is_minimal: bool) -> Result<()> {
        let Some(suspect) = self.suspect.get() else { return Ok(()) };
        self.with_oracle(|oracle| {
            let mut runs =
                (0..self.repeats).map(|_| Finding::confirm(oracle, suspect, variant, is_minimal).transpose());
            let Some(finding) = runs.find_map(|run| run).transpose()? else {
                job.console.warn("there is no report, because the result did not fail again; try --test-repeats");
                return Ok(());
            };
            if let Some(complaint) = finding.complaint(oracle)? {
                let complaint = complaint.lines().next().unwrap_or_default();
                job.console.warn(format_args!("there is no report, because spirv-val rejects the result: {complaint}"));
                return Ok(());
            }
            finding.replace(oracle, &self.place)?;
            job.console.summary(format_args!(
                "found {}; see {}",
                finding.title(),
                self.place.join("report.md").display()
            ));
            Ok(())
        })
    }
}
