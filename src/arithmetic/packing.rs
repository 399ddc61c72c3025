//! Several numbers in one, and fixed-point numbers.

use super::convert::bitcast;
use super::float::Floats;
use super::format::{Format, Kind};
use super::integer::mask;
use super::operator::Glsl;
use super::value::{Cause, Value};

/// The integer whose bits are those of `parts`, each `width` wide, with the first lowest.
pub(crate) fn join(parts: &[Value], width: u32) -> Value {
    let bits = parts.iter().rev().try_fold(0_u64, |all, part| Some(all.unbounded_shl(width) | part.bits()?));
    let is_whole = parts.iter().all(|part| part.level() == parts[0].level());
    bits.map(Value::Bits).unwrap_or_else(|| {
        let tainted = Value::tainted(parts, Cause::Rounding);
        if is_whole { tainted } else { tainted.softened() }
    })
}

/// Part number `index` of the integer `whole`, counted from the lowest.
pub(crate) fn part(whole: Value, width: u32, index: u32) -> Value {
    match whole {
        Value::Bits(bits) => Value::Bits(bits >> (index * width) & mask(width)),
        _ => Value::tainted(&[whole], Cause::Rounding),
    }
}

/// OpBitcast, where the numbers of components may differ.
pub(crate) fn recast(operand: &[Value], from: Kind, result: &mut [Value], to: Kind) {
    let (narrow, wide) = (from.width().min(to.width()), from.width().max(to.width()));
    let ratio = (wide / narrow) as usize;
    let integer = |index: usize| bitcast(operand[index], from, Kind::Int(from.width() as u8));
    for (index, slot) in result.iter_mut().enumerate() {
        let bits = if ratio == 1 {
            integer(index)
        } else if from.width() == wide {
            part(integer(index / ratio), narrow, (index % ratio) as u32)
        } else {
            join(&(index * ratio..(index + 1) * ratio).map(integer).collect::<smallvec::SmallVec<[_; 8]>>(), narrow)
        };
        *slot = bitcast(bits, Kind::Int(to.width() as u8), to);
    }
}

/// The fixed-point number of `width` bits that a texel or an attachment gets for a float: either neighbour.
pub(crate) fn normalise(a: Value, format: Format, width: u32, is_signed: bool) -> Value {
    let (scale, least) = (mask(width - u32::from(is_signed)) as f64, if is_signed { -1.0 } else { 0.0 });
    match Floats::from(format).limits(a) {
        Ok((low, high)) => {
            let [low, high] = [low, high].map(|end| end.clamp(least, 1.0) * scale);
            // The least two numbers both stand for -1.
            let low = libm::floor(low) as i128 - i128::from(is_signed && low == -scale);
            Value::between(low, libm::ceil(high) as i128, width, a)
        }
        Err(unknown) => unknown,
    }
}

/// The float that a fixed-point number of `width` bits stands for, within `error`. Its ends are exact.
pub(crate) fn denormalise(a: Value, width: u32, is_signed: bool, error: f64) -> Value {
    if let Value::Unknown { .. } = a {
        return a;
    }
    let (scale, (low, high)) = (mask(width - u32::from(is_signed)) as f64, a.limits(width, is_signed));
    let [low, high] = [low, high].map(|end| (end as f64 / scale).max(-1.0));
    let margin = |end: f64| if end == 0.0 || end.abs() == 1.0 { 0.0 } else { error.min(0.25 / scale) };
    Floats::from(Format::Single).between(low - margin(low), high + margin(high))
}

/// The width of a component, and whether it is signed.
fn layout(op: Glsl) -> (u32, bool) {
    use Glsl::*;
    match op {
        PackSnorm4x8 | UnpackSnorm4x8 => (8, true),
        PackUnorm4x8 | UnpackUnorm4x8 => (8, false),
        PackSnorm2x16 | UnpackSnorm2x16 => (16, true),
        _ => (16, false),
    }
}

/// One of the Pack functions that take 32-bit floats.
pub(crate) fn pack(op: Glsl, components: &[Value]) -> Value {
    let ((width, is_signed), floats) = (layout(op), Floats::from(Format::Single));
    let packed = |&a: &Value| {
        if op == Glsl::PackHalf2x16 {
            let half = Floats::from(Format::Half).convert(a, Format::Single);
            return bitcast(half, Kind::Float(Format::Half), Kind::Int(16));
        }
        let clamped = floats.clamp(a, floats.leaf(if is_signed { -1.0 } else { 0.0 }), floats.leaf(1.0));
        let scaled = floats.multiply(clamped, floats.leaf(mask(width - u32::from(is_signed)) as f64));
        let whole = floats.function(Glsl::Round, scaled);
        floats.to_integer(whole, width, is_signed).unwrap_or_else(|_| Value::tainted(&[whole], Cause::Rounding))
    };
    join(&components.iter().map(packed).collect::<smallvec::SmallVec<[_; 4]>>(), width)
}

/// One component of the result of one of the Unpack functions that give 32-bit floats.
pub(crate) fn unpack(op: Glsl, packed: Value, index: u32) -> Value {
    let ((width, is_signed), floats) = (layout(op), Floats::from(Format::Single));
    let bits = part(packed, width, index);
    if op == Glsl::UnpackHalf2x16 {
        return floats.convert(bits, Format::Half);
    }
    let scale = floats.leaf(mask(width - u32::from(is_signed)) as f64);
    floats.max(floats.divide(floats.of_integer(bits, width, is_signed), scale), floats.leaf(-1.0))
}
