use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use spirv_fuzz::{Module, Sequence};
use spirv_tools::assembler::{self, Assembler, AssemblerOptions};
use tempfile::TempDir;

/// Few steps, so that one planted bug does not hide the next.
pub const FUZZING: [&str; 6] = ["--seed", "1", "--steps", "4", "--passes", "add_composite_types,add_dead_blocks"];

pub fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(name)
}

pub fn mock(bugs: &str) -> String {
    format!("{} {bugs} {{}} {{out}}", shlex::try_quote(data("hunt/mock-compiler.sh").to_str().unwrap()).unwrap())
}

/// A working folder with a name that would break a careless shell command, and an input in it.
pub struct Place(pub TempDir);

impl Place {
    pub fn new() -> Self {
        let place = Self(TempDir::with_prefix("it's $(a) {out} ").unwrap());
        fs::copy(data("hunt/plain.frag.spv"), place.path("in.spv")).unwrap();
        place
    }

    /// With a compute shader as `in.spv`.
    pub fn with_code(code: &str) -> Self {
        let place = Self::new();
        fs::write(place.path("in.spv"), compute(code)).unwrap();
        place
    }

    /// Tools find it on their PATH.
    pub fn script(&self, name: &str, body: &str) {
        // Copied by another process: a file that we held open while another test forked could not be run.
        fs::write(self.path("script"), format!("#!/bin/sh\n{body}\n")).unwrap();
        exits(Command::new("sh").args(["-c", r#"cp script "$0" && chmod +x "$0""#, name]).current_dir(&self.0), 0);
    }

    /// The arguments are split as a shell would split them. `MOCK` and `OPTIMISER` name the two mocks to scripts.
    pub fn run(&self, arguments: &str) -> Command {
        let mut command = self.tool(&[]);
        command.args(shlex::split(arguments).unwrap()).env("MOCK", data("hunt/mock-compiler.sh"));
        command.env("OPTIMISER", data("hunt/mock-optimiser.sh"));
        command
    }

    /// The signature of each finding, sorted.
    pub fn signatures(&self, campaign: &str) -> Vec<String> {
        let summary = self.summary(campaign);
        let findings = summary["findings"].as_array().unwrap().iter();
        let mut all: Vec<String> = findings.map(|it| it["signature"].as_str().unwrap().into()).collect();
        all.sort();
        all
    }

    #[track_caller]
    pub fn only_finding(&self, campaign: &str) -> PathBuf {
        let [(_, finding)] = &self.findings(campaign)[..] else { panic!("{:#}", self.summary(campaign)) };
        finding.clone()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn tool(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-fuzz"));
        let path = format!("{}:{}", self.0.path().display(), std::env::var("PATH").unwrap());
        command.current_dir(&self.0).env("PATH", path).args(arguments);
        command
    }

    pub fn hunt(&self, campaign: &str, bugs: &str, count: u32) -> Command {
        let mut command = self.tool(&["hunt", "in.spv", "-o", campaign, "--check-output", "valid", "--jobs", "2"]);
        command.args(FUZZING).args(["--compiler", &mock(bugs), "--count", &count.to_string()]);
        command
    }

    pub fn summary(&self, campaign: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(campaign).join("summary.json")).unwrap()).unwrap()
    }

    /// The name and folder of each finding, sorted.
    pub fn findings(&self, campaign: &str) -> Vec<(String, PathBuf)> {
        let entries = fs::read_dir(self.path(campaign).join("findings")).into_iter().flatten().map(Result::unwrap);
        let mut all: Vec<_> = entries.map(|entry| (entry.file_name().into_string().unwrap(), entry.path())).collect();
        // One that is being written has a hidden name.
        all.retain(|(name, _)| !name.starts_with('.'));
        all.sort();
        all
    }

    /// What must not depend on how a campaign was divided.
    pub fn outcome(&self, campaign: &str) -> (Value, Vec<(Value, Value)>) {
        let summary = self.summary(campaign);
        let findings =
            summary["findings"].as_array().unwrap().iter().map(|it| (it["name"].clone(), it["variants"].clone()));
        (summary["variants"].clone(), findings.collect())
    }
}

/// Returns standard error.
#[track_caller]
pub fn exits(command: &mut Command, code: i32) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(code), "{message}");
    message
}

