//! Which entry points reach a function, and what their stages and interfaces let it do.

use smallvec::SmallVec;
use spirv::{GlslStd450Op, ImageOperands, Scope};

use super::decorations::all_nested;
use crate::ir::grammar::ExtSet;
use crate::ir::{
    Capability, Decoration, EntryPoint, ExecutionModel, Func, Holds, Id, Inst, Module, Op, Section, StorageClass,
    Version, opcodes,
};

bitflags::bitflags! {
    /// A set of shader stages.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Stages: u16 {
        const VERTEX = 1;
        const TESSELLATION_CONTROL = 1 << 1;
        const TESSELLATION_EVALUATION = 1 << 2;
        const GEOMETRY = 1 << 3;
        const FRAGMENT = 1 << 4;
        const COMPUTE = 1 << 5;
        const TASK = 1 << 6;
        const MESH = 1 << 7;
        const RAY_GENERATION = 1 << 8;
        const INTERSECTION = 1 << 9;
        const ANY_HIT = 1 << 10;
        const CLOSEST_HIT = 1 << 11;
        const MISS = 1 << 12;
        const CALLABLE = 1 << 13;
        const KERNEL = 1 << 14;
        /// A stage that the grammar lacks.
        const UNKNOWN = 1 << 15;
    }
}

impl Stages {
    /// The stages that have Workgroup memory.
    pub(crate) const WORKGROUP: Stages = Stages::COMPUTE.union(Stages::TASK).union(Stages::MESH).union(Stages::KERNEL);
    /// The stages in which every device has subgroup operations (VUID-RuntimeSpirv-None-06343).
    const SUBGROUP: Stages = Stages::COMPUTE.union(Stages::KERNEL);
    const TRACING: Stages = Stages::RAY_GENERATION.union(Stages::CLOSEST_HIT).union(Stages::MISS);
    pub(crate) const RAY: Stages =
        Stages::TRACING.union(Stages::INTERSECTION).union(Stages::ANY_HIT).union(Stages::CALLABLE);

    /// The stage of one entry point.
    pub(crate) fn of(entry: &EntryPoint) -> Stages {
        use ExecutionModel::*;
        entry.model.map_or(Stages::UNKNOWN, |model| match model {
            Vertex => Stages::VERTEX,
            TessellationControl => Stages::TESSELLATION_CONTROL,
            TessellationEvaluation => Stages::TESSELLATION_EVALUATION,
            Geometry => Stages::GEOMETRY,
            Fragment => Stages::FRAGMENT,
            GLCompute => Stages::COMPUTE,
            Kernel => Stages::KERNEL,
            TaskNV | TaskEXT => Stages::TASK,
            MeshNV | MeshEXT => Stages::MESH,
            RayGenerationKHR => Stages::RAY_GENERATION,
            IntersectionKHR => Stages::INTERSECTION,
            AnyHitKHR => Stages::ANY_HIT,
            ClosestHitKHR => Stages::CLOSEST_HIT,
            MissKHR => Stages::MISS,
            CallableKHR => Stages::CALLABLE,
        })
    }

    fn of_all<'a>(entries: impl Iterator<Item = EntryPoint<'a>>) -> Stages {
        entries.map(|entry| Stages::of(&entry)).collect()
    }
}

/// The entry points whose call tree holds `func`, in module order.
pub(crate) fn entry_points_reaching(m: &Module, func: Func) -> SmallVec<[EntryPoint<'_>; 2]> {
    if m.section(Section::EntryPoints).nth(64).is_none() {
        let reaches = |(entry, number): (_, u32)| (m.reached_by(func) >> number & 1 == 1).then_some(entry);
        return m.entry_points().zip(0..).filter_map(reaches).collect();
    }
    let callers = m.callers_tree(func);
    m.entry_points().filter(|entry| callers.iter().any(|&caller| m.func_id(caller) == entry.function)).collect()
}

/// The stages in which `func` runs: none if no entry point reaches it.
pub(crate) fn stages_reaching(m: &Module, func: Func) -> Stages {
    Stages::of_all(entry_points_reaching(m, func).into_iter())
}

/// The stages of all entry points.
pub(crate) fn module_stages(m: &Module) -> Stages {
    Stages::of_all(m.entry_points())
}

