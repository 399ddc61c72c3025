//! The bugs that are known so far, which threads share.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::ignore::Ignore;
use super::input::Input;
use super::watched::Watched;
use crate::hunt::bug::{Bug, Class};
use crate::hunt::diagnose;
use crate::hunt::store::names::MINIMAL;
use crate::hunt::store::{Finding, Record, TargetSpec};
use crate::hunt::target::{Invocation, Spec};
use crate::reduce::Case;

/// With the size of one, this bounds a campaign's folder.
const MAX_FINDINGS: usize = 1000;
/// Of the failures that seem to repeat a bug, number 4, 16, 64 and so on are reduced anyway, in case they hide another.
const LOOK_FACTOR: u64 = 4;
const FIRST_LOOK_AT_KNOWN: u64 = 64;
/// Failures that cannot be told from a known bug without reducing them get at most one part in this many of the time.
const SHARE_FOR_DOUBTS: u32 = 4;
/// The debugger takes as long as dozens of runs. Past this and the same share, it is spared crashes that look known.
const FREE_DEBUGGING: Duration = Duration::from_secs(10);

/// Whether a failure with the signature of `seen` is the bug of `stored`. Release 0.1 knew no place for a hang or a panic.
pub(crate) fn is_same_bug(seen: &Bug, stored: &Bug) -> bool {
    seen == stored || seen.class == stored.class && diagnose::refines(&seen.signature, &stored.signature)
}

/// The targets of which `finding` is a bug: its own, or else the compilers that may be another build of its own, since a
/// build's path is a part of its name.
pub(crate) fn heirs<'a>(targets: &'a [Watched], finding: &'a Finding) -> impl Iterator<Item = &'a Watched> {
    let stored = &finding.record.target;
    let is_present = targets.iter().any(|target| target.name() == stored.name);
    let has_namesake = targets.iter().any(|target| target.identity().slug == stored.slug);
    targets.iter().filter(move |target| match (&stored.spec, &target.identity().spec) {
        _ if is_present => target.name() == stored.name,
        (TargetSpec::Driver { .. }, _) | (_, Spec::Driver { .. }) => false,
        _ if has_namesake => target.identity().slug == stored.slug,
        (TargetSpec::Preset(_), _) | (_, Spec::Preset(_)) => false,
        _ => true,
    })
}

/// The smallest module that shows a bug, and how.
#[derive(Debug)]
pub(super) struct Exhibit {
    pub case: Case,
    pub invocation: Invocation,
}

/// One way in which a bug shows. It may have several.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// Of its finding.
    pub name: String,
    /// The one that is being tested, which for a known bug may be another build than the record's.
    target: String,
    pub bug: Bug,
    pub blamed_pass: Option<String>,
    pub operations: Vec<String>,
    pub step_kinds: Vec<String>,
    pub exhibit: Option<Arc<Exhibit>>,
    pub is_ignored: bool,
    /// Release 0.1 found it, and knew a wrong result by its steps alone.
    is_released: bool,
    /// How many failures have been put down to it without being reduced, and at which number one is.
    presumed: u64,
    next_look: u64,
}

impl Entry {
    pub(super) fn new(target: &str, record: &Record, minimal: Option<Case>) -> Self {
        let invocation = Invocation::released(&record.invocation.flags, &record.invocation.passes);
        Self {
            name: record.name(),
            target: target.into(),
            bug: record.bug.clone(),
            blamed_pass: record.blamed_pass.clone(),
            operations: record.operations.clone(),
            step_kinds: record.step_kinds.clone(),
            exhibit: minimal.map(|case| Arc::new(Exhibit { case, invocation })),
            is_ignored: false,
            is_released: false,
            presumed: 0,
            next_look: LOOK_FACTOR,
        }
    }

    pub(super) fn may_show_in(&self, operations: &BTreeSet<String>) -> bool {
        self.operations.iter().all(|it| operations.contains(it))
    }

    /// Whether it is one of the many bugs that fail as `vague` does.
    fn is_like(&self, target: &str, vague: &Bug) -> bool {
        let rest = self.bug.signature.strip_prefix(&vague.signature);
        let is_refinement = rest.is_some_and(|rest| !rest.starts_with(" in "));
        self.target == target && self.bug.class == vague.class && (vague.class == Class::WrongResult || is_refinement)
    }
}

pub(crate) struct Register {
    pub(super) ignore: Ignore,
    started: Instant,
    book: Mutex<Book>,
}

#[derive(Default)]
struct Book {
    entries: Vec<Entry>,
    /// The names that a thread is working on.
    claimed: BTreeSet<String>,
    findings: usize,
    /// Spent on reducing what turned out to be known.
    wasted: Duration,
    /// Spent in the debugger.
    debugging: Duration,
}

/// Keeps other threads off one bug.
pub(super) struct Claim<'a>(&'a Register, String);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.book().claimed.remove(&self.1);
    }
}

impl Register {
    pub(crate) fn new(ignore: Ignore) -> Self {
        Self { ignore, started: Instant::now(), book: Mutex::default() }
    }

