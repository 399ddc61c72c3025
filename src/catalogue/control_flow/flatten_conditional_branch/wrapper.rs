//! The small selection that keeps one instruction from running on the wrong side of a flattened conditional.

use crate::catalogue::control_flow::edits::{add_empty_block, branch_if, end_with_branch, make_selection};
use crate::catalogue::prelude::*;

pub(super) struct Wrapper {
    /// The labels of the merge block and of the block that runs the instruction. If it has a value: its new result,
    /// the label of the other side, and the placeholder there. Empty if overflow ids stand in.
    ids: Vec<Id>,
    /// What the placeholder copies. Without one it is an OpUndef.
    source: Option<Id>,
}

fn is_effect(op: Op) -> bool {
    op != Op::Branch && !opcodes::is_pure(op)
}

/// The instructions of a block of an arm that do more than compute.
pub(super) fn effects(module: &Module, block: Block) -> impl Iterator<Item = Inst> {
    module.body(block).filter(|&inst| is_effect(module.op(inst)))
}

pub(super) fn has_value(module: &Module, inst: Inst) -> bool {
    !matches!(module.value_type(module.result(inst)), Type::Void | Type::Absent)
}

pub(super) fn check_wrappable(module: &Module, inst: Inst) -> Result<(), Reject> {
    let (op, id) = (module.op(inst), module.result(inst));
    let is_barrier =
        matches!(op, Op::ControlBarrier | Op::MemoryBarrier | Op::NamedBarrierInitialize | Op::MemoryNamedBarrier);
    let is_named_void = !has_value(module, inst) && module.uses(id).chain(module.notes(id)).next().is_some();
    let is_sampled_image = module.value_type(id) == Type::Other(Op::TypeSampledImage);
    let is_wrappable = is_effect(op) && !(is_barrier || is_named_void || is_sampled_image || module.is_opaque(inst));
    let label = module.block_of(inst).map_or(id, |block| module.label(block));
    require(is_wrappable, Reject::Rule(label, "has an instruction that cannot have a selection of its own"))
}

impl Wrapper {
    pub(super) fn given(cx: &Context, inst: Inst, info: &proto::SideEffectWrapperInfo) -> Result<Wrapper, Reject> {
        let module = cx.module();
        check_wrappable(module, inst)?;
        let mut wrapper = Wrapper { ids: vec![Id(info.merge_block_id), Id(info.execute_block_id)], source: None };
        if has_value(module, inst) {
            wrapper.ids.extend([info.actual_result_id, info.alternative_block_id, info.placeholder_result_id].map(Id));
            cx.type_at(info.value_to_copy_id, inst)?;
            wrapper.source = Some(cx.value_of_type(info.value_to_copy_id, module.result_type(inst))?);
        }
        Ok(wrapper)
    }

    /// For an instruction that the message does not mention.
    pub(super) fn improvised(cx: &Context, inst: Inst) -> Wrapper {
        let (module, zero) = (cx.module(), |relevance| cx.find_zero(cx.module().result_type(inst), relevance));
        let source = has_value(module, inst).then(|| zero(Irrelevant).or_else(|| zero(Relevant))).flatten();
        Wrapper { ids: Vec::new(), source }
    }

    pub(super) fn given_ids(&self) -> impl Iterator<Item = Id> {
        self.ids.iter().copied()
    }

    /// Makes `inst` run only if `condition` is `side`, and returns the block with the code that followed it.
    pub(super) fn enclose(&self, edit: &mut Edit, inst: Inst, (condition, side): (Id, bool), is_dead: bool) -> Block {
        let ir = &mut edit.ir;
        let (Some(header), Some(next)) = (ir.block_of(inst), ir.next(inst)) else {
            unreachable!("an effect stands before the branch of its block")
        };
        let mut given = self.given_ids();
        let mut fresh = || edit.overflow.or(given.next());
        let (end, run) = (fresh(), fresh());
        let merge = ir.split_off(next, end);
        let runner = ir.add_block(BlockPos::After(header), run);
        ir.move_to(inst, Pos::End(runner));
        end_with_branch(ir, runner, end);

        let mut skip = end;
        if has_value(ir, inst) {
            let (id, ty, actual) = (ir.result(inst), ir.result_type(inst), fresh());
            skip = fresh();
            let (placeholder, other) = (fresh(), add_empty_block(ir, BlockPos::Before(merge), skip, end));
            let op = if self.source.is_some() { Op::CopyObject } else { Op::Undef };
            ir.insert(Pos::Start(other), op, ty, placeholder, self.source);
            ir.set_result(inst, actual);
            ir.insert(Pos::Start(merge), Op::Phi, ty, id, [actual, run, placeholder, skip]);
            if ir.pointer(id).is_none() {
                edit.facts.mark_irrelevant(placeholder);
            }
        }
        end_with_branch(ir, header, run);
        make_selection(ir, header, end, branch_if(condition, side, run, skip));
        if is_dead {
            [run, end, skip].into_iter().for_each(|label| edit.facts.mark_dead(label));
        }
        merge
    }
}
