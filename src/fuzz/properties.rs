//! Seeded properties of whole runs. `PROPERTY_ROUNDS=50` searches further than the default of one round.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::{Donor, Donors, Options, Outcome, run};
use crate::catalogue::{self, Random};
use crate::exec::{self, Ending, Inputs};
use crate::ir::{self, Module};
use crate::proto;
use crate::reference::Reference;
use crate::step::Context;
use crate::testing::{
    Case, Run, corner_modules, inputs_for, replay_checking_terms, strictest_validator, validate, validate_for_vulkan,
};

fn modules_in(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(folder)).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "spv"));
    paths.sort();
    paths
}

fn facts_of(path: &Path) -> Vec<proto::Fact> {
    let text = std::fs::read_to_string(path.with_extension("facts"));
    text.map_or(Vec::new(), |text| serde_json::from_str::<proto::FactSequence>(&text).unwrap().fact)
}

fn load(path: &Path) -> Context {
    let mut cx = Context::new(Module::read(&std::fs::read(path).unwrap()).unwrap());
    facts_of(path).iter().for_each(|fact| cx.add_fact(fact).unwrap());
    cx
}

fn donors() -> Donors {
    let donor = |path: PathBuf| Donor::new("", std::fs::read(path).unwrap());
    Donors::new(modules_in("recordings/inputs").into_iter().map(donor).collect())
}

fn fuzz(input: &Context, donors: &Donors, options: &Options, seed: u64) -> Outcome {
    run(input, donors, options, seed, &mut |_, _| ControlFlow::Continue(()))
}

fn steps(count: u32) -> Options {
    Options { steps: Some(count), ..Options::default() }
}

