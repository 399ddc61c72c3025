//! Where an instruction's words lie in the pool. Those that it has outgrown are not used again.

use super::grammar::Word;
use super::indices::Slot;
use super::{Id, Inst, Module};

impl Module {
    /// Gives new words to an instruction whose old ones have been dropped.
    pub(super) fn store_words(&mut self, inst: Inst, ty: Id, operands: &[u32], classes: &[Word]) {
        let data = self.insts[inst.index()];
        if operands.len() > data.room.into() {
            self.append_words(inst, ty, operands, classes);
            // What has grown once, such as an entry point's interface, is likely to go on.
            let room = u16::try_from(operands.len() * 3 / 2).unwrap_or(u16::MAX);
            let end = self.words.len() + usize::from(room) - operands.len();
            self.words.resize(end, 0);
            self.classes.resize(end, Word::Literal);
            self.slots.resize(end, Slot::new(inst, 0));
            self.insts[inst.index()].room = room;
            return;
        }
        let words = std::iter::once((&ty.0, &Word::Id)).chain(operands.iter().zip(classes));
        for (offset, (&word, &class)) in words.enumerate() {
            let slot = data.start as usize + offset;
            (self.words[slot], self.classes[slot], self.slots[slot]) = (word, class, Slot::new(inst, offset));
        }
        self.measure(inst, classes);
        self.link_uses(inst);
    }

    /// Gives `inst` words at the end of the pool.
    pub(super) fn append_words(&mut self, inst: Inst, ty: Id, operands: &[u32], classes: &[Word]) {
        let data = &mut self.insts[inst.index()];
        (data.start, data.room) = (self.words.len() as u32, operands.len() as u16);
        self.measure(inst, classes);
        self.append_uses(inst, ty, operands, classes);
    }

    /// Appends an id to the operands of `inst` where they lie, and says whether there was room.
    pub(super) fn push_id_in_place(&mut self, inst: Inst, id: Id) -> bool {
        let (slot, data) = (self.operand_range(inst).end, &mut self.insts[inst.index()]);
        let has_room = data.len < data.room;
        if has_room {
            data.len += 1;
            (self.words[slot], self.classes[slot]) = (id.0, Word::Id);
            self.slots[slot] = Slot::new(inst, data.len.into());
            self.link_use(slot);
        }
        has_room
    }

    fn measure(&mut self, inst: Inst, classes: &[Word]) {
        let data = &mut self.insts[inst.index()];
        data.len = classes.len() as u16;
        data.opaque = data.number != data.op as u16 || classes.last() == Some(&Word::Unknown);
    }

    pub(super) fn drop_words(&mut self, inst: Inst) {
        let range = self.operand_range(inst);
        for slot in range.start - 1..range.end {
            self.unlink_use(slot);
        }
    }
}
