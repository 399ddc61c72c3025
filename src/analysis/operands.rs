//! Which operands may be replaced by another id of equal value.
//!
//! Each function takes an instruction of a block and the index of one of its operand words.

use rspirv::grammar::OperandKind;
use spirv::{Dim, ImageOperands};

use super::decorations::may_be_used_by;
use super::pointers::indexed_type;
use crate::ir::grammar::{self, ExtSet, Word};
use crate::ir::{Capability, Decoration, Id, Inst, Module, Op, StorageClass, Type, Version, opcodes};

/// The number of DebugDeclare in both sets of debug information.
const DEBUG_DECLARE: u32 = 28;

/// Whether the universal rules let `with` stand in for the operand, given that its type suits and it is available.
/// An id that is not defined yet counts as a computed value.
pub(crate) fn may_replace_operand(m: &Module, inst: Inst, index: usize, with: Id) -> bool {
    !is_pinned_operand(m, inst, index)
        && (m.is_constant(with) || !needs_constant(m, inst, index))
        && may_be_used_by(m, with, inst)
}

/// Whether Vulkan, too, lets `with` stand in for an operand that [`may_replace_operand`] allows. The operands of an
/// instruction that is not known to be indifferent stay as they are.
pub(crate) fn vulkan_may_replace_operand(m: &Module, inst: Inst, index: usize, with: Id) -> bool {
    let old = m.operand(inst, index);
    if m.is_constant(old) && m.is_constant(with) {
        return !m.is_non_semantic(inst);
    }
    let is_handle = matches!(m.value_type(old), Type::Other(_));
    if is_handle || m.has_decoration(old, Decoration::NonUniform) || !takes_any_value(m, inst) {
        return false;
    }
    match (m.op(inst), index) {
        (Op::ImageGather | Op::ImageSparseGather, 2) => false,
        // A computed lane, like a computed descriptor index, needs a device feature.
        (Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast, 2) => !m.is_constant(old),
        _ if is_descriptor_index(m, inst, index) => !m.is_constant(old),
        // OpenCL limits scopes and orders to values that a compiler has to see.
        (op, _) if opcodes::is_atomic(op) => !is_scope_or_semantics(m, inst, index),
        // Interpolation needs to see the input variable.
        (Op::ExtInst, _) => !matches!(m.pointer(old), Some((StorageClass::Input, _))),
        _ => true,
    }
}

/// Whether the operand is never replaced: it is no value, or only the very id that stands there will do.
pub(crate) fn is_pinned_operand(m: &Module, inst: Inst, index: usize) -> bool {
    let id = m.operand(inst, index);
    if m.is_opaque(inst)
        || m.classes(inst).get(index) != Some(&Word::Id)
        || matches!(m.value_type(id), Type::Absent | Type::Void)
    {
        return true;
    }
    match m.op(inst) {
        Op::AccessChain | Op::InBoundsAccessChain => selects_member(m, inst, 1, index),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => selects_member(m, inst, 2, index),
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => index > 1,
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => index > 2,
        Op::ImageTexelPointer => index == 2,
        // These take variables, not just any pointer.
        Op::FunctionCall | Op::TraceRayKHR | Op::TraceRayMotionNV | Op::ExecuteCallableKHR | Op::EmitMeshTasksEXT => {
            m.pointer(id).is_some()
        }
        Op::ExtInst => {
            matches!(m.ext_inst(inst), Some((ExtSet::ShaderDebugInfo | ExtSet::OpenClDebugInfo, DEBUG_DECLARE)))
        }
        op if opcodes::is_atomic(op) => is_shader_scope(m, inst, index),
        op => op as u32 >= opcodes::FIRST_EXTENSION && is_ray_object(m, id),
    }
}

/// Whether `id` points to a ray query, a hit object or a payload. Their instructions take no copy of a pointer.
fn is_ray_object(m: &Module, id: Id) -> bool {
    use StorageClass::*;
    m.pointer(id).is_some_and(|(class, pointee)| {
        matches!(m.ty(pointee), Type::Other(_))
            || matches!(class, RayPayloadKHR | IncomingRayPayloadKHR | HitObjectAttributeNV | HitObjectAttributeEXT)
    })
}

