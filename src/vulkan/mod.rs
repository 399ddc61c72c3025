//! Runs shaders on a Vulkan driver, or has it compile them.
//!
//! A [`Runner`] holds what a module [needs] against what the [device](device::Device) offers, and then sends it to a worker process,
//! the only one that loads the driver. It gets back results, or a crash or a timeout.

pub(crate) mod amber;
mod descriptor_indices;
mod device;
mod driver;
mod known_answer;
mod needs;
mod pipeline;
mod process;
mod protocol;
mod runner;
mod shaders;
mod stage;
mod surround;
mod worker;

pub(crate) use self::process::RunnerOptions;
pub(crate) use self::protocol::WORKER_COMMAND;
pub(crate) use self::runner::Runner;
pub(crate) use self::worker::serve;
