//! What the verifier answers.

use crate::ir::{Id, Inst, Module, Op};

/// Why a module is not valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Invalid {
    #[error("the module {0}")]
    Module(&'static str),
    #[error("{at} {problem}")]
    Instruction { at: Location, problem: &'static str },
    #[error("{at} names {id}, which {problem}")]
    Operand { at: Location, id: Id, problem: &'static str },
}

/// Names an instruction for someone who has the disassembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    op: Op,
    result: Id,
    block: Id,
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Location { op, result, .. } if result.is_some() => write!(f, "{result} (Op{op:?})"),
            Location { op, block, .. } if block.is_some() => write!(f, "an Op{op:?} in block {block}"),
            Location { op, .. } => write!(f, "an Op{op:?}"),
        }
    }
}

pub(super) type Verdict = Result<(), Invalid>;

impl Module {
    pub(super) fn locate(&self, inst: Inst) -> Location {
        let block = self.block_of(inst).map_or(Id::NONE, |block| self.label(block));
        Location { op: self.op(inst), result: self.result(inst), block }
    }

    pub(super) fn demand(&self, holds: bool, inst: Inst, problem: &'static str) -> Verdict {
        if holds { Ok(()) } else { Err(Invalid::Instruction { at: self.locate(inst), problem }) }
    }

    pub(super) fn demand_of(&self, holds: bool, inst: Inst, id: Id, problem: &'static str) -> Verdict {
        if holds { Ok(()) } else { Err(Invalid::Operand { at: self.locate(inst), id, problem }) }
    }
}
