//! `report.md`: a finding in a form that can be filed as it is.

use std::fmt::{self, Display, Formatter};

use super::finding::{REPEATS, Record};
use super::markdown::{block, inline};
use super::oracle::{SHOWN_OUTPUT, SHOWN_VARIANT};
use super::symptom::Class;
use super::target::{Check, quote};

/// Longer texts are cut, and the report says where the rest is.
const MAX_LINES: usize = 150;
const MAX_LINE_CHARS: usize = 400;

const FILES: &[(&str, &str)] = &[
    ("reduced.spv", "The shader that shows the bug"),
    ("reduced.spvasm", "Its assembly"),
    (
        "minimal.spv",
        "What `spirv-reduce` left of it. It fails in the same way, but no longer behaves as the input does.",
    ),
    ("minimal.spvasm", "Its assembly"),
    ("reproduce.amber", "The same run as an Amber script"),
    ("input.spv", "The shader before any step"),
    ("input.facts", "The values of its uniforms"),
    ("reduced.transformations", "The steps"),
    ("output.txt", "The output"),
];

pub(super) struct Report<'a> {
    pub record: &'a Record,
    /// What a command printed as its version, and that command.
    pub version: Option<(String, [String; 2])>,
    pub device: Option<String>,
    pub output: &'a str,
    /// The steps in words, and the diff.
    pub explanation: String,
    pub files: &'a [(String, Vec<u8>)],
    /// What kept a Vulkan finding from getting an Amber script.
    pub amber_lacks: Option<String>,
    /// The pictures differ, but within the tolerance of `--inexact-floats`.
    pub is_slight: bool,
    /// The repeated runs that did not show the bug.
    pub misses: usize,
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Record { bug, invocation, .. } = self.record;
        writeln!(f, "# {}: {}: {}\n", inline(&invocation.target.slug()), bug.class.words(), inline(&bug.signature))?;
        writeln!(f, "{}\n", self.claim())?;
        writeln!(f, "## To reproduce\n\nIn this folder:\n\n{}\n", block("sh", &self.commands().join("\n")))?;
        if self.misses > 0 {
            let shown = REPEATS - self.misses;
            writeln!(
                f,
                "It does not fail every time: {shown} of {REPEATS} more runs did, so some steps may not be needed.\n"
            )?;
        }
        if let Some((version, command)) = &self.version {
            writeln!(f, "{} prints:\n\n{}\n", inline(&quote(command)), block("text", version))?;
        }
        if let Some(device) = &self.device {
            writeln!(f, "Device: {}\n", inline(device))?;
        }
        match &self.amber_lacks {
            Some(what) => writeln!(f, "There is no Amber script, because Amber cannot express {what}.\n")?,
            None if self.file("reproduce.amber").is_some() => {
                writeln!(f, "Without spirv-fuzz: `amber -v 1.3 reproduce.amber`\n")?
            }
            None => {}
        }
        if !self.output.trim().is_empty() {
            writeln!(f, "## Output\n\n{}\n", excerpt("text", self.output.trim_start_matches('\n'), "`output.txt`"))?;
        }
        if self.file("expected.png").is_some() {
            writeln!(f, "| Expected | Actual | Difference |\n|---|---|---|")?;
            writeln!(f, "| ![expected](expected.png) | ![actual](actual.png) | ![difference](difference.png) |\n")?;
        }
        if self.is_slight {
            writeln!(f, "The difference is slight. Unless the shader's floats are exact, it may be legal rounding.\n")?;
        }
        if self.record.steps > 0 {
            self.steps(f)?;
        }
        if let Some((name, text)) =
            ["minimal", "reduced"].iter().find_map(|it| Some((it, self.file(&format!("{it}.spvasm"))?)))
        {
            writeln!(
                f,
                "## {name}.spv\n\n{}\n",
                excerpt("text", &String::from_utf8_lossy(text), &format!("`{name}.spvasm`"))
            )?;
        }
        writeln!(f, "## Files\n\n| File | Contents |\n|---|---|")?;
        for (name, contents) in FILES.iter().filter(|(name, _)| self.file(name).is_some()) {
            writeln!(f, "| `{name}` | {contents} |")?;
        }
        let seed = self.record.seed.map(|seed| format!(", with the seed {seed}")).unwrap_or_default();
        writeln!(f, "\nFound by spirv-fuzz {} in {}{seed}.", env!("CARGO_PKG_VERSION"), inline(&self.record.input))
    }
}

