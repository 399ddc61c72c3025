//! What the runner and its worker say to each other.
//!
//! The worker reads one request per line of standard input and answers on standard output, both as JSON. No file is
//! shared, so a launcher may carry the two streams to another machine.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::device::Device;
use super::pipeline::Pipeline;
use crate::exec::job::{Bytes, Job};

/// The hidden subcommand that is the worker.
pub(crate) const WORKER_COMMAND: &str = "vulkan-worker";
/// Its flag for running the known-answer job, and answering for it, before the first request.
pub(super) const KNOWN_ANSWER_FLAG: &str = "--known-answer";
/// Starts each reply. Drivers, layers and launchers print to standard output too.
pub(super) const MARK: &str = concat!("@spirv-fuzz ", env!("CARGO_PKG_VERSION"), " ");

#[derive(Serialize, Deserialize)]
pub(super) enum Request<'a> {
    Run(Cow<'a, Job>),
    Compile(Cow<'a, Pipeline>),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// The first reply: the device, or why it could not be opened.
    Opened(Result<Device, String>),
    /// The pipeline is made, and the commands are about to be submitted.
    Submitting,
    /// The last contents of each of a job's [writables](Job::writables).
    Done(Result<Vec<Bytes>, Failure>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Failure {
    /// The device lacks something, named here. That is no fault of the driver.
    Unsupported(String),
    /// A Vulkan call returned an error.
    Driver { error: String, is_device_lost: bool },
}
