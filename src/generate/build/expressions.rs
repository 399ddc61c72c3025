//! Chains of related operations.
//!
//! In each operation one operand carries the chain, and comes from an operation that is likely the same or akin. The
//! others are constants, values from further up the chain, or near copies of the carrier.

use smallvec::SmallVec;
use spirv::{Decoration, Op, PackedVectorFormat};

use super::state::{Builder, Recipe};
use crate::arithmetic::{Glsl, Operator};
use crate::generate::code::{Node, Value, Values};
use crate::generate::features::Feature;
use crate::generate::numbers::Domain;
use crate::generate::operations::{Family, Operation, Shape, Sort};
use crate::generate::types::{Aggregate, Basic, Class, Ty};
use crate::ir;

/// What is asked of an expression.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    pub ty: Basic,
    /// How many operations its chain has.
    pub depth: u32,
    /// Its leaves are drawn from this. The value itself may lie outside.
    pub domain: Domain,
    /// The operation that will use it.
    pub user: Option<&'static Operation>,
    /// An integer of the other sign will do.
    pub is_loose: bool,
}

impl Wish {
    pub fn new(ty: Basic, depth: u32) -> Wish {
        Wish { ty, depth, domain: Domain::Any, user: None, is_loose: false }
    }

    pub fn within(self, domain: Domain) -> Wish {
        Wish { domain, ..self }
    }
}

