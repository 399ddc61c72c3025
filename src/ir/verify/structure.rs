//! Structured control flow.
//!
//! Its rules speak of the graph in which a header also leads to its merge block and continue target, so the IR's own
//! dominators do not serve. Each block that this graph reaches is given its innermost construct; then each branch must
//! stay in that construct or leave it by one of the few ways allowed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::invalid::Verdict;
use crate::ir::{Block, Func, Module, Op, limits};

/// A block, by its place in the layout.
type Node = usize;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Scope {
    /// The header of the innermost construct.
    construct: Option<Node>,
    in_loop: Option<Node>,
    /// The innermost switch, unless a loop is nearer.
    in_switch: Option<Node>,
    /// In the continue construct of `in_loop`.
    in_continue: bool,
    /// In the continue construct of any loop.
    must_loop_back: bool,
    depth: u32,
}

struct Vertex {
    block: Block,
    merge: Option<Node>,
    continues: Option<Node>,
    targets: SmallVec<[Node; 2]>,
    is_switch: bool,
    /// Its place in reverse postorder, if it can be reached.
    rank: Option<usize>,
    idom: Option<Node>,
    scope: Scope,
    /// The first block of the switch case that it is part of.
    case: Option<Node>,
    /// For the first block of a case, the case that it falls through to.
    falls_to: Option<Node>,
    /// For a loop header, the block that branches back to it.
    latch: Option<Node>,
}

impl Vertex {
    fn edge(&self, index: usize) -> Option<Node> {
        let declared = [self.merge, self.continues].into_iter().flatten();
        let count = declared.clone().count();
        declared.clone().nth(index).or_else(|| self.targets.get(index - count).copied())
    }
}

struct Graph<'a> {
    m: &'a Module,
    nodes: Vec<Vertex>,
}

/// Checks a function whose branches and merge instructions are known to name its own blocks.
pub(super) fn verify(m: &Module, func: Func) -> Verdict {
    let numbers: FxHashMap<Block, Node> = m.blocks(func).zip(0..).collect();
    let number = |block: Block| numbers.get(&block).copied();
    let vertex = |block: Block| Vertex {
        block,
        merge: m.merge_block(block).and_then(number),
        continues: m.continue_target(block).and_then(number),
        targets: m.successors(block).filter_map(number).collect(),
        is_switch: m.op(m.terminator(block)) == Op::Switch,
        rank: None,
        idom: None,
        scope: Scope::default(),
        case: None,
        falls_to: None,
        latch: None,
    };
    let mut graph = Graph { m, nodes: m.blocks(func).map(vertex).collect() };
    let order = graph.search()?;
    graph.find_dominators(&order);
    (0..graph.nodes.len()).try_for_each(|node| graph.verify_header(node))?;
    order.iter().try_for_each(|&node| graph.assign_scope(node))?;
    let mut is_named = vec![false; graph.nodes.len()];
    for &node in &order {
        graph.verify_branches(node)?;
        graph.verify_choice(node, &mut is_named)?;
    }
    order.iter().try_for_each(|&node| graph.verify_case_order(node))
}

