//! Keeps dominators and constructs current, by recomputing only the region that an edit can have changed.
//!
//! The region is a subtree of the dominator tree, less one subtree inside it: the *rest*, normally all that follows
//! the edited construct. If the region keeps its exits and the rest does not branch back into it, nothing outside the
//! region can change. Each block has an interval that contains those of the blocks it dominates; the intervals are
//! spaced widely, so the region's blocks can be renumbered around the rest's. Whenever one of these conditions fails,
//! a larger region is taken, and at last the whole function.

use smallvec::{SmallVec, smallvec};

use super::blocks::Blocks;
use super::constructs::Nesting;
use super::{Block, Func, Module, Op};

/// Each function numbers its blocks within a span of its own, so that none dominates a block of another.
const SPAN_BITS: u32 = 96;

/// What is cached about one block.
#[derive(Clone, Debug, Default)]
pub(super) struct Flow {
    /// Empty for an unreachable block.
    pub interval: std::ops::Range<u128>,
    pub idom: Option<Block>,
    pub nesting: Nesting,
    /// The successors, merge block and continue target as they were when this was computed.
    successors: SmallVec<[Block; 2]>,
    pub declared: [Option<Block>; 2],
    pub is_switch: bool,
    /// One more than its number within the region that is being computed, and otherwise 0.
    mark: u32,
}

/// Most regions have only a few blocks.
type Short<T> = SmallVec<[T; 32]>;

/// A region's blocks in reverse postorder, the root first.
struct Region {
    blocks: Short<Block>,
    rest: Option<Block>,
}

const PENDING: u32 = u32::MAX;

impl Module {
    pub(super) fn flow(&self, block: Block) -> &Flow {
        &self.blocks[block.index()].flow
    }

    fn flow_mut(&mut self, block: Block) -> &mut Flow {
        &mut self.blocks[block.index()].flow
    }

    /// Forgets all that is cached about a block, as when it has left its function.
    pub(super) fn clear_flow(&mut self, block: Block) {
        *self.flow_mut(block) = Flow::default();
    }

    fn snapshot(&mut self, block: Block) {
        let mut successors = SmallVec::new();
        self.successors(block).for_each(|successor| successors.push(successor));
        let (declared, is_switch) = self.header_role(block);
        let flow = self.flow_mut(block);
        (flow.successors, flow.declared, flow.is_switch) = (successors, declared, is_switch);
    }

    /// The merge block and continue target that `block` declares, and whether it heads a switch.
    pub(super) fn header_role(&self, block: Block) -> ([Option<Block>; 2], bool) {
        let Some(merge) = self.merge_inst(block) else { return ([None; 2], false) };
        let target = |index| self.block(self.operand(merge, index));
        let continue_target = if self.op(merge) == Op::LoopMerge { target(1) } else { None };
        ([target(0), continue_target], self.op(self.terminator(block)) == Op::Switch)
    }

    /// Whether `block` has the edges and the role that it had, as after a change to a control mask or a weight.
    fn keeps_flow(&self, block: Block) -> bool {
        let (flow, now) = (self.flow(block), || self.successors(block));
        self.is_reachable(block)
            && self.contains_block(block)
            && (now().eq(flow.successors.iter().copied()) || now().eq(flow.successors.iter().rev().copied()))
            && self.header_role(block) == (flow.declared, flow.is_switch)
    }

    pub(super) fn rebuild_flow(&mut self, func: Func) {
        let mut at = self.entry_block(func);
        while let Some(block) = at {
            self.clear_flow(block);
            self.snapshot(block);
            at = self.next_block(block);
        }
        let Some(entry) = self.entry_block(func) else { return };
        let start = u128::from(func.0) << SPAN_BITS;
        self.flow_mut(entry).interval = start + 1..start + (1 << SPAN_BITS);
        let region = self.explore(entry, None, |module, block| module.block_func(block) == func);
        self.solve(&region);
        self.unmark(&region.blocks);
        self.funcs[func.index()].unreachable = self.blocks(func).filter(|&block| !self.is_reachable(block)).collect();
    }

    /// Updates the analyses of `func`. `changed` holds every block that was added to it, was removed, or has a new
    /// terminator or merge instruction.
    pub(super) fn repair_flow(&mut self, func: Func, changed: &[Block]) {
        if changed.iter().all(|&block| self.keeps_flow(block)) {
            return;
        }
        if self.repair_region(func, changed).is_none() {
            self.rebuild_flow(func);
        }
        for &block in changed {
            if !self.contains_block(block) {
                self.clear_flow(block);
            } else if !self.is_reachable(block) && !self.funcs[func.index()].unreachable.contains(&block) {
                self.funcs[func.index()].unreachable.push(block);
            }
        }
    }

