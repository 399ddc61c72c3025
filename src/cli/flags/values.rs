//! The values that flags take.

use std::fmt::Display;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::hunt::target::{self, VARIANT};

/// A program and its arguments.
#[derive(Clone)]
pub(in crate::cli) struct CommandLine(pub Vec<String>);

pub(super) fn command_line(text: &str) -> Result<CommandLine> {
    target::split(text).map(CommandLine)
}

pub(in crate::cli) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

pub(in crate::cli) fn compiler(text: &str) -> Result<CommandLine> {
    let command = command_line(text)?;
    ensure!(command.0.iter().any(|word| word.contains(VARIANT)), "it has no {VARIANT} to stand for the variant's path");
    Ok(command)
}

/// A bare number is seconds.
pub(in crate::cli) fn duration(text: &str) -> Result<Duration> {
    seconds(text).or_else(|_| humantime::parse_duration(text).context("expected a time such as 90s, 10m or 2h"))
}

/// Ends the process with status 2, for flags that clap cannot tell to be at odds.
pub(in crate::cli) fn wrong_usage(message: impl Display) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}
