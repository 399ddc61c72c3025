//! Replays selections of steps into candidates, and never lets a step gain a hazard.

use std::cell::RefCell;
use std::ops::ControlFlow::{self, Continue};

use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Item};
use super::checkpoints::Checkpoints;
use super::history::History;
use crate::ir::Module;
use crate::proto::Transformation;
use crate::replay;
use crate::step::Context;

/// The origins of the steps without which the bug was seen to vanish.
pub(super) type Pins = FxHashSet<usize>;

/// What to do about a step that does not apply: give up, skip it, or go on after another that has been applied instead.
pub(super) type Rescue = ControlFlow<(), Option<Item>>;

/// The steps that applied, and where they led.
pub(super) struct Run {
    items: Vec<Item>,
    cx: Context,
    first_overflow_id: u32,
}

impl Run {
    pub(super) fn module(&self) -> &Module {
        self.cx.module()
    }
}

pub(super) struct Workbench<'a> {
    pub(super) input: &'a Context,
    pub(super) history: &'a History,
    checkpoints: RefCell<Checkpoints>,
}

impl<'a> Workbench<'a> {
    pub(super) fn new(input: &'a Context, history: &'a History) -> Self {
        Self { input, history, checkpoints: RefCell::default() }
    }

    /// Takes note that candidates will now be derived from `best`.
    pub(super) fn follow(&self, best: &Candidate) {
        self.checkpoints.borrow_mut().follow(&best.items);
    }

    /// Applies a step if it has no hazard but the one that it always had, and says whether it did.
    pub(super) fn apply(&self, cx: &mut Context, origin: usize, step: &Transformation) -> bool {
        replay::apply_tolerating(cx, step, self.history.steps[origin].hazard)
    }

    /// A copy of the input, ready for `items`.
    pub(super) fn start(&self, items: &[Item]) -> Context {
        let mut cx = self.input.with_room(items.len());
        cx.start_overflow_ids(self.first_overflow_id(items));
        cx
    }

    fn first_overflow_id(&self, items: &[Item]) -> u32 {
        items.iter().map(|item| item.first_overflow_id).fold(self.input.module().bound(), u32::max)
    }

    /// Replays `items`, asking `rescue` about each that is not accepted.
    pub(super) fn run(&self, items: &[Item], mut rescue: impl FnMut(&mut Context, &Item) -> Rescue) -> Option<Run> {
        let (mut checkpoints, first_overflow_id) = (self.checkpoints.borrow_mut(), self.first_overflow_id(items));
        let (done, mut cx) = checkpoints.resume(self.input, items, first_overflow_id);
        let mut stops = checkpoints.stops(items, done);
        let mut applied = Vec::with_capacity(items.len());
        applied.extend_from_slice(&items[..done]);
        for item in &items[done..] {
            if stops.contains(&Some(applied.len())) {
                checkpoints.save(applied.len(), first_overflow_id, &cx);
            }
            if self.apply(&mut cx, item.origin, &item.step) {
                applied.push(item.clone());
            } else {
                stops = [None; 2];
                applied.extend(rescue(&mut cx, item).continue_value()?);
            }
        }
        Some(Run { items: applied, cx, first_overflow_id })
    }

    /// The candidate made of those of `items` that apply as they are.
    pub(super) fn candidate(&self, items: &[Item]) -> Candidate {
        self.finish(self.run(items, |_, _| Continue(None)).expect("skipping never gives up"))
    }

    pub(super) fn finish(&self, run: Run) -> Candidate {
        let took_overflow_ids = run.cx.module().bound() > run.first_overflow_id;
        if took_overflow_ids && self.first_overflow_id(&run.items) != run.first_overflow_id {
            // A replay of just the steps that applied would number them differently.
            return self.candidate(&run.items);
        }
        Candidate { bytes: run.cx.module().to_bytes(), items: run.items }
    }
}
