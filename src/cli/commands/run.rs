//! `run`: executes shaders on Vulkan or on the reference interpreter, and prints a hash of what each wrote.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use crate::Module;
use crate::cli::console::{Console, counted};
use crate::cli::flags::device::DeviceArgs;
use crate::cli::flags::values::seconds;
use crate::exec::{self, Ending, Executor, Inputs, Listing, Results};
use crate::host::{files, interrupt};
use crate::reference::{DEFAULT_FUEL, Reference};
use crate::vulkan::Runner;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  spirv-fuzz run shader.spv variant.spv
  spirv-fuzz run shader.spv --reference")]
pub(in crate::cli) struct Run {
    /// Compute or fragment shaders. All get the same inputs, so a variant must give its input's hash
    #[arg(required = true, value_name = "MODULE.spv")]
    modules: Vec<PathBuf>,
    /// Use the reference interpreter, not a driver. It prints the hash that every driver must give, or `undefined`,
    /// `inexact` or `timeout`
    #[arg(long, conflicts_with_all = ["device", "launcher", "compile_only"])]
    reference: bool,
    /// How much work the reference may do for a module. A simple instruction costs 1
    #[arg(long, value_name = "N", requires = "reference", default_value_t = DEFAULT_FUEL)]
    fuel: u64,
    /// Have the driver compile each module, of any stage, and execute nothing. It prints `compiled`
    #[arg(long, conflicts_with_all = ["png", "words"])]
    compile_only: bool,
    /// The values of uniforms [default: the first module's .facts file]
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    /// Buffers, push constants, specialization constants and workgroups [default: the first module's .inputs file]
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// Save the first module's picture
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// List each word that a module wrote. The reference gives its value, its range, or why it has neither
    #[arg(long)]
    words: bool,
    /// How long a driver may take to compile and run a module
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Run {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        let inputs = self.inputs(console)?;
        // The interpreter starts no process, so a signal may simply end it.
        let mut runner = (!self.reference).then(|| Runner::new(self.device.options(self.timeout)));
        runner.iter().try_for_each(|_| interrupt::watch())?;
        let progress = console.progress(Some(self.modules.len() as u64));
        let mut errors = 0;
        for (index, path) in self.modules.iter().enumerate() {
            let ending = match files::read(path).and_then(|bytes| parse(path, &bytes)) {
                Ok(module) => Ok(self.ending(&module, &inputs, runner.as_mut())?),
                Err(error) => Err(error),
            };
            let png = self.png.as_deref().filter(|_| index == 0);
            let listing = match &ending {
                Ok(Ending::Finished(results)) if self.words => Listing(results).to_string(),
                _ => String::new(),
            };
            progress.suspend(|| match ending.and_then(|ending| verdict(path, ending, png, console)) {
                Ok(verdict) => console.print(format!("{} {verdict}\n{listing}", path.display())),
                Err(error) if self.modules.len() == 1 => Err(error),
                Err(error) => {
                    console.error(&error);
                    errors += 1;
                    Ok(())
                }
            })?;
            progress.inc(1);
        }
        drop(progress);
        let all = counted(self.modules.len(), "module");
        ensure!(errors == 0, "{errors} of {all} gave no result");
        let executor =
            runner.as_mut().map_or(Ok("the reference interpreter"), |it| it.device().map(|it| &*it.description))?;
        console.summary(format!("{} {all} on {executor}", if self.compile_only { "compiled" } else { "ran" }));
        Ok(())
    }

    fn inputs(&self, console: Console) -> Result<Inputs> {
        let first = console.load(&self.modules[0], self.facts.as_deref())?;
        let loaded = console.load_inputs(&first, self.inputs.as_deref())?;
        if let Some(png) = &self.png {
            let mut inputs = first.paths().chain(self.modules.iter().chain(&loaded.path).map(PathBuf::as_path));
            let is_input = inputs.any(|input| same_file::is_same_file(input, png).unwrap_or(false));
            ensure!(!is_input, "{} is an input and would be overwritten; change --png", png.display());
        }
        Ok(loaded.inputs)
    }

    /// An error is no fault of the module, and ends the command.
    fn ending(&self, module: &Module, inputs: &Inputs, runner: Option<&mut Runner>) -> Result<Ending> {
        let module = module.0.module();
        let with_jobs = |executor: &mut dyn Executor| match exec::prepare(module, inputs) {
            Ok(jobs) => executor.execute(&jobs),
            Err(cause) => Ok(Ending::Unsupported(cause)),
        };
        match runner {
            None => with_jobs(&mut Reference::with_fuel(self.fuel)),
            Some(runner) if self.compile_only => runner.compile(module, inputs, String::new()),
            Some(runner) => match with_jobs(runner)? {
                Ending::Compiled(why) => {
                    Err(anyhow!("cannot run shaders on {}: {why}; use --compile-only", runner.device()?.description))
                }
                ending => Ok(ending),
            },
        }
    }
}

fn parse(path: &Path, bytes: &[u8]) -> Result<Module> {
    Module::from_bytes(bytes).with_context(|| path.display().to_string())
}

/// What follows the path on a module's line. The reason for a word goes to standard error.
fn verdict(path: &Path, ending: Ending, png: Option<&Path>, console: Console) -> Result<String> {
    let (word, reason) = match ending {
        Ending::Finished(results) => {
            png.map_or(Ok(()), |png| save_picture(path, &results, png))?;
            let Some(doubt) = results.doubt() else { return Ok(results.hash().to_string()) };
            ("inexact", doubt)
        }
        Ending::Compiled(_) => return Ok("compiled".into()),
        Ending::Unsupported(cause) => return Err(anyhow!("cannot run {}: {cause}", path.display())),
        Ending::Undefined(undefined) if undefined.is_certain => ("undefined", undefined.reason),
        Ending::Undefined(undefined) => ("undefined", format!("possibly, at {}", undefined.reason)),
        Ending::TimedOut(phase) => ("timeout", format!("it was still {phase}")),
        Ending::Failed { phase, error, output } => ("crash", format!("while {phase}, {error}\n{output}")),
        Ending::DeviceLost { after, output } => {
            let seconds = after.as_secs_f64();
            ("crash", format!("the device was lost after {seconds:.1} s of executing, perhaps to a watchdog\n{output}"))
        }
        Ending::Crashed { phase, status, output } => {
            ("crash", format!("while {phase}, the driver's process ended with {status}\n{output}"))
        }
    };
    console.summary(format!("{}: {reason}", path.display()).trim_end());
    Ok(word.into())
}

fn save_picture(module: &Path, results: &Results, png: &Path) -> Result<()> {
    let picture = results.picture().with_context(|| {
        format!("{} draws no picture: --png needs a float colour output or an RGBA8 storage image", module.display())
    })?;
    files::write(png, &picture.to_png()?)
}
