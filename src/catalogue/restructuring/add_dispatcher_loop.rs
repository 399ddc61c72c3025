//! Makes consecutive regions the cases of a switch in a loop. A state number says which of them runs next.
//!
//! ```diff
//! - OpBranch %a
//! + OpBranch %front
//! + %front = OpLabel
//! + OpBranch %head
//! + %head = OpLabel
//! + %state = OpPhi %uint %uint_0 %front %new_state %latch
//! + OpLoopMerge %next %latch None
//! + OpBranch %pick
//! + %pick = OpLabel
//! + OpSelectionMerge %join None
//! + OpSwitch %state %leave 0 %a 1 %b
//!   %a = OpLabel
//! - OpBranch %b
//! + OpBranch %a_exit
//! + %a_exit = OpLabel
//! + OpBranch %join
//!   %b = OpLabel
//! + OpBranch %b_exit
//! + %b_exit = OpLabel
//! + OpBranch %join
//! + %leave = OpLabel
//!   OpBranch %next
//! + %join = OpLabel
//! + %new_state = OpPhi %uint %uint_1 %a_exit %uint_2 %b_exit
//! + OpBranch %latch
//! + %latch = OpLabel
//! + OpBranch %head
//!   %next = OpLabel
//! ```
//! ```json
//! {add_dispatcher_loop: {block_ids: [%a, %b, %next],
//!   fresh_ids: [%front, %head, %pick, %leave, %join, %latch, %new_state, %state, %a_exit, %b_exit]}}
//! ```

use super::area::{Area, runs_solo};
use super::builder::Builder;
use super::carry::carry;
use super::sampling::{is_cool, pick_regions};
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, with_fresh_ids};

impl Recipe for proto::TransformationAddDispatcherLoop {
    const MAY_SPARE_IDS: bool = true;

    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let (cx, m, count) = (draft.cx, draft.m, self.block_ids.len());
        require((2..=17).contains(&count), Reject::Malformed("the number of regions is not from 1 to 16"))?;
        let borders: Vec<Block> = self.block_ids.iter().map(|&id| cx.block(id)).collect::<Result<_, _>>()?;
        let areas: Vec<Area> =
            borders.windows(2).map(|ends| Area::new(m, ends[0], ends[1])).collect::<Result<_, _>>()?;
        let parts: Vec<&[Block]> = areas.iter().map(|area| &area.blocks[..]).collect();
        parts.iter().for_each(|part| runs_solo(draft, part));
        carry(draft, &parts, &borders)?;
        let (uint, stop) = (draft.uint_type()?, Id(self.block_ids[count - 1]));
        let states: Vec<Id> = (0..count as u32).map(|state| draft.uint(state)).collect::<Result<_, _>>()?;

        let mut build = Builder::ahead_of(draft, &areas[0]);
        let front = build.at;
        let [head, pick, leave, join, latch, new_state] = [(); 6].map(|()| build.id());
        build.branch(head);
        build.open(head);
        let state = build.value(Op::Phi, uint, &[states[0], front, new_state, latch]);
        build.loop_merge(stop, latch);
        build.branch(pick);
        build.open(pick);
        build.effect(Op::SelectionMerge, &[join, Id(0)]);
        let cases = (0..).zip(&areas).flat_map(|(state, area)| [Id(state), m.label(area.entry)]);
        build.effect(Op::Switch, &[state, leave].into_iter().chain(cases).collect::<Vec<Id>>());
        let steps = areas.iter().zip(&states[1..]);
        let outcomes: Vec<Id> = steps.flat_map(|(area, &next)| [next, build.place_leading_to(area, join)]).collect();
        build.open(leave);
        build.branch(stop);
        build.open(join);
        build.define(new_state, Op::Phi, uint, &outcomes);
        build.branch(latch);
        build.open(latch);
        build.branch(head);
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        let [first, last] = [self.block_ids.first(), self.block_ids.last()].map(|id| id.copied().unwrap_or(0));
        format!("Run the blocks from %{first} until %{last} as the cases of a switch in a loop.")
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_dispatcher_loops", "Runs consecutive regions from a switch in a loop", attempt).weight(6).burst(1);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let most = 2 + fuzz.random.below(3);
    let blocks = pick_regions(fuzz, most, is_cool)?;
    let block_ids = blocks.into_iter().map(|block| fuzz.module().label(block).0).collect();
    fuzz.commit_recipe(proto::TransformationAddDispatcherLoop { block_ids, fresh_ids: Vec::new() }).map(drop)
}
