//! The size of a compute shader's workgroups and of their shared memory.

use spirv::{BuiltIn, ExecutionMode};

use crate::ir::{Decoration, Holds, Id, Inst, Module, Op, Section, StorageClass, Type};

/// The most invocations in a workgroup of any entry point, unless specialization can change that.
pub(crate) fn invocations(m: &Module) -> Option<u64> {
    let constants = |ids: &[u32]| product(ids.iter().map(|id| m.constant_int(id.into())));
    // The built-in overrides every execution mode.
    if let Some(size) = built_ins(m, BuiltIn::WorkgroupSize).next() {
        return constants(m.operands(m.def(size).filter(|&inst| m.op(inst) == Op::ConstantComposite)?));
    }
    let sizes = m.section(Section::ExecutionModes).filter_map(|inst| match m.operands(inst) {
        [_, mode, sizes @ ..] if *mode == ExecutionMode::LocalSize as u32 => {
            Some(product(sizes.iter().map(|&size| Some(size.into()))))
        }
        [_, mode, sizes @ ..] if *mode == ExecutionMode::LocalSizeId as u32 => Some(constants(sizes)),
        _ => None,
    });
    sizes.collect::<Option<Vec<u64>>>()?.into_iter().max()
}

fn product(mut sizes: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    sizes.try_fold(1_u64, |all, size| all.checked_mul(size?))
}

/// The ids that are decorated as `built_in`, and the struct types with such a member.
pub(crate) fn built_ins(m: &Module, built_in: BuiltIn) -> impl Iterator<Item = Id> {
    let decoration = [Decoration::BuiltIn as u32, built_in as u32];
    m.section(Section::Annotations)
        .filter(move |&inst| match (m.op(inst), m.operands(inst)) {
            (Op::Decorate, [_, rest @ ..]) | (Op::MemberDecorate, [_, _, rest @ ..]) => rest == decoration,
            _ => false,
        })
        .map(|inst| m.operand(inst, 0))
}

/// The Workgroup memory that every device has.
pub(crate) const SHARED_BYTES: u64 = 16 << 10;

/// At least the bytes that the Workgroup variables take, if each has a [`size`]. A task payload counts too, since
/// devices limit the sum.
pub(crate) fn shared_bytes(m: &Module) -> Option<u64> {
    let is_shared = |&inst: &Inst| {
        matches!(m.op(inst), Op::Variable | Op::UntypedVariableKHR)
            && matches!(
                StorageClass::from_u32(m.operand(inst, 0).0),
                Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT)
            )
    };
    m.section(Section::Globals).filter(is_shared).map(|inst| size(m, m.pointer(m.result(inst))?.1)).sum()
}

/// At least the bytes that a Workgroup variable of `ty` takes, padding included; `None` if a length is unknown or it is
/// a Block, beside which no other may stand.
pub(crate) fn size(m: &Module, ty: Id) -> Option<u64> {
    let is_word = |scalar| matches!(m.ty(scalar), Type::Int { width: ..=32, .. } | Type::Float { width: ..=32 });
    // A scalar beside a 64-bit vector can take 32 bytes.
    let stride = if matches!(m.ty(ty), Type::Array { element, .. } if is_word(element)) { 4 } else { 32 };
    (!m.holds(ty).intersects(Holds::UNKNOWN_LENGTH | Holds::BLOCK | Holds::OPAQUE))
        .then(|| u64::from(m.scalar_count(ty)) * stride + 32)
}
