//! The invocations of a workgroup or a draw that wait for one another.
//!
//! They are grouped by dynamic instance: the same instruction, through the same calls, in the same round of each loop.
//! The earliest group goes first, so that all who will reach an instance are there when its turn comes.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::thread::{Halt, Thread};
use crate::arithmetic::Value;
use crate::reference::code::instr::{Instr, Meeting};
use crate::reference::code::program::Program;
use crate::reference::limits;

/// Whether it is a barrier, and then places and counts of rounds, outermost first.
type Instance = SmallVec<[u32; 8]>;

pub(super) struct Crew<'a> {
    program: &'a Program<'a>,
    waiting: BTreeMap<Instance, Vec<Thread>>,
    /// The registers of invocations that have ended.
    spare: Vec<Vec<Value>>,
    /// How many sets of registers there are.
    made: usize,
}

impl<'a> Crew<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Self { program, waiting: BTreeMap::new(), spare: Vec::new(), made: 0 }
    }

    fn registers(&mut self) -> Result<Vec<Value>, Halt> {
        if let Some(regs) = self.spare.pop() {
            return Ok(regs);
        }
        self.made += 1;
        if self.made * (size_of_val(&self.program.registers[..]) + 2 * size_of::<Thread>()) > limits::THREAD_BYTES {
            let limit = limits::THREAD_BYTES >> 20;
            return Err(Halt::Unsupported(format!(
                "the invocations that wait for one another take more than {limit} MiB"
            )));
        }
        Ok(self.program.registers.clone())
    }

    /// An invocation at its start, whose inputs are still to be set.
    pub fn spawn(&mut self, who: u32) -> Result<Thread, Halt> {
        Ok(Thread {
            regs: self.registers()?,
            pc: self.program.start,
            calls: SmallVec::new(),
            who,
            is_helper: false,
            is_speculative: false,
            unreleased: 0,
            suspicion: None,
            watch: None,
        })
    }

    pub fn fork(&mut self, thread: &Thread) -> Result<Thread, Halt> {
        let mut regs = self.registers()?;
        regs.copy_from_slice(&thread.regs);
        Ok(Thread {
            regs,
            calls: thread.calls.clone(),
            suspicion: thread.suspicion.clone(),
            watch: thread.watch.clone(),
            ..*thread
        })
    }

    pub fn retire(&mut self, thread: Thread) {
        self.spare.push(thread.regs);
    }

    /// Makes `thread` wait at its meeting. Gives the fuel that this costs.
    pub fn park(&mut self, thread: Thread) -> i64 {
        let code = &self.program.code;
        let is_barrier = matches!(self.meeting(&thread), Some(Meeting::Barrier(_)));
        let mut instance = Instance::from_slice(&[is_barrier.into()]);
        for &pc in thread.calls.iter().chain([&thread.pc]) {
            if let Instr::Call { nest, .. } | Instr::Meet { nest, .. } = code[pc as usize] {
                for &(header, counter) in &self.program.nests[nest as usize] {
                    instance.extend([header, thread.regs[counter as usize].bits().unwrap_or(0) as u32]);
                }
            }
            instance.push(pc);
        }
        let fuel = 16 + instance.len() as i64;
        self.waiting.entry(instance).or_default().push(thread);
        fuel
    }

    fn meeting(&self, thread: &Thread) -> Option<&'a Meeting> {
        if let Instr::Meet { meeting, .. } = &self.program.code[thread.pc as usize] { Some(meeting) } else { None }
    }

    /// The next meeting, and all who have come to it.
    pub fn gather(&mut self) -> Option<(&'a Meeting, Vec<Thread>)> {
        let (_, threads) = self.waiting.pop_first()?;
        Some((self.meeting(&threads[0])?, threads))
    }
}
