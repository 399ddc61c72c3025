//! `explain`: says what a sequence does to a module.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::console::Console;
use crate::explain::explain;
use crate::host::formats;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirv-fuzz explain in.spv small.transformations")]
pub(in crate::cli) struct Explain {
    /// The module that the steps start from
    #[arg(value_name = "IN.spv")]
    input: PathBuf,
    /// The steps: JSON if the name ends in `json`, and binary otherwise
    sequence: PathBuf,
    /// Facts about the input, in protobuf JSON [default: IN.facts, if it exists]
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
}

impl Explain {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        let input = console.load(&self.input, self.facts.as_deref())?;
        console.print(explain(&input.module.0, &formats::read_sequence(&self.sequence)?.0))
    }
}
