//! What all invocations of a run share, and the wording of what goes wrong in one.

use super::memory::Memory;
use super::races::Fault;
use super::thread::{Halt, Stop, Thread};
use super::trace::Trace;
use crate::arithmetic::{Kind, Level, Value};
use crate::exec::{Grid, Undefined};
use crate::reference::code::instr::Reg;
use crate::reference::code::program::Program;
use crate::reference::code::pure::Trap;
use crate::reference::code::tokens::Tokens;
use crate::reference::limits;

pub(super) struct Machine<'a> {
    pub program: &'a Program<'a>,
    pub grid: Grid,
    pub memory: Memory<'a>,
    pub tokens: Tokens,
    pub trace: Trace,
    /// What is left. An instruction pays after it has run, so this may fall below zero.
    pub fuel: i64,
    /// What was left when an atomic operation last gave a result that is used.
    pub fuel_at_atomic: Option<i64>,
    /// An invocation may be run once for each value of what is not determined.
    pub may_fork: bool,
}

impl Machine<'_> {
    /// The instruction at which `thread` is, and the invocation.
    pub fn locate(&self, thread: &Thread) -> String {
        format!("{}, {}", self.program.site(thread.pc), self.grid.invocation(thread.who))
    }

    pub fn undefined(&self, thread: &Thread, what: &str, is_certain: bool) -> Undefined {
        Undefined { reason: format!("{}: {what}", self.locate(thread)), is_certain }
    }

    #[cold]
    pub fn fail(&self, thread: &Thread, what: &str, is_certain: bool) -> Stop {
        Halt::Undefined(self.undefined(thread, what, is_certain)).into()
    }

    /// Notes what may be undefined behaviour, so that the run can go on and maybe find some that is certain.
    #[cold]
    pub fn suspect(&self, thread: &mut Thread, what: &str) {
        if thread.suspicion.is_none() {
            thread.suspicion = Some(Box::new((self.undefined(thread, what, false), thread.pc)));
        }
    }

    #[cold]
    pub fn unsupported(&self, thread: &Thread, what: &str) -> Stop {
        Halt::Unsupported(format!("{}: {what}", self.program.site(thread.pc))).into()
    }

    pub fn describe(&self, value: Value, kind: Kind) -> String {
        let number = match (value, kind) {
            (Value::Range { low, high, .. }, _) => Some(format!("{low:?} to {high:?}")),
            (Value::Bits(bits), Kind::Float(format)) => Some(format!("{:?}", format.decode(bits))),
            (Value::Exact { value, .. }, _) => Some(format!("{value:?}")),
            (Value::Bits(_), _) => Some(value.limits(kind.width(), kind != Kind::Bool).0.to_string()),
            _ => None,
        };
        number.unwrap_or_else(|| format!("a value that depends on {}", self.program.doubt(value).unwrap_or_default()))
    }

    pub fn explain(&self, trap: &Trap) -> String {
        let operands: Vec<_> = trap.operands.iter().map(|(value, kind)| self.describe(*value, *kind)).collect();
        format!("{} ({})", trap.undefined.what, operands.join("; "))
    }

    #[cold]
    pub fn trap(&self, thread: &Thread, trap: &Trap) -> Stop {
        self.fail(thread, &self.explain(trap), trap.undefined.certain)
    }

    /// The register holds an integer that has to be determined, and is not.
    #[cold]
    pub fn undetermined(&self, thread: &Thread, reg: Reg, width: u8) -> Stop {
        let value = thread.regs[reg as usize];
        if value.level() == Some(Level::Open) {
            return Stop::Chooses(reg, width);
        }
        let what = format!("it needs a defined operand, and has {}", self.describe(value, Kind::Int(width)));
        self.fail(thread, &what, value.level() == Some(Level::Poison))
    }

    /// The bits of an integer that has to be determined.
    #[inline]
    pub fn known(&self, thread: &Thread, reg: Reg, width: u8) -> Result<u64, Stop> {
        thread.regs[reg as usize].bits().ok_or_else(|| self.undetermined(thread, reg, width))
    }

    /// Gives up at a choice.
    pub fn spoil(&self, thread: &Thread, reg: Reg) -> Halt {
        let doubt = self.program.doubt(thread.regs[reg as usize]).unwrap_or_default();
        Halt::Spoiled(format!("{}: what happens next depends on {doubt}", self.locate(thread)))
    }

    #[cold]
    pub fn fault(&self, thread: &Thread, fault: Fault) -> Stop {
        match fault {
            Fault::OutOfBounds => self.fail(thread, "it accesses memory past the end of its array or resource", true),
            Fault::Null => self.fail(thread, "it accesses memory through a null pointer", true),
            Fault::ReadOnly => self.fail(thread, "it writes to memory that is only for reading", true),
            Fault::Aliased => self.fail(thread, "two variables that are not both Aliased reach the same memory", false),
            Fault::Race { other, is_certain } => {
                let (site, invocation) = (self.program.site(other.pc()), self.grid.invocation(other.who));
                let is_certain = is_certain && !self.program.traits.has_subgroup_barriers;
                self.fail(thread, &format!("a data race with {site}, {invocation}"), is_certain)
            }
            Fault::TooLarge => {
                let limit = limits::MEMORY_BYTES >> 20;
                self.unsupported(thread, &format!("keeping track of shared memory takes more than {limit} MiB"))
            }
        }
    }
}
