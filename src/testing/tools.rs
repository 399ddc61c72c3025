//! Khronos' assembler, disassembler and validator, as the tests' oracle.

use spirv_tools::TargetEnv;
use spirv_tools::assembler::{self, Assembler, AssemblerOptions, DisassembleOptions};
use spirv_tools::val::{self, Validator};

use crate::ir::{Capability, Module, Op, Section};

const UNIVERSAL: [TargetEnv; 7] = {
    use TargetEnv::*;
    [Universal_1_0, Universal_1_1, Universal_1_2, Universal_1_3, Universal_1_4, Universal_1_5, Universal_1_6]
};
const VULKAN: [TargetEnv; 7] = {
    use TargetEnv::*;
    [Vulkan_1_0, Vulkan_1_1, Vulkan_1_1, Vulkan_1_1, Vulkan_1_1_Spirv_1_4, Vulkan_1_2, Vulkan_1_3]
};

/// Assembles a whole module of SPIR-V 1.`minor`, keeping numeric ids.
#[track_caller]
pub(crate) fn assemble(text: &str, minor: usize) -> Vec<u8> {
    let options = AssemblerOptions { preserve_numeric_ids: true };
    match assembler::create(Some(UNIVERSAL[minor])).assemble(text, options) {
        Ok(binary) => binary.as_bytes().to_vec(),
        Err(why) => panic!("{why}\n{text}"),
    }
}

pub(crate) fn disassemble(module: &Module) -> String {
    let options = DisassembleOptions {
        no_header: true,
        indent: false,
        use_friendly_names: false,
        comment: false,
        color: false,
        ..DisassembleOptions::default()
    };
    assembler::create(Some(TargetEnv::Universal_1_6)).disassemble(module.to_words(), options).unwrap().unwrap()
}

fn validate_in(environment: TargetEnv, module: &Module) -> Result<(), String> {
    val::create(Some(environment)).validate(known_words(module), None).map_err(|why| why.to_string())
}

/// The module without the capabilities that are newer than our grammar, at which the validator would stop reading.
fn known_words(module: &Module) -> Vec<u32> {
    let mut words = module.to_words();
    let count = module.section(Section::Capabilities).take_while(|&inst| module.op(inst) == Op::Capability).count();
    let known = words[5..5 + 2 * count].chunks(2).filter(|inst| Capability::from_u32(inst[1]).is_some());
    let known: Vec<u32> = known.flatten().copied().collect();
    words.splice(5..5 + 2 * count, known);
    words
}

/// By the universal rules of the module's version.
pub(crate) fn validate(module: &Module) -> Result<(), String> {
    validate_in(UNIVERSAL[usize::from(module.version().1)], module)
}

/// By the rules of the oldest Vulkan that takes the module's version.
pub(crate) fn validate_for_vulkan(module: &Module) -> Result<(), String> {
    validate_in(VULKAN[usize::from(module.version().1)], module)
}

/// Validates by the strictest rules that `input` keeps. It must keep some, or no variant of it could be faulted.
#[track_caller]
pub(crate) fn strictest_validator(input: &Module) -> impl Fn(&Module) -> Result<(), String> + use<> {
    assert_eq!(validate(input), Ok(()), "the input is valid");
    let minor = usize::from(input.version().1);
    let environments = [VULKAN[minor], TargetEnv::OpenCL_1_2, TargetEnv::OpenCL_2_2, TargetEnv::OpenGL_4_5];
    let strictest = environments.into_iter().find(|&environment| validate_in(environment, input).is_ok());
    move |module| validate_in(strictest.unwrap_or(UNIVERSAL[minor]), module)
}