impl Builder<'_> {
    /// A chain that ends in any operation.
    pub(super) fn any_expression(&mut self, depth: u32) -> Value {
        let operations = &self.swarm.operations;
        let index = self.random.weighted(operations.iter().map(|it| it.1 as usize)).unwrap_or(0);
        let operation = operations[index].0;
        let class = operation.gives.class(self.number_scalar().class, self.has(Feature::MixedSigns));
        let ty = self.result_type(operation, self.scalar_of(class).with_count(self.count()));
        let domain = if self.has(Feature::Floats) && self.random.percent(25) { Domain::Wide } else { Domain::Any };
        self.apply(operation, Wish::new(ty, depth).within(domain))
    }

    pub(super) fn expression(&mut self, wish: Wish) -> Value {
        if wish.depth > 0
            && let Some((operation, ty)) = self.choose(wish)
        {
            return self.apply(operation, Wish { ty, ..wish });
        }
        let fits =
            |ty: Basic| ty == wish.ty || wish.is_loose && ty.kind() == wish.ty.kind() && ty.count == wish.ty.count;
        match self.theme.start.filter(|&start| self.data_type(start).and_then(Ty::basic).is_some_and(fits)) {
            Some(start) => {
                self.theme.start = None;
                self.stress(start)
            }
            None => self.leaf(wish.ty, wish.domain),
        }
    }

    /// One operation on `value`, if there is one for its type.
    pub(super) fn derived(&mut self, value: Value) -> Value {
        self.theme.start = Some(value);
        let user = self.recipes.get(&value).map(|recipe| recipe.operation);
        let derived = self.expression(Wish { user, ..Wish::new(self.machine.basic(value), 1) });
        self.theme.start = None;
        derived
    }

    fn result_type(&self, operation: &Operation, wanted: Basic) -> Basic {
        operation.nearest(wanted, self.swarm.features)
    }

    fn choose(&self, wish: Wish) -> Option<(&'static Operation, Basic)> {
        let is_kin = |operation: &Operation, closeness, kin: Family| match (wish.user, closeness) {
            (Some(user), 0) => operation.operator == user.operator,
            (Some(user), 1) => operation.family == user.family,
            (Some(_), 2) => operation.family == kin,
            _ => true,
        };
        let mut closeness = self.random.weighted([17, 22, 46, 15].into_iter())?;
        for round in 0.. {
            let kin = wish.user.map_or(Family::Sum, |user| self.pick(user.family.kin()));
            let mut candidates: SmallVec<[(&Operation, Basic, u32); 32]> = SmallVec::new();
            for &(operation, weight) in self.swarm.operations.iter().filter(|it| is_kin(it.0, closeness, kin)) {
                let ty = self.result_type(operation, wish.ty);
                if ty == wish.ty || wish.is_loose && ty.is_integer() && ty.with_class(wish.ty.class) == wish.ty {
                    candidates.push((operation, ty, weight));
                }
            }
            if let Some(index) = self.random.weighted(candidates.iter().map(|it| it.2 as usize)) {
                return Some((candidates[index].0, candidates[index].1));
            }
            match closeness {
                3 => break,
                _ if round < 3 => closeness = 2,
                _ => closeness = 3,
            }
        }
        None
    }

    /// `wish.ty` is a type that the operation can give.
    pub(super) fn apply(&mut self, operation: &'static Operation, wish: Wish) -> Value {
        let ty = wish.ty;
        let operands = match operation.shape {
            Shape::Extract => return self.extraction(ty.into(), wish.depth),
            Shape::Assemble => return self.assembly(ty.into(), wish.depth),
            Shape::Transform => self.transform_operands(operation, ty, wish.depth),
            Shape::Select => self.select_operands(operation, wish),
            _ => match self.operand_types(operation, ty) {
                Some(types) => self.operands(operation, &types, wish),
                None => return self.leaf(ty, wish.domain),
            },
        };
        self.complete(operation, ty, operands)
    }

    /// `None` if the program lacks the types.
    fn operand_types(&mut self, operation: &Operation, ty: Basic) -> Option<SmallVec<[Basic; 4]>> {
        let class = operation.takes.class(self.sign(), self.has(Feature::MixedSigns));
        let vector = ty.with_count(self.pick(&[2, 3, 4]));
        let first = match operation.shape {
            Shape::Compare => {
                let hint = self.theme.compared.take();
                let hint = hint.filter(|it| operation.takes.class(it.class, self.has(Feature::MixedSigns)) == it.class);
                hint.unwrap_or_else(|| self.scalar_of(class)).with_count(ty.count)
            }
            Shape::Convert => self.scalar_of(class).with_count(ty.count),
            Shape::Resize => {
                let others = self.swarm.widths(ty.class).iter().filter(|&&width| width != ty.width);
                Basic { class, width: *self.random.pick_from(others)?, ..ty }
            }
            Shape::Bitcast => self.bitcast_source(ty)?,
            Shape::Reduce | Shape::Dot => vector,
            Shape::Pack => Basic::FLOAT.with_count(2),
            Shape::Unpack => Basic::UINT,
            _ => ty,
        };
        let mut types = SmallVec::from_elem(first, operation.arity());
        match operation.shape {
            Shape::Shift if self.random.percent(30) || ty.width != 32 && !self.has(Feature::MixedWidths) => {
                types[1] = self.amount_type().with_count(ty.count);
            }
            Shape::Field => {
                let (amount, start) = (self.amount_type(), types.len() - 2);
                types[start..].fill(amount);
            }
            Shape::Scale => types[1] = ty.scalar(),
            Shape::Ldexp => types[1] = Basic::INT.with_count(ty.count),
            Shape::Cross if operation.is(Glsl::FaceForward) => types.resize(3, first),
            Shape::Dot | Shape::Cross => types.push(first),
            _ => {}
        }
        Some(types)
    }

    fn bitcast_source(&self, ty: Basic) -> Option<Basic> {
        let classes = [Class::Signed, Class::Unsigned, Class::Float];
        let classes = classes.into_iter().filter(|&class| class != Class::Float || self.has(Feature::Floats));
        let total = ty.bits() * u32::from(ty.count);
        let sources = classes.flat_map(|class| {
            let sizes = self.swarm.widths(class).iter().filter(move |&&width| total.is_multiple_of(width.into()));
            sizes.map(move |&width| Basic { class, width, count: (total / u32::from(width)) as u8 })
        });
        self.random.pick_from(sources.filter(|&source| {
            let is_reshaped = source.width != ty.width;
            // Some of the bits of a float seldom make a proper float.
            let splits_floats = ty.is_float() && (source.is_float() || source.width < ty.width);
            source != ty && source.count <= 4 && (!is_reshaped || self.has(Feature::Reshaping) && !splits_floats)
        }))
    }

    fn operand_domain(&self, operation: &Operation, position: usize, first: Basic, wish: Wish) -> Domain {
        let (ty, is_wide) = (wish.ty, wish.domain == Domain::Wide);
        let is_signed = operation.takes == Sort::Signed || operation.gives == Sort::Signed;
        match operation.shape {
            Shape::Convert if first.is_float() && (is_wide || !is_signed) => {
                Domain::Fits { width: ty.width, is_signed }
            }
            Shape::Convert if first.is_float() => Domain::Any,
            Shape::Convert if is_wide => Domain::Countable { width: ty.width, is_signed },
            Shape::Convert => Domain::Small { limit: 9, is_signed },
            Shape::Ldexp if position == 1 => Domain::Small { limit: 3, is_signed: true },
            Shape::Bitcast if ty.is_float() => Domain::FloatBits(ty.width),
            Shape::Bitcast | Shape::Pack if first.is_float() => Domain::NotZero,
            Shape::Unpack => Domain::FloatBits(16),
            _ => operation.domain(position, first, wish.domain),
        }
    }

    fn operands(&mut self, operation: &'static Operation, types: &[Basic], wish: Wish) -> Values {
        let is_loose = self.has(Feature::MixedSigns) && !operation.is_strict();
        let carrier = match operation.shape {
            Shape::Field => self.random.below(types.len() - 2),
            Shape::Shift if self.random.percent(88) => 0,
            _ if self.random.percent(30) => 0,
            _ => self.random.below(types.len()),
        };
        let mut operands = Values::new();
        let mut chain = None;
        for position in [carrier].into_iter().chain((0..types.len()).filter(|&position| position != carrier)) {
            let mut ty = types[position];
            let is_loose = is_loose && ty.is_integer() && !matches!(operation.shape, Shape::Bitcast | Shape::Copy);
            if is_loose && self.random.percent(8) {
                ty.class = self.sign();
            }
            let domain = self.operand_domain(operation, position, types[0], wish);
            // Bits that are a float's stay so only if nothing is done to them.
            let depth = if matches!(domain, Domain::FloatBits(_)) { 0 } else { wish.depth - 1 };
            let wish = Wish { ty, depth, domain, user: Some(operation), is_loose };
            let operand = match chain {
                None => *chain.insert(self.expression(wish)),
                Some(chain) => self.companion(wish, chain),
            };
            operands.insert(if position == carrier { 0 } else { position }, operand);
        }
        self.tidy(operation, &mut operands);
        operands
    }

    /// Puts a clamp's bounds in order, and makes bit fields meet the top of the word.
    fn tidy(&mut self, operation: &Operation, operands: &mut Values) {
        let last = operands.len() - 1;
        let is_constant = |value| self.machine.code.is_constant(value);
        if operation.shape == Shape::Clamp && is_constant(operands[1]) && is_constant(operands[2]) {
            let ty = self.machine.basic(operands[1]);
            let rank = |value| match (self.machine.bits_at(value, 0, 0), operation.takes) {
                (bits, Sort::Float) => (ty.format().decode(bits) * 1024.0) as i128,
                (bits, Sort::Signed) => (bits ^ ty.sign_bit()).into(),
                (bits, _) => bits.into(),
            };
            if rank(operands[1]) > rank(operands[2]) {
                operands.swap(1, 2);
            }
        } else if operation.shape == Shape::Field && is_constant(operands[last]) && self.random.percent(65) {
            let ty = self.machine.basic(operands[last]);
            let offset = self.numbers.draw(ty, Domain::Below(33));
            let count = if self.random.percent(35) {
                32 - offset
            } else {
                self.numbers.draw(ty, Domain::Below(33 - offset as u32))
            };
            (operands[last - 1], operands[last]) =
                (self.machine.constant(ty, offset), self.machine.constant(ty, count));
        }
    }

    /// An operand to go beside `chain`.
    fn companion(&mut self, wish: Wish, chain: Value) -> Value {
        let is_amount = matches!(wish.domain, Domain::Below(_));
        let odds = match wish.ty.class {
            Class::Bool => self.theme.constant_odds / 5,
            _ if is_amount => self.theme.constant_odds.max(55),
            _ => self.theme.constant_odds,
        };
        if self.theme.is_constant || self.random.percent(odds) {
            let compares = wish.user.is_some_and(|user| matches!(user.family, Family::Comparison | Family::Extreme));
            let beside = (self.machine.basic(chain).kind() == wish.ty.kind()).then_some(chain);
            return self.constant(
                wish.ty,
                wish.domain,
                beside.filter(|_| self.random.percent(if compares { 30 } else { 5 })),
            );
        }
        let twin_odds = if wish.ty.class == Class::Bool { 60 } else { 30 };
        let found = if self.machine.ty(chain) == wish.ty.into() && !is_amount && self.random.percent(twin_odds) {
            self.twin(chain)
        } else {
            self.random.percent(65).then(|| self.ancestor(chain, wish)).flatten()
        };
        found.unwrap_or_else(|| self.expression(Wish { depth: self.random.percent(20).into(), ..wish }))
    }

    /// An operand from which `value` came, or now and then `value` itself.
    fn ancestor(&self, value: Value, wish: Wish) -> Option<Value> {
        let parents = |value| self.recipes.get(&value).map_or(&[][..], |recipe| &recipe.operands);
        let mut ancestors = Values::from_slice(parents(value));
        if self.random.percent(30) {
            ancestors.extend(parents(value).iter().flat_map(|&parent| parents(parent)).copied());
        }
        if self.random.percent(12) {
            ancestors.push(value);
        }
        let is_alike = |value: Value| self.machine.ty(value) == wish.ty.into() && !self.machine.code.is_constant(value);
        let fits = |value| is_alike(value) && (self.lies_in(value, wish.domain) || self.random.percent(30));
        self.random.find(&ancestors, ancestors.len(), fits)
    }

    /// Computes something of the same type that differs from `value` in one respect, or in none.
    pub(super) fn twin(&mut self, value: Value) -> Option<Value> {
        let Recipe { mut operation, mut operands } = self.recipes.get(&value)?.clone();
        let (ty, first) = (self.machine.basic(value), self.machine.basic(operands[0]));
        let position = self.random.below(operands.len());
        let change = self.random.below(10);
        if change < 4 || operation.shape == Shape::Compare && self.random.coin() {
            let siblings = self.swarm.operations.iter().map(|it| it.0);
            let is_sibling = |other: &&Operation| self.can_replace(other, operation, ty, &operands);
            operation = self.random.pick_from(siblings.filter(is_sibling)).unwrap_or(operation);
        }
        let last = operands.len() - 1;
        if (3..5).contains(&change)
            && last > 0
            && self.machine.ty(operands[last]) == self.machine.ty(operands[last - 1])
        {
            operands.swap(last, last - 1);
        } else if change >= 5 && operation.shape != Shape::Transform {
            let old = operands[position];
            let domain = self.operand_domain(operation, position, first, Wish::new(ty, 0));
            let kept = operands[last - position];
            operands[position] = match self.machine.basic(old) {
                old_ty if self.machine.code.is_constant(old) => {
                    let beside = (self.machine.basic(kept).kind() == old_ty.kind()).then_some(kept);
                    self.constant(old_ty, domain, beside.filter(|_| self.random.percent(20)))
                }
                old_ty => self.leaf(old_ty, domain),
            };
        }
        Some(self.complete(operation, ty, operands))
    }

    /// Whether `other` takes the same operands and gives the same type.
    fn can_replace(&self, other: &Operation, operation: &Operation, ty: Basic, operands: &[Value]) -> bool {
        let takes = |&operand: &Value| {
            let class = self.machine.basic(operand).class;
            other.takes.class(class, self.has(Feature::MixedSigns)) == class
        };
        let checked =
            if matches!(other.shape, Shape::Shift | Shape::Field | Shape::Ldexp) { 1 } else { operands.len() };
        (other.family, other.shape, other.arity()) == (operation.family, operation.shape, operation.arity())
            && !matches!(other.shape, Shape::Transform | Shape::Cross)
            && self.result_type(other, ty) == ty
            && (!other.is_strict() || self.machine.basic(operands[0]) == ty)
            && operands[..checked].iter().all(takes)
    }

    /// The arms are often what the condition compares, or close to it.
    fn select_operands(&mut self, operation: &'static Operation, wish: Wish) -> Values {
        let ty = wish.ty;
        let condition_type =
            if self.swarm.spirv_minor >= 4 && self.random.percent(30) { Basic::BOOL } else { ty.booleans() };
        let start = self.theme.start.take();
        self.theme.compared = (ty.class != Class::Bool && self.random.percent(80)).then_some(ty);
        let condition = if self.random.percent(5) {
            self.constant(condition_type, Domain::Any, None)
        } else {
            let depth = self.pick(&[0, 1, 1, 1, 1, 2, 2]);
            self.expression(Wish { ty: condition_type, depth, user: Some(operation), is_loose: false, ..wish })
        };
        self.theme.start = start;
        let compared = self.recipes.get(&condition).map_or(&[][..], |recipe| &recipe.operands);
        let mut compared: Values = compared.iter().copied().filter(|&it| self.machine.ty(it) == ty.into()).collect();
        self.random.shuffle(&mut compared);
        let arm = Wish { depth: wish.depth - 1, user: Some(operation), is_loose: false, ..wish };
        let mut arms = match (self.random.below(10), &compared[..]) {
            (0..3, &[a, b]) => [a, b],
            (0..6, &[a, ..]) if !self.machine.code.is_constant(a) => [a, self.opposite_or_derived(a)],
            (6 | 7, _) if start.is_none() && ty.class != Class::Bool => self.constant_arms(ty),
            _ => {
                let first = self.expression(arm);
                [first, self.companion(arm, first)]
            }
        };
        self.random.shuffle(&mut arms);
        Values::from_slice(&[condition, arms[0], arms[1]])
    }

    fn opposite_or_derived(&mut self, value: Value) -> Value {
        let ty = self.machine.basic(value);
        let negates = |it: &&Operation| it.family == Family::Negation && self.result_type(it, ty) == ty;
        match self.swarm.operations.iter().map(|it| it.0).find(negates) {
            Some(negation) if self.random.percent(40) => self.complete(negation, ty, Values::from_slice(&[value])),
            _ => self.derived(value),
        }
    }

    fn constant_arms(&mut self, ty: Basic) -> [Value; 2] {
        match self.random.below(4) {
            0 | 1 => [self.constant(ty, Domain::Any, None), self.constant(ty, Domain::Any, None)],
            _ if ty.is_float() => [self.machine.float(ty, 0.0), self.machine.float(ty, 1.0)],
            choice => [self.machine.constant(ty, 0), self.machine.constant(ty, if choice == 2 { 1 } else { u64::MAX })],
        }
    }

    /// Adds the instruction.
    pub(super) fn complete(&mut self, operation: &'static Operation, ty: Basic, operands: Values) -> Value {
        let mut node = Node::new(operation.operator, &operands);
        node.decoration = self.decoration(operation);
        if operation.shape == Shape::PackedDot {
            node.literals.push(PackedVectorFormat::PackedVectorFormat4x8Bit as u32);
        }
        let value = if operation.shape == Shape::Pair {
            self.half_of_pair(node, ty)
        } else {
            let value = self.instruction(node, ty.into());
            self.recipes.insert(value, Recipe { operation, operands });
            value
        };
        self.remember(value)
    }

    fn half_of_pair(&mut self, node: Node, ty: Basic) -> Value {
        let is_frexp = node.operator == Glsl::FrexpStruct.into();
        let second = if is_frexp { Basic::INT.with_count(ty.count) } else { ty };
        let members = [ty, second].map(|member| Ty::from(member).into());
        let pair_type = self.machine.code.types.intern(Aggregate::Struct(members.into()));
        let pair = self.machine.emit(node, pair_type);
        let wanted = u32::from(!is_frexp && self.random.percent(70));
        if is_frexp || self.random.percent(40) {
            let other = self.extract(pair, &[1 - wanted]);
            self.observe(other);
        }
        self.extract(pair, &[wanted])
    }

    fn decoration(&self, operation: &Operation) -> Option<Decoration> {
        use Op::*;
        match operation.operator {
            Operator::Core(IAdd | ISub | IMul | ShiftLeftLogical) if self.uses(Feature::WrapDecorations, 60) => {
                Some(self.pick(&[Decoration::NoSignedWrap, Decoration::NoUnsignedWrap]))
            }
            Operator::Core(SNegate) if self.uses(Feature::WrapDecorations, 40) => Some(Decoration::NoSignedWrap),
            Operator::Core(FAdd | FSub | FMul) if self.uses(Feature::Hints, 8) => Some(Decoration::NoContraction),
            _ => None,
        }
    }

    /// Adds an instruction, or makes it a specialization constant.
    pub(super) fn instruction(&mut self, node: Node, ty: Ty) -> Value {
        let code = &self.machine.code;
        if let Operator::Core(op) = node.operator
            && self.has(Feature::SpecOperations)
            && node.operands.iter().all(|&operand| code.is_constant(operand))
            && ir::is_spec_op_for_shaders(op, self.swarm.spirv_minor >= 4)
            && self.random.percent(80)
        {
            let copy = Node::new(op, &node.operands).with_literals(&node.literals);
            if let Some(value) = self.machine.spec_operation(copy, ty) {
                return value;
            }
        }
        self.machine.emit(node, ty)
    }
}