    fn book(&self) -> MutexGuard<'_, Book> {
        self.book.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes a stored finding a bug of `target`. Unless it `is_own`, it is of an earlier campaign.
    pub(crate) fn add_stored(&self, target: &str, finding: &Finding, is_own: bool) {
        let minimal = finding.has(MINIMAL).then(|| Input::load(&finding.path.join(MINIMAL)).ok()).flatten();
        let mut entry = Entry::new(target, &finding.record, minimal.map(|it| Case::new(it.ir(), &it.feed.inputs)));
        entry.is_released = finding.former_name.is_some();
        if let (true, Class::WrongResult, Some(kinds)) =
            (entry.is_released, entry.bug.class, entry.bug.signature.strip_prefix("after "))
        {
            entry.step_kinds = kinds.split(", ").map(String::from).collect();
        }
        let names = [entry.name.clone(), finding.folder_name()].into_iter().chain(finding.former_name.clone());
        entry.is_ignored = self.ignore.matches(&entry.bug, "") || { names }.any(|name| self.ignore.has_name(&name));
        if !is_own {
            entry.next_look = FIRST_LOOK_AT_KNOWN;
        }
        let mut book = self.book();
        book.findings += usize::from(is_own);
        book.entries.push(entry);
    }

    pub(super) fn is_full(&self) -> bool {
        self.book().findings >= MAX_FINDINGS
    }

    /// The bug that a failure with a telling signature repeats.
    pub(super) fn find(&self, target: &str, bug: &Bug) -> Option<Entry> {
        let is_it = |it: &&Entry| it.bug == *bug || it.is_released && is_same_bug(bug, &it.bug);
        self.book().entries.iter().filter(|it| it.target == target).find(is_it).cloned()
    }

    pub(super) fn note_debugging(&self, time: Duration) {
        self.book().debugging += time;
    }

    /// The crashes with a known place that `bare` may be. There are none while the debugger has time to tell.
    pub(super) fn placed_like(&self, target: &str, bare: &Bug) -> Vec<Entry> {
        let book = self.book();
        let is_short_of_time = book.debugging > FREE_DEBUGGING + self.started.elapsed() / SHARE_FOR_DOUBTS;
        let start = format!("{} in ", bare.signature);
        let is_like = |it: &&Entry| is_short_of_time && it.target == target && it.bug.signature.starts_with(&start);
        book.entries.iter().filter(is_like).cloned().collect()
    }

    /// `None` if another thread has it.
    pub(super) fn claim(&self, name: &str) -> Option<Claim<'_>> {
        let is_free = self.book().claimed.insert(name.into());
        is_free.then(|| Claim(self, name.into()))
    }

    /// The bugs that a `vague` failure may be, the most frequent first.
    pub(super) fn resembling(&self, target: &str, vague: &Bug) -> Vec<Entry> {
        let mut like: Vec<Entry> = self.book().entries.iter().filter(|it| it.is_like(target, vague)).cloned().collect();
        like.sort_by_key(|entry| std::cmp::Reverse(entry.presumed));
        like
    }

    /// The finding of release 0.1 that a `vague` failure is, now that it has been shrunk to these kinds of step.
    pub(super) fn find_released(&self, target: &str, vague: &Bug, kinds: &[String]) -> Option<Entry> {
        let is_it =
            |it: &Entry| if vague.class == Class::WrongResult { it.step_kinds == kinds } else { it.bug == *vague };
        self.resembling(target, vague).into_iter().find(|it| it.is_released && is_it(it))
    }

    /// Puts a failure down to `entry`, unless it is this one's turn to be reduced. `is_likely` says that a test backs that.
    pub(super) fn presume(&self, entry: &Entry, is_likely: bool) -> bool {
        let mut book = self.book();
        if !is_likely && book.wasted <= self.started.elapsed() / SHARE_FOR_DOUBTS {
            return false;
        }
        let Some(entry) = book.entries.iter_mut().find(|it| (&it.name, &it.target) == (&entry.name, &entry.target))
        else {
            return false;
        };
        entry.presumed += 1;
        let is_turn = entry.presumed >= entry.next_look;
        if is_turn {
            entry.next_look = entry.next_look.saturating_mul(LOOK_FACTOR);
        }
        !is_turn
    }

    /// The bugs of the target of `new` that are of its class.
    pub(super) fn classmates(&self, new: &Entry) -> Vec<Entry> {
        let is_mate = |old: &&Entry| (&old.target, old.bug.class) == (&new.target, new.bug.class);
        self.book().entries.iter().filter(is_mate).cloned().collect()
    }

    /// Enters `new` as another way in which the bug of `old` shows.
    pub(super) fn enter_as(&self, new: Entry, old: &Entry) {
        self.book().entries.push(Entry { name: old.name.clone(), is_ignored: old.is_ignored, ..new });
    }

    /// Enters a bug whose triage took `time`, or returns the entry that it repeats. If it is `vague` and its operations
    /// may hold bystanders, it also repeats one that has only some of them, or more.
    pub(super) fn enter(&self, new: Entry, vague: Option<&Bug>, time: Duration) -> Option<Entry> {
        let is_within =
            |a: &Entry, b: &Entry| !a.operations.is_empty() && a.operations.iter().all(|it| b.operations.contains(it));
        let is_it = |old: &&Entry| {
            let is_alike =
                vague.is_some_and(|vague| old.is_like(&new.target, vague)) && old.blamed_pass == new.blamed_pass;
            (&old.target, &old.bug) == (&new.target, &new.bug)
                || is_alike && (is_within(old, &new) || is_within(&new, old))
        };
        let mut book = self.book();
        let known = book.entries.iter().find(is_it).cloned();
        match known {
            Some(_) => book.wasted += time,
            None => {
                book.findings += usize::from(!new.is_ignored);
                book.entries.push(new);
            }
        }
        known
    }
}
