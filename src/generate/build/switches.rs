//! Switches whose cases are values that the selector does take, and their neighbours.

use spirv::Op;

use super::expressions::Wish;
use super::state::{Builder, Nest};
use crate::generate::code::{BlockId, Exit, Value};
use crate::generate::features::Feature;
use crate::generate::numbers::Domain;
use crate::generate::types::Basic;

impl Builder<'_> {
    pub(super) fn switch_statement(&mut self) {
        let ty =
            if self.has(Feature::WideSwitches) { self.integer_scalar() } else { Basic::INT.with_class(self.sign()) };
        let covers_all = self.uses(Feature::UnusualFlow, 15);
        let (selector, mut literals) = if covers_all { self.covered_selector(ty) } else { self.selector(ty) };
        let (carried, merge) = (self.carried_types(), self.machine.add_block());

        // A case falls only into the next, which must also be next among the switch's targets.
        let mut bodies: Vec<BlockId> = Vec::new();
        let mut cases = Vec::new();
        if !literals.is_empty() && self.random.percent(15) {
            cases.extend(literals.pop().map(|literal| (literal, merge)));
        }
        for literal in literals {
            if bodies.is_empty() || self.random.percent(75) {
                bodies.push(self.machine.add_block());
            }
            cases.push((literal, bodies[bodies.len() - 1]));
        }
        let default = match self.random.below(10) {
            _ if covers_all => self.machine.add_block(),
            0..3 => merge,
            3 if !bodies.is_empty() => self.pick(&bodies),
            choice => {
                let position = if choice < 7 { bodies.len() } else { self.random.below(bodies.len() + 1) };
                bodies.insert(position, self.machine.add_block());
                bodies[position]
            }
        };
        self.end(self.selection_header(merge), Exit::Switch { selector, default, cases });

        self.nested(Nest { break_target: Some(merge), is_uniform: false, ..self.nest }, |this| {
            for (index, &body) in bodies.iter().enumerate() {
                let phis = this.join(body, &carried);
                if !this.machine.code.is_constant(selector) {
                    this.stress(selector);
                }
                // What fell in goes on to the merge block, or is shown.
                if let Some(&phi) = phis.first().filter(|_| this.random.coin()) {
                    this.observe(phi);
                }
                let next = bodies.get(index + 1).copied();
                this.arm(merge, &carried, this.nest.may_close || next.is_some() || this.is_reached(merge));
                this.branch(next.filter(|_| this.uses(Feature::FallThrough, 45)).unwrap_or(merge));
            }
            if covers_all {
                this.begin(default);
                this.end(None, Exit::Unreachable);
            }
        });
        self.merge(merge, &carried);
    }

    fn selector(&mut self, ty: Basic) -> (Value, Vec<u64>) {
        let domain =
            self.pick(&[Domain::Any, Domain::Any, Domain::Small { limit: 3, is_signed: true }, Domain::Below(5)]);
        self.theme.start = self.random.pick(&self.theme.values).filter(|_| self.random.percent(30));
        let selector = match self.random.percent(25) {
            true => self.constant(ty, domain, None),
            false => self.expression(Wish::new(ty, self.random.percent(35).into()).within(domain)),
        };
        let mut literals = Vec::new();
        for _ in 0..self.pick(&[0, 1, 2, 2, 3, 3, 4, 4, 5, 7]) {
            let taken = self.sample(selector);
            let literal = match self.random.below(10) {
                0 => self.numbers.draw(ty, Domain::Any),
                1 => self.numbers.near(ty, Domain::Any, taken),
                // It differs only in its upper half.
                2 | 3 => taken ^ 1 << self.random.range(ty.bits() / 2..=ty.bits() - 1),
                _ => taken,
            };
            if !literals.contains(&literal) {
                literals.push(literal);
            }
        }
        (selector, literals)
    }

    /// A selector, with all the values that it can have.
    fn covered_selector(&mut self, ty: Basic) -> (Value, Vec<u64>) {
        let mask = self.pick(&[1, 3]);
        let operands = [self.leaf(ty, Domain::Any), self.machine.constant(ty, mask)];
        let mut literals: Vec<u64> = (0..=mask).collect();
        self.random.shuffle(&mut literals);
        let selector = self.machine.op(Op::BitwiseAnd, ty, &operands);
        (self.remember(selector), literals)
    }
}
