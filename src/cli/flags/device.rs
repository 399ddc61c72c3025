//! The flags that choose a Vulkan driver.

use std::time::Duration;

use super::values::{CommandLine, command_line};
use crate::vulkan::RunnerOptions;

#[derive(clap::Args)]
pub(in crate::cli) struct DeviceArgs {
    /// The Vulkan device, counted from 0 in the order of `vulkaninfo --summary`
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: usize,
    /// Put this before the process that loads the driver: a sanitizer, or a wrapper for another machine
    #[arg(long, value_name = "COMMAND", value_parser = command_line)]
    launcher: Option<CommandLine>,
}

impl DeviceArgs {
    pub(in crate::cli) fn is_given(&self) -> bool {
        self.device != 0 || self.launcher.is_some()
    }

    pub(in crate::cli) fn options(&self, timeout: Duration) -> RunnerOptions {
        let launcher = self.launcher.clone().map_or_else(Vec::new, |command| command.0);
        RunnerOptions { device: self.device, launcher, timeout }
    }
}
