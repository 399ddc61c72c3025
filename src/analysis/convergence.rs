//! Instructions whose effect depends on which invocations run them together.

use spirv::Scope;

use super::pointers::root_variable;
use super::stages::{interpolates, needs_derivatives, takes_derivatives};
use crate::ir::grammar::{self, ExtSet};
use crate::ir::{Capability, Func, Holds, Id, Inst, Module, Op, Type, opcodes};

/// The instructions of extensions that are known to concern one invocation alone. Any other may be collective.
#[rustfmt::skip]
fn is_solo_extension(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        TerminateInvocation | DemoteToHelperInvocation | IsHelperInvocationEXT | AtomicFAddEXT | AtomicFMinEXT
            | AtomicFMaxEXT | FmaKHR | CompositeConstructReplicateEXT | AssumeTrueKHR | ExpectKHR | ReadClockKHR
            | TraceRayKHR | TraceNV | ExecuteCallableKHR | ExecuteCallableNV | ReportIntersectionKHR
            | IgnoreIntersectionKHR | IgnoreIntersectionNV | TerminateRayKHR | TerminateRayNV | UntypedVariableKHR
            | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR | UntypedPtrAccessChainKHR | UntypedArrayLengthKHR
    ) || (SDot..=SUDotAccSat).contains(&op)
        || grammar::lookup(op as u32).is_some_and(|entry| entry.capabilities.contains(&spirv::Capability::RayQueryKHR))
}

/// Whether the opcode is convergent whatever its operands: a derivative, implicit-LOD sampling, an operation of a group
/// or a subgroup, a control barrier, or an extension's instruction that is not known to be otherwise.
pub(crate) fn is_convergent_op(op: Op) -> bool {
    use Op::*;
    match op {
        _ if op as u32 >= opcodes::FIRST_EXTENSION => !is_solo_extension(op),
        ControlBarrier | NamedBarrierInitialize | MemoryNamedBarrier => true,
        _ => {
            takes_derivatives(op)
                || (GroupAsyncCopy..=GroupSMax).contains(&op)
                || (GroupReserveReadPipePackets..=GroupCommitWritePipe).contains(&op)
                || (GroupNonUniformElect..=GroupNonUniformQuadSwap).contains(&op)
        }
    }
}

fn has_cooperative_matrices(m: &Module) -> bool {
    m.has_capability(Capability::CooperativeMatrixKHR) || m.has_capability(Capability::CooperativeMatrixNV)
}

/// Whether a value of `ty` holds a cooperative matrix. In a type that is too intricate, any opaque part may be one.
fn holds_cooperative_matrix(m: &Module, ty: Id) -> bool {
    const REACH: usize = 64;
    let mut pending = vec![ty];
    for _ in 0..REACH {
        let Some(ty) = pending.pop() else { return false };
        match m.ty(ty) {
            Type::Other(Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV) => return true,
            Type::Array { element, .. } | Type::RuntimeArray { element } => pending.push(element),
            Type::Struct { members } => {
                pending.extend(members.iter().map(Id::from).filter(|&it| m.holds(it).contains(Holds::OPAQUE)));
            }
            _ => {}
        }
    }
    true
}

/// Whether `inst` makes, takes, copies or points into a cooperative matrix, which is spread over many invocations.
fn works_on_cooperative_matrix(m: &Module, inst: Inst) -> bool {
    let holds =
        |id: Id| m.pointer(id).map(|(_, to)| to).or(m.type_of(id)).is_some_and(|ty| holds_cooperative_matrix(m, ty));
    has_cooperative_matrices(m)
        && m.op(inst) != Op::Variable
        && !m.is_non_semantic(inst)
        && m.id_operands(inst)
            .map(|(_, id)| id)
            .chain([m.result(inst)])
            .any(|id| holds(id) || m.pointer(id).is_some() && root_variable(m, id).is_some_and(holds))
}

fn is_convergent_itself(m: &Module, inst: Inst) -> bool {
    is_convergent_op(m.op(inst))
        || m.is_opaque(inst)
        || needs_derivatives(m, inst)
        || interpolates(m, inst)
        || matches!(m.ext_inst(inst), Some((ExtSet::Amd, _)))
        || works_on_cooperative_matrix(m, inst)
}

/// Whether `inst` is convergent, and may run where only some invocations of a workgroup or a quad do.
fn sees_subgroup(m: &Module, inst: Inst) -> bool {
    let is_wide_barrier =
        m.op(inst) == Op::ControlBarrier && m.constant_int(m.operand(inst, 0)) == Some(Scope::Workgroup as u64);
    is_convergent_itself(m, inst) && !(is_wide_barrier || needs_derivatives(m, inst) || interpolates(m, inst))
}

/// Whether `inst` may depend on which invocations run it together, or calls code that may.
pub(crate) fn is_convergent(m: &Module, inst: Inst) -> bool {
    is_convergent_itself(m, inst) || m.callee(inst).is_some_and(|callee| has_convergent_code(m, callee))
}

fn has_code(m: &Module, func: Func, wanted: impl Fn(&Module, Inst) -> bool) -> bool {
    // A function keeps no list of its computations, and in few modules can one be convergent.
    let read_all = m.has_capability(Capability::InterpolationFunction)
        || m.import_of(ExtSet::Amd).is_some()
        || has_cooperative_matrices(m);
    m.call_tree(func).into_iter().any(|func| {
        m.has_opaque_code(func)
            || m.entry_block(func).is_none()
            || m.notable(func).iter().any(|&inst| wanted(m, inst))
            || read_all && m.func_body(func).any(|inst| wanted(m, inst))
    })
}

