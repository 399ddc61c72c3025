//! Fills an outline with a type, operators, constants and inputs.

use spirv::Op;

use super::expressions::Wish;
use super::state::Builder;
use crate::generate::code::{Node, Value, Values};
use crate::generate::features::Feature;
use crate::generate::idioms::{IDIOMS, MEMBERS, SET_COUNT, Term, is_wildcard};
use crate::generate::numbers::Domain;
use crate::generate::operations::{Family, Operation, Shape, Sort};
use crate::generate::types::{Basic, Class};

/// An approximation is known to one part in this many, once it has been moved by the offset off the round numbers at which
/// it would tie.
const APPROXIMATION_STEPS: f64 = 8.0;
const APPROXIMATION_OFFSET: f64 = 0.37;

/// What the names of an outline stand for so far.
struct Filling {
    ty: Basic,
    /// Its operations need not be exact, and so their results are kept from all other code.
    may_round: bool,
    operations: [Option<&'static Operation>; SET_COUNT],
    varying: [Option<Value>; 3],
    condition: Option<Value>,
    constants: [Option<Value>; 4],
}

impl Builder<'_> {
    pub(super) fn idiom(&mut self) -> Value {
        let class = if self.uses(Feature::Floats, self.swarm.float_odds) { Class::Float } else { self.sign() };
        self.filled_outline(self.scalar_of(class).with_count(self.count()), false)
    }

    /// An outline with an operation that is never exact. Its result is rounded so coarsely that all that Vulkan allows
    /// gives one integer.
    pub(super) fn approximation_statement(&mut self) {
        let ty = Basic::FLOAT.with_count(self.count());
        let mut value = self.filled_outline(ty, true);
        if self.machine.basic(value).is_float() {
            for (op, number) in [(Op::FMul, APPROXIMATION_STEPS), (Op::FAdd, APPROXIMATION_OFFSET)] {
                let operands = [value, self.machine.float(ty, number)];
                value = self.machine.emit(Node { may_round: true, ..Node::new(op, &operands) }, ty);
            }
            value = self.machine.op(Op::ConvertFToS, ty.with_class(Class::Signed), &[value]);
        }
        self.observe(value);
    }

    fn filled_outline(&mut self, ty: Basic, may_round: bool) -> Value {
        let (operations, varying, constants) = ([None; SET_COUNT], [None; 3], [None; 4]);
        let mut filling = Filling { ty, may_round, operations, varying, condition: None, constants };
        let term = self.outline(&filling);
        self.theme.values.clear();
        self.term(term, ty, Domain::Any, &mut filling)
    }

