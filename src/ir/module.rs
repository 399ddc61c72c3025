//! The module's storage, and the reading of single instructions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::flow_data::{Flow, Region};
use super::grammar::Word;
use super::handles::with_room;
use super::indices::{OpcodeIndex, Preamble, Slot, Uses};
use super::layout::Layout;
use super::type_data::Summary;
use super::{Block, Func, Id, IdMap, Inst, Op};

/// A SPIR-V version: major, minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u8, pub u8);

/// The parts of a module other than its functions, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    /// Strings, sources and names.
    Debug,
    Annotations,
    /// Types, constants and global variables.
    Globals,
    /// All that follows the functions, which no step edits: graphs and their entry points.
    Graphs,
}

impl Section {
    pub(super) const ALL: [Section; 10] = {
        use Section::*;
        [
            Capabilities,
            Extensions,
            Imports,
            MemoryModel,
            EntryPoints,
            ExecutionModes,
            Debug,
            Annotations,
            Globals,
            Graphs,
        ]
    };
}

/// What a list of instructions is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Section(Section),
    /// Headed by the OpFunction.
    Parameters(Func),
    /// Headed by the OpLabel.
    Block(Block),
    /// The OpFunctionEnd, and whatever stands between it and the next function.
    Trailer(Func),
    /// Line and scope instructions, which travel with the instruction that they precede.
    Lines,
}

#[derive(Clone, Copy)]
pub(super) struct Opcode {
    /// OpNop if the grammar lacks the number.
    pub op: Op,
    pub number: u16,
}

impl Opcode {
    pub(super) fn numbered(number: u16) -> Opcode {
        Opcode { op: Op::from_u32(number.into()).unwrap_or(Op::Nop), number }
    }
}

