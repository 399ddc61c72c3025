//! One thread of a campaign: makes a variant, puts it to every target, and sorts out what fails.

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Result;

use super::campaign::Campaign;
use super::finding::{self, Finding};
use super::input::Input;
use super::oracle::{Comparison, Oracle, VARIES};
use super::suspect::Suspect;
use super::symptom::{Class, Symptom};
use super::tally::{Listed, SetAside, Tally};
use super::target::{Invocation, Target};
use super::{folder, latitude, signature};
use crate::fuzz::{self, Donors};
use crate::{Sequence, Variant};

/// Wrong results cannot be told apart until they are shrunk, so only this many are, for each input and target.
const WRONG_RESULTS_PER_INPUT: u32 = 3;

pub(super) struct Hunter<'a> {
    campaign: &'a Campaign<'a>,
    oracle: Oracle,
    staging: PathBuf,
    /// Of the current variant alone. It joins the campaign's when the variant is finished.
    tally: Tally,
}

/// A module that failed. Without a seed it is the input itself.
struct Failure<'a> {
    input: &'a Input,
    invocation: &'a Invocation,
    variant: &'a Variant,
    seed: Option<u64>,
}

impl<'a> Hunter<'a> {
    pub(super) fn new(campaign: &'a Campaign<'a>, scratch: PathBuf) -> Result<Self> {
        let oracle = Oracle::new(&campaign.settings.rules, &scratch.join("run"))?;
        Ok(Self { campaign, oracle, staging: scratch.join("finding"), tally: Tally::default() })
    }

    pub(super) fn try_variant(&mut self, input: &Input, seed: u64) -> Result<Tally> {
        let settings = self.campaign.settings;
        let variant =
            std::cell::LazyCell::new(|| {
                let itself = Donors::only(&input.bytes);
                let donors = settings.donors.as_ref().unwrap_or(&itself);
                Variant::fuzzed(fuzz::run(&input.cx, donors, &settings.fuzzing, seed, &mut |_, _| {
                    ControlFlow::Continue(())
                }))
            });
        for invocation in settings.targets.iter().flat_map(|it| it.invocations(input.cx.module(), seed, settings.check))
        {
            // Random passes never come again, so the input is tried with them only if the variant fails.
            let is_drawn = !invocation.passes.is_empty();
            if !is_drawn && !self.takes_input(&invocation, input)? {
                continue;
            }
            self.tally.variants = 1;
            if let Some(symptom) = self.oracle.observe(&invocation, input, &variant.bytes)?
                && (!is_drawn || self.try_input(&invocation, input)?)
            {
                self.sort_out(
                    &Failure { input, invocation: &invocation, variant: &variant, seed: Some(seed) },
                    symptom,
                )?;
            }
        }
        Ok(std::mem::take(&mut self.tally))
    }

    /// As `try_input`, but once for the campaign.
    fn takes_input(&mut self, invocation: &Invocation, input: &Input) -> Result<bool> {
        let key = [input.name.clone(), invocation.target.name(), invocation.flags.clone()];
        let shared = self.campaign.shared();
        if shared.state.tally.is_set_aside(&key[0], &key[1], &key[2]) {
            return Ok(false);
        } else if shared.taken_inputs.contains(&key) {
            return Ok(true);
        }
        drop(shared);
        let is_taken = self.try_input(invocation, input)?;
        self.campaign.shared().taken_inputs.extend(is_taken.then_some(key));
        Ok(is_taken)
    }

