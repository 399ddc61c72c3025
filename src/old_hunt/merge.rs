//! Combines campaigns, such as the shards of one, into a folder of the same form.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::finding::{self, Record};
use super::folder::{self, Folder, State};
use super::plan::Plan;
use crate::host::files;

pub(crate) struct Merged {
    pub findings: usize,
    pub variants: u64,
    /// Pairs of campaigns that made some of the same variants, which are then counted twice.
    pub overlaps: Vec<[PathBuf; 2]>,
}

/// Leaves `sources` as they are. Of two findings of one bug, the one with fewer steps is kept. Merging them into the
/// same folder again brings it up to date.
pub(crate) fn merge(sources: &[PathBuf], output: &Path) -> Result<Merged> {
    let mut merged = State::new(None);
    let mut best: BTreeMap<String, (PathBuf, Record)> = BTreeMap::new();
    let (mut plans, mut overlaps) = (Vec::<(&PathBuf, Plan)>::new(), Vec::new());
    for source in sources {
        let is_output = same_file::is_same_file(source, output).unwrap_or(false);
        ensure!(!is_output, "{} is both a campaign to merge and the output", source.display());
        let state = State::read(source)?.with_context(|| format!("{} holds no campaign", source.display()))?;
        if let Some(plan) = state.plan {
            let repeats = |other: &Plan| plan.difference(other).is_none() && plan.shard.overlaps(other.shard);
            overlaps.extend(
                plans.iter().find(|(_, other)| repeats(other)).map(|(path, _)| [(*path).clone(), source.clone()]),
            );
            plans.push((source, plan));
        }
        merged.seconds += state.seconds;
        merged.tally.add(state.tally);
        for (path, record) in folder::findings(source)? {
            let name = finding::name(&record.invocation.target, &record.bug);
            if best.get(&name).is_none_or(|(_, known)| (record.steps, record.seed) < (known.steps, known.seed)) {
                best.insert(name, (path, record));
            }
        }
    }

    let (folder, existing) = Folder::open(output)?;
    if existing.is_some_and(|state| state.plan.is_some()) {
        bail!("{} holds a campaign of its own; merge into a new folder", output.display());
    }
    let mut places = BTreeMap::new();
    for (place, known) in folder.findings()? {
        let name = finding::name(&known.invocation.target, &known.bug);
        // Its counts would be lost.
        ensure!(
            best.contains_key(&name),
            "{} is in none of these campaigns; give every campaign again",
            place.display()
        );
        best.retain(|other, (_, record)| *other != name || record.steps < known.steps);
        places.insert(name, place);
    }
    folder.save(&merged)?;
    for (name, (path, _)) in &best {
        let place = places.remove(name).unwrap_or_else(|| folder.finding(name));
        folder::publish(&contents(path)?, &folder.scratch().join(name), &place)?;
    }
    folder.save_summary(&merged)?;
    Ok(Merged { findings: folder.findings()?.len(), variants: merged.tally.variants, overlaps })
}

fn contents(finding: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let mut contents = Vec::new();
    for entry in fs::read_dir(finding).with_context(|| format!("cannot read {}", finding.display()))? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            contents.push((entry.file_name().to_string_lossy().into_owned(), files::read(&entry.path())?));
        }
    }
    Ok(contents)
}
