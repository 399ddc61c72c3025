//! Tests a condition before a loop, and runs the loop or its copy. Their branches and selects take the answer as known.
//!
//! No edge is deleted, so each loop keeps its back edge.
//!
//! ```diff
//!   %c = OpSLessThan %bool %int_2 %int_1
//! - OpBranch %loop
//! + OpBranch %front
//! + %front = OpLabel
//! + OpSelectionMerge %done None
//! + OpBranchConditional %c %loop %other
//! + %other = OpLabel
//! + OpLoopMerge %other_exit %other None
//! + OpBranchConditional %false %other %other_exit
//! + %other_exit = OpLabel
//! + OpBranch %done
//!   %loop = OpLabel
//! - OpLoopMerge %done %loop None
//! - OpBranchConditional %c %loop %done
//! + OpLoopMerge %exit %loop None
//! + OpBranchConditional %true %loop %exit
//! + %exit = OpLabel
//! + OpBranch %done
//!   %done = OpLabel
//! ```
//! ```json
//! {unswitch_loop: {header_id: %loop, condition_id: %c, fresh_ids: [%front, %other, %other_exit, %exit]}}
//! ```

use super::builder::{Builder, labelled};
use super::loops::Loop;
use super::sampling::pick_loop;
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, with_fresh_ids};

/// What `inst` chooses by, if it is a conditional branch or a select.
fn tested_by(m: &Module, inst: Inst) -> Option<Id> {
    matches!(m.op(inst), Op::BranchConditional | Op::Select).then(|| m.operand(inst, 0))
}

fn is_invariant(m: &Module, id: Id, header: Block) -> bool {
    m.idom(header).is_some_and(|before| m.is_available_at_end(id, before))
}

/// Whether `id` may be branched on even where the loop never tested it, and means the same at each use.
fn is_steady(cx: &Context, id: Id) -> bool {
    !cx.is_irrelevant(id) && is_defined(cx.module(), id)
}

impl Recipe for proto::TransformationUnswitchLoop {
    const MAY_SPARE_IDS: bool = true;

    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let (cx, m, condition) = (draft.cx, draft.m, Id(self.condition_id));
        require(m.ty(cx.type_of(condition)?) == Type::Bool, Reject::NotA(condition, "a boolean"))?;
        require(is_invariant(m, condition, cx.block(self.header_id)?), Reject::Unavailable(condition))?;
        draft.sound_if(is_steady(cx, condition), Hazard::Behaviour(condition, "is irrelevant or may be undefined"));
        let original = Loop::isolated(draft, self.header_id)?;
        if !cx.is_uniform(condition) {
            draft.heed(cx.twin_hazard(&original.area.blocks, m.first_inst(original.area.stop)));
        }
        let (yes, no) = (draft.boolean(true)?, draft.boolean(false)?);
        let twin = Builder::ahead_of(draft, &original.area).fork(&original.area, condition);

        let labels = original.area.blocks.iter().map(|&block| m.label(block));
        let answers: Vec<(Id, Id)> = labels.flat_map(|label| [(label, yes), (twin.of(label), no)]).collect();
        draft.later(move |ir, _| {
            for (label, answer) in answers {
                let tests = ir.body(labelled(ir, label)).filter(|&inst| tested_by(ir, inst) == Some(condition));
                tests.collect::<Vec<Inst>>().into_iter().for_each(|inst| ir.set_operand(inst, 0, answer));
            }
        });
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        format!("Let %{} choose between two copies of the loop %{}.", self.condition_id, self.header_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("unswitch_loops", "Chooses between two copies of a loop ahead of it", attempt).weight(5).burst(1);

/// Takes a condition that the loop tests if there is one, or else any other.
fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (m, Loop { area, header, .. }) = (fuzz.module(), pick_loop(fuzz, 1)?);
    let may_part = fuzz.twin_hazard(&area.blocks, m.first_inst(area.stop)).is_ok();
    let suits = |id: Id| {
        m.value_type(id) == Type::Bool
            && (may_part || fuzz.is_uniform(id))
            && is_invariant(m, id, area.entry)
            && is_steady(fuzz, id)
    };
    let tested: Vec<Id> = area.insts(m).filter_map(|inst| tested_by(m, inst)).collect();
    let before = m.block_end(m.idom(area.entry)?);
    let found = fuzz.random.find(&tested, usize::MAX, suits).or_else(|| fuzz.pick_value(before, suits));
    let condition_id = found.or_else(|| fuzz.ensure_bool(fuzz.random.coin(), Relevant))?.0;
    let step = proto::TransformationUnswitchLoop { header_id: header.0, condition_id, fresh_ids: Vec::new() };
    fuzz.commit_recipe(step).map(drop)
}
