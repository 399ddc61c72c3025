//! Reads or replaces a vector's component by an index id instead of a literal, so that other steps can disguise it.
//!
//! ```diff
//! - %y = OpCompositeExtract %int %null_v2int 1
//! + %y = OpVectorExtractDynamic %int %null_v2int %uint_1
//! ```
//! ```json
//! {make_vector_operation_dynamic: {instruction_result_id: %y, constant_index_id: %uint_1}}
//! ```

use crate::catalogue::prelude::*;

/// The literal index of an extraction from, or an insertion into, a vector that may be computed with.
fn lane(module: &Module, inst: Inst) -> Option<u32> {
    let (vector, lane) = match (module.op(inst), module.operands(inst)) {
        (Op::CompositeExtract, &[vector, lane]) | (Op::CompositeInsert, &[_, vector, lane]) => (vector, lane),
        _ => return None,
    };
    let ty = module.type_of(Id(vector))?;
    (module.def_op(ty) == Some(Op::TypeVector) && !module.holds(ty).contains(Holds::STORAGE_ONLY)).then_some(lane)
}

impl Transformation for proto::TransformationMakeVectorOperationDynamic {
    /// The instruction, and its literal index.
    type Plan = (Inst, u32);

    fn check(&self, cx: &Context) -> Result<(Inst, u32), Reject> {
        let (module, id, index) = (cx.module(), Id(self.instruction_result_id), Id(self.constant_index_id));
        let inst = cx.def(id)?;
        let lane = lane(module, inst).ok_or(Reject::NotA(id, "an access to one component of a vector"))?;
        let ty = cx.type_at(index, inst)?;
        require(
            matches!(module.ty(ty), Type::Int { .. }) && module.is_plain_data(ty),
            Reject::NotA(index, "an integer"),
        )?;
        Ok((inst, lane))
    }

    fn hazard(&self, &(inst, lane): &(Inst, u32), cx: &Context) -> Result<(), Hazard> {
        let index = Id(self.constant_index_id);
        let is_same = cx.module().constant_int(index) == Some(lane.into()) && !cx.is_irrelevant(index);
        require(is_same || cx.live_block(inst).is_none(), Hazard::Behaviour(index, "may select another component"))
    }

    fn apply(&self, (inst, _): (Inst, u32), edit: &mut Edit) {
        let ([first, second], index) = ([0, 1].map(|index| edit.ir.operand(inst, index).0), self.constant_index_id);
        if edit.ir.op(inst) == Op::CompositeExtract {
            edit.ir.rewrite(inst, Op::VectorExtractDynamic, [first, index]);
        } else {
            edit.ir.rewrite(inst, Op::VectorInsertDynamic, [second, first, index]);
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Make %{} index its vector by %{}.", self.instruction_result_id, self.constant_index_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("make_vector_operations_dynamic", "Index vectors by ids instead of literals", attempt)
        .weight(8)
        .burst(5)
        .then(&["obfuscate_constants", "apply_id_synonyms"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let inst = fuzz.pick_inst(&[Op::CompositeExtract, Op::CompositeInsert], |inst| lane(module, inst).is_some())?;
    let (instruction_result_id, lane) = (module.result(inst).0, lane(module, inst)?);
    let constant_index_id = fuzz.ensure_int(lane, fuzz.random.coin())?.0;
    fuzz.commit(proto::TransformationMakeVectorOperationDynamic { instruction_result_id, constant_index_id })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case() -> Case {
        Case::new(
            "%v = OpCompositeInsert %v2float %float_1 %null_v2float 1 | %late = OpCompositeExtract %int %null_arr2_int 1
             ; needs %int_0 %int_1 | ; fact {id_is_irrelevant: {result_id: %uint_1}}",
        )
    }

    fn step(id: &str, index: &str) -> String {
        format!("{{make_vector_operation_dynamic: {{instruction_result_id: {id}, constant_index_id: {index}}}}}")
    }

    #[test]
    fn needs_a_vector_and_an_available_integer() {
        let case = case();
        assert_eq!(
            case.reject(&step("%late", "%int_1")),
            Reject::NotA(case.id("late"), "an access to one component of a vector")
        );
        assert_eq!(case.reject(&step("%v", "%late")), Reject::Unavailable(case.id("late")));
        assert_eq!(case.reject(&step("%v", "%float_1")), Reject::NotA(case.id("float_1"), "an integer"));
    }

    #[test]
    fn only_a_relevant_constant_of_equal_value_keeps_the_lane() {
        let mut case = case();
        for index in ["%int_0", "%uint_1"] {
            assert_eq!(
                case.hazard(&step("%v", index)),
                Some(Hazard::Behaviour(case.id(index), "may select another component"))
            );
        }
        case.apply(&step("%v", "%int_1"))
            .assert_has("%v = OpVectorInsertDynamic %v2float %null_v2float %float_1 %int_1");
    }
}
