//! `campaign.json`: what is hunted, how far that has got, and what has been seen.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::progress::{Progress, Shard};
use super::tally::Tally;
use crate::exec::job::Bytes;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    /// Drawn when the campaign starts. A merge knows it again by this, wherever it has been moved or merged.
    pub(super) id: String,
    /// None in a folder that `merge` made.
    pub plan: Option<Plan>,
    pub progress: Progress,
    /// Spent so far, over all resumptions, and after a merge over all shards.
    pub seconds: f64,
    pub tally: Tally,
    /// In a folder that `merge` made, the campaigns that it adds up, by their ids.
    pub(super) parts: BTreeMap<String, Part>,
    /// By the name of the target.
    #[serde(default)]
    pub controls: BTreeMap<String, Vec<Control>>,
}

/// A module that a target has taken. It tells a bug from an outage that began before the campaign resumed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Control {
    pub flags: String,
    pub passes: Vec<String>,
    pub module: Bytes,
}

/// One campaign, as it stood when it was merged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Part {
    pub plan: Option<Plan>,
    pub seconds: f64,
    pub tally: Tally,
}

/// All that decides which variants are made and how they are judged. A campaign resumes only with the same, so the
/// spelling of each field must hold in every release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// The release that started it. A later one goes on with variants of its own.
    pub version: String,
    pub seed: u64,
    pub shard: Shard,
    /// A command's quoted words, a preset's or a file's name, or `vulkan`. The tally names the drivers.
    pub targets: Vec<String>,
    /// A hash of the inputs and their facts.
    pub inputs: String,
    /// The other flags that matter, where they differ from the defaults. Donors are given by their hash.
    pub settings: String,
}

impl State {
    pub(crate) fn new(plan: Option<Plan>) -> Self {
        Self {
            id: format!("{:016x}", RandomState::new().hash_one(SystemTime::now())),
            plan,
            progress: Progress::default(),
            seconds: 0.0,
            tally: Tally::default(),
            parts: BTreeMap::new(),
            controls: BTreeMap::new(),
        }
    }

    /// The time of the campaign, or of the longest among those that were merged.
    pub(crate) fn longest_seconds(&self) -> f64 {
        self.parts.values().map(|part| part.seconds).reduce(f64::max).unwrap_or(self.seconds)
    }

    /// The campaigns whose work this is.
    pub(super) fn into_parts(self) -> BTreeMap<String, Part> {
        if !self.parts.is_empty() {
            return self.parts;
        }
        BTreeMap::from([(self.id, Part { plan: self.plan, seconds: self.seconds, tally: self.tally })])
    }

    pub(super) fn of_parts(parts: BTreeMap<String, Part>) -> Self {
        let mut state = Self::new(None);
        for part in parts.values() {
            state.seconds += part.seconds;
            state.tally.add(part.tally.clone());
        }
        Self { parts, ..state }
    }
}

impl Plan {
    /// The first thing in which two plans differ, if not the shard.
    pub(crate) fn difference(&self, other: &Self) -> Option<String> {
        Some(match self {
            _ if self.targets != other.targets => format!("other targets ({})", self.targets.join("; ")),
            _ if self.inputs != other.inputs => "other inputs or facts".into(),
            _ if self.seed != other.seed => format!("--seed {}", self.seed),
            _ if self.settings == other.settings => return None,
            _ if self.settings.is_empty() => "the default flags for fuzzing and for checking".into(),
            _ => format!("other flags for fuzzing or for checking ({})", self.settings),
        })
    }
}
