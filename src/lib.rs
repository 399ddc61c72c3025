//! Rewrites SPIR-V shaders into variants that must behave the same.

mod analysis;
mod catalogue;
mod cli;
mod facts;
mod fuzz;
mod host;
mod ir;
mod proto;
mod step;
#[cfg(test)]
mod testing;
mod vulkan;

#[doc(hidden)]
pub use cli::main as command_line;
