//! Rewrites SPIR-V shaders into variants that must behave the same.

mod analysis;
mod ir;
mod proto;
