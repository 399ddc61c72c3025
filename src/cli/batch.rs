//! Fills a folder with a few files for each seed, on several threads.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::console::Console;
use crate::host::{files, interrupt};

/// `count` is at least 1.
pub(super) fn seeds(first: u64, count: u64) -> Result<RangeInclusive<u64>> {
    Ok(first..=first.checked_add(count - 1).context("--seed plus --count is past the largest seed")?)
}

/// Adds up what `make` returns. `things` is what it makes, in the plural.
pub(super) fn fill(
    folder: &Path,
    seeds: RangeInclusive<u64>,
    things: &str,
    jobs: Option<NonZeroUsize>,
    console: Console,
    make: impl Fn(u64) -> Result<usize> + Sync,
) -> Result<usize> {
    let count = seeds.end() - seeds.start() + 1;
    files::create_folder(folder)?;
    interrupt::watch()?;
    let progress = console.progress(Some(count));
    let make = |seed| {
        let folder = folder.display();
        ensure!(!interrupt::requested(), "interrupted before seed {seed}; the {things} in {folder} are whole");
        make(seed).inspect(|_| progress.inc(1))
    };
    let threads = jobs.map_or(0, NonZeroUsize::get).min(count as usize);
    // The allocator takes no locks in a process that has one thread.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread();
    let pool = pool.build().context("cannot start threads")?;
    // Bridged, so that seeds are taken in order and an interrupted batch has no gaps.
    let total = pool.install(|| seeds.par_bridge().map(make).try_reduce(|| 0, |a, b| Ok(a + b)))?;
    progress.finish_and_clear();
    Ok(total)
}
