//! What a type is and holds.

use super::{Id, Op, StorageClass};

/// What a type declaration says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type<'a> {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    /// An IEEE float. Other encodings are [`Type::Other`].
    Float {
        width: u32,
    },
    Vector {
        component: Id,
        count: u32,
    },
    Matrix {
        column: Id,
        count: u32,
    },
    /// `length` is `None` if specialization can change it or it exceeds 32 bits.
    Array {
        element: Id,
        length: Option<u32>,
    },
    RuntimeArray {
        element: Id,
    },
    Struct {
        members: &'a [u32],
    },
    Pointer {
        class: StorageClass,
        pointee: Id,
    },
    Function {
        returns: Id,
        parameters: &'a [u32],
    },
    /// Images, samplers and every other type.
    Other(Op),
    /// The id is not a type.
    Absent,
}

bitflags::bitflags! {
    /// What makes a type, or anything nested in it, more than plain data.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Holds: u8 {
        /// An image, a sampler, void, or any other type that is neither data nor a pointer.
        const OPAQUE = 1;
        const POINTER = 1 << 1;
        const RUNTIME_ARRAY = 1 << 2;
        /// An array whose length specialization can change.
        const UNKNOWN_LENGTH = 1 << 3;
        /// A Block or BufferBlock struct.
        const BLOCK = 1 << 4;
        /// An offset, a stride or a matrix order.
        const LAYOUT = 1 << 5;
        const BUILT_IN = 1 << 6;
        /// An 8- or 16-bit number that the module may store but not compute with.
        const STORAGE_ONLY = 1 << 7;
    }
}

/// Worked out once, when a type is declared, so that no query walks nested types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Summary {
    /// A struct's members and a function's parameters are left out.
    pub ty: Type<'static>,
    pub holds: Holds,
    /// 0 if the id is not a type.
    pub depth: u16,
    pub scalars: u32,
    /// 0 unless it is a composite of known size.
    pub elements: u32,
}

impl Summary {
    pub(super) const ABSENT: Summary =
        Summary { ty: Type::Absent, holds: Holds::OPAQUE, depth: 0, scalars: 0, elements: 0 };
}
