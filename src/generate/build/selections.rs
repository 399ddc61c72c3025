//! If and else, and the ways of leaving a construct or a function early.

use spirv::{Op, SelectionControl};

use super::expressions::Wish;
use super::state::{Builder, Nest};
use crate::generate::cells::{ROWS, Rows};
use crate::generate::code::{Action, BlockId, Code, Exit, Header, Node, Value};
use crate::generate::features::Feature;
use crate::generate::numbers::Domain;
use crate::generate::types::{Basic, Class, Ty};

/// At most this many rows are seen to leave the entry point early, so that the rest of it is still tested.
const MAX_DEPARTED: u32 = ROWS as u32 * 3 / 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Escape {
    Jump(BlockId),
    Return,
    Discard,
    Demote,
}

impl Builder<'_> {
    /// Mostly a comparison, and at times one like an earlier one.
    pub(super) fn condition(&mut self) -> Value {
        let is_boolean = |value| self.data_type(value) == Some(Basic::BOOL.into());
        let earlier = self.scope.iter().rev().take(12).copied().find(|&value| is_boolean(value));
        let recent = self.random.pick(&self.theme.values).filter(|_| self.random.percent(70));
        self.theme.start = recent;
        self.theme.compared = recent.and_then(|value| self.data_type(value)?.basic()).filter(|ty| ty.count == 1);
        let condition = match (self.random.below(20), earlier) {
            (0 | 1, _) => self.constant(Basic::BOOL, Domain::Any, None),
            (2, Some(earlier)) => earlier,
            (3..7, Some(earlier)) => self.twin(earlier).unwrap_or(earlier),
            _ => self.expression(Wish::new(Basic::BOOL, self.pick(&[1, 1, 1, 2, 2]))),
        };
        (self.theme.start, self.theme.compared) = (None, None);
        condition
    }

    pub(super) fn selection_header(&self, merge: BlockId) -> Option<Header> {
        let hints = [SelectionControl::FLATTEN, SelectionControl::DONT_FLATTEN];
        let control = if self.uses(Feature::Hints, 25) { self.pick(&hints).bits() } else { 0 };
        Some(Header::Selection { merge, control })
    }

    /// Runs `build` one level further in, where invocations may have parted.
    pub(super) fn nested(&mut self, nest: Nest, build: impl FnOnce(&mut Self)) {
        let (outer, departures) = (self.nest, self.departures);
        self.nest = Nest { depth: outer.depth + 1, is_uniform: nest.is_lockstep && nest.is_uniform, ..nest };
        build(self);
        self.nest = Nest { is_uniform: outer.is_uniform && self.departures == departures, ..outer };
    }

    pub(super) fn selection_statement(&mut self) {
        let condition = self.condition();
        let compared = self.recipes.get(&condition).map(|recipe| recipe.operands.clone()).unwrap_or_default();
        let (carried, merge) = (self.carried_types(), self.machine.add_block());
        let mut targets = [self.machine.add_block(), if self.random.coin() { self.machine.add_block() } else { merge }];
        let mut arms: Vec<BlockId> = targets.iter().copied().filter(|&target| target != merge).collect();
        if self.uses(Feature::UnusualFlow, 30) {
            targets.reverse();
        }
        if self.uses(Feature::UnusualFlow, 30) {
            arms.reverse();
        }
        self.end(self.selection_header(merge), self.conditional(condition, targets));
        self.nested(Nest { is_uniform: false, ..self.nest }, |this| {
            for &arm in &arms {
                this.begin(arm);
                // What the condition says of its operands holds in the arm.
                for &operand in
                    compared.iter().filter(|&&operand| !this.machine.code.is_constant(operand)).collect::<Vec<_>>()
                {
                    this.stress(operand);
                }
                let may_escape = this.nest.may_close || arm != arms[arms.len() - 1] || this.is_reached(merge);
                this.arm(merge, &carried, may_escape);
                this.branch(merge);
            }
        });
        self.merge(merge, &carried);
    }

    /// An operation that only the branch around it keeps defined, so that it must not be moved out.
    pub(super) fn guarded_statement(&mut self) {
        let ty = self.scalar_of(Class::Unsigned);
        let guards = [
            (Feature::Division, Op::UDiv, Op::INotEqual, 0),
            (Feature::Division, Op::UMod, Op::UGreaterThan, 0),
            (Feature::Shifts, Op::ShiftLeftLogical, Op::ULessThan, ty.width),
        ];
        let Some((_, op, test, limit)) = self.random.pick_from(guards.into_iter().filter(|it| self.has(it.0))) else {
            return;
        };
        let operands = [self.value(ty.into(), 0), self.input(ty, Domain::Any)];
        let limit = self.machine.constant(ty, limit.into());
        let condition = self.machine.op(test, Basic::BOOL, &[operands[1], limit]);
        let [arm, merge] = [(); 2].map(|()| self.machine.add_block());
        self.end(self.selection_header(merge), self.conditional(condition, [arm, merge]));
        self.begin(arm);
        let result = self.machine.op(op, ty, &operands);
        self.scope.push(result);
        if !self.has(Feature::Phis) {
            self.observe(result);
        }
        self.branch(merge);
        self.merge(merge, &[ty.into()]);
    }

    /// The body of an if, an else or a case.
    pub(super) fn arm(&mut self, merge: BlockId, carried: &[Ty], may_escape: bool) {
        self.statements(self.pick(&[0, 0, 1, 1, 1, 2]));
        self.feed(carried);
        if self.is_open() && self.uses(Feature::UnusualFlow, 12) {
            // It leaves for the merge block without a header of its own.
            let (condition, rest) = (self.condition(), self.machine.add_block());
            self.end(None, self.conditional(condition, if self.random.coin() { [merge, rest] } else { [rest, merge] }));
            self.begin(rest);
            self.statements(1);
            self.feed(carried);
        }
        if self.is_open()
            && may_escape
            && self.random.percent(25)
            && let Some(escape) = self.possible_escape(self.machine.active)
        {
            self.escape(escape);
        }
    }

    /// A way out for those rows.
    pub(super) fn can_discard(&self) -> bool {
        self.has(Feature::Discard) || self.has(Feature::Demote)
    }

    fn possible_escape(&self, rows: Rows) -> Option<Escape> {
        let nest = self.nest;
        let may_depart = (self.departed | rows).count_ones() <= MAX_DEPARTED;
        let jump = |target: Option<BlockId>, feature| target.filter(|_| self.has(feature)).map(Escape::Jump);
        let outer_merge = nest.loop_targets.map(|targets| targets[0]).filter(|_| self.has(Feature::UnusualFlow));
        let escapes = [
            jump(nest.break_target, Feature::Breaks),
            jump(outer_merge.or(nest.break_target), Feature::Breaks),
            jump(nest.loop_targets.map(|targets| targets[1]), Feature::Continues),
            (self.has(Feature::EarlyReturns) && (may_depart || nest.call_depth > 0)).then_some(Escape::Return),
            (self.has(Feature::Discard) && may_depart).then_some(Escape::Discard),
            (self.has(Feature::Demote) && may_depart).then_some(Escape::Demote),
        ];
        // Those that leave the most behind are the hardest to compile.
        let weights = escapes.iter().zip([1, 1, 1, 2, 4, 4]).map(|(escape, weight)| escape.map_or(0, |_| weight));
        escapes[self.random.weighted(weights)?].filter(|_| !nest.is_lockstep)
    }

    fn escape(&mut self, escape: Escape) {
        let is_main = self.machine.function == Code::MAIN;
        if matches!(escape, Escape::Discard | Escape::Demote) || escape == Escape::Return && is_main {
            self.departed |= self.machine.active;
            self.departures += 1;
        }
        match escape {
            Escape::Jump(target) => self.branch(target),
            Escape::Return => self.leave_function(),
            Escape::Discard => _ = self.end(None, Exit::Discard),
            // A helper goes on, and so must stay well defined.
            Escape::Demote => {
                self.machine.perform(Node::new(Op::DemoteToHelperInvocation, &[]).with_action(Action::Nothing))
            }
        }
    }

    /// Some rows break, continue, return or are discarded.
    pub(super) fn escape_statement(&mut self) {
        let mut condition = self.condition();
        // Only a few rows may be discarded, and one comparison tends to halve them.
        if self.can_discard() && self.random.coin() {
            let other = self.condition();
            condition = self.machine.op(Op::LogicalAnd, Basic::BOOL, &[condition, other]);
        }
        let taken = self.machine.rows_where(condition);
        let sides = [taken, self.machine.active & !taken];
        // Mostly the fewer rows leave.
        let side = usize::from((sides[0].count_ones() > sides[1].count_ones()) != self.random.percent(15));
        let Some(escape) = self.possible_escape(sides[side]) else { return self.observe(condition) };
        let rest = self.machine.add_block();
        let order = |away| if side == 0 { [away, rest] } else { [rest, away] };
        match escape {
            Escape::Jump(target) if self.random.percent(40) => {
                self.end(None, self.conditional(condition, order(target)));
            }
            _ => {
                let arm = self.machine.add_block();
                self.end(self.selection_header(rest), self.conditional(condition, order(arm)));
                self.nested(Nest { is_uniform: false, ..self.nest }, |this| {
                    this.begin(arm);
                    this.simple_statements(this.random.range(0..=1));
                    this.escape(escape);
                    this.branch(rest);
                });
            }
        }
        self.begin(rest);
    }
}
