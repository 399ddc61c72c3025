//! The structured constructs around a block.

use super::flow_data::{Nesting, Role};
use super::{Block, HandleSet, Module, limits, opcodes};

impl Module {
    /// Where `block` stands. An unreachable block stands where a header's declaration puts it, or the blocks that
    /// lead to it; one that no header leads to is in no construct.
    pub(crate) fn nesting(&self, block: Block) -> Nesting {
        if self.is_reachable(block) { self.flow(block).nesting } else { self.unreachable_nesting(block) }
    }

    /// Whether branches and the declarations of headers, taken together, lead from the entry to `block`. The rules of
    /// structured control flow bind exactly these blocks.
    pub(crate) fn is_structurally_reachable(&self, block: Block) -> bool {
        let (mut pending, mut seen) = (vec![block], HandleSet::default());
        while let Some(block) = pending.pop() {
            if self.is_reachable(block) {
                return true;
            }
            pending.extend(self.incoming(block).chain(self.declarers(block)).filter(|&from| seen.insert(from)));
        }
        false
    }

    /// Whether `blocks` can go inside `more` further constructs, within the limit that SPIR-V sets on nesting.
    pub(crate) fn can_nest_deeper(&self, blocks: &[Block], more: usize) -> bool {
        let mut counted = HandleSet::default();
        let headers = blocks.iter().filter_map(|&block| self.nesting(block).construct);
        headers
            .filter(|&header| counted.insert(header))
            .all(|header| self.enclosing_headers(header).count() + more < limits::NESTING)
    }

    /// The headers of all constructs around `block`, innermost first.
    pub(crate) fn enclosing_headers(&self, block: Block) -> impl Iterator<Item = Block> {
        // The limit ends the walk in a module whose constructs are not nested properly.
        std::iter::successors(self.nesting(block).construct, |&header| self.nesting(header).construct)
            .take(self.blocks.len())
    }

    /// Whether `block` is in the continue construct of any loop around it, or is a loop that continues at itself.
    pub(crate) fn is_in_continue_construct(&self, block: Block) -> bool {
        std::iter::once(block)
            .chain(self.enclosing_headers(block))
            .any(|block| self.nesting(block).in_continue || self.continue_target(block) == Some(block))
    }

    /// The block whose branch to the loop header `header` is the back edge. It may be unreachable.
    pub(crate) fn back_edge_block(&self, header: Block) -> Option<Block> {
        self.incoming(header).find(|&from| {
            let nesting = self.nesting(from);
            from == header || nesting.in_loop == Some(header) && nesting.in_continue
        })
    }

    /// The nesting of `block`, given its immediate dominator `before`. The cached roles must be current.
    pub(super) fn derive_nesting(&self, block: Block, before: Block) -> Nesting {
        let (source, step) = self.nesting_source(block).unwrap_or((before, Step::Enter));
        let flow = self.flow(source);
        step.take(flow.nesting, source, flow.edges.role)
    }

    fn nesting_source(&self, block: Block) -> Option<(Block, Step)> {
        let mut merge = None;
        for found in self.uses(self.label(block)).filter(|found| opcodes::is_merge(self.op(found.inst))) {
            match (found.operand, self.block_of(found.inst)) {
                (Some(1), Some(header)) if header != block => return Some((header, Step::Continue)),
                (Some(0), Some(header)) => merge = merge.or(Some((header, Step::Merge))),
                _ => {}
            }
        }
        merge
    }

    /// Searches backwards for a reachable block, then derives the nesting along the way found.
    fn unreachable_nesting(&self, block: Block) -> Nesting {
        // Each entry is a block, the step from it, and the index of the entry that the step leads to.
        let mut trail = vec![(block, Step::Enter, 0)];
        let mut seen = HandleSet::from_iter([block]);
        let mut at = 0;
        while let Some(&(current, ..)) = trail.get(at) {
            if self.is_reachable(current) {
                let mut nesting = self.flow(current).nesting;
                while at != 0 {
                    let (source, step, leads_to) = trail[at];
                    (nesting, at) = (step.take(nesting, source, self.header_role(source)), leads_to);
                }
                return nesting;
            }
            let declared = self.nesting_source(current);
            let branches = self.incoming(current).filter(|_| declared.is_none()).map(|from| (from, Step::Enter));
            let sources = declared.into_iter().chain(branches).filter(|(source, _)| seen.insert(*source));
            trail.extend(sources.map(|(source, step)| (source, step, at)));
            at += 1;
        }
        Nesting::default()
    }
}

/// How a block follows from another.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Enter,
    Merge,
    Continue,
}

impl Step {
    /// The nesting one step on from `source`, whose own nesting is `outer`.
    fn take(self, outer: Nesting, source: Block, role: Role) -> Nesting {
        let construct = Some(source);
        match role {
            _ if self == Step::Merge => outer,
            Role { merge: None, .. } => outer,
            Role { continue_target: Some(continue_target), .. } => {
                let in_continue = self == Step::Continue || continue_target == source;
                Nesting { construct, in_loop: construct, in_switch: None, in_continue }
            }
            Role { is_switch: true, .. } => Nesting { construct, in_switch: construct, ..outer },
            _ => Nesting { construct, ..outer },
        }
    }
}
