//! Puts one module to a target, and says what went wrong.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::input::Input;
use super::symptom::{Class, Symptom};
use super::target::{Check, Invocation, Target};
use super::{backtrace, signature, tools};
use crate::exec::{self, Executor, Results};
use crate::host::child::Ending;
use crate::host::files;
use crate::ir::Module;
use crate::vulkan::{Runner, RunnerOptions};

/// What the two paths are called in a target's output, once it is shown to anyone.
pub(super) const SHOWN_VARIANT: &str = "reduced.spv";
pub(super) const SHOWN_OUTPUT: &str = "out.spv";
const DISK_FULL: &str = "No space left on device";
/// What a debugger may add to the time of a run.
const DEBUGGER_TIME: Duration = Duration::from_secs(60);
const LEAST_DEBUGGER_TIME: Duration = Duration::from_secs(3);

/// How runs are made and judged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rules {
    /// Its timeout holds for commands too.
    pub runner: RunnerOptions,
    pub comparison: Comparison,
    /// For `spirv-val`.
    pub validator_flags: Vec<String>,
    /// If there is one, a run fails exactly when its output matches this regular expression.
    pub pattern: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Comparison {
    Exact,
    /// Floats may round differently: pictures must be alike, and nothing else is compared.
    Tolerant,
    /// Variants may behave differently.
    Never,
}

/// Each thread has its own.
pub(crate) struct Oracle {
    pub(super) rules: Rules,
    pattern: Option<Regex>,
    /// The time that a command gets. It is shorter than the rules say while a hang is being shrunk.
    pub(super) timeout: Duration,
    pub(super) runner: Runner,
    /// Holds the files of the current run and no others.
    folder: PathBuf,
}

impl Oracle {
    /// `folder` is its own to fill and empty.
    pub(crate) fn new(rules: &Rules, folder: &Path) -> Result<Self> {
        let folder = std::path::absolute(folder)?;
        ensure!(folder.to_str().is_some(), "cannot put {} in a command: it is not Unicode", folder.display());
        Ok(Self {
            rules: rules.clone(),
            pattern: rules.pattern.as_deref().map(Regex::new).transpose()?,
            timeout: rules.runner.timeout,
            runner: Runner::new(rules.runner.clone()),
            folder,
        })
    }

