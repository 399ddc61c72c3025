//! Does an integer addition, subtraction or bitwise operation again, with relaxed atomics on the invocation's own slot
//! of a new Workgroup array.
//!
//! ```diff
//! # OpDecorate %index BuiltIn LocalInvocationIndex | %index = OpVariable %ptr_Input_uint Input
//! # ; needs %ptr_Workgroup_arr1_uint %ptr_Workgroup_uint
//! + %slots = OpVariable %ptr_Workgroup_arr1_uint Workgroup
//!   %x = OpIAdd %uint %uint_5 %uint_7
//! + %lane = OpLoad %uint %index
//! + %slot = OpAccessChain %ptr_Workgroup_uint %slots %lane
//! + OpAtomicStore %slot %uint_2 %uint_0 %uint_5
//! + %old = OpAtomicIAdd %uint %slot %uint_2 %uint_0 %uint_7
//! + %same = OpAtomicLoad %uint %slot %uint_2 %uint_0
//! ```
//! ```json
//! {add_atomic_arithmetic: {value_id: %x, insert_before: at(%entry, OpReturn, 0),
//! fresh_ids: [%slots, %lane, %slot, %old, %same]}}
//! ```

use spirv::Scope;

use super::slot::{is_compute, own_slot};
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Detour, Draft, Stop, detour_recipe, is_word};

detour_recipe!(TransformationAddAtomicArithmetic, "with atomics on shared memory");

const OPS: [Op; 5] = [Op::IAdd, Op::ISub, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor];

impl proto::TransformationAddAtomicArithmetic {
    fn route(&self, draft: &mut Draft, from: Detour) -> Result<Id, Stop> {
        let (op, [first, second]) = from.operation(draft, &OPS)?;
        let atomic = match op {
            Op::IAdd => Op::AtomicIAdd,
            Op::ISub => Op::AtomicISub,
            Op::BitwiseAnd => Op::AtomicAnd,
            Op::BitwiseOr => Op::AtomicOr,
            _ => Op::AtomicXor,
        };
        let (slot, scope, relaxed) = (own_slot(draft, from)?, draft.uint(Scope::Workgroup as u32)?, draft.uint(0)?);
        draft.effect(Op::AtomicStore, &[slot, scope, relaxed, first]);
        draft.op(atomic, from.ty, &[slot, scope, relaxed, second]);
        Ok(draft.op(Op::AtomicLoad, from.ty, &[slot, scope, relaxed]))
    }
}

pub(super) const PASS: Pass = Pass::new("add_atomic_arithmetic", "Redo an integer operation with atomics", attempt)
    .weight(6)
    .burst(2)
    .then(&["respell_atomics", "strengthen_atomics"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    is_compute(fuzz)?;
    let site = fuzz.pick_detour_site_after(&OPS, |id| is_word(fuzz.module(), id))?;
    fuzz.commit_detour(site, |value_id, insert_before| proto::TransformationAddAtomicArithmetic {
        value_id,
        insert_before,
        fresh_ids: Vec::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needs_an_operation_on_relevant_operands() {
        let case = Case::new(
            "%x = OpIMul %int %int_1 %int_2 | %y = OpIAdd %int %int_1 %int_2 | ; fact {id_is_irrelevant: {result_id: %int_2}}",
        );
        assert_eq!(
            case.reject("{add_atomic_arithmetic: {value_id: %x, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Rule(case.id("x"), "is not the result of a suitable operation")
        );
        assert_eq!(
            case.reject("{add_atomic_arithmetic: {value_id: %y, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Rule(case.id("int_2"), "can have no synonym")
        );
    }
}
