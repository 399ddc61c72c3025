//! Tells a target that fails on a module from one that is away.
//!
//! A compiler that is being rebuilt, has lost its licence server or has no disk fails in any of the ways that a bug does.
//! So a failure counts only if the target then takes a *control*: a module that it has taken before.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::exec::Inputs;
use crate::exec::job::Bytes;
use crate::host::interrupt;
use crate::hunt::diagnose::HANG;
use crate::hunt::store;
use crate::hunt::target::{self, Bench, Invocation, Observation, Outcome, Subject, Target};

/// How long a target that has worked may be away.
const PATIENCE: Duration = Duration::from_secs(30);
/// The same for one that has taken nothing yet. It may well refuse the control that we make up for it.
const FIRST_PATIENCE: Duration = Duration::from_secs(4);
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// A message that has come this often from a working target needs no more controls.
const CLEARED_AFTER: u8 = 3;
const MOST_CLEARED: usize = 10_000;
/// A module is itself the cause if it cannot be tried this often while the control can.
const TRIES: u32 = 3;
/// A larger control is not stored, since a campaign saves its state every few seconds.
const MOST_STORED_BYTES: usize = 1 << 20;

pub(crate) struct Watched {
    target: Box<dyn Target>,
    timeout: Duration,
    history: Mutex<History>,
}

#[derive(Default)]
struct History {
    /// By the name of the invocation: the smallest module that it has taken.
    controls: BTreeMap<String, Arc<Control>>,
    /// The invocations that have taken nothing, not even the least module.
    without_control: HashSet<String>,
    first_failure: Option<Instant>,
    /// How often each message has come while the target worked.
    cleared: HashMap<String, u8>,
    usual_time: Duration,
}

struct Control {
    invocation: Invocation,
    module: Vec<u8>,
    inputs: Inputs,
}

impl Deref for Watched {
    type Target = dyn Target;

    fn deref(&self) -> &Self::Target {
        &*self.target
    }
}

impl Watched {
    pub(crate) fn new(target: Box<dyn Target>, timeout: Duration) -> Self {
        Self { target, timeout, history: Mutex::default() }
    }

    pub(crate) fn name(&self) -> &str {
        &self.identity().name
    }

    pub(crate) fn is_driver(&self) -> bool {
        matches!(self.identity().spec, target::Spec::Driver { .. })
    }

    /// Whether it has taken any module in this way.
    pub(super) fn has_taken(&self, invocation: &Invocation) -> bool {
        self.history().controls.contains_key(&invocation.name)
    }

    pub(crate) fn controls(&self) -> Vec<store::Control> {
        let stored = |control: &Arc<Control>| store::Control {
            flags: control.invocation.name.clone(),
            passes: control.invocation.passes.clone(),
            module: Bytes(control.module.clone()),
        };
        self.history().controls.values().filter(|it| it.module.len() <= MOST_STORED_BYTES).map(stored).collect()
    }

    /// Takes over the [`Watched::controls`] of an earlier process that ran the same build.
    pub(crate) fn restore(&self, controls: Vec<store::Control>) {
        for store::Control { flags, passes, module } in controls {
            let invocation = Invocation { name: flags.clone(), passes };
            let control = Control { invocation, module: module.0, inputs: Inputs::default() };
            self.history().controls.insert(flags, Arc::new(control));
        }
    }

