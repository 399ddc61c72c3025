//! What each scalar of a program is in each invocation.

use crate::arithmetic::Value as Number;

/// A program runs on this many rows of inputs, one to an invocation.
pub(super) const ROWS: usize = 128;

/// A set of rows, a bit for each.
pub(super) type Rows = u128;

pub(super) const ALL_ROWS: Rows = Rows::MAX;

/// The bits of one scalar in each row.
pub(super) type Lanes = [u64; ROWS];

/// Calls `visit` with each of the rows, in order.
#[inline(always)]
pub(super) fn for_each(rows: Rows, mut visit: impl FnMut(usize)) {
    for (start, mut left) in [(0, rows as u64), (64, (rows >> 64) as u64)] {
        while left != 0 {
            visit((start + left.trailing_zeros() as usize) % ROWS);
            left &= left - 1;
        }
    }
}

/// Those of the rows that pass the test.
#[inline(always)]
pub(super) fn filter(rows: Rows, mut test: impl FnMut(usize) -> bool) -> Rows {
    let mut half = |start: usize, mut left: u64| {
        let mut passed = 0;
        while left != 0 {
            let bit = left.trailing_zeros();
            passed |= u64::from(test((start + bit as usize) % ROWS)) << bit;
            left &= left - 1;
        }
        Rows::from(passed) << start
    };
    half(0, rows as u64) | half(64, (rows >> 64) as u64)
}

/// As [`filter`], for a test that is harmless in the other rows. Trying all of them is quicker than picking some out.
#[inline(always)]
pub(super) fn filter_densely(rows: Rows, mut test: impl FnMut(usize) -> bool) -> Rows {
    let mut passed = [0_u8; ROWS];
    passed.iter_mut().enumerate().for_each(|(row, slot)| *slot = test(row).into());
    // The product gathers the low bits of eight bytes in its top one.
    let gather = |eight: &[u8; 8]| (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    let eights = passed.as_chunks().0;
    rows & Rows::from_le_bytes(std::array::from_fn(|index| gather(&eights[index])))
}

/// One scalar of a value or of a variable. The columns of a variable have consecutive numbers.
pub(super) type Column = u32;

/// What a pointer holds. Only in memory that invocations share does it name another row than the pointer's own.
pub(super) fn address(column: Column, row: usize) -> u64 {
    u64::from(column) * ROWS as u64 + row as u64
}

/// The cell that lies `leaf` scalars after an address.
#[inline(always)]
pub(super) fn locate(address: u64, leaf: usize) -> (Column, usize) {
    ((address / ROWS as u64) as Column + leaf as Column, address as usize % ROWS)
}

/// Where a column's cells are.
#[derive(Clone, Copy)]
enum Place {
    Bits(usize),
    Floats(usize),
}

pub(super) struct Cells {
    places: Vec<Place>,
    bits: Vec<Lanes>,
    /// A float carries the history that says whether it is exact.
    floats: Vec<[Number; ROWS]>,
}

impl Cells {
    pub fn with_capacity(columns: usize) -> Self {
        Self { places: Vec::with_capacity(columns), bits: Vec::with_capacity(columns), floats: Vec::new() }
    }

    /// The number that the next column gets.
    pub fn next(&self) -> Column {
        self.places.len() as Column
    }

    /// A column with `number` in every row.
    pub fn add(&mut self, is_float: bool, number: Number) -> Column {
        if is_float {
            self.places.push(Place::Floats(self.floats.len()));
            self.floats.push([number; ROWS]);
        } else {
            self.places.push(Place::Bits(self.bits.len()));
            self.bits.push([number.bits().unwrap_or(0); ROWS]);
        }
        self.next() - 1
    }

    pub fn add_lanes(&mut self, is_float: bool, lanes: &Lanes) -> Column {
        let column = self.add(is_float, Number::Bits(0));
        self.set_bits(column, lanes, ALL_ROWS);
        column
    }

    /// Removes that column and all later ones.
    pub fn remove_from(&mut self, first: Column) {
        for place in self.places.drain(first as usize..) {
            match place {
                Place::Bits(index) => self.bits.truncate(index),
                Place::Floats(index) => self.floats.truncate(index),
            }
        }
    }

    /// The lanes of an integer, a boolean or a pointer.
    #[inline]
    pub fn bits(&self, column: Column) -> &Lanes {
        match self.places[column as usize] {
            Place::Bits(index) => &self.bits[index],
            Place::Floats(_) => unreachable!("a float has no plain bits"),
        }
    }

    #[inline]
    pub fn set_bits(&mut self, column: Column, lanes: &Lanes, rows: Rows) {
        match self.places[column as usize] {
            Place::Bits(index) => merge(&mut self.bits[index], lanes, rows),
            Place::Floats(index) => for_each(rows, |row| self.floats[index][row] = Number::Bits(lanes[row])),
        }
    }

    #[inline]
    pub fn get(&self, column: Column, row: usize) -> Number {
        match self.places[column as usize] {
            Place::Bits(index) => Number::Bits(self.bits[index][row]),
            Place::Floats(index) => self.floats[index][row],
        }
    }

    #[inline]
    pub fn set(&mut self, column: Column, row: usize, number: Number) {
        match self.places[column as usize] {
            Place::Bits(index) => self.bits[index][row] = number.bits().unwrap_or(0),
            Place::Floats(index) => self.floats[index][row] = number,
        }
    }

    /// Copies between two columns of one type.
    pub fn copy(&mut self, to: Column, from: Column, rows: Rows) {
        fn within<T: Copy>(columns: &mut [[T; ROWS]], to: usize, from: usize, rows: Rows) {
            if let Ok([to, from]) = columns.get_disjoint_mut([to, from]) {
                merge(to, from, rows);
            }
        }
        match (self.places[to as usize], self.places[from as usize]) {
            (Place::Bits(to), Place::Bits(from)) => within(&mut self.bits, to, from, rows),
            (Place::Floats(to), Place::Floats(from)) => within(&mut self.floats, to, from, rows),
            _ => unreachable!("the columns are of different types"),
        }
    }

    /// Makes all the copies, each a `(to, from)`, as if at once.
    pub fn copy_together(&mut self, pairs: &[(Column, Column)], rows: Rows) {
        if pairs.iter().all(|&(to, _)| pairs.iter().all(|&(_, from)| from != to)) {
            return pairs.iter().for_each(|&(to, from)| self.copy(to, from, rows));
        }
        let saved = self.next();
        for &(_, from) in pairs {
            let copy = self.add(matches!(self.places[from as usize], Place::Floats(_)), Number::Bits(0));
            self.copy(copy, from, rows);
        }
        pairs.iter().zip(saved..).for_each(|(&(to, _), from)| self.copy(to, from, rows));
        self.remove_from(saved);
    }
}

/// Copies each run of rows at once.
#[inline]
fn merge<T: Copy>(target: &mut [T; ROWS], source: &[T; ROWS], mut rows: Rows) {
    if (rows ^ rows << 1).count_ones() > 16 {
        return for_each(rows, |row| target[row] = source[row]);
    }
    while rows != 0 {
        let start = rows.trailing_zeros();
        let end = start + (rows >> start).trailing_ones();
        target[start as usize..end as usize].copy_from_slice(&source[start as usize..end as usize]);
        rows &= ALL_ROWS.unbounded_shl(end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_filters_give_the_rows_that_pass() {
        let (rows, test) = (!(0b1001 | 1 << 126), |row| row % 3 == 0);
        let expected: Rows = (6..126).step_by(3).map(|row| 1 << row).sum();
        assert_eq!([filter(rows, test), filter_densely(rows, test)], [expected; 2]);
    }
}
