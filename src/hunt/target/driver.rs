//! A target that is a Vulkan driver.

use anyhow::Result;

use super::bench::Bench;
use super::identity::{Identity, driver_identity};
use super::interface::{Invocation, Options, Subject, Target};
use super::observation::{Observation, Outcome};
use super::spec::Spec;
use super::takes::Takes;
use super::version::Version;
use super::words;
use crate::exec::Ending;
use crate::generate::Features;
use crate::host::interrupt;
use crate::hunt::diagnose::exit::{self, Exit};
use crate::hunt::diagnose::{Place, debugger, hang_probe, message};
use crate::ir::Module;
use crate::vulkan::{Runner, RunnerOptions};

pub(super) struct Driver {
    pub identity: Identity,
    runner: RunnerOptions,
    takes: Takes,
    executes: bool,
}

impl Driver {
    pub(super) fn open(device: usize, launcher: &[String], options: &Options) -> Result<Self> {
        // A report's commands run in its own folder.
        let launcher = words::anchor(&std::env::current_dir().unwrap_or_default(), launcher);
        let options = RunnerOptions { device, launcher: launcher.clone(), timeout: options.timeout };
        let mut runner = Runner::new(options.clone());
        let executes = runner.executes()?;
        let opened = runner.device()?;
        let (name, slug) = driver_identity(&opened.description);
        let (text, fingerprint) = (Some(opened.description.clone()), opened.fingerprint.clone());
        let version = Version { text, command: None, fingerprint };
        let features = Features::for_capabilities(|capability| opened.supports(capability));
        Ok(Self {
            identity: Identity { spec: Spec::Driver { device, launcher }, name, slug, version },
            runner: options,
            takes: Takes { features, ..Takes::default() },
            executes,
        })
    }

    fn observe_once(&self, bench: &mut Bench, subject: &Subject) -> Result<Observation> {
        let (outcome, printed) = match run(bench.runner(self.runner.device, &self.runner.launcher), subject) {
            Ok(ending) => self.outcome_of(ending),
            Err(error) => {
                interrupt::check()?;
                (Outcome::Unavailable(format!("{error:#}")), String::new())
            }
        };
        Ok(Observation { printed, ..outcome.into() })
    }

    fn outcome_of(&self, ending: Ending) -> (Outcome, String) {
        let crashed = |signature| Outcome::Crashed { signature, is_bare: false };
        match ending {
            Ending::Finished(results) if self.executes => (Outcome::Ran(results), String::new()),
            Ending::Finished(_) | Ending::Undefined(_) => (Outcome::Accepted, String::new()),
            Ending::Compiled(why) => (Outcome::NotComparable(why), String::new()),
            Ending::TimedOut(_) => (Outcome::Hung, String::new()),
            Ending::Unsupported(what) => (Outcome::Refused(what.clone()), what),
            Ending::DeviceLost { output, .. } => {
                (message::of_crash(&output).map_or(Outcome::LostDevice("VK_ERROR_DEVICE_LOST".into()), crashed), output)
            }
            Ending::Failed { error, output, .. } => {
                (message::of_crash(&output).map_or_else(|| Outcome::Error(error.clone()), crashed), output + &error)
            }
            Ending::Crashed { status, output, .. } => {
                let outcome = match exit::classify(status, &output) {
                    Exit::Prevented(cause) => Outcome::Unavailable(cause),
                    Exit::Killed => crashed(exit::KILLED.into()),
                    Exit::Crashed { signature, is_bare } => Outcome::Crashed { signature, is_bare },
                    // A driver has no right to end the process, however politely.
                    Exit::Refused(signature) | Exit::Error(signature) => crashed(signature),
                };
                (outcome, output)
            }
        }
    }

    /// What a worker of its own prints as it dies. The launcher may lead to a machine with no debugger.
    fn last_words_behind(&self, launcher: Vec<String>, bench: &Bench, subject: &Subject) -> Result<String> {
        let timeout = bench.timeout.saturating_add(debugger::EXTRA_TIME);
        let ending = run(&mut Runner::new(RunnerOptions { launcher, timeout, ..self.runner }), subject);
        interrupt::check()?;
        Ok(if let Ok(Ending::Crashed { output, .. }) = ending { output } else { String::new() })
    }
}

fn run(runner: &mut Runner, subject: &Subject) -> Result<Ending> {
    match Module::read(subject.module) {
        Ok(module) if subject.compile_only => runner.compile(&module, subject.inputs, "it was only compiled".into()),
        Ok(module) => runner.test(&module, subject.inputs),
        Err(error) => Ok(Ending::Unsupported(error.to_string())),
    }
}

impl Target for Driver {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn takes(&self) -> &Takes {
        &self.takes
    }

    fn writes_spirv(&self) -> bool {
        false
    }

    fn executes(&self) -> bool {
        self.executes
    }

    fn invocations(&self, _: &Module, _: u64) -> Vec<Invocation> {
        vec![Invocation::default()]
    }

    fn observe(&self, bench: &mut Bench, _: &Invocation, subject: &Subject) -> Result<Observation> {
        let seen = self.observe_once(bench, subject)?;
        // Whoever killed the worker is unlikely to kill the next at the same point, unless the module is the cause.
        if seen.outcome.is_killed() { self.observe_once(bench, subject) } else { Ok(seen) }
    }

    fn locate(
        &self,
        bench: &mut Bench,
        _: &Invocation,
        subject: &Subject,
        seen: &Observation,
    ) -> Result<Option<Place>> {
        let launcher = self.runner.launcher.clone();
        match &seen.outcome {
            Outcome::Crashed { signature, is_bare: true } => Ok(match debugger::panic_launcher(signature) {
                Some(panics) => debugger::place_of_panic(
                    signature,
                    &self.last_words_behind([panics, launcher].concat(), bench, subject)?,
                ),
                None if debugger::is_installed() => {
                    let launcher = [launcher, debugger::launcher(false)].concat();
                    debugger::place(signature, &self.last_words_behind(launcher, bench, subject)?)
                }
                None => None,
            }),
            Outcome::Hung => {
                let probe = hang_probe::launcher(bench.timeout, bench.path(hang_probe::LOG).as_ref());
                let Some(probe) = probe.filter(|_| bench.stage(subject.module).is_ok()) else { return Ok(None) };
                self.last_words_behind([probe, launcher].concat(), bench, subject)?;
                Ok(bench.read(hang_probe::LOG).and_then(|log| hang_probe::place(&String::from_utf8_lossy(&log))))
            }
            _ => Ok(None),
        }
    }

    fn commands(&self, _: &Invocation, _: &[u8], _: &str) -> Vec<Vec<String>> {
        Vec::new()
    }
}
