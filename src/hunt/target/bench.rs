//! What one thread needs to run targets.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::{Result, ensure};

use crate::host::files;
use crate::vulkan::{Runner, RunnerOptions};

/// What a command's two files are called.
pub(crate) const VARIANT_FILE: &str = "reduced.spv";
pub(crate) const OUTPUT_FILE: &str = "out.spv";

pub(crate) struct Bench {
    /// A run that takes longer is a hang.
    pub timeout: Duration,
    /// Holds the files of the current run and no others.
    folder: PathBuf,
    /// By device and launcher.
    runners: HashMap<(usize, Vec<String>), Runner>,
}

impl Bench {
    /// `folder` is its own to make, fill and empty.
    pub(crate) fn new(folder: &Path, timeout: Duration) -> Result<Self> {
        let folder = std::path::absolute(folder)?;
        ensure!(folder.to_str().is_some(), "cannot put {} in a command: it is not Unicode", folder.display());
        Ok(Self { timeout, folder, runners: HashMap::new() })
    }

    /// Makes the next module the first that each driver's process sees.
    pub(crate) fn restart(&mut self) {
        self.runners.clear();
    }

    pub(super) fn runner(&mut self, device: usize, launcher: &[String]) -> &mut Runner {
        let timeout = self.timeout;
        let new = || Runner::new(RunnerOptions { device, launcher: launcher.into(), timeout });
        let runner = self.runners.entry((device, launcher.into())).or_insert_with(new);
        runner.set_timeout(timeout);
        runner
    }

    pub(super) fn path(&self, name: &str) -> String {
        self.folder.join(name).to_string_lossy().into_owned()
    }

    /// Leaves `module` as the only file.
    pub(super) fn stage(&self, module: &[u8]) -> io::Result<()> {
        let _ = fs::remove_dir_all(&self.folder);
        fs::create_dir_all(&self.folder)?;
        fs::write(self.folder.join(VARIANT_FILE), module)
    }

    /// Fails if the disk is full. Not every program says so when that is why it failed.
    pub(super) fn check_space(&self) -> io::Result<()> {
        let probe = self.folder.join("probe");
        fs::create_dir_all(&self.folder)?;
        let written = fs::write(&probe, [0; 1 << 16]);
        let _ = fs::remove_file(probe);
        written
    }

    pub(super) fn read(&self, name: &str) -> Option<Vec<u8>> {
        files::read(&self.folder.join(name)).ok()
    }

    /// Takes our folder out of the paths in `text`.
    pub(super) fn anonymous(&self, text: &str) -> String {
        text.replace(&self.path(""), "")
    }
}
