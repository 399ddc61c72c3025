//! Rewrites SPIR-V shaders into variants that must behave the same.

mod analysis;
mod cli;
mod facts;
mod host;
mod ir;
mod proto;

#[doc(hidden)]
pub use cli::main as command_line;