/// Whether the universal rules want a constant instruction there.
pub(crate) fn needs_constant(m: &Module, inst: Inst, index: usize) -> bool {
    use Op::*;
    match (m.op(inst), index) {
        (op, _) if opcodes::is_pure(op) || op == FunctionCall || op == ExtInst => false,
        (Load, 0) | (Store | CopyMemory, 0 | 1) | (BranchConditional | Switch | ReturnValue, _) => false,
        (Variable | UntypedVariableKHR | EmitStreamVertex | EndStreamPrimitive, _) => true,
        (GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast, 2) => m.version() < Version(1, 5),
        (GroupNonUniformQuadSwap, 2) | (GroupNonUniformRotateKHR, 3) => true,
        (ImageRead, 1) => {
            let image = m.type_of(m.operand(inst, 0)).and_then(|ty| m.def(ty));
            image.is_some_and(|image| m.operand(image, 1).0 == Dim::DimSubpassData as u32)
        }
        // The cluster size.
        (op, 3) if (GroupNonUniformIAdd..=GroupNonUniformLogicalXor).contains(&op) => true,
        // Which intersection is meant.
        (op, 1) if op == RayQueryGetIntersectionTypeKHR || op == RayQueryGetIntersectionTriangleVertexPositionsKHR => {
            true
        }
        (op, 1) if (RayQueryGetIntersectionTKHR..=RayQueryGetIntersectionWorldToObjectKHR).contains(&op) => true,
        // The payload's location.
        (TraceNV, 10) | (TraceMotionNV, 11) | (ExecuteCallableNV, 1) => true,
        // The memory layout.
        (CooperativeMatrixLoadKHR, 1) | (CooperativeMatrixStoreKHR, 2) => true,
        (CooperativeMatrixLoadNV, 2) | (CooperativeMatrixStoreNV, 3) => true,
        _ => is_shader_scope(m, inst, index) || is_constant_image_operand(m, inst, index),
    }
}

/// Whether a value of type `ty` may stand in for the operand.
pub(crate) fn suits_operand(m: &Module, inst: Inst, index: usize, ty: Id) -> bool {
    m.type_of(m.operand(inst, index))
        .is_some_and(|old| old == ty || is_sign_agnostic(m.op(inst), index) && m.same_but_for_sign(old, ty))
}

/// Whether an integer operand may be swapped for one of the other signedness.
pub(crate) fn is_sign_agnostic(op: Op, index: usize) -> bool {
    use Op::*;
    match op {
        SNegate | IAdd | ISub | IMul | SDiv | SRem | SMod | Not | IEqual | INotEqual => true,
        _ if (UGreaterThan..=SLessThanEqual).contains(&op) || (ShiftRightLogical..=BitwiseAnd).contains(&op) => true,
        AccessChain => index > 0,
        AtomicCompareExchange | AtomicCompareExchangeWeak => (1..=3).contains(&index),
        AtomicFlagTestAndSet | AtomicFlagClear | AtomicFAddEXT => (1..=2).contains(&index),
        _ => opcodes::is_atomic(op) && (1..=2).contains(&index),
    }
}

/// Whether operand `index` of an access chain, whose indices start at `first`, picks a member of a struct.
fn selects_member(m: &Module, chain: Inst, first: usize, index: usize) -> bool {
    if index < first {
        return false;
    }
    let base = m.pointer(m.operand(chain, 0)).map(|(_, pointee)| pointee);
    let indexed = base.and_then(|base| {
        m.operands(chain)[first..index].iter().try_fold(base, |ty, id| indexed_type(m, ty, id.into()))
    });
    indexed.is_none_or(|ty| matches!(m.ty(ty), Type::Struct { .. }))
}

fn is_descriptor_index(m: &Module, inst: Inst, index: usize) -> bool {
    use StorageClass::*;
    let Some((class, pointee)) = m.pointer(m.operand(inst, 0)) else { return false };
    let (Type::Array { element, .. } | Type::RuntimeArray { element }) = m.ty(pointee) else { return false };
    opcodes::is_access_chain(m.op(inst))
        && index == 1
        && (class == UniformConstant || matches!(class, Uniform | StorageBuffer) && m.is_block(element))
}

/// The first operand word for which `wanted` holds, given its index and what the grammar calls it.
fn find_operand(m: &Module, inst: Inst, wanted: impl Fn(usize, OperandKind) -> bool) -> Option<usize> {
    let (mut index, mut found) = (0, None);
    let visit = |_, kind| {
        found = found.or(wanted(index, kind).then_some(index));
        index += 1;
    };
    grammar::classify(grammar::lookup(m.opcode(inst))?, m.operands(inst), m, visit).ok()?;
    found
}

pub(crate) fn is_scope_or_semantics(m: &Module, inst: Inst, index: usize) -> bool {
    let is_scope = |at, kind| at == index && matches!(kind, OperandKind::IdScope | OperandKind::IdMemorySemantics);
    find_operand(m, inst, is_scope).is_some()
}

/// Whether the operand is a scope or memory semantics in a shader.
fn is_shader_scope(m: &Module, inst: Inst, index: usize) -> bool {
    m.has_capability(Capability::Shader) && is_scope_or_semantics(m, inst, index)
}

fn is_constant_image_operand(m: &Module, inst: Inst, index: usize) -> bool {
    use ImageOperands as Mask;
    let Some(at) = find_operand(m, inst, |at, kind| at < index && kind == OperandKind::ImageOperands) else {
        return false;
    };
    let mask = Mask::from_bits_truncate(m.operand(inst, at).0);
    // The ids follow in the order of their bits. Grad has two.
    let mut owners = mask.iter().flat_map(|bit| std::iter::repeat_n(bit, if bit == Mask::GRAD { 2 } else { 1 }));
    let computed = Mask::BIAS | Mask::LOD | Mask::GRAD | Mask::OFFSET | Mask::SAMPLE | Mask::MIN_LOD;
    owners.nth(index - at - 1).is_none_or(|bit| !computed.contains(bit))
}

