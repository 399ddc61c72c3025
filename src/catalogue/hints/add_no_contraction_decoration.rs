//! Forbids fusing an arithmetic or logical instruction with others. That can change the bits of a float, so fuzzing
//! decorates a float that matters only under `--inexact-floats`.
//!
//! ```diff
//! + OpDecorate %sum NoContraction
//!   %sum = OpIAdd %int %int_1 %int_2
//! ```
//! ```json
//! {add_no_contraction_decoration: {result_id: %sum}}
//! ```

use spirv::ExecutionMode;

use crate::catalogue::prelude::*;

fn is_arithmetic(op: Op) -> bool {
    (Op::SNegate..=Op::LogicalNot).contains(&op)
}

impl Transformation for proto::TransformationAddNoContractionDecoration {
    type Plan = Inst;

    fn check(&self, cx: &Context) -> Result<Inst, Reject> {
        let (module, id, inst) = (cx.module(), Id(self.result_id), cx.def(self.result_id)?);
        require(is_arithmetic(module.op(inst)), Reject::NotA(id, "the result of arithmetic"))?;
        require(
            !module.has_decoration(id, Decoration::NoContraction),
            Reject::Rule(id, "has that decoration already"),
        )?;
        let has_mode = module.has_decoration(id, Decoration::FPFastMathMode)
            || module.has_execution_mode(ExecutionMode::FPFastMathDefault);
        require(!has_mode, Reject::Rule(id, "has a fast math mode")).map(|()| inst)
    }

    fn hazard(&self, &inst: &Inst, cx: &Context) -> Result<(), Hazard> {
        let (module, id) = (cx.module(), Id(self.result_id));
        let component = module.type_of(module.operand(inst, 0)).map(|ty| module.ty(module.lanes(ty).0));
        require(
            matches!(component, Some(Type::Int { .. } | Type::Bool)) || cx.is_irrelevant(id),
            Hazard::InexactFloat(id),
        )
    }

    fn spell(&self, _: &Inst, spelling: &mut Spelling) {
        spelling.decoration(Decoration::NoContraction, &[]);
    }

    fn apply(&self, _: Inst, edit: &mut Edit) {
        edit.ir.decorate(Id(self.result_id), Decoration::NoContraction, &[]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Decorate %{} with NoContraction.", self.result_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_no_contraction_decorations", "Forbid the fusing of arithmetic", attempt).weight(4).burst(4);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let inst = fuzz.pick_any_inst(|inst| is_arithmetic(fuzz.module().op(inst)))?;
    fuzz.commit(proto::TransformationAddNoContractionDecoration { result_id: fuzz.module().result(inst).0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: &str = "{add_no_contraction_decoration: {result_id: %sum}}";

    fn case(more: &str) -> Case {
        Case::new(&format!("{more} | %sum = OpFAdd %float %float_1 %float_2"))
    }

    #[test]
    fn rejects_other_instructions_and_other_float_controls() {
        let reason = |more: &str| case(more).reject(STEP).to_string().split_once(' ').unwrap().1.to_owned();
        let plain = case("");
        assert_eq!(
            plain.reject(&STEP.replace("%sum", "%main")),
            Reject::NotA(plain.id("main"), "the result of arithmetic")
        );
        assert_eq!(reason("OpDecorate %sum NoContraction"), "has that decoration already");
        let controls = "OpCapability FloatControls2 | OpExtension \"SPV_KHR_float_controls2\"";
        for mode in ["OpDecorate %sum FPFastMathMode NSZ", "OpExecutionModeId %main FPFastMathDefault %float %uint_0"] {
            assert_eq!(reason(&format!("{controls} | {mode}")), "has a fast math mode");
        }
    }

    #[test]
    fn a_float_that_matters_may_change() {
        let live = case("");
        assert_eq!(live.hazard(STEP), Some(Hazard::InexactFloat(live.id("sum"))));
        assert_eq!(case("; fact {id_is_irrelevant: {result_id: %sum}}").hazard(STEP), None);
    }
}