    /// Whether the target deals with the input itself. If not, the input is set aside, and may be a finding.
    fn try_input(&mut self, invocation: &Invocation, input: &Input) -> Result<bool> {
        let is_vulkan = invocation.target == Target::Vulkan;
        if invocation.executes() && self.oracle.rules.comparison != Comparison::Never {
            match self.oracle.expected(input)? {
                Ok(_) if is_vulkan => return Ok(true),
                Ok(_) => {}
                Err(reason) if !is_vulkan => {
                    self.set_aside(input, invocation, "--check-output behaviour", reason.clone())
                }
                // Only a crash is looked into: with our inputs, a shader may well loop for ever.
                Err(reason) if reason == VARIES || !reason.starts_with(Class::Crash.words()) => {
                    self.set_aside(input, invocation, "", reason.clone());
                    return Ok(false);
                }
                Err(_) => {}
            }
        }
        let mut symptom = self.oracle.observe(invocation, input, &input.bytes)?;
        // One slow run on a busy machine must not cost the input for good.
        if symptom.as_ref().is_some_and(|symptom| symptom.bug.class == Class::Hang) {
            symptom = self.oracle.observe(invocation, input, &input.bytes)?;
        }
        let Some(symptom) = symptom else {
            let has_no_results = is_vulkan && input.expected.get().is_some_and(Result::is_err);
            if has_no_results {
                self.set_aside(input, invocation, "", VARIES.into());
            }
            return Ok(!has_no_results);
        };
        let mut reason = format!("{}: {}", symptom.bug.class.words(), symptom.bug.signature);
        let is_fault = matches!(symptom.bug.class, Class::Crash | Class::InvalidOutput)
            || symptom.bug.class == Class::Hang && !is_vulkan;
        if is_fault {
            match input.validity(&self.oracle.rules)? {
                Ok(_) => {
                    let variant = Variant { bytes: input.bytes.clone(), sequence: Sequence::default() };
                    self.sort_out(&Failure { input, invocation, variant: &variant, seed: None }, symptom)?;
                }
                Err(complaint) => reason = invalid_input(complaint),
            }
        }
        self.set_aside(input, invocation, &invocation.flags, reason);
        Ok(false)
    }

    fn set_aside(&mut self, input: &Input, invocation: &Invocation, flags: &str, reason: String) {
        let (input, target) = (input.name.clone(), invocation.target.name());
        self.tally.set_aside.insert(SetAside { input, target, flags: flags.into(), reason });
    }

    fn is_ignored(&self, symptom: &Symptom) -> bool {
        let ignore = &self.campaign.settings.ignore;
        ignore.is_match(&symptom.bug.signature) || ignore.is_match(&symptom.output)
    }

    fn sort_out(&mut self, failure: &Failure, mut symptom: Symptom) -> Result<()> {
        let Failure { input, invocation, variant, .. } = *failure;
        let is_ignored = self.is_ignored(&symptom);
        // No debugger is needed for what is already ignored.
        symptom.is_bare &= !is_ignored;
        let suspect = Suspect::identify(&mut self.oracle, invocation, input, &variant.bytes, &mut symptom)?;
        if is_ignored || self.is_ignored(&symptom) {
            self.tally.ignored += u64::from(failure.seed.is_some());
            return Ok(());
        }
        match suspect.bug.class {
            Class::Unsupported => self.tally.unsupported.push(failure.listed(&suspect.bug.signature)),
            Class::WrongResult => {
                let target = invocation.target.name();
                let shared = self.campaign.shared();
                let shrunk =
                    shared.state.tally.wrong_results_shrunk.get(&target).and_then(|it| it.get(&input.name)).copied();
                drop(shared);
                if shrunk.unwrap_or(0) >= WRONG_RESULTS_PER_INPUT {
                    self.tally.not_shrunk += 1;
                } else {
                    *self
                        .tally
                        .wrong_results_shrunk
                        .entry(target)
                        .or_default()
                        .entry(input.name.clone())
                        .or_default() += 1;
                    self.investigate(failure, suspect)?;
                }
            }
            _ => {
                let name = finding::name(&invocation.target, &suspect.bug);
                self.once(failure, &name, |hunter| hunter.investigate(failure, suspect))?;
            }
        }
        Ok(())
    }

