//! Hunts in a mock optimiser whose bugs are known, to see that each gives one finding.

use std::time::Duration;

use anyhow::Result;

use super::*;
use crate::generate::{self, Feature, Features};
use crate::hunt::diagnose::Place;
use crate::hunt::target::{
    self, Bench, Check, Identity, Invocation, Observation, Outcome, Spec, Subject, Takes, Target,
};
use crate::ir::Module;
use crate::reduce::{Case, code_size};
use crate::testing::planted::{self, Bug};

struct Optimiser {
    identity: Identity,
    takes: Takes,
    /// Each with the pass that has it, if the optimiser has passes.
    bugs: Vec<(Option<&'static str>, Bug)>,
}

impl Target for Optimiser {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn takes(&self) -> &Takes {
        &self.takes
    }

    fn writes_spirv(&self) -> bool {
        true
    }

    fn executes(&self) -> bool {
        false
    }

    /// One of its passes, in turn.
    fn invocations(&self, _: &Module, seed: u64) -> Vec<Invocation> {
        let pass = self.bugs[seed as usize % self.bugs.len()].0;
        vec![Invocation { name: String::new(), passes: pass.into_iter().map(String::from).collect() }]
    }

    fn observe(&self, _: &mut Bench, invocation: &Invocation, subject: &Subject) -> Result<Observation> {
        let bugs = self.bugs.iter().filter(|(pass, _)| pass.as_slice() == invocation.passes);
        let compiled = bugs.fold(Module::read(subject.module)?, |it, (_, bug)| bug.miscompile(&it).unwrap_or(it));
        Ok(Observation { written: Some(compiled.to_bytes()), ..Outcome::Wrote.into() })
    }

    fn locate(&self, _: &mut Bench, _: &Invocation, _: &Subject, _: &Observation) -> Result<Option<Place>> {
        Ok(None)
    }

    fn commands(&self, _: &Invocation, _: &[u8], _: &str) -> Vec<Vec<String>> {
        Vec::new()
    }
}

/// The signature and the smallest case of each finding.
fn hunt(bugs: Vec<(Option<&'static str>, Bug)>, inputs: impl Iterator<Item = Input>) -> Vec<(String, Case)> {
    let (timeout, spec) = (Duration::from_secs(60), Spec::Command(Vec::new()));
    let identity = Identity { spec, name: "mock".into(), slug: "mock".into(), version: Default::default() };
    let target = Watched::new(Box::new(Optimiser { identity, takes: Takes::default(), bugs }), timeout);
    let options = target::Options::new(Vec::new(), Some(Check::Behaviour), Some(timeout));
    let mut lab = Lab::new(&Rules::new(options), "unused".as_ref()).unwrap();
    let (register, mut found) = (Register::new(Ignore::default(), 1), Vec::new());
    for (seed, input) in (0..).zip(inputs) {
        let invocation = &target.invocations(input.ir(), seed)[0];
        let trial = lab.try_variant(&target, invocation, &input, &input.bytes).unwrap();
        let Some(suspect) = Suspect::of(&target, invocation, &trial, &lab.rules) else { continue };
        if let Conclusion::New(report) =
            triage(&mut lab, &register, suspect, &input, &input.unfuzzed(), Effort::default()).unwrap()
        {
            let (module, data) = report.minimal.unwrap();
            found.push((report.record.bug.signature, Case { words: Module::read(&module).unwrap().to_words(), data }));
        }
    }
    found
}

fn programs(count: u64, options: generate::Options) -> impl Iterator<Item = Input> {
    (0..count).map(move |seed| Input::generated(seed.to_string(), generate::program(seed, &options)).unwrap())
}

fn small_programs(count: u64, features: &[Feature]) -> impl Iterator<Item = Input> {
    let (features, stage) = (Features::only(features.iter().copied()), Some(generate::Stage::Compute));
    programs(count, generate::Options { features, stage, size: Some(60), ..Default::default() })
}

fn signatures(found: &[(String, Case)]) -> Vec<&str> {
    let mut signatures: Vec<&str> = found.iter().map(|it| &*it.0).collect();
    signatures.sort_unstable();
    signatures
}

#[test]
fn a_rule_that_is_wrong_for_a_family_of_operators_is_one_finding() {
    let rules = ["SMin(x, y) => UMin(x, y)", "SMax(x, y) => UMax(x, y)"];
    let hunt = |rules: &[&'static str]| {
        hunt(rules.iter().map(|&it| (None, Bug::fold(it))).collect(), small_programs(60, &[Feature::IntegerFunctions]))
    };
    assert_eq!([signatures(&hunt(&rules[..1])), signatures(&hunt(&rules[1..]))], [["SMin"], ["SMax"]]);
    assert_eq!(hunt(&rules).len(), 1);
}

#[test]
fn bugs_in_related_operators_stay_apart() {
    let bugs = ["ISub(x, y) => IAdd(x, y)", "IAdd(x, c) => x"].map(|rule| (None, Bug::fold(rule)));
    assert_eq!(signatures(&hunt(bugs.into(), small_programs(60, &[]))), ["OpIAdd", "OpISub"]);
}

#[test]
fn a_finding_has_only_its_operation_and_the_words_that_this_needs() {
    let found = hunt(vec![(None, Bug::fold("IMul(x, y) => IAdd(x, y)"))], small_programs(20, &[]));
    let [(_, case)] = &found[..] else { panic!("{:?}", signatures(&found)) };
    let text = crate::testing::disassemble(&case.module().unwrap());
    // Two loads, the product and a store, each access with its chain, and four to make a function.
    assert!(code_size(&case.module().unwrap()) <= 11, "{text}");
    assert!(case.data.buffers.iter().all(|buffer| buffer.words.len() <= 2), "{text}{:?}", case.data);
}

#[test]
fn a_rule_that_two_passes_share_is_one_finding() {
    let bugs = ["--first", "--second"].map(|pass| (Some(pass), Bug::fold("ISub(x, y) => IAdd(x, y)")));
    let found = hunt(bugs.into(), small_programs(20, &[]));
    assert!(matches!(signatures(&found)[..], ["OpISub after --first" | "OpISub after --second"]), "{found:?}");
}

#[test]
#[ignore = "a measurement, for an optimised build"]
fn measure_how_many_findings_planted_bugs_give() {
    const AT_ONCE: usize = 8;
    let (bugs, mut sizes) = (planted::bugs(), Vec::new());
    let (groups, mut counts) = (bugs.len().div_ceil(AT_ONCE), vec![0; bugs.len()]);
    for group in (0..groups).step_by(4) {
        let own = planted::bugs().into_iter().skip(group).step_by(groups).map(|bug| (None, bug));
        for (signature, case) in hunt(own.collect(), programs(150, Default::default())) {
            let cause = (group..bugs.len()).step_by(groups).find(|&index| bugs[index].shows_in(&case));
            let size = code_size(&case.module().unwrap());
            println!("{group:2} {size:3} {signature}: {}", cause.map_or("undefined behaviour", |it| bugs[it].name));
            cause.into_iter().for_each(|index| counts[index] += 1);
            sizes.push(size);
        }
    }
    let (found, repeats) = (
        counts.iter().filter(|&&count| count > 0).count(),
        counts.iter().map(|&it: &usize| it.saturating_sub(1)).sum::<usize>(),
    );
    sizes.sort_unstable();
    println!(
        "{} findings for {found} bugs, {repeats} repeats, a median of {} instructions",
        sizes.len(),
        sizes[sizes.len() / 2]
    );
    assert!(repeats * 5 <= sizes.len());
}
