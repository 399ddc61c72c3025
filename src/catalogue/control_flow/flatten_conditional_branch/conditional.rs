//! Recognises a selection whose arms are straight code that can run on every path.

use super::wrapper;
use crate::analysis::convergence::is_convergent;
use crate::analysis::opaque_values::is_image_or_sampler;
use crate::analysis::risky::is_speculatable;
use crate::catalogue::control_flow::rules::{
    phi_for, plain_branch_target, reachable, reconverges_maximally, stays_known_dead, variable_pointer,
};
use crate::catalogue::prelude::*;

pub(super) struct Conditional {
    pub header: Block,
    pub condition: Id,
    /// The blocks that run only if the condition is false, and only if it is true.
    arms: [Vec<Block>; 2],
    /// The first block that both sides reach. It may come before the merge block.
    pub meet: Block,
}

/// The straight run of blocks that starts at `first` within the construct of `header`, and the block after it.
fn run(module: &Module, header: Block, first: Block) -> impl Iterator<Item = Block> {
    std::iter::successors(Some(first), move |&block| {
        let is_inside = module.nesting(block).construct == Some(header);
        plain_branch_target(module, block).ok().filter(|&next| is_inside && !module.dominates(next, block))
    })
}

impl Conditional {
    pub(super) fn new(cx: &Context, header: Block) -> Result<Conditional, Reject> {
        let (module, label) = (cx.module(), cx.module().label(header));
        let branch = module.terminator(header);
        let merge = module.merge_block(header).filter(|_| !module.is_loop_header(header));
        let targets = module.block(module.operand(branch, 1)).zip(module.block(module.operand(branch, 2)));
        let (Op::BranchConditional, Some(merge), Some((yes, no))) = (module.op(branch), merge, targets) else {
            return Err(Reject::NotA(label, "the header of an if"));
        };
        let condition = module.operand(branch, 0);
        require(!cx.is_irrelevant(condition), Reject::Rule(condition, "is irrelevant, so its new uses might differ"))?;
        reachable(module, header)?;

        // A block of an arm is dominated by the arm's first; the block where they meet is not.
        let arm = |first: Block, other: Block| -> Vec<Block> {
            let is_shared =
                first == other || module.incoming(first).any(|from| from != header && module.dominates(other, from));
            let is_own = |&block: &Block| !is_shared && block != merge && module.dominates(first, block);
            run(module, header, first).take_while(is_own).collect()
        };
        let arms = [arm(no, yes), arm(yes, no)];
        let [after_no, after_yes] =
            [(no, &arms[0]), (yes, &arms[1])].map(|(first, arm)| run(module, header, first).nth(arm.len()));
        let meet = after_no.filter(|&meet| {
            after_yes == Some(meet) && (meet == merge || module.nesting(meet).construct == Some(header))
        });
        let meet = meet.ok_or(Reject::Rule(label, "has arms that are not straight"))?;

        let conditional = Conditional { header, condition, arms, meet };
        conditional.check_merge(module, merge)?;
        conditional.blocks().try_for_each(|block| check_arm_block(cx, header, block))?;
        Ok(conditional)
    }

    /// Requires that `merge` can do without its role, and that every phi can be rewritten.
    fn check_merge(&self, module: &Module, merge: Block) -> Result<(), Reject> {
        let (header, label) = (self.header, module.label(merge));
        let is_always_reached = self.meet == merge || module.blocks_within(header, merge).is_some();
        let is_break = |from: Block| {
            from != header && !module.dominates(merge, from) && module.successors(from).any(|to| to != merge)
        };
        let ways_in = module.predecessors(merge).len() - usize::from(self.meet == merge && self.has_arms());
        let needs_role = module.incoming(merge).any(|from| is_break(from) && module.is_structurally_reachable(from))
            || ways_in > 1 && !module.is_loop_header(merge) && reconverges_maximally(module);
        require(is_always_reached && !needs_role, Reject::Rule(label, "is skipped, or is the target of a break"))?;

        let firsts = self.arms.iter().filter_map(|arm| arm.first()).map(|&block| (block, 1));
        for (block, count) in firsts.chain(self.has_arms().then_some((self.meet, 2))) {
            let fits = module.phis(block).all(|phi| module.phi_pairs(phi).count() == count);
            require(fits, Reject::Rule(module.label(block), "has phis with other predecessors"))?;
        }
        Ok(())
    }

    pub(super) fn arm(&self, side: bool) -> &[Block] {
        &self.arms[usize::from(side)]
    }

    /// The block from which a side goes to `meet`.
    pub(super) fn arm_end(&self, side: bool) -> Block {
        self.arm(side).last().copied().unwrap_or(self.header)
    }

    /// False if both targets are the same block.
    pub(super) fn has_arms(&self) -> bool {
        self.blocks().next().is_some()
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.arms.iter().flatten().copied()
    }

    /// The instructions of the arms that need a wrapper.
    pub(super) fn effects(&self, module: &Module) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(|block| wrapper::effects(module, block))
    }

    pub(super) fn hazard(&self, cx: &Context) -> Result<(), Hazard> {
        let module = cx.module();
        for block in self.blocks() {
            stays_known_dead(cx, block)?;
            for inst in module.body(block).filter(|&inst| !matches!(module.op(inst), Op::Branch | Op::Phi)) {
                let id = module.result(inst);
                require(
                    !is_image_or_sampler(module, id),
                    Hazard::Vulkan(id, "is an image or sampler that may be parted from a user"),
                )?;
                if opcodes::is_pure(module.op(inst)) {
                    require(
                        is_speculatable(module, inst),
                        Hazard::Behaviour(id, "is risky, and would run on new paths"),
                    )?;
                    continue;
                }
                variable_pointer(module, id)?;
                require(!module.is_decorated(id), Hazard::Behaviour(id, "has decorations that would pass to a phi"))?;
                require(!is_convergent(module, inst), Hazard::Behaviour(module.label(block), "has convergent code"))?;
            }
        }
        Ok(())
    }
}

fn check_arm_block(cx: &Context, header: Block, block: Block) -> Result<(), Reject> {
    let (module, facts) = (cx.module(), cx.facts());
    let would_revive = facts.is_dead(module.label(block)) && !facts.is_dead(module.label(header));
    require(!would_revive, Reject::Rule(module.label(block), "is dead, and would run"))?;
    if let Some(id) = module.results(block).find(|&id| facts.is_compared_in_part(id)) {
        return Err(Reject::Rule(id, "has synonyms, and may get another value"));
    }
    wrapper::effects(module, block).try_for_each(|inst| {
        wrapper::check_wrappable(module, inst)?;
        if wrapper::has_value(module, inst) { phi_for(module, inst) } else { Ok(()) }
    })
}
