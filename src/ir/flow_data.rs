//! What a module caches about control flow. `cfg.rs` keeps it current.

use smallvec::SmallVec;

use super::Block;

pub(crate) type Blocks = SmallVec<[Block; 4]>;

/// The constructs that contain a block. A header is not inside its own construct, nor is a merge block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Nesting {
    /// The header of the innermost selection, switch or loop.
    pub construct: Option<Block>,
    /// The header of the innermost loop.
    pub in_loop: Option<Block>,
    /// The header of the innermost switch, unless a loop is nearer.
    pub in_switch: Option<Block>,
    /// Whether the block is in the continue construct of `in_loop`.
    pub in_continue: bool,
}

/// What is cached about one block.
#[derive(Clone, Debug, Default)]
pub(super) struct Flow {
    /// Empty for an unreachable block.
    pub interval: std::ops::Range<u128>,
    pub idom: Option<Block>,
    pub nesting: Nesting,
    /// As they were when this was computed.
    pub edges: Edges,
    /// One more than its number within the region that is being computed, and otherwise 0.
    pub mark: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Edges {
    pub successors: Blocks,
    pub role: Role,
}

/// What a block declares as a header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Role {
    pub merge: Option<Block>,
    pub continue_target: Option<Block>,
    pub is_switch: bool,
}

/// The region that is being computed. A module keeps one between edits, empty, for the sake of its buffers.
#[derive(Clone, Default)]
pub(super) struct Region {
    /// In reverse postorder, the root first.
    pub members: Vec<Member>,
    pub rest: Option<Block>,
    /// A path of blocks, each with the number of its edges that a search has followed.
    pub path: Vec<(Block, u32)>,
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub block: Block,
    /// The number of its immediate dominator.
    pub parent: u32,
    /// The predecessor that was taken into account last.
    pub source: u32,
    /// A walk of the dominator tree enters it at tick `enter`, and leaves it `2 * size - 1` ticks later.
    pub size: u32,
    pub enter: u32,
    /// The tick at which that walk enters its next child.
    pub cursor: u32,
}

impl Region {
    pub(super) fn blocks(&self) -> impl Iterator<Item = Block> {
        self.members.iter().map(|member| member.block)
    }
}
