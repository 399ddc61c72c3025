//! The command without a name: it reads one module and writes what fuzzing, replay or shrinking makes of it.

mod compiler;
mod fuzz;
mod job;
mod judge;
mod render_red;
mod replay;
mod shrink;
mod test;
mod validator;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;

use self::job::Job;
use self::validator::Validator;
use crate::cli::console::Console;
use crate::cli::flags::validation;

#[derive(clap::Args)]
pub(in crate::cli) struct Rewrite {
    /// The SPIR-V module to start from
    #[arg(value_name = "IN.spv", required = true)]
    input: Option<PathBuf>,
    /// The module to write; its steps go beside it, as .transformations and .transformations_json
    #[arg(short, long, value_name = "OUT.spv", required = true)]
    output: Option<PathBuf>,
    /// Facts about the input, in protobuf JSON [default: IN.facts, if it exists]
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    /// Allow an output to replace an input, or the steps of another variant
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
    validate: validation::Flags,
}

impl Rewrite {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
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
