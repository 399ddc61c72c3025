//! Plans how a loop's counter moves and when it stops. A plan is kept only with the proof that it stops soon.

use spirv::Op;

use super::numbers::{Domain, Numbers};
use super::types::{Basic, Class};
use crate::arithmetic::integer;
use crate::catalogue::Random;

const SIGNED_TESTS: [Op; 4] = [Op::SLessThan, Op::SLessThanEqual, Op::SGreaterThan, Op::SGreaterThanEqual];
const UNSIGNED_TESTS: [Op; 4] = [Op::ULessThan, Op::ULessThanEqual, Op::UGreaterThan, Op::UGreaterThanEqual];

#[derive(Clone, Copy, Debug)]
pub(super) struct Course {
    pub ty: Basic,
    /// The next value is `step(counter, stride)`.
    pub step: Op,
    pub stride: u64,
    /// Compares the counter with the bound.
    pub test: Op,
    pub is_counter_first: bool,
    /// The test is of the counter's next value.
    pub tests_next: bool,
    /// The answer on which the loop goes on.
    pub stays_if: bool,
}

impl Course {
    /// From 0 in steps of 1, while under the bound.
    pub fn plain(ty: Basic) -> Course {
        let test = if ty.class == Class::Signed { Op::SLessThan } else { Op::ULessThan };
        Course { ty, step: Op::IAdd, stride: 1, test, is_counter_first: true, tests_next: false, stays_if: true }
    }

    /// Down in steps of 1, while over the bound.
    pub fn backwards(ty: Basic) -> Course {
        let test = if ty.class == Class::Signed { Op::SGreaterThan } else { Op::UGreaterThan };
        Course { step: Op::ISub, test, ..Course::plain(ty) }
    }

    fn apply(&self, op: Op, a: u64, b: u64) -> u64 {
        integer::apply(op.into(), self.ty.bits(), [a, b, 0, 0]).expect("no step or test can fail") & self.ty.mask()
    }

    fn after(&self, start: u64, steps: u32) -> u64 {
        (0..steps).fold(start, |counter, _| self.apply(self.step, counter, self.stride))
    }

    /// How often the test lets the loop go on, unless that is above `limit`.
    pub fn trips(&self, start: u64, bound: u64, limit: u32) -> Option<u32> {
        let mut tested = self.after(start, self.tests_next.into());
        (0..=limit).find(|_| {
            let (a, b) = if self.is_counter_first { (tested, bound) } else { (bound, tested) };
            tested = self.after(tested, 1);
            (self.apply(self.test, a, b) != 0) != self.stays_if
        })
    }

    /// A bound at or beside a value that the counter reaches.
    pub fn draw_bound(&self, random: &Random, start: u64, limit: u32) -> u64 {
        let reached = self.after(start, random.range(0..=limit).max(random.range(0..=limit)));
        reached.wrapping_add([0, 0, 0, 1, u64::MAX][random.below(5)]) & self.ty.mask()
    }

    /// A start from which the counter may cross zero, or the ends of its type.
    pub fn draw_start(&self, random: &Random, numbers: &Numbers) -> u64 {
        let back = self.stride.wrapping_mul(random.range(0..=4).into());
        let start = match (self.step, random.below(10)) {
            (Op::IAdd, 0..3) => 0,
            (Op::IAdd, 3..=4) => numbers.corner(self.ty, Domain::Any).wrapping_sub(back),
            (Op::ISub, 0..=3) => numbers.corner(self.ty, Domain::Any).wrapping_add(back),
            (_, 6) => numbers.draw(self.ty, Domain::Any),
            _ => numbers.draw(self.ty, Domain::Small { limit: 9, is_signed: self.ty.class == Class::Signed }),
        };
        start & self.ty.mask()
    }

    /// A course, a start and a bound with at most `limit` trips. `other_steps` are those beside adding and subtracting.
    /// Half are spelled as a front end would, since many optimisers count the trips of no others.
    pub fn draw(
        random: &Random,
        numbers: &Numbers,
        ty: Basic,
        limit: u32,
        other_steps: &[Op],
        mixes_signs: bool,
    ) -> (Course, u64, u64) {
        let step = match random.pick(other_steps) {
            Some(step) if random.percent(15) => step,
            _ => [Op::IAdd, Op::IAdd, Op::ISub][random.below(3)],
        };
        let stride = match (step, random.below(10)) {
            (Op::IAdd | Op::ISub, 0..4) => 1,
            (Op::IAdd | Op::ISub, 4..7) => random.range(2..=5).into(),
            (Op::IAdd | Op::ISub, 7 | 8) => u64::from(random.range(1..=3)).wrapping_neg() & ty.mask(),
            (Op::IAdd | Op::ISub, _) => numbers.draw(ty, Domain::NotZero),
            (Op::IMul, _) => random.range(2..=3).into(),
            _ => random.range(1..=3).into(),
        };
        let is_signed = (ty.class == Class::Signed) != (mixes_signs && random.percent(25));
        let mut course = Course { step, stride, ..Course::plain(ty) };
        if random.coin() {
            (course.tests_next, course.is_counter_first, course.stays_if) =
                (random.coin(), random.coin(), random.percent(60));
        }
        let start = course.draw_start(random, numbers);
        let bound = course.draw_bound(random, start, limit);

        // Of the tests that end the loop in time, one that lets it run is far more likely.
        let orderings = if is_signed { SIGNED_TESTS } else { UNSIGNED_TESTS };
        let tests = [orderings[0], orderings[1], orderings[2], orderings[3], Op::IEqual, Op::INotEqual];
        let weight = |&test: &Op| match (Course { test, ..course }).trips(start, bound, limit) {
            None => 0,
            Some(0) => 1,
            Some(_) if orderings.contains(&test) => 40,
            Some(_) => 15,
        };
        let index = random.weighted(tests.iter().map(weight)).expect("of two opposite tests, one stops it at once");
        (Course { test: tests[index], ..course }, start, bound)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trips_are_counted_through_a_wrap() {
        let course = Course { stride: 100, ..Course::plain(Basic::INT.with_width(8)) };
        // 0, 100, -56, 44, -112, -12, 88, -68, 32, -124, -24, 76, -80, 20, 120.
        assert_eq!(course.trips(0, 101, 20), Some(14));
        assert_eq!(course.trips(0, 101, 13), None);
        assert_eq!(Course { tests_next: true, ..course }.trips(0, 100, 20), Some(0));
    }
}
