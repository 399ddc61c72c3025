//! The flags that say what to test.

use anyhow::{Result, ensure};

use super::values;
use crate::cli::console::Console;
use crate::host::validator;
use crate::old_hunt::{self as hunt, Check, OUTPUT, Target};

/// Fails before any work if a target cannot be run or judged.
pub(in crate::cli) fn check_targets(targets: &[Target], check: Option<Check>, console: Console) -> Result<()> {
    if check.is_some() && !targets.iter().any(Target::writes_spirv) {
        values::wrong_usage(format_args!(
            "--check-output needs a compiler command with {OUTPUT} for the SPIR-V that it writes"
        ));
    }
    for program in targets.iter().flat_map(Target::programs) {
        ensure!(hunt::is_installed(&program), "cannot run {program}: it is not on PATH, or not executable");
    }
    if !hunt::is_installed("spirv-val") {
        console.warn(validator::MISSING);
    }
    Ok(())
}
