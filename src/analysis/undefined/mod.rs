//! Proves that a value is never undefined.
//!
//! An undefined value may differ at each use and taints all that is computed from it. The proof is a search over
//! goals, each of which holds if those that it raises do. A goal that is met again counts as holding, which is an
//! induction over the steps of a run. The search gives up when its budget is spent.
//!
//! The module is taken to be free of undefined behaviour, and what the pipeline supplies to be defined.

mod memory;
mod operations;
mod search;
#[cfg(test)]
mod tests;

use crate::ir::{Id, Inst, Module, Op};
use search::Search;

/// Whether `id` is proven to be a defined value each time that it is computed.
///
/// A parameter is judged by the calls that exist, so a new call in live code must pass defined values.
pub(crate) fn is_defined(m: &Module, id: Id) -> bool {
    matches!(m.def_op(id), Some(Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantNull))
        || Search::new(m).prove(|search| search.value(id))
}

/// Whether a load of `pointer` directly before `at` is proven to give a defined value.
pub(crate) fn is_pointee_defined(m: &Module, pointer: Id, at: Inst) -> bool {
    Search::new(m).prove(|search| search.contents(pointer, &[], at))
}
