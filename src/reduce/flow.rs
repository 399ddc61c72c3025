//! Cuts that remove control flow.

use super::draft::{Cut, Draft, cut};
use super::view::View;
use crate::ir::{Block, Id, Inst, Module, Op, Pos, Type};

/// The terminator of each block, with what `edit` makes of it.
fn at_terminators<E: Fn(&mut Draft) + 'static>(view: &View, edit: impl Fn(Block, Inst) -> Option<E>) -> Vec<Cut> {
    let sites = view.blocks().map(|block| (block, view.module.terminator(block)));
    sites.filter_map(|(block, terminator)| Some(cut(terminator, edit(block, terminator)?))).collect()
}

/// Ends `block` with a plain branch. It stays a header only if it is a loop's and `keeps_loop` is set.
fn branch(draft: &mut Draft, block: Block, target: Id, keeps_loop: bool) {
    if let Some(merge) = draft.merge_inst(block).filter(|_| !(keeps_loop && draft.is_loop_header(block))) {
        draft.remove(merge);
    }
    draft.reroute(draft.terminator(block), Op::Branch, &[target.0]);
}

/// The literal words and the target of each case.
pub(super) fn cases(module: &Module, switch: Inst) -> impl Iterator<Item = &[u32]> {
    let is_wide = matches!(module.value_type(module.operand(switch, 0)), Type::Int { width: 64, .. });
    module.operands(switch)[2..].chunks(2 + usize::from(is_wide))
}

/// Sends control to one target only. A switch stays one, because its cases may break out of it.
fn take(draft: &mut Draft, block: Block, target: Id) {
    let terminator = draft.terminator(block);
    match draft.op(terminator) {
        Op::Switch => draft.reroute(terminator, Op::Switch, &[draft.operand(terminator, 0).0, target.0]),
        _ => branch(draft, block, target, true),
    }
}

/// A branch on a constant goes where it would have gone.
pub(super) fn fold_constant_branches(view: &View) -> Vec<Cut> {
    let module = &view.module;
    at_terminators(view, |block, terminator| {
        let selector = module.operand(terminator, 0);
        let target = match module.op(terminator) {
            Op::BranchConditional => module.operand(terminator, if module.constant_bool(selector)? { 1 } else { 2 }),
            Op::Switch if module.operands(terminator).len() > 2 => {
                let literal = module.literal(module.type_of(selector)?, module.constant_int(selector)?);
                let taken = cases(module, terminator).find(|case| case.starts_with(&literal));
                taken.map_or(module.operand(terminator, 1), |case| Id(case[literal.len()]))
            }
            _ => return None,
        };
        Some(move |draft: &mut Draft| take(draft, block, target))
    })
}

/// A branch always goes to its target number `SIDE`, unless a loop would lose its only way out.
pub(super) fn take_side<const SIDE: usize>(view: &View) -> Vec<Cut> {
    let module = &view.module;
    at_terminators(view, |block, _| {
        let target = module.successors(block).nth(SIDE).filter(|_| module.successors(block).count() > 1)?;
        let is_only_exit = |other: Block| {
            let ends_loop = module.header_of_merge(other).is_some_and(|header| module.is_loop_header(header));
            other != target && ends_loop && module.incoming(other).count() == 1
        };
        let target = module.label(target);
        (!module.successors(block).any(is_only_exit)).then_some(move |draft: &mut Draft| take(draft, block, target))
    })
}

/// A switch loses a case, or becomes a branch if it has none.
pub(super) fn drop_cases(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let mut cuts = Vec::new();
    for block in view.blocks().filter(|&block| module.op(module.terminator(block)) == Op::Switch) {
        let switch = module.terminator(block);
        if cases(module, switch).next().is_none() {
            cuts.push(cut(switch, move |draft| branch(draft, block, draft.operand(switch, 1), false)));
        }
        for dropped in cases(module, switch).map(<[u32]>::to_vec) {
            cuts.push(cut(switch, move |draft| {
                let kept = cases(draft, switch).filter(|case| *case != dropped).flatten();
                let operands: Vec<u32> = draft.operands(switch)[..2].iter().chain(kept).copied().collect();
                draft.reroute(switch, Op::Switch, &operands);
            }));
        }
    }
    cuts
}

/// A header goes straight to its merge block.
pub(super) fn skip_constructs(view: &View) -> Vec<Cut> {
    at_terminators(view, |header, _| {
        let merge = view.module.label(view.module.merge_block(header)?);
        Some(move |draft: &mut Draft| branch(draft, header, merge, false))
    })
}

/// A loop runs once: its back edge leads to its merge block, and it becomes a selection.
pub(super) fn run_loops_once(view: &View) -> Vec<Cut> {
    let module = &view.module;
    at_terminators(view, |header, terminator| {
        let (declaration, merge) = module.merge_inst(header).zip(module.merge_block(header))?;
        let last = module.is_loop_header(header).then(|| module.back_edge_block(header))??;
        let (merge, has_breaks) = (module.label(merge), module.incoming(merge).any(|from| from != last));
        Some(move |draft: &mut Draft| {
            branch(draft, last, merge, true);
            if draft.op(terminator) == Op::Branch && has_breaks {
                let (zero, body) = (draft.index(0), draft.operand(terminator, 0));
                draft.rewrite(terminator, Op::Switch, [zero, body]);
            }
            match draft.op(terminator) {
                Op::Branch => draft.remove(declaration),
                _ => draft.rewrite(declaration, Op::SelectionMerge, [merge.0, 0]),
            }
        })
    })
}

/// The only successor of `block`, if the two can be one block.
fn joinable(module: &Module, block: Block) -> Option<Block> {
    let next = module.successors(block).next().filter(|_| module.op(module.terminator(block)) == Op::Branch)?;
    let can_end_loop_header = || {
        module.merge_inst(next).is_none()
            && matches!(module.op(module.terminator(next)), Op::Branch | Op::BranchConditional)
    };
    let has_two_roles = module.is_merge_or_continue(next) && module.is_merge_or_continue(block);
    let is_only_way_in = next != block && module.incoming(next).count() == 1;
    let fits = !has_two_roles && (!module.is_loop_header(block) || can_end_loop_header());
    (is_only_way_in && fits && module.header_of_merge(next).is_none()).then_some(next)
}

pub(super) fn join_blocks(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let join = |terminator: Inst, draft: &mut Draft| {
        let block = draft.block_of(terminator)?;
        let next = joinable(draft, block)?;
        for phi in draft.phis(next).collect::<Vec<_>>() {
            draft.replace(phi, draft.operand(phi, 0));
        }
        let loop_merge = draft.merge_inst(block);
        draft.remove(terminator);
        let (first, old, new) = (draft.first_inst(next), draft.label(next), draft.label(block));
        draft.move_tail(first, block);
        if let Some(loop_merge) = loop_merge {
            let end = draft.terminator(block);
            draft.move_to(loop_merge, Pos::Before(end));
        }
        draft.replace_uses(old, new, |_, _| true);
        draft.remove_block(next);
        Some(())
    };
    at_terminators(view, |block, terminator| {
        joinable(module, block).map(|_| move |draft: &mut Draft| _ = join(terminator, draft))
    })
}

/// A function loses the blocks that nothing reaches.
pub(super) fn drop_unreachable_blocks(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let funcs = module.funcs().iter().copied().filter(|&func| module.unreachable_blocks(func).next().is_some());
    funcs.map(|func| cut(module.func_inst(func), move |draft| draft.rerouted.push(func))).collect()
}
