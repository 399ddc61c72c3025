//! Runs shaders on a Vulkan driver.
//!
//! A [`Runner`] sends jobs to a worker process, the only one that loads the driver, and gets back results, or a crash or
//! a timeout.

mod driver;
mod runner;
pub(crate) mod vertex;
mod worker;

pub(crate) use self::runner::{Runner, RunnerOptions};
pub(crate) use self::worker::{WORKER_COMMAND, serve};
