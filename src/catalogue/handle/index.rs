//! Lists to sample from. They only grow, so whoever draws an entry checks that it still holds.

use rustc_hash::FxHashMap;

use crate::ir::{Id, Inst, Module, Op};

/// Things in the order that they were made.
#[derive(Default)]
pub(super) struct Pool {
    pub items: Vec<Inst>,
    /// How many came with the input.
    pub from_input: usize,
}

#[derive(Default)]
pub(super) struct Index {
    /// How much of the module's journal has been taken in.
    seen: usize,
    /// The instructions of blocks, without the labels.
    pub code: Pool,
    /// The same by opcode, with the labels, the parameters and each OpFunction.
    pub by_op: FxHashMap<Op, Pool>,
    pub types: Vec<Id>,
    /// Constants, global variables and global OpUndef.
    pub globals: Vec<Id>,
    pub global_variables: Vec<Id>,
    pub globals_by_type: FxHashMap<Id, Vec<Id>>,
}

impl Index {
    pub(super) fn new(module: &Module) -> Index {
        let mut index = Index::default();
        index.catch_up(module);
        for pool in index.by_op.values_mut().chain([&mut index.code]) {
            pool.from_input = pool.items.len();
        }
        index
    }

    pub(super) fn catch_up(&mut self, module: &Module) {
        for &inst in &module.journal()[self.seen..] {
            let (op, id) = (module.op(inst), module.result(inst));
            if module.func_of(inst).is_some() {
                self.by_op.entry(op).or_default().items.push(inst);
                if !matches!(op, Op::Label | Op::Function | Op::FunctionParameter) {
                    self.code.items.push(inst);
                }
            } else if !module.is_global(inst) {
            } else if module.is_type(id) {
                self.types.push(id);
            } else if op.is_constant() || matches!(op, Op::Variable | Op::Undef) {
                self.globals.push(id);
                self.global_variables.extend((op == Op::Variable).then_some(id));
                self.globals_by_type.entry(module.result_type(inst)).or_default().push(id);
            }
        }
        self.seen = module.journal().len();
    }
}
