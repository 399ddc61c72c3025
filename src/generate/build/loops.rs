//! Loops in each shape that SPIR-V allows. No other code can change a counter or skip its test, so they end.

use spirv::{LoopControl, Op, StorageClass};

use super::expressions::Wish;
use super::state::{Builder, Nest};
use crate::generate::cells::{Lanes, ROWS};
use crate::generate::code::{BlockId, Exit, Header, Literals, Value, Values, Variable};
use crate::generate::features::Feature;
use crate::generate::induction::Course;
use crate::generate::numbers::Domain;
use crate::generate::types::{Basic, Class, Ty};

/// About how often the innermost of nested loops may run.
pub(super) const MAX_REPEATS: u32 = 40;

/// Where the counter is tested.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Header,
    /// In the block after the header.
    Top,
    /// There too, by an if that breaks.
    Break,
    /// In the continue construct.
    Bottom,
    /// The header is the whole loop.
    OneBlock,
}

pub(super) struct Plan {
    pub course: Course,
    pub start: Value,
    pub bound: Value,
    /// Every invocation makes the same trips.
    pub is_uniform: bool,
}

/// A loop whose merge block has not begun.
pub(super) struct Finished {
    pub merge: BlockId,
    phis: Values,
    counter: Counter,
}

/// The counter in the current iteration.
struct Counter {
    value: Value,
    next: Option<Value>,
    /// Where it lives, unless it is a phi.
    variable: Option<Value>,
}

