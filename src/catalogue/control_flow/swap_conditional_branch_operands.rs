//! Negates the condition of a branch, and swaps its targets and their weights.
//!
//! ```diff
//! # %entry = OpLabel
//! + %not = OpLogicalNot %bool %true
//!   OpSelectionMerge %join None
//! - OpBranchConditional %true %then %join 9 1
//! + OpBranchConditional %not %join %then 1 9
//! # %then = OpLabel
//! # OpBranch %join
//! # %join = OpLabel
//! ```
//! ```json
//! {swap_conditional_branch_operands: {instruction_descriptor: at(%entry, OpBranchConditional, 0), fresh_id: %not}}
//! ```

use crate::catalogue::prelude::*;

pub(crate) struct Plan {
    block: Block,
    bool_type: Id,
}

impl Transformation for proto::TransformationSwapConditionalBranchOperands {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        cx.fresh(self.fresh_id)?;
        let (module, branch) = (cx.module(), cx.find(&self.instruction_descriptor)?);
        let block = module.block_of(branch).filter(|_| module.op(branch) == Op::BranchConditional);
        let block = block.ok_or(Reject::Malformed("the instruction is not a conditional branch"))?;
        Ok(Plan { block, bool_type: cx.type_of(module.operand(branch, 0))? })
    }

    fn apply(&self, Plan { block, bool_type }: Plan, edit: &mut Edit) {
        let ir = &mut edit.ir;
        let branch = ir.terminator(block);
        let mut operands = ir.operands(branch).to_vec();
        let condition = std::mem::replace(&mut operands[0], self.fresh_id);
        operands[1..].chunks_mut(2).for_each(<[u32]>::reverse);
        ir.insert(Pos::Before(ir.block_end(block)), Op::LogicalNot, bool_type, Id(self.fresh_id), [condition]);
        ir.set_operands(branch, operands);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let branch = InstructionDescriptor::phrase(&self.instruction_descriptor);
        format!("Negate the condition of {branch}, and swap its targets.")
    }
}

pub(super) const PASS: Pass =
    Pass::new("swap_conditional_branch_operands", "Negates a branch's condition and swaps its targets", |fuzz| {
        let instruction_descriptor = fuzz.describe(fuzz.pick_inst(&[Op::BranchConditional], |_| true)?);
        let fresh_id = fuzz.fresh_id();
        fuzz.commit(proto::TransformationSwapConditionalBranchOperands { instruction_descriptor, fresh_id })
    })
    .weight(7)
    .burst(4);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::control_flow::samples::DIAMOND;

    #[test]
    fn needs_a_conditional_branch_and_a_fresh_id() {
        let case = Case::new(DIAMOND);
        let step = |at: &str, id: &str| {
            format!("{{swap_conditional_branch_operands: {{instruction_descriptor: {at}, fresh_id: {id}}}}}")
        };
        assert_eq!(
            case.reject(&step("at(%then, OpBranch, 0)", "%new")),
            Reject::Malformed("the instruction is not a conditional branch")
        );
        assert_eq!(case.reject(&step("at(%head, OpBranchConditional, 0)", "%a")), Reject::NotFresh(case.id("a")));
    }
}
