//! Generates the wire format's Rust types and their JSON mapping from `proto/`.

use std::error::Error;

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = protox::compile(["sequence.proto", "facts.proto"], ["proto"])?;
    pbjson_build::Builder::new().register_descriptors(&files.encode_to_vec())?.build(&[".spvtools"])?;
    prost_build::Config::new().compile_fds(files)?;
    Ok(())
}
