//! Finds what a step names, whatever its kind. `build/parts.rs` writes the visitor of each message.

use crate::proto;

pub(super) enum Part<'a> {
    /// An id, fresh or not.
    Id(&'a mut u32),
    /// An instruction to rewrite, or to insert before.
    Instruction(&'a mut proto::InstructionDescriptor),
    Use(&'a mut proto::IdUseDescriptor),
}

pub(super) trait Parts {
    fn visit(&mut self, visitor: &mut dyn FnMut(Part));
}

impl Parts for u32 {
    fn visit(&mut self, visitor: &mut dyn FnMut(Part)) {
        visitor(Part::Id(self));
    }
}

impl<T: Parts> Parts for Vec<T> {
    fn visit(&mut self, visitor: &mut dyn FnMut(Part)) {
        self.iter_mut().for_each(|part| part.visit(visitor));
    }
}

impl<T: Parts> Parts for Option<T> {
    fn visit(&mut self, visitor: &mut dyn FnMut(Part)) {
        self.iter_mut().for_each(|part| part.visit(visitor));
    }
}

impl Parts for proto::InstructionDescriptor {
    fn visit(&mut self, visitor: &mut dyn FnMut(Part)) {
        visitor(Part::Instruction(self));
    }
}

impl Parts for proto::IdUseDescriptor {
    fn visit(&mut self, visitor: &mut dyn FnMut(Part)) {
        visitor(Part::Use(self));
    }
}

impl Parts for proto::InstructionOperand {
    fn visit(&mut self, visitor: &mut dyn FnMut(Part)) {
        if operand_id(self).is_some() {
            self.operand_data.visit(visitor);
        }
    }
}

/// The `operand_type` of a plain id. The four after it are ids too.
pub(super) const ID_OPERAND: u32 = 1;

pub(super) fn operand_id(operand: &proto::InstructionOperand) -> Option<u32> {
    operand.operand_data.first().copied().filter(|_| (ID_OPERAND..=ID_OPERAND + 4).contains(&operand.operand_type))
}

#[allow(clippy::all, reason = "generated code")]
mod generated {
    use super::{Part, Parts, proto};

    include!(concat!(env!("OUT_DIR"), "/parts.rs"));
}
