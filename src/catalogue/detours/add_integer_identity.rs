//! Passes a 32-bit integer through an identity.
//!
//! The forms are a clamp to the type's range, `a + b` as `min(a, b) + max(a, b)`, two bit reversals, `x / d * d + x % d`
//! on unsigned bits, two opposite rotations, and a bit field that is cut out and put back.
//!
//! ```diff
//!   %x = OpIMul %uint %uint_5 %uint_7
//! + %quotient = OpUDiv %uint %x %uint_3
//! + %multiple = OpIMul %uint %quotient %uint_3
//! + %remainder = OpUMod %uint %x %uint_3
//! + %same = OpIAdd %uint %multiple %remainder
//! ```
//! ```json
//! {add_integer_identity: {value_id: %x, insert_before: at(%entry, OpReturn, 0), form: "DIVIDE", parameter_word: 3,
//! fresh_ids: [%quotient, %multiple, %remainder, %same]}}
//! ```

use spirv::GlslStd450Op as Glsl;

use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Detour, Draft, Stop, detour_recipe, is_word};
use crate::proto::transformation_add_integer_identity::Form;

detour_recipe!(TransformationAddIntegerIdentity, "through an integer identity");

impl proto::TransformationAddIntegerIdentity {
    fn route(&self, draft: &mut Draft, from: Detour) -> Result<Id, Stop> {
        let (is_signed, Detour { value, ty, .. }, parameter) = (from.word(draft)?, from, self.parameter_word);
        let cut = || require((1..32).contains(&parameter), Reject::Malformed("the cut is not inside the integer"));
        Ok(match Form::try_from(self.form).map_err(|_| Reject::Malformed("the form is unknown"))? {
            Form::Clamp => {
                let (op, low) = if is_signed { (Glsl::SClamp, 1_u32 << 31) } else { (Glsl::UClamp, 0) };
                let bounds = [draft.scalar(ty, low)?, draft.scalar(ty, !low)?];
                draft.glsl(op, ty, &[value, bounds[0], bounds[1]])?
            }
            Form::MinPlusMax => {
                let (op, operands) = from.operation(draft, COMMUTATIVE)?;
                let [min, max] = if is_signed { [Glsl::SMin, Glsl::SMax] } else { [Glsl::UMin, Glsl::UMax] };
                let sorted = [draft.glsl(min, ty, &operands)?, draft.glsl(max, ty, &operands)?];
                // Each operand is now read twice, and an undefined one could hide the other, as in `undefined & 0`.
                draft.sound_if(
                    operands.iter().all(|&id| is_defined(draft.m, id)),
                    Hazard::Behaviour(value, "may be undefined"),
                );
                draft.op(op, ty, &sorted)
            }
            Form::ReverseTwice => {
                let reversed = draft.op(Op::BitReverse, ty, &[value]);
                draft.op(Op::BitReverse, ty, &[reversed])
            }
            Form::Divide => {
                require(parameter != 0, Reject::Malformed("the divisor is zero"))?;
                let (uint, divisor) = (draft.uint_type()?, draft.uint(parameter)?);
                let bits = draft.cast(value, ty, uint);
                let quotient = draft.op(Op::UDiv, uint, &[bits, divisor]);
                let multiple = draft.op(Op::IMul, uint, &[quotient, divisor]);
                let remainder = draft.op(Op::UMod, uint, &[bits, divisor]);
                draft.op(Op::IAdd, ty, &[multiple, remainder])
            }
            Form::Rotate => {
                cut()?;
                let (left, right) = (draft.uint(parameter)?, draft.uint(32 - parameter)?);
                [(left, right), (right, left)].into_iter().fold(value, |value, (left, right)| {
                    let high = draft.op(Op::ShiftLeftLogical, ty, &[value, left]);
                    let low = draft.op(Op::ShiftRightLogical, ty, &[value, right]);
                    draft.op(Op::BitwiseOr, ty, &[high, low])
                })
            }
            Form::BitFields => {
                cut()?;
                let (zero, offset, count) = (draft.uint(0)?, draft.uint(parameter)?, draft.uint(32 - parameter)?);
                let low = draft.op(Op::BitFieldSExtract, ty, &[value, zero, offset]);
                let high = draft.op(Op::BitFieldUExtract, ty, &[value, offset, count]);
                draft.op(Op::BitFieldInsert, ty, &[low, high, offset, count])
            }
        })
    }
}

const COMMUTATIVE: &[Op] = &[Op::IAdd, Op::IMul, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor];

pub(super) const PASS: Pass =
    Pass::new("add_integer_identities", "Pass an integer through an identity", attempt).burst(5);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let form = Form::try_from(fuzz.random.below(6) as i32).ok()?;
    let wanted = |id| is_word(fuzz.module(), id);
    let site = if form == Form::MinPlusMax {
        fuzz.pick_detour_site_after(COMMUTATIVE, wanted)
    } else {
        fuzz.pick_detour_site(wanted)
    }?;
    let parameter_word = match form {
        Form::Divide => (fuzz.random.word() >> fuzz.random.range(0..=31)).max(1),
        Form::Rotate | Form::BitFields => fuzz.random.range(1..=31),
        _ => 0,
    };
    fuzz.commit_detour(site, |value_id, insert_before| proto::TransformationAddIntegerIdentity {
        value_id,
        insert_before,
        fresh_ids: Vec::new(),
        form: form.into(),
        parameter_word,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_only_a_32_bit_integer() {
        let case = Case::new("; needs %float_1");
        assert_eq!(
            case.reject("{add_integer_identity: {value_id: %float_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::NotA(case.id("float_1"), "a 32-bit integer")
        );
    }

    #[test]
    fn rejects_a_form_that_does_not_fit() {
        let case = Case::new("; needs %uint_0 %uint_4294967295");
        assert_eq!(
            case.reject(
                "{add_integer_identity: {value_id: %uint_0, insert_before: at(%entry, OpReturn, 0), form: \"DIVIDE\"}}"
            ),
            Reject::Malformed("the divisor is zero")
        );
        assert_eq!(case.reject("{add_integer_identity: {value_id: %uint_0, insert_before: at(%entry, OpReturn, 0), form: \"ROTATE\", parameter_word: 32}}"), Reject::Malformed("the cut is not inside the integer"));
        assert_eq!(case.reject("{add_integer_identity: {value_id: %uint_0, insert_before: at(%entry, OpReturn, 0), form: \"MIN_PLUS_MAX\"}}"), Reject::Rule(case.id("uint_0"), "is not the result of a suitable operation"));
        assert_eq!(case.reject("{add_integer_identity: {value_id: %uint_0, insert_before: at(%entry, OpReturn, 0), form: \"DIVIDE\", parameter_word: 9}}"), Reject::Missing("a constant that the step uses"));
        assert_eq!(
            case.reject("{add_integer_identity: {value_id: %uint_0, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Missing("GLSL.std.450")
        );
    }

    #[test]
    fn an_undefined_operand_is_not_read_twice() {
        let case = Case::new("; needs %glsl | %x = OpBitwiseAnd %int %undef_int %int_0");
        assert_eq!(case.hazard("{add_integer_identity: {value_id: %x, insert_before: at(%entry, OpReturn, 0), form: \"MIN_PLUS_MAX\", fresh_ids: [%a, %b, %c]}}"), Some(Hazard::Behaviour(case.id("x"), "may be undefined")));
    }
}