/// Whether the opcode takes derivatives, which needs neighbouring invocations.
#[rustfmt::skip]
pub(crate) fn takes_derivatives(op: Op) -> bool {
    use Op::*;
    (DPdx..=FwidthCoarse).contains(&op)
        || matches!(
            op,
            ImageSampleImplicitLod | ImageSampleDrefImplicitLod | ImageSampleProjImplicitLod
                | ImageSampleProjDrefImplicitLod | ImageSparseSampleImplicitLod | ImageSparseSampleDrefImplicitLod
                | ImageSparseSampleProjImplicitLod | ImageSparseSampleProjDrefImplicitLod | ImageQueryLod
        )
}

/// Whether `inst` takes derivatives. With one capability, so does a gather that is given no level of detail.
pub(crate) fn needs_derivatives(m: &Module, inst: Inst) -> bool {
    const MASK: usize = 3;
    match m.op(inst) {
        Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather => {
            m.has_capability(Capability::ImageGatherBiasLodAMD)
                && m.operand(inst, MASK).0 & ImageOperands::LOD.bits() == 0
        }
        op => takes_derivatives(op),
    }
}

/// Whether `inst` evaluates a fragment input at a place of its own choosing.
pub(crate) fn interpolates(m: &Module, inst: Inst) -> bool {
    let numbers = GlslStd450Op::InterpolateAtCentroid as u32..=GlslStd450Op::InterpolateAtOffset as u32;
    matches!(m.ext_inst(inst), Some((ExtSet::Glsl, number)) if numbers.contains(&number))
}

/// The stages in which SPIR-V itself allows the opcode in this module.
pub(crate) fn stages_allowing_op(m: &Module, op: Op) -> Stages {
    use Op::*;
    let with_mode = |modes: &[spirv::ExecutionMode], stages| {
        if modes.iter().any(|&mode| m.has_execution_mode(mode)) { stages } else { Stages::empty() }
    };
    match op {
        Kill | TerminateInvocation | DemoteToHelperInvocation | IsHelperInvocationEXT => Stages::FRAGMENT,
        BeginInvocationInterlockEXT | EndInvocationInterlockEXT => Stages::FRAGMENT,
        ColorAttachmentReadEXT | DepthAttachmentReadEXT | StencilAttachmentReadEXT => Stages::FRAGMENT,
        _ if takes_derivatives(op) => {
            let modes = [spirv::ExecutionMode::DerivativeGroupQuadsKHR, spirv::ExecutionMode::DerivativeGroupLinearKHR];
            Stages::FRAGMENT | with_mode(&modes, Stages::WORKGROUP)
        }
        EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive => Stages::GEOMETRY,
        ControlBarrier if m.version() < Version(1, 3) => Stages::WORKGROUP | Stages::TESSELLATION_CONTROL,
        EmitMeshTasksEXT => Stages::TASK,
        SetMeshOutputsEXT | WritePackedPrimitiveIndices4x8NV => Stages::MESH,
        TraceRayKHR | TraceNV | TraceMotionNV | TraceRayMotionNV => Stages::TRACING,
        ExecuteCallableKHR | ExecuteCallableNV => Stages::TRACING | Stages::CALLABLE,
        ReportIntersectionKHR => Stages::INTERSECTION,
        IgnoreIntersectionKHR | IgnoreIntersectionNV | TerminateRayKHR | TerminateRayNV => Stages::ANY_HIT,
        _ => Stages::all(),
    }
}

/// The stages in which Vulkan allows a variable of this storage class to be used.
pub(crate) fn stages_allowing_storage(class: StorageClass) -> Stages {
    use StorageClass::*;
    match class {
        Workgroup => Stages::WORKGROUP,
        Output => (Stages::RAY | Stages::COMPUTE).complement(),
        TileImageEXT => Stages::FRAGMENT,
        CallableDataKHR => Stages::TRACING | Stages::CALLABLE,
        IncomingCallableDataKHR => Stages::CALLABLE,
        RayPayloadKHR | HitObjectAttributeNV | HitObjectAttributeEXT => Stages::TRACING,
        HitAttributeKHR => Stages::INTERSECTION | Stages::ANY_HIT | Stages::CLOSEST_HIT,
        IncomingRayPayloadKHR => Stages::ANY_HIT | Stages::CLOSEST_HIT | Stages::MISS,
        ShaderRecordBufferKHR => Stages::RAY,
        TaskPayloadWorkgroupEXT => Stages::TASK | Stages::MESH,
        _ => Stages::all(),
    }
}

/// The same by the rules of SPIR-V alone.
pub(crate) fn stages_allowing_storage_universally(class: StorageClass) -> Stages {
    match class {
        StorageClass::Output | StorageClass::Workgroup => Stages::all(),
        _ => stages_allowing_storage(class),
    }
}

