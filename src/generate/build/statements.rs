//! Chooses the next statement. A new kind is one row of [`KINDS`].

use super::state::Builder;
use crate::generate::code::Value;
use crate::generate::features::Feature::{self, *};
use crate::generate::swarm::skew;

/// Constructs and calls nest no deeper.
const MAX_DEPTH: u32 = 4;

struct Kind {
    add: fn(&mut Builder),
    /// The program needs one of these, if there are any.
    features: &'static [Feature],
    weight: u32,
    /// It adds no block and no barrier.
    is_simple: bool,
}

const fn kind(add: fn(&mut Builder), features: &'static [Feature], weight: u32, is_simple: bool) -> Kind {
    Kind { add, features, weight, is_simple }
}

const ESCAPES: usize = 0;
const MEMORY: usize = 1;

const KINDS: [Kind; 18] = [
    kind(|it| it.escape_statement(), &[Breaks, Continues, EarlyReturns, Discard, Demote], 1, false),
    kind(|it| it.memory_statement(), &[Variables, Private, Workgroup, BufferMemory, Uniforms, Layouts], 14, true),
    kind(|it| it.snapshot_statement(), &[Variables], 3, true),
    kind(|it| it.arithmetic_statement(), &[], 45, true),
    kind(|it| it.idiom_statement(), &[], 100, true),
    kind(|it| it.approximation_statement(), &[Approximations], 25, true),
    kind(|it| it.echo_statement(), &[], 8, true),
    kind(|it| it.composite_statement(), &[Vectors, Structs, Arrays], 13, true),
    kind(|it| it.matrix_statement(), &[Matrices], 8, true),
    kind(|it| it.counter_statement(), &[Atomics], 2, true),
    kind(|it| it.subgroup_statement(), &[Subgroups], 8, true),
    kind(|it| it.exchange_statement(), &[Barriers], 4, false),
    kind(|it| it.selection_statement(), &[Selections], 9, false),
    kind(|it| it.guarded_statement(), &[Selections], 1, false),
    kind(|it| it.switch_statement(), &[Switches], 8, false),
    kind(|it| it.loop_statement(), &[Loops], 15, false),
    kind(|it| it.sweep_statement(), &[Loops], 2, false),
    kind(|it| it.call_statement(), &[Calls], 8, false),
];

impl Builder<'_> {
    pub(super) fn draw_weights(&mut self) {
        let is_possible = |kind: &Kind| kind.features.is_empty() || kind.features.iter().any(|&it| self.has(it));
        let is_stressed = |kind: &Kind| kind.features.iter().any(|it| self.swarm.speciality.contains(it));
        let weight = |kind: &Kind| kind.weight * skew(self.random) * if is_stressed(kind) { 3 } else { 1 };
        self.weights = KINDS.iter().map(|kind| u32::from(is_possible(kind)) * weight(kind)).collect();
    }

    /// That many, or fewer if the program is full or every path has left.
    pub(super) fn statements(&mut self, count: u32) {
        (0..count).for_each(|_| self.statement(self.nest.depth >= MAX_DEPTH));
    }

    pub(super) fn simple_statements(&mut self, count: u32) {
        (0..count).for_each(|_| self.statement(true));
    }

    fn statement(&mut self, must_be_simple: bool) {
        if !self.is_open() || self.is_full() {
            return;
        }
        let nest = self.nest;
        // What is inside a construct should be what makes it interesting.
        let weight = |index: usize| {
            let factor = match index {
                _ if must_be_simple && !KINDS[index].is_simple => 0,
                ESCAPES if nest.break_target.is_some() || nest.call_depth > 0 => 50,
                ESCAPES if self.can_discard() => 8,
                MEMORY if nest.depth > 0 => 6,
                _ if nest.depth > 0 && !KINDS[index].is_simple => 3,
                _ => 1,
            };
            self.weights[index] as usize * factor
        };
        let index = self.random.weighted((0..KINDS.len()).map(weight)).expect("arithmetic is always possible");
        let size = self.machine.size;
        self.shift_theme();
        (KINDS[index].add)(self);
        if KINDS[index].is_simple {
            self.cost += (self.machine.size - size) * nest.repeats;
        } else {
            self.cost += 10 * nest.repeats;
        }
    }

    pub(super) fn arithmetic_statement(&mut self) {
        self.theme.is_constant = self.random.percent(self.swarm.all_constant_odds);
        let depth =
            if self.theme.is_constant { self.pick(&[1, 1, 1, 2]) } else { self.pick(&[1, 2, 2, 2, 2, 2, 3, 3, 4]) };
        let value = self.any_expression(depth);
        self.observe_with_twins(value);
    }

    fn idiom_statement(&mut self) {
        let value = self.idiom();
        self.observe_with_twins(value);
    }

    /// Each twin tries another operator or constant at the end of the same chain, for very few instructions.
    fn observe_with_twins(&mut self, value: Value) {
        self.observe(value);
        while self.random.percent(self.swarm.twin_odds)
            && !self.is_full()
            && let Some(twin) = self.twin(value)
        {
            self.observe(twin);
        }
        self.theme.is_constant = false;
    }

    /// Computes again, nearly, what has been computed: two values that a compiler may wrongly take for one.
    fn echo_statement(&mut self) {
        let recent = &self.scope[self.scope.len().saturating_sub(12)..];
        let earlier = self.random.find(recent, recent.len(), |value| self.recipes.contains_key(&value));
        if let Some(twin) = earlier.and_then(|earlier| self.twin(earlier)) {
            self.observe(twin);
        }
    }

    fn composite_statement(&mut self) {
        self.theme.is_constant = self.random.percent(self.swarm.all_constant_odds);
        let ty = self.composite_type();
        let value = self.value(ty, self.random.range(1..=3));
        self.theme.is_constant = false;
        if self.machine.code.types.parts(ty) > 0 && self.random.coin() {
            let path = self.path(ty);
            let part = self.extract(value, &path);
            self.observe(part);
        } else {
            self.observe(value);
        }
    }
}
