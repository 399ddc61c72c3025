//! A command with placeholders.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::words;
use crate::ir::{ExecutionModel, Module};

/// Stand for the module's path, and for that of the SPIR-V which a command writes.
pub(crate) const VARIANT: &str = "{}";
pub(crate) const OUTPUT: &str = "{out}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hole {
    Variant,
    Output,
    Stage,
    Profile,
    Entry,
    Spirv,
    Passes,
    ValidatorFlags,
}

const HOLES: [(&str, Hole); 8] = [
    (VARIANT, Hole::Variant),
    (OUTPUT, Hole::Output),
    ("{stage}", Hole::Stage),
    ("{profile}", Hole::Profile),
    ("{entry}", Hole::Entry),
    ("{spirv}", Hole::Spirv),
    ("{passes}", Hole::Passes),
    ("{validator-flags}", Hole::ValidatorFlags),
];

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Text(String),
    Hole(Hole),
}

#[derive(Clone, Debug)]
pub(super) struct Template(Vec<Vec<Part>>);

/// What goes in the holes.
pub(super) struct Filling<'a> {
    pub variant: &'a str,
    pub output: &'a str,
    pub entry: &'a Entry,
    pub passes: &'a [String],
    pub validator_flags: &'a [String],
}

impl Template {
    /// Of `--compiler`, which has the two paths and no other placeholder.
    pub(super) fn of_words(words: &[String]) -> Self {
        Self(words.iter().map(|word| parts(word, &HOLES[..2])).collect())
    }

    /// Of a line in a file in `folder`.
    pub(super) fn parse(line: &str, folder: &Path) -> Result<Self> {
        let mut template = Self(words::split(line)?.iter().map(|word| parts(word, &HOLES)).collect());
        for word in &mut template.0 {
            let is_list = word.iter().any(|part| matches!(part, Part::Hole(Hole::Passes | Hole::ValidatorFlags)));
            ensure!(!is_list || word.len() == 1, "{{passes}} and {{validator-flags}} must be words of their own");
            for (index, part) in word.iter_mut().enumerate() {
                let Part::Text(text) = part else { continue };
                if let Some(name) = unknown_placeholder(text) {
                    bail!("there is no placeholder {{{name}}}; there are {}", HOLES.map(|(name, _)| name).join(", "));
                }
                if index == 0 {
                    *text = words::start_from(folder, text);
                }
            }
        }
        ensure!(matches!(template.0[0][..], [Part::Text(_)]), "a command must start with a program's name");
        Ok(template)
    }

    pub(super) fn program(&self) -> &str {
        match self.0[0].first() {
            Some(Part::Text(program)) => program,
            _ => "",
        }
    }

    /// The words that hold no placeholder.
    pub(super) fn fixed_words(&self) -> Vec<String> {
        self.0
            .iter()
            .filter_map(|word| if let [Part::Text(text)] = &word[..] { Some(text.clone()) } else { None })
            .collect()
    }

    pub(super) fn has(&self, hole: Hole) -> bool {
        self.0.iter().flatten().any(|part| *part == Part::Hole(hole))
    }

    /// Whether it has `{out}` itself, and not just as the stem of another file, as in `{out}.wgsl`.
    pub(super) fn names_output(&self) -> bool {
        self.after_output().any(|rest| !matches!(rest.first(), Some(Part::Text(text)) if text.starts_with('.')))
    }

    /// The other files that have `{out}` as their stem.
    pub(super) fn sources<'a>(&'a self, filling: &'a Filling) -> impl Iterator<Item = String> {
        let is_extension = |rest: &&[Part]| matches!(rest.first(), Some(Part::Text(text)) if text.starts_with('.'));
        let name = |rest| format!("{}{}", filling.output, fill_word(rest, filling));
        self.after_output().filter(is_extension).map(name)
    }

    fn after_output(&self) -> impl Iterator<Item = &[Part]> {
        self.0.iter().filter_map(|word| Some(&word[word.iter().position(|it| *it == Part::Hole(Hole::Output))? + 1..]))
    }

    /// The same, with the fixed words made to work from any folder.
    pub(super) fn anchored(&self, folder: &Path) -> Self {
        let text = |word: &Vec<Part>| if let [Part::Text(text)] = &word[..] { text.clone() } else { String::new() };
        let anchored = words::anchor(folder, &self.0.iter().map(text).collect::<Vec<_>>());
        let choose =
            |(new, old): (String, &Vec<Part>)| if new.is_empty() { old.clone() } else { vec![Part::Text(new)] };
        Self(anchored.into_iter().zip(&self.0).map(choose).collect())
    }

    pub(super) fn fill(&self, filling: &Filling) -> Vec<String> {
        let mut words = Vec::new();
        for word in &self.0 {
            match word[..] {
                [Part::Hole(Hole::Passes)] => {
                    words.extend(filling.passes.iter().flat_map(|unit| shlex::split(unit).unwrap_or_default()));
                }
                [Part::Hole(Hole::ValidatorFlags)] => words.extend(for_an_optimiser(filling.validator_flags)),
                _ => words.push(fill_word(word, filling)),
            }
        }
        words
    }
}

fn parts(mut word: &str, holes: &[(&str, Hole)]) -> Vec<Part> {
    let mut parts = Vec::new();
    let first = |word: &str| {
        holes.iter().filter_map(|(name, hole)| Some((word.find(name)?, name.len(), *hole))).min_by_key(|it| it.0)
    };
    while let Some((at, length, hole)) = first(word) {
        parts.extend((at > 0).then(|| Part::Text(word[..at].into())));
        parts.push(Part::Hole(hole));
        word = &word[at + length..];
    }
    parts.extend((!word.is_empty()).then(|| Part::Text(word.into())));
    parts
}

