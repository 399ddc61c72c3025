//! The uses of each id, as linked lists threaded through the pool of words.

use super::grammar::Word;
use super::{Id, Inst, Module, Op};

/// Ends a list.
const END: u32 = u32::MAX;

/// What is known about one word of the pool.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub class: Word,
    inst: Inst,
    prev: u32,
    next: u32,
}

impl Slot {
    pub(super) fn new(inst: Inst, class: Word) -> Slot {
        Slot { class, inst, prev: END, next: END }
    }
}

/// The heads of an id's two lists. Names and decorations have their own, so that finding them is quick for an id
/// with many uses, and so that they never count as uses.
#[derive(Clone, Copy)]
pub(super) struct Uses {
    heads: [u32; 2],
}

impl Default for Uses {
    fn default() -> Uses {
        Uses { heads: [END; 2] }
    }
}

/// One place where an instruction names an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Use {
    pub inst: Inst,
    /// The index of the operand word, or `None` for the result type.
    pub operand: Option<usize>,
}

fn is_note(op: Op) -> bool {
    op.is_annotation() || matches!(op, Op::Name | Op::MemberName)
}

impl Module {
    /// Every use of `id` but its names and decorations, newest first. Entry points, line instructions and words that
    /// an opaque instruction might mean as `id` are included.
    pub(crate) fn uses(&self, id: Id) -> impl Iterator<Item = Use> + Clone {
        self.chain(self.ids.get(id).uses.heads[0])
    }

    /// The instruction of each of [`Module::uses`]. One that names `id` twice comes twice.
    pub(crate) fn users(&self, id: Id) -> impl Iterator<Item = Inst> + Clone {
        self.uses(id).map(|found| found.inst)
    }

    /// The names and decorations that mention `id`, newest first.
    pub(crate) fn notes(&self, id: Id) -> impl Iterator<Item = Use> + Clone {
        self.chain(self.ids.get(id).uses.heads[1])
    }

    fn chain(&self, head: u32) -> impl Iterator<Item = Use> + Clone {
        let some = |slot: u32| (slot != END).then_some(slot as usize);
        std::iter::successors(some(head), move |&slot| some(self.slots[slot].next)).map(|slot| {
            let inst = self.slots[slot].inst;
            Use { inst, operand: (slot - self.insts[inst.index()].start as usize).checked_sub(1) }
        })
    }

    /// The head of the list that the word at `slot` belongs in, if it may name an id.
    fn head_for(&mut self, slot: usize) -> Option<&mut u32> {
        let Slot { class, inst, .. } = self.slots[slot];
        let id = Id(self.words[slot]);
        let named = id.is_some() && (class == Word::Id || class == Word::Unknown && id.0 < super::MAX_BOUND);
        let list = usize::from(named && is_note(self.op(inst)));
        named.then(|| &mut self.ids.get_mut(id).uses.heads[list])
    }

    pub(super) fn link_use(&mut self, slot: usize) {
        let Some(head) = self.head_for(slot) else { return };
        let next = std::mem::replace(head, slot as u32);
        (self.slots[slot].prev, self.slots[slot].next) = (END, next);
        if next != END {
            self.slots[next as usize].prev = slot as u32;
        }
    }

    pub(super) fn unlink_use(&mut self, slot: usize) {
        let Slot { prev, next, .. } = self.slots[slot];
        let Some(head) = self.head_for(slot) else { return };
        if prev == END {
            *head = next;
        } else {
            self.slots[prev as usize].next = next;
        }
        if next != END {
            self.slots[next as usize].prev = prev;
        }
    }
}
