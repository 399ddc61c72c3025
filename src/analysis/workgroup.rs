//! The size of a compute shader's workgroups and of their shared memory.

use spirv::{BuiltIn, ExecutionMode};

use crate::ir::{Decoration, Holds, Id, Module, Op, Section, StorageClass};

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

/// At least the bytes that the Workgroup variables take, padding included; `None` if a length is unknown or one is a
/// Block, beside which no other may stand.
pub(crate) fn shared_bytes(m: &Module) -> Option<u64> {
    m.section(Section::Globals).filter(|&inst| !m.op(inst).is_type()).try_fold(0_u64, |bytes, inst| {
        let is_shared = matches!(m.op(inst), Op::Variable | Op::UntypedVariableKHR)
            && m.operand(inst, 0).0 == StorageClass::Workgroup as u32;
        if !is_shared {
            return Some(bytes);
        }
        let (_, pointee) = m.pointer(m.result(inst))?;
        let is_array_of_words = m.type_depth(pointee) <= 2 && m.def_op(pointee) == Some(Op::TypeArray) && {
            m.element_type(pointee, 0)
                .and_then(|scalar| m.def(scalar))
                .is_some_and(|scalar| m.operand(scalar, 0).0 <= 32)
        };
        // A scalar beside a 64-bit vector can take 32 bytes.
        let stride = if is_array_of_words { 4 } else { 32 };
        (!m.holds(pointee).intersects(Holds::UNKNOWN_LENGTH | Holds::BLOCK | Holds::OPAQUE))
            .then(|| bytes + u64::from(m.scalar_count(pointee)) * stride + 32)
    })
}
