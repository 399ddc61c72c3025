//! Computes the opposite comparison and negates it. Ordered and unordered forms swap, so a NaN gives the same answer.
//!
//! ```diff
//! - %less = OpFOrdLessThan %bool %float_1 %float_2
//! + %opposite = OpFUnordGreaterThanEqual %bool %float_1 %float_2
//! + %less = OpLogicalNot %bool %opposite
//! ```
//! ```json
//! {invert_comparison_operator: {operator_id: %less, fresh_id: %opposite}}
//! ```

use crate::catalogue::prelude::*;

/// Each pair is true for exactly the opposite inputs.
const OPPOSITES: &[[Op; 2]] = {
    use Op::*;
    &[
        [IEqual, INotEqual],
        [SLessThan, SGreaterThanEqual],
        [SGreaterThan, SLessThanEqual],
        [ULessThan, UGreaterThanEqual],
        [UGreaterThan, ULessThanEqual],
        [FOrdEqual, FUnordNotEqual],
        [FOrdNotEqual, FUnordEqual],
        [FOrdLessThan, FUnordGreaterThanEqual],
        [FOrdGreaterThan, FUnordLessThanEqual],
        [FOrdLessThanEqual, FUnordGreaterThan],
        [FOrdGreaterThanEqual, FUnordLessThan],
    ]
};

impl Transformation for proto::TransformationInvertComparisonOperator {
    /// The comparison, and its opposite opcode.
    type Plan = (Inst, Op);

    fn check(&self, cx: &Context) -> Result<(Inst, Op), Reject> {
        cx.fresh(self.fresh_id)?;
        let (module, inst, ops) = (cx.module(), cx.def(self.operator_id)?, OPPOSITES.as_flattened());
        let position = ops.iter().position(|&op| op == module.op(inst)).filter(|_| module.block_of(inst).is_some());
        Ok((inst, ops[position.ok_or(Reject::NotA(Id(self.operator_id), "a comparison"))? ^ 1]))
    }

    fn hazard(&self, _: &(Inst, Op), cx: &Context) -> Result<(), Hazard> {
        let id = Id(self.operator_id);
        require(!cx.module().is_decorated(id), Hazard::Behaviour(id, "has a decoration that the comparison would lose"))
    }

    fn apply(&self, (inst, opposite): (Inst, Op), edit: &mut Edit) {
        let (ty, operands) = (edit.ir.result_type(inst), [0, 1].map(|index| edit.ir.operand(inst, index)));
        edit.ir.set_result(inst, Id(self.fresh_id));
        edit.ir.rewrite(inst, opposite, operands);
        edit.ir.insert(Pos::After(inst), Op::LogicalNot, ty, Id(self.operator_id), [self.fresh_id]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Compute %{} as the negation of the opposite comparison %{}.", self.operator_id, self.fresh_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("invert_comparison_operators", "Write comparisons as the negation of their opposite", attempt)
        .weight(8)
        .burst(4);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let operator_id = fuzz.module().result(fuzz.pick_inst(OPPOSITES.as_flattened(), |_| true)?).0;
    fuzz.commit(proto::TransformationInvertComparisonOperator { operator_id, fresh_id: fuzz.fresh_id() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needs_a_comparison_whose_decorations_can_stay_behind() {
        let case = Case::new("OpDecorate %less RelaxedPrecision | %less = OpSLessThan %bool %int_1 %int_2");
        let step =
            |id: &str, fresh: &str| format!("{{invert_comparison_operator: {{operator_id: {id}, fresh_id: {fresh}}}}}");
        assert_eq!(case.reject(&step("%less", "%less")), Reject::NotFresh(case.id("less")));
        assert_eq!(case.reject(&step("%int_1", "%new")), Reject::NotA(case.id("int_1"), "a comparison"));
        assert!(matches!(case.hazard(&step("%less", "%new")), Some(Hazard::Behaviour(..))));
    }

    #[test]
    fn each_pair_disagrees_on_every_ordering() {
        // What an opcode's name says of a less, equal, greater and unordered pair of operands.
        let truth = |op: Op| {
            let name = format!("{op:?}");
            let differs = name.contains("NotEqual");
            let holds = [
                name.contains("Less") || differs,
                name.ends_with("Equal") && !differs,
                name.contains("Greater") || differs,
            ];
            (name.chars().next(), holds, name.starts_with('F').then(|| name.contains("Unord")))
        };
        for &[one, other] in OPPOSITES {
            let (family, holds, unordered) = truth(one);
            assert_eq!(truth(other), (family, holds.map(|holds| !holds), unordered.map(|holds| !holds)));
        }
    }
}
