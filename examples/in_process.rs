//! Hunts for a crash in a compiler that runs in this process, and shrinks the first one found.
//!
//! `cargo run --example in_process -- SHADER.spv`

use std::error::Error;

use spirv_fuzz::{Fuzzer, Module};

/// Stands in for a real compiler. This one has room for only so many blocks in a function.
fn compile(bytes: &[u8], most_blocks: usize) -> Result<(), Box<dyn Error>> {
    match blocks_in_largest_function(bytes)? {
        blocks if blocks > most_blocks => Err(format!("out of room at {blocks} blocks").into()),
        _ => Ok(()),
    }
}

fn blocks_in_largest_function(bytes: &[u8]) -> Result<usize, Box<dyn Error>> {
    let module = rspirv::dr::load_bytes(bytes).map_err(|error| error.to_string())?;
    Ok(module.functions.iter().map(|function| function.blocks.len()).max().unwrap_or(0))
}

fn main() -> Result<(), Box<dyn Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("usage: in_process SHADER.spv")?)?;
    let module = Module::from_bytes(&bytes)?;
    let most_blocks = blocks_in_largest_function(&bytes)? + 2;
    let fuzzer = Fuzzer::new().donors([bytes])?;

    for seed in 0..100 {
        let variant = fuzzer.fuzz(&module, seed);
        if let Err(error) = compile(&variant.bytes, most_blocks) {
            println!("seed {seed}, with {} steps: {error}", variant.sequence.len());
            let small = module.shrink(&variant.sequence, |candidate| compile(candidate, most_blocks).is_err())?;
            small.sequence.iter().for_each(|step| println!("  {step}"));
            return Ok(());
        }
    }
    println!("no crash in 100 variants");
    Ok(())
}
