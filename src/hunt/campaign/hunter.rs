//! One thread of a campaign: makes a variant, puts it to every target, and counts what becomes of it.

use std::cell::LazyCell;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;

use super::ledger::{Baseline, Ledger};
use super::resume::EVERY_TARGET;
use super::schedule::Source;
use crate::catalogue::Random;
use crate::fuzz::{self, Donors};
use crate::hunt::bug::Class;
use crate::hunt::diagnose::message;
use crate::hunt::oracle::{Behaviour, Verdict};
use crate::hunt::store::{Cause, Fate, Listed, SetAside, Tally};
use crate::hunt::target::{Invocation, Takes};
use crate::hunt::triage::{Conclusion, Effort, Input, Lab, Suspect, Trial, Watched, triage};
use crate::{Variant, generate};

/// A generated program finds more for its size than steps do, so it gets few.
const MOST_STEPS_ON_GENERATED: u32 = 150;
const NOTHING_TO_COMPARE: &str = "it was only compiled";
const TOO_SLOW: &str = "too slow: the driver gives up on a run that may really be that long";
/// Stands where an invocation's name would, for an input that a driver compiles and does not execute.
const EXECUTION: &str = "execution";

pub(super) struct Hunter<'a> {
    ledger: &'a Ledger<'a>,
    lab: Lab,
    /// Of the current variant alone. It joins the campaign's when the variant is finished.
    tally: Tally,
}

/// One way in which a program and its variant are put to a target.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    target: &'a Watched,
    invocation: &'a Invocation,
    input: &'a Input,
    seed: u64,
}

impl<'a> Hunter<'a> {
    pub(super) fn new(ledger: &'a Ledger<'a>, scratch: &Path) -> Result<Self> {
        Ok(Self { ledger, lab: Lab::new(&ledger.settings.rules, scratch)?, tally: Tally::default() })
    }

    pub(super) fn try_variant(&mut self, number: u64) -> Result<Tally> {
        let (settings, seed) = (self.ledger.settings, self.ledger.schedule.seed(number));
        let takes = Takes::for_seed(settings.targets.iter().map(|target| target.takes()), seed);
        let mut fuzzing = takes.restrict(&settings.fuzzing);
        match self.ledger.schedule.source(number) {
            Source::Input(index) => self.try_on_all(&settings.inputs[index], Some(index), &fuzzing, seed)?,
            Source::Generator => {
                let mut options = settings.generate.clone().unwrap_or_default();
                options.features = options.features.intersection(takes.features);
                fuzzing.steps.get_or_insert_with(|| Random::new(seed).range(1..=MOST_STEPS_ON_GENERATED));
                let name = format!("generated program {seed}");
                match Input::generated(name.clone(), generate::program(seed, &options)) {
                    Ok(input) => self.try_on_all(&input, None, &fuzzing, seed)?,
                    Err(error) => {
                        let (target, signature) = (EVERY_TARGET.into(), gist(&error.to_string()));
                        self.tally.invalid_variants.push(Listed {
                            target,
                            signature,
                            count: 1,
                            input: name,
                            seed: None,
                        });
                    }
                }
            }
        }
        Ok(std::mem::take(&mut self.tally))
    }

