//! Sums, products, quotients, comparisons and the other float operations that need no library function.

use std::cmp::Ordering;

use super::format::{Format, Rounding};
use super::real::{Exact, Real, greater, lesser};
use super::value::{Cause, Level, Value};

/// The rules under which a float operation runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Floats {
    pub format: Format,
    /// NoContraction.
    pub precise: bool,
    /// SignedZeroInfNanPreserve.
    pub preserves_specials: bool,
    pub rounding: Rounding,
}

impl From<Format> for Floats {
    fn from(format: Format) -> Self {
        Self { format, ..Self::SINGLE }
    }
}

impl Floats {
    /// Those of a 32-bit float, when nothing is declared.
    pub const SINGLE: Self =
        Self { format: Format::Single, precise: false, preserves_specials: false, rounding: Rounding::EitherWay };

    /// `x`, which the format can hold, as a value with no history.
    pub fn leaf(self, x: f64) -> Value {
        let is_normal = x == 0.0 || (self.format.least_normal()..=self.format.greatest()).contains(&x.abs());
        if is_normal { Exact::leaf(x).into() } else { Real::new(x, x).value(self.format) }
    }

    /// A constant. Compilers may put one zero in place of another.
    pub fn constant(self, bits: u64) -> Value {
        let exact = Exact::of(Value::Bits(bits), self.format);
        exact.filter(|exact| exact.value != 0.0 || !self.preserves_specials).map_or(Value::Bits(bits), Value::from)
    }

    /// Some number from `low` to `high`, both of which the format can hold if they are equal.
    pub fn between(self, low: f64, high: f64) -> Value {
        if low == high { self.leaf(low) } else { Real::new(low, high).value(self.format) }
    }

    /// The least and the greatest that `a` may be. The error is what any operation on it gives.
    pub fn limits(self, a: Value) -> Result<(f64, f64), Value> {
        Real::of(a, self.format).map(|real| (real.low, real.high)).ok_or_else(|| self.unknown(&[a]))
    }

    /// `x` plus a far smaller `rest`, correctly rounded.
    pub fn rounded(self, x: f64, rest: f64) -> Value {
        let format = self.format;
        let below = format.round(if rest < 0.0 { x.next_down() } else { x }, libm::floor);
        let above = format.round(if rest > 0.0 { x.next_up() } else { x }, libm::ceil);
        match self.rounding {
            _ if format == Format::Relaxed => self.narrowed(Value::from(Exact::leaf(x))),
            Rounding::NearestEven if rest == 0.0 || format == Format::Double => self.leaf(format.round(x, libm::rint)),
            Rounding::TowardZero => self.leaf(if x < 0.0 { above } else { below }),
            _ => self.between(below, above),
        }
    }

    /// A 32-bit float as an operation under RelaxedPrecision may see it.
    pub(super) fn narrowed(self, a: Value) -> Value {
        let format = Format::Relaxed;
        match (Exact::of(a, format), Real::of(a, Format::Single)) {
            (Some(exact), _) if exact.is_countable(format) && exact.stays_normal(format) => a,
            (_, Some(real)) if real.magnitude() > format.greatest() => Cause::Relaxed.into(),
            (_, Some(real)) => {
                // A sum that was exact in 32 bits may be done in 16 if all its users are relaxed.
                let real =
                    real.widened(0.0, if real.low == real.high { real.cancelled * format.epsilon() } else { 0.0 });
                let (low, high) = (format.round(real.low, libm::floor), format.round(real.high, libm::ceil));
                Real { low, high, ..real }.value(format)
            }
            (_, None) => a,
        }
    }

    /// What an operation gives if one of its operands is no finite float.
    #[cold]
    pub(super) fn unknown(self, operands: &[Value]) -> Value {
        let is_special = |a: &Value| a.bits().is_some_and(|bits| !self.format.decode(bits).is_finite());
        let tainted = Value::tainted(operands, Cause::NotFinite);
        if operands.iter().any(is_special) && tainted.level() == Some(Level::Open) {
            Cause::NotFinite.into()
        } else {
            tainted
        }
    }

