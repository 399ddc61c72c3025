//! One invocation, and the ways in which it can stop.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::arithmetic::Value;
use crate::exec::Undefined;
use crate::reference::code::instr::{Classes, Pc, Reg};

#[derive(Clone)]
pub(super) struct Thread {
    pub regs: Vec<Value>,
    /// Once it has stopped, this is the instruction that stopped it.
    pub pc: Pc,
    /// The calls that have not returned.
    pub calls: SmallVec<[Pc; 8]>,
    /// Its number in the [`Grid`](crate::exec::Grid).
    pub who: u32,
    pub is_helper: bool,
    /// A real run may not include it, or may take another path.
    pub is_speculative: bool,
    /// The shared memory that it has accessed since a barrier for that.
    pub unreleased: Classes,
    /// The first thing that it did which may be undefined behaviour, and where.
    pub suspicion: Option<Box<(Undefined, Pc)>>,
    pub watch: Option<Box<Watch>>,
}

/// The accesses during a call that may reach a variable by two names.
#[derive(Clone)]
pub(super) struct Watch {
    /// How many calls lie around it.
    pub depth: usize,
    /// For each register: the first name, whether there was another, and whether it was written.
    pub seen: FxHashMap<Reg, (u32, bool, bool)>,
}

pub(super) enum Stop {
    Returned,
    Killed,
    Meets,
    /// It cannot go on until the register, which holds an integer of that width, is given one of its possible values.
    Chooses(Reg, u8),
    Halts(Box<Halt>),
}

/// Why a job has no results.
pub(in crate::reference) enum Halt {
    Undefined(Undefined),
    /// It went where the implementation decides what happens next.
    Spoiled(String),
    OutOfFuel,
    Unsupported(String),
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        Self::Halts(Box::new(halt))
    }
}
