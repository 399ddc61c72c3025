//! Matrices and their products.

use spirv::Op;

use super::expressions::Wish;
use super::state::Builder;
use crate::generate::code::{Value, Values};
use crate::generate::operations::{OPERATIONS, Operation, Shape};
use crate::generate::types::{Basic, Class, Ty};

impl Builder<'_> {
    pub(super) fn matrix_statement(&mut self) {
        self.theme.is_constant = self.random.percent(self.swarm.all_constant_odds);
        let (column, depth) =
            (self.scalar_of(Class::Float).with_count(self.pick(&[2, 2, 2, 3, 4])), self.pick(&[1, 2]));
        let product = self.random.pick_from(OPERATIONS.iter().filter(|it| it.shape == Shape::Transform));
        let value = match product.filter(|_| self.random.coin()) {
            Some(product) => self.apply(product, Wish::new(column, depth)),
            None => self.matrix(column, self.dimension(column.count), depth - 1),
        };
        self.theme.is_constant = false;
        self.observe(value);
    }

    /// Mostly the `other` one, since only in a square matrix can rows be mistaken for columns.
    fn dimension(&self, other: u8) -> u8 {
        if self.random.percent(60) { other } else { self.pick(&[2, 2, 3, 4]) }
    }

    pub(super) fn matrix(&mut self, column: Basic, count: u8, depth: u32) -> Value {
        let (ty, row, inner) = (Ty::Matrix(column, count), column.with_count(count), self.dimension(count));
        let (op, first, second) = match self.random.below(5) {
            0 => (Op::Transpose, Ty::Matrix(row, column.count), None),
            1 => (Op::MatrixTimesScalar, ty, Some(column.scalar().into())),
            2 => (Op::OuterProduct, column.into(), Some(row.into())),
            _ => (Op::MatrixTimesMatrix, Ty::Matrix(column, inner), Some(Ty::Matrix(column.with_count(inner), count))),
        };
        let mut operands = Values::from_slice(&[self.value(first, depth)]);
        operands.extend(second.map(|second| self.value(second, 0)));
        self.machine.op(op, ty, &operands)
    }

    /// A matrix and a vector whose product is of type `ty`.
    pub(super) fn transform_operands(&mut self, operation: &Operation, ty: Basic, depth: u32) -> Values {
        let vector = ty.with_count(self.dimension(ty.count));
        let types = match operation.is(Op::MatrixTimesVector) {
            true => [Ty::Matrix(ty, vector.count), vector.into()],
            false => [vector.into(), Ty::Matrix(vector, ty.count)],
        };
        let deep = self.random.below(2);
        (0..2).map(|position| self.value(types[position], if position == deep { depth - 1 } else { 0 })).collect()
    }
}
