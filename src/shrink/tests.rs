//! Shrinks against planted bugs.

use std::collections::HashSet;

use super::{Ending, Shrunk, Test, shrink};
use crate::ir::{Id, Module, Op};
use crate::proto::Transformation;
use crate::step::Context;
use crate::testing::{Case, validate};
use crate::{Fuzzer, Step, replay};

fn input(name: &str) -> crate::Module {
    crate::Module::from_bytes(&std::fs::read(format!("testdata/recordings/inputs/{name}.spv")).unwrap()).unwrap()
}

fn steps(case: &Case, texts: &[&str]) -> Vec<Transformation> {
    texts.iter().map(|text| case.step(text)).collect()
}

/// The module, and the number of hazards.
fn replayed<'a>(input: &Context, steps: impl Iterator<Item = &'a Transformation> + Clone) -> (Vec<u8>, usize) {
    let mut cx = replay::start(input, &steps.clone().cloned().collect::<Vec<_>>());
    let hazards = steps.filter(|step| matches!(replay::apply(&mut cx, step), Ok(Some(_)))).count();
    (cx.module().to_bytes(), hazards)
}

/// The words of each instruction in a function.
fn code(module: &Module) -> Vec<Vec<u32>> {
    let words = |inst| {
        let mut words = Vec::new();
        module.write_inst(inst, &mut words);
        words
    };
    module.funcs().iter().flat_map(|&func| module.func_body(func)).map(words).collect()
}

/// Shrinks, and checks all that is promised of any result. Also returns the number of test calls.
#[track_caller]
fn shrunk(input: &Context, steps: &[Transformation], bug: impl Fn(&Module) -> bool) -> (Shrunk, usize) {
    let shows = |bytes: &[u8]| bug(&Module::read(bytes).unwrap());
    let mut tested = HashSet::new();
    let result = shrink(input, steps, None, &mut |bytes: &[u8]| {
        assert!(tested.insert(bytes.to_vec()), "a module is tested twice");
        assert_eq!(validate(&Module::read(bytes).unwrap()), Ok(()));
        shows(bytes)
    });
    let left: Vec<_> = result.best.steps().collect();
    let (bytes, hazards) = replayed(input, left.iter().copied());
    assert!(result.ending == Ending::Minimal && bytes == result.best.bytes && shows(&bytes));
    assert!(hazards <= replayed(input, steps.iter()).1);
    for index in 0..left.len() {
        let (bytes, more_hazards) = replayed(input, [&left[..index], &left[index + 1..]].concat().into_iter());
        assert!(more_hazards > hazards || !shows(&bytes), "step {index} is not needed");
    }
    (result, tested.len())
}

fn kinds(shrunk: &Shrunk) -> Vec<&str> {
    shrunk.best.steps().map(|step| Step(step).kind()).collect()
}

#[test]
fn finds_instructions_planted_in_fuzzed_variants() {
    let names = ["short_loop.comp", "value_params-ssa.frag", "small_matrix.frag"];
    for (seed, name) in names.iter().cycle().take(6).enumerate() {
        let module = input(name);
        let fuzzer = Fuzzer::new().steps(150).donors([input("short_loop-ssa.comp").to_bytes()]).unwrap();
        let variant = fuzzer.fuzz(&module, seed as u64);
        let old = code(module.0.module());
        let mut added = code(&Module::read(&variant.bytes).unwrap());
        added.retain(|inst| !old.contains(inst));
        let planted: Vec<_> = added.iter().rev().step_by(added.len() / 2 + 1).collect();
        let (result, _) = shrunk(&module.0, &variant.sequence.0, |module| {
            let code = code(module);
            planted.iter().all(|inst| code.contains(inst))
        });
        assert!(result.best.steps().len() < variant.sequence.len() / 3, "seed {seed}: {:?}", kinds(&result));
    }
}

#[test]
fn one_step_among_many_costs_a_bisection() {
    let case = Case::new("; needs %int");
    let add = |id| case.step(&format!("{{add_constant_scalar: {{fresh_id: {id}, type_id: %int, word: [{id}]}}}}"));
    let steps: Vec<_> = (1000..2024).map(add).collect();
    let (result, calls) = shrunk(&case.cx, &steps, |module| module.def(Id(1777)).is_some());
    assert_eq!(result.best.steps().collect::<Vec<_>>(), [&steps[777]]);
    assert!(calls <= 13, "{calls}");
}

fn copy(of: &str, to: &str, before: &str) -> String {
    format!("{{add_synonym: {{result_id: {of}, synonym_type: 3, synonym_fresh_id: {to}, insert_before: {before}}}}}")
}

#[test]
fn a_step_moves_off_a_chain_of_insertion_points() {
    let case = Case::new("; needs %int_1");
    let chain = [
        "{split_block: {instruction_to_split_before: at(%entry, OpReturn, 0), fresh_id: %tail}}",
        &copy("%int_1", "%a", "at(%tail, OpReturn, 0)"),
        &copy("%int_1", "%b", "at(%a, OpCopyObject, 0)"),
    ];
    let chain = steps(&case, &chain);
    let (result, _) = shrunk(&case.cx, &chain, |module| module.def(case.id("b")).is_some());
    assert_eq!(result.best.steps().collect::<Vec<_>>(), [&case.step(&copy("%int_1", "%b", "at(%entry, OpReturn, 0)"))]);
}

