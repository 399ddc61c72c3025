//! Builds a module from its binary form.

use super::grammar::{self, ExtSet, Word};
use super::module::{Opcode, Place};
use super::{Block, BlockPos, Editor, Func, Id, Inst, MAX_BOUND, Module, Op, Pos, Section, opcodes};

/// Why some bytes are not a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ReadError {
    #[error("not a SPIR-V module: it does not start with the magic number")]
    NotSpirv,
    #[error("the module is truncated: {0}")]
    Truncated(&'static str),
    #[error("SPIR-V version {0}.{1} is not supported; 1.0 to 1.6 are")]
    Version(u8, u8),
    #[error("the id bound {0} is over SPIR-V's limit of {MAX_BOUND}")]
    Bound(u32),
    #[error("the instruction at byte {offset} ({name}) {problem}")]
    Instruction { offset: usize, name: String, problem: &'static str },
}

fn fault(at: usize, opcode: u16, problem: &'static str) -> ReadError {
    ReadError::Instruction { offset: at * 4, name: opcodes::name(opcode.into()), problem }
}

/// The words of a module whose header is sound, and whether they were big-endian.
fn decode(bytes: &[u8]) -> Result<(Vec<u32>, bool), ReadError> {
    let (chunks, stray) = bytes.as_chunks::<4>();
    let big_endian = match chunks.first() {
        Some(&magic) if magic == spirv::MAGIC_NUMBER.to_le_bytes() => false,
        Some(&magic) if magic == spirv::MAGIC_NUMBER.to_be_bytes() => true,
        _ => return Err(ReadError::NotSpirv),
    };
    let word = |&chunk: &[u8; 4]| if big_endian { u32::from_be_bytes(chunk) } else { u32::from_le_bytes(chunk) };
    let [_, version, _, bound, _, _, ..] = chunks else {
        return Err(ReadError::Truncated("it ends before its first instruction"));
    };
    let bound = word(bound);
    match word(version).to_le_bytes() {
        _ if !stray.is_empty() => Err(ReadError::Truncated("its size is not a multiple of 4 bytes")),
        _ if bound > MAX_BOUND => Err(ReadError::Bound(bound)),
        [0, 0..=6, 1, 0] => Ok((chunks.iter().map(word).collect(), big_endian)),
        [_, minor, major, _] => Err(ReadError::Version(major, minor)),
    }
}

/// Each instruction's word offset, opcode and other words.
fn instructions(words: &[u32]) -> impl Iterator<Item = Result<(usize, u16, &[u32]), ReadError>> {
    let mut next = 5;
    std::iter::from_fn(move || {
        let at = next;
        let (opcode, count) = words.get(at).map(|&word| (word as u16, (word >> 16) as usize))?;
        next += count;
        Some(match words.get(at + 1..next) {
            _ if count == 0 => Err(fault(at, opcode, "has a length of zero")),
            None => Err(ReadError::Truncated("it ends inside an instruction")),
            Some(rest) => Ok((at, opcode, rest)),
        })
    })
}

const ENDS_IN_FUNCTION: ReadError = ReadError::Truncated("it ends inside a function");

/// Checks the header and that the words divide into whole instructions and functions, without building anything.
pub(crate) fn check_words(bytes: &[u8]) -> Result<(), ReadError> {
    let (words, _) = decode(bytes)?;
    let (mut in_function, mut has_model, mut awaited) = (false, false, Vec::new());
    for found in instructions(&words) {
        let (_, opcode, rest) = found?;
        match Op::from_u32(opcode.into()) {
            Some(Op::MemoryModel) => has_model = true,
            Some(Op::EntryPoint) => awaited.extend(rest.get(1)),
            Some(Op::Function) => {
                in_function = true;
                awaited.retain(|&id| Some(id) != rest.get(1));
            }
            Some(Op::FunctionEnd) => in_function = false,
            _ => {}
        }
    }
    match has_model && awaited.is_empty() {
        _ if in_function => Err(ENDS_IN_FUNCTION),
        false => Err(ReadError::Truncated("it ends before its entry point")),
        true => Ok(()),
    }
}

impl Module {
    /// Reads a module in either byte order. This checks the shape of instructions and where they stand; whether ids
    /// and control flow make sense is for the verifier.
    pub(crate) fn read(bytes: &[u8]) -> Result<Module, ReadError> {
        let (words, big_endian) = decode(bytes)?;
        Module::from_words(&words, words[3]).map(|module| Module { big_endian, ..module })
    }

    /// Reads words whose header is sound, and whose ids are expected to lie below `ids`.
    pub(super) fn from_words(words: &[u32], ids: u32) -> Result<Module, ReadError> {
        let mut module = Module::empty([words[0], words[1], words[2], words[3], words[4]], words.len(), ids);
        let mut reader = Reader {
            words,
            editor: Editor::new(&mut module),
            state: State::Section(Section::Capabilities),
            lines: 0,
            defined_anywhere: None,
        };
        for found in instructions(words) {
            let (at, opcode, rest) = found?;
            let made = reader.make(opcode, rest);
            made.and_then(|inst| reader.place(inst)).map_err(|problem| fault(at, opcode, problem))?;
        }
        if matches!(reader.state, State::Parameters(_) | State::Block(..)) {
            return Err(ENDS_IN_FUNCTION);
        }
        reader.editor.module.last_lines = reader.lines;
        reader.editor.changed.clear();
        reader.editor.upset = reader.editor.funcs().to_vec();
        reader.editor.called = reader.editor.funcs().iter().map(|&func| reader.editor.func_id(func)).collect();
        drop(reader);
        module.excess_words = module.stored_words() - words.len();
        Ok(module)
    }
}

#[derive(Clone, Copy)]
enum State {
    Section(Section),
    Parameters(Func),
    Block(Func, Block),
    After(Func),
}

struct Reader<'a> {
    words: &'a [u32],
    editor: Editor<'a>,
    state: State,
    /// The list of line instructions that wait for the next instruction, or 0.
    lines: u32,
    /// The results of all known instructions, sorted; gathered when the first unknown one is met.
    defined_anywhere: Option<Vec<u32>>,
}

