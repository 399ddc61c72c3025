//! Operations on one component at a time, and the precision under which they run.

use spirv::FPRoundingMode;

use super::lowerer::{Home, Lowerer, Operand};
use super::types::{Laid, Lowered, ensure};
use crate::arithmetic::{Cause, Floats, Format, Glsl, Kind, Operation, Operator, Rounding};
use crate::ir::{Decoration, Id, Op};
use crate::reference::code::instr::{Pure, Reg, Regs, Vector, VectorAction};

/// Each scalar of a value under RelaxedPrecision takes an instruction.
const MAX_RELAXED_SCALARS: u32 = 1024;

impl Lowerer<'_> {
    /// Says whether `op` is of this family.
    pub fn arithmetic(&mut self, op: Op, operands: &[u32]) -> Lowered<bool> {
        match (op, operands) {
            (Op::Bitcast, [value]) => self.bitcast(value.into())?,
            (Op::Any | Op::All, [vector]) => {
                let (vector, to) = (self.value(vector.into())?.regs, self.scalar_result()?);
                let op = if op == Op::Any { Op::LogicalOr } else { Op::LogicalAnd };
                ensure(vector.len > 1, "the operand is no vector")?;
                for b in vector.iter().skip(1) {
                    let a = if b == vector.first + 1 { vector.first } else { to };
                    self.pure(Pure::Integer { op, widths: [1, 1], to, a, b });
                }
            }
            (Op::FmaKHR, _) => self.componentwise(Glsl::Fma.into(), operands)?,
            _ if Operator::from(op).arity().is_some() => self.componentwise(op.into(), operands)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn glsl(&mut self, op: Glsl, operands: &[u32]) -> Lowered {
        use Glsl::*;
        match (op, operands) {
            (Modf | Frexp, [value, pointer]) => {
                let (_, ty) = self.module.pointer(pointer.into()).ok_or("the operand is no pointer")?;
                let (first, second) = (self.result()?, Operand { regs: self.borrow(self.types.registers(ty)?)?, ty });
                let op = if op == Modf { ModfStruct } else { FrexpStruct };
                self.lanes(op.into(), &[*value], first, false)?;
                self.lanes(op.into(), &[*value], second, true)?;
                self.store(pointer.into(), second.regs, 0)
            }
            (PackDouble2x32 | UnpackDouble2x32, [value]) => self.bitcast(value.into()),
            (InterpolateAtCentroid | InterpolateAtSample, [pointer, ..]) => self.load(pointer.into(), 0),
            (InterpolateAtOffset, _) => {
                let to = self.result()?.regs;
                self.pure(Pure::Fill { to, cause: Cause::Unbounded });
                Ok(())
            }
            _ if Operator::from(op).arity().is_some() => self.componentwise(op.into(), operands),
            _ => self.vector_function(op, operands),
        }
    }

    /// The rules that the execution modes set.
    pub fn floats_of(&self, format: Format) -> Floats {
        let index = format.width().ilog2() as usize - 4;
        let preserves_specials = self.program.traits.preserves_specials[index];
        Floats { format, precise: false, preserves_specials, rounding: self.roundings[index] }
    }

    /// The rules for the instruction that is being lowered.
    pub fn floats(&self, kind: Kind) -> Lowered<Floats> {
        let Kind::Float(format) = self.relaxed_kind(kind) else { return Err("an operand is no float".into()) };
        let mut floats = Floats { precise: self.is_decorated(Decoration::NoContraction), ..self.floats_of(format) };
        floats.preserves_specials &= !self.is_decorated(Decoration::FPFastMathMode);
        if let Some([mode]) = self.module.decoration(self.module.result(self.source), Decoration::FPRoundingMode) {
            floats.rounding = match FPRoundingMode::from_u32(*mode) {
                Some(FPRoundingMode::RTE) => Rounding::NearestEven,
                Some(FPRoundingMode::RTZ) => Rounding::TowardZero,
                _ => Rounding::EitherWay,
            };
        }
        Ok(floats)
    }

    fn relaxed_kind(&self, kind: Kind) -> Kind {
        let is_relaxed = kind == Kind::Float(Format::Single) && self.is_decorated(Decoration::RelaxedPrecision);
        if is_relaxed { Kind::Float(Format::Relaxed) } else { kind }
    }

    /// An operand, as an operation that may be relaxed sees it.
    pub fn input(&mut self, id: Id) -> Lowered<Operand> {
        let operand = self.value(id)?;
        if self.is_decorated(Decoration::RelaxedPrecision) { self.relaxed(operand) } else { Ok(operand) }
    }

    pub fn relaxed(&mut self, operand: Operand) -> Lowered<Operand> {
        let regs = self.borrow(operand.regs.len)?;
        self.relax_into(regs.first, operand)?;
        Ok(Operand { regs, ..operand })
    }

    pub fn relax_into(&mut self, first: Reg, operand: Operand) -> Lowered {
        ensure(operand.regs.len <= MAX_RELAXED_SCALARS, "a value with RelaxedPrecision is too large")?;
        for ((to, from), (_, ty)) in
            (first..).zip(operand.regs.iter()).zip(self.types.scalars(Laid::logical(operand.ty))?)
        {
            let relax = |kind| Pure::Relax { kind: Some(kind), is_signed: self.types.is_signed(ty), to, from };
            self.pure(self.types.kind(ty).map_or(Pure::Move { to, from }, relax));
        }
        Ok(())
    }

    /// Narrows the result of the instruction that was just lowered, if it is relaxed.
    pub fn relax_result(&mut self) -> Lowered {
        let (id, ty) = (self.module.result(self.source), self.module.result_type(self.source));
        if !self.is_decorated(Decoration::RelaxedPrecision) || !self.module.is_data(ty) {
            return Ok(());
        }
        let operand = self.value(id)?;
        if self.frame.last_uses.contains_key(&id) {
            self.frame.forwarded.retain(|(other, _)| *other != id);
            *self.homes.get_mut(id) = Home::Registers(self.relaxed(operand)?.regs.first);
            return Ok(());
        }
        self.relax_into(operand.regs.first, operand)
    }

    fn componentwise(&mut self, operator: Operator, operands: &[u32]) -> Lowered {
        let result = self.result()?;
        if !operator.has_two_results() {
            return self.lanes(operator, operands, result, false);
        }
        for index in 0..2 {
            let (Laid { ty, .. }, offset) = self.types.member(Laid::logical(result.ty), index)?;
            let regs = Regs { first: result.regs.first + offset, len: self.types.registers(ty)? };
            self.lanes(operator, operands, Operand { regs, ty }, index == 1)?;
        }
        Ok(())
    }

    fn lanes(&mut self, operator: Operator, ids: &[u32], result: Operand, second: bool) -> Lowered {
        ensure(operator.arity() == Some(ids.len()), "it has the wrong number of operands")?;
        let mut operands = [self.input(ids[0].into())?; 4];
        for (operand, id) in operands.iter_mut().zip(ids).skip(1).filter(|(_, id)| **id != ids[0]) {
            *operand = self.input(id.into())?;
        }
        ensure(operands.iter().all(|it| [1, result.regs.len].contains(&it.regs.len)), "an operand has the wrong size")?;
        let kinds = [self.kind(operands[0])?, self.kind(result)?].map(|kind| self.relaxed_kind(kind));
        let mut operation = Operation::new(operator, kinds[0], kinds[1]).ok_or("an operand has the wrong type")?;
        operation.second = second;
        if self.module.is_decorated(self.module.result(self.source)) {
            operation.no_signed_wrap = self.is_decorated(Decoration::NoSignedWrap);
            operation.no_unsigned_wrap = self.is_decorated(Decoration::NoUnsignedWrap);
            self.relax_shift(operator, &mut operands[1])?;
        }
        if let Some(float) = kinds.iter().rfind(|kind| matches!(kind, Kind::Float(_))) {
            operation.floats = self.floats(*float)?;
        }
        if operator == Glsl::Ldexp.into() {
            operation.exponent_width = self.integer_width(operands[1])?;
        }
        for (lane, to) in (0..).zip(result.regs.iter()) {
            self.operate(operation, to, operands.map(|operand| operand.regs.lane(lane)));
        }
        Ok(())
    }

    fn relax_shift(&mut self, operator: Operator, amount: &mut Operand) -> Lowered {
        let is_shift =
            matches!(operator, Operator::Core(op) if (Op::ShiftRightLogical..=Op::ShiftLeftLogical).contains(&op));
        if is_shift && self.is_decorated(Decoration::RelaxedPrecision) {
            let regs = self.borrow(amount.regs.len)?;
            for (to, from) in regs.iter().zip(std::mem::replace(&mut amount.regs, regs).iter()) {
                self.pure(Pure::Relax { kind: None, is_signed: false, to, from });
            }
        }
        Ok(())
    }

    /// Emits the quickest instruction that does `operation`.
    pub fn operate(&mut self, operation: Operation, to: Reg, operands: [Reg; 4]) {
        let (Operation { floats, operand, result, .. }, [a, b, ..]) = (operation, operands);
        let is_plain =
            operation.arity() <= 2 && !(operation.second || operation.no_signed_wrap || operation.no_unsigned_wrap);
        let is_integer = |kind| !matches!(kind, Kind::Float(_));
        self.pure(match operation.operator {
            Operator::Core(Op::FAdd) => Pure::Add { floats, to, a, b },
            Operator::Core(Op::FSub) => Pure::Subtract { floats, to, a, b },
            Operator::Core(Op::FMul) if a == b => Pure::Square { floats, to, a },
            Operator::Core(Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar) => {
                Pure::Multiply { floats, to, a, b }
            }
            Operator::Core(op) if (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op) => {
                // Each relation has an ordered instruction, and then an unordered one.
                let number = op as usize - Op::FOrdEqual as usize;
                let holds = [0b010, 0b101, 0b001, 0b100, 0b011, 0b110][number / 2] | (number as u8 % 2) << 3;
                Pure::Compare { floats, holds, to, a, b }
            }
            Operator::Core(op) if is_plain && is_integer(operand) && is_integer(result) => {
                Pure::Integer { op, widths: [operand.width() as u8, result.width() as u8], to, a, b }
            }
            _ => Pure::Scalar { to, call: Box::new((operation, operands)) },
        });
    }

    fn bitcast(&mut self, value: Id) -> Lowered {
        let operand = self.value(value)?;
        let (from, to) = (self.kind(operand)?, self.types.kind(self.module.result_type(self.source))?);
        if from == to {
            return self.result_from(operand.regs, false);
        }
        let result = self.result()?.regs;
        self.recast(operand.regs, from, result, to)
    }

    pub fn recast(&mut self, operand: Regs, from: Kind, result: Regs, to: Kind) -> Lowered {
        let is_even = operand.len * from.width() == result.len * to.width();
        ensure(is_even && from != Kind::Bool && to != Kind::Bool, "the two types differ in size")?;
        let operands = [operand, Regs::default(), Regs::default()];
        self.pure(Pure::Vector(Box::new(Vector { action: VectorAction::Recast { from, to }, to: result, operands })));
        Ok(())
    }
}
