//! One operation on one component.

use std::cmp::Ordering;

use spirv::Op;

use super::float::Floats;
use super::format::{Format, Kind, Rounding};
use super::integer::{self, Fault, mask};
use super::operator::{Family, Glsl, Operator};
use super::spans;
use super::value::{Cause, Undefined, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operation {
    pub operator: Operator,
    family: Family,
    arity: u8,
    /// The kind of the first operand.
    pub operand: Kind,
    pub result: Kind,
    /// It gives the second of two results: the carry, the high half, the whole part or the exponent.
    pub second: bool,
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    /// The width of Ldexp's exponent.
    pub exponent_width: u8,
    /// The format is the result's, if that is a float, and else the operand's.
    pub floats: Floats,
}

impl Operation {
    /// `None` unless the operator works on one component at a time, and takes an operand of that kind. OpSelect and
    /// OpBitcast have functions of their own.
    pub fn new(operator: impl Into<Operator>, operand: Kind, result: Kind) -> Option<Self> {
        let operator = operator.into();
        let (family, arity) = operator.signature()?;
        let format = match (family, operand, result) {
            (Family::Integer, Kind::Bool | Kind::Int(_), Kind::Bool | Kind::Int(_)) => Format::Single,
            (Family::IntegerToFloat, Kind::Int(_), Kind::Float(format))
            | (Family::Float, Kind::Float(_), Kind::Float(format))
            | (Family::Float, Kind::Float(format), _) => format,
            _ => return None,
        };
        Some(Self {
            operator,
            family,
            arity: arity as u8,
            operand,
            result,
            second: false,
            no_signed_wrap: false,
            no_unsigned_wrap: false,
            exponent_width: 32,
            floats: format.into(),
        })
    }

    pub fn arity(&self) -> usize {
        self.arity.into()
    }

    /// There must be [`Self::arity`] operands.
    #[inline]
    pub fn apply(&self, operands: &[Value]) -> Result<Value, Undefined> {
        match self.family {
            Family::Integer => self.on_integers(operands),
            Family::Float => self.on_floats(operands),
            Family::IntegerToFloat => {
                let is_signed = self.operator == Operator::Core(Op::ConvertSToF);
                Ok(self.floats.of_integer(operands[0], self.operand.width(), is_signed))
            }
        }
    }

    fn on_integers(&self, operands: &[Value]) -> Result<Value, Undefined> {
        let mut bits = [0; 4];
        for (slot, operand) in bits.iter_mut().zip(operands) {
            let Value::Bits(known) = operand else {
                let widths = (self.operand.width(), self.result.width());
                let may_not_wrap = self.no_signed_wrap || self.no_unsigned_wrap;
                return spans::apply(self.operator, widths, operands, may_not_wrap, |bits| self.on_bits(bits));
            };
            *slot = *known;
        }
        match self.on_bits(bits) {
            Ok(bits) => Ok(Value::Bits(bits)),
            Err(Fault::Poison(cause)) => Ok(cause.into()),
            Err(Fault::Undefined(what)) => Err(Undefined { what, certain: true }),
        }
    }

    /// An operation on integers or booleans, all of whose operands are determined. Those that it lacks are ignored.
    pub fn on_bits(&self, operands: [u64; 4]) -> Result<u64, Fault> {
        let (width, [a, b, ..]) = (self.operand.width(), operands);
        if self.no_signed_wrap && integer::wraps(self.operator, width, true, a, b) {
            return Err(Fault::Undefined("an operation with NoSignedWrap wraps"));
        }
        if self.no_unsigned_wrap && integer::wraps(self.operator, width, false, a, b) {
            return Err(Fault::Undefined("an operation with NoUnsignedWrap wraps"));
        }
        let bits = match self.second {
            true => integer::second_result(self.operator, width, a, b),
            false => integer::apply(self.operator, width, operands)?,
        };
        Ok(bits & mask(self.result.width()))
    }

    #[inline]
    fn on_floats(&self, operands: &[Value]) -> Result<Value, Undefined> {
        use Op::*;
        let (floats, a, b) = (self.floats, operands[0], operands[operands.len().min(2) - 1]);
        let op = match self.operator {
            Operator::Core(op) => op,
            Operator::Glsl(op) => return Ok(self.glsl(op, a, b, operands[operands.len() - 1])),
        };
        Ok(match op {
            FNegate => floats.negate(a),
            FAdd => floats.add(a, b),
            FSub => floats.subtract(a, b),
            FMul | VectorTimesScalar | MatrixTimesScalar => floats.multiply(a, b),
            FDiv => floats.divide(a, b),
            FMod => floats.remainder(a, b, libm::floor),
            FRem => floats.remainder(a, b, libm::trunc),
            ConvertFToS | ConvertFToU => floats.to_integer(a, self.result.width(), op == ConvertFToS)?,
            FConvert => floats.convert(a, if let Kind::Float(from) = self.operand { from } else { floats.format }),
            QuantizeToF16 => {
                let half = Floats { format: Format::Half, rounding: Rounding::EitherWay, ..floats };
                half.convert(a, floats.format)
            }
            IsNan => floats.classify(a, f64::is_nan),
            IsInf => floats.classify(a, f64::is_infinite),
            FOrdEqual | FUnordEqual => floats.compare(a, b, Ordering::is_eq, op == FUnordEqual),
            FOrdNotEqual | FUnordNotEqual => floats.compare(a, b, Ordering::is_ne, op == FUnordNotEqual),
            FOrdLessThan | FUnordLessThan => floats.compare(a, b, Ordering::is_lt, op == FUnordLessThan),
            FOrdGreaterThan | FUnordGreaterThan => floats.compare(a, b, Ordering::is_gt, op == FUnordGreaterThan),
            FOrdLessThanEqual | FUnordLessThanEqual => floats.compare(a, b, Ordering::is_le, op == FUnordLessThanEqual),
            FOrdGreaterThanEqual | FUnordGreaterThanEqual => {
                floats.compare(a, b, Ordering::is_ge, op == FUnordGreaterThanEqual)
            }
            _ => Value::tainted(operands, Cause::Unbounded),
        })
    }

    fn glsl(&self, op: Glsl, a: Value, b: Value, c: Value) -> Value {
        use Glsl::*;
        // Neither NoContraction nor SignedZeroInfNanPreserve says how such a function is worked out.
        let floats = Floats::from(self.floats.format);
        match op {
            FMin | NMin => floats.min(a, b),
            FMax | NMax => floats.max(a, b),
            FClamp | NClamp => floats.clamp(a, b, c),
            Step => floats.indicator(floats.compare(b, a, Ordering::is_ge, false)),
            SmoothStep => floats.smooth_step(a, b, c),
            FMix => floats.mix(a, b, c),
            Fma => floats.add(floats.multiply(a, b), c),
            Pow => floats.pow(a, b),
            Atan2 => floats.atan2(a, b),
            Ldexp => floats.ldexp(a, b, self.exponent_width.into()),
            ModfStruct if self.second => floats.stepped(a, libm::trunc),
            ModfStruct => floats.fraction(a, libm::trunc, -1.0),
            FrexpStruct => floats.frexp(a, self.result.width())[usize::from(self.second)],
            _ => floats.function(op, a),
        }
    }
}
