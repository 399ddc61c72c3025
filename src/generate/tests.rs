//! Seeded properties of whole programs.

use std::collections::BTreeSet;

use super::buffers::Role;
use super::program::build;
use super::{Feature, Features, Options, Program, Stage, program};
use crate::arithmetic::Kind;
use crate::exec::job::{Bytes, Place};
use crate::exec::{self, Data, Ending, Inputs};
use crate::ir::{Capability, Module, Op};
use crate::reference::Reference;
use crate::testing::validate_for_vulkan;

fn module_of(program: &Program) -> Module {
    Module::read(&Bytes::from_words(&program.words).0).unwrap()
}

/// The opcode and the operands of each instruction.
fn instructions(program: &Program) -> impl Iterator<Item = (Op, &[u32])> {
    let mut rest = &program.words[5..];
    std::iter::from_fn(move || {
        let words = rest.split_off(..*rest.first()? as usize >> 16)?;
        Some((Op::from_u32(words[0] & 0xffff)?, &words[1..]))
    })
}

fn opcodes(program: &Program) -> BTreeSet<Op> {
    instructions(program).map(|(op, _)| op).collect()
}

/// The program is valid, and the reference determines every word: as the generator expected, where it has followed them.
fn check(seed: u64, options: &Options) -> Program {
    let mut expected = Vec::new();
    let program = build(seed, options, |builder| {
        let (cells, sources) = (&builder.machine.cells, builder.machine.row_sources());
        for buffer in builder.buffers.iter().filter(|buffer| matches!(buffer.role, Role::Outputs | Role::Scratch)) {
            let words = buffer.words(|slot, leaf, row| {
                let number = cells.get(slot.column + leaf as u32, sources[row]);
                let computed = || match slot.leaves[leaf].0.kind() {
                    // A zero would have an open sign.
                    Kind::Float(format) => number.number(format).filter(|x| *x != 0.0).map(|x| format.encode(x)),
                    _ => None,
                };
                number.bits().or_else(computed).unwrap()
            });
            expected.push((Place::Descriptor { set: 0, binding: buffer.role as u32, element: 0 }, words));
        }
    });
    let (module, case) = (module_of(&program), format!("seed {seed} with {options:?}"));
    assert_eq!(validate_for_vulkan(&module), Ok(()), "{case}");
    assert!(Data::from_json(&program.data.to_json(), &module) == Ok((program.data.clone(), Vec::new())), "{case}");
    let jobs = exec::prepare(&module, &Inputs::new(&module, &program.facts, program.data.clone())).unwrap();
    let results = match Reference::default().run(&jobs) {
        Ending::Finished(results) => results,
        other => panic!("{case}: {other:?}"),
    };
    assert_eq!(results.doubt(), None, "{case}");
    for output in &results.outputs {
        if let Some((_, words)) = expected.iter().find(|(place, _)| *place == output.place) {
            assert!(Bytes::from_words(words).0 == output.contents, "{case}: {} is not as expected", output.place);
        }
    }
    program
}

#[test]
fn programs_are_valid_and_determined() {
    for seed in 0..70 {
        let spirv_minor = [3, 6, 4, 6, 5, 6, 0][seed as usize % 7];
        let program = check(seed, &Options { size: Some(200), spirv_minor, ..Options::default() });
        assert!(module_of(&program).version().1 <= spirv_minor);
    }
}

#[test]
fn each_feature_is_sound_among_few_others() {
    use Feature::*;
    for (seed, &feature) in (1000..).zip(Feature::ALL) {
        let features = Features::only([feature, Vectors, Arrays, Variables, Loops, Phis]);
        check(seed, &Options { features, size: Some(120), spirv_minor: 6, stage: None });
    }
}

#[test]
fn a_seed_gives_one_program() {
    let [first, again, other] = [5, 5, 6].map(|seed| program(seed, &Options::default()));
    assert!(first.words == again.words && first.data == again.data);
    assert!(first.words != other.words);
}

