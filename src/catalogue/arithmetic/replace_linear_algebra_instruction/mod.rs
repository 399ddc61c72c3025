//! Spells out a transposition, or a product of vectors and matrices, one scalar at a time. A driver may round or fuse
//! a product in its own way, so fuzzing replaces one that matters only under `--inexact-floats`.
//!
//! ```diff
//! # %v = OpCompositeConstruct %v2float %float_1 %float_2
//! - %scaled = OpVectorTimesScalar %v2float %v %float_3
//! + %x = OpCompositeExtract %float %v 0
//! + %x3 = OpFMul %float %x %float_3
//! + %y = OpCompositeExtract %float %v 1
//! + %y3 = OpFMul %float %y %float_3
//! + %scaled = OpCompositeConstruct %v2float %x3 %y3
//! ```
//! ```json
//! {replace_linear_algebra_instruction: {fresh_ids: [%x, %x3, %y, %y3],
//!   instruction_descriptor: at(%scaled, OpVectorTimesScalar, 0)}}
//! ```

mod expansion;

use crate::catalogue::prelude::*;
use expansion::Expansion;

impl Transformation for proto::TransformationReplaceLinearAlgebraInstruction {
    type Plan = (Inst, Expansion);

    fn check(&self, cx: &Context) -> Result<Self::Plan, Reject> {
        let inst = cx.find(&self.instruction_descriptor)?;
        let expansion = Expansion::of(cx.module(), inst, &self.fresh_ids);
        let expansion = expansion.ok_or(Reject::Malformed("the instruction is not linear algebra on floats"))?;
        let fits = expansion.helpers.len() == self.fresh_ids.len();
        require(fits, Reject::Rule(cx.module().result(inst), "needs another number of fresh ids"))?;
        cx.all_fresh(&self.fresh_ids).map(|()| (inst, expansion))
    }

    fn hazard(&self, &(inst, _): &Self::Plan, cx: &Context) -> Result<(), Hazard> {
        require(is_exact(cx, inst), Hazard::InexactFloat(cx.module().result(inst)))
    }

    fn apply(&self, (inst, expansion): Self::Plan, edit: &mut Edit) {
        for (helper, &id) in expansion.helpers.into_iter().zip(&self.fresh_ids) {
            edit.ir.insert(Pos::Before(inst), helper.op, helper.ty, Id(id), helper.operands);
        }
        edit.ir.rewrite(inst, expansion.last.op, expansion.last.operands);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        self.fresh_ids.clone()
    }

    fn explain(&self) -> String {
        format!("Spell out {} one scalar at a time.", InstructionDescriptor::phrase(&self.instruction_descriptor))
    }
}

fn is_exact(cx: &Context, inst: Inst) -> bool {
    cx.module().op(inst) == Op::Transpose || cx.is_irrelevant(cx.module().result(inst))
}

