//! Draws a control-flow graph that obeys the rules of structured control flow, and little else.

use crate::catalogue::Random;

/// How deep constructs nest, which also bounds the recursion here.
const MAX_DEPTH: u32 = 5;

/// A block, by its index in [`Graph::nodes`].
pub(super) type Node = usize;

#[derive(Clone, Copy)]
pub(super) enum Header {
    Selection { merge: Node },
    Loop { merge: Node, continues: Node, latch: Node },
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Exit {
    #[default]
    Return,
    /// To one target, or to either of two.
    Branch,
    /// The first target is the default.
    Switch,
}

#[derive(Default)]
pub(super) struct Vertex {
    pub header: Option<Header>,
    pub exit: Exit,
    pub targets: Vec<Node>,
    /// Each block that branches here, once.
    pub sources: Vec<Node>,
    pub is_merge: bool,
    is_reachable: bool,
}

pub(super) struct Graph {
    pub nodes: Vec<Vertex>,
    /// The layout, in which only back edges lead upwards. The entry is first.
    pub order: Vec<Node>,
}

/// The ways out of the constructs around a block.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// The merge block of the innermost construct, if that is a selection.
    selection: Option<Node>,
    switch: Option<Node>,
    breaks: Option<Node>,
    continues: Option<Node>,
    /// Within a continue construct, nothing returns.
    must_loop_back: bool,
    depth: u32,
}

struct Generator<'a> {
    graph: Graph,
    random: &'a Random,
    /// No construct starts once there are this many blocks.
    size: usize,
}

impl Graph {
    /// A graph of about `size` blocks.
    pub(super) fn generate(random: &Random, size: usize) -> Graph {
        let mut generator = Generator { graph: Graph { nodes: Vec::new(), order: Vec::new() }, random, size };
        let mut at = generator.node();
        generator.graph.nodes[at].is_reachable = true;
        generator.graph.order.push(at);
        while generator.may_grow(at, Scope::default()) {
            at = generator.statement(at, Scope::default());
        }
        generator.graph
    }
}

