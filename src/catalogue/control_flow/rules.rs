//! Preconditions and hazards that several kinds which reshape control flow have in common.

use spirv::ExecutionMode;

use crate::analysis::decorations::needs_its_opcode;
use crate::catalogue::prelude::*;

/// The boolean constant that a step branches on without naming it.
pub(in crate::catalogue) fn guard(cx: &Context, value: bool, relevance: Relevance) -> Result<Id, Reject> {
    let lacking = if relevance.is_irrelevant() { "that irrelevant boolean" } else { "that boolean constant" };
    cx.find_bool(value, relevance).ok_or(Reject::Missing(lacking))
}

/// The target of the OpBranch that must end `block`.
pub(in crate::catalogue) fn branch_target(module: &Module, block: Block) -> Result<Block, Reject> {
    let branch = Some(module.terminator(block)).filter(|&inst| module.op(inst) == Op::Branch);
    let target = branch.and_then(|inst| module.block(module.operand(inst, 0)));
    target.ok_or(Reject::Rule(module.label(block), "does not end in OpBranch"))
}

/// The same for a block that must not be a header, so that it can become one.
pub(in crate::catalogue) fn plain_branch_target(module: &Module, block: Block) -> Result<Block, Reject> {
    require(module.merge_inst(block).is_none(), Reject::Rule(module.label(block), "is a header"))?;
    branch_target(module, block)
}

/// The source of the only edge into `block`.
pub(super) fn only_predecessor(module: &Module, block: Block) -> Result<Block, Reject> {
    let mut sources = module.incoming(block);
    let only = sources.next().filter(|&from| from != block && sources.next().is_none());
    only.ok_or(Reject::Rule(module.label(block), "does not have exactly one predecessor"))
}

pub(in crate::catalogue) fn reachable(module: &Module, block: Block) -> Result<(), Reject> {
    require(module.is_reachable(block), Reject::Rule(module.label(block), "is unreachable"))
}

/// Requires that `blocks`, of which there is at least one, can go inside a new construct.
pub(in crate::catalogue) fn nestable(module: &Module, blocks: &[Block]) -> Result<(), Reject> {
    require(module.can_nest_deeper(blocks, 1), Reject::Rule(module.label(blocks[0]), "is nested as deep as is allowed"))
}

pub(in crate::catalogue) fn reconverges_maximally(module: &Module) -> bool {
    module.has_execution_mode(ExecutionMode::MaximallyReconvergesKHR)
}

/// Requires that the module allows a conditional branch with `target` on both sides.
pub(in crate::catalogue) fn equal_targets(module: &Module, target: Block) -> Result<(), Reject> {
    let is_allowed = module.version() < Version(1, 6) && !reconverges_maximally(module);
    require(is_allowed, Reject::Rule(module.label(target), "would be both targets of a conditional branch"))
}

/// Requires that a phi may have the type `ty`.
pub(super) fn phi_type(module: &Module, ty: Id) -> Result<(), Reject> {
    let is_allowed = match module.ty(ty) {
        Type::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => true,
        Type::Pointer { class: StorageClass::StorageBuffer, .. } => {
            module.has_capability(Capability::VariablePointersStorageBuffer)
        }
        Type::Pointer { class: StorageClass::Workgroup, .. } => module.has_capability(Capability::VariablePointers),
        Type::Pointer { .. } => module.has_capability(Capability::Addresses),
        _ => !module.holds(ty).intersects(Holds::OPAQUE | Holds::RUNTIME_ARRAY | Holds::STORAGE_ONLY),
    };
    require(is_allowed, Reject::NotA(ty, "a type that a phi may have"))
}

/// Requires that a phi may take the place of `inst`, with its decorations.
pub(super) fn phi_for(module: &Module, inst: Inst) -> Result<(), Reject> {
    phi_type(module, module.result_type(inst))?;
    let id = module.result(inst);
    require(!needs_its_opcode(module, id), Reject::Rule(id, "has a decoration that a phi may not have"))
}

/// A phi makes a logical pointer a variable one, and those may be used in fewer ways.
pub(super) fn variable_pointer(module: &Module, id: Id) -> Result<(), Hazard> {
    let is_logical = module.pointer(id).is_some_and(|(class, _)| class != StorageClass::PhysicalStorageBuffer);
    require(!is_logical, Hazard::Vulkan(id, "would become a variable pointer"))
}

/// Code that is dead but not known to be could be outlined from a livesafe function as another livesafe one.
pub(super) fn stays_known_dead(cx: &Context, block: Block) -> Result<(), Hazard> {
    let (module, facts) = (cx.module(), cx.facts());
    let is_lost = facts.is_dead(module.label(block)) && facts.is_livesafe(module.func_id(module.block_func(block)));
    require(
        !is_lost,
        Hazard::Behaviour(module.label(block), "is dead code of a livesafe function, and would not be known as such"),
    )
}
