//! The uses of each id, as linked lists threaded through the pool of words.

use super::grammar::Word;
use super::indices::{END, Slot};
use super::{Id, Inst, Module, Op};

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

/// The id that a word may name.
fn named(word: u32, class: Word) -> Option<Id> {
    (word != 0 && (class == Word::Id || class == Word::Unknown && word < super::MAX_BOUND)).then_some(Id(word))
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
        let mut at = head;
        std::iter::from_fn(move || {
            // No slot has the number `END`.
            let slot = self.slots.get(at as usize)?;
            at = slot.next;
            Some(Use { inst: slot.inst, operand: usize::from(slot.offset).checked_sub(1) })
        })
    }

    fn named_at(&self, slot: usize) -> Option<Id> {
        named(self.words[slot], self.classes[slot])
    }

    /// Which of an id's lists holds the words of `inst`.
    fn list_for(&self, inst: Inst) -> usize {
        usize::from(is_note(self.op(inst)))
    }

    /// Adds the words of `inst` to the end of the pool, and links them.
    pub(super) fn append_uses(&mut self, inst: Inst, ty: Id, operands: &[u32], classes: &[Word]) {
        let (list, start) = (self.list_for(inst), self.words.len());
        self.words.push(ty.0);
        self.words.extend_from_slice(operands);
        self.classes.push(Word::Id);
        self.classes.extend_from_slice(classes);
        self.slots.extend((0..operands.len() + 1).map(|offset| Slot::new(inst, offset)));
        let (slots, ids) = (&mut self.slots[..], &mut self.ids);
        for (at, (&word, &class)) in (start..).zip(self.words[start..].iter().zip(&self.classes[start..])) {
            if let Some(id) = named(word, class) {
                let next = std::mem::replace(&mut ids.get_mut(id).uses.heads[list], at as u32);
                slots[at].next = next;
                if let Some(next) = slots.get_mut(next as usize) {
                    next.prev = at as u32;
                }
            }
        }
    }

    pub(super) fn link_uses(&mut self, inst: Inst) {
        let (list, range) = (self.list_for(inst), self.operand_range(inst));
        for slot in range.start - 1..range.end {
            self.link_into(list, slot);
        }
    }

    pub(super) fn link_use(&mut self, slot: usize) {
        self.link_into(self.list_for(self.slots[slot].inst), slot);
    }

    #[inline(always)]
    fn link_into(&mut self, list: usize, slot: usize) {
        let Some(id) = self.named_at(slot) else { return };
        let next = std::mem::replace(&mut self.ids.get_mut(id).uses.heads[list], slot as u32);
        (self.slots[slot].prev, self.slots[slot].next) = (END, next);
        if next != END {
            self.slots[next as usize].prev = slot as u32;
        }
    }

    pub(super) fn unlink_use(&mut self, slot: usize) {
        let Slot { inst, prev, next, .. } = self.slots[slot];
        let Some(id) = self.named_at(slot) else { return };
        if prev == END {
            let list = self.list_for(inst);
            self.ids.get_mut(id).uses.heads[list] = next;
        } else {
            self.slots[prev as usize].next = next;
        }
        if next != END {
            self.slots[next as usize].prev = prev;
        }
    }
}
