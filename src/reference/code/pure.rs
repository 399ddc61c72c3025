//! Runs the instructions that need nothing but the registers. Lowering does so too, for specialization constants.

use smallvec::SmallVec;
use spirv::Op;

use super::instr::{Pure, Reg, Regs, Vector, VectorAction};
use super::tokens::{LANES, Tokens};
use crate::arithmetic::integer::{self, mask, signed};
use crate::arithmetic::{self, Cause, Floats, Kind, Level, Operation, Undefined, Value, packing};

/// What running an instruction may cost beyond one unit of fuel.
pub(super) const FLOAT_FUEL: u64 = 4;
const SCALAR_FUEL: u64 = 10;
const DOUBT_FUEL: u64 = 40;
const VECTOR_FUEL: u64 = 80;

/// Undefined behaviour, and the operands that led to it.
pub(in crate::reference) struct Trap {
    pub undefined: Undefined,
    pub operands: SmallVec<[(Value, Kind); 4]>,
}

/// The fuel that it used beyond one unit. `origin` marks any doubt that arises.
#[inline(always)]
pub(in crate::reference) fn step(
    instr: &Pure,
    regs: &mut [Value],
    origin: u32,
    tokens: &mut Tokens,
) -> Result<u64, Box<Trap>> {
    match *instr {
        Pure::Move { to, from } => move_one(regs, to, from),
        Pure::Integer { op, widths, to, a, b } => {
            if let (&Value::Bits(x), &Value::Bits(y)) = (&regs[a as usize], &regs[b as usize])
                && let Ok(bits) = integer::apply(op.into(), widths[0].into(), [x, y, 0, 0])
            {
                regs[to as usize] = Value::Bits(bits & mask(widths[1].into()));
            } else {
                return doubtful_integer(op, widths, [to, a, b], regs, origin, tokens);
            }
        }
        Pure::Copy { to, from } => {
            copy(regs, to, from);
            return Ok(u64::from(from.len) / 2);
        }
        Pure::Compare { floats, holds, to, a, b } => {
            return Ok(float([to, a, b], regs, origin, tokens, |a, b| compare(floats, holds, a, b)));
        }
        Pure::Add { floats, to, a, b } => return Ok(float([to, a, b], regs, origin, tokens, |a, b| floats.add(a, b))),
        Pure::Subtract { floats, to, a, b } => {
            return Ok(float([to, a, b], regs, origin, tokens, |a, b| floats.subtract(a, b)));
        }
        Pure::Multiply { floats, to, a, b } => {
            return Ok(float([to, a, b], regs, origin, tokens, |a, b| floats.multiply(a, b)));
        }
        _ => return other(instr, regs, origin, tokens),
    }
    Ok(0)
}

/// `holds` is that of [`Pure::Compare`].
#[inline(always)]
pub(super) fn compare(floats: Floats, holds: u8, a: Value, b: Value) -> Value {
    floats.compare(a, b, |order| holds >> (order as i8 + 1) & 1 == 1, holds >> 3 == 1)
}

/// A processor is slow to read as a whole what it has just written in parts, so bits are copied as they were written.
#[inline(always)]
pub(super) fn move_one(regs: &mut [Value], to: Reg, from: Reg) {
    match regs[from as usize] {
        Value::Bits(bits) => regs[to as usize] = Value::Bits(bits),
        _ => regs.copy_within(from as usize..from as usize + 1, to as usize),
    }
}

/// The two places are the same or apart.
#[inline(always)]
pub(in crate::reference) fn copy(regs: &mut [Value], to: Reg, from: Regs) {
    if from.len <= 4 {
        (0..from.len).for_each(|index| move_one(regs, to + index, from.first + index));
    } else {
        regs.copy_within(from.range(), to as usize);
    }
}

#[cold]
fn doubtful_integer(
    op: Op,
    [operand, result]: [u8; 2],
    [to, a, b]: [Reg; 3],
    regs: &mut [Value],
    origin: u32,
    tokens: &mut Tokens,
) -> Result<u64, Box<Trap>> {
    let operation = Operation::new(op, Kind::Int(operand), Kind::Int(result)).expect("it was lowered from one");
    scalar(&operation, to, &[a, b, a, a], regs, origin, tokens)
}

fn has_token(operands: &[Value]) -> bool {
    operands.iter().any(|operand| matches!(operand, Value::Token(_)))
}

