//! Stores an available value where that cannot matter: in a dead block, or through a pointer whose pointee is
//! irrelevant.
//!
//! ```diff
//! # %kept = OpVariable %ptr_Private_int Private %int_5
//! # ; fact {pointee_value_is_irrelevant_fact: {pointer_id: %scratch}}
//!   %scratch = OpVariable %ptr_Function_int Function %int_0
//! + OpStore %scratch %int_7
//!   OpReturn
//! ```
//! ```json
//! {store: {pointer_id: %scratch, value_id: %int_7, instruction_to_insert_before: at(%entry, OpReturn, 0)}}
//! ```

use super::{atomic, scratch};
use crate::analysis::stages::Stages;
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;
use crate::step::memory::write_hazard;

impl Transformation for proto::TransformationStore {
    type Plan = Inst;

    fn check(&self, cx: &Context) -> Result<Inst, Reject> {
        let (at, pointer) = (cx.insert_point(&self.instruction_to_insert_before, Op::Store)?, Id(self.pointer_id));
        let pointee = target(cx, at, pointer)?;
        require(cx.storable_value(self.value_id, at)? == pointee, Reject::WrongType(Id(self.value_id), pointee))?;
        if self.is_atomic {
            atomic::check(cx, pointer, self.memory_scope_id, self.memory_semantics_id)?;
        } else {
            cx.needs_no_alignment(pointer)?;
            cx.moves_whole(pointee)?;
        }
        Ok(at)
    }

    fn hazard(&self, &at: &Inst, cx: &Context) -> Result<(), Hazard> {
        atomic::hazard(self.is_atomic, self.pointer_id)?;
        write_hazard(cx, at, Id(self.pointer_id))?;
        let value = Id(self.value_id);
        require(may_be_stored(cx, at, value), Hazard::Behaviour(value, "may be undefined, and reach livesafe code"))
    }

