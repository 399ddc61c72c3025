//! The rules for naming a global variable in code that may not have named it before.

use super::{Context, Hazard, Reject, require};
use crate::analysis::stages;
use crate::ir::{Func, Id, Inst, Op};

impl Context {
    /// The function of `at`, if `id` is a global variable.
    fn naming_func(&self, id: Id, at: Inst) -> Option<Func> {
        let m = self.module();
        m.def(id).filter(|&inst| matches!(m.op(inst), Op::Variable | Op::UntypedVariableKHR) && m.is_global(inst))?;
        m.func_of(at)
    }

    /// Requires that each entry point that reaches `at` lists `id`, if it has to.
    pub(crate) fn may_name(&self, id: Id, at: Inst) -> Result<(), Reject> {
        let (m, Some(func)) = (self.module(), self.naming_func(id, at)) else { return Ok(()) };
        let is_listed = stages::entry_points_reaching(m, func).iter().all(|e| stages::is_listed_if_needed(m, e, id));
        require(is_listed, Reject::Rule(id, "is missing from an entry point's interface"))
    }

    /// Requires that naming `id` at `at` asks nothing new of the pipeline.
    pub(crate) fn naming_hazard(&self, id: Id, at: Inst) -> Result<(), Hazard> {
        let is_free = self.naming_func(id, at).is_none_or(|func| stages::may_use_global(self.module(), func, id));
        require(is_free, Hazard::Vulkan(id, "is new to an entry point"))
    }
}
