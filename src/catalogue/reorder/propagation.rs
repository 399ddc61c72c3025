//! What moving a computation to other blocks needs, whichever way it goes.

use crate::analysis::convergence::is_convergent;
use crate::analysis::opaque_values::is_image_or_sampler;
use crate::catalogue::prelude::*;

pub(super) const SPECULATED: &str = "would run on paths where it may be undefined behaviour";

/// How many instructions of a block, and how many of its edges, a pass looks at.
pub(super) const WINDOW: usize = 64;

pub(super) fn is_computation(module: &Module, inst: Inst) -> bool {
    opcodes::is_pure(module.op(inst)) && module.op(inst) != Op::Phi
}

/// Whether the module may have a phi of some pointers.
pub(super) fn has_variable_pointers(module: &Module) -> bool {
    module.has_capability(Capability::VariablePointersStorageBuffer)
}

/// Requires that the universal rules allow a phi of the value `id` with this many predecessors.
///
/// A logical pointer is refused: whether it may pass through a phi depends on all that it comes from and goes to.
pub(super) fn check_phi(module: &Module, id: Id, predecessors: usize) -> Result<(), Reject> {
    const MAX_PAIRS: usize = (u16::MAX as usize - 3) / 2;
    let holds = module.holds(module.type_of(id).unwrap_or_default());
    let is_physical = matches!(module.pointer(id), Some((StorageClass::PhysicalStorageBuffer, _)));
    let is_allowed = !is_image_or_sampler(module, id)
        && !holds.contains(Holds::STORAGE_ONLY)
        && (is_physical || !holds.contains(Holds::POINTER));
    require(is_allowed && predecessors <= MAX_PAIRS, Reject::Rule(id, "cannot pass through a phi"))
}

/// Requires that no operand is the result of an OpSampledImage, which may not be used in another block.
pub(super) fn check_operands(module: &Module, inst: Inst) -> Result<(), Reject> {
    let bound = module.id_operands(inst).find(|&(_, id)| module.def_op(id) == Some(Op::SampledImage));
    bound.map_or(Ok(()), |(_, id)| Err(Reject::Unavailable(id)))
}

/// Images, samplers and the like stay in the block that loads them, and work on cooperative matrices stays too.
pub(super) fn opaque_hazard(module: &Module, inst: Inst) -> Result<(), Hazard> {
    let is_opaque = module.holds(module.result_type(inst)).contains(Holds::OPAQUE);
    require(!is_opaque, Hazard::Vulkan(module.result(inst), "is an opaque value"))?;
    require(!is_convergent(module, inst), Hazard::Behaviour(module.result(inst), "is computed by invocations together"))
}

/// The pairs of a message that gives each of `blocks` a fresh id.
pub(super) fn fresh_id_for_each(fuzz: &Fuzzer, blocks: &[Block]) -> Option<Vec<proto::UInt32Pair>> {
    let module = fuzz.module();
    fuzz.afford(Some(module.block_func(*blocks.first()?)), blocks.len())?;
    Some(pairs(blocks.iter().map(|&block| (module.label(block), fuzz.fresh_id()))))
}
