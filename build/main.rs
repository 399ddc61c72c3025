//! Generates, from `proto/`, the wire format's Rust types and the code that walks them.

mod parts;

use std::error::Error;
use std::path::PathBuf;

use heck::{ToSnakeCase, ToUpperCamelCase};
use prost::Message;
use prost_types::{DescriptorProto, FieldDescriptorProto};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = protox::compile(["sequence.proto", "facts.proto"], ["proto"])?;
    pbjson_build::Builder::new().register_descriptors(&files.encode_to_vec())?.build(&[".spvtools"])?;

    let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("no OUT_DIR")?);
    std::fs::write(out.join("parts.rs"), parts::generate(&files)?)?;
    prost_build::Config::new().compile_fds(files)?;
    Ok(())
}

/// A pattern that binds `it` to `field`, if that is the chosen one of `oneof`.
fn case(message: &DescriptorProto, field: &FieldDescriptorProto, oneof: &str) -> String {
    let (choice, chosen) = (oneof.to_upper_camel_case(), field.name().to_upper_camel_case());
    format!("Some(proto::{}::{choice}::{chosen}(it))", message.name().to_snake_case())
}
