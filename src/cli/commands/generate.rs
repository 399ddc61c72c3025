//! `generate`: a folder of programs, each with its inputs.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::Facts;
use crate::cli::batch;
use crate::cli::console::{Console, counted};
use crate::cli::flags::fuzzing::draw_seed;
use crate::cli::flags::generating::Choices;
use crate::cli::flags::validation;
use crate::exec::job::Bytes;
use crate::generate::{self, Feature, Program};
use crate::host::files;
use crate::host::formats::VariantFiles;

#[derive(clap::Args)]
#[command(after_help = feature_list())]
pub(in crate::cli) struct Generate {
    /// The folder for SEED.spv, SEED.inputs and, where a program has uniforms, SEED.facts
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// How many programs
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// The first seed [default: drawn, and printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    choices: Choices,
    /// The environment that must accept the programs: vulkan1.N or spv1.N [default: vulkan1.1]
    #[arg(long, value_name = "ENV", hide_possible_values = true, value_parser = validation::newest_minor_for_vulkan)]
    target_env: Option<u8>,
    /// Programs made at a time [default: one per core]
    #[arg(short, long, value_name = "J")]
    jobs: Option<NonZeroUsize>,
}

fn feature_list() -> String {
    let start = "Example:\n  spirv-fuzz generate -o programs --count 100\n\nFeatures:";
    Feature::ALL.iter().fold(start.to_owned(), |mut list, feature| {
        let _ = write!(list, "\n  {:<23}{}", feature.name(), feature.summary());
        for capability in feature.capabilities() {
            let _ = write!(list, " ({capability:?})");
        }
        list
    })
}

impl Generate {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        let options = self.choices.options(self.target_env);
        let seeds = batch::seeds(self.seed.unwrap_or_else(draw_seed), self.count)?;
        let make =
            |seed| write(&self.output.join(format!("{seed}.spv")), generate::program(seed, &options)).map(|()| 1);
        let count = batch::fill(&self.output, seeds.clone(), "programs", self.jobs, console, make)?;
        let (programs, folder) = (counted(count, "program"), self.output.display());
        console.summary(format_args!("seeds {} to {}: wrote {programs} to {folder}", seeds.start(), seeds.end()));
        Ok(())
    }
}

/// Facts and steps that an earlier module of that name left would be false of this one, and are removed.
fn write(module: &Path, program: Program) -> Result<()> {
    let (inputs_path, facts_path) = (module.with_extension("inputs"), module.with_extension("facts"));
    let (code, inputs) = (Bytes::from_words(&program.words), program.data.to_json());
    let facts = (!program.facts.is_empty()).then(|| Facts(program.facts).to_json()).transpose()?;
    let mut contents = vec![(inputs_path.as_path(), inputs.as_bytes())];
    contents.extend(facts.as_ref().map(|facts| (facts_path.as_path(), facts.as_bytes())));
    contents.push((module, &code.0));
    files::write_together(&contents)?;
    if facts.is_none() && facts_path.is_file() {
        files::remove(&facts_path)?;
    }
    VariantFiles::new(module.to_owned(), false).existing_records().try_for_each(files::remove)
}
