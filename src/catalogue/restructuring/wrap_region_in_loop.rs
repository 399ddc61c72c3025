//! Wraps a region in a `for` loop or a `do` loop that runs once.
//!
//! ```diff
//! - OpBranch %work
//! + OpBranch %front
//! + %front = OpLabel
//! + OpBranch %head
//! + %head = OpLabel
//! + %count = OpPhi %uint %uint_0 %front %counted %latch
//! + OpLoopMerge %next %latch None
//! + OpBranch %work
//!   %work = OpLabel
//!   %sum = OpIAdd %int %int_1 %int_2
//! - OpBranch %next
//! + OpBranch %exit
//! + %exit = OpLabel
//! + OpBranch %latch
//! + %latch = OpLabel
//! + %counted = OpIAdd %uint %count %uint_1
//! + %again = OpULessThan %bool %counted %uint_1
//! + OpBranchConditional %again %head %next
//!   %next = OpLabel
//! ```
//! ```json
//! {wrap_region_in_loop: {entry_id: %work, stop_id: %next,
//!   fresh_ids: [%front, %head, %latch, %counted, %count, %exit, %again]}}
//! ```

use super::area::{Area, runs_solo};
use super::builder::Builder;
use super::carry::{carry, isolate};
use super::sampling::{is_cool, pick_regions};
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, with_fresh_ids};

impl Recipe for proto::TransformationWrapRegionInLoop {
    const MAY_SPARE_IDS: bool = true;

    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let area = Area::new(draft.m, draft.cx.block(self.entry_id)?, draft.cx.block(self.stop_id)?)?;
        runs_solo(draft, &area.blocks);
        // The body of a `do` loop still dominates what follows.
        if self.tests_first { isolate(draft, &area) } else { carry(draft, &[], &[area.entry, area.stop]) }?;
        let (bool_type, uint, zero, one) = (draft.bool_type()?, draft.uint_type()?, draft.uint(0)?, draft.uint(1)?);
        let mut build = Builder::ahead_of(draft, &area);
        let (front, head, latch, counted) = (build.at, build.id(), build.id(), build.id());
        let (entry, stop) = (Id(self.entry_id), Id(self.stop_id));

        build.branch(head);
        build.open(head);
        let count = build.value(Op::Phi, uint, &[zero, front, counted, latch]);
        let is_first = self.tests_first.then(|| build.value(Op::ULessThan, bool_type, &[count, one]));
        build.loop_merge(stop, latch);
        match is_first {
            Some(is_first) => build.effect(Op::BranchConditional, &[is_first, entry, stop]),
            None => build.branch(entry),
        }
        build.place_leading_to(&area, latch);
        build.open(latch);
        build.define(counted, Op::IAdd, uint, &[count, one]);
        if self.tests_first {
            build.branch(head);
        } else {
            let again = build.value(Op::ULessThan, bool_type, &[counted, one]);
            build.effect(Op::BranchConditional, &[again, head, stop]);
        }
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        format!("Wrap the blocks from %{} until %{} in a loop that runs once.", self.entry_id, self.stop_id)
    }
}

pub(super) const PASS: Pass = Pass::new("wrap_regions_in_loops", "Wraps a region in a loop that runs once", attempt)
    .weight(7)
    .burst(2)
    .then(&["add_dead_breaks", "add_dead_continues", "peel_loops", "unroll_loops"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let blocks = pick_regions(fuzz, 1, is_cool)?;
    let [entry_id, stop_id] = [0, 1].map(|index| fuzz.module().label(blocks[index]).0);
    let tests_first = fuzz.random.coin();
    let step = proto::TransformationWrapRegionInLoop { entry_id, stop_id, tests_first, fresh_ids: Vec::new() };
    fuzz.commit_recipe(step).map(drop)
}
