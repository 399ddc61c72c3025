//! Lays out new blocks, copied blocks and old ones, one after another.

use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::area::Area;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::Draft;
use crate::ir::Editor;

/// The ids of a copy of an area. The area's stop has one too: the block that the copy leaves for.
#[derive(Clone)]
pub(super) struct Twin(Rc<FxHashMap<Id, Id>>);

impl Twin {
    pub(super) fn new(draft: &mut Draft, area: &Area) -> Twin {
        let m = draft.m;
        let ids = area.blocks.iter().flat_map(|&block| std::iter::once(m.label(block)).chain(m.results(block)));
        let mut twins = FxHashMap::with_capacity_and_hasher(6 * area.blocks.len(), FxBuildHasher);
        ids.chain([m.label(area.stop)]).for_each(|id| _ = twins.insert(id, draft.take_id()));
        Twin(Rc::new(twins))
    }

    /// What stands for `id` in the copy.
    pub(super) fn of(&self, id: Id) -> Id {
        self.0.get(&id).copied().unwrap_or(id)
    }
}

/// Blocks are named by their labels, since the new ones do not exist until the draft is applied.
pub(super) struct Builder<'d, 'a> {
    pub draft: &'d mut Draft<'a>,
    pub m: &'a Module,
    /// The block that was laid out last, where code goes.
    pub at: Id,
    /// Whether the new blocks never run.
    is_dead: bool,
}

pub(super) fn labelled(ir: &Editor, label: Id) -> Block {
    ir.block(label).expect("the block has been laid out")
}

impl<'d, 'a> Builder<'d, 'a> {
    /// For blocks that follow `header` and run only if it does.
    pub(super) fn after(draft: &'d mut Draft<'a>, header: Block) -> Builder<'d, 'a> {
        let (m, at) = (draft.m, draft.m.label(header));
        Builder { is_dead: draft.cx.facts().is_dead(at), draft, m, at }
    }

    /// Opens a block in front of `area` that takes over its ways in.
    pub(super) fn ahead_of(draft: &'d mut Draft<'a>, area: &Area) -> Builder<'d, 'a> {
        let mut build = Builder::after(draft, area.entry);
        let (m, entry, front) = (build.m, build.at, build.id());
        build.at = m.label(m.prev_block(area.entry).expect("the area does not start its function"));
        area.ways_in.iter().for_each(|&from| build.retarget(m.label(from), entry, front));
        build.open(front);
        build
    }

    pub(super) fn id(&mut self) -> Id {
        self.draft.take_id()
    }

    pub(super) fn open(&mut self, label: Id) {
        let (previous, is_dead) = (std::mem::replace(&mut self.at, label), self.is_dead);
        self.draft.later(move |ir, facts| {
            ir.add_block(BlockPos::After(labelled(ir, previous)), label);
            if is_dead {
                facts.mark_dead(label);
            }
        });
    }

    pub(super) fn define(&mut self, result: Id, op: Op, ty: Id, operands: &[Id]) {
        let (at, operands) = (self.at, SmallVec::<[Id; 4]>::from_slice(operands));
        self.draft.later(move |ir, _| _ = ir.insert(Pos::End(labelled(ir, at)), op, ty, result, operands));
    }

    pub(super) fn value(&mut self, op: Op, ty: Id, operands: &[Id]) -> Id {
        let result = self.id();
        self.define(result, op, ty, operands);
        result
    }

    pub(super) fn effect(&mut self, op: Op, operands: &[Id]) {
        self.define(Id::NONE, op, Id::NONE, operands);
    }

    pub(super) fn branch(&mut self, target: Id) {
        self.effect(Op::Branch, &[target]);
    }

    /// Ends the block as the header of an if. `branch` holds the condition and the two targets.
    pub(super) fn select(&mut self, merge: Id, branch: [Id; 3]) {
        self.effect(Op::SelectionMerge, &[merge, Id(0)]);
        self.effect(Op::BranchConditional, &branch);
    }

    pub(super) fn loop_merge(&mut self, merge: Id, continue_target: Id) {
        self.effect(Op::LoopMerge, &[merge, continue_target, Id(0)]);
    }

    /// Makes the branch and the declarations of the block `from` name `new` in place of `old`.
    pub(super) fn retarget(&mut self, from: Id, old: Id, new: Id) {
        self.draft.later(move |ir, _| {
            let block = labelled(ir, from);
            let ends = [ir.block_end(block), ir.terminator(block)];
            ir.replace_uses(old, new, |_, inst| ends.contains(&inst));
        });
    }

    /// Lays out `area` itself.
    pub(super) fn place(&mut self, area: &Area) {
        let (previous, blocks) = (self.at, area.blocks.clone());
        self.at = self.m.label(blocks[blocks.len() - 1]);
        self.draft.later(move |ir, _| {
            let mut previous = labelled(ir, previous);
            for block in blocks {
                ir.move_block(block, BlockPos::After(std::mem::replace(&mut previous, block)));
            }
        });
    }

    /// Lays out `area`, and then a block that takes the place of its stop and branches to `next`. Returns that block.
    pub(super) fn place_leading_to(&mut self, area: &Area, next: Id) -> Id {
        let (m, exit) = (self.m, self.id());
        self.place(area);
        area.ways_out.iter().for_each(|&from| self.retarget(m.label(from), m.label(area.stop), exit));
        self.open(exit);
        self.branch(next);
        exit
    }

    /// Lays out a copy of `area`, with its decorations and with what is known to be dead or irrelevant in it. Then opens
    /// the block that the copy leaves for.
    pub(super) fn copy(&mut self, area: &Area, twin: &Twin) {
        let (previous, blocks, names) = (self.at, area.blocks.clone(), twin.clone());
        self.draft.later(move |ir, facts| {
            ir.copy_blocks(&blocks, BlockPos::After(labelled(ir, previous)), |id| names.of(id));
            for block in blocks {
                let is_dead = facts.is_dead(ir.label(block));
                if is_dead {
                    facts.mark_dead(names.of(ir.label(block)));
                }
                for id in ir.results(block).collect::<SmallVec<[Id; 16]>>() {
                    ir.copy_decorations(id, names.of(id));
                    if facts.is_pointee_irrelevant(id) {
                        facts.mark_pointee_irrelevant(names.of(id));
                    } else if !is_dead && facts.is_irrelevant(ir, id) {
                        facts.mark_irrelevant(names.of(id));
                    }
                }
            }
        });
        self.at = twin.of(self.m.label(area.blocks[area.blocks.len() - 1]));
        self.open(twin.of(self.m.label(area.stop)));
    }

    /// Ends the block with a choice between `area`, if `condition` holds, and a copy of it. Lays out both.
    pub(super) fn fork(&mut self, area: &Area, condition: Id) -> Twin {
        let (entry, stop, twin) = (self.m.label(area.entry), self.m.label(area.stop), Twin::new(self.draft, area));
        self.select(stop, [condition, entry, twin.of(entry)]);
        self.copy(area, &twin);
        self.branch(stop);
        self.place_leading_to(area, stop);
        twin
    }
}
