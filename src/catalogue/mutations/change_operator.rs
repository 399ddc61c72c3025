//! Gives a computation another opcode that takes the same operands. It changes behaviour, so it is made only under
//! `--allow-behaviour-change`, and never where the result flows into the exit test of a loop.
//!
//! ```diff
//! - %x = OpIAdd %int %int_1 %int_2
//! + %x = OpSMod %int %int_1 %int_2
//! ```
//! ```json
//! {change_operator: {result_id: %x, opcode: OpSMod}}
//! ```

use super::influence::hazard_of_changing;
use crate::catalogue::prelude::*;

/// The opcodes of each group have the same rules for their operands and result.
#[rustfmt::skip]
const GROUPS: [&[Op]; 12] = {
    use Op::*;
    [
        &[IAdd, ISub, IMul, SDiv, SRem, SMod, BitwiseOr, BitwiseXor, BitwiseAnd],
        &[UDiv, UMod],
        &[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic],
        &[SNegate, Not],
        &[FAdd, FSub, FMul, FDiv, FRem, FMod],
        &[
            IEqual, INotEqual, ULessThan, SLessThan, UGreaterThan, SGreaterThan, ULessThanEqual, SLessThanEqual,
            UGreaterThanEqual, SGreaterThanEqual,
        ],
        &[
            FOrdEqual, FUnordEqual, FOrdNotEqual, FUnordNotEqual, FOrdLessThan, FUnordLessThan, FOrdGreaterThan,
            FUnordGreaterThan, FOrdLessThanEqual, FUnordLessThanEqual, FOrdGreaterThanEqual, FUnordGreaterThanEqual,
        ],
        &[LogicalEqual, LogicalNotEqual, LogicalOr, LogicalAnd],
        &[Any, All],
        &[IsNan, IsInf],
        &[ConvertSToF, ConvertUToF],
        &[DPdx, DPdy, Fwidth],
    ]
};

/// The opcodes that `inst` can take, its own among them. Decorations such as NoSignedWrap tie it to the one it has.
fn alternatives(m: &Module, inst: Inst) -> Option<&'static [Op]> {
    let group = GROUPS.into_iter().find(|group| group.contains(&m.op(inst)))?;
    let is_free = m.decorations(m.result(inst)).all(|found| found.is(Decoration::RelaxedPrecision));
    (is_free && m.is_plain_data(m.result_type(inst))).then_some(group)
}

impl Transformation for proto::TransformationChangeOperator {
    type Plan = (Inst, Op);

    fn check(&self, cx: &Context) -> Result<(Inst, Op), Reject> {
        let (id, inst) = (Id(self.result_id), cx.def(self.result_id)?);
        let group = alternatives(cx.module(), inst).ok_or(Reject::Rule(id, "can have no other opcode"))?;
        let op = group.iter().find(|&&op| op as u32 == self.opcode);
        op.map(|&op| (inst, op)).ok_or(Reject::Rule(id, "has operands that the opcode may not take"))
    }

    fn hazard(&self, &(inst, _): &(Inst, Op), cx: &Context) -> Result<(), Hazard> {
        Err(hazard_of_changing(cx, inst))
    }

    fn apply(&self, (inst, op): (Inst, Op), edit: &mut Edit) {
        let operands = edit.ir.operands(inst).to_vec();
        edit.ir.rewrite(inst, op, operands);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Compute %{} with {}, which may give another result.", self.result_id, opcodes::name(self.opcode))
    }
}

pub(super) const PASS: Pass =
    Pass::new("change_operators", "Give a computation another opcode", attempt).changing_behaviour();

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let inst = fuzz.pick_inst(&GROUPS.concat(), |inst| alternatives(m, inst).is_some())?;
    let op = fuzz.random.pick_from(alternatives(m, inst)?.iter().filter(|&&op| op != m.op(inst)))?;
    fuzz.commit(proto::TransformationChangeOperator { result_id: m.result(inst).0, opcode: *op as u32 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(name: &str, op: &str) -> String {
        format!("{{change_operator: {{result_id: %{name}, opcode: Op{op}}}}}")
    }

    #[test]
    fn rejects_an_opcode_with_other_rules_and_a_result_that_may_not_wrap() {
        let case = Case::new(
            "; version 1.4 | %x = OpIAdd %int %int_1 %int_2 | %y = OpIAdd %int %x %x | OpDecorate %y NoSignedWrap",
        );
        assert_eq!(
            case.reject(&step("x", "UDiv")),
            Reject::Rule(case.id("x"), "has operands that the opcode may not take")
        );
        assert_eq!(case.reject(&step("y", "SDiv")), Reject::Rule(case.id("y"), "can have no other opcode"));
    }

    #[test]
    fn operands_of_mixed_signedness_suit_their_whole_group() {
        let case = Case::new("%x = OpIAdd %uint %int_1 %uint_2 | %y = OpIEqual %bool %int_1 %x");
        for name in ["x", "y"] {
            for op in alternatives(case.module(), case.inst(name)).unwrap() {
                assert_eq!(case.hazard(&step(name, &format!("{op:?}"))), Some(Hazard::Deliberate));
            }
        }
    }
}
