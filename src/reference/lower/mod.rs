//! Turns one entry point of a module into a [`Program`](super::code::program::Program).
//!
//! What the interpreter cannot do becomes an instruction that says so, which matters only if it is reached. No module,
//! valid or not, makes lowering name a register that does not exist.

mod arithmetic;
mod atomics;
mod chains;
mod composites;
mod constants;
mod entry;
mod flow;
mod functions;
mod images;
mod instruction;
mod interface;
mod linear;
mod lowerer;
mod meetings;
mod memory;
mod registers;
mod resources;
mod types;

pub(super) use entry::{Refusal, lower};
