//! The types of a program under construction.

use crate::arithmetic::{Format, Kind, integer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

/// A scalar, or with a count above one a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Basic {
    pub class: Class,
    pub width: u8,
    pub count: u8,
}

impl Basic {
    pub const BOOL: Basic = Basic { class: Class::Bool, width: 1, count: 1 };
    pub const INT: Basic = Basic { class: Class::Signed, width: 32, count: 1 };
    pub const UINT: Basic = Basic { class: Class::Unsigned, width: 32, count: 1 };
    pub const FLOAT: Basic = Basic { class: Class::Float, width: 32, count: 1 };

    pub fn with_class(self, class: Class) -> Basic {
        Basic { class, ..self }
    }

    pub fn with_width(self, width: u8) -> Basic {
        Basic { width, ..self }
    }

    pub fn with_count(self, count: u8) -> Basic {
        Basic { count, ..self }
    }

    pub fn scalar(self) -> Basic {
        self.with_count(1)
    }

    /// The result of comparing two of these.
    pub fn booleans(self) -> Basic {
        Basic::BOOL.with_count(self.count)
    }

    pub fn is_integer(self) -> bool {
        matches!(self.class, Class::Signed | Class::Unsigned)
    }

    pub fn is_float(self) -> bool {
        self.class == Class::Float
    }

    pub fn bits(self) -> u32 {
        self.width.into()
    }

    /// All ones.
    pub fn mask(self) -> u64 {
        integer::mask(self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.width - 1)
    }

    pub fn format(self) -> Format {
        Format::of_width(self.bits()).unwrap_or(Format::Single)
    }

