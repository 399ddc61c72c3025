//! Rewrites SPIR-V shaders into variants that must behave the same.

mod ir;
mod proto;