    /// One that the program has the operations for, on that type.
    fn outline(&mut self, filling: &Filling) -> &'static Term {
        let key = (filling.ty, filling.may_round);
        let index = self.outlines.iter().position(|known| known.0 == key).unwrap_or_else(|| {
            let sets = |test: fn(&Operation) -> bool| -> u64 {
                (0..SET_COUNT).filter(|&set| self.members(set, filling).any(test)).map(|set| 1 << set).sum()
            };
            let (possible, inexact) = (sets(|_| true), sets(Operation::is_inexact));
            let totals = IDIOMS.iter().scan(0, |total, idiom| {
                let suits = idiom.sets & !possible == 0 && (idiom.sets & inexact != 0) == filling.may_round;
                *total += if suits { idiom.weight } else { 0 };
                Some(*total)
            });
            self.outlines.push((key, totals.collect()));
            self.outlines.len() - 1
        });
        let totals = &self.outlines[index].1;
        let drawn = self.random.range(1..=totals[totals.len() - 1]);
        &IDIOMS[totals.partition_point(|&total| total < drawn)].term
    }

    /// The operations of the set that the program may use in that filling.
    fn members(&self, set: usize, filling: &Filling) -> impl Iterator<Item = &'static Operation> + Clone + use<> {
        let (features, mixes_signs) = (self.swarm.features, self.has(Feature::MixedSigns));
        let Filling { ty, may_round, .. } = *filling;
        MEMBERS[set].iter().copied().filter(move |it| {
            let takes = it.takes == Sort::Bool || it.takes.class(ty.class, mixes_signs) == ty.class;
            let result = if it.gives == Sort::Bool { ty.booleans() } else { ty };
            takes
                && it.nearest(result, features) == result
                && it.is_possible(features)
                && (may_round || !it.is_inexact())
        })
    }

    /// A set that is named twice mostly stands for one operator.
    fn member(&self, set: usize, filling: &mut Filling) -> &'static Operation {
        let odds = if MEMBERS[set].len() > 8 { 25 } else { 55 };
        let earlier = filling.operations[set].filter(|_| self.random.percent(odds));
        let operation = earlier.unwrap_or_else(|| {
            // An operation that suits the type's sign is the likelier.
            let suits = |it: &Operation| it.takes.class(filling.ty.class, false) == filling.ty.class;
            let members = self.members(set, filling);
            let weight = |it: &Operation| if is_wildcard(set) { 1 } else { it.weight as usize };
            let weights = members.clone().map(|it| weight(it) * if suits(it) { 3 } else { 1 });
            self.random.weighted(weights).and_then(|index| members.clone().nth(index)).expect("the outline is possible")
        });
        filling.operations[set].insert(operation)
    }

    /// `ty` is the type of a leaf here.
    fn term(&mut self, term: &Term, ty: Basic, domain: Domain, filling: &mut Filling) -> Value {
        match *term {
            Term::Apply(set, ref terms) => self.application(self.member(set, filling), terms, domain, filling),
            Term::Condition => *filling.condition.get_or_insert_with(|| self.expression(Wish::new(ty.booleans(), 1))),
            Term::Varying(index) => {
                let others = filling.varying;
                *filling.varying[index].get_or_insert_with(|| self.distinct_leaf(ty, domain, &others))
            }
            Term::Constant(index) => self.named_constant(index, ty, domain, filling),
            Term::Zero => self.machine.constant(ty, 0),
            Term::Corner => {
                let corner = self.numbers.corner(ty.scalar(), domain);
                self.machine.constant(ty, corner)
            }
            Term::Related(relation) => {
                let width = filling.ty.bits();
                let first = filling.constants[0].unwrap_or_else(|| {
                    let domain = relation.domain(width, domain);
                    self.named_constant(0, filling.ty, domain, filling)
                });
                let related =
                    self.numbers.in_relation(ty.scalar(), domain, relation, self.machine.bits_at(first, 0, 0));
                self.machine.constant(ty, related)
            }
        }
    }

    fn distinct_leaf(&mut self, ty: Basic, domain: Domain, others: &[Option<Value>]) -> Value {
        match self.leaf(ty, domain) {
            leaf if others.contains(&Some(leaf)) => self.input(ty, domain),
            leaf => leaf,
        }
    }

    /// It has the same number in each place, as far as the types and the domains allow.
    fn named_constant(&mut self, index: usize, ty: Basic, domain: Domain, filling: &mut Filling) -> Value {
        let Some(known) = filling.constants[index] else {
            return *filling.constants[index].insert(self.constant(ty, domain, None));
        };
        let bits = self.machine.bits_at(known, 0, 0) & ty.mask();
        match self.machine.basic(known) == ty {
            true if self.lies_in(known, domain) => known,
            false if domain.contains(ty, bits) => self.machine.constant(ty, bits),
            _ => self.constant(ty, domain, None),
        }
    }

    fn application(
        &mut self,
        operation: &'static Operation,
        terms: &[Term],
        outer: Domain,
        filling: &mut Filling,
    ) -> Value {
        let ty = filling.ty;
        let mut order: Vec<&Term> = terms.iter().collect();
        let last = order.len() - 1;
        let swap_odds = match operation.family {
            Family::Sum | Family::Choice => 40,
            Family::Shift | Family::Field => 0,
            _ => 18,
        };
        if last > 0 && operation.shape != Shape::Clamp && self.random.percent(swap_odds) {
            order.swap(last - 1, last);
        }
        // The last operands are the choosiest, so they come first.
        let mut operands = Values::new();
        for (position, term) in order.into_iter().enumerate().rev() {
            let is_amount = operation.shape == Shape::Field && position + 1 >= last;
            let domain = match operation.domain(position, ty, outer) {
                _ if is_amount && matches!(terms[last], Term::Related(_)) => Domain::Below(ty.bits() + 1),
                _ if operation.is(Op::BitwiseAnd) && matches!(term, Term::Varying(_)) => Domain::Any,
                domain => domain,
            };
            operands.insert(0, self.term(term, if is_amount { ty.scalar() } else { ty }, domain, filling));
        }
        let result = if operation.gives == Sort::Bool { ty.booleans() } else { ty };
        if filling.may_round {
            return self.machine.emit(Node { may_round: true, ..Node::new(operation.operator, &operands) }, result);
        }
        self.complete(operation, result, operands)
    }
}
