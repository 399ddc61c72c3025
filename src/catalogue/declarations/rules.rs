//! What several declarations have in common.

use crate::catalogue::prelude::*;

/// Only arrays, structs and pointers may be declared twice.
pub(super) fn unique(cx: &Context, op: Op, operands: &[u32]) -> Result<(), Reject> {
    cx.module().find_type(op, operands).map_or(Ok(()), |ty| Err(Reject::Rule(ty, "is that type already")))
}

/// Whether `ty` may be an element of a new array or struct.
pub(super) fn nestable(cx: &Context, ty: Id) -> Result<(), Reject> {
    let module = cx.module();
    let is_other = matches!(module.ty(ty), Type::Absent | Type::Void | Type::Function { .. });
    require(!is_other, Reject::NotA(ty, "a type of elements"))?;
    let is_special = module.is_block(ty) || module.holds(ty).contains(Holds::BUILT_IN);
    require(!is_special, Reject::Rule(ty, "is a block or holds built-ins"))?;
    require(module.type_depth(ty) < limits::TYPE_DEPTH, Reject::Rule(ty, "is nested too deeply"))
}

pub(super) fn nesting_hazard(cx: &Context, ty: Id) -> Result<(), Hazard> {
    let is_special = cx.module().holds(ty).intersects(Holds::OPAQUE | Holds::RUNTIME_ARRAY | Holds::BLOCK);
    require(!is_special, Hazard::Vulkan(ty, "cannot be an element"))
}

pub(super) fn declare_constant(edit: &mut Edit, op: Op, ty: Id, id: u32, operands: &[u32], is_irrelevant: bool) {
    edit.ir.declare(op, ty, Id(id), operands.iter().copied());
    if is_irrelevant {
        edit.facts.mark_irrelevant(Id(id));
    }
}

pub(super) fn constant_noun(is_irrelevant: bool) -> &'static str {
    if is_irrelevant { "irrelevant constant" } else { "constant" }
}
