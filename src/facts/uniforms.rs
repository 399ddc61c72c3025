//! Elements of uniform buffers whose values are known.

use super::Refused;
use crate::ir::{Decoration, Id, Module, Op, Section, StorageClass, Type};
use crate::proto;

/// A number in a uniform buffer that has the same value in every run.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Uniform {
    pub descriptor: proto::UniformBufferElementDescriptor,
    /// The buffer's variable.
    pub variable: Id,
    /// The number's type.
    pub ty: Id,
    /// The value, as the operands of an OpConstant.
    pub words: Vec<u32>,
}

impl Uniform {
    pub(super) fn read(m: &Module, fact: &proto::FactConstantUniform) -> Result<Uniform, Refused> {
        let descriptor = fact.uniform_buffer_element_descriptor.clone().unwrap_or_default();
        let (variable, pointee) = find_buffer(m, descriptor.descriptor_set, descriptor.binding)?;
        let path = &descriptor.index;
        let ty = m.walk_type(pointee, path).ok_or_else(|| Refused::NoSuchElement(variable.0, path.clone()))?;
        let needed = match m.ty(ty) {
            Type::Int { width, .. } | Type::Float { width: width @ (32 | 64) } => width.div_ceil(32) as usize,
            _ => return Err(Refused::NotANumber(variable.0, path.clone())),
        };
        let words = fact.constant_word.clone();
        if words.len() != needed {
            return Err(Refused::WordCount { found: words.len(), needed });
        }
        let finite = match (m.ty(ty), &words[..]) {
            (Type::Float { .. }, &[bits]) => f32::from_bits(bits).is_finite(),
            (Type::Float { .. }, &[low, high]) => f64::from_bits(u64::from(high) << 32 | u64::from(low)).is_finite(),
            _ => true,
        };
        finite.then_some(Uniform { descriptor, variable, ty, words }).ok_or(Refused::NotFinite)
    }

    /// The first constant with the same type and value, relevant or not.
    pub(crate) fn constant(&self, m: &Module) -> Option<Id> {
        m.declared(Op::Constant, self.ty, &self.words).next()
    }
}

/// The one Uniform variable with this set and binding, and the type that it points to.
fn find_buffer(m: &Module, set: u32, binding: u32) -> Result<(Id, Id), Refused> {
    let variables = m.section(Section::Globals).filter(|&inst| m.op(inst) == Op::Variable).map(|inst| m.result(inst));
    let mut buffers = variables.filter_map(|id| {
        let (class, pointee) = m.pointer(id)?;
        let found = class == StorageClass::Uniform
            && m.decoration(id, Decoration::DescriptorSet) == Some(&[set])
            && m.decoration(id, Decoration::Binding) == Some(&[binding]);
        found.then_some((id, pointee))
    });
    let buffer = buffers.next().ok_or(Refused::NoUniform { set, binding })?;
    buffers.next().map_or(Ok(buffer), |_| Err(Refused::AliasedUniform { set, binding }))
}