impl From<Op> for Opcode {
    fn from(op: Op) -> Opcode {
        Opcode { op, number: op as u16 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct InstData {
    pub op: Op,
    /// The opcode as it is written.
    pub number: u16,
    /// The number of operand words.
    pub len: u16,
    /// How many its place in the pool can hold.
    pub room: u16,
    pub result: Id,
    /// Where its words begin in the pool: the result type, or 0, and then the operands.
    pub start: u32,
    /// The list of line instructions written before it, or 0.
    pub lines: u32,
    pub opaque: bool,
}

impl InstData {
    pub(super) fn opcode(&self) -> Opcode {
        Opcode { op: self.op, number: self.number }
    }
}

#[derive(Clone)]
pub(super) struct BlockData {
    pub label: Inst,
    pub body: u32,
    pub flow: Flow,
    pub by_opcode: OpcodeIndex,
}

#[derive(Clone)]
pub(super) struct FuncData {
    pub header: Inst,
    pub parameters: u32,
    pub trailer: u32,
    /// Its place in `Module::func_order`.
    pub position: usize,
    pub size: u32,
    pub opaque: u32,
    /// Instructions that `functions::is_notable` picks out, in no particular order.
    pub notable: Vec<Inst>,
    pub copies: u64,
    pub reached_by: u64,
    /// Its unreachable blocks, and some that were.
    pub unreachable: Vec<Block>,
}

/// An id's instruction, with copies of the two things that are most often asked of it.
#[derive(Clone, Copy)]
pub(super) struct Definition {
    pub inst: Inst,
    pub op: Op,
    /// [`Id::NONE`] unless the id is a value.
    pub value_type: Id,
}

#[derive(Clone, Copy, Default)]
pub(super) struct IdData {
    pub def: Option<Definition>,
    pub uses: Uses,
    /// Its place in `Module::summaries`, or 0 unless it is a type.
    pub summary: u32,
    /// The block that it labels.
    pub block: Option<Block>,
}

/// A SPIR-V module. Its methods are spread over the files of this folder by subject.
#[derive(Clone)]
pub(crate) struct Module {
    /// Magic number, version, generator, bound and schema.
    pub(super) header: [u32; 5],
    pub(super) big_endian: bool,
    /// The first lists are the sections, in order.
    pub(super) insts: Layout<Place, InstData>,
    /// The pool of words, and beside it what each word is and its place among the uses of an id.
    pub(super) words: Vec<u32>,
    pub(super) classes: Vec<Word>,
    pub(super) slots: Vec<Slot>,
    pub(super) ids: IdMap<IdData>,
    /// The first is that of every id which is not a type.
    pub(super) summaries: Vec<Summary>,
    /// Line instructions that nothing follows.
    pub(super) last_lines: u32,
    /// List number N holds the blocks of function number N.
    pub(super) blocks: Layout<Func, BlockData>,
    pub(super) region: Region,
    pub(super) funcs: Vec<FuncData>,
    pub(super) func_order: Vec<Func>,
    /// Types and constants by a hash of their words, each group in module order.
    pub(super) declarations: FxHashMap<u64, SmallVec<[Inst; 2]>>,
    pub(super) preamble: Preamble,
    pub(super) size: usize,
    /// By how much [`Module::stored_words`] was over the length of the module that was read.
    pub(super) excess_words: usize,
    /// The numbers of global and of local variables.
    pub(super) variables: [usize; 2],
    pub(super) inlined_size: i128,
    pub(super) journal: Vec<Inst>,
    /// Every bit that any OpFunction, and any OpLoopMerge, has had in its control mask.
    pub(super) controls: (u32, u32),
    /// Whether it has ever had an image or sampler type.
    pub(super) has_had_images: bool,
}

impl Module {
    /// A module with no instructions, and room for about so many words and ids.
    pub(super) fn empty(header: [u32; 5], words: usize, ids: u32) -> Module {
        let mut insts = Layout::with_capacity(words / 3);
        for section in Section::ALL {
            insts.new_list(Place::Section(section));
        }
        Module {
            header,
            big_endian: false,
            insts,
            words: Vec::with_capacity(words),
            classes: Vec::with_capacity(words),
            slots: Vec::with_capacity(words),
            ids: IdMap::with_capacity(ids),
            summaries: vec![Summary::ABSENT],
            last_lines: 0,
            blocks: Layout::with_capacity(words / 48),
            region: Region::default(),
            funcs: Vec::new(),
            func_order: Vec::new(),
            declarations: FxHashMap::default(),
            preamble: Preamble::default(),
            size: 0,
            excess_words: 0,
            variables: [0; 2],
            inlined_size: 0,
            controls: (0, 0),
            has_had_images: false,
            journal: Vec::with_capacity(words / 3),
        }
    }

    /// A copy with room for about `instructions` more, which spares its arenas from moving as they grow.
    pub(crate) fn with_room(&self, instructions: usize) -> Module {
        let (words, blocks) = (5 * instructions, instructions / 4);
        let mut declarations = self.declarations.clone();
        declarations.reserve(instructions / 32);
        Module {
            words: with_room(&self.words, words),
            classes: with_room(&self.classes, words),
            slots: with_room(&self.slots, words),
            ids: self.ids.with_room(instructions),
            summaries: with_room(&self.summaries, instructions / 32),
            insts: self.insts.with_room(instructions),
            blocks: self.blocks.with_room(blocks),
            region: Region::default(),
            funcs: self.funcs.clone(),
            func_order: self.func_order.clone(),
            declarations,
            preamble: self.preamble.clone(),
            journal: with_room(&self.journal, instructions),
            ..*self
        }
    }

    pub(crate) fn version(&self) -> Version {
        let [_, minor, major, _] = self.header[1].to_le_bytes();
        Version(major, minor)
    }

    /// One more than the highest id that the module may use.
    pub(crate) fn bound(&self) -> u32 {
        self.header[3]
    }

    /// The number of instructions, less line instructions.
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// At least the length of [`Module::to_bytes`], and exactly that before any edit. Removing does not lower it.
    pub(crate) fn max_bytes(&self) -> usize {
        4 * (self.stored_words() - self.excess_words)
    }

    /// The header, the pool, and an opcode and a result for every instruction that was ever made.
    pub(super) fn stored_words(&self) -> usize {
        self.header.len() + self.words.len() + 2 * self.insts.len()
    }

    pub(crate) fn global_variables(&self) -> usize {
        self.variables[0]
    }

    pub(crate) fn local_variables(&self) -> usize {
        self.variables[1]
    }

    /// Every instruction that was ever made or given a new opcode, oldest first. Some have been removed since.
    pub(crate) fn journal(&self) -> &[Inst] {
        &self.journal
    }

    pub(crate) fn section(&self, section: Section) -> impl Iterator<Item = Inst> + Clone {
        self.list(section as u32)
    }

    pub(super) fn list(&self, list: u32) -> impl Iterator<Item = Inst> + Clone {
        self.insts.iter(list).map(Inst)
    }

    pub(super) fn place(&self, inst: Inst) -> Option<Place> {
        self.insts.owner_of(inst.0)
    }

    /// False once the instruction has been removed.
    pub(crate) fn contains(&self, inst: Inst) -> bool {
        self.insts.list_of(inst.0).is_some()
    }

    /// The opcode, or OpNop if the grammar does not know it.
    pub(crate) fn op(&self, inst: Inst) -> Op {
        self.insts[inst.index()].op
    }

    pub(crate) fn opcode(&self, inst: Inst) -> u32 {
        self.insts[inst.index()].number.into()
    }

    /// Whether the grammar lacks the opcode or cannot say which operands are ids. Nothing may move across such an
    /// instruction, copy it, or delete or renumber an id that it might name.
    pub(crate) fn is_opaque(&self, inst: Inst) -> bool {
        self.insts[inst.index()].opaque
    }

    /// The result id, or [`Id::NONE`].
    pub(crate) fn result(&self, inst: Inst) -> Id {
        self.insts[inst.index()].result
    }

    /// The result type, or [`Id::NONE`].
    pub(crate) fn result_type(&self, inst: Inst) -> Id {
        Id(self.words[self.insts[inst.index()].start as usize])
    }

    pub(super) fn operand_range(&self, inst: Inst) -> std::ops::Range<usize> {
        let data = &self.insts[inst.index()];
        let first = data.start as usize + 1;
        first..first + usize::from(data.len)
    }

    /// The words after the result type and result id. There are at least as many as the grammar requires.
    pub(crate) fn operands(&self, inst: Inst) -> &[u32] {
        &self.words[self.operand_range(inst)]
    }

    /// Operand word number `index` as an id, or [`Id::NONE`] if there is no such word.
    pub(crate) fn operand(&self, inst: Inst, index: usize) -> Id {
        let data = &self.insts[inst.index()];
        if index < data.len.into() { Id(self.words[data.start as usize + 1 + index]) } else { Id::NONE }
    }

    /// What each operand word is.
    pub(crate) fn classes(&self, inst: Inst) -> &[Word] {
        &self.classes[self.operand_range(inst)]
    }

    /// The operands that are ids, each with its index.
    pub(crate) fn id_operands(&self, inst: Inst) -> impl Iterator<Item = (usize, Id)> + Clone {
        let words = self.classes(inst).iter().zip(self.operands(inst)).enumerate();
        words.filter(|(_, (class, _))| **class == Word::Id).map(|(index, (_, word))| (index, word.into()))
    }

    /// The instruction that defines `id`.
    pub(crate) fn def(&self, id: Id) -> Option<Inst> {
        self.ids.get(id).def.map(|def| def.inst)
    }

    /// The opcode that defines `id`.
    pub(crate) fn def_op(&self, id: Id) -> Option<Op> {
        self.ids.get(id).def.map(|def| def.op)
    }

    /// The instruction that defines `id`, if it has the opcode `op`.
    pub(super) fn def_by(&self, op: Op, id: Id) -> Option<Inst> {
        self.ids.get(id).def.filter(|def| def.op == op).map(|def| def.inst)
    }

    /// The type of the value `id`. Types, labels, functions and undefined ids are not values.
    pub(crate) fn type_of(&self, id: Id) -> Option<Id> {
        Some(self.ids.get(id).def?.value_type).filter(|ty| ty.is_some())
    }

    /// The next instruction of the same block, parameter list or section.
    pub(crate) fn next(&self, inst: Inst) -> Option<Inst> {
        self.insts.next(inst.0).map(Inst)
    }

    /// The previous instruction of the same block, parameter list or section; never a label.
    pub(crate) fn prev(&self, inst: Inst) -> Option<Inst> {
        self.insts.prev(inst.0).map(Inst)
    }

    /// Sorts the instructions of one block or section.
    pub(crate) fn inst_order(&self, inst: Inst) -> u64 {
        self.insts.key(inst.0)
    }

    /// The line and scope instructions written before `inst`. No block or section lists them.
    pub(crate) fn lines(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        let list = self.insts[inst.index()].lines;
        let first = if list == 0 { None } else { self.insts.first(list).map(Inst) };
        std::iter::successors(first, |&line| self.next(line))
    }

    /// Whether `inst` is a type, constant, variable or other declaration of the globals section.
    pub(crate) fn is_global(&self, inst: Inst) -> bool {
        self.place(inst) == Some(Place::Section(Section::Globals))
    }
}
