//! What the kinds that replace an operand ask of a use.

use crate::analysis::operands::vulkan_may_replace_operand;
use crate::catalogue::prelude::*;

pub(in crate::catalogue) const MUST_STAY: &str = "cannot be replaced in that operand";

/// The instruction before which a value for the use is computed. For a phi it is in the predecessor.
pub(in crate::catalogue) fn point_for(module: &Module, found: IdUse) -> Inst {
    let from = module.block(module.operand(found.inst, found.index + 1)).filter(|_| module.op(found.inst) == Op::Phi);
    from.map_or(found.inst, |from| module.block_end(from))
}

/// Whether the use is known never to be reached.
pub(super) fn is_dead(cx: &Context, found: IdUse) -> bool {
    let module = cx.module();
    let blocks = [found.inst, point_for(module, found)].into_iter().filter_map(|inst| module.block_of(inst));
    blocks.map(|block| module.label(block)).any(|label| cx.facts().is_dead(label))
}

pub(in crate::catalogue) fn vulkan_hazard(module: &Module, found: IdUse, with: Id) -> Result<(), Hazard> {
    require(vulkan_may_replace_operand(module, found.inst, found.index, with), Hazard::Vulkan(found.id, MUST_STAY))
}

/// The value of a 32- or 64-bit float OpConstant, and whether a device may flush it to zero.
pub(super) fn float_value(module: &Module, id: Id) -> Option<(f64, bool)> {
    let bits = module.constant_bits(id)?;
    match module.value_type(id) {
        Type::Float { width: 32 } => {
            Some(f32::from_bits(bits as u32)).map(|value| (value.into(), value.is_subnormal()))
        }
        Type::Float { width: 64 } => Some(f64::from_bits(bits)).map(|value| (value, value.is_subnormal())),
        _ => None,
    }
}

/// One of the newest uses of `id` in editable code that `wanted` accepts.
pub(super) fn pick_use_of(fuzz: &Fuzzer, id: Id, mut wanted: impl FnMut(IdUse) -> bool) -> Option<IdUse> {
    const NEWEST: usize = 24;
    let mut uses = smallvec::SmallVec::<[IdUse; NEWEST]>::new();
    let newest = fuzz.module().uses(id).take(NEWEST);
    newest.filter_map(|found| Some(IdUse { inst: found.inst, index: found.operand?, id })).for_each(|it| uses.push(it));
    fuzz.random.find(&uses, NEWEST, |found| fuzz.is_site(found.inst) && wanted(found))
}