#[inline]
fn scalar(
    operation: &Operation,
    to: Reg,
    from: &[Reg; 4],
    regs: &mut [Value],
    origin: u32,
    tokens: &mut Tokens,
) -> Result<u64, Box<Trap>> {
    let values = from.map(|reg| regs[reg as usize]);
    let operands = &values[..operation.arity()];
    let (result, fuel) = match has_token(operands) {
        true => (tokens.apply(operands, |own| operation.apply(own)), SCALAR_FUEL * LANES as u64),
        false => (operation.apply(operands), SCALAR_FUEL),
    };
    let trap = |undefined| Trap { undefined, operands: operands.iter().map(|it| (*it, operation.operand)).collect() };
    put(&mut regs[to as usize], result.map_err(|undefined| Box::new(trap(undefined)))?, origin);
    let choices = |operand: &Value| match operand {
        Value::Span { extent, .. } => DOUBT_FUEL + 4 * extent.min(&64),
        Value::Unknown { .. } => DOUBT_FUEL,
        _ => 0,
    };
    Ok(fuel + operands.iter().map(choices).sum::<u64>())
}

#[inline(never)]
fn float(
    [to, a, b]: [Reg; 3],
    regs: &mut [Value],
    origin: u32,
    tokens: &mut Tokens,
    apply: impl Fn(Value, Value) -> Value,
) -> u64 {
    let (a, b) = (&regs[a as usize], &regs[b as usize]);
    if matches!(a, Value::Token(_)) || matches!(b, Value::Token(_)) {
        let by_lane = tokens.apply(&[*a, *b], |own| Ok(apply(own[0], own[1])));
        regs[to as usize] = by_lane.unwrap_or(Cause::Subgroup.into());
        return SCALAR_FUEL * LANES as u64;
    }
    let result = apply(*a, *b);
    put(&mut regs[to as usize], result, origin);
    FLOAT_FUEL
}

/// Writes a result field by field, for the same reason.
#[inline(always)]
pub(in crate::reference) fn put(reg: &mut Value, value: Value, origin: u32) {
    match value {
        Value::Bits(bits) => *reg = Value::Bits(bits),
        Value::Range { low, high, cancelled, terms } => *reg = Value::Range { low, high, cancelled, terms },
        Value::Exact { value, mass, grain, finest, largest, terms } => {
            *reg = Value::Exact { value, mass, grain, finest, largest, terms };
        }
        _ => *reg = value.arising_at(origin),
    }
}

#[inline(never)]
fn other(instr: &Pure, regs: &mut [Value], origin: u32, tokens: &mut Tokens) -> Result<u64, Box<Trap>> {
    Ok(match *instr {
        Pure::Square { floats, to, a } => float([to, a, a], regs, origin, tokens, |a, _| floats.square(a)),
        Pure::Scalar { to, ref call } => return scalar(&call.0, to, &call.1, regs, origin, tokens),
        Pure::Fill { to, cause } => fill(regs, to, Value::Unknown { cause, origin }),
        Pure::Select { kind, to, condition, a, b } => {
            let operands = [condition, a, b].map(|reg| regs[reg as usize]);
            let select = |own: &[Value]| arithmetic::select(kind, own[0], own[1], own[2]);
            let by_lane = has_token(&operands[..1]).then(|| tokens.apply(&operands, |own| Ok(select(own))));
            regs[to as usize] = by_lane.and_then(Result::ok).unwrap_or_else(|| select(&operands)).arising_at(origin);
            if by_lane.is_some() { SCALAR_FUEL * LANES as u64 } else { SCALAR_FUEL }
        }
        Pure::Pick { to, condition, a, b } => pick(to, regs[condition as usize], [a, b], regs),
        Pure::Dot { floats, len, to, a, b } => {
            let result = dot(floats, len, a, b, regs);
            put(&mut regs[to as usize], result, origin);
            2 * FLOAT_FUEL * u64::from(len)
        }
        Pure::Vector(ref instr) => vector(instr, regs, origin),
        Pure::Relax { kind, is_signed, to, from } => {
            let value = regs[from as usize];
            let relaxed = match kind {
                Some(kind) => arithmetic::relax(value, kind, is_signed),
                None if value.limits(32, false).1 < 16 => value,
                None => Value::tainted(&[value], Cause::Relaxed),
            };
            regs[to as usize] = relaxed.arising_at(origin);
            SCALAR_FUEL
        }
        Pure::CheckIndex { index, width, count } => check_index(regs[index as usize], width, count).map(|()| 0)?,
        _ => 0,
    })
}

