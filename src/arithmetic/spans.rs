//! Integers that are known only in part.

use spirv::Op;

use super::integer::{Fault, mask, signed};
use super::operator::{Glsl, Operator};
use super::value::{Cause, Level, Undefined, Value};

/// An operation is tried on every choice of operands, if there are no more than this.
const MAX_CHOICES: u64 = 64;

impl Value {
    /// An integer from `low` to `high`, which is in doubt for the reason that `doubt` is.
    pub fn between(low: i128, high: i128, width: u32, doubt: Self) -> Self {
        let (cause, origin) = doubt.doubt().unwrap_or((Cause::Rounding, 0));
        match u64::try_from(high - low) {
            Ok(0) => Self::Bits(low as u64 & mask(width)),
            Ok(extent) if extent < mask(width) => {
                Self::Span { low: low as u64 & mask(width), extent, step: 0, cause, origin }
            }
            _ => Self::Unknown { cause, origin },
        }
    }

    /// The least and the greatest that an integer may be.
    pub fn limits(self, width: u32, is_signed: bool) -> (i128, i128) {
        let read = |bits| if is_signed { i128::from(signed(bits, width)) } else { i128::from(bits) };
        let greatest = i128::from(mask(width) >> u32::from(is_signed));
        match self {
            Self::Bits(bits) => (read(bits), read(bits)),
            Self::Span { low, extent, .. } if read(low) + i128::from(extent) <= greatest => {
                (read(low), read(low) + i128::from(extent))
            }
            _ => (if is_signed { -greatest - 1 } else { 0 }, greatest),
        }
    }

    /// Every value that an integer or a boolean may have, if it is no poison and they are at most `most`.
    pub fn choices(self, width: u32, most: u64) -> Option<impl ExactSizeIterator<Item = u64> + Clone> {
        let (low, last, step) = match self {
            Self::Bits(bits) => (bits, 0, 0),
            Self::Span { low, extent, step, .. } => (low, extent >> step, step),
            Self::Unknown { cause, .. } if cause.level() == Level::Open => (0, mask(width), 0),
            _ => return None,
        };
        let nth = move |index: usize| low.wrapping_add((index as u64) << step) & mask(width);
        (last < most).then(|| (0..last as usize + 1).map(nth))
    }
}

/// The shorter of the signed and the unsigned span that hold all of `values`, none of which is poison.
pub(super) fn cover(values: &[Value], width: u32, doubt: Value) -> Value {
    let limits = |is_signed| {
        let each = values.iter().map(|value| value.limits(width, is_signed));
        each.fold((i128::MAX, i128::MIN), |all, one| (all.0.min(one.0), all.1.max(one.1)))
    };
    let (low, high) = std::cmp::min_by_key(limits(false), limits(true), |(low, high)| high - low);
    let mut covering = Value::between(low, high, width, doubt);
    if let Value::Span { low, step, .. } = &mut covering {
        let apart = values.iter().fold(0, |all, value| all | value.bits().map_or(1, |bits| bits ^ *low));
        *step = apart.trailing_zeros().min(63) as u8;
    }
    covering
}

/// Applies an integer operation to operands that are not all determined. `exact` does it for ones that are. `widths` are
/// those of the first operand and of the result.
#[cold]
pub(super) fn apply(
    operator: Operator,
    (width, result_width): (u32, u32),
    operands: &[Value],
    may_not_wrap: bool,
    exact: impl Fn([u64; 4]) -> Result<u64, Fault>,
) -> Result<Value, Undefined> {
    let doubt = Value::tainted(operands, Cause::Rounding);
    if let Some(choices) = all_choices(operands, width) {
        let mut results = Vec::with_capacity(choices.len());
        for choice in choices {
            results.push(match exact(choice) {
                Ok(bits) => Value::Bits(bits),
                Err(Fault::Poison(cause)) => cause.into(),
                Err(Fault::Undefined(what)) => return Err(Undefined { what, certain: false }),
            });
        }
        let poison = results.iter().find(|result| result.bits().is_none());
        return Ok(poison.map_or_else(|| cover(&results, result_width, doubt), |poison| poison.softened()));
    }
    check_divisor(operator, width, operands)?;
    if doubt.level() != Some(Level::Open) {
        return Ok(of_poison(operator, width, operands, doubt));
    }
    if may_not_wrap {
        return Err(Undefined { what: "an operation that must not wrap may do so", certain: false });
    }
    if let Some(cause) = may_be_poison(operator, width, operands) {
        return Ok(Value::from(cause).softened());
    }
    Ok(bounds(operator, width, operands).map_or(doubt, |(low, high)| Value::between(low, high, result_width, doubt)))
}

