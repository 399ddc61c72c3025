//! Blocks and the edges between them. These answers come from the instructions, so they hold in mid-edit too.

use super::grammar::Word;
use super::module::Place;
use super::{Block, Blocks, Func, Id, Inst, Module, Op, opcodes};

impl Module {
    /// The block with this label.
    pub(crate) fn block(&self, label: Id) -> Option<Block> {
        self.ids.get(label).block
    }

    /// The block that holds `inst`, or that it labels.
    pub(crate) fn block_of(&self, inst: Inst) -> Option<Block> {
        match self.place(inst)? {
            Place::Block(block) => Some(block),
            _ => None,
        }
    }

    /// The block in which `id` is defined, or that it labels.
    pub(crate) fn def_block(&self, id: Id) -> Option<Block> {
        self.block_of(self.def(id)?)
    }

    pub(crate) fn label_inst(&self, block: Block) -> Inst {
        self.blocks[block.index()].label
    }

    pub(crate) fn label(&self, block: Block) -> Id {
        self.result(self.label_inst(block))
    }

    /// False once the block has been removed.
    pub(crate) fn contains_block(&self, block: Block) -> bool {
        self.blocks.list_of(block.0).is_some()
    }

    pub(crate) fn block_func(&self, block: Block) -> Func {
        self.blocks.owner_of(block.0).expect("a block in use is in a function")
    }

    pub(crate) fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks.next(block.0).map(Block)
    }

    pub(crate) fn prev_block(&self, block: Block) -> Option<Block> {
        self.blocks.prev(block.0).map(Block)
    }

    /// Sorts the blocks of one function into layout order.
    pub(crate) fn block_order(&self, block: Block) -> u64 {
        self.blocks.key(block.0)
    }

    /// The instructions after the label, terminator included.
    pub(crate) fn body(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.list(self.blocks[block.index()].body)
    }

    /// The instruction after the label.
    pub(crate) fn first_inst(&self, block: Block) -> Inst {
        self.body(block).next().expect("a block has a terminator")
    }

    fn last_inst(&self, block: Block) -> Option<Inst> {
        self.insts.last(self.blocks[block.index()].body).map(Inst)
    }

    pub(crate) fn terminator(&self, block: Block) -> Inst {
        self.last_inst(block).expect("a block has a terminator")
    }

    pub(crate) fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.body(block).take_while(|&inst| self.op(inst) == Op::Phi)
    }

    /// A phi's pairs of value and predecessor label.
    pub(crate) fn phi_pairs(&self, phi: Inst) -> impl Iterator<Item = (Id, Id)> + Clone {
        self.operands(phi).chunks_exact(2).map(|pair| (Id(pair[0]), Id(pair[1])))
    }

    /// The block's OpSelectionMerge or OpLoopMerge.
    pub(crate) fn merge_inst(&self, block: Block) -> Option<Inst> {
        self.prev(self.last_inst(block)?).filter(|&inst| opcodes::is_merge(self.op(inst)))
    }

    /// The last instruction before which code can go: the merge instruction, or else the terminator.
    pub(crate) fn block_end(&self, block: Block) -> Inst {
        self.merge_inst(block).unwrap_or_else(|| self.terminator(block))
    }

    pub(crate) fn is_loop_header(&self, block: Block) -> bool {
        self.merge_inst(block).is_some_and(|inst| self.op(inst) == Op::LoopMerge)
    }

    /// The merge block that `header` declares.
    pub(crate) fn merge_block(&self, header: Block) -> Option<Block> {
        self.block(self.operand(self.merge_inst(header)?, 0))
    }

    /// The continue target that `header` declares.
    pub(crate) fn continue_target(&self, header: Block) -> Option<Block> {
        let merge = self.merge_inst(header).filter(|&inst| self.op(inst) == Op::LoopMerge)?;
        self.block(self.operand(merge, 1))
    }

    /// The merge block that `header` declares, and then its continue target.
    pub(crate) fn declared_by(&self, header: Block) -> impl Iterator<Item = Block> {
        let role = self.header_role(header);
        role.merge.into_iter().chain(role.continue_target)
    }

    fn declarer(&self, block: Block, operand: usize) -> Option<Block> {
        let mut uses = self.uses(self.label(block));
        self.block_of(uses.find(|found| found.operand == Some(operand) && opcodes::is_merge(self.op(found.inst)))?.inst)
    }

    /// The header that declares `block` as its merge block.
    pub(crate) fn header_of_merge(&self, block: Block) -> Option<Block> {
        self.declarer(block, 0)
    }

    /// The loop header that declares `block` as its continue target.
    pub(crate) fn header_of_continue(&self, block: Block) -> Option<Block> {
        self.declarer(block, 1)
    }

    /// The headers that declare `block` as their merge block or continue target.
    pub(crate) fn declarers(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        let merges = self.users(self.label(block)).filter(|&inst| opcodes::is_merge(self.op(inst)));
        merges.filter_map(|inst| self.block_of(inst))
    }

    pub(crate) fn is_merge_or_continue(&self, block: Block) -> bool {
        self.declarers(block).next().is_some()
    }

    /// The terminator's targets in operand order. A block that is named twice comes twice.
    pub(crate) fn successors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        let (mut targets, stride) = match self.last_inst(block).map(|inst| (self.op(inst), self.operands(inst))) {
            Some((Op::Branch, target)) => (target, 1),
            Some((Op::BranchConditional, words)) => (&words[1..3], 1),
            // The default, and then a literal and a label for each case.
            Some((Op::Switch, [_, targets @ ..])) => (targets, 1 + self.case_width(block)),
            _ => (&[][..], 1),
        };
        std::iter::from_fn(move || {
            loop {
                let label = targets.first()?;
                targets = targets.get(stride..).unwrap_or_default();
                if let Some(block) = self.block(label.into()) {
                    return Some(block);
                }
            }
        })
    }

    /// The number of words in each literal of the switch that ends `block`.
    #[cold]
    fn case_width(&self, block: Block) -> usize {
        self.classes(self.terminator(block)).iter().skip(2).take_while(|&&class| class != Word::Id).count()
    }

    pub(crate) fn has_edge(&self, from: Block, to: Block) -> bool {
        self.successors(from).any(|successor| successor == to)
    }

    /// The source of each edge into `block`, in no particular order. A block with two such edges comes twice.
    pub(crate) fn incoming(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.users(self.label(block))
            .filter(|&inst| opcodes::is_branch(self.op(inst)))
            .filter_map(|inst| self.block_of(inst))
    }

    /// The blocks that branch to `block`, reachable or not, once each and in layout order.
    pub(crate) fn predecessors(&self, block: Block) -> Blocks {
        let mut found: Blocks = self.incoming(block).collect();
        found.sort_unstable_by_key(|&block| self.block_order(block));
        found.dedup();
        found
    }
}