    /// `index` is that of an input which was not generated.
    fn try_on_all(&mut self, input: &Input, index: Option<usize>, fuzzing: &fuzz::Options, seed: u64) -> Result<()> {
        let settings = self.ledger.settings;
        let variant = LazyCell::new(|| {
            let itself = Donors::only(&input.bytes);
            let donors = settings.donors.as_ref().unwrap_or(&itself);
            Variant::fuzzed(fuzz::run(&input.module.0, donors, fuzzing, seed, &mut |_, _| ControlFlow::Continue(())))
        });
        for target in &settings.targets {
            let (mut fates, others) = (Vec::new(), target.invocations(input.ir(), !seed));
            for invocation in &target.invocations(input.ir(), seed) {
                if self.ledger.is_overdue() {
                    break;
                }
                let attempt = Attempt { target, invocation, input, seed };
                fates.push(match index {
                    None => self.try_generated(attempt, &variant)?,
                    Some(index) if others.contains(invocation) => self.try_after_input(attempt, index, &variant)?,
                    Some(_) => self.try_before_input(attempt, &variant)?,
                });
            }
            if fates.is_empty() && self.ledger.is_overdue() {
                break;
            }
            let fate = fates.into_iter().min_by_key(rank).unwrap_or(Fate::NotAccepted(Cause::SetAside));
            self.tally.variants |= u64::from(fate != Fate::NotAccepted(Cause::SetAside));
            self.tally.count(target.name(), index.map(|_| &*input.name), fate);
        }
        if index.is_some() && settings.targets.iter().any(|target| settings.rules.compares(target)) {
            let doubt = self.lab.interpreter.of_input(input)?.doubt();
            self.tally.unjudged.extend(doubt.map(|doubt| (input.name.clone(), doubt)));
        }
        Ok(())
    }

    /// A generated program is a test of its own, and its variant is a second one.
    fn try_generated(
        &mut self,
        attempt: Attempt,
        variant: &LazyCell<Variant, impl FnOnce() -> Variant>,
    ) -> Result<Fate> {
        let (input, trial) = (attempt.input, self.run(attempt, &attempt.input.bytes)?);
        let suspect = Suspect::of(attempt.target, attempt.invocation, &trial, &self.lab.rules);
        if let Some(suspect) = suspect.filter(Suspect::is_refusal_of_everything) {
            list(&mut self.tally.unsupported, attempt, &suspect.bug.signature, false);
            return Ok(Fate::NotAccepted(Cause::Unsupported));
        }
        let (first, _) = self.conclude(attempt, &input.unfuzzed(), &trial, None)?;
        if matches!(first, Fate::NotAccepted(_)) || variant.sequence.is_empty() {
            return Ok(first);
        }
        let trial = self.run(attempt, &variant.bytes)?;
        let (second, _) = self.conclude(attempt, variant, &trial, None)?;
        Ok(std::cmp::min_by_key(first, second, rank))
    }

    fn try_after_input(
        &mut self,
        attempt: Attempt,
        index: usize,
        variant: &LazyCell<Variant, impl FnOnce() -> Variant>,
    ) -> Result<Fate> {
        let pairing = (index, attempt.target.name().to_owned(), attempt.invocation.clone());
        let baseline = match self.ledger.baseline(&pairing) {
            Some(baseline) => baseline,
            None => {
                let (baseline, _) = self.try_input(attempt)?;
                self.ledger.set_baseline(pairing, baseline.clone());
                baseline
            }
        };
        let inherited = match &baseline {
            Baseline::SetAside => return Ok(Fate::NotAccepted(Cause::SetAside)),
            Baseline::Miscompiled(name) => Some(&**name),
            Baseline::Taken => None,
        };
        let trial = self.run(attempt, &variant.bytes)?;
        Ok(self.conclude(attempt, variant, &trial, inherited)?.0)
    }

    /// Passes that were drawn never come again, so the input is tried with them only if the variant fails.
    fn try_before_input(&mut self, attempt: Attempt, variant: &Variant) -> Result<Fate> {
        let trial = self.run(attempt, &variant.bytes)?;
        if !matches!(trial.verdict, Verdict::Agrees | Verdict::Accepted | Verdict::NotCompared(_)) {
            match self.try_input(attempt)? {
                (Baseline::Taken, _) => {}
                (_, fate @ Fate::NotAccepted(Cause::Finding | Cause::Ignored)) => return Ok(fate),
                _ => return Ok(Fate::NotAccepted(Cause::SetAside)),
            }
        }
        Ok(self.conclude(attempt, variant, &trial, None)?.0)
    }

