//! Samples an image at a longer coordinate, whose extra components are ignored.
//!
//! ```diff
//! # ; stage Fragment | OpDecorate %texture DescriptorSet 0 | OpDecorate %texture Binding 0
//! # %Image = OpTypeImage %float 1D 0 0 0 1 Unknown | %Sampled = OpTypeSampledImage %Image | OpCapability Sampled1D
//! # %texture = OpVariable %ptr_UniformConstant_Sampled UniformConstant | %image = OpLoad %Sampled %texture
//!   %longer = OpCompositeConstruct %v2float %float_1 %float_7
//! - %texel = OpImageSampleImplicitLod %v4float %image %float_1
//! + %texel = OpImageSampleImplicitLod %v4float %image %longer
//! ```
//! ```json
//! {add_image_sample_unused_components: {coordinate_with_unused_components_id: %longer,
//!   instruction_descriptor: at(%texel, OpImageSampleImplicitLod, 0)}}
//! ```

use super::rules::is_dead;
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;

#[rustfmt::skip]
const SAMPLES: &[Op] = {
    use Op::*;
    &[
        ImageSampleImplicitLod, ImageSampleExplicitLod, ImageSampleDrefImplicitLod, ImageSampleDrefExplicitLod,
        ImageSampleProjImplicitLod, ImageSampleProjExplicitLod,
        ImageSampleProjDrefImplicitLod, ImageSampleProjDrefExplicitLod,
        ImageSparseSampleImplicitLod, ImageSparseSampleExplicitLod,
        ImageSparseSampleDrefImplicitLod, ImageSparseSampleDrefExplicitLod, ImageSampleFootprintNV,
    ]
};

/// The operand of a sampling instruction that holds the coordinate.
const COORDINATE: usize = 1;

pub(crate) struct Plan {
    coordinate: IdUse,
    construct: Inst,
}

impl Transformation for proto::TransformationAddImageSampleUnusedComponents {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, inst) = (cx.module(), cx.find(&self.instruction_descriptor)?);
        require(SAMPLES.contains(&module.op(inst)), Reject::Malformed("the instruction does not sample an image"))?;
        let (id, longer) = (module.operand(inst, COORDINATE), Id(self.coordinate_with_unused_components_id));
        let (construct, ty) = (cx.def(longer)?, cx.type_at(longer, inst)?);
        let extends = module.op(construct) == Op::CompositeConstruct
            && module.operand(construct, 0) == id
            && matches!(module.ty(ty), Type::Vector { count: ..=4, .. });
        require(extends, Reject::NotA(longer, "a vector that starts with the coordinate"))?;
        Ok(Plan { coordinate: IdUse { inst, index: COORDINATE, id }, construct })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let (module, longer) = (cx.module(), Id(self.coordinate_with_unused_components_id));
        if is_dead(cx, plan.coordinate) {
            return Ok(());
        }
        let is_exact = !cx.is_irrelevant(longer) && !module.has_decoration(longer, Decoration::RelaxedPrecision);
        require(is_exact, Hazard::Behaviour(longer, "may not keep the coordinate's value"))?;
        let mut extra = module.id_operands(plan.construct).skip(1);
        extra.try_for_each(|(_, id)| require(is_defined(module, id), Hazard::Behaviour(id, "may be undefined")))
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        edit.ir.set_operand(plan.coordinate.inst, COORDINATE, self.coordinate_with_unused_components_id);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        let inst = InstructionDescriptor::phrase(&self.instruction_descriptor);
        format!("Give {inst} the longer coordinate %{}.", self.coordinate_with_unused_components_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_image_sample_unused_components", "Pad the coordinates at which images are sampled", attempt)
        .burst(3)
        .then(&["replace_irrelevant_ids"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let lanes = |inst| module.lanes(module.type_of(module.operand(inst, COORDINATE)).unwrap_or_default());
    let is_reachable = |inst| module.block_of(inst).is_some_and(|block| module.is_reachable(block));
    let inst = fuzz.pick_inst(SAMPLES, |inst| lanes(inst).1 < 4 && is_reachable(inst))?;
    let (coordinate, (component, count)) = (module.operand(inst, COORDINATE), lanes(inst));
    let extra = fuzz.random.range(1..=4 - count);
    let padding_type = if extra == 1 { component } else { fuzz.ensure_vector_type(component, extra)? };
    let padding = fuzz.ensure_zero(padding_type, Irrelevant)?;
    let ty = fuzz.ensure_vector_type(component, count + extra)?;
    let longer = fuzz.fresh_id();
    fuzz.commit(proto::TransformationCompositeConstruct {
        composite_type_id: ty.0,
        component: vec![coordinate.0, padding.0],
        instruction_to_insert_before: fuzz.describe(inst),
        fresh_id: longer,
    })?;
    fuzz.commit(proto::TransformationAddImageSampleUnusedComponents {
        coordinate_with_unused_components_id: longer,
        instruction_descriptor: fuzz.describe(inst),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "
        ; stage Fragment | OpDecorate %texture DescriptorSet 0 | OpDecorate %texture Binding 0
        OpDecorate %relaxed RelaxedPrecision
        %Image = OpTypeImage %float 2D 0 0 0 1 Unknown | %Sampled = OpTypeSampledImage %Image
        %texture = OpVariable %ptr_UniformConstant_Sampled UniformConstant | %image = OpLoad %Sampled %texture
        %shifted = OpCompositeConstruct %v3float %float_1 %null_v2float
        %array = OpCompositeConstruct %arr2_v2float %null_v2float %null_v2float
        %tainted = OpCompositeConstruct %v3float %null_v2float %undef_float
        %relaxed = OpCompositeConstruct %v3float %null_v2float %float_1
        %texel = OpImageSampleImplicitLod %v4float %image %null_v2float
        %late = OpCompositeConstruct %v3float %null_v2float %float_1";

    fn step(longer: &str) -> String {
        format!(
            "{{add_image_sample_unused_components: {{coordinate_with_unused_components_id: %{longer},
                instruction_descriptor: at(%entry, OpImageSampleImplicitLod, 0)}}}}"
        )
    }

    #[test]
    fn rejects_what_does_not_extend_the_coordinate() {
        let case = Case::new(MODULE);
        for name in ["shifted", "array", "null_v2float"] {
            assert_eq!(
                case.reject(&step(name)),
                Reject::NotA(case.id(name), "a vector that starts with the coordinate")
            );
        }
        assert_eq!(case.reject(&step("late")), Reject::Unavailable(case.id("late")));
        let load = step("relaxed").replace("OpImageSampleImplicitLod", "OpLoad");
        assert_eq!(case.reject(&load), Reject::Malformed("the instruction does not sample an image"));
    }

    #[test]
    fn the_longer_coordinate_is_defined_and_as_precise() {
        let case = Case::new(MODULE);
        assert_eq!(case.hazard(&step("tainted")), Some(Hazard::Behaviour(case.id("undef_float"), "may be undefined")));
        assert!(case.hazard(&step("relaxed")).is_some());
    }
}