    fn repair_region(&mut self, func: Func, changed: &[Block]) -> Option<()> {
        let entry = self.entry_block(func)?;
        if !self.is_reachable(entry) || self.idom(entry).is_some() {
            return None;
        }
        let anchors = self.anchors(changed)?;
        let mut root = *anchors.first()?;
        for &anchor in &anchors {
            root = self.common_dominator(root, anchor)?;
        }
        if !self.contains_block(root) {
            return None;
        }
        let rest = self.choose_rest(root, &anchors);
        let was_reachable = changed.iter().filter(|&&block| self.is_reachable(block));
        let old_targets: Blocks =
            was_reachable.flat_map(|&block| self.flow(block).successors.iter().copied()).collect();
        for &block in changed {
            if self.contains_block(block) {
                self.snapshot(block);
            }
        }
        let bounds = self.flow(root).interval.clone();
        let is_within =
            |module: &Module, block| !module.is_reachable(block) || bounds.contains(&module.flow(block).interval.start);
        let mut region = self.explore(root, rest, is_within);
        if self.is_entered_from_rest(&region) {
            self.unmark(&region.blocks);
            region = self.explore(root, None, is_within);
        }
        // A block that was unreachable brings edges that `anchors` has not seen.
        let none_revived = region.blocks.iter().all(|block| self.is_reachable(*block) || changed.contains(block));
        // While all that the changed blocks led to is reached, so is every other block. An edge from a block that turns
        // out to be unreachable does not make up for a lost one.
        let is_inner = |block| self.flow(block).mark != 0 && Some(block) != region.rest;
        let exits_kept = old_targets.iter().all(|&target| {
            self.flow(target).mark != 0 || !self.contains_block(target) || self.incoming(target).any(is_inner)
        });
        let solved = none_revived && exits_kept && self.solve(&region);
        self.unmark(&region.blocks);
        solved.then_some(())
    }

    /// The reachable blocks that the region must contain: those that changed, and the dominator of each block that
    /// gains or loses an edge or a role by it.
    fn anchors(&self, changed: &[Block]) -> Option<SmallVec<[Block; 8]>> {
        let (mut anchors, mut before, mut after) = (SmallVec::new(), Blocks::new(), Blocks::new());
        let mut targets: SmallVec<[Block; 8]> = SmallVec::new();
        for &block in changed {
            let flow = self.flow(block);
            if self.is_reachable(block) {
                anchors.push(if self.contains_block(block) { block } else { flow.idom? });
                anchors.extend((!self.contains_block(block)).then_some(block));
                before.extend_from_slice(&flow.successors);
            }
            targets.extend(flow.declared.into_iter().flatten());
            if self.contains_block(block) {
                after.extend(self.successors(block));
                targets.extend(self.merge_block(block).into_iter().chain(self.continue_target(block)));
            }
        }
        targets.extend(after.iter().filter(|target| !before.contains(target)).copied());
        targets.extend(before.iter().filter(|target| !after.contains(target)).copied());
        anchors.extend(targets.into_iter().filter_map(|target| self.idom(target)));
        Some(anchors)
    }

    /// The widest subtree that hangs off the paths from `root` to the anchors.
    fn choose_rest(&mut self, root: Block, anchors: &[Block]) -> Option<Block> {
        let mut path: Short<Block> = smallvec![root];
        self.flow_mut(root).mark = PENDING;
        for &anchor in anchors {
            let mut at = Some(anchor);
            while let Some(block) = at.filter(|&block| self.flow(block).mark == 0) {
                self.flow_mut(block).mark = PENDING;
                path.push(block);
                at = self.idom(block);
            }
        }
        let neighbours = path.iter().flat_map(|&block| {
            let flow = self.flow(block);
            flow.successors.iter().copied().chain(flow.declared[0])
        });
        let rest = neighbours
            .filter(|&block| self.flow(block).mark == 0 && self.dominates(root, block))
            .max_by_key(|&block| self.flow(block).interval.end - self.flow(block).interval.start);
        self.unmark(&path);
        rest
    }

    /// Whether the rest branches back to a block of the region other than its root.
    fn is_entered_from_rest(&self, region: &Region) -> bool {
        region.rest.is_some_and(|rest| {
            let mut inner = region.blocks[1..].iter().filter(|&&block| block != rest && self.is_reachable(block));
            inner.any(|&block| self.incoming(block).any(|from| self.dominates(rest, from)))
        })
    }

