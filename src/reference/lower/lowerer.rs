//! The state of lowering. Its methods are spread over the files of this folder by subject.

use rustc_hash::FxHashMap;

use super::types::{Laid, Lowered, MatrixLayout, Types};
use crate::arithmetic::{Kind, Rounding, Value};
use crate::exec::Job;
use crate::ir::{Block, Decoration, Id, IdMap, Inst, Module};
use crate::reference::code::instr::{Instr, Pc, Pure, Reg, Regs};
use crate::reference::code::pointer::Pointer;
use crate::reference::code::program::Program;

/// Where the value of an id is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Home {
    #[default]
    Nowhere,
    Registers(Reg),
    /// A constant that nothing has used yet, at this place of the pool.
    Pool(u32),
}

/// What is known of a pointer before the program runs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    /// The variable or parameter that it points into, or [`Id::NONE`].
    pub root: Id,
    pub fixed: Option<Pointer>,
    pub matrix: MatrixLayout,
    pub is_coherent: bool,
    pub is_relaxed: bool,
    /// It points into a global variable that some call passes, so that a function may have two names for it.
    pub is_passed: bool,
    /// It points to an array of descriptors, which has so many.
    pub descriptors: Option<u32>,
}

/// A value that an instruction uses or makes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub regs: Regs,
    pub ty: Id,
}

/// A function that has been lowered.
#[derive(Clone, Default)]
pub(super) struct Callee {
    pub start: Pc,
    pub parameters: Vec<(Id, Regs)>,
    pub result: Regs,
    /// The parameters and global variables through which it accesses memory, and whether it writes.
    pub touched: FxHashMap<Id, bool>,
}

/// The function that is being lowered.
#[derive(Default)]
pub(super) struct Frame {
    pub callee: Callee,
    pub block: Option<Block>,
    /// For each result of the block that nothing else uses, the position of its last use.
    pub last_uses: FxHashMap<Id, usize>,
    /// That of the instruction that is being lowered.
    pub position: usize,
    /// Where the code of the instruction before it starts.
    pub previous_start: Pc,
    /// Registers that are free again when the block ends, and those that are free, by their number in a row.
    pub borrowed: Vec<Regs>,
    pub free: FxHashMap<u32, Vec<Reg>>,
    /// Results that are still read from the variable that they were loaded from.
    pub forwarded: Vec<(Id, Regs)>,
    /// The order of the blocks, and for a loop header its place in `Program::nests`.
    pub order: FxHashMap<Block, usize>,
    pub nests: FxHashMap<Block, u32>,
    pub counters: FxHashMap<Block, Reg>,
}

pub(super) struct Lowerer<'a> {
    pub module: &'a Module,
    pub job: &'a Job,
    pub is_traced: bool,
    pub types: Types<'a>,
    pub program: Program<'a>,
    /// The instruction that is being lowered.
    pub source: Inst,
    pub homes: IdMap<Home>,
    pub places: IdMap<Option<Place>>,
    /// The values of all constants. While they are worked out, this is empty and they are the registers.
    pub pool: Vec<Value>,
    pub literals: FxHashMap<u64, Reg>,
    /// Each place in `Program::layouts`, with the bytes of the narrowest scalar there, up to 4.
    pub layouts: FxHashMap<Laid, (u32, u32)>,
    pub laid_out_scalars: usize,
    pub callees: FxHashMap<Id, Callee>,
    pub frame: Frame,
    /// What sets up the global variables of an invocation.
    pub prologue: Vec<(Pure, Inst)>,
    /// For floats of 16, 32 and 64 bits.
    pub roundings: [Rounding; 3],
    /// The first region of each set and binding.
    pub bindings: FxHashMap<(u32, u32), usize>,
    pub has_vulkan_model: bool,
    pub is_all_coherent: bool,
    /// Workgroup variables are blocks that share their bytes.
    pub has_workgroup_blocks: bool,
    /// For the root of each pointer into a buffer, the fewest bytes that one access takes, up to 4.
    pub granules: FxHashMap<Id, u32>,
}

impl Lowerer<'_> {
    pub fn pc(&self) -> Pc {
        self.program.code.len() as Pc
    }

    pub fn emit(&mut self, instr: Instr) {
        self.program.code.push(instr);
        self.program.sources.push(self.source);
    }

    pub fn pure(&mut self, instr: Pure) {
        self.emit(Instr::Pure(instr));
    }

    pub fn copy(&mut self, to: Reg, from: Regs) {
        match from.len {
            _ if to == from.first => {}
            0 => {}
            1 => self.pure(Pure::Move { to, from: from.first }),
            _ => self.pure(Pure::Copy { to, from }),
        }
    }

    pub fn kind(&self, operand: Operand) -> Lowered<Kind> {
        self.types.kind(operand.ty)
    }

    /// Whether the result of the instruction that is being lowered has the decoration.
    pub fn is_decorated(&self, decoration: Decoration) -> bool {
        self.module.has_decoration(self.module.result(self.source), decoration)
    }

    /// The value of an integer constant, specialized.
    pub fn constant_bits(&self, id: Id) -> Option<u64> {
        let values = match *self.homes.get(id) {
            _ if !self.module.is_constant(id) => return None,
            Home::Pool(place) => self.pool.get(place as usize),
            Home::Registers(reg) => self.program.registers.get(reg as usize),
            Home::Nowhere => None,
        };
        values?.bits()
    }
}
