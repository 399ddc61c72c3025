//! Runs the command at which a chain crashed or hung again, to find where it is.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::run::Run;
use crate::hunt::diagnose::{Place, debugger, hang_probe};
use crate::hunt::target::observation::{Observation, Outcome};
use crate::hunt::target::process::{self, End};

const LEAST_DEBUGGER_TIME: Duration = Duration::from_secs(3);
const DEBUGGER_GOES: usize = 4;

pub(super) fn locate(run: &Run, seen: &Observation) -> Result<Option<Place>> {
    let index = seen.step.as_ref().map_or(0, |step| step.number - 1);
    let timeout = run.bench.timeout.saturating_add(debugger::EXTRA_TIME);
    let behind = |launcher: Vec<String>, time| {
        if !run.reach(index)? {
            return Ok((End::TimedOut, String::new()));
        }
        process::run(&[launcher, run.command(index)].concat(), time)
    };
    let signature = match &seen.outcome {
        Outcome::Crashed { signature, is_bare: true } => signature,
        Outcome::Hung => {
            let Some(launcher) = hang_probe::launcher(run.bench.timeout, run.bench.path(hang_probe::LOG).as_ref())
            else {
                return Ok(None);
            };
            behind(launcher, debugger::EXTRA_TIME)?;
            return Ok(run
                .bench
                .read(hang_probe::LOG)
                .and_then(|log| hang_probe::place(&String::from_utf8_lossy(&log))));
        }
        _ => return Ok(None),
    };
    if let Some(launcher) = debugger::panic_launcher(signature) {
        return Ok(debugger::place_of_panic(signature, &behind(launcher, timeout)?.1));
    }
    if !debugger::is_installed() {
        return Ok(None);
    }
    let started = Instant::now();
    let own = behind(debugger::launcher(false), timeout)?.1;
    if !debugger::left_children(&own) {
        return Ok(debugger::place(signature, &own));
    }
    // With several processes the debugger now and then locks up or loses a child, so it gets less time, and more goes.
    let patience = timeout.min(LEAST_DEBUGGER_TIME + 10 * started.elapsed());
    for _ in 0..DEBUGGER_GOES {
        let output = behind(debugger::launcher(true), patience)?.1;
        if let Some(place) = debugger::first_crash(&output).and_then(|crash| debugger::place(signature, crash)) {
            return Ok(Some(place));
        }
    }
    Ok(debugger::place(signature, &own))
}
