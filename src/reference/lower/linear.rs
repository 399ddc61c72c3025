//! Products of vectors and matrices, and the other operations that mix components.

use super::lowerer::Lowerer;
use super::types::{Lowered, ensure};
use crate::arithmetic::{Glsl, Kind, Operation};
use crate::ir::{Id, Op};
use crate::reference::code::instr::{Pure, Regs, Vector, VectorAction};

impl Lowerer<'_> {
    /// Says whether `op` is of this family.
    pub fn linear(&mut self, op: Op, operands: &[u32]) -> Lowered<bool> {
        use Op::*;
        match (op, operands) {
            (Dot | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix | OuterProduct, [a, b]) => {
                self.product(op, a.into(), b.into())?;
            }
            (SDot | UDot | SUDot, [a, b, ..]) => self.integer_dot([op != UDot, op == SDot], [a, b], None)?,
            (SDotAccSat | UDotAccSat | SUDotAccSat, [a, b, start, ..]) => {
                self.integer_dot([op != UDotAccSat, op == SDotAccSat], [a, b], Some(start.into()))?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Each is a product of two matrices, if a vector counts as a row or as a column.
    fn product(&mut self, op: Op, left: Id, right: Id) -> Lowered {
        let a = self.input(left)?;
        let (b, result) = (if left == right { a } else { self.input(right)? }, self.result()?);
        let floats = self.floats(self.kind(result)?)?;
        let turned = |(columns, rows), is_row| if is_row { (rows, columns) } else { (columns, rows) };
        let (len, rows) = turned(self.dimensions(a.ty), matches!(op, Op::Dot | Op::VectorTimesMatrix));
        let (columns, depth) = turned(self.dimensions(b.ty), op == Op::OuterProduct);
        let sizes = [a.regs.len, b.regs.len, result.regs.len];
        let fits = len == depth && len <= 16 && rows <= 16 && sizes == [len * rows, columns * len, columns * rows];
        ensure(fits, "the sizes do not match")?;
        for (index, to) in (0..).zip(result.regs.iter()) {
            let (a, b) = ((a.regs.first + index % rows, rows as u8), (b.regs.first + index / rows * len, 1));
            self.pure(Pure::Dot { floats, len: len as u8, to, a, b });
        }
        Ok(())
    }

    fn integer_dot(&mut self, are_signed: [bool; 2], ids: [&u32; 2], start: Option<Id>) -> Lowered {
        let result = self.result()?;
        let (width, to) = (self.integer_width(result)?, result.regs.first);
        let a = self.extended(ids[0].into(), are_signed[0], width)?;
        let b = self.extended(ids[1].into(), are_signed[1], width)?;
        ensure(a.len == b.len && result.regs.len == 1, "the sizes do not match")?;
        if let Some(start) = start {
            let action = VectorAction::SaturatingSum { width, is_signed: are_signed[0] };
            let operands = [a, b, self.sized(start, 1)?.regs];
            self.pure(Pure::Vector(Box::new(Vector { action, to: result.regs, operands })));
            return Ok(());
        }
        let zero = self.literal(0)?;
        self.pure(Pure::Move { to, from: zero });
        for (a, b) in a.iter().zip(b.iter()) {
            self.pure(Pure::Integer { op: Op::IMul, widths: [width; 2], to: a, a, b });
            self.pure(Pure::Integer { op: Op::IAdd, widths: [width; 2], to, a: to, b: a });
        }
        Ok(())
    }

    /// The components of a vector, or the bytes of a scalar, each made `width` wide.
    fn extended(&mut self, id: Id, is_signed: bool, width: u8) -> Lowered<Regs> {
        let operand = self.value(id)?;
        let (mut from, mut narrow) = (operand.regs, self.integer_width(operand)?);
        if from.len == 1 {
            from = self.borrow(4)?;
            self.recast(operand.regs, Kind::Int(std::mem::replace(&mut narrow, 8)), from, Kind::Int(8))?;
        }
        let (wide, op) = (self.borrow(from.len)?, if is_signed { Op::SConvert } else { Op::UConvert });
        for (to, a) in wide.iter().zip(from.iter()) {
            self.pure(Pure::Integer { op, widths: [narrow, width], to, a, b: a });
        }
        Ok(wide)
    }

    /// A function of GLSL.std.450 that takes or gives vectors as a whole.
    pub fn vector_function(&mut self, op: Glsl, ids: &[u32]) -> Lowered {
        use Glsl::*;
        let (result, mut operands) = (self.result()?, [Regs::default(); 3]);
        for (regs, id) in operands.iter_mut().zip(ids) {
            *regs = self.input(id.into())?.regs;
        }
        let (len, geometric) =
            (operands[0].len, || self.floats(self.kind(result)?).map(|it| VectorAction::Geometric(it, op)));
        // The sizes of the operands, and then that of the result.
        let (action, sizes) = match op {
            Length | Determinant => (geometric()?, [len, 0, 0, 1]),
            Distance => (geometric()?, [len, len, 0, 1]),
            Normalize | MatrixInverse => (geometric()?, [len, 0, 0, len]),
            Cross | Reflect => (geometric()?, [len, len, 0, len]),
            FaceForward => (geometric()?, [len; 4]),
            Refract => (geometric()?, [len, len, 1, len]),
            PackSnorm4x8 | PackUnorm4x8 => (VectorAction::Pack(op), [4, 0, 0, 1]),
            PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => (VectorAction::Pack(op), [2, 0, 0, 1]),
            UnpackSnorm4x8 | UnpackUnorm4x8 => (VectorAction::Unpack(op), [1, 0, 0, 4]),
            UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => (VectorAction::Unpack(op), [1, 0, 0, 2]),
            _ => return Err(format!("{op:?} is not implemented")),
        };
        let [a, b, c] = operands.map(|regs| regs.len);
        ensure(sizes == [a, b, c, result.regs.len], "an operand has the wrong size")?;
        if op == Refract {
            operands[2] = self.as_kind(ids[2].into(), operands[2], self.kind(result)?)?;
        }
        self.pure(Pure::Vector(Box::new(Vector { action, to: result.regs, operands })));
        Ok(())
    }

    /// The floats of `id`, which are in `regs`, converted if they are of another kind.
    pub fn as_kind(&mut self, id: Id, regs: Regs, kind: Kind) -> Lowered<Regs> {
        let from = self.types.kind(self.module.type_of(id).unwrap_or(Id::NONE))?;
        if from == kind {
            return Ok(regs);
        }
        let convert = Operation::new(Op::FConvert, from, kind).ok_or("an operand is no float")?;
        let converted = self.borrow(regs.len)?;
        converted.iter().zip(regs.iter()).for_each(|(to, from)| self.operate(convert, to, [from; 4]));
        Ok(converted)
    }
}
