//! Khronos' `spirv-val`, where it is installed.

use std::io::{ErrorKind, Seek, Write};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use super::child::Ending;
use super::{capture, interrupt};
use crate::Module;

const TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) const MISSING: &str = "spirv-val is not on PATH; using the built-in verifier, which checks less";

pub(crate) enum Answer {
    Valid,
    /// With what it printed.
    Invalid(String),
    /// It crashed, hung or did not start.
    Undecided,
    NotInstalled,
}

pub(crate) fn judge(module: &[u8], flags: &[String]) -> Result<Answer> {
    let stage = || tempfile::tempfile().and_then(|mut file| file.write_all(module).and(file.rewind()).map(|()| file));
    let file = stage().context("cannot write a temporary file for spirv-val")?;
    let mut command = Command::new("spirv-val");
    command.args(flags).arg("-");
    let outcome = capture::run_on(file.into(), command, TIMEOUT);
    interrupt::check()?;
    Ok(match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Answer::NotInstalled,
        outcome => match outcome.context("cannot run spirv-val")? {
            (Ending::Exited(status), _) if status.success() => Answer::Valid,
            // Higher statuses are those of a wrapper whose program is missing, or died.
            (Ending::Exited(status), output) if status.code().is_some_and(|code| code < 126) => Answer::Invalid(output),
            _ => Answer::Undecided,
        },
    })
}

/// What is wrong with `module`, says `spirv-val`, or our own verifier if that gives no answer.
pub(crate) fn complaint(module: &[u8], flags: &[String]) -> Result<Option<String>> {
    Ok(match judge(module, flags)? {
        Answer::Valid => None,
        Answer::Invalid(output) => Some(output),
        Answer::Undecided | Answer::NotInstalled => Module::from_bytes(module).err().map(|error| error.to_string()),
    })
}
