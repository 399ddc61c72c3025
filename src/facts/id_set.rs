//! A set of ids that remembers the order in which they came.

use crate::ir::{Id, IdMap};

#[derive(Clone, Debug, Default)]
pub(super) struct IdSet {
    present: IdMap<bool>,
    order: Vec<Id>,
}

impl IdSet {
    pub(super) fn contains(&self, id: Id) -> bool {
        *self.present.get(id)
    }

    pub(super) fn insert(&mut self, id: Id) {
        if !std::mem::replace(self.present.get_mut(id), true) {
            self.order.push(id);
        }
    }

    pub(super) fn as_slice(&self) -> &[Id] {
        &self.order
    }
}
