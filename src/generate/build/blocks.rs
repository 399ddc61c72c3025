//! Ends and begins blocks, keeps track of what dominates, and makes phis where paths join.

use smallvec::SmallVec;

use super::state::{Builder, Edge};
use crate::generate::code::{BlockId, Exit, Header, Origin, Value, Values};
use crate::generate::features::Feature;
use crate::generate::types::Ty;

pub(super) type Carried = SmallVec<[Ty; 3]>;

impl Builder<'_> {
    pub(super) fn is_open(&self) -> bool {
        self.block.is_some()
    }

    /// Ends the current block, and returns it.
    pub(super) fn end(&mut self, header: Option<Header>, exit: Exit) -> BlockId {
        let from = self.block.take().expect("a block is open");
        for to in exit.targets().into_iter().filter(|&to| self.machine.code[to].position.is_none()) {
            self.edges.push(Edge { from, to, scope: self.scope.clone() });
        }
        self.machine.end_block(from, header, exit);
        from
    }

    /// Unless the last block has left already.
    pub(super) fn branch(&mut self, target: BlockId) {
        if self.is_open() {
            self.end(None, Exit::Branch(target));
        }
    }

    pub(super) fn conditional(&self, condition: Value, targets: [BlockId; 2]) -> Exit {
        let weights = self.uses(Feature::Hints, 8).then(|| [self.random.range(0..=9), self.random.range(1..=9)]);
        Exit::Conditional { condition, targets, weights }
    }

    pub(super) fn is_reached(&self, block: BlockId) -> bool {
        self.edges.iter().any(|edge| edge.to == block)
    }

    /// Begins a block with a phi of each of those types, if the program has phis. A block that nothing leads to is ended
    /// at once.
    pub(super) fn join(&mut self, block: BlockId, carried: &[Ty]) -> Values {
        let edges: Vec<Edge> = self.edges.extract_if(.., |edge| edge.to == block).collect();
        let arrivals = self.machine.begin_block(block);
        self.block = Some(block);
        let Some(first) = edges.first() else {
            self.end(None, Exit::Unreachable);
            return Values::new();
        };
        let agrees = |&(index, value): &(usize, &Value)| edges.iter().all(|edge| edge.scope.get(index) == Some(value));
        self.scope = first.scope.iter().enumerate().take_while(agrees).map(|(_, &value)| value).collect();
        self.theme.values.retain(|value| self.scope.contains(value));
        self.theme.index = self.theme.index.filter(|index| self.scope.contains(index));
        self.theme.start = None;

        let is_wanted = self.has(Feature::Phis) && (edges.len() > 1 || self.uses(Feature::UnusualFlow, 30));
        let mut phis = Values::new();
        for &ty in carried.iter().filter(|_| is_wanted) {
            let mut sources: Vec<_> = edges.iter().map(|edge| (edge.from, self.latest(&edge.scope, ty))).collect();
            self.random.shuffle(&mut sources);
            phis.push(self.machine.add_phi(block, &arrivals, ty, &sources));
        }
        phis.iter().for_each(|&phi| _ = self.remember(phi));
        phis
    }

    pub(super) fn begin(&mut self, block: BlockId) {
        self.join(block, &[]);
    }

    /// One of the last values of that type, or a constant.
    pub(super) fn latest(&mut self, scope: &[Value], ty: Ty) -> Value {
        let mut values = scope.iter().rev().copied().filter(|&value| self.data_type(value) == Some(ty));
        let found = values.nth(self.pick(&[0, 0, 0, 0, 0, 1, 1, 2])).filter(|_| self.random.percent(80));
        found.unwrap_or_else(|| self.any_constant(ty))
    }

    /// The types of the phis at the end of a construct.
    pub(super) fn carried_types(&mut self) -> Carried {
        let count = if self.has(Feature::Phis) { self.pick(&[0, 1, 1, 1, 2, 2]) } else { 0 };
        let mut types = Carried::new();
        for _ in 0..count {
            let ty = match types.first() {
                Some(&first) if self.random.coin() => first,
                _ if self.random.percent(8) => self.composite_type(),
                _ => self.basic_type().into(),
            };
            types.push(ty);
        }
        types
    }

    /// Computes values for the phis that this path leads to.
    pub(super) fn feed(&mut self, carried: &[Ty]) {
        for &ty in carried {
            if self.is_open() && self.random.percent(65) {
                let value = self.value(ty, 1);
                self.scope.push(value);
            }
        }
    }

    /// Begins a merge block, and looks at what the construct has done.
    pub(super) fn merge(&mut self, block: BlockId, carried: &[Ty]) {
        for phi in self.join(block, carried) {
            let is_basic = self.machine.ty(phi).basic().is_some();
            let value = if is_basic && self.random.percent(30) { self.derived(phi) } else { phi };
            self.observe(value);
        }
        if self.is_open() && self.random.percent(60) {
            self.inspect_focus();
        }
    }

    pub(super) fn undef(&mut self, ty: Ty) -> Value {
        self.machine.fresh(ty, Origin::Undef)
    }
}
