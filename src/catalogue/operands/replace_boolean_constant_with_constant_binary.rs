//! Replaces one use of `true` or `false` by a comparison of two constants that has that result.
//!
//! ```diff
//! + %holds = OpSLessThan %bool %int_n1 %int_3
//!   OpSelectionMerge %merge None
//! - OpBranchConditional %true %merge %other
//! + OpBranchConditional %holds %merge %other
//! # %other = OpLabel | OpBranch %merge | %merge = OpLabel
//! ```
//! ```json
//! {replace_boolean_constant_with_constant_binary: {id_use_descriptor: use(%true, at(%entry, OpBranchConditional, 0), 0),
//!   lhs_id: %int_n1, rhs_id: %int_3, opcode: OpSLessThan, fresh_id_for_binary_operation: %holds}}
//! ```

use super::rules::{MUST_STAY, float_value, is_dead, point_for, vulkan_hazard};
use crate::analysis::operands::may_replace_operand;
use crate::catalogue::prelude::*;

pub(crate) struct Plan {
    found: IdUse,
    at: Inst,
    op: Op,
    bool_type: Id,
}

impl Transformation for proto::TransformationReplaceBooleanConstantWithConstantBinary {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        cx.fresh(self.fresh_id_for_binary_operation)?;
        let (module, found) = (cx.module(), cx.find_use(&self.id_use_descriptor)?);
        let value = module.constant_bool(found.id).ok_or(Reject::NotA(found.id, "a boolean constant"))?;
        let rhs = cx.value_of_type(self.rhs_id, cx.type_of(self.lhs_id)?)?;
        let op = Op::from_u32(self.opcode).filter(|&op| compare(module, op, Id(self.lhs_id), rhs) == Some(value));
        let op = op.ok_or(Reject::NotA(found.id, "the result of that comparison"))?;
        require(may_replace_operand(module, found.inst, found.index, Id::NONE), Reject::Rule(found.id, MUST_STAY))?;
        let at = point_for(module, found);
        let at = module.prev(at).filter(|&prev| opcodes::is_merge(module.op(prev))).unwrap_or(at);
        require(module.can_insert_before(op, at), Reject::CannotInsert)?;
        Ok(Plan { found, at, op, bool_type: cx.type_of(found.id)? })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let module = cx.module();
        vulkan_hazard(module, plan.found, Id::NONE)?;
        if is_dead(cx, plan.found) {
            return Ok(());
        }
        [Id(self.lhs_id), Id(self.rhs_id)].into_iter().try_for_each(|id| {
            require(!cx.is_irrelevant(id), Hazard::Behaviour(id, "is irrelevant, so it may be replaced"))?;
            let is_subnormal = float_value(module, id).is_some_and(|(_, is_subnormal)| is_subnormal);
            require(!is_subnormal, Hazard::Behaviour(id, "may be flushed to zero"))
        })
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let result = Id(self.fresh_id_for_binary_operation);
        edit.ir.insert(Pos::Before(plan.at), plan.op, plan.bool_type, result, [self.lhs_id, self.rhs_id]);
        edit.ir.set_operand(plan.found.inst, plan.found.index, result);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id_for_binary_operation]
    }

    fn explain(&self) -> String {
        let (found, op) = (IdUseDescriptor::phrase(&self.id_use_descriptor), opcodes::name(self.opcode));
        format!("Replace the constant {found} by an {op} of %{} and %{}.", self.lhs_id, self.rhs_id)
    }
}

/// The comparisons for numbers of type `ty`, in groups of `<`, `<=`, `>` and `>=`.
#[rustfmt::skip]
pub(super) fn comparisons(module: &Module, ty: Id) -> &'static [Op] {
    use Op::*;
    match module.ty(ty) {
        Type::Int { width: 32 | 64, signed: true } => &[SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual],
        Type::Int { width: 32 | 64, signed: false } => &[ULessThan, ULessThanEqual, UGreaterThan, UGreaterThanEqual],
        Type::Float { width: 32 | 64 } => &[
            FOrdLessThan, FOrdLessThanEqual, FOrdGreaterThan, FOrdGreaterThanEqual,
            FUnordLessThan, FUnordLessThanEqual, FUnordGreaterThan, FUnordGreaterThanEqual,
        ],
        _ => &[],
    }
}

