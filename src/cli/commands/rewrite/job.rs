//! What every mode of the command works with.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::validator::Validator;
use crate::cli::console::Console;
use crate::host::files;
use crate::host::formats::{self, Input, VariantFiles};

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
        self.protect_namesakes(inputs, &files)?;
        Ok(files)
    }

    /// `v.1` and `v.2` would both keep their steps in `v.transformations`. Only `v.spv` may take that from another.
    fn protect_namesakes(&self, inputs: &[&Path], files: &VariantFiles) -> Result<()> {
        let Some(record) = files.existing_records().next() else { return Ok(()) };
        let (owns_name, is_rerun) = (files::is_named_as_module(&self.output), formats::starts_as_module(&self.output));
        if owns_name && is_rerun {
            return Ok(());
        }
        // An input may be a variant itself, but not if the steps can be this output's.
        let is_input = self.input_test(inputs);
        let may_own_record = |other: &PathBuf| !((owns_name || is_rerun) && is_input(other));
        if let Some(other) = files.namesakes().into_iter().find(may_own_record) {
            let clash = format!("{} may hold the steps of {}", record.display(), other.display());
            ensure!(
                owns_name || self.force,
                "{clash} and would be overwritten; give -o a name that ends in .spv, or pass --force"
            );
            self.console.warn(format_args!("{clash}, and is overwritten"));
        }
        Ok(())
    }

    /// Writes a module that no steps lead to, and removes those of the variant that it replaces.
    pub(super) fn write_without_steps(&self, module: &[u8]) -> Result<()> {
        let variant = VariantFiles::new(self.output.clone(), true);
        let mut stale: Vec<&Path> = variant.existing_records().collect();
        if !stale.is_empty() && !files::is_named_as_module(&self.output) && !variant.namesakes().is_empty() {
            stale.clear();
        }
        self.protect(&[], stale.iter().copied().chain([self.output.as_path()]))?;
        files::write(&self.output, module)?;
        for record in stale {
            files::remove(record)?;
            self.console.warn(format_args!("removed {}, the steps of an earlier variant", record.display()));
        }
        Ok(())
    }

    /// Says whether a path is the module, its facts or one of `inputs`, by whatever name.
    fn input_test(&self, inputs: &[&Path]) -> impl Fn(&Path) -> bool {
        let inputs = std::cell::LazyCell::new(|| -> Vec<PathBuf> {
            self.input.paths().chain(inputs.iter().copied()).filter_map(|path| path.canonicalize().ok()).collect()
        });
        move |path| path.exists() && path.canonicalize().is_ok_and(|path| inputs.contains(&path))
    }

    /// Refuses an output that is an input.
    pub(super) fn protect(&self, inputs: &[&Path], outputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let is_input = self.input_test(inputs);
        if let Some(output) = outputs.into_iter().find(|output| !self.force && is_input(output.as_ref())) {
            bail!("{} is an input and would be overwritten; change -o, or pass --force", output.as_ref().display());
        }
        Ok(())
    }
}
