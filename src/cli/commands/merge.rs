//! `merge`: combines campaigns.

use std::path::PathBuf;

use anyhow::Result;

use super::report::Outputs;
use crate::cli::console::Console;
use crate::hunt::store;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirv-fuzz merge shards/* -o campaign")]
pub(in crate::cli) struct Merge {
    /// Folders that `hunt` or `merge` made
    #[arg(required = true, value_name = "DIR")]
    campaigns: Vec<PathBuf>,
    /// The folder to write, with each bug once
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    reports: Outputs,
}

impl Merge {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        let merged = store::merge(&self.campaigns, &self.output)?;
        for [first, second] in &merged.overlaps {
            console.warn(format_args!(
                "{} and {} share variants, which are counted twice",
                first.display(),
                second.display()
            ));
        }
        merged.damaged.iter().for_each(|damaged| console.warn(format_args!("left out: {damaged}")));
        self.reports.write(&self.output, console)
    }
}
