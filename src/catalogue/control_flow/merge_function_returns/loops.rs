//! The loops that returns have to break out of, and what their merge blocks must be like.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::catalogue::control_flow::rules::reachable;
use crate::catalogue::prelude::*;

/// The reachable blocks that return, in layout order.
pub(super) fn returns(module: &Module, func: Func) -> Vec<Block> {
    let exits = module.notable(func).iter().filter(|&&inst| opcodes::is_return(module.op(inst)));
    let mut blocks: Vec<Block> =
        exits.filter_map(|&inst| module.block_of(inst)).filter(|&block| module.is_reachable(block)).collect();
    blocks.sort_unstable_by_key(|&block| module.block_order(block));
    blocks
}

/// The merge block of the innermost loop around `block`.
pub(super) fn loop_merge(module: &Module, block: Block) -> Option<Block> {
    module.merge_block(module.nesting(block).in_loop?)
}

/// A loop with a return inside it, at any depth.
pub(super) struct LeftLoop {
    header: Block,
    pub merge: Block,
    /// The merge block of the loop around this one.
    pub outer_merge: Option<Block>,
    /// The blocks that will break out of it: those that return, and the merge blocks of inner loops.
    sources: Vec<Block>,
}

impl LeftLoop {
    /// The loops around `returns`: the deepest first, and otherwise by the labels of their merge blocks.
    pub(super) fn all(module: &Module, returns: impl Iterator<Item = Block>) -> Vec<LeftLoop> {
        let mut found = BTreeMap::<Id, LeftLoop>::new();
        for mut source in returns {
            while let Some((header, merge)) = module.nesting(source).in_loop.zip(loop_merge(module, source)) {
                let new = || LeftLoop { header, merge, outer_merge: loop_merge(module, merge), sources: Vec::new() };
                let sources = &mut found.entry(module.label(merge)).or_insert_with(new).sources;
                sources.push(source);
                if sources.len() > 1 {
                    break;
                }
                source = merge;
            }
        }
        let mut loops: Vec<LeftLoop> = found.into_values().collect();
        loops.sort_by_cached_key(|left| Reverse(module.enclosing_headers(left.merge).count()));
        loops
    }

    /// Whether the merge block has only phis and an OpBranch, so that passing through it does nothing.
    pub(super) fn has_bare_merge(&self, module: &Module) -> bool {
        module.body(self.merge).all(|inst| matches!(module.op(inst), Op::Phi | Op::Branch))
    }

    pub(super) fn check_shape(&self, module: &Module) -> Result<(), Reject> {
        let label = module.label(self.merge);
        require(self.has_bare_merge(module), Reject::Rule(label, "has code that a return would have to skip"))?;
        require(!module.nesting(self.merge).in_continue, Reject::Rule(label, "is in a continue construct"))
    }

    /// Requires that no value which the new breaks bypass is used after the loop.
    pub(super) fn check_dominance(&self, module: &Module) -> Result<(), Reject> {
        reachable(module, self.merge)?;
        let bypassed = self.sources.iter().map(|&source| module.bypassed(source, self.merge).count()).max();
        let blocks = module.dominators(self.merge).skip(1).take(bypassed.unwrap_or(0));
        let is_after = |block| module.is_reachable(block) && !self.contains(module, block);
        let is_used_after = |&id: &Id| module.uses(id).filter_map(|found| module.use_block(found)).any(is_after);
        let lost = blocks.flat_map(|block| module.results(block)).find(is_used_after);
        lost.map_or(Ok(()), |id| Err(Reject::Rule(id, "would not dominate all its uses")))
    }

    fn contains(&self, module: &Module, block: Block) -> bool {
        module.dominates(self.header, block) && !module.dominates(self.merge, block)
    }

    /// Whether `id` is available at each of the sources, and will be once the other loops have their breaks too.
    pub(super) fn is_available_throughout(&self, module: &Module, id: Id) -> bool {
        let home = module.def_block(id).and_then(|block| module.nesting(block).in_loop);
        module.is_available_at_end(id, self.header)
            && home.is_none_or(|home| module.enclosing_headers(self.header).any(|outer| outer == home))
    }

    pub(super) fn hazard(&self, cx: &Context) -> Result<(), Hazard> {
        let (module, facts) = (cx.module(), cx.facts());
        let is_dead = |block| facts.is_dead(module.label(block));
        let is_revived = is_dead(self.merge) && !self.sources.iter().all(|&source| is_dead(source));
        require(
            !is_revived,
            Hazard::Behaviour(module.label(self.merge), "is dead, and a return would pass through it"),
        )?;
        let compared = module.phis(self.merge).map(|phi| module.result(phi)).find(|&id| facts.is_compared_in_part(id));
        compared
            .map_or(Ok(()), |id| Err(Hazard::Behaviour(id, "has synonyms, and would differ from them during a return")))
    }
}
