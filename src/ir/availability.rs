//! Where an id may be used, and where an instruction may be inserted.

use super::module::{Place, Section};
use super::{Block, Id, Inst, Module, Op, opcodes};

impl Module {
    /// Whether `id` may be used by an instruction inserted before `inst`, which is in a block.
    ///
    /// Globals always may, and parameters and variables throughout their function. Anything else must strictly
    /// dominate `inst`, and both must be reachable.
    pub(crate) fn is_available_before(&self, id: Id, inst: Inst) -> bool {
        let (Some(def), Some(block)) = (self.def(id), self.block_of(inst)) else { return false };
        if self.op(def) == Op::Variable && !self.is_reachable(block) && self.func_of(def) == self.func_of(inst) {
            return true;
        }
        self.reaches(def, block, Some(inst))
    }

    /// Whether `id` may replace operand number `index` of `inst`, which is in a block. For a phi that is decided at
    /// the end of the predecessor. Unlike before an instruction, a variable is not available in unreachable blocks.
    pub(crate) fn is_available_at_use(&self, id: Id, inst: Inst, index: usize) -> bool {
        let (Some(def), Some(block)) = (self.def(id), self.block_of(inst)) else { return false };
        if self.op(inst) != Op::Phi || self.block_of(def).is_none() {
            return self.reaches(def, block, Some(inst));
        }
        let from = self.block(self.operand(inst, index + 1));
        def != inst && self.is_reachable(block) && from.is_some_and(|from| self.reaches(def, from, None))
    }

    /// Whether `id` is defined on every path through the end of `block`.
    pub(crate) fn is_available_at_end(&self, id: Id, block: Block) -> bool {
        self.def(id).is_some_and(|def| self.reaches(def, block, None))
    }

    fn reaches(&self, def: Inst, block: Block, before: Option<Inst>) -> bool {
        match self.place(def) {
            Some(Place::Section(section)) => !matches!(section, Section::Annotations | Section::Graphs),
            Some(Place::Parameters(func)) => self.op(def) == Op::Function || func == self.block_func(block),
            Some(Place::Block(home)) if home == block => {
                self.is_reachable(block) && before.is_none_or(|inst| self.inst_order(def) < self.inst_order(inst))
            }
            Some(Place::Block(home)) => self.dominates(home, block),
            Some(Place::Trailer(_) | Place::Lines) | None => false,
        }
    }

    /// Whether the layout of a block lets an instruction with opcode `op` go directly before `inst`.
    pub(crate) fn can_insert_before(&self, op: Op, inst: Inst) -> bool {
        let prev = self.prev(inst).map(|prev| self.op(prev));
        let fits = match (op, self.op(inst)) {
            (Op::Phi | Op::Variable, _) => prev.is_none_or(|prev| prev == op),
            (_, Op::Phi | Op::Variable | Op::Label) => false,
            // Debug information of the OpenCL sets may stand among the variables and phis.
            (_, Op::ExtInst) => {
                let mut rest = std::iter::successors(Some(inst), |&inst| self.next(inst));
                !rest
                    .find(|&inst| !self.is_non_semantic(inst))
                    .is_some_and(|inst| matches!(self.op(inst), Op::Phi | Op::Variable | Op::UntypedVariableKHR))
            }
            (_, next) => next != Op::UntypedVariableKHR,
        };
        fits && !prev.is_some_and(opcodes::is_merge) && self.block_of(inst).is_some()
    }
}
