//! A table keyed by id.

use rustc_hash::FxHashMap;

use super::Id;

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
    pub(crate) fn get(&self, id: Id) -> &T {
        match self.dense.get(id.0 as usize) {
            Some(value) => value,
            None if id.0 < DENSE => &self.unset,
            None => self.sparse.get(&id).unwrap_or(&self.unset),
        }
    }

    pub(crate) fn get_mut(&mut self, id: Id) -> &mut T {
        if id.0 >= DENSE {
            return self.sparse.entry(id).or_default();
        }
        let index = id.0 as usize;
        if index >= self.dense.len() {
            self.dense.resize(index + 64, T::default());
        }
        &mut self.dense[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_id_allocates_nothing_in_proportion() {
        let mut map = IdMap::<u8>::default();
        *map.get_mut(Id(u32::MAX)) = 7;
        assert_eq!((*map.get(Id(u32::MAX)), *map.get(Id(3))), (7, 0));
        assert!(map.dense.is_empty());
    }
}
