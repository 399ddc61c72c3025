//! Times loading, writing, each pass, a whole run and a replay: `cargo bench --bench stages [FILTER]`.
//!
//! Each is given as a ratio to loading the same shader in the same run, so that machines can be compared.

use std::error::Error;
use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use spirv_fuzz::{Facts, Fuzzer, Module};

const SHADER: &str = "testdata/shaders/bitonic_sort.comp";
const DONOR: &str = "testdata/shaders/collatz_records.comp.spv";
const TIME_EACH: Duration = Duration::from_millis(200);

/// The mean seconds for each unit that `work` reports, called with seeds from 0 on. `None` if it reports none.
fn time(mut work: impl FnMut(u64) -> usize) -> Option<f64> {
    let start = Instant::now();
    let units: usize = (0..).take_while(|_| start.elapsed() < TIME_EACH).map(&mut work).sum();
    (units > 0).then(|| start.elapsed().as_secs_f64() / units as f64)
}

fn once<T>(result: T) -> usize {
    black_box(result);
    1
}

fn main() -> Result<(), Box<dyn Error>> {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let (bytes, donor) = (std::fs::read(format!("{SHADER}.spv"))?, std::fs::read(DONOR)?);
    let mut module = Module::from_bytes(&bytes)?;
    let facts = Facts::from_json(&std::fs::read_to_string(format!("{SHADER}.facts"))?)?;
    module.add_facts(&facts).into_iter().try_for_each(Err)?;
    let fuzzer = || Fuzzer::new().donors([donor.clone()]);

    let load = time(|_| once(Module::from_bytes(&bytes))).ok_or("nothing was timed")?;
    let report = |name: &str, work: &mut dyn FnMut(u64) -> usize| {
        if name.contains(&filter) {
            match time(work) {
                Some(seconds) => println!("{name:<60}{:>10.2} us{:>10.3} loads", seconds * 1e6, seconds / load),
                None => println!("{name:<60}finds nothing to do"),
            }
        }
    };
    let whole = fuzzer()?;
    let variant = whole.fuzz(&module, 0);
    report("load", &mut |_| once(Module::from_bytes(&bytes)));
    report("write", &mut |_| once(module.to_bytes()));
    report("whole run, per step", &mut |seed| whole.fuzz(&module, seed).sequence.len());
    report("replay, per step", &mut |_| module.replay(&variant.sequence).variant.sequence.len());
    report("sequence to binary, per step", &mut |_| once(variant.sequence.to_bytes()) * variant.sequence.len());
    report("sequence to JSON, per step", &mut |_| once(variant.sequence.to_json()) * variant.sequence.len());

    // Most passes need what others make, so each starts from a variant.
    for step in variant.sequence.iter() {
        module.apply(step)?;
    }
    let passes = Command::new(env!("CARGO_BIN_EXE_spirv-fuzz")).arg("passes").output()?;
    for pass in String::from_utf8(passes.stdout)?.lines().filter_map(|line| line.split_whitespace().next()) {
        let alone = fuzzer()?.passes([pass])?.steps(200);
        report(&format!("{pass}, per step"), &mut |seed| alone.fuzz(&module, seed).sequence.len());
    }
    Ok(())
}
