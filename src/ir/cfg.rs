//! Keeps dominators and constructs current, by recomputing only the region that an edit can have changed.
//!
//! The region is a subtree of the dominator tree, less one subtree inside it: the *rest*, normally all that follows
//! the edited construct. If the region keeps its exits, gains only harmless ones, and the rest does not branch back into it, nothing outside the
//! region can change. Each block has an interval that contains those of the blocks it dominates; the intervals are
//! spaced widely, so the region's blocks can be renumbered around the rest's. Whenever one of these conditions fails,
//! a larger region is taken, and at last the whole function.

use smallvec::SmallVec;

use super::flow_data::{Blocks, Edges, Flow, Member, Region, Role};
use super::{Block, Func, HandleSet, Module, Op};

/// Each function numbers its blocks within a span of its own, so that none dominates a block of another.
const SPAN_BITS: u32 = 96;

type Short = SmallVec<[Block; 16]>;

/// Blocks, each once, with a quick test of membership: a switch may have thousands of targets.
#[derive(Default)]
struct Targets {
    list: Short,
    set: HandleSet<Block>,
}

impl Targets {
    fn add(&mut self, edges: &Edges) {
        edges.successors.iter().filter(|&&block| self.set.insert(block)).for_each(|&block| self.list.push(block));
    }

    fn without(&self, other: &Targets) -> impl Iterator<Item = Block> {
        self.list.iter().copied().filter(|&block| !other.set.contains(block))
    }
}

