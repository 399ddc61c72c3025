//! A module as assembly text with numeric ids, which are the ids that steps name.

use heck::ToUpperCamelCase;
use rspirv::grammar::{GLSL_STD_450_INSTRUCTION_TABLE, OperandKind};

use crate::ir::grammar::{self, ExtSet, Surroundings, Word};
use crate::ir::{Id, Module, Op, Type};

pub(crate) fn disassemble(module: &Module) -> String {
    let words = module.to_words();
    let mut text = String::new();
    let mut rest = &words[5..];
    while let Some(&first) = rest.first() {
        let inst;
        (inst, rest) = rest.split_at((first >> 16) as usize);
        // `spirv-as` takes `!N` as a raw word, which serves for whatever the grammar does not know.
        text += &line(module, inst).unwrap_or_else(|| format!("{:9}{}", "", raw(inst)));
        text.push('\n');
    }
    text
}

fn raw(words: &[u32]) -> String {
    words.iter().map(|word| format!("!{word}")).collect::<Vec<_>>().join(" ")
}

fn line(module: &Module, words: &[u32]) -> Option<String> {
    let entry = grammar::lookup(words[0] & 0xFFFF)?;
    let (has_type, has_result) = grammar::results(entry);
    let (ty, rest) = words[1..].split_at_checked(has_type.into())?;
    let (result, operands) = rest.split_at_checked(has_result.into())?;
    let mut classes = Vec::new();
    grammar::classify(entry, operands, module, |class, kind| classes.push((class, kind))).ok()?;

    let result = result.first().map(|id| format!("%{id} = ")).unwrap_or_default();
    let mut parts = vec![format!("{result:>9}Op{}", entry.opname)];
    parts.extend(ty.iter().map(|id| format!("%{id}")));
    // The literals of a switch have the type of its selector.
    let number_type = ty.first().map(Id::from).or_else(|| module.type_of(operands.first()?.into()));
    let mut rest = operands;
    for group in classes.chunk_by(|a, b| b.0 == Word::More && a.1 == b.1) {
        let words;
        (words, rest) = rest.split_at(group.len());
        parts.push(match group[0] {
            (Word::Id, _) => format!("%{}", words[0]),
            (Word::Unknown, _) => raw(words),
            (_, OperandKind::LiteralString) => format!("{:?}", grammar::string(words)),
            (_, OperandKind::LiteralContextDependentNumber) => number(module.ty(number_type?), words)?,
            (_, OperandKind::LiteralExtInstInteger) if module.ext_set(operands[0]) == ExtSet::Glsl => {
                GLSL_STD_450_INSTRUCTION_TABLE.lookup_opcode(words[0])?.opname.into()
            }
            (_, OperandKind::LiteralInteger) if entry.opcode == Op::Decorate && operands[1] == BUILT_IN => {
                name(OperandKind::BuiltIn, words[0])?
            }
            (_, kind) => name(kind, words[0]).unwrap_or_else(|| words[0].to_string()),
        });
    }
    Some(parts.join(" "))
}

const BUILT_IN: u32 = spirv::Decoration::BuiltIn as u32;

fn number(ty: Type, words: &[u32]) -> Option<String> {
    let bits = words.iter().rev().fold(0, |bits: u64, &word| bits << 32 | u64::from(word));
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    Some(match (ty, words.len()) {
        (Type::Int { signed: true, .. }, 1) => (bits as i32).to_string(),
        (Type::Int { signed: true, .. }, 2) => (bits as i64).to_string(),
        (Type::Int { .. }, 1 | 2) => bits.to_string(),
        (Type::Float { width: 32, .. }, 1) if single.is_finite() => format!("{single:?}"),
        (Type::Float { width: 64, .. }, 2) if double.is_finite() => format!("{double:?}"),
        _ => raw(words),
    })
}

/// The name of an enumerant, or the names in a mask.
fn name(kind: OperandKind, word: u32) -> Option<String> {
    macro_rules! names {
        (enums: $($single:ident)*; masks: $($mask:ident)*) => {
            match kind {
                OperandKind::LiteralSpecConstantOpInteger => Some(grammar::lookup(word)?.opname.into()),
                OperandKind::Dim => Some(format!("{:?}", spirv::Dim::from_u32(word)?).replacen("Dim", "", 1)),
                $(OperandKind::$single => Some(format!("{:?}", spirv::$single::from_u32(word)?)),)*
                $(OperandKind::$mask => Some(mask(spirv::$mask::from_bits(word)?.iter_names().map(|(name, _)| name))),)*
                _ => None,
            }
        };
    }
    names! {
        enums: AccessQualifier AddressingModel BuiltIn Capability Decoration ExecutionMode ExecutionModel
            GroupOperation ImageFormat MemoryModel SourceLanguage StorageClass;
        masks: FunctionControl ImageOperands LoopControl MemoryAccess SelectionControl
    }
}

fn mask<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<String> = names.map(ToUpperCamelCase::to_upper_camel_case).collect();
    if names.is_empty() { "None".into() } else { names.join("|") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assemble;

    #[test]
    fn the_text_assembles_to_the_same_instructions() {
        let corners = ["lits", "switch64", "sco_shuffle", "execmodeid", "nonsem_in_block", "str_utf8", "decogroup"];
        let shaders =
            ["texture_pyramid.comp", "subgroup_statistics.comp", "discard_rings.frag", "double_polynomial.comp"];
        let corners = corners.map(|name| format!("testdata/edge-modules/{name}.spv"));
        for path in corners.into_iter().chain(shaders.map(|name| format!("testdata/recordings/inputs/{name}.spv"))) {
            let bytes = std::fs::read(&path).unwrap();
            let text = disassemble(&Module::read(&bytes).unwrap());
            assert!(assemble(&text, 5)[20..] == bytes[20..], "{path}\n{text}");
        }
    }
}
