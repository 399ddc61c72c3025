//! A table keyed by id.

use super::handles::with_room;
use super::{Id, MAX_BOUND};

/// Ids below this index a vector. Messages choose their own ids, so a higher one costs only its page and the list of
/// pages. However the ids are spread, a map never has more entries than a module can have ids.
const DENSE: u32 = 1 << 19;
/// Entries are added this many at a time.
const PAGE: usize = 32;
const NO_PAGE: u32 = u32::MAX;

/// Maps every id to a value, which is the default until it is set. Ids that no module can define share one entry.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdMap<T> {
    dense: Vec<T>,
    /// Where the entries of each page of the higher ids start in `paged`. A hash table would make [`IdMap::get`] call
    /// a function, and every query that it is part of save registers.
    pages: Vec<u32>,
    paged: Vec<T>,
    unset: T,
}

/// The page of `id`, which is past the last unless the id is a high one, and its place there.
fn page_of(id: Id) -> (usize, usize) {
    let number = id.0.min(MAX_BOUND).wrapping_sub(DENSE) as usize;
    (number / PAGE, number % PAGE)
}

impl<T: Clone + Default> IdMap<T> {
    /// An empty map that need not move while its ids stay below `bound`.
    pub(super) fn with_capacity(bound: u32) -> Self {
        IdMap { dense: Vec::with_capacity((bound.min(DENSE) as usize).next_multiple_of(PAGE)), ..Self::default() }
    }

    pub(crate) fn reserve(&mut self, ids: usize) {
        self.dense.reserve(ids);
    }

    pub(super) fn with_room(&self, ids: usize) -> Self {
        let (pages, paged) = (self.pages.clone(), self.paged.clone());
        IdMap { dense: with_room(&self.dense, ids), pages, paged, unset: T::default() }
    }

    #[inline(always)]
    pub(crate) fn get(&self, id: Id) -> &T {
        self.dense.get(id.0 as usize).unwrap_or_else(|| {
            std::hint::cold_path();
            let (page, place) = page_of(id);
            let entry = self.pages.get(page).and_then(|&start| self.paged.get(start as usize | place));
            entry.unwrap_or(&self.unset)
        })
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, id: Id) -> &mut T {
        if (id.0 as usize) < self.dense.len() { &mut self.dense[id.0 as usize] } else { self.grow(id) }
    }

    #[cold]
    fn grow(&mut self, id: Id) -> &mut T {
        if id.0 < DENSE {
            self.dense.resize((id.0 as usize + 1).next_multiple_of(PAGE), T::default());
            return &mut self.dense[id.0 as usize];
        }
        let (page, place) = page_of(id);
        self.pages.resize(self.pages.len().max(page + 1), NO_PAGE);
        if self.pages[page] == NO_PAGE {
            self.pages[page] = self.paged.len() as u32;
            self.paged.resize(self.paged.len() + PAGE, T::default());
        }
        &mut self.paged[self.pages[page] as usize | place]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn high_ids_keep_their_own_values_in_little_room() {
        let ids = [MAX_BOUND - 1, 1, DENSE + 1, DENSE, 3_000_000, DENSE + PAGE as u32];
        let mut map = IdMap::<u32>::default();
        ids.iter().for_each(|&id| *map.get_mut(Id(id)) = id);
        *map.get_mut(Id(u32::MAX)) = 7;
        let copy = map.with_room(1);
        assert_eq!(ids.map(|id| *copy.get(Id(id))), ids);
        for unset in [0, 2, 5000, DENSE - 1, DENSE + 2, 2_000_000, MAX_BOUND - 2] {
            assert_eq!(*copy.get(Id(unset)), 0, "{unset}");
        }
        assert_eq!(map.dense.len() + map.paged.len(), 5 * PAGE);
    }
}
