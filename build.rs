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
    // Starting is a large part of a replay. This spares it relocating the grammar's tables, and loading libgcc_s.
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" && !target("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state");
    }
    let files = protox::compile(["sequence.proto", "facts.proto"], ["proto"])?;
    pbjson_build::Builder::new().register_descriptors(&files.encode_to_vec())?.build(&[".spvtools"])?;

    let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("no OUT_DIR")?);
    let mut writers = String::new();
    for message in files.file.iter().flat_map(|file| &file.message_type) {
        write_json_writer(message, &mut writers)?;
    }
    std::fs::write(out.join("json.rs"), writers)?;

    let mut visitors = String::new();
    for message in files.file.iter().filter(|file| file.name() != "facts.proto").flat_map(|file| &file.message_type) {
        if !VISITED_BY_HAND.contains(&message.name()) {
            write_visitor(message, &mut visitors)?;
        }
    }
    std::fs::write(out.join("parts.rs"), visitors)?;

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
                let oneof = message.oneof_decl[index as usize].name();
                let case = case(message, field, oneof);
                writeln!(out, "if let {case} = &mut self.r#{oneof} {{ return it.visit(_visitor); }}")?;
            }
        }
    }
    writeln!(out, "}}\n}}")
}

/// A pattern that binds `it` to `field`, if that is the chosen one of `oneof`.
fn case(message: &DescriptorProto, field: &FieldDescriptorProto, oneof: &str) -> String {
    let (choice, chosen) = (oneof.to_upper_camel_case(), field.name().to_upper_camel_case());
    format!("Some(proto::{}::{choice}::{chosen}(it))", message.name().to_snake_case())
}

fn write_json_writer(message: &DescriptorProto, out: &mut String) -> fmt::Result {
    let key = |field: &FieldDescriptorProto| format!("r#\"\"{}\":\"#", field.json_name());
    writeln!(out, "impl Value for proto::{} {{", message.name().to_upper_camel_case())?;
    writeln!(out, "fn write(&self, json: &mut Json) {{ json.open(b'{{');")?;
    for field in message.field.iter().filter(|field| field.oneof_index.is_none()) {
        let (key, name) = (key(field), field.name().to_snake_case());
        match field.type_name().rsplit('.').next().filter(|_| field.r#type() == Type::Enum) {
            Some(choice) => {
                let choice = format!("proto::{}::{choice}", message.name().to_snake_case());
                writeln!(out, "json.choice({key}, self.r#{name}, {choice}::as_str_name);")?;
            }
            None => writeln!(out, "json.field({key}, &self.r#{name});")?,
        }
    }
    for (oneof, index) in message.oneof_decl.iter().zip(0..) {
        writeln!(out, "match &self.r#{} {{", oneof.name())?;
        for field in message.field.iter().filter(|field| field.oneof_index == Some(index)) {
            writeln!(out, "{} => json.field({}, it),", case(message, field, oneof.name()), key(field))?;
        }
        writeln!(out, "None => {{}} }}")?;
    }
    writeln!(out, "json.close(b'}}'); }}\n}}")
}
