//! Programs that are valid for Vulkan, terminate, and have one right result, with inputs at the boundaries.
//!
//! A seed draws a `swarm` of features and odds. `build` then chooses instructions, the `machine` follows their values in
//! every invocation and guards those that need it, and `write` turns the `code` into words. `docs/generating.md` says
//! what the programs hold.

mod buffers;
mod build;
mod cells;
mod code;
mod features;
mod idioms;
mod induction;
mod layout;
mod machine;
mod numbers;
mod operations;
mod options;
mod program;
mod swarm;
mod types;
mod write;

#[cfg(test)]
mod tests;

pub(crate) use self::features::{Feature, Features};
pub(crate) use self::options::{MAX_SIZE, Options, Stage};
pub(crate) use self::program::{Program, program};
