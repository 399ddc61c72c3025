//! `--shrink` with the user's own test.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::Result;

use super::judge::Judge;
use crate::cli::flags::values::seconds;
use crate::cli::script::Script;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Flags {
    /// A test that runs longer than this is killed, and counts as not showing the bug; a --compiler hangs [default: 300, or
    /// 30 with --compiler]
    #[arg(long, alias = "timeout", value_name = "SECONDS", value_parser = seconds)]
    pub(super) test_timeout: Option<Duration>,
    /// For a flaky bug: run the test up to N times on each candidate; one showing is enough
    #[arg(long, value_name = "N", default_value = "1")]
    pub(super) test_repeats: NonZeroU32,
    /// Write candidates as PREFIX0000.spv and so on [default: in a temporary folder]
    #[arg(long, value_name = "PREFIX")]
    shrinker_temp_file_prefix: Option<OsString>,
    /// With --shrink: a program and its arguments. It gets a candidate's path after them, and exits 0 if the bug shows
    #[arg(value_name = "TEST", requires = "shrink", group = "judge", help_heading = None)]
    test: Vec<OsString>,
}

impl Flags {
    pub(super) fn script(&self) -> Result<Script<'_>> {
        Script::new(&self.test, self.test_timeout, self.shrinker_temp_file_prefix.as_ref())
    }
}

impl Judge for Script<'_> {
    fn shows_bug(&self, module: &[u8]) -> Result<bool> {
        self.passes(module, None)
    }

    fn excuse(&self) -> String {
        self.first_ending()
    }
}
