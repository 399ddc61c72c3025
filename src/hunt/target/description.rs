//! Reads a target's description in TOML. `docs/targets.md` is the reference.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use regex::Regex;
use serde::Deserialize;
use toml::Spanned;

use super::construct::Construct;
use super::takes::Takes;
use super::template::{Hole, STAGES, Template};
use super::words;
use crate::catalogue;
use crate::generate::{Feature, Features};
use crate::host::programs;

const DEFAULT_DRAW: u32 = 16;
const MAX_DRAW: u32 = 1000;

pub(super) struct Description {
    pub name: String,
    pub version: Option<Vec<String>>,
    /// Besides the usual words for one.
    pub refusals: Vec<Regex>,
    pub takes: Takes,
    pub expansion: Option<Expansion>,
    pub chains: Vec<Chain>,
}

/// How to learn the passes that one stands for.
pub(super) struct Expansion {
    pub command: Template,
    /// Matches once for each pass in what the command prints.
    pub pattern: Regex,
    /// With `$1` for the pattern's group.
    pub pass: String,
}

#[derive(Default)]
pub(super) struct Chain {
    pub name: String,
    pub commands: Vec<(Template, Role)>,
    /// Another program that does the work of the last command.
    pub witness: Option<Template>,
    /// Empty for all.
    pub stages: Vec<String>,
    pub passes: Vec<String>,
    pub pool: Vec<String>,
    pub behaviour_changing_pool: Vec<String>,
    /// The most that are drawn from the pools.
    pub draw: u32,
    /// Constructs that a module must not have all of, with the reason.
    pub not_compared: Vec<(Vec<Construct>, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Role {
    #[default]
    Tested,
    /// Not under test. What it rejects was invalid.
    Judge,
    /// Not under test, and not trusted either.
    Helper,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct FileText {
    name: Spanned<String>,
    version: Option<Spanned<String>>,
    #[serde(default)]
    refusals: Vec<Spanned<String>>,
    features: Option<Vec<Spanned<String>>>,
    #[serde(default)]
    skip_features: Vec<Spanned<String>>,
    #[serde(default)]
    skip_passes: Vec<Spanned<String>>,
    #[serde(default)]
    not_compared: BTreeMap<String, Spanned<String>>,
    expand: Option<ExpansionText>,
    chain: Spanned<Vec<Spanned<ChainText>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpansionText {
    run: Spanned<String>,
    pattern: Spanned<String>,
    pass: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct ChainText {
    #[serde(default)]
    name: String,
    steps: Vec<StepText>,
    witness: Option<Spanned<String>>,
    #[serde(default)]
    stages: Vec<Spanned<String>>,
    #[serde(default)]
    skip_features: Vec<Spanned<String>>,
    #[serde(default)]
    passes: Vec<Spanned<String>>,
    #[serde(default)]
    pool: Vec<Spanned<String>>,
    #[serde(default)]
    behaviour_changing_pool: Vec<Spanned<String>>,
    draw: Option<Spanned<u32>>,
    #[serde(default)]
    not_compared: BTreeMap<String, Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { run = \"my-compiler {} -o {out}\" }")]
struct StepText {
    run: Spanned<String>,
    /// For where the program of `run` is not installed.
    #[serde(default)]
    or: Vec<Spanned<String>>,
    #[serde(default)]
    role: Role,
}

impl Chain {
    /// All that it may run: its commands, and its witness.
    pub(super) fn templates(&self) -> impl Iterator<Item = &Template> {
        self.commands.iter().map(|(command, _)| command).chain(&self.witness)
    }
}

impl Description {
    pub(super) fn of_command(words: &[String]) -> Self {
        Self {
            name: words::quote(words),
            version: Some(vec![words[0].clone(), "--version".into()]),
            refusals: Vec::new(),
            takes: Takes::default(),
            expansion: None,
            chains: vec![Chain { commands: vec![(Template::of_words(words), Role::Tested)], ..Chain::default() }],
        }
    }

    /// Relative paths start from `folder`.
    pub(super) fn parse(text: &str, folder: &Path) -> Result<Self> {
        let reader = Reader { text, folder };
        let mistake =
            |error: toml::de::Error| reader.mistake(error.span().unwrap_or(0..0), with_advice(error.message()));
        reader.file(&toml::from_str(text).map_err(mistake)?)
    }

    pub(super) fn check_programs(&self) -> Result<()> {
        let mut named = self.chains.iter().flat_map(Chain::templates).map(Template::program);
        let Some(program) = named.find(|program| !programs::is_installed(program)) else { return Ok(()) };
        let advice = match program {
            _ if program.starts_with('~') || program.contains('$') => "; no shell is used, so give its whole path",
            _ if program.contains('=') => "; no shell is used, so put `env` before the variable",
            _ => "",
        };
        bail!("cannot run {program}: it is not on PATH, or not executable{advice}")
    }
}

struct Reader<'a> {
    text: &'a str,
    folder: &'a Path,
}

impl Reader<'_> {
    fn mistake(&self, span: Range<usize>, cause: impl Display) -> anyhow::Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|byte| *byte == b'\n').count();
        anyhow!("line {line}: {cause}")
    }

    fn require<T>(&self, holds: bool, value: &Spanned<T>, cause: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.mistake(value.span(), cause)) }
    }

    fn read<T, E: Display>(&self, value: &Spanned<String>, read: impl Fn(&str) -> Result<T, E>) -> Result<T> {
        read(value.get_ref()).map_err(|cause| self.mistake(value.span(), cause))
    }

    fn each<T, E: Display>(&self, values: &[Spanned<String>], read: impl Fn(&str) -> Result<T, E>) -> Result<Vec<T>> {
        values.iter().map(|value| self.read(value, &read)).collect()
    }

    fn command(&self, line: &Spanned<String>) -> Result<Template> {
        self.read(line, |line| Template::parse(line, self.folder))
    }

    fn file(&self, file: &FileText) -> Result<Description> {
        self.require(!file.name.get_ref().trim().is_empty(), &file.name, "the name is empty")?;
        self.require(!file.chain.get_ref().is_empty(), &file.chain, "there must be a [[chain]]")?;
        let features = match &file.features {
            Some(names) => Features::only(self.each(names, str::parse::<Feature>)?),
            None => Features::ALL,
        };
        let features = features.without(self.each(&file.skip_features, str::parse::<Feature>)?);
        let mut narrow_features = Features::ALL;
        for chain in file.chain.get_ref() {
            narrow_features =
                narrow_features.without(self.each(&chain.get_ref().skip_features, str::parse::<Feature>)?);
        }
        let expansion = file.expand.as_ref().map(|text| {
            let (command, pattern) = (self.command(&text.run)?, self.read(&text.pattern, pattern)?);
            self.require(command.has(Hole::Passes), &text.run, "the command has no {passes}")?;
            anyhow::Ok(Expansion { command, pattern, pass: text.pass.clone() })
        });
        Ok(Description {
            name: file.name.get_ref().clone(),
            version: file.version.as_ref().map(|line| self.command(line)).transpose()?.map(|it| it.fixed_words()),
            refusals: self.each(&file.refusals, pattern)?,
            takes: Takes { features, narrow_features, skip_passes: self.each(&file.skip_passes, our_pass)? },
            expansion: expansion.transpose()?,
            chains: file.chain.get_ref().iter().map(|chain| self.chain(file, chain)).collect::<Result<_>>()?,
        })
    }

    fn chain(&self, file: &FileText, spanned: &Spanned<ChainText>) -> Result<Chain> {
        let text = spanned.get_ref();
        let command = |step: &StepText| {
            let first = self.command(&step.run)?;
            let others: Vec<Template> = step.or.iter().map(|line| self.command(line)).collect::<Result<_>>()?;
            let installed = std::iter::once(&first).chain(&others).find(|it| programs::is_installed(it.program()));
            Ok((installed.unwrap_or(others.last().unwrap_or(&first)).clone(), step.role))
        };
        let construct = |(name, reason): (&String, &Spanned<String>)| {
            Ok((
                self.read(reason, |_| name.split(" + ").map(str::parse::<Construct>).collect())?,
                reason.get_ref().clone(),
            ))
        };
        let pass = |unit: &str| words::split(unit).map(|_| unit.to_owned());
        let chain = Chain {
            name: text.name.clone(),
            commands: text.steps.iter().map(command).collect::<Result<_>>()?,
            witness: text.witness.as_ref().map(|line| self.command(line)).transpose()?,
            stages: self.each(&text.stages, stage)?,
            passes: self.each(&text.passes, pass)?,
            pool: self.each(&text.pool, pass)?,
            behaviour_changing_pool: self.each(&text.behaviour_changing_pool, pass)?,
            draw: text.draw.as_ref().map_or(DEFAULT_DRAW, |draw| *draw.get_ref()),
            not_compared: text.not_compared.iter().chain(&file.not_compared).map(construct).collect::<Result<_>>()?,
        };
        if let Some(draw) = &text.draw {
            self.require((1..=MAX_DRAW).contains(&chain.draw), draw, &format!("draw must be from 1 to {MAX_DRAW}"))?;
        }
        if let Some((line, witness)) = text.witness.as_ref().zip(chain.witness.as_ref()) {
            self.require(witness.names_output(), line, "the witness has no {out}")?;
        }
        let is_tested = chain.commands.iter().any(|(_, role)| *role == Role::Tested);
        self.require(is_tested, spanned, "this chain has no step that is tested")?;
        let (first, role) = &chain.commands[0];
        self.require(first.has(Hole::Variant), &text.steps[0].run, "the first step has no {} for the module's path")?;
        self.require(*role != Role::Judge, &text.steps[0].run, "the first step has nothing to judge")?;
        let has_passes = [&chain.passes, &chain.pool, &chain.behaviour_changing_pool].iter().any(|it| !it.is_empty());
        let takes_passes = chain.commands.iter().any(|(command, _)| command.has(Hole::Passes));
        self.require(takes_passes || !has_passes, spanned, "this chain has passes, and no step with {passes}")?;
        let is_named = !chain.name.is_empty() || file.chain.get_ref().len() == 1;
        self.require(is_named, spanned, "this chain needs a name, because there are several")?;
        let namesake = file.chain.get_ref().iter().find(|other| other.get_ref().name == chain.name);
        self.require(
            namesake.is_none_or(|first| first.span() == spanned.span()),
            spanned,
            "this chain's name is taken",
        )?;
        Ok(chain)
    }
}

