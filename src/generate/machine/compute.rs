//! Applies the rules of `arithmetic` to each row. A result that they do not determine is a failure.

use smallvec::SmallVec;
use spirv::{Decoration, Op};

use super::state::Machine;
use crate::arithmetic::{Floats, Glsl, Kind, Operation, Operator, Value as Number, integer, packing};
use crate::generate::cells::{self, Column, Lanes, ROWS, Rows};
use crate::generate::code::{Columns, Node, Value};
use crate::generate::types::Ty;

/// The leaves of a vector or a matrix in one row.
type Numbers = SmallVec<[Number; 16]>;

/// Whether the number is determined and, if it is a float, zero or normal.
#[inline]
fn is_proper(number: Number, kind: Kind) -> bool {
    match (number, kind) {
        (Number::Bits(bits), Kind::Float(format)) => {
            let magnitude = format.decode(bits).abs();
            magnitude == 0.0 || (format.least_normal()..=format.greatest()).contains(&magnitude)
        }
        (Number::Bits(_) | Number::Exact { .. }, _) => true,
        _ => false,
    }
}

/// The sum of the products of the bytes of two words. With an accumulator, adding that saturates.
fn packed_dot(op: Op, [a, b, accumulator]: [Option<u64>; 3]) -> Number {
    let is_signed = !matches!(op, Op::UDot | Op::UDotAccSat);
    let number = |word: Option<u64>, shift: u32, width: u32, is_signed: bool| {
        let bits = word.unwrap_or(0) >> shift & integer::mask(width);
        if is_signed { integer::signed(bits, width) } else { bits.cast_signed() }
    };
    let product = |shift| number(a, shift, 8, is_signed) * number(b, shift, 8, matches!(op, Op::SDot | Op::SDotAccSat));
    let sum = [0, 8, 16, 24].map(product).iter().sum::<i64>() + number(accumulator, 0, 32, is_signed);
    let sum = if is_signed { sum.clamp(i32::MIN.into(), i32::MAX.into()) } else { sum.min(u32::MAX.into()) };
    Number::Bits(sum.cast_unsigned() & integer::mask(32))
}

