//! Computes a scalar sum, difference or product again, on vectors that are known to hold its operands in one lane.
//! That lane of the result is a synonym of the scalar.
//!
//! ```diff
//! # ; fact {data_synonym_fact: {data1: {object: %int_2}, data2: {object: %a, index: [1]}}}
//! # ; fact {data_synonym_fact: {data1: {object: %int_3}, data2: {object: %b, index: [1]}}}
//!   %a = OpCompositeConstruct %v2int %int_0 %int_2
//!   %b = OpCompositeConstruct %v2int %int_0 %int_3
//! + %wide = OpIMul %v2int %a %b
//!   %product = OpIMul %int %int_2 %int_3
//! ```
//! ```json
//! {wrap_vector_synonym: {instruction_id: %product, vector_operand1: %a, vector_operand2: %b, scalar_position: 1,
//!                        fresh_id: %wide}}
//! ```

use super::composite_construct::construct;
use super::sampling::pick_filler;
use super::usage::put_to_use;
use crate::catalogue::prelude::*;
use crate::facts::Datum;

/// The exact ones come first.
const OPS: [Op; 6] = [Op::IAdd, Op::ISub, Op::IMul, Op::FAdd, Op::FSub, Op::FMul];

pub(crate) struct Plan {
    inst: Inst,
    ty: Id,
}

fn is_scalar_arithmetic(m: &Module, inst: Inst) -> bool {
    OPS.contains(&m.op(inst)) && matches!(m.ty(m.result_type(inst)), Type::Int { .. } | Type::Float { .. })
}

impl Transformation for proto::TransformationWrapVectorSynonym {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (m, id) = (cx.module(), Id(self.instruction_id));
        cx.fresh(self.fresh_id)?;
        let inst = cx.def(id)?;
        require(is_scalar_arithmetic(m, inst), Reject::NotA(id, "a scalar sum, difference or product"))?;
        require(cx.facts().can_make_synonym_of(m, id), Reject::Rule(id, "cannot have a synonym"))?;
        let count = m.lanes(cx.type_of(self.vector_operand1)?).1;
        let ty = m.find_vector_type(m.result_type(inst), count).ok_or(Reject::Missing("the result's vector type"))?;
        for (index, vector) in [self.vector_operand1, self.vector_operand2].map(Id).into_iter().enumerate() {
            require(m.same_but_for_sign(ty, cx.type_at(vector, inst)?), Reject::WrongType(vector, ty))?;
            let holds_it = cx.facts().are_synonyms(Datum::new(vector, &[self.scalar_position]), m.operand(inst, index));
            require(holds_it, Reject::Rule(vector, "is not known to hold the operand in that lane"))?;
        }
        Ok(Plan { inst, ty })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        // A driver may fuse or round the vector operation differently.
        require(OPS[..3].contains(&cx.module().op(plan.inst)), Hazard::InexactFloat(Id(self.instruction_id)))
    }

    fn apply(&self, Plan { inst, ty }: Plan, edit: &mut Edit) {
        let (op, fresh) = (edit.ir.op(inst), Id(self.fresh_id));
        edit.ir.insert(Pos::Before(inst), op, ty, fresh, [self.vector_operand1, self.vector_operand2]);
        edit.facts.add_synonym(&edit.ir, Datum::new(fresh, &[self.scalar_position]), Id(self.instruction_id));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let Self { instruction_id, fresh_id, scalar_position, .. } = self;
        format!("Compute %{instruction_id} again in lane {scalar_position} of the vector %{fresh_id}.")
    }
}

pub(super) const PASS: Pass = Pass::new("wrap_vector_synonym", "Recompute scalar arithmetic in a vector lane", attempt)
    .weight(6)
    .burst(3)
    .then(&["apply_id_synonyms"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let ids = |inst| [m.result(inst), m.operand(inst, 0), m.operand(inst, 1)];
    let inst = fuzz.pick_inst(if fuzz.rules().inexact_floats { &OPS } else { &OPS[..3] }, |inst| {
        let is_usable = |id| fuzz.facts().can_make_synonym_of(m, id);
        is_scalar_arithmetic(m, inst)
            && m.block_of(inst).is_some_and(|block| m.is_reachable(block))
            && ids(inst).into_iter().all(is_usable)
    })?;
    let ([id, left, right], count) = (ids(inst), fuzz.random.range(2..=4));
    let scalar_position = fuzz.random.range(0..=count - 1);
    fuzz.ensure_vector_type(m.result_type(inst), count)?;
    let mut widen = |operand| {
        let lane = fuzz.module().type_of(operand)?;
        let ty = fuzz.ensure_vector_type(lane, count)?;
        let mut parts: Vec<Id> = (1..count).map(|_| pick_filler(fuzz, inst, lane)).collect::<Option<_>>()?;
        parts.insert(scalar_position as usize, operand);
        construct(fuzz, inst, ty, &parts).map(u32::from)
    };
    let (vector_operand1, vector_operand2, fresh_id) = (widen(left)?, widen(right)?, fuzz.fresh_id());
    fuzz.commit(proto::TransformationWrapVectorSynonym {
        instruction_id: id.0,
        vector_operand1,
        vector_operand2,
        fresh_id,
        scalar_position,
    })?;
    put_to_use(fuzz, &Datum::new(Id(fresh_id), &[scalar_position])).or(Some(()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "
        OpDecorate %low RelaxedPrecision | %v = OpConstantComposite %v2float %float_1 %float_2
        %x = OpFAdd %float %float_1 %float_1 | %low = OpFAdd %float %float_1 %float_1 | %late = OpCopyObject %v2float %v
        ; needs %null_v2int %null_v3int
        ; fact {data_synonym_fact: {data1: {object: %float_1}, data2: {object: %v, index: [0]}}}";

    fn step(id: &str, vector: &str, lane: u32) -> String {
        format!(
            "{{wrap_vector_synonym: {{instruction_id: {id}, vector_operand1: {vector}, vector_operand2: %v, scalar_position: {lane}, fresh_id: %new}}}}"
        )
    }

    #[test]
    fn needs_available_vectors_that_hold_the_operands() {
        let case = Case::new(MODULE);
        let id = |name| case.id(name);
        assert_eq!(
            case.reject(&step("%late", "%v", 0)),
            Reject::NotA(id("late"), "a scalar sum, difference or product")
        );
        assert_eq!(case.reject(&step("%x", "%null_v3int", 0)), Reject::Missing("the result's vector type"));
        assert_eq!(case.reject(&step("%x", "%null_v2int", 0)), Reject::WrongType(id("null_v2int"), id("v2float")));
        assert_eq!(case.reject(&step("%x", "%late", 0)), Reject::Unavailable(id("late")));
        let elsewhere = Reject::Rule(id("v"), "is not known to hold the operand in that lane");
        assert_eq!(case.reject(&step("%x", "%v", 1)), elsewhere);
    }

    #[test]
    fn relaxed_arithmetic_is_left_alone_and_floats_are_inexact() {
        let case = Case::new(MODULE);
        assert_eq!(case.reject(&step("%low", "%v", 0)), Reject::Rule(case.id("low"), "cannot have a synonym"));
        assert_eq!(case.hazard(&step("%x", "%v", 0)), Some(Hazard::InexactFloat(case.id("x"))));
    }
}
