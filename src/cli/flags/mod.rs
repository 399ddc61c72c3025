//! Flags that several commands take.

pub(super) mod device;
pub(super) mod fuzzing;
pub(super) mod generating;
pub(super) mod targets;
pub(super) mod validation;
pub(super) mod values;