fn fill(regs: &mut [Value], to: Regs, value: Value) -> u64 {
    regs[to.range()].fill(value);
    u64::from(to.len) / 2
}

fn pick(to: Regs, condition: Value, [a, b]: [Reg; 2], regs: &mut [Value]) -> u64 {
    for index in 0..to.len {
        let (a, b) = (regs[(a + index) as usize], regs[(b + index) as usize]);
        regs[(to.first + index) as usize] = match condition {
            Value::Bits(0) => b,
            Value::Bits(_) => a,
            _ if a == b && condition.level() == Some(Level::Open) => a,
            _ if condition.level() == Some(Level::Poison) && a != b => condition,
            _ => Value::tainted(&[condition, a, b], Cause::Path).softened(),
        };
    }
    to.len.into()
}

fn dot(floats: Floats, len: u8, a: (Reg, u8), b: (Reg, u8), regs: &[Value]) -> Value {
    if a == b && a.1 == 1 {
        return floats.squared_length(&regs[a.0 as usize..][..len.into()]);
    }
    let nth = |(first, step): (Reg, u8), index: usize| regs[first as usize + index * usize::from(step)];
    floats.dot((0..len.into()).map(|index| (nth(a, index), nth(b, index))))
}

pub(in crate::reference) fn check_index(index: Value, width: u8, count: u32) -> Result<(), Box<Trap>> {
    let (low, high) = index.limits(width.into(), true);
    if low >= 0 && high < count.into() {
        return Ok(());
    }
    let certain = high < 0 || low >= count.into() || index.level() == Some(Level::Poison);
    let what = if index.bits().is_some() { "an index is out of range" } else { "an index may be out of range" };
    let operands = SmallVec::from_slice(&[(index, Kind::Int(width))]);
    Err(Box::new(Trap { undefined: Undefined { what, certain }, operands }))
}

fn vector(instr: &Vector, regs: &mut [Value], origin: u32) -> u64 {
    let mut result: SmallVec<[Value; 16]> = SmallVec::from_elem(Value::Bits(0), instr.to.len as usize);
    let operands = instr.operands.map(|operand| &regs[operand.range()]);
    match instr.action {
        VectorAction::Geometric(floats, op) => floats.geometric(op, operands, &mut result),
        VectorAction::Recast { from, to } => packing::recast(operands[0], from, &mut result, to),
        VectorAction::Pack(op) => result[0] = packing::pack(op, operands[0]),
        VectorAction::Unpack(op) => {
            (0..).zip(&mut result).for_each(|(index, slot)| *slot = packing::unpack(op, operands[0][0], index));
        }
        VectorAction::SaturatingSum { width, is_signed } => {
            result[0] = saturating_sum(operands, width.into(), is_signed);
        }
    }
    regs[instr.to.range()].iter_mut().zip(result).for_each(|(reg, value)| *reg = value.arising_at(origin));
    if matches!(instr.action, VectorAction::Recast { .. }) { SCALAR_FUEL } else { VECTOR_FUEL }
}

/// Only the last addition saturates. If any other step overflows, in any order, the result is undefined.
fn saturating_sum([a, b, accumulator]: [&[Value]; 3], width: u32, is_signed: bool) -> Value {
    let read =
        |value: &Value| value.bits().map(|bits| if is_signed { signed(bits, width).into() } else { bits.into() });
    let (least, greatest) = Value::from(Cause::Undef).limits(width, is_signed);
    let products = a.iter().zip(b).map(|(a, b)| Some(i128::saturating_mul(read(a)?, read(b)?)));
    let (Some(products), Some(start)) = (products.collect::<Option<Vec<i128>>>(), read(&accumulator[0])) else {
        return Value::tainted(&[a, b, accumulator].concat(), Cause::Rounding);
    };
    let total = |part: fn(i128, i128) -> i128| products.iter().fold(0, |sum, it| part(*it, 0).saturating_add(sum));
    let (losses, gains) = (total(i128::min), total(i128::max));
    if losses < least || gains > greatest {
        return Cause::Domain.into();
    }
    Value::Bits((losses + gains + start).clamp(least, greatest) as u64 & mask(width))
}
