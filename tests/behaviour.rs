//! Variants behave as their input does, shown by running both. This is a small seeded slice of that check.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use spirv_fuzz::{Facts, Fuzzer, Module, Sequence};

const VARIANTS_PER_SHADER: u64 = 2;
const STEPS: u32 = 400;

fn shaders() -> Vec<PathBuf> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/shaders")).unwrap();
    let mut paths: Vec<_> = folder.map(|it| it.unwrap().path()).filter(|it| it.extension().unwrap() == "spv").collect();
    paths.sort();
    assert_eq!(paths.len(), 24);
    paths
}

fn load(shader: &Path) -> Module {
    let mut module = Module::from_bytes(&fs::read(shader).unwrap()).unwrap();
    let facts = Facts::from_json(&fs::read_to_string(shader.with_extension("facts")).unwrap()).unwrap();
    assert!(module.add_facts(&facts).is_empty());
    module
}

fn fuzzer() -> Fuzzer {
    Fuzzer::new().steps(STEPS).donors(shaders().iter().map(|path| fs::read(path).unwrap())).unwrap()
}

/// The names of the variants that do not give the hash of `shader`.
fn differing(shader: &Path, variants: Vec<(String, Vec<u8>)>) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-fuzz"));
    command.current_dir(&folder).args(["run", "--timeout", "300"]).arg(shader);
    for (name, bytes) in &variants {
        fs::write(folder.path().join(name), bytes).unwrap();
        command.arg(name);
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let hashes: Vec<&str> = text.lines().map(|line| line.rsplit(' ').next().unwrap()).collect();
    assert!(hashes.len() == variants.len() + 1 && hashes[0].len() == 16, "{text}");
    let differs = |((name, _), hash): (&(String, _), &&str)| (*hash != hashes[0]).then(|| name.clone());
    variants.iter().zip(&hashes[1..]).filter_map(differs).collect()
}

/// Drops a tenth of the steps, and then those that have a hazard without them.
fn hazard_free_part(module: &Module, sequence: &Sequence, random: &mut ChaCha8Rng) -> Vec<u8> {
    let mut part: Sequence = sequence.iter().filter(|_| !random.next_u32().is_multiple_of(10)).collect();
    loop {
        let replay = module.replay(&part);
        let Some(hazard) = replay.outcomes.iter().position(|outcome| matches!(outcome, Ok(Some(_)))) else {
            return replay.variant.bytes;
        };
        part = part.iter().enumerate().filter(|(index, _)| *index != hazard).map(|(_, step)| step).collect();
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn variants_and_their_hazard_free_parts_give_the_hash_of_their_input() {
    let (fuzzer, mut wrong) = (fuzzer(), Vec::new());
    for (shader, first_seed) in shaders().iter().zip((0..).step_by(VARIANTS_PER_SHADER as usize)) {
        let (module, name) = (load(shader), shader.file_stem().unwrap().display());
        let mut variants = Vec::new();
        for seed in first_seed..first_seed + VARIANTS_PER_SHADER {
            let variant = fuzzer.fuzz(&module, seed);
            assert_ne!(variant.bytes, module.to_bytes());
            let part = hazard_free_part(&module, &variant.sequence, &mut ChaCha8Rng::seed_from_u64(seed));
            variants.extend([(format!("{name}-{seed}.spv"), variant.bytes), (format!("{name}-{seed}-part.spv"), part)]);
        }
        wrong.extend(differing(shader, variants));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Swaps the targets of the first `if`, and forgets to negate the condition.
fn swap_targets_only(module: &[u8]) -> Vec<u8> {
    let mut words: Vec<u32> = module.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    let starts: Vec<usize> = std::iter::successors(Some(5), |at| Some(at + (words.get(*at)? >> 16) as usize)).collect();
    let is = |at: usize, op: spirv::Op| words.get(at).is_some_and(|word| word & 0xFFFF == op as u32);
    let selection =
        starts.windows(2).find(|at| is(at[0], spirv::Op::SelectionMerge) && is(at[1], spirv::Op::BranchConditional));
    let branch = selection.unwrap()[1];
    words.swap(branch + 2, branch + 3);
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_wrong_rewrite_is_caught_even_among_right_ones() {
    let fuzzer = fuzzer();
    for name in ["bitfield_toolbox.comp.spv", "discard_rings.frag.spv"] {
        let shader = shaders().into_iter().find(|path| path.ends_with(name)).unwrap();
        let wrong = swap_targets_only(&fs::read(&shader).unwrap());
        let variants = vec![
            ("wrong-then-fuzzed.spv".into(), fuzzer.fuzz(&Module::from_bytes(&wrong).unwrap(), 1).bytes),
            ("fuzzed.spv".into(), fuzzer.fuzz(&load(&shader), 1).bytes),
            ("wrong.spv".into(), wrong),
        ];
        assert_eq!(differing(&shader, variants), ["wrong-then-fuzzed.spv", "wrong.spv"]);
    }
}
