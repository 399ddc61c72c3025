//! Makes each trip of a loop do the work of several. Every copy keeps every exit test, so no trip count is needed.
//!
//! Each copy is a loop whose back edge is never taken, so that its breaks and continues keep their targets.
//!
//! ```diff
//! # ; needs %false | %trips = OpVariable %ptr_Private_int Private %int_0
//! # %work = OpFunction %bool None %fn_bool | %start = OpLabel | %old = OpLoad %int %trips
//! # %new = OpIAdd %int %old %int_1 | OpStore %trips %new | %few = OpSLessThan %bool %new %int_5
//! # OpReturnValue %few | OpFunctionEnd
//! - OpBranch %loop
//! + OpBranch %head
//! + %head = OpLabel
//! + OpLoopMerge %done %loop None
//! + OpBranch %first
//! + %first = OpLabel
//! + %more1 = OpFunctionCall %bool %work
//! + OpLoopMerge %between %first None
//! + OpBranchConditional %false %first %between
//! + %between = OpLabel
//! + %again = OpPhi %bool %more1 %first
//! + OpBranchConditional %again %loop %done
//!   %loop = OpLabel
//!   %more = OpFunctionCall %bool %work
//! - OpLoopMerge %done %loop None
//! - OpBranchConditional %more %loop %done
//! + OpBranchConditional %more %head %done
//!   %done = OpLabel
//! ```
//! ```json
//! {unroll_loop: {header_id: %loop, copy_count: 1, fresh_ids: [%head, %first, %more1, %between, %again]}}
//! ```

use super::builder::{Builder, Twin};
use super::loops::{Loop, replace_header};
use super::sampling::pick_loop;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, with_fresh_ids};

impl Recipe for proto::TransformationUnrollLoop {
    const MAY_SPARE_IDS: bool = true;

    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        require((1..=7).contains(&self.copy_count), Reject::Malformed("the number of copies is not from 1 to 7"))?;
        let original = Loop::isolated(draft, self.header_id)?;
        let mut build = Builder::ahead_of(draft, &original.area);
        let (head, latch) = (build.at, build.m.label(original.latch));
        let twins: Vec<Twin> = (0..self.copy_count).map(|_| Twin::new(build.draft, &original.area)).collect();
        build.loop_merge(original.merge, original.continue_target);
        build.branch(twins[0].of(original.header));
        for (index, twin) in twins.iter().enumerate() {
            let repeats = original.copy_one_trip(&mut build, twin)?;
            let next = twins.get(index + 1).map_or(original.header, |next| next.of(original.header));
            build.effect(Op::BranchConditional, &[repeats, next, original.merge]);
        }
        build.place(&original.area);
        replace_header(&mut build, original.header, latch, head);
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        format!("Make each trip of the loop %{} do the work of {}.", self.header_id, u64::from(self.copy_count) + 1)
    }
}

pub(super) const PASS: Pass =
    Pass::new("unroll_loops", "Repeats the code of a loop within each trip", attempt).weight(6).burst(1);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let copy_count = fuzz.random.pick(&[1, 1, 1, 2, 3])?;
    let header_id = pick_loop(fuzz, copy_count as usize)?.header.0;
    fuzz.commit_recipe(proto::TransformationUnrollLoop { header_id, copy_count, fresh_ids: Vec::new() }).map(drop)
}
