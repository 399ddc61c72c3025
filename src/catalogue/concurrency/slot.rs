//! An invocation's own element of a new Workgroup array.
//!
//! Each step has an array to itself, and its function is not one that new live calls can go to. So no later step can
//! put a write to the slot between its store and its load.

use spirv::BuiltIn;

use crate::analysis::promises::Effect;
use crate::analysis::stages::{Stages, module_stages};
use crate::analysis::workgroup;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Detour, Draft, Stop};

/// The rest is left to other kinds.
const MAX_SHARED_BYTES: u64 = workgroup::SHARED_BYTES / 2;

/// A pointer to the slot, whose type is that of the detour's value.
pub(super) fn own_slot(draft: &mut Draft, from: Detour) -> Result<Id, Stop> {
    from.word(draft)?;
    draft.compute_only()?;
    let count = workgroup::invocations(draft.m).and_then(|count| u16::try_from(count).ok()).filter(|&count| count > 0);
    let count = count.ok_or(Reject::Missing("a fixed workgroup size"))?;
    let bytes = workgroup::shared_bytes(draft.m).ok_or(Reject::Missing("room beside its Workgroup variables"))?;
    draft.sound_if(
        bytes + 4 * u64::from(count) <= MAX_SHARED_BYTES,
        Hazard::Vulkan(from.value, "needs too much shared memory"),
    );
    let func = draft.m.func_of(from.at).map_or(Id::NONE, |func| draft.m.func_id(func));
    let hazard = Hazard::Behaviour(func, "may be inlined and then called between the store and the load");
    draft.sound_if(!draft.cx.facts().is_livesafe(func), hazard);
    draft.has_effect(from.at, Effect::GlobalWrite);
    let array = draft.array_type(from.ty, count.into())?;
    let slots = draft.variable(StorageClass::Workgroup, array)?;
    let (index, _) = draft.load_built_in(BuiltIn::LocalInvocationIndex)?;
    Ok(draft.op(Op::AccessChain, draft.pointer_type(StorageClass::Workgroup, from.ty)?, &[slots, index]))
}

/// Lets a pass give up at once on a module of another stage.
pub(super) fn is_compute(fuzz: &Fuzzer) -> Option<()> {
    (module_stages(fuzz.module()) == Stages::COMPUTE).then_some(())
}
