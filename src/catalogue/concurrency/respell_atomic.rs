//! Turns an atomic increment or decrement into an addition or subtraction of 1, or back; or turns an atomic addition
//! into a subtraction of the negated value, or the reverse.
//!
//! ```diff
//! # %counter = OpVariable %ptr_Workgroup_uint Workgroup | OpStore %counter %uint_9
//! - %old = OpAtomicISub %uint %counter %uint_2 %uint_0 %uint_5
//! + %negated = OpSNegate %uint %uint_5
//! + %old = OpAtomicIAdd %uint %counter %uint_2 %uint_0 %negated
//! # %now = OpLoad %uint %counter
//! ```
//! ```json
//! {respell_atomic: {result_id: %old, fresh_ids: [%negated]}}
//! ```

use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, with_fresh_ids};

const OPS: [Op; 4] = [Op::AtomicIIncrement, Op::AtomicIDecrement, Op::AtomicIAdd, Op::AtomicISub];

impl Recipe for proto::TransformationRespellAtomic {
    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let (m, inst) = (draft.m, draft.cx.def(self.result_id)?);
        require(OPS.contains(&m.op(inst)), Reject::NotA(Id(self.result_id), "an atomic addition or subtraction"))?;
        let (ty, [pointer, scope, semantics, value]) =
            (m.result_type(inst), [0, 1, 2, 3].map(|index| m.operand(inst, index)));
        let adds = matches!(m.op(inst), Op::AtomicIIncrement | Op::AtomicIAdd);
        let operation = |adds| if adds { Op::AtomicIAdd } else { Op::AtomicISub };
        if !value.is_some() {
            let one = draft.scalar(ty, 1_u32)?;
            draft.rewrite(inst, operation(adds), &[pointer, scope, semantics, one]);
        } else if m.constant_int(value) == Some(1) {
            draft.rewrite(
                inst,
                if adds { Op::AtomicIIncrement } else { Op::AtomicIDecrement },
                &[pointer, scope, semantics],
            );
        } else {
            draft.before(inst);
            let negated = draft.op(Op::SNegate, ty, &[value]);
            draft.rewrite(inst, operation(!adds), &[pointer, scope, semantics, negated]);
        }
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        format!("Spell the atomic %{} with another opcode.", self.result_id)
    }
}

pub(super) const PASS: Pass = Pass::new("respell_atomics", "Spell an atomic addition another way", attempt).burst(2);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let result_id = fuzz.module().result(fuzz.pick_inst(&OPS, |_| true)?).0;
    fuzz.commit_recipe(proto::TransformationRespellAtomic { result_id, fresh_ids: Vec::new() }).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_other_instructions() {
        let case = Case::new("; needs %int_1");
        assert_eq!(
            case.reject("{respell_atomic: {result_id: %int_1}}"),
            Reject::NotA(case.id("int_1"), "an atomic addition or subtraction")
        );
    }

    #[test]
    fn a_decrement_becomes_a_subtraction_of_one_and_back() {
        let mut case = Case::new(
            "%counter = OpVariable %ptr_Workgroup_uint Workgroup | ; needs %uint_1 | %old = OpAtomicIDecrement %uint %counter %uint_2 %uint_0",
        );
        case.apply("{respell_atomic: {result_id: %old}}")
            .assert_has("%old = OpAtomicISub %uint %counter %uint_2 %uint_0 %uint_1");
        case.apply("{respell_atomic: {result_id: %old}}")
            .assert_has("%old = OpAtomicIDecrement %uint %counter %uint_2 %uint_0");
    }
}
