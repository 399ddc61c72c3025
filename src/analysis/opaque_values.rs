//! Images and samplers, which must be consumed in the block that loads or combines them.
//!
//! `spirv-val` enforces this for the result of OpSampledImage alone; drivers may rely on it for all of them.

use crate::ir::{Id, Inst, Module, Op, Type};

/// Whether the value `id` is an image, a sampler or both.
pub(crate) fn is_image_or_sampler(module: &Module, id: Id) -> bool {
    matches!(module.value_type(id), Type::Other(Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage))
}

/// Whether `id` has to stay in one block with its users.
pub(crate) fn is_block_bound(module: &Module, id: Id) -> bool {
    is_image_or_sampler(module, id) && module.def_block(id).is_some()
}

/// The images and samplers that `inst` takes from an instruction of a block.
fn bound_operands(module: &Module, inst: Inst) -> impl Iterator<Item = Id> {
    module.id_operands(inst).map(|(_, id)| id).filter(|&id| is_block_bound(module, id))
}

/// The images and samplers that are defined before `at` in its block and used from `at` on, once for each such use.
/// Ending the block before `at` would part them from their users. It costs the rest of the block, in a module
/// that has any.
pub(crate) fn live_across(module: &Module, at: Inst) -> impl Iterator<Item = Id> {
    let is_earlier = move |def: Inst| module.block_of(def) == module.block_of(at) && module.inst_dominates(def, at);
    std::iter::successors(module.may_have_images().then_some(at), |&inst| module.next(inst))
        .flat_map(|inst| bound_operands(module, inst))
        .filter(move |&id| module.def(id).is_some_and(is_earlier))
}
