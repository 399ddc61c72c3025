//! The reference interpreter: what every conforming Vulkan implementation must make of a job, and what it need not.
//!
//! `lower` turns an entry point into the flat form of `code`, and `run` executes that on the values of
//! [`arithmetic`](crate::arithmetic). `docs/reference.md` states the rules.

mod code;
mod interpreter;
mod limits;
mod lower;
mod run;

#[cfg(test)]
mod tests;

pub(crate) use interpreter::Reference;
pub(crate) use limits::DEFAULT_FUEL;
pub(crate) use run::{Seen, Trace};
