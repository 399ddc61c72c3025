//! Conversions, bit casts, and the choice between two values.

use super::float::Floats;
use super::format::{Format, Kind, power};
use super::integer::{mask, signed};
use super::real::{Exact, Real};
use super::spans;
use super::value::{Cause, Level, Undefined, Value};

impl Floats {
    pub(super) fn of_integer(self, a: Value, width: u32, is_signed: bool) -> Value {
        let convert = |whole: i128| self.rounded(whole as f64, (whole - whole as f64 as i128) as f64);
        let small = a.bits().and_then(|bits| if is_signed { Some(signed(bits, width)) } else { bits.try_into().ok() });
        if let Some(whole) = small.filter(|whole| whole.unsigned_abs() <= 1 << self.format.precision()) {
            return Exact::leaf(whole as f64).into();
        }
        match a {
            Value::Unknown { .. } => a,
            _ => {
                let (low, high) = a.limits(width, is_signed);
                if low == high { convert(low) } else { hull(Kind::Float(self.format), convert(low), convert(high)) }
            }
        }
    }

    pub(super) fn to_integer(self, a: Value, width: u32, is_signed: bool) -> Result<Value, Undefined> {
        // Optimisers put OpUndef in the components of a vector that nothing reads.
        if let Value::Unknown { cause: Cause::Undef, .. } = a {
            return Ok(a);
        }
        let (low, high) = self.limits(a).map_err(|unknown| Undefined {
            what: "conversion to an integer of a float that may not fit",
            certain: unknown.level() == Some(Level::Poison),
        })?;
        let end = power(width as i32 - i32::from(is_signed));
        let (low, high, start) = (libm::trunc(low), libm::trunc(high), if is_signed { -end } else { 0.0 });
        if low < start || high >= end {
            let certain = high < start || low >= end;
            return Err(Undefined { what: "conversion to an integer of a float that does not fit", certain });
        }
        if low == high && width <= 32 {
            return Ok(Value::Bits((low as i64).cast_unsigned() & mask(width)));
        }
        Ok(Value::between(low as i128, high as i128, width, a))
    }

    /// Converts a float of the format `from` to this one.
    pub fn convert(self, a: Value, from: Format) -> Value {
        Floats::from(from).unary(a, |x| match x.low == x.high {
            true => self.rounded(x.low, 0.0),
            false => self.between(self.format.round(x.low, libm::floor), self.format.round(x.high, libm::ceil)),
        })
    }
}

/// A value that allows all that `a` allows, and all that `b` does.
pub(crate) fn hull(kind: Kind, a: Value, b: Value) -> Value {
    let is_unknown = |value| matches!(value, Value::Unknown { .. });
    match kind {
        _ if a == b => a,
        _ if a.level() == Some(Level::Poison) && b.level() == Some(Level::Poison) => a,
        _ if is_unknown(a) || is_unknown(b) => Value::tainted(&[a, b], Cause::Path).softened(),
        Kind::Float(format) => match (Exact::of(a, format), Exact::of(b, format)) {
            (Some(x), Some(y)) if x.value == y.value => x.either(y, x.value).into(),
            _ => Floats::from(format).binary(a, b, |x, y| {
                let (cancelled, terms) = (x.cancelled.max(y.cancelled), x.terms.max(y.terms));
                Real { low: x.low.min(y.low), high: x.high.max(y.high), cancelled, terms }.value(format)
            }),
        },
        _ => spans::cover(&[a, b], kind.width(), Value::tainted(&[a, b], Cause::Path)),
    }
}

/// OpSelect on one component. The operand that is not chosen does not matter.
#[inline]
pub(crate) fn select(kind: Kind, condition: Value, a: Value, b: Value) -> Value {
    match condition {
        Value::Bits(0) => b,
        Value::Bits(_) => a,
        Value::Unknown { cause: Cause::Undef, .. } if a == b => a,
        _ if condition.level() == Some(Level::Open) => hull(kind, a, b),
        poison if a == b => poison.softened(),
        poison => poison,
    }
}

/// The same bits as another kind of the same width.
#[inline]
pub(crate) fn bitcast(a: Value, from: Kind, to: Kind) -> Value {
    match (a, from, to) {
        (Value::Bits(_) | Value::Unknown { .. } | Value::Token(_), ..) | (_, Kind::Float(_), Kind::Float(_)) => a,
        (_, Kind::Float(format), _) => float_bits(a, format),
        (Value::Span { low, extent, step, cause, origin }, _, Kind::Float(format)) => {
            let sign = 1 << (format.width() - 1);
            let high = low.wrapping_add(extent) & mask(format.width());
            let (x, y) = (format.decode(low), format.decode(high));
            if (low, extent, extent >> step) == (0, sign, 1) {
                Exact::leaf(0.0).into()
            } else if low < high && (low ^ high) & sign == 0 && x.is_finite() && y.is_finite() {
                Real::new(x.min(y), x.max(y)).value(format)
            } else {
                Value::Unknown { cause, origin }
            }
        }
        _ => a,
    }
}

fn float_bits(a: Value, format: Format) -> Value {
    let width = format.width();
    match Real::of(a, format) {
        Some(x) if x.magnitude() == 0.0 => {
            Value::Span { low: 0, extent: 1 << (width - 1), step: width as u8 - 1, cause: Cause::ZeroSign, origin: 0 }
        }
        Some(x) if !x.holds(0.0) => {
            let stored = if format == Format::Relaxed { Format::Single } else { format };
            let [p, q] = [stored.round(x.low, libm::floor), stored.round(x.high, libm::ceil)].map(|x| stored.encode(x));
            Value::between(p.min(q).into(), p.max(q).into(), width, a)
        }
        _ => Value::tainted(&[a], Cause::Rounding),
    }
}

/// A 32-bit number that is an operand or a result under RelaxedPrecision, and so may lose all but 16 bits.
pub(crate) fn relax(a: Value, kind: Kind, is_signed: bool) -> Value {
    match kind {
        Kind::Float(Format::Single | Format::Relaxed) => Floats::from(Format::Relaxed).narrowed(a),
        Kind::Int(32) => {
            let ((low, high), start) = (a.limits(32, is_signed), if is_signed { -0x8000 } else { 0 });
            if low >= start && high <= start + 0xffff { a } else { Value::tainted(&[a], Cause::Relaxed) }
        }
        _ => a,
    }
}
