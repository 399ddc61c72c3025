//! Names a bug that has been cut down, and gathers what its finding holds.

use anyhow::Result;

use super::evidence::Evidence;
use super::input::{Feed, Input};
use super::interpreter;
use super::lab::{Lab, Sample, Trial};
use super::minimise::Minimal;
use super::suspect::{Care, Suspect};
use super::traits;
use super::watched::Watched;
use crate::Variant;
use crate::exec::Data;
use crate::hunt::bug::{Bug, Class};
use crate::hunt::oracle::{Behaviour, Verdict, Wrong};
use crate::hunt::store::names::{MINIMAL, REDUCED};
use crate::hunt::store::{self, Files, Record, Repeats, Witness};
use crate::hunt::target::{self, Invocation};
use crate::ir::Module;

/// How often a finding is run again, to tell its reader if it comes and goes.
const REPEATS: usize = 5;
/// A module with more was not reduced far enough for them to name its bug.
const MOST_OPERATIONS: usize = 8;

/// A finding that is ready to be stored.
pub(crate) struct Report {
    pub record: Record,
    pub files: Files,
    /// The smallest module that shows the bug, and what it is run on.
    pub minimal: Option<(Vec<u8>, Data)>,
}

/// All that triage has left of a failure.
pub(super) struct Remains<'a> {
    pub suspect: Suspect<'a>,
    pub input: &'a Input,
    pub reduced: Variant,
    /// Of `reduced`.
    pub trial: Trial,
    pub minimal: Option<Minimal>,
}

