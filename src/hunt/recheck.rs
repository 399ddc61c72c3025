//! Runs a stored finding against today's build of its target.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::bug::Class;
use super::oracle::Verdict;
use super::store::names::{COMPILED, INPUT, MINIMAL, REDUCED};
use super::store::{Finding, Record, TargetSpec};
use super::target::{self, Check, Invocation, Spec};
use super::triage::{Input, Lab, Rules, Suspect, Watched, check_arguments, heirs, is_same_bug};
use crate::host::{files, programs, validator};

/// How often a finding is run that has been seen to come and go.
const FLAKY_RUNS: usize = 20;

/// Of several runs, the greatest counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum State {
    Fixed,
    /// With what happens now.
    Changed(String),
    Reproduces,
}

pub(crate) struct Rechecker<'a> {
    /// The targets that the user gave.
    given: &'a [Watched],
    /// None of them is a build of any finding's target, so the user means them to stand in.
    are_strangers: bool,
    /// In place of each finding's own.
    timeout: Option<Duration>,
    scratch: &'a Path,
    /// By their spec and options, which differ between findings.
    opened: HashMap<String, Watched>,
}

impl<'a> Rechecker<'a> {
    pub(crate) fn new(given: &'a [Watched], all: &[Finding], timeout: Option<Duration>, scratch: &'a Path) -> Self {
        let are_strangers = all.iter().all(|finding| heirs(given, finding).next().is_none());
        Self { given, are_strangers, timeout, scratch, opened: HashMap::new() }
    }

    /// A bug is fixed once all its forms are. An error says why it cannot be run.
    pub(crate) fn recheck(&mut self, finding: &Finding) -> Result<State> {
        let mut state = State::Fixed;
        for form in finding.all_forms() {
            state = state.max(self.recheck_form(form)?);
            if state == State::Reproduces {
                break;
            }
        }
        Ok(state)
    }

    fn recheck_form(&mut self, finding: &Finding) -> Result<State> {
        let rules = self.rules(&finding.record)?;
        let mut state = State::Fixed;
        for spec in self.specs(finding)? {
            check_arguments(&finding.record, &spec)?;
            let target = match self.opened.entry(format!("{spec:?} {:?}", rules.options)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => {
                    place.insert(Watched::new(target::open(&spec, &rules.options)?, rules.options.timeout))
                }
            };
            let (stored, is_given) =
                (&finding.record.target.name, self.given.iter().any(|it| it.identity().spec == spec));
            ensure!(is_given || target.name() == stored, "it is of {stored}, and that device is now {}", target.name());
            state = state.max(recheck_on(&mut Lab::new(&rules, self.scratch)?, target, finding)?);
            if state == State::Fixed {
                check_judge(target, finding)?;
            }
        }
        Ok(state)
    }

    /// Folders are passed around, so no command is run just because one names it.
    fn specs(&self, finding: &Finding) -> Result<Vec<Spec>> {
        let stored = &finding.record.target;
        let is_driver = matches!(stored.spec, TargetSpec::Driver { .. });
        let stand_ins = self.given.iter().filter(|target| self.are_strangers && target.is_driver() == is_driver);
        let given: Vec<Spec> =
            heirs(self.given, finding).chain(stand_ins).map(|it| it.identity().spec.clone()).collect();
        Ok(match &stored.spec {
            _ if !given.is_empty() => given,
            TargetSpec::Preset(_) => vec![(&stored.spec).into()],
            TargetSpec::Driver { launcher, .. } if launcher.is_empty() => vec![(&stored.spec).into()],
            TargetSpec::Driver { launcher, .. } => {
                bail!(
                    "its driver is behind {}, which is run only if --vulkan --launcher gives it",
                    target::quote(launcher)
                )
            }
            TargetSpec::Command(_) => bail!("its target is {}, which is run only if --compiler gives it", stored.name),
            TargetSpec::File { .. } => bail!("its target is {}, which is run only if --target gives it", stored.name),
        })
    }

