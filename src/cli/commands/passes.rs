//! `passes`: lists what `--passes` and `--skip-passes` can name.

use anyhow::Result;

use crate::catalogue;
use crate::cli::console::Console;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirv-fuzz passes | grep dead")]
pub(in crate::cli) struct Passes {}

impl Passes {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        let mut passes: Vec<_> = catalogue::passes().collect();
        passes.sort_by_key(|pass| pass.name);
        let width = passes.iter().map(|pass| pass.name.len()).max().unwrap_or(0);
        console.print(passes.iter().map(|pass| format!("{:width$}  {}\n", pass.name, pass.about)).collect::<String>())
    }
}
