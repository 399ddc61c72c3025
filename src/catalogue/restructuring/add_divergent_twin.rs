//! Copies a region, and lets bits of the invocation's index choose which of the two runs.
//!
//! ```diff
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
//! + OpBranch %exit2
//! + %exit2 = OpLabel
//! + OpBranch %next
//!   %work = OpLabel
//!   %sum = OpIAdd %int %int_1 %int_2
//! + OpBranch %exit
//! + %exit = OpLabel
//!   OpBranch %next
//!   %next = OpLabel
//! ```
//! ```json
//! {add_divergent_twin: {entry_id: %work, stop_id: %next, built_in_id: %index, bit_mask: 1,
//!   fresh_ids: [%t, %front, %bit, %odd, %work2, %sum2, %exit2, %exit]}}
//! ```

use super::area::{Area, runs_solo};
use super::builder::Builder;
use super::carry::isolate;
use super::sampling::{afford_copies, pick_regions};
use crate::analysis::convergence::has_convergent_code;
use crate::analysis::promises::Effect;
use crate::catalogue::control_flow::rules::reconverges_maximally;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, with_fresh_ids};

/// Whether any shader that runs `block` has code that invocations must run together.
fn has_company(m: &Module, block: Block) -> bool {
    let mut roots = m.callers_tree(m.block_func(block)).into_iter().filter(|&func| m.calls_to(func).next().is_none());
    roots.any(|func| has_convergent_code(m, func))
}

/// Whether invocations that part at `block` meet again as far as any later code can tell. Without maximal reconvergence
/// a merge block only promises that for flow which was uniform.
fn rejoins(m: &Module, block: Block) -> bool {
    let is_outermost = m.nesting(block).construct.is_none() && m.is_entry_point(m.block_func(block));
    is_outermost || reconverges_maximally(m) || !has_company(m, block)
}

/// Whether two copies of `inst` might be compiled to round differently.
fn may_round(m: &Module, inst: Inst) -> bool {
    let is_float = matches!(m.ty(m.lanes(m.result_type(inst)).0), Type::Float { .. } | Type::Matrix { .. });
    let only_moves = matches!(
        m.op(inst),
        Op::Load | Op::Phi | Op::CopyObject | Op::CompositeExtract | Op::CompositeConstruct | Op::VectorShuffle
    );
    m.op(inst) == Op::FunctionCall || is_float && !only_moves
}

impl Recipe for proto::TransformationAddDivergentTwin {
    const MAY_SPARE_IDS: bool = true;

    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let (cx, m, entry) = (draft.cx, draft.m, Id(self.entry_id));
        let area = Area::new(m, cx.block(entry)?, cx.block(self.stop_id)?)?;
        runs_solo(draft, &area.blocks);
        draft.sound_if(rejoins(m, area.entry), Hazard::Behaviour(entry, "may part invocations for later code too"));
        let stays_uniform = !area.insts(m).any(|inst| may_round(m, inst)) || !has_company(m, area.entry);
        draft.sound_if(stays_uniform, Hazard::Behaviour(entry, "may compute a float that has to be uniform"));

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
    let blocks = pick_regions(fuzz, 1, rejoins)?;
    let m = fuzz.module();
    afford_copies(fuzz, &Area::new(m, blocks[0], blocks[1]).ok()?, 1)?;
    let (entry_id, stop_id) = (m.label(blocks[0]).0, m.label(blocks[1]).0);
    let bit_mask = fuzz.random.pick(&[1, 1, 2, 3, 4, 5, 8])?;
    let step =
        proto::TransformationAddDivergentTwin { entry_id, stop_id, built_in_id, bit_mask, fresh_ids: Vec::new() };
    fuzz.commit_recipe(step).map(drop)
}
