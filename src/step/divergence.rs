//! The guards of every step that makes invocations take different paths where they took one.
//!
//! Without maximal reconvergence, a merge block only brings invocations together again if flow was uniform at its header
//! and all of them arrive. Barriers and derivatives need uniform flow to begin with, so a new construct keeps it for them.
//! Subgroup operations do not, and would see which invocations are missing.

use spirv::ExecutionMode;

use super::{Context, Hazard, require};
use crate::analysis::convergence::{self, is_convergent};
use crate::analysis::stages::entry_points_reaching;
use crate::ir::{Block, Capability, Func, Id, Inst, Module, Op, Section, Type, opcodes};

pub(crate) const PARTS_FOR_GOOD: &str = "may part invocations for later code too";
pub(crate) const RUNS_TOGETHER: &str = "has code that invocations must run together";
pub(crate) const ROUNDS_APART: &str = "may compute a float that has to be uniform";

/// Whether `test` holds for any function that has no caller and leads to `func`.
fn any_root(m: &Module, func: Func, test: fn(&Module, Func) -> bool) -> bool {
    m.callers_tree(func).into_iter().any(|root| m.calls_to(root).next().is_none() && test(m, root))
}

fn reconverges_maximally(m: &Module, func: Func) -> bool {
    let mode = ExecutionMode::MaximallyReconvergesKHR;
    let has_mode =
        |entry: Id| m.section(Section::ExecutionModes).any(|inst| m.operands(inst) == [entry.0, mode as u32]);
    m.has_execution_mode(mode) && entry_points_reaching(m, func).iter().all(|entry| has_mode(entry.function))
}

/// Whether two copies of `inst` might be compiled to round differently.
fn may_round(m: &Module, inst: Inst) -> bool {
    use Op::*;
    let is_float = |ty: Id| matches!(m.ty(m.lanes(ty).0), Type::Float { .. } | Type::Matrix { .. });
    match m.op(inst) {
        Load | Phi | CopyObject | CompositeExtract | CompositeConstruct | VectorShuffle => false,
        FunctionCall => true,
        // Packing rounds too.
        ExtInst if m.type_of(m.operand(inst, 2)).is_some_and(is_float) => true,
        _ => is_float(m.result_type(inst)),
    }
}

impl Context {
    /// Whether all invocations have the same value for `id`, whatever later steps do.
    pub(crate) fn is_uniform(&self, id: Id) -> bool {
        self.module().is_constant(id) && !self.is_irrelevant(id)
    }

    /// Whether `inst` may run and end the invocation, itself or in a callee.
    fn may_end_invocation(&self, inst: Inst) -> bool {
        let m = self.module();
        let ends = |inst: Inst| opcodes::is_abort(m.op(inst)) && m.op(inst) != Op::Unreachable && self.may_run(inst);
        let has_end = |func: Func| m.has_opaque_code(func) || m.notable(func).iter().any(|&inst| ends(inst));
        m.callee(inst)
            .map_or_else(|| ends(inst), |callee| self.may_run(inst) && m.call_tree(callee).into_iter().any(has_end))
    }

    fn may_run(&self, inst: Inst) -> bool {
        self.live_block(inst).is_some_and(|block| self.module().is_reachable(block))
    }

    /// Whether all invocations of the entry point arrive at `meeting`, a point outside its constructs.
    fn all_arrive_at(&self, meeting: Inst) -> bool {
        let m = self.module();
        let Some(block) = m.block_of(meeting) else { return false };
        let func = m.block_func(block);
        let leaves = |inst: Inst| opcodes::is_return(m.op(inst)) && self.may_run(inst) || self.may_end_invocation(inst);
        // Only a shader's control flow has to be structured.
        m.has_capability(Capability::Shader)
            && m.is_entry_point(func)
            && m.nesting(block).construct.is_none()
            && !m.is_loop_header(block)
            && m.notable(func).iter().all(|&inst| inst == meeting || m.inst_dominates(meeting, inst) || !leaves(inst))
    }

    /// Whether invocations that part in a construct that ends at `meeting` are sure to be together again there.
    fn rejoin_at(&self, meeting: Inst, func: Func) -> bool {
        self.all_arrive_at(meeting) || reconverges_maximally(self.module(), func)
    }

    /// Why invocations may not part just before `meeting`, in a new construct that holds none of the old code.
    pub(crate) fn parting_hazard(&self, meeting: Inst) -> Result<(), Hazard> {
        let m = self.module();
        let Some(block) = self.live_block(meeting).filter(|_| convergence::may_have_subgroup_code(m)) else {
            return Ok(());
        };
        let func = m.block_func(block);
        let is_unseen = self.rejoin_at(meeting, func) || !any_root(m, func, convergence::has_subgroup_code);
        require(is_unseen, Hazard::Behaviour(m.label(block), PARTS_FOR_GOOD))
    }

    /// Whether [`Context::twin_hazard`] leaves a chance to blocks that start at `block`.
    pub(crate) fn may_have_twin_at(&self, block: Block) -> bool {
        let (m, func) = (self.module(), self.module().block_func(block));
        self.rejoin_at(m.first_inst(block), func) || !any_root(m, func, convergence::has_convergent_code)
    }

    /// Why invocations may not each choose between `blocks` and a copy of them. The first block is their entry, and both
    /// lead to `meeting`.
    pub(crate) fn twin_hazard(&self, blocks: &[Block], meeting: Inst) -> Result<(), Hazard> {
        let m = self.module();
        if let Some(&block) = blocks.iter().find(|&&block| m.body(block).any(|inst| is_convergent(m, inst))) {
            return Err(Hazard::Behaviour(m.label(block), RUNS_TOGETHER));
        }
        let (entry, func) = (m.label(blocks[0]), m.block_func(blocks[0]));
        if !any_root(m, func, convergence::has_convergent_code) {
            return Ok(());
        }
        require(self.rejoin_at(meeting, func), Hazard::Behaviour(entry, PARTS_FOR_GOOD))?;
        let rounds = blocks.iter().any(|&block| m.body(block).any(|inst| may_round(m, inst)));
        require(!rounds, Hazard::Behaviour(entry, ROUNDS_APART))
    }
}
