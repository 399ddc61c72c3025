//! Checks that a module has the shape that the IR and the transformations rely on.
//!
//! This is not a second `spirv-val`. [`verify`] accepts every valid module, and many that break only a rule about
//! decorations, layouts, stages or capabilities. New code is held to more by [`verify_new_function`] and
//! [`is_valid_spec_op`]: there, whatever these files have no rule for is refused.

mod blocks;
mod declarations;
mod glsl;
mod ids;
mod new_code;
mod structure;
#[cfg(test)]
mod tests;
mod typing;

pub(crate) use new_code::{is_spec_op_for_shaders, is_valid_spec_op, verify_new_function, verify_new_instruction};

use super::{Capability, Func, Id, Inst, Module, Op, Section};

/// Why a module is not valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Invalid {
    #[error("the module {0}")]
    Module(&'static str),
    #[error("{at} {problem}")]
    Instruction { at: Location, problem: &'static str },
    #[error("{at} names {id}, which {problem}")]
    Operand { at: Location, id: Id, problem: &'static str },
}

/// Names an instruction for someone who has the disassembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    op: Op,
    result: Id,
    block: Id,
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Location { op, result, .. } if result.is_some() => write!(f, "{result} (Op{op:?})"),
            Location { op, block, .. } if block.is_some() => write!(f, "an Op{op:?} in block {block}"),
            Location { op, .. } => write!(f, "an Op{op:?}"),
        }
    }
}

type Verdict = Result<(), Invalid>;

impl Module {
    fn locate(&self, inst: Inst) -> Location {
        let block = self.block_of(inst).map_or(Id::NONE, |block| self.label(block));
        Location { op: self.op(inst), result: self.result(inst), block }
    }

    fn demand(&self, holds: bool, inst: Inst, problem: &'static str) -> Verdict {
        if holds { Ok(()) } else { Err(Invalid::Instruction { at: self.locate(inst), problem }) }
    }

    fn demand_of(&self, holds: bool, inst: Inst, id: Id, problem: &'static str) -> Verdict {
        if holds { Ok(()) } else { Err(Invalid::Operand { at: self.locate(inst), id, problem }) }
    }
}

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

fn verify_function(module: &Module, func: Func) -> Verdict {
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
