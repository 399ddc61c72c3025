//! A program as it is built: the blocks and instructions of SPIR-V, with values in place of ids.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;
use spirv::{BuiltIn, Decoration, StorageClass};

use super::cells::Column;
use super::types::{Ty, Types};
use crate::arithmetic::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Value(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct BlockId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FunctionId(pub u32);

pub(super) type Values = SmallVec<[Value; 4]>;
pub(super) type Columns = SmallVec<[Column; 4]>;
pub(super) type Literals = SmallVec<[u32; 4]>;

pub(super) struct Definition {
    /// For a pointer, the type that it points to.
    pub ty: Ty,
    pub pointer: Option<Pointer>,
    pub origin: Origin,
    /// One for each leaf, or for a pointer that varies one that holds addresses. An instruction that only rearranges the parts of
    /// its operands shares their columns.
    pub columns: Columns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pointer {
    pub class: StorageClass,
    pub memory: Memory,
    /// Where it points, if that is the same in every row.
    pub column: Option<Column>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Memory {
    Variable,
    ReadOnlyBuffer,
    /// What it holds at the end is part of the result.
    WritableBuffer,
}

pub(super) enum Origin {
    Instruction,
    Parameter {
        is_aliased: bool,
    },
    Variable(Variable),
    Scalar(u64),
    /// Of constants, or of specialization constants.
    Composite {
        parts: Values,
        is_specialized: bool,
    },
    Null,
    Undef,
    Spec {
        id: u32,
        default: u64,
    },
    SpecOperation(Box<Node>),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Variable {
    pub initializer: Option<Value>,
    pub binding: Option<u32>,
    pub built_in: Option<BuiltIn>,
    pub location: Option<u32>,
    pub is_aliased: bool,
}

/// An instruction that neither is a phi nor ends a block.
pub(super) struct Node {
    pub operator: Operator,
    pub result: Option<Value>,
    pub operands: Values,
    /// They follow the operands, but in a subgroup operation the scope.
    pub literals: Literals,
    pub decoration: Option<Decoration>,
    pub action: Action,
    /// Its result may be a range, since nothing but its own chain uses it.
    pub may_round: bool,
    pub is_repaired: bool,
}

/// What following the values needs beyond the instruction itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Compute,
    /// The result's columns are right as they are.
    Nothing,
    /// An access chain whose first `skipped` indices only reach the invocation's own `ty`, which starts at `column`.
    Own {
        column: Column,
        ty: Ty,
        skipped: usize,
    },
    /// An access chain into an array with an element for each invocation of a workgroup of that size.
    Shared {
        column: Column,
        size: usize,
    },
    Call(FunctionId),
}

impl Node {
    pub fn new(operator: impl Into<Operator>, operands: &[Value]) -> Node {
        Node {
            operator: operator.into(),
            result: None,
            operands: Values::from_slice(operands),
            literals: Literals::new(),
            decoration: None,
            action: Action::Compute,
            may_round: false,
            is_repaired: false,
        }
    }

    pub fn with_literals(self, literals: &[u32]) -> Node {
        Node { literals: Literals::from_slice(literals), ..self }
    }

    pub fn with_action(self, action: Action) -> Node {
        Node { action, ..self }
    }
}

pub(super) struct Phi {
    pub result: Value,
    pub sources: SmallVec<[(BlockId, Value); 2]>,
}

/// The merge instruction of a header. `control` is its mask and that mask's parameters.
pub(super) enum Header {
    Selection { merge: BlockId, control: u32 },
    Loop { merge: BlockId, latch: BlockId, control: Literals },
}

#[derive(Clone, Default)]
pub(super) enum Exit {
    Branch(BlockId),
    Conditional {
        condition: Value,
        targets: [BlockId; 2],
        weights: Option<[u32; 2]>,
    },
    Switch {
        selector: Value,
        default: BlockId,
        cases: Vec<(u64, BlockId)>,
    },
    Return(Option<Value>),
    Discard,
    #[default]
    Unreachable,
}

impl Exit {
    /// Each once.
    pub fn targets(&self) -> SmallVec<[BlockId; 4]> {
        let mut targets = SmallVec::new();
        let mut add = |target| {
            if !targets.contains(&target) {
                targets.push(target);
            }
        };
        match self {
            Exit::Branch(target) => add(*target),
            Exit::Conditional { targets, .. } => targets.iter().copied().for_each(add),
            Exit::Switch { default, cases, .. } => cases.iter().map(|case| case.1).chain([*default]).for_each(add),
            Exit::Return(_) | Exit::Discard | Exit::Unreachable => {}
        }
        targets
    }
}

#[derive(Default)]
pub(super) struct Block {
    /// Its place in its function, once it has begun.
    pub position: Option<usize>,
    pub phis: Vec<Phi>,
    pub nodes: Vec<Node>,
    pub header: Option<Header>,
    pub exit: Exit,
}

#[derive(Default)]
pub(super) struct Function {
    pub parameters: Values,
    /// No instruction defines it: it has the type, and holds what each row returns.
    pub result: Option<Value>,
    pub variables: Vec<Value>,
    /// A block comes after its dominators, and a merge block after its construct.
    pub blocks: Vec<BlockId>,
    pub control: u32,
}

/// The first function is the entry point.
#[derive(Default)]
pub(super) struct Code {
    pub types: Types,
    pub values: Vec<Definition>,
    pub blocks: Vec<Block>,
    pub functions: Vec<Function>,
}

impl Code {
    pub const MAIN: FunctionId = FunctionId(0);

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(function);
        FunctionId(self.functions.len() as u32 - 1)
    }

    /// Whether it is a constant that cannot be specialized.
    pub fn is_plain_constant(&self, value: Value) -> bool {
        matches!(self[value].origin, Origin::Scalar(_) | Origin::Null | Origin::Composite { is_specialized: false, .. })
    }

    pub fn is_constant(&self, value: Value) -> bool {
        let origin = &self[value].origin;
        !matches!(origin, Origin::Instruction | Origin::Parameter { .. } | Origin::Variable(_) | Origin::Undef)
    }
}

macro_rules! index {
    ($($handle:ty => $field:ident: $item:ty),*) => {$(
        impl Index<$handle> for Code {
            type Output = $item;

            fn index(&self, handle: $handle) -> &$item {
                &self.$field[handle.0 as usize]
            }
        }

        impl IndexMut<$handle> for Code {
            fn index_mut(&mut self, handle: $handle) -> &mut $item {
                &mut self.$field[handle.0 as usize]
            }
        }
    )*};
}

index!(Value => values: Definition, BlockId => blocks: Block, FunctionId => functions: Function);
