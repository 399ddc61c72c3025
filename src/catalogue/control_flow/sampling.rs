//! How passes choose regions and make room at their ends.

use super::split_before;
use crate::catalogue::prelude::*;

/// The most blocks and constructs that a region spans, counted at its own level.
const MAX_SPAN: usize = 6;
/// How many blocks of the layout a pass looks at for the end of a region.
const MAX_BLOCKS: usize = 96;

/// A block that `wanted` accepts, and that all paths from `entry` soon reach within its construct. It may be `entry`.
pub(super) fn pick_exit(fuzz: &Fuzzer, entry: Block, wanted: impl Fn(Block) -> bool) -> Option<Block> {
    let module = fuzz.module();
    let horizon = std::iter::successors(Some(entry), |&block| module.next_block(block)).take(MAX_BLOCKS).last()?;
    let is_near = |&block: &Block| module.block_order(block) <= module.block_order(horizon);
    let span = module.spine(entry).take(1 + fuzz.random.below(MAX_SPAN)).take_while(is_near);
    let candidates: Vec<Block> = span.filter(|&block| wanted(block)).collect();
    candidates.into_iter().rev().find(|&exit| module.blocks_within(entry, exit).is_some())
}

/// Splits `block` after its phis or variables, and returns the new block, which has all its other code.
pub(super) fn split_at_start(fuzz: &mut Fuzzer, block: Block) -> Option<Block> {
    let module = fuzz.module();
    // Debug information that opens a block stays where it is.
    let first =
        module.body(block).find(|&inst| !module.is_non_semantic(inst) && module.can_insert_before(Op::Branch, inst))?;
    split_before(fuzz, first)
}
