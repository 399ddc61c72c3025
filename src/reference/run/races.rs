//! Tells whether two accesses to shared memory are ordered.
//!
//! Time goes up at each control barrier, and when a workgroup starts. Each piece of memory remembers its last write, two
//! of its readers, and the atomic operations that no barrier has ordered yet.

use crate::arithmetic::Value;
use crate::ir::Op;
use crate::reference::code::instr::{Class, Classes, Pc, Reach};

/// Why an access fails.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fault {
    OutOfBounds,
    Null,
    ReadOnly,
    Aliased,
    Race { other: Stamp, is_certain: bool },
    TooLarge,
}

/// One access.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stamp {
    pub who: u32,
    /// 0 if there has been none.
    pub time: u32,
    /// The instruction, and below it a bit for whether the access is coherent.
    place: u32,
}

impl Stamp {
    pub fn new(who: u32, time: u32, pc: Pc, is_coherent: bool) -> Self {
        Self { who, time, place: pc << 1 | u32::from(is_coherent) }
    }

    pub fn pc(self) -> Pc {
        self.place >> 1
    }

    fn is_coherent(self) -> bool {
        self.place & 1 == 1
    }

    pub fn is_by(self, who: u32) -> bool {
        self.time != 0 && self.who == who
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    pub now: u32,
    group_start: u32,
    /// For each class of memory, the time before which all of the workgroup's accesses are ordered with later ones.
    ordered: [u32; 3],
}

impl Clock {
    pub fn start_group(&mut self) {
        self.barrier(Classes::MAX);
        self.group_start = self.now;
    }

    pub fn barrier(&mut self, classes: Classes) {
        self.now += 1;
        (0..3).filter(|class| classes >> class & 1 == 1).for_each(|class| self.ordered[class] = self.now);
    }

    #[inline]
    fn precedes(&self, earlier: Stamp, class: Class) -> bool {
        (self.group_start..self.ordered[class as usize]).contains(&earlier.time) && earlier.is_coherent()
    }

    /// Fails if nothing orders two accesses, one of which writes.
    #[inline]
    pub fn check(&self, earlier: Stamp, later: Stamp, class: Class) -> Result<(), Fault> {
        if earlier.time == 0 || earlier.who == later.who || self.precedes(earlier, class) && later.is_coherent() {
            return Ok(());
        }
        Err(self.race(earlier))
    }

    /// A barrier that names the wrong memory orders accesses on most implementations all the same.
    fn race(&self, other: Stamp) -> Fault {
        Fault::Race { other, is_certain: other.time == self.now || other.time < self.group_start }
    }

    /// Keeps the two reads with which a later write is most likely to race.
    #[inline]
    pub fn note_read(&self, reads: &mut [Stamp; 2], read: Stamp, class: Class) {
        let first = reads[0];
        let is_superseded =
            first.time == 0 || self.precedes(first, class) || first.who == read.who && first.is_coherent();
        if is_superseded {
            reads[0] = read;
        } else if first.who != read.who {
            reads[1] = read;
        }
    }
}

/// The atomic operations on one word that nothing orders with one another.
#[derive(Clone, Copy)]
pub(super) struct Phase {
    pub first: Stamp,
    /// One by another invocation than the first.
    pub second: Option<Stamp>,
    pub is_observed: bool,
    /// The first that writes, with what it stores, or 0 if it combines.
    writer: Option<(Stamp, Op, Value)>,
    /// Of this phase or an earlier one.
    pub last_writer: Option<Stamp>,
    has_two_writers: bool,
    pub is_mixed: bool,
    reach: Reach,
}

impl Phase {
    pub fn new(first: Stamp) -> Self {
        let reach = Reach::Device;
        Self {
            first,
            second: None,
            is_observed: false,
            writer: None,
            last_writer: None,
            has_two_writers: false,
            is_mixed: false,
            reach,
        }
    }

    pub fn is_over(&self, clock: &Clock, class: Class) -> bool {
        clock.precedes(self.first, class) && self.second.is_none_or(|second| clock.precedes(second, class))
    }

    /// Whether what an operation reads depends on the order.
    pub fn is_contended(&self) -> bool {
        self.second.is_some() && self.writer.is_some()
    }

    /// Whether what the word ends as does.
    pub fn is_unsettled(&self) -> bool {
        self.has_two_writers && self.is_mixed
    }

    pub fn join(&mut self, clock: &Clock, stamp: Stamp, (op, value): (Op, Value), reach: Reach) -> Result<(), Fault> {
        if op != Op::AtomicLoad {
            let stored = if op == Op::AtomicStore { value } else { Value::Bits(0) };
            let (first, first_op, first_stored) = *self.writer.get_or_insert((stamp, op, stored));
            self.last_writer = Some(stamp);
            self.has_two_writers |= first.who != stamp.who;
            self.is_mixed |=
                (first_op, first_stored) != (op, stored) || op == Op::AtomicCompareExchange || stored.doubt().is_some();
        }
        self.reach = self.reach.min(reach);
        if stamp.who != self.first.who {
            self.second = Some(stamp);
        }
        let other = if stamp.who == self.first.who { self.second.unwrap_or(stamp) } else { self.first };
        match self.reach {
            _ if !self.is_contended() => Ok(()),
            Reach::Subgroup => Err(Fault::Race { other, is_certain: false }),
            Reach::Workgroup if self.first.time < clock.group_start => Err(clock.race(other)),
            _ => Ok(()),
        }
    }

    /// Fails if an access that is not atomic races with these.
    pub fn check(&self, clock: &Clock, later: Stamp, writes: bool, class: Class) -> Result<(), Fault> {
        let is_harmless =
            !writes && self.writer.is_none_or(|(first, ..)| first.who == later.who && !self.has_two_writers);
        let mut earlier = [Some(self.first), self.second].into_iter().flatten().filter(|_| !is_harmless);
        earlier.try_for_each(|earlier| clock.check(earlier, later, class))
    }
}
