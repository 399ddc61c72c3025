//! Hands out variants to threads, and keeps the campaign's folder up to date so that it can be resumed at any moment.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use regex::RegexSet;

use super::finding;
use super::folder::{Folder, State};
use super::hunter::Hunter;
use super::input::Input;
use super::oracle::{Oracle, Rules};
use super::plan::Plan;
use super::progress::Shard;
use super::tally::SetAside;
use super::target::{Check, Target};
use crate::fuzz::{self, Donors};
use crate::host::interrupt::{self, Interrupted};

/// With the size of one, this bounds the folder.
const MAX_FINDINGS: usize = 1000;
/// A kill loses at most this much of the count, and no finding.
const SAVE_EVERY: Duration = Duration::from_secs(2);
const SUMMARISE_EVERY: Duration = Duration::from_secs(60);
const STATUS_EVERY: Duration = Duration::from_millis(250);
/// How long after `--duration` a failure may still be shrunk: a quarter as long again, within these bounds.
const LEAST_OVERTIME: Duration = Duration::from_secs(30);
const MOST_OVERTIME: Duration = Duration::from_secs(120);

pub(crate) struct Settings {
    pub inputs: Vec<Input>,
    /// Files among the inputs that are not modules that can be fuzzed, each with the reason.
    pub unreadable: Vec<(String, String)>,
    pub targets: Vec<Target>,
    pub check: Option<Check>,
    pub rules: Rules,
    pub ignore: RegexSet,
    pub fuzzing: fuzz::Options,
    /// With none, each input donates to itself.
    pub donors: Option<Donors>,
    /// With none, a campaign resumes with its own, and a new one gets `drawn_seed`.
    pub seed: Option<u64>,
    pub drawn_seed: u64,
    pub shard: Shard,
    /// Over all shards.
    pub count: Option<u64>,
    /// Over all resumptions.
    pub duration: Option<Duration>,
    pub jobs: usize,
}

/// Where a campaign stands.
#[derive(Clone, Debug)]
pub(crate) struct Status {
    pub seed: u64,
    pub variants: u64,
    pub seconds: f64,
    pub findings: usize,
    pub unsupported: usize,
    pub unconfirmed: usize,
    pub invalid_variants: u64,
    pub inputs_set_aside: usize,
    pub first_set_aside: Option<SetAside>,
    /// For each target that has taken no input where others have, one that it refused.
    pub idle_targets: Vec<SetAside>,
    /// The name and title of each finding since the last status.
    pub news: Vec<(String, String)>,
}

pub(super) struct Campaign<'a> {
    pub settings: &'a Settings,
    pub folder: Folder,
    seed: u64,
    started: Instant,
    seconds_before: f64,
    deadline: Option<Instant>,
    shared: Mutex<Shared>,
}

pub(super) struct Shared {
    pub state: State,
    /// The findings that exist or that a thread is working on.
    pub claimed: BTreeSet<String>,
    /// Each input, target and flags with which the input itself does not fail.
    pub taken_inputs: BTreeSet<[String; 3]>,
    /// Inputs that are set aside for everything.
    useless: BTreeSet<u64>,
    findings: usize,
    news: Vec<(String, String)>,
    failed: bool,
}

/// Runs or resumes the campaign in `path`, until it is done or interrupted. `watch` hears of it several times a second.
pub(crate) fn hunt(settings: &Settings, path: &Path, watch: &mut dyn FnMut(&Status)) -> Result<Status> {
    if settings.targets.contains(&Target::Vulkan) || settings.check == Some(Check::Behaviour) {
        Oracle::new(&settings.rules, path)?.runner.device()?;
    }
    #[cfg(unix)]
    {
        // Targets inherit this. Thousands of crashes would otherwise fill the disk with core files.
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });
    }
    let campaign = &Campaign::open(settings, path)?;
    let outcome = std::thread::scope(|scope| {
        let (sender, endings) = mpsc::channel();
        for thread in 0..settings.jobs {
            let sender = sender.clone();
            scope.spawn(move || sender.send(campaign.work(thread)));
        }
        drop(sender);
        campaign.supervise(&endings, watch)
    });
    let saved = campaign.save(true);
    outcome.and(saved)?;
    let status = campaign.status();
    watch(&status);
    Ok(status)
}

impl<'a> Campaign<'a> {
    fn open(settings: &'a Settings, path: &Path) -> Result<Self> {
        let (folder, existing) = Folder::open(path)?;
        // One that got nowhere, as with a mistyped command, is not worth keeping.
        let findings = folder.findings()?;
        let existing = existing.filter(|state| state.tally.variants > 0 || !findings.is_empty());
        let old_seed = existing.as_ref().and_then(|state| Some(state.plan.as_ref()?.seed));
        let plan = Plan::new(settings, settings.seed.or(old_seed).unwrap_or(settings.drawn_seed));
        let difference = existing.as_ref().and_then(|state| match &state.plan {
            None => Some("merged findings".into()),
            Some(old) if old.shard != plan.shard => Some(format!("--shard {}", old.shard)),
            Some(old) => old.difference(&plan),
        });
        if let Some(difference) = difference {
            bail!(
                "{} holds a campaign with {difference}; repeat its command to resume it, or use another folder",
                path.display()
            );
        }
        let seed = plan.seed;
        let mut state = existing.unwrap_or_else(|| State::new(Some(plan)));
        for (input, reason) in settings.unreadable.iter().cloned() {
            state.tally.set_aside.insert(SetAside {
                input,
                target: "every target".into(),
                flags: String::new(),
                reason,
            });
        }
        folder.save(&state)?;

        let (started, seconds_before) = (Instant::now(), state.seconds);
        let spent = Duration::try_from_secs_f64(seconds_before).unwrap_or_default();
        let deadline = settings.duration.and_then(|duration| started.checked_add(duration.saturating_sub(spent)));
        // By the record, since people rename the folders that they have dealt with.
        let names = findings.iter().map(|(_, record)| finding::name(&record.invocation.target, &record.bug));
        let shared = Shared {
            state,
            claimed: names.collect(),
            taken_inputs: BTreeSet::new(),
            useless: BTreeSet::new(),
            findings: findings.len(),
            news: Vec::new(),
            failed: false,
        };
        Ok(Self { settings, folder, seed, started, seconds_before, deadline, shared: Mutex::new(shared) })
    }

