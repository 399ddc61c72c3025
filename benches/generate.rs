//! Times the `generate` command on one thread, files included: `cargo bench --bench generate`.
//!
//! Each size is also given as a ratio to loading the same programs in the same run, so that machines can be compared.

use std::error::Error;
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use spirv_fuzz::Module;

/// In each batch.
const INSTRUCTIONS: u32 = 400_000;

fn main() -> Result<(), Box<dyn Error>> {
    for size in [50, 200, 1000, 10_000] {
        let (folder, count) = (tempfile::tempdir()?, INSTRUCTIONS / size);
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-fuzz"));
        command.args(format!("generate --quiet --jobs 1 --seed 0 --count {count} --size {size} -o").split(' '));
        let start = Instant::now();
        if !command.arg(folder.path()).status()?.success() {
            return Err("generate failed".into());
        }
        let generating = start.elapsed().as_secs_f64();

        let start = Instant::now();
        for seed in 0..count {
            black_box(Module::from_bytes(&std::fs::read(folder.path().join(format!("{seed}.spv")))?)?);
        }
        let (rate, loads) = (f64::from(count) / generating, generating / start.elapsed().as_secs_f64());
        println!("{size:>6} instructions{rate:>10.0} programs a second{loads:>8.1} loads");
    }
    Ok(())
}
