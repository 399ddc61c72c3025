//! Has the reducer cut away the input too, while the module stays valid and, where that matters, well defined.

use std::cell::LazyCell;
use std::mem::discriminant;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::entry::Entry;
use super::input::{Feed, Input};
use super::interpreter::Interpreter;
use super::lab::{Lab, Sample, Trial};
use super::suspect::{Care, Suspect};
use super::traits;
use crate::hunt::bug::Class;
use crate::hunt::oracle::{Behaviour, Wrong};
use crate::ir::Module;
use crate::reduce::{self, Case};

/// Cuts seldom add work, and many make a loop endless.
const SPARE_FUEL: u64 = 100_000;

/// How well defined a module is, which what is cut from it has to stay.
#[derive(Clone, Copy)]
pub(crate) struct Soundness {
    is_defined: bool,
    is_determined: bool,
    /// A result that nothing sees is hard to show, and hard to believe in.
    has_output: bool,
    fuel: u64,
}

impl Soundness {
    pub(crate) fn of(behaviour: &Behaviour) -> Self {
        let results = behaviour.results();
        Self {
            is_defined: results.is_some(),
            is_determined: results.is_some_and(|results| results.is_determined()),
            has_output: results.is_some_and(|results| results.outputs.iter().any(|it| !it.writers.is_empty())),
            fuel: 2 * results.map_or(0, |results| results.work) + SPARE_FUEL,
        }
    }

    fn is_kept_by(self, behaviour: &Behaviour) -> bool {
        let other = Self::of(behaviour);
        other.is_defined >= self.is_defined && other.is_determined >= self.is_determined
    }

    pub(crate) fn is_kept_in(self, case: &Case) -> Result<bool> {
        if !self.is_defined {
            return Ok(true);
        }
        let feed = case.inputs(&case.module()?).into();
        Ok(self.is_kept_by(&*Interpreter::default().of_module(&case.bytes(), &feed, self.fuel)?))
    }
}

/// A case that shows the bug.
pub(super) struct Shown {
    pub case: Case,
    pub feed: Feed,
    pub expected: Option<Arc<Behaviour>>,
    pub trial: Trial,
}

pub(super) struct Minimal {
    pub shown: Shown,
    /// False if the time ran out.
    pub is_finished: bool,
}

/// Gets each smaller case that seems to show the bug.
pub(crate) type OnProgress<'a> = &'a dyn Fn(&Case) -> Result<()>;

pub(super) struct Allowance<'a> {
    pub time: Duration,
    pub on_progress: Option<OnProgress<'a>>,
}

/// The smallest form of `module` found in the time, on which `trial` showed the bug. It gains the operations of no
/// bug that is `known` and looks alike, or it would end as that one.
pub(super) fn minimise(
    lab: &mut Lab,
    suspect: &Suspect,
    input: &Input,
    module: &[u8],
    trial: &Trial,
    known: &[Entry],
    Allowance { time, on_progress }: Allowance,
) -> Result<Option<Minimal>> {
    let deadline = Instant::now().checked_add(time);
    let behaviour =
        (suspect.needs_reference() || must_stay_defined(suspect)).then(|| lab.interpreter.of_variant(input, module));
    let soundness = behaviour.transpose()?.map(|behaviour| Soundness::of(&behaviour));
    let wrong = trial.failure().and_then(|failure| failure.wrong.clone());
    let invocation = match &wrong {
        Some(Wrong::Words(difference)) => difference.writer().map(|writer| writer.invocation.coordinates()),
        _ => None,
    };
    let module = Module::read(module)?;
    let operations = traits::operations(&module);
    let avoided = known.iter().filter(|entry| !entry.may_show_in(&operations)).collect();
    let mut test = Test { lab, suspect, input, avoided, soundness, wrong };
    let start = Case::new(&module, &input.feed.inputs);
    let mut improvements = vec![start.clone()];
    reduce::reduce(start, &reduce::Options { deadline, invocation }, &mut |case| {
        let shows = test.shows(case, Care::Quick)?.is_some();
        if shows {
            on_progress.map_or(Ok(()), |notify| notify(case))?;
            improvements.push(case.clone());
        }
        Ok(shows)
    })?;
    let is_in_time = deadline.is_none_or(|deadline| Instant::now() < deadline);
    test.soundness = soundness;

    // The quick test may have strayed to another bug. Find where.
    let (mut best, mut good, mut bad) = (None, 0, improvements.len() + 1);
    let mut next = improvements.len();
    while next > good {
        match test.shows(&improvements[next - 1], Care::Sure)? {
            Some(shown) => (best, good) = (Some(shown), next),
            None => bad = next,
        }
        next = good.midpoint(bad);
    }
    Ok(best.map(|shown| Minimal { shown, is_finished: is_in_time && good == improvements.len() }))
}

/// A compiler may refuse what is plainly undefined, but it may not crash on it.
fn must_stay_defined(suspect: &Suspect) -> bool {
    matches!(suspect.bug.class, Class::WrongResult | Class::Error)
}

struct Test<'a> {
    lab: &'a mut Lab,
    suspect: &'a Suspect<'a>,
    input: &'a Input,
    avoided: Vec<&'a Entry>,
    /// None if the reference has no say.
    soundness: Option<Soundness>,
    /// How the best case so far is wrong.
    wrong: Option<Wrong>,
}

impl Test<'_> {
    fn shows(&mut self, case: &Case, care: Care) -> Result<Option<Shown>> {
        let module = case.module()?;
        let operations = LazyCell::new(|| traits::operations(&module));
        if self.avoided.iter().any(|entry| entry.may_show_in(&operations)) {
            return Ok(None);
        }
        let (module, feed) = (case.bytes(), case.inputs(&module).into());
        let mut expected = None;
        if let Some(soundness) = self.soundness {
            let behaviour = self.lab.interpreter.of_module(&module, &feed, soundness.fuel)?;
            let is_unseen =
                self.suspect.is_wrong_result() && soundness.has_output && !Soundness::of(&behaviour).has_output;
            if is_unseen || must_stay_defined(self.suspect) && !soundness.is_kept_by(&behaviour) {
                return Ok(None);
            }
            expected = self.suspect.needs_reference().then_some(behaviour);
        }
        // Most candidates show nothing, and so need no validator. A driver must never see an invalid one.
        let is_driver = self.suspect.target.is_driver();
        if is_driver && !self.is_valid(&module)? {
            return Ok(None);
        }
        let sample = Sample { module: &module, feed: &feed, expected: expected.as_deref() };
        let Some(trial) = self.suspect.in_sample(self.lab, sample, care)? else { return Ok(None) };
        // Wrong words are the plainest evidence. Other sorts may turn into them, and not the other way round.
        let wrong = trial.failure().and_then(|failure| failure.wrong.as_ref());
        let is_alike =
            matches!(wrong, Some(Wrong::Words(_))) || wrong.map(discriminant) == self.wrong.as_ref().map(discriminant);
        if care == Care::Quick && !is_alike || !is_driver && !self.is_valid(&module)? {
            return Ok(None);
        }
        self.wrong = wrong.cloned();
        if let (Care::Quick, Some(soundness), Some(behaviour)) = (care, &mut self.soundness, &expected) {
            soundness.fuel = soundness.fuel.min(Soundness::of(behaviour).fuel);
        }
        Ok(Some(Shown { case: case.clone(), feed, expected, trial }))
    }

    fn is_valid(&self, module: &[u8]) -> Result<bool> {
        Ok(self.input.complaint_about(&self.lab.rules.options.validator_flags, module)?.is_none())
    }
}
