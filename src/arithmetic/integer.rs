//! Operations on integers and booleans whose bits are all known.

use spirv::Op;

use super::operator::{Glsl, Operator};
use super::value::Cause;

/// Why an operation has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Poison(Cause),
    Undefined(&'static str),
}

/// The low `width` bits, for a width from 1 to 64.
#[inline(always)]
pub(crate) fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

#[inline(always)]
pub(crate) fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)).cast_signed() >> (64 - width)
}

/// The result, before it is cut to the result's width. `width` is the first operand's, and operands that the operator
/// lacks are ignored. Of two results this is the first.
#[inline(always)]
pub(crate) fn apply(operator: Operator, width: u32, operands: [u64; 4]) -> Result<u64, Fault> {
    match operator {
        Operator::Core(op) => core(op, width, operands),
        Operator::Glsl(op) => glsl(op, width, operands),
    }
}

const NOT_INTEGER: Fault = Fault::Undefined("the operation does not take integers");

#[inline(always)]
fn core(op: Op, width: u32, [a, b, c, d]: [u64; 4]) -> Result<u64, Fault> {
    use Op::*;
    let (x, y) = (signed(a, width), signed(b, width));
    Ok(match op {
        IAdd | IAddCarry => a.wrapping_add(b),
        ISub | ISubBorrow => a.wrapping_sub(b),
        IMul | UMulExtended | SMulExtended => a.wrapping_mul(b),
        SNegate => a.wrapping_neg(),
        UDiv | SDiv | UMod | SRem | SMod if b == 0 => return Err(Fault::Undefined("division by zero")),
        SDiv | SRem | SMod if y == -1 && a == 1 << (width - 1) => {
            return Err(Fault::Undefined("division of the least integer by -1"));
        }
        SRem | SMod if x < 0 || y < 0 => return Err(Fault::Poison(Cause::NegativeRemainder)),
        UDiv => a / b,
        SDiv => x.checked_div(y).unwrap_or(0).cast_unsigned(),
        UMod | SRem | SMod => a % b,
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic if b >= width.into() => {
            return Err(Fault::Poison(Cause::Shift));
        }
        ShiftLeftLogical => a << b,
        ShiftRightLogical => a >> b,
        ShiftRightArithmetic => (x >> b).cast_unsigned(),
        BitwiseAnd | LogicalAnd => a & b,
        BitwiseOr | LogicalOr => a | b,
        BitwiseXor => a ^ b,
        Not | LogicalNot => !a,
        BitReverse => a.reverse_bits() >> (64 - width),
        BitCount => a.count_ones().into(),
        BitFieldInsert => field(width, c, d)?.map_or(a, |ones| a & !(ones << c) | (b & ones) << c),
        BitFieldUExtract => field(width, b, c)?.map_or(0, |ones| a >> b & ones),
        BitFieldSExtract => field(width, b, c)?.map_or(0, |_| signed(a >> b, c as u32).cast_unsigned()),
        UConvert => a,
        SConvert => x.cast_unsigned(),
        IEqual | LogicalEqual => (a == b).into(),
        INotEqual | LogicalNotEqual => (a != b).into(),
        ULessThan => (a < b).into(),
        ULessThanEqual => (a <= b).into(),
        UGreaterThan => (a > b).into(),
        UGreaterThanEqual => (a >= b).into(),
        SLessThan => (x < y).into(),
        SLessThanEqual => (x <= y).into(),
        SGreaterThan => (x > y).into(),
        SGreaterThanEqual => (x >= y).into(),
        _ => return Err(NOT_INTEGER),
    })
}

/// As many ones as the field has bits, or `None` if it is empty.
fn field(width: u32, offset: u64, count: u64) -> Result<Option<u64>, Fault> {
    if offset.saturating_add(count) > width.into() {
        return Err(Fault::Poison(Cause::BitField));
    }
    Ok((count > 0).then(|| mask(count as u32)))
}

#[inline(always)]
fn glsl(op: Glsl, width: u32, [a, b, c, _]: [u64; 4]) -> Result<u64, Fault> {
    use Glsl::*;
    let [x, y, z] = [signed(a, width), signed(b, width), signed(c, width)];
    let highest = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    Ok(match op {
        SAbs => x.unsigned_abs(),
        SSign => x.signum().cast_unsigned(),
        UMin => a.min(b),
        UMax => a.max(b),
        SMin => x.min(y).cast_unsigned(),
        SMax => x.max(y).cast_unsigned(),
        UClamp if b <= c => a.clamp(b, c),
        SClamp if y <= z => x.clamp(y, z).cast_unsigned(),
        UClamp | SClamp => return Err(Fault::Poison(Cause::ClampBounds)),
        FindILsb => highest(a & a.wrapping_neg()),
        FindUMsb => highest(a),
        FindSMsb => highest((if x < 0 { !x } else { x }).cast_unsigned()),
        _ => return Err(NOT_INTEGER),
    })
}

/// The carry, the borrow or the high half of a product.
pub(super) fn second_result(operator: Operator, width: u32, a: u64, b: u64) -> u64 {
    match operator {
        Operator::Core(Op::IAddCarry) => ((u128::from(a) + u128::from(b)) >> width) as u64,
        Operator::Core(Op::ISubBorrow) => (a < b).into(),
        Operator::Core(Op::UMulExtended) => ((u128::from(a) * u128::from(b)) >> width) as u64,
        _ => ((i128::from(signed(a, width)) * i128::from(signed(b, width))) >> width) as u64,
    }
}

/// Whether the operation breaks a promise of NoSignedWrap, or else of NoUnsignedWrap.
pub(super) fn wraps(operator: Operator, width: u32, is_signed: bool, a: u64, b: u64) -> bool {
    let read = |bits| if is_signed { i128::from(signed(bits, width)) } else { i128::from(bits) };
    let whole = match operator {
        Operator::Core(Op::IAdd) => Some(read(a) + read(b)),
        Operator::Core(Op::ISub) => Some(read(a) - read(b)),
        Operator::Core(Op::IMul) => read(a).checked_mul(read(b)),
        Operator::Core(Op::ShiftLeftLogical) if b < width.into() => Some(read(a) << b),
        Operator::Core(Op::SNegate) => Some(-read(a)),
        Operator::Glsl(Glsl::SAbs) => Some(read(a).abs()),
        _ => return false,
    };
    whole.is_none_or(|whole| read(whole as u64 & mask(width)) != whole)
}
