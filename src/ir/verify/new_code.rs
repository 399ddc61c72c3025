//! The rules for code that a message spells out, which must keep a valid module valid.

use spirv::{FunctionControl, GroupOperation, LoopControl, MemoryAccess, MemorySemantics, Scope, SelectionControl};

use super::glsl;
use super::invalid::Verdict;
use super::typing::{ILL_TYPED, Kind, Operation, Shape};
use super::whole::verify_function;
use crate::ir::grammar::{self, ExtSet, Surroundings};
use crate::ir::{Capability, Func, Holds, Id, Inst, Module, Op, StorageClass, Type, Version, limits, opcodes};

/// Checks a function against the universal rules of its module's version. It refuses images and whatever else
/// it has no rule for, and leaves to the caller the function's [terms](crate::ir::Term) and what depends on who calls it.
pub(crate) fn verify_new_function(m: &Module, func: Func) -> Verdict {
    verify_function(m, func)?;
    let header = m.func_inst(func);
    m.demand(m.entry_block(func).is_some(), header, "has no body")?;
    let hints = FunctionControl::INLINE | FunctionControl::DONT_INLINE | FunctionControl::PURE | FunctionControl::CONST;
    m.demand(m.operand(header, 0).0 & !hints.bits() == 0, header, UNSUPPORTED)?;
    m.demand(!m.holds(m.return_type(func)).contains(Holds::POINTER), header, UNSUPPORTED)?;
    m.func_body(func).try_for_each(|inst| verify_new_instruction(m, inst))
}

/// The part of [`verify_new_function`] that concerns one instruction and the types of its operands.
pub(crate) fn verify_new_instruction(m: &Module, inst: Inst) -> Verdict {
    let (op, operation) = (m.op(inst), Operation::of(m, inst, false));
    let is_typed = operation.judge(op).or_else(|| judge_other(&operation, op));
    m.demand(is_typed.is_some() && !m.is_opaque(inst), inst, UNSUPPORTED)?;
    m.demand(is_typed == Some(true), inst, ILL_TYPED)?;
    m.demand(has_sound_literals(&operation, op) && handles_memory_soundly(m, inst), inst, UNSUPPORTED)
}

const UNSUPPORTED: &str = "is not supported in new code for this module";

/// Whether a shader's OpSpecConstantOp may have that operation. OpUConvert came with SPIR-V 1.4.
pub(crate) fn is_spec_op_for_shaders(op: Op, has_u_convert: bool) -> bool {
    use Op::*;
    matches!(op, SConvert | FConvert | QuantizeToF16 | Not | SNegate | IAdd | ISub | IMul)
        || matches!(op, UDiv | SDiv | UMod | SRem | SMod | VectorShuffle | CompositeExtract | CompositeInsert)
        || (LogicalEqual..=SLessThanEqual).contains(&op)
        || (ShiftRightLogical..=BitwiseAnd).contains(&op)
        || op == UConvert && has_u_convert
}

/// Whether an OpSpecConstantOp of type `ty` may compute `op` on `operands`.
pub(crate) fn is_valid_spec_op(m: &Module, ty: Id, op: Op, operands: &[u32]) -> bool {
    use Op::*;
    let has_u_convert = m.version() >= Version(1, 4) || m.has_extension("SPV_AMD_gpu_shader_int16");
    let is_for_shaders = is_spec_op_for_shaders(op, has_u_convert)
        && (op != QuantizeToF16 || m.has_capability(spirv::Capability::Shader));
    let is_for_kernels = matches!(op, ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | Bitcast)
        || matches!(op, FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod);
    let is_permitted = is_for_shaders || is_for_kernels && m.has_capability(spirv::Capability::Kernel);
    let Some(entry) = grammar::lookup(op as u32).filter(|_| is_permitted) else { return false };

    let (mut words, mut are_constants) = (operands.iter(), true);
    let shape = grammar::classify(entry, operands, m, |class, _| {
        let id = words.next().map_or(Id::NONE, Id::from);
        let is_undef = m.def(id).is_some_and(|def| m.op(def) == Undef && m.is_global(def));
        are_constants &= class != grammar::Word::Id || m.is_constant(id) || is_undef;
    });
    let operation = Operation { m, result: ty, words: operands, returns: Id::NONE, is_lenient: false };
    let is_computable = m.is_type(ty) && !m.holds(ty).intersects(Holds::STORAGE_ONLY | Holds::POINTER | Holds::OPAQUE);
    shape.is_ok() && are_constants && is_computable && operation.judge(op) == Some(true)
}

