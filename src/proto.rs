//! The messages of `proto/`, as generated types.

#![allow(clippy::all, reason = "generated code")]

include!(concat!(env!("OUT_DIR"), "/spvtools.fuzz.protobufs.rs"));
include!(concat!(env!("OUT_DIR"), "/spvtools.fuzz.protobufs.serde.rs"));

/// The most steps or facts in one file.
pub(crate) const MAX_ENTRIES: usize = 100_000;
/// The largest module, or sequence in binary, that is read and so may be written.
pub(crate) const MAX_BYTES: usize = 64 << 20;
