//! A pointer, which a register holds as bits.

use crate::arithmetic::Value;

/// The view of the invocation's registers. That of a null pointer is 0, and higher ones index `Program::views`.
pub(in crate::reference) const LOCAL: u32 = 1;
/// What takes a pointer to the next element of an array of descriptors.
pub(in crate::reference) const NEXT_VIEW: u64 = 1 << 32;

/// Set in a pointer to just past the last element of an array. That may be compared or moved back, but has no view.
pub(in crate::reference) const PAST_THE_END: u64 = 1 << 63;

/// The offset of a sampler, or of a sampled image, that compares depths.
pub(in crate::reference) const COMPARES: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::reference) struct Pointer {
    pub view: u32,
    /// In bytes where the layout is explicit, and else in scalars.
    pub offset: u32,
}

impl Pointer {
    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        Self { view: (bits >> 32) as u32, offset: bits as u32 }
    }

    pub fn bits(self) -> u64 {
        u64::from(self.view) << 32 | u64::from(self.offset)
    }

    /// A pointer into the invocation's registers, marked with the name that it was passed under.
    pub fn tagged(self, tag: u32) -> Self {
        Self { view: self.view & 1 | tag << 1, ..self }
    }

    pub fn tag(self) -> u32 {
        self.view >> 1
    }

    pub fn value(self) -> Value {
        Value::Bits(self.bits())
    }
}
