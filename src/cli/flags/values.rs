//! The values that flags take.

use std::fmt::Display;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::hunt::target::{self, OUTPUT, VARIANT};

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
    // The compiler would write a file of that name, and nothing would be judged.
    let is_near_miss = |word: &&String| {
        ["{o}", "{output}", "{outfile}", "{out_file}", "{out}"].iter().any(|it| word.to_lowercase().contains(it))
    };
    if let Some(word) = command.0.iter().find(is_near_miss).filter(|_| !text.contains(OUTPUT) && !text.contains("${")) {
        bail!("it has `{word}`, but the placeholder for the output is {OUTPUT}");
    }
    Ok(command)
}

/// A bare number is seconds.
pub(in crate::cli) fn duration(text: &str) -> Result<Duration> {
    let duration = seconds(text).ok().or_else(|| humantime::parse_duration(text).ok());
    duration.filter(|duration| !duration.is_zero()).context("expected a time above 0, such as 90s, 10m or 2h")
}

/// Ends the process with status 2, for flags that clap cannot tell to be at odds.
pub(in crate::cli) fn wrong_usage(message: impl Display) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}
