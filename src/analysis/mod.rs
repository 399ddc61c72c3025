//! Conservative answers about what a module may do.

pub(crate) mod pointers;
