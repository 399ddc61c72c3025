//! Finds out cheaply whether a failure with no telling signature is a bug that is already known.
//!
//! Reducing one takes hundreds of runs, and a frequent bug would take all the time. So what each known bug needs is taken
//! out of the program. If the failure goes too, it was that bug. If it stays, it is another, and is reduced with the known
//! ones kept out.

use std::collections::BTreeSet;

use anyhow::Result;

use super::budget::Chore;
use super::entry::Entry;
use super::input::Input;
use super::lab::{Lab, Sample};
use super::masking;
use super::register::Register;
use super::suspect::{Care, Suspect};
use super::traits;
use crate::Variant;
use crate::hunt::oracle::Verdict;
use crate::hunt::target::main_pass;
use crate::ir::Module;

pub(super) enum Screened<'a> {
    /// No known bug explains it. The suspect and the variant are changed to keep them out.
    Fresh(Box<Suspect<'a>>, Variant),
    /// It went with each thing that this bug needs.
    Likely(Entry),
    /// It may be this bug, and no quick test tells.
    Possible(Entry),
}

pub(super) fn screen<'a>(
    lab: &mut Lab,
    register: &Register,
    suspect: &Suspect<'a>,
    input: &Input,
    variant: &Variant,
) -> Result<Screened<'a>> {
    let (mut suspect, mut variant, mut possible) = (suspect.clone(), variant.clone(), None);
    let mut module = Module::read(&variant.bytes)?;
    let mut operations = traits::operations(&module);
    for entry in register.resembling(suspect.target.name(), &suspect.bug) {
        let kinds: BTreeSet<&str> = variant.sequence.iter().map(|step| step.kind()).collect();
        let has_steps = !entry.step_kinds.is_empty() && entry.step_kinds.iter().all(|kind| kinds.contains(&**kind));
        if !entry.may_show_in(&operations)
            || entry.operations.is_empty() && !has_steps
            || !entry.is_present(lab, suspect.target)?
        {
            continue;
        }
        let mask = |operation| {
            let mut draft = suspect.clone();
            draft.masks.push(operation);
            (draft, None)
        };
        let masked: Vec<_> = masking::maskable(&module, &entry.operations).into_iter().map(mask).collect();
        let without_steps = has_steps.then(|| (suspect.clone(), Some(&entry.step_kinds)));
        let (mut is_ruled_out, mut has_gone) = (None, false);
        for (draft, dropped) in masked.into_iter().chain(without_steps) {
            let rest = match dropped {
                None => variant.clone(),
                Some(_) if has_gone => break,
                Some(kinds) => {
                    let rest = variant.sequence.iter().filter(|step| !kinds.iter().any(|kind| kind == step.kind()));
                    input.module.replay(&rest.collect()).variant
                }
            };
            let Some(bytes) = draft.masked(&rest.bytes) else { continue };
            match still_fails(lab, &draft, input, &bytes)? {
                Some(false) => has_gone = true,
                Some(true) => {
                    module = Module::read(&bytes)?;
                    operations = traits::operations(&module);
                    // Other steps may make the same operations.
                    is_ruled_out = Some(!entry.may_show_in(&operations) || entry.operations.is_empty());
                    (suspect, variant) = (draft.clone(), rest.clone());
                    break;
                }
                None => {}
            }
        }
        let is_ruled_out = match is_ruled_out {
            None if has_gone => return Ok(Screened::Likely(entry)),
            outcome => outcome == Some(true),
        };
        // One pass may have many bugs, so it can only rule one out.
        if !is_ruled_out
            && let Some(draft) = without_pass(lab, &suspect, &entry)?
            && let Some(bytes) = draft.masked(&variant.bytes)
            && still_fails(lab, &draft, input, &bytes)? == Some(true)
        {
            suspect = draft;
        } else if !is_ruled_out {
            possible.get_or_insert(entry);
        }
    }
    Ok(possible.map_or(Screened::Fresh(Box::new(suspect), variant), Screened::Possible))
}

/// The known crash that `bare` is likely to be, if there is no time to ask the debugger: `module` has its operations, and
/// goes through without its pass.
pub(super) fn screen_crash(
    lab: &mut Lab,
    register: &Register,
    bare: &Suspect,
    input: &Input,
    module: &[u8],
) -> Result<Option<Entry>> {
    if register.has_time_for(Chore::Debugging) {
        return Ok(None);
    }
    let operations = traits::operations(&Module::read(module)?);
    for entry in register.select(bare.target.name(), |it| it.bug.is_placed(&bare.bug) && it.may_show_in(&operations)) {
        if let Some(draft) = without_pass(lab, bare, &entry)?
            && entry.is_present(lab, bare.target)?
            && still_fails(lab, &draft, input, module)? == Some(false)
        {
            return Ok(register.presume(&entry).then_some(entry));
        }
    }
    Ok(None)
}

/// `None` if the pass that `entry` blames is not among those of `suspect`.
fn without_pass<'a>(lab: &mut Lab, suspect: &Suspect<'a>, entry: &Entry) -> Result<Option<Suspect<'a>>> {
    let Some(pass) = &entry.blamed_pass else { return Ok(None) };
    let mut draft = suspect.clone();
    draft.invocation = suspect.target.expand(&mut lab.bench, &suspect.invocation)?;
    let count = draft.invocation.passes.len();
    draft.invocation.passes.retain(|unit| main_pass(unit) != *pass);
    Ok((draft.invocation.passes.len() < count).then_some(draft))
}

/// `None` if the run does not tell, as when the changed program is no longer well defined.
fn still_fails(lab: &mut Lab, suspect: &Suspect, input: &Input, module: &[u8]) -> Result<Option<bool>> {
    let mut expected = None;
    if suspect.needs_reference() {
        let behaviour = lab.interpreter.of_variant(input, module)?;
        if behaviour.results().is_none() {
            return Ok(None);
        }
        expected = Some(behaviour);
    }
    let sample = Sample { module, feed: &input.feed, expected: expected.as_deref() };
    Ok(match suspect.run(lab, sample, Care::Quick)?.verdict {
        Verdict::Failed(failure) if failure.bug.class == suspect.bug.class => Some(true),
        Verdict::Agrees => Some(false),
        Verdict::Accepted | Verdict::NotCompared(_) if !suspect.is_wrong_result() => Some(false),
        _ => None,
    })
}
