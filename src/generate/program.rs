//! Builds a program, and writes out its module, its inputs and its facts.

use super::buffers::{Buffer, Role};
use super::build::Builder;
use super::cells::ROWS;
use super::options::{Options, Stage};
use super::swarm::Swarm;
use super::types::Ty;
use super::write::{self, Preamble};
use crate::catalogue::Random;
use crate::exec::{BufferData, Data};
use crate::proto;

pub(crate) struct Program {
    pub words: Vec<u32>,
    pub data: Data,
    /// The values of its uniforms.
    pub facts: Vec<proto::Fact>,
}

/// The same seed and options give the same program on every platform.
pub(crate) fn program(seed: u64, options: &Options) -> Program {
    build(seed, options, |_| {})
}

/// `inspect` sees the builder as the program's last run has left it.
pub(super) fn build(seed: u64, options: &Options, inspect: impl FnOnce(&Builder)) -> Program {
    let random = Random::new(seed);
    let swarm = Swarm::new(&random, options);
    let mut builder = Builder::new(&random, &swarm);
    builder.entry_point();
    builder.buffers.retain(|buffer| !buffer.slots.is_empty());
    let Builder { machine, buffers, .. } = &mut builder;
    machine.settle(|machine| buffers.iter().for_each(|buffer| buffer.reset(machine)));
    buffers.iter().for_each(|buffer| buffer.finish(machine));
    inspect(&builder);

    let workgroup_size = (swarm.stage == Stage::Compute).then_some(swarm.workgroup_size);
    let (words, spec_ids) =
        write::write(&builder.machine.code, &Preamble { spirv_minor: swarm.spirv_minor, workgroup_size });
    builder.spec_values.retain(|id, _| spec_ids.contains(id));
    let mut data = Data {
        workgroups: workgroup_size.map(|size| [ROWS as u32 / size, 1, 1]),
        spec_constants: builder.spec_values,
        ..Data::default()
    };
    let sources = builder.machine.row_sources();
    for buffer in &builder.buffers {
        let words = buffer.words(|slot, leaf, row| slot.initial[leaf][sources[row]]);
        match buffer.role.binding() {
            Some(binding) => data.buffers.push(BufferData { binding, words, ..BufferData::default() }),
            None => data.push_constants = words[..buffer.end as usize / 4].to_vec(),
        }
    }
    Program {
        words,
        data,
        facts: builder.buffers.iter().filter(|buffer| buffer.role == Role::Uniforms).flat_map(facts).collect(),
    }
}

/// One for each member that is a 32-bit scalar.
fn facts(uniforms: &Buffer) -> Vec<proto::Fact> {
    let is_word = |ty: Ty| ty.basic().is_some_and(|basic| (basic.width, basic.count) == (32, 1));
    let words = (0..).zip(&uniforms.slots).filter(|(_, slot)| is_word(slot.member.ty));
    let facts = words.map(|(member, slot)| proto::FactConstantUniform {
        uniform_buffer_element_descriptor: Some(proto::UniformBufferElementDescriptor {
            descriptor_set: 0,
            binding: Role::Uniforms as u32,
            index: vec![member],
        }),
        constant_word: vec![slot.initial[0][0] as u32],
    });
    facts.map(|fact| proto::Fact { fact: Some(proto::fact::Fact::ConstantUniformFact(fact)) }).collect()
}
