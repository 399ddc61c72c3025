//! What `--shrink` asks of a test script or a compiler.

use anyhow::Result;

use super::job::Job;
use crate::Variant;

/// Decides whether a module shows the bug.
pub(super) trait Judge: Sync {
    /// An error ends the shrink.
    fn shows_bug(&self, module: &[u8]) -> Result<bool>;

    /// Why the first module did not show it.
    fn excuse(&self) -> String;

    /// Hears of the result, once that is on disk.
    fn conclude(&self, _job: &Job, _variant: &Variant, _is_minimal: bool) -> Result<()> {
        Ok(())
    }
}
