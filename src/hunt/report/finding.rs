//! What is said of one finding: enough to file it as it is.

use super::commands;
use super::document::{Block, Line, excerpt, heading, line, paragraph};
use crate::hunt::bug::Class;
use crate::hunt::store::names::*;
use crate::hunt::store::{self, Finding, Record, Repeats};
use crate::hunt::target::quote;
use crate::{Facts, Module, Sequence, explain};

const CONTENTS: &[(&str, &str)] = &[
    (MINIMAL, "The smallest shader found that shows the bug. It no longer behaves as the input does."),
    (MINIMAL_ASSEMBLY, "Its assembly"),
    (MINIMAL_DATA, "The data that it runs on"),
    (COMPILED, "What the compiler wrote"),
    (COMPILED_ASSEMBLY, "Its assembly"),
    (AMBER, "The run as an Amber script"),
    (REDUCED, "The input after the steps that the bug needs"),
    (REDUCED_ASSEMBLY, "Its assembly"),
    (INPUT, "The shader before any step"),
    (INPUT_FACTS, "The values of its uniforms"),
    (INPUT_DATA, "The data that it runs on"),
    (SEQUENCE, "The steps"),
    (STEPS, "The steps in words, and the diff"),
    (OUTPUT, "The output"),
];

/// A finding's files, before they are written or after.
pub(super) trait Files {
    fn has(&self, name: &str) -> bool;
    fn read(&self, name: &str) -> Option<Vec<u8>>;

