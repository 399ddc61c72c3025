//! Declares a constant that is computed from other constants when the pipeline is created.
//!
//! ```diff
//! + %sum = OpSpecConstantOp %int IAdd %int_1 %int_2
//! ```
//! ```json
//! {add_spec_constant_op: {fresh_id: %sum, type_id: %int, opcode: OpIAdd,
//!   operand: [{operand_type: 1, operand_data: [%int_1]}, {operand_type: 1, operand_data: [%int_2]}]}}
//! ```

use crate::catalogue::prelude::*;
use crate::ir::is_valid_spec_op;

impl Transformation for proto::TransformationAddSpecConstantOp {
    /// The opcode and its operands.
    type Plan = Vec<u32>;

    fn check(&self, cx: &Context) -> Result<Vec<u32>, Reject> {
        let id = cx.fresh(self.fresh_id)?;
        let operands = self.operand.iter().flat_map(|operand| operand.operand_data.iter().copied());
        let words: Vec<u32> = std::iter::once(self.opcode).chain(operands).collect();
        let is_valid = Op::from_u32(self.opcode)
            .is_some_and(|op| is_valid_spec_op(cx.module(), Id(self.type_id), op, &words[1..]));
        require(is_valid, Reject::Rule(id, "is not a permitted operation on constants of the right types"))?;
        Ok(words)
    }

    fn spell(&self, words: &Vec<u32>, spelling: &mut Spelling) {
        spelling.inst(Op::SpecConstantOp, words);
    }

    fn apply(&self, words: Vec<u32>, edit: &mut Edit) {
        edit.ir.declare(Op::SpecConstantOp, Id(self.type_id), Id(self.fresh_id), words);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let op = Op::from_u32(self.opcode).map_or("an unknown opcode".into(), |op| format!("Op{op:?}"));
        format!("Declare %{} as the constant of type %{} that {op} computes.", self.fresh_id, self.type_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(ty: &str, op: &str, words: &str) -> String {
        let operand = format!("[{{operand_data: [{words}]}}]");
        format!("{{add_spec_constant_op: {{fresh_id: %new, type_id: {ty}, opcode: {op}, operand: {operand}}}}}")
    }

    #[test]
    fn only_permitted_well_typed_operations_on_constants_apply() {
        let mut case = Case::new("%local = OpCopyObject %int %int_1 | ; needs %float_1 %null_v2int %bool");
        let refusal = Reject::Rule(case.id("new"), "is not a permitted operation on constants of the right types");
        for (ty, op, words) in [
            ("%float", "OpFAdd", "%float_1, %float_1"),
            ("%int", "OpIAdd", "%int_1, %float_1"),
            ("%int", "OpIAdd", "%int_1, %local"),
            ("%int", "OpIAdd", "%int_1"),
            ("%int_1", "OpIAdd", "%int_1, %int_1"),
            ("%int", "OpCompositeExtract", "%null_v2int, 2"),
            ("%int", "70000", ""),
        ] {
            assert_eq!(case.reject(&step(ty, op, words)), refusal, "{op} {words}");
        }
        case.apply(&step("%int", "OpCompositeExtract", "%null_v2int, 1"));
        assert_eq!(case.reject(&step("%bool", "OpIEqual", "%int_1, %int_1")), Reject::NotFresh(case.id("new")));
    }
}
