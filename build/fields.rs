//! Writes the `Fields` of each message, for `src/api/fields.rs`.

use std::fmt::{self, Write};

use heck::{ToSnakeCase, ToUpperCamelCase};
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorSet};

use crate::case;

pub(crate) fn generate(files: &FileDescriptorSet) -> Result<String, fmt::Error> {
    let mut out = String::new();
    for message in files.file.iter().flat_map(|file| &file.message_type) {
        write_fields(message, &mut out)?;
    }
    Ok(out)
}

fn key(field: &FieldDescriptorProto) -> String {
    format!("{}, r#\"\"{}\":\"#", field.number(), field.json_name())
}

fn write_fields(message: &DescriptorProto, out: &mut String) -> fmt::Result {
    writeln!(out, "impl Fields for proto::{} {{", message.name().to_upper_camel_case())?;
    writeln!(out, "fn write(&self, _sink: &mut impl Sink) {{")?;
    let mut plain: Vec<_> = message.field.iter().filter(|field| field.oneof_index.is_none()).collect();
    plain.sort_by_key(|field| field.number());
    for field in plain {
        writeln!(out, "{}", statement(message, field))?;
    }
    for (oneof, index) in message.oneof_decl.iter().zip(0..) {
        // One call after the match, so that no case has code of its own to fetch.
        writeln!(out, "let (tag, key, it): (_, _, &dyn Chosen<_>) = match &self.r#{} {{", oneof.name())?;
        for field in message.field.iter().filter(|field| field.oneof_index == Some(index)) {
            writeln!(out, "{} => ({}, it),", case(message, field, oneof.name()), key(field))?;
        }
        writeln!(out, "None => return }};\n_sink.message(tag, key, |sink| it.write_to(sink));")?;
    }
    writeln!(out, "}}\n}}")
}

/// Gives the field to the sink unless it has its default value.
fn statement(message: &DescriptorProto, field: &FieldDescriptorProto) -> String {
    let (key, value) = (key(field), format!("self.r#{}", field.name().to_snake_case()));
    match (field.label() == Label::Repeated, field.r#type()) {
        (false, Type::Uint32) => format!("if {value} != 0 {{ _sink.number({key}, {value}); }}"),
        (false, Type::Bool) => format!("if {value} {{ _sink.flag({key}); }}"),
        (false, Type::Message) => format!("if let Some(it) = &{value} {{ nested(_sink, {key}, it); }}"),
        (false, Type::Enum) => {
            let (module, name) = (message.name().to_snake_case(), field.type_name().rsplit('.').next().unwrap_or(""));
            let name = format!("proto::{module}::{name}::try_from({value}).ok().map(|it| it.as_str_name())");
            format!("if {value} != 0 {{ _sink.choice({key}, {value}, {name}); }}")
        }
        (true, Type::Uint32) => format!("if !{value}.is_empty() {{ _sink.numbers({key}, &{value}); }}"),
        (true, Type::Message) => format!("if !{value}.is_empty() {{ _sink.messages({key}, &{value}); }}"),
        _ => format!("compile_error!(\"no sink takes the type of {}.{}\");", message.name(), field.name()),
    }
}
