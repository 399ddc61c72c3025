//! When a new instruction may name a pointer, load through it or store through it.

use super::{Context, Hazard, Reject, require};
use crate::analysis::aliasing::is_lent;
use crate::analysis::pointers::Pointer;
use crate::analysis::promises::{Effect, breaks_promise};
use crate::analysis::stages::{self, Stages};
use crate::analysis::undefined::is_defined;
use crate::ir::{Block, Decoration, Holds, Id, Inst, Op, StorageClass, Type};

pub(crate) const TWO_NAMES: &str = "may reach a function under two names";

impl Context {
    /// The storage class and pointee of a pointer that a new instruction before `at` may name.
    pub(crate) fn pointer_at(&self, id: impl Into<Id>, at: Inst) -> Result<(StorageClass, Id), Reject> {
        let (id, module) = (id.into(), self.module());
        self.type_at(id, at)?;
        let (class, pointee) = module.pointer(id).ok_or(Reject::NotA(id, "a pointer"))?;
        let is_null = matches!(module.def_op(id), Some(Op::ConstantNull | Op::Undef));
        require(!is_null, Reject::Rule(id, "is a null or undefined pointer"))?;
        if let Some(func) = module.func_of(at).filter(|_| module.def(id).is_some_and(|def| module.is_global(def))) {
            let allowed = stages::stages_allowing_storage_universally(class);
            let fits =
                |entry: &_| allowed.contains(Stages::of(entry)) && stages::is_listed_if_needed(module, entry, id);
            let all_fit = module.entry_points().all(|entry| fits(&entry))
                || stages::entry_points_reaching(module, func).iter().all(fits);
            require(all_fit, Reject::Rule(id, "does not belong to an entry point that runs there"))?;
        }
        Ok((class, pointee))
    }

    /// The pointee of a pointer that an OpLoad with no memory operands may read before `at`.
    pub(crate) fn loadable(&self, id: impl Into<Id>, at: Inst) -> Result<Id, Reject> {
        let id = id.into();
        let (class, pointee) = self.pointer_at(id, at)?;
        self.needs_no_alignment(id)?;
        self.moves_whole(pointee)?;
        let is_mesh_output = class == StorageClass::Output && self.runs_in(at, Stages::MESH);
        require(!is_mesh_output, Reject::Rule(id, "is an output of a mesh shader")).map(|()| pointee)
    }

    /// Requires that an access through the pointer `id` can do without the Aligned memory operand.
    pub(crate) fn needs_no_alignment(&self, id: Id) -> Result<(), Reject> {
        let (class, _) = self.module().pointer(id).ok_or(Reject::NotA(id, "a pointer"))?;
        require(class != StorageClass::PhysicalStorageBuffer, Reject::Rule(id, "needs aligned accesses"))
    }

    /// Requires that one instruction can load or store a whole value of type `ty`.
    pub(crate) fn moves_whole(&self, ty: Id) -> Result<(), Reject> {
        let forbidden = match self.module().ty(ty) {
            Type::Void | Type::Function { .. } => Holds::all(),
            Type::Array { .. } | Type::Struct { .. } => Holds::RUNTIME_ARRAY | Holds::STORAGE_ONLY,
            _ => Holds::RUNTIME_ARRAY,
        };
        require(!self.module().holds(ty).intersects(forbidden), Reject::Rule(ty, "cannot be loaded or stored whole"))
    }

    /// The type of a value that a new OpStore before `at` may take.
    pub(crate) fn storable_value(&self, id: impl Into<Id>, at: Inst) -> Result<Id, Reject> {
        let (id, module) = (id.into(), self.module());
        let ty = self.type_at(id, at)?;
        let is_bound =
            module.def_op(id) == Some(Op::SampledImage) || module.has_decoration(id, Decoration::FPRoundingMode);
        require(!is_bound, Reject::Rule(id, "may have no other kind of use")).map(|()| ty)
    }

    /// Whether an entry point of one of these stages reaches `at`.
    pub(crate) fn runs_in(&self, at: Inst, wanted: Stages) -> bool {
        let module = self.module();
        stages::module_stages(module).intersects(wanted)
            && module.func_of(at).is_some_and(|func| stages::stages_reaching(module, func).intersects(wanted))
    }

    /// The block of `at`, unless it is known never to run.
    pub(crate) fn live_block(&self, at: Inst) -> Option<Block> {
        self.module().block_of(at).filter(|&block| !self.facts().is_dead(self.module().label(block)))
    }

