//! The one check of new instructions against what a module's version, capabilities and extensions allow.

use super::{Hazard, Reject};
use crate::ir::{Capability, Decoration, Id, Module, Op, Section, Term};

/// Is shown the instructions that a step would add. Their ids do not matter, except that of an instruction set.
pub(crate) struct Spelling<'a> {
    module: &'a Module,
    forbidden: Option<Term>,
    adds_function: bool,
    #[cfg(test)]
    pub(super) terms: Vec<Term>,
}

impl<'a> Spelling<'a> {
    pub(super) fn new(module: &'a Module) -> Spelling<'a> {
        Spelling {
            module,
            forbidden: None,
            adds_function: false,
            #[cfg(test)]
            terms: Vec::new(),
        }
    }

    pub(crate) fn inst(&mut self, op: Op, operands: &[u32]) {
        self.adds_function |= op == Op::Function;
        let module = self.module;
        module.for_terms(op, operands, &mut |term| {
            #[cfg(test)]
            self.terms.push(term);
            if !module.allows(term) {
                self.forbidden.get_or_insert(term);
            }
        });
    }

    /// An instruction whose operands are all ids or plain numbers.
    pub(crate) fn op(&mut self, op: Op) {
        self.inst(op, &[]);
    }

    pub(crate) fn decoration(&mut self, decoration: Decoration, values: &[u32]) {
        self.inst(Op::Decorate, &[&[0, decoration as u32], values].concat());
    }

    pub(super) fn verdict(&self) -> Result<(), Reject> {
        self.forbidden.map_or(Ok(()), |term| Err(Reject::Forbidden(term)))
    }

    /// The hazards that come from parts of the module that the IR does not model.
    pub(super) fn module_hazard(&self) -> Result<(), Hazard> {
        let m = self.module;
        if m.has_capability(Capability::SpecConditionalINTEL) {
            let first = m.funcs().first().map_or(Id::NONE, |&func| m.func_id(func));
            return Err(Hazard::Vulkan(first, "is in a module of which specialization may remove any part"));
        }
        // An unknown instruction at the end of a module may open a section that has to stay last.
        let last = match m.funcs().last() {
            Some(&func) if self.adds_function => m.after_func(func).find(|&inst| m.is_opaque(inst)),
            Some(_) => None,
            None => m.section(Section::Globals).find(|&inst| m.is_opaque(inst)),
        };
        last.map_or(Ok(()), |inst| Err(Hazard::Vulkan(m.result(inst), "is unknown, and may have to stay last")))
    }
}
