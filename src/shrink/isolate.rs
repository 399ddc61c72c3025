//! Finds the steps that matter, last first, and keeps each with what it depends on.

use std::ops::ControlFlow::Break;

use super::candidate::Item;
use super::search::Bisector;
use super::trials::{Stop, Trials};
use super::workbench::{Pins, Workbench};
use crate::replay;

/// Each candidate is the core found so far and the first few of the other steps. The last step of the shortest one
/// that shows the bug matters, so it joins the core; the search ends when the core is enough.
pub(super) fn run(bench: &Workbench, trials: &mut Trials, pins: &mut Pins) -> Result<(), Stop> {
    let mut core = Core { bench, members: vec![false; bench.history.steps.len()] };
    let mut bisector = Bisector::default();
    loop {
        let items = trials.items();
        let others: Vec<usize> = items.iter().filter(|item| !core.has(item)).map(|item| item.origin).collect();
        let needed = bisector.least(trials, others.len(), |count| {
            let kept = items.iter().filter(|item| item.origin < others[count] || core.has(item));
            Some(bench.candidate(&kept.cloned().collect::<Vec<_>>()))
        })?;
        let Some(&last) = others[..needed].last() else { return Ok(()) };
        pins.insert(last);
        core.add(last);
        core.complete(trials)?;
    }
}

struct Core<'a> {
    bench: &'a Workbench<'a>,
    /// By origin.
    members: Vec<bool>,
}

impl Core<'_> {
    fn has(&self, item: &Item) -> bool {
        self.members[item.origin]
    }

    /// Adds a step and all that it is known to need.
    fn add(&mut self, origin: usize) {
        let mut pending = vec![origin];
        while let Some(origin) = pending.pop() {
            if !std::mem::replace(&mut self.members[origin], true) {
                pending.extend(&self.bench.history.steps[origin].needs);
            }
        }
    }

    /// Adds steps of the best candidate until the core applies on its own. This finds the needs that leave no trace
    /// in ids, such as facts and the shape of the control flow.
    fn complete(&mut self, trials: &Trials) -> Result<(), Stop> {
        let items = trials.items();
        loop {
            trials.carry_on()?;
            let alone: Vec<Item> = items.iter().filter(|item| self.has(item)).cloned().collect();
            let mut failed = 0;
            let run = self.bench.run(&alone, |_, item| {
                failed = item.origin;
                Break(())
            });
            let upto = &items[..items.partition_point(|item| item.origin <= failed)];
            match run.is_none().then(|| self.last_need(upto)).flatten() {
                Some(origin) => self.add(origin),
                None => return Ok(()),
            }
        }
    }

    /// `items` all apply, but the core's do not on their own. Bisects for the last other step that they need.
    fn last_need(&self, items: &[Item]) -> Option<usize> {
        let others: Vec<usize> = (0..items.len()).filter(|&index| !self.has(&items[index])).collect();
        // With the first `low` others the core fails, and with the first `high` it applies.
        let (mut low, mut high) = (0, others.len());
        let (mut known, mut done) = (self.bench.start(items), 0);
        while high - low > 1 {
            let middle = low.midpoint(high);
            let (common, rest) = items.split_at(others[middle]);
            let mut prefix = known.clone();
            common[done..].iter().for_each(|item| _ = replay::apply(&mut prefix, &item.step));
            let mut cx = prefix.clone();
            let applies = |item: &Item| self.bench.apply(&mut cx, item.origin, &item.step);
            if rest.iter().filter(|item| self.has(item)).all(applies) {
                high = middle;
            } else {
                (low, known, done) = (middle, prefix, common.len());
            }
        }
        others[..high].last().map(|&index| items[index].origin)
    }
}
