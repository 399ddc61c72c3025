//! Replaces one use of a 32-bit integer or boolean constant by an expression of specialization constants.
//!
//! The new specialization constant has no SpecId, so it keeps its default, and the expression keeps the constant's value.
//!
//! ```diff
//! # ; needs %uint_5 %uint_7
//! + %spec = OpSpecConstant %uint 12
//! + %rest = OpSpecConstant %uint 9
//! + %five = OpSpecConstantOp %uint BitwiseXor %spec %rest
//! - %x = OpIMul %uint %uint_5 %uint_7
//! + %x = OpIMul %uint %five %uint_7
//! ```
//! ```json
//! {replace_constant_with_spec_expression: {id_use_descriptor: use(%uint_5, at(%x, OpIMul, 0), 0),
//! default_word: 12, fresh_ids: [%spec, %rest, %five]}}
//! ```

use crate::analysis::operands::{may_replace_operand, vulkan_may_replace_operand};
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, is_word, with_fresh_ids};
use crate::proto::transformation_replace_constant_with_spec_expression::Form;

impl Recipe for proto::TransformationReplaceConstantWithSpecExpression {
    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let (m, IdUse { inst, index, id }) = (draft.m, draft.cx.find_use(&self.id_use_descriptor)?);
        let (form, default) =
            (Form::try_from(self.form).map_err(|_| Reject::Malformed("the form is unknown"))?, self.default_word);
        let (ty, bits) =
            (draft.cx.type_of(id)?, value(m, id).ok_or(Reject::NotA(id, "a boolean or 32-bit integer constant"))?);
        require(may_replace_operand(m, inst, index, Id::NONE), Reject::Rule(id, "must stay a constant there"))?;
        draft.sound_if(
            vulkan_may_replace_operand(m, inst, index, Id::NONE),
            Hazard::Vulkan(id, "must stay a constant there"),
        );
        draft.sound_if(!m.is_decorated(id), Hazard::Behaviour(id, "is a decorated constant"));

        let expression = if m.ty(ty) == Type::Bool {
            let flag = |draft: &mut Draft, is_true| {
                draft.declare(if is_true { Op::SpecConstantTrue } else { Op::SpecConstantFalse }, ty, &[])
            };
            let operands = [flag(draft, default & 1 == 1), flag(draft, (default ^ bits) & 1 == 1)];
            vec![Id(Op::LogicalNotEqual as u32), operands[0], operands[1]]
        } else {
            let mut number = |bits| draft.declare(Op::SpecConstant, ty, &[Id(bits)]);
            let first = number(default);
            match form {
                Form::Xor => vec![Id(Op::BitwiseXor as u32), first, number(default ^ bits)],
                Form::Add => vec![Id(Op::IAdd as u32), first, number(bits.wrapping_sub(default))],
                Form::Select => {
                    let bool = m.find_bool_type().ok_or(Reject::Missing("a boolean type"))?;
                    let is_less = draft.declare(Op::SpecConstantOp, bool, &[Id(Op::ULessThan as u32), first, id]);
                    let [yes, no] = if default < bits { [id, first] } else { [first, id] };
                    vec![Id(Op::Select as u32), is_less, yes, no]
                }
            }
        };
        let result = draft.declare(Op::SpecConstantOp, ty, &expression);
        draft.set_operand(inst, index, result);
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        format!("Replace {} by a specialization constant expression.", IdUseDescriptor::phrase(&self.id_use_descriptor))
    }
}

fn value(m: &Module, id: Id) -> Option<u32> {
    let number = || m.constant_int(id).filter(|_| is_word(m, id)).map(|bits| bits as u32);
    m.constant_bool(id).map(u32::from).or_else(number)
}

pub(super) const PASS: Pass =
    Pass::new("hide_constants_in_spec_expressions", "Compute a constant from specialization constants", attempt)
        .burst(5);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let site = fuzz.pick_use(|found| value(fuzz.module(), found.id).is_some() && !fuzz.is_irrelevant(found.id))?;
    let step = proto::TransformationReplaceConstantWithSpecExpression {
        id_use_descriptor: fuzz.describe_use(site),
        fresh_ids: Vec::new(),
        form: fuzz.random.below(3) as i32,
        default_word: fuzz.random.word() >> fuzz.random.range(0..=31),
    };
    fuzz.commit_recipe(step).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_other_values() {
        let case = Case::new("%x = OpFAdd %float %float_1 %float_1");
        assert_eq!(
            case.reject(
                "{replace_constant_with_spec_expression: {id_use_descriptor: use(%float_1, at(%x, OpFAdd, 0), 0)}}"
            ),
            Reject::NotA(case.id("float_1"), "a boolean or 32-bit integer constant")
        );
    }

    #[test]
    fn a_struct_index_stays() {
        let case = Case::new(
            "%S = OpTypeStruct %int | %s = OpVariable %ptr_Function_S Function | %x = OpAccessChain %ptr_Function_int %s %int_0",
        );
        assert_eq!(
            case.reject(
                "{replace_constant_with_spec_expression: {id_use_descriptor: use(%int_0, at(%x, OpAccessChain, 0), 1)}}"
            ),
            Reject::Rule(case.id("int_0"), "must stay a constant there")
        );
    }
}
