//! Other programs, which are used where they are installed.

use std::process::Command;
use std::time::Duration;

use super::child::Ending;
use super::{capture, files};

const TIMEOUT: Duration = Duration::from_secs(120);

/// `program` is a name on PATH, or a path.
pub(crate) fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}

/// Text that `spirv-as` reads, if `spirv-dis` is installed.
pub(crate) fn disassemble(module: &[u8]) -> Option<String> {
    let folder = files::temporary_folder().ok()?;
    let (binary, text) = (folder.path().join("module.spv"), folder.path().join("module.spvasm"));
    std::fs::write(&binary, module).ok()?;
    let mut command = Command::new("spirv-dis");
    command.arg("--raw-id").arg(binary).arg("-o").arg(&text);
    let is_written = matches!(capture::run(command, TIMEOUT), Ok((Ending::Exited(status), _)) if status.success());
    is_written.then(|| files::with_text(&text, str::to_owned).ok())?
}