    /// What the target does with the input itself, which may be a finding.
    fn try_input(&mut self, attempt: Attempt) -> Result<(Baseline, Fate)> {
        let input = attempt.input;
        let is_refusal = |trial: &Trial| match &trial.verdict {
            Verdict::Failed(failure) => failure.bug.class == Class::Error,
            verdict => matches!(verdict, Verdict::Inconclusive(_)),
        };
        let mut trial = self.run(attempt, &input.bytes)?;
        if is_refusal(&trial) {
            trial = self.run(attempt, &input.bytes)?;
        }
        if attempt.target.executes() && matches!(*self.lab.interpreter.of_input(input)?, Behaviour::OutOfFuel) {
            self.set_aside(
                attempt,
                EXECUTION,
                "too slow: the reference runs out of fuel, so it is only compiled".into(),
            );
        }
        let mut fate = Fate::NotAccepted(Cause::SetAside);
        let reason = match &trial.verdict {
            Verdict::Agrees | Verdict::Accepted | Verdict::NotCompared(_) => {
                return Ok((Baseline::Taken, Fate::Compared));
            }
            Verdict::TooSlow => TOO_SLOW.into(),
            Verdict::Refused(signature) => format!("unsupported: {signature}"),
            Verdict::Inconclusive(cause) => cause.clone(),
            Verdict::Failed(failure) => {
                if !is_refusal(&trial) {
                    let name;
                    (fate, name) = self.conclude(attempt, &input.unfuzzed(), &trial, None)?;
                    match (name, &fate) {
                        (_, Fate::NotAccepted(Cause::SetAside)) => return Ok((Baseline::SetAside, fate)),
                        (Some(name), _) if failure.wrong.is_some() => return Ok((Baseline::Miscompiled(name), fate)),
                        (_, Fate::NotAccepted(Cause::Unconfirmed)) => return Ok((Baseline::Taken, fate)),
                        _ if failure.wrong.is_some() => return Ok((Baseline::Taken, fate)),
                        _ => {}
                    }
                }
                failure.bug.to_string()
            }
        };
        self.set_aside(attempt, &attempt.invocation.name, reason);
        Ok((Baseline::SetAside, fate))
    }

    fn run(&mut self, attempt: Attempt, module: &[u8]) -> Result<Trial> {
        self.lab.try_variant(attempt.target, attempt.invocation, attempt.input, module)
    }

    /// Enters what `trial` made of `variant`. Also gives the name of its finding, if it shows one.
    fn conclude(
        &mut self,
        attempt: Attempt,
        variant: &Variant,
        trial: &Trial,
        inherited: Option<&str>,
    ) -> Result<(Fate, Option<String>)> {
        let (Attempt { target, invocation, input, seed }, ledger) = (attempt, self.ledger);
        let is_fuzzed = !variant.sequence.is_empty();
        let Some(suspect) = Suspect::of(target, invocation, trial, &self.lab.rules) else {
            let fate = match &trial.verdict {
                Verdict::Agrees => Fate::Compared,
                Verdict::Accepted => Fate::NotCompared(NOTHING_TO_COMPARE.into()),
                Verdict::NotCompared(cause) => Fate::NotCompared(cause.clone()),
                Verdict::TooSlow => Fate::NotCompared(TOO_SLOW.into()),
                Verdict::Refused(signature) => {
                    list(&mut self.tally.unsupported, attempt, signature, is_fuzzed);
                    Fate::NotAccepted(Cause::Unsupported)
                }
                Verdict::Inconclusive(_) | Verdict::Failed(_) => Fate::NotAccepted(Cause::Inconclusive),
            };
            return Ok((fate, None));
        };
        let (deadline, targets) = (ledger.triage_deadline(), &ledger.settings.targets[..]);
        let effort = Effort { deadline, seed: is_fuzzed.then_some(seed), inherited, targets, ..Effort::default() };
        let conclusion = triage(&mut self.lab, &ledger.register, suspect, input, variant, effort)?;
        self.enter(attempt, conclusion, is_fuzzed)
    }

