//! What runs jobs, and the ways in which a run can end.

use std::fmt;
use std::process::ExitStatus;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::job::Job;
use super::results::Results;

/// The reference interpreter, or a driver.
pub(crate) trait Executor {
    /// Runs the jobs of one module. An error is no fault of the module: there is no driver, or we were interrupted.
    fn execute(&mut self, jobs: &[Job]) -> anyhow::Result<Ending>;
}

#[derive(Clone, Debug)]
pub(crate) enum Ending {
    Finished(Results),
    /// A driver made the pipelines, and there is no result to compare. This says why.
    Compiled(String),
    /// Only the reference can tell.
    Undefined(Undefined),
    /// The time or the fuel ran out.
    TimedOut(Phase),
    /// The executor lacks what is named.
    Unsupported(String),
    /// A Vulkan call returned an error: this is which, and then what the driver printed.
    Failed {
        phase: Phase,
        error: String,
        output: String,
    },
    /// The device was lost while it executed. A GPU's watchdog does that to a shader that is merely slow.
    DeviceLost {
        /// From the submission to the loss.
        after: Duration,
        output: String,
    },
    /// The driver's process died.
    Crashed {
        phase: Phase,
        status: ExitStatus,
        output: String,
    },
}

/// How far a run had come. A driver may put off some compiling until it executes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Phase {
    /// Until the commands are submitted.
    Compiling,
    Executing,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Compiling { "compiling" } else { "executing" })
    }
}

/// Undefined behaviour, a data race included.
#[derive(Clone, Debug)]
pub(crate) struct Undefined {
    /// Names the instruction, the invocation and the values.
    pub reason: String,
    /// False if it hangs on a choice that an implementation may make, or on a cautious reading of the specifications.
    /// Only what is certain can be blamed on a compiler.
    pub is_certain: bool,
}
