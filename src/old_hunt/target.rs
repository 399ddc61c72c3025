//! What is being tested, and the ways in which one variant is put to it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::catalogue::Random;
use crate::ir::{ExecutionModel, Module, grammar};

/// Stand for the variant's path, and for that of the SPIR-V which the command writes.
pub(crate) const VARIANT: &str = "{}";
pub(crate) const OUTPUT: &str = "{out}";

/// Passes of `spirv-opt` that keep any module valid and its behaviour the same. One that needs another first has it.
const PASSES: &[&str] = &[
    "--ccp",
    "--cfg-cleanup",
    "--combine-access-chains",
    "--compact-ids",
    "--convert-local-access-chains",
    "--copy-propagate-arrays",
    "--eliminate-dead-branches",
    "--eliminate-dead-branches --merge-return",
    "--eliminate-dead-code-aggressive",
    "--eliminate-dead-const",
    "--eliminate-dead-functions",
    "--eliminate-dead-inserts",
    "--eliminate-dead-variables",
    "--eliminate-local-single-block",
    "--eliminate-local-single-store",
    "--fold-spec-const-op-composite",
    "--if-conversion",
    "--inline-entry-points-exhaustive",
    "--local-redundancy-elimination",
    "--loop-fission=20",
    "--loop-fusion=200",
    "--loop-invariant-code-motion",
    "--loop-peeling",
    "--loop-unroll",
    "--loop-unroll-partial=2",
    "--loop-unswitch",
    "--merge-blocks",
    "--private-to-local",
    "--reduce-load-size",
    "--redundancy-elimination",
    "--scalar-replacement",
    "--simplify-instructions",
    "--ssa-rewrite",
    "--strength-reduction",
    "--unify-const",
    "--vector-dce",
    "--wrap-opkill",
];
const MAX_PASSES: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Preset {
    /// -O, -Os and a random list of passes; the output must be valid
    SpirvOpt,
    /// GLSL, HLSL and MSL; the GLSL must compile with glslangValidator
    SpirvCross,
    /// SPIR-V, WGSL, GLSL, HLSL and MSL; the SPIR-V must be valid, and the GLSL compile
    Naga,
}

/// How the SPIR-V that a command writes is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Check {
    /// It must pass spirv-val
    Valid,
    /// It must also give the input's result on Vulkan
    #[value(alias = "behavior")]
    Behaviour,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Target {
    Compiler(Vec<String>),
    Preset(Preset),
    Vulkan,
}

/// One way to put a variant to a target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Invocation {
    pub target: Target,
    /// Tells it from the target's other invocations.
    pub flags: String,
    /// None for Vulkan. A second command compiles what the first one generated.
    pub commands: Vec<Vec<String>>,
    /// Drawn for one variant. They follow the first command's program, and may be shrunk.
    pub passes: Vec<String>,
    pub check: Option<Check>,
}

impl Target {
    /// Two failures can be the same bug only if their targets have the same name.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Compiler(words) => quote(words),
            Self::Preset(Preset::SpirvOpt) => "spirv-opt".into(),
            Self::Preset(Preset::SpirvCross) => "spirv-cross".into(),
            Self::Preset(Preset::Naga) => "naga".into(),
            Self::Vulkan => "vulkan".into(),
        }
    }

    /// A short name that is safe in a path.
    pub(super) fn slug(&self) -> String {
        let Self::Compiler(words) = self else { return self.name() };
        let program = Path::new(&words[0]).file_stem().unwrap_or_default().to_string_lossy();
        program.chars().take(24).map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' }).collect()
    }

    pub(crate) fn writes_spirv(&self) -> bool {
        match self {
            Self::Compiler(words) => words.iter().any(|word| word.contains(OUTPUT)),
            Self::Preset(_) => true,
            Self::Vulkan => false,
        }
    }

    /// What must be installed.
    pub(crate) fn programs(&self) -> Vec<String> {
        match self {
            Self::Compiler(words) => vec![words[0].clone()],
            Self::Preset(Preset::SpirvOpt) => vec![self.name()],
            Self::Preset(_) => vec![self.name(), "glslangValidator".into()],
            Self::Vulkan => Vec::new(),
        }
    }

    /// The command that prints the version.
    pub(super) fn version_command(&self) -> Option<[String; 2]> {
        match self {
            Self::Compiler(words) => Some([words[0].clone(), "--version".into()]),
            Self::Preset(Preset::SpirvCross) => Some([self.name(), "--revision".into()]),
            Self::Preset(_) => Some([self.name(), "--version".into()]),
            Self::Vulkan => None,
        }
    }

    /// The invocations for the variant of `input` that has this seed. `check` is the user's choice.
    pub(crate) fn invocations(&self, input: &Module, seed: u64, check: Option<Check>) -> Vec<Invocation> {
        let invocation = |flags: &str, commands: Vec<Vec<String>>, check| Invocation {
            target: self.clone(),
            flags: flags.into(),
            commands,
            passes: Vec::new(),
            check,
        };
        let words = |command: &str| command.split(' ').map(String::from).collect::<Vec<_>>();
        let single = |flags: &str, command: &str, check| invocation(flags, vec![words(command)], check);
        let at_least_valid = check.or(Some(Check::Valid));
        let entry = input.entry_points().next();
        let stage = entry.and_then(|entry| glsl_stage(entry.model?));
        match self {
            Self::Compiler(words) => vec![invocation("", vec![words.clone()], check.filter(|_| self.writes_spirv()))],
            Self::Vulkan => vec![invocation("", Vec::new(), None)],
            Self::Preset(Preset::SpirvOpt) => {
                let random = Random::new(!seed);
                let draw = |_| PASSES[random.range(0..=PASSES.len() as u32 - 1) as usize].to_owned();
                let passes = (0..random.range(1..=MAX_PASSES)).map(draw).collect();
                vec![
                    single("-O", "spirv-opt -O {} -o {out}", at_least_valid),
                    single("-Os", "spirv-opt -Os {} -o {out}", at_least_valid),
                    Invocation { passes, ..single("random passes", "spirv-opt {} -o {out}", at_least_valid) },
                ]
            }
            Self::Preset(Preset::SpirvCross) => {
                let glsl = stage.map(|stage| {
                    let environment = format!("spirv1.{}", input.version().1);
                    let commands = vec![
                        words(&format!(
                            "spirv-cross {{}} --vulkan-semantics --version 460 --no-es --output {{out}}.{stage}"
                        )),
                        words(&format!(
                            "glslangValidator --quiet -V --target-env {environment} {{out}}.{stage} -o {{out}}"
                        )),
                    ];
                    invocation("GLSL", commands, check.filter(|check| *check == Check::Behaviour))
                });
                let hlsl = single("HLSL", "spirv-cross {} --hlsl --shader-model 62 --output {out}.hlsl", None);
                let msl = single("MSL", "spirv-cross {} --msl --msl-version 20300 --output {out}.metal", None);
                glsl.into_iter().chain([hlsl, msl]).collect()
            }
            Self::Preset(Preset::Naga) => {
                let glsl = entry.zip(stage).map(|(entry, stage)| {
                    let name = grammar::string(&input.operands(entry.inst)[2..]).to_string();
                    let mut generate = words(&format!("naga --profile core450 {{}} {{out}}.{stage} --entry-point"));
                    generate.push(name);
                    invocation("GLSL", vec![generate, words(&format!("glslangValidator {{out}}.{stage}"))], None)
                });
                let others = [
                    single("SPIR-V", "naga --keep-coordinate-space {} {out}", at_least_valid),
                    single("WGSL", "naga {} {out}.wgsl", None),
                    single("HLSL", "naga {} {out}.hlsl", None),
                    single("MSL", "naga --metal-version 2.3 {} {out}.metal", None),
                ];
                others.into_iter().chain(glsl).collect()
            }
        }
    }
}