pub(super) const PASS: Pass =
    Pass::new("replace_linear_algebra_instructions", "Spell out vector and matrix operations in scalars", attempt)
        .burst(2)
        .then(&["make_vector_operations_dynamic", "permute_instructions"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    use Op::*;
    let ops = [
        VectorTimesScalar,
        MatrixTimesScalar,
        VectorTimesMatrix,
        MatrixTimesVector,
        MatrixTimesMatrix,
        OuterProduct,
        Dot,
        Transpose,
    ];
    // Transpositions are always exact, and too rare to be drawn among the products.
    let inst = fuzz.pick_inst(&ops, |inst| fuzz.rules().inexact_floats || is_exact(fuzz, inst));
    let inst = inst.or_else(|| fuzz.pick_inst(&[Transpose], |_| true))?;
    let count = Expansion::of(fuzz.module(), inst, &[])?.helpers.len();
    fuzz.afford(fuzz.module().func_of(inst), count)?;
    fuzz.commit(proto::TransformationReplaceLinearAlgebraInstruction {
        fresh_ids: fuzz.fresh_ids(count),
        instruction_descriptor: fuzz.describe(inst),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(op: &str, ids: impl Iterator<Item = u32>) -> String {
        let ids: Vec<u32> = ids.collect();
        format!(
            "{{replace_linear_algebra_instruction: {{fresh_ids: {ids:?}, instruction_descriptor: at(%x, {op}, 0)}}}}"
        )
    }

    #[test]
    fn needs_linear_algebra_and_exactly_its_fresh_ids() {
        let case = Case::new("%x = OpDot %float %null_v2float %null_v2float");
        assert_eq!(
            case.reject(&step("OpReturn", 0..0)),
            Reject::Malformed("the instruction is not linear algebra on floats")
        );
        assert_eq!(
            case.reject(&step("OpDot", 100..105)),
            Reject::Rule(case.id("x"), "needs another number of fresh ids")
        );
        assert_eq!(case.reject(&step("OpDot", (100..105).chain([100]))), Reject::NotFresh(Id(100)));
    }

    /// The scalars of `id`, column by column.
    fn evaluate(module: &Module, id: Id) -> Vec<f32> {
        let inst = module.def(id).unwrap();
        let operand = |index| evaluate(module, module.operand(inst, index));
        match module.op(inst) {
            Op::Constant => vec![f32::from_bits(module.operands(inst)[0])],
            Op::FAdd => vec![operand(0)[0] + operand(1)[0]],
            Op::FMul => vec![operand(0)[0] * operand(1)[0]],
            Op::CompositeExtract => {
                let size = module.scalar_count(module.result_type(inst)) as usize;
                operand(0).chunks(size).nth(module.operands(inst)[1] as usize).unwrap().to_vec()
            }
            Op::CompositeConstruct | Op::ConstantComposite => {
                (0..module.operands(inst).len()).flat_map(operand).collect()
            }
            other => panic!("{other:?} is left"),
        }
    }

    #[test]
    fn each_form_computes_the_same_numbers_and_only_a_transposition_is_exact() {
        let constants = "%u = OpConstantComposite %v2float %float_1 %float_2
            %v = OpConstantComposite %v3float %float_1 %float_2 %float_3 | %w = OpConstantComposite %v3float %float_4 %float_5 %float_6
            %m = OpConstantComposite %mat2v3float %v %w | %t = OpConstantComposite %v2float %float_3 %float_4
            %n = OpConstantComposite %mat2v2float %u %t";
        let forms: [(&str, &str, u32, &[u8]); 8] = [
            ("OpTranspose", "%mat3v2float %m", 15, &[1, 4, 2, 5, 3, 6]),
            ("OpVectorTimesScalar", "%v3float %v %float_2", 6, &[2, 4, 6]),
            ("OpMatrixTimesScalar", "%mat2v3float %m %float_2", 16, &[2, 4, 6, 8, 10, 12]),
            ("OpVectorTimesMatrix", "%v2float %v %m", 21, &[14, 32]),
            ("OpMatrixTimesVector", "%v3float %m %u", 19, &[9, 12, 15]),
            ("OpMatrixTimesMatrix", "%mat2v3float %m %n", 58, &[9, 12, 15, 19, 26, 33]),
            ("OpOuterProduct", "%mat2v3float %v %t", 16, &[3, 6, 9, 4, 8, 12]),
            ("OpDot", "%float %v %w", 10, &[32]),
        ];
        for (op, operands, count, expected) in forms {
            let mut case = Case::new(&format!("{constants} | %x = {op} {operands}"));
            let hazard = (op != "OpTranspose").then(|| Hazard::InexactFloat(case.id("x")));
            assert_eq!(case.replay(&step(op, 100..100 + count)), hazard);
            assert_eq!(
                evaluate(case.module(), case.id("x")),
                expected.iter().copied().map(f32::from).collect::<Vec<_>>(),
                "{op}"
            );
        }
    }
}
