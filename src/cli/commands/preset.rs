//! `preset`: prints a built-in target, to start a file for `--target` from.

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;

use crate::cli::console::Console;
use crate::hunt::target::{PRESETS, preset_text};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirv-fuzz preset spirv-opt > my-optimiser.toml")]
pub(in crate::cli) struct Preset {
    /// The preset to print [default: list their names]
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(PRESETS))]
    name: Option<String>,
}

impl Preset {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        match self.name {
            Some(name) => console.print(preset_text(&name).context("there is no such preset")?),
            None => console.print(PRESETS.join("\n") + "\n"),
        }
    }
}
