//! A set of ids that remembers the order in which they came.

use crate::ir::{Id, MAX_BOUND};

#[derive(Clone, Debug, Default)]
pub(super) struct IdSet {
    /// A bit for each id. SPIR-V's limit on ids keeps this under a megabyte.
    present: Vec<u64>,
    order: Vec<Id>,
}

impl IdSet {
    pub(super) fn contains(&self, id: Id) -> bool {
        self.present.get(id.0 as usize / 64).is_some_and(|word| word >> (id.0 % 64) & 1 == 1)
    }

    /// Does nothing for an id that no module can define.
    pub(super) fn insert(&mut self, id: Id) {
        if id.0 >= MAX_BOUND || self.contains(id) {
            return;
        }
        let index = id.0 as usize / 64;
        if index >= self.present.len() {
            self.present.resize((index + 1).next_multiple_of(64), 0);
        }
        self.present[index] |= 1 << (id.0 % 64);
        self.order.push(id);
    }

    pub(super) fn as_slice(&self) -> &[Id] {
        &self.order
    }
}