impl Report<'_> {
    fn file(&self, name: &str) -> Option<&[u8]> {
        self.files.iter().find(|(other, _)| other == name).map(|(_, bytes)| &bytes[..])
    }

    fn claim(&self) -> String {
        let failure = match self.record.bug.class {
            _ if self.record.rules.pattern.is_some() => "prints the output below for".into(),
            Class::Crash => "crashes on".into(),
            Class::Hang => format!("does not finish within {} s on", self.record.rules.runner.timeout.as_secs_f64()),
            Class::InvalidOutput => "writes invalid output for".into(),
            Class::WrongResult => "gives a wrong result for".into(),
            Class::Error | Class::Unsupported => "refuses".into(),
        };
        let origin = match self.record.steps {
            0 => "That is the input as it was, with no fuzzing.",
            _ if self.explanation.contains("  hazard: ") => {
                "That is `input.spv` with the steps below. Mind their hazards."
            }
            _ => "That is `input.spv` with the steps below, which keep a shader valid and its behaviour the same.",
        };
        format!("The target {failure} `reduced.spv`. {origin}")
    }

    fn commands(&self) -> Vec<String> {
        let Record { invocation, rules, .. } = self.record;
        let words = |words: &[&str]| words.iter().map(|word| word.to_string()).collect::<Vec<_>>();
        let mut lines = invocation.command_lines(SHOWN_VARIANT, SHOWN_OUTPUT);
        lines.iter_mut().for_each(|line| make_paths_absolute(line));
        match (self.record.bug.class, invocation.check) {
            (Class::InvalidOutput, Some(Check::Valid | Check::Behaviour)) => {
                lines.push([words(&["spirv-val"]), rules.validator_flags.clone(), words(&[SHOWN_OUTPUT])].concat());
            }
            (Class::WrongResult, _) | (_, None) if invocation.executes() => {
                let subject = if lines.is_empty() { SHOWN_VARIANT } else { SHOWN_OUTPUT };
                let mut run = words(&["spirv-fuzz", "run", "input.spv", subject]);
                if self.record.bug.class == Class::Hang {
                    run.extend(["--timeout".into(), rules.runner.timeout.as_secs_f64().to_string()]);
                }
                if rules.runner.device != 0 {
                    run.extend(["--device".into(), rules.runner.device.to_string()]);
                }
                if !rules.runner.launcher.is_empty() {
                    run.extend(["--launcher".into(), quote(&rules.runner.launcher)]);
                }
                lines.push(run);
            }
            _ => {}
        }
        lines.iter().map(|line| quote(line)).collect()
    }

    fn steps(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let source = "the output of `spirv-fuzz explain input.spv reduced.transformations`";
        let (steps, diff) = self.explanation.split_once("\n\n").unwrap_or((&self.explanation, ""));
        writeln!(f, "## Steps\n\n{}\n", excerpt("text", steps, source))?;
        if !self.record.fully_shrunk {
            writeln!(f, "Shrinking stopped early, so some of these may not be needed.\n")?;
        }
        writeln!(f, "{}\n", excerpt("diff", diff, source))?;
        let replay = "spirv-fuzz input.spv -o again.spv --replay reduced.transformations";
        writeln!(f, "`{replay}` makes the shader again.\n")
    }
}

/// The report's commands run in its own folder, so a word that names a file of the user's must do so from there.
fn make_paths_absolute(command: &mut [String]) {
    for (index, word) in command.iter_mut().enumerate() {
        let is_ours = word.starts_with(SHOWN_VARIANT) || word.starts_with(SHOWN_OUTPUT);
        let is_on_path = index == 0 && !word.contains('/');
        if let Some(path) = std::path::absolute(&word).ok().filter(|path| !is_ours && !is_on_path && path.is_file()) {
            *word = path.to_string_lossy().into_owned();
        }
    }
}

/// Both ends of `text`, quoted.
fn excerpt(language: &str, text: &str, source: &str) -> String {
    let mut lines: Vec<String> = text.lines().map(|line| line.chars().take(MAX_LINE_CHARS).collect()).collect();
    if lines.len() <= MAX_LINES {
        return block(language, &lines.join("\n"));
    }
    let middle = MAX_LINES / 2..lines.len() - MAX_LINES / 2;
    lines.splice(middle, ["[...]".to_owned()]);
    format!("{}\n\nThe rest is in {source}.", block(language, &lines.join("\n")))
}
