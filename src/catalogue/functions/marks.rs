//! Decorations and debug information that stay behind when code moves to another function.

use spirv::NonsemanticShaderDebuginfo100Op::DebugFunctionDefinition;

use crate::catalogue::prelude::*;
use crate::ir::grammar::ExtSet;

/// Why the instruction that defines `id` cannot do without its decorations. `runs` is false in dead code.
pub(super) fn lost_decoration_hazard(cx: &Context, id: Id, runs: bool) -> Result<(), Hazard> {
    let module = cx.module();
    let is_integer = || module.type_of(id).is_some_and(|ty| matches!(module.ty(module.lanes(ty).0), Type::Int { .. }));
    let is_needed = |number| match Decoration::from_u32(number) {
        Some(Decoration::NoSignedWrap | Decoration::NoUnsignedWrap) => false,
        Some(Decoration::NoContraction) => runs && !cx.is_irrelevant(id) && !is_integer(),
        Some(Decoration::RelaxedPrecision) => runs && !cx.is_irrelevant(id),
        Some(Decoration::NonUniform) => runs,
        _ => true,
    };
    let is_free = !module.decorations(id).any(|found| is_needed(found.number));
    require(is_free, Hazard::Behaviour(id, "would lose a decoration"))
}

/// Why `inst` may not be moved or copied to another function.
pub(super) fn pinned_hazard(module: &Module, inst: Inst) -> Result<(), Hazard> {
    let is_pinned = module.ext_inst(inst) == Some((ExtSet::ShaderDebugInfo, DebugFunctionDefinition as u32));
    require(!is_pinned, Hazard::Vulkan(module.result(inst), "must stay in the entry block of its function"))
}