impl Machine<'_> {
    /// Runs an instruction that has a result and leaves memory alone, and returns the rows that fail.
    pub(super) fn compute(&mut self, node: &Node) -> Rows {
        use {Glsl::*, Op::*};
        let result = node.result.expect("it has a result");
        match node.operator {
            Operator::Core(CopyObject) => {
                self.copy_value(result, node.operands[0], self.active);
                0
            }
            Operator::Core(Select) => self.select(node, result),
            Operator::Core(VectorExtractDynamic | VectorInsertDynamic) => self.dynamic_component(node, result),
            Operator::Core(Bitcast) => self.bitcast(node, result),
            Operator::Core(op @ (Any | All)) => self.by_row(node, result, |[vector, ..], out| {
                let set = vector.iter().filter(|&&component| component == true.into()).count();
                out[0] = (if op == Any { set > 0 } else { set == vector.len() }).into();
            }),
            Operator::Core(op @ (Dot | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix | OuterProduct)) => {
                self.product(op, node, result)
            }
            Operator::Core(op @ (SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat)) => {
                self.by_row(node, result, |operands, out| {
                    out[0] = packed_dot(op, operands.map(|it| it.first()?.bits()))
                })
            }
            Operator::Glsl(op @ (Cross | FaceForward | Reflect)) => {
                let floats = Floats::from(self.basic(result).format());
                self.by_row(node, result, |operands, out| floats.geometric(op, operands, out))
            }
            Operator::Glsl(PackHalf2x16) => {
                self.by_row(node, result, |[a, ..], out| out[0] = packing::pack(PackHalf2x16, a))
            }
            Operator::Glsl(UnpackHalf2x16) => self.by_row(node, result, |[a, ..], out| {
                (0..).zip(out).for_each(|(index, slot)| *slot = packing::unpack(UnpackHalf2x16, a[0], index));
            }),
            _ => self.by_component(node, result),
        }
    }

    pub(super) fn copy_value(&mut self, to: Value, from: Value, rows: Rows) {
        if self.code[from].pointer.is_some() {
            return self.cells.set_bits(self.code[to].columns[0], &self.addresses(from), rows);
        }
        for (&to, &from) in self.code[to].columns.iter().zip(&self.code[from].columns) {
            self.cells.copy(to, from, rows);
        }
    }

    /// A scalar operand stands for each component.
    fn column_of(&self, value: Value, leaf: usize) -> Column {
        let columns = &self.code[value].columns;
        columns[if columns.len() == 1 { 0 } else { leaf }]
    }

    fn by_component(&mut self, node: &Node, result: Value) -> Rows {
        let (ty, operand) = (self.ty(result), self.basic(node.operands[0]).kind());
        let halves = if node.operator.has_two_results() { 2 } else { 1 };
        let mut failing = 0;
        for half in 0..halves {
            let (part, start) = if halves == 2 { self.code.types.part(ty, half) } else { (ty, 0) };
            let (Ty::Basic(basic) | Ty::Matrix(basic, _)) = part else { unreachable!("arithmetic on an aggregate") };
            let mut operation = Operation::new(node.operator, operand, basic.kind()).expect("it works on components");
            operation.second = half == 1;
            operation.no_signed_wrap = node.decoration == Some(Decoration::NoSignedWrap);
            operation.no_unsigned_wrap = node.decoration == Some(Decoration::NoUnsignedWrap);
            operation.floats.precise = node.decoration == Some(Decoration::NoContraction);
            for leaf in 0..self.code.types.leaves(part) {
                let sources: Columns = node.operands.iter().map(|&operand| self.column_of(operand, leaf)).collect();
                let target = self.code[result].columns[start + leaf];
                failing |= match (operand, operation.result) {
                    (Kind::Float(_), _) | (_, Kind::Float(_)) => {
                        self.on_numbers(&operation, node.may_round, &sources, target)
                    }
                    _ => self.on_bits(&operation, &sources, target),
                };
            }
        }
        failing
    }

    fn on_bits(&mut self, operation: &Operation, sources: &[Column], target: Column) -> Rows {
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| self.cells.bits(*sources.get(index).unwrap_or(&sources[0])));
        let mut lanes: Lanes = [0; ROWS];
        let (width, mask) = (operation.operand.width(), integer::mask(operation.result.width()));
        let is_plain = !(operation.second || operation.no_signed_wrap || operation.no_unsigned_wrap);
        // A loop for each common operator spares the choice in each row.
        macro_rules! by_operator {
            ($($op:ident)*) => {
                match operation.operator {
                    $(Operator::Core(Op::$op) if is_plain => cells::filter_densely(self.active, |row| {
                        let bits = integer::apply(Operator::Core(Op::$op), width, [a[row], b[row], 0, 0]);
                        bits.map(|bits| lanes[row] = bits & mask).is_err()
                    }),)*
                    _ => cells::filter(self.active, |row| {
                        operation.on_bits([a[row], b[row], c[row], d[row]]).map(|bits| lanes[row] = bits).is_err()
                    }),
                }
            };
        }
        let failing = by_operator!(
            IAdd ISub IMul SNegate Not UDiv SDiv UMod BitwiseAnd BitwiseOr BitwiseXor ShiftLeftLogical ShiftRightLogical
            ShiftRightArithmetic UConvert SConvert LogicalNot LogicalAnd LogicalOr IEqual INotEqual ULessThan SLessThan
            UGreaterThan SGreaterThan ULessThanEqual SLessThanEqual UGreaterThanEqual SGreaterThanEqual
        );
        self.cells.set_bits(target, &lanes, self.active);
        failing
    }

    fn on_numbers(&mut self, operation: &Operation, may_round: bool, sources: &[Column], target: Column) -> Rows {
        let mut operands = [Number::Bits(0); 3];
        cells::filter(self.active, |row| {
            operands.iter_mut().zip(sources).for_each(|(slot, &source)| *slot = self.cells.get(source, row));
            let will_do =
                |&it: &Number| is_proper(it, operation.result) || may_round && matches!(it, Number::Range { .. });
            let number = operation.apply(&operands[..sources.len()]).ok().filter(will_do);
            number.map(|number| self.cells.set(target, row, number)).is_none()
        })
    }

    /// For an instruction that mixes components. `apply` gets the leaves of the operands, and sets the result's.
    fn by_row(&mut self, node: &Node, result: Value, apply: impl Fn([&[Number]; 3], &mut [Number])) -> Rows {
        let (kind, targets) = (self.basic(result).kind(), &self.code[result].columns);
        let mut operands: [Numbers; 3] = Default::default();
        let mut out = Numbers::from_elem(Number::Bits(0), targets.len());
        cells::filter(self.active, |row| {
            for (leaves, &operand) in operands.iter_mut().zip(&node.operands) {
                leaves.clear();
                self.code[operand].columns.iter().for_each(|&column| leaves.push(self.cells.get(column, row)));
            }
            apply([&operands[0], &operands[1], &operands[2]], &mut out);
            targets.iter().zip(&out).for_each(|(&target, &number)| self.cells.set(target, row, number));
            !out.iter().all(|&number| is_proper(number, kind))
        })
    }

    /// Every product is one of matrices: the left has `height` rows, and the right has `inner`.
    fn product(&mut self, op: Op, node: &Node, result: Value) -> Rows {
        let left = self.basic(node.operands[0]);
        let height = if matches!(op, Op::Dot | Op::VectorTimesMatrix) { 1 } else { usize::from(left.count) };
        let floats = Floats::from(left.format());
        self.by_row(node, result, |[a, b, _], out| {
            let inner = a.len() / height;
            for (index, slot) in out.iter_mut().enumerate() {
                let (column, row) = (index / height, index % height);
                *slot = floats.dot((0..inner).map(|k| (a[k * height + row], b[column * inner + k])));
            }
        })
    }

    fn bitcast(&mut self, node: &Node, result: Value) -> Rows {
        let (from, to) = (self.basic(node.operands[0]), self.basic(result));
        if from.kind() == to.kind() {
            self.copy_value(result, node.operands[0], self.active);
            return 0;
        }
        let zeros = self.rows_with_float_zero(node.operands[0]);
        zeros | self.by_row(node, result, |[a, ..], out| packing::recast(a, from.kind(), out, to.kind()))
    }

    /// The sign of a zero is open, so its bits are not determined.
    pub(super) fn rows_with_float_zero(&self, value: Value) -> Rows {
        let (mut columns, mut rows) = (self.code[value].columns.iter(), 0);
        self.code.types.for_each_leaf(self.ty(value), &mut |leaf| {
            if let Some(&column) = columns.next().filter(|_| leaf.is_float()) {
                rows |=
                    cells::filter(self.active, |row| self.cells.get(column, row).number(leaf.format()) == Some(0.0));
            }
        });
        rows
    }

    fn select(&mut self, node: &Node, result: Value) -> Rows {
        if self.code[node.operands[0]].columns.len() == 1 {
            let chosen = self.rows_where(node.operands[0]);
            self.copy_value(result, node.operands[1], chosen);
            self.copy_value(result, node.operands[2], self.active & !chosen);
            return 0;
        }
        for (leaf, &target) in self.code[result].columns.iter().enumerate() {
            let condition = self.cells.bits(self.column_of(node.operands[0], leaf));
            let chosen = cells::filter_densely(self.active, |row| condition[row] != 0);
            self.cells.copy(target, self.code[node.operands[1]].columns[leaf], chosen);
            self.cells.copy(target, self.code[node.operands[2]].columns[leaf], self.active & !chosen);
        }
        0
    }

    fn dynamic_component(&mut self, node: &Node, result: Value) -> Rows {
        let (vector, targets) = (&self.code[node.operands[0]].columns, &self.code[result].columns);
        let index = self.code[node.operands[node.operands.len() - 1]].columns[0];
        let mut failing = self.active;
        for (leaf, &source) in vector.iter().enumerate() {
            let lanes = self.cells.bits(index);
            let chosen = cells::filter(self.active, |row| lanes[row] == leaf as u64);
            failing &= !chosen;
            if let [_, component, _] = node.operands[..] {
                self.cells.copy(targets[leaf], source, self.active & !chosen);
                self.cells.copy(targets[leaf], self.code[component].columns[0], chosen);
            } else {
                self.cells.copy(targets[0], source, chosen);
            }
        }
        failing
    }
}
