//! The current case, as passes read it.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::case::Case;
use crate::exec::{self, Job};
use crate::ir::{Block, Id, Inst, Module};

/// The last value that an id took in a run.
pub(super) struct Observed {
    pub scalars: Vec<u64>,
    /// It took no other.
    pub is_only: bool,
}

pub(super) struct View {
    pub case: Case,
    pub module: Module,
    observed: OnceCell<FxHashMap<Id, Observed>>,
}

impl View {
    pub fn new(case: Case, module: Module) -> Self {
        Self { case, module, observed: OnceCell::new() }
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.module.funcs().iter().flat_map(|&func| self.module.blocks(func))
    }

    /// The instructions of all blocks, last first: what comes last has the fewest others that depend on it.
    pub fn code(&self) -> impl Iterator<Item = Inst> {
        let all: Vec<Inst> = self.blocks().flat_map(|block| self.module.body(block)).collect();
        all.into_iter().rev()
    }

    /// None if the module cannot be run.
    pub fn jobs(&self) -> Vec<Job> {
        exec::prepare(&self.module, &self.case.inputs(&self.module)).unwrap_or_default()
    }

    /// Nothing is known of a module that the reference cannot run.
    pub fn observed(&self, id: Id) -> Option<&Observed> {
        self.observed.get_or_init(FxHashMap::default).get(&id)
    }
}

/// The number of instructions in functions, which no cut may raise.
pub(super) fn code_size(module: &Module) -> usize {
    module.funcs().iter().map(|&func| module.func_size(func) as usize + module.parameters(func).count() + 2).sum()
}
