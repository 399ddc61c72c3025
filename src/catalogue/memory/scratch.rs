//! How passes choose the type, the storage class and the initializer of a new variable.

use crate::analysis::promises::Effect;
use crate::catalogue::prelude::*;
use crate::step::suits_new_variable;

/// Compilers split a value into its scalars, so a larger one costs more time than it finds bugs.
pub(super) const MAX_SCALARS: u32 = 256;

/// Whether a pass should put a value of type `ty` in a new Function or Private variable.
pub(super) fn is_worth_holding(module: &Module, ty: Id) -> bool {
    (1..=MAX_SCALARS).contains(&module.scalar_count(ty))
        && !module.holds(ty).contains(Holds::UNKNOWN_LENGTH)
        && suits_new_variable(module, StorageClass::Function, ty)
}

/// A type for a variable that nothing needs yet.
pub(super) fn any_type(fuzz: &mut Fuzzer) -> Option<Id> {
    let module = fuzz.module();
    let found = fuzz.pick_type(|ty| module.is_plain_data(ty) && is_worth_holding(module, ty));
    found.or_else(|| fuzz.ensure_int_type(32, fuzz.random.coin()))
}

pub(super) fn initializer(fuzz: &mut Fuzzer, ty: Id) -> Option<Id> {
    let module = fuzz.module();
    // Spelling out a large zero takes many steps that add little.
    if module.type_depth(ty) > 3 || module.scalar_count(ty) > 32 || fuzz.random.percent(15) {
        return fuzz.ensure_null(ty);
    }
    fuzz.ensure_zero(ty, Relevant).or_else(|| fuzz.ensure_null(ty))
}

/// The fields of a message that declares a variable.
pub(super) struct Scratch {
    pub class: u32,
    pub initializer: u32,
}

/// Commits what a new variable of type `ty` needs in order to be written before `at`.
pub(super) fn prepare(fuzz: &mut Fuzzer, at: Inst, ty: Id) -> Option<Scratch> {
    let module = fuzz.module();
    let is_livesafe = fuzz.facts().is_livesafe(module.func_id(module.func_of(at)?));
    let (class, effect) = if is_livesafe || fuzz.random.coin() {
        (StorageClass::Function, Effect::LocalAccess)
    } else {
        (StorageClass::Private, Effect::GlobalWrite)
    };
    if let Some(block) = fuzz.live_block(at) {
        fuzz.drop_promises(block, effect)?;
    }
    fuzz.ensure_pointer_type(class, ty)?;
    Some(Scratch { class: class as u32, initializer: initializer(fuzz, ty)?.0 })
}
