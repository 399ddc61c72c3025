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
    let mut halves = [0_u64; 2];
    for_each(rows, |row| halves[row / 64] |= u64::from(test(row)) << (row % 64));
    Rows::from(halves[0]) | Rows::from(halves[1]) << 64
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

#[derive(Clone)]
enum Contents {
    Bits(Box<Lanes>),
    /// A float carries the history that says whether it is exact.
    Floats(Box<[Number; ROWS]>),
}

#[derive(Default)]
pub(super) struct Cells(Vec<Contents>);

impl Cells {
    /// The number that the next column gets.
    pub fn next(&self) -> Column {
        self.0.len() as Column
    }

    /// A column with `number` in every row.
    pub fn add(&mut self, is_float: bool, number: Number) -> Column {
        self.0.push(match is_float {
            true => Contents::Floats(Box::new([number; ROWS])),
            false => Contents::Bits(Box::new([number.bits().unwrap_or(0); ROWS])),
        });
        self.next() - 1
    }

    pub fn add_lanes(&mut self, is_float: bool, lanes: &Lanes) -> Column {
        self.0.push(match is_float {
            true => Contents::Floats(Box::new(lanes.map(Number::Bits))),
            false => Contents::Bits(Box::new(*lanes)),
        });
        self.next() - 1
    }

    /// The lanes of an integer, a boolean or a pointer.
    #[inline]
    pub fn bits(&self, column: Column) -> &Lanes {
        match &self.0[column as usize] {
            Contents::Bits(lanes) => lanes,
            Contents::Floats(_) => unreachable!("a float has no plain bits"),
        }
    }

    #[inline]
    pub fn set_bits(&mut self, column: Column, lanes: &Lanes, rows: Rows) {
        match &mut self.0[column as usize] {
            Contents::Bits(target) => merge(target, lanes, rows),
            Contents::Floats(target) => for_each(rows, |row| target[row] = Number::Bits(lanes[row])),
        }
    }

    #[inline]
    pub fn get(&self, column: Column, row: usize) -> Number {
        match &self.0[column as usize] {
            Contents::Bits(lanes) => Number::Bits(lanes[row]),
            Contents::Floats(lanes) => lanes[row],
        }
    }

    #[inline]
    pub fn set(&mut self, column: Column, row: usize, number: Number) {
        match &mut self.0[column as usize] {
            Contents::Bits(lanes) => lanes[row] = number.bits().unwrap_or(0),
            Contents::Floats(lanes) => lanes[row] = number,
        }
    }

    /// Copies between two columns of one type.
    pub fn copy(&mut self, to: Column, from: Column, rows: Rows) {
        match self.0.get_disjoint_mut([to as usize, from as usize]) {
            Ok([Contents::Bits(to), Contents::Bits(from)]) => merge(to, from, rows),
            Ok([Contents::Floats(to), Contents::Floats(from)]) => merge(to, from, rows),
            _ => assert_eq!(to, from, "the columns are of different types"),
        }
    }

    /// Makes all the copies, each from `(to, from)`, as if at once.
    pub fn copy_together(&mut self, pairs: &[(Column, Column)], rows: Rows) {
        if pairs.iter().all(|&(to, _)| pairs.iter().all(|&(_, from)| from != to)) {
            return pairs.iter().for_each(|&(to, from)| self.copy(to, from, rows));
        }
        let saved = self.next();
        pairs.iter().for_each(|&(_, from)| self.0.push(self.0[from as usize].clone()));
        pairs.iter().zip(saved..).for_each(|(&(to, _), from)| self.copy(to, from, rows));
        self.remove_from(saved);
    }

    /// Removes that column and all later ones.
    pub fn remove_from(&mut self, first: Column) {
        self.0.truncate(first as usize);
    }
}

#[inline]
fn merge<T: Copy>(target: &mut [T; ROWS], source: &[T; ROWS], rows: Rows) {
    if rows.count_ones() as usize > ROWS / 2 {
        let before = *target;
        *target = *source;
        for_each(!rows, |row| target[row] = before[row]);
    } else {
        for_each(rows, |row| target[row] = source[row]);
    }
}
