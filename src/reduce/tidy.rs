//! Mends what cuts left loose: blocks that nothing reaches, phis, uses of lost values, and what has lost its last use.

use super::case::Case;
use super::draft::{Draft, has_constants};
use crate::ir::{
    Block, BlockPos, Blocks, Decoration, Func, HandleSet, Inst, Module, NO_OPERANDS, Op, Pos, Section, opcodes,
    reverse_postorder,
};

/// What becomes of code whose last use a cut has taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Orphans {
    Removed,
    /// For a bug in an instruction whose result need not be used.
    Kept,
}

/// `before` is the module that the draft is a copy of.
pub(super) fn finish(mut draft: Draft, before: &Module, orphans: Orphans) -> Case {
    let mut rerouted = std::mem::take(&mut draft.rerouted);
    rerouted.sort_unstable();
    rerouted.dedup();
    for func in rerouted {
        if draft.funcs().contains(&func) {
            prune(&mut draft, func);
        }
    }
    stand_in_for_lost_values(&mut draft);
    while sweep(&mut draft, before, orphans) {}
    drop_unused_data(&mut draft);
    Case { data: draft.data, words: draft.editor.into_words() }
}

/// Removes the blocks that nothing reaches, but for the shell of one that a header declares, and sorts the others.
fn prune(draft: &mut Draft, func: Func) {
    let Some(entry) = draft.entry_block(func) else { return };
    let reached = reverse_postorder([entry], |block| draft.successors(block));
    let is_reached: HandleSet<Block> = reached.iter().copied().collect();
    for &header in &reached {
        if let Some(merge) = draft.merge_block(header).filter(|&merge| !is_reached.contains(merge)) {
            empty(draft, merge);
            draft.insert_effect(Pos::End(merge), Op::Unreachable, NO_OPERANDS);
        }
        if let Some(target) = draft.continue_target(header).filter(|&target| !is_reached.contains(target)) {
            empty(draft, target);
            let label = draft.label(header);
            draft.insert_effect(Pos::End(target), Op::Branch, [label]);
        }
    }
    let order = reverse_postorder([entry], |block| {
        let successors: Blocks = draft.successors(block).collect();
        draft.declared_by(block).chain(successors.into_iter().rev())
    });
    let is_kept: HandleSet<Block> = order.iter().copied().collect();
    for block in draft.blocks(func).filter(|&block| !is_kept.contains(block)).collect::<Vec<_>>() {
        empty(draft, block);
        draft.remove_block(block);
    }
    for pair in order.windows(2) {
        draft.move_block(pair[1], BlockPos::After(pair[0]));
        mend_phis(draft, pair[1]);
    }
}

fn empty(draft: &mut Draft, block: Block) {
    draft.body(block).collect::<Vec<_>>().into_iter().for_each(|inst| draft.discard(inst));
}

/// Gives each phi one value for each predecessor.
fn mend_phis(draft: &mut Draft, block: Block) {
    for phi in draft.phis(block).collect::<Vec<_>>() {
        let (ty, mut operands) = (draft.result_type(phi), Vec::new());
        for from in draft.predecessors(block) {
            let known = draft.phi_value(phi, from);
            // With no value for a new edge, the verifier refuses the draft.
            if let Some(value) = known.or_else(|| has_constants(draft, ty).then(|| draft.zero(ty))) {
                operands.extend([value, draft.label(from)]);
            }
        }
        if operands.is_empty() { draft.discard(phi) } else { draft.set_operands(phi, operands) }
    }
}

fn stand_in_for_lost_values(draft: &mut Draft) {
    while let Some((id, ty)) = draft.lost.pop() {
        let users: Vec<Inst> = draft.users(id).collect();
        if !users.is_empty() && has_constants(draft, ty) {
            let zero = draft.zero(ty);
            draft.replace_uses(id, zero, |_, _| true);
        }
        for user in draft.users(id).collect::<Vec<_>>() {
            if draft.contains(user) && !opcodes::is_terminator(draft.op(user)) {
                draft.discard(user);
            }
        }
    }
}

/// Whether all that `inst` does is to give a result, which nothing needs.
pub(super) fn is_unused(module: &Module, inst: Inst) -> bool {
    let (op, id) = (module.op(inst), module.result(inst));
    let has_effect = op == Op::FunctionCall || opcodes::is_atomic(op) || module.is_opaque(inst);
    // A constant that is a built-in gives the workgroup its size.
    let gives_size = op != Op::Variable && module.has_decoration(id, Decoration::BuiltIn);
    let only_lists = |user| op == Op::Variable && module.op(user) == Op::EntryPoint;
    id.is_some() && !has_effect && !gives_size && module.users(id).all(only_lists)
}

/// Types, constants, variables, strings and imports, last first.
pub(super) fn declarations(module: &Module) -> impl Iterator<Item = Inst> + use<> {
    let sections = [Section::Imports, Section::Debug, Section::Globals];
    sections.into_iter().flat_map(|section| module.section(section)).collect::<Vec<_>>().into_iter().rev()
}

/// Removes what is unused now and was not before. Says whether there was any.
fn sweep(draft: &mut Draft, before: &Module, orphans: Orphans) -> bool {
    let size = draft.size();
    let is_orphan = |draft: &Draft, inst| {
        is_unused(draft, inst) && before.def(draft.result(inst)).is_none_or(|old| !is_unused(before, old))
    };
    for func in draft.funcs().to_vec().into_iter().filter(|_| orphans == Orphans::Removed) {
        if is_orphan(draft, draft.func_inst(func)) {
            draft.remove_function(func);
            continue;
        }
        for inst in draft.func_body(func).collect::<Vec<_>>().into_iter().rev() {
            if is_orphan(draft, inst) {
                draft.discard(inst);
            }
        }
    }
    for inst in declarations(draft) {
        if is_orphan(draft, inst) {
            draft.discard(inst);
        }
    }
    draft.size() < size
}

fn drop_unused_data(draft: &mut Draft) {
    let Draft { editor, data, .. } = draft;
    let value = |inst, decoration| editor.decoration(editor.result(inst), decoration)?.first().copied();
    let globals = || editor.section(Section::Globals);
    data.spec_constants.retain(|&number, _| globals().any(|inst| value(inst, Decoration::SpecId) == Some(number)));
    data.buffers.retain(|buffer| globals().any(|inst| binding(editor, inst) == Some((buffer.set, buffer.binding))));
    if !globals()
        .any(|inst| matches!(editor.pointer(editor.result(inst)), Some((spirv::StorageClass::PushConstant, _))))
    {
        data.push_constants.clear();
    }
}

/// The set and binding of a variable.
pub(super) fn binding(module: &Module, variable: Inst) -> Option<(u32, u32)> {
    let value = |decoration| module.decoration(module.result(variable), decoration)?.first().copied();
    value(Decoration::DescriptorSet).zip(value(Decoration::Binding))
}
