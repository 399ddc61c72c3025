//! The flags that say what to test.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use super::values::{self, CommandLine};
use crate::cli::console::Console;
use crate::host::{programs, validator};
use crate::hunt::target::{self, Check, OUTPUT, Options, PRESETS, Spec};
use crate::hunt::triage::Watched;

// The command that takes these declares the group `targets`.
#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Targets")]
pub(in crate::cli) struct Flags {
    /// A command to test: {} is the module's path, and {out} a path for SPIR-V that it writes
    #[arg(long, value_name = "COMMAND", value_parser = values::compiler, group = "targets")]
    compiler: Vec<CommandLine>,
    /// A compiler to test that needs no command
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(PRESETS), group = "targets")]
    preset: Vec<String>,
    /// A compiler to test, described in TOML
    #[arg(long, value_name = "FILE.toml", group = "targets")]
    target: Vec<PathBuf>,
    /// Test Vulkan drivers: each must give a result that the reference allows
    #[arg(long, group = "targets")]
    vulkan: bool,
    /// A Vulkan device, counted from 0 in the order of `vulkaninfo --summary`; each is a target [default: 0]
    #[arg(long, value_name = "N")]
    device: Vec<usize>,
    /// Put this before the process that loads the driver; each gives targets of its own
    #[arg(long, value_name = "COMMAND", value_parser = values::command_line)]
    launcher: Vec<CommandLine>,
}

impl Flags {
    pub(in crate::cli) fn specs(&self, console: Console) -> Result<Vec<Spec>> {
        let names_a_driver = !self.device.is_empty() || !self.launcher.is_empty();
        if names_a_driver && !self.vulkan {
            console.warn("no driver is tested, since --device and --launcher need --vulkan");
        }
        let mut specs: Vec<Spec> = self.compiler.iter().map(|command| Spec::Command(command.0.clone())).collect();
        specs.extend(self.preset.iter().cloned().map(Spec::Preset));
        specs.extend(self.target.iter().map(|path| Spec::read(path)).collect::<Result<Vec<_>>>()?);
        if self.vulkan {
            let launchers = self.launcher.iter().map(|command| command.0.clone());
            for launcher in launchers.chain(self.launcher.is_empty().then(Vec::new)) {
                let devices = self.device.iter().copied().chain(self.device.is_empty().then_some(0));
                specs.extend(devices.map(|device| Spec::Driver { device, launcher: launcher.clone() }));
            }
        }
        Ok(specs)
    }

    /// Those that choose drivers, as a campaign's plan spells them.
    pub(in crate::cli) fn driver_flags(&self) -> impl Iterator<Item = String> {
        let devices = self.device.iter().filter(|_| self.device != [0]).map(|device| format!("--device {device}"));
        devices.chain(self.launcher.iter().map(|command| format!("--launcher {}", target::quote(&command.0))))
    }
}

/// Fails before any work if a target cannot be run or judged. `check` is the user's own choice.
pub(in crate::cli) fn open(
    specs: &[Spec],
    options: &Options,
    check: Option<Check>,
    console: Console,
) -> Result<Vec<Watched>> {
    let targets = target::open_all(specs, options)?;
    if check.is_some_and(|check| check != Check::None) && !targets.iter().any(|target| target.writes_spirv()) {
        values::wrong_usage(format_args!(
            "--check-output needs a compiler command with {OUTPUT} for the SPIR-V that it writes"
        ));
    }
    if !targets.is_empty() && !programs::is_installed("spirv-val") {
        console.warn(validator::MISSING);
    }
    Ok(targets.into_iter().map(|target| Watched::new(target, options.timeout)).collect())
}
