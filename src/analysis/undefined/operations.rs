//! Which operations give a defined result whenever their operands are defined.

use spirv::GlslStd450Op as Glsl;

use crate::analysis::risky::{all_lanes, pure_glsl_op};
use crate::ir::{Decoration, ExecutionModel, Id, Inst, Module, Op, StorageClass, Type, opcodes};

/// The operands that the result is made from.
pub(super) fn inputs(m: &Module, inst: Inst) -> impl Iterator<Item = Id> {
    let is_input = move |index: usize| match m.op(inst) {
        Op::ExtInst => index > 0,
        Op::VectorShuffle => {
            let first = m.type_of(m.operand(inst, 0)).map_or(0, |ty| m.lanes(ty).1);
            m.operands(inst)[2..].iter().any(|&lane| (lane < first) == (index == 0))
        }
        _ => true,
    };
    m.id_operands(inst).filter(move |&(index, _)| is_input(index)).map(|(_, id)| id)
}

/// Whether defined [`inputs`] make the result defined.
pub(super) fn keeps_defined(m: &Module, inst: Inst) -> bool {
    use Op::*;
    // An OpSpecConstantOp has the operands of the opcode that it names, one word later.
    let (op, first) = match m.op(inst) {
        SpecConstantOp => (Op::from_u32(m.operand(inst, 0).0).unwrap_or(Undef), 1),
        op => (op, 0),
    };
    let width = || match m.ty(m.lanes(m.result_type(inst)).0) {
        Type::Int { width, .. } => width.clamp(1, 64),
        _ => 1,
    };
    let fits_field = |at: usize| match [at, at + 1].map(|at| m.constant_int(m.operand(inst, at))) {
        [Some(offset), Some(count)] => offset.saturating_add(count) <= width().into(),
        _ => false,
    };
    match op {
        _ if m.has_decoration(m.result(inst), Decoration::FPFastMathMode) => false,
        Undef => false,
        VectorShuffle => !m.operands(inst)[first + 2..].contains(&u32::MAX),
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => is_below(m, inst, first + 1, width().into()),
        BitFieldInsert => fits_field(first + 2),
        BitFieldSExtract | BitFieldUExtract => fits_field(first + 1),
        SRem | SMod => (first..first + 2).all(|index| is_below(m, inst, index, 1 << (width() - 1))),
        FRem | FMod => float_constant(m, m.operand(inst, first + 1)).is_some_and(f32::is_normal),
        ExtInst => pure_glsl_op(m, inst).is_some_and(|op| is_within_domain(m, inst, op)),
        // A helper invocation gets an undefined result from an atomic.
        _ if opcodes::is_atomic(op) => {
            m.entry_points().all(|entry| entry.model != Some(ExecutionModel::Fragment))
                && m.pointer(m.operand(inst, 0)).is_some_and(|(class, _)| is_supplied(class))
        }
        SampledImage | Image | ImageSampleExplicitLod | ImageSampleDrefExplicitLod | ImageGather | ImageDrefGather => {
            true
        }
        ImageQuerySize | ImageQueryLevels | ImageQuerySamples | SpecConstantComposite => true,
        GroupNonUniformElect | GroupNonUniformBallotBitCount => true,
        _ => opcodes::is_pure(op) || opcodes::is_fixed_constant(op),
    }
}

/// Whether every lane of an integer operand is below `limit`, being a constant or cut down by one.
fn is_below(m: &Module, inst: Inst, index: usize, limit: u64) -> bool {
    let is_small = |inst, index| all_lanes(m, inst, index, |bits, _| bits < limit);
    is_small(inst, index)
        || m.def(m.operand(inst, index)).is_some_and(|def| match m.op(def) {
            Op::BitwiseAnd => is_small(def, 0) || is_small(def, 1),
            Op::UMod => all_lanes(m, def, 1, |bits, _| bits <= limit),
            _ => false,
        })
}

fn float_constant(m: &Module, id: Id) -> Option<f32> {
    m.constant_bits(id)
        .filter(|_| m.value_type(id) == Type::Float { width: 32 })
        .map(|bits| f32::from_bits(bits as u32))
}

fn is_within_domain(m: &Module, inst: Inst, op: Glsl) -> bool {
    use Glsl::*;
    let bounds = [m.operand(inst, 3), m.operand(inst, 4)];
    match op {
        FClamp | NClamp => matches!(bounds.map(|id| float_constant(m, id)), [Some(low), Some(high)] if low <= high),
        UClamp | SClamp => {
            let is_ordered = matches!(bounds.map(|id| m.constant_int(id)), [Some(low), Some(high)] if low <= high);
            is_ordered && all_lanes(m, inst, 4, |high, width| op == UClamp || high >> (width - 1) == 0)
        }
        Asin | Acos | Acosh | Atanh | Atan2 | Pow | Log | Log2 | Sqrt | InverseSqrt | MatrixInverse => false,
        SmoothStep | Ldexp | FrexpStruct | Normalize | PackDouble2x32 | IMix => false,
        _ => true,
    }
}

/// Whether the pipeline, and not the shader, gives memory of this class its first contents.
pub(super) fn is_supplied(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(
        class,
        UniformConstant
            | Input
            | Uniform
            | PushConstant
            | StorageBuffer
            | PhysicalStorageBuffer
            | ShaderRecordBufferKHR
    )
}
