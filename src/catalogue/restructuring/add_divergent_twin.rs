//! Copies a region, and lets bits of the invocation's index choose which of the two runs.
//!
//! ```diff
//! # %result = OpVariable %ptr_Private_int Private
//! # OpDecorate %index BuiltIn LocalInvocationIndex | %index = OpVariable %ptr_Input_uint Input
//! - OpBranch %work
//! + %t = OpLoad %uint %index
//! + OpBranch %front
//! + %front = OpLabel
//! + %bit = OpBitwiseAnd %uint %t %uint_1
//! + %odd = OpINotEqual %bool %bit %uint_0
//! + OpSelectionMerge %next None
//! + OpBranchConditional %odd %work %work2
//! + %work2 = OpLabel
//! + %sum2 = OpIAdd %int %int_1 %int_2
//! + OpStore %result %sum2
//! + OpBranch %exit2
//! + %exit2 = OpLabel
//! + OpBranch %next
//!   %work = OpLabel
//!   %sum = OpIAdd %int %int_1 %int_2
//!   OpStore %result %sum
//! + OpBranch %exit
//! + %exit = OpLabel
//!   OpBranch %next
//!   %next = OpLabel
//! ```
//! ```json
//! {add_divergent_twin: {entry_id: %work, stop_id: %next, built_in_id: %index, bit_mask: 1,
//!   fresh_ids: [%t, %front, %bit, %odd, %work2, %sum2, %exit2, %exit]}}
//! ```

use super::area::Area;
use super::builder::Builder;
use super::carry::isolate;
use super::sampling::{afford_copies, pick_regions};
use crate::analysis::promises::Effect;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, with_fresh_ids};

impl Recipe for proto::TransformationAddDivergentTwin {
    const MAY_SPARE_IDS: bool = true;

    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let (cx, m) = (draft.cx, draft.m);
        let area = Area::new(m, cx.block(self.entry_id)?, cx.block(self.stop_id)?)?;
        draft.heed(cx.twin_hazard(&area.blocks, m.first_inst(area.stop)));

        let first = m.entry_block(m.block_func(area.entry)).expect("the function has the area's blocks");
        draft.has_effect(m.block_end(first), Effect::GlobalRead);
        draft.before(m.block_end(first));
        let index = draft.invocation_index(Id(self.built_in_id))?;
        isolate(draft, &area)?;
        let (bool_type, uint) = (draft.bool_type()?, draft.uint_type()?);
        let (zero, mask) = (draft.uint(0)?, draft.uint(self.bit_mask)?);
        let mut build = Builder::ahead_of(draft, &area);
        let bits = build.value(Op::BitwiseAnd, uint, &[index, mask]);
        let is_set = build.value(Op::INotEqual, bool_type, &[bits, zero]);
        build.fork(&area, is_set);
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        let (entry, stop) = (self.entry_id, self.stop_id);
        format!("Copy the blocks from %{entry} until %{stop}, and let the invocation's index choose which copy runs.")
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_divergent_twins", "Sends invocations through different copies of a region", attempt)
        .weight(7)
        .burst(2);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let built_in_id = fuzz.ensure_invocation_index()?.0;
    let blocks = pick_regions(fuzz, 1, |cx, block| cx.may_have_twin_at(block))?;
    let m = fuzz.module();
    afford_copies(fuzz, &Area::new(m, blocks[0], blocks[1]).ok()?, 1)?;
    let (entry_id, stop_id) = (m.label(blocks[0]).0, m.label(blocks[1]).0);
    let bit_mask = fuzz.random.pick(&[1, 1, 2, 3, 4, 5, 8])?;
    let step =
        proto::TransformationAddDivergentTwin { entry_id, stop_id, built_in_id, bit_mask, fresh_ids: Vec::new() };
    fuzz.commit_recipe(step).map(drop)
}
