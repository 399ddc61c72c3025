//! Instructions that only move values: into, out of and between composites.

use super::lowerer::{Lowerer, Operand};
use super::types::{Laid, Lowered, ensure};
use crate::arithmetic::{Cause, Kind};
use crate::ir::{Id, Op, Type};
use crate::reference::code::instr::{Pure, Reg, Regs};

impl Lowerer<'_> {
    /// Says whether `op` is of this family.
    pub fn composite(&mut self, op: Op, operands: &[u32]) -> Lowered<bool> {
        match (op, operands) {
            (Op::CopyObject | Op::CopyLogical | Op::Image | Op::ExpectKHR, [value, ..]) => {
                if self.module.pointer(value.into()).is_some() {
                    let is_same =
                        self.module.pointer(value.into()) == self.module.pointer(self.module.result(self.source));
                    ensure(is_same, "the result has the wrong type")?;
                    *self.places.get_mut(self.module.result(self.source)) = Some(self.place(value.into())?);
                }
                let from = self.value(value.into())?.regs;
                self.result_from(from, false)?;
            }
            (Op::CompositeConstruct, parts) => self.construct(parts)?,
            (Op::CompositeConstructReplicateEXT, [part]) => self.replicate(part.into())?,
            (Op::CompositeExtract, [whole, path @ ..]) => {
                let whole = self.value(whole.into())?;
                self.result_from(self.part_of(whole, path)?, false)?;
            }
            (Op::CompositeInsert, [part, whole, path @ ..]) => {
                let to = self.result()?;
                let (whole, target) = (self.sized(whole.into(), to.regs.len)?, self.part_of(to, path)?);
                let part = self.sized(part.into(), target.len)?;
                self.copy(to.regs.first, whole.regs);
                self.copy(target.first, part.regs);
            }
            (Op::VectorShuffle, [a, b, lanes @ ..]) => self.shuffle(a.into(), b.into(), lanes)?,
            (Op::VectorExtractDynamic, [vector, index]) => self.dynamic_lane(vector.into(), None, index.into())?,
            (Op::VectorInsertDynamic, [vector, part, index]) => {
                self.dynamic_lane(vector.into(), Some(part.into()), index.into())?;
            }
            (Op::Select, [condition, a, b]) => self.select(condition.into(), a.into(), b.into())?,
            (Op::Transpose, [matrix]) => {
                let to = self.result()?.regs;
                let matrix = self.sized(matrix.into(), to.len)?;
                let (columns, rows) = self.dimensions(matrix.ty);
                for (index, from) in (0..).zip(matrix.regs.iter()) {
                    self.pure(Pure::Move { to: to.first + index % rows * columns + index / rows, from });
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The columns and rows of a matrix. A vector is one column.
    pub fn dimensions(&self, ty: Id) -> (u32, u32) {
        let (column, count) =
            if let Type::Matrix { column, count } = self.module.ty(ty) { (column, count) } else { (ty, 1) };
        (count, self.types.registers(column).unwrap_or(1).max(1))
    }

    pub fn part_of(&self, whole: Operand, path: &[u32]) -> Lowered<Regs> {
        let (mut laid, mut first) = (Laid::logical(whole.ty), whole.regs.first);
        for index in path {
            let offset;
            (laid, offset) = self.types.part(laid, *index)?;
            first += offset;
        }
        Ok(Regs { first, len: self.types.registers(laid.ty)? })
    }

    pub fn construct(&mut self, parts: &[u32]) -> Lowered {
        let (to, mut filled) = (self.result()?.regs, 0);
        for part in parts {
            let from = self.value(part.into())?.regs;
            ensure(filled + from.len <= to.len, "it has too many parts")?;
            self.copy(to.first + filled, from);
            filled += from.len;
        }
        ensure(filled == to.len, "it has too few parts")
    }

    pub fn replicate(&mut self, part: Id) -> Lowered {
        let (from, to) = (self.value(part)?.regs, self.result()?.regs);
        ensure(from.len > 0 && to.len >= from.len, "its part does not fit")?;
        self.copy(to.first, from);
        let mut filled = from.len;
        while filled < to.len {
            self.copy(to.first + filled, Regs { first: to.first, len: filled.min(to.len - filled) });
            filled *= 2;
        }
        Ok(())
    }

    fn shuffle(&mut self, a: Id, b: Id, lanes: &[u32]) -> Lowered {
        let (a, b) = (self.value(a)?.regs, self.value(b)?.regs);
        let source = |lane: &u32| a.iter().chain(b.iter()).nth(*lane as usize);
        if let Some(first) = lanes.first().and_then(source)
            && lanes.iter().all(|lane| *lane < a.len)
            && (first..).zip(lanes).all(|(reg, lane)| source(lane) == Some(reg))
        {
            return self.result_from(Regs { first, len: lanes.len() as u32 }, false);
        }
        let result = self.result()?.regs;
        ensure(result.len as usize == lanes.len(), "it has the wrong number of components")?;
        for (to, lane) in result.iter().zip(lanes) {
            let undefined = Pure::Fill { to: Regs { first: to, len: 1 }, cause: Cause::Undef };
            self.pure(source(lane).map_or(undefined, |from| Pure::Move { to, from }));
        }
        Ok(())
    }

    /// Extracts a component, or inserts `part`, by a comparison and a selection for each.
    fn dynamic_lane(&mut self, vector: Id, part: Option<Id>, index: Id) -> Lowered {
        let (vector, index, result) = (self.value(vector)?, self.sized(index, 1)?, self.result()?.regs);
        let (kind, width) = (self.kind(vector)?, self.integer_width(index)?);
        let (part, condition) = (part.map(|part| self.scalar(part)).transpose()?, self.borrow(1)?.first);
        ensure(result.len == if part.is_some() { vector.regs.len } else { 1 }, "the result has the wrong size")?;
        self.pure(Pure::CheckIndex { index: index.regs.first, width, count: vector.regs.len });
        for (lane, own) in (0..).zip(vector.regs.iter()) {
            let (to, number) = (result.lane(lane), self.literal(lane.into())?);
            self.pure(Pure::Integer {
                op: Op::IEqual,
                widths: [width, 1],
                to: condition,
                a: index.regs.first,
                b: number,
            });
            let (a, b) = part.map_or((own, if lane == 0 { own } else { to }), |part| (part, own));
            self.pure(Pure::Select { kind, to, condition, a, b });
        }
        Ok(())
    }

    pub fn integer_width(&self, operand: Operand) -> Lowered<u8> {
        if let Kind::Int(width) = self.kind(operand)? { Ok(width) } else { Err("an operand is no integer".into()) }
    }

    fn select(&mut self, condition: Id, a: Id, b: Id) -> Lowered {
        let (condition, to) = (self.value(condition)?.regs, self.result()?);
        let (a, b) = (self.sized(a, to.regs.len)?.regs, self.sized(b, to.regs.len)?.regs);
        ensure(
            condition.len == 1 || condition.len == to.regs.len && condition.len > 0,
            "the condition has the wrong size",
        )?;
        match self.kind(to) {
            Ok(kind) => (0..).zip(to.regs.iter()).for_each(|(lane, to)| {
                self.pure(Pure::Select { kind, to, condition: condition.lane(lane), a: a.lane(lane), b: b.lane(lane) });
            }),
            Err(_) => self.pure(Pure::Pick { to: to.regs, condition: condition.first, a: a.first, b: b.first }),
        }
        Ok(())
    }

    pub fn scalar_result(&mut self) -> Lowered<Reg> {
        let regs = self.result()?.regs;
        ensure(regs.len == 1, "the result is no scalar")?;
        Ok(regs.first)
    }
}
