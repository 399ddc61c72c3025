//! The tool's own files: modules, their facts and sequences, and how their names relate.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::{files, interrupt};
use crate::api::wire::{self, JsonList};
use crate::fuzz::{Donor, Donors};
use crate::{Error, Facts, Fuzzer, Module, Sequence, proto};

/// The largest sequence in JSON. A long one takes about ten times the bytes of its binary form.
const MAX_JSON_BYTES: usize = 16 * proto::MAX_BYTES;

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
        return files::with_text_of_at_most(path, MAX_JSON_BYTES, Sequence::from_json)?
            .with_context(|| path.display().to_string());
    }
    Sequence::from_bytes(&files::read(path)?)
        .map_err(|error| anyhow!("{}: {error} (JSON is read only from a name that ends in json)", path.display()))
}

/// The donors that `source` names, and their paths. It is a folder of modules, one module, or a list with a path on
/// each line.
pub(crate) fn read_donors(source: &Path) -> Result<(Donors, Vec<PathBuf>)> {
    let paths = if source.is_dir() {
        let found = files::modules_in(source)?;
        ensure!(!found.is_empty(), "{}: the folder has no .spv file to donate", source.display());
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
    /// JSON that is there already is written even without `with_json`, or it would describe an earlier variant.
    pub(crate) fn new(module: PathBuf, with_json: bool) -> Self {
        let json = Some(module.with_extension("transformations_json")).filter(|json| with_json || json.exists());
        Self { sequence: module.with_extension("transformations"), json, module }
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        [Some(self.module.as_path()), Some(self.sequence.as_path()), self.json.as_deref()].into_iter().flatten()
    }

    /// The files of steps that exist already.
    pub(crate) fn existing_records(&self) -> impl Iterator<Item = &Path> {
        self.paths().filter(|&path| path != self.module && path.is_file())
    }

    /// The other modules whose steps would have the same names: `NAME` with any other extension, or none.
    pub(crate) fn namesakes(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(Path::new(".").join(&self.module).parent().unwrap_or(&self.module));
        let paths = entries.into_iter().flatten().flatten().map(|entry| self.module.with_file_name(entry.file_name()));
        let is_namesake = |path: &PathBuf| path.file_stem() == self.module.file_stem() && *path != self.module;
        let mut found: Vec<PathBuf> = paths.filter(|path| is_namesake(path) && starts_as_module(path)).collect();
        found.sort();
        found
    }

    /// An empty record in the forms that these files need.
    pub(crate) fn record(&self) -> EncodedSteps {
        let json = self.json.as_ref().map(|_| JsonList::default());
        EncodedSteps { binary: Vec::new(), json, steps: 0 }
    }

    pub(crate) fn write(&self, module: &[u8], record: EncodedSteps) -> Result<()> {
        let json = record.json.map(JsonList::finish).transpose().map_err(Error::Sequence)?;
        let contents = [Some(module), Some(&record.binary), json.as_deref()];
        let files: Vec<(&Path, &[u8])> = self.paths().zip(contents.into_iter().flatten()).collect();
        for ((path, bytes), limit) in files.iter().zip([proto::MAX_BYTES, proto::MAX_BYTES, MAX_JSON_BYTES]) {
            let (path, mebibytes) = (path.display(), limit >> 20);
            ensure!(bytes.len() <= limit, "cannot write {path}: it would be larger than the limit of {mebibytes} MiB");
        }
        // From here on a request to stop would leave temporary files behind.
        interrupt::watch()?;
        files::write_together(&files)
    }
}

pub(crate) fn starts_as_module(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && [u32::from_le_bytes(magic), u32::from_be_bytes(magic)].contains(&spirv::MAGIC_NUMBER)
}

/// A sequence that is encoded as its steps come, so that none has to be kept.
pub(crate) struct EncodedSteps {
    binary: Vec<u8>,
    json: Option<JsonList>,
    steps: usize,
}

impl EncodedSteps {
    pub(crate) fn push(&mut self, step: &proto::Transformation) {
        wire::append(step, &mut self.binary);
        self.json.iter_mut().for_each(|json| json.append(step));
        self.steps += 1;
    }

    /// The length of the binary form.
    pub(crate) fn bytes(&self) -> usize {
        self.binary.len()
    }

    pub(crate) fn steps(&self) -> usize {
        self.steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_not_be_read_is_not_written() {
        let folder = tempfile::tempdir().unwrap();
        let files = VariantFiles::new(folder.path().join("v.spv"), true);
        let error = files.write(&vec![0; proto::MAX_BYTES + 1], files.record()).unwrap_err();
        assert!(error.to_string().ends_with("v.spv: it would be larger than the limit of 64 MiB"), "{error}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn json_may_be_longer_than_binary() {
        let folder = tempfile::tempdir().unwrap();
        let refusal = |name: &str, length: usize| {
            let path = folder.path().join(name);
            File::create(&path).unwrap().set_len(length as u64).unwrap();
            format!("{:#}", read_sequence(&path).unwrap_err())
        };
        assert!(refusal("steps", proto::MAX_BYTES + 1).ends_with("larger than the limit of 64 MiB"));
        assert!(refusal("steps.json", proto::MAX_BYTES + 1).ends_with("at line 1 column 1"));
        assert!(refusal("steps.json", MAX_JSON_BYTES + 1).ends_with("larger than the limit of 1024 MiB"));
    }
}
