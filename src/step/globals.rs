//! The rules for naming a value that may be a global variable, in code that may not have named it before.

use super::memory::mention_hazard;
use super::{Context, Hazard, Reject};
use crate::ir::{Id, Inst, Op};

impl Context {
    fn is_global_variable(&self, id: Id) -> bool {
        self.module()
            .def(id)
            .is_some_and(|inst| self.module().op(inst) == Op::Variable && self.module().is_global(inst))
    }

    /// Requires that `id`, if it is a global variable, belongs to each entry point that reaches `at`.
    pub(crate) fn may_name(&self, id: Id, at: Inst) -> Result<(), Reject> {
        if self.is_global_variable(id) { self.pointer_at(id, at).map(drop) } else { Ok(()) }
    }

    /// Requires that naming `id` at `at` asks nothing new of the pipeline.
    pub(crate) fn naming_hazard(&self, id: Id, at: Inst) -> Result<(), Hazard> {
        if self.is_global_variable(id) { mention_hazard(self, at, id).map(drop) } else { Ok(()) }
    }
}
