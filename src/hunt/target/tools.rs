//! Khronos' programs, which are used where they are installed.

use std::time::Duration;

use anyhow::Result;

use super::process;
use crate::Module;
use crate::host::files;
use crate::host::validator::{self, Verdict};

const TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}

/// What is wrong with `module`, says `spirv-val`, or our own verifier if that gives no answer.
pub(crate) fn validate(module: &[u8], flags: &[String]) -> Result<Option<String>> {
    Ok(match validator::judge(module, flags)? {
        Verdict::Valid => None,
        Verdict::Invalid(output) => Some(output),
        Verdict::Undecided | Verdict::NotInstalled => Module::from_bytes(module).err().map(|error| error.to_string()),
    })
}

/// Text that `spirv-as` reads, if `spirv-dis` is installed.
pub(crate) fn disassemble(module: &[u8]) -> Option<String> {
    let folder = tempfile::tempdir().ok()?;
    let (binary, text) = (folder.path().join("module.spv"), folder.path().join("module.spvasm"));
    std::fs::write(&binary, module).ok()?;
    let words = ["spirv-dis", "--raw-id", binary.to_str()?, "-o", text.to_str()?].map(String::from);
    process::output_on_success(&words, TIMEOUT)?;
    files::with_text(&text, str::to_owned).ok()
}
