//! The values that results took in a run.

use rustc_hash::FxHashMap;

use crate::arithmetic::{Kind, Value};
use crate::ir::Id;

#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    /// For each result of booleans and numbers that was computed, and each such specialization constant.
    pub values: FxHashMap<Id, Seen>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Seen {
    /// The bits of each scalar, when all were last determined. A float zero counts as determined.
    pub last: Option<Vec<u64>>,
    /// It was that every time.
    pub is_constant: bool,
}

impl Trace {
    pub(super) fn observe(&mut self, id: Id, values: &[Value], layout: &[(u32, Kind)]) {
        let bits = values.iter().zip(layout).map(|(value, (_, kind))| match kind {
            Kind::Float(format) => value.bits().or_else(|| value.number(*format).map(|x| format.encode(x + 0.0))),
            _ => value.bits(),
        });
        match self.values.get_mut(&id) {
            Some(Seen { last: Some(last), .. }) if bits.clone().eq(last.iter().copied().map(Some)) => {}
            Some(seen) => *seen = Seen { last: bits.collect::<Option<_>>().or(seen.last.take()), is_constant: false },
            None => {
                let last: Option<Vec<u64>> = bits.collect();
                self.values.insert(id, Seen { is_constant: last.is_some(), last });
            }
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (id, new) in other.values {
            let seen = self.values.entry(id).or_insert_with(|| new.clone());
            seen.is_constant &= new.is_constant && seen.last == new.last;
            seen.last = new.last.or(seen.last.take());
        }
    }
}
