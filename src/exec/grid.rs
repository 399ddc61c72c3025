//! The invocations of a dispatch or a draw, and their numbers.

use std::fmt;

/// How invocations are numbered.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Grid {
    /// Workgroup by workgroup.
    Dispatch { size: [u32; 3], groups: [u32; 3] },
    /// Row by row, with a border of one pixel for helper invocations.
    Picture { width: u32 },
}

/// The place in a box of that size of the point with that number.
pub(crate) fn unravel(number: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    if number < width { [number, 0, 0] } else { [number % width, number / width % height, number / width / height] }
}

impl Grid {
    pub fn invocation(self, who: u32) -> Invocation {
        match self {
            Self::Dispatch { size, groups } => {
                let each: u32 = size.iter().product();
                let (group, local) = (unravel(who / each, groups), unravel(who % each, size));
                Invocation::Compute(
                    [0, 1, 2].map(|axis| group[axis].wrapping_mul(size[axis]).wrapping_add(local[axis])),
                )
            }
            Self::Picture { width } => {
                Invocation::Pixel([who % (width + 2), who / (width + 2)].map(|place| place.cast_signed() - 1))
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Invocation {
    /// With its GlobalInvocationId.
    Compute([u32; 3]),
    /// A helper invocation may lie outside the picture.
    Pixel([i32; 2]),
}

impl Invocation {
    /// The global id, or the pixel and 0.
    pub fn coordinates(self) -> [u32; 3] {
        match self {
            Self::Compute(id) => id,
            Self::Pixel([x, y]) => [x.max(0).cast_unsigned(), y.max(0).cast_unsigned(), 0],
        }
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compute([x, y, z]) => write!(f, "invocation ({x}, {y}, {z})"),
            Self::Pixel([x, y]) => write!(f, "pixel ({x}, {y})"),
        }
    }
}
