//! The things in a module that another language may compute differently.

use std::str::FromStr;

use spirv::{BuiltIn, GlslStd450Op};

use crate::exec::Inputs;
use crate::ir::grammar::{self, ExtSet};
use crate::ir::{Capability, Decoration, Module, Op, Section, StorageClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Construct {
    Instruction(u32),
    Glsl(u32),
    Capability(Capability),
    Storage(StorageClass),
    Decoration(Decoration),
    BuiltIn(BuiltIn),
    SeveralEntryPoints,
    /// Its inputs give a specialization constant a value.
    SpecValues,
    /// It has an input from the stage before, and not just built-in ones.
    StageInputs,
}

impl FromStr for Construct {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let instruction = |name: &str| {
            let is_it = |opcode: &u32| grammar::lookup(*opcode).is_some_and(|entry| entry.opname == name);
            (0..=u32::from(u16::MAX)).find(is_it).map(Self::Instruction)
        };
        let glsl = |name: &str| {
            let is_it = |number: &u32| GlslStd450Op::from_u32(*number).is_some_and(|op| format!("{op:?}") == name);
            (0..=u32::from(u8::MAX)).find(is_it).map(Self::Glsl)
        };
        let found = match name.split_once(' ') {
            Some(("GLSL.std.450", name)) => glsl(name),
            Some(("Capability", name)) => name.parse().ok().map(Self::Capability),
            Some(("StorageClass", name)) => name.parse().ok().map(Self::Storage),
            Some(("Decoration", name)) => name.parse().ok().map(Self::Decoration),
            Some(("BuiltIn", name)) => name.parse().ok().map(Self::BuiltIn),
            _ if name == "several-entry-points" => Some(Self::SeveralEntryPoints),
            _ if name == "spec-values" => Some(Self::SpecValues),
            _ if name == "stage-inputs" => Some(Self::StageInputs),
            _ => name.strip_prefix("Op").and_then(instruction),
        };
        found.ok_or_else(|| {
            format!(
                "`{name}` is none of: an instruction such as OpFRem; GLSL.std.450, Capability, StorageClass, Decoration \
                 or BuiltIn and then a name; several-entry-points; spec-values; stage-inputs"
            )
        })
    }
}

impl Construct {
    pub(super) fn is_in(self, module: &Module, inputs: &Inputs) -> bool {
        let code = || module.funcs().iter().flat_map(|&func| module.func_body(func));
        let globals = || module.section(Section::Globals);
        let is_variable = |inst, class: StorageClass| {
            module.op(inst) == Op::Variable && module.operands(inst).first() == Some(&(class as u32))
        };
        // A decoration, and its operands.
        let mut decorations = module.section(Section::Annotations).filter_map(|inst| match module.op(inst) {
            Op::Decorate => module.operands(inst).get(1..),
            Op::MemberDecorate => module.operands(inst).get(2..),
            _ => None,
        });
        match self {
            Self::Instruction(opcode) => code().chain(globals()).any(|inst| {
                module.opcode(inst) == opcode
                    || module.op(inst) == Op::SpecConstantOp && module.operands(inst).first() == Some(&opcode)
            }),
            Self::Glsl(number) => code().any(|inst| module.ext_inst(inst) == Some((ExtSet::Glsl, number))),
            Self::Capability(capability) => module.has_capability(capability),
            Self::Storage(class) => globals().any(|inst| is_variable(inst, class)),
            Self::Decoration(decoration) => decorations.any(|words| words.first() == Some(&(decoration as u32))),
            Self::BuiltIn(which) => decorations.any(|words| words == [Decoration::BuiltIn as u32, which as u32]),
            Self::SeveralEntryPoints => module.entry_points().count() > 1,
            Self::StageInputs => globals().any(|inst| {
                is_variable(inst, StorageClass::Input)
                    && !module.has_decoration(module.result(inst), Decoration::BuiltIn)
            }),
            Self::SpecValues => !inputs.data().spec_constants.is_empty(),
        }
    }
}
