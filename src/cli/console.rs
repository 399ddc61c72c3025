//! Everything that the commands print.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::host::formats::Input;
use crate::host::inputs::{self, Loaded};
pub(super) use crate::hunt::report::counted;
use crate::hunt::report::printable;

/// The reader of standard output has gone, as with `| head`. The command ends, and that is no failure.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub(super) struct ClosedPipe;

#[derive(Clone, Copy, Debug, clap::Args)]
pub(super) struct Console {
    /// Print no summary and no progress
    #[arg(short, long, global = true)]
    quiet: bool,
}

impl Console {
    /// Writes a command's result to standard output, adding nothing.
    pub(super) fn print(self, text: impl Display) -> Result<()> {
        let mut out = io::stdout().lock();
        match out.write_all(text.to_string().as_bytes()).and_then(|()| out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ClosedPipe.into()),
            outcome => outcome.context("cannot write to standard output"),
        }
    }

    /// A line on standard error that `--quiet` silences.
    pub(super) fn summary(self, line: impl Display) {
        if !self.quiet {
            report(format!("{line}\n"));
        }
    }

    pub(super) fn warn(self, line: impl Display) {
        report(format!("warning: {line}\n"));
    }

    /// Loads a module, and warns of each fact that is left out.
    pub(super) fn load(self, path: &Path, facts: Option<&Path>) -> Result<Input> {
        Input::load(path, facts).inspect(|input| input.warnings.iter().for_each(|warning| self.warn(warning)))
    }

    /// Loads the `.inputs` file of a module, and warns of each part that is left out.
    pub(super) fn load_inputs(self, input: &Input, explicit: Option<&Path>) -> Result<Loaded> {
        inputs::load(input, explicit).inspect(|loaded| loaded.warnings.iter().for_each(|warning| self.warn(warning)))
    }

    pub(super) fn error(self, error: &anyhow::Error) {
        report(format!("error: {error:#}\n"));
    }

    /// A bar, or a spinner if the total is unknown. It shows only on a terminal, and clears itself when dropped.
    pub(super) fn progress(self, total: Option<u64>) -> ProgressBar {
        if self.quiet || !io::stderr().is_terminal() {
            return ProgressBar::hidden();
        }
        let (bar, template) = match total {
            Some(total) => (ProgressBar::new(total), "{bar:30} {pos}/{len}, {eta} left {wide_msg}"),
            None => (ProgressBar::new_spinner(), "{spinner} {elapsed} {wide_msg}"),
        };
        bar.set_style(ProgressStyle::with_template(template).expect("both templates are well formed"));
        bar.enable_steady_tick(Duration::from_millis(200));
        bar
    }
}

/// Control characters in a path or a target's output must not reach the terminal. If standard error is closed there is
/// nowhere left to say so.
fn report(text: String) {
    let _ = io::stderr().write_all(printable(&text).as_bytes());
}
