//! How a message names an instruction that may have no id, or one use of an id.

use super::{Context, Reject, require};
use crate::ir::grammar::Word;
use crate::ir::{Id, Inst, Op};
use crate::proto::{IdUseDescriptor, InstructionDescriptor};

/// An id as one operand of an instruction in a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IdUse {
    pub inst: Inst,
    /// The index of the operand word.
    pub index: usize,
    pub id: Id,
}

impl Context {
    /// The instruction that a descriptor names. It is in a block, and is not a label.
    pub(crate) fn find(&self, descriptor: &Option<InstructionDescriptor>) -> Result<Inst, Reject> {
        let (module, descriptor) = (self.module(), descriptor.unwrap_or_default());
        let base = Id(descriptor.base_instruction_result_id);
        let first = match module.block(base) {
            Some(block) => Some(module.first_inst(block)),
            None => module.def(base).filter(|&inst| module.block_of(inst).is_some()),
        };
        let (opcode, skipped) = (descriptor.target_instruction_opcode, descriptor.num_opcodes_to_ignore as usize);
        first.and_then(|first| module.nth_with_opcode(first, opcode, skipped)).ok_or(Reject::NoSuchInstruction(base))
    }

    /// The described instruction, if one with opcode `op` may go before it.
    pub(crate) fn insert_point(&self, descriptor: &Option<InstructionDescriptor>, op: Op) -> Result<Inst, Reject> {
        let inst = self.find(descriptor)?;
        require(self.module().can_insert_before(op, inst), Reject::CannotInsert).map(|()| inst)
    }

    /// The use that a descriptor names. A literal that happens to equal the id is not one.
    pub(crate) fn find_use(&self, descriptor: &Option<IdUseDescriptor>) -> Result<IdUse, Reject> {
        let (module, descriptor) = (self.module(), descriptor.unwrap_or_default());
        let (inst, id) = (self.find(&descriptor.enclosing_instruction)?, Id(descriptor.id_of_interest));
        let mut operands = module.classes(inst).iter().copied().enumerate().filter(|&(_, class)| class != Word::More);
        match operands.nth(descriptor.in_operand_index as usize) {
            Some((index, Word::Id)) if module.operand(inst, index) == id => Ok(IdUse { inst, index, id }),
            _ => Err(Reject::NoSuchUse(id)),
        }
    }

    /// Describes an instruction of a block from the nearest result id at or before it.
    pub(crate) fn describe(&self, inst: Inst) -> Option<InstructionDescriptor> {
        let module = self.module();
        let (base, same) = module.count_from_last_result(inst)?;
        Some(InstructionDescriptor {
            base_instruction_result_id: module.result(base).0,
            target_instruction_opcode: module.opcode(inst),
            num_opcodes_to_ignore: same as u32,
        })
    }

    pub(crate) fn describe_use(&self, found: IdUse) -> Option<IdUseDescriptor> {
        let earlier = self.module().classes(found.inst).iter().take(found.index).filter(|&&class| class != Word::More);
        Some(IdUseDescriptor {
            id_of_interest: found.id.0,
            enclosing_instruction: self.describe(found.inst),
            in_operand_index: earlier.count() as u32,
        })
    }
}

impl InstructionDescriptor {
    /// The described instruction in words, for [`Transformation::explain`](super::Transformation::explain):
    /// "the first OpStore from %7".
    pub(crate) fn phrase(descriptor: &Option<InstructionDescriptor>) -> String {
        let descriptor = descriptor.unwrap_or_default();
        let (base, opcode) = (descriptor.base_instruction_result_id, descriptor.target_instruction_opcode);
        let name = crate::ir::opcodes::name(opcode);
        match descriptor.num_opcodes_to_ignore {
            0 => format!("the first {name} from %{base}"),
            skipped => format!("{name} number {} from %{base}", u64::from(skipped) + 1),
        }
    }
}

impl IdUseDescriptor {
    /// The described use in words: "%3 as operand 1 of the first OpStore from %7".
    pub(crate) fn phrase(descriptor: &Option<IdUseDescriptor>) -> String {
        let IdUseDescriptor { id_of_interest, enclosing_instruction, in_operand_index } =
            descriptor.unwrap_or_default();
        let inst = InstructionDescriptor::phrase(&enclosing_instruction);
        format!("%{id_of_interest} as operand {in_operand_index} of {inst}")
    }
}
