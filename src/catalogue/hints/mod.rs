//! Controls, masks, weights and decorations that steer a compiler without changing what the code means.

mod add_no_contraction_decoration;
mod add_relaxed_decoration;
mod adjust_branch_weights;
mod set_function_control;
mod set_loop_control;
mod set_memory_operands_mask;
mod set_selection_control;

family! {
    kinds: [
        set_selection_control: SetSelectionControl(TransformationSetSelectionControl),
        set_loop_control: SetLoopControl(TransformationSetLoopControl),
        set_function_control: SetFunctionControl(TransformationSetFunctionControl),
        set_memory_operands_mask: SetMemoryOperandsMask(TransformationSetMemoryOperandsMask),
        add_no_contraction_decoration: AddNoContractionDecoration(TransformationAddNoContractionDecoration),
        add_relaxed_decoration: AddRelaxedDecoration(TransformationAddRelaxedDecoration),
        adjust_branch_weights: AdjustBranchWeights(TransformationAdjustBranchWeights),
    ]
    passes: [
        set_selection_control::PASS,
        set_loop_control::PASS,
        set_function_control::PASS,
        set_memory_operands_mask::PASS,
        add_no_contraction_decoration::PASS,
        add_relaxed_decoration::PASS,
        adjust_branch_weights::PASS,
    ]
}

use crate::catalogue::prelude::*;

/// The merge instruction, with opcode `op`, of the block that `id` labels or is defined in.
fn merge_inst(cx: &Context, id: u32, op: Op, header: &'static str) -> Result<Inst, Reject> {
    let module = cx.module();
    let merge = module.def_block(Id(id)).and_then(|block| module.merge_inst(block));
    merge.filter(|&merge| module.op(merge) == op).ok_or(Reject::NotA(Id(id), header))
}
