//! Combines campaigns, such as the shards of one, into a folder of the same form.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::finding::{Damaged, Finding};
use super::folder::Folder;
use super::notes::{self, Doubt};
use super::publish;
use super::snapshot::Snapshot;
use super::state::{Part, State};

pub(crate) struct Merged {
    /// Pairs of campaigns that made some of the same variants, which are then counted twice.
    pub overlaps: Vec<[PathBuf; 2]>,
    /// The findings of the sources that had to be left out.
    pub damaged: Vec<Damaged>,
}

/// Leaves `sources` as they are. Of the findings of one bug, the one with the fewest steps is kept, with the notes and
/// the forms of all. Merging them into the same folder again brings it up to date.
pub(crate) fn merge(sources: &[PathBuf], output: &Path) -> Result<Merged> {
    let mut parts: BTreeMap<String, (&PathBuf, Part)> = BTreeMap::new();
    let (mut bugs, mut damaged) = (Vec::<Vec<Finding>>::new(), Vec::new());
    for source in sources {
        let is_output = same_file::is_same_file(source, output).unwrap_or(false);
        ensure!(!is_output, "{} is both a campaign to merge and the output", source.display());
        let Snapshot { state, findings, .. } = Snapshot::read(source)?;
        for (id, part) in state.into_parts() {
            // The same campaign may come again, inside a merged folder or as a copy. Its latest state counts.
            if parts.get(&id).is_none_or(|(_, known)| known.seconds < part.seconds) {
                parts.insert(id, (source, part));
            }
        }
        damaged.extend(findings.damaged);
        for finding in findings.whole {
            let same = bugs.extract_if(.., |bug| bug.iter().any(|it| it.has_a_form_of(&finding)));
            let mut bug: Vec<Finding> = same.flatten().collect();
            bug.push(finding);
            bugs.push(bug);
        }
    }

    let (folder, existing) = Folder::open(output)?;
    let is_hunted = existing.is_some_and(|state| state.plan.is_some());
    ensure!(!is_hunted, "{} holds a campaign of its own; merge into a new folder", output.display());
    let overlaps = overlaps(&parts);
    let state = State::of_parts(parts.into_iter().map(|(id, (_, part))| (id, part)).collect());
    let present = folder.findings()?.whole;
    let is_of = |finding: &Finding, bug: &[Finding]| bug.iter().any(|it| it.has_a_form_of(finding));
    for finding in &present {
        // Its counts would be lost.
        ensure!(
            bugs.iter().any(|bug| is_of(finding, bug)) || state.tally.hits.contains_key(&finding.record.name()),
            "{} is in none of these campaigns; give every campaign again",
            finding.path.display()
        );
    }
    folder.save(&state)?;
    for bug in &bugs {
        keep_best(&folder, bug, present.iter().find(|it| is_of(it, bug)))?;
    }
    Ok(Merged { overlaps, damaged })
}

fn keep_best(folder: &Folder, findings: &[Finding], present: Option<&Finding>) -> Result<()> {
    let rank = |finding: &Finding| (finding.record.steps, finding.former_name.is_some());
    let Some(best) = findings.iter().min_by_key(|it| (rank(it), it.record.seed)) else { return Ok(()) };
    let name = present.unwrap_or(best).record.name();
    let place = match present {
        None => folder.adopt(best)?,
        Some(present) if rank(best) < rank(present) && best.record.name() == name => {
            publish::copy(best, &present.path).map(|()| present.path.clone())?
        }
        Some(present) => present.path.clone(),
    };
    for finding in findings {
        let is_form = finding.record.name() != name;
        let place = if is_form { publish::place_of_form(&finding.record, &place)? } else { place.clone() };
        if place.exists() {
            notes::copy_all(&finding.path, &place, Doubt::KeepReport)?
        } else {
            publish::copy(finding, &place)?
        }
    }
    Ok(())
}

fn overlaps(parts: &BTreeMap<String, (&PathBuf, Part)>) -> Vec<[PathBuf; 2]> {
    let repeats = |first: &Part, second: &Part| {
        let plans = first.plan.as_ref().zip(second.plan.as_ref());
        let (ours, theirs) = (&first.tally.targets, &second.tally.targets);
        // Two drivers have the same plan.
        plans.is_some_and(|(a, b)| a.shard.overlaps(b.shard) && a.difference(b).is_none())
            && (ours.is_empty() || theirs.is_empty() || ours.keys().any(|target| theirs.contains_key(target)))
    };
    let mut parts: Vec<_> = parts.values().collect();
    parts.sort_by_key(|(path, _)| *path);
    let earlier = |(index, (path, part)): (usize, &&(&PathBuf, Part))| {
        let (other, _) = parts[..index].iter().find(|(other, earlier)| other != path && repeats(earlier, part))?;
        Some([(*other).clone(), (*path).clone()])
    };
    parts.iter().enumerate().filter_map(earlier).collect()
}