    fn rules(&self, record: &Record) -> Result<Rules> {
        let mut options = record.rules.options();
        options.timeout = self.timeout.unwrap_or(options.timeout);
        if record.bug.class == Class::WrongResult {
            options.check = Check::Behaviour;
        }
        let pattern = record.rules.pattern.as_deref().map(regex::Regex::new).transpose()?;
        Ok(Rules { pattern, inexact_floats: record.rules.inexact_floats, counts_refusals: true, options })
    }
}

/// Invalid SPIR-V is not gone just because nothing looked for it.
fn check_judge(target: &Watched, finding: &Finding) -> Result<()> {
    let Some(compiled) = finding.file(COMPILED).filter(|_| finding.record.bug.class == Class::InvalidOutput) else {
        return Ok(());
    };
    ensure!(target.writes_spirv(), "it is about the SPIR-V that is written, and {} has no {{out}}", target.name());
    let is_judged = programs::is_installed("spirv-val") || validator::complaint(&compiled, &[])?.is_some();
    ensure!(is_judged, "only spirv-val can tell whether the output is valid now, and it is not on PATH");
    Ok(())
}

fn recheck_on(lab: &mut Lab, target: &Watched, finding: &Finding) -> Result<State> {
    let (input, reduced) = (Input::load(&finding.path.join(INPUT))?, files::read(&finding.path.join(REDUCED))?);
    let Some(minimal) = finding.has(MINIMAL).then(|| Input::load(&finding.path.join(MINIMAL))).transpose()? else {
        return state_of(lab, target, &finding.record, &input, &reduced);
    };
    // The larger module may show other bugs too, so it counts only where a signature proves that it is this one.
    let state = state_of(lab, target, &finding.record, &minimal, &minimal.bytes)?;
    if state != State::Reproduces
        && has_signature(&finding.record)
        && state_of(lab, target, &finding.record, &input, &reduced)? == State::Reproduces
    {
        return Ok(State::Reproduces);
    }
    Ok(state)
}

fn has_signature(record: &Record) -> bool {
    !matches!(record.bug.class, Class::WrongResult | Class::Hang)
}

fn state_of(lab: &mut Lab, target: &Watched, record: &Record, input: &Input, module: &[u8]) -> Result<State> {
    let mut invocations = target.invocations(input.ir(), record.seed.unwrap_or_default());
    if invocations.iter().any(|invocation| invocation.name == record.invocation.flags) {
        invocations = vec![Invocation::released(&record.invocation.flags, &record.invocation.passes)];
    }
    ensure!(!invocations.is_empty(), "{} does not take this sort of shader", target.name());
    let runs = record.repeats.filter(|repeats| repeats.shown < repeats.runs).map_or(1, |_| FLAKY_RUNS);
    let mut state = State::Fixed;
    for invocation in std::iter::repeat_n(&invocations, runs).flatten() {
        let trial = lab.try_variant(target, invocation, input, module)?;
        let is_wrong_result = record.bug.class == Class::WrongResult;
        state = match &trial.verdict {
            Verdict::Failed(failure) if failure.bug.class == record.bug.class && !has_signature(record) => {
                return Ok(State::Reproduces);
            }
            Verdict::Failed(failure) => {
                let mut suspect = Suspect::of(target, invocation, &trial, &lab.rules);
                suspect.iter_mut().try_for_each(|suspect| suspect.place(lab, module, &input.feed))?;
                let seen = suspect.as_ref().map_or(&failure.bug, |suspect| &suspect.bug);
                // The stored signature may say more: a place takes a debugger, and operations take a reduction.
                if is_same_bug(seen, &record.bug) || record.bug.is_placed(seen) || record.bug.is_one_of(seen) {
                    return Ok(State::Reproduces);
                }
                State::Changed(seen.to_string())
            }
            Verdict::NotCompared(cause) if is_wrong_result => State::Changed(format!("it cannot be judged: {cause}")),
            Verdict::Accepted if is_wrong_result => State::Changed("it is only compiled".into()),
            Verdict::TooSlow => State::Changed("the driver gives up on it".into()),
            Verdict::Refused(cause) | Verdict::Inconclusive(cause) => State::Changed(cause.clone()),
            Verdict::Agrees | Verdict::Accepted | Verdict::NotCompared(_) => state,
        };
    }
    Ok(state)
}
