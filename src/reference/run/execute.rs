//! The loop that runs one invocation.

use super::machine::Machine;
use super::thread::{Halt, Stop, Thread};
use crate::arithmetic::{Level, Value};
use crate::reference::code::instr::{Instr, Pc, Switch};
use crate::reference::code::pure;

impl Machine<'_> {
    /// Runs `thread` from where it is until it stops.
    pub fn execute(&mut self, thread: &mut Thread) -> Stop {
        loop {
            if let Err(stop) = self.run_simple(thread).and_then(|()| self.run_other(thread)) {
                return stop;
            }
        }
    }

    /// Runs what needs only the registers, up to an instruction that needs more.
    fn run_simple(&mut self, thread: &mut Thread) -> Result<(), Stop> {
        let (code, regs, tokens) = (&self.program.code[..], &mut thread.regs[..], &mut self.tokens);
        let (mut pc, mut fuel) = (thread.pc, self.fuel);
        let trap = loop {
            fuel -= 1;
            if fuel < 0 {
                break None;
            }
            pc = match &code[pc as usize] {
                Instr::Pure(instr) => {
                    match pure::step(instr, regs, pc + 1, tokens) {
                        Ok(extra) => fuel -= extra.cast_signed(),
                        Err(trap) => break Some(trap),
                    }
                    pc + 1
                }
                Instr::Jump(target) => *target,
                Instr::Branch { condition, targets } => match regs[*condition as usize] {
                    Value::Bits(0) => targets[1],
                    Value::Bits(_) => targets[0],
                    _ => break None,
                },
                _ => break None,
            };
        };
        (thread.pc, self.fuel) = (pc, fuel);
        match trap {
            Some(trap) => Err(self.trap(thread, &trap)),
            None if fuel < 0 => Err(Halt::OutOfFuel.into()),
            None => Ok(()),
        }
    }

    /// Runs one instruction.
    #[inline]
    fn run_other(&mut self, thread: &mut Thread) -> Result<(), Stop> {
        let (program, mut next) = (self.program, thread.pc + 1);
        match program.code[thread.pc as usize] {
            Instr::Pure(_) | Instr::Jump(_) => next = thread.pc,
            Instr::Branch { condition, targets } => {
                let is_idle = targets[0] == targets[1] && thread.regs[condition as usize].level() == Some(Level::Open);
                next = if is_idle { targets[0] } else { return Err(self.undetermined(thread, condition, 1)) };
            }
            Instr::Switch(ref switch) => next = self.switch(thread, switch)?,
            Instr::Call { target, .. } => {
                thread.calls.push(thread.pc);
                next = target;
            }
            Instr::Return => next = thread.calls.pop().ok_or(Stop::Returned)? + 1,
            Instr::Kill => return Err(Stop::Killed),
            Instr::Demote => thread.is_helper = true,
            Instr::IsHelper { to } => thread.regs[to as usize] = thread.is_helper.into(),
            Instr::Undefined(what) => return Err(self.fail(thread, what, true)),
            Instr::Suspect(what) => self.suspect(thread, what),
            Instr::Unsupported(ref what) => return Err(self.unsupported(thread, what)),
            Instr::Watch(ref parameters) => Self::watch(thread, parameters),
            Instr::Unwatch => Self::unwatch(thread),
            Instr::Touch { regs, is_aliased, writes } => self.touch(thread, regs, is_aliased.into(), writes),
            Instr::Chain(ref chain) => self.chain(thread, chain)?,
            Instr::Stride { to, from, index, width, stride } => {
                self.stride(thread, [to, from, index], width, stride)?
            }
            Instr::PointerDifference { to, a, b, stride, width } => {
                self.pointer_difference(thread, [to, a, b], stride, width)?;
            }
            Instr::ArrayLength { to, pointer, offset, stride } => {
                let (_, room) = self.room(self.pointer(thread, pointer)?);
                thread.regs[to as usize] = Value::Bits((room.saturating_sub(offset) / stride).into());
            }
            Instr::LoadLocal { to, pointer } => self.load_local(thread, to, pointer)?,
            Instr::StoreLocal { from, pointer } => self.store_local(thread, from, pointer)?,
            Instr::Load { to, pointer, layout, root, is_coherent } => {
                self.load(thread, [to, pointer], &program.layouts[layout as usize], root, is_coherent)?;
            }
            Instr::Store { from, pointer, layout, is_coherent } => {
                self.store(thread, from, pointer, &program.layouts[layout as usize], is_coherent)?;
            }
            Instr::Atomic(ref atomic) => self.atomic(thread, atomic)?,
            Instr::MemoryBarrier(classes) => thread.unreleased &= !classes,
            Instr::Image(ref access) => self.image(thread, access)?,
            Instr::Meet { .. } => return Err(Stop::Meets),
            Instr::Observe { id, from, layout } => {
                self.fuel -= 4 + i64::from(from.len);
                self.trace.observe(id, &thread.regs[from.range()], &program.layouts[layout as usize]);
            }
        }
        thread.pc = next;
        Ok(())
    }

    fn switch(&self, thread: &Thread, switch: &Switch) -> Result<Pc, Stop> {
        if switch.cases.is_empty() && thread.regs[switch.selector as usize].level() == Some(Level::Open) {
            return Ok(switch.default);
        }
        let found = switch.cases.binary_search_by_key(&self.known(thread, switch.selector, switch.width)?, |it| it.0);
        Ok(found.map_or(switch.default, |index| switch.cases[index].1))
    }
}
