//! Times the reference interpreter: `cargo bench --bench reference`.
//!
//! Each kernel is a loop whose instructions are counted, run at two sizes a factor of ten apart. Then each test shader is
//! run on the reference and, if there is one, on a driver. The kernels stay in `target/tmp/`, for other interpreters.

use std::error::Error;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use spirv_tools::assembler::{self, Assembler};

/// The rounds of the smaller size.
const ROUNDS: u32 = 400_000;
/// What a dispatch has by default.
const WORKGROUPS: u32 = 4;
/// A test shader is named this often in one command, so that starting the process or the driver can be taken off.
const REPEATS: usize = 11;

/// The loop around a kernel's body, which makes `%new` from `%old` and the round `%i`.
const FRAME: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %group
    OpExecutionMode %main LocalSize 1 1 1
    OpName %main "main"
    OpDecorate %group BuiltIn WorkgroupId
    OpDecorate %words ArrayStride 4
    OpDecorate %block BufferBlock
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %v3uint = OpTypeVector %uint 3
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %seven = OpConstant %uint 7
    %eight = OpConstant %uint 8
    %size = OpConstant %uint 64
    %factor = OpConstant %uint 1664525
    %rounds = OpConstant %uint ROUNDS
    %third = OpConstant %float 0.3
    %words = OpTypeArray %uint %size
    %block = OpTypeStruct %words
    %to_block = OpTypePointer Uniform %block
    %to_word = OpTypePointer Uniform %uint
    %to_group = OpTypePointer Input %v3uint
    %to_uint = OpTypePointer Function %uint
    %to_float = OpTypePointer Function %float
    %buffer = OpVariable %to_block Uniform
    %group = OpVariable %to_group Input
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %counter = OpVariable %to_uint Function
    %state = OpVariable %to_uint Function
    %real = OpVariable %to_float Function
    %groups = OpLoad %v3uint %group
    %me = OpCompositeExtract %uint %groups 0
    %row = OpIMul %uint %me %eight
    OpStore %counter %zero
    OpStore %state %me
    OpStore %real %third
    OpBranch %head
    %head = OpLabel
    %i = OpLoad %uint %counter
    %more = OpULessThan %bool %i %rounds
    OpLoopMerge %end %body None
    OpBranchConditional %more %body %end
    %body = OpLabel
    %old = OpLoad %uint %state
    BODY
    OpStore %state %new
    %next = OpIAdd %uint %i %one
    OpStore %counter %next
    OpBranch %head
    %end = OpLabel
    %last = OpLoad %uint %state
    %out = OpAccessChain %to_word %buffer %zero %row
    OpStore %out %last
    OpReturn
    OpFunctionEnd"#;
/// Those of the frame that do something in each round: labels and OpLoopMerge do not count.
const FRAME_INSTRUCTIONS: usize = 8;

const KERNELS: [(&str, &str); 3] = [
    (
        "integers",
        "%a = OpIMul %uint %old %factor
        %b = OpIAdd %uint %a %i
        %c = OpShiftRightLogical %uint %b %seven
        %d = OpBitwiseXor %uint %b %c
        %e = OpULessThan %bool %d %a
        %f = OpSelect %uint %e %d %b
        %g = OpBitwiseOr %uint %f %one
        %new = OpISub %uint %g %c",
    ),
    (
        "buffer",
        "%a = OpBitwiseAnd %uint %i %seven
        %b = OpIAdd %uint %row %a
        %p = OpAccessChain %to_word %buffer %zero %b
        %c = OpLoad %uint %p
        %new = OpIAdd %uint %old %c
        OpStore %p %new",
    ),
    (
        "floats",
        "%a = OpLoad %float %real
        %b = OpFMul %float %a %third
        %c = OpFAdd %float %b %third
        OpStore %real %c
        %d = OpFOrdLessThan %bool %third %c
        %new = OpSelect %uint %d %i %old",
    ),
];

/// The least of three times, in seconds, or `None` if the command fails.
fn time(files: &[&Path], flags: &[&str]) -> Option<f64> {
    let once = |_| {
        let start = Instant::now();
        let output = Command::new(env!("CARGO_BIN_EXE_spirv-fuzz")).arg("run").args(files).args(flags).output().ok()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let has_result = output.status.success() && !text.contains("timeout") && !text.contains("undefined");
        has_result.then(|| start.elapsed().as_secs_f64())
    };
    (0..3).map(once).reduce(|a, b| Some(a?.min(b?)))?
}

fn kernel(name: &str, body: &str, rounds: u32) -> Result<f64, Box<dyn Error>> {
    let text = FRAME.replace("BODY", body).replace("ROUNDS", &rounds.to_string());
    let binary = assembler::create(Some(spirv_tools::TargetEnv::Vulkan_1_0)).assemble(&text, Default::default())?;
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{rounds}.spv"));
    std::fs::write(&path, binary.as_bytes())?;
    Ok(time(&[&path], &["--reference"]).ok_or_else(|| format!("{} gave no result", path.display()))?)
}

/// The median, over the shaders that run, of the seconds for one more run in the same process.
fn median(shaders: &[PathBuf], flags: &[&str]) -> Option<f64> {
    let one_more = |shader: &PathBuf| {
        Some((time(&[shader.as_path(); REPEATS], flags)? - time(&[shader], flags)?) / (REPEATS - 1) as f64)
    };
    let mut times: Vec<f64> = shaders.iter().filter_map(one_more).collect();
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied()
}

fn main() -> Result<(), Box<dyn Error>> {
    for (name, body) in KERNELS {
        let (small, large) = (kernel(name, body, ROUNDS)?, kernel(name, body, 10 * ROUNDS)?);
        let instructions = f64::from(10 * ROUNDS * WORKGROUPS) * (body.lines().count() + FRAME_INSTRUCTIONS) as f64;
        let rate = instructions / large / 1e6;
        println!(
            "{name:<10}{rate:>6.0} million instructions a second; ten times the work takes {:.1} times as long",
            large / small
        );
    }
    let files = std::fs::read_dir("testdata/shaders")?.map(|entry| Ok(entry?.path()));
    let mut shaders = files.collect::<std::io::Result<Vec<PathBuf>>>()?;
    shaders.retain(|path| path.extension() == Some(OsStr::new("spv")));
    let reference = median(&shaders, &["--reference"]).ok_or("no test shader ran")?;
    println!("the median test shader takes {:.1} ms on the reference", reference * 1e3);
    match median(&shaders, &[]) {
        Some(driver) => println!("and {:.1} ms on the driver, {:.1} times as long", driver * 1e3, driver / reference),
        None => println!("there is no driver to compare with"),
    }
    Ok(())
}
