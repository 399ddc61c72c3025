//! A campaign's folder. Every file and every finding in it appears whole or not at all.
//!
//! ```text
//! campaign.json               the format's version, what is hunted, how far it has got, the tally
//! findings/NAME/              one for each bug
//! summary.md, summary.json    made from the two above
//! .lock, .scratch/            in use while a process works here
//! ```

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::finding::{self, Record};
use super::plan::Plan;
use super::progress::Progress;
use super::summary;
use super::tally::Tally;
use crate::host::files;

pub(super) const FORMAT: u32 = 1;
const STATE: &str = "campaign.json";
const FINDINGS: &str = "findings";
const SCRATCH: &str = ".scratch";
/// Where a campaign keeps modules of its own.
pub(crate) const OWN_FOLDERS: [&str; 2] = [FINDINGS, SCRATCH];

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct State {
    pub format: u32,
    /// None in a folder that `merge` made.
    pub plan: Option<Plan>,
    pub progress: Progress,
    /// Spent so far, over all resumptions, and after a merge over all shards.
    pub seconds: f64,
    pub tally: Tally,
}

impl State {
    pub(super) fn new(plan: Option<Plan>) -> Self {
        Self { format: FORMAT, plan, progress: Progress::default(), seconds: 0.0, tally: Tally::default() }
    }

    /// `None` if `folder` holds no campaign.
    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let path = folder.join(STATE);
        if !path.exists() {
            return Ok(None);
        }
        let Version { format } = read_json(&path)?;
        ensure!(format == FORMAT, "{} has format {format}, and this spirv-fuzz knows format {FORMAT}", path.display());
        read_json(&path).map(Some)
    }
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    files::with_text(path, |text| serde_json::from_str(text))?
        .with_context(|| format!("cannot read {}", path.display()))
}

pub(super) fn to_json(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(value)? + "\n").into_bytes())
}

/// The findings of the campaign in `folder`, each with its own folder, most important first.
pub(super) fn findings(folder: &Path) -> Result<Vec<(PathBuf, Record)>> {
    let (folder, mut found) = (folder.join(FINDINGS), Vec::new());
    if folder.exists() {
        for entry in fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let path = entry?.path();
            // People keep their own notes here too.
            if path.join(finding::RECORD).exists() {
                let record: Record = read_json(&path.join(finding::RECORD))?;
                found.push((path, record));
            }
        }
    }
    found.sort_by(|(a, first), (b, second)| (first.bug.class, a).cmp(&(second.bug.class, b)));
    Ok(found)
}

/// Held by one process at a time.
pub(super) struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Creates or locks the folder, and returns the campaign that it holds.
    pub(super) fn open(path: &Path) -> Result<(Self, Option<State>)> {
        if State::read(path)?.is_none() && !path.join(".lock").exists() {
            let ours = [FINDINGS, summary::PAGE, summary::JSON, SCRATCH];
            if let Some(name) = ours.iter().find(|name| path.join(name).exists()) {
                bail!("{} holds no campaign, but it has a {name} that one would replace", path.display());
            }
        }
        files::create_folder(path)?;
        let cannot_lock = || format!("cannot lock {}", path.display());
        let lock = File::create(path.join(".lock")).with_context(cannot_lock)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("{} is in use by another campaign; give each shard its own folder", path.display())
            }
            // Some cluster file systems have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => {}
        }
        let folder = Self { path: path.to_owned(), _lock: lock };
        let _ = fs::remove_dir_all(folder.scratch());
        files::create_folder(&path.join(FINDINGS))?;
        Ok((folder, State::read(path)?))
    }

    /// Emptied when the folder is opened and closed.
    pub(super) fn scratch(&self) -> PathBuf {
        self.path.join(SCRATCH)
    }

    pub(super) fn finding(&self, name: &str) -> PathBuf {
        self.path.join(FINDINGS).join(name)
    }

    pub(super) fn findings(&self) -> Result<Vec<(PathBuf, Record)>> {
        findings(&self.path)
    }

    pub(super) fn save(&self, state: &State) -> Result<()> {
        files::write(&self.path.join(STATE), &to_json(state)?)
    }

    pub(super) fn save_summary(&self, state: &State) -> Result<()> {
        let summary = summary::Summary::new(state, self.findings()?);
        let (page, json) = (self.path.join(summary::PAGE), self.path.join(summary::JSON));
        files::write_together(&[(&page, summary.page().as_bytes()), (&json, &to_json(&summary)?)])
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.scratch());
    }
}

/// Writes a finding in `staging`, and then moves that to `place` in one step. If `place` exists, only the files of a
/// finding are replaced, since people keep notes there.
pub(super) fn publish(contents: &[(String, Vec<u8>)], staging: &Path, place: &Path) -> Result<()> {
    if place.exists() {
        let new: Vec<(PathBuf, &[u8])> = contents.iter().map(|(name, bytes)| (place.join(name), &bytes[..])).collect();
        files::write_together(&new.iter().map(|(path, bytes)| (path.as_path(), *bytes)).collect::<Vec<_>>())?;
        let stale = finding::FILE_NAMES.iter().filter(|name| contents.iter().all(|(other, _)| other != *name));
        stale.for_each(|name| _ = fs::remove_file(place.join(name)));
        return Ok(());
    }
    let _ = fs::remove_dir_all(staging);
    files::create_folder(staging)?;
    contents.iter().try_for_each(|(name, bytes)| files::write(&staging.join(name), bytes))?;
    fs::rename(staging, place).with_context(|| format!("cannot write {}", place.display()))
}
