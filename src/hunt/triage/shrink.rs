//! Cuts down the steps of a variant, and the passes of the target.

use std::time::Instant;

use anyhow::Result;

use super::input::Input;
use super::lab::Lab;
use super::suspect::{Care, Suspect};
use crate::Variant;
use crate::hunt::bug::Class;
use crate::shrink::{self, Ending};

/// How often each candidate is run for a bug that has been seen to come and go.
const FLAKY_RUNS: usize = 5;

pub(super) struct Shrinker<'a> {
    pub lab: &'a mut Lab,
    pub input: &'a Input,
    pub deadline: Option<Instant>,
}

impl Shrinker<'_> {
    /// Also says whether it got to the end. Where a sure test is slow, only the result of the quick ones gets it.
    pub(super) fn shrink(&mut self, suspect: &mut Suspect, full: &Variant) -> Result<(Variant, bool)> {
        if suspect.needs_care() {
            let mut draft = suspect.clone();
            let shrunk = self.shrink_with(&mut draft, full, Care::Quick)?;
            let is_unchanged = shrunk.0.bytes == full.bytes && draft.invocation == suspect.invocation;
            if is_unchanged || draft.shows(self.lab, self.input, &shrunk.0.bytes)? {
                *suspect = draft;
                return Ok(shrunk);
            }
        }
        self.shrink_with(suspect, full, Care::Sure)
    }

    fn shrink_with(&mut self, suspect: &mut Suspect, full: &Variant, care: Care) -> Result<(Variant, bool)> {
        // First because fewer passes make each test quicker, and again because fewer steps may need fewer still.
        self.shrink_passes(suspect, &full.bytes, care)?;
        if full.sequence.is_empty() {
            return Ok((full.clone(), true));
        }
        let input = self.input;
        let mut attempt = |runs| {
            let mut test = Test { shrinker: self, suspect, care, runs, failure: None };
            let shrunk = shrink::shrink(&input.module.0, &full.sequence.0, None, &mut test);
            test.failure.map_or(Ok(shrunk), Err)
        };
        let mut shrunk = attempt(1)?;
        if shrunk.ending == Ending::BugNotShown && suspect.bug.class != Class::Hang {
            shrunk = attempt(FLAKY_RUNS)?;
        }
        let variant = Variant::shrunk(&shrunk.best);
        self.shrink_passes(suspect, &variant.bytes, care)?;
        Ok((variant, shrunk.ending == Ending::Minimal))
    }

    fn shrink_passes(&mut self, suspect: &mut Suspect, module: &[u8], care: Care) -> Result<()> {
        let expanded = suspect.target.expand(&mut self.lab.bench, &suspect.invocation)?.passes;
        let mut draft = suspect.clone();
        let mut fails = |passes: &[String]| {
            draft.invocation.passes = passes.into();
            Ok(!self.is_late() && draft.in_variant(self.lab, self.input, module, care)?.is_some())
        };
        let passes = &mut suspect.invocation.passes;
        if expanded != *passes && fails(&expanded)? {
            *passes = expanded;
        }
        cut_list(passes, &mut fails)
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// Cuts a list that `fails` off after the first item with which it does, and then drops what that does not need.
fn cut_list<T: Clone>(list: &mut Vec<T>, fails: &mut impl FnMut(&[T]) -> Result<bool>) -> Result<()> {
    let mut shortest = 0;
    while shortest < list.len() {
        let length = shortest.midpoint(list.len());
        if fails(&list[..length])? { list.truncate(length) } else { shortest = length + 1 }
    }
    let mut size = list.len().saturating_sub(1);
    while size > 0 {
        let mut end = list.len().saturating_sub(usize::from(size > 1));
        while end > 0 {
            let start = end.saturating_sub(size);
            let rest = [&list[..start], &list[end..]].concat();
            if fails(&rest)? {
                *list = rest;
            }
            end = start;
        }
        size /= 2;
    }
    Ok(())
}

struct Test<'a, 'b> {
    shrinker: &'a mut Shrinker<'b>,
    suspect: &'a Suspect<'a>,
    care: Care,
    runs: usize,
    failure: Option<anyhow::Error>,
}

impl shrink::Test for Test<'_, '_> {
    fn shows_bug(&mut self, module: &[u8]) -> bool {
        let Shrinker { lab, input, .. } = self.shrinker;
        let mut runs = (0..self.runs).map(|_| self.suspect.in_variant(lab, input, module, self.care).transpose());
        let shown = runs.find_map(|run| run).transpose();
        shown.map_err(|error| self.failure = Some(error)).is_ok_and(|trial| trial.is_some())
    }

    fn stopped(&self) -> bool {
        self.failure.is_some() || self.shrinker.is_late()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_ends_with_the_first_item_that_fails_and_keeps_only_what_that_needs() {
        let (mut list, mut calls): (Vec<u32>, _) = ((0..48).collect(), 0);
        let mut fails = |list: &[u32]| {
            calls += 1;
            Ok(list.contains(&7) && (list.contains(&20) || list.contains(&41)))
        };
        cut_list(&mut list, &mut fails).unwrap();
        assert_eq!(list, [7, 20]);
        assert!(calls < 24, "{calls}");
    }
}