#[test]
fn an_operand_is_replaced_only_if_it_does_not_matter() {
    let case = Case::new("; needs %int_1");
    let end = "at(%entry, OpReturn, 0)";
    let chain = steps(&case, &[&copy("%int_1", "%a", end), &copy("%a", "%b", end), &copy("%b", "%c", end)]);
    let operand = |module: &Module, name| module.def(case.id(name)).map(|inst| module.operand(inst, 0));
    assert_eq!(kinds(&shrunk(&case.cx, &chain, |module| operand(module, "c").is_some()).0).len(), 1);
    assert_eq!(kinds(&shrunk(&case.cx, &chain, |module| operand(module, "c") == Some(case.id("b"))).0).len(), 2);
}

#[test]
fn keeps_a_step_that_only_supplies_a_fact() {
    let case = Case::new("%a = OpConstant %int 5 | %b = OpConstant %int 5 | %sum = OpIAdd %int %a %a");
    let texts = [
        "{record_synonymous_constants: {constant1_id: %a, constant2_id: %b}}",
        "{add_type_boolean: {fresh_id: %flag}}",
        "{replace_id_with_synonym: {id_use_descriptor: use(%a, at(%sum, OpIAdd, 0), 1), synonymous_id: %b}}",
    ];
    let (result, _) = shrunk(&case.cx, &steps(&case, &texts), |module| module.uses(case.id("b")).count() > 0);
    assert_eq!(kinds(&result), ["record_synonymous_constants", "replace_id_with_synonym"]);
}

#[test]
fn keeps_a_step_whose_removal_would_add_a_hazard() {
    let case = Case::new(
        "%any = OpCopyObject %bool %undef_bool | OpBranch %join
        %join = OpLabel | %chosen = OpSelect %int %any %int_1 %int_2
        ; needs %true
        ; fact {id_is_irrelevant: {result_id: %any}}",
    );
    let texts = [
        "{replace_irrelevant_id: {id_use_descriptor: use(%any, at(%chosen, OpSelect, 0), 0), replacement_id: %true}}",
        "{replace_opselect_with_conditional_branch: {select_id: %chosen, true_block_id: %then}}",
    ];
    assert!(case.hazard(texts[1]).is_some(), "alone, it applies but branches on an undefined value");
    let (steps, bug) = (steps(&case, &texts), |module: &Module| module.def(case.id("then")).is_some());
    assert_eq!(kinds(&shrunk(&case.cx, &steps, bug).0).len(), 2);
    // A hazard that the sequence had from the start is no reason to drop a step.
    assert_eq!(kinds(&shrunk(&case.cx, &steps[1..], bug).0).len(), 1);
}

#[test]
fn cuts_an_added_function_down_and_keeps_it_livesafe() {
    use crate::proto::transformation::Transformation::AddFunction;
    let module = input("flat_colour.frag");
    let fuzzer = Fuzzer::new().steps(100).passes(["donate_modules"]).unwrap();
    let fuzzer = fuzzer.donors([input("short_loop.comp").to_bytes()]).unwrap();
    let mut seen = HashSet::new();
    for seed in 0..6 {
        let steps = fuzzer.fuzz(&module, seed).sequence.0;
        let function = |step: &Transformation| match &step.transformation {
            Some(AddFunction(function)) => Some(function.clone()),
            _ => None,
        };
        let whole = steps.iter().filter_map(function).max_by_key(|function| function.instruction.len()).unwrap();
        let id = Id(whole.instruction.iter().rfind(|inst| inst.opcode == Op::IAdd as u32).unwrap().result_id);
        let (result, _) = shrunk(&module.0, &steps, |module| module.def_op(id) == Some(Op::IAdd));
        let [cut] = &result.best.steps().filter_map(function).collect::<Vec<_>>()[..] else { panic!("seed {seed}") };
        let left: Vec<_> = cut.instruction.iter().filter_map(|inst| Op::from_u32(inst.opcode)).collect();
        let parameter = Op::FunctionParameter;
        assert_eq!(left, [Op::Function, parameter, parameter, Op::Label, Op::IAdd, Op::ReturnValue, Op::FunctionEnd]);
        assert!(whole.instruction.len() > 30);
        assert_eq!(cut.is_livesafe, whole.is_livesafe);
        seen.insert(cut.is_livesafe);
    }
    assert_eq!(seen.len(), 2, "both sorts of function are covered");
}

struct Wide(usize, usize);

impl Test for Wide {
    fn shows_bug(&mut self, module: &[u8]) -> bool {
        module.len() >= self.1
    }

    fn jobs(&self) -> usize {
        self.0
    }
}

#[test]
fn the_number_of_jobs_changes_nothing_even_at_a_limit() {
    let module = input("short_loop.comp");
    let steps = Fuzzer::new().steps(60).fuzz(&module, 3).sequence.0;
    for limit in [Some(0), Some(3), Some(7), Some(15), None] {
        let result = |jobs| {
            let result = shrink(&module.0, &steps, limit, &mut Wide(jobs, module.to_bytes().len() + 200));
            (result.best.steps().cloned().collect::<Vec<_>>(), result.ending)
        };
        assert_eq!(result(1), result(4), "{limit:?}");
    }
}
