//! The current case, as passes read it.

use std::cell::OnceCell;

use super::case::Case;
use crate::exec::{self, Job};
use crate::ir::{Block, Id, Inst, Module};
use crate::reference::{Reference, Seen, Trace};

/// Enough for a run that takes a second or so.
const TRACE_FUEL: u64 = 20_000_000;

pub(super) struct View {
    pub case: Case,
    pub module: Module,
    trace: OnceCell<Trace>,
}

impl View {
    pub fn new(case: Case, module: Module) -> Self {
        Self { case, module, trace: OnceCell::new() }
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
    pub fn seen(&self, id: Id) -> Option<&Seen> {
        self.trace.get_or_init(|| Reference::with_fuel(TRACE_FUEL).trace(&self.jobs()).1).values.get(&id)
    }
}

/// The number of instructions in functions, which no cut may raise.
pub(crate) fn code_size(module: &Module) -> usize {
    module.funcs().iter().map(|&func| module.func_size(func) as usize + module.parameters(func).count() + 2).sum()
}
