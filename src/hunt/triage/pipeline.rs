//! Look up, screen, confirm, shrink, reduce, blame.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::budget::Chore;
use super::entry::Entry;
use super::finding::{Remains, Report};
use super::input::Input;
use super::kinship::Kinship;
use super::lab::{Lab, Sample, Trial};
use super::minimise::{Allowance, OnProgress, minimise};
use super::register::Register;
use super::screen::{Screened, screen, screen_crash};
use super::shrink::Shrinker;
use super::suspect::{Care, Suspect};
use super::traits;
use super::watched::Watched;
use crate::Variant;
use crate::host::load;
use crate::hunt::bug::{self, Bug, Class};
use crate::ir::Module;

/// A wrong result has no message, so its reduction is all that names it.
const TIME_FOR_WRONG_RESULT: Duration = Duration::from_secs(180);
const TIME_FOR_OTHERS: Duration = Duration::from_secs(30);
/// A target whose runs take longer than this gets as much more time, up to a limit.
const QUICK_RUN: Duration = Duration::from_millis(150);
const MOST_STRETCH: f32 = 5.0;
const LEAST_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default)]
pub(crate) struct Effort<'a> {
    /// What is not cut away by then stays.
    pub deadline: Option<Instant>,
    /// For reducing the module, in place of the usual.
    pub time: Option<Duration>,
    pub on_progress: Option<OnProgress<'a>>,
    /// The caller has shrunk the steps, and this is whether it got to the end.
    pub shrunk: Option<bool>,
    /// How many more runs a failure gets to show again.
    pub retries: u32,
    /// The seed of the variant, for the record.
    pub seed: Option<u64>,
    /// The finding that the input shows with no steps. It explains whatever cannot be shown to be another bug.
    pub inherited: Option<&'a str>,
    /// All that are being tested.
    pub targets: &'a [Watched],
}

pub(crate) enum Conclusion {
    New(Box<Report>),
    /// It is the finding with this name.
    Repeat(String),
    /// It is a new form of the finding with this name.
    Form(String, Box<Report>),
    Ignored,
    /// There is no room for it, or no time to tell it from a known bug.
    NotShrunk,
    /// It did not show again.
    Unconfirmed(Bug),
    /// The reference cannot vouch for the variant, for this reason.
    Unjudged(String),
    /// With the complaint of `spirv-val`, as is the next.
    InvalidInput(String),
    InvalidVariant(String),
    /// The variant does not behave as its input does, in this way.
    UnsoundVariant(String),
}

impl From<Entry> for Conclusion {
    fn from(entry: Entry) -> Self {
        if entry.is_ignored { Self::Ignored } else { Self::Repeat(entry.name) }
    }
}

