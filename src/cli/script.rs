//! The user's test for shrinking: a program that is given a candidate's path, and exits 0 if the bug shows.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::num::NonZeroU32;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tempfile::{TempDir, TempPath};

use super::shrink::Judge;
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

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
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

    fn run_once(&self, module: &[u8]) -> Result<bool> {
        let (candidate, _remover) = self.write_candidate(module)?;
        let (program, arguments) = self.flags.test.split_first().expect("clap requires a test");
        let mut command = Command::new(program);
        command.args(arguments).arg(candidate).stdout(Stdio::null()).stderr(Stdio::null());
        // Only the first run's output can be of use: it tells why there is nothing to shrink.
        let log = self.first.get().is_none().then(tempfile::tempfile).and_then(Result::ok);
        if let Some(log) = &log {
            command.stdout(log.try_clone()?).stderr(log.try_clone()?);
        }
        let ending = child::run(&mut command, self.flags.test_timeout.unwrap_or(TIMEOUT))
            .map_err(|error| not_started(program.as_ref(), error))?;
        self.first.get_or_init(|| {
            let said = log.and_then(last_line).map(|line| format!(" after printing {line:?}")).unwrap_or_default();
            match ending {
                Ending::Exited(status) => format!("the test ended with {status}{said}"),
                _ => format!("the test ran past --test-timeout{said}"),
            }
        });
        Ok(matches!(ending, Ending::Exited(status) if status.success()))
    }
}

impl Judge for Script<'_> {
    fn shows_bug(&self, module: &[u8]) -> Result<bool> {
        let mut runs = (0..self.flags.test_repeats.get()).map(|_| self.run_once(module));
        runs.find(|verdict| !matches!(verdict, Ok(false))).unwrap_or(Ok(false))
    }

    fn excuse(&self) -> String {
        self.first.get().cloned().unwrap_or_default()
    }
}

fn last_line(mut log: File) -> Option<String> {
    let mut tail = Vec::new();
    log.seek(SeekFrom::Start(log.metadata().ok()?.len().saturating_sub(300))).ok()?;
    log.take(300).read_to_end(&mut tail).ok()?;
    String::from_utf8_lossy(&tail).trim_end().lines().next_back().map(str::to_owned)
}

/// The system's own words for these failures mislead, so this adds the usual cause.
fn not_started(program: &Path, error: io::Error) -> anyhow::Error {
    let advice = match error.kind() {
        _ if !program.is_file() => "",
        io::ErrorKind::NotFound if program.components().count() == 1 => {
            "; a file in this folder needs ./ before its name"
        }
        io::ErrorKind::NotFound => "; its #! line names a missing program, or ends in CRLF",
        io::ErrorKind::PermissionDenied => "; make it executable",
        _ => "; a script needs a #! line",
    };
    anyhow!("cannot start the test {}: {error}{advice}", program.display())
}
