//! What makes two campaigns the same one. It is stored, so its spelling must hold in every release.

use xxhash_rust::xxh3::Xxh3;

use super::settings::Settings;
use crate::exec::Data;
use crate::fuzz::{Donor, Options, Strategy};
use crate::generate::{self, Features, Stage};
use crate::hunt::store::Plan;
use crate::hunt::triage::Watched;

pub(super) fn plan(settings: &Settings, seed: u64) -> Plan {
    let mut inputs = Vec::new();
    for input in &settings.inputs {
        let data = Some(input.feed.inputs.data()).filter(|data| **data != Data::default());
        inputs.extend(
            [input.bytes.clone(), input.facts.to_bytes()].into_iter().chain(data.map(|data| data.to_json().into())),
        );
    }
    let name = |target: &Watched| if target.is_driver() { "vulkan" } else { target.name() }.to_owned();
    Plan {
        version: env!("CARGO_PKG_VERSION").into(),
        seed,
        shard: settings.shard,
        targets: settings.targets.iter().map(name).collect(),
        inputs: hash(inputs.iter()),
        settings: flags(settings),
    }
}

fn hash(parts: impl Iterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Xxh3::new();
    parts.for_each(|part| hasher.update(part.as_ref()));
    format!("{:016x}", hasher.digest())
}

fn spell<const N: usize>(given: [(&str, Option<String>); N]) -> impl Iterator<Item = String> {
    given.into_iter().filter_map(|(flag, value)| Some(format!("{flag} {}", value?).trim_end().to_owned()))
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
    let list = |items: &[String]| (!items.is_empty()).then(|| items.join(","));
    let switch = |is_on: &bool| is_on.then(String::new);
    let strategy = strategy.map(|strategy| match strategy {
        Strategy::Looped => "looped",
        Strategy::Random => "random",
        Strategy::Simple => "simple",
    });
    let fuzzing = spell([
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
    ]);
    let given = settings.target_flags.iter().chain(&settings.rules.options.validator_flags).cloned();
    fuzzing.chain(given).chain(settings.generate.iter().flat_map(generator_flags)).collect::<Vec<_>>().join(" ")
}

/// The version of SPIR-V follows from `--target-env`.
fn generator_flags(options: &generate::Options) -> impl Iterator<Item = String> {
    let generate::Options { features, size, stage, spirv_minor: _ } = options;
    let names = || features.iter().map(|feature| feature.name()).collect::<Vec<_>>().join(",");
    spell([
        ("--generate", Some(String::new())),
        ("--features", (*features != Features::ALL).then(names)),
        ("--size", size.map(|size| size.to_string())),
        ("--stage", stage.map(|stage| if stage == Stage::Compute { "compute" } else { "fragment" }.into())),
    ])
}
