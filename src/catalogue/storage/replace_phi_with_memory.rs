//! Replaces a phi by a load of a new variable, to which each reachable predecessor stores its value.
//!
//! ```diff
//! + %slot = OpVariable %ptr_Function_int Function
//! + OpStore %slot %int_1
//!   OpSelectionMerge %merge None
//!   OpBranchConditional %true %then %merge
//!   %then = OpLabel
//! + OpStore %slot %int_2
//!   OpBranch %merge
//!   %merge = OpLabel
//! - %x = OpPhi %int %int_1 %entry %int_2 %then
//! + %x = OpLoad %int %slot
//! ```
//! ```json
//! {replace_phi_with_memory: {phi_id: %x, fresh_id: %slot}}
//! ```

use crate::analysis::decorations::suits_any_opcode;
use crate::catalogue::prelude::*;
use crate::step::NewVariable;

pub(crate) struct Plan {
    phi: Inst,
    variable: NewVariable,
    /// The first instruction after the block's phis.
    load_before: Inst,
    /// Each value, and the instruction before which it is stored.
    stores: Vec<(Id, Inst)>,
}

impl Transformation for proto::TransformationReplacePhiWithMemory {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (m, id, phi) = (cx.module(), Id(self.phi_id), cx.def(self.phi_id)?);
        let block = m.block_of(phi).filter(|&block| m.op(phi) == Op::Phi && m.is_reachable(block));
        let block = block.ok_or(Reject::NotA(id, "a reachable phi"))?;
        let ty = m.result_type(phi);
        require(m.is_data(ty), Reject::NotA(ty, "a type of data"))?;
        let pointer = m.find_pointer_type(StorageClass::Function, ty);
        let pointer = pointer.ok_or(Reject::Missing("the variable's pointer type"))?;
        let variable = NewVariable::of_type(cx, self.fresh_id, pointer, None, Some(m.block_func(block)))?;

        let load_before = std::iter::successors(Some(phi), |&inst| m.next(inst)).find(|&inst| m.op(inst) != Op::Phi);
        let load_before = load_before.filter(|&at| m.can_insert_before(Op::Load, at)).ok_or(Reject::CannotInsert)?;
        let mut stores = Vec::new();
        for (value, from) in m.phi_pairs(phi) {
            let from = cx.block(from)?;
            // The value of an unreachable predecessor may be defined further down.
            if m.is_reachable(from) {
                cx.storable_value(value, m.block_end(from))?;
                stores.push((value, m.block_end(from)));
            }
        }
        Ok(Plan { phi, variable, load_before, stores })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let id = Id(self.phi_id);
        require(suits_any_opcode(cx.module(), id), Hazard::Vulkan(id, "has a decoration that may not suit a load"))?;
        let mut accesses = plan.stores.iter().map(|&(_, at)| at).chain([plan.load_before]);
        accesses.try_for_each(|at| plan.variable.write_hazard(cx, at, true))
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let variable = plan.variable.declare(edit);
        // The load comes first: a block that loops to itself stores before the same instruction.
        edit.ir.move_to(plan.phi, Pos::Before(plan.load_before));
        edit.ir.rewrite(plan.phi, Op::Load, [variable]);
        for (value, at) in plan.stores {
            edit.ir.insert_effect(Pos::Before(at), Op::Store, [variable, value]);
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Replace the phi %{} by stores to the new variable %{} and a load.", self.phi_id, self.fresh_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("replace_phis_with_memory", "Pass the value of a phi through a variable", attempt)
        .weight(6)
        .burst(4)
        .then(&["pack_locals"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let is_reachable = |phi| m.block_of(phi).is_some_and(|block| m.is_reachable(block));
    let phi = fuzz.pick_inst(&[Op::Phi], |phi| m.is_plain_data(m.result_type(phi)) && is_reachable(phi))?;
    fuzz.afford(m.func_of(phi), m.phi_pairs(phi).count() + 2)?;
    let (phi_id, ty) = (m.result(phi).0, m.result_type(phi));
    fuzz.ensure_pointer_type(StorageClass::Function, ty)?;
    fuzz.commit(proto::TransformationReplacePhiWithMemory { phi_id, fresh_id: fuzz.fresh_id() })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SWAP: &str = "; needs %ptr_Function_int | OpBranch %loop | %loop = OpLabel
        %a = OpPhi %int %int_1 %entry %b %loop | %b = OpPhi %int %int_2 %entry %a %loop
        %flag = OpPhi %bool %true %entry %false %loop
        OpLoopMerge %merge %loop None | OpBranchConditional %flag %loop %merge | %merge = OpLabel";

    fn step(phi: &str, variable: &str) -> String {
        format!("{{replace_phi_with_memory: {{phi_id: %{phi}, fresh_id: %{variable}}}}}")
    }

    #[test]
    fn rejects_other_instructions_and_missing_declarations() {
        let case = Case::new(SWAP);
        assert_eq!(case.reject(&step("int_1", "v")), Reject::NotA(case.id("int_1"), "a reachable phi"));
        assert_eq!(case.reject(&step("flag", "v")), Reject::Missing("the variable's pointer type"));
        assert_eq!(case.reject(&step("a", "b")), Reject::NotFresh(case.id("b")));
    }

    #[test]
    fn phis_that_swap_are_both_loaded_before_either_is_stored() {
        Case::new(SWAP).apply(&step("a", "va")).apply(&step("b", "vb")).assert_has(
            "%b = OpLoad %int %vb | %a = OpLoad %int %va | OpStore %va %b | OpStore %vb %a
             OpLoopMerge %merge %loop None",
        );
    }

    #[test]
    fn an_unreachable_predecessor_stores_nothing() {
        let mut case = Case::new(
            "; needs %ptr_Function_int | OpBranch %join | %lost = OpLabel | OpBranch %join
             %join = OpLabel | %x = OpPhi %int %int_1 %entry %late %lost | %late = OpNot %int %x",
        );
        case.apply(&step("x", "v")).assert_has("%lost = OpLabel | OpBranch %join");
    }

    #[test]
    fn a_loop_of_independent_iterations_gets_no_variable() {
        let case = Case::new(&SWAP.replace("None", "DependencyInfinite"));
        assert!(matches!(case.hazard(&step("a", "v")), Some(Hazard::Behaviour(..))));
    }
}