/// The file extension by which glslang knows the stage.
fn glsl_stage(model: ExecutionModel) -> Option<&'static str> {
    Some(match model {
        ExecutionModel::Vertex => "vert",
        ExecutionModel::TessellationControl => "tesc",
        ExecutionModel::TessellationEvaluation => "tese",
        ExecutionModel::Geometry => "geom",
        ExecutionModel::Fragment => "frag",
        ExecutionModel::GLCompute => "comp",
        ExecutionModel::TaskEXT | ExecutionModel::TaskNV => "task",
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => "mesh",
        ExecutionModel::RayGenerationKHR => "rgen",
        ExecutionModel::IntersectionKHR => "rint",
        ExecutionModel::AnyHitKHR => "rahit",
        ExecutionModel::ClosestHitKHR => "rchit",
        ExecutionModel::MissKHR => "rmiss",
        ExecutionModel::CallableKHR => "rcall",
        _ => return None,
    })
}

impl Invocation {
    /// The commands, with the passes and the two paths filled in.
    pub(super) fn command_lines(&self, variant: &str, output: &str) -> Vec<Vec<String>> {
        // In one sweep, so that a path which itself holds a placeholder stays as it is.
        let fill = |word: &String| {
            word.split(OUTPUT).map(|part| part.replace(VARIANT, variant)).collect::<Vec<_>>().join(output)
        };
        let mut lines: Vec<Vec<String>> = self.commands.iter().map(|words| words.iter().map(fill).collect()).collect();
        if let Some(first) = lines.first_mut() {
            first.splice(1..1, self.passes.iter().flat_map(|unit| unit.split(' ')).map(String::from));
        }
        lines
    }

    /// Whether its result is compared with the input's.
    pub(super) fn executes(&self) -> bool {
        self.target == Target::Vulkan || self.check == Some(Check::Behaviour)
    }
}

/// A line that a shell splits into these words.
pub(super) fn quote(words: &[String]) -> String {
    let is_plain = |word: &str| {
        let rest = word.replace(OUTPUT, "x").replace(VARIANT, "x");
        !rest.is_empty() && rest.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=:+@".contains(c))
    };
    let quoter = shlex::Quoter::new().allow_nul(true);
    let quoted =
        words.iter().map(|word| if is_plain(word) { word.into() } else { quoter.quote(word).unwrap_or_default() });
    quoted.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_single_words_whatever_they_hold() {
        let words = ["cc", "--in={}", "{out}", "a b"].map(String::from).to_vec();
        let target = Target::Compiler(words.clone());
        assert_eq!(target.name(), "cc --in={} {out} 'a b'");
        let passes = vec!["-x -y".into()];
        let invocation = Invocation { target, flags: String::new(), commands: vec![words], passes, check: None };
        assert_eq!(
            invocation.command_lines("$(v) {out}", "o {}"),
            [["cc", "-x", "-y", "--in=$(v) {out}", "o {}", "a b"]]
        );
    }
}
