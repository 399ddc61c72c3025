//! Builds the message of an add_function step, for donated and generated functions.

use rspirv::grammar::OperandKind;

use super::add_function::wire;
use crate::catalogue::prelude::*;

/// Lavapipe ends all loops after 65,535 iterations in all, so these stay low.
const LOOP_LIMITS: [u32; 4] = [1, 2, 4, 8];

/// An add_function step in the making.
#[derive(Default)]
pub(in crate::catalogue) struct Draft {
    pub step: proto::TransformationAddFunction,
    /// The inlined size of the functions that it calls.
    pub called_size: usize,
}

impl Draft {
    pub(in crate::catalogue) fn push(&mut self, op: Op, ty: Id, result: Id, operands: Vec<proto::InstructionOperand>) {
        self.step.instruction.push(wire::instruction(op, ty, result, operands));
    }

    /// At least the number of instructions that the step adds.
    pub(in crate::catalogue) fn size(&self) -> usize {
        let indices: usize =
            self.step.access_chain_clamping_info.iter().map(|it| it.compare_and_select_ids.len()).sum();
        self.step.instruction.len() + 6 * self.step.loop_limiter_info.len() + 2 * indices
    }
}

pub(in crate::catalogue) fn ids(ids: impl IntoIterator<Item = Id>) -> Vec<proto::InstructionOperand> {
    ids.into_iter().map(|id| wire::operand(OperandKind::IdRef, id)).collect()
}

/// The entry for the loop at `header`. `phi_id` has a value for each phi of its merge block, if that gains an edge.
pub(in crate::catalogue) fn loop_limiter(fuzz: &Fuzzer, header: Id, phi_id: Vec<u32>) -> proto::LoopLimiterInfo {
    let [load_id, increment_id, compare_id, logical_op_id] = [(); 4].map(|()| fuzz.fresh_id());
    proto::LoopLimiterInfo { loop_header_id: header.0, load_id, increment_id, compare_id, logical_op_id, phi_id }
}

/// Declares what loop limiters look up, and returns a constant to serve as their limit.
pub(in crate::catalogue) fn ensure_loop_limit(fuzz: &mut Fuzzer) -> Option<Id> {
    let uint = fuzz.ensure_int_type(32, false)?;
    fuzz.ensure_bool_type()?;
    fuzz.ensure_pointer_type(StorageClass::Function, uint)?;
    fuzz.ensure_int(0, false)?;
    fuzz.ensure_int(1, false)?;
    fuzz.ensure_int(fuzz.random.pick(&LOOP_LIMITS)?, false)
}
