//! A campaign's folder, while one process writes to it.
//!
//! ```text
//! campaign.json                           the state
//! findings/NAME/                          one for each bug
//! summary.md, summary.json, index.html    made from the two above
//! .lock, .scratch/                        in use while a process works here
//! ```

use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::finding::{Finding, Findings};
use super::names::{FINDINGS, INDEX, INDEX_MARK, LOCK, SCRATCH, STATE, SUMMARY_JSON, SUMMARY_PAGE};
use super::publish::{self, Files};
use super::record::Record;
use super::snapshot::Snapshot;
use super::state::State;
use super::{durable, json, notes};

pub(crate) struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Creates or locks the folder, and returns the state of the campaign that it holds.
    pub(crate) fn open(path: &Path) -> Result<(Self, Option<State>)> {
        if !path.join(STATE).exists() && !path.join(LOCK).exists() {
            let ours = [FINDINGS, SUMMARY_PAGE, SUMMARY_JSON, SCRATCH];
            if let Some(name) = ours.iter().find(|name| path.join(name).exists()) {
                bail!("{} holds no campaign, but it has a {name} that one would replace", path.display());
            }
        }
        check_index(path)?;
        durable::create_folder(path)?;
        let lock = File::create(path.join(LOCK)).with_context(|| format!("cannot lock {}", path.display()))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("{} is in use by another campaign; give each shard its own folder", path.display())
            }
            // Some cluster file systems have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => {}
        }
        let findings = path.join(FINDINGS);
        durable::create_folder(&findings)?;
        for entry in notes::entries(&findings)?.iter().map(|name| findings.join(name)) {
            let mut places =
                [publish::REPLACED, publish::STAGED].into_iter().flat_map(|it| durable::revealed(&entry, it));
            places.try_for_each(|place| publish::recover(&place))?;
        }
        let state = Snapshot::find(path)?.map(|snapshot| snapshot.state);
        let folder = Self { path: path.to_owned(), _lock: lock };
        let _ = fs::remove_dir_all(folder.scratch());
        Ok((folder, state))
    }

    /// Emptied when the folder is opened and closed.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.path.join(SCRATCH)
    }

    pub(crate) fn findings(&self) -> Result<Findings> {
        Findings::of_campaign(&self.path)
    }

    /// From one thread at a time.
    pub(crate) fn save(&self, state: &State) -> Result<()> {
        durable::replace(&self.path.join(STATE), &json::versioned(state)?[..])
    }

    /// Writes a finding, and returns its folder. Threads may do so at once, for different bugs.
    pub(crate) fn publish(&self, record: &Record, files: &Files) -> Result<PathBuf> {
        let place = self.place_for(record, None);
        publish::publish(record, files, &place).map(|()| place)
    }

    /// As [`Folder::publish`], with a copy of another campaign's finding.
    pub(crate) fn adopt(&self, finding: &Finding) -> Result<PathBuf> {
        let place = self.place_for(&finding.record, finding.former_name.clone());
        publish::copy(finding, &place).map(|()| place)
    }

    /// Never the folder of another bug, whatever people have renamed, and although release 0.1 gave all drivers one name.
    fn place_for(&self, record: &Record, former_name: Option<String>) -> PathBuf {
        let name = record.name();
        let names = former_name.into_iter().chain([name.clone()]).chain((2..).map(|it: u64| format!("{name}-{it}")));
        let mut places = names.map(|name| self.path.join(FINDINGS).join(name));
        let is_taken = |place: &Path| place.is_file() || Finding::read(place).is_ok_and(|it| it.record.name() != name);
        places.find(|place| !is_taken(place)).expect("the names never end")
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.scratch());
    }
}

/// Fails if `folder` has someone else's `index.html`, as one of release 0.1 may. A power cut can leave ours empty.
pub(crate) fn check_index(folder: &Path) -> Result<()> {
    let (path, mut start) = (folder.join(INDEX), Vec::new());
    if path.is_file() {
        let read = File::open(&path).and_then(|file| file.take(1024).read_to_end(&mut start));
        read.with_context(|| format!("cannot read {}", path.display()))?;
    }
    ensure!(
        start.iter().all(|byte| *byte == 0) || String::from_utf8_lossy(&start).contains(INDEX_MARK),
        "{} is not spirv-fuzz's, and the campaign's page would replace it",
        path.display()
    );
    Ok(())
}