/// Whether the instruction is known to care only for the values of its operands, apart from those singled out above.
fn takes_any_value(m: &Module, inst: Inst) -> bool {
    use Op::*;
    let op = m.op(inst);
    let within = |first: Op, last: Op| (first..=last).contains(&op);
    opcodes::is_pure(op)
        || matches!(op, Load | Store | CopyMemory | FunctionCall | BranchConditional | Switch | ReturnValue)
        || matches!(op, ImageTexelPointer | ImageSparseRead | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT)
        || matches!(op, TraceRayKHR | ExecuteCallableKHR | ReportIntersectionKHR | RayQueryInitializeKHR)
        || matches!(op, SetMeshOutputsEXT | EmitMeshTasksEXT | PtrAccessChain | ConvertUToPtr | ConvertPtrToU)
        || matches!(m.ext_inst(inst), Some((ExtSet::Glsl, _)))
        || within(ImageSampleImplicitLod, ImageQuerySamples)
        || within(ImageSparseSampleImplicitLod, ImageSparseTexelsResident)
        || within(DPdx, FwidthCoarse)
        || opcodes::is_atomic(op)
        || within(GroupNonUniformElect, GroupNonUniformQuadSwap)
        || within(SDot, SUDotAccSat)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    const MODULE: &str = "
        ; stage Fragment | OpCapability GroupNonUniformClustered | OpCapability GroupNonUniformBallot
        OpDecorate %textures DescriptorSet 0 | OpDecorate %textures Binding 0
        %Image = OpTypeImage %float 2D 0 0 0 1 Unknown | %Sampled = OpTypeSampledImage %Image
        %textures = OpVariable %ptr_UniformConstant_arr2_Sampled UniformConstant
        %Pair = OpTypeStruct %int %arr2_int | %pairs = OpVariable %ptr_Function_arr2_Pair Function
        %member = OpAccessChain %ptr_Function_int %pairs %int_0 %int_1 %int_0
        %descriptor = OpAccessChain %ptr_UniformConstant_Sampled %textures %int_1 | %image = OpLoad %Sampled %descriptor
        %sample = OpImageSampleExplicitLod %v4float %image %null_v2float Grad|ConstOffset %null_v2float %null_v2float %null_v2int
        %gather = OpImageGather %v4float %image %null_v2float %int_1
        %cluster = OpGroupNonUniformIAdd %int %uint_3 ClusteredReduce %int_1 %uint_2
        %lane = OpGroupNonUniformBroadcast %int %uint_3 %int_1 %uint_0";

    /// For each operand word: `-` if a computed value may never stand there, `v` if not for Vulkan, and else `+`.
    fn verdicts(case: &Case, name: &str) -> String {
        let (m, inst) = (case.module(), case.inst(name));
        let verdict = |index| match may_replace_operand(m, inst, index, Id::NONE) {
            true if vulkan_may_replace_operand(m, inst, index, Id::NONE) => '+',
            true => 'v',
            false => '-',
        };
        (0..m.operands(inst).len()).map(verdict).collect()
    }

    #[test]
    fn constant_only_operands_stay() {
        let case = Case::new(MODULE);
        for (name, expected) in [
            ("member", "++-+"),
            ("descriptor", "+v"),
            ("sample", "v+-++-"),
            ("gather", "v+v"),
            ("cluster", "--+-"),
            ("lane", "-+-"),
        ] {
            assert_eq!(verdicts(&case, name), expected, "{name}");
        }
        assert_eq!(verdicts(&Case::new(&format!("{MODULE} | ; version 1.5")), "lane"), "-+v");
    }

    #[test]
    fn a_ray_query_is_named_by_its_own_variable() {
        let case = Case::new(
            r#"; version 1.4 | OpCapability RayQueryKHR | OpExtension "SPV_KHR_ray_query" | %Q = OpTypeRayQueryKHR
            %query = OpVariable %ptr_Function_Q Function | %more = OpRayQueryProceedKHR %bool %query"#,
        );
        assert!(is_pinned_operand(case.module(), case.inst("more"), 0));
    }

    #[test]
    fn signedness_matters_to_some_operations() {
        let case = Case::new("%sum = OpIAdd %uint %uint_1 %int_1 | %part = OpUDiv %uint %sum %sum | ; needs %v2int");
        let suits = |name, ty| suits_operand(case.module(), case.inst(name), 0, case.id(ty));
        assert!(suits("sum", "int") && suits("part", "uint"));
        assert!(!suits("sum", "v2int") && !suits("part", "int"));
    }
}
