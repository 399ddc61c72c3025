//! Loads and stores through pointers that are not known until the program runs.

use std::num::NonZeroU32;

use super::machine::Machine;
use super::races::{Fault, Stamp};
use super::thread::{Stop, Thread};
use crate::arithmetic::{Kind, Value};
use crate::reference::code::instr::{Reg, Regs};
use crate::reference::code::pointer::{LOCAL, Pointer};
use crate::reference::code::pure::{copy, put};

/// The fuel for one scalar of shared memory, and for a word by the short way.
const SHARED_FUEL: i64 = 16;
const WORD_FUEL: i64 = 4;

impl Machine<'_> {
    /// The registers that a pointer into the invocation's own variables leads to.
    #[inline(always)]
    fn local(&mut self, thread: &mut Thread, pointer: Reg, len: u32, writes: bool) -> Result<Regs, Stop> {
        let pointer @ Pointer { view, offset } = self.pointer(thread, pointer)?;
        if view & LOCAL == 0 || offset as usize + len as usize > thread.regs.len() {
            return Err(self.fault(thread, Fault::Null));
        }
        if thread.watch.is_some() {
            self.touch(thread, Regs { first: offset, len }, pointer.tag(), writes);
        }
        self.fuel -= 1 + i64::from(len / 2);
        Ok(Regs { first: offset, len })
    }

    #[inline]
    pub fn load_local(&mut self, thread: &mut Thread, to: Regs, pointer: Reg) -> Result<(), Stop> {
        match self.local(thread, pointer, to.len, false) {
            Ok(from) => copy(&mut thread.regs, to.first, from),
            Err(stop) => {
                let open = Self::through_open_pointer(thread, pointer).ok_or(stop)?;
                self.fuel -= i64::from(to.len);
                thread.regs[to.range()].fill(open);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn store_local(&mut self, thread: &mut Thread, from: Regs, pointer: Reg) -> Result<(), Stop> {
        let to = self.local(thread, pointer, from.len, true)?;
        copy(&mut thread.regs, to.first, from);
        Ok(())
    }

    /// The mark that an access leaves, or `None` for a helper invocation, whose accesses do not count.
    #[inline]
    pub fn stamp(&self, thread: &mut Thread, pointer: Pointer, is_coherent: bool) -> Option<Stamp> {
        if let Ok(view) = self.memory.view(pointer) {
            let region = &self.program.regions[view.region];
            thread.unreleased |= u8::from(region.may_be_written) << region.class as u8;
        }
        (!thread.is_helper).then(|| Stamp::new(thread.who, self.memory.clock.now, thread.pc, is_coherent))
    }

    /// Loads one word the short way, or says that it takes more.
    #[inline(always)]
    pub fn load_word(&mut self, thread: &mut Thread, [to, pointer]: [Reg; 2], is_coherent: bool) -> Option<()> {
        let pointer = Pointer::from_bits(thread.regs[pointer as usize].bits()?);
        if let Some(bytes) = self.memory.unchanging(pointer) {
            thread.regs[to as usize] = Value::Bits(u32::from_le_bytes(*bytes.first_chunk()?).into());
        } else {
            let stamp = Stamp::new(thread.who, self.memory.clock.now, thread.pc, is_coherent);
            let (cell, clock, class) = self.memory.plain_cell(pointer, stamp)?;
            thread.regs[to as usize] = Value::Bits(cell.value.bits()?);
            clock.note_read(&mut cell.reads, stamp, class);
            cell.view = pointer.view;
            thread.unreleased |= 1 << class as u8;
        }
        self.fuel -= WORD_FUEL;
        Some(())
    }

    #[inline(always)]
    pub fn store_word(
        &mut self,
        thread: &mut Thread,
        [from, pointer]: [Reg; 2],
        kind: Kind,
        is_coherent: bool,
    ) -> Option<()> {
        let pointer = Pointer::from_bits(thread.regs[pointer as usize].bits()?);
        let stamp = Stamp::new(thread.who, self.memory.clock.now, thread.pc, is_coherent);
        let (cell, clock, class) = self.memory.plain_cell(pointer, stamp)?;
        cell.reads.iter().try_for_each(|read| clock.check(*read, stamp, class)).ok()?;
        cell.set(thread.regs[from as usize], kind, 0);
        (cell.write, cell.view) = (stamp, pointer.view);
        thread.unreleased |= 1 << class as u8;
        self.fuel -= WORD_FUEL;
        Some(())
    }

    #[inline(never)]
    pub fn load(
        &mut self,
        thread: &mut Thread,
        [to, pointer]: [Reg; 2],
        layout: &[(u32, Kind)],
        root: Option<NonZeroU32>,
        is_coherent: bool,
    ) -> Result<(), Stop> {
        self.fuel -= SHARED_FUEL * layout.len() as i64;
        let base = match self.pointer(thread, pointer) {
            Ok(base) => base,
            Err(stop) => {
                // Which words it reads is not known, so nothing must be able to race with it.
                let view = root.and_then(|view| self.memory.view(Pointer { view: view.get(), offset: 0 }).ok());
                let is_safe = view.is_some_and(|view| !self.program.regions[view.region].may_be_written);
                let open = Self::through_open_pointer(thread, pointer).filter(|_| is_safe).ok_or(stop)?;
                thread.regs[to as usize..][..layout.len()].fill(open);
                return Ok(());
            }
        };
        let stamp = self.stamp(thread, base, is_coherent);
        for (reg, &(offset, kind)) in (to as usize..).zip(layout) {
            let pointer = Pointer { offset: base.offset.saturating_add(offset), ..base };
            let value = self.memory.read(pointer, kind, stamp).map_err(|fault| self.fault(thread, fault))?;
            put(&mut thread.regs[reg], value, thread.pc + 1);
        }
        Ok(())
    }

    #[inline(never)]
    pub fn store(
        &mut self,
        thread: &mut Thread,
        from: Reg,
        pointer: Reg,
        layout: &[(u32, Kind)],
        is_coherent: bool,
    ) -> Result<(), Stop> {
        self.fuel -= SHARED_FUEL * layout.len() as i64;
        if thread.is_helper {
            return Ok(());
        }
        let base = self.pointer(thread, pointer)?;
        let stamp = self.stamp(thread, base, is_coherent);
        for (reg, &(offset, kind)) in (from as usize..).zip(layout) {
            let pointer = Pointer { offset: base.offset.saturating_add(offset), ..base };
            self.write(thread, pointer, (thread.regs[reg], kind), stamp)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn write(
        &mut self,
        thread: &Thread,
        at: Pointer,
        scalar: (Value, Kind),
        stamp: Option<Stamp>,
    ) -> Result<(), Stop> {
        let Some(stamp) = stamp else { return Ok(()) };
        self.memory.write(at, scalar.1, scalar.0, stamp).map_err(|fault| self.fault(thread, fault))
    }
}
