//! Rewrites SPIR-V shaders into variants that must behave the same.

mod analysis;
mod cli;
mod host;
mod ir;
mod proto;

#[doc(hidden)]
pub use cli::main as command_line;
