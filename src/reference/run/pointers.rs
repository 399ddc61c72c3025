//! Forms pointers, and checks that they stay within what they point into.

use super::machine::Machine;
use super::thread::{Stop, Thread};
use crate::arithmetic::integer::{mask, signed};
use crate::arithmetic::{Cause, Level, Value};
use crate::reference::code::instr::{Chain, Reg, Step};
use crate::reference::code::pointer::{PAST_THE_END, Pointer};
use crate::reference::code::pure::{check_index, put};
use crate::reference::limits;

impl Machine<'_> {
    /// The pointer in a register, which is about to be followed.
    #[inline(always)]
    pub fn pointer(&self, thread: &Thread, reg: Reg) -> Result<Pointer, Stop> {
        thread.regs[reg as usize].bits().map(Pointer::from_bits).ok_or_else(|| self.bad_pointer(thread, reg))
    }

    #[cold]
    fn bad_pointer(&self, thread: &Thread, reg: Reg) -> Stop {
        let Value::Unknown { cause: Cause::OutOfRange, .. } = thread.regs[reg as usize] else {
            return self.undetermined(thread, reg, 64);
        };
        let formed = thread.suspicion.as_ref().map(|it| format!(", after {}", it.0.reason)).unwrap_or_default();
        self.fail(thread, &format!("it follows a pointer that is out of range{formed}"), true)
    }

    /// The region that a pointer leads into, and how much of it lies from there on.
    pub fn room(&self, pointer: Pointer) -> (usize, u32) {
        let region = self.memory.view(pointer).map(|view| view.region);
        region.map_or((0, 0), |region| (region, self.program.regions[region].size.saturating_sub(pointer.offset)))
    }

    #[inline(never)]
    pub fn chain(&mut self, thread: &mut Thread, chain: &Chain) -> Result<(), Stop> {
        let Value::Bits(mut bits) = thread.regs[chain.base as usize] else {
            thread.regs[chain.to as usize] = thread.regs[chain.base as usize];
            return Ok(());
        };
        let (mut bounds, mut doubt) = (0, None);
        for step in &chain.steps {
            let start = Pointer::from_bits(bits.wrapping_add(step.start));
            let count = step.count.unwrap_or_else(|| (u64::from(self.room(start).1) / step.stride) as u32);
            match thread.regs[step.index as usize] {
                Value::Bits(index) if index < count.into() && index >> (step.width - 1) == 0 => {
                    bits = bits.wrapping_add(index.wrapping_mul(step.stride));
                }
                _ => {
                    doubt = Some(Value::tainted(
                        &[doubt.unwrap_or(Value::Bits(0)), self.bad_index(thread, step, count)?],
                        Cause::Path,
                    ))
                }
            }
            bounds = u64::from(start.offset) << 32 | u64::from(count).wrapping_mul(step.stride) & mask(32);
        }
        self.fuel -= 1 + chain.steps.len() as i64;
        put(&mut thread.regs[chain.to as usize], doubt.unwrap_or(Value::Bits(bits.wrapping_add(chain.offset))), 0);
        if let Some(ends_in_array) = chain.keeps_bounds {
            thread.regs[chain.to as usize + 1] = Value::Bits(if ends_in_array { bounds } else { 0 });
        }
        Ok(())
    }

    /// The pointer that an index gives which is not one number in range. Forming it is undefined behaviour too, but
    /// compilers move access chains freely, so only following it is certain to be.
    #[cold]
    fn bad_index(&self, thread: &mut Thread, step: &Step, count: u32) -> Result<Value, Stop> {
        let (index, origin) = (thread.regs[step.index as usize], thread.pc + 1);
        if self.may_fork && index.bits().is_none() && index.choices(step.width.into(), limits::PATHS.into()).is_some() {
            return Err(Stop::Chooses(step.index, step.width));
        }
        let Err(trap) = check_index(index, step.width, count) else { return Ok(Value::tainted(&[index], Cause::Path)) };
        self.suspect(thread, &format!("{} of {count}", self.explain(&trap)));
        Ok(Value::Unknown { cause: if trap.undefined.certain { Cause::OutOfRange } else { Cause::Masked }, origin })
    }

    /// Moves a pointer along its array. Its second register has the array's offset and size.
    pub fn stride(&self, thread: &mut Thread, [to, from, index]: [Reg; 3], width: u8, stride: u32) -> Result<(), Stop> {
        let (mut moved, bounds) = (thread.regs[from as usize], thread.regs[from as usize + 1]);
        let steps = signed(self.known(thread, index, width)?, width.into());
        if let (Value::Bits(bits), Value::Bits(bounds), true) = (moved, bounds, steps != 0) {
            let pointer = Pointer::from_bits(bits & !PAST_THE_END);
            let array = i128::from(bounds >> 32)..i128::from((bounds >> 32) + (bounds & mask(32)));
            let offset = i128::from(pointer.offset) + i128::from(steps) * i128::from(stride);
            let bits = Pointer { offset: offset as u32, ..pointer }.bits();
            moved = if array.contains(&offset) {
                Value::Bits(bits)
            } else if offset == array.end && !array.is_empty() {
                Value::Bits(bits | PAST_THE_END)
            } else {
                self.suspect(thread, &format!("a step of {steps} leaves the pointer's array"));
                Value::Unknown { cause: Cause::OutOfRange, origin: thread.pc + 1 }
            };
        }
        (thread.regs[to as usize], thread.regs[to as usize + 1]) = (moved, bounds);
        Ok(())
    }

    pub fn pointer_difference(
        &self,
        thread: &mut Thread,
        [to, a, b]: [Reg; 3],
        stride: u32,
        width: u8,
    ) -> Result<(), Stop> {
        let (a, b) = (self.pointer(thread, a)?, self.pointer(thread, b)?);
        if a.view != b.view {
            return Err(self.fail(thread, "the pointers lead into different arrays", true));
        }
        let elements = (i64::from(a.offset) - i64::from(b.offset)) / i64::from(stride);
        thread.regs[to as usize] = Value::Bits(elements.cast_unsigned() & mask(width.into()));
        Ok(())
    }

    /// The register holds the index of a descriptor, which must be the same in all of `threads` that surely run.
    pub fn require_uniform(&self, threads: &mut [Thread], reg: Reg) {
        let mut indices =
            threads.iter().filter(|thread| !thread.is_speculative).map(|thread| thread.regs[reg as usize]);
        let first = indices.clone().next().filter(|first| first.bits().is_some());
        if !indices.all(|index| Some(index) == first) {
            let what = "the index of a descriptor differs between invocations, and nothing is NonUniform";
            threads.iter_mut().for_each(|thread| self.suspect(thread, what));
        }
    }

    /// What is loaded through a pointer that the implementation chooses from several that are all in range.
    pub fn through_open_pointer(thread: &Thread, pointer: Reg) -> Option<Value> {
        let pointer = thread.regs[pointer as usize];
        (pointer.level() == Some(Level::Open)).then(|| Value::tainted(&[pointer], Cause::Path))
    }
}
