//! `merge`: combines campaigns.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::console::{Console, counted};
use crate::old_hunt as hunt;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirv-fuzz merge shards/* -o campaign")]
pub(in crate::cli) struct Merge {
    /// Folders that `hunt` or `merge` made
    #[arg(required = true, value_name = "DIR")]
    campaigns: Vec<PathBuf>,
    /// The folder to write, with each bug once
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Merge {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        let merged = hunt::merge(&self.campaigns, &self.output)?;
        for [first, second] in &merged.overlaps {
            console.warn(format_args!(
                "{} and {} share variants, which are counted twice",
                first.display(),
                second.display()
            ));
        }
        let (variants, findings) = (counted(merged.variants as usize, "variant"), counted(merged.findings, "finding"));
        console.summary(format_args!("{variants}, {findings}; see {}", self.output.join("summary.md").display()));
        Ok(())
    }
}
