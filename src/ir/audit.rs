//! Compares all that a module caches with what a fresh reading of it gives.

use super::{Block, Id, Inst, Module, Section};

impl Module {
    /// Panics at the first difference.
    pub(crate) fn audit(&self) {
        let fresh = Module::read(&self.to_bytes()).expect("an edited module can be read");
        assert_eq!(self.size(), fresh.size(), "size");
        assert!(self.max_bytes() >= fresh.max_bytes() && fresh.max_bytes() == self.to_bytes().len(), "length");
        assert_eq!(self.variables, fresh.variables, "variables");
        assert_eq!(self.inlined_size(), fresh.inlined_size(), "inlined size");
        for (inst, twin) in self.section(Section::Globals).zip(fresh.section(Section::Globals)) {
            let id = self.result(inst);
            let equals = |module: &Module, inst: Inst| -> Vec<Id> {
                module.declared(module.op(inst), module.result_type(inst), module.operands(inst)).collect()
            };
            assert_eq!(equals(self, inst), equals(&fresh, twin), "declarations equal to {id}");
            assert_eq!(self.summary(id), fresh.summary(id), "summary of {id}");
        }
        for id in (1..self.bound().min(1 << 16)).map(Id) {
            assert_eq!(self.id_view(id), fresh.id_view(id), "definition and uses of {id}");
        }
        for (&func, &twin) in self.funcs().iter().zip(fresh.funcs()) {
            let view = |module: &Module, func| {
                (
                    module.func_size(func),
                    module.copies(func),
                    module.reached_by(func),
                    module.notable(func).len(),
                    module.has_opaque_code(func),
                )
            };
            assert_eq!(view(self, func), view(&fresh, twin), "function {}", self.func_id(func));
            assert_eq!(self.unreachable_blocks(func).count(), fresh.unreachable_blocks(twin).count(), "unreachable");
            let pairs: Vec<(Block, Block)> = self.blocks(func).zip(fresh.blocks(twin)).collect();
            for &(block, twin) in &pairs {
                assert_eq!(self.block_view(block), fresh.block_view(twin), "block {}", self.label(block));
                for &(other, other_twin) in &pairs {
                    assert_eq!(self.dominates(block, other), fresh.dominates(twin, other_twin), "dominance");
                }
            }
        }
    }

    fn id_view(&self, id: Id) -> impl PartialEq + std::fmt::Debug + use<> {
        let is_line = |inst| self.place(inst) == Some(super::module::Place::Lines);
        let uses = self.uses(id).chain(self.notes(id)).filter(|found| !is_line(found.inst));
        let mut uses: Vec<_> =
            uses.map(|found| (self.opcode(found.inst), self.result(found.inst), found.operand)).collect();
        uses.sort_unstable();
        let labelled = self.block(id).map(|block| self.label(block));
        (self.def(id).filter(|&inst| !is_line(inst)).map(|inst| self.opcode(inst)), labelled, uses)
    }

    fn block_view(&self, block: Block) -> impl PartialEq + std::fmt::Debug + use<> {
        let nesting = self.nesting(block);
        let blocks = [self.idom(block), nesting.construct, nesting.in_loop, nesting.in_switch];
        (blocks.map(|block| block.map(|block| self.label(block))), nesting.in_continue, self.is_reachable(block))
    }
}