    /// About how long its slower runs take that go well.
    pub(super) fn usual_time(&self) -> Duration {
        self.history().usual_time
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits out an outage, and fails if it lasts.
    pub(super) fn observe_surely(
        &self,
        bench: &mut Bench,
        invocation: &Invocation,
        subject: &Subject,
    ) -> Result<Observation> {
        let (mut tries, mut outages) = (0, 0);
        loop {
            let seen = self.observe_once(bench, invocation, subject)?;
            let Some((complaint, is_telling)) = complaint(&seen.outcome) else { return Ok(seen) };
            if is_telling && self.history().cleared.get(complaint) == Some(&CLEARED_AFTER) {
                return Ok(seen);
            }
            let is_unavailable = matches!(seen.outcome, Outcome::Unavailable(_));
            if !is_unavailable && self.history().without_control.contains(&invocation.name) {
                return Ok(seen);
            }
            let timeout = std::mem::replace(&mut bench.timeout, self.timeout);
            let was_away = self.await_control(bench, invocation);
            bench.timeout = timeout;
            // A module may itself take the target down for a while, as when a crash resets a GPU.
            if was_away? && outages < TRIES {
                outages += 1;
                continue;
            }
            tries += 1;
            if is_unavailable && tries < TRIES {
                std::thread::sleep(LONGEST_PAUSE);
                continue;
            }
            let mut history = self.history();
            if is_telling && history.cleared.len() < MOST_CLEARED {
                let count = history.cleared.entry(complaint.into()).or_default();
                *count = CLEARED_AFTER.min(*count + 1);
            }
            return Ok(seen);
        }
    }

    fn observe_once(&self, bench: &mut Bench, invocation: &Invocation, subject: &Subject) -> Result<Observation> {
        let started = Instant::now();
        let seen = self.target.observe(bench, invocation, subject)?;
        if complaint(&seen.outcome).is_none() {
            let mut history = self.history();
            history.usual_time = started.elapsed().max(history.usual_time.mul_f32(0.9));
            history.without_control.remove(&invocation.name);
            if history.controls.get(&invocation.name).is_none_or(|it| subject.module.len() < it.module.len()) {
                let (module, inputs) = (subject.module.into(), subject.inputs.clone());
                let control = Control { invocation: invocation.clone(), module, inputs };
                history.controls.insert(invocation.name.clone(), Arc::new(control));
            }
        }
        Ok(seen)
    }

    /// Returns once the control passes, or it is clear that there is none. Says whether that took a wait.
    fn await_control(&self, bench: &mut Bench, invocation: &Invocation) -> Result<bool> {
        let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
        let first_failure = *self.history().first_failure.get_or_insert(started);
        loop {
            let proven = self.history().controls.get(&invocation.name).cloned();
            let control = proven.clone().unwrap_or_else(|| {
                let (module, inputs) = (target::least_module(), Inputs::default());
                Arc::new(Control { invocation: invocation.clone(), module, inputs })
            });
            let subject = Subject { module: &control.module, inputs: &control.inputs, compile_only: true };
            let outcome = self.observe_once(bench, &control.invocation, &subject)?.outcome;
            let Some((cause, _)) = complaint(&outcome) else { return Ok(pause > FIRST_PAUSE) };
            let (name, waited) = (self.name(), started.elapsed());
            match outcome {
                _ if proven.is_some() && waited > PATIENCE => {
                    bail!("for {} s {name} has failed even on a module that it took before: {cause}", waited.as_secs())
                }
                _ if proven.is_some() => {}
                Outcome::Unavailable(_) if waited > FIRST_PATIENCE => bail!("cannot run {name}: {cause}"),
                Outcome::Unavailable(_) => {}
                _ if matches!(outcome, Outcome::Refused(_)) || first_failure.elapsed() > FIRST_PATIENCE => {
                    self.history().without_control.insert(invocation.name.clone());
                    return Ok(pause > FIRST_PAUSE);
                }
                _ => {}
            }
            std::thread::sleep(pause);
            interrupt::check()?;
            pause = LONGEST_PAUSE.min(2 * pause);
            bench.restart();
        }
    }
}

/// What went wrong, and whether those words tell it from an outage that looks different.
fn complaint(outcome: &Outcome) -> Option<(&str, bool)> {
    match outcome {
        Outcome::Accepted | Outcome::NotComparable(_) | Outcome::Wrote | Outcome::Ran(_) => None,
        Outcome::Hung => Some((HANG, false)),
        Outcome::Unavailable(cause) | Outcome::LostDevice(cause) => Some((cause, false)),
        Outcome::Crashed { signature, is_bare } => Some((signature, !is_bare)),
        Outcome::Refused(it) | Outcome::Inconclusive(it) | Outcome::Error(it) | Outcome::InvalidOutput(it) => {
            Some((it, true))
        }
    }
}