impl Reader<'_> {
    fn make(&mut self, opcode: u16, words: &[u32]) -> Result<Inst, &'static str> {
        const MISSHAPEN: &str = "has too few or too many operands";
        // Our grammar gives these two a result, which they do not have.
        let is_misdescribed =
            [Op::ReadPipeBlockingALTERA, Op::WritePipeBlockingALTERA].map(|op| op as u16).contains(&opcode);
        let entry = grammar::lookup(opcode.into()).filter(|_| !is_misdescribed);
        let (has_type, has_result) = entry.map_or_else(|| self.guess_results(words), grammar::results);
        let (results, operands) =
            words.split_at_checked(usize::from(has_type) + usize::from(has_result)).ok_or(MISSHAPEN)?;
        if results.iter().any(|&id| id == 0 || id >= self.editor.bound()) {
            return Err("has an id that is 0 or not below the id bound");
        }
        let ty = if has_type { Id(results[0]) } else { Id::NONE };
        let result = if has_result { Id(results[results.len() - 1]) } else { Id::NONE };
        if self.editor.def(result).is_some() {
            return Err("defines an id for the second time");
        }
        let (classes, shape) = grammar::classes(opcode.into(), operands, &*self.editor);
        // A later revision of an extension may add operands, which makes the instruction opaque.
        let has_grown = || u32::from(opcode) >= opcodes::FIRST_EXTENSION && classes.last() == Some(&Word::Unknown);
        if shape.is_err() && !has_grown() {
            return Err(MISSHAPEN);
        }
        Ok(self.editor.create(Opcode::numbered(opcode), ty, result, operands, &classes))
    }

    /// Whether an instruction that the grammar lacks has a type and a result: it defines an id that nothing else does.
    fn guess_results(&mut self, words: &[u32]) -> (bool, bool) {
        let defined = self.defined_anywhere.get_or_insert_with(|| {
            let results = instructions(self.words).map_while(Result::ok).filter_map(|(_, opcode, words)| {
                let (has_type, has_result) = grammar::results(grammar::lookup(opcode.into())?);
                words.get(usize::from(has_type)).copied().filter(|_| has_result)
            });
            let mut results: Vec<u32> = results.collect();
            results.sort_unstable();
            results
        });
        let module = &*self.editor;
        let is_new = |id: &u32| {
            (1..module.bound()).contains(id) && module.def(id.into()).is_none() && defined.binary_search(id).is_err()
        };
        match words {
            [ty, result, ..] if module.is_type(ty.into()) && is_new(result) => (true, true),
            [result, ..] => (false, is_new(result)),
            [] => (false, false),
        }
    }

    fn is_line(&self, inst: Inst) -> bool {
        use spirv::NonsemanticShaderDebuginfo100Op::{DebugLine, DebugNoLine, DebugNoScope, DebugScope};
        let among = |number, ops: &[_]| ops.iter().any(|&op| op as u32 == number);
        match self.editor.ext_inst(inst) {
            Some((ExtSet::ShaderDebugInfo, number)) => {
                among(number, &[DebugScope, DebugNoScope, DebugLine, DebugNoLine])
            }
            // The two sets number their common instructions alike.
            Some((ExtSet::OpenClDebugInfo, number)) => among(number, &[DebugScope, DebugNoScope]),
            _ => matches!(self.editor.op(inst), Op::Line | Op::NoLine),
        }
    }

    fn place(&mut self, inst: Inst) -> Result<(), &'static str> {
        const MISPLACED: &str = "is out of place";
        let mut is_attached = self.is_line(inst);
        // OpenCL's debug information may describe parameters ahead of the first block, which pins them.
        if let (State::Parameters(func), false, true) = (self.state, is_attached, self.editor.is_non_semantic(inst)) {
            self.editor.module.funcs[func.index()].opaque += 1;
            is_attached = true;
        }
        if is_attached {
            let layout = &mut self.editor.module.insts;
            if self.lines == 0 {
                self.lines = layout.new_list(Place::Lines);
            }
            layout.link(inst.0, self.lines, None);
            return Ok(());
        }
        let editor = &mut self.editor;
        editor.module.insts[inst.index()].lines = std::mem::take(&mut self.lines);
        let op = editor.op(inst);
        let last = match self.state {
            State::Block(_, block) => editor.insts.last(editor.blocks[block.index()].body).map(Inst),
            _ => None,
        };
        let is_ended = last.is_some_and(|last| opcodes::is_terminator(editor.op(last)));
        let may_be_ended = is_ended || last.is_some_and(|last| editor.op(last) == Op::Nop && editor.is_opaque(last));
        self.state = match (self.state, op) {
            (State::Section(Section::Graphs), Op::Function) => return Err(MISPLACED),
            (State::Section(Section::Graphs), _)
            | (State::Section(_) | State::After(_), Op::GraphEntryPointARM | Op::GraphARM) => {
                editor.link(inst, Pos::Section(Section::Graphs));
                State::Section(Section::Graphs)
            }
            (State::Section(_) | State::After(_), Op::Function) => State::Parameters(editor.open_function(inst)),
            (State::Block(..), Op::Label | Op::FunctionEnd) if !may_be_ended => {
                return Err("follows a block that has no terminator");
            }
            (State::Parameters(func) | State::Block(func, _), Op::Label) => {
                State::Block(func, editor.open_block(BlockPos::Last(func), inst))
            }
            (State::Parameters(func) | State::Block(func, _), Op::FunctionEnd)
            | (State::After(func), Op::ExtInst | Op::ExtInstWithForwardRefsKHR | Op::Nop) => {
                editor.add_to_trailer(func, inst);
                State::After(func)
            }
            (State::Parameters(func), Op::FunctionParameter) => {
                editor.link(inst, Pos::LastParameter(func));
                self.state
            }
            // Alias scopes may be declared ahead of the decorations that name them.
            (State::Section(Section::Globals), _)
                if op.is_annotation()
                    && editor.section(Section::Globals).all(|it| declares_aliasing(editor.op(it))) =>
            {
                while let Some(scope) = { editor.section(Section::Globals).next() } {
                    editor.move_to(scope, Pos::Section(Section::Annotations));
                }
                editor.link(inst, Pos::Section(Section::Annotations));
                State::Section(Section::Annotations)
            }
            (State::Section(current), _) => {
                let section = section_of(op, current).filter(|&section| section >= current).ok_or(MISPLACED)?;
                editor.link(inst, Pos::Section(section));
                State::Section(section)
            }
            (State::Block(_, block), _) if !is_ended && belongs_in_block(op) => {
                editor.link(inst, Pos::End(block));
                self.state
            }
            _ => return Err(MISPLACED),
        };
        Ok(())
    }
}

