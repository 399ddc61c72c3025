//! One form in which a known bug shows, with the module that lets experiments be made on it.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::input::Input;
use super::interpreter::INPUT_FUEL;
use super::lab::{Lab, Sample};
use super::stored::check_arguments;
use super::watched::Watched;
use crate::hunt::bug::{Bug, Class};
use crate::hunt::store::names::MINIMAL;
use crate::hunt::store::{Finding, Record};
use crate::hunt::target::Invocation;

#[derive(Clone)]
pub(super) struct Entry {
    /// Of its bug's finding, which may have another form.
    pub name: String,
    /// The one that is being tested, which for a known bug may be another build than the record's.
    pub target: String,
    pub bug: Bug,
    pub blamed_pass: Option<String>,
    pub operations: Vec<String>,
    pub step_kinds: Vec<String>,
    /// The smallest module that shows it, and how.
    pub minimal: Option<Arc<Input>>,
    pub invocation: Invocation,
    pub is_ignored: bool,
    /// Release 0.1 found it, and knew a wrong result by its steps alone.
    pub is_released: bool,
    /// Whether today's build has it.
    is_present: Arc<OnceLock<bool>>,
}

impl Entry {
    /// Of a failure that has just been seen.
    pub(super) fn new(target: &str, record: &Record, minimal: Option<Input>) -> Self {
        Self {
            name: record.name(),
            target: target.into(),
            bug: record.bug.clone(),
            blamed_pass: record.blamed_pass.clone(),
            operations: record.operations.clone(),
            step_kinds: record.step_kinds.clone(),
            minimal: minimal.map(Arc::new),
            invocation: Invocation::released(&record.invocation.flags, &record.invocation.passes),
            is_ignored: false,
            is_released: false,
            is_present: Arc::new(true.into()),
        }
    }

    pub(super) fn stored(target: &Watched, finding: &Finding) -> Self {
        let may_run = finding.has(MINIMAL) && check_arguments(&finding.record, &target.identity().spec).is_ok();
        let minimal = may_run.then(|| Input::load(&finding.path.join(MINIMAL)).ok()).flatten();
        let mut entry = Self::new(target.name(), &finding.record, minimal);
        (entry.is_released, entry.is_present) = (finding.former_name.is_some(), Arc::default());
        if let (true, Class::WrongResult, Some(kinds)) =
            (entry.is_released, entry.bug.class, entry.bug.signature.strip_prefix("after "))
        {
            entry.step_kinds = kinds.split(", ").map(String::from).collect();
        }
        entry
    }

    pub(super) fn may_show_in(&self, operations: &BTreeSet<String>) -> bool {
        self.operations.iter().all(|it| operations.contains(it))
    }

    /// A bug that has been fixed explains no failure. It is tried once.
    pub(super) fn is_present(&self, lab: &mut Lab, target: &Watched) -> Result<bool> {
        match (self.is_present.get(), &self.minimal) {
            (Some(&is_present), _) => Ok(is_present),
            (None, None) => Ok(true),
            (None, Some(minimal)) => {
                let fails = self.fails_as(lab, target, &minimal.bytes, &self.invocation)?;
                Ok(*self.is_present.get_or_init(|| fails))
            }
        }
    }

    /// Whether `module`, which is made from the smallest, is valid and fails in the same class.
    pub(super) fn fails_as(&self, lab: &mut Lab, target: &Watched, module: &[u8], how: &Invocation) -> Result<bool> {
        let Some(minimal) = &self.minimal else { return Ok(false) };
        // A stored finding may be of another build, or another stage.
        if !target.invocations(minimal.ir(), 0).iter().any(|it| it.name == how.name)
            || minimal.complaint_about(&lab.rules.options.validator_flags, module)?.is_some()
        {
            return Ok(false);
        }
        let (feed, is_compared) = (&minimal.feed, lab.rules.compares(target));
        let expected = is_compared.then(|| lab.interpreter.of_module(module, feed, INPUT_FUEL)).transpose()?;
        let trial = lab.trial(target, how, Sample { module, feed, expected: expected.as_deref() })?;
        Ok(trial.failure().is_some_and(|failure| failure.bug.class == self.bug.class))
    }
}
