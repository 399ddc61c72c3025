//! The scalar instructions that stand for each operation. Recorded sequences fix their order, and which extractions are
//! repeated.

use smallvec::SmallVec;

use crate::ir::{Id, Inst, Module, Op, Type};

/// The longest vector that SPIR-V allows.
const MAX_LANES: u32 = 16;

pub(crate) struct NewInst {
    pub op: Op,
    pub ty: Id,
    pub operands: SmallVec<[u32; 4]>,
}

pub(crate) struct Expansion {
    /// What goes before the instruction. Each has the fresh id at its own index.
    pub(super) helpers: Vec<NewInst>,
    /// What the instruction becomes.
    pub(super) last: NewInst,
}

/// A float, or a vector or matrix of them.
#[derive(Clone, Copy)]
struct Value {
    id: Id,
    ty: Id,
}

type Values = SmallVec<[Value; 4]>;

struct Writer<'a> {
    module: &'a Module,
    fresh_ids: &'a [u32],
    written: Vec<NewInst>,
}

impl Expansion {
    /// `None` unless `inst` is linear algebra on floats. With too few `fresh_ids`, only the count is of use.
    pub(super) fn of(module: &Module, inst: Inst, fresh_ids: &[u32]) -> Option<Expansion> {
        let value = |index| {
            let id = module.operand(inst, index);
            module.type_of(id).filter(|&ty| is_made_of_floats(module, ty)).map(|ty| Value { id, ty })
        };
        let (a, ty) = (value(0)?, Some(module.result_type(inst)).filter(|&ty| is_made_of_floats(module, ty))?);
        let mut writer = Writer { module, fresh_ids, written: Vec::new() };
        match module.op(inst) {
            Op::Transpose => writer.transpose(ty, a),
            Op::VectorTimesScalar | Op::MatrixTimesScalar => writer.scale(a, value(1)?),
            Op::VectorTimesMatrix => writer.vector_times_matrix(ty, a, value(1)?),
            Op::MatrixTimesVector => writer.matrix_times_vector(ty, a, value(1)?),
            Op::MatrixTimesMatrix => writer.matrix_times_matrix(ty, a, value(1)?),
            Op::OuterProduct => writer.outer_product(ty, a, value(1)?),
            Op::Dot => {
                let b = value(1)?;
                writer.sum_of_products(a.ty, |writer, k| Some([writer.extract(a, k)?, writer.extract(b, k)?]))
            }
            _ => None,
        }?;
        Some(Expansion { last: writer.written.pop()?, helpers: writer.written })
    }
}

fn is_made_of_floats(module: &Module, ty: Id) -> bool {
    let (column, columns) = if let Type::Matrix { column, count } = module.ty(ty) { (column, count) } else { (ty, 1) };
    let (component, rows) = module.lanes(column);
    matches!(module.ty(component), Type::Float { .. }) && rows.max(columns) <= MAX_LANES
}

/// Its methods give `None` where the operands' shapes do not fit.
impl Writer<'_> {
    fn write(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item = u32>) -> Value {
        let id = self.fresh_ids.get(self.written.len()).map_or(Id::NONE, Id::from);
        self.written.push(NewInst { op, ty, operands: operands.into_iter().collect() });
        Value { id, ty }
    }

    fn extract(&mut self, from: Value, index: u32) -> Option<Value> {
        Some(self.write(Op::CompositeExtract, self.module.element_type(from.ty, index)?, [from.id.0, index]))
    }

    fn binary(&mut self, op: Op, [a, b]: [Value; 2]) -> Value {
        self.write(op, a.ty, [a.id.0, b.id.0])
    }

    /// One value for each element of the type `shape`.
    fn each(&mut self, shape: Id, mut make: impl FnMut(&mut Self, u32) -> Option<Value>) -> Option<Values> {
        (0..self.module.element_count(shape)?).map(|index| make(self, index)).collect()
    }

    fn elements(&mut self, of: Value) -> Option<Values> {
        self.each(of.ty, |writer, index| writer.extract(of, index))
    }

    fn construct(&mut self, ty: Id, element: impl FnMut(&mut Self, u32) -> Option<Value>) -> Option<Value> {
        let elements = self.each(ty, element)?;
        Some(self.write(Op::CompositeConstruct, ty, elements.iter().map(|element| element.id.0)))
    }

    /// Multiplies the `factors` for each element of the type `shape`, then adds the products up.
    fn sum_of_products(
        &mut self,
        shape: Id,
        mut factors: impl FnMut(&mut Self, u32) -> Option<[Value; 2]>,
    ) -> Option<Value> {
        let products = self.each(shape, |writer, k| factors(writer, k).map(|pair| writer.binary(Op::FMul, pair)))?;
        let (&first_two, rest) = products.split_first_chunk()?;
        let start = self.binary(Op::FAdd, first_two);
        Some(rest.iter().fold(start, |sum, &product| self.binary(Op::FAdd, [product, sum])))
    }

    /// Row `row` of column `column`, through an extraction of its own.
    fn entry(&mut self, matrix: Value, column: u32, row: u32) -> Option<Value> {
        let column = self.extract(matrix, column)?;
        self.extract(column, row)
    }

    fn transpose(&mut self, ty: Id, matrix: Value) -> Option<Value> {
        let column_type = self.module.element_type(ty, 0)?;
        self.construct(ty, |writer, i| writer.construct(column_type, |writer, j| writer.entry(matrix, j, i)))
    }

    /// Recurses once for a matrix's columns, and once for a vector's components.
    fn scale(&mut self, value: Value, factor: Value) -> Option<Value> {
        if !self.module.is_composite(value.ty) {
            return Some(self.binary(Op::FMul, [value, factor]));
        }
        self.construct(value.ty, |writer, index| {
            writer.extract(value, index).and_then(|element| writer.scale(element, factor))
        })
    }

    fn vector_times_matrix(&mut self, ty: Id, vector: Value, matrix: Value) -> Option<Value> {
        let components = self.elements(vector)?;
        self.construct(ty, |writer, i| {
            let column = writer.extract(matrix, i)?;
            writer.sum_of_products(vector.ty, |writer, k| Some([components[k as usize], writer.extract(column, k)?]))
        })
    }

    fn matrix_times_vector(&mut self, ty: Id, matrix: Value, vector: Value) -> Option<Value> {
        let (columns, components) = (self.elements(matrix)?, self.elements(vector)?);
        self.construct(ty, |writer, row| {
            writer.sum_of_products(vector.ty, |writer, k| {
                Some([writer.extract(*columns.get(k as usize)?, row)?, components[k as usize]])
            })
        })
    }

    fn matrix_times_matrix(&mut self, ty: Id, left: Value, right: Value) -> Option<Value> {
        let column_type = self.module.element_type(ty, 0)?;
        self.construct(ty, |writer, i| {
            let column = writer.extract(right, i)?;
            writer.construct(column_type, |writer, row| {
                writer.sum_of_products(column.ty, |writer, k| {
                    Some([writer.entry(left, k, row)?, writer.extract(column, k)?])
                })
            })
        })
    }

    fn outer_product(&mut self, ty: Id, column: Value, row: Value) -> Option<Value> {
        self.construct(ty, |writer, i| {
            let factor = writer.extract(row, i)?;
            writer.construct(column.ty, |writer, j| {
                writer.extract(column, j).map(|other| writer.binary(Op::FMul, [factor, other]))
            })
        })
    }
}
