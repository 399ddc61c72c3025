//! Where a program was when it crashed or hung.

use super::backtrace::GENERATED_CODE;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// Takes the place of the failure's own.
    pub signature: String,
    /// Many bugs share it, so only what is left after shrinking can tell them apart.
    pub is_vague: bool,
    /// For a report.
    pub backtrace: String,
}

impl Place {
    pub(super) fn new(failure: &str, frames: &str, backtrace: String) -> Self {
        Self { signature: format!("{failure} in {frames}"), is_vague: frames == GENERATED_CODE, backtrace }
    }
}
