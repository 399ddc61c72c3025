//! Makes a module and its inputs smaller for as long as a test holds.
//!
//! A *cut* is one small edit that need not keep behaviour: it removes an instruction, puts a constant in the place of a
//! value, skips a loop. A *pass* lists the cuts of one sort that a module offers, and the [`search`] tries them in
//! halving groups. After each group, [`tidy`] mends what the cuts left loose. Cuts keep types and ids right by
//! construction; whether the control flow is still structured is left to the verifier, and what it refuses never
//! reaches the test. That a program is still well defined is for the test to ask.

mod buffers;
mod calls;
mod case;
mod clamps;
mod code;
mod draft;
mod flow;
mod invocations;
mod lanes;
mod members;
mod packing;
mod ports;
mod preamble;
mod renumber;
mod search;
#[cfg(test)]
mod tests;
mod tidy;
mod values;
mod view;
mod widths;

pub(crate) use case::Case;
pub(crate) use search::{Options, reduce};
#[cfg(test)]
pub(crate) use view::code_size;
