//! The command line: a file per command, and the only layer that prints.

mod batch;
mod commands;
mod console;
mod flags;
mod script;
mod single;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{explain, generate, hunt, manual, merge, passes, preset, recheck, reduce, report, rewrite, run};
use console::{ClosedPipe, Console};

const USAGE: &str = "\
spirv-fuzz IN.spv -o OUT.spv [OPTIONS]
       spirv-fuzz IN.spv -o DIR --count N [OPTIONS]
       spirv-fuzz IN.spv -o OUT.spv --replay SEQUENCE [OPTIONS]
       spirv-fuzz IN.spv -o OUT.spv --shrink SEQUENCE [OPTIONS] -- TEST [ARGS...]
       spirv-fuzz IN.spv -o OUT.spv --shrink SEQUENCE --compiler 'COMMAND {}' [OPTIONS]
       spirv-fuzz COMMAND ...";

const EXAMPLES: &str = "\
Examples:
  spirv-fuzz hunt --generate --preset spirv-opt --duration 10m -o campaign
  spirv-fuzz in.spv -o out.spv --seed 7 --donors shaders/
  spirv-fuzz in.spv -o variants --count 1000
  spirv-fuzz in.spv -o again.spv --replay out.transformations
  spirv-fuzz in.spv -o small.spv --shrink out.transformations -- ./shows-the-bug.sh
  spirv-fuzz explain in.spv small.transformations";

/// Finds miscompilations and crashes in SPIR-V compilers and GPU drivers, with generated programs and rewritten shaders
#[derive(Parser)]
#[command(name = "spirv-fuzz", version, override_usage = USAGE, after_help = EXAMPLES)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(arg_required_else_help = true, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    rewrite: rewrite::Rewrite,
}

// Only the command that is called has its flags built, since starting is a large part of a short run.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Say what each step of a sequence does, and show how the module changes
    Explain(explain::Explain),
    /// List the passes
    Passes(passes::Passes),
    /// Run shaders on Vulkan or on the reference interpreter, and print a hash of what each writes
    Run(run::Run),
    /// Put programs to compilers or Vulkan drivers, and write a reduced report for each bug
    Hunt(Box<hunt::Hunt>),
    /// Write shaders that have one right result, each with inputs at the boundaries
    Generate(generate::Generate),
    /// Cut a module down to the few instructions that show a bug
    Reduce(Box<reduce::Reduce>),
    /// Run stored findings again, and say which are fixed
    Recheck(recheck::Recheck),
    /// Combine the folders of several campaigns, such as shards
    Merge(merge::Merge),
    /// Print a built-in target as TOML, to start a file for --target from
    Preset(preset::Preset),
    /// Write a campaign's summary and its page for a browser again
    Report(report::Report),
    /// Print a shell's completion script
    Completions(manual::Completions),
    /// Print the man page
    Man(manual::Man),
    #[command(name = crate::vulkan::WORKER_COMMAND, hide = true)]
    VulkanWorker {
        device: usize,
        #[arg(long)]
        known_answer: bool,
    },
    #[command(name = crate::hunt::diagnose::hang_probe::COMMAND, hide = true)]
    HangProbe { milliseconds: u64, log: std::path::PathBuf, command: Vec<std::ffi::OsString> },
}

impl Command {
    fn run(self, console: Console) -> anyhow::Result<()> {
        match self {
            Command::Explain(command) => command.run(console),
            Command::Passes(command) => command.run(console),
            Command::Completions(command) => command.run(&Cli::command(), console),
            Command::Man(command) => command.run(&Cli::command(), console),
            Command::Run(command) => command.run(console),
            Command::Generate(command) => command.run(console),
            Command::Hunt(command) => command.run(console),
            Command::Reduce(command) => command.run(console),
            Command::Recheck(command) => command.run(console),
            Command::Merge(command) => command.run(console),
            Command::Report(command) => command.run(console),
            Command::Preset(command) => command.run(console),
            Command::HangProbe { milliseconds, log, command } => {
                crate::hunt::diagnose::hang_probe::serve(milliseconds, &log, &command)
            }
            Command::VulkanWorker { device, known_answer } => crate::vulkan::serve(device, known_answer),
        }
    }
}

/// Runs the process's command line. The status is 0 when done, 1 on failure and 2 on wrong usage.
pub fn main() -> ExitCode {
    let Cli { command, console, rewrite } = Cli::parse();
    let outcome = match command {
        Some(command) => command.run(console),
        None => rewrite.run(console),
    };
    match outcome {
        Err(error) if !error.is::<ClosedPipe>() => {
            console.error(&error);
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
