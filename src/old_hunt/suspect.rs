//! One failure, while it is confirmed and cut down.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::input::Input;
use super::oracle::Oracle;
use super::symptom::{Bug, Class, Symptom};
use super::target::Invocation;
use crate::Variant;
use crate::shrink::{self, Ending};

/// Every candidate that still hangs costs its whole timeout, so a hang is first shrunk with this share of it.
const HANG_SHARE: u32 = 10;
const LEAST_HANG_TIME: Duration = Duration::from_secs(2);
/// How often each candidate is run for a bug that has been seen to come and go.
const FLAKY_RUNS: usize = 5;

#[derive(Clone)]
pub(crate) struct Suspect<'input> {
    pub(super) input: &'input Input,
    pub(super) invocation: Invocation,
    pub(super) bug: Bug,
    /// What the bug is without the debugger, if it took one to name it. Testing for that is quicker, and less sure.
    pub(super) at_a_glance: Option<Bug>,
}

impl<'input> Suspect<'input> {
    /// The failure that `module` shows, if any.
    pub(crate) fn find(
        oracle: &mut Oracle,
        invocation: &Invocation,
        input: &'input Input,
        module: &[u8],
    ) -> Result<Option<Self>> {
        let Some(mut symptom) = oracle.observe(invocation, input, module)? else { return Ok(None) };
        Self::identify(oracle, invocation, input, module, &mut symptom).map(Some)
    }

    /// The failure that `module` showed as `symptom`, to which the debugger may add.
    pub(super) fn identify(
        oracle: &mut Oracle,
        invocation: &Invocation,
        input: &'input Input,
        module: &[u8],
        symptom: &mut Symptom,
    ) -> Result<Self> {
        let at_a_glance = symptom.bug.clone();
        oracle.debug(invocation, input, module, symptom)?;
        let at_a_glance = Some(at_a_glance).filter(|it| *it != symptom.bug);
        Ok(Self { input, invocation: invocation.clone(), bug: symptom.bug.clone(), at_a_glance })
    }

    /// The same, but satisfied by any crash that looks alike.
    pub(super) fn hasty(&self) -> Self {
        Self { bug: self.at_a_glance.clone().unwrap_or_else(|| self.bug.clone()), at_a_glance: None, ..self.clone() }
    }

    pub(crate) fn shows(&self, oracle: &mut Oracle, module: &[u8]) -> Result<bool> {
        Ok(self.symptom(oracle, module)?.is_some())
    }

    /// What `module` shows, if it is this bug.
    pub(super) fn symptom(&self, oracle: &mut Oracle, module: &[u8]) -> Result<Option<Symptom>> {
        let symptom = oracle.observe(&self.invocation, self.input, module)?;
        let Some(mut symptom) = symptom.filter(|it| it.bug.class == self.bug.class) else { return Ok(None) };
        if symptom.bug != self.bug && self.at_a_glance.is_some() {
            oracle.debug(&self.invocation, self.input, module, &mut symptom)?;
        }
        Ok(Some(symptom).filter(|it| it.bug == self.bug))
    }

    /// Shrinks the variant and the passes, until `deadline` if there is one. Also says whether it got to the end.
    ///
    /// Where a sure test is slow, a quick one is tried first, and only its result gets the sure one.
    pub(super) fn shrink(
        &mut self,
        oracle: &mut Oracle,
        full: &Variant,
        deadline: Option<Instant>,
    ) -> Result<(Variant, bool)> {
        let timeout = oracle.timeout;
        let is_slow_hang = self.bug.class == Class::Hang && timeout > LEAST_HANG_TIME;
        if is_slow_hang || self.at_a_glance.is_some() {
            let mut hasty = self.hasty();
            if is_slow_hang {
                oracle.timeout = (timeout / HANG_SHARE).max(LEAST_HANG_TIME);
            }
            let shrunk = hasty.shrink_once(oracle, full, deadline);
            oracle.timeout = timeout;
            let (shrunk, careful) = (shrunk?, Self { invocation: hasty.invocation, ..self.clone() });
            if careful.shows(oracle, &shrunk.0.bytes)? {
                *self = careful;
                return Ok(shrunk);
            }
        }
        self.shrink_once(oracle, full, deadline)
    }

    fn shrink_once(
        &mut self,
        oracle: &mut Oracle,
        full: &Variant,
        deadline: Option<Instant>,
    ) -> Result<(Variant, bool)> {
        // First because fewer passes make each test quicker, and again because fewer steps may need fewer still.
        self.shrink_passes(oracle, &full.bytes, deadline)?;
        if full.sequence.is_empty() {
            return Ok((full.clone(), true));
        }
        let mut attempt = |runs| {
            let mut test = Test { suspect: self, oracle, runs, deadline, failure: None };
            let shrunk = shrink::shrink(&self.input.cx, &full.sequence.0, None, &mut test);
            test.failure.map_or(Ok(shrunk), Err)
        };
        let mut shrunk = attempt(1)?;
        if shrunk.ending == Ending::BugNotShown && self.bug.class != Class::Hang {
            shrunk = attempt(FLAKY_RUNS)?;
        }
        let variant = Variant::shrunk(&shrunk.best);
        self.shrink_passes(oracle, &variant.bytes, deadline)?;
        Ok((variant, shrunk.ending == Ending::Minimal))
    }

    fn shrink_passes(&mut self, oracle: &mut Oracle, module: &[u8], deadline: Option<Instant>) -> Result<()> {
        for index in (0..self.invocation.passes.len()).rev().take_while(|_| !is_past(deadline)) {
            let pass = self.invocation.passes.remove(index);
            if !self.shows(oracle, module)? {
                self.invocation.passes.insert(index, pass);
            }
        }
        Ok(())
    }
}

fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

struct Test<'a> {
    suspect: &'a Suspect<'a>,
    oracle: &'a mut Oracle,
    runs: usize,
    deadline: Option<Instant>,
    failure: Option<anyhow::Error>,
}

impl shrink::Test for Test<'_> {
    fn shows_bug(&mut self, module: &[u8]) -> bool {
        let mut runs = (0..self.runs).map(|_| self.suspect.shows(self.oracle, module));
        let verdict = runs.find(|verdict| !matches!(verdict, Ok(false))).unwrap_or(Ok(false));
        verdict.map_err(|error| self.failure = Some(error)).unwrap_or(false)
    }

    fn stopped(&self) -> bool {
        self.failure.is_some() || is_past(self.deadline)
    }
}
