//! What a module keeps beside its instructions, to answer without a search.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::grammar::ExtSet;
use super::{Capability, HandleSet, Id, Inst};

/// Ends a list.
pub(super) const END: u32 = u32::MAX;

/// Whose word of the pool it is, and its neighbours among the uses of the id that it names.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// 0 for the result type, and one more than its index for an operand.
    pub offset: u16,
    pub inst: Inst,
    pub prev: u32,
    pub next: u32,
}

impl Slot {
    pub(super) fn new(inst: Inst, offset: usize) -> Slot {
        Slot { offset: offset as u16, inst, prev: END, next: END }
    }
}

/// The heads of an id's two lists. Names and decorations have their own, so that finding them is quick for an id
/// with many uses, and so that they never count as uses.
#[derive(Clone, Copy)]
pub(super) struct Uses {
    pub heads: [u32; 2],
}

impl Default for Uses {
    fn default() -> Uses {
        Uses { heads: [END; 2] }
    }
}

#[derive(Clone, Default)]
pub(super) struct Preamble {
    /// Declared and implied.
    pub capabilities: HandleSet<Capability>,
    pub sets: Vec<(Id, ExtSet)>,
}

/// The instructions of one block by opcode, each list in order. The first long search builds it, and edits keep it
/// current from then on. It changes no answer.
#[derive(Clone, Default)]
pub(super) struct OpcodeIndex(pub OnceLock<Box<Lists>>);

#[derive(Clone, Default)]
pub(super) struct Lists(pub FxHashMap<u32, Vec<Inst>>);
