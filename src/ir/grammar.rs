//! Tells ids from literals in an instruction's words, by the SPIR-V grammar.

use std::ops::Range;
use std::sync::LazyLock;

use rspirv::grammar::{self as tables, Instruction, LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{MemoryAccess, Op};

use super::opcodes::FIRST_EXTENSION;

/// What one word of an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Word {
    Id,
    Literal,
    /// A later word of a string or a wide number.
    More,
    /// The grammar does not say: it may be an id. All later words of the instruction are unknown too.
    Unknown,
}

/// An extended instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ExtSet {
    Glsl,
    Amd,
    ShaderDebugInfo,
    /// Any other `NonSemantic.` set.
    NonSemantic,
    OpenClDebugInfo,
    OpenCl,
    Unknown,
}

impl ExtSet {
    pub(crate) fn named(name: &str) -> ExtSet {
        match name {
            "GLSL.std.450" => ExtSet::Glsl,
            "OpenCL.std" => ExtSet::OpenCl,
            "OpenCL.DebugInfo.100" => ExtSet::OpenClDebugInfo,
            _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => ExtSet::ShaderDebugInfo,
            _ if name.starts_with("NonSemantic.") => ExtSet::NonSemantic,
            _ if name.starts_with("SPV_AMD_") => ExtSet::Amd,
            _ => ExtSet::Unknown,
        }
    }
}

/// What the grammar leaves to the rest of the module.
pub(crate) trait Surroundings {
    /// How many words a literal of this value's type takes.
    fn literal_words(&self, value: u32) -> usize;
    fn ext_set(&self, import: u32) -> ExtSet;
}

/// The instruction ends before an operand that it needs, or goes on after its last one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Misshapen;

pub(super) type Classes = SmallVec<[Word; 16]>;

/// An instruction of the core grammar, and what can be told of it from the number of its operand words alone.
#[derive(Clone)]
struct CoreEntry {
    entry: &'static Instruction<'static>,
    /// The numbers of words with which it has ids and then plain literals, and nothing else.
    lengths: Range<u16>,
    /// How many of them are ids, at most.
    ids: u16,
}

/// By opcode. Most runs meet no other instruction, and starting is a large part of a short one.
static CORE: LazyLock<Vec<Option<CoreEntry>>> = LazyLock::new(|| {
    let mut table = vec![None; Op::PtrDiff as usize + 1];
    for entry in tables::INSTRUCTION_TABLE.iter().take_while(|entry| (entry.opcode as u32) < FIRST_EXTENSION) {
        table.resize(table.len().max(entry.opcode as usize + 1), None);
        table[entry.opcode as usize] = Some(CoreEntry::new(entry));
    }
    table
});

static EXTENSIONS: LazyLock<FxHashMap<u32, &'static Instruction<'static>>> =
    LazyLock::new(|| tables::INSTRUCTION_TABLE.iter().map(|entry| (entry.opcode as u32, entry)).collect());

impl CoreEntry {
    fn new(entry: &'static Instruction<'static>) -> CoreEntry {
        use OperandKind as K;
        use OperandQuantifier::{One, ZeroOrMore};
        let (mut ids, mut count) = (0, 0);
        for operand in entry.operands {
            match (operand.kind, &operand.quantifier) {
                (K::IdResultType | K::IdResult, _) => {}
                (K::IdRef | K::IdScope | K::IdMemorySemantics, One) if ids == count => {
                    (ids, count) = (ids + 1, ids + 1)
                }
                (K::LiteralInteger | K::SelectionControl | K::LoopControl, One) => count += 1,
                (K::IdRef, ZeroOrMore) if ids == count => {
                    return CoreEntry { entry, lengths: count..u16::MAX, ids: u16::MAX };
                }
                (K::LiteralInteger, ZeroOrMore) => return CoreEntry { entry, lengths: count..u16::MAX, ids },
                (_, One) => return CoreEntry { entry, lengths: 0..0, ids },
                _ => break,
            }
        }
        CoreEntry { entry, lengths: count..count + 1, ids }
    }
}

pub(crate) fn lookup(opcode: u32) -> Option<&'static Instruction<'static>> {
    match CORE.get(opcode as usize) {
        Some(core) => core.as_ref().map(|core| core.entry),
        None => EXTENSIONS.get(&opcode).copied(),
    }
}

