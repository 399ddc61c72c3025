//! Runs the example at the top of each kind's file, and builds the manual's catalogue from the same text.

use std::fmt::Write;
use std::path::Path;

use super::execution::Probes;
use super::source::Source;
use super::{Case, inputs_for, kind};
use crate::catalogue;
use crate::ir::Module;
use crate::step::Hazard;

struct Example {
    description: String,
    diff: Vec<String>,
    step: String,
}

impl Example {
    fn read(family: &str, name: &str) -> Example {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/catalogue").join(family);
        let file = std::fs::read_to_string(folder.join(format!("{name}.rs")))
            .or_else(|_| std::fs::read_to_string(folder.join(name).join("mod.rs")))
            .unwrap();
        let header = file.lines().map_while(|line| line.strip_prefix("//!"));
        let header: String = header.flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect();
        let fenced = |tag: &str| {
            let block = header.split_once(&format!("```{tag}\n")).and_then(|(_, rest)| rest.split_once("```"));
            block.unwrap_or_else(|| panic!("{name} has no {tag} block")).0
        };
        Example {
            description: header.split("```").next().unwrap().trim().to_owned(),
            diff: fenced("diff").lines().map(str::to_owned).collect(),
            step: fenced("json").to_owned(),
        }
    }

    fn without(&self, marker: char) -> String {
        let kept = self.diff.iter().filter(|line| !line.starts_with(marker));
        kept.flat_map(|line| [line.trim_start_matches(['+', '-', '#']), "\n"]).collect()
    }

    /// Gives the number of results that were compared on the reference.
    fn run(&self, name: &str) -> usize {
        let (before, after) = (self.without('+'), self.without('-'));
        let mut case =
            Case::from_source(Source::new(&format!("{before}{after}; {}", self.step.replace('\n', " "))), &before);
        let (step, input) = (case.step(&self.step), case.module().clone());
        assert_eq!(catalogue::kind(&step).unwrap().0, name);
        let hazard = case.replay(&self.step);
        let is_deliberate = hazard == Some(Hazard::Deliberate);
        let hazard = hazard.filter(|hazard| !hazard.is_liftable());
        assert_eq!(hazard.is_some(), before.contains("; has a hazard"), "{hazard:?}");
        let (actual, expected) = (case.text(), case.source.render(&case.source.assemble(&after)));
        assert!(actual == expected, "{}", similar::TextDiff::from_lines(&expected, &actual).unified_diff());

        let is_new = |&id: &u32| input.def(id.into()).is_none() && case.module().def(id.into()).is_some();
        let fresh = kind(&step).fresh_ids();
        assert_eq!(
            (1..case.module().bound()).filter(is_new).find(|id| !fresh.contains(id)),
            None,
            "fresh_ids lacks one"
        );
        assert!(kind(&step).explain().ends_with('.'), "explain gives a sentence");
        let compared = execute(name, &input, &case);
        if is_deliberate {
            assert!(compared.is_err(), "the change of behaviour is seen");
            return 1;
        }
        compared.unwrap_or_else(|why| panic!("{why}\n{}", case.text()))
    }
}

/// Requires that the module of `case` behaves as `input` does. Gives the number of values, branches, synonyms and
/// words that were compared.
fn execute(name: &str, input: &Module, case: &Case) -> Result<usize, String> {
    let (inputs, probes) = (inputs_for(input, &case.facts), Probes::new(input, &case.cx));
    let (before, old) = probes.run(input, &inputs).unwrap_or_else(|why| panic!("the example cannot be run: {why}"));
    let (after, new) = probes.run(case.module(), &inputs)?;
    before.allows(&after)?;
    let written = before.results.census();
    // Flattening runs both arms of a selection.
    let path =
        if name == "flatten_conditional_branch" { 0 } else { before.leads_as(&after, [input, case.module()])? };
    let values = probes.compare(case.module(), [&old, &new])? + probes.compare_steady([&before, &after])?;
    Ok(path + values + after.bears_out(&case.cx)? + written.determined + written.ranged)
}

/// Beside the family of declarations, the kinds that change no code that runs. Every other example has results to compare.
const ONLY_DECLARE: [&str; 9] = [
    "add_built_in_variable",
    "add_capability",
    "add_early_terminator_wrapper",
    "add_function",
    "add_global_variable",
    "add_local_variable",
    "import_glsl_set",
    "move_declaration",
    "record_synonymous_constants",
];

/// `FAMILY=memory` runs one family's.
#[test]
fn each_example_does_what_it_shows() {
    let only = std::env::var("FAMILY").ok();
    let kinds = catalogue::kinds().filter(|(family, _)| only.as_deref().is_none_or(|only| only == *family));
    // A thread for each gives every failure its kind's name.
    let run = |(family, name): (&'static str, &'static str)| {
        let thread = std::thread::Builder::new().name(name.into()).spawn(move || Example::read(family, name).run(name));
        (family, name, thread.unwrap().join().ok())
    };
    let outcomes: Vec<_> = kinds.map(run).collect();
    let with = |outcome| outcomes.iter().filter(move |it| it.2 == outcome);
    let unobserved = with(Some(0)).filter(|it| it.0 != "declarations" && !ONLY_DECLARE.contains(&it.1));
    let names = [with(None).map(|it| it.1).collect::<Vec<_>>(), unobserved.map(|it| it.1).collect()];
    assert_eq!(names, [[""; 0]; 2], "the examples that fail, and those that compute nothing to compare");
    let observed = outcomes.len() - with(Some(0)).count();
    assert!(only.is_some() || observed >= 97, "only {observed} of {} examples have results", outcomes.len());
}

fn manual() -> String {
    let mut page = String::from(
        "# Transformations\n\n\
         Every kind of step, by its name in the wire format. Each example is run as a test: `-` lines go, `+` lines come,\n\
         and declarations that the names make plain are left out. `spirv-fuzz passes` lists the passes that generate them.\n\n\
         This page is built from `src/catalogue/` by `UPDATE_DOCS=1 cargo test the_manual`.\n",
    );
    let mut current = "";
    for (family, name) in catalogue::kinds() {
        if std::mem::replace(&mut current, family) != family {
            write!(page, "\n## {family}\n").unwrap();
        }
        let example = Example::read(family, name);
        let shown: String =
            example.diff.iter().filter(|line| !line.starts_with('#')).flat_map(|line| [line, "\n"]).collect();
        write!(page, "\n### {name}\n\n{}\n\n```diff\n{shown}```\n", example.description).unwrap();
    }
    page
}

#[test]
fn the_manual_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/transformations.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, manual()).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).is_ok_and(|page| page == manual()),
        "run `UPDATE_DOCS=1 cargo test the_manual`"
    );
}
