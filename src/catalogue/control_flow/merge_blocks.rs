//! Joins a block to its only predecessor.
//!
//! ```diff
//! # %entry = OpLabel
//!   %sum = OpIAdd %int %int_1 %int_2
//! - OpBranch %rest
//! - %rest = OpLabel
//! - %same = OpPhi %int %sum %entry
//! - %twice = OpIMul %int %same %int_2
//! + %twice = OpIMul %int %sum %int_2
//! ```
//! ```json
//! {merge_blocks: {block_id: %rest}}
//! ```

use super::edits::move_notes;
use super::rules::{branch_target, only_predecessor, reachable};
use crate::analysis::convergence::is_convergent;
use crate::catalogue::prelude::*;
use crate::ir::Editor;

pub(crate) struct Plan {
    first: Block,
    second: Block,
}

/// Requires that `first` can take over as the merge block or continue target that `second` is.
fn check_roles(module: &Module, first: Block, second: Block) -> Result<(), Reject> {
    let refuse = |holds: bool, rule| require(!holds, Reject::Rule(module.label(first), rule));
    // A loop that goes straight to its merge block hands on no role, so a continue target may head it.
    let has_role = module.header_of_merge(first).is_some()
        || module.header_of_continue(first).is_some() && module.merge_block(first) != Some(second);
    refuse(has_role, "is a merge block or continue target already")?;
    let is_case = module.nesting(first).in_switch.is_some_and(|switch| module.has_edge(switch, first));
    refuse(is_case, "is a case of a switch")?;
    let is_merge = module.header_of_merge(second).is_some();
    refuse(is_merge && module.has_extension("SPV_KHR_maximal_reconvergence"), "would move a point of reconvergence")?;
    let is_own_target = module.continue_target(first) == Some(second);
    refuse(is_own_target && !module.has_edge(second, first), "would be the continue target of a longer loop")
}

impl Transformation for proto::TransformationMergeBlocks {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, second) = (cx.module(), cx.block(self.block_id)?);
        let first = only_predecessor(module, second)?;
        reachable(module, first)?;
        branch_target(module, first)?;
        if module.merge_block(first).is_some_and(|merge| merge != second) {
            let fits = module.merge_inst(second).is_none()
                && matches!(module.op(module.terminator(second)), Op::Branch | Op::BranchConditional);
            require(fits, Reject::Rule(Id(self.block_id), "does not end as a loop header must"))?;
        }
        if module.is_merge_or_continue(second) {
            check_roles(module, first, second)?;
        }
        Ok(Plan { first, second })
    }

    fn hazard(&self, &Plan { first, second }: &Plan, cx: &Context) -> Result<(), Hazard> {
        let module = cx.module();
        for id in module.phis(second).map(|phi| module.result(phi)) {
            require(
                !module.is_decorated(id),
                Hazard::Behaviour(id, "has decorations that would pass to another value"),
            )?;
        }
        let is_moved_out =
            module.is_merge_or_continue(second) && module.body(first).any(|inst| is_convergent(module, inst));
        require(
            !is_moved_out,
            Hazard::Behaviour(module.label(first), "has convergent code that would run after reconvergence"),
        )
    }

    fn apply(&self, Plan { first, second }: Plan, edit: &mut Edit) {
        let ir = &mut edit.ir;
        while let Some(phi) = { ir.phis(second).next() } {
            substitute(ir, ir.result(phi), ir.operand(phi, 0));
            ir.remove(phi);
        }
        let (merge, is_loop_ended) = (ir.merge_inst(first), ir.merge_block(first) == Some(second));
        ir.remove(ir.terminator(first));
        ir.move_tail(ir.first_inst(second), first);
        match merge {
            Some(merge) if is_loop_ended => ir.remove(merge),
            Some(merge) => ir.move_to(merge, Pos::Before(ir.terminator(first))),
            None => {}
        }
        substitute(ir, Id(self.block_id), ir.label(first));
        ir.remove_block(second);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Join the block %{} to its predecessor.", self.block_id)
    }
}

fn substitute(ir: &mut Editor, old: Id, new: Id) {
    ir.replace_uses(old, new, |_, _| true);
    move_notes(ir, old, new);
}

