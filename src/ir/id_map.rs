//! A table keyed by id.

use rustc_hash::FxHashMap;

use super::Id;
use super::handles::with_room;

/// Ids below this index a vector. Messages choose their own ids, so a huge one must not allocate in proportion.
const DENSE: u32 = 1 << 19;

/// Maps every id to a value, which is the default until it is set.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdMap<T> {
    dense: Vec<T>,
    sparse: FxHashMap<Id, T>,
    unset: T,
}

impl<T: Clone + Default> IdMap<T> {
    /// An empty map that need not move while its ids stay below `bound`.
    pub(super) fn with_capacity(bound: u32) -> Self {
        IdMap { dense: Vec::with_capacity(bound.min(DENSE).next_multiple_of(64) as usize), ..Self::default() }
    }

    pub(crate) fn reserve(&mut self, ids: usize) {
        self.dense.reserve(ids);
    }

    pub(super) fn with_room(&self, ids: usize) -> Self {
        IdMap { dense: with_room(&self.dense, ids), sparse: self.sparse.clone(), unset: T::default() }
    }

    #[inline]
    pub(crate) fn get(&self, id: Id) -> &T {
        match self.dense.get(id.0 as usize) {
            Some(value) => value,
            None => self.get_beyond(id),
        }
    }

    #[cold]
    #[inline(never)]
    fn get_beyond(&self, id: Id) -> &T {
        if id.0 < DENSE { &self.unset } else { self.sparse.get(&id).unwrap_or(&self.unset) }
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, id: Id) -> &mut T {
        if (id.0 as usize) < self.dense.len() { &mut self.dense[id.0 as usize] } else { self.grow(id) }
    }

    #[cold]
    fn grow(&mut self, id: Id) -> &mut T {
        if id.0 >= DENSE {
            return self.sparse.entry(id).or_default();
        }
        self.dense.resize((id.0 + 1).next_multiple_of(64) as usize, T::default());
        &mut self.dense[id.0 as usize]
    }
}
