//! A loop as a whole, and the pieces from which its trips are dealt out anew.

use spirv::LoopControl;

use super::area::{Area, runs_solo};
use super::builder::{Builder, Twin, labelled};
use super::carry::isolate;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Stop};

/// A loop that can both repeat and end.
pub(super) struct Loop {
    pub area: Area,
    pub header: Id,
    pub merge: Id,
    pub continue_target: Id,
    /// The block with the back edge.
    pub latch: Block,
}

impl Loop {
    pub(super) fn new(m: &Module, block: Block) -> Result<Loop, Reject> {
        let header = m.label(block);
        let (merge, continue_target) =
            m.merge_block(block).zip(m.continue_target(block)).ok_or(Reject::NotA(header, "a loop header"))?;
        let latch = m.back_edge_block(block).filter(|&latch| {
            m.is_reachable(latch)
                && m.op(m.terminator(latch)) != Op::Switch
                && m.successors(latch).all(|to| to == block || to == merge)
        });
        let latch = latch.ok_or(Reject::Rule(header, "has no reachable back edge"))?;
        let area = Area::new(m, block, merge)?;
        Ok(Loop { area, header, merge: m.label(merge), continue_target: m.label(continue_target), latch })
    }

    /// The loop at `header`, made ready to be copied: it has no phis, no values that escape and no hints about trips.
    pub(super) fn isolated(draft: &mut Draft, header: u32) -> Result<Loop, Stop> {
        let m = draft.m;
        let found = Loop::new(m, draft.cx.block(header)?)?;
        runs_solo(draft, &found.area.blocks);
        isolate(draft, &found.area)?;
        let inst = m.block_end(found.area.entry);
        let control = m.operand(inst, 2).0 & (LoopControl::UNROLL | LoopControl::DONT_UNROLL).bits();
        draft.rewrite(inst, Op::LoopMerge, &[found.merge, found.continue_target, Id(control)]);
        Ok(found)
    }

    /// Lays out a copy whose back edge is never taken, and opens its merge block. Returns a boolean that says whether
    /// the loop itself would have gone round again.
    pub(super) fn copy_one_trip(&self, build: &mut Builder, twin: &Twin) -> Result<Id, Stop> {
        let (m, bool_type, no) = (build.m, build.draft.bool_type()?, build.draft.boolean(false)?);
        let (branch, latch) = (m.terminator(self.latch), twin.of(m.label(self.latch)));
        let condition = twin.of(m.operand(branch, 0));
        build.copy(&self.area, twin);
        let repeats = if !m.has_edge(self.latch, self.area.stop) {
            build.draft.boolean(true)?
        } else if m.operand(branch, 1) == self.header {
            condition
        } else {
            let negated = build.id();
            build.draft.later(move |ir, _| {
                let at = Pos::Before(ir.block_end(labelled(ir, latch)));
                ir.insert(at, Op::LogicalNot, bool_type, negated, [condition]);
            });
            negated
        };
        let never = [no, twin.of(self.header), twin.of(self.merge)];
        build.draft.later(move |ir, _| ir.rewrite(ir.terminator(labelled(ir, latch)), Op::BranchConditional, never));
        self.flag(build, twin, repeats, latch)
    }

    /// A phi for the merge block of a copy. It is `value` from the block `from`, and false from the copy's other exits.
    pub(super) fn flag(&self, build: &mut Builder, twin: &Twin, value: Id, from: Id) -> Result<Id, Stop> {
        let (m, bool_type, no) = (build.m, build.draft.bool_type()?, build.draft.boolean(false)?);
        let exits = m.predecessors(self.area.stop).into_iter().filter(|exit| self.area.ways_out.contains(exit));
        let others = exits.map(|exit| twin.of(m.label(exit))).filter(|&exit| exit != from);
        let operands: Vec<Id> = [value, from].into_iter().chain(others.flat_map(|exit| [no, exit])).collect();
        Ok(build.value(Op::Phi, bool_type, &operands))
    }

    /// Ends the open block, and lays out the loop itself to run only if `condition` holds.
    pub(super) fn resume_if(&self, build: &mut Builder, condition: Id) {
        build.select(self.merge, [condition, self.header, self.merge]);
        build.place_leading_to(&self.area, self.merge);
    }
}

/// Makes `header` a plain block of the loop that `new_header` declares in its stead.
pub(super) fn replace_header(build: &mut Builder, header: Id, latch: Id, new_header: Id) {
    build.draft.later(move |ir, _| ir.remove(ir.block_end(labelled(ir, header))));
    build.retarget(latch, header, new_header);
}
