//! The child process that holds the driver, and what it says to its parent.
//!
//! It reads one job per line of standard input and answers on standard output, both as JSON. No file is shared, so a
//! launcher may carry the two streams to another machine.

use std::io::{self, Write};
use std::sync::mpsc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::driver::Device;
use crate::exec::job::{Bytes, Failure, Job};

/// The hidden subcommand that calls [`serve`].
pub(crate) const WORKER_COMMAND: &str = "vulkan-worker";
/// Starts each reply. Drivers, layers and launchers print to standard output too.
pub(super) const MARK: &str = concat!("@spirv-fuzz ", env!("CARGO_PKG_VERSION"), " ");

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// The first reply: the device's description, or why it could not be opened.
    Opened(Result<String, String>),
    /// The pipeline is made, and the commands are about to be submitted.
    Submitting,
    Ran(Result<Vec<Bytes>, Failure>),
}

/// Serves jobs until standard input closes.
pub(crate) fn serve(device: usize) -> Result<()> {
    let (sender, lines) = mpsc::channel();
    // The end of input is seen even while the driver hangs, so a parent that is killed leaves no worker behind.
    std::thread::spawn(move || {
        let _ = io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line));
        std::process::exit(0);
    });
    let device = Device::open(device);
    send(&Reply::Opened(device.as_ref().map(|device| device.description.clone()).map_err(String::clone)))?;
    let Ok(device) = device else { return Ok(()) };
    for line in lines {
        let job: Job = serde_json::from_str(&line).context("cannot understand the job")?;
        send(&Reply::Ran(device.execute(&job, || drop(send(&Reply::Submitting)))))?;
    }
    Ok(())
}

fn send(reply: &Reply) -> Result<()> {
    let line = format!("\n{MARK}{}\n", serde_json::to_string(reply)?);
    let mut out = io::stdout().lock();
    out.write_all(line.as_bytes()).and_then(|()| out.flush()).context("cannot answer")
}
