//! Reachability, dominance and post-dominance. They follow branches only, not merge or continue declarations.
//!
//! An unreachable block dominates nothing and is dominated by nothing, itself included. In mid-edit the cached answers
//! are those from before the edit, until [`Editor::refresh`](super::Editor::refresh).

use super::{Block, Func, HandleSet, Inst, Module};

impl Module {
    pub(crate) fn is_reachable(&self, block: Block) -> bool {
        !self.flow(block).interval.is_empty()
    }

    /// The unreachable blocks of `func`, in no particular order.
    pub(crate) fn unreachable_blocks(&self, func: Func) -> impl Iterator<Item = Block> {
        let listed = self.funcs[func.index()].unreachable.iter().copied();
        listed.filter(|&block| self.contains_block(block) && !self.is_reachable(block))
    }

    /// The immediate dominator; `None` for an entry block or an unreachable one.
    pub(crate) fn idom(&self, block: Block) -> Option<Block> {
        self.flow(block).idom
    }

    /// Whether every path from the entry to `b` passes `a`. A reachable block dominates itself.
    pub(crate) fn dominates(&self, a: Block, b: Block) -> bool {
        self.flow(a).interval.contains(&self.flow(b).interval.start)
    }

    pub(crate) fn strictly_dominates(&self, a: Block, b: Block) -> bool {
        a != b && self.dominates(a, b)
    }

    /// Whether `a` runs before `b` on every path to `b`. Both are in blocks.
    pub(crate) fn inst_dominates(&self, a: Inst, b: Inst) -> bool {
        match (self.block_of(a), self.block_of(b)) {
            (Some(first), Some(second)) if first == second => self.inst_order(a) < self.inst_order(b),
            (Some(first), Some(second)) => self.dominates(first, second),
            _ => false,
        }
    }

    /// `block` and then its dominators, nearest first.
    pub(crate) fn dominators(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        std::iter::successors(Some(block), |&block| self.idom(block))
    }

    /// The nearest block that dominates both.
    pub(crate) fn common_dominator(&self, a: Block, b: Block) -> Option<Block> {
        // Climbing from both ends costs the shorter of the two distances.
        let mut pairs = self.dominators(a).zip(self.dominators(b));
        pairs.find_map(|(x, y)| self.dominates(x, b).then_some(x).or_else(|| self.dominates(y, a).then_some(y)))
    }

    /// Whether every path from `b` to a block without successors passes `a`. A block post-dominates itself.
    pub(crate) fn post_dominates(&self, a: Block, b: Block) -> bool {
        self.blocks_between(b, a).is_some()
    }

    /// The blocks on the paths from `entry` to `exit`, both included, in layout order; or `None` unless `exit`
    /// post-dominates `entry`. It costs what it lists, so nothing is cached.
    pub(crate) fn blocks_between(&self, entry: Block, exit: Block) -> Option<Vec<Block>> {
        self.blocks_on_paths(entry, exit, |_| true)
    }

    /// [`Module::blocks_between`], giving up at the first block after `entry` that is not `allowed`.
    pub(super) fn blocks_on_paths(
        &self,
        entry: Block,
        exit: Block,
        allowed: impl Fn(Block) -> bool,
    ) -> Option<Vec<Block>> {
        let (mut found, mut seen) = (Vec::with_capacity(16), HandleSet::from_iter([entry]));
        found.push(entry);
        let mut next = 0;
        while let Some(&block) = found.get(next) {
            next += 1;
            (block == entry || allowed(block)).then_some(())?;
            if block != exit {
                self.successors(block).next()?;
                found.extend(self.successors(block).filter(|&successor| seen.insert(successor)));
            }
        }
        found.sort_unstable_by_key(|&block| self.block_order(block));
        seen.contains(exit).then_some(found)
    }
}
