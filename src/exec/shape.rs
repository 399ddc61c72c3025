//! A type with its layout, in a form that no longer refers to a module.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Slot {
    pub location: Option<u32>,
    pub component: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Number {
    Float,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Scalar {
    pub number: Number,
    /// In bytes.
    pub size: usize,
}

/// A type with its layout. Strides and offsets are in bytes, and zero where the type has no explicit layout.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Shape {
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
        /// The type has no length, and `count` is the runner's choice.
        is_runtime: bool,
    },
    Struct(Vec<Member>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Member {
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
            Self::Matrix { column: part, count, stride } | Self::Array { element: part, count, stride, .. } => {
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

    /// The scalar that holds the byte at `offset`, and where it starts. A runtime array has no end here.
    pub fn scalar_at(&self, offset: usize) -> Option<(usize, Scalar)> {
        let within = |part: &Shape, start: usize| {
            part.scalar_at(offset.checked_sub(start)?).map(|(inner, scalar)| (start + inner, scalar))
        };
        match self {
            Self::Scalar(scalar) => (offset < scalar.size).then_some((0, *scalar)),
            Self::Array { element, count, stride, is_runtime } => {
                let index = offset.checked_div(*stride).filter(|index| *is_runtime || *index < *count as usize)?;
                within(element, index * stride)
            }
            _ => (0..).map_while(|index| self.part(index)).find_map(|(part, start)| within(&part, start)),
        }
    }

    /// The size without the elements of a runtime array.
    pub fn fixed_size(&self) -> usize {
        match self {
            Self::Array { is_runtime: true, .. } => 0,
            Self::Struct(members) => {
                members.iter().map(|it| it.offset.saturating_add(it.shape.fixed_size())).max().unwrap_or(0)
            }
            _ => self.size(),
        }
    }

    /// The scalars of a stage input or output at `slot`, in the order of the type.
    pub fn placed_scalars(&self, slot: Slot) -> Vec<PlacedScalar> {
        let mut placer = Placer::default();
        placer.place(self, slot, &[]);
        placer.placed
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

/// One scalar of a stage input or output.
pub(crate) struct PlacedScalar {
    pub scalar: Scalar,
    /// The indices that lead to it from the variable.
    pub path: Vec<u32>,
    pub location: u32,
    pub component: u32,
    /// What the location and the component would be if no scalar were wider than 32 bits.
    pub row: u32,
    pub lane: u32,
}

/// Assigns locations as Vulkan's "Location and Component Assignment" does.
#[derive(Default)]
struct Placer {
    location: u32,
    row: u32,
    placed: Vec<PlacedScalar>,
}

impl Placer {
    fn place(&mut self, shape: &Shape, slot: Slot, path: &[u32]) {
        if let Some(location) = slot.location {
            (self.location, self.row) = (location, location);
        }
        let below = |index: u32| [path, &[index]].concat();
        let (scalar, paths) = match shape {
            Shape::Scalar(scalar) => (*scalar, vec![path.to_vec()]),
            Shape::Vector { scalar, count, .. } => (*scalar, (0..*count).map(below).collect()),
            Shape::Matrix { column: part, count, .. } | Shape::Array { element: part, count, .. } => {
                return (0..*count).for_each(|index| self.place(part, Slot { location: None, ..slot }, &below(index)));
            }
            Shape::Struct(members) => {
                return (0..).zip(members).for_each(|(index, it)| self.place(&it.shape, it.slot, &below(index)));
            }
        };
        let (first, width) = (slot.component.min(3), scalar.size.div_ceil(4) as u32);
        let end = first + width * paths.len() as u32;
        for (lane, path) in (0..).zip(paths) {
            let component = first + width * lane;
            let (location, component) = (self.location.saturating_add(component / 4), component % 4);
            self.placed.push(PlacedScalar { scalar, path, location, component, row: self.row, lane: first + lane });
        }
        self.location = self.location.saturating_add(end.div_ceil(4));
        self.row = self.row.saturating_add(1);
    }
}
