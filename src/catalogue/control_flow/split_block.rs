//! Ends a block before one of its instructions, and carries on in a new block.
//!
//! ```diff
//!   %sum = OpIAdd %int %int_1 %int_2
//! + OpBranch %rest
//! + %rest = OpLabel
//!   %twice = OpIMul %int %sum %int_2
//! ```
//! ```json
//! {split_block: {instruction_to_split_before: at(%twice, OpIMul, 0), fresh_id: %rest}}
//! ```

use super::edits::end_with_branch;
use crate::analysis::opaque_values;
use crate::catalogue::prelude::*;
use crate::ir::grammar::ExtSet;

pub(crate) struct Plan {
    block: Block,
    first: Inst,
    /// An image or sampler that the split parts from a user.
    parted: Option<Id>,
}

impl Transformation for proto::TransformationSplitBlock {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        cx.fresh(self.fresh_id)?;
        let (module, first) = (cx.module(), cx.find(&self.instruction_to_split_before)?);
        let block = module.block_of(first).ok_or(Reject::CannotInsert)?;
        require(!module.is_loop_header(block), Reject::Rule(module.label(block), "is a loop header"))?;
        let is_lone_phi = module.op(first) == Op::Phi && module.phi_pairs(first).count() == 1;
        require(is_lone_phi || module.can_insert_before(Op::Branch, first), Reject::CannotInsert)?;
        let debug_info = module.import_of(ExtSet::ShaderDebugInfo);
        let mut moved = std::iter::successors(debug_info.map(|_| first), |&inst| module.next(inst));
        if let Some(inst) = moved.find(|&inst| module.is_debug_function_definition(inst)) {
            return Err(Reject::Rule(module.result(inst), "must stay in the entry block"));
        }
        let mut parted = None;
        for id in opaque_values::live_across(module, first) {
            require(
                module.def_op(id) != Some(Op::SampledImage),
                Reject::Rule(id, "must share a block with its users"),
            )?;
            parted = Some(id);
        }
        Ok(Plan { block, first, parted })
    }

    fn hazard(&self, plan: &Plan, _cx: &Context) -> Result<(), Hazard> {
        plan.parted.map_or(Ok(()), |id| Err(Hazard::Vulkan(id, "is an image or sampler that is parted from a user")))
    }

    fn apply(&self, Plan { block, first, .. }: Plan, edit: &mut Edit) {
        let (old, new) = (edit.ir.label(block), Id(self.fresh_id));
        let rest = edit.ir.split_off(first, new);
        end_with_branch(&mut edit.ir, block, new);
        for phi in edit.ir.phis(rest).collect::<Vec<_>>() {
            edit.ir.set_operand(phi, 1, old);
        }
        if edit.facts.is_dead(old) {
            edit.facts.mark_dead(new);
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let place = InstructionDescriptor::phrase(&self.instruction_to_split_before);
        format!("Start the new block %{} at {place}.", self.fresh_id)
    }
}

pub(super) const PASS: Pass = Pass::new("split_blocks", "Splits a block in two", |fuzz| {
    let module = fuzz.module();
    let is_splittable = |inst| module.block_of(inst).is_some_and(|block| !module.is_loop_header(block));
    let phi = fuzz.random.percent(4).then(|| fuzz.pick_inst(&[Op::Phi], |phi| module.operands(phi).len() == 2));
    let first = phi.flatten().or_else(|| fuzz.pick_point(Op::Branch)).filter(|&inst| is_splittable(inst))?;
    split_before(fuzz, first).map(drop)
})
.staple()
.then(&["add_dead_blocks", "add_dead_breaks", "add_dead_continues", "duplicate_regions_with_selections"]);

/// Splits the block of `first` before it, and returns the new block.
pub(in crate::catalogue) fn split_before(fuzz: &mut Fuzzer, first: Inst) -> Option<Block> {
    let (instruction_to_split_before, fresh_id) = (fuzz.describe(first), fuzz.fresh_id());
    fuzz.commit(proto::TransformationSplitBlock { instruction_to_split_before, fresh_id })?;
    fuzz.module().block(Id(fresh_id))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::control_flow::samples::{DIAMOND, LOOP, TEXTURE};

    fn split(at: &str) -> String {
        format!("{{split_block: {{instruction_to_split_before: {at}, fresh_id: %new}}}}")
    }

    #[test]
    fn rejects_places_where_no_block_can_start() {
        let case = Case::new(LOOP);
        assert_eq!(case.reject("{split_block: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(case.reject(&split("at(%more, OpSLessThan, 0)")), Reject::Rule(case.id("loop"), "is a loop header"));
        let case = Case::new(DIAMOND);
        for at in ["at(%var, OpVariable, 0)", "at(%head, OpBranchConditional, 0)", "at(%both, OpPhi, 0)"] {
            assert_eq!(case.reject(&split(at)), Reject::CannotInsert);
        }
    }

    #[test]
    fn keeps_images_with_their_users() {
        let case = Case::new(TEXTURE);
        assert_eq!(
            case.reject(&split("at(%texel, OpImageSampleExplicitLod, 0)")),
            Reject::Rule(case.id("sampled"), "must share a block with its users")
        );
        assert!(matches!(case.hazard(&split("at(%sampled, OpSampledImage, 0)")), Some(Hazard::Vulkan(..))));
        assert_eq!(case.hazard(&split("at(%image, OpLoad, 0)")), None);
    }

    #[test]
    fn a_debug_function_definition_stays_in_the_entry_block() {
        let case = Case::new(
            r#"OpExtension "SPV_KHR_non_semantic_info" | %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
            %name = OpString "main" | %source = OpExtInst %void %debug DebugSource %name
            %unit = OpExtInst %void %debug DebugCompilationUnit %uint_1 %uint_4 %source %uint_2
            %type = OpExtInst %void %debug DebugTypeFunction %uint_3 %void
            %about = OpExtInst %void %debug DebugFunction %name %type %source %uint_1 %uint_1 %unit %name %uint_3 %uint_1
            %entry = OpLabel | %is = OpExtInst %void %debug DebugFunctionDefinition %about %main"#,
        );
        assert_eq!(
            case.reject(&split("at(%is, OpExtInst, 0)")),
            Reject::Rule(case.id("is"), "must stay in the entry block")
        );
        assert_eq!(case.hazard(&split("at(%is, OpReturn, 0)")), None);
    }

    #[test]
    fn moves_a_lone_phi_and_passes_on_deadness() {
        let mut case = Case::new("OpBranch %b | %b = OpLabel | %p = OpPhi %int %int_1 %entry")
            .fact("{block_is_dead_fact: {block_id: %b}}");
        case.apply(&split("at(%p, OpPhi, 0)")).assert_has("%new = OpLabel | %p = OpPhi %int %int_1 %b");
        assert!(case.cx.facts().is_dead(case.id("new")));
    }
}
