//! Adds an integer sum, difference or negation, a logical not, a bit cast or a conversion to float, and records it as
//! an equation. Equations that cancel, such as (a + b) - b, give synonyms.
//!
//! ```diff
//!   %a = OpIMul %int %int_2 %int_3
//! + %sum = OpIAdd %int %a %int_2
//!   OpReturn
//! ```
//! ```json
//! {equation_instruction: {fresh_id: %sum, opcode: OpIAdd, in_operand_id: [%a, %int_2],
//!                         instruction_to_insert_before: at(%a, OpReturn, 0)}}
//! ```

mod floats;
mod pass;

pub(super) use pass::PASS;

use super::rules::{decoration_hazard, is_in_dead_block, lane_type};
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;

pub(crate) struct Plan {
    at: Inst,
    op: Op,
    ty: Id,
}

/// The type of the result, if `op` takes operands of these types and the module declares it.
fn result_type(m: &Module, op: Op, operands: &[Id]) -> Result<Id, Reject> {
    let unsuited = Reject::Malformed("the opcode does not suit the operands");
    let first = *operands.first().ok_or(unsuited)?;
    let shaped = |lane: Option<Id>| match m.ty(first) {
        Type::Vector { count, .. } => m.find_vector_type(lane?, count),
        _ => lane,
    };
    let found = match (op, lane_type(m, first), operands) {
        (Op::IAdd | Op::ISub, Type::Int { .. }, &[_, second]) if m.same_but_for_sign(first, second) => Some(first),
        (Op::SNegate, Type::Int { .. }, [_]) | (Op::LogicalNot, Type::Bool, [_]) => Some(first),
        (Op::ConvertSToF | Op::ConvertUToF | Op::Bitcast, Type::Int { width, .. }, [_]) => {
            shaped(m.find_type(Op::TypeFloat, &[width]))
        }
        (Op::Bitcast, Type::Float { width }, [_]) => {
            shaped(m.find_int_type(width, true)).or_else(|| shaped(m.find_int_type(width, false)))
        }
        _ => return Err(unsuited),
    };
    found.ok_or(Reject::Missing("the result's type"))
}

impl Transformation for proto::TransformationEquationInstruction {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (m, op) = (cx.module(), Op::from_u32(self.opcode).unwrap_or(Op::Nop));
        cx.fresh(self.fresh_id)?;
        let at = cx.insert_point(&self.instruction_to_insert_before, Op::IAdd)?;
        let types = self.in_operand_id.iter().map(Id::from).map(|id| {
            let ty = cx.type_at(id, at)?;
            require(m.def_op(id) != Some(Op::Undef) && !cx.is_irrelevant(id), Reject::Rule(id, "has no fixed value"))?;
            cx.computable(ty).map(|()| ty)
        });
        let ty = result_type(m, op, &types.collect::<Result<Vec<Id>, Reject>>()?)?;
        cx.computable(ty).map(|()| Plan { at, op, ty })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        if is_in_dead_block(cx, plan.at) {
            return Ok(());
        }
        for id in self.in_operand_id.iter().map(Id::from) {
            decoration_hazard(cx.module(), id)?;
            // An undefined term does not cancel: it spoils the other one.
            let cancels = self.in_operand_id.len() == 1 || is_defined(cx.module(), id);
            require(cancels, Hazard::Behaviour(id, "may be undefined"))?;
        }
        floats::hazard(cx, plan.op, Id(self.in_operand_id[0]))
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let operands: Vec<Id> = self.in_operand_id.iter().map(Id::from).collect();
        edit.ir.insert(Pos::Before(plan.at), plan.op, plan.ty, Id(self.fresh_id), operands.iter().copied());
        edit.facts.add_equation(&edit.ir, Id(self.fresh_id), plan.op, &operands);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let operands: Vec<String> = self.in_operand_id.iter().map(|id| format!("%{id}")).collect();
        let (op, place) =
            (opcodes::name(self.opcode), InstructionDescriptor::phrase(&self.instruction_to_insert_before));
        format!("Add the equation %{} = {op} {}, before {place}.", self.fresh_id, operands.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    pub(super) fn step(result: &str, op: &str, operands: &str) -> String {
        format!(
            "{{equation_instruction: {{fresh_id: {result}, opcode: {op}, in_operand_id: [{operands}], instruction_to_insert_before: at(%entry, OpReturn, 0)}}}}"
        )
    }

    #[test]
    fn rejects_operands_that_do_not_suit() {
        let case = Case::new("OpCapability Int64 | ; needs %int_1 %int_2 %long_1 %true %undef_int")
            .fact("{id_is_irrelevant: {result_id: %int_2}}");
        for id in ["%int_2", "%undef_int"] {
            assert_eq!(case.reject(&step("%r", "OpSNegate", id)), Reject::Rule(case.id(id), "has no fixed value"));
        }
        let unsuited =
            [("OpIAdd", "%int_1, %long_1"), ("OpIAdd", ""), ("OpIMul", "%int_1, %int_1"), ("OpBitcast", "%true")];
        for (op, operands) in unsuited {
            assert_eq!(
                case.reject(&step("%r", op, operands)),
                Reject::Malformed("the opcode does not suit the operands")
            );
        }
        assert_eq!(case.reject(&step("%r", "OpBitcast", "%int_1")), Reject::Missing("the result's type"));
    }

    #[test]
    fn an_undefined_or_relaxed_term_is_a_hazard() {
        let case = Case::new(
            "%v = OpVariable %ptr_Function_int Function | %u = OpLoad %int %v
             OpDecorate %low RelaxedPrecision | %low = OpCopyObject %int %int_1",
        );
        let hazard = case.hazard(&step("%r", "OpIAdd", "%int_1, %u"));
        assert_eq!(hazard, Some(Hazard::Behaviour(case.id("u"), "may be undefined")));
        let hazard = case.hazard(&step("%r", "OpSNegate", "%low"));
        assert_eq!(hazard, Some(Hazard::Behaviour(case.id("low"), "has a decoration that its synonym lacks")));
    }

    #[test]
    fn terms_of_either_signedness_cancel() {
        let mut case = Case::new("; needs %int_1 %uint_2");
        case.apply(&step("%sum", "OpIAdd", "%uint_2, %int_1")).apply(&step("%r", "OpISub", "%sum, %uint_2"));
        assert!(case.cx.facts().are_synonyms(case.id("r"), case.id("int_1")));
    }
}
