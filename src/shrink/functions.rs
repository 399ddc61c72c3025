//! Cuts the body of each `add_function` step down to the instructions that matter.

use rustc_hash::FxHashSet;

use super::body::{Body, Cut, Scope};
use super::candidate::Item;
use super::mend;
use super::search::{Bisector, greedily};
use super::trials::{Stop, Trials};
use super::workbench::{Pins, Run, Workbench};
use crate::proto::transformation::Transformation as Kind;
use crate::proto::{Transformation, TransformationAddFunction};

/// Makes every cut that leaves the function valid. If the bug goes too, pins the instruction to blame and tries again.
pub(super) fn run(bench: &Workbench, trials: &mut Trials, pins: &Pins) -> Result<(), Stop> {
    for_each_function(bench, trials, pins, |trials, function, mut body| {
        let mut bisector = Bisector::default();
        let mut pinned = FxHashSet::default();
        loop {
            let cuts = function.possible_cuts(trials, &body, &pinned)?;
            let after = |count: usize| body.after(&cuts[..count], &function.scope).0;
            let undone = bisector.least(trials, cuts.len(), |undone| {
                function.replay(&after(cuts.len() - undone)).map(|run| bench.finish(run))
            })?;
            let Some(culprit) = cuts.get(cuts.len() - undone) else { return Ok(()) };
            pinned.insert(culprit.line);
            body = after(cuts.len() - undone);
        }
    })
}

/// Tries each single cut. Tells whether any worked.
pub(super) fn sweep(bench: &Workbench, trials: &mut Trials, pins: &Pins) -> Result<bool, Stop> {
    let mut changed = false;
    for_each_function(bench, trials, pins, |trials, function, mut body| {
        let (cuts, mut next) = (body.cuts(), 0);
        loop {
            let candidates = (next..cuts.len()).filter_map(|index| {
                let (smaller, made) = body.after(&cuts[index..=index], &function.scope);
                let run = made.first().and_then(|_| function.replay(&smaller))?;
                Some(((index + 1, smaller), bench.finish(run)))
            });
            let Some(found) = trials.first_showing(candidates)? else { return Ok(()) };
            ((next, body), changed) = (found, true);
        }
    })?;
    Ok(changed)
}

/// Goes through the added functions of the best candidate, callers before their callees.
fn for_each_function(
    bench: &Workbench,
    trials: &mut Trials,
    pins: &Pins,
    mut work: impl FnMut(&mut Trials, &Function, Body) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut before = usize::MAX;
    loop {
        let items = trials.items();
        let found = items.iter().enumerate().rev().find_map(|(index, item)| match &item.step.transformation {
            Some(Kind::AddFunction(message)) if item.origin < before => Some((index, message)),
            _ => None,
        });
        let Some((index, message)) = found else { return Ok(()) };
        before = items[index].origin;
        let Some(earlier) = mend::keeping(bench, &items[..index], pins) else { continue };
        // The function and the steps after it must survive: to drop steps is the other stages' work.
        let pins = items[index..].iter().map(|item| item.origin).collect();
        let scope = Scope::of(earlier.module(), message.is_livesafe);
        let function = Function { bench, items: &items, index, message, pins, scope };
        work(trials, &function, Body::new(&message.instruction))?;
    }
}

/// An `add_function` step in its sequence.
struct Function<'a> {
    bench: &'a Workbench<'a>,
    items: &'a [Item],
    index: usize,
    message: &'a TransformationAddFunction,
    pins: Pins,
    scope: Scope,
}

impl Function<'_> {
    /// Replays the sequence with another body. The step's own check tells whether that is valid, and still livesafe.
    fn replay(&self, body: &Body) -> Option<Run> {
        let mut message = TransformationAddFunction {
            instruction: body.instructions(),
            loop_limiter_info: self.message.loop_limiter_info.clone(),
            access_chain_clamping_info: self.message.access_chain_clamping_info.clone(),
            ..*self.message
        };
        let defined: FxHashSet<u32> = message.instruction.iter().map(|inst| inst.result_id).collect();
        message.loop_limiter_info.retain(|info| defined.contains(&info.loop_header_id));
        message.access_chain_clamping_info.retain(|info| defined.contains(&info.access_chain_id));
        let mut items = self.items.to_vec();
        let step = Transformation { transformation: Some(Kind::AddFunction(message)) };
        items[self.index] = Item::new(self.bench.input, items[self.index].origin, step);
        mend::keeping(self.bench, &items, &self.pins)
    }

    /// Cuts that can be made one after another, until no more can, leaving the `pinned` lines as they are.
    fn possible_cuts(&self, trials: &Trials, start: &Body, pinned: &FxHashSet<usize>) -> Result<Vec<Cut>, Stop> {
        let (mut body, mut all) = (start.clone(), Vec::new());
        loop {
            let (count, mut cuts) = (all.len(), body.cuts());
            cuts.retain(|cut| !pinned.contains(&cut.line));
            greedily(trials, &cuts, |run| {
                let (smaller, made) = body.after(run, &self.scope);
                let works = made.is_empty() || smaller.keeps(start, pinned) && self.replay(&smaller).is_some();
                if works {
                    body = smaller;
                    all.extend(made);
                }
                works
            })?;
            if all.len() == count {
                return Ok(all);
            }
        }
    }
}
