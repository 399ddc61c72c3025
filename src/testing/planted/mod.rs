//! A mock optimiser with planted miscompilations, of the sorts that have been fixed in spirv-opt, Mesa, LLVM and naga.
//! They are model-written. They measure what generated programs can show, and how far the reducer gets.

mod folds;
mod pattern;
mod structure;

use std::ops::Range;

use crate::exec::{self, Difference, Ending, Results};
use crate::generate;
use crate::ir::{Editor, Inst, Module};
use crate::reduce::{self, Case};
use crate::reference::Reference;

/// Several times what a large program needs. A planted bug or a cut can make a loop endless.
const FUEL: u64 = 50_000_000;

type Rewrite = Box<dyn Fn(&mut Editor, Inst) -> Option<()> + Send + Sync>;

pub(crate) struct Bug {
    pub name: &'static str,
    rewrite: Rewrite,
}

pub(crate) fn bugs() -> Vec<Bug> {
    let folds = folds::RULES.iter().copied().map(Bug::fold);
    folds.chain(structure::REWRITES.iter().map(|&(name, rewrite)| Bug { name, rewrite: Box::new(rewrite) })).collect()
}

fn run(module: &Module, case: &Case, fuel: u64) -> Option<Results> {
    let jobs = exec::prepare(module, &case.inputs(module)).ok()?;
    match Reference::with_fuel(fuel).run(&jobs) {
        Ending::Finished(results) => Some(results),
        _ => None,
    }
}

/// Enough for what is made of a program that gave `results`.
fn fuel_after(results: &Results) -> u64 {
    2 * results.work + 20_000
}

impl Bug {
    /// A peephole rule, as [`pattern`] reads it.
    pub(crate) fn fold(rule: &'static str) -> Self {
        Self { name: rule, rewrite: Box::new(pattern::rule(rule)) }
    }

    /// `None` if it changes nothing.
    pub(crate) fn miscompile(&self, module: &Module) -> Option<Module> {
        let mut compiled = module.clone();
        let mut editor = Editor::new(&mut compiled);
        let sites = module.funcs().iter().flat_map(|&func| module.func_body(func));
        let changes = sites.filter_map(|inst| (self.rewrite)(&mut editor, inst)).count();
        drop(editor);
        (changes > 0).then_some(compiled)
    }

    /// How the result of the miscompiled `module` differs, if it runs to its end.
    fn difference(&self, module: &Module, case: &Case, expected: &Results) -> Option<Difference> {
        expected.difference(&run(&self.miscompile(module)?, case, fuel_after(expected))?)
    }

    pub(crate) fn shows_in(&self, case: &Case) -> bool {
        let module = case.module().unwrap();
        run(&module, case, FUEL).is_some_and(|expected| self.difference(&module, case, &expected).is_some())
    }

    /// The number of instructions in the functions of `case`, once it is reduced.
    fn reduce(&self, case: &Case) -> usize {
        let mut fuel = FUEL;
        let mut difference = |case: &Case| {
            let module = case.module().unwrap();
            let expected = run(&module, case, fuel)?;
            self.difference(&module, case, &expected).inspect(|_| fuel = fuel_after(&expected))
        };
        let invocation = difference(case).and_then(|it| Some(it.writer()?.invocation.coordinates()));
        let options = reduce::Options { invocation, deadline: None };
        let minimal = reduce::reduce(case.clone(), &options, &mut |case| Ok(difference(case).is_some())).unwrap();
        let module = minimal.module().unwrap();
        super::validate_for_vulkan(&module).unwrap_or_else(|why| panic!("{why}\n{}", super::disassemble(&module)));
        reduce::code_size(&module)
    }
}

/// Hunts with the programs of `seeds`, and returns for each bug that shows the size that it reduces to, least first.
fn reduced_sizes(seeds: Range<u64>, options: &generate::Options) -> Vec<usize> {
    let (mut hidden, mut sizes) = (bugs(), Vec::new());
    for seed in seeds {
        let program = generate::program(seed, options);
        let case = Case { words: program.words, data: program.data };
        let module = case.module().unwrap();
        let expected = run(&module, &case, FUEL).unwrap_or_else(|| panic!("program {seed} has no result"));
        for bug in hidden.extract_if(.., |bug| bug.difference(&module, &case, &expected).is_some()) {
            sizes.push(bug.reduce(&case));
            println!("seed {seed:4}, reduced to {:2} instructions: {}", sizes[sizes.len() - 1], bug.name);
        }
    }
    hidden.iter().for_each(|bug| println!("hidden: {}", bug.name));
    sizes.sort_unstable();
    println!("{} of {} shown, reduced to a median of {}", sizes.len(), bugs().len(), sizes[sizes.len() / 2]);
    sizes
}

#[test]
fn a_few_small_programs_show_planted_bugs_that_reduce_to_little() {
    let options = generate::Options { size: Some(100), stage: Some(generate::Stage::Compute), ..Default::default() };
    let sizes = reduced_sizes(0..30, &options);
    assert!(sizes.len() >= 8 && sizes[sizes.len() / 2] <= 15, "{sizes:?}");
}

#[test]
#[ignore = "a measurement, for an optimised build"]
fn measure_how_many_planted_bugs_500_programs_show() {
    let first = std::env::var("FIRST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let sizes = reduced_sizes(first..first + 500, &generate::Options::default());
    assert!(sizes.len() * 10 >= bugs().len() * 9 && sizes[sizes.len() / 2] <= 15, "{sizes:?}");
}

/// Says which policy is short of what it should make: a bug that takes over 150 programs is often missed by 500.
#[test]
#[ignore = "a measurement, for an optimised build"]
fn measure_how_many_programs_each_planted_bug_takes() {
    const ENOUGH: u32 = 5;
    let mut counts: Vec<(Bug, u32, u64)> = bugs().into_iter().map(|bug| (bug, 0, 0)).collect();
    for seed in 1000..3000 {
        let program = generate::program(seed, &generate::Options::default());
        let case = Case { words: program.words, data: program.data };
        let module = case.module().unwrap();
        let expected = run(&module, &case, FUEL).unwrap_or_else(|| panic!("program {seed} has no result"));
        for (bug, shown, tried) in counts.iter_mut().filter(|it| it.1 < ENOUGH) {
            *shown += u32::from(bug.difference(&module, &case, &expected).is_some());
            *tried += 1;
        }
    }
    let mut rates: Vec<(f64, &str)> = counts.iter().map(|it| (f64::from(it.1) / it.2 as f64, it.0.name)).collect();
    rates.sort_by(|a, b| b.0.total_cmp(&a.0));
    rates.iter().for_each(|(rate, name)| println!("one in {:4.0}: {name}", 1.0 / rate));
    let expected: f64 = rates.iter().map(|(rate, _)| 1.0 - (1.0 - rate).powi(500)).sum();
    println!("500 programs are expected to show {expected:.1} of {}", rates.len());
    assert!(expected >= 0.9 * rates.len() as f64);
}
