//! One failure, while it is confirmed and cut down.

use std::borrow::Cow;
use std::time::Duration;

use anyhow::Result;

use super::input::{Feed, Input};
use super::lab::{Lab, Rules, Sample, Trial};
use super::masking;
use super::watched::Watched;
use crate::hunt::bug::{Bug, Class};
use crate::hunt::diagnose::Place;
use crate::hunt::oracle::Wrong;
use crate::hunt::target::{Invocation, Outcome, Subject};
use crate::ir::Id;

/// Every candidate that still hangs costs its whole timeout, so a quick test waits only this many usual runs.
const USUAL_RUNS: u32 = 10;
const LEAST_HANG_TIME: Duration = Duration::from_millis(300);

/// How a candidate is tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Care {
    /// Any failure that looks alike will do: no debugger is asked, and a hang is not waited for in full.
    Quick,
    Sure,
}

#[derive(Clone)]
pub(crate) struct Suspect<'a> {
    pub(super) target: &'a Watched,
    pub(super) invocation: Invocation,
    /// With its place, if that is known.
    pub bug: Bug,
    /// What one run shows of it.
    glance: Bug,
    /// The run that showed it, until its place has been looked for.
    unplaced: Option<Trial>,
    pub(super) place: Option<Place>,
    /// By the target, and then by the debugger.
    pub(super) printed: String,
    /// Many bugs look like it, so only what is left after reduction tells them apart.
    pub(super) is_vague: bool,
    /// What was stored to the first wrong word.
    pub(super) wrong_value: Option<Id>,
    /// Each showing resets a GPU.
    pub(super) loses_device: bool,
    /// Operations that are taken out of each variant before it is tested, so that known bugs do not show.
    pub(super) masks: Vec<String>,
}

impl<'a> Suspect<'a> {
    /// The failure that `trial` found, if any.
    pub(crate) fn of(target: &'a Watched, invocation: &Invocation, trial: &Trial, rules: &Rules) -> Option<Self> {
        let (bug, is_matched) = (trial.failure()?.bug.clone(), rules.pattern.is_some());
        Some(Self {
            target,
            invocation: invocation.clone(),
            is_vague: !is_matched && matches!(bug.class, Class::WrongResult | Class::Hang),
            glance: bug.clone(),
            bug,
            unplaced: (!is_matched && needs_place(trial)).then(|| trial.clone()),
            place: None,
            printed: trial.seen.printed.clone(),
            wrong_value: match &trial.failure()?.wrong {
                Some(Wrong::Words(difference)) => difference.writer().map(|writer| Id(writer.site.operands[1])),
                _ => None,
            },
            loses_device: matches!(trial.seen.outcome, Outcome::LostDevice(_)),
            masks: Vec::new(),
        })
    }

    /// A target that takes nothing at all, as with a mistyped flag, has no bug to report by refusing this too.
    pub(crate) fn is_refusal_of_everything(&self) -> bool {
        self.bug.class == Class::Error && !self.target.has_taken(&self.invocation)
    }

    pub(super) fn needs_place(&self) -> bool {
        self.unplaced.is_some()
    }

    /// Asks the debugger where it fails on `module`, if its words do not name it and that has not been done.
    pub(crate) fn place(&mut self, lab: &mut Lab, module: &[u8], feed: &Feed) -> Result<()> {
        let Some(trial) = self.unplaced.take() else { return Ok(()) };
        self.place = locate(lab, self.target, &self.invocation, module, feed, &trial)?;
        if let Some(place) = &self.place {
            (self.bug.signature, self.is_vague) = (place.signature.clone(), place.is_vague);
            self.printed += &place.backtrace;
        }
        Ok(())
    }

    /// The same with no place, if it is a hang that has one. A compiler that is merely slow is somewhere else each time.
    pub(super) fn as_placeless_hang(&self) -> Option<Self> {
        let is_placed_hang = self.bug.class == Class::Hang && self.place.is_some() && !self.is_vague;
        is_placed_hang.then(|| Self { bug: self.glance.clone(), place: None, is_vague: true, ..self.clone() })
    }

    pub(super) fn is_wrong_result(&self) -> bool {
        self.bug.class == Class::WrongResult
    }

    /// Whether a candidate's behaviour matters.
    pub(super) fn needs_reference(&self) -> bool {
        self.is_wrong_result() || self.target.executes()
    }

    /// Whether a quick test can mistake something else for it.
    pub(super) fn needs_care(&self) -> bool {
        self.place.is_some() || self.bug.class == Class::Hang
    }

    pub(super) fn masked<'m>(&self, module: &'m [u8]) -> Option<Cow<'m, [u8]>> {
        if self.masks.is_empty() { Some(module.into()) } else { masking::without(module, &self.masks).map(Cow::from) }
    }

    /// Whether this variant of `input` shows the bug.
    pub(crate) fn shows(&self, lab: &mut Lab, input: &Input, variant: &[u8]) -> Result<bool> {
        Ok(self.in_variant(lab, input, variant, Care::Sure)?.is_some())
    }

    pub(super) fn in_variant(&self, lab: &mut Lab, input: &Input, variant: &[u8], care: Care) -> Result<Option<Trial>> {
        let Some(module) = self.masked(variant) else { return Ok(None) };
        let expected = match self.needs_reference() {
            false => None,
            true if self.masks.is_empty() => Some(lab.expected(input, &module)?),
            true => Some(lab.interpreter.of_variant(input, &module)?),
        };
        self.in_sample(lab, Sample { module: &module, feed: &input.feed, expected: expected.as_deref() }, care)
    }

    /// The run of `sample`, if that shows the bug.
    pub(super) fn in_sample(&self, lab: &mut Lab, sample: Sample, care: Care) -> Result<Option<Trial>> {
        if self.is_wrong_result() && sample.expected.is_none_or(|expected| expected.results().is_none()) {
            return Ok(None);
        }
        let trial = self.run(lab, sample, care)?;
        if trial.failure().is_none_or(|failure| failure.bug != self.glance) {
            return Ok(None);
        }
        if care == Care::Sure && self.place.as_ref().is_some_and(|place| !place.is_vague) {
            let place = locate(lab, self.target, &self.invocation, sample.module, sample.feed, &trial)?;
            if place.is_none_or(|place| place.signature != self.bug.signature) {
                return Ok(None);
            }
        }
        Ok(Some(trial))
    }

    pub(super) fn run(&self, lab: &mut Lab, sample: Sample, care: Care) -> Result<Trial> {
        let timeout = lab.bench.timeout;
        if care == Care::Quick && self.bug.class == Class::Hang {
            lab.bench.timeout = timeout.min(LEAST_HANG_TIME.max(USUAL_RUNS * self.target.usual_time()));
        }
        let trial = lab.trial(self.target, &self.invocation, sample);
        lab.bench.timeout = timeout;
        trial
    }
}

fn needs_place(trial: &Trial) -> bool {
    matches!(trial.seen.outcome, Outcome::Hung | Outcome::Crashed { is_bare: true, .. })
}

fn locate(
    lab: &mut Lab,
    target: &Watched,
    invocation: &Invocation,
    module: &[u8],
    feed: &Feed,
    trial: &Trial,
) -> Result<Option<Place>> {
    let subject = Subject { module, inputs: &feed.inputs, compile_only: trial.compile_only };
    target.locate(&mut lab.bench, invocation, &subject, &trial.seen)
}
