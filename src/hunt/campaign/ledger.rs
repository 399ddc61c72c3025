//! What the threads of a campaign share: its state, its folder, and what is known of inputs and bugs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::resume::{Resumed, resume};
use super::schedule::{Schedule, Source};
use super::settings::Settings;
use crate::host::interrupt;
use crate::hunt::report;
use crate::hunt::store::{self, Finding, Folder, Snapshot, State, Tally, TargetTally};
use crate::hunt::target::Invocation;
use crate::hunt::triage::{Register, Report, heirs};

/// How long after `--duration` a failure may still be cut down: a quarter as long again, within these bounds.
const LEAST_OVERTIME: Duration = Duration::from_secs(30);
const MOST_OVERTIME: Duration = Duration::from_secs(120);
const LAST_CALL: Duration = Duration::from_secs(10);
/// The generator is given up if no target takes any of its first programs.
const FRUITLESS_PROGRAMS: u64 = 200;

/// Where a campaign stands.
#[derive(Clone, Debug)]
pub(crate) struct Status {
    pub seed: u64,
    pub tally: Tally,
    /// As they were counted before this process started.
    pub targets_before: BTreeMap<String, TargetTally>,
    /// Of this process alone.
    pub variants_now: u64,
    pub seconds_now: f64,
    pub findings: usize,
    /// Those that no `--known` folder has.
    pub new_findings: usize,
    /// The names of the targets that have shown a bug in this process, or in a campaign that was finished.
    pub faulty_targets: BTreeSet<String>,
    /// It had reached its count or its time before this process started.
    pub was_finished: bool,
    /// A line for each finding, and each warning, since the last status.
    pub news: Vec<String>,
    pub warnings: Vec<String>,
}

/// What a target does with an input itself.
#[derive(Clone, Debug)]
pub(super) enum Baseline {
    Taken,
    /// It gives the wrong result of this finding. Its variants may still show other bugs.
    Miscompiled(String),
    SetAside,
}

/// An input by its index, a target by its name, and the way in which the one is put to the other.
pub(super) type Pairing = (usize, String, Invocation);

pub(super) struct Ledger<'a> {
    pub settings: &'a Settings,
    pub schedule: Schedule,
    pub register: Register,
    pub folder: Folder,
    path: &'a Path,
    seed: u64,
    started: Instant,
    seconds_before: f64,
    variants_before: u64,
    targets_before: BTreeMap<String, TargetTally>,
    deadline: Option<Instant>,
    was_finished: bool,
    shared: Mutex<Shared>,
}

#[derive(Default)]
struct Notes {
    /// Each process finds them out anew, so that nothing is set aside for good.
    baselines: HashMap<Pairing, Baseline>,
    /// Inputs that are set aside for everything.
    useless: BTreeSet<usize>,
    /// How many programs were generated, until one is of use.
    fruitless_programs: Option<u64>,
    /// The folder of each finding, by its name.
    findings: BTreeMap<String, PathBuf>,
    /// Forms, each with the name of a finding that another thread has yet to write.
    waiting: Vec<(String, Box<Report>)>,
    faulty_targets: BTreeSet<String>,
    /// Known findings that have not been seen again, by name.
    unseen: BTreeMap<String, Finding>,
    news: Vec<String>,
    warnings: Vec<String>,
    has_failed: bool,
}

struct Shared {
    state: State,
    notes: Notes,
}