    fn enter(&mut self, attempt: Attempt, conclusion: Conclusion, is_fuzzed: bool) -> Result<(Fate, Option<String>)> {
        let (input, mut finding) = (attempt.input, None);
        let is_counted = is_fuzzed || input.is_generated;
        let cause = match conclusion {
            Conclusion::New(report) => {
                self.ledger.publish(&report)?;
                finding = Some(report.record.name());
                Cause::Finding
            }
            Conclusion::Repeat(name) => {
                self.ledger.seen_again(&name, attempt.target.name())?;
                finding = Some(name);
                Cause::Finding
            }
            Conclusion::Form(name, report) => {
                self.ledger.seen_again(&name, attempt.target.name())?;
                self.ledger.add_form(&name, report)?;
                finding = Some(name);
                Cause::Finding
            }
            Conclusion::Ignored => {
                self.tally.ignored |= u64::from(is_counted);
                Cause::Ignored
            }
            Conclusion::NotShrunk => {
                self.tally.not_shrunk = 1;
                Cause::NotShrunk
            }
            Conclusion::Unconfirmed(bug) => {
                list(&mut self.tally.unconfirmed, attempt, &bug.to_string(), is_fuzzed);
                Cause::Unconfirmed
            }
            Conclusion::Unjudged(cause) => return Ok((Fate::NotCompared(cause), None)),
            Conclusion::InvalidInput(complaint) if !input.is_generated => {
                let reason = format!("spirv-val rejects it: {}", complaint.lines().next().unwrap_or_default());
                self.set_aside(attempt, &attempt.invocation.name, reason);
                Cause::SetAside
            }
            Conclusion::InvalidInput(complaint) | Conclusion::InvalidVariant(complaint) => {
                list(&mut self.tally.invalid_variants, attempt, &gist(&complaint), is_fuzzed);
                Cause::OurBug
            }
            Conclusion::UnsoundVariant(how) => {
                list(&mut self.tally.unsound_variants, attempt, &how, is_fuzzed);
                Cause::OurBug
            }
        };
        if let Some(name) = &finding {
            self.tally.hit(name, &input.name, is_counted, self.ledger.seconds());
            // An input that shows a bug was tested, whatever becomes of its variants.
            if !input.is_generated {
                self.tally.target(attempt.target.name()).note_input(&input.name, true);
            }
        }
        Ok((Fate::NotAccepted(cause), finding))
    }

    fn set_aside(&mut self, attempt: Attempt, flags: &str, reason: String) {
        let (input, target) = (attempt.input.name.clone(), attempt.target.name().into());
        self.tally.set_aside.insert(SetAside { input, target, flags: flags.into(), reason });
    }
}

/// Adds to a list of one variant's tally, which counts it once however many invocations say the same.
fn list(list: &mut Vec<Listed>, attempt: Attempt, signature: &str, is_fuzzed: bool) {
    let (target, input) = (attempt.target.name().to_owned(), attempt.input.name.clone());
    if !list.iter().any(|it| it.target == target && it.signature == signature) {
        list.push(Listed {
            target,
            signature: signature.into(),
            count: 1,
            input,
            seed: is_fuzzed.then_some(attempt.seed),
        });
    }
}

fn gist(complaint: &str) -> String {
    message::of_error(complaint).unwrap_or_default()
}

/// Of the fates that a variant has with a target's invocations, the one that ranks lowest is counted.
fn rank(fate: &Fate) -> u8 {
    match fate {
        Fate::NotAccepted(Cause::Finding) => 0,
        Fate::NotAccepted(Cause::OurBug) => 1,
        Fate::NotAccepted(Cause::NotShrunk) => 2,
        Fate::NotAccepted(Cause::Ignored) => 3,
        Fate::NotAccepted(Cause::Unconfirmed) => 4,
        Fate::Compared => 5,
        Fate::NotCompared(cause) => 6 + u8::from(cause == NOTHING_TO_COMPARE),
        Fate::NotAccepted(Cause::Unsupported) => 8,
        Fate::NotAccepted(Cause::Inconclusive) => 9,
        Fate::NotAccepted(Cause::SetAside) => 10,
    }
}
