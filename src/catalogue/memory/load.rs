//! Loads from an available pointer. Nothing uses the result yet.
//!
//! ```diff
//!   %var = OpVariable %ptr_Function_int Function %int_5
//! + %new = OpLoad %int %var
//!   OpReturn
//! ```
//! ```json
//! {load: {fresh_id: %new, pointer_id: %var, instruction_to_insert_before: at(%entry, OpReturn, 0)}}
//! ```

use super::{atomic, scratch};
use crate::catalogue::prelude::*;
use crate::step::memory::read_hazard;

impl Transformation for proto::TransformationLoad {
    /// The point, and the type of the result.
    type Plan = (Inst, Id);

    fn check(&self, cx: &Context) -> Result<(Inst, Id), Reject> {
        cx.fresh(self.fresh_id)?;
        let at = cx.insert_point(&self.instruction_to_insert_before, Op::Load)?;
        if !self.is_atomic {
            return Ok((at, cx.loadable(self.pointer_id, at)?));
        }
        let (_, pointee) = cx.pointer_at(self.pointer_id, at)?;
        atomic::check(cx, Id(self.pointer_id), self.memory_scope_id, self.memory_semantics_id)?;
        Ok((at, pointee))
    }

    fn hazard(&self, &(at, _): &(Inst, Id), cx: &Context) -> Result<(), Hazard> {
        atomic::hazard(self.is_atomic, self.pointer_id)?;
        read_hazard(cx, at, Id(self.pointer_id))
    }

    fn apply(&self, (at, ty): (Inst, Id), edit: &mut Edit) {
        let operands = [self.pointer_id, self.memory_scope_id, self.memory_semantics_id];
        let (op, count) = if self.is_atomic { (Op::AtomicLoad, 3) } else { (Op::Load, 1) };
        edit.ir.insert(Pos::Before(at), op, ty, Id(self.fresh_id), operands.into_iter().take(count));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let at = InstructionDescriptor::phrase(&self.instruction_to_insert_before);
        format!("Load %{} from %{} before {at}.", self.fresh_id, self.pointer_id)
    }
}