/// Types for the instructions that need no check in an input.
fn judge_other(it: &Operation, op: Op) -> Option<bool> {
    use Op::*;
    Some(match op {
        Nop | Branch | SelectionMerge | LoopMerge | Kill | Unreachable | TerminateInvocation => true,
        DemoteToHelperInvocation | EmitVertex | EndPrimitive => true,
        IsHelperInvocationEXT => it.m.ty(it.result) == Type::Bool,
        ControlBarrier => is_scope(it, 0) && is_scope(it, 1) && is_semantics(it, 2),
        MemoryBarrier => is_scope(it, 0) && is_semantics(it, 1),
        ExtInst if it.m.import_of(ExtSet::Glsl) == Some(it.id(0)) => {
            glsl::judge(&Operation { words: &it.words[2..], ..*it }, it.id(1).0)?
        }
        _ if opcodes::is_atomic(op) && op != AtomicCompareExchangeWeak => is_relaxed_atomic(it, op),
        _ if (GroupNonUniformElect..=GroupNonUniformQuadSwap).contains(&op) => {
            word_constant(it, 0) == Some(Scope::Subgroup as u32) && is_typed_subgroup_operation(it, op)
        }
        _ => return None,
    })
}

fn word_constant(it: &Operation, index: usize) -> Option<u32> {
    let is_word = it.shape(index).is(Kind::Int, 1) && it.shape(index).width == 32;
    it.m.constant_bits(it.id(index)).filter(|_| is_word).map(|bits| bits as u32)
}

fn is_scope(it: &Operation, index: usize) -> bool {
    let has_model = it.m.has_capability(Capability::VulkanMemoryModel);
    match word_constant(it, index).and_then(Scope::from_u32) {
        Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation) => true,
        Some(Scope::Device) => !has_model || it.m.has_capability(Capability::VulkanMemoryModelDeviceScope),
        Some(Scope::QueueFamily) => has_model,
        _ => false,
    }
}

/// No order and no storage class, or one order and at least one class.
fn is_semantics(it: &Operation, index: usize) -> bool {
    use MemorySemantics as S;
    let Some(mask) = word_constant(it, index).map(S::from_bits_retain) else { return false };
    let orders = S::ACQUIRE | S::RELEASE | S::ACQUIRE_RELEASE;
    let classes = S::UNIFORM_MEMORY | S::WORKGROUP_MEMORY | S::IMAGE_MEMORY | S::ATOMIC_COUNTER_MEMORY;
    (orders | classes | S::SUBGROUP_MEMORY | S::CROSS_WORKGROUP_MEMORY).contains(mask)
        && (mask & orders).bits().count_ones() == u32::from(mask.intersects(classes))
}

/// An access with no ordering, to a 32-bit integer in memory that has atomics on every device.
fn is_relaxed_atomic(it: &Operation, op: Op) -> bool {
    let Some((StorageClass::Workgroup | StorageClass::StorageBuffer, ty)) = it.m.pointer(it.id(0)) else {
        return false;
    };
    let first_value = if op == Op::AtomicCompareExchange { 4 } else { 3 };
    matches!(it.m.ty(ty), Type::Int { width: 32, .. })
        && (op == Op::AtomicStore || it.result == ty)
        && is_scope(it, 1)
        && (2..first_value).all(|index| word_constant(it, index) == Some(0))
        && (first_value..it.words.len()).all(|index| it.ty(index) == ty)
}

fn is_typed_subgroup_operation(it: &Operation, op: Op) -> bool {
    use Op::*;
    let (m, result, first) = (it.m, Shape::of(it.m, it.result), it.shape(1));
    let is_bool = |shape: Shape| shape.is(Kind::Bool, 1);
    let is_lane = |shape: Shape| shape.is_unsigned && shape.lanes == 1;
    let is_ballot = |shape: Shape| shape.is_unsigned && shape.lanes == 4 && shape.width == 32;
    let passes_value = result.kind != Kind::Other && first == result;
    let is_scan = it.id(1).0 <= GroupOperation::ExclusiveScan as u32;
    match op {
        GroupNonUniformElect => is_bool(result),
        GroupNonUniformAll | GroupNonUniformAny => is_bool(result) && is_bool(first),
        GroupNonUniformAllEqual => is_bool(result) && first.kind != Kind::Other,
        GroupNonUniformBroadcastFirst => passes_value,
        GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast => {
            passes_value && is_lane(it.shape(2)) && (m.version() >= Version(1, 5) || m.is_constant(it.id(2)))
        }
        GroupNonUniformQuadSwap => {
            passes_value && is_lane(it.shape(2)) && word_constant(it, 2).is_some_and(|to| to < 3)
        }
        GroupNonUniformBallot => is_ballot(result) && is_bool(first),
        GroupNonUniformInverseBallot => is_bool(result) && is_ballot(first),
        GroupNonUniformBallotBitExtract => is_bool(result) && is_ballot(first) && is_lane(it.shape(2)),
        GroupNonUniformBallotBitCount => is_lane(result) && is_scan && is_ballot(it.shape(2)),
        GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => is_lane(result) && is_ballot(first),
        _ if op <= GroupNonUniformShuffleDown => passes_value && is_lane(it.shape(2)),
        _ => {
            let suits = match op {
                GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax => {
                    result.kind == Kind::Float
                }
                GroupNonUniformUMin | GroupNonUniformUMax => result.is_unsigned,
                _ => result.kind == if op < GroupNonUniformLogicalAnd { Kind::Int } else { Kind::Bool },
            };
            let is_plain =
                is_scan && it.words.len() == 3 && m.has_capability(spirv::Capability::GroupNonUniformArithmetic);
            let is_clustered = it.id(1).0 == GroupOperation::ClusteredReduce as u32
                && m.has_capability(spirv::Capability::GroupNonUniformClustered)
                && is_lane(it.shape(3))
                && word_constant(it, 3).is_some_and(u32::is_power_of_two);
            suits && it.shape(2) == result && (is_plain || is_clustered)
        }
    }
}

