//! What the reference says about an output besides its bytes: which scalars may differ, and why.

use std::fmt;

use spirv::Op;

use crate::arithmetic::integer::mask;
use crate::arithmetic::{Cause, Format};

/// What one scalar of an output may hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Allowed {
    /// Bits from `low` to `low + extent`, which may wrap round.
    Bits { low: u64, extent: u64 },
    /// A float from `low` to `high`. A zero may have either sign.
    Floats { low: f64, high: f64, format: Format },
    /// The implementation chooses, or the reference cannot tell.
    Open,
    /// It is poison or was never written, on every implementation.
    Undefined,
}

impl Allowed {
    pub fn exactly(bits: u64) -> Self {
        Self::Bits { low: bits, extent: 0 }
    }

    /// Whether a scalar of `size` bytes that has to be `self` cannot be what `actual` describes.
    pub fn excludes(self, actual: Self, size: usize) -> bool {
        let all = mask(8 * size as u32);
        match (self, actual) {
            (Self::Open | Self::Undefined, _) | (_, Self::Open) => false,
            (_, Self::Undefined) => true,
            (Self::Bits { low: a, extent: m }, Self::Bits { low: b, extent: n }) => {
                b.wrapping_sub(a) & all > m && a.wrapping_sub(b) & all > n
            }
            (Self::Floats { low, high, .. }, Self::Floats { low: from, high: to, .. }) => high < from || to < low,
            (Self::Floats { low, high, format }, Self::Bits { low: first, extent })
            | (Self::Bits { low: first, extent }, Self::Floats { low, high, format }) => {
                let last = first.wrapping_add(extent) & all;
                let (x, y) = (format.decode(first), format.decode(last));
                let is_ordered = first <= last && (first ^ last) <= all / 2;
                is_ordered && (x.is_nan() || !y.is_nan() && (x.max(y) < low || x.min(y) > high))
            }
        }
    }

    /// In words, for a scalar of `size` bytes.
    pub fn describe(self, size: usize) -> String {
        let hex = |bits: u64| format!("{:#0digits$x}", bits & mask(8 * size as u32), digits = 2 + 2 * size);
        match self {
            Self::Bits { low, extent: 0 } => hex(low),
            Self::Bits { low, extent } => format!("{} to {}", hex(low), hex(low.wrapping_add(extent))),
            Self::Floats { low: 0.0, high: 0.0, .. } => "0.0 or -0.0".into(),
            Self::Floats { low, high, format: Format::Double } => format!("{low:?} to {high:?}"),
            Self::Floats { low, high, .. } => format!("{:?} to {:?}", low as f32, high as f32),
            Self::Open => "any value".into(),
            Self::Undefined => "an undefined value".into(),
        }
    }
}

/// A scalar of an output that has no single right value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Loose {
    /// Both in bytes.
    pub offset: usize,
    pub size: usize,
    pub allowed: Allowed,
    pub cause: Cause,
    /// Where the doubt arose.
    pub origin: Option<Site>,
}

/// An instruction of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub op: Op,
    /// This and the following are ids, or 0 for none.
    pub result: u32,
    /// The first two operands that are ids.
    pub operands: [u32; 2],
    pub block: u32,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.result != 0 {
            write!(f, "%{} = Op{:?}", self.result, self.op)?;
        } else {
            write!(f, "Op{:?}", self.op)?;
            self.operands.iter().filter(|id| **id != 0).try_for_each(|id| write!(f, " %{id}"))?;
        }
        if self.block != 0 { write!(f, " in block %{}", self.block) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_disjoint_ranges_and_undefined_values_are_excluded() {
        let float = |x: f32| Allowed::exactly(x.to_bits().into());
        let floats = |low, high| Allowed::Floats { low, high, format: Format::Single };
        let wrapping = Allowed::Bits { low: 0xffff_ffff, extent: 2 };
        let cases = [
            (wrapping, Allowed::exactly(1), false),
            (wrapping, Allowed::exactly(2), true),
            (floats(0.0, 0.0), float(-0.0), false),
            (floats(1.0, 2.0), float(2.0), false),
            (floats(1.0, 2.0), float(2.001), true),
            (floats(1.0, 2.0), float(f32::NAN), true),
            (float(1.5), floats(1.0, 2.0), false),
            (floats(1.0, 2.0), floats(2.0, 3.0), false),
            (floats(1.0, 2.0), floats(2.5, 3.0), true),
            (floats(1.0, 2.0), Allowed::Undefined, true),
            (float(1.0), Allowed::Open, false),
            (Allowed::Open, Allowed::Undefined, false),
        ];
        for (expected, actual, is_excluded) in cases {
            assert_eq!(expected.excludes(actual, 4), is_excluded, "{expected:?} {actual:?}");
        }
    }
}