    /// Whether `id` is defined, and no later step can give its uses another value.
    pub(crate) fn is_stable(&self, id: Id) -> bool {
        !self.is_irrelevant(id) && is_defined(self.module(), id)
    }

    /// Whether later steps may store anything where `pointer` points.
    pub(crate) fn points_to_irrelevant(&self, pointer: Id) -> bool {
        let is_marked = |id| self.facts().is_pointee_irrelevant(id);
        is_marked(pointer) || Pointer::of(self.module(), pointer).is_some_and(|found| is_marked(found.root))
    }
}

/// The hazards of naming `id` at all before `at`, even in dead code.
pub(crate) fn mention_hazard(cx: &Context, at: Inst, id: Id) -> Result<Pointer<'_>, Hazard> {
    let module = cx.module();
    let pointer = Pointer::of(module, id).ok_or(Hazard::Vulkan(id, "is not a typed pointer"))?;
    let is_known = module.func_of(at).is_some_and(|func| stages::may_use_global(module, func, id));
    require(is_known, Hazard::Vulkan(id, "is new to an entry point"))?;
    require(!pointer.is_special_built_in(), Hazard::Vulkan(id, "is a built-in that acts by being used"))?;
    require(!pointer.may_be_per_sample(), Hazard::Vulkan(id, "may turn on per-sample shading"))?;
    require(!is_lent(module, id), Hazard::Behaviour(id, TWO_NAMES))?;
    Ok(pointer)
}

/// The hazards that a read and a write that really happen have in common.
fn live_hazard(cx: &Context, block: Block, id: Id, pointer: &Pointer, global: Effect) -> Result<(), Hazard> {
    require(!pointer.is_shared(), Hazard::Behaviour(id, "is shared with other invocations"))?;
    require(!pointer.is_volatile(), Hazard::Behaviour(id, "is volatile"))?;
    let is_inside = !pointer.may_be_unbacked() && pointer.is_in_bounds(|index| cx.is_stable(index));
    require(is_inside, Hazard::Behaviour(id, "may be out of bounds"))?;
    promise_hazard(cx, block, id, if pointer.is_local() { Effect::LocalAccess } else { global })
}

pub(super) fn promise_hazard(cx: &Context, block: Block, id: Id, effect: Effect) -> Result<(), Hazard> {
    let hazard = Hazard::Behaviour(id, "is accessed against the promise of a function or loop control");
    require(!breaks_promise(cx.module(), block, effect), hazard)
}

/// Any part of a livesafe function may be outlined and then called from anywhere, so a write that it undoes or reads
/// back later is not enough: it may write only what is its own or irrelevant.
pub(super) fn livesafe_hazard(cx: &Context, block: Block, id: Id) -> Result<(), Hazard> {
    let function = cx.module().func_id(cx.module().block_func(block));
    require(
        !cx.facts().is_livesafe(function),
        Hazard::Behaviour(id, "matters outside the livesafe function that writes it"),
    )
}

/// Why a new plain read through `id` before `at` may be unsound.
pub(crate) fn read_hazard(cx: &Context, at: Inst, id: Id) -> Result<(), Hazard> {
    let (module, pointer) = (cx.module(), mention_hazard(cx, at, id)?);
    let is_handle = matches!(
        module.def_op(pointer.pointee),
        Some(Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage | Op::TypeAccelerationStructureKHR)
    );
    let is_value = is_handle || !module.holds(pointer.pointee).contains(Holds::OPAQUE);
    require(is_value && pointer.is_readable(), Hazard::Vulkan(id, "may not be read plainly"))?;
    cx.live_block(at).map_or(Ok(()), |block| live_hazard(cx, block, id, &pointer, Effect::GlobalRead))
}

/// Why a new write through `id` before `at` may be unsound, given that what it overwrites does not matter or is put
/// back.
pub(crate) fn write_hazard(cx: &Context, at: Inst, id: Id) -> Result<(), Hazard> {
    let pointer = mention_hazard(cx, at, id)?;
    let is_value = !cx.module().holds(pointer.pointee).contains(Holds::OPAQUE);
    require(is_value && pointer.is_writable(), Hazard::Vulkan(id, "may not be written"))?;
    let Some(block) = cx.live_block(at) else { return Ok(()) };
    live_hazard(cx, block, id, &pointer, Effect::GlobalWrite)?;
    if pointer.is_local() || cx.points_to_irrelevant(id) { Ok(()) } else { livesafe_hazard(cx, block, id) }
}
