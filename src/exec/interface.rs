//! What an entry point exchanges with the outside, in a form that no longer refers to the module.

use spirv::{Dim, ImageFormat};

use super::job::{DescriptorKind, SpecConstant};
use super::shape::{Number, Shape, Slot};

pub(super) struct Interface {
    pub name: String,
    pub stage: Stage,
    /// Every variable that has a binding, used or not.
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Option<Shape>,
    pub spec_constants: Vec<SpecConstant>,
}

pub(super) enum Stage {
    Compute { workgroup_size: [u32; 3] },
    Fragment { inputs: Vec<Varying>, outputs: Vec<Varying>, writes_depth: bool },
}

pub(super) struct Descriptor {
    pub set: u32,
    pub binding: u32,
    /// The entry point, or a function that it calls, names the variable.
    pub used: bool,
    /// It takes part in a depth comparison.
    pub compares: bool,
    pub is_array: bool,
    pub count: u32,
    pub kind: DescriptorKind,
    pub contents: Contents,
}

pub(super) enum Contents {
    Block(Shape),
    Image(ImageType),
    Sampler,
}

#[derive(Clone, Copy)]
pub(super) struct ImageType {
    pub texel: Number,
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    pub format: ImageFormat,
}

/// A stage input or output that is not built in.
pub(super) struct Varying {
    /// The variable's id, by which a variant's output is known to be its input's.
    pub id: u32,
    pub used: bool,
    pub slot: Slot,
    pub shape: Shape,
}
