//! Other people's programs: the targets, and those that are used where they are installed.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow};

use crate::Module;
use crate::host::child::Ending;
use crate::host::validator::{self, Verdict};
use crate::host::{capture, child, files, interrupt};

/// For a program that is not under test.
const TIMEOUT: Duration = Duration::from_secs(120);
const VERSION_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}

/// An interrupt is an error, so the ending is never [`Ending::Interrupted`].
pub(super) fn run(words: &[String], timeout: Duration) -> Result<(Ending, String)> {
    interrupt::check()?;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    let outcome = capture::run(command, timeout)
        .map_err(|error| anyhow!("cannot run {}", child::why_not_started(words[0].as_ref(), &error)))?;
    // A scheduler signals every process of a job, so the target may have died of the same request.
    interrupt::check()?;
    Ok(outcome)
}

/// What is wrong with `module`, says `spirv-val`, or our own verifier if that gives no answer.
pub(super) fn validate(module: &[u8], flags: &[String]) -> Result<Option<String>> {
    Ok(match validator::judge(module, flags)? {
        Verdict::Valid => None,
        Verdict::Invalid(output) => Some(output),
        Verdict::Undecided | Verdict::NotInstalled => Module::from_bytes(module).err().map(|error| error.to_string()),
    })
}

/// Text that `spirv-as` reads, if `spirv-dis` is installed.
pub(super) fn disassemble(path: &Path) -> Option<String> {
    let text = path.with_extension("spvasm");
    let words = ["spirv-dis", "--raw-id", path.to_str()?, "-o", text.to_str()?].map(String::from);
    matches!(run(&words, TIMEOUT).ok()?.0, Ending::Exited(status) if status.success())
        .then(|| files::with_text(&text, str::to_owned).ok())?
}

/// The first lines that `command` prints, if it succeeds.
pub(super) fn version(command: &[String]) -> Option<String> {
    let (ending, output) = run(command, VERSION_TIMEOUT).ok()?;
    let lines: Vec<&str> = output.trim().lines().take(3).collect();
    (matches!(ending, Ending::Exited(status) if status.success()) && !lines.is_empty()).then(|| lines.join("\n"))
}
