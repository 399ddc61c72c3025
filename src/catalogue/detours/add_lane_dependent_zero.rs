//! Xors an integer with `t * (t + 1) & 1`, where `t` differs between invocations.
//!
//! The product is even, so the value stays as it was, but a compiler has to treat it as divergent.
//!
//! ```diff
//! # OpDecorate %index BuiltIn LocalInvocationIndex | %index = OpVariable %ptr_Input_uint Input
//!   %x = OpIMul %uint %uint_5 %uint_7
//! + %t = OpLoad %uint %index
//! + %next = OpIAdd %uint %t %uint_1
//! + %even = OpIMul %uint %t %next
//! + %zero = OpBitwiseAnd %uint %even %uint_1
//! + %same = OpBitwiseXor %uint %x %zero
//! ```
//! ```json
//! {add_lane_dependent_zero: {value_id: %x, insert_before: at(%entry, OpReturn, 0), fresh_ids: [%t, %next, %even, %zero, %same],
//! built_in_id: %index}}
//! ```

use crate::analysis::promises::Effect;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Detour, Draft, Stop, detour_recipe, is_word};

detour_recipe!(TransformationAddLaneDependentZero, "by xor with a zero that depends on the invocation");

impl proto::TransformationAddLaneDependentZero {
    fn route(&self, draft: &mut Draft, from: Detour) -> Result<Id, Stop> {
        from.word(draft)?;
        draft.has_effect(from.at, Effect::GlobalRead);
        let (index, uint) = (draft.invocation_index(Id(self.built_in_id))?, draft.uint_type()?);
        let one = draft.uint(1)?;
        let next = draft.op(Op::IAdd, uint, &[index, one]);
        let even = draft.op(Op::IMul, uint, &[index, next]);
        let zero = draft.op(Op::BitwiseAnd, uint, &[even, one]);
        Ok(draft.op(Op::BitwiseXor, from.ty, &[from.value, zero]))
    }
}

pub(super) const PASS: Pass = Pass::new("add_lane_dependent_zeros", "Make an integer look divergent", attempt).burst(4);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let site = fuzz.pick_detour_site(|id| is_word(fuzz.module(), id))?;
    let built_in_id = fuzz.ensure_invocation_index()?.0;
    fuzz.commit_detour(site, |value_id, insert_before| proto::TransformationAddLaneDependentZero {
        value_id,
        insert_before,
        fresh_ids: Vec::new(),
        built_in_id,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_only_a_32_bit_integer() {
        let case = Case::new("; needs %float_1");
        assert_eq!(
            case.reject("{add_lane_dependent_zero: {value_id: %float_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::NotA(case.id("float_1"), "a 32-bit integer")
        );
    }

    #[test]
    fn reads_only_a_built_in_that_costs_nothing() {
        let case = Case::new(
            "; stage Fragment | OpCapability SampleRateShading | OpDecorate %sample BuiltIn SampleId | OpDecorate %sample Flat | %sample = OpVariable %ptr_Input_int Input | ; needs %int_1",
        );
        assert_eq!(case.reject("{add_lane_dependent_zero: {value_id: %int_1, insert_before: at(%entry, OpReturn, 0), built_in_id: %int_1}}"), Reject::NotA(case.id("int_1"), "an input variable"));
        assert_eq!(case.reject("{add_lane_dependent_zero: {value_id: %int_1, insert_before: at(%entry, OpReturn, 0), built_in_id: %sample}}"), Reject::NotA(case.id("sample"), "an index of the invocation in every stage"));
    }

    #[test]
    fn a_detour_needs_its_value_its_constants_and_its_ids() {
        let case = Case::new(
            "OpDecorate %index BuiltIn LocalInvocationIndex | %index = OpVariable %ptr_Input_uint Input | ; needs %uint_1 %uint_2 | %x = OpIAdd %int %uint_2 %uint_2 | OpDecorate %y RelaxedPrecision | %y = OpCopyObject %int %x",
        );
        assert_eq!(
            case.reject("{add_lane_dependent_zero: {value_id: %x, insert_before: at(%x, OpIAdd, 0)}}"),
            Reject::Unavailable(case.id("x"))
        );
        assert_eq!(
            case.reject("{add_lane_dependent_zero: {value_id: %y, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Rule(case.id("y"), "can have no synonym")
        );
        assert_eq!(
            case.reject(
                "{add_lane_dependent_zero: {value_id: %x, insert_before: at(%entry, OpReturn, 0), fresh_ids: [%a, %a]}}"
            ),
            Reject::NotFresh(case.id("a"))
        );
        assert_eq!(case.reject("{add_lane_dependent_zero: {value_id: %x, insert_before: at(%entry, OpReturn, 0), built_in_id: %index, fresh_ids: [%a]}}"), Reject::Malformed("the number of fresh ids is wrong"));
    }
}