fn rounds() -> usize {
    std::env::var("PROPERTY_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

/// Calls `property` with every `stride`th input, a seed and a variant of `count` steps.
fn for_variants(stride: usize, count: u32, property: impl Fn(&Context, u64, Outcome)) {
    let (paths, donors) = (modules_in("recordings/inputs"), donors());
    for (seed, path) in paths.iter().cycle().take(rounds() * paths.len()).enumerate().step_by(stride) {
        println!("{} with seed {seed}", path.display());
        let input = load(path);
        property(&input, seed as u64, fuzz(&input, &donors, &steps(count), seed as u64));
    }
}

/// Replays `steps` with overflow ids. `after` hears of each step that applies, and whether it had a hazard.
fn replay(input: &Context, steps: &[proto::Transformation], mut after: impl FnMut(&str, &Module, bool)) -> Module {
    let mut cx = input.clone();
    let kinds = steps.iter().filter_map(catalogue::kind);
    let highest = kinds.clone().flat_map(|(_, kind)| kind.fresh_ids()).max().unwrap_or(0);
    cx.start_overflow_ids(cx.module().bound().max(highest.saturating_add(1)));
    for (name, kind) in kinds {
        if let Ok(hazard) = kind.replay(&mut cx) {
            after(name, cx.module(), hazard.is_some());
        }
    }
    cx.into_module()
}

/// Asserts that the steps replay to a valid module, and otherwise names the first that breaks it.
fn assert_replays_validly(input: &Context, steps: &[proto::Transformation]) {
    let (mut has_hazard, strictest) = (false, strictest_validator(input.module()));
    let module = replay(input, steps, |_, _, hazard| has_hazard |= hazard);
    let check = |module: &Module| if has_hazard { validate(module) } else { strictest(module) };
    if let Err(why) = check(&module) {
        replay(input, steps, |name, module, _| assert_eq!(check(module), Ok(()), "after {name}"));
        panic!("{why}");
    }
}

#[test]
fn a_module_is_written_back_as_it_was_read() {
    for path in ["edge-modules", "shaders", "recordings/inputs"].into_iter().flat_map(modules_in) {
        let bytes = std::fs::read(&path).unwrap();
        let module = Module::read(&bytes).unwrap();
        assert!(ir::verify(&module).is_ok() && module.to_bytes() == bytes, "{}", path.display());
    }
}

#[test]
fn one_seed_gives_one_variant_and_the_next_gives_another() {
    let donors = donors();
    for_variants(5, 300, |input, seed, variant| {
        let again = fuzz(input, &donors, &steps(300), seed);
        assert!(again.steps == variant.steps && again.module.to_words() == variant.module.to_words());
        assert!(fuzz(input, &donors, &steps(300), seed + 1).steps != variant.steps);
    });
}

#[test]
fn a_variant_is_valid_and_its_sequence_replays_to_the_same_bytes_with_no_hazard() {
    for_variants(2, 500, |input, _, variant| {
        let mut applied = 0;
        let replayed = replay(input, &variant.steps, |name, _, has_hazard| {
            assert!(!has_hazard, "{name} has a hazard");
            applied += 1;
        });
        assert_eq!(applied, variant.steps.len());
        assert!(replayed.to_words() == variant.module.to_words());
        assert_replays_validly(input, &variant.steps);
    });
}

/// Applies those of `steps` that have no hazard.
fn replay_soundly<'a>(input: &Context, steps: impl IntoIterator<Item = &'a proto::Transformation>) -> Context {
    let steps: Vec<_> = steps.into_iter().cloned().collect();
    let mut cx = crate::replay::start(input, &steps);
    steps.iter().for_each(|step| _ = crate::replay::apply_tolerating(&mut cx, step, None));
    cx
}

/// Asserts that the steps keep the result of `expected` and make only true facts, and otherwise names one that does not.
/// Gives the number of synonyms that were compared.
fn assert_behaves(input: &Context, steps: &[proto::Transformation], inputs: &Inputs, expected: &Run) -> usize {
    let verdict = |count: usize| {
        let cx = replay_soundly(input, &steps[..count]);
        let run = Run::of(cx.module(), inputs)?;
        expected.allows(&run).and_then(|()| run.bears_out(&cx))
    };
    verdict(steps.len()).unwrap_or_else(|_| {
        let count = Vec::from_iter(0..=steps.len()).partition_point(|&count| verdict(count).is_ok());
        panic!("{}\nafter step {count}: {:?}", verdict(count).unwrap_err(), steps[count - 1])
    })
}

#[test]
fn variants_and_their_subsequences_give_the_result_of_their_input_on_the_reference() {
    let (paths, donors) = (modules_in("recordings/inputs"), donors());
    let (mut runs, mut determined, mut synonyms) = (0, 0, 0);
    for (seed, path) in (0..).zip(paths.iter().cycle().take(rounds() * paths.len())).step_by(3) {
        println!("{} with seed {seed}", path.display());
        let input = load(path);
        let inputs = inputs_for(input.module(), &facts_of(path));
        // The heaviest fragment shaders take seconds each, and are left to a longer search.
        let trial =
            Reference::with_fuel(1_000_000 * rounds() as u64).run(&exec::prepare(input.module(), &inputs).unwrap());
        if matches!(trial, Ending::TimedOut(_)) {
            continue;
        }
        let expected = Run::of(input.module(), &inputs).unwrap();
        let mut steps = fuzz(&input, &donors, &Options { enable_all_passes: true, ..steps(300) }, seed).steps;
        let random = Random::new(seed);
        steps.retain(|_| seed % 4 != 0 || !random.percent(5));
        synonyms += assert_behaves(&input, &steps, &inputs, &expected);
        (runs, determined) = (runs + 1, determined + usize::from(expected.results.census().determined > 0));
    }
    assert!(
        runs >= 12 && 5 * determined >= 3 * runs && synonyms >= 10 * runs,
        "{determined} of {runs}, and {synonyms} synonyms"
    );
}

#[test]
fn a_variant_that_may_behave_differently_is_still_valid_for_vulkan() {
    let (options, donors) = (Options { allow_behaviour_change: true, enable_all_passes: true, ..steps(400) }, donors());
    let mut deliberate = 0;
    for (seed, path) in (0..).zip(modules_in("recordings/inputs")).step_by(2) {
        let input = load(&path);
        let variant = fuzz(&input, &donors, &options, seed);
        let replayed = replay(&input, &variant.steps, |_, _, has_hazard| deliberate += usize::from(has_hazard));
        assert!(replayed.to_words() == variant.module.to_words());
        assert_eq!(strictest_validator(input.module())(&replayed), Ok(()), "{}", path.display());
    }
    assert!(deliberate > 0);
}

#[test]
fn any_subsequence_replays_to_a_valid_module() {
    for_variants(3, 400, |input, seed, variant| {
        let random = Random::new(seed);
        for dropped in [3, 25] {
            let kept: Vec<_> = variant.steps.iter().filter(|_| !random.percent(dropped)).cloned().collect();
            assert_replays_validly(input, &kept);
        }
    });
}

#[test]
fn cached_analyses_equal_fresh_ones_after_every_step() {
    for_variants(7, 200, |input, _, variant| {
        replay(input, &variant.steps, |name, module, _| {
            println!("after {name}");
            module.audit();
        });
    });
}

/// Changes some of the numbers, flags and lists in a message.
fn damage(value: &mut serde_json::Value, bound: u32, random: &Random) {
    use serde_json::Value;
    match value {
        Value::Number(number) if random.percent(15) => {
            let old = number.as_u64().unwrap() as u32;
            let near = [old.wrapping_add(1), old.wrapping_sub(1), old.wrapping_sub(random.range(2..=30))];
            let any = [random.range(0..=bound), random.range(0..=bound), random.range(0..=8), u32::MAX];
            *number = random.pick(&[&near[..], &any].concat()).unwrap().into();
        }
        Value::Bool(flag) => *flag ^= random.percent(20),
        Value::Array(items) => {
            if !items.is_empty() && random.percent(15) {
                items.remove(random.below(items.len()));
            }
            let is_short = items.len() < 8;
            items.iter_mut().filter(|_| is_short || random.percent(3)).for_each(|item| damage(item, bound, random));
        }
        Value::Object(fields) => fields.values_mut().for_each(|field| damage(field, bound, random)),
        _ => {}
    }
}

#[test]
fn we_write_what_serde_and_prost_would() {
    for_variants(3, 600, |_, _, variant| {
        let lines: Vec<String> = variant.steps.iter().map(|step| serde_json::to_string(step).unwrap()).collect();
        let expected = format!("{{\"transformation\":[\n{}\n]}}\n", lines.join(",\n"));
        let sequence = crate::Sequence(variant.steps);
        assert_eq!(sequence.to_json().unwrap(), expected);
        let bytes = sequence.to_bytes();
        assert_eq!(bytes, prost::Message::encode_to_vec(&proto::TransformationSequence { transformation: sequence.0 }));
    });
}

#[test]
fn no_damaged_sequence_makes_a_module_invalid() {
    for_variants(3, 300, |input, seed, variant| {
        let (random, mut cx) = (Random::new(seed), input.clone());
        let mut steps = Vec::new();
        for step in variant.steps {
            // A damaged step that is rejected would only end the steps that build on it, so the sound one stands in.
            let damaged = (0..4).find_map(|_| {
                let mut json = serde_json::to_value(&step).unwrap();
                damage(&mut json, cx.module().bound(), &random);
                let damaged: proto::Transformation = serde_json::from_value(json).unwrap();
                (damaged != step && catalogue::kind(&damaged)?.1.probe(&cx).is_ok()).then_some(damaged)
            });
            steps.push(damaged.filter(|_| random.percent(15)).unwrap_or(step));
            catalogue::kind(steps.last().unwrap()).unwrap().1.replay(&mut cx).ok();
        }
        assert_replays_validly(input, &steps);
    });
}

#[test]
fn each_pass_alone_copes_with_an_empty_shader_and_stops() {
    let (case, donors) = (Case::new(""), donors());
    for pass in catalogue::passes() {
        for seed in 0..3 {
            let options = Options { passes: vec![pass.name.into()], ..steps(40) };
            let variant = fuzz(&case.cx, &donors, &options, seed);
            assert_eq!(validate_for_vulkan(&variant.module), Ok(()), "{} with seed {seed}", pass.name);
        }
    }
}

#[test]
fn the_corners_of_the_format_survive_fuzzing() {
    let donors = donors();
    for (seed, path) in (0..).zip(modules_in("edge-modules")) {
        let input = load(&path);
        let variant = fuzz(&input, &donors, &steps(200), seed);
        assert!(!variant.steps.is_empty(), "{}", path.display());
        assert_eq!(strictest_validator(input.module())(&variant.module), Ok(()), "{}", path.display());
    }
}

#[test]
fn kernels_and_unusual_shaders_stay_valid_and_steps_spell_all_that_they_add() {
    let donors = donors();
    for (name, module) in corner_modules() {
        let input = Context::new(module);
        for seed in 0..6 * rounds() as u64 {
            println!("{name} with seed {seed}");
            let variant = fuzz(&input, &donors, &Options { enable_all_passes: seed % 2 == 0, ..steps(150) }, seed);
            assert!(!variant.steps.is_empty());
            assert_replays_validly(&input, &variant.steps);
            let mut cx = input.clone();
            for (_, kind) in variant.steps.iter().filter(|_| seed % 6 == 0).filter_map(catalogue::kind) {
                assert_eq!(replay_checking_terms(kind, &mut cx), Ok(None));
            }
        }
        for (seed, pass) in (0..).zip(catalogue::passes()) {
            println!("{name} with {} alone", pass.name);
            assert_replays_validly(
                &input,
                &fuzz(&input, &donors, &Options { passes: vec![pass.name.into()], ..steps(12) }, seed).steps,
            );
        }
    }
}

#[test]
fn a_run_stays_within_its_limits() {
    let donors = donors();
    for (seed, path) in (0..).zip(modules_in("recordings/inputs")) {
        let (input, count) = (load(&path), [0, 1, 2, 10, 100, 500][seed as usize % 6]);
        let variant = fuzz(&input, &donors, &steps(count), seed);
        let (before, after, count) = (input.module(), &variant.module, u64::from(count));
        assert!(variant.steps.len() as u64 <= count);
        assert!(after.size() as u64 <= before.size() as u64 + 10 * count, "{}", path.display());
        assert!(after.inlined_size() <= before.inlined_size() + 100 * count, "{}", path.display());
    }
}

#[test]
fn fresh_ids_stop_at_the_limit() {
    let mut bytes = Case::new("%sum = OpIAdd %int %int_1 %int_2").module().to_bytes();
    bytes[12..16].copy_from_slice(&(ir::MAX_BOUND - 130).to_le_bytes());
    let variant = fuzz(&Context::new(Module::read(&bytes).unwrap()), &donors(), &steps(300), 0);
    assert!((ir::MAX_BOUND - 29..=ir::MAX_BOUND).contains(&variant.module.bound()));
}
