//! Asks the test about candidates, as seldom as possible, and keeps the best.

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::{Candidate, Item};
use super::workbench::Workbench;
use super::{Ending, Test};

/// Ends the search early.
pub(super) struct Stop(pub(super) Ending);

pub(super) struct Trials<'a> {
    bench: &'a Workbench<'a>,
    test: &'a mut dyn Test,
    best: Candidate,
    /// By the hash of the module. With several jobs, some were tested ahead of need.
    verdicts: FxHashMap<u64, bool>,
    /// The modules whose verdict the search has used. Only these count, so that the number of jobs changes nothing.
    used: FxHashSet<u64>,
    /// The most that `used` may hold.
    allowance: u64,
}

impl<'a> Trials<'a> {
    pub(super) fn new(bench: &'a Workbench<'a>, test: &'a mut dyn Test, full: Candidate, limit: Option<u64>) -> Self {
        let allowance = limit.map_or(u64::MAX, |limit| limit.saturating_add(1));
        Self { bench, test, best: full, verdicts: FxHashMap::default(), used: FxHashSet::default(), allowance }
    }

    pub(super) fn confirm_start(&mut self) -> Result<(), Stop> {
        self.first_showing([((), self.best.clone())])?.ok_or(Stop(Ending::BugNotShown))
    }

    /// The steps of the best candidate so far.
    pub(super) fn items(&self) -> Vec<Item> {
        self.best.items.clone()
    }

    pub(super) fn into_best(self) -> Candidate {
        self.best
    }

    /// For long work between tests.
    pub(super) fn carry_on(&self) -> Result<(), Stop> {
        if self.test.stopped() { Err(Stop(Ending::Stopped)) } else { Ok(()) }
    }

    /// Makes the first candidate that shows the bug the best, and returns its tag. Candidates are made as needed, and
    /// perhaps a few more, so making one must have no effect on the search.
    pub(super) fn first_showing<T>(
        &mut self,
        candidates: impl IntoIterator<Item = (T, Candidate)>,
    ) -> Result<Option<T>, Stop> {
        let mut candidates = candidates.into_iter().fuse();
        loop {
            let batch = self.next_batch(&mut candidates)?;
            if batch.is_empty() {
                return Ok(None);
            }
            self.test_batch(&batch)?;
            for (key, tag, draft) in batch {
                if !self.used.contains(&key) && self.used.len() as u64 >= self.allowance {
                    return Err(Stop(Ending::LimitReached));
                }
                self.used.insert(key);
                if self.verdicts[&key] {
                    self.best = draft;
                    self.bench.follow(&self.best);
                    self.test.improved(&self.best);
                    return Ok(Some(tag));
                }
            }
        }
    }

    /// Takes candidates until there is work for every job, or one is known to show the bug.
    fn next_batch<T>(
        &self,
        candidates: impl Iterator<Item = (T, Candidate)>,
    ) -> Result<Vec<(u64, T, Candidate)>, Stop> {
        let mut batch: Vec<(u64, T, Candidate)> = Vec::new();
        let mut untested = 0;
        for (tag, draft) in candidates {
            self.carry_on()?;
            let key = xxhash_rust::xxh3::xxh3_64(&draft.bytes);
            let verdict = self.verdicts.get(&key).copied();
            if verdict == Some(false) && self.used.contains(&key) || batch.iter().any(|(other, ..)| *other == key) {
                continue;
            }
            batch.push((key, tag, draft));
            untested += usize::from(verdict.is_none());
            if verdict == Some(true) || untested >= self.test.jobs() {
                break;
            }
        }
        Ok(batch)
    }

    /// Tests those of the batch that have no verdict, as far as the limit allows.
    fn test_batch<T>(&mut self, batch: &[(u64, T, Candidate)]) -> Result<(), Stop> {
        let room = usize::try_from(self.allowance - self.used.len() as u64).unwrap_or(usize::MAX);
        let untested = batch.iter().filter(|(key, ..)| !self.verdicts.contains_key(key)).take(room);
        let (keys, modules): (Vec<u64>, Vec<&[u8]>) = untested.map(|(key, _, draft)| (*key, &draft.bytes[..])).unzip();
        let verdicts = self.test.judge_all(&modules);
        self.carry_on()?;
        self.verdicts.extend(keys.into_iter().zip(verdicts));
        Ok(())
    }
}