impl Generator<'_> {
    fn node(&mut self) -> Node {
        self.graph.nodes.push(Vertex::default());
        self.graph.nodes.len() - 1
    }

    fn merge_node(&mut self) -> Node {
        let node = self.node();
        self.graph.nodes[node].is_merge = true;
        node
    }

    /// Puts `node` next in the layout. Every edge to it but a back edge exists by now.
    fn place(&mut self, node: Node) -> Node {
        self.graph.order.push(node);
        node
    }

    fn is_reachable(&self, node: Node) -> bool {
        self.graph.nodes[node].is_reachable
    }

    fn may_grow(&self, at: Node, scope: Scope) -> bool {
        self.is_reachable(at) && self.graph.nodes.len() < self.size && scope.depth < MAX_DEPTH
    }

    fn end(&mut self, from: Node, exit: Exit, targets: Vec<Node>) {
        let is_reachable = self.is_reachable(from);
        for &to in &targets {
            let target = &mut self.graph.nodes[to];
            target.is_reachable |= is_reachable;
            if !target.sources.contains(&from) {
                target.sources.push(from);
            }
        }
        let vertex = &mut self.graph.nodes[from];
        (vertex.exit, vertex.targets) = (exit, targets);
    }

    /// Ends `from` with a branch to the targets, in either order.
    fn branch(&mut self, from: Node, targets: &[Node]) {
        let mut targets = targets.to_vec();
        self.random.shuffle(&mut targets);
        self.end(from, Exit::Branch, targets);
    }

    fn pick_escape(&self, scope: Scope) -> Option<Node> {
        self.random.pick_from([scope.selection, scope.switch, scope.breaks, scope.continues].into_iter().flatten())
    }

    /// Lays out `start` and some statements after it, and returns the block that is left open.
    fn sequence(&mut self, start: Node, scope: Scope) -> Node {
        let mut at = self.place(start);
        while self.may_grow(at, scope) && self.random.percent(55) {
            at = self.statement(at, scope);
        }
        at
    }

    /// A sequence that goes on to `next`, unless it escapes or returns.
    fn region(&mut self, start: Node, next: Node, scope: Scope) {
        let last = self.sequence(start, scope);
        let escape = self.pick_escape(scope).filter(|&escape| escape != next);
        match (self.random.below(10), escape) {
            (0, _) if !scope.must_loop_back => {}
            (1 | 2, Some(escape)) => self.branch(last, &[escape]),
            (3 | 4, Some(escape)) => self.branch(last, &[escape, next]),
            _ => self.branch(last, &[next]),
        }
    }

    /// Ends `at`, and returns the block where control goes on.
    fn statement(&mut self, at: Node, scope: Scope) -> Node {
        let inner = Scope { depth: scope.depth + 1, ..scope };
        let next = match (self.random.below(10), self.pick_escape(scope)) {
            (0 | 1, Some(escape)) => {
                let next = self.node();
                self.branch(at, &[escape, next]);
                next
            }
            (0..4, _) => self.selection(at, inner),
            (4 | 5, _) => self.switch(at, inner),
            _ => self.repetition(at, inner),
        };
        self.place(next)
    }

    fn selection(&mut self, header: Node, scope: Scope) -> Node {
        let (merge, first) = (self.merge_node(), self.node());
        let scope = Scope { selection: Some(merge), ..scope };
        let shortcut = self.pick_escape(scope).filter(|_| self.random.percent(40));
        let second = shortcut.unwrap_or_else(|| self.node());
        self.graph.nodes[header].header = Some(Header::Selection { merge });
        self.branch(header, &[first, second]);
        self.region(first, merge, scope);
        if shortcut.is_none() {
            self.region(second, merge, scope);
        }
        merge
    }

    fn switch(&mut self, header: Node, scope: Scope) -> Node {
        let merge = self.merge_node();
        let scope = Scope { selection: None, switch: Some(merge), ..scope };
        let cases: Vec<Node> = (0..self.random.range(1..=4)).map(|_| self.node()).collect();
        // The default is the first case, the last one, or none. Each of the others is listed once or twice.
        let default = [cases[0], cases[cases.len() - 1], merge][self.random.below(3)];
        let mut targets = vec![default];
        for &case in cases.iter().filter(|&&case| case != default) {
            targets.extend(std::iter::repeat_n(case, if self.random.percent(20) { 2 } else { 1 }));
        }
        targets.extend(self.random.percent(20).then_some(merge));
        self.graph.nodes[header].header = Some(Header::Selection { merge });
        self.end(header, Exit::Switch, targets);
        for (index, &case) in cases.iter().enumerate() {
            let next = cases.get(index + 1).copied().filter(|_| self.random.percent(65));
            self.region(case, next.unwrap_or(merge), scope);
        }
        merge
    }

    fn repetition(&mut self, at: Node, scope: Scope) -> Node {
        let mut header = at;
        if !self.graph.nodes[at].is_merge || self.random.coin() {
            header = self.node();
            self.branch(at, &[header]);
            self.place(header);
        }
        let merge = self.merge_node();
        if self.random.percent(20) {
            self.graph.nodes[header].header = Some(Header::Loop { merge, continues: header, latch: header });
            self.branch(header, &[header, merge]);
            return merge;
        }
        let continues = self.node();
        let bare = Scope { must_loop_back: scope.must_loop_back, depth: scope.depth, ..Scope::default() };
        if self.random.percent(12) {
            self.branch(header, &[continues, merge][..1 + self.random.below(2)]);
        } else {
            let body = self.node();
            let other = if self.random.percent(70) { merge } else { continues };
            self.branch(header, &[body, other][..1 + self.random.below(2)]);
            self.region(body, continues, Scope { breaks: Some(merge), continues: Some(continues), ..bare });
        }
        let latch = self.sequence(continues, Scope { must_loop_back: true, ..bare });
        // The loop limiter needs a merge block that can be reached without it.
        let exits = self.is_reachable(latch) && (!self.is_reachable(merge) || self.random.coin());
        self.branch(latch, &[header, merge][..1 + usize::from(exits)]);
        self.graph.nodes[header].header = Some(Header::Loop { merge, continues, latch });
        merge
    }
}
