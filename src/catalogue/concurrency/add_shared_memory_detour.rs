//! Stores an integer in the invocation's own slot of a new Workgroup array, and loads it back.
//!
//! ```diff
//! # OpDecorate %index BuiltIn LocalInvocationIndex | %index = OpVariable %ptr_Input_uint Input
//! # ; needs %ptr_Workgroup_arr1_uint %ptr_Workgroup_uint
//! + %slots = OpVariable %ptr_Workgroup_arr1_uint Workgroup
//!   %x = OpIMul %uint %uint_5 %uint_7
//! + %lane = OpLoad %uint %index
//! + %slot = OpAccessChain %ptr_Workgroup_uint %slots %lane
//! + OpStore %slot %x
//! + %same = OpLoad %uint %slot
//! ```
//! ```json
//! {add_shared_memory_detour: {value_id: %x, insert_before: at(%entry, OpReturn, 0),
//! fresh_ids: [%slots, %lane, %slot, %same]}}
//! ```

use super::slot::{is_compute, own_slot};
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Detour, Draft, Stop, detour_recipe, is_word};

detour_recipe!(TransformationAddSharedMemoryDetour, "through shared memory");

impl proto::TransformationAddSharedMemoryDetour {
    fn route(&self, draft: &mut Draft, from: Detour) -> Result<Id, Stop> {
        let slot = own_slot(draft, from)?;
        draft.effect(Op::Store, &[slot, from.value]);
        Ok(draft.op(Op::Load, from.ty, &[slot]))
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_shared_memory_detours", "Pass an integer through shared memory", attempt).weight(5).burst(2);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    is_compute(fuzz)?;
    let site = fuzz.pick_detour_site(|id| is_word(fuzz.module(), id))?;
    fuzz.commit_detour(site, |value_id, insert_before| proto::TransformationAddSharedMemoryDetour {
        value_id,
        insert_before,
        fresh_ids: Vec::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_only_a_32_bit_integer() {
        let case = Case::new("; needs %float_1");
        assert_eq!(
            case.reject("{add_shared_memory_detour: {value_id: %float_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::NotA(case.id("float_1"), "a 32-bit integer")
        );
    }

    #[test]
    fn is_for_compute_shaders() {
        let case = Case::new("; stage Fragment | ; needs %int_1");
        assert_eq!(
            case.reject("{add_shared_memory_detour: {value_id: %int_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Missing("compute entry points alone")
        );
    }

    #[test]
    fn the_array_must_cover_the_workgroup() {
        let case = Case::new(
            "OpDecorate %size BuiltIn WorkgroupSize | %x = OpSpecConstant %uint 1 | %size = OpSpecConstantComposite %v3uint %x %uint_1 %uint_1",
        );
        assert_eq!(
            case.reject("{add_shared_memory_detour: {value_id: %uint_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Missing("a fixed workgroup size")
        );
    }

    #[test]
    fn a_livesafe_function_gets_no_slot() {
        let case = Case::new(
            "OpDecorate %index BuiltIn LocalInvocationIndex | %index = OpVariable %ptr_Input_uint Input
            ; needs %ptr_Workgroup_arr1_uint %ptr_Workgroup_uint | ; fact {function_is_livesafe_fact: {function_id: %f}}
            %f = OpFunction %void None %fn_void | %body = OpLabel | OpReturn | OpFunctionEnd",
        );
        let hazard = case.hazard(
            "{add_shared_memory_detour:
            {value_id: %uint_1, insert_before: at(%body, OpReturn, 0), fresh_ids: [%a, %b, %c, %d]}}",
        );
        assert_eq!(hazard.map(Hazard::phrase), Some("may be inlined and then called between the store and the load"));
    }

    #[test]
    fn shared_memory_is_limited() {
        let case = Case::new(
            "OpDecorate %index BuiltIn LocalInvocationIndex | %index = OpVariable %ptr_Input_uint Input | ; needs %ptr_Workgroup_arr1_uint %ptr_Workgroup_uint | %big = OpVariable %ptr_Workgroup_arr2048_uint Workgroup",
        );
        assert_eq!(case.hazard("{add_shared_memory_detour: {value_id: %uint_1, insert_before: at(%entry, OpReturn, 0), fresh_ids: [%a, %b, %c, %d]}}"), Some(Hazard::Vulkan(case.id("uint_1"), "needs too much shared memory")));
    }
}