#[test]
fn the_size_and_the_stage_are_as_asked() {
    for (seed, size) in (0..).zip([1, 50, 200, 200, 200, 1000]) {
        for (stage, model) in [(Stage::Compute, 5), (Stage::Fragment, 4)] {
            let program = program(seed, &Options { size: Some(size), stage: Some(stage), ..Options::default() });
            let count = instructions(&program).skip_while(|(op, _)| *op != Op::Function).count() as u32;
            assert!((size..size + 120).contains(&count), "{count} instructions for {size}");
            assert!(instructions(&program).any(|(op, operands)| op == Op::EntryPoint && operands[0] == model));
        }
    }
}

#[test]
fn no_capability_is_declared_without_its_feature() {
    let refused =
        [Capability::Int64, Capability::Float16, Capability::GroupNonUniform, Capability::StorageBuffer8BitAccess];
    let features = Features::for_capabilities(|capability| !refused.contains(&capability));
    for seed in 0..60 {
        let program = program(seed, &Options { features, size: Some(150), ..Options::default() });
        for (_, operands) in instructions(&program).filter(|(op, _)| *op == Op::Capability) {
            let capability = Capability::from_u32(operands[0]).unwrap();
            let is_granted = features.iter().any(|feature| feature.capabilities().contains(&capability));
            assert!(is_granted || capability == Capability::Shader, "seed {seed} declares {capability:?}");
        }
    }
}

#[test]
fn an_instruction_comes_with_its_feature_and_only_then() {
    use Feature::*;
    let cases: [(Feature, &[Feature], Op); 19] = [
        (Floats, &[], Op::TypeFloat),
        (Arrays, &[], Op::TypeArray),
        (Matrices, &[Vectors], Op::MatrixTimesVector),
        (Division, &[], Op::UMod),
        (SignedModulo, &[], Op::SMod),
        (Shifts, &[], Op::ShiftLeftLogical),
        (BitFields, &[], Op::BitFieldInsert),
        (ExtendedArithmetic, &[], Op::IAddCarry),
        (PackedDots, &[], Op::SDot),
        (Approximations, &[], Op::FDiv),
        (Undef, &[Vectors], Op::Undef),
        (SpecOperations, &[], Op::SpecConstantOp),
        (CopyMemory, &[Variables], Op::CopyMemory),
        (Loops, &[], Op::LoopMerge),
        (Switches, &[], Op::Switch),
        (Phis, &[Selections], Op::Phi),
        (Calls, &[], Op::FunctionCall),
        (Barriers, &[], Op::ControlBarrier),
        (Atomics, &[BufferMemory], Op::AtomicIAdd),
    ];
    for (feature, helpers, op) in cases {
        let has_op = |features, seed| {
            let options = Options { features, size: Some(200), stage: Some(Stage::Compute), ..Options::default() };
            opcodes(&program(seed, &options)).contains(&op)
        };
        let few = Features::only(helpers.iter().copied().chain([feature]));
        assert!((0..30).any(|seed| has_op(few, seed)), "{feature} gives no {op:?}");
        // The workgroup's memory is an array, whatever it holds.
        let others = Features::ALL.without([feature]).without((feature == Arrays).then_some(Workgroup));
        assert!(!(0..8).any(|seed| has_op(others, seed)), "{op:?} comes without {feature}");
    }
}

#[test]
fn inputs_meet_at_the_boundaries() {
    let program = program(3, &Options { features: Features::NONE, stage: Some(Stage::Compute), ..Options::default() });
    let words = &program.data.buffers[0].words;
    let first: BTreeSet<u32> = words.iter().step_by(words.len() / 128).copied().collect();
    assert!([0, 1, u32::MAX, 1 << 31, (1 << 31) - 1].iter().all(|corner| first.contains(corner)), "{first:x?}");
}
