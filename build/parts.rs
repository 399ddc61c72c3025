//! Writes a visitor of the ids that each step names, for `src/shrink/parts.rs`.

use std::fmt::{self, Write};

use heck::{ToSnakeCase, ToUpperCamelCase};
use prost_types::field_descriptor_proto::Type;
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorSet};

use crate::case;

/// Messages whose visitor is written out in `src/shrink/parts.rs`.
const VISITED_BY_HAND: &[&str] = &["InstructionDescriptor", "IdUseDescriptor", "InstructionOperand"];

/// A `uint32` field holds ids unless its name ends in one of these. A wrong guess only costs the shrinker time.
const LITERAL_ENDINGS: &[&str] = &[
    "binding",
    "class",
    "control",
    "count",
    "descriptor_set",
    "index",
    "mask",
    "opcode",
    "permutation",
    "position",
    "size",
    "width",
    "word",
];

pub(crate) fn generate(files: &FileDescriptorSet) -> Result<String, fmt::Error> {
    let mut out = String::new();
    for message in files.file.iter().filter(|file| file.name() != "facts.proto").flat_map(|file| &file.message_type) {
        if !VISITED_BY_HAND.contains(&message.name()) {
            write_visitor(message, &mut out)?;
        }
    }
    Ok(out)
}

fn may_name_ids(field: &FieldDescriptorProto) -> bool {
    let is_literal = LITERAL_ENDINGS.iter().any(|ending| field.name().ends_with(ending));
    field.r#type() == Type::Message || field.r#type() == Type::Uint32 && !is_literal
}

fn write_visitor(message: &DescriptorProto, out: &mut String) -> fmt::Result {
    writeln!(out, "impl Parts for proto::{} {{", message.name().to_upper_camel_case())?;
    writeln!(out, "fn visit(&mut self, _visitor: &mut dyn FnMut(Part)) {{")?;
    for field in message.field.iter().filter(|field| may_name_ids(field)) {
        match field.oneof_index.filter(|_| !field.proto3_optional()) {
            None => writeln!(out, "self.r#{}.visit(_visitor);", field.name().to_snake_case())?,
            Some(index) => {
                let oneof = message.oneof_decl[index as usize].name();
                let case = case(message, field, oneof);
                writeln!(out, "if let {case} = &mut self.r#{oneof} {{ return it.visit(_visitor); }}")?;
            }
        }
    }
    writeln!(out, "}}\n}}")
}
