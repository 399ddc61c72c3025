//! Fuzzing: one variant, or a folder of them.

use std::ops::{ControlFlow, RangeInclusive};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::job::Job;
use crate::cli::batch;
use crate::cli::console::counted;
use crate::cli::flags::fuzzing::{Choices, bad_donor, draw_seed};
use crate::fuzz::{self, Donors, Options};
use crate::host::formats::{self, EncodedSteps, VariantFiles};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Fuzzing")]
pub(super) struct Flags {
    /// The seed, or with --count the first one [default: drawn, and printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Make N variants, as SEED.spv and SEED.transformations in the folder that -o names
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    #[arg(conflicts_with_all = ["replay", "shrink"])]
    count: Option<u64>,
    /// With --count, also write SEED.transformations_json
    #[arg(long)]
    json: bool,
    /// Modules to copy functions from: a folder, or a file with a path on each line [default: the input]
    #[arg(long, value_name = "LIST|DIR", conflicts_with_all = ["replay", "shrink"])]
    donors: Option<PathBuf>,
    /// Validate the module after every pass
    #[arg(long)]
    fuzzer_pass_validation: bool,
    #[command(flatten)]
    choices: Choices,
}

pub(super) fn run(job: &Job, flags: Flags) -> Result<()> {
    let options = flags.choices.options();
    let (donors, donor_paths) = match &flags.donors {
        Some(source) => formats::read_donors(source)?,
        None => (Donors::only(&job.input.bytes), Vec::new()),
    };
    let inputs: Vec<&Path> = donor_paths.iter().chain(&flags.donors).map(PathBuf::as_path).collect();
    if flags.fuzzer_pass_validation {
        job.validator.check_input(&job.input)?;
    }
    let run = Run { job, donors, options, validate: flags.fuzzer_pass_validation };
    let seed = flags.seed.unwrap_or_else(draw_seed);
    match flags.count {
        None => run.single(seed, &job.output_files(&inputs)?),
        Some(count) => {
            let seeds = batch::seeds(seed, count)?;
            let batch = Batch { folder: &job.output, seeds, json: flags.json };
            job.protect(&inputs, batch.existing_files())?;
            run.batch(&batch)
        }
    }
}

struct Batch<'a> {
    folder: &'a Path,
    seeds: RangeInclusive<u64>,
    json: bool,
}

impl Batch<'_> {
    fn files(&self, seed: u64) -> VariantFiles {
        VariantFiles::new(self.folder.join(format!("{seed}.spv")), self.json)
    }

    /// The files that the batch would replace. It lists the folder, since there may be far more seeds than files.
    fn existing_files(&self) -> impl Iterator<Item = PathBuf> {
        self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).filter(|path| {
            let seed = path.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
            seed.is_some_and(|seed| self.seeds.contains(&seed) && self.files(seed).paths().any(|ours| ours == path))
        })
    }
}

struct Run<'a> {
    job: &'a Job,
    donors: Donors,
    options: Options,
    validate: bool,
}

impl Run<'_> {
    fn single(&self, seed: u64, files: &VariantFiles) -> Result<()> {
        let (module, record) = self.variant(seed, files)?;
        self.donors.check_used().map_err(bad_donor)?;
        let steps = counted(record.steps(), "step");
        files.write(&module, record)?;
        self.summarise(format_args!("seed {seed}: applied {steps}, wrote {}", self.job.output.display()));
        Ok(())
    }

    fn batch(&self, batch: &Batch) -> Result<()> {
        let (first, last) = batch.seeds.clone().into_inner();
        let (count, folder) = (last - first + 1, batch.folder.display());
        self.donors.check_all().map_err(bad_donor)?;
        let steps =
            batch::fill(batch.folder, batch.seeds.clone(), "variants", self.job.jobs, self.job.console, |seed| {
                let files = batch.files(seed);
                let (module, record) = self.variant(seed, &files)?;
                let steps = record.steps();
                files.write(&module, record).map(|()| steps)
            })?;
        let (steps, variants) = (counted(steps, "step"), counted(count as usize, "variant"));
        self.summarise(format_args!("seeds {first} to {last}: applied {steps}, wrote {variants} to {folder}"));
        Ok(())
    }

    fn summarise(&self, line: std::fmt::Arguments) {
        let caveat = if self.options.allow_behaviour_change { "; behaviour may differ from the input's" } else { "" };
        self.job.console.summary(format_args!("{line}{caveat}"));
    }

    fn variant(&self, seed: u64, files: &VariantFiles) -> Result<(Vec<u8>, EncodedSteps)> {
        let input = &self.job.input;
        let (mut record, mut verdict) = (files.record(), Ok(()));
        let on_step = |step| {
            record.push(&step);
            record.bytes()
        };
        let module = fuzz::stream(&input.module.0, &self.donors, &self.options, seed, on_step, |pass, module| {
            if self.validate {
                let blame = || format!("{}: seed {seed}: after the pass {pass}", input.path.display());
                verdict = self.job.validator.check(&module.to_bytes()).with_context(blame);
            }
            if verdict.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        verdict.map(|()| (module.to_bytes(), record))
    }
}
