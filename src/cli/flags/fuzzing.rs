//! The flags of every command that fuzzes.

use std::hash::{BuildHasher, RandomState};

use clap::ValueEnum;

use super::values;
use crate::Fuzzer;
use crate::catalogue::OPTIONAL_CAPABILITIES;
use crate::fuzz::{self, Options};
use crate::ir::Capability;

// The flags that decide which steps a seed leads to. A doc comment here would open the help of a command.
#[derive(clap::Args)]
pub(in crate::cli) struct Choices {
    /// Apply about N steps, at most 100000 [default: drawn per seed, at most 2000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=crate::proto::MAX_ENTRIES as i64))]
    steps: Option<u32>,
    /// Run only these passes; `spirv-fuzz passes` lists them
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = pass)]
    passes: Vec<String>,
    /// Never run these passes
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = pass)]
    skip_passes: Vec<String>,
    /// The kinds of step to use; `original` keeps to those that Khronos' spirv-fuzz can replay
    #[arg(long, value_enum, default_value_t = Catalogue::All)]
    catalogue: Catalogue,
    /// Also allow steps that may change how floats round
    #[arg(long)]
    inexact_floats: bool,
    /// Also allow valid steps that change behaviour, for users who only compile
    #[arg(long)]
    allow_behaviour_change: bool,
    /// Let steps declare and use these capabilities although the input does not
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = capability)]
    allow_capability: Vec<Capability>,
    /// Let every seed use every pass, where it would draw a subset
    #[arg(long)]
    enable_all_passes: bool,
    /// How the next pass is chosen
    #[arg(long, value_enum, value_name = "STRATEGY")]
    repeated_pass_strategy: Option<Strategy>,
    /// With `wgsl`, avoid what WGSL cannot express
    #[arg(long, value_enum, value_name = "TARGET", default_value_t = Target::SpirV)]
    fuzzing_target: Target,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Catalogue {
    All,
    Original,
}

#[derive(Clone, Copy, ValueEnum)]
enum Strategy {
    Looped,
    Random,
    Simple,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Target {
    SpirV,
    Wgsl,
}

fn pass(name: &str) -> Result<String, String> {
    Fuzzer::pass(name.trim()).map_err(|error| format!("{error}; `spirv-fuzz passes` lists them"))
}

fn capability(name: &str) -> Result<Capability, String> {
    let names = OPTIONAL_CAPABILITIES.map(|capability| format!("{capability:?}"));
    let found = names.iter().position(|known| known.eq_ignore_ascii_case(name.trim()));
    found.map(|index| OPTIONAL_CAPABILITIES[index]).ok_or_else(|| format!("steps can only add {}", names.join(", ")))
}

impl Choices {
    /// Ends the process if a pass is named that the other flags rule out.
    pub(in crate::cli) fn options(self) -> Options {
        let options = Options {
            steps: self.steps,
            passes: self.passes,
            skip_passes: self.skip_passes,
            original_only: self.catalogue == Catalogue::Original,
            inexact_floats: self.inexact_floats,
            allow_behaviour_change: self.allow_behaviour_change,
            capabilities: self.allow_capability,
            enable_all_passes: self.enable_all_passes,
            strategy: self.repeated_pass_strategy.map(|strategy| match strategy {
                Strategy::Looped => fuzz::Strategy::Looped,
                Strategy::Random => fuzz::Strategy::Random,
                Strategy::Simple => fuzz::Strategy::Simple,
            }),
            wgsl: self.fuzzing_target == Target::Wgsl,
        };
        if let Some(name) = options.passes.iter().find(|name| options.possible_passes().all(|pass| pass.name != *name))
        {
            values::wrong_usage(format_args!(
                "the pass {name} is not in the original catalogue, or needs --allow-behaviour-change"
            ));
        }
        options
    }
}

pub(in crate::cli) fn bad_donor(cause: String) -> anyhow::Error {
    anyhow::anyhow!("bad donor: {cause}")
}

/// A seed that differs from run to run, and is short enough to type.
pub(in crate::cli) fn draw_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}