/// The parser speaks of TOML's types, which does not say what to write.
fn with_advice(message: &str) -> String {
    let advice = [
        ("missing field `chain`", "; add a [[chain]] with its steps"),
        (
            "invalid type: map, expected a sequence",
            "; a table that may come several times has double brackets: [[chain]]",
        ),
        ("invalid type: sequence, expected a string", "; a command is one string"),
        ("missing escaped value", "; put text with a backslash in single quotes"),
    ];
    let found = advice.iter().find(|(start, _)| message.starts_with(start));
    format!("{message}{}", found.map_or("", |(_, advice)| advice))
}

fn pattern(text: &str) -> Result<Regex, String> {
    // The library's message draws the pattern, and ends with the cause.
    let cause = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
    let pattern = Regex::new(text).map_err(|error| format!("`{text}` is no regular expression: {}", cause(error)))?;
    // As a refusal, it would excuse every failure.
    if pattern.is_match("") && pattern.is_match("\0") {
        Err(format!("`{text}` matches any output"))
    } else {
        Ok(pattern)
    }
}

fn our_pass(name: &str) -> Result<String, String> {
    let found = catalogue::passes().find(|pass| pass.name == name).map(|pass| pass.name.to_owned());
    found.ok_or_else(|| format!("there is no pass `{name}`; `spirv-fuzz passes` lists them"))
}

