//! Runs a draw.
//!
//! A shader that writes nothing but its outputs can harm only its own pixel. There, a branch that is not determined is
//! followed each way, and whatever the reference cannot follow leaves just that pixel open.

use super::crew::Crew;
use super::machine::Machine;
use super::picture::Canvas;
use super::thread::{Halt, Stop, Thread};
use super::{derivatives, stage_inputs};
use crate::arithmetic::{Cause, Value};
use crate::exec::Invocation;
use crate::reference::code::instr::{Derivative, Meeting, Reg};
use crate::reference::limits;

/// For starting an invocation and writing its outputs.
const PIXEL_FUEL: i64 = 100;

struct Drawing<'a, 'm> {
    machine: &'m mut Machine<'a>,
    canvas: &'m mut Canvas<'a>,
    crew: Crew<'a>,
    /// For each invocation, how many ways it is being run.
    paths: Vec<u8>,
    /// How many pixels of the picture are run just one way.
    solid: usize,
    speculative_fuel: i64,
}

pub(super) fn draw<'a>(machine: &mut Machine<'a>, canvas: &mut Canvas<'a>) -> Result<(), Halt> {
    let ([width, height], program) = (canvas.size, machine.program);
    let paths = vec![1; (width as usize + 2) * (height as usize + 2)];
    let (solid, speculative_fuel) =
        (width as usize * height as usize, limits::SPECULATIVE_FUEL.cast_signed().min(machine.fuel));
    let mut drawing = Drawing { machine, canvas, crew: Crew::new(program), paths, solid, speculative_fuel };
    drawing.machine.memory.start_group();
    for who in 0..drawing.paths.len() as u32 {
        let Invocation::Pixel(pixel) = drawing.machine.grid.invocation(who) else { continue };
        let is_outside = drawing.canvas.index(pixel).is_none();
        if !is_outside || program.traits.needs_helpers {
            let mut thread = Thread { is_helper: is_outside, is_speculative: is_outside, ..drawing.crew.spawn(who)? };
            stage_inputs::fragment(program, &mut thread.regs, pixel, [width, height], is_outside);
            drawing.machine.fuel -= PIXEL_FUEL + 4 * program.varyings.len() as i64;
            drawing.advance(thread)?;
        }
    }
    while let Some((meeting, mut threads)) = drawing.crew.gather() {
        match meeting {
            Meeting::Barrier(_) => {}
            // Helper invocations anywhere around the picture may join in.
            Meeting::Subgroup(instr) => {
                let is_complete = drawing.solid == solid && threads.len() > 1;
                drawing.machine.subgroup(instr, &mut threads, is_complete);
            }
            Meeting::Uniform(reg) => drawing.machine.require_uniform(&mut threads, *reg),
            Meeting::Derivatives { each, is_explicit } => drawing.derivatives(each, *is_explicit, &mut threads)?,
        }
        for mut thread in threads {
            thread.pc += 1;
            drawing.advance(thread)?;
        }
    }
    Ok(())
}

impl Drawing<'_, '_> {
    /// Runs `thread`, and every path that it forks into, until each ends or waits.
    fn advance(&mut self, thread: Thread) -> Result<(), Halt> {
        let mut ready: smallvec::SmallVec<[Thread; 1]> = smallvec::smallvec![thread];
        while let Some(mut thread) = ready.pop() {
            match self.execute(&mut thread) {
                Stop::Meets if thread.is_speculative => self.speculative_fuel -= self.crew.park(thread),
                Stop::Meets => self.machine.fuel -= self.crew.park(thread),
                Stop::Chooses(reg, width) => ready.extend(self.fork(thread, reg, width)?),
                Stop::Halts(halt) => self.abandon(thread, *halt)?,
                stop @ (Stop::Returned | Stop::Killed) => {
                    let is_discarded = matches!(stop, Stop::Killed) || thread.is_helper;
                    let suspicion = thread.suspicion.take().map(|suspicion| {
                        thread.pc = suspicion.1;
                        Halt::Undefined(suspicion.0)
                    });
                    match suspicion.map_or_else(|| self.canvas.paint(self.machine, &thread, is_discarded), Err) {
                        Ok(()) => self.crew.retire(thread),
                        Err(halt) => self.abandon(thread, halt)?,
                    }
                }
            }
        }
        Ok(())
    }

