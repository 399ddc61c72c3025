//! The state that steps are checked against, and the access that changes it.

use super::verdict::{Reject, require};
use crate::facts::{Facts, Refused};
use crate::ir::{Editor, Id, MAX_BOUND, Module};
use crate::proto;

/// A module, what is known about it, and the ids that stand in for those that a step leaves out.
#[derive(Clone)]
pub(crate) struct Context {
    module: Module,
    facts: Facts,
    next_overflow: Option<u32>,
}

/// Write access for one step. The analyses catch up when it is dropped.
pub(crate) struct Edit<'a> {
    pub ir: Editor<'a>,
    pub facts: &'a mut Facts,
    pub overflow: Overflow<'a>,
}

/// The source of overflow ids.
pub(crate) struct Overflow<'a>(&'a mut Option<u32>);

impl Overflow<'_> {
    /// The next overflow id. `check` must have called [`Context::overflow_for`].
    pub(crate) fn take(&mut self) -> Id {
        let next = self.0.as_mut().expect("check made sure of overflow ids");
        *next += 1;
        Id(*next - 1)
    }

    /// `given`, or else the next overflow id.
    pub(crate) fn or(&mut self, given: Option<Id>) -> Id {
        given.unwrap_or_else(|| self.take())
    }
}

/// No step takes more than five for each instruction of the module.
fn has_overflow_room(next: u32, instructions: usize) -> bool {
    next as usize + 5 * instructions < MAX_BOUND as usize
}

impl Context {
    /// No facts, and no overflow ids.
    pub(crate) fn new(module: Module) -> Context {
        Context { module, facts: Facts::default(), next_overflow: None }
    }

    /// A copy that is ready for about this many steps.
    pub(crate) fn with_room(&self, steps: usize) -> Context {
        const INSTRUCTIONS_PER_STEP: usize = 5;
        let steps = steps.min(20_000);
        let module = self.module.with_room(steps * INSTRUCTIONS_PER_STEP);
        Context { module, facts: self.facts.with_room(steps), next_overflow: self.next_overflow }
    }

    pub(crate) fn module(&self) -> &Module {
        &self.module
    }

    pub(crate) fn facts(&self) -> &Facts {
        &self.facts
    }

    pub(crate) fn into_module(self) -> Module {
        self.module
    }

    pub(crate) fn add_fact(&mut self, fact: &proto::Fact) -> Result<(), Refused> {
        self.facts.add(&self.module, fact)
    }

    pub(crate) fn is_irrelevant(&self, id: Id) -> bool {
        self.facts.is_irrelevant(&self.module, id)
    }

    /// Makes overflow ids available, counting up from `first`, which is above every id of the module and the sequence.
    pub(crate) fn start_overflow_ids(&mut self, first: u32) {
        self.next_overflow = Some(first);
    }

    /// Whether the steps that have applied with overflow ids from `first` would have done just the same with ids from
    /// `other`.
    pub(crate) fn could_have_had_overflow_ids(&self, first: u32, other: u32) -> bool {
        // The module was never larger than its journal.
        self.next_overflow == Some(first) && has_overflow_room(other, self.module.journal().len())
    }

    /// Succeeds if overflow ids can stand in for the fresh ids that a message lacks for `id`.
    pub(crate) fn overflow_for(&self, id: Id) -> Result<(), Reject> {
        let has_room = self.next_overflow.is_some_and(|next| has_overflow_room(next, self.module.size()));
        require(has_room, Reject::NoIdFor(id))
    }

    pub(crate) fn edit(&mut self) -> Edit<'_> {
        Edit { ir: Editor::new(&mut self.module), facts: &mut self.facts, overflow: Overflow(&mut self.next_overflow) }
    }
}
