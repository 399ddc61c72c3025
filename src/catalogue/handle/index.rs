//! Lists to sample from. They only grow, so whoever draws an entry checks that it still holds.

use rustc_hash::FxHashMap;

use crate::ir::{Id, Inst, Module, Op};

const CORE_OPCODES: usize = Op::PtrDiff as usize + 1;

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
    by_op: Vec<Pool>,
    /// The pools of opcodes beyond the core grammar.
    by_rare_op: FxHashMap<Op, Pool>,
    pub types: Vec<Id>,
    /// Constants, global variables and global OpUndef.
    pub globals: Vec<Id>,
    pub global_variables: Vec<Id>,
    pub globals_by_type: FxHashMap<Id, Vec<Id>>,
}

impl Index {
    pub(super) fn new(module: &Module, steps: usize) -> Index {
        let mut index = Index::default();
        index.code.items.reserve(module.size() + 4 * steps);
        index.by_op.resize_with(CORE_OPCODES, Pool::default);
        index.catch_up(module);
        for pool in index.by_op.iter_mut().chain(index.by_rare_op.values_mut()).chain([&mut index.code]) {
            pool.from_input = pool.items.len();
        }
        index
    }

    pub(super) fn pool(&self, op: Op) -> Option<&Pool> {
        self.by_op.get(op as usize).or_else(|| self.by_rare_op.get(&op)).filter(|pool| !pool.items.is_empty())
    }

    pub(super) fn catch_up(&mut self, module: &Module) {
        for &inst in &module.journal()[self.seen..] {
            let (op, id) = (module.op(inst), module.result(inst));
            if module.func_of(inst).is_some() {
                let pool = self.by_op.get_mut(op as usize).unwrap_or_else(|| self.by_rare_op.entry(op).or_default());
                // To grow by doubling from a few would take several allocations.
                pool.items.reserve(if pool.items.is_empty() { 128 } else { 1 });
                pool.items.push(inst);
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
