//! Values that depend on the invocation's lane in its subgroup.
//!
//! The lane is not known, so such a value is a table with an entry for each that it may be. That is enough to tell when
//! an invocation reads its own lane.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::arithmetic::{Cause, Undefined, Value};

/// Vulkan's largest subgroup.
pub(in crate::reference) const LANES: usize = 128;
const MAX_TABLES: usize = 1 << 13;

/// The words of a ballot in which the invocation's own bit is clear, and of one in which it is set.
const BALLOTS: u32 = 2;
/// SubgroupLocalInvocationId.
pub(in crate::reference) const OWN_LANE: Value = Value::Token(BALLOTS);

pub(in crate::reference) fn ballot(own_bit: bool) -> Value {
    Value::Token(own_bit.into())
}

#[derive(Default)]
pub(in crate::reference) struct Tokens {
    /// Those after [`OWN_LANE`]'s, no two alike.
    tables: Vec<Rc<[Value]>>,
    by_sample: FxHashMap<[Option<u64>; 4], Vec<u32>>,
}

impl Tokens {
    fn in_lane(&self, value: Value, lane: usize) -> Value {
        match value {
            Value::Token(BALLOTS) => Value::Bits(lane as u64),
            Value::Token(..BALLOTS) => Cause::Subgroup.into(),
            Value::Token(token) => self.tables[(token - BALLOTS - 1) as usize][lane],
            other => other,
        }
    }

    /// Applies `operation` in each lane.
    #[cold]
    pub fn apply(
        &mut self,
        operands: &[Value],
        operation: impl Fn(&[Value]) -> Result<Value, Undefined>,
    ) -> Result<Value, Undefined> {
        let mut own = [Value::Bits(0); 4];
        let mut in_lane = |lane| {
            own.iter_mut().zip(operands).for_each(|(own, operand)| *own = self.in_lane(*operand, lane));
            operation(&own[..operands.len()]).map_err(|undefined| Undefined { certain: false, ..undefined })
        };
        let table: Rc<[Value]> = (0..LANES).map(&mut in_lane).collect::<Result<_, _>>()?;
        if table.iter().all(|value| *value == table[0]) {
            return Ok(table[0]);
        }
        if table.iter().any(|value| value.doubt().is_some()) {
            return Ok(Value::tainted(&table, Cause::Subgroup).softened());
        }
        if (0..).zip(table.iter()).all(|(lane, value)| *value == Value::Bits(lane)) {
            return Ok(OWN_LANE);
        }
        let sample = [1, 30, 77, LANES - 1].map(|lane| match table[lane] {
            Value::Exact { value, .. } => Some(value.to_bits()),
            other => other.bits(),
        });
        let alike = self.by_sample.entry(sample).or_default();
        let index = match alike.iter().take(8).find(|index| self.tables[**index as usize] == table) {
            Some(index) => *index,
            None if self.tables.len() == MAX_TABLES => return Ok(Cause::Subgroup.into()),
            None => {
                alike.push(self.tables.len() as u32);
                self.tables.push(table);
                self.tables.len() as u32 - 1
            }
        };
        Ok(Value::Token(BALLOTS + 1 + index))
    }
}