impl<'a> Ledger<'a> {
    pub(super) fn open(settings: &'a Settings, path: &'a Path) -> Result<Self> {
        let (folder, stored) = Folder::open(path)?;
        let findings = folder.findings()?;
        let Resumed { mut state, seed, rebuilt } = resume(settings, path, stored, &findings.whole)?;
        let schedule = Schedule::new(seed, settings.inputs.len(), settings.generate.is_some());

        let (started, spent) = (Instant::now(), Duration::try_from_secs_f64(state.seconds).unwrap_or_default());
        let time_left = settings.duration.map(|duration| duration.saturating_sub(spent));
        let next = take(&mut state.clone(), settings, &schedule);
        let was_finished = state.tally.variants > 0 && (next.is_none() || time_left.is_some_and(|it| it.is_zero()));
        let (shown, rebuilt) = (path.display(), rebuilt.join(", "));
        ensure!(
            !was_finished || rebuilt.is_empty(),
            "{shown} is finished, and tested another build of {rebuilt}; to test this one, give another folder and --known {shown}"
        );
        let mut notes = Notes { fruitless_programs: Some(0), ..Notes::default() };
        notes.warnings.extend(findings.damaged.iter().map(ToString::to_string));
        if !rebuilt.is_empty() {
            notes
                .warnings
                .push(format!("{shown} began with another build of {rebuilt}; its counts and findings are of both"));
        }

        let register = Register::new(settings.ignore.clone(), settings.jobs);
        // By the record, since people rename the folders that they have dealt with.
        for finding in &findings.whole {
            for target in heirs(&settings.targets, finding) {
                register.add_stored(target, finding, true);
                notes.faulty_targets.extend(was_finished.then(|| target.name().into()));
            }
            notes.findings.insert(finding.record.name(), finding.path.clone());
        }
        for known in &settings.known {
            for target in heirs(&settings.targets, known) {
                register.add_stored(target, known, false);
                notes.unseen.entry(known.record.name()).or_insert_with(|| known.clone());
                let is_known = |own: &Finding| known.all_forms().any(|form| form.record.bug == own.record.bug);
                let is_same = |own: &&Finding| own.record.target.name == target.name() && own.all_forms().any(is_known);
                state.tally.known.extend(findings.whole.iter().filter(is_same).map(|own| own.record.name()));
            }
        }
        notes.unseen.retain(|name, _| !notes.findings.contains_key(name));
        folder.save(&state)?;
        Ok(Self {
            settings,
            schedule,
            register,
            folder,
            path,
            seed,
            started,
            seconds_before: state.seconds,
            variants_before: state.tally.variants,
            targets_before: state.tally.targets.clone(),
            deadline: time_left.and_then(|time| started.checked_add(time)),
            was_finished,
            shared: Mutex::new(Shared { state, notes }),
        })
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn next_variant(&self) -> Option<u64> {
        let Shared { state, notes } = &mut *self.shared();
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let is_generating =
            self.settings.generate.is_some() && notes.fruitless_programs.is_none_or(|it| it < FRUITLESS_PROGRAMS);
        let is_hopeless = !is_generating && notes.useless.len() == self.settings.inputs.len();
        if is_late || is_hopeless || notes.has_failed || interrupt::requested() {
            return None;
        }
        take(state, self.settings, &self.schedule)
    }

    /// `tally` is of this variant alone.
    pub(super) fn finish(&self, variant: u64, tally: Tally) {
        let Shared { state, notes } = &mut *self.shared();
        match self.schedule.source(variant) {
            Source::Input(index) if tally.variants == 0 => _ = notes.useless.insert(index),
            Source::Input(index) => _ = notes.useless.remove(&index),
            Source::Generator => {
                let is_fruitless = tally.hits.is_empty() && tally.targets.values().all(|target| target.accepted() == 0);
                notes.fruitless_programs = notes.fruitless_programs.filter(|_| is_fruitless).map(|count| count + 1);
            }
        }
        state.tally.add(tally);
        state.progress.finish(variant);
    }

    pub(super) fn stop(&self) {
        self.shared().notes.has_failed = true;
    }

    pub(super) fn baseline(&self, pairing: &Pairing) -> Option<Baseline> {
        self.shared().notes.baselines.get(pairing).cloned()
    }

    pub(super) fn set_baseline(&self, pairing: Pairing, baseline: Baseline) {
        let Shared { state, notes } = &mut *self.shared();
        let (input, (_, target, invocation)) = (&self.settings.inputs[pairing.0].name, &pairing);
        if !matches!(baseline, Baseline::SetAside) && state.tally.is_set_aside(input, target, &invocation.name) {
            state.tally.set_aside.retain(|it| (&it.input, &it.target, &it.flags) != (input, target, &invocation.name));
        }
        notes.baselines.insert(pairing, baseline);
    }

    pub(super) fn publish(&self, report: &Report) -> Result<()> {
        let place = self.folder.publish(&report.record, &report.files)?;
        let news = format!("found {}: {}", place.file_name().unwrap_or_default().display(), report.record.bug);
        self.note_finding(report.record.name(), place, &report.record.target.name, news)
    }

    /// Copies the finding `name` in, if it is a known one that has shown for the first time.
    pub(super) fn seen_again(&self, name: &str, target: &str) -> Result<()> {
        self.shared().notes.faulty_targets.insert(target.into());
        let Some(known) = self.shared().notes.unseen.remove(name) else { return Ok(()) };
        let place = self.folder.adopt(&known)?;
        self.shared().state.tally.known.insert(name.into());
        self.shared().state.tally.heirs.insert(name.into(), target.into());
        let shown = place.file_name().unwrap_or_default().display();
        let news = format!("saw the known {shown} again: {}", known.record.bug);
        self.note_finding(name.into(), place, target, news)
    }

    fn note_finding(&self, name: String, place: PathBuf, target: &str, news: String) -> Result<()> {
        {
            let notes = &mut self.shared().notes;
            notes.findings.insert(name, place);
            notes.faulty_targets.insert(target.into());
            notes.news.push(news);
        }
        self.write_forms()
    }

    /// Keeps `report` in the finding `name`, as another form of its bug.
    pub(super) fn add_form(&self, name: &str, report: Box<Report>) -> Result<()> {
        self.shared().notes.waiting.push((name.into(), report));
        self.write_forms()
    }

    fn write_forms(&self) -> Result<()> {
        let ready: Vec<_> = {
            let Notes { findings, waiting, .. } = &mut self.shared().notes;
            let ready = waiting.extract_if(.., |(name, _)| findings.contains_key(name));
            ready.map(|(name, report)| (findings[&name].clone(), report)).collect()
        };
        ready.iter().try_for_each(|(place, report)| store::publish_form(&report.record, &report.files, place))
    }

    /// Over all resumptions.
    pub(super) fn seconds(&self) -> f64 {
        self.seconds_before + if self.was_finished { 0.0 } else { self.started.elapsed().as_secs_f64() }
    }

    /// Whether the variants that are under way go to no further chain or target, each of which might take its overtime.
    pub(super) fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline.elapsed() > LAST_CALL)
    }

    /// For a triage that starts now.
    pub(super) fn triage_deadline(&self) -> Option<Instant> {
        let overtime = (self.settings.duration? / 4).clamp(LEAST_OVERTIME, MOST_OVERTIME);
        self.deadline?.max(Instant::now()).checked_add(overtime)
    }

    pub(super) fn save(&self, summarise: bool) -> Result<()> {
        let mut state = self.shared().state.clone();
        state.seconds = self.seconds();
        state.controls = self.settings.targets.iter().map(|it| (it.name().into(), it.controls())).collect();
        self.folder.save(&state)?;
        if summarise { report::write_campaign(&Snapshot::read(self.path)?) } else { Ok(()) }
    }

    pub(super) fn status(&self) -> Status {
        let Shared { state, notes } = &mut *self.shared();
        Status {
            seed: self.seed,
            tally: state.tally.clone(),
            targets_before: self.targets_before.clone(),
            variants_now: state.tally.variants - self.variants_before,
            seconds_now: self.started.elapsed().as_secs_f64(),
            findings: notes.findings.len(),
            new_findings: notes.findings.keys().filter(|name| !state.tally.known.contains(*name)).count(),
            faulty_targets: notes.faulty_targets.clone(),
            was_finished: self.was_finished,
            news: std::mem::take(&mut notes.news),
            warnings: std::mem::take(&mut notes.warnings),
        }
    }
}

fn take(state: &mut State, settings: &Settings, schedule: &Schedule) -> Option<u64> {
    let is_ours = |variant| settings.shard.owns(variant, schedule.round_length());
    state.progress.take(settings.count.unwrap_or(u64::MAX), is_ours)
}
