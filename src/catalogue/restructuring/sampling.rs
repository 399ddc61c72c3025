//! How passes choose loops and regions.

use super::area::{Area, convergent_block};
use super::carry::can_carry;
use super::loops::Loop;
use crate::analysis::convergence::is_convergent;
use crate::analysis::promises::loops_around;
use crate::catalogue::control_flow::split_before;
use crate::catalogue::prelude::*;

/// The most instructions that one step copies, or that a pass looks at for a region.
const MAX_SIZE: usize = 300;
/// The most blocks and constructs that a region spans, counted at its own level.
const MAX_SPAN: usize = 5;
/// A guess at the new blocks, variables, loads and stores of one step.
pub(super) const SCAFFOLD: usize = 16;

/// Whether one step may add that many copies of `area`.
pub(super) fn afford_copies(fuzz: &Fuzzer, area: &Area, copies: usize) -> Option<()> {
    let m = fuzz.module();
    let (func, size) = (m.block_func(area.entry), copies * area.size(m));
    fuzz.afford(Some(func), size + SCAFFOLD).filter(|()| size <= MAX_SIZE)?;
    let callees = area.insts(m).filter_map(|inst| m.callee(inst));
    let inlined = callees.map(|callee| m.inlined_func_size(callee)).fold(0, u64::saturating_add);
    fuzz.afford_call(func, inlined.saturating_mul(copies as u64))
}

/// A loop that may be copied that many times.
pub(super) fn pick_loop(fuzz: &Fuzzer, copies: usize) -> Option<Loop> {
    let (m, mut found) = (fuzz.module(), None);
    // Most loops are too large, and their layout tells so far more quickly than their edges.
    let looks_small = |header: Block| {
        let (merge, most) = (m.merge_block(header), MAX_SIZE.min(fuzz.stride() as usize) / copies.max(1));
        let blocks = std::iter::successors(Some(header), |&block| m.next_block(block));
        blocks.take_while(|&block| Some(block) != merge).nth(most / 2).is_none()
    };
    fuzz.pick_inst(&[Op::LoopMerge], |inst| {
        found = m.block_of(inst).filter(|&header| looks_small(header)).and_then(|header| Loop::new(m, header).ok());
        found.as_ref().is_some_and(|Loop { area, .. }| {
            afford_copies(fuzz, area, copies).is_some() && convergent_block(m, &area.blocks).is_none()
        })
    })?;
    found
}

/// Whether at most one loop repeats `block`, in its function and its callers. Some drivers end a shader after a fixed
/// number of trips of all its loops together, so new loops stay out of hot code.
pub(super) fn is_cool(cx: &Context, block: Block) -> bool {
    let m = cx.module();
    let depth = |block: Block| loops_around(m, block).take(2).count();
    let deepest_call = |func: Func| m.calls_to(func).filter_map(|call| m.block_of(call)).map(depth).max();
    depth(block) + m.callers_tree(m.block_func(block)).into_iter().filter_map(deepest_call).sum::<usize>() <= 1
}

/// The entries of 1 to `most` consecutive regions, and then the stop of the last. The search starts at a block that
/// `wanted` accepts, and blocks are split as needed.
pub(super) fn pick_regions(
    fuzz: &mut Fuzzer,
    most: usize,
    wanted: impl Fn(&Context, Block) -> bool,
) -> Option<Vec<Block>> {
    let (m, mut points) = (fuzz.module(), Vec::new());
    let start = fuzz.pick_block(|block| {
        let span = 1 + fuzz.random.below(MAX_SPAN);
        points = if m.is_reachable(block) && wanted(fuzz, block) { borders(m, block, span) } else { Vec::new() };
        points.len() > most.min(2)
    })?;
    fuzz.afford(Some(m.block_func(start)), SCAFFOLD * most)?;
    while points.len() > most + 1 {
        points.remove(fuzz.random.below(points.len()));
    }
    let start_block = |point: Inst| {
        let m = fuzz.module();
        if starts_block(m, point) { m.block_of(point) } else { split_before(fuzz, point) }
    };
    points.into_iter().map(start_block).collect()
}

fn starts_block(m: &Module, inst: Inst) -> bool {
    m.prev(inst).is_none() && m.block_of(inst).is_some_and(|block| m.prev_block(block).is_some())
}

/// Instructions in the order of running, between any two of which lies a region that is likely to suit every kind.
fn borders(m: &Module, start: Block, span: usize) -> Vec<Inst> {
    let (mut runs, mut run): (Vec<Vec<Inst>>, Vec<Inst>) = (Vec::new(), Vec::new());
    let mut previous: Option<Block> = None;
    for block in m.spine(start).take(span) {
        let is_passable = |from: Block| {
            Area::between(m, from, block).is_ok_and(|area| convergent_block(m, &area.blocks[1..]).is_none())
        };
        if !previous.replace(block).is_none_or(is_passable) {
            runs.push(std::mem::take(&mut run));
        }
        // The last use so far of a pointer, an image or another value that cannot cross a border.
        let mut held_until: Option<u64> = None;
        for (count, inst) in m.body(block).enumerate() {
            let can_split = !m.is_loop_header(block) && m.can_insert_before(Op::Branch, inst);
            if held_until < Some(m.inst_order(inst)) && (can_split || starts_block(m, inst)) {
                run.push(inst);
            }
            let is_pinned = m.is_non_semantic(inst) && m.prev_block(block).is_none();
            let mut is_obstacle = count == MAX_SIZE || is_pinned || is_convergent(m, inst);
            if m.result(inst).is_some() && m.op(inst) != Op::Variable && !can_carry(m, inst) {
                for user in m.users(m.result(inst)) {
                    let is_local = m.block_of(user) == Some(block);
                    held_until = held_until.max(is_local.then(|| m.inst_order(user)));
                    is_obstacle |= !is_local;
                }
            }
            if is_obstacle {
                runs.push(std::mem::take(&mut run));
            }
            if count == MAX_SIZE {
                previous = None;
                break;
            }
        }
        if previous.is_none() {
            break;
        }
    }
    runs.into_iter().chain([run]).max_by_key(Vec::len).unwrap_or_default()
}
