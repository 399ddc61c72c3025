//! Why a step does not apply, and why one that does may be unsound.

use crate::ir::{Capability, Id, Invalid, Term};

/// `Ok` if `holds`, and otherwise the [`Reject`] or the [`Hazard`].
pub(crate) fn require<E>(holds: bool, otherwise: E) -> Result<(), E> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Why a step is not applicable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Reject {
    #[error("{0} is not a fresh id")]
    NotFresh(Id),
    #[error("{0} is not defined")]
    Undefined(Id),
    /// The id, and what it had to be: "a block".
    #[error("{0} is not {1}")]
    NotA(Id, &'static str),
    #[error("{0} is not available there")]
    Unavailable(Id),
    #[error("{0} does not have the type {1}")]
    WrongType(Id, Id),
    /// The descriptor's base id.
    #[error("the instruction described from {0} does not exist")]
    NoSuchInstruction(Id),
    #[error("the use of {0} that is described does not exist")]
    NoSuchUse(Id),
    #[error("the new instruction cannot stand there")]
    CannotInsert,
    /// What is needed: "a boolean type".
    #[error("the module lacks {0}")]
    Missing(&'static str),
    #[error("no fresh id is given for {0}")]
    NoIdFor(Id),
    #[error("the module's version, capabilities and extensions do not allow {0}")]
    Forbidden(Term),
    /// A rule of one kind, as a phrase that follows the id: "has several predecessors".
    #[error("{0} {1}")]
    Rule(Id, &'static str),
    /// A field that is wrong whatever the module: "the permutation repeats an index".
    #[error("{0}")]
    Malformed(&'static str),
    /// What is wrong with code that the message spells out.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// Why an applicable step may be unsound. The phrase follows the id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Hazard {
    #[error("it may change behaviour: {0} {1}")]
    Behaviour(Id, &'static str),
    /// The variant may be invalid for Vulkan, or need a device feature that the input does not.
    #[error("it may break a rule of Vulkan: {0} {1}")]
    Vulkan(Id, &'static str),
    #[error("it may change the bits of the float {0}")]
    InexactFloat(Id),
    #[error("it changes behaviour on purpose")]
    Deliberate,
    #[error("it needs a device with the capability {0:?}")]
    NewCapability(Capability),
}

#[cfg(test)]
impl Hazard {
    /// Whether a user may choose to accept it. A step with such a hazard has no other.
    pub(crate) fn is_liftable(&self) -> bool {
        !matches!(self, Hazard::Behaviour(..) | Hazard::Vulkan(..))
    }

    /// The words after the id.
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Hazard::Behaviour(_, phrase) | Hazard::Vulkan(_, phrase) => phrase,
            Hazard::InexactFloat(_) => "is an inexact float",
            Hazard::Deliberate | Hazard::NewCapability(_) => "",
        }
    }
}
