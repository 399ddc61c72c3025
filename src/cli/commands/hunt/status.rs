//! What `hunt` says while it runs, and when it ends.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};

use crate::cli::console::{Console, counted};
use crate::host::interrupt;
use crate::hunt::campaign::Status;
use crate::hunt::store::names::SUMMARY_PAGE;
use crate::hunt::store::{Cause, Listed, Tally, TargetTally};

/// Says what was really done, and returns the targets on which that is nothing. It is an error if all are such.
pub(super) fn announce(status: &Status, output: &Path, console: Console) -> Result<Vec<String>> {
    let (tally, summary) = (&status.tally, output.join(SUMMARY_PAGE));
    let idle = idle_targets(status);
    if let Some(first) = idle.first().filter(|_| idle.len() == tally.targets.len()) {
        let what = if tally.variants == 0 { "every input was set aside" } else { "no variant was accepted" };
        bail!("nothing was tested: {what}, as {} lists{}", summary.display(), first_refusal(tally, first));
    }
    for (name, target) in &tally.targets {
        if idle.contains(name) {
            console.warn(format_args!("{name} took no input{}", first_refusal(tally, name)));
        }
        target.only_compiles.iter().for_each(|reason| console.warn(format_args!("{name}: {reason}")));
        let inputs = (!target.inputs.is_empty())
            .then(|| format!("{} of {} tested, ", target.inputs_tested(), counted(target.inputs.len(), "input")));
        let (variants, accepted) = (counted(target.variants() as usize, "variant"), target.accepted());
        console.summary(format_args!(
            "{name}: {}{accepted} of {variants} accepted, {} compared",
            inputs.unwrap_or_default(),
            target.compared
        ));
    }
    for (list, fault) in [
        (&tally.invalid_variants, "spirv-val rejects"),
        (&tally.unsound_variants, "the reference gives another result for"),
    ] {
        if !list.is_empty() {
            let variants = counted(total(list), "variant");
            console.warn(format_args!("{fault} {variants}, which is a bug in spirv-fuzz; the summary has the seeds"));
        }
    }
    let ending = match status.was_finished {
        true => "; it was already finished, so nothing was tested now: raise --count or --duration to go on",
        false if interrupt::requested() => "; interrupted, and the same command resumes",
        false => "",
    };
    console.summary(format_args!("seed {}: {}; see {}{ending}", status.seed, describe(status), summary.display()));
    Ok(idle)
}

/// Those that were given variants, and have neither accepted one nor shown a bug. What they did before the campaign
/// resumed counts only if it was finished then.
fn idle_targets(status: &Status) -> Vec<String> {
    let tally = &status.tally;
    let counts = |target: &TargetTally| {
        let causes = [Cause::Finding, Cause::Ignored, Cause::NotShrunk];
        let failures: u64 = causes.iter().filter_map(|cause| target.not_accepted.get(cause)).sum();
        (target.variants(), target.accepted() + failures)
    };
    let is_idle = |name: &&String| {
        let (given, tested) = counts(&tally.targets[*name]);
        let before = status.targets_before.get(*name).filter(|_| !status.was_finished).map_or((0, 0), counts);
        given > before.0 && tested == before.1 && !status.faulty_targets.contains(*name)
    };
    let is_unknown = interrupt::requested() || status.was_finished && tally.variants_of_format_1 > 0;
    tally.targets.keys().filter(|_| !is_unknown).filter(is_idle).cloned().collect()
}

fn first_refusal(tally: &Tally, target: &str) -> String {
    let set_aside = tally.set_aside.iter().find(|it| it.target == target).map(|it| (&it.input, &it.reason));
    let refused = tally.unsupported.iter().find(|it| it.target == target).map(|it| (&it.input, &it.signature));
    set_aside.or(refused).map(|(input, reason)| format!("; the first is {input}: {reason}")).unwrap_or_default()
}

fn total(list: &[Listed]) -> usize {
    list.iter().map(|listed| listed.count as usize).sum()
}

pub(super) fn describe(status: &Status) -> String {
    let tally = &status.tally;
    let mut line = counted(tally.variants as usize, "variant");
    if status.variants_now > 0 {
        line += &format!(" ({:.1} a second)", status.variants_now as f64 / status.seconds_now.max(0.001));
    }
    line += &format!(", {}", counted(status.findings, "finding"));
    if status.new_findings < status.findings {
        line += &format!(" ({} new)", status.new_findings);
    }
    for (count, what) in [(tally.unsupported.len(), "unsupported"), (tally.unconfirmed.len(), "unconfirmed")] {
        line.extend((count > 0).then(|| format!(", {count} {what}")));
    }
    let set_aside = tally.set_aside.iter().map(|it| &it.input).collect::<BTreeSet<_>>().len();
    line.extend((set_aside > 0).then(|| format!(", {} set aside", counted(set_aside, "input"))));
    line
}