/// How many operand words are ids, if their number alone shows that those come first and the others are literals. For
/// most instructions it does.
pub(crate) fn leading_ids(opcode: u32, words: usize) -> Option<usize> {
    let core = CORE.get(opcode as usize)?.as_ref()?;
    core.lengths.contains(&words.try_into().ok()?).then(|| words.min(core.ids.into()))
}

/// The class of each operand word. Those that the grammar does not account for are unknown.
#[inline]
pub(super) fn classes(opcode: u32, operands: &[u32], around: &impl Surroundings) -> (Classes, Result<(), Misshapen>) {
    const RUNS: [[Word; 16]; 2] = [[Word::Id; 16], [Word::Literal; 16]];
    match leading_ids(opcode, operands.len()).filter(|_| operands.len() <= 16) {
        Some(ids) => {
            let window = RUNS.as_flattened()[16 - ids..].first_chunk().expect("a run follows the ids");
            (Classes::from_buf_and_len(*window, operands.len()), Ok(()))
        }
        None => walked_classes(opcode, operands, around),
    }
}

#[inline(never)]
fn walked_classes(opcode: u32, operands: &[u32], around: &impl Surroundings) -> (Classes, Result<(), Misshapen>) {
    let mut classes = Classes::new();
    let shape =
        lookup(opcode).map_or(Ok(()), |entry| classify(entry, operands, around, |class, _| classes.push(class)));
    classes.resize(operands.len(), Word::Unknown);
    (classes, shape)
}

/// Whether the instruction has a result type, and whether it has a result id.
pub(crate) fn results(entry: &Instruction) -> (bool, bool) {
    let has = |kind| entry.operands.iter().take(2).any(|operand| operand.kind == kind);
    (has(OperandKind::IdResultType), has(OperandKind::IdResult))
}

/// Calls `emit` once for each operand word, in order, with its class and the kind of operand that it is part of.
/// On an error the last words may not have been reported.
pub(crate) fn classify(
    entry: &Instruction,
    operands: &[u32],
    around: &impl Surroundings,
    emit: impl FnMut(Word, OperandKind),
) -> Result<(), Misshapen> {
    let mut walk = Walk { op: entry.opcode, words: operands, at: 0, around, emit };
    walk.operands(entry.operands)?;
    if walk.left() == 0 { Ok(()) } else { Err(Misshapen) }
}

struct Walk<'a, S, E> {
    op: Op,
    words: &'a [u32],
    at: usize,
    around: &'a S,
    emit: E,
}