fn stage(name: &str) -> Result<String, String> {
    let mut names = STAGES.map(|(_, name)| name).to_vec();
    names.dedup();
    let found = names.contains(&name).then(|| name.to_owned());
    found.ok_or_else(|| format!("there is no stage `{name}`; there are {}", names.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_gets_its_line_and_cause() {
        let step = "steps = [{ run = 'cc {} {out}' }]";
        for (top, chain, expected) in [
            ("versoin = 'cc'", step, "line 2: unknown field `versoin`"),
            ("version = 'cc", step, "line 2: "),
            ("refusals = ['a',\n'(']", step, "line 3: `(` is no regular expression: unclosed group"),
            ("refusals = ['E1|']", step, "line 2: `E1|` matches any output"),
            ("skip-features = ['int128']", step, "line 2: there is no feature `int128`"),
            ("skip-passes = ['ccp']", step, "line 2: there is no pass `ccp`"),
            ("not-compared.OpFoo = 'x'", step, "line 2: `OpFoo` is none of"),
            ("", "steps = ['cc {}']", "line 4: invalid type: string \"cc {}\", expected a table such as"),
            ("", "steps = []", "line 3: this chain has no step that is tested"),
            ("", "steps = [{ run = 'cc' }]", "line 4: the first step has no {}"),
            ("", "steps = [{ run = 'cc {} {output}' }]", "line 4: there is no placeholder {output}"),
            ("", "steps = [{ run = 'cc {} | dd' }]", "line 4: it has `|`, but no shell is used"),
            ("", "steps = [{ run = 'cc {} -{passes}' }]", "line 4: {passes} and"),
            ("", "steps = [{ run = 'cc {}', role = 'boss' }]", "line 4: unknown variant `boss`"),
            ("", &format!("{step}\npool = ['-a']"), "line 3: this chain has passes, and no step with {passes}"),
            ("", &format!("{step}\nskip-features = ['int128']"), "line 5: there is no feature `int128`"),
            ("", &format!("{step}\nwitness = 'cc {{}}'"), "line 5: the witness has no {out}"),
            ("", &format!("{step}\ndraw = 0"), "line 5: draw must be from 1"),
            ("", &format!("{step}\nstages = ['pixel']"), "line 5: there is no stage `pixel`"),
            ("", &format!("{step}\n[[chain]]\n{step}"), "line 3: this chain needs a name"),
            ("", &format!("name = 'a'\n{step}\n[[chain]]\nname = 'a'\n{step}"), "line 6: this chain's name is taken"),
        ] {
            let text = format!("name = 'cc'\n{top}\n[[chain]]\n{chain}\n");
            for text in [text.replace('\n', "\r\n"), text] {
                let error = Description::parse(&text, Path::new("")).err().map(|it| it.to_string()).unwrap_or_default();
                assert!(error.starts_with(expected), "{text}: {error}");
            }
        }
    }

    #[test]
    fn a_common_slip_in_the_syntax_gets_advice() {
        for (text, advice) in [
            ("", "add a [[chain]]"),
            ("[chain]\nsteps = []", "double brackets"),
            ("[[chain]]\nsteps = [{ run = ['cc', '{}'] }]", "one string"),
            (r#"refusals = ["E\d"]"#, "single quotes"),
        ] {
            let error = Description::parse(&format!("name = 'cc'\n{text}"), Path::new("")).err().unwrap().to_string();
            assert!(error.contains(advice), "{text}: {error}");
        }
    }
}
