//! Drops the steps that others need only by accident, and then any step that can go.

use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Item};
use super::mend;
use super::search::{Bisector, greedily};
use super::trials::{Stop, Trials};
use super::workbench::{Pins, Workbench};

/// Drops every step that the pinned ones can do without. If the bug goes too, pins the step to blame and tries again.
pub(super) fn run(bench: &Workbench, trials: &mut Trials, pins: &mut Pins) -> Result<(), Stop> {
    let mut bisector = Bisector::default();
    // Latest first, so that a step goes after those that need it.
    let mut loose: Vec<usize> = trials.items().iter().rev().map(|item| item.origin).collect();
    loose.retain(|origin| !pins.contains(origin));
    loop {
        let items = trials.items();
        let pinned = items.iter().filter(|item| pins.contains(&item.origin));
        let makers: FxHashSet<usize> = pinned.flat_map(|item| mend::makers_of_operands(bench.history, item)).collect();
        loose.retain(|origin| !makers.contains(origin));
        let mut spare: Vec<usize> = Vec::new();
        greedily(trials, &loose, |more| {
            let works = mend::keeping(bench, &without(&items, &[&spare, more].concat()), pins).is_some();
            spare.extend(more.iter().filter(|_| works));
            works
        })?;
        let needed = bisector.least(trials, spare.len(), |kept| {
            mend::keeping(bench, &without(&items, &spare[..spare.len() - kept]), pins).map(|run| bench.finish(run))
        })?;
        let [culprit, earlier @ ..] = &spare[spare.len() - needed..] else { return Ok(()) };
        pins.insert(*culprit);
        // A step that could not be spared before cannot be now that more is pinned.
        loose = earlier.to_vec();
    }
}

/// Tries the removal of each step, rewriting whichever steps named it, even pinned ones. Tells whether any worked.
pub(super) fn sweep_mending(bench: &Workbench, trials: &mut Trials, pins: &mut Pins) -> Result<bool, Stop> {
    let mut before = usize::MAX;
    while let Some(origin) = remove_one(trials, before, |items| mend::freely(bench, items))? {
        before = origin;
        run(bench, trials, pins)?;
    }
    Ok(before != usize::MAX)
}

/// Tries the removal of each step, along with those that then do not apply. Tells whether any worked.
pub(super) fn sweep_plain(bench: &Workbench, trials: &mut Trials) -> Result<bool, Stop> {
    let mut before = usize::MAX;
    while let Some(origin) = remove_one(trials, before, |items| bench.candidate(items))? {
        before = origin;
    }
    Ok(before != usize::MAX)
}

/// Removes the last step ahead of `before` that can go, and returns its origin.
fn remove_one(trials: &mut Trials, before: usize, draft: impl Fn(&[Item]) -> Candidate) -> Result<Option<usize>, Stop> {
    let items = trials.items();
    let origins = items.iter().rev().map(|item| item.origin).filter(|&origin| origin < before);
    trials.first_showing(origins.map(|origin| (origin, draft(&without(&items, &[origin])))))
}

/// `origins` are in descending order.
fn without(items: &[Item], origins: &[usize]) -> Vec<Item> {
    items.iter().filter(|item| origins.binary_search_by(|other| item.origin.cmp(other)).is_err()).cloned().collect()
}
