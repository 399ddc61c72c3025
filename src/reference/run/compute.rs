//! Runs a dispatch, one workgroup at a time.

use rustc_hash::FxHashMap;

use super::crew::Crew;
use super::machine::Machine;
use super::thread::{Halt, Stop, Thread};
use super::{derivatives, stage_inputs};
use crate::arithmetic::Cause;
use crate::exec::{Undefined, unravel};
use crate::reference::code::instr::{Classes, Derivative, Meeting};

/// For starting an invocation.
const START_FUEL: i64 = 16;

struct Dispatch<'a, 'm> {
    machine: &'m mut Machine<'a>,
    crew: Crew<'a>,
    size: [u32; 3],
    suspicion: Option<Undefined>,
}

pub(super) fn dispatch(machine: &mut Machine, size: [u32; 3], groups: [u32; 3]) -> Result<(), Halt> {
    let mut dispatch = Dispatch { crew: Crew::new(machine.program), machine, size, suspicion: None };
    let count = groups.iter().fold(1_u32, |all, count| all.saturating_mul(*count));
    let ending = (0..count).try_for_each(|group| dispatch.workgroup(group, groups));
    match (ending, dispatch.suspicion) {
        (Err(Halt::Undefined(undefined)), _) if undefined.is_certain => Err(Halt::Undefined(undefined)),
        (_, Some(suspicion)) => Err(Halt::Undefined(suspicion)),
        (ending, None) => ending,
    }
}

impl Dispatch<'_, '_> {
    fn workgroup(&mut self, group: u32, groups: [u32; 3]) -> Result<(), Halt> {
        let each: u32 = self.size.iter().product();
        let first = group.checked_add(1).and_then(|next| next.checked_mul(each)).ok_or(Halt::OutOfFuel)? - each;
        self.machine.memory.start_group();
        self.machine.fuel -=
            self.machine.program.regions.len() as i64 + std::mem::take(&mut self.machine.memory.made) as i64;
        for local in 0..each {
            let mut thread = self.crew.spawn(first + local)?;
            self.machine.fuel -= START_FUEL;
            stage_inputs::compute(self.machine.program, &mut thread.regs, [group, local], groups);
            self.advance(thread)?;
        }
        while let Some((meeting, mut threads)) = self.crew.gather() {
            match meeting {
                Meeting::Barrier(classes) => self.barrier(*classes, &mut threads, each)?,
                Meeting::Subgroup(instr) => self.machine.subgroup(instr, &mut threads, true),
                Meeting::Uniform(reg) => self.machine.require_uniform(&mut threads, *reg),
                Meeting::Derivatives { each, is_explicit } => self.derivatives(each, *is_explicit, &mut threads, first),
            }
            for mut thread in threads {
                thread.pc += 1;
                self.advance(thread)?;
            }
        }
        Ok(())
    }

    fn advance(&mut self, mut thread: Thread) -> Result<(), Halt> {
        let stop = self.machine.execute(&mut thread);
        if self.suspicion.is_none() {
            self.suspicion = thread.suspicion.as_ref().map(|it| it.0.clone());
        }
        match stop {
            Stop::Returned | Stop::Killed => self.crew.retire(thread),
            Stop::Meets => self.machine.fuel -= self.crew.park(thread),
            Stop::Chooses(reg, _) => return Err(self.machine.spoil(&thread, reg)),
            Stop::Halts(halt) => return Err(*halt),
        }
        Ok(())
    }

    fn barrier(&mut self, classes: Classes, threads: &mut [Thread], each: u32) -> Result<(), Halt> {
        if threads.len() != each as usize {
            let what =
                format!("only {} of the workgroup's {each} invocations reach the barrier together", threads.len());
            return Err(Halt::Undefined(self.machine.undefined(&threads[0], &what, true)));
        }
        threads.iter_mut().for_each(|thread| thread.unreleased &= !classes);
        self.machine.memory.clock.barrier(!threads.iter().fold(0, |all, thread| all | thread.unreleased));
        Ok(())
    }

    fn derivatives(&mut self, each: &[Derivative], is_explicit: bool, threads: &mut [Thread], first: u32) {
        let places: FxHashMap<u32, usize> = threads.iter().map(|thread| thread.who - first).zip(0..).collect();
        let is_linear = self.machine.program.traits.linear_quads == Some(true);
        self.machine.fuel -= 20 * (threads.len() * each.len()) as i64;
        for index in 0..threads.len() {
            let local = threads[index].who - first;
            let [x, y, _] = unravel(local, self.size);
            let (corner, row) = if is_linear { (local % 4, 2) } else { (x % 2 + y % 2 * 2, self.size[0]) };
            let start = local - corner % 2 - corner / 2 * row;
            let quad = [0, 1, row, row + 1].map(|offset| places.get(&(start + offset)).copied());
            if is_explicit && quad.contains(&None) {
                self.machine.suspect(&mut threads[index], "only some invocations of the quad take the derivative");
            }
            for derivative in each {
                let value = |place: Option<usize>| place.map(|place| threads[place].regs[derivative.from as usize]);
                let values = quad.map(|place| value(place).unwrap_or(Cause::Divergent.into()));
                threads[index].regs[derivative.to as usize] = derivatives::in_quad(derivative, values, corner as usize);
            }
        }
    }
}
