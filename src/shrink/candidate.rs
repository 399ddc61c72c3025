//! Steps, as the shrinker carries them.

use std::rc::Rc;

use crate::proto::Transformation;
use crate::replay;
use crate::step::Context;

/// A step, perhaps rewritten. It is known by its `origin`: its place among the steps of the full sequence that applied.
#[derive(Clone)]
pub(super) struct Item {
    pub(super) origin: usize,
    pub(super) step: Rc<Transformation>,
    pub(super) first_overflow_id: u32,
}

impl Item {
    pub(super) fn new(input: &Context, origin: usize, step: Transformation) -> Self {
        Self { origin, first_overflow_id: replay::first_overflow_id(input, [&step]), step: Rc::new(step) }
    }
}

/// Steps that all apply, and the module that they replay to.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub(super) items: Vec<Item>,
    pub(crate) bytes: Vec<u8>,
}

impl Candidate {
    pub(crate) fn steps(&self) -> impl ExactSizeIterator<Item = &Transformation> {
        self.items.iter().map(|item| &*item.step)
    }
}
