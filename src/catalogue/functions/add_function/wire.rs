//! Instructions as messages, and back.

use rspirv::grammar::OperandKind;

use crate::catalogue::prelude::*;
use crate::ir::grammar::{self, Word};

pub(super) const NOT_A_FUNCTION: Reject = Reject::Malformed("the instructions do not make up one function");

/// The binary form of one function's instructions. Which operands are ids is left to the grammar, since the numbers
/// that messages give for it have changed between releases of Khronos' tool.
pub(super) fn encode(instructions: &[proto::Instruction]) -> Result<Vec<u32>, Reject> {
    let mut words = Vec::with_capacity(5 * instructions.len());
    for (index, inst) in instructions.iter().enumerate() {
        let entry = grammar::lookup(inst.opcode).ok_or(Reject::Malformed("an opcode is unknown"))?;
        let results = [inst.result_type_id, inst.result_id];
        let is_in_place = (entry.opcode == Op::Function) == (index == 0)
            && (entry.opcode == Op::FunctionEnd) == (index + 1 == instructions.len())
            && !matches!(entry.opcode, Op::Line | Op::NoLine);
        require(is_in_place && grammar::results(entry) == results.map(|id| id != 0).into(), NOT_A_FUNCTION)?;
        let start = words.len();
        words.push(0);
        words.extend(results.into_iter().filter(|&id| id != 0));
        words.extend(inst.input_operand.iter().flat_map(|operand| &operand.operand_data));
        let count = u16::try_from(words.len() - start).map_err(|_| NOT_A_FUNCTION)?;
        words[start] = u32::from(count) << 16 | inst.opcode;
    }
    require(!words.is_empty(), NOT_A_FUNCTION).map(|()| words)
}

/// The type of `inst`, and those of its operands that are evidently ids.
pub(super) fn evident_ids(inst: &proto::Instruction) -> impl Iterator<Item = u32> {
    let words = inst.input_operand.iter().flat_map(|operand| &operand.operand_data);
    let count = grammar::leading_ids(inst.opcode, words.clone().count()).unwrap_or(0);
    words.take(count).copied().chain((inst.result_type_id != 0).then_some(inst.result_type_id))
}

/// An operand, with the number by which Khronos' tool knows its kind.
pub(in crate::catalogue) fn operand(kind: OperandKind, word: impl Into<u32>) -> proto::InstructionOperand {
    use OperandKind::*;
    let operand_type = match kind {
        IdRef => 1,
        IdMemorySemantics => 4,
        IdScope => 5,
        LiteralExtInstInteger => 7,
        LiteralContextDependentNumber => 9,
        StorageClass => 17,
        GroupOperation => 30,
        SelectionControl => 37,
        LoopControl => 38,
        FunctionControl => 39,
        MemoryAccess => 40,
        _ => 6,
    };
    proto::InstructionOperand { operand_type, operand_data: vec![word.into()] }
}

/// The operands of `inst`, with each id passed through `rename`.
pub(in crate::catalogue) fn operands(
    m: &Module,
    inst: Inst,
    mut rename: impl FnMut(Id) -> Option<Id>,
) -> Option<Vec<proto::InstructionOperand>> {
    let mut kinds = smallvec::SmallVec::<[(Word, OperandKind); 8]>::new();
    grammar::classify(grammar::lookup(m.opcode(inst))?, m.operands(inst), m, |class, kind| kinds.push((class, kind)))
        .ok()?;
    let mut found: Vec<proto::InstructionOperand> = Vec::with_capacity(kinds.len());
    for (&word, (class, kind)) in m.operands(inst).iter().zip(kinds) {
        match class {
            Word::Id => found.push(operand(kind, rename(Id(word))?)),
            Word::More => found.last_mut()?.operand_data.push(word),
            Word::Literal | Word::Unknown => found.push(operand(kind, word)),
        }
    }
    Some(found)
}

pub(in crate::catalogue) fn instruction(
    op: Op,
    ty: Id,
    result: Id,
    input_operand: Vec<proto::InstructionOperand>,
) -> proto::Instruction {
    proto::Instruction { opcode: op as u32, result_type_id: ty.0, result_id: result.0, input_operand }
}
