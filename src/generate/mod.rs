//! Programs that are valid for Vulkan, terminate, and have one right result, with inputs at the boundaries.

mod features;
mod options;

pub(crate) use self::features::{Feature, Features};
pub(crate) use self::options::{MAX_SIZE, Options, Stage};
use crate::exec::Data;
use crate::proto;

pub(crate) struct Program {
    pub words: Vec<u32>,
    pub data: Data,
    /// The values of its uniforms.
    pub facts: Vec<proto::Fact>,
}

/// The same seed and options give the same program on every platform.
pub(crate) fn program(seed: u64, options: &Options) -> Program {
    todo!("seed {seed}, {options:?}")
}
