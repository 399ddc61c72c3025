//! The flat form that an entry point is lowered to, and that the interpreter runs.
//!
//! Each invocation has one array of registers, a scalar in each. Constants, results and the invocation's own variables
//! all have fixed places there, which is possible because nothing recurses.

pub(super) mod instr;
pub(super) mod pointer;
pub(super) mod program;
pub(super) mod pure;
pub(super) mod quick;
pub(super) mod tokens;
