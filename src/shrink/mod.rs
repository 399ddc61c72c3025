//! Cuts a sequence down to the few steps that make a bug show.
//!
//! A test may take seconds and a replay takes microseconds, so whatever replay can tell is never asked of the test.
//! Each stage proposes only candidates that keep the steps known to matter, and bisects to find the next such step:
//!
//! 1. [`isolate`] finds the steps that matter, and keeps them with all that they depend on.
//! 2. [`prune`] drops what they depend on only by accident, and [`mend`]s the steps that named it.
//! 3. [`functions`] does the same to the instructions of each added function.
//! 4. Sweeps then try every single removal, until none works.

mod body;
mod candidate;
mod checkpoints;
mod functions;
mod history;
mod isolate;
mod judge;
mod mend;
mod parts;
mod prune;
mod search;
mod trials;
mod workbench;

#[cfg(test)]
mod tests;

use crate::proto::Transformation;
use crate::step::Context;
pub(crate) use candidate::Candidate;
use history::History;
pub(crate) use judge::{Ending, Test};
use trials::{Stop, Trials};
use workbench::{Pins, Workbench};

pub(crate) struct Shrunk {
    /// The smallest candidate that showed the bug, or the full variant if none did.
    pub(crate) best: Candidate,
    /// How many of the given steps applied.
    pub(crate) applied: usize,
    pub(crate) ending: Ending,
}

/// Shrinks `steps`. At most `limit` candidates are judged after the full variant, and no module twice.
///
/// No step of a candidate has a hazard that it did not have in the full sequence.
pub(crate) fn shrink(input: &Context, steps: &[Transformation], limit: Option<u64>, test: &mut dyn Test) -> Shrunk {
    let (history, full) = History::record(input, steps);
    let bench = Workbench::new(input, &history);
    // Overflow ids change when skipped steps go, and the result must replay from what is written down.
    let full = if full.items.len() == steps.len() { full } else { bench.candidate(&full.items) };
    let applied = full.items.len();
    let mut trials = Trials::new(&bench, test, full, limit);
    let ending = run(&bench, &mut trials).map_or_else(|Stop(ending)| ending, |()| Ending::Minimal);
    Shrunk { best: trials.into_best(), applied, ending }
}

fn run(bench: &Workbench, trials: &mut Trials) -> Result<(), Stop> {
    trials.confirm_start()?;
    let mut pins = Pins::default();
    isolate::run(bench, trials, &mut pins)?;
    prune::run(bench, trials, &mut pins)?;
    functions::run(bench, trials, &pins)?;
    prune::run(bench, trials, &mut pins)?;
    // The cheapest sweep that works is repeated before a later one is tried, as a change makes every module new again.
    while prune::sweep_mending(bench, trials, &mut pins)?
        || functions::sweep(bench, trials, &pins)?
        || prune::sweep_plain(bench, trials)?
    {
        prune::run(bench, trials, &mut pins)?;
    }
    Ok(())
}
