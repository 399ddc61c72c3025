//! What a new call or a new argument must respect.

use smallvec::SmallVec;

use crate::analysis::aliasing::is_named_global;
use crate::analysis::opaque_values::is_block_bound;
use crate::analysis::stages::{self, Stages};
use crate::analysis::undefined::{is_defined, is_pointee_defined};
use crate::catalogue::prelude::*;
use crate::ir::EntryPoint;
use crate::step::memory::TWO_NAMES;

/// Requires that the universal rules let the value `id` be an argument.
pub(super) fn passable(cx: &Context, id: Id) -> Result<(), Reject> {
    use StorageClass::*;
    let (module, ty) = (cx.module(), cx.type_of(id)?);
    let is_declaration = matches!(module.def_op(id), Some(Op::Variable | Op::FunctionParameter));
    let fits = match module.ty(ty) {
        Type::Pointer { class, .. } => {
            require(is_declaration, Reject::NotA(id, "a variable or a parameter"))?;
            matches!(class, UniformConstant | Function | Private | Workgroup | AtomicCounter | TileImageEXT)
                || matches!(class, ShaderRecordBufferKHR | PhysicalStorageBuffer)
                || class == StorageBuffer && module.has_capability(Capability::VariablePointersStorageBuffer)
                || module.has_capability(Capability::Addresses)
        }
        Type::Other(Op::TypeUntypedPointerKHR) => false,
        _ => is_movable_value(module, id),
    };
    require(fits, Reject::Rule(id, "cannot be an argument"))
}

/// False for a value that only a few kinds of instruction may use.
pub(super) fn is_movable_value(module: &Module, id: Id) -> bool {
    module.def_op(id) != Some(Op::SampledImage)
        && !module.has_decoration(id, Decoration::FPRoundingMode)
        && module.type_of(id).is_some_and(|ty| !module.holds(ty).contains(Holds::STORAGE_ONLY))
}

/// Requires that `id` has the type `ty` and may be passed by a call that is `at` or goes directly before it.
pub(super) fn argument(cx: &Context, id: Id, ty: Id, at: Inst) -> Result<(), Reject> {
    cx.value_of_type(id, ty)?;
    passable(cx, id)?;
    if cx.module().pointer(id).is_some() { cx.pointer_at(id, at).map(drop) } else { cx.type_at(id, at).map(drop) }
}

/// Why handing `id` to a function at `at` may be unsound. The callee may compute anything from a value and store
/// anything through a pointer.
pub(super) fn argument_hazard(cx: &Context, id: Id, at: Inst) -> Result<(), Hazard> {
    let module = cx.module();
    let is_known = module.func_of(at).is_some_and(|func| stages::may_use_global(module, func, id));
    require(is_known, Hazard::Vulkan(id, "is new to an entry point"))?;
    require(!is_named_global(module, id), Hazard::Behaviour(id, TWO_NAMES))?;
    let is_apart = is_block_bound(module, id) && module.def_block(id) != module.block_of(at);
    require(!is_apart, Hazard::Vulkan(id, "is an image or sampler of another block"))?;
    if cx.live_block(at).is_none() {
        return Ok(());
    }
    let is_defined = match module.pointer(id) {
        None => is_defined(module, id),
        Some((class, _)) => {
            require(cx.facts().is_pointee_irrelevant(id), Hazard::Behaviour(id, "points to a value that matters"))?;
            // Only defined values are stored through such a pointer, so it is enough that it starts with one.
            let is_initialised = |def| module.op(def) == Op::Variable && module.operand(def, 1).is_some();
            class == StorageClass::Workgroup
                || module.def(id).is_some_and(is_initialised)
                || is_pointee_defined(module, id, at)
        }
    };
    require(is_defined, Hazard::Behaviour(id, "may be undefined"))
}

/// A call that is about to be added.
pub(crate) struct NewCall {
    pub at: Inst,
    pub caller: Func,
    pub callee: Func,
}

