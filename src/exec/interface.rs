//! What an entry point exchanges with the outside, in a form that no longer refers to the module.

use spirv::{Dim, ImageFormat};

use super::job::DescriptorKind;

pub(super) struct Interface {
    pub name: String,
    pub stage: Stage,
    /// Every variable that has a binding, used or not.
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Option<Shape>,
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

#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    pub location: Option<u32>,
    pub component: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Number {
    Float,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy)]
pub(super) struct Scalar {
    pub number: Number,
    /// In bytes.
    pub size: usize,
}

/// A type with its layout. Strides and offsets are in bytes, and zero where the type has no explicit layout.
#[derive(Clone)]
pub(super) enum Shape {
    Scalar(Scalar),
    /// The stride is the scalar's size, except in a row-major matrix.
    Vector {
        scalar: Scalar,
        count: u32,
        stride: usize,
    },
    Matrix {
        column: Box<Shape>,
        count: u32,
        stride: usize,
    },
    Array {
        element: Box<Shape>,
        count: u32,
        stride: usize,
    },
    Struct(Vec<Member>),
}

#[derive(Clone)]
pub(super) struct Member {
    pub shape: Shape,
    pub offset: usize,
    pub slot: Slot,
}

impl Shape {
    /// Part `index` of a composite, and its offset.
    pub fn part(&self, index: u32) -> Option<(std::borrow::Cow<'_, Shape>, usize)> {
        use std::borrow::Cow;
        let nth = |count: &u32, stride: &usize| (index < *count).then(|| stride.saturating_mul(index as usize));
        match self {
            Self::Scalar(_) => None,
            Self::Vector { scalar, count, stride } => Some((Cow::Owned(Self::Scalar(*scalar)), nth(count, stride)?)),
            Self::Matrix { column: part, count, stride } | Self::Array { element: part, count, stride } => {
                Some((Cow::Borrowed(part), nth(count, stride)?))
            }
            Self::Struct(members) => members.get(index as usize).map(|it| (Cow::Borrowed(&it.shape), it.offset)),
        }
    }

    /// One past the last byte.
    pub fn size(&self) -> usize {
        let end = |index: u32| self.part(index).map_or(0, |(part, offset)| offset.saturating_add(part.size()));
        match self {
            Self::Scalar(scalar) => scalar.size,
            Self::Vector { count, .. } | Self::Matrix { count, .. } | Self::Array { count, .. } => {
                end(count.saturating_sub(1))
            }
            Self::Struct(members) => (0..members.len() as u32).map(end).max().unwrap_or(0),
        }
    }

    /// The number of scalars, which bounds the work of filling it.
    pub fn scalars(&self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Vector { count, .. } => *count as usize,
            Self::Matrix { column: part, count, .. } | Self::Array { element: part, count, .. } => {
                part.scalars().max(1).saturating_mul(*count as usize)
            }
            Self::Struct(members) => members.iter().fold(0, |sum, member| sum.saturating_add(member.shape.scalars())),
        }
    }

    pub fn for_each_scalar(&self, offset: usize, visit: &mut impl FnMut(usize, Scalar)) {
        if let Self::Scalar(scalar) = self {
            visit(offset, *scalar);
        }
        for (part, at) in (0..).map_while(|index| self.part(index)) {
            part.for_each_scalar(offset + at, visit);
        }
    }
}
