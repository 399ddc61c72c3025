//! How to see a bug again, on the finding's own files. Each script fails while the bug is there.

use super::document::{Block, code, line, paragraph};
use crate::hunt::bug::Class;
use crate::hunt::store::names::{AMBER, COMPILED, INPUT, MINIMAL, REDUCED, WRITTEN};
use crate::hunt::store::{Amber, Check, Record, TargetSpec};
use crate::hunt::target::quote;

/// `has_compiled` says whether the finding keeps what the compiler wrote.
pub(super) fn reproduction(record: &Record, has_compiled: bool) -> Vec<Block> {
    match &record.target.spec {
        TargetSpec::Driver { device, launcher } => on_driver(record, *device, launcher),
        _ => on_compiler(record, has_compiled),
    }
}

fn on_compiler(record: &Record, has_compiled: bool) -> Vec<Block> {
    let (full, minimal) = (&record.invocation.commands, &record.invocation.minimal_commands);
    let (smallest, original) = if minimal.is_empty() { (full, INPUT) } else { (minimal, MINIMAL) };
    let compare = |original| format!("spirv-fuzz run {original} {WRITTEN} --reference");
    let mut blocks = Vec::new();
    if record.bug.class != Class::WrongResult || record.rules.pattern.is_some() {
        blocks.push(paragraph("In this folder. It fails while the bug is there.", &[]));
        blocks.push(code("sh", &failing(record, smallest)));
        if !minimal.is_empty() {
            blocks.extend([paragraph("The same with {}:", &[REDUCED]), code("sh", &failing(record, full))]);
        }
        return blocks;
    }
    let compile = |commands: &[Vec<String>], then: String| chain(commands.iter().map(|it| quote(it)).chain([then]));
    // A released finding's script runs fixed modules, and not the compiler's output.
    if has_compiled {
        let mut words =
            line("In this folder. It fails while the compiler writes {}, which is the wrong output.", &[COMPILED]);
        let mut checks = vec![format!("! cmp {WRITTEN} {COMPILED}")];
        if let Some(Amber::Command(amber)) = &record.amber {
            let judge = " Any other output must give the values in {} on a Vulkan driver, if Amber is installed.";
            words = words.then(judge, &[AMBER]);
            checks.push(format!("if command -v amber; then {}; fi", quote(amber)));
        }
        blocks.extend([Block::Paragraph(words), code("sh", &compile(smallest, chain(checks.into_iter())))]);
    }
    if let Some(Amber::Lacks(what)) = &record.amber {
        blocks.push(no_script(what));
    }
    blocks
        .push(paragraph("With spirv-fuzz and no driver, this prints the hash of each result, or a word for it:", &[]));
    blocks.push(code("sh", &compile(smallest, compare(original))));
    if !minimal.is_empty() {
        blocks.extend([paragraph("The same with {}:", &[REDUCED]), code("sh", &compile(full, compare(INPUT)))]);
    }
    blocks
}

/// For any bug that needs no run of the output.
fn failing(record: &Record, commands: &[Vec<String>]) -> String {
    let lines = commands.iter().map(|words| quote(words));
    if let Some(pattern) = &record.rules.pattern {
        let search = quote(&["grep".into(), "-P".into(), "-e".into(), pattern.clone()]);
        return format!("! {{ {}; }} 2>&1 | {search}", lines.collect::<Vec<_>>().join(" && "));
    }
    let writes_spirv = commands.iter().flatten().any(|word| word.ends_with(WRITTEN));
    if record.bug.class == Class::InvalidOutput && writes_spirv && record.rules.check != Check::None {
        let validate = quote(&[&["spirv-val".into()], &record.rules.validator_flags[..], &[WRITTEN.into()]].concat());
        return chain([format!("rm -f {WRITTEN}")].into_iter().chain(lines).chain([validate]));
    }
    // An invalid output shows only in the command that reads it.
    let last = record.failed_command.filter(|_| record.bug.class != Class::InvalidOutput);
    let needed = last.map_or(usize::MAX, |last| last.saturating_add(1));
    chain(lines.take(needed).map(|line| guarded(record, line)))
}

/// Turns a bug that does not end the program into a failure.
fn guarded(record: &Record, line: String) -> String {
    match record.bug.class {
        Class::Hang => format!("timeout -s KILL {} {line}", record.rules.timeout.as_secs_f64()),
        Class::Crash if record.bug.signature.contains("runtime error: ") => {
            format!("UBSAN_OPTIONS=halt_on_error=1 {line}")
        }
        _ => line,
    }
}

fn chain(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join(" &&\n")
}

fn on_driver(record: &Record, device: usize, launcher: &[String]) -> Vec<Block> {
    let mut flags = Vec::new();
    if record.bug.class == Class::Hang {
        flags.extend(["--timeout".into(), record.rules.timeout.as_secs_f64().to_string()]);
    }
    if device != 0 {
        flags.extend(["--device".into(), device.to_string()]);
    }
    if !launcher.is_empty() {
        flags.extend(["--launcher".into(), quote(launcher)]);
    }
    let ours = |words: &str| format!("spirv-fuzz {words} {}", quote(&flags)).trim_end().to_owned();
    let mode = if record.cannot_be_run { " --compile-only" } else { "" };
    let choice = if device == 0 { Vec::new() } else { vec!["-D".into(), device.to_string()] };
    let mut blocks = match &record.amber {
        Some(Amber::Command(amber)) => vec![
            paragraph("In this folder, Amber runs {}. It fails while the bug is there.", &[AMBER]),
            code("sh", &guarded(record, quote(&[launcher, amber, &choice].concat()))),
        ],
        Some(Amber::Lacks(what)) => vec![no_script(what)],
        None => Vec::new(),
    };
    blocks.push(paragraph("With spirv-fuzz, in this folder. The second command fails while the bug is there.", &[]));
    blocks.push(code("sh", &[ours(&format!("run {INPUT} {REDUCED}{mode}")), ours("recheck . --vulkan")].join("\n")));
    blocks
}

fn no_script(lacking: &str) -> Block {
    paragraph("There is no Amber script, because Amber cannot express {}.", &[lacking])
}
