//! The blocks that a step moves or copies as one.

use crate::analysis::convergence::is_convergent;
use crate::catalogue::control_flow::rules::{reachable, reconverges_maximally};
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::Draft;
use crate::ir::Blocks;
use crate::step::divergence::RUNS_TOGETHER;

/// The most blocks that a step looks at.
const MAX_BLOCKS: usize = 400;
/// With [`MAX_BLOCKS`], this keeps new constructs within SPIR-V's limit on nesting.
const MAX_DEPTH: usize = 600;

/// Whole constructs that are entered only at `entry`, and left only for `stop` or by ending the function. Unlike a
/// [`Region`](crate::ir::Region), it may hold returns, and unreachable merge blocks and continue targets.
pub(super) struct Area {
    pub entry: Block,
    /// The block that follows. It is not part of the area.
    pub stop: Block,
    /// In layout order, `entry` first.
    pub blocks: Vec<Block>,
    /// The other blocks that branch to `entry` or declare it.
    pub ways_in: Blocks,
    /// The blocks of the area that branch to `stop` or declare it.
    pub ways_out: Blocks,
}

/// Requires that new constructs may be built at `block`.
pub(super) fn workable(m: &Module, block: Block) -> Result<(), Reject> {
    reachable(m, block)?;
    require(!m.has_opaque_code(m.block_func(block)), Reject::Rule(m.label(block), "is beside unknown code"))?;
    let is_shallow = m.enclosing_headers(block).nth(MAX_DEPTH).is_none();
    require(is_shallow, Reject::Rule(m.label(block), "is nested too deep"))
}

/// The blocks by which code at the level of `block` may leave the constructs around it.
pub(super) fn outer_exits(m: &Module, block: Block) -> Vec<Block> {
    let nesting = m.nesting(block);
    let mut exits = Vec::with_capacity(8);
    for header in [nesting.construct, nesting.in_switch, nesting.in_loop].into_iter().flatten() {
        exits.extend(m.declared_by(header));
    }
    exits.extend(nesting.in_loop);
    exits
}

/// `start` and what its branches and declarations lead to short of `stops`, in layout order.
pub(super) fn reach(m: &Module, start: Block, stops: &[Block]) -> Result<Vec<Block>, Reject> {
    let mut seen: HandleSet<Block> = stops.iter().copied().chain([start]).collect();
    let (mut found, mut next) = (Vec::with_capacity(16), 0);
    found.push(start);
    while let Some(&block) = found.get(next) {
        next += 1;
        require(found.len() <= MAX_BLOCKS, Reject::Rule(m.label(start), "starts too much code"))?;
        let targets = m.successors(block).chain(m.declared_by(block));
        targets.filter(|&to| seen.insert(to)).for_each(|to| found.push(to));
    }
    found.sort_unstable_by_key(|&block| m.block_order(block));
    Ok(found)
}

/// A block that has code which depends on the invocations that run it together.
pub(super) fn convergent_block(m: &Module, blocks: &[Block]) -> Option<Block> {
    blocks.iter().copied().find(|&block| m.body(block).any(|inst| is_convergent(m, inst)))
}

/// Notes a hazard unless it is all the same to `blocks` which invocations run them together.
pub(super) fn runs_solo(draft: &mut Draft, blocks: &[Block]) {
    if let Some(block) = convergent_block(draft.m, blocks) {
        draft.sound_if(false, Hazard::Behaviour(draft.m.label(block), RUNS_TOGETHER));
    }
}

impl Area {
    /// An area that new blocks can be put in front of.
    pub(super) fn new(m: &Module, entry: Block, stop: Block) -> Result<Area, Reject> {
        require(m.prev_block(entry).is_some(), Reject::Rule(m.label(entry), "is the first block of its function"))?;
        Area::between(m, entry, stop)
    }

    pub(super) fn between(m: &Module, entry: Block, stop: Block) -> Result<Area, Reject> {
        workable(m, entry)?;
        let no_region = Reject::NotA(m.label(stop), "the stop of a region from that entry");
        require(m.strictly_dominates(entry, stop) && m.nesting(entry) == m.nesting(stop), no_region)?;
        let mut stops = outer_exits(m, entry);
        stops.push(stop);
        let blocks = reach(m, entry, &stops)?;
        let members: HandleSet<Block> = blocks.iter().copied().collect();
        let is_inside = |block: Block| members.contains(block);
        let sources = |block: Block| m.incoming(block).chain(m.declarers(block));

        let is_closed = blocks.iter().all(|&block| {
            m.successors(block).all(|to| is_inside(to) || to == stop)
                && (block == entry || sources(block).all(is_inside))
        });
        let latch = m.back_edge_block(stop);
        let owns_stop = m.incoming(stop).all(|from| is_inside(from) || Some(from) == latch)
            && m.declarers(stop).all(|header| is_inside(header) || header == stop);
        require(is_closed && owns_stop && blocks[0] == entry, no_region)?;

        // Unreachable code may use any value that is laid out before it, and the area is gathered at its entry.
        let lost = blocks.iter().filter(|&&block| !m.is_reachable(block)).flat_map(|&block| m.body(block));
        let mut used = lost.flat_map(|inst| m.id_operands(inst)).filter(|&(_, id)| m.type_of(id).is_some());
        let is_late = |home: Block| !is_inside(home) && m.block_order(home) > m.block_order(entry);
        require(!used.any(|(_, id)| m.def_block(id).is_some_and(is_late)), no_region)?;

        let ways_in: Blocks = sources(entry).filter(|&from| !is_inside(from)).collect();
        let ways_out: Blocks = sources(stop).filter(|&from| is_inside(from)).collect();
        for (block, ways) in [(entry, &ways_in), (stop, &ways_out)] {
            // A new block takes these edges over.
            let may_meet = !reconverges_maximally(m)
                || ways.iter().all(|&from| from == ways[0])
                || m.declarers(block).any(|header| ways.contains(&header));
            require(
                may_meet,
                Reject::Rule(m.label(block), "has several ways in, which may not meet in a plain block"),
            )?;
        }
        Ok(Area { entry, stop, blocks, ways_in, ways_out })
    }

    /// The instructions, without the labels.
    pub(super) fn insts(&self, m: &Module) -> impl Iterator<Item = Inst> {
        self.blocks.iter().flat_map(move |&block| m.body(block))
    }

    pub(super) fn size(&self, m: &Module) -> usize {
        self.blocks.len() + self.insts(m).count()
    }
}
