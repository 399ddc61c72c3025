//! The tool's own files: modules, their facts and sequences, and how their names relate.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::{files, interrupt};
use crate::api::wire::{self, JsonList};
use crate::fuzz::{Donor, Donors};
use crate::{Error, Facts, Fuzzer, Module, Sequence, proto};

/// A module as loaded from disk.
pub(crate) struct Input {
    pub(crate) path: PathBuf,
    pub(crate) bytes: Vec<u8>,
    /// With the facts added.
    pub(crate) module: Module,
    pub(crate) facts: Facts,
    pub(crate) facts_path: Option<PathBuf>,
    /// A line for each fact that was left out.
    pub(crate) warnings: Vec<String>,
}

impl Input {
    /// Loads a module and its facts: those of `facts`, or else of the `.facts` file beside it, if there is one.
    pub(crate) fn load(path: &Path, facts: Option<&Path>) -> Result<Self> {
        let bytes = files::read(path)?;
        let mut module = Module::from_bytes(&bytes).with_context(|| path.display().to_string())?;
        let beside = || Some(path.with_extension("facts")).filter(|path| path.symlink_metadata().is_ok());
        let facts_path = facts.map(Path::to_owned).or_else(beside);
        let facts = facts_path.as_deref().map(read_facts).transpose()?.unwrap_or_default();
        let mut warnings = Vec::new();
        if let Some(path) = &facts_path {
            let refused = module.add_facts(&facts);
            warnings.extend(refused.iter().map(|error| format!("{}: {error}", path.display())));
        }
        Ok(Self { path: path.to_owned(), bytes, module, facts, facts_path, warnings })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        [Some(self.path.as_path()), self.facts_path.as_deref()].into_iter().flatten()
    }
}

pub(crate) fn read_facts(path: &Path) -> Result<Facts> {
    files::with_text(path, Facts::from_json)?.with_context(|| path.display().to_string())
}

/// Reads JSON if the name ends in `json`, and binary otherwise.
pub(crate) fn read_sequence(path: &Path) -> Result<Sequence> {
    if path.as_os_str().as_encoded_bytes().to_ascii_lowercase().ends_with(b"json") {
        return files::with_text(path, Sequence::from_json)?.with_context(|| path.display().to_string());
    }
    Sequence::from_bytes(&files::read(path)?)
        .map_err(|error| anyhow!("{}: {error} (JSON is read only from a name that ends in json)", path.display()))
}

/// The donors that `source` names, and their paths. It is a folder of modules, one module, or a list with a path on
/// each line.
pub(crate) fn read_donors(source: &Path) -> Result<(Donors, Vec<PathBuf>)> {
    let paths = if source.is_dir() {
        let found = files::modules_in(source)?;
        anyhow::ensure!(!found.is_empty(), "{}: the folder has no .spv file to donate", source.display());
        found
    } else if files::is_named_as_module(source) {
        vec![source.to_owned()]
    } else {
        files::with_text(source, |list| {
            list.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).map(PathBuf::from).collect()
        })?
    };
    let read = |path: &PathBuf| -> Result<Donor> { Ok(Fuzzer::donor(path.display().to_string(), files::read(path)?)?) };
    let donors = paths.iter().map(read).collect::<Result<_>>();
    Ok((Donors::new(donors.with_context(|| format!("bad donor in {}", source.display()))?), paths))
}

/// Where a variant goes: `NAME.spv`, `NAME.transformations` and perhaps `NAME.transformations_json`.
pub(crate) struct VariantFiles {
    module: PathBuf,
    sequence: PathBuf,
    json: Option<PathBuf>,
}

impl VariantFiles {
    pub(crate) fn new(module: PathBuf, with_json: bool) -> Self {
        let json = with_json.then(|| module.with_extension("transformations_json"));
        Self { sequence: module.with_extension("transformations"), json, module }
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        [Some(self.module.as_path()), Some(self.sequence.as_path()), self.json.as_deref()].into_iter().flatten()
    }

    /// An empty record in the forms that these files need.
    pub(crate) fn record(&self) -> Record {
        let json = self.json.as_ref().map(|_| JsonList::default());
        Record { binary: Vec::new(), json, steps: 0 }
    }

    pub(crate) fn write(&self, module: &[u8], record: Record) -> Result<()> {
        let json = record.json.map(JsonList::finish).transpose().map_err(Error::Sequence)?;
        // From here on a request to stop would leave temporary files behind.
        interrupt::watch()?;
        let contents = [Some(module), Some(&record.binary), json.as_deref()];
        files::write_together(&self.paths().zip(contents.into_iter().flatten()).collect::<Vec<_>>())
    }
}

/// A sequence that is encoded as its steps come, so that none has to be kept.
pub(crate) struct Record {
    binary: Vec<u8>,
    json: Option<JsonList>,
    steps: usize,
}

impl Record {
    pub(crate) fn push(&mut self, step: &proto::Transformation) {
        wire::append(step, &mut self.binary);
        self.json.iter_mut().for_each(|json| json.append(step));
        self.steps += 1;
    }

    pub(crate) fn steps(&self) -> usize {
        self.steps
    }
}