fn declares_aliasing(op: Op) -> bool {
    matches!(op, Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL)
}

fn belongs_in_block(op: Op) -> bool {
    let early = section_of(op, Section::Globals).is_some_and(|section| section != Section::Globals);
    !(early || op.is_type() || op.is_constant() || matches!(op, Op::Function | Op::FunctionParameter))
}

/// The section of an instruction that comes before the functions. An unknown one stays in the current section.
fn section_of(op: Op, current: Section) -> Option<Section> {
    use Op::*;
    Some(match op {
        Nop => current,
        Capability | ConditionalCapabilityINTEL => Section::Capabilities,
        Extension | ConditionalExtensionINTEL => Section::Extensions,
        ExtInstImport => Section::Imports,
        MemoryModel | SamplerImageAddressingModeNV => Section::MemoryModel,
        EntryPoint | ConditionalEntryPointINTEL => Section::EntryPoints,
        ExecutionMode | ExecutionModeId => Section::ExecutionModes,
        String | Source | SourceContinued | SourceExtension | Name | MemberName | ModuleProcessed => Section::Debug,
        _ if op.is_annotation() => Section::Annotations,
        Label | FunctionParameter | FunctionEnd | FunctionCall => return None,
        _ if opcodes::is_terminator(op) || opcodes::is_merge(op) => return None,
        _ => Section::Globals,
    })
}
