//! Runs the first trip of a loop in a copy ahead of it, and enters the loop only if that trip would have repeated.
//!
//! The copy stays a loop, whose back edge is never taken, so that its breaks and continues keep their targets.
//!
//! ```diff
//! # %last = OpVariable %ptr_Private_int Private
//! + %var = OpVariable %ptr_Function_int Function
//! + OpStore %var %int_0
//! + OpBranch %front
//! + %front = OpLabel
//! + OpBranch %first
//! + %first = OpLabel
//! + %i1 = OpLoad %int %var
//! + %next1 = OpIAdd %int %i1 %int_1
//! + OpStore %last %next1
//! + %more1 = OpSLessThan %bool %next1 %int_4
//! + OpStore %var %next1
//! + OpLoopMerge %peeled %first None
//! + OpBranchConditional %false %first %peeled
//! + %peeled = OpLabel
//! + %again = OpPhi %bool %more1 %first
//! + OpSelectionMerge %done None
//! + OpBranchConditional %again %loop %done
//! - OpBranch %loop
//!   %loop = OpLabel
//! - %i = OpPhi %int %int_0 %entry %next %loop
//! + %i = OpLoad %int %var
//!   %next = OpIAdd %int %i %int_1
//!   OpStore %last %next
//!   %more = OpSLessThan %bool %next %int_4
//! - OpLoopMerge %done %loop None
//! - OpBranchConditional %more %loop %done
//! + OpStore %var %next
//! + OpLoopMerge %exit %loop None
//! + OpBranchConditional %more %loop %exit
//! + %exit = OpLabel
//! + OpBranch %done
//!   %done = OpLabel
//! ```
//! ```json
//! {peel_loop: {header_id: %loop, fresh_ids: [%var, %front, %first, %i1, %next1, %more1, %peeled, %again, %exit]}}
//! ```

use super::builder::{Builder, Twin};
use super::loops::Loop;
use super::sampling::pick_loop;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, with_fresh_ids};

impl Recipe for proto::TransformationPeelLoop {
    const MAY_SPARE_IDS: bool = true;

    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let original = Loop::isolated(draft, self.header_id)?;
        let mut build = Builder::ahead_of(draft, &original.area);
        let twin = Twin::new(build.draft, &original.area);
        build.branch(twin.of(original.header));
        let repeats = original.copy_one_trip(&mut build, &twin)?;
        original.resume_if(&mut build, repeats);
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        format!("Run the first trip of the loop %{} in a copy ahead of it.", self.header_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("peel_loops", "Copies the first trip of a loop ahead of it", attempt).weight(6).burst(2);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let header_id = pick_loop(fuzz, 1)?.header.0;
    fuzz.commit_recipe(proto::TransformationPeelLoop { header_id, fresh_ids: Vec::new() }).map(drop)
}
