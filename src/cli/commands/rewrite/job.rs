//! What every mode of the command works with.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::validator::Validator;
use crate::cli::console::Console;
use crate::host::formats::{Input, VariantFiles};

pub(super) struct Job {
    pub(super) input: Input,
    pub(super) output: PathBuf,
    pub(super) force: bool,
    pub(super) jobs: Option<NonZeroUsize>,
    pub(super) validator: Validator,
    pub(super) console: Console,
}

impl Job {
    /// The files of a mode that writes one variant, and reads `inputs` besides the module and its facts.
    pub(super) fn output_files(&self, inputs: &[&Path]) -> Result<VariantFiles> {
        let files = VariantFiles::new(self.output.clone(), true);
        ensure!(
            files.paths().skip(1).all(|path| path != self.output),
            "{}: the steps would be written over the module; give -o a name that ends in .spv",
            self.output.display()
        );
        self.protect(inputs, files.paths())?;
        Ok(files)
    }

    /// Refuses an output that is the module, its facts or one of `inputs`, by whatever name.
    pub(super) fn protect(&self, inputs: &[&Path], outputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let inputs = std::cell::LazyCell::new(|| -> Vec<PathBuf> {
            self.input.paths().chain(inputs.iter().copied()).filter_map(|path| path.canonicalize().ok()).collect()
        });
        for output in outputs.into_iter().filter(|output| !self.force && output.as_ref().exists()) {
            if output.as_ref().canonicalize().is_ok_and(|output| inputs.contains(&output)) {
                bail!("{} is an input and would be overwritten; change -o, or pass --force", output.as_ref().display());
            }
        }
        Ok(())
    }
}