/// The stages in which Vulkan is known to allow `inst`, by its opcode, its scopes and the storage classes of its
/// pointers, whatever modes the entry point declares. A callee's code is not looked at.
pub(crate) fn stages_allowing(m: &Module, inst: Inst) -> Stages {
    let op = m.op(inst);
    let scope = |index: usize| match m.constant_int(m.operand(inst, index)).and_then(|n| Scope::from_u32(n as u32)) {
        Some(Scope::Workgroup) | None => Stages::WORKGROUP,
        Some(Scope::ShaderCallKHR) => Stages::RAY,
        Some(Scope::Subgroup) => Stages::SUBGROUP,
        Some(_) => Stages::all(),
    };
    let own = match op {
        _ if m.is_opaque(inst) => Stages::empty(),
        _ if needs_derivatives(m, inst) || interpolates(m, inst) => Stages::FRAGMENT,
        // These need an execution mode too.
        Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => Stages::empty(),
        Op::ControlBarrier => scope(0) & scope(1),
        Op::MemoryBarrier => scope(0),
        _ if (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op) => Stages::SUBGROUP,
        _ if (Op::GroupAsyncCopy..=Op::GroupSMax).contains(&op) => Stages::SUBGROUP,
        _ if opcodes::is_atomic(op) => scope(1),
        Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => scope(1),
        Op::ImageRead if is_subpass_image(m, m.operand(inst, 0)) => Stages::FRAGMENT,
        // An extension's instruction that is not listed may be tied to any stage.
        _ if op as u32 >= opcodes::FIRST_EXTENSION && stages_allowing_op(m, op).is_all() => Stages::empty(),
        _ => Stages::all(),
    };
    let classes = m.id_operands(inst).filter_map(|(_, id)| m.pointer(id));
    classes.fold(own & stages_allowing_op(m, op), |stages, (class, _)| stages & stages_allowing_storage(class))
}

fn is_subpass_image(m: &Module, image: Id) -> bool {
    let ty = m.type_of(image).and_then(|ty| m.def(ty));
    ty.is_some_and(|ty| m.operand(ty, 1).0 == spirv::Dim::DimSubpassData as u32)
}

/// Whether code in `func` may name `variable` without changing what any entry point needs from the pipeline: each one
/// that reaches `func` lists or uses it already, or needs nothing for it. True for an id that is no global variable.
pub(crate) fn may_use_global(m: &Module, func: Func, variable: Id) -> bool {
    global_class(m, variable).is_none_or(|class| {
        is_free_for_all(m, variable, class)
            || entry_points_reaching(m, func).iter().all(|entry| entry_may_use(m, entry, variable))
    })
}

/// The same question for one entry point.
pub(crate) fn entry_may_use(m: &Module, entry: &EntryPoint, variable: Id) -> bool {
    let Some(class) = global_class(m, variable) else { return true };
    if !stages_allowing_storage(class).contains(Stages::of(entry)) || !is_listed_if_needed(m, entry, variable) {
        return false;
    }
    let holds = m.pointer(variable).map_or(Holds::empty(), |(_, pointee)| m.holds(pointee));
    match class {
        StorageClass::Private => true,
        StorageClass::Workgroup if !holds.contains(Holds::BLOCK) => true,
        // An entry point has one push constant block at most, whatever it lists.
        _ if class != StorageClass::PushConstant
            && is_inert(m, entry, variable)
            && entry.interface.contains(&variable.0) =>
        {
            true
        }
        _ => is_used_by(m, entry, variable),
    }
}

/// Whether it is known to be all the same to the pipeline whether `entry` uses `variable` or only lists it. Many
/// decorations act by use: SampleId and Sample turn on per-sample shading, FragDepth needs an execution mode, and most
/// built-ins may be read in a few stages only.
fn is_inert(m: &Module, entry: &EntryPoint, variable: Id) -> bool {
    use Decoration::*;
    let is_plain = |id: Id| {
        m.decorations(id).all(|found| match Decoration::from_u32(found.number) {
            Some(BuiltIn) => {
                found.values == [spirv::BuiltIn::FragCoord as u32] && entry.model == Some(ExecutionModel::Fragment)
            }
            Some(Location | Component | Flat | NoPerspective | Centroid | Patch | Invariant | RelaxedPrecision) => true,
            Some(DescriptorSet | Binding | NonWritable | NonReadable | Restrict | Aliased | Coherent | Volatile) => {
                true
            }
            Some(Block | BufferBlock | Offset | ArrayStride | MatrixStride | RowMajor | ColMajor) => true,
            known => matches!(known, Some(UserSemantic | UserTypeGOOGLE)),
        })
    };
    is_plain(variable) && m.pointer(variable).is_some_and(|(_, pointee)| all_nested(m, pointee, is_plain))
}

