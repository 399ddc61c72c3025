//! Reads files with errors that name them, and writes files whole or not at all.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::{NamedTempFile, TempDir};
use xxhash_rust::xxh3::Xxh3;

use crate::proto::MAX_BYTES;

/// Reads a file of at most [`MAX_BYTES`]. The limit stops a wrong path from filling the memory.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    read_at_most(path, MAX_BYTES)
}

fn read_at_most(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let expected = file.metadata()?.len();
        let too_big = || format!("it is larger than the limit of {} MiB", limit >> 20);
        ensure!(expected <= limit as u64, too_big());
        let mut bytes = Vec::with_capacity(expected as usize);
        // A pipe reports no length.
        ensure!(file.take(limit as u64 + 1).read_to_end(&mut bytes)? <= limit, too_big());
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Lends `reader` the file as UTF-8, or as whatever a byte-order mark announces.
pub(crate) fn with_text<T>(path: &Path, reader: impl FnOnce(&str) -> T) -> Result<T> {
    with_text_of_at_most(path, MAX_BYTES, reader)
}

pub(super) fn with_text_of_at_most<T>(path: &Path, limit: usize, reader: impl FnOnce(&str) -> T) -> Result<T> {
    let bytes = read_at_most(path, limit)?;
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "cannot read {}: it is not {} text", path.display(), encoding.name());
    Ok(reader(&text))
}

pub(crate) fn is_named_as_module(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv"))
}

/// The `.spv` files in `folder` and below it, in order of name. Links to folders are followed. A folder that several
/// paths lead to is searched once, by a path with the fewest links.
pub(crate) fn modules_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut searched) = (Vec::new(), HashSet::new());
    let mut roots = VecDeque::from([folder.to_owned()]);
    while let Some(root) = roots.pop_front() {
        let failed = || format!("cannot read {}", root.display());
        let mut walk = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.with_context(failed)?;
            let is_linked_folder = entry.path_is_symlink() && entry.path().is_dir();
            if is_linked_folder && entry.depth() > 0 {
                roots.push_back(entry.into_path());
            } else if is_linked_folder || entry.file_type().is_dir() {
                if !searched.insert(entry.path().canonicalize().with_context(failed)?) {
                    walk.skip_current_dir();
                }
            } else if is_named_as_module(entry.path()) {
                found.push(entry.into_path());
            }
        }
    }
    found.sort();
    Ok(found)
}

pub(crate) fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create the folder {}", path.display()))
}

pub(crate) fn temporary_folder() -> Result<TempDir> {
    TempDir::with_prefix("spirv-fuzz-").context("cannot create a temporary folder")
}

/// Adds `contents` to a hash, in bounded memory.
pub(crate) fn hash_into(hasher: &mut Xxh3, mut contents: impl Read) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        match contents.read(&mut buffer)? {
            0 => return Ok(()),
            length => hasher.update(&buffer[..length]),
        }
    }
}

/// Fails now if [`write`] would later, as far as that can be known.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    stage(path, &[]).map(drop).with_context(|| format!("cannot write {}", path.display()))
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
}

/// Replaces `path` in one step: a reader, a full disk or a kill finds the old contents or the new.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_together(&[(path, bytes)])
}

/// As [`write`], but replaces none of the files until all of them are on disk.
pub(crate) fn write_together(files: &[(&Path, &[u8])]) -> Result<()> {
    let failed = |path: &Path| format!("cannot write {}", path.display());
    let staged: Result<Vec<_>> =
        files.iter().map(|&(path, bytes)| stage(path, bytes).with_context(|| failed(path))).collect();
    for (file, target) in staged? {
        file.persist(&target).map_err(|error| error.error).with_context(|| failed(&target))?;
    }
    Ok(())
}

/// Writes a temporary file beside the one that `path` leads to, and returns both.
fn stage(path: &Path, bytes: &[u8]) -> Result<(NamedTempFile, PathBuf)> {
    let (target, existing) = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => (path.to_owned(), None),
        Ok(found) if found.is_symlink() => (fs::canonicalize(path)?, Some(fs::metadata(path)?)),
        found => (path.to_owned(), Some(found?)),
    };
    if let Some(existing) = &existing {
        ensure!(!existing.is_dir(), "it is a folder");
        ensure!(existing.is_file(), "it is not a regular file");
        ensure!(!existing.permissions().readonly(), "it is read-only");
    }
    // Opened here, so that the file gets the usual permissions and errors do not mention its temporary name.
    let mut file = tempfile::Builder::new()
        .prefix(".spirv-fuzz-")
        .make_in(target.parent().context("it is a folder")?, |name| File::create_new(name))?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    Ok((file, target))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_failure_leaves_every_file_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        let (kept, impossible) = (folder.path().join("kept"), folder.path().join("missing/file"));
        write(&kept, b"old").unwrap();
        let error = write_together(&[(&kept, b"new"), (&impossible, b"new")]).unwrap_err();
        assert_eq!(error.to_string(), format!("cannot write {}", impossible.display()));
        assert_eq!(read(&kept).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_byte_order_mark_is_not_part_of_the_text() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("text");
        for saved in [&b"\xEF\xBB\xBF{}"[..], b"\xFF\xFE{\0}\0", b"{}"] {
            write(&path, saved).unwrap();
            assert_eq!(with_text(&path, str::to_owned).unwrap(), "{}");
        }
        write(&path, b"caf\xE9").unwrap();
        assert!(with_text(&path, str::to_owned).unwrap_err().to_string().ends_with("it is not UTF-8 text"));
    }

    #[cfg(unix)]
    #[test]
    fn linked_folders_are_searched_once_even_in_a_circle() {
        let top = tempfile::tempdir().unwrap();
        let path = |name: &str| top.path().join(name);
        for module in ["in/m.spv", "in/real/r.spv", "far/deep/f.spv"] {
            create_folder(path(module).parent().unwrap()).unwrap();
            write(&path(module), b"").unwrap();
        }
        for (link, target) in [
            ("in/alias", "in/real"),
            ("in/linked", "far"),
            ("in/twice", "far/deep"),
            ("far/deep/back", "in"),
            ("in/dangling", "nowhere"),
            ("in/itself", "in/itself"),
            ("root", "in"),
        ] {
            std::os::unix::fs::symlink(path(target), path(link)).unwrap();
        }
        for root in ["in", "root"] {
            let expected = ["linked/deep/f.spv", "m.spv", "real/r.spv"].map(|name| path(root).join(name));
            assert_eq!(modules_in(&path(root)).unwrap(), expected);
        }
    }

    #[cfg(unix)]
    #[test]
    fn writes_through_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        write(&file, b"old").unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        write(&link, b"new").unwrap();
        assert_eq!(read(&file).unwrap(), b"new");
    }
}