    /// Marks and lists what can be reached from `root` along the cached edges, within `inside` and not past `rest`.
    fn explore(&mut self, root: Block, rest: Option<Block>, inside: impl Fn(&Module, Block) -> bool) -> Region {
        let mut blocks = Short::new();
        let mut stack: SmallVec<[(Block, usize); 16]> = SmallVec::from_elem((root, 0), 1);
        self.flow_mut(root).mark = PENDING;
        while let Some((block, next)) = stack.last_mut() {
            let successor = self.flow(*block).successors.get(*next).copied().filter(|_| Some(*block) != rest);
            *next += 1;
            match successor {
                Some(successor) if self.flow(successor).mark == 0 && inside(self, successor) => {
                    self.flow_mut(successor).mark = PENDING;
                    stack.push((successor, 0));
                }
                Some(_) => {}
                None => {
                    blocks.push(*block);
                    stack.pop();
                }
            }
        }
        blocks.reverse();
        for (number, &block) in blocks.iter().enumerate() {
            self.flow_mut(block).mark = number as u32 + 1;
        }
        Region { blocks, rest }
    }

    fn unmark(&mut self, blocks: &[Block]) {
        for &block in blocks {
            self.flow_mut(block).mark = 0;
        }
    }

    fn number(&self, block: Block) -> Option<usize> {
        (self.flow(block).mark as usize).checked_sub(1)
    }

    /// Computes the marked region below its root. Fails, leaving it half done, if the rest would have to change.
    fn solve(&mut self, region: &Region) -> bool {
        let parents = self.dominator_parents(region);
        for (&block, &parent) in region.blocks.iter().zip(&parents).skip(1) {
            self.flow_mut(block).idom = Some(region.blocks[parent]);
            let nesting = self.derive_nesting(block, region.blocks[parent]);
            if Some(block) == region.rest && nesting != self.flow(block).nesting {
                return false;
            }
            self.flow_mut(block).nesting = nesting;
        }
        self.number_intervals(region, &parents)
    }

    /// The number of each block's immediate dominator, by Cooper, Harvey and Kennedy's iteration.
    fn dominator_parents(&self, region: &Region) -> Short<usize> {
        const UNSET: usize = usize::MAX;
        let mut found = Short::from_elem(UNSET, region.blocks.len());
        let parents = &mut found[..];
        parents[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (from, &block) in region.blocks.iter().enumerate().filter(|(_, block)| Some(**block) != region.rest) {
                for to in self.flow(block).successors.iter().filter_map(|&successor| self.number(successor)) {
                    let (mut a, mut b) = (from, if parents[to] == UNSET { from } else { parents[to] });
                    while a != b {
                        if a > b { a = parents[a] } else { b = parents[b] }
                    }
                    // Only an edge against the order can invalidate what has been visited.
                    changed |= to <= from && parents[to] != a;
                    parents[to] = a;
                }
            }
        }
        found
    }

    /// Spreads the ends of the region's intervals evenly between those of its root, around those of its rest.
    fn number_intervals(&mut self, region: &Region, parents: &[usize]) -> bool {
        let count = region.blocks.len();
        let sizes = &mut Short::from_elem(1_u32, count)[..];
        for number in (1..count).rev() {
            sizes[parents[number]] += sizes[number];
        }
        // A walk of the tree enters block N at tick `enter[N]`, and leaves it `2 * sizes[N] - 1` ticks later.
        let (enter, cursor) = (&mut Short::from_elem(0_u32, count)[..], &mut Short::from_elem(1_u32, count)[..]);
        for number in 1..count {
            enter[number] = cursor[parents[number]];
            cursor[parents[number]] += 2 * sizes[number];
            cursor[number] = enter[number] + 1;
        }
        let last = 2 * count as u32 - 1;
        let outer = self.flow(region.blocks[0]).interval.clone();
        let (pivot, inner) = match region.rest.and_then(|rest| self.number(rest)) {
            Some(number) => (enter[number], self.flow(region.blocks[number]).interval.clone()),
            None => (last, outer.end..outer.end),
        };
        let early = (inner.start - outer.start) / u128::from(pivot);
        let late = (outer.end - inner.end) / u128::from(last.saturating_sub(pivot + 1).max(1));
        if early == 0 || late == 0 && pivot != last {
            return false;
        }
        let at = |tick: u32| match tick.checked_sub(pivot + 1) {
            None if tick == pivot => inner.start,
            None => outer.start + early * u128::from(tick),
            Some(after) => inner.end + late * u128::from(after),
        };
        for (number, &block) in region.blocks.iter().enumerate().skip(1) {
            self.flow_mut(block).interval = at(enter[number])..at(enter[number] + 2 * sizes[number] - 1);
        }
        true
    }
}
