//! Adding, moving, splitting and removing blocks and functions.

use smallvec::SmallVec;

use super::flow_data::Flow;
use super::grammar::Word;
use super::indices::OpcodeIndex;
use super::module::{BlockData, FuncData, Place};
use super::{Block, Editor, Func, Id, Inst, Op, Pos, opcodes};

/// Where a block goes in the layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockPos {
    Before(Block),
    After(Block),
    Last(Func),
}

impl Editor<'_> {
    /// Adds a function with no parameters and no blocks, last in the module.
    pub(crate) fn add_function(&mut self, id: Id, returns: Id, control: u32, ty: Id) -> Func {
        let header = self.create(Op::Function.into(), returns, id, &[control, ty.0], &[Word::Literal, Word::Id]);
        let func = self.open_function(header);
        let end = self.create(Op::FunctionEnd.into(), Id::NONE, Id::NONE, &[], &[]);
        self.add_to_trailer(func, end);
        func
    }

    pub(super) fn open_function(&mut self, header: Inst) -> Func {
        let module = &mut *self.module;
        let func = Func(module.funcs.len() as u32);
        let parameters = module.insts.new_list(Place::Parameters(func));
        let trailer = module.insts.new_list(Place::Trailer(func));
        let position = module.func_order.len();
        module.insts.set_heading(header.0, parameters);
        module.blocks.new_list(func);
        let (notable, unreachable) = (Vec::new(), Vec::new());
        module.funcs.push(FuncData {
            header,
            parameters,
            trailer,
            position,
            size: 0,
            opaque: 0,
            notable,
            copies: 1,
            reached_by: 0,
            unreachable,
        });
        module.func_order.push(func);
        self.enter(header);
        func
    }

    pub(super) fn add_to_trailer(&mut self, func: Func, inst: Inst) {
        let list = self.funcs[func.index()].trailer;
        self.module.insts.link(inst.0, list, None);
        self.enter(inst);
    }

    /// Removes a function that nothing calls, and all its instructions.
    pub(crate) fn remove_function(&mut self, func: Func) {
        while let Some(block) = self.last_block(func) {
            self.remove_block(block);
        }
        let FuncData { header, parameters, trailer, position, .. } = self.funcs[func.index()];
        for inst in self.list(parameters).chain(self.list(trailer)).collect::<Vec<_>>() {
            self.remove(inst);
        }
        self.remove_notes(self.result(header));
        self.leave(header);
        self.module.insts.clear_heading(header.0);
        self.destroy(header);
        self.module.func_order.remove(position);
        for later in &self.module.func_order[position..] {
            self.module.funcs[later.index()].position -= 1;
        }
    }

    pub(crate) fn swap_functions(&mut self, a: Func, b: Func) {
        let module = &mut *self.module;
        let (first, second) = (module.funcs[a.index()].position, module.funcs[b.index()].position);
        module.func_order.swap(first, second);
        (module.funcs[a.index()].position, module.funcs[b.index()].position) = (second, first);
    }

    /// Adds an empty block. It needs a terminator before the edit ends.
    pub(crate) fn add_block(&mut self, at: BlockPos, label: Id) -> Block {
        // The label may have been another block's, and still be branched to.
        let module = &*self.module;
        let sources = module.users(label).filter_map(|inst| module.block_of(inst));
        self.changed.extend(sources.map(|block| (module.block_func(block), block)));
        let label = self.create(Op::Label.into(), Id::NONE, label, &[], &[]);
        self.open_block(at, label)
    }

    pub(super) fn open_block(&mut self, at: BlockPos, label: Inst) -> Block {
        let module = &mut *self.module;
        let block = Block(module.blocks.len() as u32);
        let body = module.insts.new_list(Place::Block(block));
        module.insts.set_heading(label.0, body);
        module.blocks.new_node(BlockData { label, body, flow: Flow::default(), by_opcode: OpcodeIndex::default() });
        self.link_block(block, at);
        self.enter(label);
        block
    }

    fn func_at(&self, at: BlockPos) -> Func {
        match at {
            BlockPos::Before(block) | BlockPos::After(block) => self.block_func(block),
            BlockPos::Last(func) => func,
        }
    }

    fn link_block(&mut self, block: Block, at: BlockPos) {
        let next = match at {
            BlockPos::Before(next) => Some(next),
            BlockPos::After(prev) => self.next_block(prev),
            BlockPos::Last(_) => None,
        };
        let func = self.func_at(at);
        self.module.blocks.link(block.0, func.0, next.map(|next| next.0));
    }

    /// Moves a block within its function or to another one.
    pub(crate) fn move_block(&mut self, block: Block, at: BlockPos) {
        let is_in_place = match at {
            BlockPos::Before(next) => next == block,
            BlockPos::After(prev) => prev == block || self.prev_block(block) == Some(prev),
            BlockPos::Last(_) => false,
        };
        if is_in_place {
            return;
        }
        let (from, to) = (self.block_func(block), self.func_at(at));
        let entry = self.entry_block(from);
        let mut moving = Vec::new();
        if from != to {
            self.module.blocks[block.index()].by_opcode = OpcodeIndex::default();
            moving.extend(std::iter::once(self.label_inst(block)).chain(self.body(block)));
        }
        moving.iter().for_each(|&inst| self.leave(inst));
        self.module.blocks.unlink(block.0);
        self.link_block(block, at);
        moving.iter().for_each(|&inst| self.enter(inst));
        if from != to || entry != self.entry_block(from) {
            self.upset.extend([from, to]);
        }
    }

    /// Removes a block and all its instructions, with their names and decorations.
    pub(crate) fn remove_block(&mut self, block: Block) {
        self.module.blocks[block.index()].by_opcode = OpcodeIndex::default();
        while let Some(inst) = { self.body(block).next() } {
            self.remove(inst);
        }
        self.remove_notes(self.label(block));
        self.remove_empty_block(block);
    }

    /// Moves a block's label and code to a new block of another function. Unlike [`Editor::move_block`], it spares the
    /// old function an analysis from scratch.
    pub(crate) fn transplant_block(&mut self, block: Block, at: BlockPos) -> Block {
        let new = self.add_block(at, self.label(block));
        self.move_tail(self.first_inst(block), new);
        self.remove_empty_block(block);
        new
    }

    fn remove_empty_block(&mut self, block: Block) {
        let label = self.label_inst(block);
        self.leave(label);
        self.module.insts.clear_heading(label.0);
        self.destroy(label);
        self.module.blocks.unlink(block.0);
    }

    /// Moves `first` and all that follows it in its block to the end of `to`.
    pub(crate) fn move_tail(&mut self, first: Inst, to: Block) {
        let (mut at, is_near) = (Some(first), self.func_of(first) == Some(self.block_func(to)));
        if let Some(from) = self.block_of(first) {
            self.module.unindex_tail(from, first);
        }
        while let Some(inst) = at {
            at = self.next(inst);
            // Within one function, only control flow has anything to catch up on.
            if is_near && !opcodes::is_branch(self.op(inst)) && !opcodes::is_merge(self.op(inst)) {
                self.module.insts.unlink(inst.0);
                self.module.insts.link(inst.0, self.module.blocks[to.index()].body, None);
                self.module.index_opcode(to, inst, true);
            } else {
                self.move_to(inst, Pos::End(to));
            }
        }
    }

    /// Moves `first` and all that follows it to a new block laid out next, and updates the phis of the successors.
    /// The old block is left without a terminator.
    pub(crate) fn split_off(&mut self, first: Inst, label: Id) -> Block {
        let old = self.block_of(first).expect("only a block can be split");
        let new = self.add_block(BlockPos::After(old), label);
        self.move_tail(first, new);
        let successors: SmallVec<[Block; 4]> = self.successors(new).collect();
        for successor in successors {
            self.rename_predecessor(successor, self.label(old), label);
        }
        new
    }

    /// Makes the phis of `block` name the predecessor `new` in place of `old`.
    pub(crate) fn rename_predecessor(&mut self, block: Block, old: Id, new: Id) {
        self.replace_uses(old, new, |module, inst| module.op(inst) == Op::Phi && module.block_of(inst) == Some(block));
    }
}
