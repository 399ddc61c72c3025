//! Runs one command.

use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::Result;

use crate::host::child::{self, Ending};
use crate::host::{capture, interrupt};

pub(super) enum End {
    Exited(ExitStatus),
    TimedOut,
    /// With the cause.
    NotStarted(String),
}

/// Also gives what it printed. The only error is an interrupt.
pub(super) fn run(words: &[String], timeout: Duration) -> Result<(End, String)> {
    interrupt::check()?;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    let outcome = capture::run(command, timeout);
    // A scheduler signals every process of a job, so the target may have died of the same request.
    interrupt::check()?;
    Ok(match outcome {
        Ok((Ending::Exited(status), printed)) => (End::Exited(status), printed),
        Ok((Ending::TimedOut | Ending::Interrupted, printed)) => (End::TimedOut, printed),
        Err(error) => {
            let cause = format!("cannot run {}", child::why_not_started(words[0].as_ref(), &error));
            (End::NotStarted(cause), String::new())
        }
    })
}

pub(super) fn output_on_success(words: &[String], timeout: Duration) -> Option<String> {
    let (end, printed) = run(words, timeout).ok()?;
    matches!(end, End::Exited(status) if status.success()).then_some(printed)
}
