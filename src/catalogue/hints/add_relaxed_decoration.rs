//! Lowers the precision of a numeric instruction in a dead block.
//!
//! ```diff
//! # ; fact {block_is_dead_fact: {block_id: %dead}}
//! + OpDecorate %sum RelaxedPrecision
//! # OpSelectionMerge %end None
//!   OpBranchConditional %true %end %dead
//!   %dead = OpLabel
//!   %sum = OpFAdd %float %float_1 %float_2
//! # OpBranch %end
//! # %end = OpLabel
//! ```
//! ```json
//! {add_relaxed_decoration: {result_id: %sum}}
//! ```

use crate::catalogue::prelude::*;

fn is_numeric(op: Op) -> bool {
    use Op::*;
    let ranges = [
        VectorExtractDynamic..=VectorShuffle,
        Transpose..=Transpose,
        ConvertFToU..=FConvert,
        ConvertPtrToU..=SatConvertUToS,
        SNegate..=SMulExtended,
        ShiftRightLogical..=BitCount,
        AtomicLoad..=AtomicXor,
    ];
    ranges.iter().any(|range| range.contains(&op))
}

impl Transformation for proto::TransformationAddRelaxedDecoration {
    type Plan = Id;

    fn check(&self, cx: &Context) -> Result<Id, Reject> {
        let (module, id, inst) = (cx.module(), Id(self.result_id), cx.def(self.result_id)?);
        require(is_numeric(module.op(inst)), Reject::NotA(id, "the result of a numeric instruction"))?;
        require(
            module.block_of(inst).is_some() && cx.live_block(inst).is_none(),
            Reject::Rule(id, "is not in a dead block"),
        )?;
        require(
            !module.has_decoration(id, Decoration::RelaxedPrecision),
            Reject::Rule(id, "has that decoration already"),
        )?;
        Ok(id)
    }

    fn spell(&self, _: &Id, spelling: &mut Spelling) {
        spelling.decoration(Decoration::RelaxedPrecision, &[]);
    }

    fn apply(&self, id: Id, edit: &mut Edit) {
        edit.ir.decorate(id, Decoration::RelaxedPrecision, &[]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Decorate %{} with RelaxedPrecision.", self.result_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_relaxed_decorations", "Lower the precision of dead code", attempt).weight(5).burst(4);

/// How many dead blocks an attempt looks into, and at how many instructions of each.
const BLOCKS: usize = 4;
const WINDOW: usize = 48;

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    // The decoration has a meaning for 32-bit numbers only.
    let is_wanted = |&inst: &Inst| {
        let ty = module.result_type(inst);
        let column = if let Type::Matrix { column, .. } = module.ty(ty) { column } else { ty };
        is_numeric(module.op(inst))
            && matches!(module.ty(module.lanes(column).0), Type::Int { width: 32, .. } | Type::Float { width: 32 })
    };
    let in_dead_block = |_| fuzz.random.pick_from(module.body(fuzz.pick_dead_block()?).take(WINDOW).filter(is_wanted));
    let inst = (0..BLOCKS).find_map(in_dead_block)?;
    fuzz.commit(proto::TransformationAddRelaxedDecoration { result_id: module.result(inst).0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needs_an_undecorated_number_in_a_dead_block() {
        let case = Case::new(
            "OpDecorate %done RelaxedPrecision | %live = OpIAdd %int %int_1 %int_1 | OpReturn | %dead = OpLabel
             %done = OpIAdd %int %int_1 %int_1 | %copy = OpCopyObject %int %int_1 | ; fact {block_is_dead_fact: {block_id: %dead}}",
        );
        let reject = |id: &str| case.reject(&format!("{{add_relaxed_decoration: {{result_id: {id}}}}}"));
        assert_eq!(reject("%copy"), Reject::NotA(case.id("copy"), "the result of a numeric instruction"));
        assert_eq!(reject("%live"), Reject::Rule(case.id("live"), "is not in a dead block"));
        assert_eq!(reject("%done"), Reject::Rule(case.id("done"), "has that decoration already"));
    }
}