/// Whether `func`, or anything that it calls, has a convergent instruction.
pub(crate) fn has_convergent_code(m: &Module, func: Func) -> bool {
    has_code(m, func, is_convergent_itself)
}

/// Whether `func`, or anything that it calls, can tell which invocations of its subgroup are active.
pub(crate) fn has_subgroup_code(m: &Module, func: Func) -> bool {
    has_code(m, func, sees_subgroup)
}

/// False if the module's capabilities rule that out for every function.
pub(crate) fn may_have_subgroup_code(m: &Module) -> bool {
    use Capability::*;
    let of_extensions = [SubgroupBallotKHR, SubgroupVoteKHR, GroupNonUniformPartitionedEXT, QuadControlKHR];
    [GroupNonUniform, Groups, GroupUniformArithmeticKHR, SubgroupShuffleINTEL, Kernel]
        .into_iter()
        .chain(of_extensions)
        .any(|capability| m.has_capability(capability))
        || has_cooperative_matrices(m)
        || m.import_of(ExtSet::Amd).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    #[test]
    fn every_executable_instruction_with_a_collective_name_is_convergent() {
        const WORDS: [&str; 8] =
            ["Group", "Subgroup", "ControlBarrier", "NamedBarrier", "Interlock", "Cooperative", "Mesh", "Footprint"];
        for entry in rspirv::grammar::INSTRUCTION_TABLE.iter() {
            let op = entry.opcode;
            let is_query = entry.opname.starts_with("GetKernel");
            if WORDS.iter().any(|word| entry.opname.contains(word)) && !(op.is_annotation() || op.is_type() || is_query)
            {
                assert!(is_convergent_op(op), "{op:?}");
            }
        }
    }

    #[test]
    fn collective_opcodes_are_convergent_and_others_are_not() {
        use Op::*;
        let collective =
            [DPdy, ImageQueryLod, ControlBarrier, GroupNonUniformIAdd, SubgroupBallotKHR, SetMeshOutputsEXT];
        assert_eq!(collective.map(is_convergent_op), [true; 6]);
        assert_eq!([IAdd, ImageSampleExplicitLod, MemoryBarrier, AtomicIAdd, Kill].map(is_convergent_op), [false; 5]);
    }

    #[test]
    fn a_call_is_as_convergent_as_all_that_it_calls() {
        let function = |name: &str, body: &str| {
            format!(
                "%{name} = OpFunction %void None %fn_void | %{name}0 = OpLabel | {body} | OpReturn | OpFunctionEnd\n"
            )
        };
        let case = Case::new(&format!(
            "%far = OpFunctionCall %void %outer | %plain = OpFunctionCall %void %empty | {}{}{}",
            function("outer", "%near = OpFunctionCall %void %inner"),
            function("inner", "OpControlBarrier %uint_2 %uint_2 %uint_264"),
            function("empty", ""),
        ));
        assert_eq!(["far", "plain"].map(|name| is_convergent(case.module(), case.inst(name))), [true, false]);
    }

    #[test]
    fn any_work_on_a_cooperative_matrix_is_convergent() {
        let case = Case::new(
            r#"; version 1.6 | OpCapability CooperativeMatrixKHR | OpCapability VulkanMemoryModel
            OpExtension "SPV_KHR_cooperative_matrix" | OpMemoryModel Logical Vulkan
            %M = OpTypeCooperativeMatrixKHR %float %uint_3 %uint_16 %uint_16 %uint_2
            %v = OpVariable %ptr_Function_arr2_M Function | %all = OpLoad %arr2_M %v
            %m = OpCompositeExtract %M %all 0 | %sum = OpFAdd %M %m %m | %part = OpCompositeExtract %float %sum 0
            %p = OpAccessChain %ptr_Function_float %v %uint_0 %uint_0 | %element = OpLoad %float %p
            %plain = OpFAdd %float %part %element"#,
        );
        let convergent = |name| is_convergent(case.module(), case.inst(name));
        assert_eq!(["all", "m", "sum", "part", "element"].map(convergent), [true; 5]);
        assert!(!convergent("plain") && has_convergent_code(case.module(), case.func("main")));
    }

    #[test]
    fn a_gather_is_convergent_if_it_has_an_implicit_level_of_detail() {
        let capability = r#"OpCapability ImageGatherBiasLodAMD | OpExtension "SPV_AMD_texture_gather_bias_lod""#;
        for (preamble, operands, expected) in [
            ("", "", false),
            (capability, "", true),
            (capability, "Bias %float_1", true),
            (capability, "Lod %float_1", false),
        ] {
            let case = Case::new(&format!(
                "; stage Fragment | {preamble} | %Image = OpTypeImage %float 2D 0 0 0 1 Unknown
                 %Sampled = OpTypeSampledImage %Image | %texture = OpVariable %ptr_UniformConstant_Sampled UniformConstant
                 %image = OpLoad %Sampled %texture | %four = OpImageGather %v4float %image %null_v2float %int_1 {operands}"
            ));
            assert_eq!(is_convergent(case.module(), case.inst("four")), expected, "{operands}");
        }
    }
}