    pub(super) fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self, thread: usize) -> Result<()> {
        let Settings { inputs, .. } = self.settings;
        let mut hunter = Hunter::new(self, self.folder.scratch().join(thread.to_string()))?;
        while let Some(variant) = self.next_variant() {
            let index = variant % inputs.len() as u64;
            let tally = hunter.try_variant(&inputs[index as usize], self.seed.wrapping_add(variant))?;
            let mut shared = self.shared();
            shared.useless.extend((tally.variants == 0).then_some(index));
            shared.state.tally.add(tally);
            shared.state.progress.finish(variant);
        }
        Ok(())
    }

    fn next_variant(&self) -> Option<u64> {
        let Settings { inputs, shard, count, .. } = self.settings;
        let mut shared = self.shared();
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late || shared.failed || shared.useless.len() == inputs.len() || interrupt::requested() {
            return None;
        }
        shared.state.progress.take(count.unwrap_or(u64::MAX), |variant| shard.owns(variant, inputs.len() as u64))
    }

    /// Reports and saves until every thread has ended, and returns the first error.
    fn supervise(&self, endings: &mpsc::Receiver<Result<()>>, watch: &mut dyn FnMut(&Status)) -> Result<()> {
        let (mut outcome, mut saved, mut summarised) = (Ok(()), Instant::now(), Instant::now());
        loop {
            let mut step = match endings.recv_timeout(STATUS_EVERY) {
                Ok(Err(error)) if !error.is::<Interrupted>() => Err(error),
                Err(mpsc::RecvTimeoutError::Disconnected) => return outcome,
                _ => Ok(()),
            };
            let status = self.status();
            watch(&status);
            let summarise = !status.news.is_empty() || summarised.elapsed() >= SUMMARISE_EVERY;
            if summarise || saved.elapsed() >= SAVE_EVERY {
                step = step.and(self.save(summarise));
                saved = Instant::now();
                summarised = if summarise { saved } else { summarised };
            }
            self.shared().failed |= step.is_err();
            outcome = outcome.and(step);
        }
    }

    fn seconds(&self) -> f64 {
        self.seconds_before + self.started.elapsed().as_secs_f64()
    }

    fn save(&self, summarise: bool) -> Result<()> {
        let state = State { seconds: self.seconds(), ..self.shared().state.clone() };
        self.folder.save(&state)?;
        if summarise { self.folder.save_summary(&state) } else { Ok(()) }
    }

    fn status(&self) -> Status {
        let mut shared = self.shared();
        let news = std::mem::take(&mut shared.news);
        let (tally, taken) = (&shared.state.tally, &shared.taken_inputs);
        let idle =
            self.settings.targets.iter().map(Target::name).filter(|name| taken.iter().all(|key| key[1] != *name));
        let refusal = |name: String| tally.set_aside.iter().find(|it| it.target == name && !taken.is_empty()).cloned();
        Status {
            seed: self.seed,
            variants: tally.variants,
            seconds: self.seconds(),
            findings: shared.findings,
            unsupported: tally.unsupported.len(),
            invalid_variants: tally.invalid_variants.iter().map(|listed| listed.count).sum(),
            inputs_set_aside: tally.set_aside.iter().map(|it| &it.input).collect::<BTreeSet<_>>().len(),
            first_set_aside: tally.set_aside.first().cloned(),
            idle_targets: idle.filter_map(refusal).collect(),
            unconfirmed: tally.unconfirmed.len(),
            news,
        }
    }

    /// For a shrink that starts now.
    pub(super) fn shrink_deadline(&self) -> Option<Instant> {
        self.deadline?
            .max(Instant::now())
            .checked_add((self.settings.duration? / 4).clamp(LEAST_OVERTIME, MOST_OVERTIME))
    }

    pub(super) fn is_full(&self) -> bool {
        self.shared().findings >= MAX_FINDINGS
    }

    pub(super) fn announce(&self, name: &str, title: &str) {
        let mut shared = self.shared();
        shared.findings += 1;
        shared.news.push((name.into(), title.into()));
    }

    /// Whether the claimed finding has been written. If not, the next failure of the kind gets its chance.
    pub(super) fn settle(&self, name: &str) -> bool {
        let exists = self.folder.finding(name).join(finding::RECORD).exists();
        if !exists {
            self.shared().claimed.remove(name);
        }
        exists
    }
}
