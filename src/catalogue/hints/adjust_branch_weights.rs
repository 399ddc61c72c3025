//! Sets the weights that say how likely each side of a conditional branch is.
//!
//! ```diff
//!   OpSelectionMerge %end None
//! - OpBranchConditional %true %then %end
//! + OpBranchConditional %true %then %end 1 99
//! # %then = OpLabel
//! # OpBranch %end
//! # %end = OpLabel
//! ```
//! ```json
//! {adjust_branch_weights: {instruction_descriptor: at(%entry, OpBranchConditional, 0), branch_weights: pair(1, 99)}}
//! ```

use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAdjustBranchWeights {
    type Plan = Inst;

    fn check(&self, cx: &Context) -> Result<Inst, Reject> {
        let (branch, weights) = (cx.find(&self.instruction_descriptor)?, self.branch_weights.unwrap_or_default());
        require(
            cx.module().op(branch) == Op::BranchConditional,
            Reject::Malformed("the instruction is not a conditional branch"),
        )?;
        let sum_fits = weights.first.checked_add(weights.second).is_some_and(|sum| sum > 0);
        require(sum_fits, Reject::Malformed("the sum of the weights is 0 or exceeds 32 bits")).map(|()| branch)
    }

    fn apply(&self, branch: Inst, edit: &mut Edit) {
        let ([condition, then, otherwise], weights) =
            ([0, 1, 2].map(|index| edit.ir.operand(branch, index).0), self.branch_weights.unwrap_or_default());
        edit.ir.set_operands(branch, [condition, then, otherwise, weights.first, weights.second]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        let (branch, weights) =
            (InstructionDescriptor::phrase(&self.instruction_descriptor), self.branch_weights.unwrap_or_default());
        format!("Give {branch} the weights {} and {}.", weights.first, weights.second)
    }
}

pub(super) const PASS: Pass =
    Pass::new("adjust_branch_weights", "Say how likely branches are", attempt).weight(4).burst(4);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let branch = fuzz.pick_inst(&[Op::BranchConditional], |_| true)?;
    // Weights of every magnitude, 0 included, whose sum fits.
    let [first, second] = [(); 2].map(|()| fuzz.random.word() >> fuzz.random.range(1..=31));
    fuzz.commit(proto::TransformationAdjustBranchWeights {
        instruction_descriptor: fuzz.describe(branch),
        branch_weights: Some(proto::UInt32Pair { first, second }),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needs_a_conditional_branch_and_a_sum_that_fits() {
        let mut case = Case::new(
            "OpSelectionMerge %end None | OpBranchConditional %true %then %end 5 6 | %then = OpLabel | OpBranch %end | %end = OpLabel",
        );
        let step = |op: &str, weights: &str| {
            format!(
                "{{adjust_branch_weights: {{instruction_descriptor: at(%entry, {op}, 0), branch_weights: pair({weights})}}}}"
            )
        };
        assert_eq!(
            case.reject(&step("OpSelectionMerge", "1, 1")),
            Reject::Malformed("the instruction is not a conditional branch")
        );
        for weights in ["0, 0", "4294967295, 1"] {
            let reason = Reject::Malformed("the sum of the weights is 0 or exceeds 32 bits");
            assert_eq!(case.reject(&step("OpBranchConditional", weights)), reason);
        }
        case.apply(&step("OpBranchConditional", "0, 1")).assert_has("OpBranchConditional %true %then %end 0 1");
    }
}
