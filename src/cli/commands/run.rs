//! `run`: executes shaders on Vulkan and prints a hash of what each wrote.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use crate::Module;
use crate::cli::console::{Console, counted};
use crate::cli::flags::device::DeviceArgs;
use crate::cli::flags::values::seconds;
use crate::exec::{self, Ending, Executor, Inputs, Job, Results};
use crate::host::{files, interrupt};
use crate::vulkan::Runner;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirv-fuzz run shader.spv variant.spv")]
pub(in crate::cli) struct Run {
    /// Compute or fragment shaders. All get the same inputs, so a variant must give its input's hash
    #[arg(required = true, value_name = "MODULE.spv")]
    modules: Vec<PathBuf>,
    /// The values of uniforms [default: the first module's .facts file]
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    /// Save the first module's picture
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// How long a module may take to compile and run
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Run {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        let inputs = self.inputs(console)?;
        interrupt::watch()?;
        let mut runner = Runner::new(self.device.options(self.timeout));
        let progress = console.progress(Some(self.modules.len() as u64));
        let mut errors = Vec::new();
        for (index, path) in self.modules.iter().enumerate() {
            let ending = match jobs(path, &inputs) {
                Ok(jobs) => Ok(runner.execute(&jobs)?),
                Err(error) => Err(error),
            };
            let png = self.png.as_deref().filter(|_| index == 0);
            progress.suspend(|| match ending.and_then(|ending| verdict(path, ending, png, console)) {
                Ok(verdict) => console.print(format!("{} {verdict}\n", path.display())),
                Err(error) if self.modules.len() == 1 => Err(error),
                Err(error) => {
                    console.error(&error);
                    errors.push(path);
                    Ok(())
                }
            })?;
            progress.inc(1);
        }
        drop(progress);
        let all = counted(self.modules.len(), "module");
        ensure!(errors.is_empty(), "{} of {all} gave no result", errors.len());
        console.summary(format!("ran {all} on {}", runner.device()?));
        Ok(())
    }

    fn inputs(&self, console: Console) -> Result<Inputs> {
        let first = console.load(&self.modules[0], self.facts.as_deref())?;
        if let Some(png) = &self.png {
            let mut inputs = first.paths().chain(self.modules.iter().map(PathBuf::as_path));
            let is_input = inputs.any(|input| same_file::is_same_file(input, png).unwrap_or(false));
            ensure!(!is_input, "{} is an input and would be overwritten; change --png", png.display());
        }
        Ok(Inputs::new(first.module.0.module(), &first.facts.0, exec::Data::default()))
    }
}

fn jobs(path: &Path, inputs: &Inputs) -> Result<Vec<Job>> {
    let module = Module::from_bytes(&files::read(path)?).with_context(|| path.display().to_string())?;
    exec::prepare(module.0.module(), inputs).map_err(|cause| cannot_run(path, &cause))
}

fn cannot_run(path: &Path, cause: &str) -> anyhow::Error {
    anyhow!("cannot run {}: {cause}", path.display())
}

/// What follows the path on a module's line.
fn verdict(path: &Path, ending: Ending, png: Option<&Path>, console: Console) -> Result<String> {
    let (cause, output) = match ending {
        Ending::Finished(results) => {
            png.map_or(Ok(()), |png| save_picture(path, &results, png))?;
            return Ok(results.hash().to_string());
        }
        Ending::Unsupported(cause) | Ending::Compiled(cause) => return Err(cannot_run(path, &cause)),
        Ending::Undefined(_) => return Ok("undefined".into()),
        Ending::DeviceLost { output, .. } => ("the device was lost".into(), output),
        Ending::TimedOut(_) => return Ok("timeout".into()),
        Ending::Failed { error, output, .. } => (error, output),
        Ending::Crashed { status, output, .. } => (format!("the driver's process ended with {status}"), output),
    };
    console.summary(format!("{}: {cause}\n{output}", path.display()).trim_end());
    Ok("crash".into())
}

fn save_picture(module: &Path, results: &Results, png: &Path) -> Result<()> {
    let picture = results.picture().with_context(|| {
        format!("{} draws no picture: --png needs a float colour output or an RGBA8 storage image", module.display())
    })?;
    files::write(png, &picture.to_png()?)
}
