//! What nearly every kind's file needs.

pub(super) use super::{Fuzzer, Pass};
pub(super) use crate::ir::{
    Block, BlockPos, Capability, Decoration, Func, HandleSet, Holds, Id, Inst, Module, NO_OPERANDS, Op, Pos,
    StorageClass, Term, Type, Version, limits, opcodes,
};
pub(super) use crate::proto::{self, IdUseDescriptor, InstructionDescriptor};
pub(super) use crate::step::Relevance::{self, Irrelevant, Relevant};
pub(super) use crate::step::{Context, Edit, Hazard, IdPairs, IdUse, Reject, Spelling, Transformation, pairs, require};
#[cfg(test)]
pub(super) use crate::testing::Case;
