//! The only writer of a module: inserting, changing, moving and removing instructions.

use std::ops::Deref;

use smallvec::SmallVec;

use super::grammar::{self, Classes, Word};
use super::module::{Definition, InstData, Opcode, Place};
use super::{Block, Decoration, Func, Id, Inst, Module, Op, Section, Version, functions, opcodes};

/// For an instruction that has none.
pub(crate) const NO_OPERANDS: [u32; 0] = [];

pub(super) type Words = SmallVec<[u32; 16]>;

/// As `collect`, which is several times larger and no faster for a few words.
fn words(operands: impl IntoIterator<Item = impl Into<u32>>) -> Words {
    let mut words = Words::new();
    operands.into_iter().for_each(|operand| words.push(operand.into()));
    words
}

/// Where an instruction goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pos {
    /// Ahead of the instruction and of its line instructions.
    Before(Inst),
    /// After a label means first in its block; after an OpFunction, as first parameter.
    After(Inst),
    /// First in the block, ahead of any phi or variable.
    Start(Block),
    /// Last in the block, after any terminator.
    End(Block),
    LastParameter(Func),
    /// Last in the section.
    Section(Section),
}

/// Changes a module, and reads as one.
///
/// Definitions, uses, declarations, decorations, edges and the id bound are current after every call. The module may
/// be invalid in mid-edit, so dominators, constructs and inlined sizes catch up only on [`Editor::refresh`] or when
/// the editor is dropped.
pub(crate) struct Editor<'a> {
    pub(super) module: &'a mut Module,
    /// Blocks whose edges or declarations may have changed, with the function that they were in.
    pub(super) changed: SmallVec<[(Func, Block); 16]>,
    /// Functions whose control flow has to be analysed from scratch.
    pub(super) upset: Vec<Func>,
    /// Functions that gained or lost a call.
    pub(super) called: SmallVec<[Id; 4]>,
}

impl Deref for Editor<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        self.module
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        if !(self.changed.is_empty() && self.upset.is_empty() && self.called.is_empty()) {
            self.refresh();
        }
    }
}