/// Decides what becomes of a failure on `variant`. Every finding is made here.
pub(crate) fn triage(
    lab: &mut Lab,
    register: &Register,
    mut suspect: Suspect,
    input: &Input,
    variant: &Variant,
    effort: Effort,
) -> Result<Conclusion> {
    let (started, identity) = (Instant::now(), suspect.target.identity());
    let name_of = |suspect: &Suspect| bug::name(&identity.slug, &identity.name, &suspect.bug);
    let is_ignored =
        |it: &Suspect| register.ignore.has_name(&name_of(it)) || register.ignore.matches(&it.bug, &it.printed);
    if suspect.needs_place() && !register.ignore.matches(&suspect.bug, &suspect.printed) {
        if let Some(entry) = screen_crash(lab, register, &suspect, input, &variant.bytes)? {
            return Ok(entry.into());
        }
        suspect.place(lab, &variant.bytes, &input.feed)?;
        register.spend(Chore::Debugging, started.elapsed());
    }
    let (name, suspect) = (name_of(&suspect), &suspect);
    if is_ignored(suspect) {
        return Ok(Conclusion::Ignored);
    }
    let mut _claim = None;
    if !suspect.is_vague {
        _claim = register.claim(&name);
        if let Some(entry) = register.find(&identity.name, &suspect.bug) {
            return Ok(entry.into());
        } else if _claim.is_none() {
            return Ok(Conclusion::Repeat(name));
        }
    }
    if let Some(excuse) = excuse(lab, suspect, input, &variant.bytes)? {
        return Ok(excuse);
    }
    let screened = suspect.is_vague.then(|| screen(lab, register, suspect, input, variant)).transpose()?;
    let (masked, variant, chore) = match (screened, effort.inherited) {
        (Some(Screened::Fresh(masked, variant)), inherited) if inherited.is_none() || !masked.masks.is_empty() => {
            (*masked, variant, Chore::Doubt)
        }
        (Some(_), Some(inherited)) if suspect.is_wrong_result() => return Ok(Conclusion::Repeat(inherited.into())),
        (Some(Screened::Likely(entry)), _) => match register.presume(&entry) {
            true if !register.has_time_for(Chore::SecondLook) => return Ok(entry.into()),
            _ => (suspect.clone(), variant.clone(), Chore::SecondLook),
        },
        (Some(Screened::Possible(_)), _) if is_novel(register, suspect, variant) => {
            (suspect.clone(), variant.clone(), Chore::Novelty)
        }
        (Some(Screened::Possible(entry)), _) if !register.has_time_for(Chore::Doubt) && register.presume(&entry) => {
            return Ok(Conclusion::NotShrunk);
        }
        _ => (suspect.clone(), variant.clone(), Chore::Doubt),
    };
    if register.is_full() {
        return Ok(Conclusion::NotShrunk);
    }
    let started = Instant::now();
    match (investigate(lab, register, masked, input, &variant, effort)?, suspect.as_placeless_hang()) {
        (Conclusion::Unconfirmed(_), Some(placeless)) => triage(lab, register, placeless, input, &variant, effort),
        (new @ Conclusion::New(_), _) => Ok(new),
        (conclusion, _) => {
            register.spend(chore, started.elapsed());
            Ok(conclusion)
        }
    }
}

/// A bug in memory or in control flow may explain any failure. One whose wrong word has a new source is worth a look.
fn is_novel(register: &Register, suspect: &Suspect, variant: &Variant) -> bool {
    let source = suspect.wrong_value.and_then(|value| traits::source(&Module::read(&variant.bytes).ok()?, value));
    source.is_some_and(|source| register.takes_as_novel(suspect.target.name(), source))
}

/// The costly part, for a failure that is not known. `masked` may keep known bugs out of the variant.
fn investigate(
    lab: &mut Lab,
    register: &Register,
    mut masked: Suspect,
    input: &Input,
    variant: &Variant,
    effort: Effort,
) -> Result<Conclusion> {
    let suspect = &masked.clone();
    let unconfirmed = || Ok(Conclusion::Unconfirmed(suspect.bug.clone()));
    let Some(mut trial) = confirm(lab, &masked, input, &variant.bytes, effort)? else { return unconfirmed() };
    let (reduced, fully_shrunk) = match effort.shrunk {
        Some(fully_shrunk) => (variant.clone(), fully_shrunk),
        None => Shrinker { lab, input, deadline: effort.deadline }.shrink(&mut masked, variant)?,
    };
    let kinds = traits::telling_kinds(&reduced.sequence);
    if let Some(entry) =
        register.find_released(suspect.target.name(), &suspect.bug, &kinds).filter(|_| suspect.is_vague)
    {
        return Ok(entry.into());
    }
    let mut unmasked = masked.clone();
    unmasked.masks.clear();
    if reduced.bytes != variant.bytes || masked.invocation != suspect.invocation || !masked.masks.is_empty() {
        if let Some(excuse) = excuse(lab, suspect, input, &reduced.bytes)? {
            return Ok(excuse);
        }
        let Some(last) = confirm(lab, &unmasked, input, &reduced.bytes, effort)? else { return unconfirmed() };
        trial = last;
    }

    let minimal = match masked.masked(&reduced.bytes).filter(|_| !suspect.loses_device) {
        Some(start) => {
            let known =
                if suspect.is_vague { register.resembling(suspect.target.name(), &suspect.bug) } else { vec![] };
            let allowance = Allowance { time: time_to_reduce(suspect, effort), on_progress: effort.on_progress };
            minimise(lab, &unmasked, input, &start, &trial, &known, allowance)?
        }
        None => None,
    };
    let remains = Remains { suspect: unmasked, input, reduced, trial, minimal };
    let (mut record, is_sharp) = remains.record(lab)?;
    (record.seed, record.fully_shrunk) = (effort.seed, fully_shrunk);
    let minimal = remains.minimal.as_ref().and_then(|it| Input::of_case(&it.shown.case).ok());
    let mut new = Entry::new(suspect.target.name(), &record, minimal);
    new.is_ignored = register.ignore.has_name(&new.name) || register.ignore.matches(&new.bug, "");
    if let Some(known) = register.find(&new.target, &new.bug) {
        return Ok(known.into());
    }
    for old in register.select(&new.target, |old| old.bug.class == new.bug.class) {
        if (Kinship { lab, suspect, new: &new, is_sharp }).is_form_of(&old)? {
            (new.name, new.is_ignored) = (old.name, new.is_ignored || old.is_ignored);
            break;
        }
    }
    let (name, is_ignored) = (new.name.clone(), new.is_ignored);
    Ok(match register.enter(new) {
        Some(known) => known.into(),
        None if is_ignored => Conclusion::Ignored,
        None if name == record.name() => Conclusion::New(Box::new(remains.report(lab, record, effort.targets)?)),
        None => Conclusion::Form(name, Box::new(remains.report(lab, record, effort.targets)?)),
    })
}

