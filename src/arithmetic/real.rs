//! A finite float in the form in which it is computed with.
//!
//! A compiler may regroup sums and products, so it is not enough that each step is exact. Every term of an exact value
//! is a multiple of its *grain*, and their magnitudes add up to its *mass*. If the format can count that mass in grains,
//! then no order of evaluation has anything to round.

use super::format::{Format, exponent, power};
use super::value::{Cause, Value};

/// The grain of zero.
pub(super) const NO_GRAIN: i32 = 4096;

#[derive(Clone, Copy, Debug)]
pub(super) struct Exact {
    pub value: f64,
    pub mass: f64,
    /// This and the next two are exponents of two.
    pub grain: i32,
    /// Bounds on any product of some of the factors, which must stay in the normal range.
    pub finest: i32,
    pub largest: i32,
    pub terms: u8,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Real {
    pub low: f64,
    pub high: f64,
    /// How much greater than its own magnitude those of its terms may be, together.
    pub cancelled: f64,
    /// How many terms the outermost sum has.
    pub terms: u8,
}

/// The least exponent of two that reaches `x`.
#[inline]
pub(super) fn ceiling(x: f64) -> i32 {
    exponent(x) + i32::from(x.to_bits() << 12 != 0)
}

impl Exact {
    /// A number with no history, which is zero or normal.
    #[inline]
    pub fn leaf(value: f64) -> Self {
        let zeros = (value.to_bits() | 1 << 52).trailing_zeros() as i32;
        let grain = if value == 0.0 { NO_GRAIN } else { exponent(value) - 52 + zeros };
        Self { value, mass: value.abs(), grain, finest: grain.min(0), largest: ceiling(value).max(0), terms: 1 }
    }

    #[inline(always)]
    pub fn of(value: Value, format: Format) -> Option<Self> {
        match value {
            Value::Exact { value, mass, grain, finest, largest, terms } => {
                Some(Self { value, mass, grain: grain.into(), finest: finest.into(), largest: largest.into(), terms })
            }
            Value::Bits(bits) => {
                let x = format.decode(bits);
                (x == 0.0 || x.is_finite() && x.abs() >= format.least_normal()).then(|| Self::leaf(x))
            }
            _ => None,
        }
    }

    /// Whether the format can count the mass in grains.
    #[inline]
    pub fn is_countable(self, format: Format) -> bool {
        // A double's own sum of masses may have been rounded down to the limit.
        let limit = power(self.grain + format.precision());
        self.mass < limit || self.mass == limit && format != Format::Double
    }

    #[inline]
    pub fn stays_normal(self, format: Format) -> bool {
        let (least, greatest) = format.exponents();
        self.finest >= least && self.largest <= greatest
    }

    #[inline]
    pub fn plus(self, other: Self) -> Self {
        let mass = self.mass + other.mass;
        Self {
            value: self.value + other.value,
            mass,
            grain: self.grain.min(other.grain),
            finest: self.finest.min(other.finest),
            largest: self.largest.max(other.largest).max(ceiling(mass)),
            terms: self.terms.saturating_add(other.terms),
        }
    }

    #[inline]
    pub fn times(self, other: Self) -> Self {
        let mass = self.mass * other.mass;
        Self {
            value: self.value * other.value,
            mass,
            grain: if mass == 0.0 { NO_GRAIN } else { self.grain + other.grain },
            finest: self.finest + other.finest,
            largest: self.largest + other.largest,
            terms: self.terms.max(other.terms),
        }
    }

    /// `value`, which is one of the two, with the worse history.
    pub fn either(self, other: Self, value: f64) -> Self {
        Self {
            value,
            mass: self.mass.max(other.mass),
            grain: self.grain.min(other.grain),
            finest: self.finest.min(other.finest),
            largest: self.largest.max(other.largest),
            terms: self.terms.max(other.terms),
        }
    }
}

impl From<Exact> for Value {
    #[inline]
    fn from(Exact { value, mass, grain, finest, largest, terms }: Exact) -> Self {
        Self::Exact { value, mass, grain: grain as i16, finest: finest as i16, largest: largest as i16, terms }
    }
}

impl Real {
    pub fn new(low: f64, high: f64) -> Self {
        Self { low, high, cancelled: 0.0, terms: 1 }
    }

    /// `None` unless it is a finite float.
    #[inline(always)]
    pub fn of(value: Value, format: Format) -> Option<Self> {
        match value {
            Value::Range { low, high, cancelled, terms } => {
                Some(Self { low, high, cancelled: cancelled.into(), terms })
            }
            Value::Exact { value, mass, terms, .. } => {
                Some(Self { low: value, high: value, cancelled: mass - value.abs(), terms })
            }
            Value::Bits(bits) => match format.decode(bits) {
                x if !x.is_finite() => None,
                x if x.abs() < format.least_normal() => Some(Self::new(lesser(x, 0.0), greater(x, 0.0))),
                x => Some(Self::new(x, x)),
            },
            _ => None,
        }
    }

    #[inline]
    pub fn magnitude(self) -> f64 {
        greater(-self.low, self.high)
    }

    pub fn holds(self, x: f64) -> bool {
        self.low <= x && x <= self.high
    }

    /// Allows each end an error of `relative` times its size, and `absolute`.
    #[inline]
    pub fn widened(self, relative: f64, absolute: f64) -> Self {
        let margin = |end: f64| end.abs() * relative + absolute;
        Self { low: self.low - margin(self.low), high: self.high + margin(self.high), ..self }
    }

    /// The value in `format`, which may flush what is too small for it and cannot hold what is too large.
    #[inline(always)]
    pub fn value(self, format: Format) -> Value {
        let (Self { mut low, mut high, cancelled, terms }, least) = (self, format.least_normal());
        if !(-low <= format.greatest() && high <= format.greatest() && cancelled <= f32::MAX.into()) {
            return (if cancelled > f32::MAX.into() { Cause::Unbounded } else { Cause::NotFinite }).into();
        }
        if low.abs() < least {
            low = if low < 0.0 { -least } else { 0.0 };
        }
        if high.abs() < least {
            high = if high > 0.0 { least } else { 0.0 };
        }
        Value::Range { low, high, cancelled: cancelled as f32, terms }
    }
}

/// For numbers that are not NaN, and faster than `f64::min`.
#[inline(always)]
pub(super) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
pub(super) fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