impl<'a> Editor<'a> {
    pub(crate) fn new(module: &'a mut Module) -> Editor<'a> {
        Editor { module, changed: SmallVec::new(), upset: Vec::new(), called: SmallVec::new() }
    }

    /// Brings the analyses up to date. Every block must be whole by now.
    pub(crate) fn refresh(&mut self) {
        self.changed.sort_unstable();
        self.changed.dedup();
        for group in self.changed.chunk_by(|a, b| a.0 == b.0) {
            let func = group[0].0;
            // Repair compares the changed blocks with each other, which pays only while they are few.
            if group.len() > 256 {
                self.upset.push(func);
            } else if !self.upset.contains(&func) {
                let blocks: SmallVec<[Block; 8]> = group.iter().map(|&(_, block)| block).collect();
                self.module.repair_flow(func, &blocks);
            }
        }
        self.changed.clear();
        self.upset.sort_unstable();
        self.upset.dedup();
        for func in self.upset.drain(..) {
            self.module.rebuild_flow(func);
        }
        if !self.called.is_empty() {
            let called = self.called.drain(..).filter_map(|id| self.module.func(id)).collect();
            self.module.recount_copies(called);
        }
    }

    /// The words of a module that need not be valid, and is of no further use: its analyses never catch up.
    pub(crate) fn into_words(mut self) -> Vec<u32> {
        self.changed.clear();
        self.upset.clear();
        self.called.clear();
        self.to_words()
    }

    /// Raises the id bound above `id`. Defining an id does so by itself.
    pub(crate) fn reserve(&mut self, id: Id) {
        self.module.header[3] = self.bound().max(id.0.saturating_add(1));
    }

    /// Adds an instruction. `ty` and `result` are [`Id::NONE`] where it has none. Its operands need not be defined yet.
    pub(crate) fn insert(
        &mut self,
        at: Pos,
        op: Op,
        ty: Id,
        result: Id,
        operands: impl IntoIterator<Item = impl Into<u32>>,
    ) -> Inst {
        self.insert_words(at, op, ty, result, &words(operands))
    }

    // One copy, whatever the iterator: the instruction cache is what limits fuzzing.
    #[inline(never)]
    fn insert_words(&mut self, at: Pos, op: Op, ty: Id, result: Id, operands: &[u32]) -> Inst {
        let inst = self.create(op.into(), ty, result, operands, &self.classify(op, operands));
        self.link(inst, at);
        inst
    }

    /// Adds an instruction that has neither a type nor a result.
    pub(crate) fn insert_effect(
        &mut self,
        at: Pos,
        op: Op,
        operands: impl IntoIterator<Item = impl Into<u32>>,
    ) -> Inst {
        self.insert(at, op, Id::NONE, Id::NONE, operands)
    }

    /// Adds a type, a constant or another global, after all others.
    pub(crate) fn declare(
        &mut self,
        op: Op,
        ty: Id,
        result: Id,
        operands: impl IntoIterator<Item = impl Into<u32>>,
    ) -> Inst {
        self.insert(Pos::Section(Section::Globals), op, ty, result, operands)
    }

    /// Adds a global variable of the pointer type `ty`. From SPIR-V 1.4 every entry point lists it.
    pub(crate) fn add_global_variable(&mut self, id: Id, ty: Id, initializer: Option<Id>) -> Inst {
        let inst = self.add_variable(Pos::Section(Section::Globals), id, ty, initializer);
        if self.version() >= Version(1, 4) {
            let entries: SmallVec<[Inst; 4]> = self.entry_points().map(|entry| entry.inst).collect();
            for entry in entries {
                if !self.module.push_id_in_place(entry, id) {
                    self.push_operands(entry, [id]);
                }
            }
        }
        inst
    }

    /// Adds a variable of the pointer type `ty`, first in the entry block of `func`.
    pub(crate) fn add_local_variable(&mut self, func: Func, id: Id, ty: Id, initializer: Option<Id>) -> Inst {
        let entry = self.entry_block(func).expect("a function that gets a variable has a body");
        self.add_variable(Pos::Start(entry), id, ty, initializer)
    }

    fn add_variable(&mut self, at: Pos, id: Id, ty: Id, initializer: Option<Id>) -> Inst {
        let class = self.def(ty).map_or(Id::NONE, |pointer| self.operand(pointer, 0));
        self.insert(at, Op::Variable, ty, id, std::iter::once(class).chain(initializer))
    }

    /// Adds a copy of `source` with the given result, whose id operands have passed through `rename`. Names,
    /// decorations and line instructions are not copied.
    pub(crate) fn insert_copy(&mut self, at: Pos, source: Inst, result: Id, mut rename: impl FnMut(Id) -> Id) -> Inst {
        let (mut operands, classes) =
            (Words::from_slice(self.operands(source)), Classes::from_slice(self.classes(source)));
        for (index, id) in self.id_operands(source) {
            operands[index] = rename(id).0;
        }
        let inst =
            self.create(self.insts[source.index()].opcode(), self.result_type(source), result, &operands, &classes);
        self.link(inst, at);
        inst
    }

    /// Decorates `id`, last among the annotations, unless exactly that instruction exists.
    pub(crate) fn decorate(&mut self, id: Id, decoration: Decoration, values: &[u32]) {
        let operands: Words = [id.0, decoration as u32].iter().chain(values).copied().collect();
        self.annotate(Op::Decorate, &operands);
    }

    fn annotate(&mut self, op: Op, operands: &[u32]) {
        if !self.notes(Id(operands[0])).any(|note| self.op(note.inst) == op && self.operands(note.inst) == operands) {
            self.insert_effect(Pos::Section(Section::Annotations), op, operands.iter().copied());
        }
    }

    /// Gives `to` the decorations of `from`, in module order, last among the annotations.
    pub(crate) fn copy_decorations(&mut self, from: Id, to: Id) {
        let mut found: SmallVec<[Inst; 4]> = self.decorations(from).map(|decorated| decorated.inst).collect();
        found.sort_unstable_by_key(|&inst| self.inst_order(inst));
        for inst in found {
            let mut operands = Words::from_slice(self.operands(inst));
            operands[0] = to.0;
            self.annotate(self.op(inst), &operands);
        }
    }

    /// Changes one operand word. It must stay an id, or stay a literal that calls for the same operands after it.
    pub(crate) fn set_operand(&mut self, inst: Inst, index: usize, word: impl Into<u32>) {
        assert!(index < self.operands(inst).len());
        self.set_word(inst, index + 1, word.into());
    }

    fn set_word(&mut self, inst: Inst, offset: usize, word: u32) {
        let slot = self.insts[inst.index()].start as usize + offset;
        // No count, index or edge depends on the values that code works on.
        let is_value = self.block_of(inst).is_some()
            && match self.op(inst) {
                Op::BranchConditional | Op::Switch => offset == 1,
                Op::FunctionCall => offset > 1,
                op => op != Op::Branch && !opcodes::is_merge(op),
            };
        if !is_value {
            self.leave(inst);
        }
        self.module.unlink_use(slot);
        self.module.words[slot] = word;
        self.module.link_use(slot);
        if offset == 0 {
            self.redefine(inst);
        }
        if !is_value {
            self.enter(inst);
        }
    }

    pub(crate) fn set_operands(&mut self, inst: Inst, operands: impl IntoIterator<Item = impl Into<u32>>) {
        self.rewrite(inst, self.op(inst), operands);
    }

    /// Appends operand words.
    pub(crate) fn push_operands(&mut self, inst: Inst, more: impl IntoIterator<Item = impl Into<u32>>) {
        let mut operands = Words::from_slice(self.operands(inst));
        more.into_iter().for_each(|word| operands.push(word.into()));
        self.rewrite_words(inst, self.op(inst), &operands);
    }

    /// Gives `inst` a new opcode and operands. It keeps its place, type, result, names and decorations.
    pub(crate) fn rewrite(&mut self, inst: Inst, op: Op, operands: impl IntoIterator<Item = impl Into<u32>>) {
        self.rewrite_words(inst, op, &words(operands));
    }

    #[inline(never)]
    fn rewrite_words(&mut self, inst: Inst, op: Op, operands: &[u32]) {
        let (classes, ty) = (self.classify(op, operands), self.result_type(inst));
        self.leave(inst);
        self.module.drop_words(inst);
        if op != self.op(inst) {
            self.module.journal.push(inst);
            let data = &mut self.module.insts[inst.index()];
            (data.op, data.number) = (op, op as u16);
        }
        self.module.store_words(inst, ty, operands, &classes);
        self.redefine(inst);
        self.enter(inst);
    }

    /// Gives `inst` a new result id. Uses, names and decorations stay with the old id.
    pub(crate) fn set_result(&mut self, inst: Inst, id: Id) {
        self.leave(inst);
        self.undefine(inst);
        self.module.insts[inst.index()].result = id;
        self.define(inst);
        self.enter(inst);
        if self.op(inst) == Op::Label {
            self.upset.extend(self.func_of(inst));
        }
    }

    /// Makes every use of `old` that `wanted` accepts name `new`. Names and decorations are not uses.
    pub(crate) fn replace_uses(&mut self, old: Id, new: Id, mut wanted: impl FnMut(&Module, Inst) -> bool) {
        let uses: SmallVec<[_; 8]> = self.uses(old).filter(|found| wanted(self.module, found.inst)).collect();
        for found in uses {
            let offset = found.operand.map_or(0, |index| index + 1);
            if self.classes[self.insts[found.inst.index()].start as usize + offset] == Word::Id {
                self.set_word(found.inst, offset, new.0);
            }
        }
    }

    /// Moves `inst`, with its line instructions.
    pub(crate) fn move_to(&mut self, inst: Inst, at: Pos) {
        if !matches!(at, Pos::Before(other) | Pos::After(other) if other == inst) {
            self.unlink(inst);
            self.link(inst, at);
        }
    }

    /// Removes `inst`, with the names and decorations of its result. Its uses are the caller's business.
    pub(crate) fn remove(&mut self, inst: Inst) {
        self.remove_notes(self.result(inst));
        self.remove_keeping_notes(inst);
    }

    /// Removes `inst`, whose result id is about to be defined again or has been.
    pub(crate) fn remove_keeping_notes(&mut self, inst: Inst) {
        // The line and scope still apply to what follows, unless that has its own.
        if let Some(next) = self.next(inst).filter(|next| self.insts[next.index()].lines == 0) {
            self.module.insts[next.index()].lines = std::mem::take(&mut self.module.insts[inst.index()].lines);
        }
        self.unlink(inst);
        self.destroy(inst);
    }

    /// Removes the names and decorations of `id`.
    pub(crate) fn remove_notes(&mut self, id: Id) {
        while let Some(note) = { self.notes(id).next() } {
            let width = match self.op(note.inst) {
                Op::GroupDecorate => 1,
                Op::GroupMemberDecorate => 2,
                _ => 0,
            };
            match note.operand {
                Some(index) if index > 0 && width > 0 => {
                    let mut operands = Words::from_slice(self.operands(note.inst));
                    operands.drain(index..index + width);
                    self.set_operands(note.inst, operands);
                }
                _ => self.remove_keeping_notes(note.inst),
            }
        }
    }

    #[inline(always)]
    fn classify(&self, op: Op, operands: &[u32]) -> Classes {
        let (classes, shape) = grammar::classes(op as u32, operands, &*self.module);
        debug_assert_eq!(shape, Ok(()), "Op{op:?} {operands:?}");
        classes
    }

    /// Makes an instruction that is not yet anywhere.
    pub(super) fn create(&mut self, opcode: Opcode, ty: Id, result: Id, operands: &[u32], classes: &[Word]) -> Inst {
        let Opcode { op, number } = opcode;
        let data = InstData { op, number, len: 0, room: 0, result, start: 0, lines: 0, opaque: false };
        let inst = Inst(self.module.insts.new_node(data));
        self.module.journal.push(inst);
        self.module.append_words(inst, ty, operands, classes);
        self.define(inst);
        inst
    }

    /// Forgets an instruction that is no longer anywhere, and its line instructions.
    pub(super) fn destroy(&mut self, inst: Inst) {
        while let Some(line) = { self.lines(inst).next() } {
            self.module.insts.unlink(line.0);
            self.destroy(line);
        }
        self.module.drop_words(inst);
        self.undefine(inst);
    }

    fn define(&mut self, inst: Inst) {
        let id = self.result(inst);
        if id.is_some() {
            let op = self.op(inst);
            let value_type = if op == Op::Function { Id::NONE } else { self.result_type(inst) };
            let data = self.module.ids.get_mut(id);
            (data.def, data.block) = (Some(Definition { inst, op, value_type }), None);
            self.reserve(id);
        }
    }

    /// Follows a change to the opcode or the type of `inst`.
    fn redefine(&mut self, inst: Inst) {
        if self.def(self.result(inst)) == Some(inst) {
            self.define(inst);
        }
    }

    fn undefine(&mut self, inst: Inst) {
        let id = self.result(inst);
        if self.def(id) == Some(inst) {
            self.module.ids.get_mut(id).def = None;
        }
    }

    pub(super) fn link(&mut self, inst: Inst, at: Pos) {
        let layout = &self.insts;
        let list_of = |inst: Inst| layout.list_of(inst.0).expect("a position names an instruction of the module");
        let (list, next) = match at {
            Pos::Before(next) => (list_of(next), Some(next.0)),
            Pos::After(prev) if matches!(self.op(prev), Op::Label | Op::Function) => {
                (list_of(prev), layout.first(list_of(prev)))
            }
            Pos::After(prev) => (list_of(prev), layout.next(prev.0)),
            Pos::Start(block) => (self.blocks[block.index()].body, layout.first(self.blocks[block.index()].body)),
            Pos::End(block) => (self.blocks[block.index()].body, None),
            Pos::LastParameter(func) => (self.funcs[func.index()].parameters, None),
            Pos::Section(section) => (section as u32, None),
        };
        self.module.insts.link(inst.0, list, next);
        self.enter(inst);
    }

    fn unlink(&mut self, inst: Inst) {
        self.leave(inst);
        self.module.insts.unlink(inst.0);
    }

    /// Adds `inst`, where it now stands, to the counts and indices. [`Editor::leave`] undoes it.
    pub(super) fn enter(&mut self, inst: Inst) {
        match self.op(inst) {
            Op::Function => self.module.controls.0 |= self.operand(inst, 0).0,
            Op::Variable | Op::UntypedVariableKHR => *self.variable_count(inst) += 1,
            Op::LoopMerge => self.module.controls.1 |= self.operand(inst, 2).0,
            _ => {}
        }
        match self.place(inst) {
            Some(Place::Section(Section::Globals)) => self.module.index_declaration(inst),
            Some(Place::Section(_)) => self.module.note_preamble(inst),
            Some(Place::Block(block)) => self.count_in_block(inst, block, 1),
            Some(Place::Lines) => return,
            _ => {}
        }
        self.module.size += 1;
    }

    fn variable_count(&mut self, variable: Inst) -> &mut usize {
        let is_local = !self.is_global(variable);
        &mut self.module.variables[usize::from(is_local)]
    }

    pub(super) fn leave(&mut self, inst: Inst) {
        if matches!(self.op(inst), Op::Variable | Op::UntypedVariableKHR) {
            *self.variable_count(inst) -= 1;
        }
        match self.place(inst) {
            Some(Place::Section(Section::Globals)) => self.module.unindex_declaration(inst),
            Some(Place::Block(block)) => self.count_in_block(inst, block, -1),
            Some(Place::Lines) => return,
            _ => {}
        }
        self.module.size -= 1;
    }

    #[inline(never)]
    fn note_change(&mut self, func: Func, block: Block) {
        if self.changed.last() != Some(&(func, block)) {
            self.changed.push((func, block));
        }
    }

    #[inline(always)]
    fn count_in_block(&mut self, inst: Inst, block: Block, change: i32) {
        let (func, op, opaque) = (self.block_func(block), self.op(inst), self.is_opaque(inst));
        if op == Op::Label {
            self.note_change(func, block);
            let label = self.result(inst);
            // Another block may have taken the label over.
            if self.def(label) == Some(inst) {
                self.module.ids.get_mut(label).block = (change > 0).then_some(block);
            }
        } else if opcodes::is_branch(op) || opcodes::is_merge(op) {
            self.note_change(func, block);
        } else if op == Op::FunctionCall {
            self.called.push(self.operand(inst, 0));
        }
        if op != Op::Label {
            self.module.index_opcode(block, inst, change > 0);
        }
        let data = &mut self.module.funcs[func.index()];
        data.size = data.size.wrapping_add_signed(change);
        data.opaque = data.opaque.wrapping_add_signed(change * i32::from(opaque));
        self.module.inlined_size += i128::from(change) * i128::from(data.copies);
        if !functions::is_notable(op) {
        } else if change > 0 {
            data.notable.push(inst);
        } else if let Some(index) = data.notable.iter().rposition(|&other| other == inst) {
            data.notable.swap_remove(index);
        }
    }
}