    fn execute(&mut self, thread: &mut Thread) -> Stop {
        if !thread.is_speculative {
            return self.machine.execute(thread);
        }
        // No one path may use up what the others need.
        let (kept, granted) = (self.machine.fuel, self.speculative_fuel / 8);
        self.machine.fuel = granted;
        let stop = self.machine.execute(thread);
        self.speculative_fuel -= granted - std::mem::replace(&mut self.machine.fuel, kept);
        stop
    }

    fn fork(&mut self, mut thread: Thread, reg: Reg, width: u8) -> Result<Vec<Thread>, Halt> {
        let (value, paths) = (thread.regs[reg as usize], self.paths[thread.who as usize]);
        let room = limits::PATHS.saturating_sub(paths - 1).into();
        let Some(choices) =
            value.choices(width.into(), room).filter(|_| self.machine.may_fork && self.speculative_fuel > 0)
        else {
            let halt = self.machine.spoil(&thread, reg);
            return self.abandon(thread, halt).map(|()| Vec::new());
        };
        self.solid -= usize::from(!std::mem::replace(&mut thread.is_speculative, true));
        self.paths[thread.who as usize] += choices.len() as u8 - 1;
        self.speculative_fuel -= (choices.len() * thread.regs.len() / 2) as i64;
        let each = |choice| {
            thread.regs[reg as usize] = Value::Bits(choice);
            self.crew.fork(&thread)
        };
        let forks = choices.map(each).collect();
        self.crew.retire(thread);
        forks
    }

    /// Leaves the pixel open, or ends the draw if the harm may reach further.
    fn abandon(&mut self, thread: Thread, mut halt: Halt) -> Result<(), Halt> {
        if let Halt::Undefined(undefined) = &mut halt {
            undefined.is_certain &= !thread.is_speculative && !thread.is_helper;
        }
        let is_local = match &halt {
            Halt::Undefined(undefined) => !undefined.is_certain,
            Halt::Spoiled(_) => true,
            Halt::OutOfFuel | Halt::Unsupported(_) => thread.is_speculative,
        };
        // Where there are side effects, only a helper outside the picture is speculative.
        if !is_local || !self.machine.may_fork && !thread.is_speculative {
            return Err(halt);
        }
        self.solid -= usize::from(!thread.is_speculative);
        let cause = if matches!(halt, Halt::Undefined(_)) { Cause::MaybeUndefined } else { Cause::Path };
        self.canvas.leave_open(self.machine, &thread, cause);
        self.crew.retire(thread);
        Ok(())
    }

    fn derivatives(&mut self, each: &[Derivative], is_explicit: bool, threads: &mut [Thread]) -> Result<(), Halt> {
        let solid: Vec<&Thread> = threads.iter().filter(|thread| !thread.is_speculative).collect();
        if let Some(first) = solid.first().filter(|_| is_explicit && solid.len() != self.solid) {
            let what = "only some invocations of the triangle take the derivative";
            return Err(Halt::Undefined(self.machine.undefined(first, what, false)));
        }
        if solid.len() != self.solid || solid.is_empty() && threads.len() < 4 {
            for (thread, derivative) in (0..threads.len()).flat_map(|index| each.iter().map(move |it| (index, it))) {
                let thread = &mut threads[thread];
                thread.regs[derivative.to as usize] = Value::from(Cause::Divergent).arising_at(thread.pc + 1);
            }
            return Ok(());
        }
        let cost = 24 * (self.paths.len() * each.len()) as i64;
        *if solid.is_empty() { &mut self.speculative_fuel } else { &mut self.machine.fuel } -= cost;
        each.iter().for_each(|it| derivatives::in_picture(it, threads, &self.paths, self.canvas.size[0] as usize + 2));
        Ok(())
    }
}