    /// A place for the caller's files, until the next run.
    pub(super) fn scratch_file(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        files::create_folder(&self.folder)?;
        let path = self.folder.join(name);
        fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// `module` is `input` or a variant of it. An error is no fault of the target's, and ends the work.
    pub(crate) fn observe(&mut self, invocation: &Invocation, input: &Input, module: &[u8]) -> Result<Option<Symptom>> {
        let mut printed = String::new();
        let symptom = match invocation.target {
            Target::Vulkan => self.execute(input, module)?,
            _ => self.compile(invocation, input, module, &mut printed)?,
        };
        let Some(pattern) = &self.pattern else { return Ok(symptom) };
        let mut symptom = symptom.unwrap_or_else(|| Symptom::new(Class::Error, "", printed.clone()));
        (symptom.bug.signature, symptom.is_bare) = (format!("output matches {pattern}"), false);
        Ok((pattern.is_match(&symptom.output) || pattern.is_match(&printed)).then_some(symptom))
    }

    /// Renames a bare crash after its innermost frames, if `gdb` is installed and sees the crash too.
    pub(crate) fn debug(
        &mut self,
        invocation: &Invocation,
        input: &Input,
        module: &[u8],
        symptom: &mut Symptom,
    ) -> Result<()> {
        if !symptom.is_bare || !tools::is_installed("gdb") {
            return Ok(());
        }
        let timeout = self.rules.runner.timeout.saturating_add(DEBUGGER_TIME);
        let printed = if let Some(command) = self.stage(invocation, module)?.into_iter().next() {
            let run = |follows, time| tools::run(&[&backtrace::gdb_launcher(follows)[..], &command].concat(), time);
            let started = Instant::now();
            let own = run(false, timeout)?.1;
            // With several processes the debugger now and then locks up, so it gets less time, and a second go.
            let patience = timeout.min(LEAST_DEBUGGER_TIME + 10 * started.elapsed());
            let of_children = match backtrace::left_children(&own).then(|| run(true, patience)).transpose()? {
                Some((Ending::TimedOut, _)) => run(true, patience)?.1,
                outcome => outcome.map(|(_, output)| output).unwrap_or_default(),
            };
            backtrace::first_crash(&of_children).map_or(own, String::from)
        } else {
            let launcher = [self.rules.runner.launcher.clone(), backtrace::gdb_launcher(false)].concat();
            let jobs = jobs(input, module).unwrap_or_default();
            // The launcher may lead to a machine with no debugger.
            match Runner::new(RunnerOptions { launcher, timeout, ..self.rules.runner }).execute(&jobs) {
                Ok(exec::Ending::Crashed { output, .. }) => output,
                _ => String::new(),
            }
        };
        if let Some(frames) = backtrace::of_gdb(&printed) {
            let signal = symptom.bug.signature.split(" after ").next().unwrap_or_default();
            symptom.bug.signature = format!("{signal} in {frames}");
            symptom.output += &format!("\nUnder gdb:\n{}", backtrace::excerpt(&printed));
        }
        Ok(crate::host::interrupt::check()?)
    }

    /// Leaves `module` as the only file, and returns the commands that name it.
    fn stage(&self, invocation: &Invocation, module: &[u8]) -> Result<Vec<Vec<String>>> {
        let _ = fs::remove_dir_all(&self.folder);
        let variant = self.scratch_file(SHOWN_VARIANT, module)?;
        Ok(invocation.command_lines(&variant.to_string_lossy(), &self.folder.join(SHOWN_OUTPUT).to_string_lossy()))
    }

    fn compile(
        &mut self,
        invocation: &Invocation,
        input: &Input,
        module: &[u8],
        printed: &mut String,
    ) -> Result<Option<Symptom>> {
        for (index, command) in self.stage(invocation, module)?.iter().enumerate() {
            let (ending, output) = tools::run(command, self.timeout)?;
            *printed = output.replace(&*self.folder.join("").to_string_lossy(), "");
            let output = printed.clone();
            return Ok(Some(match ending {
                Ending::Exited(status) if index == 0 && signature::has_runtime_error(&output) => {
                    Symptom::of_exit(status, output)
                }
                Ending::Exited(status) if status.success() => continue,
                // That is no bug. If it is our disk, the work must end.
                _ if output.contains(DISK_FULL) => {
                    self.scratch_file("probe", &[0; 1 << 16])?;
                    Symptom::new(Class::Unsupported, DISK_FULL, output)
                }
                Ending::Exited(status) if index == 0 => Symptom::of_exit(status, output),
                Ending::Exited(status) if status.code().is_some() => Symptom::invalid_output(output),
                _ if index == 0 => Symptom::hang(output),
                // The second compiler's own crash or hang says nothing of the target.
                _ => return Ok(None),
            }));
        }
        let Some(check) = invocation.check else { return Ok(None) };
        let Ok(written) = files::read(&self.folder.join(SHOWN_OUTPUT)) else {
            return Ok(Some(Symptom::new(Class::InvalidOutput, "exits with 0 and writes no output", printed.clone())));
        };
        if let Some(complaint) = tools::validate(&written, &self.rules.validator_flags)? {
            return Ok(Some(Symptom::invalid_output(complaint)));
        }
        if check == Check::Valid || self.expected(input)?.is_err() {
            return Ok(None);
        }
        // Only if the driver gets the variant itself right can the compiler be blamed.
        let wrong = self.execute(input, &written)?.filter(|symptom| symptom.bug.class == Class::WrongResult);
        Ok(if wrong.is_some() && self.execute(input, module)?.is_none() { wrong } else { None })
    }

    /// Runs `module` on Vulkan, and compares its results with the input's.
    fn execute(&mut self, input: &Input, module: &[u8]) -> Result<Option<Symptom>> {
        let results = match self.results(input, module)? {
            Ok(results) => results,
            Err(symptom) => return Ok(Some(symptom)),
        };
        let tolerant = match self.rules.comparison {
            Comparison::Never => return Ok(None),
            comparison => comparison == Comparison::Tolerant,
        };
        let expected = self.expected(input)?.as_ref().ok();
        Ok(expected.and_then(|expected| expected.difference(&results).filter(|_| !tolerant)).map(Symptom::wrong_result))
    }

    fn results(&mut self, input: &Input, module: &[u8]) -> Result<Result<Results, Symptom>> {
        let unsupported = |cause: String| Symptom::new(Class::Unsupported, cause.clone(), cause);
        let jobs = match jobs(input, module) {
            Ok(jobs) => jobs,
            Err(cause) => return Ok(Err(unsupported(cause))),
        };
        self.runner.set_timeout(self.timeout);
        Ok(Err(match self.runner.execute(&jobs)? {
            exec::Ending::Finished(results) => return Ok(Ok(results)),
            exec::Ending::Unsupported(cause) | exec::Ending::Compiled(cause) => unsupported(cause),
            exec::Ending::Undefined(it) => unsupported(it.reason),
            exec::Ending::DeviceLost { output, .. } => {
                Symptom::new(Class::Crash, "vkQueueWaitIdle returned VK_ERROR_DEVICE_LOST", output)
            }
            exec::Ending::TimedOut(_) => Symptom::hang(String::new()),
            exec::Ending::Failed { error, output, .. } => match signature::of_crash(&output) {
                Some(message) => Symptom::new(Class::Crash, message, output + &error),
                None if error.contains("DEVICE_LOST") => Symptom::new(Class::Crash, error.clone(), output + &error),
                None => Symptom::new(Class::Error, error.clone(), output + &error),
            },
            exec::Ending::Crashed { status, output, .. } => {
                let mut symptom = Symptom::of_exit(status, output);
                // A driver has no right to end the process, however politely.
                symptom.bug.class = Class::Crash;
                symptom
            }
        }))
    }

    /// The input's results, or why it has none to compare with. They are found once.
    pub(crate) fn expected<'input>(&mut self, input: &'input Input) -> Result<&'input Result<Results, String>> {
        if let Some(known) = input.expected.get() {
            return Ok(known);
        }
        let describe = |symptom: Symptom| format!("{}: {}", symptom.bug.class.words(), symptom.bug.signature);
        let mut run = || Ok::<_, anyhow::Error>(self.results(input, &input.bytes)?.map_err(describe));
        let expected = match run()? {
            Ok(first) if run()?.is_ok_and(|second| first.hash() == second.hash()) => Ok(first),
            Ok(_) => Err(VARIES.into()),
            Err(cause) => Err(cause),
        };
        Ok(input.expected.get_or_init(|| expected))
    }
}

pub(super) const VARIES: &str = "its result varies between runs";

pub(super) fn jobs(input: &Input, module: &[u8]) -> Result<Vec<exec::Job>, String> {
    exec::prepare(&Module::read(module).map_err(|error| error.to_string())?, &input.resources)
}
