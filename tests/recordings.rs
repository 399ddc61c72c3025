//! Replays what Khronos' spirv-fuzz recorded, and what earlier releases of this one did.

use std::path::Path;

use spirv_fuzz::{Facts, Module, Sequence};

const OP_DECORATE: u32 = 71;
const OP_PHI: u32 = 245;

fn load(path: &Path) -> Module {
    let mut module = Module::from_bytes(&std::fs::read(path).unwrap()).unwrap();
    if let Ok(text) = std::fs::read_to_string(path.with_extension("facts")) {
        assert!(module.add_facts(&Facts::from_json(&text).unwrap()).is_empty());
    }
    module
}

/// The instructions after the header. If `is_loose`, each run of phis or of decorations is sorted, as are phis' pairs.
fn instructions(module: &[u8], is_loose: bool) -> Vec<Vec<u32>> {
    let words: Vec<u32> = module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (mut rest, mut all) = (&words[5..], Vec::new());
    while let Some(first) = rest.first() {
        all.push(rest.split_off(..(first >> 16) as usize).unwrap().to_vec());
    }
    let opcode = |inst: &Vec<u32>| inst[0] & 0xffff;
    for run in all.chunk_by_mut(|a, b| opcode(a) == opcode(b)).filter(|_| is_loose) {
        if opcode(&run[0]) == OP_PHI {
            run.iter_mut().for_each(|phi| phi[3..].as_chunks_mut::<2>().0.sort_unstable());
        }
        if [OP_PHI, OP_DECORATE].contains(&opcode(&run[0])) {
            run.sort_unstable();
        }
    }
    all
}

#[test]
fn each_recording_replays_to_its_module_and_skips_the_same_steps() {
    let folder = Path::new("testdata/recordings");
    let index = std::fs::read_to_string(folder.join("index.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = index.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert!(rows.len() > 88);
    for row in rows {
        let [case, input, order, skipped] = row[..] else { panic!("{row:?}") };
        let read = |extension| std::fs::read(folder.join(case).with_extension(extension)).unwrap();
        let sequence = Sequence::from_bytes(&read("transformations")).unwrap();
        let variant = load(&folder.join("inputs").join(input)).replay(&sequence).variant;

        let is_kept = |index: usize| !skipped.split(',').any(|skipped| skipped == index.to_string());
        let kept = sequence.iter().enumerate().filter(|&(index, _)| is_kept(index)).map(|(_, step)| step.kind());
        assert!(variant.sequence.iter().map(|step| step.kind()).eq(kept), "{case} applies other steps");
        let is_loose = order == "loose";
        assert!(instructions(&variant.bytes, is_loose) == instructions(&read("spv"), is_loose), "{case} differs");
    }
}

#[test]
fn a_frozen_sequence_replays_whole_in_either_format() {
    let mut count = 0;
    for entry in std::fs::read_dir("testdata/frozen/sequences").unwrap() {
        let folder = entry.unwrap().path();
        let read = |name| std::fs::read(folder.join(name)).unwrap();
        let sequence = Sequence::from_bytes(&read("variant.transformations")).unwrap();
        if let Ok(json) = std::fs::read_to_string(folder.join("variant.transformations_json")) {
            assert_eq!(Sequence::from_json(&json).unwrap(), sequence);
        }
        let variant = load(&folder.join("input.spv")).replay(&sequence).variant;
        assert!(variant.sequence == sequence && variant.bytes == read("variant.spv"), "{}", folder.display());
        count += 1;
    }
    assert!(count > 0);
}
