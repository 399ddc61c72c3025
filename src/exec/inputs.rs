//! What every module of a comparison takes from the first.

use super::constants::Constants;
use super::data::Data;
use super::entry::Entry;
use super::fill::Address;
use super::interface::{Contents, Interface, Varying};
use super::shape::Shape;
use crate::ir::Module;
use crate::proto;

/// The default gives each module the plain fill.
#[derive(Clone, Default)]
pub(crate) struct Inputs {
    data: Data,
    uniforms: Vec<Uniform>,
    /// The id and location of each output that the first module never names. A variant may name one in dead code, and
    /// what the output then holds is still undefined.
    unwritten: Vec<(u32, Option<u32>)>,
}

/// A fact, by position: an optimiser may renumber members, but must keep their offsets.
#[derive(Clone)]
struct Uniform {
    address: Address,
    offset: usize,
    bytes: Vec<u8>,
}

impl From<Data> for Inputs {
    fn from(data: Data) -> Self {
        Self { data, ..Self::default() }
    }
}

impl Inputs {
    /// Facts that name no scalar of a buffer are left out, as they are when fuzzing.
    pub fn new(first: &Module, facts: &[proto::Fact], data: Data) -> Self {
        let constants = Constants::new(first, data.spec_constants.clone());
        // A module that cannot be run says so when it is prepared.
        let interfaces: Vec<_> = Entry::all(&constants).filter(Entry::can_run).flat_map(|it| it.interface()).collect();
        let uniforms = facts.iter().filter_map(|fact| match &fact.fact {
            Some(proto::fact::Fact::ConstantUniformFact(fact)) => interfaces.iter().find_map(|it| locate(it, fact)),
            _ => None,
        });
        let outputs = || interfaces.iter().flat_map(|interface| &interface.outputs);
        let unwritten = outputs().filter(|output| !outputs().any(|other| other.id == output.id && other.used));
        Self { data, uniforms: uniforms.collect(), unwritten: unwritten.map(|it| (it.id, it.slot.location)).collect() }
    }

    pub fn data(&self) -> &Data {
        &self.data
    }

    pub fn constants<'module>(&self, module: &'module Module) -> Constants<'module> {
        Constants::new(module, self.data.spec_constants.clone())
    }

    /// Names a place where the given words deny a fact. Variants rely on the facts, so they would differ.
    pub fn contradiction(&self) -> Option<String> {
        let is_denied = |uniform: &&Uniform| {
            let given = self.words(uniform.address).unwrap_or_default().iter().flat_map(|word| word.to_le_bytes());
            given.skip(uniform.offset).zip(&uniform.bytes).any(|(given, stated)| given != *stated)
        };
        let Uniform { address, offset, .. } = self.uniforms.iter().find(is_denied)?;
        Some(format!("set {}, binding {}, word {}", address.set, address.binding, offset / 4))
    }

    /// The words that were given for a buffer, or for the push constants.
    pub(super) fn words(&self, address: Address) -> Option<&[u32]> {
        if address == Address::PUSH_CONSTANTS {
            return Some(&self.data.push_constants[..]).filter(|words| !words.is_empty());
        }
        let is_it = |set, binding, element| Address { set, binding, element } == address;
        self.data.buffers.iter().find(|it| is_it(it.set, it.binding, it.element)).map(|it| &it.words[..])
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
