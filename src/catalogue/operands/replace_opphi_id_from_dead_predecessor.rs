//! Changes the value that a phi takes from a predecessor that never runs.
//!
//! ```diff
//! # ; fact {block_is_dead_fact: {block_id: %dead}}
//! # OpSelectionMerge %merge None
//!   OpBranchConditional %true %merge %dead
//!   %dead = OpLabel
//!   OpBranch %merge
//!   %merge = OpLabel
//! - %x = OpPhi %int %int_1 %entry %int_1 %dead
//! + %x = OpPhi %int %int_1 %entry %int_7 %dead
//! ```
//! ```json
//! {replace_opphi_id_from_dead_predecessor: {opphi_id: %x, pred_label_id: %dead, replacement_id: %int_7}}
//! ```

use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationReplaceOpPhiIdFromDeadPredecessor {
    /// The phi, and the index of the value.
    type Plan = (Inst, usize);

    fn check(&self, cx: &Context) -> Result<(Inst, usize), Reject> {
        let (module, label) = (cx.module(), Id(self.pred_label_id));
        let (phi, from) = (cx.def(self.opphi_id)?, cx.block(label)?);
        require(module.op(phi) == Op::Phi, Reject::NotA(Id(self.opphi_id), "a phi"))?;
        require(cx.facts().is_dead(label), Reject::NotA(label, "known to be dead"))?;
        let pair = module.phi_pairs(phi).position(|(_, other)| other == label);
        let pair = pair.ok_or(Reject::NotA(label, "a predecessor of the phi"))?;
        let new = cx.value_of_type(self.replacement_id, module.result_type(phi))?;
        cx.type_at(new, module.terminator(from))?;
        // Which memory a logical pointer may lead to is checked over all edges, dead or not.
        let is_logical = module.pointer(new).is_some_and(|(class, _)| class != StorageClass::PhysicalStorageBuffer);
        require(!is_logical, Reject::Rule(new, "is a logical pointer")).map(|()| (phi, 2 * pair))
    }

    fn hazard(&self, _: &(Inst, usize), cx: &Context) -> Result<(), Hazard> {
        let new = Id(self.replacement_id);
        require(!matches!(cx.module().value_type(new), Type::Other(_)), Hazard::Vulkan(new, "is an opaque value"))
    }

    fn apply(&self, (phi, index): (Inst, usize), edit: &mut Edit) {
        edit.ir.set_operand(phi, index, self.replacement_id);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        let Self { opphi_id, pred_label_id, replacement_id } = self;
        format!("Make the phi %{opphi_id} take %{replacement_id} from the dead block %{pred_label_id}.")
    }
}

pub(super) const PASS: Pass =
    Pass::new("replace_opphi_ids_from_dead_predecessors", "Change the values that phis take from dead blocks", attempt)
        .burst(3);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let (from, phi) = (0..4).find_map(|_| {
        let from = fuzz.pick_dead_block()?;
        let users = module.users(module.label(from)).take(16);
        Some((from, fuzz.random.pick_from(users.filter(|&inst| module.op(inst) == Op::Phi))?))
    })?;
    let old = module.phi_value(phi, from)?;
    let new = fuzz.pick_value_of_type(module.terminator(from), module.result_type(phi), |id| id != old)?;
    fuzz.commit(proto::TransformationReplaceOpPhiIdFromDeadPredecessor {
        opphi_id: module.result(phi).0,
        pred_label_id: module.label(from).0,
        replacement_id: new.0,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_a_live_edge_and_a_value_that_does_not_fit() {
        let case = Case::new(
            "; fact {block_is_dead_fact: {block_id: %dead}} | ; fact {block_is_dead_fact: {block_id: %last}}
            OpSelectionMerge %merge None | OpBranchConditional %true %merge %dead
            %dead = OpLabel | OpBranch %last | %last = OpLabel | OpBranch %merge
            %merge = OpLabel | %x = OpPhi %int %int_1 %entry %int_1 %last | %y = OpSNegate %int %x
            %f = OpFunction %int None %fn_int | %body = OpLabel | OpReturnValue %int_1 | OpFunctionEnd",
        );
        let reject = |phi: &str, from: &str, new: &str| {
            case.reject(&format!(
                "{{replace_opphi_id_from_dead_predecessor: {{opphi_id: %{phi}, pred_label_id: %{from}, replacement_id: %{new}}}}}"
            ))
        };
        assert_eq!(reject("y", "last", "int_1"), Reject::NotA(case.id("y"), "a phi"));
        assert_eq!(reject("x", "y", "int_1"), Reject::NotA(case.id("y"), "a block"));
        assert_eq!(reject("x", "entry", "int_1"), Reject::NotA(case.id("entry"), "known to be dead"));
        assert_eq!(reject("x", "dead", "int_1"), Reject::NotA(case.id("dead"), "a predecessor of the phi"));
        assert_eq!(reject("x", "last", "true"), Reject::WrongType(case.id("true"), case.id("int")));
        assert_eq!(reject("x", "last", "f"), Reject::NotA(case.id("f"), "a value"));
        assert_eq!(reject("x", "last", "y"), Reject::Unavailable(case.id("y")));
    }
}