    /// Counts a hit of the finding `name`, after `write` has had the chance to make it if it is new.
    fn once(&mut self, failure: &Failure, name: &str, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mut is_known = !self.campaign.shared().claimed.insert(name.into());
        if !is_known {
            if self.campaign.is_full() {
                self.tally.not_shrunk += 1;
            } else {
                write(self)?;
            }
            is_known = self.campaign.settle(name);
        }
        if is_known {
            let hits = self.tally.hits.entry(name.into()).or_default();
            hits.variants = hits.variants.max(failure.seed.is_some().into());
            hits.inputs.insert(failure.input.name.clone());
        }
        Ok(())
    }

    /// Confirms, shrinks and writes a failure, or lists why it is no finding.
    fn investigate(&mut self, failure: &Failure, mut suspect: Suspect) -> Result<()> {
        let unconfirmed = failure.listed(&format!("{}: {}", suspect.bug.class.words(), suspect.bug.signature));
        if !self.is_valid(failure, &failure.variant.bytes)? {
            return Ok(());
        }
        self.oracle.runner.restart();
        if !suspect.shows(&mut self.oracle, &failure.variant.bytes)? {
            self.tally.unconfirmed.push(unconfirmed);
            return Ok(());
        }
        let is_wrong_result = suspect.bug.class == Class::WrongResult;
        if is_wrong_result && let Some(reason) = latitude::of_input(&mut self.oracle, failure.input)? {
            self.set_aside(failure.input, failure.invocation, &failure.invocation.flags, reason.into());
            return Ok(());
        }
        let deadline = self.campaign.shrink_deadline();
        let (reduced, is_minimal) = suspect.shrink(&mut self.oracle, failure.variant, deadline)?;
        let excuse = match is_wrong_result {
            true if suspect.shows(&mut self.oracle, &failure.input.bytes)? => Some(VARIES),
            true => latitude::of_rounding(&mut self.oracle, &suspect, &reduced.bytes)?,
            false => None,
        };
        if let Some(reason) = excuse {
            self.set_aside(failure.input, failure.invocation, &failure.invocation.flags, reason.into());
            return Ok(());
        }
        if !self.is_valid(failure, &reduced.bytes)? {
            return Ok(());
        }
        let Some(finding) = Finding::confirm(&mut self.oracle, &suspect, &reduced, is_minimal)? else {
            self.tally.unconfirmed.push(unconfirmed);
            return Ok(());
        };
        let finding = finding.with_seed(failure.seed);
        let name = finding.name();
        let write = |hunter: &mut Self| {
            folder::publish(
                &finding.files(&mut hunter.oracle, deadline)?,
                &hunter.staging,
                &hunter.campaign.folder.finding(&name),
            )?;
            hunter.campaign.announce(&name, &finding.title());
            Ok(())
        };
        // Any other finding was claimed by its signature before it was shrunk.
        if is_wrong_result { self.once(failure, &name, write) } else { write(self) }
    }

    fn is_valid(&mut self, failure: &Failure, module: &[u8]) -> Result<bool> {
        let Failure { input, invocation, .. } = *failure;
        if let Err(complaint) = input.validity(&self.oracle.rules)? {
            self.set_aside(input, invocation, &invocation.flags, invalid_input(complaint));
            return Ok(false);
        }
        let complaint = input.complaint_about(&self.oracle.rules, module)?;
        self.tally
            .invalid_variants
            .extend(complaint.as_ref().map(|it| failure.listed(&signature::of_error(it).unwrap_or_default())));
        Ok(complaint.is_none())
    }
}

fn invalid_input(complaint: &str) -> String {
    format!("spirv-val rejects it: {}", complaint.lines().next().unwrap_or_default())
}

impl Failure<'_> {
    fn listed(&self, signature: &str) -> Listed {
        let (target, input) = (self.invocation.target.name(), self.input.name.clone());
        Listed { target, signature: signature.into(), count: 1, input, seed: self.seed }
    }
}