fn has_sound_literals(it: &Operation, op: Op) -> bool {
    let is_recent = it.m.version() >= Version(1, 4);
    match (op, it.words) {
        (Op::SelectionMerge, &[_, control]) => control <= SelectionControl::DONT_FLATTEN.bits(),
        (Op::LoopMerge, [merge, target, control, values @ ..]) => {
            use LoopControl as L;
            let control = L::from_bits_retain(*control);
            let plain = L::UNROLL | L::DONT_UNROLL | L::DEPENDENCY_INFINITE;
            let unrolling = L::UNROLL | L::PEEL_COUNT | L::PARTIAL_COUNT;
            let known = match it.m.version() {
                Version(1, 0) => L::UNROLL | L::DONT_UNROLL,
                _ if !is_recent => plain | L::DEPENDENCY_LENGTH,
                _ => plain | unrolling | L::DEPENDENCY_LENGTH | L::MIN_ITERATIONS | L::MAX_ITERATIONS,
            };
            merge != target
                && known.contains(control)
                && !(control.contains(L::DONT_UNROLL) && control.intersects(unrolling))
                && values.len() == (control - plain).bits().count_ones() as usize
        }
        (Op::Switch, [selector, _, cases @ ..]) => {
            cases.len() / (it.m.literal_words(*selector) + 1) <= limits::SWITCH_CASES
        }
        (Op::BranchConditional, [_, yes, no, ..]) => yes != no || it.m.version() < Version(1, 6),
        (Op::Load, [_, masks @ ..]) | (Op::Store | Op::CopyMemory, [_, _, masks @ ..]) => {
            let hints = (MemoryAccess::VOLATILE | MemoryAccess::NONTEMPORAL).bits();
            match *masks {
                [] => true,
                [mask] => mask & !hints == 0,
                [mask, alignment] => mask & !hints == MemoryAccess::ALIGNED.bits() && alignment.is_power_of_two(),
                _ => false,
            }
        }
        _ => true,
    }
}

/// Pointers are logical, are written through only where that is allowed, and lead to types that may be handled whole.
fn handles_memory_soundly(m: &Module, inst: Inst) -> bool {
    use StorageClass::*;
    let (op, ty) = (m.op(inst), m.result_type(inst));
    let class_of = |index: usize| m.pointer(m.operand(inst, index)).map(|(class, _)| class);
    let is_writable = |index| matches!(class_of(index), Some(Function | Private | Workgroup | Output | StorageBuffer));
    let is_whole = |ty: Id| !m.holds(ty).intersects(Holds::POINTER | Holds::RUNTIME_ARRAY | Holds::STORAGE_ONLY);
    let is_data = |ty: Id| is_whole(ty) && !m.holds(ty).contains(Holds::OPAQUE);
    let pointee = |id: Id| m.pointer(id).map_or(Id::NONE, |(_, pointee)| pointee);
    let mut operand_types = m.id_operands(inst).filter_map(|(_, id)| m.type_of(id));
    match op {
        _ if m.id_operands(inst).any(|(index, _)| class_of(index) == Some(PhysicalStorageBuffer)) => false,
        _ if opcodes::is_access_chain(op) || opcodes::is_atomic(op) || op == Op::ArrayLength => true,
        Op::Variable => m.operand(inst, 0).0 == Function as u32 && is_whole(pointee(m.result(inst))),
        Op::Load => is_whole(ty),
        Op::Store | Op::CopyMemory => {
            (is_writable(0) || class_of(0) == Some(Uniform)) && is_data(pointee(m.operand(inst, 0)))
        }
        Op::CopyObject => is_whole(ty) || matches!(m.ty(ty), Type::Pointer { .. }),
        Op::FunctionCall => m.id_operands(inst).skip(1).all(|(index, id)| match class_of(index) {
            Some(Function | Private | Workgroup | UniformConstant) => {
                matches!(m.def_op(id), Some(Op::Variable | Op::FunctionParameter))
            }
            class => class.is_none() && m.type_of(id).is_some_and(is_whole),
        }),
        Op::ExtInst => is_data(ty) && (class_of(3).is_none() || is_writable(3)),
        _ => (!ty.is_some() || is_data(ty)) && operand_types.all(is_data),
    }
}
