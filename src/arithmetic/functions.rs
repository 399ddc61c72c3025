//! The functions of GLSL.std.450 on floats, with the errors that Vulkan allows them.

use std::cmp::Ordering;
use std::f64::consts::{FRAC_PI_2, PI};

use super::float::{Floats, spanning};
use super::format::power;
use super::operator::Glsl;
use super::real::{Exact, Real};
use super::value::{Cause, Value};

impl Floats {
    /// A function of one float.
    pub(super) fn function(self, op: Glsl, a: Value) -> Value {
        use Glsl::*;
        let (one, half) = (self.leaf(1.0), self.leaf(0.5));
        let exponentials = || (self.function(Exp, a), self.function(Exp, self.negate(a)));
        let cathetus = || self.sqrt(self.subtract(one, self.square(a)));
        match op {
            Floor => self.stepped(a, libm::floor),
            Ceil => self.stepped(a, libm::ceil),
            Trunc => self.stepped(a, libm::trunc),
            RoundEven => self.stepped(a, libm::rint),
            Round => self.unary(a, |x| {
                let at_tie = |x: f64, whole: fn(f64) -> f64| {
                    if (x - libm::trunc(x)).abs() == 0.5 { whole(x) } else { libm::rint(x) }
                };
                self.between(at_tie(x.low, libm::floor), at_tie(x.high, libm::ceil))
            }),
            FAbs => self.abs(a),
            FSign => self.stepped(a, |x| if x == 0.0 { 0.0 } else { x.signum() }),
            Fract => self.fraction(a, libm::floor, 0.0),
            Radians => self.multiply(a, self.rounded(PI / 180.0, 0.0)),
            Degrees => self.multiply(a, self.rounded(180.0 / PI, 0.0)),
            Sqrt => self.sqrt(a),
            InverseSqrt => self.positive(a, |x| {
                Real::new(1.0 / libm::sqrt(x.high), 1.0 / libm::sqrt(x.low)).widened(3.0 * self.format.ulp(), 0.0)
            }),
            Exp => self.unary(a, |x| self.exponential(x, libm::exp).value(self.format)),
            Exp2 => self.unary(a, |x| self.exponential(x, libm::exp2).value(self.format)),
            Log => self.positive(a, |x| self.logarithm(x, libm::log)),
            Log2 => self.positive(a, |x| self.logarithm(x, libm::log2)),
            Sin => self.wave(a, libm::sin, &[-FRAC_PI_2, FRAC_PI_2]),
            Cos => self.wave(a, libm::cos, &[0.0]),
            Tan => self.divide(self.function(Sin, a), self.function(Cos, a)),
            Atan => self.atan2(a, one),
            Asin => self.atan2(a, cathetus()),
            Acos => self.atan2(cathetus(), a),
            Sinh => self.multiply(self.subtract(exponentials().0, exponentials().1), half),
            Cosh => self.multiply(self.add(exponentials().0, exponentials().1), half),
            Tanh => self.divide(self.function(Sinh, a), self.function(Cosh, a)),
            Asinh => self.function(Log, self.add(a, self.sqrt(self.add(self.square(a), one)))),
            Acosh => self.function(Log, self.add(a, self.sqrt(self.subtract(self.square(a), one)))),
            Atanh => self.multiply(self.function(Log, self.divide(self.add(one, a), self.subtract(one, a))), half),
            _ => Value::tainted(&[a], Cause::Unbounded),
        }
    }

    /// What `whole` leaves of `a`, which is never under `least`.
    pub(super) fn fraction(self, a: Value, whole: fn(f64) -> f64, least: f64) -> Value {
        self.unary(a, |x| match whole(x.low) == whole(x.high) {
            true if x.low == x.high => Self { precise: true, ..self }.subtract(a, self.leaf(whole(x.low))),
            true => self.subtract(a, self.leaf(whole(x.low))),
            false => self.between(least, 1.0),
        })
    }

    fn positive(self, a: Value, function: impl FnOnce(Real) -> Real) -> Value {
        self.unary(a, |x| if x.low > 0.0 { function(x).value(self.format) } else { Cause::Domain.into() })
    }

    /// As accurate as the reciprocal of an inverse square root.
    pub fn sqrt(self, a: Value) -> Value {
        self.unary(a, |x| match x.low {
            ..0.0 => Cause::Domain.into(),
            _ if x.high == 0.0 => self.leaf(0.0),
            _ => Real::new(libm::sqrt(x.low), libm::sqrt(x.high))
                .widened(6.0 * self.format.ulp(), 0.0)
                .value(self.format),
        })
    }

    fn exponential(self, x: Real, function: fn(f64) -> f64) -> Real {
        let error = |end: f64| (4.0 + 2.0 * end.abs()) * self.format.ulp();
        // A positive number that is too small for a double must not become an exact zero.
        let high = function(x.high).max(f64::MIN_POSITIVE);
        Real::new(function(x.low) * (1.0 - error(x.low)).max(0.0), high * (1.0 + error(x.high)))
    }

    fn logarithm(self, x: Real, function: fn(f64) -> f64) -> Real {
        let near_one = x.low <= 2.0 && x.high >= 0.5;
        let absolute = if near_one { power(if self.format.is_narrow() { -7 } else { -21 }) } else { 0.0 };
        Real::new(function(x.low), function(x.high)).widened(4.0 * self.format.ulp(), absolute)
    }