/// A name in braces. `${name}` belongs to a script.
fn unknown_placeholder(text: &str) -> Option<&str> {
    let opens = text.match_indices('{').filter(|(at, _)| !text[..*at].ends_with('$'));
    let mut names = opens.filter_map(|(at, _)| Some(text[at + 1..].split_once('}')?.0));
    names.find(|name| name.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c)))
}

fn fill_word(word: &[Part], filling: &Filling) -> String {
    let mut filled = String::new();
    for part in word {
        filled += match part {
            Part::Text(text) => text,
            Part::Hole(Hole::Variant) => filling.variant,
            Part::Hole(Hole::Output) => filling.output,
            Part::Hole(Hole::Stage) => filling.entry.stage.unwrap_or_default(),
            Part::Hole(Hole::Profile) => filling.entry.profile().unwrap_or_default(),
            Part::Hole(Hole::Entry) => &filling.entry.name,
            Part::Hole(Hole::Spirv) => &filling.entry.spirv,
            Part::Hole(Hole::Passes | Hole::ValidatorFlags) => "",
        };
    }
    filled
}

/// `spirv-opt` takes the flags of `spirv-val`, but its environment only as one word.
fn for_an_optimiser(flags: &[String]) -> Vec<String> {
    let mut flags = flags.to_vec();
    if let Some(at) = flags.iter().position(|flag| flag == "--target-env").filter(|at| at + 1 < flags.len()) {
        let environment = flags.remove(at + 1);
        flags[at] += &format!("={environment}");
    }
    flags
}

/// What a command may need to know of a module and its first entry point.
#[derive(Default)]
pub(super) struct Entry {
    /// The file extension by which glslang knows it.
    pub stage: Option<&'static str>,
    name: String,
    spirv: String,
}

impl Entry {
    pub(super) fn of(module: &Module) -> Self {
        let first = module.entry_points().next();
        let stage = first.and_then(|entry| STAGES.iter().find(|(model, _)| Some(*model) == entry.model));
        Self {
            stage: stage.map(|(_, name)| *name),
            name: first.map(|entry| module.entry_name(entry)).unwrap_or_default(),
            spirv: format!("1.{}", module.version().1),
        }
    }

    /// The stage as HLSL's profiles name it, as in `cs_6_0`.
    fn profile(&self) -> Option<&'static str> {
        Some(match self.stage? {
            "vert" => "vs",
            "tesc" => "hs",
            "tese" => "ds",
            "geom" => "gs",
            "frag" => "ps",
            "comp" => "cs",
            "task" => "as",
            "mesh" => "ms",
            _ => "lib",
        })
    }
}

pub(super) const STAGES: [(ExecutionModel, &str); 16] = [
    (ExecutionModel::Vertex, "vert"),
    (ExecutionModel::TessellationControl, "tesc"),
    (ExecutionModel::TessellationEvaluation, "tese"),
    (ExecutionModel::Geometry, "geom"),
    (ExecutionModel::Fragment, "frag"),
    (ExecutionModel::GLCompute, "comp"),
    (ExecutionModel::TaskEXT, "task"),
    (ExecutionModel::TaskNV, "task"),
    (ExecutionModel::MeshEXT, "mesh"),
    (ExecutionModel::MeshNV, "mesh"),
    (ExecutionModel::RayGenerationKHR, "rgen"),
    (ExecutionModel::IntersectionKHR, "rint"),
    (ExecutionModel::AnyHitKHR, "rahit"),
    (ExecutionModel::ClosestHitKHR, "rchit"),
    (ExecutionModel::MissKHR, "rmiss"),
    (ExecutionModel::CallableKHR, "rcall"),
];

#[cfg(test)]
mod tests {
    use super::*;

    fn strings(words: &[&str]) -> Vec<String> {
        words.iter().map(|word| word.to_string()).collect()
    }

    #[test]
    fn paths_stay_single_words_whatever_they_hold() {
        let entry = Entry::default();
        let filling =
            Filling { variant: "$(v) {out}", output: "o {}", entry: &entry, passes: &[], validator_flags: &[] };
        let template = Template::of_words(&strings(&["cc", "--in={}", "{out}", "a b", "{stage}", ""]));
        assert_eq!(template.fill(&filling), ["cc", "--in=$(v) {out}", "o {}", "a b", "{stage}", ""]);
    }

    #[cfg(unix)]
    #[test]
    fn a_files_command_gets_lists_and_starts_from_its_folder() {
        let line = "./cc {validator-flags} {passes} --with=../x {} {out}.{stage} -e {entry} -v{spirv}";
        let template = Template::parse(line, Path::new("/a {}")).unwrap();
        let filling = Filling {
            variant: "v",
            output: "o",
            entry: &Entry { stage: Some("frag"), name: "m".into(), spirv: "1.3".into() },
            passes: &strings(&["-x -y", "-z"]),
            validator_flags: &strings(&["--target-env", "vulkan1.1", "--relax-struct-store"]),
        };
        assert_eq!(
            template.fill(&filling).join(" "),
            "/a {}/cc --target-env=vulkan1.1 --relax-struct-store -x -y -z --with=/a {}/../x v o.frag -e m -v1.3"
        );
        assert_eq!(template.sources(&filling).collect::<Vec<_>>(), ["o.frag"]);
        assert!(!template.names_output());
    }
}