fn time_to_reduce(suspect: &Suspect, effort: Effort) -> Duration {
    let usual = if suspect.is_wrong_result() { TIME_FOR_WRONG_RESULT } else { TIME_FOR_OTHERS };
    let usual = usual.mul_f32(suspect.target.usual_time().div_duration_f32(QUICK_RUN).clamp(1.0, MOST_STRETCH));
    let left = effort.deadline.map_or(usual, |deadline| deadline.saturating_duration_since(Instant::now()));
    effort.time.unwrap_or(left.clamp(LEAST_TIME, usual))
}

/// Why the target is not to blame for what it does with this variant.
fn excuse(lab: &mut Lab, suspect: &Suspect, input: &Input, variant: &[u8]) -> Result<Option<Conclusion>> {
    let flags = &lab.rules.options.validator_flags;
    if let Err(complaint) = input.validity(flags)? {
        return Ok(Some(Conclusion::InvalidInput(complaint.clone())));
    } else if let Some(complaint) = input.complaint_about(flags, variant)? {
        return Ok(Some(Conclusion::InvalidVariant(complaint)));
    } else if !suspect.needs_reference() || variant == input.bytes {
        return Ok(None);
    }
    let assumed = lab.expected(input, variant)?;
    let Some(results) = assumed.results() else { return Ok(None) };
    let own = lab.interpreter.of_variant(input, variant)?;
    if let Some(contradiction) = assumed.contradiction(&own) {
        return Ok(Some(Conclusion::UnsoundVariant(contradiction)));
    }
    // The reference may lose track of a value in the variant that it could follow in the input.
    let is_vaguer = own.results().is_none_or(|own| own.census() != results.census());
    if is_vaguer && suspect.is_wrong_result() {
        let sample = Sample { module: variant, feed: &input.feed, expected: Some(&own) };
        if suspect.in_sample(lab, sample, Care::Quick)?.is_none() {
            return Ok(Some(Conclusion::Unjudged(own.doubt().unwrap_or("its wrong words are not determined".into()))));
        }
    }
    Ok(None)
}

/// Runs it again, in a new process.
fn confirm(lab: &mut Lab, suspect: &Suspect, input: &Input, variant: &[u8], effort: Effort) -> Result<Option<Trial>> {
    lab.bench.restart();
    let timeout = lab.bench.timeout;
    if suspect.bug.class == Class::Hang {
        // A compiler that only waits for a core has no bug.
        lab.bench.timeout = Duration::try_from_secs_f32(timeout.as_secs_f32() * load::slowdown()).unwrap_or(timeout);
    }
    let mut runs = (0..=effort.retries).map(|_| suspect.in_variant(lab, input, variant, Care::Sure).transpose());
    let shown = runs.find_map(|run| run).transpose();
    lab.bench.timeout = timeout;
    shown
}