    #[inline(always)]
    pub(super) fn unary(self, a: Value, apply: impl FnOnce(Real) -> Value) -> Value {
        Real::of(a, self.format).map_or_else(|| self.unknown(&[a]), apply)
    }

    #[inline(always)]
    pub(super) fn binary(self, a: Value, b: Value, apply: impl FnOnce(Real, Real) -> Value) -> Value {
        match (Real::of(a, self.format), Real::of(b, self.format)) {
            (Some(x), Some(y)) => apply(x, y),
            _ => self.unknown(&[a, b]),
        }
    }

    #[inline]
    pub fn negate(self, a: Value) -> Value {
        match a {
            Value::Bits(bits) if self.preserves_specials && self.format.decode(bits) == 0.0 => {
                Value::Bits(bits ^ 1 << (self.format.width() - 1))
            }
            _ => match Exact::of(a, self.format) {
                Some(x) => Exact { value: -x.value, ..x }.into(),
                None => self.unary(a, |x| Real { low: -x.high, high: -x.low, ..x }.value(self.format)),
            },
        }
    }

    #[inline(always)]
    pub fn add(self, a: Value, b: Value) -> Value {
        self.sum(a, b, 1.0)
    }

    #[inline(always)]
    pub fn subtract(self, a: Value, b: Value) -> Value {
        self.sum(a, b, -1.0)
    }

    /// `a + sign * b`.
    #[inline(always)]
    fn sum(self, a: Value, b: Value, sign: f64) -> Value {
        let format = self.format;
        if let Some(x) = Exact::of(a, format)
            && let Some(y) = Exact::of(b, format)
        {
            let y = Exact { value: sign * y.value, ..y };
            let sum = x.plus(y);
            if self.precise {
                let part = sum.value - x.value;
                return self.rounded(sum.value, (x.value - (sum.value - part)) + (y.value - part));
            }
            if sum.is_countable(format) && sum.stays_normal(format) {
                return sum.into();
            }
        }
        let (Some(x), Some(y)) = (Real::of(a, format), Real::of(b, format)) else { return self.unknown(&[a, b]) };
        self.add_ranges(x, if sign < 0.0 { Real { low: -y.high, high: -y.low, ..y } } else { y })
    }

    /// Any term of one sum may be rounded together with any of the other.
    #[inline(always)]
    fn add_ranges(self, x: Real, y: Real) -> Value {
        let is_nothing = |x: Real| x.magnitude() + x.cancelled == 0.0;
        if is_nothing(x) || is_nothing(y) {
            return (if is_nothing(x) { y } else { x }).value(self.format);
        }
        // An exact operand has had no margin for its own terms yet.
        let weight = |own: Real, other: Real| {
            let unpaid = if own.low == own.high { own.terms - 1 } else { 0 };
            (f64::from(other.terms) + f64::from(unpaid)) * self.format.epsilon()
        };
        let (of_x, of_y) = (weight(x, y), weight(y, x));
        // Two terms have only one order.
        let is_pair = x.terms == 1 && y.terms == 1 && x.cancelled + y.cancelled == 0.0;
        let margin = |a: f64, b: f64| match is_pair {
            true => (a + b).abs() * of_x,
            false => (a.abs() + x.cancelled) * of_x + (b.abs() + y.cancelled) * of_y,
        };
        let opposed = greater(0.0, greater(lesser(x.high, -y.low), lesser(-x.low, y.high)));
        let sum = Real {
            low: x.low + y.low - margin(x.low, y.low),
            high: x.high + y.high + margin(x.high, y.high),
            cancelled: x.cancelled + y.cancelled + 2.0 * opposed,
            terms: x.terms.saturating_add(y.terms),
        };
        if sum.magnitude() + sum.cancelled > self.format.greatest() {
            return Cause::NotFinite.into();
        }
        sum.value(self.format)
    }

