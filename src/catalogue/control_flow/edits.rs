//! Edits that several kinds which reshape control flow have in common.

use crate::catalogue::prelude::*;
use crate::ir::Editor;

pub(super) fn end_with_branch(ir: &mut Editor, block: Block, target: Id) {
    ir.insert_effect(Pos::End(block), Op::Branch, [target]);
}

/// Adds a block that only branches to `target`.
pub(in crate::catalogue) fn add_empty_block(ir: &mut Editor, at: BlockPos, label: Id, target: Id) -> Block {
    let block = ir.add_block(at, label);
    end_with_branch(ir, block, target);
    block
}

/// Turns the OpBranch of `header` into a selection. `branch` holds the condition and the two targets.
pub(in crate::catalogue) fn make_selection(ir: &mut Editor, header: Block, merge: Id, branch: [Id; 3]) {
    let terminator = ir.terminator(header);
    ir.insert_effect(Pos::Before(terminator), Op::SelectionMerge, [merge.0, 0]);
    ir.rewrite(terminator, Op::BranchConditional, branch);
}

/// The operands of a conditional branch that goes to `taken` if `condition` is `value`, and otherwise to `other`.
pub(in crate::catalogue) fn branch_if(condition: Id, value: bool, taken: Id, other: Id) -> [Id; 3] {
    if value { [condition, taken, other] } else { [condition, other, taken] }
}

/// Makes the branches and declarations that name `old` name `new`, in the blocks that `wanted` accepts.
pub(super) fn redirect(ir: &mut Editor, old: Id, new: Id, wanted: impl Fn(&Module, Block) -> bool) {
    ir.replace_uses(old, new, |module, inst| {
        module.op(inst) != Op::Phi && module.block_of(inst).is_some_and(|block| wanted(module, block))
    });
}

/// Gives `new` the names and decorations of `old`, which keep their places in the module.
pub(super) fn move_notes(ir: &mut Editor, old: Id, new: Id) {
    for note in ir.notes(old).collect::<Vec<_>>() {
        ir.set_operand(note.inst, note.operand.unwrap_or_default(), new);
        let is_same = |other: Inst| ir.op(other) == ir.op(note.inst) && ir.operands(other) == ir.operands(note.inst);
        let twin = ir.notes(new).map(|other| other.inst).find(|&other| other != note.inst && is_same(other));
        if let Some(twin) = twin.filter(|&twin| ir.op(twin).is_annotation()) {
            let later = if ir.inst_order(twin) < ir.inst_order(note.inst) { note.inst } else { twin };
            ir.remove(later);
        }
    }
}