pub fn input_and_steps(finding: &Path) -> (Module, Sequence) {
    let read = |name: &str| fs::read(finding.join(name)).unwrap();
    (Module::from_bytes(&read("input.spv")).unwrap(), Sequence::from_bytes(&read("reduced.transformations")).unwrap())
}

/// The kinds of a finding's steps, once they are known to replay to its shader.
pub fn replayed_kinds(finding: &Path) -> Vec<&'static str> {
    let (input, sequence) = input_and_steps(finding);
    assert_eq!(input.replay(&sequence).variant.bytes, fs::read(finding.join("reduced.spv")).unwrap());
    assert!(finding.join("input.facts").exists());
    sequence.iter().map(|step| step.kind()).collect()
}

pub fn report(finding: &Path) -> String {
    fs::read_to_string(finding.join("report.md")).unwrap()
}

/// Planted bugs for the mock optimiser: an opcode, and the one that it becomes.
pub const SUB_ADDS: &str = "130:128";
pub const XOR_ORS: &str = "198:197";
pub const SHIFT_KEEPS_SIGN: &str = "194:195";
pub const OR_DIVIDES: &str = "197:134";

/// Makes `cc`, a compiler with these bugs.
pub fn optimiser(place: &Place, bugs: &[&str]) {
    place.script("cc", &format!(r#"[ "$1" = --version ] || exec "$OPTIMISER" 0:0,{} "$@""#, bugs.join(",")));
}

/// A shader that has each of the operations that the bugs are about, and others.
pub const MIXED: &str = "%a = OpIMul %u %x %c7
    %b = OpISub %u %a %c3
    %c = OpBitwiseOr %u %b %top
    %d = OpShiftRightLogical %u %c %c3
    %e = OpNot %u %d
    %result = OpBitwiseXor %u %e %top";

/// A compute shader whose invocations each load `%x` from their own word, run `code`, and store `%result` there.
pub fn compute(code: &str) -> Vec<u8> {
    let text = format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %id
        OpExecutionMode %main LocalSize 2 1 1
        OpDecorate %id BuiltIn GlobalInvocationId
        OpDecorate %words ArrayStride 4
        OpDecorate %Block Block
        OpMemberDecorate %Block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        %void = OpTypeVoid
        %function = OpTypeFunction %void
        %bool = OpTypeBool
        %u = OpTypeInt 32 0
        %u3 = OpTypeVector %u 3
        %words = OpTypeRuntimeArray %u
        %Block = OpTypeStruct %words
        %to_block = OpTypePointer StorageBuffer %Block
        %to_word = OpTypePointer StorageBuffer %u
        %to_id = OpTypePointer Input %u3
        %true = OpConstantTrue %bool
        %c0 = OpConstant %u 0
        %c3 = OpConstant %u 3
        %c7 = OpConstant %u 7
        %top = OpConstant %u 2147483648
        %id = OpVariable %to_id Input
        %buffer = OpVariable %to_block StorageBuffer
        %main = OpFunction %void None %function
        %entry = OpLabel
        %ids = OpLoad %u3 %id
        %index = OpCompositeExtract %u %ids 0
        %word = OpAccessChain %to_word %buffer %c0 %index
        %x = OpLoad %u %word
        {code}
        OpStore %word %result
        OpReturn
        OpFunctionEnd"#
    );
    let assembler = assembler::create(Some(spirv_tools::TargetEnv::Universal_1_3));
    assembler.assemble(&text, AssemblerOptions::default()).unwrap().as_bytes().to_vec()
}

/// The opcodes inside a module's functions.
pub fn code(module: &Path) -> Vec<spirv::Op> {
    let module = rspirv::dr::load_bytes(fs::read(module).unwrap()).unwrap();
    module.functions.iter().flat_map(|function| function.all_inst_iter()).map(|inst| inst.class.opcode).collect()
}

/// Returns standard output.
#[track_caller]
pub fn prints(command: &mut Command, code: i32) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(code), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
