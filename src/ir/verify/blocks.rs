//! What stands where in a block, and how its phis and its place in the layout agree with its edges.

use smallvec::SmallVec;

use super::invalid::Verdict;
use crate::ir::{Block, Id, Module, Op, opcodes};

/// Variables open the entry block and phis any other; a merge instruction is followed by a branch that suits it.
pub(super) fn verify_layout(m: &Module, block: Block) -> Verdict {
    let is_entry = m.prev_block(block).is_none();
    let mut is_opening = true;
    for inst in m.body(block) {
        let next = || m.next(inst).map(|next| m.op(next));
        match m.op(inst) {
            Op::Variable | Op::UntypedVariableKHR => {
                m.demand(is_opening && is_entry, inst, "is not at the start of its function")?;
            }
            Op::Phi => m.demand(is_opening && !is_entry, inst, "is not at the start of a block that may have phis")?,
            op if opcodes::is_merge(op) => {
                let other = if op == Op::LoopMerge { Op::Branch } else { Op::Switch };
                let is_followed = next().is_some_and(|next| next == other || next == Op::BranchConditional);
                m.demand(is_followed, inst, "is not followed by a branch that suits it")?;
            }
            _ => is_opening &= m.is_non_semantic(inst) || m.is_opaque(inst),
        }
    }
    Ok(())
}

pub(super) fn verify_edges(m: &Module, block: Block) -> Verdict {
    let (label, id) = (m.label_inst(block), m.label(block));
    if m.prev_block(block).is_none() {
        let is_target = m.incoming(block).next().is_some() || m.is_merge_or_continue(block);
        m.demand(!is_target, label, "is an entry block and the target of a branch or merge instruction")?;
    }
    let is_in_order = m.idom(block).is_none_or(|idom| m.block_order(idom) < m.block_order(block));
    m.demand(is_in_order, label, "comes before a block that dominates it")?;
    let declarations = m.uses(id).filter(|found| found.operand == Some(0) && opcodes::is_merge(m.op(found.inst)));
    m.demand(declarations.count() < 2, label, "is the merge block of two headers")?;

    let sorted = |mut ids: SmallVec<[Id; 4]>| {
        ids.sort_unstable();
        ids
    };
    let mut phis = m.body(block).take_while(|&inst| m.op(inst) == Op::Phi || m.is_non_semantic(inst)).peekable();
    if phis.peek().is_some() {
        let predecessors = sorted(m.predecessors(block).iter().map(|&from| m.label(from)).collect());
        for phi in phis.filter(|&inst| m.op(inst) == Op::Phi) {
            let named = sorted(m.phi_pairs(phi).map(|(_, from)| from).collect());
            m.demand(named == predecessors, phi, "does not name each predecessor of its block once")?;
        }
    }
    Ok(())
}
