//! Counting the instructions of a block by opcode, as descriptors do, at a cost that does not grow with the block.

use super::indices::Lists;
use super::{Block, Inst, Module};

/// A search that would pass more instructions than this uses the index.
const SHORT_WALK: usize = 64;
/// The key of the instructions that have a result. No opcode is this large.
const WITH_RESULT: u32 = 1 << 16;

impl Module {
    /// The instruction with `opcode` that has `skipped` others with it between `first` and itself, in the same block.
    pub(crate) fn nth_with_opcode(&self, first: Inst, opcode: u32, skipped: usize) -> Option<Inst> {
        let (mut at, mut left) = (first, skipped);
        for _ in 0..SHORT_WALK {
            if self.opcode(at) == opcode {
                let Some(fewer) = left.checked_sub(1) else { return Some(at) };
                left = fewer;
            }
            at = self.next(at)?;
        }
        let list = self.listed(self.block_of(first)?, Some(opcode).filter(|&opcode| opcode != WITH_RESULT)?);
        list[self.count_before(list, first)..].get(skipped).copied()
    }

    /// The nearest instruction of its block at or before `inst` that has a result, which may be the label, and how
    /// many with the opcode of `inst` come before `inst` from there on.
    pub(crate) fn count_from_last_result(&self, inst: Inst) -> Option<(Inst, usize)> {
        let (block, opcode) = (self.block_of(inst)?, self.opcode(inst));
        let (mut at, mut same) = (inst, 0);
        for _ in 0..SHORT_WALK {
            if self.result(at).is_some() {
                return Some((at, same));
            }
            let Some(prev) = self.prev(at) else { return Some((self.label_inst(block), same)) };
            (at, same) = (prev, same + usize::from(self.opcode(prev) == opcode));
        }
        let (results, alike) = (self.listed(block, WITH_RESULT), self.listed(block, opcode));
        let base = results[..self.count_before(results, inst)].last().copied().unwrap_or(self.label_inst(block));
        Some((base, self.count_before(alike, inst) - self.count_before(alike, base)))
    }

    fn count_before(&self, list: &[Inst], inst: Inst) -> usize {
        list.partition_point(|&other| self.inst_order(other) < self.inst_order(inst))
    }

    fn keys(&self, inst: Inst) -> impl Iterator<Item = u32> + use<> {
        std::iter::once(self.opcode(inst)).chain(self.result(inst).is_some().then_some(WITH_RESULT))
    }

    #[cold]
    fn listed(&self, block: Block, key: u32) -> &[Inst] {
        let lists = self.blocks[block.index()].by_opcode.0.get_or_init(|| {
            let mut lists = Box::<Lists>::default();
            for inst in self.body(block) {
                self.keys(inst).for_each(|key| lists.0.entry(key).or_default().push(inst));
            }
            lists
        });
        lists.0.get(&key).map_or(&[], Vec::as_slice)
    }

    #[inline(always)]
    fn update_index(&mut self, block: Block, update: impl FnOnce(&Module, &mut Lists)) {
        if let Some(mut lists) = self.blocks[block.index()].by_opcode.0.take() {
            update(self, &mut lists);
            self.blocks[block.index()].by_opcode.0 = lists.into();
        }
    }

    /// Follows an instruction that has just been linked into `block`, or is about to be unlinked from it.
    #[inline(always)]
    pub(super) fn index_opcode(&mut self, block: Block, inst: Inst, is_entering: bool) {
        self.update_index(block, |module, lists| lists.follow(module, inst, is_entering));
    }

    /// Forgets `first` and all that follows it in `block` at once. They are about to leave.
    pub(super) fn unindex_tail(&mut self, block: Block, first: Inst) {
        self.update_index(block, |module, lists| {
            lists.0.values_mut().for_each(|list| list.truncate(module.count_before(list, first)));
        });
    }
}

impl Lists {
    #[cold]
    fn follow(&mut self, module: &Module, inst: Inst, is_entering: bool) {
        for key in module.keys(inst) {
            let list = self.0.entry(key).or_default();
            let position = module.count_before(list, inst);
            if is_entering {
                list.insert(position, inst);
            } else if list.get(position) == Some(&inst) {
                list.remove(position);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::catalogue::Random;
    use crate::ir::{Block, Editor, Id, Inst, Module, NO_OPERANDS, Op, Pos};
    use crate::testing::Case;

    fn assert_counts_as_a_walk(module: &Module, block: Block, random: &Random) {
        let body: Vec<Inst> = module.body(block).collect();
        for _ in 0..8 {
            let (at, skipped) = (random.below(body.len()), random.below(body.len()) >> random.below(8));
            let opcode = module.opcode(body[random.below(body.len())]);
            let walked = body[at..].iter().copied().filter(|&inst| module.opcode(inst) == opcode).nth(skipped);
            assert_eq!(module.nth_with_opcode(body[at], opcode, skipped), walked);

            let base = body[..=at].iter().rposition(|&inst| module.result(inst).is_some());
            let same = body[base.unwrap_or(0)..at].iter().filter(|&&inst| module.op(inst) == module.op(body[at]));
            let expected = (base.map_or(module.label_inst(block), |base| body[base]), same.count());
            assert_eq!(module.count_from_last_result(body[at]), Some(expected));
        }
    }

    #[test]
    fn a_long_block_is_counted_rightly_after_every_kind_of_edit() {
        let stores = "OpStore %v %int_1\n".repeat(600);
        let case = Case::new(&format!("%v = OpVariable %ptr_Private_int Private\n{stores}"));
        let (mut module, block, random) = (case.module().clone(), case.block("entry"), Random::new(1));
        let (variable, one, int) = (case.id("v"), case.id("int_1"), case.id("int"));
        for fresh in (1000..1400).map(Id) {
            let body: Vec<Inst> = module.body(block).collect();
            let [some, other] = [(); 2].map(|()| body[random.below(body.len() - 1)]);
            let mut ir = Editor::new(&mut module);
            match random.below(24) {
                0 => _ = ir.insert(Pos::Before(some), Op::CopyObject, int, fresh, [one]),
                1..8 => _ = ir.insert_effect(Pos::After(some), Op::Store, [variable, one]),
                8..12 => ir.remove(some),
                12..16 => ir.move_to(some, Pos::Before(other)),
                16..20 if ir.op(some) == Op::Store => ir.rewrite(some, Op::Nop, NO_OPERANDS),
                _ => {
                    let tail = ir.split_off(some, fresh);
                    let end = ir.insert_effect(Pos::End(block), Op::Branch, [fresh]);
                    [block, tail].into_iter().for_each(|half| assert_counts_as_a_walk(&ir, half, &random));
                    ir.remove(end);
                    ir.move_tail(some, block);
                    ir.remove_block(tail);
                }
            }
            assert_counts_as_a_walk(&ir, block, &random);
        }
    }
}
