//! Finds a function that reaches one of the invocation's variables by two names, and writes it by either.
//!
//! A call that might do so tags each pointer that it passes. A variable's own name has no tag.

use rustc_hash::FxHashMap;

use super::machine::Machine;
use super::thread::{Thread, Watch};
use crate::arithmetic::Value;
use crate::reference::code::instr::{Reg, Regs};
use crate::reference::code::pointer::Pointer;

impl Machine<'_> {
    /// Each of `parameters` holds a pointer, and comes with whether it is Aliased.
    pub fn watch(thread: &mut Thread, parameters: &[(Reg, bool)]) {
        if thread.watch.is_some() {
            return;
        }
        thread.watch = Some(Box::new(Watch { depth: thread.calls.len(), seen: FxHashMap::default() }));
        for (number, &(reg, is_aliased)) in (1..).zip(parameters) {
            if let Value::Bits(bits) = thread.regs[reg as usize] {
                thread.regs[reg as usize] =
                    Pointer::from_bits(bits).tagged(number << 1 | u32::from(is_aliased)).value();
            }
        }
    }

    pub fn unwatch(thread: &mut Thread) {
        let depth = thread.calls.len();
        thread.watch.take_if(|watch| watch.depth == depth);
    }

    /// Notes an access through a name. The lowest bit of its tag says whether it is Aliased.
    #[cold]
    pub fn touch(&mut self, thread: &mut Thread, regs: Regs, tag: u32, writes: bool) {
        let (Some(watch), mut clashes) = (&mut thread.watch, false) else { return };
        self.fuel -= 8 * i64::from(regs.len);
        for reg in regs.iter() {
            let (first, is_shared, is_written) = watch.seen.entry(reg).or_insert((tag, false, false));
            *is_shared |= *first >> 1 != tag >> 1 && *first & tag & 1 == 0;
            *is_written |= writes;
            clashes |= *is_shared && *is_written;
        }
        if clashes {
            self.suspect(thread, "the function reaches one variable by two names that are not both Aliased");
        }
    }
}
