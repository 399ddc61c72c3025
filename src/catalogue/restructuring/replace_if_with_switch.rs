//! Turns an if into a switch on one of two numbers, padded with literals that the selector never takes.
//!
//! Each arm has one selector value, so the same invocations stay together. The padding adds no edge.
//!
//! ```diff
//!   %c = OpSLessThan %bool %int_1 %int_2
//! + %selector = OpSelect %uint %c %uint_3 %uint_5
//!   OpSelectionMerge %join None
//! - OpBranchConditional %c %then %join
//! + OpSwitch %selector %join 3 %then 9 %then 5 %join
//!   %then = OpLabel
//!   OpBranch %join
//!   %join = OpLabel
//! ```
//! ```json
//! {replace_if_with_switch: {header_id: %entry, true_word: [3, 9], false_word: [5], fresh_ids: [%selector]}}
//! ```

use rustc_hash::FxHashSet;

use super::area::{outer_exits, reach, workable};
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, with_fresh_ids};

const MAX_LITERALS: usize = 256;

/// Requires an if whose arms can be the cases of a switch.
fn convertible(m: &Module, header: Block) -> Result<(), Reject> {
    let label = m.label(header);
    let is_if = !m.is_loop_header(header) && m.op(m.terminator(header)) == Op::BranchConditional;
    let merge = m.merge_block(header).filter(|_| is_if).ok_or(Reject::NotA(label, "the header of an if"))?;
    workable(m, header)?;
    let exits = outer_exits(m, header);
    let stops = [&exits[..], &[merge]].concat();
    let outer_break = m.nesting(header).in_switch.and_then(|switch| m.merge_block(switch));
    let mut seen: FxHashSet<Block> = FxHashSet::default();
    for arm in m.successors(header).filter(|&arm| arm != merge) {
        let is_own = m.strictly_dominates(header, arm) && !exits.contains(&arm);
        require(is_own, Reject::Rule(label, "branches straight out of its construct"))?;
        for block in reach(m, arm, &stops)? {
            require(seen.insert(block), Reject::Rule(m.label(block), "is in both arms"))?;
            let breaks = outer_break.is_some_and(|target| m.has_edge(block, target));
            require(!breaks, Reject::Rule(m.label(block), "breaks out of an outer switch"))?;
        }
    }
    Ok(())
}

impl Recipe for proto::TransformationReplaceIfWithSwitch {
    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let (m, header) = (draft.m, draft.cx.block(self.header_id)?);
        convertible(m, header)?;
        let (&if_true, &if_false) =
            self.true_word.first().zip(self.false_word.first()).ok_or(Reject::Malformed("an arm has no literal"))?;
        let mut seen: FxHashSet<u32> = FxHashSet::default();
        let are_distinct = self.true_word.iter().chain(&self.false_word).all(|&literal| seen.insert(literal));
        require(are_distinct && seen.len() <= MAX_LITERALS, Reject::Malformed("the literals repeat or are too many"))?;

        let (uint, if_true, if_false) = (draft.uint_type()?, draft.uint(if_true)?, draft.uint(if_false)?);
        let branch = m.terminator(header);
        let [condition, then, otherwise] = [0, 1, 2].map(|index| m.operand(branch, index));
        draft.before(m.block_end(header));
        let selector = draft.op(Op::Select, uint, &[condition, if_true, if_false]);
        let mut operands = vec![selector, if self.default_is_true { then } else { otherwise }];
        for (literals, target) in [(&self.true_word, then), (&self.false_word, otherwise)] {
            operands.extend(literals.iter().flat_map(|&literal| [Id(literal), target]));
        }
        draft.rewrite(branch, Op::Switch, &operands);
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        format!("Turn the if at %{} into a switch.", self.header_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("replace_ifs_with_switches", "Turns an if into a switch", |fuzz| convert_any(fuzz).map(drop))
        .weight(7)
        .burst(3);

/// Converts some if, and returns its header.
pub(super) fn convert_any(fuzz: &mut Fuzzer) -> Option<Block> {
    let m = fuzz.module();
    let suits = |inst: Inst| m.block_of(inst).is_some_and(|header| convertible(m, header).is_ok());
    let header = m.block_of(fuzz.pick_inst(&[Op::SelectionMerge], suits)?)?;
    // Dense literals invite a jump table, and those around the sign bit or zero test the analysis of ranges.
    let first: u32 = fuzz.random.pick(&[0, 0, 0, 1, 0x7FFF_FFFE, 0xFFFF_FFFD])?;
    let stride: u32 = fuzz.random.pick(&[1, 1, 1, 2, 1000])?;
    let mut true_word: Vec<u32> = (0..fuzz.random.range(2..=7)).map(|step| first.wrapping_add(step * stride)).collect();
    fuzz.random.shuffle(&mut true_word);
    let false_word = true_word.split_off(1 + fuzz.random.below(true_word.len() - 1));
    let step = proto::TransformationReplaceIfWithSwitch {
        header_id: m.label(header).0,
        fresh_ids: Vec::new(),
        true_word,
        false_word,
        default_is_true: fuzz.random.coin(),
    };
    fuzz.commit_recipe(step).map(|_| header)
}
