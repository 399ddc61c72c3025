//! Converts each 16-bit half of an integer to a float, adds and subtracts a whole number, rounds it, and converts it back.
//!
//! Every float on the way is a whole number below 2^24, so the result is exact however the operations are fused or rounded.
//!
//! ```diff
//!   %x = OpIMul %uint %uint_5 %uint_7
//! + %low = OpBitwiseAnd %uint %x %uint_65535
//! + %high = OpShiftRightLogical %uint %x %uint_16
//! + %both = OpCompositeConstruct %v2uint %low %high
//! + %floats = OpConvertUToF %v2float %both
//! + %offsets = OpCompositeConstruct %v2float %float_9 %float_9
//! + %up = OpFAdd %v2float %floats %offsets
//! + %down = OpFSub %v2float %up %offsets
//! + %floor = OpExtInst %v2float %glsl Floor %down
//! + %back = OpConvertFToU %v2uint %floor
//! + %low2 = OpCompositeExtract %uint %back 0
//! + %high2 = OpCompositeExtract %uint %back 1
//! + %shifted = OpShiftLeftLogical %uint %high2 %uint_16
//! + %same = OpBitwiseOr %uint %shifted %low2
//! ```
//! ```json
//! {add_float_detour: {value_id: %x, insert_before: at(%entry, OpReturn, 0), offset_word: 9, fresh_ids: [%low, %high,
//! %both, %floats, %offsets, %up, %down, %floor, %back, %low2, %high2, %shifted, %same]}}
//! ```

use spirv::GlslStd450Op as Glsl;

use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Detour, Draft, Stop, detour_recipe, is_word};
use crate::proto::transformation_add_float_detour::Form;

detour_recipe!(TransformationAddFloatDetour, "through exact float arithmetic");

impl proto::TransformationAddFloatDetour {
    fn route(&self, draft: &mut Draft, from: Detour) -> Result<Id, Stop> {
        from.word(draft)?;
        let offset = u16::try_from(self.offset_word).map_err(|_| Reject::Malformed("the offset is over 65535"))?;
        let rounding = match Form::try_from(self.form).map_err(|_| Reject::Malformed("the form is unknown"))? {
            Form::Floor => Some(Glsl::Floor),
            Form::Trunc => Some(Glsl::Trunc),
            Form::Abs => Some(Glsl::FAbs),
            Form::Plain => None,
        };
        // Converting an undefined float could be undefined behaviour.
        draft.sound_if(is_defined(draft.m, from.value), Hazard::Behaviour(from.value, "may be undefined"));
        let (uint, float) = (draft.uint_type()?, draft.float_type()?);
        let (uints, floats) = (draft.vector_type(uint, 2)?, draft.vector_type(float, 2)?);
        let (mask, sixteen, offset) =
            (draft.uint(0xffff)?, draft.uint(16)?, draft.scalar(float, f32::from(offset).to_bits())?);

        let halves = [
            draft.op(Op::BitwiseAnd, uint, &[from.value, mask]),
            draft.op(Op::ShiftRightLogical, uint, &[from.value, sixteen]),
        ];
        let both = draft.op(Op::CompositeConstruct, uints, &halves);
        let start = draft.op(Op::ConvertUToF, floats, &[both]);
        let offsets = draft.op(Op::CompositeConstruct, floats, &[offset, offset]);
        let up = draft.op(Op::FAdd, floats, &[start, offsets]);
        let down = draft.op(Op::FSub, floats, &[up, offsets]);
        let end = rounding.map_or(Ok(down), |op| draft.glsl(op, floats, &[down]))?;
        let back = draft.op(Op::ConvertFToU, uints, &[end]);
        let [low, high] = [0, 1].map(|lane| draft.op(Op::CompositeExtract, uint, &[back, Id(lane)]));
        let shifted = draft.op(Op::ShiftLeftLogical, uint, &[high, sixteen]);
        Ok(draft.op(Op::BitwiseOr, from.ty, &[shifted, low]))
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_float_detours", "Pass an integer through exact float arithmetic", attempt).burst(2);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let site = fuzz.pick_detour_site(|id| is_word(fuzz.module(), id))?;
    let form = fuzz.random.below(4) as i32;
    let offset_word = fuzz.random.word() >> fuzz.random.range(16..=31);
    fuzz.commit_detour(site, |value_id, insert_before| proto::TransformationAddFloatDetour {
        value_id,
        insert_before,
        fresh_ids: Vec::new(),
        form,
        offset_word,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_only_a_32_bit_integer() {
        let case = Case::new("; needs %float_1");
        assert_eq!(
            case.reject("{add_float_detour: {value_id: %float_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::NotA(case.id("float_1"), "a 32-bit integer")
        );
    }

    #[test]
    fn rejects_an_offset_that_could_round() {
        let case = Case::new("; needs %int_1");
        assert_eq!(
            case.reject(
                "{add_float_detour: {value_id: %int_1, insert_before: at(%entry, OpReturn, 0), offset_word: 65536}}"
            ),
            Reject::Malformed("the offset is over 65535")
        );
    }

    #[test]
    fn an_undefined_value_is_not_converted() {
        let case = Case::new("; needs %undef_int %v2uint %v2float %uint_65535 %uint_16 %float_0");
        assert_eq!(case.hazard("{add_float_detour: {value_id: %undef_int, insert_before: at(%entry, OpReturn, 0), form: \"PLAIN\", fresh_ids: [%a, %b, %c, %d, %e, %f, %g, %h, %i, %j, %k, %l]}}"), Some(Hazard::Behaviour(case.id("undef_int"), "may be undefined")));
    }
}
