//! A mutable SPIR-V module whose indices and analyses stay current as it is edited.
//!
//! [`Module`] answers questions and [`Editor`] makes every change. This layer knows neither facts nor protobuf.
//!
//! Two conventions hold throughout:
//! - *Operands* are the words after the result type and the result id, and are indexed by word.
//! - A method that takes an [`Id`] accepts any number, defined or not. One that takes a handle ([`Inst`], [`Block`],
//!   [`Func`]) needs one of this module.

mod availability;
mod blocks;
mod call_graph;
mod cfg;
mod constants;
mod constructs;
mod decorations;
mod def_use;
mod dominators;
mod edges;
mod edit_blocks;
mod editor;
mod excerpt;
mod flow_data;
mod functions;
pub(crate) mod grammar;
mod handles;
mod id_map;
mod indices;
mod layout;
pub(crate) mod limits;
mod module;
mod opcode_index;
pub(crate) mod opcodes;
mod pool;
mod postorder;
mod preamble;
mod read;
mod regions;
mod signature;
mod type_data;
mod types;
mod verify;
mod vocabulary;
mod write;

#[cfg(test)]
mod audit;

pub(crate) use call_graph::Funcs;
pub(crate) use def_use::Use;
pub(crate) use edit_blocks::BlockPos;
pub(crate) use editor::{Editor, NO_OPERANDS, Pos};
pub(crate) use flow_data::Blocks;
pub(crate) use handles::{Block, Func, HandleSet, Id, Inst};
pub(crate) use id_map::IdMap;
pub(crate) use limits::MAX_BOUND;
pub(crate) use module::{Module, Section, Version};
pub(crate) use postorder::reverse_postorder;
pub(crate) use preamble::EntryPoint;
pub(crate) use read::{ReadError, check_words};
pub(crate) use regions::Region;
pub(crate) use spirv::{Capability, Decoration, ExecutionModel, Op, StorageClass};
pub(crate) use type_data::{Holds, Type};
pub(crate) use verify::{
    Invalid, is_spec_op_for_shaders, is_valid_spec_op, verify, verify_new_function, verify_new_instruction,
};
pub(crate) use vocabulary::Term;
