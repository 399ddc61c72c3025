//! Each rule of `docs/reference.md`, on either side of its boundary.

mod flow;
mod fragments;
mod images;
mod invocations;
mod limits;
mod memory;
mod numbers;
mod shaders;
mod support;
