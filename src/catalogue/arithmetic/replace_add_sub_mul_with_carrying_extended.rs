//! Computes an unsigned sum or difference with its carry, or any integer product at double width, and takes the low
//! half. The result keeps its id, but loses its name and decorations.
//!
//! ```diff
//!   %pair = OpTypeStruct %uint %uint
//! - %sum = OpIAdd %uint %uint_1 %uint_2
//! + %both = OpIAddCarry %pair %uint_1 %uint_2
//! + %sum = OpCompositeExtract %uint %both 0
//! ```
//! ```json
//! {replace_add_sub_mul_with_carrying_extended: {struct_fresh_id: %both, result_id: %sum}}
//! ```

use crate::catalogue::prelude::*;

pub(crate) struct Plan {
    inst: Inst,
    op: Op,
    pair_type: Id,
}

/// The opcode that gives both halves of `inst`, whose operands must have the type of its result.
fn extended(module: &Module, inst: Inst) -> Option<Op> {
    let ty = module.result_type(inst);
    let Type::Int { signed, .. } = module.ty(module.lanes(ty).0) else { return None };
    let op = match (module.op(inst), signed) {
        (Op::IAdd, false) => Op::IAddCarry,
        (Op::ISub, false) => Op::ISubBorrow,
        (Op::IMul, false) => Op::UMulExtended,
        (Op::IMul, true) => Op::SMulExtended,
        _ => return None,
    };
    let is_uniform = module.id_operands(inst).all(|(_, id)| module.type_of(id) == Some(ty));
    (is_uniform && module.block_of(inst).is_some()).then_some(op)
}

/// Losing a promise not to wrap, or a ban on fusing integers, changes nothing.
fn has_weighty_decoration(module: &Module, id: Id) -> bool {
    let light = [Decoration::NoSignedWrap, Decoration::NoUnsignedWrap, Decoration::NoContraction];
    module.decorations(id).any(|found| !light.iter().any(|&decoration| found.is(decoration)))
}

impl Transformation for proto::TransformationReplaceAddSubMulWithCarryingExtended {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        cx.fresh(self.struct_fresh_id)?;
        let (module, inst) = (cx.module(), cx.def(self.result_id)?);
        let op = extended(module, inst).ok_or(Reject::Rule(Id(self.result_id), "has no extended form"))?;
        let pair_type = module.find_type(Op::TypeStruct, &[module.result_type(inst).0; 2]);
        Ok(Plan { inst, op, pair_type: pair_type.ok_or(Reject::Missing("a struct of the two halves"))? })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let (module, id) = (cx.module(), Id(self.result_id));
        let is_interface = module.holds(plan.pair_type).intersects(Holds::BLOCK | Holds::BUILT_IN);
        require(!is_interface, Hazard::Vulkan(plan.pair_type, "is an interface block"))?;
        let is_relaxed = module.decorations(plan.pair_type).any(|found| found.is(Decoration::RelaxedPrecision));
        require(!is_relaxed, Hazard::Behaviour(plan.pair_type, "has relaxed precision"))?;
        require(
            !has_weighty_decoration(module, id) || cx.is_irrelevant(id),
            Hazard::Behaviour(id, "would lose a decoration"),
        )
    }

    fn apply(&self, Plan { inst, op, pair_type }: Plan, edit: &mut Edit) {
        let operands = [0, 1].map(|index| edit.ir.operand(inst, index));
        edit.ir.insert(Pos::Before(inst), op, pair_type, Id(self.struct_fresh_id), operands);
        edit.ir.remove_notes(Id(self.result_id));
        edit.ir.rewrite(inst, Op::CompositeExtract, [self.struct_fresh_id, 0]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.struct_fresh_id]
    }

    fn explain(&self) -> String {
        format!("Compute %{} as the low half of the extended operation %{}.", self.result_id, self.struct_fresh_id)
    }
}

pub(super) const PASS: Pass = Pass::new(
    "replace_adds_subs_muls_with_carrying_extended",
    "Do integer arithmetic with its carry or high half",
    attempt,
)
.burst(5)
.then(&["add_composite_extract"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let inst = fuzz.pick_inst(&[Op::IAdd, Op::ISub, Op::IMul], |inst| {
        extended(module, inst).is_some() && !has_weighty_decoration(module, module.result(inst))
    })?;
    let (result_id, ty) = (module.result(inst).0, module.result_type(inst));
    module.find_type(Op::TypeStruct, &[ty.0; 2]).or_else(|| fuzz.ensure_struct_type(&[ty; 2]))?;
    fuzz.commit(proto::TransformationReplaceAddSubMulWithCarryingExtended {
        struct_fresh_id: fuzz.fresh_id(),
        result_id,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: &str = "{replace_add_sub_mul_with_carrying_extended: {struct_fresh_id: %both, result_id: %x}}";

    #[test]
    fn needs_one_type_throughout_and_its_pair() {
        for code in [
            "OpIAdd %int %int_1 %int_1",
            "OpIMul %uint %uint_1 %int_1",
            "OpIMul %int %uint_1 %uint_1",
            "OpUDiv %uint %uint_1 %uint_1",
        ] {
            let case = Case::new(&format!("%x = {code}"));
            assert_eq!(case.reject(STEP), Reject::Rule(case.id("x"), "has no extended form"));
        }
        assert_eq!(
            Case::new("%x = OpISub %uint %uint_1 %uint_1").reject(STEP),
            Reject::Missing("a struct of the two halves")
        );
    }

    #[test]
    fn a_signed_product_keeps_its_precision() {
        let case = |more: &str| {
            Case::new(&format!(
                "{more} | %pair = OpTypeStruct %v2int %v2int | %x = OpIMul %v2int %null_v2int %null_v2int"
            ))
        };
        case("").apply(STEP).assert_has("%both = OpSMulExtended %pair %null_v2int %null_v2int");
        let hazard = |more| case(more).hazard(STEP).map(Hazard::phrase);
        assert_eq!(hazard("OpDecorate %x RelaxedPrecision"), Some("would lose a decoration"));
        assert_eq!(hazard("OpMemberDecorate %pair 0 RelaxedPrecision"), Some("has relaxed precision"));
    }
}
