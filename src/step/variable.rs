//! Declares a new variable, for any kind that needs one.

use super::memory::{livesafe_hazard, promise_hazard};
use super::{Context, Edit, Hazard, Reject, require};
use crate::analysis::decorations::suits_any_storage;
use crate::analysis::promises::Effect;
use crate::ir::{Capability, Func, Holds, Id, Inst, Module, StorageClass, Type, Version};

/// A variable that the universal rules allow, ready to be declared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NewVariable {
    pub id: Id,
    pub class: StorageClass,
    pub pointee: Id,
    ty: Id,
    initializer: Option<Id>,
    /// `None` for a global.
    func: Option<Func>,
}

impl NewVariable {
    /// A Function or Private variable for code at `at`, of the first pointer type that fits. `class` is a message's
    /// number.
    pub(crate) fn for_code_at(
        cx: &Context,
        at: Inst,
        id: u32,
        class: u32,
        pointee: Id,
        initializer: u32,
    ) -> Result<NewVariable, Reject> {
        let class = StorageClass::from_u32(class)
            .filter(|class| matches!(class, StorageClass::Function | StorageClass::Private))
            .ok_or(Reject::Malformed("the storage class is neither Function nor Private"))?;
        let ty = cx.module().find_pointer_type(class, pointee).ok_or(Reject::Missing("the variable's pointer type"))?;
        let func = cx.module().func_of(at).filter(|_| class == StorageClass::Function);
        NewVariable::of_type(cx, id, ty, Some(Id(initializer)), func)
    }

    /// A variable of the pointer type `ty`, local to `func` or else global.
    pub(crate) fn of_type(
        cx: &Context,
        id: u32,
        ty: Id,
        initializer: Option<Id>,
        func: Option<Func>,
    ) -> Result<NewVariable, Reject> {
        let (id, module) = (cx.fresh(id)?, cx.module());
        let Type::Pointer { class, pointee } = module.ty(ty) else { return Err(Reject::NotA(ty, "a pointer type")) };
        require((class == StorageClass::Function) == func.is_some(), Reject::Rule(ty, "has another storage class"))?;
        require(may_be_held(module, class, pointee), Reject::Rule(pointee, "cannot be held by such a variable"))?;
        if let Some(initializer) = initializer {
            cx.value_of_type(initializer, pointee)?;
            require(module.is_constant(initializer), Reject::NotA(initializer, "a constant"))?;
        }
        cx.room_for_variables(func.is_none().into(), func.is_some().into())?;
        Ok(NewVariable { id, class, pointee, ty, initializer, func })
    }

    /// The hazards of the declaration alone.
    pub(crate) fn hazard(&self, cx: &Context) -> Result<(), Hazard> {
        let hazard = Hazard::Vulkan(self.pointee, "is not plain data");
        require(suits_new_variable(cx.module(), self.class, self.pointee), hazard)
    }

    /// The hazards of declaring it and writing it before `at`. `is_read_back` says whether the value matters.
    pub(crate) fn write_hazard(&self, cx: &Context, at: Inst, is_read_back: bool) -> Result<(), Hazard> {
        self.hazard(cx)?;
        let Some(block) = cx.live_block(at) else { return Ok(()) };
        if self.func.is_some() {
            return promise_hazard(cx, block, self.id, Effect::LocalAccess);
        }
        promise_hazard(cx, block, self.id, Effect::GlobalWrite)?;
        if is_read_back { livesafe_hazard(cx, block, self.id) } else { Ok(()) }
    }

    /// Adds the variable, and lists it in the entry points if the version calls for that.
    pub(crate) fn declare(&self, edit: &mut Edit) -> Id {
        match self.func {
            Some(func) => edit.ir.add_local_variable(func, self.id, self.ty, self.initializer),
            None => edit.ir.add_global_variable(self.id, self.ty, self.initializer),
        };
        self.id
    }
}

/// Whether the universal rules let a Function, Private or Workgroup variable hold `pointee`.
fn may_be_held(module: &Module, class: StorageClass, pointee: Id) -> bool {
    use {Capability::*, StorageClass::*};
    match module.ty(pointee) {
        Type::Void | Type::Function { .. } | Type::Absent => false,
        Type::Pointer { .. } if class == Workgroup => false,
        Type::Pointer { class: StorageBuffer, .. } => module.has_capability(VariablePointersStorageBuffer),
        Type::Pointer { class: Workgroup, .. } => module.has_capability(VariablePointers),
        _ => !module.holds(pointee).intersects(Holds::POINTER | Holds::STORAGE_ONLY),
    }
}

/// Whether Vulkan lets a new Function, Private or Workgroup variable hold `pointee`.
pub(crate) fn suits_new_variable(module: &Module, class: StorageClass, pointee: Id) -> bool {
    let ignores_layout = class != StorageClass::Workgroup && module.version() <= Version(1, 4);
    let harmless = Holds::UNKNOWN_LENGTH | if ignores_layout { Holds::LAYOUT } else { Holds::empty() };
    harmless.contains(module.holds(pointee)) && suits_any_storage(module, pointee)
}