    pub fn kind(self) -> Kind {
        match self.class {
            Class::Bool => Kind::Bool,
            Class::Signed | Class::Unsigned => Kind::Int(self.width),
            Class::Float => Kind::Float(self.format()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Ty {
    Basic(Basic),
    /// The type of a column, and how many there are.
    Matrix(Basic, u8),
    /// An array or a struct, by its place in [`Types`].
    Aggregate(u32),
}

impl Ty {
    pub fn basic(self) -> Option<Basic> {
        if let Ty::Basic(basic) = self { Some(basic) } else { None }
    }
}

impl From<Basic> for Ty {
    fn from(basic: Basic) -> Ty {
        Ty::Basic(basic)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Aggregate {
    /// One without a length is a runtime array, and one with a stride belongs in a buffer.
    Array {
        element: Ty,
        length: Option<u32>,
        stride: Option<u32>,
    },
    Struct(Vec<Member>),
    /// What a buffer variable holds.
    Block {
        members: Vec<Member>,
        is_read_only: bool,
        is_buffer_block: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Member {
    pub ty: Ty,
    /// Only in a buffer.
    pub offset: Option<u32>,
    /// Only in a buffer, for a matrix or an array of them.
    pub matrix: Option<MatrixLayout>,
}

impl From<Ty> for Member {
    fn from(ty: Ty) -> Member {
        Member { ty, offset: None, matrix: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct MatrixLayout {
    pub stride: u32,
    pub is_row_major: bool,
}

/// A type is treated as the row of its scalars, its *leaves*.
#[derive(Default)]
pub(super) struct Types {
    /// Each with its number of leaves.
    aggregates: Vec<(Aggregate, usize)>,
}

impl Types {
    pub fn add(&mut self, aggregate: Aggregate) -> Ty {
        let leaves = match &aggregate {
            Aggregate::Array { element, length, .. } => self.leaves(*element) * length.unwrap_or(0) as usize,
            Aggregate::Struct(members) | Aggregate::Block { members, .. } => {
                members.iter().map(|member| self.leaves(member.ty)).sum()
            }
        };
        self.aggregates.push((aggregate, leaves));
        Ty::Aggregate(self.aggregates.len() as u32 - 1)
    }

    /// As `add`, but an equal type is used again.
    pub fn intern(&mut self, aggregate: Aggregate) -> Ty {
        let known = self.aggregates.iter().position(|(other, _)| *other == aggregate);
        known.map_or_else(|| self.add(aggregate), |index| Ty::Aggregate(index as u32))
    }

    pub fn aggregate(&self, index: u32) -> &Aggregate {
        &self.aggregates[index as usize].0
    }

    pub fn leaves(&self, ty: Ty) -> usize {
        match ty {
            Ty::Basic(basic) => basic.count.into(),
            Ty::Matrix(column, count) => (column.count * count).into(),
            Ty::Aggregate(index) => self.aggregates[index as usize].1,
        }
    }

    /// How many components, columns, elements or members it has. A scalar has none.
    pub fn parts(&self, ty: Ty) -> u32 {
        match ty {
            Ty::Basic(Basic { count: 1, .. }) => 0,
            Ty::Basic(Basic { count, .. }) | Ty::Matrix(_, count) => count.into(),
            Ty::Aggregate(index) => match self.aggregate(index) {
                Aggregate::Array { length, .. } => length.unwrap_or(0),
                Aggregate::Struct(members) | Aggregate::Block { members, .. } => members.len() as u32,
            },
        }
    }

    /// The type of a part, and the number of leaves before it.
    pub fn part(&self, ty: Ty, index: u32) -> (Ty, usize) {
        let repeated = |part: Ty| (part, self.leaves(part) * index as usize);
        match ty {
            Ty::Basic(basic) => repeated(basic.scalar().into()),
            Ty::Matrix(column, _) => repeated(column.into()),
            Ty::Aggregate(aggregate) => match self.aggregate(aggregate) {
                Aggregate::Array { element, .. } => repeated(*element),
                Aggregate::Struct(members) | Aggregate::Block { members, .. } => {
                    let (before, rest) = members.split_at(index as usize);
                    (rest[0].ty, before.iter().map(|member| self.leaves(member.ty)).sum())
                }
            },
        }
    }

    /// As `part`, for several levels.
    pub fn follow(&self, ty: Ty, path: &[u32]) -> (Ty, usize) {
        path.iter().fold((ty, 0), |(ty, before), &index| {
            let (part, offset) = self.part(ty, index);
            (part, before + offset)
        })
    }

    /// Whether `part` is `ty` or lies somewhere within it.
    pub fn holds(&self, ty: Ty, part: Ty) -> bool {
        ty == part || (0..self.parts(ty)).any(|index| self.holds(self.part(ty, index).0, part))
    }

    pub fn is_struct(&self, ty: Ty) -> bool {
        matches!(ty, Ty::Aggregate(index) if !matches!(self.aggregate(index), Aggregate::Array { .. }))
    }

    pub fn for_each_leaf(&self, ty: Ty, visit: &mut impl FnMut(Basic)) {
        match ty {
            Ty::Basic(basic) | Ty::Matrix(basic, _) => (0..self.leaves(ty)).for_each(|_| visit(basic.scalar())),
            Ty::Aggregate(_) => (0..self.parts(ty)).for_each(|index| self.for_each_leaf(self.part(ty, index).0, visit)),
        }
    }

    pub fn any_leaf(&self, ty: Ty, test: impl Fn(Basic) -> bool) -> bool {
        let mut found = false;
        self.for_each_leaf(ty, &mut |leaf| found |= test(leaf));
        found
    }

    /// Whether it has offsets or a stride, which variables outside buffers may not.
    pub fn is_laid_out(&self, ty: Ty) -> bool {
        let Ty::Aggregate(index) = ty else { return false };
        match self.aggregate(index) {
            Aggregate::Array { stride, .. } => stride.is_some(),
            Aggregate::Struct(members) | Aggregate::Block { members, .. } => members[0].offset.is_some(),
        }
    }

    /// The same type without a layout.
    pub fn plain(&mut self, ty: Ty) -> Ty {
        let Ty::Aggregate(index) = ty else { return ty };
        let aggregate = match self.aggregate(index).clone() {
            Aggregate::Array { element, length, .. } => {
                Aggregate::Array { element: self.plain(element), length, stride: None }
            }
            Aggregate::Struct(members) | Aggregate::Block { members, .. } => {
                Aggregate::Struct(members.iter().map(|member| self.plain(member.ty).into()).collect())
            }
        };
        self.intern(aggregate)
    }
}
