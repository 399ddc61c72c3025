//! The bugs that are known so far, which threads share.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::budget::{Budget, Chore};
use super::entry::Entry;
use super::ignore::Ignore;
use super::stored::is_same_bug;
use super::watched::Watched;
use crate::hunt::bug::{Bug, Class};
use crate::hunt::store::Finding;

/// With the size of one, this bounds a campaign's folder. A further form counts as one too.
const MAX_FINDINGS: usize = 1000;
/// Of the failures that seem to repeat a bug, number 4, 16, 64 and so on are reduced anyway, in case they hide another.
const LOOK_FACTOR: u64 = 4;
const FIRST_LOOK_AT_KNOWN: u64 = 64;

pub(crate) struct Register {
    pub(super) ignore: Ignore,
    book: Mutex<Book>,
}

struct Book {
    entries: Vec<Entry>,
    /// By the name of the finding.
    repeats: HashMap<String, Repeats>,
    /// The names that a thread is working on.
    claimed: BTreeSet<String>,
    /// By target, the operations whose wrong words have been looked into.
    sources: BTreeSet<(String, String)>,
    findings: usize,
    budget: Budget,
}

/// How many failures have been put down to a bug without being reduced, and at which number one is.
struct Repeats {
    presumed: u64,
    next_look: u64,
}

/// Keeps other threads off one bug.
pub(super) struct Claim<'a>(&'a Register, String);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.book().claimed.remove(&self.1);
    }
}

impl Register {
    pub(crate) fn new(ignore: Ignore, threads: usize) -> Self {
        let (entries, repeats, claimed, sources) = Default::default();
        Self {
            ignore,
            book: Mutex::new(Book { entries, repeats, claimed, sources, findings: 0, budget: Budget::new(threads) }),
        }
    }

    fn book(&self) -> MutexGuard<'_, Book> {
        self.book.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes a stored finding a bug of `target`. Unless it `is_own`, it is of an earlier campaign.
    pub(crate) fn add_stored(&self, target: &Watched, finding: &Finding, is_own: bool) {
        let is_ignored = |it: &Finding| {
            let mut names = [it.record.name(), it.folder_name()].into_iter().chain(it.former_name.clone());
            self.ignore.matches(&it.record.bug, "") || names.any(|name| self.ignore.has_name(&name))
        };
        let (name, mut book) = (finding.record.name(), self.book());
        for form in finding.all_forms() {
            let mut entry = Entry::stored(target, form);
            (entry.name, entry.is_ignored) = (name.clone(), is_ignored(finding) || is_ignored(form));
            book.entries.push(entry);
            book.findings += usize::from(is_own);
        }
        if !is_own {
            book.repeats.insert(name, Repeats { presumed: 0, next_look: FIRST_LOOK_AT_KNOWN });
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.book().findings >= MAX_FINDINGS
    }

    pub(super) fn spend(&self, chore: Chore, time: Duration) {
        self.book().budget.spend(chore, time);
    }

    pub(super) fn has_time_for(&self, chore: Chore) -> bool {
        self.book().budget.allows(chore)
    }

    /// Whether there is time to look into a wrong word from the operation `source`, and this is the first.
    pub(super) fn takes_as_novel(&self, target: &str, source: String) -> bool {
        let mut book = self.book();
        book.budget.allows(Chore::Novelty) && book.sources.insert((target.into(), source))
    }

    /// `None` if another thread has it.
    pub(super) fn claim(&self, name: &str) -> Option<Claim<'_>> {
        let is_free = self.book().claimed.insert(name.into());
        is_free.then(|| Claim(self, name.into()))
    }

    /// The entries of `target` that pass the test, the most frequent first.
    pub(super) fn select(&self, target: &str, test: impl Fn(&Entry) -> bool) -> Vec<Entry> {
        let book = self.book();
        let mut chosen: Vec<Entry> =
            book.entries.iter().filter(|it| it.target == target && test(it)).cloned().collect();
        chosen.sort_by_key(|entry| std::cmp::Reverse(book.repeats.get(&entry.name).map_or(0, |it| it.presumed)));
        chosen
    }

    /// The bug that a failure with a telling signature repeats.
    pub(super) fn find(&self, target: &str, bug: &Bug) -> Option<Entry> {
        self.select(target, |it| it.bug == *bug || it.is_released && is_same_bug(bug, &it.bug)).into_iter().next()
    }

    /// The bugs that a `vague` failure may be.
    pub(super) fn resembling(&self, target: &str, vague: &Bug) -> Vec<Entry> {
        self.select(target, |it| it.bug.is_one_of(vague))
    }

    /// The finding of release 0.1 that a `vague` failure is, now that it has been shrunk to these kinds of step.
    pub(super) fn find_released(&self, target: &str, vague: &Bug, kinds: &[String]) -> Option<Entry> {
        let is_it =
            |it: &Entry| if vague.class == Class::WrongResult { it.step_kinds == kinds } else { it.bug == *vague };
        self.resembling(target, vague).into_iter().find(|it| it.is_released && is_it(it))
    }

    /// Puts a failure down to `entry`, unless it is this one's turn to be looked into.
    pub(super) fn presume(&self, entry: &Entry) -> bool {
        let mut book = self.book();
        let repeats = book.repeats.entry(entry.name.clone()).or_insert(Repeats { presumed: 0, next_look: LOOK_FACTOR });
        repeats.presumed += 1;
        let is_turn = repeats.presumed >= repeats.next_look;
        if is_turn {
            repeats.next_look = repeats.next_look.saturating_mul(LOOK_FACTOR);
        }
        !is_turn
    }

    /// Enters `new`, or returns the entry that has its signature.
    pub(super) fn enter(&self, new: Entry) -> Option<Entry> {
        let mut book = self.book();
        let known = book.entries.iter().find(|old| (&old.target, &old.bug) == (&new.target, &new.bug)).cloned();
        if known.is_none() {
            book.findings += usize::from(!new.is_ignored);
            book.entries.push(new);
        }
        known
    }
}
