//! Every id that an instruction names is defined, is of the right sort, and is defined before it is used.

use super::invalid::Verdict;
use crate::ir::{Block, Id, Inst, Module, Op, opcodes};

/// Checks `inst` and its line instructions.
pub(super) fn verify_defined(m: &Module, inst: Inst) -> Verdict {
    for inst in m.lines(inst).chain([inst]) {
        let ty = m.result_type(inst);
        m.demand_of(!ty.is_some() || m.is_type(ty), inst, ty, "is not a type")?;
        for (_, id) in m.id_operands(inst) {
            m.demand_of(m.def(id).is_some(), inst, id, "is not defined")?;
        }
    }
    Ok(())
}

/// What an operand must name.
#[derive(PartialEq, Eq)]
enum Sort {
    Value,
    Label,
    Function,
    Import,
    /// Some instructions of extensions take types, functions or strings.
    Any,
}

fn sort_of(m: &Module, inst: Inst, index: usize) -> Sort {
    match (m.op(inst), index) {
        (Op::BranchConditional | Op::Switch, 0) => Sort::Value,
        (op, _) if opcodes::is_branch(op) || opcodes::is_merge(op) => Sort::Label,
        (Op::Phi, _) if index % 2 == 1 => Sort::Label,
        (Op::FunctionCall, 0) => Sort::Function,
        (Op::ExtInst, 0) => Sort::Import,
        (Op::ExtInst, _) | (Op::Load, 1..) | (Op::Store | Op::CopyMemory, 2..) => Sort::Any,
        (op, _) if op < Op::EnqueueMarker || (Op::GroupNonUniformElect..=Op::PtrDiff).contains(&op) => Sort::Value,
        _ => Sort::Any,
    }
}

/// Checks an instruction of `block` whose ids are known to be defined.
pub(super) fn verify_in_block(m: &Module, inst: Inst, block: Block) -> Verdict {
    let func = m.block_func(block);
    for (index, id) in m.id_operands(inst) {
        let sort = sort_of(m, inst, index);
        let (fits, problem) = match sort {
            Sort::Value => (m.type_of(id).is_some(), "is not a value"),
            Sort::Label => (m.block(id).is_some_and(|to| m.block_func(to) == func), "is not a block of its function"),
            Sort::Function => (m.func(id).is_some(), "is not a function"),
            Sort::Import => (m.def_op(id) == Some(Op::ExtInstImport), "is not an instruction set"),
            Sort::Any => (true, ""),
        };
        m.demand_of(fits, inst, id, problem)?;
        if matches!(sort, Sort::Value | Sort::Any) {
            m.demand_of(is_defined_first(m, id, inst, index, block), inst, id, "does not dominate it")?;
        }
    }
    Ok(())
}

/// Dominance binds only code that can be reached. Elsewhere the definition need only come earlier in the function.
fn is_defined_first(m: &Module, id: Id, inst: Inst, index: usize, block: Block) -> bool {
    let Some(def) = m.def(id) else { return false };
    let Some(home) = m.block_of(def) else {
        return m.op(def) != Op::FunctionParameter || m.func_of(def) == Some(m.block_func(block));
    };
    if m.block_func(home) != m.block_func(block) {
        false
    } else if m.op(inst) == Op::Phi {
        m.block(m.operand(inst, index + 1)).is_none_or(|from| !m.is_reachable(from) || m.dominates(home, from))
    } else if home == block {
        m.op(def) == Op::Label || m.inst_order(def) < m.inst_order(inst)
    } else if m.is_reachable(block) {
        m.dominates(home, block)
    } else {
        m.block_order(home) < m.block_order(block)
    }
}
