//! What is known of one scalar.

use super::format::Format;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value {
    /// Just these bits, zero-extended. A boolean is 0 or 1. A float in this form is an input: nothing computed it.
    Bits(u64),
    /// A float that no regrouping can change, but for the sign of a zero. `real.rs` explains the other fields.
    Exact { value: f64, mass: f64, grain: i16, finest: i16, largest: i16, terms: u8 },
    /// A finite float from `low` to `high`.
    Range { low: f64, high: f64, cancelled: f32, terms: u8 },
    /// An integer from `low` to `low + extent`, which may wrap round, in steps of `1 << step`.
    Span { low: u64, extent: u64, step: u8, cause: Cause, origin: u32 },
    /// `origin` is for the caller to say where this arose. It starts as 0, and is passed on.
    Unknown { cause: Cause, origin: u32 },
    /// A value that depends on the invocation's place in its subgroup, of which the caller may know more.
    Token(u32),
}

/// How far a value is from being known, from the nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// The implementation picks a proper value.
    Open,
    /// Poison on a strict reading, or on some implementations. No compiler is blamed for it.
    MaybePoison,
    Poison,
}

/// Why a value is not determined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Uninitialised,
    Undef,
    Shift,
    BitField,
    NegativeRemainder,
    ClampBounds,
    OutOfRange,
    NotFinite,
    Domain,
    Masked,
    Divergent,
    Helper,
    InactiveLane,
    Sampler,
    MaybeUndefined,
    Rounding,
    ZeroSign,
    Unbounded,
    Relaxed,
    Subgroup,
    Scheduling,
    Reshaded,
    Path,
    Texel,
}

impl Cause {
    pub fn level(self) -> Level {
        use Cause::*;
        match self {
            Uninitialised | Undef | Shift | BitField | NegativeRemainder | ClampBounds | OutOfRange => Level::Poison,
            NotFinite | Domain | Masked | Divergent | Helper | InactiveLane | Sampler | MaybeUndefined => {
                Level::MaybePoison
            }
            Rounding | ZeroSign | Unbounded | Relaxed | Subgroup | Scheduling | Reshaded | Path | Texel => Level::Open,
        }
    }

    /// Completes "it depends on".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Uninitialised => "memory that was never written",
            Self::Undef => "an undefined value",
            Self::Shift => "a shift by the width or more",
            Self::BitField => "a bit field that does not fit",
            Self::NegativeRemainder => "a signed remainder of a negative number",
            Self::ClampBounds => "a clamp whose minimum is above its maximum",
            Self::OutOfRange => "an index that is out of range",
            Self::NotFinite => "an infinity or a NaN",
            Self::Domain => "a function outside its domain",
            Self::Masked => "an undefined value that may be masked out",
            Self::Divergent => "a derivative in control flow that is not uniform",
            Self::Helper => "an atomic operation in a helper invocation",
            Self::InactiveLane => "a lane of the subgroup that may be inactive",
            Self::Sampler => "a sampler that is used both with and without a depth comparison",
            Self::MaybeUndefined => "what may be undefined behaviour",
            Self::Rounding => "how floats are rounded",
            Self::ZeroSign => "the sign of a zero",
            Self::Unbounded => "a float operation whose error has no bound",
            Self::Relaxed => "a number too large for RelaxedPrecision",
            Self::Subgroup => "how invocations form subgroups",
            Self::Scheduling => "the order in which invocations run",
            Self::Reshaded => "how often a fragment is shaded",
            Self::Path => "a branch or an index that is not determined",
            Self::Texel => "a texel that the implementation chooses",
        }
    }
}

/// Undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Undefined {
    pub what: &'static str,
    /// False if only some conforming implementations meet it, or only on a strict reading.
    pub certain: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bits(truth.into())
    }
}

impl From<Cause> for Value {
    fn from(cause: Cause) -> Self {
        Self::Unknown { cause, origin: 0 }
    }
}

impl Value {
    /// The input of that format which is nearest to `x`.
    pub fn float(format: Format, x: f64) -> Self {
        Self::Bits(format.encode(x))
    }

    /// The bits of an integer or a boolean, if it is determined.
    #[inline]
    pub fn bits(self) -> Option<u64> {
        if let Self::Bits(bits) = self { Some(bits) } else { None }
    }

    /// The one finite number that a float is.
    pub fn number(self, format: Format) -> Option<f64> {
        match self {
            Self::Bits(bits) => Some(format.decode(bits)).filter(|x| x.is_finite()),
            Self::Exact { value, .. } => Some(value),
            _ => None,
        }
    }

    /// Why it is not determined, and where that arose.
    pub fn doubt(self) -> Option<(Cause, u32)> {
        match self {
            Self::Bits(_) | Self::Exact { .. } => None,
            Self::Range { .. } => Some((Cause::Rounding, 0)),
            Self::Token(_) => Some((Cause::Subgroup, 0)),
            Self::Span { cause, origin, .. } | Self::Unknown { cause, origin } => Some((cause, origin)),
        }
    }

    pub fn level(self) -> Option<Level> {
        self.doubt().map(|(cause, _)| cause.level())
    }

    /// Gives a doubt its origin, unless it has one.
    #[inline]
    pub fn arising_at(mut self, place: u32) -> Self {
        if let Self::Span { origin: origin @ 0, .. } | Self::Unknown { origin: origin @ 0, .. } = &mut self {
            *origin = place;
        }
        self
    }

    /// All that can be said of an unspecified function of `operands`: the gravest of their doubts, or else `otherwise`.
    #[cold]
    pub fn tainted(operands: &[Self], otherwise: Cause) -> Self {
        let gravity = |value: &&Self| (value.level(), matches!(value, Self::Unknown { .. }));
        let doubt = operands.iter().max_by_key(gravity).and_then(|value| value.doubt());
        let (cause, origin) = doubt.unwrap_or((otherwise, 0));
        Self::Unknown { cause, origin }
    }

    /// The same, but poison is no longer certain.
    pub fn softened(self) -> Self {
        match self {
            Self::Unknown { cause, origin } if cause.level() == Level::Poison => {
                Self::Unknown { cause: Cause::Masked, origin }
            }
            other => other,
        }
    }
}