    /// As accurate as `exp2(b * log2(a))`.
    pub(super) fn pow(self, a: Value, b: Value) -> Value {
        self.binary(a, b, |x, y| {
            if x.low < 0.0 || x.low == 0.0 && y.low <= 0.0 {
                return Cause::Domain.into();
            }
            if x.high == 0.0 {
                return self.leaf(0.0);
            }
            let log = self.logarithm(Real::new(if x.low == 0.0 { x.high } else { x.low }, x.high), libm::log2);
            let product = spanning([log.low * y.low, log.low * y.high, log.high * y.low, log.high * y.high]);
            let result = self.exponential(product.widened(self.format.ulp(), 0.0), libm::exp2);
            Real::new(if x.low == 0.0 { 0.0 } else { result.low }, result.high).value(self.format)
        })
    }

    /// The sine or the cosine, which has its peaks at `turns`.
    fn wave(self, a: Value, function: fn(f64) -> f64, turns: &[f64]) -> Value {
        self.unary(a, |x| {
            if x.magnitude() > PI {
                return Cause::Unbounded.into();
            }
            let points = turns.iter().copied().filter(|turn| x.holds(*turn)).chain([x.low, x.high]).map(function);
            let (low, high) = points.fold((1.0_f64, -1.0_f64), |(low, high), y| (low.min(y), high.max(y)));
            Real::new(low, high).widened(0.0, power(if self.format.is_narrow() { -7 } else { -11 })).value(self.format)
        })
    }

    pub(super) fn atan2(self, a: Value, b: Value) -> Value {
        self.binary(a, b, |y, x| {
            if y.holds(0.0) && x.holds(0.0) {
                return Cause::Domain.into();
            }
            let corners = [(y.low, x.low), (y.low, x.high), (y.high, x.low), (y.high, x.high)];
            let crosses_cut = y.holds(0.0) && x.low < 0.0;
            let angles =
                if crosses_cut { Real::new(-PI, PI) } else { spanning(corners.map(|(y, x)| libm::atan2(y, x))) };
            let error = self.format.ulp() * if self.format.is_narrow() { 6.0 } else { 4097.0 };
            angles.widened(error, self.format.least_normal()).value(self.format)
        })
    }

    /// Either `x * (1 - a) + y * a` or `x + (y - x) * a`.
    pub(super) fn mix(self, x: Value, y: Value, a: Value) -> Value {
        let loose = Self { precise: false, ..self };
        let weighted = loose.add(loose.multiply(x, loose.subtract(self.leaf(1.0), a)), loose.multiply(y, a));
        let stepped = loose.add(x, loose.multiply(loose.subtract(y, x), a));
        match (weighted, stepped) {
            (Value::Exact { .. }, Value::Exact { .. }) => weighted,
            _ => self.binary(weighted, stepped, |p, q| {
                Real { low: p.low.min(q.low), high: p.high.max(q.high), ..p }.value(self.format)
            }),
        }
    }

    pub(super) fn smooth_step(self, from: Value, to: Value, a: Value) -> Value {
        match self.compare(from, to, Ordering::is_lt, false) {
            Value::Bits(1) => {}
            Value::Bits(_) | Value::Unknown { cause: Cause::Rounding, .. } => return Cause::Domain.into(),
            unknown => return unknown,
        }
        let ratio = self.divide(self.subtract(a, from), self.subtract(to, from));
        self.unary(ratio, |t| {
            let [low, high] = [t.low, t.high].map(|t| t.clamp(0.0, 1.0)).map(|t| t * t * (3.0 - 2.0 * t));
            if low == high && (low == 0.0 || low == 1.0) {
                return self.leaf(low);
            }
            Real::new(low, high).widened(8.0 * self.format.epsilon(), 0.0).value(self.format)
        })
    }

    /// `exponent` is a signed integer of `width` bits.
    pub(super) fn ldexp(self, a: Value, exponent: Value, width: u32) -> Value {
        let (least, greatest) = self.format.exponents();
        let (low, high) = exponent.limits(width, true);
        if exponent.bits().is_none() || high > (greatest + 1).into() {
            return Value::tainted(&[a, exponent], Cause::Domain);
        }
        let scale = |x: f64| libm::scalbn(x, low.max(-5000) as i32);
        self.unary(a, |x| match Exact::of(a, self.format) {
            // The power of two may be made first, and be flushed or overflow.
            _ if low > greatest.into() => Cause::NotFinite.into(),
            _ if low < least.into() => Real::new(scale(x.low).min(0.0), scale(x.high).max(0.0)).value(self.format),
            Some(exact) => self.leaf(scale(exact.value)),
            None => Real::new(scale(x.low), scale(x.high)).value(self.format),
        })
    }

    /// The significand, and the exponent as an integer of `width` bits.
    pub(super) fn frexp(self, a: Value, width: u32) -> [Value; 2] {
        let Some(x) = Real::of(a, self.format) else { return [self.unknown(&[a]); 2] };
        let ((low, least), (high, most)) = (libm::frexp(x.low), libm::frexp(x.high));
        if least != most || x.holds(0.0) && x.low != x.high {
            return [self.between(-1.0, 1.0), Cause::Rounding.into()];
        }
        [self.between(low, high), Value::between(least.into(), least.into(), width, a)]
    }
}
