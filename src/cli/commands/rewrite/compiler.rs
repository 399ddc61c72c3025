//! `--shrink --compiler`: the judgement of `hunt` in place of a test script.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::Result;
use regex::Regex;
use tempfile::TempDir;

use super::job::Job;
use super::judge::Judge;
use super::test;
use crate::Variant;
use crate::cli::flags::device::DeviceArgs;
use crate::cli::flags::targets;
use crate::cli::flags::values::{self, CommandLine};
use crate::cli::single;
use crate::host::files;
use crate::hunt::oracle::Verdict;
use crate::hunt::store;
use crate::hunt::target::{Check, Invocation, Options, Spec};
use crate::hunt::triage::{Effort, Ignore, Input, Lab, Register, Rules, Suspect, Watched, triage};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Flags {
    /// In place of TEST: keep the failure that this command shows on the full variant, and write a report to
    /// OUT.finding/. {} is the module's path, and {out} a path for SPIR-V that it writes
    #[arg(long, value_name = "COMMAND", value_parser = values::compiler, requires = "shrink", group = "judge")]
    compiler: Option<CommandLine>,
    /// The bug is that the compiler's output matches
    #[arg(long = "match", value_name = "REGEX", requires = "compiler")]
    pattern: Option<Regex>,
    /// How the SPIR-V that the compiler writes is judged [default: behaviour]
    #[arg(long, value_name = "CHECK", value_enum, requires = "compiler")]
    check_output: Option<Check>,
    // Documented with `--check-output behaviour`, which now asks the reference.
    #[command(flatten)]
    device: DeviceArgs,
}

pub(super) struct Setup {
    target: Watched,
    invocation: Invocation,
    input: Input,
    rules: Rules,
    repeats: u32,
    /// The folder for the report.
    place: PathBuf,
    scratch: TempDir,
}

impl Setup {
    /// `None` without `--compiler`.
    pub(super) fn new(job: &Job, sequence: &Path, flags: &Flags, test: &test::Flags) -> Result<Option<Self>> {
        let Some(command) = &flags.compiler else { return Ok(None) };
        if flags.device.is_given() {
            job.console.warn("--device and --launcher have no effect here, since the reference runs the output");
        }
        let options = Options::new(job.validator.given.clone(), flags.check_output, test.test_timeout);
        let target =
            targets::open(&[Spec::Command(command.0.clone())], &options, flags.check_output, job.console)?.remove(0);
        let data = job.console.load_inputs(&job.input, None)?;
        let (input, data_path) = (Input::new(&job.input, data.inputs), data.path);
        let place = job.output.with_extension("finding");
        let inputs: Vec<&Path> = data_path.as_deref().into_iter().chain([sequence]).collect();
        job.protect(&inputs, store::replaced_files(&place)?)?;
        Ok(Some(Self {
            invocation: target.invocations(input.ir(), 0).pop().unwrap_or_default(),
            target,
            input,
            rules: Rules { pattern: flags.pattern.clone(), counts_refusals: true, ..Rules::new(options) },
            repeats: test.test_repeats.get(),
            place,
            scratch: files::temporary_folder()?,
        }))
    }
}

/// The first module that it is given decides which bug is meant.
pub(super) struct Compiler<'a> {
    setup: &'a Setup,
    suspect: OnceLock<Suspect<'a>>,
    /// Why that module's result was not compared.
    doubt: OnceLock<String>,
    /// Those that no thread is using.
    idle: Mutex<Vec<Lab>>,
    made: AtomicUsize,
}

impl<'a> Compiler<'a> {
    pub(super) fn new(setup: &'a Setup) -> Self {
        Self {
            setup,
            suspect: OnceLock::new(),
            doubt: OnceLock::new(),
            idle: Mutex::default(),
            made: AtomicUsize::new(0),
        }
    }

    fn with_lab<T>(&self, work: impl FnOnce(&mut Lab) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = || self.setup.scratch.path().join(self.made.fetch_add(1, Ordering::Relaxed).to_string());
        let spare = idle().pop();
        let mut lab = spare.map_or_else(|| Lab::new(&self.setup.rules, &folder()), Ok)?;
        let outcome = work(&mut lab);
        idle().push(lab);
        outcome
    }
}

impl Judge for Compiler<'_> {
    fn shows_bug(&self, module: &[u8]) -> Result<bool> {
        let Setup { target, invocation, input, .. } = self.setup;
        self.with_lab(|lab| {
            if let Some(suspect) = self.suspect.get() {
                return suspect.shows(lab, input, module);
            }
            let trial = lab.try_variant(target, invocation, input, module)?;
            if let Verdict::NotCompared(cause) | Verdict::Inconclusive(cause) = &trial.verdict {
                self.doubt.get_or_init(|| cause.clone());
            }
            let Some(mut suspect) = Suspect::of(target, invocation, &trial, &lab.rules) else { return Ok(false) };
            suspect.place(lab, module, &input.feed)?;
            Ok(self.suspect.set(suspect).is_ok())
        })
    }

    fn excuse(&self) -> String {
        match (&self.setup.rules.pattern, self.doubt.get()) {
            (Some(_), _) => "the compiler's output does not match --match".into(),
            (None, Some(doubt)) => format!("the compiler does not fail on it, and no result can be compared: {doubt}"),
            (None, None) => "the compiler does not fail on it".into(),
        }
    }

    fn conclude(&self, job: &Job, variant: &Variant, is_minimal: bool) -> Result<()> {
        let Some(suspect) = self.suspect.get() else { return Ok(()) };
        let effort = Effort { shrunk: Some(is_minimal), retries: self.setup.repeats - 1, ..Effort::default() };
        let register = Register::new(Ignore::default(), 1);
        let conclusion =
            self.with_lab(|lab| triage(lab, &register, suspect.clone(), &self.setup.input, variant, effort))?;
        match single::report_of(conclusion) {
            Ok(report) => single::publish(&report, &self.setup.place, job.console)?,
            Err(reason) => job.console.warn(format_args!("there is no report, because {reason}")),
        }
        Ok(())
    }
}