/// False if SPIR-V makes `entry` list the global variable `variable` before using it, and it does not.
pub(crate) fn is_listed_if_needed(m: &Module, entry: &EntryPoint, variable: Id) -> bool {
    global_class(m, variable).is_none_or(|class| {
        let needed = m.version() >= Version(1, 4) || matches!(class, StorageClass::Input | StorageClass::Output);
        // New variables are at the end.
        !needed || entry.interface.iter().rev().any(|&listed| listed == variable.0)
    })
}

fn global_class(m: &Module, id: Id) -> Option<StorageClass> {
    let inst = m.def(id).filter(|_| matches!(m.def_op(id), Some(Op::Variable | Op::UntypedVariableKHR)))?;
    StorageClass::from_u32(m.operand(inst, 0).0).filter(|&class| class != StorageClass::Function)
}

/// The common answer that needs no walk of the call graph.
fn is_free_for_all(m: &Module, variable: Id, class: StorageClass) -> bool {
    class == StorageClass::Private && m.entry_points().all(|entry| is_listed_if_needed(m, &entry, variable))
}

fn is_used_by(m: &Module, entry: &EntryPoint, variable: Id) -> bool {
    let mut tried: SmallVec<[Func; 8]> = SmallVec::new();
    m.users(variable).filter(|&user| !m.is_non_semantic(user)).filter_map(|user| m.func_of(user)).any(|func| {
        !tried.contains(&func) && {
            tried.push(func);
            entry_points_reaching(m, func).iter().any(|other| other.inst == entry.inst)
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    /// `%shared` is called by a fragment and a vertex shader, and `%unused` by neither.
    fn two_stages() -> Case {
        Case::new(
            r#"OpEntryPoint Fragment %main "main" %colour %id | OpEntryPoint Vertex %vertex "vertex"
               OpExecutionMode %main OriginUpperLeft | OpCapability SampleRateShading
               OpDecorate %colour Location 0 | OpDecorate %id BuiltIn SampleId | OpDecorate %id Flat
               OpDecorate %B Block | OpMemberDecorate %B 0 Offset 0 | %B = OpTypeStruct %int
               OpDecorate %buffer DescriptorSet 0 | OpDecorate %buffer Binding 0
               %colour = OpVariable %ptr_Output_float Output | %id = OpVariable %ptr_Input_int Input
               %buffer = OpVariable %ptr_Uniform_B Uniform | %own = OpVariable %ptr_Private_int Private
               %tile = OpVariable %ptr_Workgroup_int Workgroup
               %c1 = OpFunctionCall %void %shared | %all = OpLoad %B %buffer | %slope = OpDPdx %float %float_1
               %vertex = OpFunction %void None %fn_void | %b1 = OpLabel | %c2 = OpFunctionCall %void %shared
               OpReturn | OpFunctionEnd
               %shared = OpFunction %void None %fn_void | %b2 = OpLabel | OpReturn | OpFunctionEnd
               %unused = OpFunction %void None %fn_void | %b3 = OpLabel | %x = OpLoad %int %tile
               OpReturn | OpFunctionEnd"#,
        )
    }

    #[test]
    fn a_function_runs_in_the_stages_of_all_its_callers() {
        let case = two_stages();
        let stages = ["main", "shared", "unused"].map(|name| stages_reaching(case.module(), case.func(name)));
        assert_eq!(stages, [Stages::FRAGMENT, Stages::FRAGMENT | Stages::VERTEX, Stages::empty()]);
    }

    #[test]
    fn opcodes_and_storage_classes_limit_the_stages() {
        let case = two_stages();
        let stages = ["slope", "x", "all"].map(|name| stages_allowing(case.module(), case.inst(name)));
        assert_eq!(stages, [Stages::FRAGMENT, Stages::WORKGROUP, Stages::all()]);
    }

    #[test]
    fn a_global_is_usable_only_where_every_entry_point_has_it() {
        let case = two_stages();
        let usable = |func| {
            let names = ["colour", "id", "buffer", "own", "tile"].into_iter();
            names.filter(|name| may_use_global(case.module(), case.func(func), case.id(name))).collect::<Vec<_>>()
        };
        assert_eq!(usable("main"), ["colour", "buffer", "own"]);
        assert_eq!(usable("shared"), ["own"]);
        assert_eq!(usable("unused").len(), 5);
    }
}
