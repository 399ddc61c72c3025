//! Changing a function's type.

use super::editor::Words;
use super::{Editor, Func, Id, Module, Op, Pos, Section};

impl Module {
    /// The OpTypeFunction of `func`.
    pub(crate) fn func_type(&self, func: Func) -> Id {
        self.operand(self.func_inst(func), 1)
    }

    /// Whether nothing but its calls depends on the signature of `func`: it has a body, is no entry point, and is not
    /// handed to any instruction that would call it.
    pub(crate) fn is_only_called(&self, func: Func) -> bool {
        self.entry_block(func).is_some()
            && self
                .users(self.func_id(func))
                .all(|user| self.op(user) == Op::FunctionCall || self.is_non_semantic(user))
    }
}

impl Editor<'_> {
    /// Gives `func` the type that its return type and parameters now spell.
    ///
    /// An existing type is reused. Otherwise the old type is rewritten and moved last if nothing else names it, and
    /// failing that `fresh` is declared. An old type that nothing names any more is removed.
    pub(crate) fn update_function_type(&mut self, func: Func, fresh: Id) {
        let types = self.parameters(func).map(|parameter| self.result_type(parameter));
        let operands: Words = std::iter::once(self.return_type(func)).chain(types).map(u32::from).collect();
        let (header, old) = (self.func_inst(func), self.func_type(func));
        let is_unshared = self.uses(old).nth(1).is_none() && self.notes(old).next().is_none();
        let spare = self.def(old).filter(|_| is_unshared);
        match (self.find_type(Op::TypeFunction, &operands), spare) {
            (Some(found), _) if found == old => {}
            (Some(found), _) => {
                self.set_operand(header, 1, found);
                if let Some(spare) = spare {
                    self.remove(spare);
                }
            }
            (None, Some(spare)) => {
                self.set_operands(spare, operands);
                self.move_to(spare, Pos::Section(Section::Globals));
            }
            (None, None) => {
                self.declare(Op::TypeFunction, Id::NONE, fresh, operands);
                self.set_operand(header, 1, fresh);
            }
        }
    }
}
