//! Vectors, matrices, arrays and structs: built, changed and taken apart along paths that overlap.

use spirv::Op;

use super::expressions::Wish;
use super::state::Builder;
use crate::generate::code::{Literals, Node, Value, Values};
use crate::generate::features::Feature;
use crate::generate::numbers::Domain;
use crate::generate::types::{Aggregate, Basic, Ty};

/// A type with more leaves is not put into another.
const MAX_PART_LEAVES: usize = 6;

impl Builder<'_> {
    /// A type that holds `part` at least once, or `part` if the features give none.
    pub(super) fn container_of(&mut self, part: Ty) -> Ty {
        let is_scalar = self.machine.code.types.parts(part) == 0;
        let column = part.basic().filter(|basic| basic.is_float() && basic.count > 1);
        let weights = [
            (Feature::Vectors, is_scalar, 5),
            (Feature::Matrices, column.is_some(), 8),
            (Feature::Arrays, true, 3),
            (Feature::Structs, true, 3),
        ];
        let weights = weights.map(|(feature, fits, weight)| if fits && self.has(feature) { weight } else { 0 });
        let length = self.pick(&[2, 2, 3, 3, 4, 4]);
        let aggregate = match (self.random.weighted(weights.into_iter()), part) {
            (Some(0), Ty::Basic(scalar)) => return scalar.with_count(length).into(),
            (Some(1), Ty::Basic(column)) => return Ty::Matrix(column, length),
            (Some(2), _) => {
                let length = if is_scalar && self.random.percent(15) { self.pick(&[1, 5, 8]) } else { length.into() };
                Aggregate::Array { element: part, length: Some(length), stride: None }
            }
            (Some(_), _) => {
                let mut members = vec![part; self.pick(&[1, 2, 2, 3])];
                if self.random.coin() {
                    members.insert(self.random.below(members.len() + 1), self.basic_type().into());
                }
                Aggregate::Struct(members.into_iter().map(Into::into).collect())
            }
            (None, _) => return part,
        };
        let ty = self.machine.code.types.intern(aggregate);
        self.aggregates.push(ty);
        ty
    }

    /// A type with `part` one to three levels down.
    fn nest_of(&mut self, part: Ty) -> Ty {
        let mut ty = self.container_of(part);
        for odds in [50, 25] {
            if self.random.percent(odds) && self.machine.code.types.leaves(ty) <= MAX_PART_LEAVES {
                ty = self.container_of(ty);
            }
        }
        ty
    }

    /// A composite type if the features give one, and often one that the program has already.
    pub(super) fn composite_type(&mut self) -> Ty {
        let known = self.random.pick(&self.aggregates).filter(|_| self.random.percent(35));
        known.unwrap_or_else(|| self.nest_of(self.basic_type().into()))
    }

    /// A path to a part of type `wanted`, which `ty` holds.
    fn path_to(&self, mut ty: Ty, wanted: Ty) -> Literals {
        let (types, mut path) = (&self.machine.code.types, Literals::new());
        while ty != wanted {
            let indices = (0..types.parts(ty)).filter(|&index| types.holds(types.part(ty, index).0, wanted));
            path.push(self.random.pick_from(indices).expect("some part holds it"));
            ty = types.part(ty, path[path.len() - 1]).0;
        }
        path
    }

    /// A path into a composite. It follows the last path for a while, so that the two parts are the same, are
    /// neighbours, or hold one another.
    pub(super) fn path(&mut self, mut ty: Ty) -> Literals {
        let (types, mut path) = (&self.machine.code.types, Literals::new());
        while types.parts(ty) > 0 && (path.is_empty() || self.random.percent(75)) {
            let earlier = self.theme.path.get(path.len()).filter(|&&index| index < types.parts(ty));
            let index = earlier.copied().filter(|_| self.random.percent(55));
            path.push(index.unwrap_or_else(|| self.random.range(0..=types.parts(ty) - 1)));
            ty = types.part(ty, path[path.len() - 1]).0;
        }
        self.theme.path = path.clone();
        path
    }

    pub(super) fn extract(&mut self, composite: Value, path: &[u32]) -> Value {
        let (ty, _) = self.machine.code.types.follow(self.machine.ty(composite), path);
        self.instruction(Node::new(Op::CompositeExtract, &[composite]).with_literals(path), ty)
    }

    fn insert(&mut self, composite: Value, path: &[u32], part: Value) -> Value {
        self.instruction(
            Node::new(Op::CompositeInsert, &[part, composite]).with_literals(path),
            self.machine.ty(composite),
        )
    }

    /// A value of any type, at the end of a chain of about `depth` operations.
    pub(super) fn value(&mut self, ty: Ty, depth: u32) -> Value {
        match ty {
            Ty::Basic(basic) if depth == 0 && self.random.percent(25) => self.constant(basic, Domain::Any, None),
            Ty::Basic(basic) if depth == 0 || basic.count == 1 || self.random.percent(25) => {
                self.expression(Wish::new(basic, depth))
            }
            _ if depth > 0 => self.assembly(ty, depth),
            _ => {
                let is_fit = |value: Value| self.data_type(value) == Some(ty);
                match self.random.find(&self.scope, self.scope.len(), is_fit).filter(|_| self.random.percent(60)) {
                    Some(value) if !self.theme.is_constant => value,
                    _ if self.theme.is_constant || self.random.percent(45) => self.any_constant(ty),
                    _ => self.construction(ty, 0),
                }
            }
        }
    }

    /// Takes a part out of a composite that is built for the purpose.
    pub(super) fn extraction(&mut self, ty: Ty, depth: u32) -> Value {
        let container = self.nest_of(ty);
        if container == ty {
            return self.value(ty, 0);
        }
        let path = self.path_to(container, ty);
        self.theme.path = path.clone();
        let mut whole = match container {
            Ty::Basic(vector) if self.uses(Feature::DynamicIndices, 8) => self.dynamic_insertion(vector, depth - 1),
            Ty::Basic(vector) if self.random.percent(15) => self.expression(Wish::new(vector, depth)),
            _ => self.value(container, depth - u32::from(self.random.percent(30))),
        };
        let mut rest = &path[..];
        if rest.len() > 1 && self.random.percent(35) {
            (whole, rest) = (self.extract(whole, &rest[..1]), &rest[1..]);
        }
        let part = match self.machine.ty(whole) {
            Ty::Basic(vector) if self.uses(Feature::DynamicIndices, 25) => {
                let index = self.component_index(vector);
                self.machine.op(Op::VectorExtractDynamic, ty, &[whole, index])
            }
            _ => self.extract(whole, rest),
        };
        self.remember(part)
    }

    fn dynamic_insertion(&mut self, vector: Basic, depth: u32) -> Value {
        let (whole, part) = (self.value(vector.into(), depth), self.value(vector.scalar().into(), 0));
        let index = self.component_index(vector);
        self.machine.op(Op::VectorInsertDynamic, vector, &[whole, part, index])
    }

    fn component_index(&mut self, vector: Basic) -> Value {
        match self.random.percent(35) {
            true => self.index(self.random.range(0..=u32::from(vector.count) - 1)),
            false => self.dynamic_index(vector.count.into()),
        }
    }

    /// A composite, from an instruction that puts one together.
    pub(super) fn assembly(&mut self, ty: Ty, depth: u32) -> Value {
        let depth = depth - 1;
        let value = match (self.random.below(20), ty) {
            (0..7, Ty::Basic(vector)) => self.shuffle(vector, depth),
            (7, Ty::Basic(vector)) if self.has(Feature::DynamicIndices) => self.dynamic_insertion(vector, depth),
            (0..12, Ty::Matrix(column, count)) => self.matrix(column, count, depth),
            (0 | 1, _) if self.swarm.spirv_minor >= 4 => {
                let condition = self.expression(Wish::new(Basic::BOOL, 1));
                let arms = [self.value(ty, depth), self.value(ty, 0)];
                self.machine.op(Op::Select, ty, &[condition, arms[0], arms[1]])
            }
            (2 | 8, _) if self.machine.code.types.leaves(ty) <= MAX_PART_LEAVES && depth > 0 => {
                self.extraction(ty, depth)
            }
            (9 | 10, _) => self.rebuilt(ty, depth),
            (11, _) => self.filled(ty, depth),
            (12..15, _) => self.construction(ty, depth),
            _ => {
                let whole = self.value(ty, depth);
                let path = self.path(ty);
                let (part_type, _) = self.machine.code.types.follow(ty, &path);
                let part = self.value(part_type, self.random.percent(25).into());
                self.theme.path = path.clone();
                self.insert(whole, &path, part)
            }
        };
        self.remember(value)
    }

    /// A vector may be made of smaller vectors too.
    fn construction(&mut self, ty: Ty, depth: u32) -> Value {
        let (count, mut parts) = (self.machine.code.types.parts(ty), Values::new());
        let (deep, mut index) = (self.random.range(0..=count - 1), 0);
        while index < count {
            let (mut part, mut taken) = (self.machine.code.types.part(ty, index).0, 1);
            if let Ty::Basic(vector) = ty
                && self.random.percent(40)
            {
                taken = self.random.range(1..=(count - index).min(count - 1));
                part = vector.with_count(taken as u8).into();
            }
            parts.push(self.value(part, if (index..index + taken).contains(&deep) { depth } else { 0 }));
            index += taken;
        }
        self.machine.op(Op::CompositeConstruct, ty, &parts)
    }

    /// Takes a composite apart and puts it together again, quite or nearly as it was.
    fn rebuilt(&mut self, ty: Ty, depth: u32) -> Value {
        let source_type = match ty {
            Ty::Basic(vector) if self.random.percent(30) => {
                vector.with_count(self.random.range(vector.count.into()..=4) as u8).into()
            }
            _ => ty,
        };
        let (source, count) = (self.value(source_type, depth), self.machine.code.types.parts(ty));
        let odd = self.random.range(0..=count);
        let mut parts = Values::new();
        for index in 0..count {
            let types = &self.machine.code.types;
            let alike = (0..count).filter(|&other| types.part(ty, other).0 == types.part(ty, index).0);
            let (source, index) = match self.random.pick_from(alike) {
                Some(other) if index == odd && self.random.coin() => (source, other),
                _ if index == odd => (self.value(source_type, 0), index),
                _ => (source, index),
            };
            parts.push(self.extract(source, &[index]));
        }
        self.machine.op(Op::CompositeConstruct, ty, &parts)
    }

    /// Inserts every part in turn, or all but one.
    fn filled(&mut self, ty: Ty, depth: u32) -> Value {
        let mut indices: Vec<u32> = (0..self.machine.code.types.parts(ty)).collect();
        if self.random.coin() {
            self.random.shuffle(&mut indices);
        }
        let mut whole = if self.uses(Feature::Undef, 60) {
            self.undef(ty)
        } else {
            if self.random.coin() {
                let last = indices.len() - 1;
                indices[last] = indices[0];
            }
            self.value(ty, depth)
        };
        for index in indices {
            let part = self.value(self.machine.code.types.part(ty, index).0, 0);
            whole = self.insert(whole, &[index], part);
        }
        whole
    }

    fn shuffle(&mut self, ty: Basic, depth: u32) -> Value {
        let [first, second] =
            [(); 2].map(|()| if self.random.coin() { ty } else { ty.with_count(self.pick(&[2, 3, 4])) });
        let mut sources = [self.value(first.into(), depth); 2];
        let is_undefined = self.uses(Feature::Undef, 25);
        sources[1] = match self.random.below(4) {
            _ if is_undefined => self.undef(second.into()),
            0 => sources[0],
            1 => self.value(second.into(), depth.min(1)),
            _ => self.value(second.into(), 0),
        };
        let is_swapped = self.random.coin();
        if is_swapped {
            sources.swap(0, 1);
        }
        let [low, high] = sources.map(|source| u32::from(self.machine.basic(source).count));
        let defined = match (is_undefined, is_swapped) {
            (false, _) => 0..=low + high - 1,
            (true, false) => 0..=low - 1,
            (true, true) => low..=low + high - 1,
        };
        let keeps_order = self.random.percent(25);
        let component = |index| match keeps_order && defined.contains(&index) && self.random.percent(80) {
            true => index,
            false => self.random.range(defined.clone()),
        };
        let mut components: Literals = (0..ty.count.into()).map(component).collect();
        if !self.uses(Feature::Undef, 25) {
            return self.instruction(Node::new(Op::VectorShuffle, &sources).with_literals(&components), ty.into());
        }
        // The component that it leaves undefined is replaced at once.
        let hole = self.random.below(components.len());
        components[hole] = u32::MAX;
        let shuffled = self.machine.emit(Node::new(Op::VectorShuffle, &sources).with_literals(&components), ty);
        let filling = self.value(ty.into(), 0);
        let patch = |index| if index == hole { index + components.len() } else { index } as u32;
        let components: Literals = (0..components.len()).map(patch).collect();
        self.machine.emit(Node::new(Op::VectorShuffle, &[shuffled, filling]).with_literals(&components), ty)
    }
}
