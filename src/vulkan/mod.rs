//! Runs compute and fragment shaders on a Vulkan driver.
//!
//! [`prepare`] reflects a module and fills its resources, which gives a [`Job`] for each entry point. A [`Runner`] sends
//! jobs to a worker process, the only one that loads the driver, and gets back [`Results`], or a crash or a timeout.

mod driver;
mod fill;
pub(crate) mod format;
mod inputs;
mod interface;
pub(crate) mod job;
mod picture;
mod reflect;
mod results;
mod runner;
mod setup;
mod shapes;
mod vertex;
mod worker;

pub(crate) use self::inputs::Inputs;
pub(crate) use self::job::Job;
pub(crate) use self::results::{Difference, Results};
pub(crate) use self::runner::{Outcome, Runner, RunnerOptions};
pub(crate) use self::worker::{WORKER_COMMAND, serve};
use crate::ir::Module;

/// The error names the stage or resource that the runner cannot provide.
pub(crate) fn prepare(module: &Module, inputs: &Inputs) -> Result<Vec<Job>, String> {
    let (code, needs) = (job::Bytes::from_words(&module.to_words()), reflect::needs(module));
    let interfaces = reflect::interfaces(module)?.into_iter();
    interfaces.map(|interface| setup::job(code.clone(), needs.clone(), interface, inputs)).collect()
}
