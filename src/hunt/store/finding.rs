//! Reads the folders of findings.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::names::{FINDING_FILES, FINDINGS, FORMS, RECORD, STATE};
use super::record::Record;
use super::{format1, json};
use crate::host::files;

/// As far as `NIGHTS/CAMPAIGN/findings/NAME`.
const SEARCH_DEPTH: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub path: PathBuf,
    pub record: Record,
    /// Its name in release 0.1, if that made it. Such a finding may have a vaguer signature than it would get today.
    pub former_name: Option<String>,
    /// The other forms in which its bug shows, each once. They have none of their own.
    pub forms: Vec<Finding>,
    /// A hash of each file as it was written. Empty for a finding of release 0.1.
    pub(super) hashes: BTreeMap<String, String>,
}

/// `finding.json`
#[derive(Serialize, Deserialize)]
pub(super) struct RecordFile {
    #[serde(flatten)]
    pub record: Record,
    pub files: BTreeMap<String, String>,
}

/// A folder whose `finding.json` cannot be read.
#[derive(Clone, Debug)]
pub(crate) struct Damaged {
    pub path: PathBuf,
    pub reason: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    /// Most important first.
    pub whole: Vec<Finding>,
    pub damaged: Vec<Damaged>,
}

impl Finding {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let file = json::read(&path.join(RECORD))?;
        let parse = || -> Result<_> {
            if file.format == 1 {
                let (record, name) = format1::record(&file.text, path)?;
                return Ok((record, Some(name), BTreeMap::new()));
            }
            let RecordFile { record, files } = serde_json::from_str(&file.text)?;
            let is_safe = record.target.slug.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
            ensure!(is_safe, "the target's slug cannot be part of a folder's name");
            Ok((record, None, files))
        };
        let (record, former_name, hashes) =
            parse().with_context(|| format!("cannot read {}", path.join(RECORD).display()))?;
        // Merging can put a finding that has forms among those of another.
        let mut forms = BTreeMap::new();
        for mut form in folders_in(&path.join(FORMS)).filter_map(|path| Self::read(&path).ok()) {
            for form in std::mem::take(&mut form.forms).into_iter().chain([form]) {
                forms.insert(form.record.name(), form);
            }
        }
        forms.remove(&record.name());
        Ok(Self { path: path.to_owned(), record, former_name, forms: forms.into_values().collect(), hashes })
    }

    /// Itself, and then the others.
    pub(crate) fn all_forms(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.forms)
    }

    /// Whether some form of the one is a form of the other.
    pub(crate) fn has_a_form_of(&self, other: &Self) -> bool {
        self.all_forms().any(|ours| {
            other.all_forms().any(|theirs| {
                (&ours.record.bug, &ours.record.target.name) == (&theirs.record.bug, &theirs.record.target.name)
            })
        })
    }

    /// What its folder is called now.
    pub(crate) fn folder_name(&self) -> String {
        folder_name(&self.path)
    }

    /// Whether spirv-fuzz wrote a file of this name here.
    pub(super) fn is_own(&self, name: &str) -> bool {
        name == RECORD || self.hashes.contains_key(name) || self.hashes.is_empty() && FINDING_FILES.contains(&name)
    }

    /// Whether it has this file. Folders are passed around, so neither a name nor a link may lead out of one.
    pub(crate) fn has(&self, name: &str) -> bool {
        Path::new(name).file_name() == Some(name.as_ref())
            && fs::symlink_metadata(self.path.join(name)).is_ok_and(|it| it.is_file())
    }

    /// `None` if it lacks the file, or that cannot be read.
    pub(crate) fn file(&self, name: &str) -> Option<Vec<u8>> {
        self.has(name).then(|| files::read(&self.path.join(name)).ok())?
    }
}

impl Damaged {
    pub(crate) fn folder_name(&self) -> String {
        folder_name(&self.path)
    }
}

impl std::fmt::Display for Damaged {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} is damaged: {}", self.path.join(RECORD).display(), self.reason)
    }
}

fn folder_name(path: &Path) -> String {
    // `.` has no name of its own.
    let name = path.file_name().map(Into::into).or_else(|| Some(path.canonicalize().ok()?.file_name()?.to_owned()));
    name.unwrap_or_default().to_string_lossy().into_owned()
}

impl Findings {
    /// Those in a folder that a user names: a finding, a campaign, or a folder of either, which may be empty.
    pub(crate) fn search(folder: &Path) -> Result<Self> {
        let mut entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
        let mut found = Self::default();
        let has_campaign = found.gather(folder, SEARCH_DEPTH)?;
        let is_empty = entries.all(|entry| entry.is_ok_and(|entry| is_hidden(&entry.path())));
        ensure!(
            has_campaign || is_empty || !found.whole.is_empty() || !found.damaged.is_empty(),
            "{} holds no campaign and no finding",
            folder.display()
        );
        Ok(found.sorted())
    }

    pub(super) fn of_campaign(campaign: &Path) -> Result<Self> {
        let mut found = Self::default();
        if campaign.join(FINDINGS).exists() {
            found.gather(&campaign.join(FINDINGS), 1)?;
        }
        Ok(found.sorted())
    }

    /// Returns whether it came across a campaign.
    fn gather(&mut self, folder: &Path, depth: usize) -> Result<bool> {
        if folder.join(RECORD).symlink_metadata().is_ok() {
            match Finding::read(folder) {
                Ok(finding) => self.whole.push(finding),
                Err(error) => {
                    self.damaged.push(Damaged { path: folder.into(), reason: error.root_cause().to_string() })
                }
            }
            return Ok(false);
        }
        let mut has_campaign = folder.join(STATE).exists();
        if depth > 0 {
            for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
                let path = entry?.path();
                if path.is_dir() && !is_hidden(&path) {
                    has_campaign |= self.gather(&path, depth - 1)?;
                }
            }
        }
        Ok(has_campaign)
    }

    fn sorted(mut self) -> Self {
        self.whole.sort_by(|a, b| (a.record.bug.class, &a.path).cmp(&(b.record.bug.class, &b.path)));
        self.damaged.sort_by(|a, b| a.path.cmp(&b.path));
        self
    }
}

/// In order, and following no link.
fn folders_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = walkdir::WalkDir::new(folder).follow_root_links(false).min_depth(1).max_depth(1).sort_by_file_name();
    let folders = walk.into_iter().flatten().filter(|entry| entry.file_type().is_dir());
    folders.map(walkdir::DirEntry::into_path).filter(|path| !is_hidden(path))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
