//! What SPIR-V's arithmetic gives on every conforming Vulkan implementation. It knows nothing of modules or memory.
//!
//! A [`Value`] is all that is known of one scalar: its bits, a range, or why it has neither. An [`Operation`] maps such
//! values to another, one component at a time, or finds [`Undefined`] behaviour. [`Floats`] has what mixes components.
//! `docs/reference.md` states the rules.

mod convert;
mod float;
mod format;
mod functions;
mod geometry;
pub(crate) mod integer;
mod operation;
mod operator;
pub(crate) mod packing;
mod real;
mod spans;
mod value;

#[cfg(test)]
mod tests;

pub(crate) use convert::{bitcast, hull, relax, select};
pub(crate) use float::Floats;
pub(crate) use format::{Format, Kind, Rounding};
pub(crate) use operation::Operation;
pub(crate) use operator::{Glsl, Operator};
pub(crate) use value::{Cause, Level, Undefined, Value};
