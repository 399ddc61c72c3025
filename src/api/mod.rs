//! The public types. They wrap the crate's own, which stay free to change.

mod facts;
mod fuzzer;
mod module;
mod sequence;
pub(crate) mod wire;

pub use facts::Facts;
pub use fuzzer::Fuzzer;
pub use module::{Hazard, Module, Replay, Variant};
pub use sequence::{Sequence, Step};
