//! Conservative answers about what a module may do.

pub(crate) mod aliasing;
pub(crate) mod convergence;
pub(crate) mod decorations;
pub(crate) mod environment;
pub(crate) mod opaque_values;
pub(crate) mod operands;
pub(crate) mod pointers;
pub(crate) mod promises;
pub(crate) mod risky;
pub(crate) mod stages;
pub(crate) mod undefined;
pub(crate) mod workgroup;
