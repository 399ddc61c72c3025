//! Atomic operations. They run in one order, and what another order could change is open.

use super::machine::Machine;
use super::memory::Span;
use super::races::{Fault, Phase, Stamp};
use super::thread::{Stop, Thread};
use crate::arithmetic::{Cause, Kind, Operation, Value, select};
use crate::ir::Op;
use crate::reference::code::instr::Atomic;
use crate::reference::code::pointer::Pointer;

const ATOMIC_FUEL: i64 = 24;

/// What the word holds afterwards.
fn updated(atomic: &Atomic, [old, value, comparator]: [Value; 3]) -> Value {
    let apply = |operation: Operation, b| operation.apply(&[old, b]).ok();
    match atomic.op {
        Op::AtomicLoad => Some(old),
        Op::AtomicStore => Some(value),
        Op::AtomicCompareExchange => {
            let is_equal = Operation::new(Op::IEqual, atomic.kind, Kind::Bool).and_then(|it| apply(it, comparator));
            is_equal.map(|is_equal| select(atomic.kind, is_equal, value, old))
        }
        _ => atomic.combine.and_then(|combine| apply(combine, value)),
    }
    .unwrap_or(Cause::Scheduling.into())
}

impl Machine<'_> {
    #[inline(never)]
    pub fn atomic(&mut self, thread: &mut Thread, atomic: &Atomic) -> Result<(), Stop> {
        self.fuel -= ATOMIC_FUEL;
        let mut old = Cause::Helper.into();
        if !thread.is_helper {
            let pointer = self.pointer(thread, atomic.pointer)?;
            let operands = [atomic.value, atomic.comparator].map(|reg| match thread.regs[reg as usize] {
                Value::Token(_) => Cause::Subgroup.into(),
                value => value,
            });
            if let Some(stamp) = self.stamp(thread, pointer, true) {
                old = self.update(atomic, pointer, operands, stamp).map_err(|fault| self.fault(thread, fault))?;
            }
        }
        if let Some(to) = atomic.to {
            self.fuel_at_atomic = Some(self.fuel);
            thread.regs[to as usize] = old.arising_at(thread.pc + 1);
        }
        Ok(())
    }

    /// Gives what the word held before.
    fn update(
        &mut self,
        atomic: &Atomic,
        pointer: Pointer,
        [value, comparator]: [Value; 2],
        stamp: Stamp,
    ) -> Result<Value, Fault> {
        let ((span, region), writes) = (self.memory.span(pointer, atomic.kind)?, atomic.op != Op::AtomicLoad);
        if !region.may_be_written {
            return if writes { Err(Fault::ReadOnly) } else { self.memory.read(pointer, atomic.kind, None) };
        }
        let mut phase = Phase::new(stamp);
        for index in (span.first..span.first + span.count).rev() {
            let cell = self.memory.check(span, index, pointer.view, stamp, writes)?;
            let was_read = cell.reads.iter().any(|read| read.is_by(stamp.who));
            if !std::mem::replace(&mut cell.has_phase, true) {
                self.memory.reserve(2 * size_of::<Phase>())?;
            }
            if self.memory.is_reshaded && was_read && writes {
                self.memory.contended.insert((span.region, index, 0));
            }
            let clock = self.memory.clock;
            let kept = self.memory.cells[span.region].phases.entry(index).or_insert(Phase::new(stamp));
            if kept.is_over(&clock, region.class) {
                let last_writer = kept.last_writer;
                *kept = Phase::new(stamp);
                kept.last_writer = last_writer;
            }
            kept.is_observed |= atomic.to.is_some();
            kept.join(&clock, stamp, (atomic.op, value), atomic.reach)?;
            phase = *kept;
        }
        let old = match self.memory.value(span, atomic.kind) {
            Value::Token(_) => Cause::Subgroup.into(),
            old => old,
        };
        if writes {
            let new =
                self.settled(atomic, &phase, updated(atomic, [old, value, comparator])).arising_at(stamp.pc() + 1);
            for part in 0..span.count {
                self.memory.cell(span.region, span.first + part)?.set(new, atomic.kind, part);
            }
        }
        Ok(self.seen(span, &phase, old))
    }

    fn settled(&self, atomic: &Atomic, phase: &Phase, new: Value) -> Value {
        let repeats = matches!(atomic.op, Op::AtomicIAdd | Op::AtomicXor | Op::AtomicFAddEXT) || phase.is_mixed;
        if self.memory.is_reshaded && repeats {
            return Cause::Reshaded.into();
        }
        if phase.is_unsettled() { Cause::Scheduling.into() } else { new }
    }

    /// What an operation reads. If another invocation turns out to contend, the job is run again to make that open.
    fn seen(&mut self, span: Span, phase: &Phase, old: Value) -> Value {
        let moment = (span.region, span.first, phase.first.time);
        if self.memory.is_reshaded {
            return Cause::Reshaded.into();
        }
        if phase.is_observed && phase.is_contended() {
            self.memory.contended.insert(moment);
        }
        if phase.is_observed && self.memory.contended.contains(&moment) { Cause::Scheduling.into() } else { old }
    }
}