impl Builder<'_> {
    pub(super) fn loop_statement(&mut self) {
        let is_long = self.nest.repeats == 1 && self.random.percent(5);
        let limit = if is_long { self.pick(&[17, 33, MAX_REPEATS]) } else { self.pick(&[2, 3, 3, 4, 4, 5, 8]) };
        let limit = limit.min(MAX_REPEATS / self.nest.repeats);
        if limit < 2 {
            return self.arithmetic_statement();
        }
        let form = match self.pick(&[
            Form::Header,
            Form::Header,
            Form::Header,
            Form::Top,
            Form::Top,
            Form::Top,
            Form::Break,
            Form::Bottom,
            Form::Bottom,
            Form::OneBlock,
        ]) {
            Form::OneBlock if !self.has(Feature::UnusualFlow) => Form::Top,
            form => form,
        };
        let plan = self.plan(limit);
        let carried = self.carried_types();
        let done = self.counted_loop(form, &plan, limit, &carried, |this, counter| {
            this.theme.index = this.random.percent(60).then_some(counter);
            this.statements(if is_long { 1 } else { this.pick(&[0, 0, 1, 1, 1, 2, 3]) });
        });
        self.merge(done.merge, &carried);
        self.observe_after_loop(&done.phis, &done.counter);
    }

    /// It makes at most `limit` trips, and has a phi of each `carried` type. `body` is given the counter.
    pub(super) fn counted_loop(
        &mut self,
        form: Form,
        plan: &Plan,
        limit: u32,
        carried: &[Ty],
        body: impl FnOnce(&mut Self, Value),
    ) -> Finished {
        let mut firsts: Values = carried.iter().map(|&ty| self.value(ty, 0)).collect();
        let variable = (!self.uses(Feature::Phis, if self.has(Feature::Variables) { 70 } else { 100 })).then(|| {
            let variable = self.machine.variable(plan.course.ty.into(), StorageClass::Function, Variable::default());
            self.store(variable, plan.start);
            variable
        });
        firsts.extend(variable.is_none().then_some(plan.start));

        let [header, merge] = [(); 2].map(|()| self.machine.add_block());
        let latch = if form == Form::OneBlock { header } else { self.machine.add_block() };
        let preheader = self.end(None, Exit::Branch(header));
        let phis = self.begin_header(header, preheader, &firsts);
        let value = variable.map_or_else(|| phis[phis.len() - 1], |variable| self.load(variable));
        let mut counter = Counter { value: self.remember(value), next: None, variable };

        let tests_first = !matches!(form, Form::Bottom | Form::OneBlock);
        let is_lockstep =
            self.nest.is_lockstep || plan.is_uniform && self.nest.is_uniform && self.uses(Feature::Barriers, 60);
        let nest = Nest {
            repeats: self.nest.repeats * limit,
            break_target: Some(merge),
            loop_targets: Some([merge, latch]),
            is_uniform: self.nest.is_uniform && plan.is_uniform,
            is_lockstep,
            may_close: self.has(Feature::UnusualFlow) && (tests_first || self.nest.may_close),
            ..self.nest
        };
        self.nested(nest, |this| {
            let mut declaration = Some(Header::Loop { merge, latch, control: this.loop_control() });
            if form == Form::OneBlock {
                this.simple_statements(1);
            } else {
                this.open_body(form, plan, &mut counter, declaration.take(), merge);
                body(this, counter.value);
                this.feed(carried);
                this.branch(latch);
            }
            let mut nexts = firsts.clone();
            let mut exit = Exit::Branch(header);
            if form != Form::OneBlock && !this.is_reached(latch) {
                this.machine.begin_block(latch);
                this.block = Some(latch);
            } else {
                if form != Form::OneBlock {
                    this.join(latch, carried);
                }
                nexts = this.next_values(&phis[..carried.len()], counter.value);
                if !tests_first {
                    let condition = this.test(plan, &mut counter);
                    exit = this.conditional(condition, sides(plan, header, merge));
                }
                let next = this.next_counter(plan, &mut counter);
                counter.variable.map_or_else(|| nexts.push(next), |variable| this.store(variable, next));
            }
            let last = this.end(declaration, exit);
            this.machine.finish_loop(header, last, &nexts);
        });
        Finished { merge, phis, counter }
    }

    fn begin_header(&mut self, header: BlockId, preheader: BlockId, firsts: &[Value]) -> Values {
        self.edges.retain(|edge| edge.to != header);
        let arrivals = self.machine.begin_block(header);
        self.block = Some(header);
        let phi = |&first: &Value| {
            let phi = self.machine.add_phi(header, &arrivals, self.machine.ty(first), &[(preheader, first)]);
            self.remember(phi)
        };
        firsts.iter().map(phi).collect()
    }

    /// Goes from the header to the first block of the body.
    fn open_body(
        &mut self,
        form: Form,
        plan: &Plan,
        counter: &mut Counter,
        mut header: Option<Header>,
        merge: BlockId,
    ) {
        let body = self.machine.add_block();
        if form == Form::Bottom {
            self.end(header, Exit::Branch(body));
            return self.begin(body);
        }
        if form != Form::Header {
            let top = self.machine.add_block();
            self.end(header.take(), Exit::Branch(top));
            self.begin(top);
        }
        if self.random.percent(12) {
            self.simple_statements(1);
        }
        let condition = self.test(plan, counter);
        if form == Form::Break {
            let away = self.machine.add_block();
            self.end(self.selection_header(body), self.conditional(condition, sides(plan, body, away)));
            self.begin(away);
            self.branch(merge);
        } else {
            self.end(header, self.conditional(condition, sides(plan, body, merge)));
        }
        self.begin(body);
    }

    fn next_counter(&mut self, plan: &Plan, counter: &mut Counter) -> Value {
        *counter.next.get_or_insert_with(|| {
            let course = plan.course;
            let mut operands = [counter.value, self.machine.constant(course.ty, course.stride)];
            if course.step == Op::IAdd && self.random.percent(15) {
                operands.reverse();
            }
            let next = self.machine.op(course.step, course.ty, &operands);
            self.remember(next)
        })
    }

    fn test(&mut self, plan: &Plan, counter: &mut Counter) -> Value {
        let tested = if plan.course.tests_next { self.next_counter(plan, counter) } else { counter.value };
        let operands = if plan.course.is_counter_first { [tested, plan.bound] } else { [plan.bound, tested] };
        self.machine.op(plan.course.test, Basic::BOOL, &operands)
    }

    /// What the phis are in the next iteration: each other, or something made of themselves and the counter.
    fn next_values(&mut self, phis: &[Value], counter: Value) -> Values {
        if self.random.percent(10) {
            self.simple_statements(1);
        }
        let mut nexts = Values::new();
        for &phi in phis {
            let ty = self.machine.ty(phi);
            let other =
                phis.iter().copied().chain([counter]).find(|&other| other != phi && self.machine.ty(other) == ty);
            self.stress(counter);
            nexts.push(match (self.random.below(10), other, ty) {
                (0..4, Some(other), _) => other,
                (4 | 5, ..) | (.., Ty::Aggregate(_) | Ty::Matrix(..)) => self.latest(&self.scope.clone(), ty),
                (6..9, _, Ty::Basic(basic)) if basic.class != Class::Bool => {
                    let latest = self.latest(&self.scope.clone(), ty);
                    self.machine.op(if basic.is_float() { Op::FAdd } else { Op::IAdd }, ty, &[phi, latest])
                }
                _ => self.derived(phi),
            });
        }
        nexts
    }

    fn observe_after_loop(&mut self, phis: &[Value], counter: &Counter) {
        if !self.is_open() {
            return;
        }
        let last = counter.variable.map(|variable| self.load(variable));
        let next = counter.next.filter(|next| self.scope.contains(next) && self.random.percent(30));
        for value in phis.iter().copied().chain(last).chain(next) {
            self.observe(value);
        }
    }

    fn loop_control(&self) -> Literals {
        let hints = [LoopControl::UNROLL, LoopControl::UNROLL, LoopControl::UNROLL, LoopControl::DONT_UNROLL];
        Literals::from_slice(&[if self.uses(Feature::Hints, 70) { self.pick(&hints).bits() } else { 0 }])
    }

    fn plan(&mut self, limit: u32) -> Plan {
        let ty = self.integer_scalar();
        if self.random.percent(12) {
            // The bound is computed, and a mask keeps it low.
            self.theme.start = self.theme.index;
            let mask = (1 << (limit + 1).ilog2()) - 1;
            let operands = [self.expression(Wish::new(ty, 0)), self.machine.constant(ty, mask)];
            let bound = self.machine.op(Op::BitwiseAnd, ty, &operands);
            return Plan { course: Course::plain(ty), start: self.machine.constant(ty, 0), bound, is_uniform: false };
        }
        let right = if ty.class == Class::Signed { Op::ShiftRightArithmetic } else { Op::ShiftRightLogical };
        let steps = [Op::IMul, Op::ShiftLeftLogical, right];
        let steps = if self.has(Feature::Shifts) { &steps[..] } else { &steps[..1] };
        let (course, start, bound) =
            Course::draw(self.random, &self.numbers, ty, limit, steps, self.has(Feature::MixedSigns));

        // Each row may have its own start and bound, where those too end the loop in time.
        let (varies_start, varies_bound) = self.pick(&[
            (false, false),
            (false, false),
            (false, false),
            (false, false),
            (false, true),
            (true, false),
            (true, true),
        ]);
        let (mut starts, mut bounds): (Lanes, Lanes) = ([start; ROWS], [bound; ROWS]);
        for row in (0..ROWS).filter(|_| varies_start || varies_bound) {
            let start = match (varies_start, varies_bound) {
                (true, true) => course.draw_start(self.random, &self.numbers),
                (true, false) => course.draw_bound(self.random, start, limit),
                _ => start,
            };
            let bound = if varies_bound { course.draw_bound(self.random, start, limit) } else { bound };
            if course.trips(start, bound, limit).is_some() {
                (starts[row], bounds[row]) = (start, bound);
            }
        }
        let [start, bound] = [(varies_start, starts), (varies_bound, bounds)].map(|(varies, lanes)| match varies {
            true => self.input_with(ty, vec![lanes]),
            false => self.scalar_constant(ty, lanes[0], Domain::Below(4)),
        });
        Plan { course, start, bound, is_uniform: !varies_start && !varies_bound }
    }
}

/// The targets of the branch on the test.
fn sides(plan: &Plan, stay: BlockId, leave: BlockId) -> [BlockId; 2] {
    if plan.course.stays_if { [stay, leave] } else { [leave, stay] }
}
