//! Puts programs to compilers and drivers, and turns their failures into one reduced report for each bug.

pub(crate) mod bug;
pub(crate) mod diagnose;
pub(crate) mod report;
pub(crate) mod store;
pub(crate) mod target;
