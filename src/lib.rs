//! Rewrites a SPIR-V shader into variants that must behave the same. A compiler that crashes on a variant, or gives it
//! another result, has a bug.
//!
//! Each variant comes with the [`Sequence`] of small steps that made it. Any selection of those steps also gives a
//! valid module, so a thousand steps can be shrunk to the few that show the bug.
//!
//! | To | Use |
//! |---|---|
//! | Load a shader, and say what its uniforms hold | [`Module`], [`Facts`] |
//! | Make variants | [`Fuzzer`] |
//! | Make a recorded variant again | [`Module::replay`] |
//! | Find the steps that matter | [`Module::shrink`] |
//! | Try or apply one step | [`Module::check`], [`Module::apply`] |
//!
//! ```
//! use spirv_fuzz::{Fuzzer, Module, Sequence};
//!
//! let module = Module::from_bytes(&std::fs::read("testdata/recordings/inputs/short_loop.comp.spv")?)?;
//! let variant = Fuzzer::new().steps(100).fuzz(&module, 42);
//!
//! let saved = variant.sequence.to_bytes();
//! assert_eq!(module.replay(&Sequence::from_bytes(&saved)?).variant, variant);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The library prints nothing, and touches neither files nor processes.

#![warn(missing_docs)]

mod analysis;
mod api;
mod arithmetic;
mod catalogue;
mod cli;
mod error;
mod exec;
mod explain;
mod facts;
mod fuzz;
mod generate;
mod host;
mod hunt;
mod ir;
mod proto;
mod reduce;
mod reference;
mod render_red;
mod replay;
mod shrink;
mod step;
#[cfg(test)]
mod testing;
mod vulkan;

pub use api::{Facts, Fuzzer, Hazard, Module, Replay, Sequence, Step, Variant};
/// For the binary alone: no part of the API.
#[doc(hidden)]
pub use cli::main as command_line;
pub use error::Error;
