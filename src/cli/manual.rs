//! `completions` and `man`: the help, for shells and for `man`.

use anyhow::Result;
use clap::CommandFactory;

use super::{Cli, Console};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  spirv-fuzz completions bash > ~/.local/share/bash-completion/completions/spirv-fuzz"
)]
pub(super) struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(self, console: Console) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
        console.print(String::from_utf8(script)?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirv-fuzz man | man -l -")]
pub(super) struct Man {}

impl Man {
    pub(super) fn run(self, console: Console) -> Result<()> {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command()).render(&mut page)?;
        console.print(String::from_utf8(page)?)
    }
}
