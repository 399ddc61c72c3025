//! The instructions of the flat form. `to` is always the first register of the result.

use std::num::NonZeroU32;

use smallvec::SmallVec;
use spirv::{GroupOperation, Op};

use crate::arithmetic::{Cause, Floats, Glsl, Kind, Operation};
use crate::ir::Id;

/// The number of a register.
pub(in crate::reference) type Reg = u32;
/// The number of an instruction.
pub(in crate::reference) type Pc = u32;

/// Registers in a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::reference) struct Regs {
    pub first: Reg,
    pub len: u32,
}

impl Regs {
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.first as usize..self.first as usize + self.len as usize
    }

    pub fn iter(self) -> std::ops::Range<Reg> {
        self.first..self.first + self.len
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first < other.first + other.len && other.first < self.first + self.len
    }

    /// The register for one component. A scalar serves for all.
    pub fn lane(self, index: u32) -> Reg {
        self.first + if self.len == 1 { 0 } else { index }
    }
}

#[derive(Clone, Debug)]
pub(in crate::reference) enum Instr {
    Pure(Pure),
    Jump(Pc),
    Branch {
        condition: Reg,
        targets: [Pc; 2],
    },
    Switch(Box<Switch>),
    Call {
        target: Pc,
        nest: u32,
    },
    Return,
    /// Discards the fragment, and ends the invocation.
    Kill,
    Demote,
    IsHelper {
        to: Reg,
    },
    Undefined(&'static str),
    /// What may be undefined behaviour, but need not stop the run.
    Suspect(&'static str),
    Unsupported(Box<str>),
    /// These three check a call that may reach a variable by two names. Each pointer comes with whether it is Aliased.
    Watch(Box<[(Reg, bool)]>),
    Unwatch,
    Touch {
        regs: Regs,
        is_aliased: bool,
        writes: bool,
    },
    Chain(Box<Chain>),
    /// The first index of an OpPtrAccessChain.
    Stride {
        to: Reg,
        from: Reg,
        index: Reg,
        width: u8,
        stride: u32,
    },
    PointerDifference {
        to: Reg,
        a: Reg,
        b: Reg,
        stride: u32,
        width: u8,
    },
    ArrayLength {
        to: Reg,
        pointer: Reg,
        offset: u32,
        stride: u32,
    },
    LoadLocal {
        to: Regs,
        pointer: Reg,
    },
    StoreLocal {
        from: Regs,
        pointer: Reg,
    },
    /// `layout` indexes `Program::layouts`. An access that is not coherent is ordered with no other invocation's.
    /// `root` is the first view of the variable, if that is known.
    Load {
        to: Reg,
        pointer: Reg,
        layout: u32,
        root: Option<NonZeroU32>,
        is_coherent: bool,
    },
    Store {
        from: Reg,
        pointer: Reg,
        layout: u32,
        is_coherent: bool,
    },
    Atomic(Box<Atomic>),
    MemoryBarrier(Classes),
    Image(Box<ImageAccess>),
    /// Waits for the other invocations that run the same dynamic instance. `nest` indexes `Program::nests`.
    Meet {
        meeting: Box<Meeting>,
        nest: u32,
    },
    /// Only in a program that is traced.
    Observe {
        id: Id,
        from: Regs,
        layout: u32,
    },
}

impl Instr {
    /// The result and the operands of a simple operation on two scalars.
    pub fn binary(&mut self) -> Option<(&mut Reg, [Reg; 2])> {
        match self {
            Self::Pure(
                Pure::Integer { to, a, b, .. }
                | Pure::Add { to, a, b, .. }
                | Pure::Subtract { to, a, b, .. }
                | Pure::Multiply { to, a, b, .. },
            ) => Some((to, [*a, *b])),
            _ => None,
        }
    }
}

/// An instruction that needs nothing but the registers.
#[derive(Clone, Debug)]
pub(in crate::reference) enum Pure {
    Move {
        to: Reg,
        from: Reg,
    },
    Copy {
        to: Reg,
        from: Regs,
    },
    Fill {
        to: Regs,
        cause: Cause,
    },
    /// A core operation on one or two integers or booleans. `widths` are the first operand's and the result's.
    Integer {
        op: Op,
        widths: [u8; 2],
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Add {
        floats: Floats,
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Subtract {
        floats: Floats,
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Multiply {
        floats: Floats,
        to: Reg,
        a: Reg,
        b: Reg,
    },
    /// `holds` has a bit for less, equal, greater and unordered, from the lowest.
    Compare {
        floats: Floats,
        holds: u8,
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Square {
        floats: Floats,
        to: Reg,
        a: Reg,
    },
    Scalar {
        to: Reg,
        call: Box<(Operation, [Reg; 4])>,
    },
    Select {
        kind: Kind,
        to: Reg,
        condition: Reg,
        a: Reg,
        b: Reg,
    },
    /// OpSelect on pointers or on a composite as a whole.
    Pick {
        to: Regs,
        condition: Reg,
        a: Reg,
        b: Reg,
    },
    /// Each operand is a first register and the distance to the next.
    Dot {
        floats: Floats,
        len: u8,
        to: Reg,
        a: (Reg, u8),
        b: (Reg, u8),
    },
    Vector(Box<Vector>),
    /// `kind` is `None` for the amount of a shift.
    Relax {
        kind: Option<Kind>,
        is_signed: bool,
        to: Reg,
        from: Reg,
    },
    /// Undefined unless the integer is below `count`.
    CheckIndex {
        index: Reg,
        width: u8,
        count: u32,
    },
}

#[derive(Clone, Debug)]
pub(in crate::reference) struct Vector {
    pub action: VectorAction,
    pub to: Regs,
    pub operands: [Regs; 3],
}

#[derive(Clone, Copy, Debug)]
pub(in crate::reference) enum VectorAction {
    Geometric(Floats, Glsl),
    Recast {
        from: Kind,
        to: Kind,
    },
    Pack(Glsl),
    Unpack(Glsl),
    /// An integer dot product of the first two operands, added to the third.
    SaturatingSum {
        width: u8,
        is_signed: bool,
    },
}

#[derive(Clone, Debug)]
pub(in crate::reference) struct Switch {
    pub selector: Reg,
    pub width: u8,
    /// Sorted by value.
    pub cases: Vec<(u64, Pc)>,
    pub default: Pc,
}

#[derive(Clone, Debug)]
pub(in crate::reference) struct Chain {
    pub to: Reg,
    pub base: Reg,
    /// What the constant indices add, unless they are steps.
    pub offset: u64,
    pub steps: SmallVec<[Step; 2]>,
    /// Where a pointer has a second register: whether the last step ends the chain, so that its array goes there.
    pub keeps_bounds: Option<bool>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::reference) struct Step {
    pub index: Reg,
    pub width: u8,
    /// `None` for a runtime array whose buffer is not known until the program runs.
    pub count: Option<u32>,
    pub stride: u64,
    /// How much of the chain's constant offset comes before it.
    pub start: u64,
}

/// The sorts of memory that a barrier orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::reference) enum Class {
    Buffer,
    Workgroup,
    Image,
}

/// A bit for each [`Class`].
pub(in crate::reference) type Classes = u8;

/// The invocations with which an operation is atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::reference) enum Reach {
    Subgroup,
    Workgroup,
    Device,
}

#[derive(Clone, Debug)]
pub(in crate::reference) struct Atomic {
    /// Increments, decrements and subtractions are additions, and an exchange is a store.
    pub op: Op,
    /// `None` if nothing uses the result.
    pub to: Option<Reg>,
    pub pointer: Reg,
    pub value: Reg,
    pub comparator: Reg,
    pub kind: Kind,
    pub reach: Reach,
    /// What combines the old value with the new one.
    pub combine: Option<Operation>,
}

#[derive(Clone, Debug)]
pub(in crate::reference) enum Meeting {
    Barrier(Classes),
    /// `is_explicit` unless they are for a level of detail.
    Derivatives {
        each: Vec<Derivative>,
        is_explicit: bool,
    },
    Subgroup(Subgroup),
    /// The index of a descriptor, which must be the same for all.
    Uniform(Reg),
}

#[derive(Clone, Copy, Debug)]
pub(in crate::reference) struct Derivative {
    pub floats: Floats,
    pub to: Reg,
    pub from: Reg,
    pub axis: usize,
    pub is_fine: bool,
}

#[derive(Clone, Debug)]
pub(in crate::reference) struct Subgroup {
    pub op: Op,
    pub to: Regs,
    pub value: Regs,
    /// Of a component of the value.
    pub kind: Kind,
    /// The lane, mask or distance, or the size of a cluster.
    pub other: Option<Reg>,
    pub scan: Option<GroupOperation>,
    /// What a reduction combines values with.
    pub combine: Option<Operation>,
}

#[derive(Clone, Debug)]
pub(in crate::reference) struct ImageAccess {
    pub action: ImageAction,
    /// The result, or the texel that is written.
    pub texel: Regs,
    pub kind: Kind,
    pub image: Reg,
    pub coordinate: Regs,
    /// The width of integer coordinates.
    pub width: u8,
    pub lod: Option<Reg>,
    pub bias: Option<Reg>,
    pub least_lod: Option<Reg>,
    pub gradients: Option<[Regs; 2]>,
    /// One offset, or for a gather maybe four.
    pub offset: Option<Regs>,
    pub reference: Option<Reg>,
    pub sample: Option<Reg>,
    pub is_coherent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::reference) enum ImageAction {
    Sample,
    Gather { component: u8 },
    Read,
    Write,
    Pointer,
    Size,
    Levels,
    Samples,
    Lod,
}
