//! What a deliberate change must leave alone: a loop with a vast trip count keeps an unrolling compiler busy for ever,
//! and a dead block may hold such a loop.

use rustc_hash::FxHashSet;

use crate::analysis::pointers::Pointer;
use crate::analysis::promises::loops_around;
use crate::catalogue::prelude::*;

/// How many uses one search looks at before it assumes the worst.
const BUDGET: usize = 400;

/// The hazard of changing what `inst` computes, stores or decides, given that Vulkan's rules still hold. It is
/// [`Hazard::Deliberate`] at best.
pub(super) fn hazard_of_changing(cx: &Context, inst: Inst) -> Hazard {
    let m = cx.module();
    let id = m.result(inst);
    // A later step may derive facts from the new code. With the old ones, they could make two constants pass for equal.
    if id.is_some() && cx.facts().is_compared_in_part(id) {
        return Hazard::Vulkan(id, "is known to equal another value");
    }
    if is_contained(cx, inst).is_some() {
        return Hazard::Deliberate;
    }
    let block = m.block_of(inst).map(|block| m.label(block)).unwrap_or_default();
    Hazard::Behaviour(block, "has code that may decide when a loop ends or whether a dead block runs")
}

/// Follows data from `start` through results, calls, and Function and Private memory. `None` if it may reach a branch
/// that must stay as it is.
fn is_contained(cx: &Context, start: Inst) -> Option<()> {
    let m = cx.module();
    let (mut seen, mut budget) = (FxHashSet::<Id>::default(), BUDGET);
    // Each instruction, with the operand by which the data reaches it, if that is known.
    let mut pending: Vec<(Inst, Option<usize>)> = vec![(start, None)];
    while let Some((inst, operand)) = pending.pop() {
        let Some(block) = m.block_of(inst) else { continue };
        let func = m.block_func(block);
        let mut reached = vec![m.result(inst)];
        match m.op(inst) {
            Op::BranchConditional | Op::Switch if must_stay(cx, block) => return None,
            Op::Store | Op::CopyMemory if operand != Some(0) => {
                let target = Pointer::of(m, m.operand(inst, 0))?;
                reached.extend(target.is_scratch().then_some(target.root));
                if m.def_op(target.root) == Some(Op::FunctionParameter) {
                    let position = m.parameters(func).position(|parameter| m.result(parameter) == target.root)?;
                    reached.extend(m.calls_to(func).map(|call| m.operand(call, position + 1)));
                }
            }
            Op::FunctionCall => {
                let parameters = (1..).zip(m.parameters(m.callee(inst)?));
                let given = parameters.filter(|&(index, _)| operand.is_none_or(|operand| operand == index));
                reached.extend(given.map(|(_, parameter)| m.result(parameter)));
            }
            Op::ReturnValue => reached.extend(m.calls_to(func).map(|call| m.result(call))),
            _ => {}
        }
        for found in reached.into_iter().filter(|&id| id.is_some() && seen.insert(id)).flat_map(|id| m.uses(id)) {
            budget = budget.checked_sub(1)?;
            pending.push((found.inst, found.operand));
        }
    }
    Some(())
}

/// Whether the branch that ends `block` guards a dead block, or may leave its loop.
fn must_stay(cx: &Context, block: Block) -> bool {
    let m = cx.module();
    let exit = loops_around(m, block).next().and_then(|header| m.merge_block(header));
    let leaves =
        |to: Block| exit.is_some_and(|exit| to == exit || m.has_edge(to, exit) && m.op(m.terminator(to)) == Op::Branch);
    let is_dead = |block: Block| cx.facts().is_dead(m.label(block));
    m.successors(block).any(|to| leaves(to) || is_dead(to) && !is_dead(block))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_is_followed_through_memory_and_calls() {
        let case = Case::new(
            "; fact {block_is_dead_fact: {block_id: %dead}}
             %limit = OpVariable %ptr_Function_int Function | %other = OpVariable %ptr_Function_int Function
             %bound = OpIAdd %int %int_1 %int_2 | OpStore %limit %bound | %read = OpLoad %int %limit
             %free = OpIMul %int %bound %read | OpStore %other %free | %call = OpFunctionCall %void %f %read
             %guard = OpLogicalNot %bool %true | OpSelectionMerge %end None | OpBranchConditional %guard %dead %end
             %dead = OpLabel | OpBranch %end | %end = OpLabel | OpReturn
             %f = OpFunction %void None %fn_void_int | %n = OpFunctionParameter %int | %start = OpLabel | OpBranch %loop
             %loop = OpLabel | %more = OpSLessThan %bool %n %int_1 | OpLoopMerge %done %loop None
             OpBranchConditional %more %loop %done | %done = OpLabel | OpReturn | OpFunctionEnd",
        );
        let is_free = |name| hazard_of_changing(&case.cx, case.inst(name)) == Hazard::Deliberate;
        assert_eq!(["bound", "call", "more", "guard", "free"].map(is_free), [false, false, false, false, true]);
    }
}
