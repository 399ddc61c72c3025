//! Puts one module to one target, and has the oracle judge what came of it.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use regex::Regex;

use super::input::{Feed, Input};
use super::interpreter::Interpreter;
use super::watched::Watched;
use crate::hunt::bug::{Bug, Class};
use crate::hunt::oracle::{self, Behaviour, Failure, Verdict};
use crate::hunt::target::{self, Bench, Check, Invocation, Observation, Outcome, Subject};

/// How runs are made and judged.
#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub options: target::Options,
    pub inexact_floats: bool,
    /// If there is one, a run fails exactly when its output matches.
    pub pattern: Option<Regex>,
    /// A polite refusal is a failure too, since the user has asked about this very module.
    pub counts_refusals: bool,
}

impl Rules {
    pub(crate) fn new(options: target::Options) -> Self {
        Self { options, inexact_floats: false, pattern: None, counts_refusals: false }
    }

    /// Whether a variant has to behave as its input does.
    pub(super) fn keeps_behaviour(&self) -> bool {
        !self.options.allow_behaviour_change && !self.inexact_floats
    }

    /// Whether the reference has a say about this target.
    pub(crate) fn compares(&self, target: &Watched) -> bool {
        target.executes() || target.writes_spirv() && self.options.check == Check::Behaviour
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub module: &'a [u8],
    pub feed: &'a Feed,
    /// With none, the module is only compiled.
    pub expected: Option<&'a Behaviour>,
}

#[derive(Clone)]
pub(crate) struct Trial {
    pub verdict: Verdict,
    pub seen: Observation,
    /// A driver was not let execute it.
    pub(super) compile_only: bool,
}

impl Trial {
    pub(crate) fn failure(&self) -> Option<&Failure> {
        match &self.verdict {
            Verdict::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// What the target printed, and what is wrong with its result.
    pub(super) fn account(&self) -> String {
        match self.failure().and_then(|failure| failure.wrong.as_ref()) {
            Some(wrong) => format!("{wrong}\n{}", self.seen.printed),
            None => self.seen.printed.clone(),
        }
    }
}

/// Each thread has its own.
pub(crate) struct Lab {
    pub rules: Rules,
    pub interpreter: Interpreter,
    pub(super) bench: Bench,
}

impl Lab {
    /// `folder` is its own to fill and empty.
    pub(crate) fn new(rules: &Rules, folder: &Path) -> Result<Self> {
        let bench = Bench::new(folder, rules.options.timeout)?;
        Ok(Self { rules: rules.clone(), interpreter: Interpreter::default(), bench })
    }

    /// What is expected of a variant of `input`, or of `input` itself. It is the input's behaviour where the steps keep
    /// that, which triage makes sure of before it blames anyone.
    pub(crate) fn expected(&mut self, input: &Input, module: &[u8]) -> Result<Arc<Behaviour>> {
        let of_input = self.interpreter.of_input(input)?;
        if self.rules.keeps_behaviour() || of_input.results().is_none() {
            return Ok(of_input);
        }
        self.interpreter.of_variant(input, module)
    }

    /// `module` is `input` or a variant of it.
    pub(crate) fn try_variant(
        &mut self,
        target: &Watched,
        invocation: &Invocation,
        input: &Input,
        module: &[u8],
    ) -> Result<Trial> {
        let expected = self.rules.compares(target).then(|| self.expected(input, module)).transpose()?;
        self.trial(target, invocation, Sample { module, feed: &input.feed, expected: expected.as_deref() })
    }

    /// An error is no fault of the module's, and ends the work.
    pub(crate) fn trial(&mut self, target: &Watched, invocation: &Invocation, sample: Sample) -> Result<Trial> {
        let Sample { module, feed, expected } = sample;
        let compile_only = !expected.is_some_and(Behaviour::may_execute);
        let mut subject = Subject { module, inputs: &feed.inputs, compile_only };
        let mut seen = target.observe_surely(&mut self.bench, invocation, &subject)?;

        let is_excused = |expected| oracle::may_be_excused(&seen.outcome, expected);
        let mut gave_up = false;
        if target.is_driver() && !compile_only && expected.is_some_and(is_excused) {
            gave_up = !matches!(seen.outcome, Outcome::Crashed { .. });
            subject.compile_only = true;
            seen = target.observe_surely(&mut self.bench, invocation, &subject)?;
        }
        let verdict = match (&seen.outcome, seen.written.as_deref().zip(expected.and_then(Behaviour::results))) {
            (Outcome::Accepted | Outcome::NotComparable(_), _) if gave_up => Verdict::TooSlow,
            (Outcome::Wrote, Some((written, _))) if written == module => {
                oracle::judge(&seen.outcome, expected, expected)
            }
            (Outcome::Wrote, Some((written, results))) => {
                let mut judge = |written: &[u8]| -> Result<Verdict> {
                    let behaviour = self.interpreter.of_output(written, module, feed, results)?;
                    Ok(oracle::judge(&seen.outcome, expected, Some(&behaviour)))
                };
                let verdict = judge(written)?;
                let is_wrong = matches!(verdict, Verdict::Failed(_));
                match is_wrong.then(|| target.ask_witness(&mut self.bench, invocation, &subject)).transpose()?.flatten()
                {
                    Some(testimony) => {
                        let own = testimony.written.as_deref().map(judge).transpose()?;
                        oracle::weigh(verdict, own, testimony.is_about_tested_step)
                    }
                    None => verdict,
                }
            }
            (outcome, _) => oracle::judge(outcome, expected, None),
        };
        Ok(self.as_the_user_sees_it(Trial { verdict, seen, compile_only: subject.compile_only }))
    }

    fn as_the_user_sees_it(&self, trial: Trial) -> Trial {
        let failed = |class, signature| Verdict::Failed(Failure { bug: Bug::new(class, signature), wrong: None });
        let verdict = match (&self.rules.pattern, &trial.verdict) {
            (Some(pattern), _) if pattern.is_match(&trial.account()) => {
                let signature = format!("output matches {pattern}");
                match trial.failure() {
                    Some(failure) => {
                        Verdict::Failed(Failure { bug: Bug::new(failure.bug.class, signature), ..failure.clone() })
                    }
                    None => failed(Class::Error, signature),
                }
            }
            (Some(_), _) => Verdict::Accepted,
            (None, Verdict::Refused(signature)) if self.rules.counts_refusals => {
                failed(Class::Error, signature.clone())
            }
            (None, _) => return trial,
        };
        Trial { verdict, ..trial }
    }
}
