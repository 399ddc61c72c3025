//! Khronos' assembler, disassembler and validator, as the tests' oracle.

use spirv_tools::TargetEnv;
use spirv_tools::assembler::{self, Assembler, AssemblerOptions, DisassembleOptions};
use spirv_tools::val::{self, Validator};

use crate::ir::Module;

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

fn validate_in(environments: [TargetEnv; 7], module: &Module) -> Result<(), String> {
    let validator = val::create(Some(environments[usize::from(module.version().1)]));
    validator.validate(module.to_words(), None).map_err(|why| why.to_string())
}

/// By the universal rules of the module's version.
pub(crate) fn validate(module: &Module) -> Result<(), String> {
    validate_in(UNIVERSAL, module)
}

/// By the rules of the oldest Vulkan that takes the module's version.
pub(crate) fn validate_for_vulkan(module: &Module) -> Result<(), String> {
    validate_in(VULKAN, module)
}
