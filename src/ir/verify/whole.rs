//! Puts a module, or a function, through every check.

use super::invalid::{Invalid, Verdict};
use super::{blocks, declarations, ids, structure, typing};
use crate::ir::{Capability, Func, Module, Op, Section};

/// Checks ids, declarations, the types of common instructions, phis, dominance and structured control flow, in time
/// proportional to the module's size.
pub(crate) fn verify(module: &Module) -> Verdict {
    if !module.section(Section::MemoryModel).any(|inst| module.op(inst) == Op::MemoryModel) {
        return Err(Invalid::Module("has no OpMemoryModel"));
    }
    let has_graph = || module.has_capability(Capability::GraphARM);
    if module.section(Section::EntryPoints).next().is_none()
        && !module.has_capability(Capability::Linkage)
        && !has_graph()
    {
        return Err(Invalid::Module("has no entry point"));
    }
    for inst in Section::ALL.into_iter().flat_map(|section| module.section(section)) {
        ids::verify_defined(module, inst)?;
    }
    declarations::verify_globals(module)?;
    declarations::verify_entry_points(module)?;
    module.funcs().iter().try_for_each(|&func| verify_function(module, func))
}

pub(super) fn verify_function(module: &Module, func: Func) -> Verdict {
    declarations::verify_signature(module, func)?;
    for block in module.blocks(func) {
        blocks::verify_layout(module, block)?;
        for inst in module.body(block) {
            ids::verify_defined(module, inst)?;
            ids::verify_in_block(module, inst, block)?;
            module.demand(typing::is_plausible(module, inst), inst, typing::ILL_TYPED)?;
        }
        blocks::verify_edges(module, block)?;
    }
    module.after_func(func).try_for_each(|inst| ids::verify_defined(module, inst))?;
    if module.has_capability(Capability::Shader) { structure::verify(module, func) } else { Ok(()) }
}
