//! Single-entry, single-exit regions of a function: finding them, what flows in and out, and copying blocks.

use smallvec::SmallVec;

use super::{Block, BlockPos, Capability, Editor, HandleSet, Id, Inst, Module, Op, Pos};

/// Reachable blocks that are entered only at `entry` and left only at the end of `exit`, and that hold whole
/// constructs. Only `exit` may be a header whose construct is outside. An unreachable block may branch into a region.
pub(crate) struct Region {
    pub entry: Block,
    pub exit: Block,
    /// In layout order.
    pub blocks: Vec<Block>,
    members: HandleSet<Block>,
}

impl Region {
    /// The region from `entry` to `exit`, if there is one. It costs what it lists.
    pub(crate) fn new(module: &Module, entry: Block, exit: Block) -> Option<Region> {
        let blocks = module.blocks_within(entry, exit)?;
        let region = Region { entry, exit, members: blocks.iter().copied().collect(), blocks };
        let is_inside = |block: Block| region.contains(block);
        let holds_whole_constructs = region.blocks.iter().all(|&block| {
            module.declarers(block).all(is_inside) && (block == exit || module.declared_by(block).all(is_inside))
        });
        let is_closed = module.has_capability(Capability::Shader) || region.holds_whole_cycles(module);
        (holds_whole_constructs && is_closed && !region.runs_on_past_exit(module)).then_some(region)
    }

    /// Where control flow need not be structured, loops have no headers to show them. No edge may lead back to the entry
    /// from within, nor to any other block from the exit or beyond.
    fn holds_whole_cycles(&self, module: &Module) -> bool {
        self.blocks.iter().all(|&block| {
            let mut sources = module.incoming(block).filter(|&from| module.is_reachable(from));
            sources.all(|from| (self.contains(from) && from != self.exit) == (block != self.entry))
        })
    }

    /// Whether the end of the enclosing loop is also dominated by the entry and post-dominated by the exit. It would
    /// belong to the region by definition, yet it leaves it through the back edge.
    fn runs_on_past_exit(&self, module: &Module) -> bool {
        let Some(header) = module.nesting(self.entry).in_loop else { return false };
        module.back_edge_block(header).is_some_and(|latch| {
            latch != self.exit
                && module.op(module.terminator(latch)) == Op::Branch
                && module.dominates(self.entry, latch)
                && module
                    .blocks_on_paths(header, self.exit, |block| Some(block) != module.merge_block(header))
                    .is_some()
        })
    }

    /// Whether its blocks are exactly those that `entry` dominates and `exit` post-dominates, which is how Khronos' tool
    /// finds them. That takes in the rest of a loop that only `exit` leaves, and leaves out code that never ends.
    pub(crate) fn matches_dominance(&self, module: &Module) -> bool {
        let is_loop_merge = |block| module.header_of_merge(block).is_some_and(|header| module.is_loop_header(header));
        let may_never_end = module.unreachable_blocks(module.block_func(self.entry)).any(is_loop_merge);
        let outer_loop = module.enclosing_headers(self.entry).filter(|&header| module.is_loop_header(header)).last();
        // The search can stop where nothing leads back and the function is sure to end.
        let horizon = match outer_loop {
            _ if may_never_end => None,
            Some(header) => module.merge_block(header),
            None => return true,
        };
        let onward = |block| module.successors(block).filter(move |_| Some(block) != horizon);
        let (later, is_later) = closure([self.entry], onward);
        let ending = |avoided: Option<Block>| {
            let is_open = |block: &Block| is_later.contains(*block) && Some(*block) != avoided;
            let ends = later.iter().copied().filter(|&block| onward(block).next().is_none());
            closure(ends.filter(is_open), |block| module.incoming(block).filter(is_open)).1
        };
        let (ends, ends_without_exit) = (ending(None), ending(Some(self.exit)));
        later.iter().all(|&block| {
            let is_post_dominated = ends.contains(block) && !ends_without_exit.contains(block);
            self.contains(block) == (module.dominates(self.entry, block) && is_post_dominated)
        })
    }

    pub(crate) fn contains(&self, block: Block) -> bool {
        self.members.contains(block)
    }

    /// Whether `inst` is in one of the blocks.
    pub(crate) fn holds(&self, module: &Module, inst: Inst) -> bool {
        module.block_of(inst).is_some_and(|block| self.contains(block))
    }

    /// The instructions in layout order, without the labels.
    pub(crate) fn insts(&self, module: &Module) -> impl Iterator<Item = Inst> + Clone {
        self.blocks.iter().flat_map(|&block| module.body(block))
    }

