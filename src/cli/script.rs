//! The user's test for shrinking and reducing: a program that is given a candidate's path, and exits 0 if the bug shows.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tempfile::{TempDir, TempPath};

use crate::host::child::{self, Ending};
use crate::host::{capture, files};

const TIMEOUT: Duration = Duration::from_secs(300);

pub(super) struct Script<'a> {
    test: &'a [OsString],
    timeout: Duration,
    prefix: OsString,
    /// Holds the candidates, unless the user chose a prefix.
    _folder: Option<TempDir>,
    next_number: AtomicU64,
    /// How the first run ended.
    first: OnceLock<String>,
}

impl<'a> Script<'a> {
    pub(super) fn new(test: &'a [OsString], timeout: Option<Duration>, prefix: Option<&OsString>) -> Result<Self> {
        let (prefix, folder) = match prefix {
            Some(prefix) => (prefix.clone(), None),
            None => {
                let folder = files::temporary_folder()?;
                (folder.path().join("candidate_").into(), Some(folder))
            }
        };
        let timeout = timeout.unwrap_or(TIMEOUT);
        Ok(Self { test, timeout, prefix, _folder: folder, next_number: AtomicU64::new(0), first: OnceLock::new() })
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

    /// `data` is the text of the candidate's `.inputs` file, if it has one.
    pub(super) fn passes(&self, module: &[u8], data: Option<&str>) -> Result<bool> {
        let (candidate, _remover) = self.write_candidate(module)?;
        let beside = Path::new(&candidate).with_extension("inputs");
        let _data_remover = data
            .map(|data| files::write(&beside, data.as_bytes()).map(|()| TempPath::try_from_path(&beside)))
            .transpose()?;
        let (program, arguments) = self.test.split_first().expect("clap requires a test");
        let mut command = Command::new(program);
        command.args(arguments).arg(candidate).stdout(Stdio::null()).stderr(Stdio::null());
        let timeout = self.timeout;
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

    /// How the first run ended.
    pub(super) fn first_ending(&self) -> String {
        self.first.get().cloned().unwrap_or_default()
    }
}
