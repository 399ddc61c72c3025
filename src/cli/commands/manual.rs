//! `completions` and `man`: the help, for shells and for `man`.

use std::io::Write;

use anyhow::Result;

use crate::cli::console::Console;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  spirv-fuzz completions bash > ~/.local/share/bash-completion/completions/spirv-fuzz"
)]
pub(in crate::cli) struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub(in crate::cli) fn run(self, all: &clap::Command, console: Console) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut public_command(all), env!("CARGO_PKG_NAME"), &mut script);
        console.print(String::from_utf8(script)?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirv-fuzz man | man -l -")]
pub(in crate::cli) struct Man {}

impl Man {
    pub(in crate::cli) fn run(self, all: &clap::Command, console: Console) -> Result<()> {
        let mut page = Vec::new();
        let mut command = public_command(all).disable_help_subcommand(true);
        command.build();
        let man = clap_mangen::Man::new(command.clone());
        man.render_title(&mut page)?;
        man.render_name_section(&mut page)?;
        man.render_synopsis_section(&mut page)?;
        man.render_options_section(&mut page)?;
        man.render_extra_section(&mut page)?;
        // One page holds all the commands, since no other is installed.
        for subcommand in command.get_subcommands() {
            writeln!(page, ".SH \"SPIRV-FUZZ {}\"", subcommand.get_name().to_uppercase())?;
            let (man, mut part) = (clap_mangen::Man::new(subcommand.clone()), Vec::new());
            man.render_description_section(&mut part)?;
            man.render_synopsis_section(&mut part)?;
            man.render_options_section(&mut part)?;
            page.extend(String::from_utf8(part)?.replace("\n.SH ", "\n.SS ").bytes());
        }
        console.print(String::from_utf8(page)?)
    }
}

/// The command line without the commands that only the tool itself calls.
fn public_command(all: &clap::Command) -> clap::Command {
    let outline = clap::Command::new(env!("CARGO_PKG_NAME")).version(env!("CARGO_PKG_VERSION"));
    let outline = outline.about(all.get_about().cloned().unwrap_or_default());
    let outline = outline.after_help(all.get_after_help().cloned().unwrap_or_default());
    let public = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    outline.args(all.get_arguments()).groups(all.get_groups()).subcommands(public).subcommand_negates_reqs(true)
}
