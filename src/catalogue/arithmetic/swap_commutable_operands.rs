//! Swaps the two operands of a commutative instruction.
//!
//! ```diff
//! - %sum = OpIAdd %int %int_1 %uint_2
//! + %sum = OpIAdd %int %uint_2 %int_1
//! ```
//! ```json
//! {swap_commutable_operands: {instruction_descriptor: at(%sum, OpIAdd, 0)}}
//! ```

use crate::catalogue::prelude::*;

#[rustfmt::skip]
const COMMUTATIVE: &[Op] = {
    use Op::*;
    &[
        IAdd, IMul, IAddCarry, UMulExtended, SMulExtended, BitwiseOr, BitwiseXor, BitwiseAnd, IEqual, INotEqual,
        FAdd, FMul, Dot, Ordered, Unordered, FOrdEqual, FUnordEqual, FOrdNotEqual, FUnordNotEqual,
        LogicalEqual, LogicalNotEqual, LogicalOr, LogicalAnd, PtrEqual, PtrNotEqual,
    ]
};

impl Transformation for proto::TransformationSwapCommutableOperands {
    type Plan = Inst;

    fn check(&self, cx: &Context) -> Result<Inst, Reject> {
        let inst = cx.find(&self.instruction_descriptor)?;
        require(COMMUTATIVE.contains(&cx.module().op(inst)), Reject::Malformed("the instruction is not commutative"))?;
        Ok(inst)
    }

    fn apply(&self, inst: Inst, edit: &mut Edit) {
        let swapped = [1, 0].map(|index| edit.ir.operand(inst, index));
        edit.ir.set_operands(inst, swapped);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Swap the operands of {}.", InstructionDescriptor::phrase(&self.instruction_descriptor))
    }
}

pub(super) const PASS: Pass =
    Pass::new("swap_commutable_operands", "Swap the operands of commutative instructions", attempt).weight(7);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let inst = fuzz.pick_inst(COMMUTATIVE, |inst| module.operand(inst, 0) != module.operand(inst, 1))?;
    fuzz.commit(proto::TransformationSwapCommutableOperands { instruction_descriptor: fuzz.describe(inst) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subtraction_is_not_swapped() {
        let case = Case::new("%difference = OpISub %int %int_1 %int_2");
        let step = "{swap_commutable_operands: {instruction_descriptor: at(%difference, OpISub, 0)}}";
        assert_eq!(case.reject(step), Reject::Malformed("the instruction is not commutative"));
    }
}
