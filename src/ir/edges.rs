//! What adding or removing one edge would do to dominance, and keeping phis in step with it.

use smallvec::SmallVec;

use super::{Block, Editor, HandleSet, Id, Inst, Module, NO_OPERANDS, Op, Use, limits};

impl Module {
    /// The block in which a use needs its value: for a phi, the predecessor that goes with the operand.
    pub(crate) fn use_block(&self, found: Use) -> Option<Block> {
        match found.operand {
            Some(index) if self.op(found.inst) == Op::Phi => self.block(self.operand(found.inst, index + 1)),
            _ => self.block_of(found.inst),
        }
    }

    /// The results of the instructions of `block`.
    pub(crate) fn results(&self, block: Block) -> impl Iterator<Item = Id> + Clone {
        self.body(block).map(|inst| self.result(inst)).filter(|id| id.is_some())
    }

    /// The blocks that an edge from `from` to `to` would bypass, so that they dominate `to` no longer; nearest first.
    pub(crate) fn bypassed(&self, from: Block, to: Block) -> impl Iterator<Item = Block> + Clone {
        let is_live = self.is_reachable(from);
        self.dominators(to).skip(1).take_while(move |&block| is_live && !self.dominates(block, from))
    }

    /// A value that would not dominate all its uses if there were an edge from `from` to the reachable block `to`.
    /// Such an edge cannot break the order of blocks, since it only takes dominators away.
    pub(crate) fn value_lost_by_edge(&self, from: Block, to: Block) -> Option<Id> {
        let bypassed: SmallVec<[Block; 8]> = self.bypassed(from, to).collect();
        // What `to` cannot reach without one of these blocks, it cannot reach without a later one either.
        let mut cleared = HandleSet::default();
        bypassed.into_iter().rev().find_map(|home| {
            self.results(home).find(|&id| {
                let mut places = self.uses(id).filter_map(|found| self.use_block(found));
                places.any(|place| self.leads_around(to, home, place, &mut cleared))
            })
        })
    }

    /// Whether a path from `start` reaches `goal` without passing `avoided`, which dominates both.
    fn leads_around(&self, start: Block, avoided: Block, goal: Block, cleared: &mut HandleSet<Block>) -> bool {
        let mut pending = SmallVec::<[Block; 8]>::from_elem(goal, 1);
        while let Some(block) = pending.pop() {
            if self.dominates(start, block) {
                return true;
            }
            if block != avoided && self.is_reachable(block) && cleared.insert(block) {
                pending.extend(self.incoming(block));
            }
        }
        false
    }

    /// Whether every block would keep its dominators without the edge from `from` to `to`.
    pub(crate) fn is_spare_edge(&self, from: Block, to: Block) -> bool {
        let others = self.incoming(to).filter(|&other| other != from && self.is_reachable(other));
        let forward = others.filter(|&other| !self.dominates(to, other));
        let meet = forward.map(Some).reduce(|a, b| self.common_dominator(a?, b?)).flatten();
        !self.is_reachable(from) || meet == self.idom(to)
    }

    /// Whether each block would still be laid out after its dominators if `block`, which ends in an OpBranch, led
    /// nowhere. Unless the edge [is spare](Module::is_spare_edge), this costs a copy of the module.
    pub(crate) fn keeps_order_without_branch(&self, block: Block) -> bool {
        if self.successors(block).all(|to| self.is_spare_edge(block, to)) {
            return true;
        }
        let mut trial = self.clone();
        Editor::new(&mut trial).rewrite(self.terminator(block), Op::Unreachable, NO_OPERANDS);
        let mut blocks = trial.blocks(self.block_func(block));
        blocks.all(|block| trial.idom(block).is_none_or(|idom| trial.block_order(idom) < trial.block_order(block)))
    }

    /// The value that `phi` takes from the predecessor `from`.
    pub(crate) fn phi_value(&self, phi: Inst, from: Block) -> Option<Id> {
        self.phi_pairs(phi).find(|&(_, label)| label == self.label(from)).map(|(value, _)| value)
    }

    /// Whether the phis of `block` can name `more` new predecessors and still fit in an instruction.
    pub(crate) fn phis_have_room(&self, block: Block, more: usize) -> bool {
        self.phis(block).next().is_none_or(|phi| self.operands(phi).len() + 2 * more <= limits::OPERANDS)
    }
}

impl Editor<'_> {
    /// Gives each phi of `block`, in order, one of `values` for the new predecessor `from`.
    pub(crate) fn extend_phis(&mut self, block: Block, from: Id, values: impl IntoIterator<Item = Id>) {
        let phis: SmallVec<[Inst; 8]> = self.phis(block).collect();
        for (phi, value) in phis.into_iter().zip(values) {
            self.push_operands(phi, [value, from]);
        }
    }

    /// Makes the phis of `block` forget the predecessor `from`.
    pub(crate) fn trim_phis(&mut self, block: Block, from: Id) {
        let phis: SmallVec<[Inst; 8]> = self.phis(block).collect();
        for phi in phis {
            let kept: SmallVec<[_; 4]> = self.phi_pairs(phi).filter(|&(_, label)| label != from).collect();
            self.set_operands(phi, kept.into_iter().flat_map(<[Id; 2]>::from));
        }
    }
}
