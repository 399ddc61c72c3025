//! Decides whether a folder's campaign may be gone on with, and brings its state up to date with today's targets.

use std::path::Path;

use anyhow::{Result, bail};

use super::plan::plan;
use super::settings::Settings;
use crate::hunt::store::{Finding, Progress, SetAside, State, TargetSpec};

pub(super) const EVERY_TARGET: &str = "every target";
const ONLY_COMPILES: &str = "it gets the known-answer test wrong, so it only compiles";

pub(super) struct Resumed {
    pub state: State,
    pub seed: u64,
    /// The names of the targets that are another build than when the campaign last ran.
    pub rebuilt: Vec<String>,
}

pub(super) fn resume(settings: &Settings, path: &Path, stored: Option<State>, findings: &[Finding]) -> Result<Resumed> {
    // One that got nowhere, as with a mistyped command, is not worth keeping.
    let stored = stored.filter(|state| state.tally.variants > 0 || !findings.is_empty());
    let old_seed = stored.as_ref().and_then(|state| Some(state.plan.as_ref()?.seed));
    let seed = settings.seed.or(old_seed).unwrap_or(settings.drawn_seed);
    let plan = plan(settings, seed);
    let difference = stored.as_ref().and_then(|state| match &state.plan {
        None => Some("merged findings".into()),
        Some(old) if old.shard != plan.shard => Some(format!("--shard {}", old.shard)),
        Some(old) => old.difference(&plan).or_else(|| other_driver(settings, state, findings)),
    });
    if let Some(difference) = difference {
        bail!(
            "{} holds a campaign with {difference}; repeat its command to resume it, or use another folder",
            path.display()
        );
    }

    let mut state = stored.unwrap_or_else(|| State::new(Some(plan)));
    if state.tally.variants == 0 {
        // Its inputs were all set aside, which a longer timeout may mend.
        state.progress = Progress::default();
    }
    let mut rebuilt = Vec::new();
    for target in &settings.targets {
        let (tally, version) = (state.tally.target(target.name()), &target.identity().version);
        if !tally.fingerprint.is_empty() && tally.fingerprint != version.fingerprint {
            rebuilt.push(target.name().into());
        } else {
            target.restore(state.controls.get(target.name()).cloned().unwrap_or_default());
        }
        tally.fingerprint = version.fingerprint.clone();
        tally.add_version(version.text.as_deref().unwrap_or_default());
        tally.only_compiles = (target.is_driver() && !target.executes()).then(|| ONLY_COMPILES.into());
        let names =
            settings.inputs.iter().map(|input| &input.name).chain(settings.unreadable.iter().map(|(name, _)| name));
        // The same inputs may be given by other paths.
        if tally.inputs.len() < names.clone().count() {
            names.for_each(|name| tally.note_input(name, false));
        }
    }
    for (input, reason) in settings.unreadable.iter().cloned() {
        state.tally.set_aside.insert(SetAside { input, target: EVERY_TARGET.into(), flags: String::new(), reason });
    }
    Ok(Resumed { state, seed, rebuilt })
}

/// A plan names every driver alike. Release 0.1 named the driver in its findings alone.
fn other_driver(settings: &Settings, state: &State, findings: &[Finding]) -> Option<String> {
    let is_tested = |name: &&String| settings.targets.iter().any(|target| target.name() == *name);
    let counted = state.tally.targets.iter().filter(|(_, tally)| !tally.fingerprint.is_empty()).map(|(name, _)| name);
    let released =
        findings.iter().filter(|it| it.former_name.is_some() && !state.tally.known.contains(&it.record.name()));
    let drivers =
        released.map(|it| &it.record.target).filter(|target| matches!(target.spec, TargetSpec::Driver { .. }));
    let other = counted.chain(drivers.map(|target| &target.name)).find(|name| !is_tested(name))?;
    Some(format!("another driver ({other})"))
}