pub(super) const PASS: Pass = Pass::new("merge_blocks", "Joins a block to its only predecessor", |fuzz| {
    let module = fuzz.module();
    let step = |branch| proto::TransformationMergeBlocks { block_id: module.operand(branch, 0).0 };
    let step = step(fuzz.pick_inst(&[Op::Branch], |branch| step(branch).check(fuzz).is_ok())?);
    fuzz.commit(step)
})
.weight(7)
.burst(4);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::control_flow::samples::{DIAMOND, ELECT, LOOP, MAXIMAL};

    fn merge(block: &str) -> String {
        format!("{{merge_blocks: {{block_id: %{block}}}}}")
    }

    /// A loop that is left only through `%leave`.
    fn loop_with_break(code: &str) -> String {
        format!(
            "OpBranch %loop | %loop = OpLabel | OpLoopMerge %done %step None | OpBranch %test
             %test = OpLabel | OpSelectionMerge %stay None | OpBranchConditional %true %leave %stay
             %leave = OpLabel | {code} | OpBranch %done | %stay = OpLabel | OpBranch %step
             %step = OpLabel | OpBranch %loop | %done = OpLabel"
        )
    }

    #[test]
    fn needs_one_plain_reachable_edge() {
        let case = Case::new(&format!("{DIAMOND} | OpReturn | %lost = OpLabel | OpBranch %more | %more = OpLabel"));
        assert_eq!(case.reject(&merge("join")), Reject::Rule(case.id("join"), "does not have exactly one predecessor"));
        assert_eq!(case.reject(&merge("then")), Reject::Rule(case.id("head"), "does not end in OpBranch"));
        assert_eq!(case.reject(&merge("more")), Reject::Rule(case.id("lost"), "is unreachable"));
    }

    #[test]
    fn a_block_has_one_role() {
        let case = Case::new(&loop_with_break(""));
        assert_eq!(case.reject(&merge("test")), Reject::Rule(case.id("test"), "does not end as a loop header must"));
        assert_eq!(
            case.reject(&merge("step")),
            Reject::Rule(case.id("stay"), "is a merge block or continue target already")
        );
        let case = Case::new(&format!("{MAXIMAL} | {}", loop_with_break("")));
        assert_eq!(case.reject(&merge("done")), Reject::Rule(case.id("leave"), "would move a point of reconvergence"));
        let case = Case::new(
            "OpSelectionMerge %end None | OpSwitch %int_0 %case | %case = OpLabel | OpBranch %end | %end = OpLabel",
        );
        assert_eq!(case.reject(&merge("end")), Reject::Rule(case.id("case"), "is a case of a switch"));
    }

    #[test]
    fn a_loop_can_shrink_to_one_block() {
        let mut case = Case::new(
            "OpBranch %loop | %loop = OpLabel | OpLoopMerge %done %step None | OpBranch %step | %step = OpLabel
             OpBranch %latch | %latch = OpLabel | OpBranchConditional %false %loop %done | %done = OpLabel",
        );
        assert_eq!(
            case.reject(&merge("step")),
            Reject::Rule(case.id("loop"), "would be the continue target of a longer loop")
        );
        case.apply(&merge("latch")).apply(&merge("step")).assert_has("OpLoopMerge %done %loop None");
        Case::new(LOOP).apply(&merge("step")).assert_has("OpLoopMerge %done %tail None");
    }

    #[test]
    fn convergent_code_may_not_move_into_a_merge_block() {
        assert_eq!(Case::new(&loop_with_break("")).hazard(&merge("done")), None);
        assert!(matches!(Case::new(&loop_with_break(ELECT)).hazard(&merge("done")), Some(Hazard::Behaviour(..))));
    }

    #[test]
    fn the_decorations_of_a_phi_pass_to_its_value() {
        let mut case = Case::new(
            "OpDecorate %p RelaxedPrecision | %v = OpCopyObject %int %int_1 | OpBranch %b | %b = OpLabel | %p = OpPhi %int %v %entry",
        );
        assert!(matches!(case.replay(&merge("b")), Some(Hazard::Behaviour(..))));
        case.assert_has("OpDecorate %v RelaxedPrecision");
    }
}
