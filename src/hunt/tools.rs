//! Other people's programs: the targets, and those that are used where they are installed.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::host::child::Ending;
use crate::host::{capture, files, interrupt};
use crate::ir::{self, Module};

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
    let outcome = capture::run(command, timeout).with_context(|| format!("cannot run {}", words[0]))?;
    // A scheduler signals every process of a job, so the target may have died of the same request.
    interrupt::check()?;
    Ok(outcome)
}

/// What is wrong with the module at `path`, says `spirv-val`, or without it our own verifier.
pub(super) fn validate(path: &Path, flags: &[String]) -> Result<Option<String>> {
    if !is_installed("spirv-val") {
        let verdict = Module::read(&files::read(path)?).map_err(|error| error.to_string());
        return Ok(verdict.and_then(|module| ir::verify(&module).map_err(|error| error.to_string())).err());
    }
    let words = [&["spirv-val".into()], flags, &[path.to_string_lossy().into_owned()]].concat();
    Ok(match run(&words, TIMEOUT)? {
        // If the validator itself dies, nothing is known against the module.
        (Ending::Exited(status), output) if status.code().is_some_and(|code| code != 0) => Some(output),
        _ => None,
    })
}

/// Text that `spirv-as` reads, if `spirv-dis` is installed.
pub(super) fn disassemble(path: &Path) -> Option<String> {
    let text = path.with_extension("spvasm");
    let words = ["spirv-dis", "--raw-id", path.to_str()?, "-o", text.to_str()?].map(String::from);
    matches!(run(&words, TIMEOUT).ok()?.0, Ending::Exited(status) if status.success())
        .then(|| files::read_text(&text).ok())?
}

/// The first lines that `command` prints, if it succeeds.
pub(super) fn version(command: &[String]) -> Option<String> {
    let (ending, output) = run(command, VERSION_TIMEOUT).ok()?;
    let lines: Vec<&str> = output.trim().lines().take(3).collect();
    (matches!(ending, Ending::Exited(status) if status.success()) && !lines.is_empty()).then(|| lines.join("\n"))
}
