//! What people keep in a finding's folder: files of their own, and ours once they have edited them. None is ever lost.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::Xxh3;

use super::durable;
use super::finding::Finding;
use super::names::{FINDING_FILES, FORMS, RECORD, REPORT};
use crate::host::files;

pub(super) fn hash(contents: impl Read) -> io::Result<String> {
    let mut hasher = Xxh3::new();
    files::hash_into(&mut hasher, contents).map(|()| format!("{:016x}", hasher.digest()))
}

/// Of a regular file's contents, or of where a link leads.
fn hash_of(path: &Path) -> Option<String> {
    match fs::read_link(path) {
        Ok(target) => hash(target.as_os_str().as_encoded_bytes()).ok(),
        Err(_) if path.is_file() => File::open(path).and_then(hash).ok(),
        Err(_) => None,
    }
}

pub(super) fn entries(folder: &Path) -> Result<Vec<OsString>> {
    let list = || fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>();
    let mut names = list().with_context(|| format!("cannot read {}", folder.display()))?;
    names.sort();
    Ok(names)
}

/// Whether a report may have been edited, where no hash can tell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubt {
    /// Another report takes its place.
    KeepReport,
    /// It has been copied already.
    LeaveReport,
}

/// Copies the notes in the finding's folder `folder` to the folder `to`.
pub(super) fn copy_all(folder: &Path, to: &Path, doubt: Doubt) -> Result<()> {
    let hashes = Finding::read(folder).map(|finding| finding.hashes).unwrap_or_default();
    let is_ours = |name: &str| match hashes.get(name) {
        Some(written) => hash_of(&folder.join(name)).as_ref() == Some(written),
        None if hashes.is_empty() && name == REPORT => doubt == Doubt::LeaveReport,
        None if hashes.is_empty() => FINDING_FILES.contains(&name) && folder.join(name).is_file(),
        None => name == RECORD,
    };
    let mut notes = entries(folder)?.into_iter().filter(|name| !name.to_str().is_some_and(is_ours));
    notes.try_for_each(|name| copy(&folder.join(&name), &to.join(&name)))
}

/// Copies the file, link or folder `from` to `to`. If something else is there, the copy gets a number in its name.
pub(super) fn copy(from: &Path, to: &Path) -> Result<()> {
    let cannot_copy = || format!("cannot copy {}", from.display());
    let kind = fs::symlink_metadata(from).with_context(cannot_copy)?;
    let Some(to) = vacancy(from, to) else { return Ok(()) };
    // Two campaigns have the same form of a bug.
    if kind.is_dir() && from.parent().is_some_and(|it| it.ends_with(FORMS)) && to.join(RECORD).exists() {
        return copy_all(from, &to, Doubt::KeepReport);
    } else if kind.is_dir() {
        durable::create_folder(&to)?;
        return entries(from)?.iter().try_for_each(|name| copy(&from.join(name), &to.join(name)));
    }
    if kind.is_file() {
        durable::replace(&to, File::open(from).with_context(cannot_copy)?)?;
        // As of a script that may be run. Some file systems have no permissions.
        let _ = fs::set_permissions(&to, kind.permissions());
    }
    #[cfg(unix)]
    if kind.is_symlink() {
        fs::read_link(from).and_then(|target| std::os::unix::fs::symlink(target, &to)).with_context(cannot_copy)?;
    }
    Ok(())
}

/// The first of `notes.txt`, `notes-2.txt` and so on that `from` can go to. `None` if one of them has it already.
fn vacancy(from: &Path, to: &Path) -> Option<PathBuf> {
    let is_folder = |path: &Path| fs::symlink_metadata(path).is_ok_and(|it| it.is_dir());
    let mut candidate = to.to_owned();
    for number in 2.. {
        if candidate.symlink_metadata().is_err() || is_folder(from) && is_folder(&candidate) {
            break;
        } else if hash_of(&candidate).is_some_and(|there| Some(there) == hash_of(from)) {
            return None;
        }
        let mut name = to.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        candidate = to.with_file_name(name).with_added_extension(to.extension().unwrap_or_default());
    }
    Some(candidate)
}