impl Graph<'_> {
    fn demand(&self, holds: bool, node: Node, problem: &'static str) -> Verdict {
        self.m.demand(holds, self.m.label_inst(self.nodes[node].block), problem)
    }

    /// Finds the back edges, those of unreachable cycles too, and returns the reachable blocks in reverse postorder.
    fn search(&mut self) -> Result<Vec<Node>, super::Invalid> {
        let count = self.nodes.len();
        let (mut seen, mut is_open, mut is_entered) = (vec![false; count], vec![false; count], vec![false; count]);
        for vertex in &self.nodes {
            (0..).map_while(|index| vertex.edge(index)).for_each(|to| is_entered[to] = true);
        }
        let (mut order, mut stack) = (Vec::new(), Vec::new());
        for root in (0..count).filter(|&node| !is_entered[node]).chain(0..count) {
            if !std::mem::replace(&mut seen[root], true) {
                stack.push((root, 0));
            }
            while let Some((node, index)) = stack.pop() {
                let next = self.nodes[node].edge(index);
                is_open[node] = next.is_some();
                let Some(to) = next else {
                    order.extend((root == 0).then_some(node));
                    continue;
                };
                stack.push((node, index + 1));
                if !std::mem::replace(&mut seen[to], true) {
                    stack.push((to, 0));
                } else if is_open[to] && self.nodes[node].targets.contains(&to) {
                    let is_loop = self.nodes[to].continues.is_some();
                    self.demand(is_loop, node, "branches back to a block that is not a loop header")?;
                    let other = self.nodes[to].latch.replace(node);
                    self.demand(root != 0 || other.is_none_or(|other| other == node), to, "has two back edges")?;
                }
            }
        }
        order.reverse();
        order.iter().enumerate().for_each(|(rank, &node)| self.nodes[node].rank = Some(rank));
        Ok(order)
    }

    /// One pass is enough: an edge against the order is refused later unless it is a loop's own back edge.
    fn find_dominators(&mut self, order: &[Node]) {
        // A block's last predecessor is far nearer than its dominator when thousands of blocks in a row lead to it.
        let mut last_source = vec![None; self.nodes.len()];
        for &node in order {
            let mut index = 0;
            while let Some(to) = self.nodes[node].edge(index) {
                index += 1;
                if self.nodes[to].rank > self.nodes[node].rank {
                    let (mut a, mut b) = (node, last_source[to].replace(node).unwrap_or(node));
                    while a != b {
                        let later = if self.nodes[a].rank > self.nodes[b].rank { &mut a } else { &mut b };
                        *later = self.nodes[*later].idom.unwrap_or(0);
                    }
                    let higher = self.nodes[to].idom.filter(|&idom| self.nodes[idom].rank < self.nodes[a].rank);
                    self.nodes[to].idom = higher.or(Some(a));
                }
            }
        }
    }

    /// The scope from which `node` branches: its own construct, if it is a header.
    fn inner_scope(&self, node: Node) -> Scope {
        let vertex = &self.nodes[node];
        let inner = Scope { construct: Some(node), depth: vertex.scope.depth + 1, ..vertex.scope };
        match (vertex.merge, vertex.continues) {
            (None, _) => vertex.scope,
            (_, Some(target)) => Scope { in_loop: Some(node), in_switch: None, in_continue: target == node, ..inner },
            _ if vertex.is_switch => Scope { in_switch: Some(node), ..inner },
            _ => inner,
        }
    }

    /// Places `node`, whose dominator has been placed.
    fn assign_scope(&mut self, node: Node) -> Verdict {
        if let Some(idom) = self.nodes[node].idom {
            let parent = &self.nodes[idom];
            let (scope, case) = if parent.merge == Some(node) {
                (parent.scope, parent.case)
            } else if parent.continues == Some(node) {
                (Scope { in_continue: true, must_loop_back: true, ..self.inner_scope(idom) }, parent.case)
            } else if parent.is_switch {
                self.demand(parent.targets.contains(&node), node, "is shared by cases of a switch")?;
                (self.inner_scope(idom), Some(node))
            } else {
                (self.inner_scope(idom), parent.case)
            };
            self.demand(scope.depth <= limits::NESTING as u32, node, "is nested more than 1023 constructs deep")?;
            (self.nodes[node].scope, self.nodes[node].case) = (scope, case);
        }
        Ok(())
    }

    fn verify_header(&self, node: Node) -> Verdict {
        let Vertex { merge, continues, latch, rank, .. } = self.nodes[node];
        // An unreachable header passes for the dominator of any other unreachable block.
        let dominates = |other: Node| other != node && self.nodes[other].idom == rank.map(|_| node);
        let is_sound =
            merge.is_none_or(|merge| dominates(merge) || rank.is_none() && (merge != node || continues.is_none()));
        self.demand(is_sound, node, "does not dominate its merge block")?;
        let is_sound = continues.is_none_or(|target| (target == node || dominates(target)) && merge != continues);
        self.demand(is_sound, node, "does not have a continue target of its own")?;
        self.demand(
            rank.is_none() || continues.is_some() == latch.is_some(),
            node,
            "is a loop header without a back edge",
        )
    }

    fn verify_branches(&mut self, node: Node) -> Verdict {
        let scope = self.inner_scope(node);
        let merge_of = |header: Option<Node>| header.and_then(|header| self.nodes[header].merge);
        let (own_merge, switch_merge, loop_merge) =
            (merge_of(scope.construct), merge_of(scope.in_switch), merge_of(scope.in_loop));
        let (continues, latch) =
            scope.in_loop.map_or((None, None), |at| (self.nodes[at].continues, self.nodes[at].latch));
        let is_latch = latch == Some(node) && scope.in_continue && scope.construct == scope.in_loop;
        let is_exit = self.nodes[node].targets.is_empty();
        self.demand(!(is_exit && scope.must_loop_back), node, "leaves its function from a continue construct")?;

        for index in 0..self.nodes[node].targets.len() {
            let to = self.nodes[node].targets[index];
            let is_allowed = if self.nodes[node].is_switch {
                self.nodes[to].idom == Some(node)
            } else if Some(to) == scope.in_loop {
                is_latch && (continues != Some(to) || to == node)
            } else if Some(to) == loop_merge {
                is_latch || !scope.in_continue
            } else if Some(to) == continues {
                !scope.in_continue
            } else if Some(to) == own_merge || Some(to) == switch_merge {
                true
            } else {
                let stays = self.nodes[to].scope == scope && self.nodes[to].rank > self.nodes[node].rank;
                stays && !is_latch && self.note_fall_through(node, to)
            };
            self.demand(is_allowed, node, "has a branch that structured control flow does not allow")?;
        }
        Ok(())
    }

    /// False if the branch takes a case on to a second other case.
    fn note_fall_through(&mut self, from: Node, to: Node) -> bool {
        match self.nodes[from].case {
            Some(case) if self.nodes[to].case == Some(to) => {
                self.nodes[case].falls_to.replace(to).is_none_or(|other| other == to)
            }
            _ => true,
        }
    }

    /// Without an OpSelectionMerge a branch may lead to only one block that no earlier header or choice has named.
    fn verify_choice(&self, node: Node, is_named: &mut [bool]) -> Verdict {
        let vertex = &self.nodes[node];
        [vertex.merge, vertex.continues].into_iter().flatten().for_each(|declared| is_named[declared] = true);
        let is_selection = vertex.merge.is_some() && vertex.continues.is_none();
        if vertex.targets.len() < 2 && !vertex.is_switch {
            return Ok(());
        }
        let new_targets = vertex.targets.iter().filter(|&&to| !std::mem::replace(&mut is_named[to], true)).count();
        self.demand(is_selection || !vertex.is_switch && new_targets < 2, node, "lacks an OpSelectionMerge")
    }

    /// A case falls through only to the one listed next, and no two fall through to the same.
    fn verify_case_order(&self, node: Node) -> Verdict {
        let vertex = &self.nodes[node];
        let Some((&default, listed)) = vertex.targets.split_first().filter(|_| vertex.is_switch) else { return Ok(()) };
        let falls_to = |case: Node| self.nodes[case].falls_to.filter(|_| Some(case) != vertex.merge);
        let mut runs = listed.to_vec();
        runs.dedup();
        // A default that has no literal of its own may stand anywhere in a chain of cases.
        let unlisted = Some(default).filter(|default| !listed.contains(default));
        let is_in_order = runs.iter().enumerate().all(|(index, &case)| {
            let next = if falls_to(case) == unlisted { unlisted.and_then(falls_to) } else { falls_to(case) };
            next.is_none_or(|next| runs.get(index + 1) == Some(&next))
        });
        runs.push(default);
        runs.sort_unstable();
        runs.dedup();
        let mut entered: Vec<Node> = runs.into_iter().filter_map(falls_to).collect();
        entered.sort_unstable();
        let is_unique = entered.windows(2).all(|pair| pair[0] != pair[1]);
        self.demand(is_in_order && is_unique, node, "has cases that fall through out of order")
    }
}
