//! What decorations ask of the instruction that defines a value, of those that use it, and of a variable that holds it.

use smallvec::SmallVec;

use crate::ir::{Capability, Decoration, Id, Inst, Module, Op, StorageClass, Type};

/// Whether the universal rules allow one of the decorations of `id` on certain operations only.
pub(crate) fn needs_its_opcode(m: &Module, id: Id) -> bool {
    use Decoration::*;
    m.is_decorated(id)
        && m.decorations(id).any(|found| {
            matches!(
                Decoration::from_u32(found.number),
                Some(NoSignedWrap | NoUnsignedWrap | FPRoundingMode | SaturatedToLargestFloat8NormalConversionEXT)
            )
        })
}

/// Whether every decoration of `id` is known to mean the same on a phi, a load, an extract or a copy.
pub(crate) fn suits_any_opcode(m: &Module, id: Id) -> bool {
    !m.is_decorated(id)
        || m.decorations(id).all(|found| found.is(Decoration::RelaxedPrecision) || found.is(Decoration::NonUniform))
}

/// Whether `id` is a shader's conversion with a rounding mode, which may only be stored as it is or converted again.
pub(crate) fn is_only_for_storing(m: &Module, id: Id) -> bool {
    m.def_op(id) == Some(Op::FConvert)
        && m.has_decoration(id, Decoration::FPRoundingMode)
        && m.has_capability(Capability::Shader)
}

/// Whether the decorations of `id` let it be an operand of `inst`, in the place of a value of its type.
pub(crate) fn may_be_used_by(m: &Module, id: Id, inst: Inst) -> bool {
    use StorageClass::*;
    !is_only_for_storing(m, id)
        || match (m.op(inst), m.pointer(m.operand(inst, 0))) {
            (Op::Store, Some((StorageBuffer | PhysicalStorageBuffer | Uniform | Output, pointee))) => {
                m.ty(m.lanes(pointee).0) == Type::Float { width: 16 }
            }
            (op, _) => op == Op::FConvert || m.is_non_semantic(inst),
        }
}

/// Whether `test` is known to hold for `ty` and every struct and array within it.
pub(super) fn all_nested(m: &Module, ty: Id, test: impl Fn(Id) -> bool) -> bool {
    const REACH: usize = 64;
    let is_aggregate = |&ty: &Id| matches!(m.def_op(ty), Some(Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray));
    let mut pending: SmallVec<[Id; 8]> = Some(ty).into_iter().filter(is_aggregate).collect();
    for _ in 0..REACH {
        let Some(ty) = pending.pop() else { return true };
        match m.ty(ty) {
            _ if !test(ty) => return false,
            Type::Struct { members } => pending.extend(members.iter().map(Id::from).filter(is_aggregate)),
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                pending.extend(Some(element).filter(is_aggregate))
            }
            _ => {}
        }
    }
    false
}

/// Whether no member within `ty` has a decoration that may be meant for an interface or a buffer alone, such as Invariant
/// or NonWritable. Its layout is not looked at.
pub(crate) fn suits_any_storage(m: &Module, ty: Id) -> bool {
    use Decoration::*;
    let is_plain = |number| {
        let known = Decoration::from_u32(number);
        matches!(
            known,
            Some(Offset | ArrayStride | MatrixStride | RowMajor | ColMajor | GLSLShared | GLSLPacked | CPacked)
        ) || matches!(known, Some(RelaxedPrecision | UserSemantic | UserTypeGOOGLE))
    };
    all_nested(m, ty, |ty| !m.is_decorated(ty) || m.decorations(ty).all(|found| is_plain(found.number)))
}
