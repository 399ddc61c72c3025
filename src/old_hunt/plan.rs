//! What makes two campaigns the same one. It is stored, so its spelling must hold in every release.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::campaign::Settings;
use super::progress::Shard;
use super::target::{Check, Target, quote};
use crate::fuzz::{Donor, Options, Strategy};

/// All that decides which variants are made and how they are judged. A campaign resumes only with the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Plan {
    /// The release that started it. A later one goes on with variants of its own.
    pub version: String,
    pub seed: u64,
    pub shard: Shard,
    pub targets: Vec<String>,
    /// A hash of the inputs and their facts.
    pub inputs: String,
    /// The other flags that matter, where they differ from the defaults. Donors are given by their hash.
    pub settings: String,
}

impl Plan {
    pub(super) fn new(settings: &Settings, seed: u64) -> Self {
        let inputs = settings.inputs.iter().flat_map(|input| [input.bytes.clone(), input.facts.to_bytes()]);
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            seed,
            shard: settings.shard,
            targets: settings.targets.iter().map(Target::name).collect(),
            inputs: hash(inputs),
            settings: flags(settings),
        }
    }

    /// The first thing in which two plans differ, if not the shard.
    pub(super) fn difference(&self, other: &Self) -> Option<String> {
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

fn hash(parts: impl Iterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Xxh3::new();
    parts.for_each(|part| hasher.update(part.as_ref()));
    format!("{:016x}", hasher.digest())
}

fn flags(settings: &Settings) -> String {
    let Options {
        steps,
        passes,
        skip_passes,
        original_only,
        inexact_floats,
        allow_behaviour_change,
        capabilities,
        enable_all_passes,
        strategy,
        wgsl,
    } = &settings.fuzzing;
    let runner = &settings.rules.runner;
    let list = |items: &[String]| (!items.is_empty()).then(|| items.join(","));
    let switch = |is_on: &bool| is_on.then(String::new);
    let strategy = strategy.map(|strategy| match strategy {
        Strategy::Looped => "looped",
        Strategy::Random => "random",
        Strategy::Simple => "simple",
    });
    let check = settings.check.map(|check| if check == Check::Valid { "valid" } else { "behaviour" });
    let given = [
        ("--steps", steps.map(|steps| steps.to_string())),
        ("--passes", list(passes)),
        ("--skip-passes", list(skip_passes)),
        ("--catalogue original", switch(original_only)),
        ("--inexact-floats", switch(inexact_floats)),
        ("--allow-behaviour-change", switch(allow_behaviour_change)),
        ("--allow-capability", list(&capabilities.iter().map(|&it| (it as u32).to_string()).collect::<Vec<_>>())),
        ("--enable-all-passes", switch(enable_all_passes)),
        ("--repeated-pass-strategy", strategy.map(String::from)),
        ("--fuzzing-target wgsl", switch(wgsl)),
        ("--donors", settings.donors.as_ref().map(|donors| hash(donors.all().iter().map(Donor::bytes)))),
        ("--check-output", check.map(String::from)),
        ("--device", (runner.device != 0).then(|| runner.device.to_string())),
        ("--launcher", (!runner.launcher.is_empty()).then(|| quote(&runner.launcher))),
    ];
    let words = given.into_iter().filter_map(|(flag, value)| Some(format!("{flag} {}", value?).trim_end().to_owned()));
    words.chain(settings.rules.validator_flags.iter().cloned()).collect::<Vec<_>>().join(" ")
}
