//! The types of scalars, and the limits of each floating-point format.

use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Bool,
    /// With its width in bits. Signedness belongs to operations.
    Int(u8),
    Float(Format),
}

impl Kind {
    /// In bits. A boolean has one.
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int(width) => width.into(),
            Self::Float(format) => format.width(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Format {
    Half,
    /// 32 bits in memory, under RelaxedPrecision.
    Relaxed,
    Single,
    Double,
}

/// A declared rounding mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Rounding {
    #[default]
    EitherWay,
    NearestEven,
    TowardZero,
}

/// Two to the power of `exponent`: zero or infinite where no normal double holds it.
#[inline]
pub(super) fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1023, 1024) + 1023) as u64) << 52)
}

/// The exponent of the highest set bit of a normal double.
#[inline]
pub(super) fn exponent(x: f64) -> i32 {
    (x.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

impl Format {
    pub fn of_width(width: u32) -> Option<Self> {
        [Self::Half, Self::Single, Self::Double].into_iter().find(|format| format.width() == width)
    }

    #[inline]
    pub fn width(self) -> u32 {
        [16, 32, 32, 64][self as usize]
    }

    /// Whole numbers up to two to this power are exact.
    #[inline]
    pub fn precision(self) -> i32 {
        [11, 10, 24, 53][self as usize]
    }

    /// The exponents of the least and of the greatest normal number.
    #[inline]
    pub(super) fn exponents(self) -> (i32, i32) {
        [(-14, 15), (-14, 13), (-126, 127), (-1022, 1023)][self as usize]
    }

    #[inline]
    pub fn least_normal(self) -> f64 {
        power(self.exponents().0)
    }

    #[inline]
    pub fn greatest(self) -> f64 {
        [65504.0, 16384.0, f32::MAX as f64, f64::MAX][self as usize]
    }

    /// The relative error allowed for one rounding.
    #[inline]
    pub(super) fn epsilon(self) -> f64 {
        power([-10, -10, -22, -51][self as usize])
    }

    /// The greatest relative size of the unit in which Vulkan bounds a function. Doubles get the bounds of singles.
    pub(super) fn ulp(self) -> f64 {
        power([-10, -10, -23, -23][self as usize])
    }

    pub(super) fn is_narrow(self) -> bool {
        matches!(self, Self::Half | Self::Relaxed)
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Half => f16::from_bits(bits as u16).to_f64_const(),
            Self::Relaxed | Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest number.
    pub fn encode(self, x: f64) -> u64 {
        match self {
            Self::Half => f16::from_f64_const(self.round(x, libm::rint)).to_bits().into(),
            Self::Relaxed | Self::Single => (x as f32).to_bits().into(),
            Self::Double => x.to_bits(),
        }
    }

    /// Moves `x` to a multiple of the format's step at that size. `whole` says which.
    pub(super) fn round(self, x: f64, whole: fn(f64) -> f64) -> f64 {
        if self == Self::Double || !x.is_finite() {
            return x;
        }
        let step = power(exponent(x).max(self.exponents().0) + 1 - self.precision().max(11));
        whole(x / step) * step
    }
}
