//! Lists a phi's predecessors in another order.
//!
//! ```diff
//! # OpSelectionMerge %merge None | OpBranchConditional %true %then %merge
//! # %then = OpLabel | OpBranch %merge | %merge = OpLabel
//! - %x = OpPhi %int %int_1 %entry %int_2 %then
//! + %x = OpPhi %int %int_2 %then %int_1 %entry
//! ```
//! ```json
//! {permute_phi_operands: {result_id: %x, permutation: [1, 0]}}
//! ```

use crate::catalogue::prelude::*;

const NOT_A_PERMUTATION: Reject = Reject::Malformed("the permutation does not list each of the phi's pairs once");

impl Transformation for proto::TransformationPermutePhiOperands {
    type Plan = Inst;

    fn check(&self, cx: &Context) -> Result<Inst, Reject> {
        let (module, phi) = (cx.module(), cx.def(self.result_id)?);
        require(module.op(phi) == Op::Phi, Reject::NotA(Id(self.result_id), "a phi"))?;
        let mut sorted = self.permutation.clone();
        sorted.sort_unstable();
        require(sorted.into_iter().eq(0..pair_count(module, phi)), NOT_A_PERMUTATION).map(|()| phi)
    }

    fn apply(&self, phi: Inst, edit: &mut Edit) {
        let old = edit.ir.operands(phi).to_vec();
        edit.ir.set_operands(phi, self.permutation.iter().flat_map(|&pair| &old[2 * pair as usize..][..2]).copied());
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("List the predecessors of the phi %{} in the order {:?}.", self.result_id, self.permutation)
    }
}

fn pair_count(module: &Module, phi: Inst) -> u32 {
    module.operands(phi).len() as u32 / 2
}

pub(super) const PASS: Pass =
    Pass::new("permute_phi_operands", "Reorder the operands of phis", attempt).weight(6).burst(4);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let phi = fuzz.pick_inst(&[Op::Phi], |phi| pair_count(module, phi) > 1)?;
    let mut permutation: Vec<u32> = (0..pair_count(module, phi)).collect();
    fuzz.random.shuffle(&mut permutation);
    if permutation.is_sorted() {
        permutation.reverse();
    }
    fuzz.commit(proto::TransformationPermutePhiOperands { result_id: module.result(phi).0, permutation })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_is_not_a_permutation_of_a_phi() {
        let case = Case::new(
            "OpSelectionMerge %merge None | OpBranchConditional %true %then %merge | %then = OpLabel | OpBranch %merge
            %merge = OpLabel | %x = OpPhi %int %int_1 %entry %int_2 %then",
        );
        assert_eq!(case.reject("{permute_phi_operands: {result_id: %then}}"), Reject::NotA(case.id("then"), "a phi"));
        for order in ["[0]", "[1, 1]", "[1, 2]", "[2, 1, 0]"] {
            let step = format!("{{permute_phi_operands: {{result_id: %x, permutation: {order}}}}}");
            assert_eq!(case.reject(&step), NOT_A_PERMUTATION);
        }
    }
}