fn all_choices(operands: &[Value], width: u32) -> Option<Vec<[u64; 4]>> {
    let mut all = vec![[0; 4]];
    for (index, operand) in operands.iter().enumerate() {
        // A shift's amount may be wider than its base.
        let own_width = if operand.bits().is_some() { 64 } else { width };
        let choices = operand.choices(own_width, MAX_CHOICES / all.len() as u64)?;
        let with = |mut earlier: [u64; 4], choice| {
            earlier[index] = choice;
            earlier
        };
        all = all.iter().flat_map(|earlier| choices.clone().map(move |choice| with(*earlier, choice))).collect();
    }
    Some(all)
}

fn check_divisor(operator: Operator, width: u32, operands: &[Value]) -> Result<(), Undefined> {
    let (Operator::Core(op @ (Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod)), &[a, b]) = (operator, operands)
    else {
        return Ok(());
    };
    let ((least, _), (low, high)) = (a.limits(width, true), b.limits(width, true));
    if b.limits(width, false).0 == 0 {
        let is_undef = matches!(b, Value::Unknown { cause: Cause::Undef, .. });
        let certain = b == Value::Bits(0) || b.level() == Some(Level::Poison) && !is_undef;
        let what = if b.bits().is_some() { "division by zero" } else { "division by a value that may be zero" };
        return Err(Undefined { what, certain });
    }
    if !matches!(op, Op::UDiv | Op::UMod) && (low..=high).contains(&-1) && least == -(1 << (width - 1)) {
        return Err(Undefined { what: "division of what may be the least integer by -1", certain: false });
    }
    Ok(())
}

/// OpUndef is some value, so a mask can remove it. Poison stays, but compilers have long treated it alike.
fn of_poison(operator: Operator, width: u32, operands: &[Value], poison: Value) -> Value {
    use Op::*;
    let is_undef = matches!(poison, Value::Unknown { cause: Cause::Undef, .. });
    let Operator::Core(op) = operator else { return if is_undef { poison.softened() } else { poison } };
    let absorbing = match op {
        BitwiseAnd | LogicalAnd | IMul => Some(Value::Bits(0)),
        BitwiseOr | LogicalOr => Some(Value::Bits(mask(width))),
        _ => None,
    };
    let drops_bits = (ShiftRightLogical..=BitFieldUExtract).contains(&op) && !matches!(op, BitwiseXor | Not);
    match absorbing.filter(|absorbing| operands.contains(absorbing)) {
        Some(absorbing) if is_undef => absorbing,
        Some(_) => poison.softened(),
        None if op == BitFieldInsert || is_undef && (drops_bits || matches!(op, IMul | UConvert | SConvert)) => {
            poison.softened()
        }
        None => poison,
    }
}

fn may_be_poison(operator: Operator, width: u32, operands: &[Value]) -> Option<Cause> {
    use Op::*;
    let greatest = |index: usize| match operands[index] {
        Value::Bits(bits) => bits.into(),
        other => other.limits(width, false).1,
    };
    let out_of_order = |is_signed| operands[1].limits(width, is_signed).1 > operands[2].limits(width, is_signed).0;
    let (is_possible, cause) = match operator {
        Operator::Core(ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic) => {
            (greatest(1) >= width.into(), Cause::Shift)
        }
        Operator::Core(BitFieldInsert) => (greatest(2) + greatest(3) > width.into(), Cause::BitField),
        Operator::Core(BitFieldSExtract | BitFieldUExtract) => {
            (greatest(1) + greatest(2) > width.into(), Cause::BitField)
        }
        Operator::Core(SRem | SMod) => {
            (operands.iter().any(|operand| operand.limits(width, true).0 < 0), Cause::NegativeRemainder)
        }
        Operator::Glsl(Glsl::UClamp) => (out_of_order(false), Cause::ClampBounds),
        Operator::Glsl(Glsl::SClamp) => (out_of_order(true), Cause::ClampBounds),
        _ => return None,
    };
    is_possible.then_some(cause)
}