impl NewCall {
    /// Requires that the universal rules let code before `at` call `callee`.
    pub(super) fn check(cx: &Context, at: Inst, callee: Func) -> Result<NewCall, Reject> {
        let (module, id) = (cx.module(), cx.module().func_id(callee));
        let call = NewCall { at, caller: module.func_of(at).ok_or(Reject::CannotInsert)?, callee };
        require(!module.is_entry_point(callee), Reject::Rule(id, "is an entry point"))?;
        require(!module.callers_tree(call.caller).contains(&callee), Reject::Rule(id, "would call itself"))?;
        let is_returnable = match module.ty(module.return_type(callee)) {
            Type::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => true,
            Type::Pointer { .. } => module.calls_to(callee).next().is_some(),
            _ => true,
        };
        require(is_returnable, Reject::Rule(id, "returns a pointer"))?;
        call.for_new_code(module, |entry, inst| {
            let stage = Stages::of(entry);
            let is_allowed = stages::stages_allowing_op(module, module.op(inst)).contains(stage);
            require(is_allowed, Reject::Rule(id, "has code that a stage forbids"))?;
            module.id_operands(inst).try_for_each(|(_, operand)| {
                let fits = module.pointer(operand).is_none_or(|(class, _)| {
                    stages::stages_allowing_storage_universally(class).contains(stage)
                        && (module.is_non_semantic(inst) || stages::is_listed_if_needed(module, entry, operand))
                });
                require(fits, Reject::Rule(operand, "does not belong to an entry point that runs there"))
            })
        })?;
        Ok(call)
    }

    /// The hazards of the call being there, whether or not it runs.
    pub(super) fn hazard(&self, cx: &Context) -> Result<(), Hazard> {
        let (module, id) = (cx.module(), cx.module().func_id(self.callee));
        self.for_new_code(module, |entry, inst| {
            let is_allowed = stages::stages_allowing(module, inst).contains(Stages::of(entry));
            require(is_allowed, Hazard::Vulkan(id, "has code that a stage may forbid"))?;
            module.id_operands(inst).try_for_each(|(_, operand)| {
                let is_known = stages::entry_may_use(module, entry, operand);
                require(is_known, Hazard::Vulkan(operand, "is new to an entry point"))
            })
        })
    }

    /// Visits each instruction that the call brings into an entry point's call tree.
    fn for_new_code<E>(
        &self,
        module: &Module,
        mut visit: impl FnMut(&EntryPoint, Inst) -> Result<(), E>,
    ) -> Result<(), E> {
        let gaining = |func| -> SmallVec<[EntryPoint; 2]> {
            let (mut entries, had) =
                (stages::entry_points_reaching(module, self.caller), stages::entry_points_reaching(module, func));
            entries.retain(|entry| had.iter().all(|other| other.inst != entry.inst));
            entries
        };
        if gaining(self.callee).is_empty() {
            return Ok(());
        }
        module.call_tree(self.callee).into_iter().try_for_each(|func| {
            gaining(func).iter().try_for_each(|entry| module.func_body(func).try_for_each(|inst| visit(entry, inst)))
        })
    }

    pub(super) fn insert(&self, edit: &mut Edit, result: u32, arguments: &[u32]) {
        let (ty, callee) = (edit.ir.return_type(self.callee), edit.ir.func_id(self.callee));
        let operands = std::iter::once(callee.0).chain(arguments.iter().copied());
        edit.ir.insert(Pos::Before(self.at), Op::FunctionCall, ty, Id(result), operands);
    }
}

/// Finds or declares something of type `ty` to pass at `at`, other than those in `taken`.
pub(super) fn ensure_argument(fuzz: &mut Fuzzer, ty: Id, at: Inst, taken: &[u32]) -> Option<Id> {
    let module = fuzz.module();
    let existing = || {
        let is_sound = |id| passable(fuzz, id).is_ok() && argument_hazard(fuzz, id, at).is_ok();
        fuzz.pick_value_of_type(at, ty, |id| !taken.contains(&id.0) && is_sound(id))
    };
    let Type::Pointer { class, pointee } = module.ty(ty) else {
        // A real value keeps a compiler from folding the callee away.
        let found = (fuzz.random.percent(60) || !module.is_data(ty)).then(existing).flatten();
        return found.or_else(|| fuzz.ensure_zero(ty, Irrelevant)).or_else(|| fuzz.ensure_null(ty));
    };
    if let Some(found) = existing() {
        return Some(found);
    }
    let function_id = module.func_id(module.func_of(at)?).0;
    let initializer_id = match class {
        StorageClass::Workgroup => 0,
        StorageClass::Function | StorageClass::Private => {
            fuzz.ensure_zero(pointee, Relevant).or_else(|| fuzz.ensure_null(pointee))?.0
        }
        _ => return None,
    };
    let (fresh_id, type_id, value_is_irrelevant) = (fuzz.fresh_id(), ty.0, true);
    if class == StorageClass::Function {
        fuzz.commit(proto::TransformationAddLocalVariable {
            fresh_id,
            type_id,
            function_id,
            initializer_id,
            value_is_irrelevant,
        })?;
    } else {
        fuzz.commit(proto::TransformationAddGlobalVariable {
            fresh_id,
            type_id,
            storage_class: class as u32,
            initializer_id,
            value_is_irrelevant,
        })?;
    }
    Some(Id(fresh_id))
}
