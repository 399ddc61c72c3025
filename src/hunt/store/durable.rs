//! Writes that a power cut cannot undo: contents reach the disk before a name leads to them, and then the name does.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Writes a file that nothing relies on yet.
pub(super) fn create(path: &Path, mut contents: impl Read) -> Result<()> {
    let mut write = || {
        let mut file = File::create(path)?;
        io::copy(&mut contents, &mut file)?;
        sync(&file)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A reader, a full disk or a power cut finds the old contents or the new. One process at a time may write to `path`.
pub(super) fn replace(path: &Path, contents: impl Read) -> Result<()> {
    let staged = hidden_beside(path, "new");
    create(&staged, contents).and_then(|()| rename(&staged, path)).inspect_err(|_| _ = fs::remove_file(&staged))
}

pub(super) fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).with_context(|| format!("cannot write {}", to.display()))?;
    sync_folder(parent(to))
}

pub(super) fn create_folder(path: &Path) -> Result<()> {
    let missing: Vec<&Path> = path.ancestors().take_while(|it| !it.as_os_str().is_empty() && !it.exists()).collect();
    crate::host::files::create_folder(path)?;
    missing.into_iter().try_for_each(|folder| sync_folder(parent(folder)))
}

pub(super) fn sync_folder(path: &Path) -> Result<()> {
    // Windows cannot open a folder as a file, and nobody can open one that they may only write to.
    let Ok(folder) = File::open(path) else { return Ok(()) };
    sync(&folder).with_context(|| format!("cannot write {}", path.display()))
}

/// Some file systems cannot do this, and say so.
fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        outcome => outcome,
    }
}

/// A name for a stage in the replacement of `path`.
pub(super) fn hidden_beside(path: &Path, stage: &str) -> PathBuf {
    let mut name = std::ffi::OsString::from(format!(".spirv-fuzz-{stage}-"));
    name.push(path.file_name().unwrap_or_default());
    path.with_file_name(name)
}

/// The name that [`hidden_beside`] made `hidden` of, if it did so for this stage.
pub(super) fn revealed(hidden: &Path, stage: &str) -> Option<PathBuf> {
    Some(hidden.with_file_name(hidden.file_name()?.to_str()?.strip_prefix(&format!(".spirv-fuzz-{stage}-"))?))
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
