//! Samples places to edit. None is in a function that has opaque code or that the budget rules out.

use super::Fuzzer;
use super::index::Pool;
use crate::ir::{Block, Func, Inst, Op};
use crate::proto::IdUseDescriptor;
use crate::step::IdUse;

/// How many draws a sampler makes before it gives up.
const TRIES: usize = 8;
/// How many of a pool's last entries count as recent.
const RECENT: usize = 24;

impl Fuzzer<'_> {
    /// Favours the input's own code, which is what runs, and the newest, so that steps build on each other.
    fn draw(&self, pool: &Pool) -> Option<Inst> {
        let items = match self.random.below(10) {
            0..4 if pool.from_input > 0 => &pool.items[..pool.from_input],
            4..6 => &pool.items[pool.items.len().saturating_sub(RECENT)..],
            _ => &pool.items[..],
        };
        self.random.pick(items).filter(|&inst| self.module().func_of(inst).is_some_and(|func| self.may_edit(func)))
    }

    /// An instruction of a block, not a label, that `wanted` accepts.
    pub(crate) fn pick_any_inst(&self, mut wanted: impl FnMut(Inst) -> bool) -> Option<Inst> {
        (0..TRIES).find_map(|_| self.draw(&self.index.code).filter(|&inst| wanted(inst)))
    }

    /// An instruction of a function with one of these opcodes, that `wanted` accepts. It may be unreachable.
    pub(crate) fn pick_inst(&self, ops: &[Op], mut wanted: impl FnMut(Inst) -> bool) -> Option<Inst> {
        let mut pools = smallvec::SmallVec::<[&Pool; 32]>::new();
        ops.iter().filter_map(|&op| self.index.pool(op)).for_each(|pool| pools.push(pool));
        let tries = TRIES.min(pools.iter().map(|pool| pool.items.len()).sum());
        (0..tries).find_map(|_| {
            let pool = match pools[..] {
                [only] => only,
                ref several => several[self.random.weighted(several.iter().map(|pool| pool.items.len()))?],
            };
            self.draw(pool).filter(|&inst| ops.contains(&self.module().op(inst)) && wanted(inst))
        })
    }

    /// A block that `wanted` accepts. It may be unreachable.
    pub(crate) fn pick_block(&self, mut wanted: impl FnMut(Block) -> bool) -> Option<Block> {
        let module = self.module();
        module.block_of(self.pick_inst(&[Op::Label], |label| module.block_of(label).is_some_and(&mut wanted))?)
    }

    /// A reachable block that is known to be dead.
    pub(crate) fn pick_dead_block(&self) -> Option<Block> {
        let module = self.module();
        let usable = |block| module.is_reachable(block) && self.may_edit(module.block_func(block));
        module.block(
            self.random.find(self.facts().dead_blocks(), TRIES, |label| module.block(label).is_some_and(usable))?,
        )
    }

    /// A function with a body that `wanted` accepts.
    pub(crate) fn pick_func(&self, mut wanted: impl FnMut(Func) -> bool) -> Option<Func> {
        let module = self.module();
        let mut usable = |func| module.entry_block(func).is_some() && wanted(func);
        module.func_of(self.pick_inst(&[Op::Function], |inst| module.func_of(inst).is_some_and(&mut usable))?)
    }

    /// An instruction of a reachable block before which one with opcode `op` may go. Dead blocks, being small, get
    /// more than their share.
    pub(crate) fn pick_point(&self, op: Op) -> Option<Inst> {
        let module = self.module();
        let dead = self.random.percent(12).then(|| self.pick_point_in(self.pick_dead_block()?, op)).flatten();
        let is_reachable = |inst| module.block_of(inst).is_some_and(|block| module.is_reachable(block));
        dead.or_else(|| self.pick_any_inst(|inst| is_reachable(inst) && module.can_insert_before(op, inst)))
    }

    /// Such a point among the last instructions of `block`.
    pub(crate) fn pick_point_in(&self, block: Block, op: Op) -> Option<Inst> {
        let module = self.module();
        let backwards = std::iter::successors(Some(module.block_end(block)), |&inst| module.prev(inst));
        self.random.pick_from(backwards.take(RECENT).filter(|&inst| module.can_insert_before(op, inst)))
    }

    /// A use of a value, in a reachable block, that `wanted` accepts.
    pub(crate) fn pick_use(&self, mut wanted: impl FnMut(IdUse) -> bool) -> Option<IdUse> {
        let module = self.module();
        let mut found = None;
        self.pick_any_inst(|inst| {
            let mut values = module.id_operands(inst).filter(|&(_, id)| module.type_of(id).is_some());
            found = values.nth(self.random.below(values.clone().count())).map(|(index, id)| IdUse { inst, index, id });
            module.block_of(inst).is_some_and(|block| module.is_reachable(block)) && found.is_some_and(&mut wanted)
        })?;
        found
    }

    /// Describes a use for a step that replaces it, unless the rules forbid that.
    pub(crate) fn describe_use(&self, found: IdUse) -> Option<IdUseDescriptor> {
        // Khronos' tool goes on taking a lane that it has made dynamic for a literal, and fails to rename it later.
        let is_lane = matches!(
            (self.module().op(found.inst), found.index),
            (Op::VectorExtractDynamic, 1) | (Op::VectorInsertDynamic, 2)
        );
        self.cx.describe_use(found).filter(|_| !(is_lane && self.rules.original_only))
    }

    /// Whether a site that a pass has found by other means, such as the uses of an id, may be edited.
    pub(crate) fn is_site(&self, inst: Inst) -> bool {
        self.module().block_of(inst).is_some_and(|block| self.may_edit(self.module().block_func(block)))
    }
}
