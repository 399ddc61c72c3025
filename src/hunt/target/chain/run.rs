//! Puts one module through one chain.

use std::collections::BTreeSet;

use anyhow::Result;
use regex::Regex;

use crate::host::{files, interrupt, validator};
use crate::hunt::diagnose::exit::{self, Exit};
use crate::hunt::diagnose::{HANG, message, without_colours};
use crate::hunt::target::bench::{Bench, OUTPUT_FILE, VARIANT_FILE};
use crate::hunt::target::control::least_module;
use crate::hunt::target::description::{Chain, Role};
use crate::hunt::target::interface::{Check, Options, Subject};
use crate::hunt::target::observation::{Observation, Outcome, Step, Testimony};
use crate::hunt::target::process::{self, End};
use crate::hunt::target::template::{Entry, Filling, Hole};
use crate::ir::Module;

const NO_OUTPUT: &str = "exits with 0 and writes no output";

pub(super) struct Run<'a> {
    pub bench: &'a Bench,
    chain: &'a Chain,
    passes: &'a [String],
    subject: &'a Subject<'a>,
    refusals: &'a [Regex],
    options: &'a Options,
    entry: Entry,
}

pub(super) fn writes_spirv(chain: &Chain) -> bool {
    chain.commands.iter().any(|(command, _)| command.names_output())
}

pub(super) fn entry_of(module: &[u8]) -> Entry {
    Module::read(module).map(|module| Entry::of(&module)).unwrap_or_default()
}