pub(super) const PASS: Pass = Pass::new("add_loads", "Load from pointers", attempt).weight(7).then(&[
    "add_stores",
    "add_composite_extract",
    "replace_irrelevant_ids",
]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, at, limit) = (fuzz.module(), fuzz.pick_point(Op::Load)?, scratch::size_limit(fuzz));
    let is_small = |id| module.pointer(id).is_some_and(|(_, ty)| module.scalar_count(ty) <= limit);
    let pointer = fuzz.pick_pointer(at, |id| is_small(id) && read_hazard(fuzz, at, id).is_ok())?;
    fuzz.commit(proto::TransformationLoad {
        fresh_id: fuzz.fresh_id(),
        pointer_id: pointer.0,
        instruction_to_insert_before: fuzz.describe(at),
        ..Default::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUFFER: &str = "OpDecorate %B Block | OpMemberDecorate %B 0 Offset 0 | OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0 | %B = OpTypeStruct %int | %buffer = OpVariable %ptr_StorageBuffer_B StorageBuffer";
    const DEAD: &str = "OpSelectionMerge %end None | OpBranchConditional %true %end %dead | %dead = OpLabel
        OpBranch %end | %end = OpLabel | ; fact {block_is_dead_fact: {block_id: %dead}}";
    const LIVE_POINT: &str = "at(%end, OpReturn, 0)";
    const DEAD_POINT: &str = "at(%dead, OpBranch, 0)";

    fn step(pointer: &str, at: &str) -> String {
        format!("{{load: {{fresh_id: %new, pointer_id: {pointer}, instruction_to_insert_before: {at}}}}}")
    }

    /// Why `%p` may not be read in live code, and in dead code.
    fn hazards(text: &str) -> [Option<&'static str>; 2] {
        let case = Case::new(&format!("{text}\n{DEAD}"));
        [LIVE_POINT, DEAD_POINT].map(|at| case.hazard(&step("%p", at)).map(Hazard::phrase))
    }

    fn reject(text: &str) -> &'static str {
        match Case::new(&format!("{text}\n{DEAD}")).reject(&step("%p", LIVE_POINT)) {
            Reject::Rule(_, phrase) => phrase,
            other => panic!("{other}"),
        }
    }

    #[test]
    fn needs_a_point_and_a_pointer_that_is_available_there() {
        let case = Case::new(
            "%var = OpVariable %ptr_Function_int Function | %p = OpCopyObject %ptr_Function_int %var | ; needs %int_1",
        );
        assert_eq!(case.reject("{load: {fresh_id: %var}}"), Reject::NotFresh(case.id("var")));
        assert_eq!(case.reject(&step("%var", "at(%var, OpVariable, 0)")), Reject::CannotInsert);
        assert_eq!(case.reject(&step("%p", "at(%p, OpCopyObject, 0)")), Reject::Unavailable(case.id("p")));
        assert_eq!(case.reject(&step("%int_1", "at(%p, OpReturn, 0)")), Reject::NotA(case.id("int_1"), "a pointer"));
        let null = "OpCapability VariablePointers | %p = OpConstantNull %ptr_Workgroup_int";
        assert_eq!(reject(null), "is a null or undefined pointer");
    }

    #[test]
    fn an_entry_point_must_list_an_input() {
        let text =
            "OpEntryPoint Vertex %main \"main\" | OpDecorate %p Location 0 | %p = OpVariable %ptr_Input_int Input";
        assert_eq!(reject(text), "does not belong to an entry point that runs there");
    }

    #[test]
    fn unsized_and_storage_only_structs_cannot_be_loaded() {
        let buffer = BUFFER.replace("%buffer", "%p");
        let open = format!(
            "OpDecorate %all ArrayStride 4 | %all = OpTypeRuntimeArray %int | {}",
            buffer.replace("%int", "%all")
        );
        assert_eq!(reject(&open), "cannot be loaded or stored whole");
        let narrow = format!("OpCapability StorageBuffer16BitAccess | {}", buffer.replace("%int", "%short"));
        assert_eq!(reject(&narrow), "cannot be loaded or stored whole");
    }

    #[test]
    fn a_physical_pointer_needs_an_alignment() {
        let text = "; version 1.5 | OpCapability PhysicalStorageBufferAddresses | OpCapability Int64
            OpMemoryModel PhysicalStorageBuffer64 GLSL450 | %p = OpConvertUToPtr %ptr_PhysicalStorageBuffer_int %ulong_16";
        assert_eq!(reject(text), "needs aligned accesses");
    }

    #[test]
    fn a_mesh_output_is_never_read() {
        let text = "; version 1.4 | ; stage MeshEXT | OpCapability MeshShadingEXT | OpExtension \"SPV_EXT_mesh_shader\"
            OpExecutionMode %main LocalSize 1 1 1 | OpExecutionMode %main OutputVertices 3
            OpExecutionMode %main OutputPrimitivesEXT 1 | OpExecutionMode %main OutputTrianglesEXT
            OpDecorate %p Location 0 | %p = OpVariable %ptr_Output_arr3_float Output";
        assert_eq!(reject(text), "is an output of a mesh shader");
    }

    #[test]
    fn live_code_reads_only_private_or_read_only_memory() {
        let member = format!("{BUFFER} | %p = OpAccessChain %ptr_StorageBuffer_int %buffer %int_0");
        let shared = [Some("is shared with other invocations"), None];
        assert_eq!(hazards(&member), shared);
        assert_eq!(hazards(&format!("OpMemberDecorate %B 0 NonWritable | {member}")), [None, None]);
        assert_eq!(hazards(&member.replace("StorageBuffer", "Uniform")), [None, None]);
        assert_eq!(hazards(&member.replace("StorageBuffer", "Uniform").replace("B Block", "B BufferBlock")), shared);
        assert_eq!(hazards("%p = OpVariable %ptr_Workgroup_int Workgroup"), shared);
        let patch = "; stage TessellationControl | OpCapability Tessellation | OpExecutionMode %main OutputVertices 3
            OpDecorate %p Location 0 | %p = OpVariable %ptr_Output_arr3_float Output";
        assert_eq!(hazards(patch), shared);
        let volatile = format!("OpDecorate %buffer NonWritable | OpMemberDecorate %B 0 Volatile | {member}");
        assert_eq!(hazards(&volatile), [Some("is volatile"), None]);
    }

    #[test]
    fn live_code_reads_only_what_is_proven_in_bounds() {
        let element = |index: &str| {
            hazards(&format!(
                "%spec = OpSpecConstant %int 1 | %array = OpVariable %ptr_Function_arr3_int Function
                 %p = OpAccessChain %ptr_Function_int %array {index} | ; needs %int_1
                 ; fact {{id_is_irrelevant: {{result_id: %int_1}}}}"
            ))
        };
        assert_eq!(element("%int_2"), [None, None]);
        for index in ["%int_3", "%spec", "%int_1"] {
            assert_eq!(element(index), [Some("may be out of bounds"), None]);
        }
    }

    #[test]
    fn an_unused_resource_stays_unused() {
        assert_eq!(hazards(&BUFFER.replace("%buffer", "%p")), [Some("is new to an entry point"); 2]);
    }

    #[test]
    fn a_built_in_that_can_change_is_not_read_plainly() {
        let text = "; stage Fragment | OpCapability DemoteToHelperInvocation
            OpExtension \"SPV_EXT_demote_to_helper_invocation\" | OpDecorate %p BuiltIn HelperInvocation
            %p = OpVariable %ptr_Input_bool Input | %old = OpLoad %bool %p Volatile";
        assert_eq!(hazards(text), [Some("may not be read plainly"); 2]);
    }
}
