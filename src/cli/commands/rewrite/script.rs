//! The user's test for shrinking: a program that is given a candidate's path, and exits 0 if the bug shows.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tempfile::{TempDir, TempPath};

use super::judge::Judge;
use crate::cli::flags::values::seconds;
use crate::host::capture;
use crate::host::child::{self, Ending};

const TIMEOUT: Duration = Duration::from_secs(300);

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

pub(super) struct Script<'a> {
    flags: &'a Flags,
    prefix: OsString,
    /// Holds the candidates, unless the user chose a prefix.
    _folder: Option<TempDir>,
    next_number: AtomicU64,
    /// How the first run ended.
    first: OnceLock<String>,
}

impl<'a> Script<'a> {
    pub(super) fn new(flags: &'a Flags) -> Result<Self> {
        let (prefix, folder) = match &flags.shrinker_temp_file_prefix {
            Some(prefix) => (prefix.clone(), None),
            None => {
                let folder = TempDir::with_prefix("spirv-fuzz-").context("cannot create a temporary folder")?;
                (folder.path().join("candidate_").into(), Some(folder))
            }
        };
        Ok(Self { flags, prefix, _folder: folder, next_number: AtomicU64::new(0), first: OnceLock::new() })
    }

    /// Writes `module` under a name that this run has not used, and that no other file has.
    fn write_candidate(&self, module: &[u8]) -> Result<(OsString, TempPath)> {
        loop {
            let mut name = self.prefix.clone();
            name.push(format!("{:04}.spv", self.next_number.fetch_add(1, Ordering::Relaxed)));
            let write =
                |mut file: File| TempPath::try_from_path(&name).and_then(|it| file.write_all(module).map(|()| it));
            match File::create_new(&name).and_then(write) {
                Ok(remover) => return Ok((name, remover)),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error).with_context(|| format!("cannot write {}", name.display())),
            }
        }
    }
}

impl Judge for Script<'_> {
    fn shows_bug(&self, module: &[u8]) -> Result<bool> {
        let (candidate, _remover) = self.write_candidate(module)?;
        let (program, arguments) = self.flags.test.split_first().expect("clap requires a test");
        let mut command = Command::new(program);
        command.args(arguments).arg(candidate).stdout(Stdio::null()).stderr(Stdio::null());
        let timeout = self.flags.test_timeout.unwrap_or(TIMEOUT);
        // Only the first run's output can be of use: it tells why there is nothing to shrink.
        let outcome = match self.first.get() {
            None => capture::run(command, timeout),
            Some(_) => child::run(&mut command, timeout).map(|ending| (ending, String::new())),
        };
        let (ending, output) = outcome
            .map_err(|error| anyhow!("cannot start the test {}", child::why_not_started(program.as_ref(), &error)))?;
        self.first.get_or_init(|| {
            let last_line = output.trim_end().lines().next_back();
            let said =
                last_line.map(|line| format!(" after printing {:?}", format!("{line:.300}"))).unwrap_or_default();
            match ending {
                Ending::Exited(status) => format!("the test ended with {status}{said}"),
                _ => format!("the test ran past --test-timeout{said}"),
            }
        });
        Ok(matches!(ending, Ending::Exited(status) if status.success()))
    }

    fn excuse(&self) -> String {
        self.first.get().cloned().unwrap_or_default()
    }
}