/// How a chain ended before its end.
struct Stop {
    index: usize,
    end: End,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        bench: &'a Bench,
        chain: &'a Chain,
        passes: &'a [String],
        subject: &'a Subject,
        refusals: &'a [Regex],
        options: &'a Options,
    ) -> Self {
        let asks = |hole| chain.templates().any(|command| command.has(hole));
        let needs_entry = [Hole::Stage, Hole::Profile, Hole::Entry, Hole::Spirv].into_iter().any(asks);
        let entry = if needs_entry { entry_of(subject.module) } else { Entry::default() };
        Self { bench, chain, passes, subject, refusals, options, entry }
    }

    fn filling<'b>(&'b self, variant: &'b str, output: &'b str) -> Filling<'b> {
        let (passes, validator_flags) = (self.passes, &self.options.validator_flags[..]);
        Filling { variant, output, entry: &self.entry, passes, validator_flags }
    }

    pub(super) fn command(&self, index: usize) -> Vec<String> {
        self.chain.commands[index].0.fill(&self.filling(&self.bench.path(VARIANT_FILE), &self.bench.path(OUTPUT_FILE)))
    }

    /// Leaves the files as the command with this index finds them. False if an earlier one fails.
    pub(super) fn reach(&self, index: usize) -> Result<bool> {
        Ok(self.run_until(index)?.0.is_none())
    }

    /// Also gives what the last command printed.
    fn run_until(&self, count: usize) -> Result<(Option<Stop>, String)> {
        if let Err(error) = self.bench.stage(self.subject.module) {
            let end = End::NotStarted(format!("cannot write {}: {error}", self.bench.path(VARIANT_FILE)));
            return Ok((Some(Stop { index: 0, end }), String::new()));
        }
        let mut printed = String::new();
        for index in 0..count {
            let (end, output) = process::run(&self.command(index), self.bench.timeout)?;
            printed = self.bench.anonymous(&without_colours(&output));
            let is_tested = self.chain.commands[index].1 == Role::Tested;
            if !matches!(end, End::Exited(status) if status.success())
                || is_tested && message::has_runtime_error(&printed)
            {
                return Ok((Some(Stop { index, end }), printed));
            }
        }
        Ok((None, printed))
    }

    pub(super) fn observe(&self) -> Result<Observation> {
        let seen = self.observe_once()?;
        if !seen.outcome.is_killed() {
            return Ok(seen);
        }
        // The module is the cause only if another one gets through, and then this one is killed again.
        let module = least_module();
        let subject = Subject { module: &module, ..*self.subject };
        let control =
            Run::new(self.bench, self.chain, self.passes, &subject, self.refusals, self.options).observe_once()?;
        if control.outcome.is_killed() {
            return Ok(Observation {
                outcome: Outcome::Unavailable("it is killed whatever it is given".into()),
                ..seen
            });
        }
        self.observe_once()
    }

    fn observe_once(&self) -> Result<Observation> {
        let (stop, printed) = self.run_until(self.chain.commands.len())?;
        let mut seen = Observation { printed, sources: self.sources(), ..Outcome::Accepted.into() };
        let blamed = match stop {
            Some(stop) => {
                seen.outcome = self.outcome_of(&stop, &seen.printed);
                stop.index - usize::from(matches!(seen.outcome, Outcome::InvalidOutput(_)))
            }
            None => {
                self.look_at_output(&mut seen)?;
                self.chain.commands.len() - 1
            }
        };
        if !matches!(seen.outcome, Outcome::Accepted | Outcome::NotComparable(_) | Outcome::Wrote) {
            let program = self.chain.commands[blamed].0.program().to_owned();
            seen.step = Some(Step { number: blamed + 1, of: self.chain.commands.len(), program });
            if !matches!(seen.outcome, Outcome::Unavailable(_))
                && let Err(error) = self.bench.check_space()
            {
                seen.outcome = Outcome::Unavailable(format!("cannot write in {}: {error}", self.bench.path("")));
            }
        }
        Ok(seen)
    }

    pub(super) fn ask_witness(&self) -> Result<Option<Testimony>> {
        let (Some(witness), Some((last, role))) = (&self.chain.witness, self.chain.commands.last()) else {
            return Ok(None);
        };
        if witness.program() == last.program() && *role != Role::Tested {
            return Ok(None);
        }
        let (variant, output) = (self.bench.path(VARIANT_FILE), self.bench.path(OUTPUT_FILE));
        files::remove(output.as_ref())?;
        let (end, _) = process::run(&witness.fill(&self.filling(&variant, &output)), self.bench.timeout)?;
        let mut written = self.bench.read(OUTPUT_FILE).filter(|_| matches!(end, End::Exited(it) if it.success()));
        if let Some(module) = &written
            && validator::complaint(module, &self.options.validator_flags)?.is_some()
        {
            written = None;
        }
        Ok(Some(Testimony { written, is_about_tested_step: *role == Role::Tested }))
    }

    fn sources(&self) -> Vec<(String, Vec<u8>)> {
        let filling = self.filling(VARIANT_FILE, OUTPUT_FILE);
        let names: BTreeSet<String> = self.chain.commands.iter().flat_map(|(it, _)| it.sources(&filling)).collect();
        // A name becomes a file of a finding, and an entry point's name can be part of it.
        let plain = names.into_iter().filter(|name| !name.contains(['/', '\\']));
        plain.filter_map(|name| self.bench.read(&name).map(|bytes| (name, bytes))).collect()
    }

    fn outcome_of(&self, stop: &Stop, printed: &str) -> Outcome {
        let (command, role) = &self.chain.commands[stop.index];
        let inconclusive = |what: &str| Outcome::Inconclusive(format!("{}: {what}", command.program()));
        let exit = match &stop.end {
            End::NotStarted(cause) => return Outcome::Unavailable(cause.clone()),
            End::TimedOut if *role == Role::Tested => return Outcome::Hung,
            End::TimedOut => return inconclusive(HANG),
            End::Exited(status) => exit::classify(*status, printed),
        };
        let is_known_refusal = |text: &str| self.refusals.iter().any(|pattern| pattern.is_match(text));
        let writer = stop.index.checked_sub(1).map(|index| self.chain.commands[index].1);
        match (exit, role) {
            (Exit::Prevented(cause), _) => Outcome::Unavailable(format!("{}: {cause}", command.program())),
            (Exit::Killed, Role::Tested) => Outcome::Crashed { signature: exit::KILLED.into(), is_bare: false },
            (Exit::Killed, _) => inconclusive(exit::KILLED),
            (Exit::Error(signature) | Exit::Refused(signature), _) if is_known_refusal(printed) => {
                Outcome::Refused(signature)
            }
            // What it printed before it crashed excuses nothing.
            (Exit::Crashed { signature, .. }, _) if is_known_refusal(&signature) => Outcome::Refused(signature),
            (Exit::Crashed { signature, is_bare }, Role::Tested) => Outcome::Crashed { signature, is_bare },
            (Exit::Refused(signature), Role::Tested) => Outcome::Refused(signature),
            (Exit::Error(signature), Role::Tested) if writer.is_none() => Outcome::Error(signature),
            (Exit::Error(signature) | Exit::Refused(signature), Role::Tested | Role::Judge)
                if writer == Some(Role::Tested) =>
            {
                Outcome::InvalidOutput(signature)
            }
            (Exit::Error(signature) | Exit::Refused(signature) | Exit::Crashed { signature, .. }, _) => {
                inconclusive(&signature)
            }
        }
    }

    fn look_at_output(&self, seen: &mut Observation) -> Result<()> {
        if !writes_spirv(self.chain) {
            return Ok(());
        }
        seen.written = self.bench.read(OUTPUT_FILE);
        if self.options.check == Check::None {
            return Ok(());
        }
        let complaint =
            match seen.written.as_ref().map(|module| validator::complaint(module, &self.options.validator_flags)) {
                None => NO_OUTPUT.to_owned(),
                Some(Ok(None)) => {
                    seen.outcome = self.comparability();
                    return Ok(());
                }
                Some(Ok(Some(complaint))) => {
                    seen.printed = complaint;
                    message::of_error(&seen.printed).unwrap_or_default()
                }
                Some(Err(error)) => {
                    interrupt::check()?;
                    seen.outcome = Outcome::Unavailable(format!("{error:#}"));
                    return Ok(());
                }
            };
        seen.outcome = match self.chain.commands.iter().rfind(|(command, _)| command.names_output()) {
            Some((command, Role::Judge | Role::Helper)) => {
                Outcome::Inconclusive(format!("{}: {complaint}", command.program()))
            }
            _ => Outcome::InvalidOutput(complaint),
        };
        Ok(())
    }

    fn comparability(&self) -> Outcome {
        if self.options.check < Check::Behaviour {
            return Outcome::Accepted;
        }
        if self.passes.iter().any(|pass| self.chain.behaviour_changing_pool.contains(pass)) {
            return Outcome::NotComparable("a pass changes behaviour".into());
        }
        let module = (!self.chain.not_compared.is_empty()).then(|| Module::read(self.subject.module).ok()).flatten();
        let is_used = |module: Module| {
            self.chain.not_compared.iter().find(|(all, _)| all.iter().all(|it| it.is_in(&module, self.subject.inputs)))
        };
        module.and_then(is_used).map_or(Outcome::Wrote, |(_, reason)| Outcome::NotComparable(reason.clone()))
    }
}
