//! Typed 32-bit names for the parts of a module.

use std::fmt;
use std::marker::PhantomData;

use smallvec::SmallVec;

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

pub(crate) trait Handle: Copy {
    fn number(self) -> usize;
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

        impl Handle for $name {
            fn number(self) -> usize {
                self.index()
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

/// A set of blocks, functions or capabilities, a bit for each.
#[derive(Clone)]
pub(crate) struct HandleSet<H>(SmallVec<[u64; 16]>, PhantomData<H>);

impl<H> Default for HandleSet<H> {
    fn default() -> Self {
        HandleSet(SmallVec::from_buf([0; 16]), PhantomData)
    }
}

impl<H: Handle> HandleSet<H> {
    pub(crate) fn contains(&self, handle: H) -> bool {
        self.0.get(handle.number() / 64).is_some_and(|word| word >> (handle.number() % 64) & 1 == 1)
    }

    /// Says whether `handle` is new.
    pub(crate) fn insert(&mut self, handle: H) -> bool {
        let (index, bit) = (handle.number() / 64, 1 << (handle.number() % 64));
        let word = match self.0.get_mut(index) {
            Some(word) => word,
            None => self.grow(index),
        };
        std::mem::replace(word, *word | bit) & bit == 0
    }

    #[cold]
    fn grow(&mut self, index: usize) -> &mut u64 {
        self.0.insert_from_slice(self.0.len(), &vec![0; index + 1 - self.0.len()]);
        &mut self.0[index]
    }
}

impl<H: Handle> FromIterator<H> for HandleSet<H> {
    fn from_iter<I: IntoIterator<Item = H>>(handles: I) -> Self {
        let mut set = HandleSet::default();
        handles.into_iter().for_each(|handle| _ = set.insert(handle));
        set
    }
}

/// A copy of an arena that can take `more` entries.
pub(super) fn with_room<T: Clone>(arena: &[T], more: usize) -> Vec<T> {
    let mut copy = Vec::with_capacity(arena.len() + more);
    copy.extend_from_slice(arena);
    copy
}
