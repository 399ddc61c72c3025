//! Typed 32-bit names for the parts of a module.

use std::fmt;

/// A SPIR-V result id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(pub u32);

impl Id {
    /// Stands where an instruction has no result or no type. It is never defined.
    pub(crate) const NONE: Id = Id(0);

    pub(crate) fn is_some(self) -> bool {
        self != Id::NONE
    }
}

impl From<u32> for Id {
    fn from(word: u32) -> Id {
        Id(word)
    }
}

impl From<&u32> for Id {
    fn from(word: &u32) -> Id {
        Id(*word)
    }
}

impl From<Id> for u32 {
    fn from(id: Id) -> u32 {
        id.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(pub(super) u32);

        impl $name {
            /// A dense number, for side tables. It follows the order of creation, not the layout.
            pub(crate) fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

handles! {
    /// An instruction. It stays valid when the instruction moves, and is not reused once it is removed.
    Inst,
    /// A basic block.
    Block,
    /// A function.
    Func
}