    #[inline(always)]
    pub fn multiply(self, a: Value, b: Value) -> Value {
        let format = self.format;
        if let (Some(x), Some(y)) = (Exact::of(a, format), Exact::of(b, format)) {
            let product = x.times(y);
            if self.precise {
                return self.rounded(product.value, libm::fma(x.value, y.value, -product.value));
            }
            if product.is_countable(format) {
                if product.stays_normal(format) {
                    return product.into();
                }
                if let Some(value) = self.out_of_range(product) {
                    return value;
                }
            }
        }
        let (Some(x), Some(y)) = (Real::of(a, format), Real::of(b, format)) else { return self.unknown(&[a, b]) };
        let is = |x: Real, number: f64| x.low == number && x.high == number && x.cancelled == 0.0;
        if is(x, 0.0) || is(y, 0.0) {
            return self.leaf(0.0);
        }
        if is(x, 1.0) || is(y, 1.0) {
            return (if is(x, 1.0) { y } else { x }).value(format);
        }
        let corners = [x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high];
        let cancelled = x.cancelled * (y.magnitude() + y.cancelled) + y.cancelled * x.magnitude();
        spanning(corners).widened(format.epsilon(), cancelled * format.epsilon()).value(format)
    }

    /// A product that some order of its factors takes out of the normal range.
    #[cold]
    fn out_of_range(self, product: Exact) -> Option<Value> {
        let (least, greatest) = self.format.exponents();
        if product.largest > greatest + 1 {
            return Some(Cause::NotFinite.into());
        }
        let vanishes = product.finest < least - 2 * self.format.precision();
        vanishes.then(|| Real::new(product.value.min(0.0), product.value.max(0.0)).value(self.format))
    }

    /// The product of `a` with itself, which unlike that of two equal ranges is not negative.
    pub fn square(self, a: Value) -> Value {
        not_negative(self.multiply(a, a))
    }

    pub fn divide(self, a: Value, b: Value) -> Value {
        let format = self.format;
        self.binary(a, b, |x, y| {
            if y.holds(0.0) {
                return Cause::NotFinite.into();
            }
            if y.magnitude() > 1.0 / format.least_normal() {
                return Cause::Unbounded.into();
            }
            if x.magnitude() + x.cancelled == 0.0 {
                return self.leaf(0.0);
            }
            // 2.5 units, or as much for a reciprocal and then a product.
            let error = 4.0 * format.ulp();
            let corners = [x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high];
            spanning(corners).widened(error, error * x.cancelled / lesser(y.low.abs(), y.high.abs())).value(format)
        })
    }

    /// FMod if `whole` is the floor, and FRem if it truncates.
    pub(super) fn remainder(self, a: Value, b: Value, whole: fn(f64) -> f64) -> Value {
        let loose = Self { precise: false, ..self };
        loose.subtract(a, loose.multiply(b, self.stepped(self.divide(a, b), whole)))
    }

    /// A function that never falls, and whose results need no rounding.
    pub fn stepped(self, a: Value, function: impl Fn(f64) -> f64) -> Value {
        self.unary(a, |x| self.between(function(x.low), function(x.high)))
    }

    pub fn abs(self, a: Value) -> Value {
        match Exact::of(a, self.format) {
            Some(x) => Exact { value: x.value.abs(), ..x }.into(),
            None => self.unary(a, |x| {
                Real { low: greater(0.0, greater(x.low, -x.high)), high: x.magnitude(), ..x }.value(self.format)
            }),
        }
    }

    pub fn min(self, a: Value, b: Value) -> Value {
        self.extreme(a, b, lesser)
    }

    pub fn max(self, a: Value, b: Value) -> Value {
        self.extreme(a, b, greater)
    }

