//! Checks that a module has the shape that the IR and the transformations rely on.
//!
//! This is not a second `spirv-val`. [`verify`] accepts every valid module, and many that break only a rule about
//! decorations, layouts, stages or capabilities. New code is held to more by [`verify_new_function`] and
//! [`is_valid_spec_op`]: there, whatever these files have no rule for is refused.

mod blocks;
mod declarations;
mod glsl;
mod ids;
mod invalid;
mod new_code;
mod structure;
#[cfg(test)]
mod tests;
mod typing;
mod whole;

pub(crate) use invalid::Invalid;
pub(crate) use new_code::{is_spec_op_for_shaders, is_valid_spec_op, verify_new_function, verify_new_instruction};
pub(crate) use whole::verify;
