//! Generates, from `proto/`, the wire format's Rust types, their JSON mapping and a visitor of the ids that they name.

use std::error::Error;
use std::fmt::{self, Write};
use std::path::PathBuf;

use heck::{ToSnakeCase, ToUpperCamelCase};
use prost::Message;
use prost_types::field_descriptor_proto::Type;
use prost_types::{DescriptorProto, FieldDescriptorProto};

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

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    // Relocating the grammar's tables at each start would take a large part of a replay's time.
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" && !target("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    let files = protox::compile(["sequence.proto", "facts.proto"], ["proto"])?;
    pbjson_build::Builder::new().register_descriptors(&files.encode_to_vec())?.build(&[".spvtools"])?;

    let mut visitors = String::new();
    for message in files.file.iter().filter(|file| file.name() != "facts.proto").flat_map(|file| &file.message_type) {
        if !VISITED_BY_HAND.contains(&message.name()) {
            write_visitor(message, &mut visitors)?;
        }
    }
    std::fs::write(PathBuf::from(std::env::var_os("OUT_DIR").ok_or("no OUT_DIR")?).join("parts.rs"), visitors)?;

    prost_build::Config::new().compile_fds(files)?;
    Ok(())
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
                let (module, oneof) = (message.name().to_snake_case(), message.oneof_decl[index as usize].name());
                let case =
                    format!("proto::{module}::{}::{}", oneof.to_upper_camel_case(), field.name().to_upper_camel_case());
                writeln!(out, "if let Some({case}(it)) = &mut self.r#{oneof} {{ return it.visit(_visitor); }}")?;
            }
        }
    }
    writeln!(out, "}}\n}}")
}