impl<S: Surroundings, E: FnMut(Word, OperandKind)> Walk<'_, S, E> {
    fn left(&self) -> usize {
        self.words.len() - self.at
    }

    fn take(&mut self, class: Word, kind: OperandKind) -> Result<u32, Misshapen> {
        let word = *self.words.get(self.at).ok_or(Misshapen)?;
        self.at += 1;
        (self.emit)(class, kind);
        Ok(word)
    }

    fn id(&mut self) -> Result<(), Misshapen> {
        self.take(Word::Id, OperandKind::IdRef).map(drop)
    }

    fn wide(&mut self, words: usize, kind: OperandKind) -> Result<(), Misshapen> {
        self.take(Word::Literal, kind)?;
        (1..words).try_for_each(|_| self.take(Word::More, kind).map(drop))
    }

    fn rest(&mut self, class: Word) -> Result<(), Misshapen> {
        let kind = if class == Word::Id { OperandKind::IdRef } else { OperandKind::LiteralInteger };
        (0..self.left()).try_for_each(|_| self.take(class, kind).map(drop))
    }

    fn operands(&mut self, operands: &[LogicalOperand]) -> Result<(), Misshapen> {
        for operand in operands {
            match operand.quantifier {
                OperandQuantifier::One => self.operand(operand.kind)?,
                OperandQuantifier::ZeroOrOne if self.left() > 0 => self.operand(operand.kind)?,
                OperandQuantifier::ZeroOrOne => {}
                OperandQuantifier::ZeroOrMore => {
                    while self.left() > 0 {
                        self.operand(operand.kind)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn operand(&mut self, kind: OperandKind) -> Result<(), Misshapen> {
        use OperandKind as K;
        match kind {
            K::IdResultType | K::IdResult => Ok(()),
            K::IdRef | K::IdScope | K::IdMemorySemantics => self.take(Word::Id, kind).map(drop),
            K::LiteralString => {
                let last = self.words[self.at..].iter().position(|word| word.to_le_bytes().contains(&0));
                self.wide(last.ok_or(Misshapen)? + 1, kind)
            }
            K::LiteralContextDependentNumber => self.wide(self.left(), kind),
            K::PairIdRefIdRef => self.id().and_then(|()| self.id()),
            K::PairIdRefLiteralInteger => self.id().and_then(|()| self.wide(1, K::LiteralInteger)),
            K::PairLiteralIntegerIdRef => {
                self.wide(self.around.literal_words(self.words[0]), K::LiteralContextDependentNumber)?;
                self.id()
            }
            _ => {
                let value = self.take(Word::Literal, kind)?;
                self.parameters(kind, value)
            }
        }
    }

    /// The operands that a literal's value calls for.
    fn parameters(&mut self, kind: OperandKind, value: u32) -> Result<(), Misshapen> {
        use OperandKind as K;
        match kind {
            K::ImageOperands | K::TensorAddressingOperands | K::TensorOperands => self.rest(Word::Id),
            K::LoopControl => self.rest(Word::Literal),
            K::Decoration | K::ExecutionMode => match self.op {
                Op::DecorateId | Op::ExecutionModeId | Op::MemberDecorateIdEXT => self.rest(Word::Id),
                Op::DecorateString | Op::MemberDecorateString => {
                    (0..self.left()).try_for_each(|_| self.take(Word::More, K::LiteralString).map(drop))
                }
                _ => self.rest(Word::Literal),
            },
            K::MemoryAccess => {
                let Some(mask) = MemoryAccess::from_bits(value) else { return self.rest(Word::Unknown) };
                if mask.contains(MemoryAccess::ALIGNED) {
                    self.wide(1, K::LiteralInteger)?;
                }
                let scopes = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
                (mask & scopes).iter().try_for_each(|_| self.take(Word::Id, K::IdScope).map(drop))?;
                let aliasing = MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK;
                (mask & aliasing).iter().try_for_each(|_| self.id())
            }
            K::LiteralSpecConstantOpInteger => match lookup(value).filter(|inner| inner.opcode != self.op) {
                Some(inner) => self.operands(inner.operands),
                None => self.rest(Word::Unknown),
            },
            K::LiteralExtInstInteger => {
                let table = match self.around.ext_set(self.words[0]) {
                    ExtSet::OpenCl => &tables::OPENCL_STD_100_INSTRUCTION_TABLE,
                    ExtSet::OpenClDebugInfo => &tables::OPENCL_DEBUGINFO_100_INSTRUCTION_TABLE,
                    ExtSet::Unknown => return self.rest(Word::Unknown),
                    _ => return Ok(()),
                };
                if let Some(entry) = table.lookup_opcode(value) {
                    self.operands(entry.operands)?;
                }
                self.rest(Word::Unknown)
            }
            _ => Ok(()),
        }
    }
}

/// The text of a literal string that starts at the first of `words`.
pub(crate) fn string(words: &[u32]) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The words of a literal string.
pub(crate) fn spell(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&chunk| u32::from_le_bytes(chunk)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_is_found_and_the_short_cut_agrees_with_the_grammar() {
        let module = crate::testing::Case::new("").cx.into_module();
        for entry in tables::INSTRUCTION_TABLE.iter() {
            assert_eq!(lookup(entry.opcode as u32).map(|found| found.opcode), Some(entry.opcode));
            for length in 0..20 {
                let (opcode, operands) = (entry.opcode as u32, vec![1; length]);
                let walked = walked_classes(opcode, &operands, &module);
                assert_eq!(classes(opcode, &operands, &module), walked, "{}", entry.opname);
                let mut unknown = walked.0.iter().skip_while(|&&class| class != Word::Unknown);
                assert!(unknown.all(|&class| class == Word::Unknown), "{}", entry.opname);
            }
        }
    }
}