    /// The parameters that the region uses, then the values of other blocks that it uses before the exit's
    /// terminator; all in layout order.
    pub(crate) fn inputs(&self, module: &Module) -> Vec<Id> {
        let last = module.terminator(self.exit);
        let mut found = Vec::with_capacity(32);
        let mut note = |user: Inst, id: Id| {
            let Some(def) = module.def(id).filter(|&def| module.op(def) != Op::Label) else { return };
            let home = module.block_of(def);
            let is_input = match home {
                Some(block) => user != last && !self.contains(block),
                None => module.op(def) == Op::FunctionParameter,
            };
            if is_input {
                found.push((home.map(|block| module.block_order(block)), module.inst_order(def), id));
            }
        };
        self.insts(module).for_each(|user| module.id_operands(user).for_each(|(_, id)| note(user, id)));
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|(.., id)| id).collect()
    }

    /// The values of the region that other blocks or the exit's terminator use, in layout order.
    pub(crate) fn outputs(&self, module: &Module) -> Vec<Id> {
        let last = module.terminator(self.exit);
        let is_beyond = |user: Inst| user == last || module.block_of(user).is_some_and(|block| !self.contains(block));
        let results = self.blocks.iter().flat_map(|&block| module.results(block));
        results.filter(|&id| module.users(id).any(is_beyond)).collect()
    }
}

/// `starts` and all that `next` leads to from them, as a list and as a set.
fn closure<I: Iterator<Item = Block>>(
    starts: impl IntoIterator<Item = Block>,
    next: impl Fn(Block) -> I,
) -> (Vec<Block>, HandleSet<Block>) {
    let mut found: Vec<Block> = starts.into_iter().collect();
    let (mut seen, mut at) = (HandleSet::from_iter(found.iter().copied()), 0);
    while let Some(&block) = found.get(at) {
        found.extend(next(block).filter(|&block| seen.insert(block)));
        at += 1;
    }
    (found, seen)
}

impl Module {
    /// Like [`Module::blocks_between`], but `entry` must dominate `exit` and no path may leave the construct that
    /// `entry` is in. The search stops at the first that does.
    pub(crate) fn blocks_within(&self, entry: Block, exit: Block) -> Option<Vec<Block>> {
        self.dominates(entry, exit).then_some(())?;
        self.blocks_on_paths(entry, exit, |block| self.follows_within(entry, block))
    }

    fn follows_within(&self, entry: Block, block: Block) -> bool {
        self.dominates(entry, block) && self.declarers(block).all(|header| self.dominates(entry, header))
    }

    /// `entry` and the blocks that follow it in turn in the same construct, stepping over nested constructs. These
    /// are the candidates for the exit of a region.
    pub(crate) fn spine(&self, entry: Block) -> impl Iterator<Item = Block> + Clone {
        std::iter::successors(Some(entry), move |&block| {
            let is_next = |next: &Block| self.strictly_dominates(block, *next) && self.follows_within(entry, *next);
            match self.merge_block(block) {
                Some(merge) => Some(merge).filter(is_next),
                None => self.successors(block).find(is_next),
            }
        })
    }
}

impl Editor<'_> {
    /// Copies `blocks`, in order, to `at`. Labels, results and id operands pass through `rename`. Names, decorations
    /// and line instructions are not copied.
    pub(crate) fn copy_blocks(&mut self, blocks: &[Block], mut at: BlockPos, rename: impl Fn(Id) -> Id) -> Vec<Block> {
        let mut copies = Vec::with_capacity(blocks.len());
        for &block in blocks {
            let copy = self.add_block(at, rename(self.label(block)));
            for inst in self.body(block).collect::<SmallVec<[Inst; 16]>>() {
                let result = Some(self.result(inst)).filter(|id| id.is_some()).map_or(Id::NONE, &rename);
                self.insert_copy(Pos::End(copy), inst, result, &rename);
            }
            at = BlockPos::After(copy);
            copies.push(copy);
        }
        copies
    }
}

#[cfg(test)]
mod tests {
    use super::Region;
    use crate::testing::Case;

    /// A loop in which `%first` may skip `%test`, and `%rest` follows it.
    fn matches(first: &str, test: &str, rest: &str) -> bool {
        let case = Case::new(&format!(
            "OpBranch %loop | %loop = OpLabel | OpLoopMerge %done %latch None | OpBranch %first
             %first = OpLabel | OpBranchConditional %true %test {first} | %test = OpLabel | {test}
             %rest = OpLabel | {rest} | %latch = OpLabel | OpBranch %loop | %done = OpLabel"
        ));
        let region = Region::new(case.module(), case.block("test"), case.block("test")).unwrap();
        region.matches_dominance(case.module())
    }

    #[test]
    fn dominance_takes_in_the_rest_of_a_loop_that_only_the_exit_leaves() {
        let (leaves, stays) = ("OpBranchConditional %true %rest %done", "OpBranch %latch");
        assert!(!matches("%latch", leaves, stays));
        assert!(matches("%done", leaves, stays));
        assert!(matches("%latch", leaves, "OpBranchConditional %true %latch %done"));
        assert!(matches("%latch", leaves, "OpReturn"));
    }

    #[test]
    fn dominance_leaves_out_a_loop_that_never_ends() {
        assert!(!matches("%latch", "OpBranch %rest", "OpBranch %latch"));
        assert!(matches("%latch", "OpBranch %rest", "OpReturn"));
    }
}