/// A mark, or a parent, that has no number yet.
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

    fn read_edges(&self, block: Block) -> Edges {
        let mut successors = Blocks::new();
        self.successors(block).for_each(|successor| successors.push(successor));
        Edges { successors, role: self.header_role(block) }
    }

    pub(super) fn header_role(&self, block: Block) -> Role {
        let Some(merge) = self.merge_inst(block) else { return Role::default() };
        let target = |index| self.block(self.operand(merge, index));
        let continue_target = if self.op(merge) == Op::LoopMerge { target(1) } else { None };
        Role { merge: target(0), continue_target, is_switch: self.op(self.terminator(block)) == Op::Switch }
    }

    /// Whether `block` had these edges already, as after a change to a control mask or a weight.
    fn keeps_flow(&self, block: Block, now: &Option<Edges>) -> bool {
        let before = &self.flow(block).edges;
        now.as_ref().is_some_and(|now| {
            let (old, new) = (before.successors.iter(), now.successors.iter());
            self.is_reachable(block) && now.role == before.role && (old.clone().eq(new.clone()) || old.rev().eq(new))
        })
    }

    fn with_region<T>(&mut self, work: impl FnOnce(&mut Module, &mut Region) -> T) -> T {
        let mut region = std::mem::take(&mut self.region);
        let outcome = work(self, &mut region);
        self.unmark(&mut region);
        self.region = region;
        outcome
    }

    pub(super) fn rebuild_flow(&mut self, func: Func) {
        let mut at = self.entry_block(func);
        while let Some(block) = at {
            *self.flow_mut(block) = Flow { edges: self.read_edges(block), ..Flow::default() };
            at = self.next_block(block);
        }
        let Some(entry) = self.entry_block(func) else { return };
        let start = u128::from(func.0) << SPAN_BITS;
        self.flow_mut(entry).interval = start + 1..start + (1 << SPAN_BITS);
        self.with_region(|module, region| {
            module.explore(region, entry, None, |module, block| module.block_func(block) == func);
            module.solve(region)
        });
        self.funcs[func.index()].unreachable = self.blocks(func).filter(|&block| !self.is_reachable(block)).collect();
    }

    /// Updates the analyses of `func`. `changed` holds every block that was added to it, was removed, or has a new
    /// terminator or merge instruction.
    pub(super) fn repair_flow(&mut self, func: Func, changed: &[Block]) {
        // `None` for a block that was removed.
        let mut edges = SmallVec::<[Option<Edges>; 8]>::with_capacity(changed.len());
        changed.iter().for_each(|&block| edges.push(self.contains_block(block).then(|| self.read_edges(block))));
        if changed.iter().zip(&edges).all(|(&block, now)| self.keeps_flow(block, now)) {
            return;
        }
        if self.with_region(|module, region| module.repair_region(region, func, changed, &mut edges)).is_none() {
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

    fn repair_region(
        &mut self,
        region: &mut Region,
        func: Func,
        changed: &[Block],
        edges: &mut [Option<Edges>],
    ) -> Option<()> {
        let entry = self.entry_block(func)?;
        if !self.is_reachable(entry) || self.idom(entry).is_some() {
            return None;
        }
        let mut old_targets = Targets::default();
        let reachable = changed.iter().filter(|&&block| self.is_reachable(block));
        reachable.for_each(|&block| old_targets.add(&self.flow(block).edges));
        let (root, anchors) = self.anchors(changed, edges, &old_targets)?;
        let rest = self.choose_rest(region, root, &anchors);
        for (&block, now) in changed.iter().zip(edges) {
            if let Some(now) = now.take() {
                self.flow_mut(block).edges = now;
            }
        }
        let bounds = self.flow(root).interval.clone();
        let is_within =
            |module: &Module, block| !module.is_reachable(block) || bounds.contains(&module.flow(block).interval.start);
        self.explore(region, root, rest, is_within);
        if self.is_entered_from_rest(region) {
            self.unmark(region);
            self.explore(region, root, None, is_within);
        }
        // A block that was unreachable brings edges that `anchors` has not seen.
        let none_revived = region.blocks().all(|block| self.is_reachable(block) || changed.contains(&block));
        // While all that the changed blocks led to is reached, so is every other block. An edge from a block that turns
        // out to be unreachable does not make up for a lost one.
        let is_exit = |&target: &Block| self.flow(target).mark == 0 && self.contains_block(target);
        let exits_kept = !old_targets.list.iter().any(is_exit) || {
            let mut reached = Targets::default();
            let inner = region.blocks().filter(|&block| Some(block) != region.rest);
            inner.for_each(|block| reached.add(&self.flow(block).edges));
            !old_targets.without(&reached).any(|target| is_exit(&target))
        };
        (none_revived && exits_kept && self.solve(region)).then_some(())
    }

    /// The root of the region, and the reachable blocks that the region must contain: those that changed, and the
    /// dominator of each block that gains or loses an edge or a role by it.
    fn anchors(&self, changed: &[Block], edges: &[Option<Edges>], old_targets: &Targets) -> Option<(Block, Short)> {
        let mut anchors = Short::new();
        for (&block, now) in changed.iter().zip(edges).filter(|&(&block, _)| self.is_reachable(block)) {
            if now.is_none() {
                anchors.push(self.idom(block)?);
            }
            anchors.push(block);
        }
        let mut anchor_above = |target: Option<Block>| {
            if let Some(idom) = target.and_then(|target| self.idom(target)) {
                anchors.push(idom);
            }
        };
        for (&block, now) in changed.iter().zip(edges) {
            for Edges { role, .. } in std::iter::once(&self.flow(block).edges).chain(now) {
                anchor_above(role.merge);
                anchor_above(role.continue_target);
            }
        }
        let mut new_targets = Targets::default();
        edges.iter().flatten().for_each(|now| new_targets.add(now));
        old_targets.without(&new_targets).for_each(|lost| anchor_above(Some(lost)));

        let widen =
            |root, anchor| if self.dominates(root, anchor) { Some(root) } else { self.common_dominator(root, anchor) };
        let mut above_gained = new_targets.without(old_targets).filter_map(|gained| self.idom(gained)).peekable();
        let first = *anchors.first().or(above_gained.peek())?;
        let mut root = anchors.iter().try_fold(first, |root, &anchor| widen(root, anchor))?;
        for idom in above_gained {
            // An edge changes no dominator if its target's own dominates it already, as when one more case breaks.
            if !self.dominates(idom, root) {
                root = widen(root, idom)?;
                anchors.push(idom);
            }
        }
        self.contains_block(root).then_some((root, anchors))
    }

    /// The widest subtree that hangs off the paths from `root` to the anchors.
    fn choose_rest(&mut self, Region { path, .. }: &mut Region, root: Block, anchors: &[Block]) -> Option<Block> {
        for &start in std::iter::once(&root).chain(anchors) {
            let mut at = Some(start);
            while let Some(block) = at.filter(|&block| self.flow(block).mark == 0) {
                self.flow_mut(block).mark = PENDING;
                path.push((block, 0));
                at = self.idom(block).filter(|_| block != root);
            }
        }
        let (mut rest, mut widest) = (None, 0);
        for &(block, _) in path.iter() {
            let edges = &self.flow(block).edges;
            edges.successors.iter().chain(&edges.role.merge).for_each(|&neighbour| {
                let Flow { interval, mark, .. } = self.flow(neighbour);
                if *mark == 0 && self.dominates(root, neighbour) && interval.end - interval.start >= widest {
                    (rest, widest) = (Some(neighbour), interval.end - interval.start);
                }
            });
        }
        path.drain(..).for_each(|(block, _)| self.flow_mut(block).mark = 0);
        rest
    }

    /// Whether the rest branches back to a block of the region other than its root.
    fn is_entered_from_rest(&self, region: &Region) -> bool {
        region.rest.is_some_and(|rest| {
            let mut inner = region.blocks().skip(1).filter(|&block| block != rest && self.is_reachable(block));
            inner.any(|block| self.incoming(block).any(|from| self.dominates(rest, from)))
        })
    }

    /// Marks and lists what can be reached from `root` along the cached edges, within `inside` and not past `rest`.
    fn explore(
        &mut self,
        region: &mut Region,
        root: Block,
        rest: Option<Block>,
        inside: impl Fn(&Module, Block) -> bool,
    ) {
        region.rest = rest;
        region.path.push((root, 0));
        self.flow_mut(root).mark = PENDING;
        while let Some(&mut (block, ref mut followed)) = region.path.last_mut() {
            let successors = if Some(block) == rest { &[] } else { &self.flow(block).edges.successors[..] };
            let mut left = successors[*followed as usize..].iter().inspect(|_| *followed += 1);
            if let Some(&next) = left.find(|&&next| self.flow(next).mark == 0 && inside(self, next)) {
                self.flow_mut(next).mark = PENDING;
                region.path.push((next, 0));
            } else {
                region.members.push(Member { block, parent: PENDING, source: PENDING, size: 1, enter: 0, cursor: 1 });
                region.path.pop();
            }
        }
        region.members.reverse();
        for (block, mark) in region.blocks().zip(1..) {
            self.flow_mut(block).mark = mark;
        }
    }

    /// Empties the region.
    fn unmark(&mut self, region: &mut Region) {
        region.members.drain(..).for_each(|member| self.flow_mut(member.block).mark = 0);
    }

    fn number(&self, block: Block) -> Option<u32> {
        self.flow(block).mark.checked_sub(1)
    }

    /// Computes the marked region below its root. Fails, leaving it half done, if the rest would have to change.
    fn solve(&mut self, Region { members, rest, .. }: &mut Region) -> bool {
        self.find_parents(members, *rest);
        for &Member { block, parent, .. } in &members[1..] {
            let idom = members[parent as usize].block;
            let nesting = self.derive_nesting(block, idom);
            let flow = self.flow_mut(block);
            if Some(block) == *rest && nesting != flow.nesting {
                return false;
            }
            (flow.idom, flow.nesting) = (Some(idom), nesting);
        }
        self.number_intervals(members, *rest)
    }

    /// Finds each block's immediate dominator, by Cooper, Harvey and Kennedy's iteration.
    fn find_parents(&self, members: &mut [Member], rest: Option<Block>) {
        members[0].parent = 0;
        let (mut changed, mut is_first_round) = (true, true);
        while std::mem::take(&mut changed) {
            for from in 0..members.len() as u32 {
                let block = members[from as usize].block;
                let successors = if Some(block) == rest { &[] } else { &self.flow(block).edges.successors[..] };
                for to in successors.iter().filter_map(|&successor| self.number(successor)) {
                    let Member { parent: before, source, .. } = members[to as usize];
                    // While no settled parent has moved, `before` dominates `source`, which is much nearer when
                    // thousands of blocks in a row lead to `to`.
                    let near = if is_first_round && !changed && to > from { source } else { before };
                    let (mut a, mut b) = (from, if before == PENDING { from } else { near });
                    while a != b {
                        (a, b) = (members[a.max(b) as usize].parent, a.min(b));
                    }
                    // Only an edge against the order can invalidate what has been visited.
                    changed |= to <= from && before != a;
                    (members[to as usize].parent, members[to as usize].source) = (a.min(before), from);
                }
            }
            is_first_round = false;
        }
    }

    /// Spreads the ends of the region's intervals evenly between those of its root, around those of its rest.
    fn number_intervals(&mut self, members: &mut [Member], rest: Option<Block>) -> bool {
        for number in (1..members.len()).rev() {
            let Member { parent, size, .. } = members[number];
            members[parent as usize].size += size;
        }
        for number in 1..members.len() {
            let Member { parent, size, .. } = members[number];
            let enter = members[parent as usize].cursor;
            members[parent as usize].cursor += 2 * size;
            (members[number].enter, members[number].cursor) = (enter, enter + 1);
        }
        let last = 2 * members.len() as u32 - 1;
        let outer = self.flow(members[0].block).interval.clone();
        let (pivot, inner) = match rest.and_then(|rest| self.number(rest)).map(|number| members[number as usize]) {
            Some(rest) => (rest.enter, self.flow(rest.block).interval.clone()),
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
        for &Member { block, enter, size, .. } in &members[1..] {
            self.flow_mut(block).interval = at(enter)..at(enter + 2 * size - 1);
        }
        true
    }
}
