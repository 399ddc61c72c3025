//! Functions, their parameters and their blocks.

use super::module::Place;
use super::{Block, Func, Id, Inst, Module, Op, opcodes};

/// Whether a function keeps a list of its instructions with this opcode: all but pure computation, plain memory
/// access and branching.
pub(super) fn is_notable(op: Op) -> bool {
    use Op::*;
    !(opcodes::is_pure(op)
        || opcodes::is_branch(op)
        || opcodes::is_merge(op)
        || matches!(op, Load | Store | CopyMemory | Variable | Label | ExtInst))
}

impl Module {
    /// The function controls and the loop controls that may be in use anywhere: at least those that are.
    pub(crate) fn controls_in_use(&self) -> (u32, u32) {
        self.controls
    }

    /// The functions, in module order.
    pub(crate) fn funcs(&self) -> &[Func] {
        &self.func_order
    }

    /// The function with this result id.
    pub(crate) fn func(&self, id: Id) -> Option<Func> {
        self.func_of(self.def_by(Op::Function, id)?)
    }

    /// The function that an OpFunction, a parameter, a label or an instruction of a block belongs to.
    pub(crate) fn func_of(&self, inst: Inst) -> Option<Func> {
        match self.place(inst)? {
            Place::Block(block) => self.blocks.owner_of(block.0),
            Place::Parameters(func) => Some(func),
            _ => None,
        }
    }

    /// The OpFunction. Its result type is the return type; its operands are the control mask and the function type.
    pub(crate) fn func_inst(&self, func: Func) -> Inst {
        self.funcs[func.index()].header
    }

    pub(crate) fn func_id(&self, func: Func) -> Id {
        self.result(self.func_inst(func))
    }

    pub(crate) fn return_type(&self, func: Func) -> Id {
        self.result_type(self.func_inst(func))
    }

    pub(crate) fn parameters(&self, func: Func) -> impl Iterator<Item = Inst> + Clone {
        self.list(self.funcs[func.index()].parameters)
    }

    /// The first block, or `None` for a function that is only declared.
    pub(crate) fn entry_block(&self, func: Func) -> Option<Block> {
        self.blocks.first(func.0).map(Block)
    }

    pub(crate) fn last_block(&self, func: Func) -> Option<Block> {
        self.blocks.last(func.0).map(Block)
    }

    /// The blocks, in layout order.
    pub(crate) fn blocks(&self, func: Func) -> impl Iterator<Item = Block> + Clone {
        self.blocks.iter(func.0).map(Block)
    }

    /// The instructions of every block, without the labels.
    pub(crate) fn func_body(&self, func: Func) -> impl Iterator<Item = Inst> + Clone {
        self.blocks(func).flat_map(|block| self.body(block))
    }

    /// The number of instructions in the function's blocks, labels included.
    pub(crate) fn func_size(&self, func: Func) -> u32 {
        self.funcs[func.index()].size
    }

    /// Whether the function has an instruction that [`Module::is_opaque`].
    pub(crate) fn has_opaque_code(&self, func: Func) -> bool {
        self.funcs[func.index()].opaque > 0
    }

    /// The function's calls, returns, aborts, barriers, atomics, image and subgroup operations and so on: all but
    /// pure computation, OpExtInst, loads, stores, copies, variables and branching. The order is not the layout's.
    pub(crate) fn notable(&self, func: Func) -> &[Inst] {
        &self.funcs[func.index()].notable
    }

    /// What stands between the function's OpFunctionEnd and the next function.
    pub(crate) fn after_func(&self, func: Func) -> impl Iterator<Item = Inst> {
        self.list(self.funcs[func.index()].trailer).skip(1)
    }
}