    fn text(&self, name: &str) -> Option<String> {
        self.read(name).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Files for store::Files {
    fn has(&self, name: &str) -> bool {
        self.contains_key(name)
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        self.get(name).cloned()
    }
}

impl Files for Finding {
    fn has(&self, name: &str) -> bool {
        Finding::has(self, name)
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        self.file(name)
    }
}

pub(super) fn title(record: &Record) -> Line {
    line(&format!("{{}}: {}: {{}}", record.bug.class.words()), &[&record.target.slug, &record.bug.signature])
}

/// The steps in words, and the diff.
pub(super) fn explanation(files: &dyn Files) -> Option<String> {
    files.text(STEPS).or_else(|| {
        let mut input = Module::from_bytes(&files.read(INPUT)?).ok()?;
        if let Some(facts) = files.text(INPUT_FACTS) {
            let _ = input.add_facts(&Facts::from_json(&facts).ok()?);
        }
        Some(explain::explain(&input.0, &Sequence::from_bytes(&files.read(SEQUENCE)?).ok()?.0))
    })
}

pub(super) fn body(record: &Record, files: &dyn Files) -> Vec<Block> {
    let explanation = (record.steps > 0).then(|| explanation(files)).flatten().unwrap_or_default();
    let parts = [
        claim(record, files, explanation.contains("  hazard: ")),
        difference(record, files),
        vec![heading("To reproduce", &[])],
        commands::reproduction(record, files.has(COMPILED)),
        circumstances(record),
        listing("Output", OUTPUT, files),
        programs(record, files),
        steps(record, &explanation),
        contents(record, files),
    ];
    parts.concat()
}

fn claim(record: &Record, files: &dyn Files, has_hazards: bool) -> Vec<Block> {
    let failure = match record.bug.class {
        _ if record.rules.pattern.is_some() => "prints the output below for".into(),
        Class::Crash => "crashes on".into(),
        Class::Hang => format!("does not finish within {} s on", record.rules.timeout.as_secs_f64()),
        Class::InvalidOutput => "writes invalid output for".into(),
        Class::WrongResult => "gives a wrong result for".into(),
        _ => "refuses".into(),
    };
    let subject = if files.has(MINIMAL) { "`minimal.spv`. That was cut from `reduced.spv`" } else { "`reduced.spv`" };
    let origin = match record.steps {
        0 => "the input as it was, with no fuzzing.",
        _ if has_hazards => "`input.spv` with the steps below. Mind their hazards.",
        _ => "`input.spv` with the steps below. They keep a shader valid and its behaviour the same.",
    };
    let mut blocks = vec![paragraph(&format!("The target {failure} {subject}, which is {origin}"), &[])];
    if let Some(pass) = &record.blamed_pass {
        blocks.push(paragraph("The first pass after which it goes wrong is {}.", &[pass]));
    }
    let commands = &record.invocation.commands;
    if let Some(failed) = record.failed_command.filter(|_| commands.len() > 1)
        && let Some(program) = commands.get(failed).and_then(|words| words.first())
    {
        let words = format!("The fault is in command {} of {}, which runs {{}}.", failed + 1, commands.len());
        blocks.push(paragraph(&words, &[program]));
    }
    blocks.extend(way_back(record));
    blocks
}

/// A wrong result shows only at the end of a chain, so the reader is told how to find the command at fault.
fn way_back(record: &Record) -> Option<Block> {
    let ([first, .., last], Class::WrongResult) = (&record.invocation.commands[..], record.bug.class) else {
        return None;
    };
    let words = "Only the output of the last command can be run, so any command may be at fault. Read {} first. If it \
                 does what the shader does, the fault is on the way back, in {}. If not, it is in {}.";
    Some(paragraph(words, &[record.sources.last()?, last.first()?, first.first()?]))
}

/// Expected beside actual, and who else agrees.
fn difference(record: &Record, files: &dyn Files) -> Vec<Block> {
    let quoted = |text: &str| line("{}", &[text]);
    let mut blocks = Vec::new();
    if let Some(word) = &record.wrong_word {
        let place = line(&format!("byte {} of {{}}", word.byte), &[&word.place]);
        let rows = vec![vec![place, quoted(&word.expected), quoted(&word.actual)]];
        blocks.push(Block::Table { head: vec!["First wrong word", "Expected", "Actual"], rows });
        blocks.extend(match (&word.invocation, &word.instruction) {
            (Some(invocation), Some(instruction)) => {
                Some(paragraph("It is written by {}, in {}.", &[instruction, invocation]))
            }
            (Some(writer), None) | (None, Some(writer)) => Some(paragraph("It is written by {}.", &[writer])),
            (None, None) => None,
        });
    }
    let pictures = [("Expected", EXPECTED_PICTURE), ("Actual", ACTUAL_PICTURE), ("Difference", DIFFERENCE_PICTURE)];
    let pictures: Vec<_> = pictures.into_iter().filter(|(_, name)| files.has(name)).collect();
    blocks.extend((!pictures.is_empty()).then_some(Block::Pictures(pictures)));
    if !record.witnesses.is_empty() {
        let row = |it: &store::Witness| vec![quoted(&it.driver), line(if it.agrees { "yes" } else { "no" }, &[])];
        let rows = record.witnesses.iter().map(row).collect();
        blocks.push(Block::Table { head: vec!["Driver", "Agrees with the reference"], rows });
    }
    blocks
}

fn circumstances(record: &Record) -> Vec<Block> {
    let mut blocks = Vec::new();
    if let Some(Repeats { runs, shown }) = record.repeats.filter(|it| it.shown < it.runs) {
        let words = format!("It does not fail every time: {shown} of {runs} more runs did");
        blocks.push(paragraph(&(words + ", so some steps may not be needed."), &[]));
    }
    let target = &record.target;
    if target.version.is_empty() {
        return blocks;
    } else if matches!(target.spec, store::TargetSpec::Driver { .. }) {
        blocks.push(paragraph("Device: {}", &[&target.version]));
        return blocks;
    }
    blocks.push(match &target.version_command[..] {
        [] => paragraph("The version:", &[]),
        command => paragraph("{} prints:", &[&quote(command)]),
    });
    [blocks, excerpt("text", &target.version, RECORD)].concat()
}

/// Nothing if the file is absent or blank.
fn listing(title: &str, name: &str, files: &dyn Files) -> Vec<Block> {
    let Some(text) = files.text(name).filter(|text| !text.trim().is_empty()) else { return Vec::new() };
    [vec![heading(title, &[name][..title.matches("{}").count()])], excerpt("text", &text, name)].concat()
}

/// The shader, what it was translated to, and what came back.
fn programs(record: &Record, files: &dyn Files) -> Vec<Block> {
    let shader = if files.has(MINIMAL_ASSEMBLY) { MINIMAL_ASSEMBLY } else { REDUCED_ASSEMBLY };
    let names = [shader].into_iter().chain(record.sources.iter().map(String::as_str)).chain([COMPILED_ASSEMBLY]);
    let is_text = |name: &&str| files.read(name).is_some_and(|bytes| !bytes.contains(&0));
    let columns: Vec<_> =
        names.filter(is_text).map(|name| listing("{}", name, files)).filter(|it| !it.is_empty()).collect();
    Vec::from_iter((!columns.is_empty()).then_some(Block::Beside(columns)))
}

fn steps(record: &Record, explanation: &str) -> Vec<Block> {
    if explanation.is_empty() {
        return Vec::new();
    }
    let (steps, diff) = explanation.split_once("\n\n").unwrap_or((explanation, ""));
    let source = "spirv-fuzz explain input.spv reduced.transformations";
    let mut blocks = [vec![heading("Steps", &[])], excerpt("text", steps, source)].concat();
    if !record.fully_shrunk {
        blocks.push(paragraph("Shrinking stopped early, so some of these may not be needed.", &[]));
    }
    if !diff.is_empty() {
        blocks.extend(excerpt("diff", diff, source));
    }
    let replay = "spirv-fuzz input.spv -o again.spv --replay reduced.transformations";
    blocks.push(paragraph("{} makes {} again.", &[replay, REDUCED]));
    blocks
}

fn contents(record: &Record, files: &dyn Files) -> Vec<Block> {
    let sources = record.sources.iter().map(|name| (name.as_str(), "Source that the target generated"));
    let present = CONTENTS.iter().copied().chain(sources).filter(|(name, _)| files.has(name));
    let rows = present.map(|(name, contents)| vec![line("{}", &[name]), line(contents, &[])]).collect();
    let mut origin = line("Found by spirv-fuzz {} in {}", &[&record.release, &record.input]);
    if let Some(seed) = record.seed {
        origin = origin.then(&format!(", with the seed {seed}"), &[]);
    }
    if let Some(found) = &record.found {
        origin = origin.then(", at {}", &[found]);
    }
    let table = Block::Table { head: vec!["File", "Contents"], rows };
    vec![heading("Files", &[]), table, Block::Paragraph(origin.then(".", &[]))]
}
