//! Puts a finding's folder in place, whole or not at all.
//!
//! The folder is written under a hidden name, the notes of any folder that it replaces are added, and then it is renamed.
//! No rename replaces a folder that has files, so the old one first steps aside, from where [`recover`] brings it back.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::finding::{Finding, RecordFile};
use super::names::{FINDING_FILES, FORMS, RECORD};
use super::notes::{self, Doubt};
use super::record::Record;
use super::{durable, json};

pub(super) const STAGED: &str = "new";
pub(super) const REPLACED: &str = "old";

/// The contents of a finding's files by their names, but for `finding.json`.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

/// Writes a finding to `place`. If one is there, people's notes in it are kept.
pub(crate) fn publish(record: &Record, files: &Files, place: &Path) -> Result<()> {
    put(place, |staged| {
        let mut hashes = BTreeMap::new();
        for (name, contents) in files {
            ensure!(Path::new(name).file_name() == Some(name.as_ref()), "a finding cannot have a file named {name}");
            durable::create(&staged.join(name), &contents[..])?;
            hashes.insert(name.clone(), notes::hash(&contents[..])?);
        }
        let file = json::versioned(&RecordFile { record: record.clone(), files: hashes })?;
        durable::create(&staged.join(RECORD), &file[..])
    })
}

/// Where the form that has this record belongs in the folder of a finding.
pub(super) fn place_of_form(record: &Record, finding: &Path) -> Result<PathBuf> {
    durable::create_folder(&finding.join(FORMS)).map(|()| finding.join(FORMS).join(record.name()))
}

/// Writes another form into the folder of a finding, unless that has been moved away.
pub(crate) fn publish_form(record: &Record, files: &Files, finding: &Path) -> Result<()> {
    if finding.join(RECORD).exists() { publish(record, files, &place_of_form(record, finding)?) } else { Ok(()) }
}

/// As [`publish`], with the files of another finding. Its notes come last, so that those at `place` keep their names.
pub(super) fn copy(finding: &Finding, place: &Path) -> Result<()> {
    let (from, is_own) = (&finding.path, |name: &&OsString| name.to_str().is_some_and(|name| finding.is_own(name)));
    put(place, |staged| {
        notes::entries(from)?
            .iter()
            .filter(is_own)
            .try_for_each(|name| notes::copy(&from.join(name), &staged.join(name)))
    })?;
    notes::copy_all(from, place, Doubt::LeaveReport)
}

/// The files that [`publish`] may replace. It is an error if `place` is anything but an earlier finding.
pub(crate) fn replaced_files(place: &Path) -> Result<impl Iterator<Item = PathBuf>> {
    ensure!(!place.exists() || place.join(RECORD).exists(), "{} exists and is not a finding", place.display());
    Ok(FINDING_FILES.iter().map(|name| place.join(name)))
}

fn put(place: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    // A link to a folder stays one.
    let place = &if place.is_symlink() { place.canonicalize()? } else { place.to_owned() };
    recover(place)?;
    let staged = durable::hidden_beside(place, STAGED);
    let write = || {
        fs::create_dir(&staged)?;
        fill(&staged)?;
        if place.exists() {
            notes::copy_all(place, &staged, Doubt::KeepReport)?;
        }
        durable::sync_folder(&staged)?;
        if place.exists() {
            durable::rename(place, &durable::hidden_beside(place, REPLACED))?;
        }
        durable::rename(&staged, place)
    };
    write().with_context(|| format!("cannot write {}", place.display())).and(recover(place))
}

/// Leaves the old finding or the new one at `place`, and nothing beside it, wherever a replacement stopped.
pub(super) fn recover(place: &Path) -> Result<()> {
    let replaced = durable::hidden_beside(place, REPLACED);
    if replaced.exists() && !place.exists() {
        durable::rename(&replaced, place)?;
    }
    let _ = fs::remove_dir_all(replaced);
    let _ = fs::remove_dir_all(durable::hidden_beside(place, STAGED));
    Ok(())
}
