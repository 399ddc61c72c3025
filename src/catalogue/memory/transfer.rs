//! What turning a copy into a load and a store has in common with the reverse.

use spirv::MemoryAccess;

use crate::analysis::pointers::Pointer;
use crate::catalogue::prelude::*;

/// The pointee that the two typed pointers share, if they need no memory operands.
pub(super) fn pointee(cx: &Context, target: Id, source: Id) -> Result<Id, Reject> {
    cx.needs_no_alignment(target)?;
    cx.needs_no_alignment(source)?;
    let [to, from] = [target, source].map(|id| cx.module().pointer(id).map_or(Id::NONE, |(_, pointee)| pointee));
    require(to == from, Reject::Rule(source, "points to another type than the target")).map(|()| to)
}

/// The hazards of replacing `access`, whose memory operands start at `first_mask`, with one that has none.
pub(super) fn hazard(cx: &Context, access: Inst, first_mask: usize, pointers: &[Id]) -> Result<(), Hazard> {
    let module = cx.module();
    let only_hints =
        module.operands(access)[first_mask..].iter().all(|mask| mask & !MemoryAccess::NONTEMPORAL.bits() == 0);
    for &id in pointers {
        let Some(pointer) = Pointer::of(module, id) else { continue };
        require(!module.holds(pointer.pointee).contains(Holds::OPAQUE), Hazard::Vulkan(id, "does not point to data"))?;
        require(!pointer.is_volatile(), Hazard::Behaviour(id, "is volatile"))?;
        require(only_hints || cx.live_block(access).is_none(), Hazard::Behaviour(id, "loses its memory operands"))?;
    }
    Ok(())
}