/// The least and the greatest result, from those of the operands.
fn bounds(operator: Operator, width: u32, operands: &[Value]) -> Option<(i128, i128)> {
    use Op::*;
    let limits = |index: usize, is_signed| operands.get(index).map_or((0, 0), |it| it.limits(width, is_signed));
    let tightest = |index| std::cmp::min_by_key(limits(index, false), limits(index, true), |(low, high)| high - low);
    let ((a, b), (x, y)) = ((limits(0, false), limits(1, false)), (limits(0, true), limits(1, true)));
    let less = |a: (i128, i128), b: (i128, i128), gap| ((a.1 + gap <= b.0).into(), (a.0 + gap <= b.1).into());
    let (p, q) = (tightest(0), tightest(1));
    let apart = a.1 < b.0 || b.1 < a.0 || x.1 < y.0 || y.1 < x.0;
    Some(match operator {
        Operator::Core(op) => match op {
            IAdd => (p.0 + q.0, p.1 + q.1),
            ISub => (p.0 - q.1, p.1 - q.0),
            SNegate => (-p.1, -p.0),
            IMul if width <= 32 || a.1 == 0 || b.1 == 0 => {
                let corners = [p.0 * q.0, p.0 * q.1, p.1 * q.0, p.1 * q.1];
                (*corners.iter().min()?, *corners.iter().max()?)
            }
            UDiv => (a.0 / b.1, a.1 / b.0),
            SDiv if y.0 == y.1 && y.0 > 0 => (x.0 / y.0, x.1 / y.0),
            UMod | SRem | SMod => (0, b.1 - 1),
            BitwiseAnd if b.0 == b.1 && b.0 & (b.0 + 1) == 0 && p.0 & !b.0 == p.1 & !b.0 => (p.0 & b.0, p.1 & b.0),
            BitwiseAnd => (0, a.1.min(b.1)),
            BitwiseOr => (a.0.max(b.0), (a.1 + b.1).min(mask(width).into())),
            BitwiseXor if b.1 == 0 => p,
            ShiftRightLogical => (a.0 >> b.1, a.1 >> b.0),
            ShiftRightArithmetic if b.0 == b.1 => (x.0 >> b.0, x.1 >> b.0),
            BitCount => (0, width.into()),
            UConvert => a,
            SConvert => x,
            IEqual if apart => (0, 0),
            INotEqual if apart => (1, 1),
            ULessThan | ULessThanEqual => less(a, b, i128::from(op == ULessThan)),
            UGreaterThan | UGreaterThanEqual => less(b, a, i128::from(op == UGreaterThan)),
            SLessThan | SLessThanEqual => less(x, y, i128::from(op == SLessThan)),
            SGreaterThan | SGreaterThanEqual => less(y, x, i128::from(op == SGreaterThan)),
            _ => return None,
        },
        Operator::Glsl(op) => {
            let is_signed = matches!(op, Glsl::SMin | Glsl::SMax | Glsl::SClamp);
            let [a, b, c] = [0, 1, 2].map(|index| limits(index, is_signed));
            match op {
                Glsl::UMin | Glsl::SMin => (a.0.min(b.0), a.1.min(b.1)),
                Glsl::UMax | Glsl::SMax => (a.0.max(b.0), a.1.max(b.1)),
                Glsl::UClamp | Glsl::SClamp => (a.0.max(b.0).min(c.0), a.1.max(b.1).min(c.1)),
                _ => return None,
            }
        }
    })
}
