//! A job whose result is known, to tell a driver that executes shaders from one that only accepts them.
//!
//! It copies one word and computes nothing, so that a driver with a bug in its compiler still passes.

use rspirv::dr::Operand;
use spirv::{Decoration, ExecutionMode, StorageClass};

use super::shaders::writer::{self, UINT};
use super::stage::ShaderStage;
use crate::exec::job::{Binding, Bytes, DescriptorKind, Job, Resource, Stage};

const WORD: u32 = 0x5EED_C0DE;

pub(super) fn job() -> Job {
    let code = writer::write(ShaderStage::Compute, |w| {
        w.mode(ExecutionMode::LocalSize, &[1, 1, 1]);
        let word = w.scalar(UINT);
        let block = w.b.type_struct([word, word]);
        w.b.decorate(block, Decoration::Block, []);
        (0..2).for_each(|index| {
            w.b.member_decorate(block, index, Decoration::Offset, [Operand::LiteralBit32(4 * index)])
        });
        let buffer = w.global(StorageClass::StorageBuffer, block);
        w.b.decorate(buffer.id, Decoration::DescriptorSet, [Operand::LiteralBit32(0)]);
        w.b.decorate(buffer.id, Decoration::Binding, [Operand::LiteralBit32(0)]);
        let value = w.load(buffer, None, &[0], UINT)?;
        w.store(buffer, None, &[1], UINT, value)?;
        w.b.ret()
    });
    let elements = vec![Resource::Buffer(Bytes::from_words(&[WORD, 0]))];
    Job {
        code,
        entry_point: "main".into(),
        stage: Stage::Compute { workgroup_size: [1; 3] },
        bindings: vec![Binding { set: 0, binding: 0, kind: DescriptorKind::StorageBuffer, compares: false, elements }],
        push_constants: Bytes::default(),
        spec_constants: Vec::new(),
        workgroups: [1; 3],
    }
}

pub(super) fn is_right(contents: &[Bytes]) -> bool {
    contents == [Bytes::from_words(&[WORD, WORD])]
}
