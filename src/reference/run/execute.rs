//! The loop that runs one invocation.

use super::machine::Machine;
use super::thread::{Halt, Stop, Thread};
use crate::arithmetic::{Format, Kind, Level, Value};
use crate::reference::code::instr::{Instr, Pc, Switch};
use crate::reference::code::pure;
use crate::reference::code::quick::Quick;

/// Runs up to an instruction that has no quick form, and pays one unit for that too. Gives its place and the fuel left.
#[inline(always)]
fn run_quick(code: &[Quick], regs: &mut [Value], mut pc: Pc, mut fuel: i64) -> (Pc, i64) {
    while fuel > 0
        && let Some(next) = code[pc as usize].step(pc, regs, &mut fuel)
    {
        (pc, fuel) = (next, fuel - 1);
    }
    (pc, fuel - 1)
}

/// The kind of a type that is one 32-bit scalar.
#[inline(always)]
fn word_kind(layout: &[(u32, Kind)]) -> Option<Kind> {
    if let [(0, kind @ (Kind::Int(32) | Kind::Float(Format::Single)))] = *layout { Some(kind) } else { None }
}

impl Machine<'_> {
    /// Runs `thread` from where it is until it stops.
    pub fn execute(&mut self, thread: &mut Thread) -> Stop {
        loop {
            (thread.pc, self.fuel) = run_quick(&self.program.quick, &mut thread.regs, thread.pc, self.fuel);
            if self.fuel < 0 {
                return Halt::OutOfFuel.into();
            }
            if let Err(stop) = self.step(thread) {
                return stop;
            }
        }
    }

    /// Runs one instruction.
    #[inline(always)]
    fn step(&mut self, thread: &mut Thread) -> Result<(), Stop> {
        let (program, mut next) = (self.program, thread.pc + 1);
        match program.code[thread.pc as usize] {
            Instr::Pure(ref instr) => match pure::step(instr, &mut thread.regs, next, &mut self.tokens) {
                Ok(fuel) => self.fuel -= fuel.cast_signed(),
                Err(trap) => return Err(self.trap(thread, &trap)),
            },
            Instr::Jump(target) => next = target,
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
                let layout = &program.layouts[layout as usize];
                if word_kind(layout).and_then(|_| self.load_word(thread, [to, pointer], is_coherent)).is_none() {
                    self.load(thread, [to, pointer], layout, root, is_coherent)?;
                }
            }
            Instr::Store { from, pointer, layout, is_coherent } => {
                let layout = &program.layouts[layout as usize];
                if word_kind(layout)
                    .and_then(|kind| self.store_word(thread, [from, pointer], kind, is_coherent))
                    .is_none()
                {
                    self.store(thread, from, pointer, layout, is_coherent)?;
                }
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