    #[inline]
    fn extreme(self, a: Value, b: Value, pick: impl Fn(f64, f64) -> f64) -> Value {
        if let (Some(x), Some(y)) = (Exact::of(a, self.format), Exact::of(b, self.format)) {
            let value = pick(x.value, y.value);
            let is_sum = x.terms > 1 || y.terms > 1 || x.mass != x.value.abs() || y.mass != y.value.abs();
            let worse = x.either(y, value);
            return if is_sum && worse.is_countable(self.format) { worse.into() } else { self.leaf(value) };
        }
        self.binary(a, b, |x, y| self.between(pick(x.low, y.low), pick(x.high, y.high)))
    }

    pub fn clamp(self, a: Value, low: Value, high: Value) -> Value {
        match (self.limits(low), self.limits(high)) {
            (Ok(low), Ok(high)) if low.0 > high.1 => Cause::ClampBounds.into(),
            (Ok(low), Ok(high)) if low.1 > high.0 => Cause::Domain.into(),
            _ => self.min(self.max(a, low), high),
        }
    }

    /// Whether `holds` of how `a` compares with `b`. `unordered` is the answer for a NaN, where that is preserved.
    #[inline(always)]
    pub fn compare(self, a: Value, b: Value, holds: impl Fn(Ordering) -> bool, unordered: bool) -> Value {
        let format = self.format;
        if let (Some(x), Some(y)) = (Exact::of(a, format), Exact::of(b, format))
            && (x.terms == 1 && y.terms == 1 || self.precise || x.plus(y).is_countable(format))
        {
            return x.value.partial_cmp(&y.value).is_some_and(holds).into();
        }
        if self.preserves_specials
            && let (Some(x), Some(y)) = (self.with_specials(a), self.with_specials(b))
            && !(x.is_finite() && y.is_finite())
        {
            return x.partial_cmp(&y).map_or(unordered, holds).into();
        }
        self.binary(a, b, |x, y| {
            // Terms may move from one side to the other.
            let mass = x.magnitude() + x.cancelled + y.magnitude() + y.cancelled;
            let is_sum = |x: Real| x.terms > 1;
            let margin = if is_sum(x) || is_sum(y) { mass * format.epsilon() } else { 0.0 };
            let (least, most) = (x.low - y.high - margin, x.high - y.low + margin);
            let possible = [
                (least < 0.0, Ordering::Less),
                (least <= 0.0 && most >= 0.0, Ordering::Equal),
                (most > 0.0, Ordering::Greater),
            ];
            let may_be = |answer| possible.iter().any(|&(is_possible, order)| is_possible && holds(order) == answer);
            if may_be(true) && may_be(false) { Cause::Rounding.into() } else { may_be(true).into() }
        })
    }

    fn with_specials(self, a: Value) -> Option<f64> {
        a.bits().map(|bits| self.format.decode(bits)).or(a.number(self.format))
    }

    /// IsNan or IsInf.
    pub(super) fn classify(self, a: Value, test: fn(f64) -> bool) -> Value {
        match self.with_specials(a) {
            Some(x) if self.preserves_specials => test(x).into(),
            _ => self.unary(a, |_| false.into()),
        }
    }

    /// 1 if `condition` holds, and else 0.
    pub fn indicator(self, condition: Value) -> Value {
        match condition {
            Value::Bits(bit) => self.leaf(bit as f64),
            Value::Unknown { cause: Cause::Rounding, .. } => self.between(0.0, 1.0),
            _ if condition.level() == Some(Level::Open) => Cause::Unbounded.into(),
            poison => poison,
        }
    }
}

#[inline]
pub(super) fn spanning([a, b, c, d]: [f64; 4]) -> Real {
    Real::new(lesser(lesser(a, b), lesser(c, d)), greater(greater(a, b), greater(c, d)))
}

/// For a square, or a sum of squares, whose margin may reach below zero.
pub(super) fn not_negative(a: Value) -> Value {
    match a {
        Value::Range { low, high, cancelled, terms } => Value::Range { low: low.max(0.0), high, cancelled, terms },
        other => other,
    }
}