impl Remains<'_> {
    /// Of the smallest module.
    pub(super) fn last_trial(&self) -> &Trial {
        self.minimal.as_ref().map_or(&self.trial, |minimal| &minimal.shown.trial)
    }

    /// Also says whether its operations are sure to hold no bystander.
    pub(super) fn record(&self, lab: &mut Lab) -> Result<(Record, bool)> {
        let Suspect { target, invocation, .. } = &self.suspect;
        let minimal = self.minimal.as_ref().map(|minimal| minimal.shown.case.bytes());
        let stored = store::Invocation {
            flags: invocation.name.clone(),
            passes: invocation.passes.clone(),
            commands: target.commands(invocation, &self.reduced.bytes, REDUCED),
            minimal_commands: minimal.iter().flat_map(|module| target.commands(invocation, module, MINIMAL)).collect(),
        };
        let rules = store::Rules {
            pattern: lab.rules.pattern.as_ref().map(ToString::to_string),
            inexact_floats: lab.rules.inexact_floats,
            ..store::Rules::new(&lab.rules.options)
        };
        let mut record = Record::new(self.suspect.bug.clone(), target.identity().into(), stored, rules);
        let seen = &self.last_trial().seen;
        record.input = self.input.name.clone();
        record.steps = self.reduced.sequence.len();
        record.step_kinds = traits::telling_kinds(&self.reduced.sequence);
        record.failed_command = seen.step.as_ref().map(|step| step.number - 1);
        record.blamed_pass = invocation.passes.last().map(|unit| target::main_pass(unit));

        let mut is_sharp = false;
        if let Some(module) = &minimal {
            let (module, compiled) =
                (Module::read(module)?, seen.written.as_deref().and_then(|it| Module::read(it).ok()));
            let by_output = match (self.suspect.bug.class, &compiled) {
                (Class::WrongResult, Some(compiled)) => {
                    traits::miscompiled_operations(&module, compiled, &mut |module| {
                        let trial =
                            lab.trial(target, invocation, Sample { module, feed: &self.input.feed, expected: None })?;
                        Ok(trial.seen.written.and_then(|written| Module::read(&written).ok()))
                    })?
                }
                (Class::InvalidOutput, Some(compiled)) => traits::removed_operations(&module, compiled),
                _ => None,
            };
            let telling = by_output.unwrap_or_else(|| traits::telling_operations(&module));
            is_sharp = telling.is_sharp && self.minimal.as_ref().is_some_and(|minimal| minimal.is_finished);
            record.operations = telling.operations;
        }
        if self.suspect.is_vague {
            record.bug = told_apart(&record);
        }
        Ok((record, is_sharp))
    }

    /// `drivers` are asked what they make of a driver's wrong result.
    pub(super) fn report(&self, lab: &mut Lab, mut record: Record, drivers: &[Watched]) -> Result<Report> {
        let minimal = self.minimal.as_ref().map(|it| (it.shown.case.bytes(), it.shown.case.data.clone()));
        let (module, feed, expected) = match self.minimal.as_ref().zip(minimal.as_ref()) {
            Some((Minimal { shown, .. }, (module, _))) => (module, &shown.feed, shown.expected.clone()),
            None => {
                let expected = self.suspect.needs_reference().then(|| lab.expected(self.input, &self.reduced.bytes));
                (&self.reduced.bytes, &self.input.feed, expected.transpose()?)
            }
        };
        let sample = Sample { module, feed, expected: expected.as_deref() };
        record.repeats = self.repeats(lab, sample)?;
        if self.suspect.is_wrong_result() && self.suspect.target.is_driver() {
            record.witnesses = witnesses(lab, drivers, sample)?;
        }
        let trial = self.last_trial();
        let mut printed = trial.account();
        if let Some(place) = self.suspect.place.as_ref().filter(|place| !place.backtrace.is_empty()) {
            printed += &format!("\nUnder gdb:\n{}", place.backtrace);
        }
        let evidence = Evidence {
            input: &self.input.bytes,
            facts: &self.input.facts,
            data: self.input.feed.inputs.data(),
            reduced: &self.reduced,
            minimal: minimal.as_ref().map(|(module, data)| (&module[..], data)),
            compiled: trial.seen.written.as_deref(),
            sources: &trial.seen.sources,
            printed: &printed,
            jobs: &jobs(module, feed),
            expected: expected.as_deref().and_then(Behaviour::results),
            difference: match trial.failure().and_then(|failure| failure.wrong.as_ref()) {
                Some(Wrong::Words(difference)) => Some(difference),
                _ => None,
            },
        };
        let files = evidence.files(&mut record)?;
        // An interrupt makes the optional parts look absent.
        crate::host::interrupt::check()?;
        Ok(Report { record, files, minimal })
    }

    fn repeats(&self, lab: &mut Lab, sample: Sample) -> Result<Option<Repeats>> {
        if self.suspect.bug.class == Class::Hang || self.suspect.loses_device {
            return Ok(None);
        }
        let runs = (0..REPEATS).map(|_| Ok(usize::from(self.suspect.in_sample(lab, sample, Care::Quick)?.is_some())));
        Ok(Some(Repeats { runs: REPEATS, shown: runs.sum::<Result<_>>()? }))
    }
}

fn jobs(module: &[u8], feed: &Feed) -> Vec<crate::exec::Job> {
    interpreter::jobs(module, feed).unwrap_or_default()
}

fn witnesses(lab: &mut Lab, drivers: &[Watched], sample: Sample) -> Result<Vec<Witness>> {
    let mut witnesses = Vec::new();
    for driver in drivers.iter().filter(|driver| driver.executes()) {
        let agrees = match lab.trial(driver, &Invocation::default(), sample)?.verdict {
            Verdict::Agrees => true,
            Verdict::Failed(failure) if failure.wrong.is_some() => false,
            _ => continue,
        };
        witnesses.push(Witness { driver: driver.name().into(), agrees });
    }
    Ok(witnesses)
}

/// A bug that has no message or place of its own is known by what its smallest module holds, and by its pass.
fn told_apart(record: &Record) -> Bug {
    let Record { bug, operations, step_kinds, .. } = record;
    let held = if (1..=MOST_OPERATIONS).contains(&operations.len()) {
        operations.join(", ")
    } else if !step_kinds.is_empty() {
        step_kinds.join(", ")
    } else if operations.is_empty() {
        "an empty module".into()
    } else {
        "a module that stays large".into()
    };
    // The number in `--scalar-replacement=100` is no part of the bug.
    bug.with(&held, record.blamed_pass.as_ref().and_then(|pass| pass.split('=').next()))
}