/// The result of `op`, if it is one of the [`comparisons`] and both operands are finite OpConstant of one type.
pub(super) fn compare(module: &Module, op: Op, lhs: Id, rhs: Id) -> Option<bool> {
    let position = comparisons(module, module.type_of(lhs)?).iter().position(|&known| known == op)?;
    let (a, b) = (module.constant_bits(lhs)?, module.constant_bits(rhs)?);
    let finite = |id| float_value(module, id).map(|(value, _)| value).filter(|value| value.is_finite());
    let order = match module.value_type(lhs) {
        // Flipping the sign bit orders two's complement numbers as unsigned ones.
        Type::Int { width, signed } => {
            let sign = u64::from(signed) << (width - 1);
            (a ^ sign).cmp(&(b ^ sign))
        }
        _ => finite(lhs)?.partial_cmp(&finite(rhs)?)?,
    };
    Some([order.is_lt(), order.is_le(), order.is_gt(), order.is_ge()][position % 4])
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "
        OpCapability Int64 | OpCapability Float64
        ; needs %int_n1 %int_1 %int_9 %long_n1 %long_1 %uint_1 %uint_4294967295 %float_n2 %float_0 %double_1 %double_2
        ; fact {id_is_irrelevant: {result_id: %int_9}}
        %infinity = OpConstant %float 0x1p+128 | %tiny = OpConstant %float 0x1p-149 | %spec = OpSpecConstant %int 5
        %v = OpVariable %ptr_Function_bool Function %true | %x = OpLogicalNot %bool %true | %y = OpLogicalNot %bool %x
        OpBranch %next | %next = OpLabel | %phi = OpPhi %bool %true %entry";
    const OPERAND: &str = "use(%true, at(%x, OpLogicalNot, 0), 0)";

    fn step(found: &str, comparison: &str) -> String {
        let [op, lhs, rhs] = comparison.split(' ').collect::<Vec<_>>()[..] else { panic!("three words") };
        format!(
            "{{replace_boolean_constant_with_constant_binary: {{id_use_descriptor: {found}, opcode: Op{op},
                lhs_id: %{lhs}, rhs_id: %{rhs}, fresh_id_for_binary_operation: %new}}}}"
        )
    }

    #[test]
    fn compares_signed_unsigned_and_float_numbers() {
        let case = Case::new(MODULE);
        for comparison in [
            "SLessThan int_n1 int_1",
            "SGreaterThanEqual long_1 long_n1",
            "UGreaterThan uint_4294967295 uint_1",
            "ULessThanEqual uint_1 uint_1",
            "FUnordLessThan float_n2 float_0",
            "FOrdGreaterThan double_2 double_1",
        ] {
            assert_eq!(case.hazard(&step(OPERAND, comparison)), None);
        }
    }

    #[test]
    fn rejects_a_comparison_that_is_not_known_to_give_the_constant() {
        let case = Case::new(MODULE);
        for comparison in [
            "SGreaterThan int_n1 int_1",
            "UGreaterThan int_n1 int_1",
            "IEqual int_1 int_1",
            "SLessThan int_1 spec",
            "FOrdLessThan float_0 infinity",
        ] {
            let wrong = Reject::NotA(case.id("true"), "the result of that comparison");
            assert_eq!(case.reject(&step(OPERAND, comparison)), wrong);
        }
        let reject = |found| case.reject(&step(found, "SLessThan int_n1 int_1"));
        assert_eq!(reject("use(%x, at(%y, OpLogicalNot, 0), 0)"), Reject::NotA(case.id("x"), "a boolean constant"));
        assert_eq!(reject("use(%true, at(%v, OpVariable, 0), 1)"), Reject::Rule(case.id("true"), MUST_STAY));
        let mixed = step(OPERAND, "SLessThan int_n1 uint_1");
        assert_eq!(case.reject(&mixed), Reject::WrongType(case.id("uint_1"), case.id("int")));
        assert_eq!(case.reject(&mixed.replace("%new", "%x")), Reject::NotFresh(case.id("x")));
    }

    #[test]
    fn the_comparison_for_a_phi_goes_in_the_predecessor() {
        let mut case = Case::new(MODULE);
        case.apply(&step("use(%true, at(%phi, OpPhi, 0), 0)", "SLessThan int_n1 int_1"));
        case.assert_has("%new = OpSLessThan %bool %int_n1 %int_1 | OpBranch %next");
    }

    #[test]
    fn neither_side_may_change() {
        let case = Case::new(MODULE);
        let hazard = |comparison| case.hazard(&step(OPERAND, comparison));
        let irrelevant = Hazard::Behaviour(case.id("int_9"), "is irrelevant, so it may be replaced");
        assert_eq!(hazard("SLessThan int_1 int_9"), Some(irrelevant));
        assert_eq!(
            hazard("FOrdLessThan float_0 tiny"),
            Some(Hazard::Behaviour(case.id("tiny"), "may be flushed to zero"))
        );
    }
}
