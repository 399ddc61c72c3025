//! Turns an OpSelect that starts a block into a selection and a phi. One of the two new blocks may be left out.
//!
//! ```diff
//! # %entry = OpLabel
//! - OpBranch %join
//! + OpSelectionMerge %join None
//! + OpBranchConditional %true %then %join
//! + %then = OpLabel
//! + OpBranch %join
//!   %join = OpLabel
//! - %chosen = OpSelect %int %true %int_1 %int_2
//! + %chosen = OpPhi %int %int_1 %then %int_2 %entry
//! ```
//! ```json
//! {replace_opselect_with_conditional_branch: {select_id: %chosen, true_block_id: %then}}
//! ```

use super::edits::{add_empty_block, make_selection};
use super::rules::{nestable, only_predecessor, phi_for, plain_branch_target};
use super::split_before;
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;

pub(crate) struct Plan {
    select: Inst,
    header: Block,
    merge: Block,
}

fn has_scalar_condition(module: &Module, select: Inst) -> bool {
    module.value_type(module.operand(select, 0)) == Type::Bool
}

/// Finds the blocks that will enclose the selection.
fn plan(module: &Module, select: Inst) -> Result<Plan, Reject> {
    let merge = module.block_of(select).filter(|_| module.prev(select).is_none());
    let merge = merge.ok_or(Reject::Rule(module.result(select), "does not start a block"))?;
    require(
        !module.is_merge_or_continue(merge),
        Reject::Rule(module.label(merge), "is a merge block or continue target"),
    )?;
    let header = only_predecessor(module, merge)?;
    plain_branch_target(module, header)?;
    nestable(module, &[header])?;
    Ok(Plan { select, header, merge })
}

impl Transformation for proto::TransformationReplaceOpSelectWithConditionalBranch {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, id, labels) = (cx.module(), Id(self.select_id), self.fresh_ids());
        require(!labels.is_empty(), Reject::Malformed("neither side gets a block"))?;
        cx.all_fresh(labels)?;
        let select = cx.def(id)?;
        require(
            module.op(select) == Op::Select && has_scalar_condition(module, select),
            Reject::NotA(id, "an OpSelect on one boolean"),
        )?;
        phi_for(module, select)?;
        plan(module, select)
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let condition = cx.module().operand(plan.select, 0);
        require(
            is_defined(cx.module(), condition),
            Hazard::Behaviour(condition, "may be undefined, and would be branched on"),
        )?;
        if cx.is_uniform(condition) { Ok(()) } else { cx.parting_hazard(plan.select) }
    }

    fn apply(&self, Plan { select, header, merge }: Plan, edit: &mut Edit) {
        let ir = &mut edit.ir;
        let (start, end) = (ir.label(header), ir.label(merge));
        // The branch's target and the phi's predecessor, for each side.
        let [yes, no] = [Id(self.true_block_id), Id(self.false_block_id)].map(|label| {
            if !label.is_some() {
                return (end, start);
            }
            add_empty_block(ir, BlockPos::Before(merge), label, end);
            (label, label)
        });
        make_selection(ir, header, end, [ir.operand(select, 0), yes.0, no.0]);
        ir.rewrite(select, Op::Phi, [ir.operand(select, 1), yes.1, ir.operand(select, 2), no.1]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        [self.true_block_id, self.false_block_id].into_iter().filter(|&id| id != 0).collect()
    }

    fn explain(&self) -> String {
        format!("Choose %{} with a branch and a phi.", self.select_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("replace_opselects_with_conditional_branches", "Turns an OpSelect into a branch and a phi", attempt)
        .burst(4)
        .then(&["flatten_conditional_branches", "swap_conditional_branch_operands"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let select = fuzz.pick_inst(&[Op::Select], |select| {
        has_scalar_condition(module, select)
            && phi_for(module, select).is_ok()
            && is_defined(module, module.operand(select, 0))
            && fuzz.parting_hazard(select).is_ok()
    })?;
    let select_id = module.result(select).0;
    if plan(module, select).is_err() {
        split_before(fuzz, select)?;
    }
    let (true_block_id, false_block_id) = match fuzz.random.below(4) {
        0 => (fuzz.fresh_id(), 0),
        1 => (0, fuzz.fresh_id()),
        _ => (fuzz.fresh_id(), fuzz.fresh_id()),
    };
    fuzz.commit(proto::TransformationReplaceOpSelectWithConditionalBranch { select_id, true_block_id, false_block_id })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(select: &str) -> String {
        format!(
            "{{replace_opselect_with_conditional_branch: {{select_id: %{select}, true_block_id: %t, false_block_id: %f}}}}"
        )
    }

    #[test]
    fn the_select_must_start_a_block_that_can_be_a_merge_block() {
        let case = Case::new(
            "OpBranch %loop | %loop = OpLabel | OpLoopMerge %done %next None | OpBranch %body
             %body = OpLabel | %a = OpSelect %int %true %int_1 %int_2 | %b = OpSelect %int %true %int_1 %int_2
             %lanes = OpSelect %v2int %null_v2bool %null_v2int %null_v2int | OpBranch %next
             %next = OpLabel | %c = OpSelect %int %true %int_1 %int_2 | OpBranchConditional %false %loop %done | %done = OpLabel",
        );
        assert_eq!(
            case.reject("{replace_opselect_with_conditional_branch: {select_id: %a}}"),
            Reject::Malformed("neither side gets a block")
        );
        assert_eq!(case.reject(&step("lanes")), Reject::NotA(case.id("lanes"), "an OpSelect on one boolean"));
        assert_eq!(case.reject(&step("a")), Reject::Rule(case.id("loop"), "is a header"));
        assert_eq!(case.reject(&step("b")), Reject::Rule(case.id("b"), "does not start a block"));
        assert_eq!(case.reject(&step("c")), Reject::Rule(case.id("next"), "is a merge block or continue target"));
    }

    #[test]
    fn an_undefined_condition_may_not_be_branched_on() {
        let case = |condition: &str| {
            Case::new(&format!("OpBranch %b | %b = OpLabel | %s = OpSelect %int {condition} %int_1 %int_2"))
        };
        assert!(matches!(case("%undef_bool").hazard(&step("s")), Some(Hazard::Behaviour(..))));
        case("%true").apply(&step("s")).assert_has("%s = OpPhi %int %int_1 %t %int_2 %f");
    }
}
