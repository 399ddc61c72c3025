//! Starts the threads of a campaign, and saves and reports until they have ended.

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::hunter::Hunter;
use super::ledger::{Ledger, Status};
use super::settings::Settings;
use crate::host::interrupt::Interrupted;

/// A kill loses at most this much of the count, and no finding.
const SAVE_EVERY: Duration = Duration::from_secs(2);
const SUMMARISE_EVERY: Duration = Duration::from_secs(60);
const STATUS_EVERY: Duration = Duration::from_millis(500);

/// Runs or resumes the campaign in `path`, until it is done or interrupted. `watch` hears of it twice a second.
pub(crate) fn hunt(settings: &Settings, path: &Path, watch: &mut dyn FnMut(&Status)) -> Result<Status> {
    #[cfg(unix)]
    {
        // Targets inherit this. Thousands of crashes would otherwise fill the disk with core files.
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });
    }
    let ledger = &Ledger::open(settings, path)?;
    watch(&ledger.status());
    let outcome = std::thread::scope(|scope| {
        let (sender, endings) = mpsc::channel();
        for thread in 0..settings.jobs {
            let sender = sender.clone();
            scope.spawn(move || sender.send(work(ledger, thread)));
        }
        drop(sender);
        supervise(ledger, &endings, watch)
    });
    let saved = ledger.save(true);
    let status = ledger.status();
    watch(&status);
    outcome.and(saved).map(|()| status)
}

fn work(ledger: &Ledger, thread: usize) -> Result<()> {
    let mut hunter = Hunter::new(ledger, &ledger.folder.scratch().join(thread.to_string()))?;
    while let Some(variant) = ledger.next_variant() {
        ledger.finish(variant, hunter.try_variant(variant)?);
    }
    Ok(())
}

/// Returns the first error.
fn supervise(ledger: &Ledger, endings: &mpsc::Receiver<Result<()>>, watch: &mut dyn FnMut(&Status)) -> Result<()> {
    let (mut outcome, mut saved, mut summarised) = (Ok(()), Instant::now(), Instant::now());
    loop {
        let mut step = match endings.recv_timeout(STATUS_EVERY) {
            Ok(Err(error)) if !error.is::<Interrupted>() => Err(error),
            Err(mpsc::RecvTimeoutError::Disconnected) => return outcome,
            _ => Ok(()),
        };
        let status = ledger.status();
        watch(&status);
        let summarise = !status.news.is_empty() || summarised.elapsed() >= SUMMARISE_EVERY;
        if summarise || saved.elapsed() >= SAVE_EVERY {
            step = step.and(ledger.save(summarise));
            saved = Instant::now();
            summarised = if summarise { saved } else { summarised };
        }
        if step.is_err() {
            ledger.stop();
        }
        outcome = outcome.and(step);
    }
}
