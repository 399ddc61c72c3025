//! Runs at most a given number of trips in a copy of a loop, and the rest in the loop itself.
//!
//! ```diff
//! # ; needs %false | %trips = OpVariable %ptr_Private_int Private %int_0
//! # %work = OpFunction %bool None %fn_bool | %start = OpLabel | %old = OpLoad %int %trips
//! # %new = OpIAdd %int %old %int_1 | OpStore %trips %new | %few = OpSLessThan %bool %new %int_5
//! # OpReturnValue %few | OpFunctionEnd
//! - OpBranch %loop
//! + OpBranch %front
//! + %front = OpLabel
//! + OpBranch %head
//! + %head = OpLabel
//! + %count = OpPhi %uint %uint_0 %front %counted %early
//! + %counted = OpIAdd %uint %count %uint_1
//! + %within = OpULessThan %bool %count %uint_3
//! + OpLoopMerge %between %early None
//! + OpBranchConditional %within %early %between
//! + %early = OpLabel
//! + %more1 = OpFunctionCall %bool %work
//! + OpBranchConditional %more1 %head %between
//! + %between = OpLabel
//! + %cut_short = OpPhi %bool %true %head %false %early
//! + OpSelectionMerge %done None
//! + OpBranchConditional %cut_short %loop %done
//!   %loop = OpLabel
//!   %more = OpFunctionCall %bool %work
//! - OpLoopMerge %done %loop None
//! - OpBranchConditional %more %loop %done
//! + OpLoopMerge %exit %loop None
//! + OpBranchConditional %more %loop %exit
//! + %exit = OpLabel
//! + OpBranch %done
//!   %done = OpLabel
//! ```
//! ```json
//! {split_loop: {header_id: %loop, trip_count: 3,
//!   fresh_ids: [%front, %early, %more1, %between, %head, %counted, %count, %within, %cut_short, %exit]}}
//! ```

use super::builder::{Builder, Twin};
use super::loops::{Loop, replace_header};
use super::sampling::pick_loop;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, with_fresh_ids};

impl Recipe for proto::TransformationSplitLoop {
    const MAY_SPARE_IDS: bool = true;

    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let original = Loop::isolated(draft, self.header_id)?;
        let (bool_type, uint, yes) = (draft.bool_type()?, draft.uint_type()?, draft.boolean(true)?);
        let (zero, one, limit) = (draft.uint(0)?, draft.uint(1)?, draft.uint(self.trip_count)?);
        let mut build = Builder::ahead_of(draft, &original.area);
        let twin = Twin::new(build.draft, &original.area);
        let (front, head, counted) = (build.at, build.id(), build.id());
        let [first, latch, between] =
            [original.header, build.m.label(original.latch), original.merge].map(|id| twin.of(id));

        build.branch(head);
        build.open(head);
        let count = build.value(Op::Phi, uint, &[zero, front, counted, latch]);
        build.define(counted, Op::IAdd, uint, &[count, one]);
        let is_within = build.value(Op::ULessThan, bool_type, &[count, limit]);
        build.loop_merge(between, twin.of(original.continue_target));
        build.effect(Op::BranchConditional, &[is_within, first, between]);
        build.copy(&original.area, &twin);
        replace_header(&mut build, first, latch, head);
        let is_cut_short = original.flag(&mut build, &twin, yes, head)?;
        original.resume_if(&mut build, is_cut_short);
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        format!("Run up to {} trips of the loop %{} in a copy ahead of it.", self.trip_count, self.header_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("split_loops", "Shares the trips of a loop between two loops", attempt).weight(6).burst(1);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (header_id, trip_count) = (pick_loop(fuzz, 1)?.header.0, fuzz.random.pick(&[0, 1, 2, 2, 3, 4, 5, 8, 17, 33])?);
    fuzz.commit_recipe(proto::TransformationSplitLoop { header_id, trip_count, fresh_ids: Vec::new() }).map(drop)
}
