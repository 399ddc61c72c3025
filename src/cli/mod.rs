//! The command line: a file per command, and the only layer that prints.

mod console;
mod manual;
mod run;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use console::{ClosedPipe, Console};

/// Rewrites a SPIR-V shader into variants that must behave the same, to find bugs in compilers and drivers
#[derive(Parser)]
#[command(name = "spirv-fuzz", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    console: Console,
}

#[derive(Subcommand)]
enum Command {
    /// Run compute and fragment shaders on Vulkan, and print a hash of what each writes
    Run(run::Run),
    /// Print a shell's completion script
    Completions(manual::Completions),
    /// Print the man page
    Man(manual::Man),
    #[command(name = crate::vulkan::WORKER_COMMAND, hide = true)]
    VulkanWorker { device: usize },
}

/// Runs the process's command line. The status is 0 when done, 1 on failure and 2 on wrong usage.
pub fn main() -> ExitCode {
    let Cli { command, console } = Cli::parse();
    let outcome = match command {
        Command::Completions(command) => command.run(console),
        Command::Man(command) => command.run(console),
        Command::Run(command) => command.run(console),
        Command::VulkanWorker { device } => crate::vulkan::serve(device),
    };
    match outcome {
        Err(error) if !error.is::<ClosedPipe>() => {
            console.error(&error);
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