    fn apply(&self, at: Inst, edit: &mut Edit) {
        if self.is_atomic {
            let operands = [self.pointer_id, self.memory_scope_id, self.memory_semantics_id, self.value_id];
            edit.ir.insert_effect(Pos::Before(at), Op::AtomicStore, operands);
        } else {
            edit.ir.insert_effect(Pos::Before(at), Op::Store, [self.pointer_id, self.value_id]);
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        let at = InstructionDescriptor::phrase(&self.instruction_to_insert_before);
        format!("Store %{} through %{} before {at}.", self.value_id, self.pointer_id)
    }
}

/// The pointee of a pointer that may be written before `at`.
fn target(cx: &Context, at: Inst, pointer: Id) -> Result<Id, Reject> {
    let is_harmless = cx.facts().is_pointee_irrelevant(pointer) || cx.live_block(at).is_none();
    require(is_harmless, Reject::Rule(pointer, "points to something that matters"))?;
    let (module, (class, pointee)) = (cx.module(), cx.pointer_at(pointer, at)?);
    let is_writable = match class {
        StorageClass::UniformConstant | StorageClass::Input | StorageClass::PushConstant => false,
        StorageClass::ShaderRecordBufferKHR => false,
        StorageClass::HitAttributeKHR => !cx.runs_in(at, Stages::ANY_HIT | Stages::CLOSEST_HIT),
        // Recorded sequences rely on this being judged by the pointee, so that no member of a buffer passes.
        StorageClass::Uniform => match module.ty(pointee) {
            Type::Array { element, .. } => module.has_decoration(element, Decoration::BufferBlock),
            _ => module.has_decoration(pointee, Decoration::BufferBlock),
        },
        _ => true,
    };
    let is_writable = is_writable && !module.has_decoration(pointer, Decoration::NonWritable);
    require(is_writable, Reject::Rule(pointer, "is read-only")).map(|()| pointee)
}

fn may_be_stored(cx: &Context, at: Inst, value: Id) -> bool {
    cx.live_block(at).is_none() || is_defined(cx.module(), value)
}

pub(super) const PASS: Pass =
    Pass::new("add_stores", "Store in dead blocks and to variables that do not matter", attempt).then(&[
        "add_loads",
        "replace_irrelevant_ids",
        "replace_loads_stores_with_copy_memories",
    ]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let in_dead_block = fuzz.random.percent(30).then(|| fuzz.pick_point_in(fuzz.pick_dead_block()?, Op::Store));
    let at = in_dead_block.flatten().or_else(|| fuzz.pick_point(Op::Store))?;
    let module = fuzz.module();
    let is_usable = |id| {
        target(fuzz, at, id).is_ok_and(|ty| module.is_data(ty) && module.scalar_count(ty) <= scratch::USUAL_SCALARS)
            && write_hazard(fuzz, at, id).is_ok()
    };
    let irrelevant = || fuzz.random.find(fuzz.facts().irrelevant_pointers(), 16, is_usable);
    let pointer = fuzz.pick_pointer(at, is_usable).or_else(irrelevant)?;
    let (_, ty) = module.pointer(pointer)?;
    let value = fuzz.pick_value_of_type(at, ty, |id| may_be_stored(fuzz, at, id));
    let value = value.or_else(|| scratch::initializer(fuzz, ty))?;
    fuzz.commit(proto::TransformationStore {
        pointer_id: pointer.0,
        value_id: value.0,
        instruction_to_insert_before: fuzz.describe(at),
        ..Default::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const IRRELEVANT: &str = "; fact {pointee_value_is_irrelevant_fact: {pointer_id: %p}}";

    fn step(value: &str) -> String {
        format!(
            "{{store: {{pointer_id: %p, value_id: {value}, instruction_to_insert_before: at(%here, OpBranch, 0)}}}}"
        )
    }

    fn live(text: &str) -> Case {
        Case::new(&format!(
            "{text}\nOpSelectionMerge %end None | OpBranchConditional %false %here %end | %here = OpLabel
             OpBranch %end | %end = OpLabel | %late = OpIAdd %int %int_1 %undef_int | ; needs %float_1"
        ))
    }

    fn dead(text: &str) -> Case {
        live(text).fact("{block_is_dead_fact: {block_id: %here}}")
    }

    #[test]
    fn needs_a_harmless_target_and_an_available_value_of_its_type() {
        let text = "%p = OpVariable %ptr_Private_int Private";
        let case = live(text);
        assert_eq!(case.reject(&step("%int_1")), Reject::Rule(case.id("p"), "points to something that matters"));
        let case = dead(text);
        assert_eq!(case.reject(&step("%float_1")), Reject::WrongType(case.id("float_1"), case.id("int")));
        assert_eq!(case.reject(&step("%late")), Reject::Unavailable(case.id("late")));
        assert_eq!(case.hazard(&step("%undef_int")), None);
    }

    #[test]
    fn read_only_memory_is_not_written_even_in_a_dead_block() {
        let hit =
            "; version 1.4 | ; stage ClosestHitKHR | OpCapability RayTracingKHR | OpExtension \"SPV_KHR_ray_tracing\"";
        let block = "OpDecorate %B Block | OpMemberDecorate %B 0 Offset 0 | %B = OpTypeStruct %int";
        for text in [
            "; stage Vertex | OpDecorate %p Location 0 | %p = OpVariable %ptr_Input_int Input".to_owned(),
            "; version 1.4 | OpDecorate %p NonWritable | %p = OpVariable %ptr_Private_int Private %int_1".to_owned(),
            format!("{hit} | %p = OpVariable %ptr_HitAttributeKHR_int HitAttributeKHR"),
            format!(
                "{hit} | {block} | %record = OpVariable %ptr_ShaderRecordBufferKHR_B ShaderRecordBufferKHR
                 %p = OpAccessChain %ptr_ShaderRecordBufferKHR_int %record %int_0"
            ),
        ] {
            let case = dead(&text);
            assert_eq!(case.reject(&step("%int_1")), Reject::Rule(case.id("p"), "is read-only"));
        }
        let case = dead(&format!(
            "{block} | OpMemberDecorate %B 0 NonWritable | OpDecorate %buffer DescriptorSet 0 | OpDecorate %buffer Binding 0
             %buffer = OpVariable %ptr_StorageBuffer_B StorageBuffer
             %p = OpAccessChain %ptr_StorageBuffer_int %buffer %int_0"
        ));
        assert_eq!(case.hazard(&step("%int_1")), Some(Hazard::Vulkan(case.id("p"), "may not be written")));
    }

    #[test]
    fn a_dead_store_to_a_built_in_still_changes_the_pipeline() {
        let case = dead(
            "; stage Vertex | OpDecorate %p BuiltIn PointSize | %p = OpVariable %ptr_Output_float Output | %old = OpLoad %float %p",
        );
        assert_eq!(case.hazard(&step("%float_1")).map(Hazard::phrase), Some("is a built-in that acts by being used"));
    }

    #[test]
    fn of_a_block_of_built_ins_only_the_position_is_written() {
        let member = |pointer: &str| {
            dead(&format!(
                "; stage Vertex | OpDecorate %V Block | OpMemberDecorate %V 0 BuiltIn Position
                 OpMemberDecorate %V 1 BuiltIn PointSize | %V = OpTypeStruct %v4float %float
                 %out = OpVariable %ptr_Output_V Output | %p = OpAccessChain %ptr_Output_float %out {pointer}"
            ))
            .hazard(&step("%float_1"))
        };
        assert_eq!(member("%int_0 %int_1"), None);
        assert_eq!(member("%int_1").map(Hazard::phrase), Some("is a built-in that acts by being used"));
    }

    #[test]
    fn a_mesh_shader_does_not_write_its_task_payload() {
        let case = dead(
            "; version 1.4 | ; stage MeshEXT | OpCapability MeshShadingEXT | OpExtension \"SPV_EXT_mesh_shader\"
             OpExecutionMode %main LocalSize 1 1 1 | OpExecutionMode %main OutputVertices 3
             OpExecutionMode %main OutputPrimitivesEXT 1 | OpExecutionMode %main OutputTrianglesEXT
             %p = OpVariable %ptr_TaskPayloadWorkgroupEXT_int TaskPayloadWorkgroupEXT",
        );
        assert_eq!(case.hazard(&step("%int_1")), Some(Hazard::Vulkan(case.id("p"), "may not be written")));
    }

    #[test]
    fn image_handles_and_rounded_conversions_are_not_stored() {
        let case = dead(
            "%image = OpTypeImage %float 2D 0 0 0 2 Rgba8 | %p = OpVariable %ptr_UniformConstant_image UniformConstant
             %handle = OpLoad %image %p",
        );
        assert_eq!(case.reject(&step("%handle")), Reject::Rule(case.id("p"), "is read-only"));
        let case = dead(
            "OpCapability Float16 | OpCapability StorageInputOutput16 | OpDecorate %rounded FPRoundingMode RTZ
             %p = OpVariable %ptr_Private_half Private | %rounded = OpFConvert %half %float_1",
        );
        assert_eq!(case.reject(&step("%rounded")), Reject::Rule(case.id("rounded"), "may have no other kind of use"));
    }

    #[test]
    fn an_irrelevant_workgroup_variable_would_race() {
        let case = live(&format!("%p = OpVariable %ptr_Workgroup_int Workgroup | {IRRELEVANT}"));
        assert_eq!(case.hazard(&step("%int_1")).map(Hazard::phrase), Some("is shared with other invocations"));
    }

    #[test]
    fn irrelevant_memory_stays_defined() {
        let case = live(&format!("%p = OpVariable %ptr_Private_int Private %int_1 | {IRRELEVANT}"));
        assert_eq!(
            case.hazard(&step("%undef_int")).map(Hazard::phrase),
            Some("may be undefined, and reach livesafe code")
        );
    }
}
