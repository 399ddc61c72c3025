//! What every module of a comparison takes from the first.

use super::fill::Address;
use super::interface::{Contents, Interface, Shape, Stage, Varying};
use super::reflect;
use crate::ir::Module;
use crate::proto;

/// The default gives each module the plain fill.
#[derive(Default)]
pub(crate) struct Inputs {
    uniforms: Vec<Uniform>,
    /// The id and location of each output that the first module never names. A variant may name one in dead code, and
    /// what the output then holds is still undefined.
    unwritten: Vec<(u32, Option<u32>)>,
}

/// A fact, by position: an optimiser may renumber members, but must keep their offsets.
struct Uniform {
    address: Address,
    offset: usize,
    bytes: Vec<u8>,
}

impl Inputs {
    /// Facts that name no scalar of a buffer are left out, as they are when fuzzing.
    pub fn new(first: &Module, facts: &[proto::Fact]) -> Self {
        // A module that cannot be run says so when it is prepared.
        let interfaces = reflect::interfaces(first).unwrap_or_default();
        let uniforms = facts.iter().filter_map(|fact| match &fact.fact {
            Some(proto::fact::Fact::ConstantUniformFact(fact)) => interfaces.iter().find_map(|it| locate(it, fact)),
            _ => None,
        });
        let outputs = || {
            interfaces.iter().flat_map(|interface| match &interface.stage {
                Stage::Fragment { outputs, .. } => &outputs[..],
                Stage::Compute { .. } => &[],
            })
        };
        let unwritten = outputs().filter(|output| !outputs().any(|other| other.id == output.id && other.used));
        Self { uniforms: uniforms.collect(), unwritten: unwritten.map(|it| (it.id, it.slot.location)).collect() }
    }

    pub(super) fn overlay(&self, address: Address, buffer: &mut [u8]) {
        for uniform in self.uniforms.iter().filter(|uniform| uniform.address == address) {
            if let Some(place) = buffer.get_mut(uniform.offset..).and_then(|rest| rest.get_mut(..uniform.bytes.len())) {
                place.copy_from_slice(&uniform.bytes);
            }
        }
    }

    pub(super) fn leaves_unwritten(&self, output: &Varying) -> bool {
        self.unwritten.contains(&(output.id, output.slot.location))
    }
}

fn locate(interface: &Interface, fact: &proto::FactConstantUniform) -> Option<Uniform> {
    let proto::UniformBufferElementDescriptor { descriptor_set: set, binding, index } =
        fact.uniform_buffer_element_descriptor.as_ref()?;
    let descriptor = interface.descriptors.iter().find(|it| (it.set, it.binding) == (*set, *binding))?;
    let Contents::Block(block) = &descriptor.contents else { return None };
    let (element, path) = if descriptor.is_array { index.split_first()? } else { (&0, &index[..]) };
    let (offset, size) = scalar_at(block, path)?;
    let bytes = fact.constant_word.iter().flat_map(|word| word.to_le_bytes()).take(size).collect();
    let address = Address { set: *set, binding: *binding, element: *element };
    (fact.constant_word.len() == size.div_ceil(4)).then_some(Uniform { address, offset, bytes })
}

/// The offset and size of the scalar that `path` leads to.
fn scalar_at(shape: &Shape, path: &[u32]) -> Option<(usize, usize)> {
    match (shape, path) {
        (Shape::Scalar(scalar), []) => Some((0, scalar.size)),
        (_, []) => None,
        (_, [index, rest @ ..]) => {
            let (part, offset) = shape.part(*index)?;
            let (within, size) = scalar_at(&part, rest)?;
            Some((offset.checked_add(within)?, size))
        }
    }
}
