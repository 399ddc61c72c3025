//! The command without a name: it reads one module and writes what fuzzing, replay or shrinking makes of it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::validate::{self, Validator};
use super::{Console, fuzz, render_red, replay, shrink};
use crate::host::formats::{Input, VariantFiles};

#[derive(clap::Args)]
pub(super) struct Rewrite {
    /// The SPIR-V module to start from
    #[arg(value_name = "IN.spv", required = true)]
    input: Option<PathBuf>,
    /// The module to write; its steps go beside it, as .transformations and .transformations_json
    #[arg(short, long, value_name = "OUT.spv", required = true)]
    output: Option<PathBuf>,
    /// Facts about the input, in protobuf JSON [default: IN.facts, if it exists]
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    /// Allow an output to replace an input
    #[arg(long)]
    force: bool,
    /// Variants made, or tests run, at a time [default: one per core with --count, 1 with --shrink]
    #[arg(short, long, value_name = "J")]
    jobs: Option<NonZeroUsize>,
    /// Do not fuzz: make a fragment shader write red, with its own code behind a condition that is never true
    #[arg(long, conflicts_with_all = ["replay", "shrink", "count"])]
    force_render_red: bool,
    #[command(flatten)]
    fuzz: fuzz::Flags,
    #[command(flatten)]
    replay: replay::Flags,
    #[command(flatten)]
    shrink: shrink::Flags,
    #[command(flatten)]
    validate: validate::Flags,
}

impl Rewrite {
    pub(super) fn run(self, console: Console) -> Result<()> {
        let (input, output) = self.input.zip(self.output).expect("clap requires both");
        let input = console.load(&input, self.facts.as_deref())?;
        let validator = Validator::new(self.validate, &input, console)?;
        let job = Job { input, output, force: self.force, jobs: self.jobs, validator, console };
        if self.force_render_red {
            render_red::run(&job)
        } else if let Some(sequence) = &self.replay.replay {
            replay::run(&job, sequence, &self.replay)
        } else if let Some(sequence) = &self.shrink.shrink {
            shrink::run(&job, sequence, &self.shrink, self.replay.replay_validation)
        } else {
            fuzz::run(&job, self.fuzz)
        }
    }
}

/// What every mode of the command works with.
pub(super) struct Job {
    pub(super) input: Input,
    pub(super) output: PathBuf,
    force: bool,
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
