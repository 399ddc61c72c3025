//! A function may not reach one variable by two names, such as a global and a parameter, if it writes through either
//! (SPIR-V, section 2.18.2).

use crate::ir::{Id, Module, Op, StorageClass};

/// Whether `id` is a global variable that can be both passed to a function and written.
fn is_lendable(m: &Module, id: Id) -> bool {
    use StorageClass::*;
    matches!(m.pointer(id), Some((Private | Workgroup | StorageBuffer, _)))
        && m.def(id).is_some_and(|def| m.is_global(def))
}

/// Whether the global variable `id` is an argument of some call. Any function may then have another name for it.
pub(crate) fn is_lent(m: &Module, id: Id) -> bool {
    // Few pointer types are those of a parameter, while a variable may have very many uses.
    let has_user = |id: Id, op: Op| m.users(id).any(|user| m.op(user) == op);
    is_lendable(m, id)
        && m.type_of(id).is_some_and(|ty| has_user(ty, Op::TypeFunction))
        && has_user(id, Op::FunctionCall)
}

/// Whether `id` is a global variable that some code names. A callee might do so too.
pub(crate) fn is_named_global(m: &Module, id: Id) -> bool {
    is_lendable(m, id) && m.users(id).any(|user| m.block_of(user).is_some())
}

/// A pointer that stands twice among `arguments`.
pub(crate) fn repeated_pointer(m: &Module, arguments: &[u32]) -> Option<Id> {
    let mut ids = arguments.iter().enumerate();
    ids.find(|&(at, id)| m.pointer(id.into()).is_some() && arguments[..at].contains(id)).map(|(_, id)| id.into())
}

/// Whether a callee gets each variable among `arguments` under one name only, whatever code it has.
pub(crate) fn are_apart(m: &Module, arguments: &[u32]) -> bool {
    let is_global = |id: &u32| m.pointer(id.into()).is_some() && m.def(id.into()).is_some_and(|def| m.is_global(def));
    !arguments.iter().any(is_global) && repeated_pointer(m, arguments).is_none()
}
