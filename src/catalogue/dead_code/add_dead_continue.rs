//! Adds an edge that is never taken, from a block of a loop to the loop's continue target.
//!
//! ```diff
//! # OpBranch %loop
//!   %loop = OpLabel
//!   OpLoopMerge %done %step None
//!   OpBranchConditional %false %body %done
//!   %body = OpLabel
//! - OpBranch %tail
//! + OpBranchConditional %false %step %tail
//!   %tail = OpLabel
//!   OpBranch %step
//!   %step = OpLabel
//!   OpBranch %loop
//! # %done = OpLabel
//! ```
//! ```json
//! {add_dead_continue: {from_block: %body, continue_condition_value: false}}
//! ```

use super::dead_edge::{self, DeadEdge};
use crate::catalogue::prelude::*;

/// The continue target that `from` may branch to.
fn target(module: &Module, from: Block) -> Result<Block, Reject> {
    let (label, nesting) = (module.label(from), module.nesting(from));
    let (header, in_continue) = match module.continue_target(from) {
        Some(target) => (Some(from), target == from),
        None => (nesting.in_loop, nesting.in_continue),
    };
    let target =
        header.and_then(|header| module.continue_target(header)).ok_or(Reject::Rule(label, "is not in a loop"))?;
    require(!in_continue, Reject::Rule(label, "is in a continue construct"))?;
    require(module.header_of_merge(target).is_none(), Reject::Rule(module.label(target), "is also a merge block"))?;
    Ok(target)
}

impl Transformation for proto::TransformationAddDeadContinue {
    type Plan = DeadEdge;

    fn check(&self, cx: &Context) -> Result<DeadEdge, Reject> {
        let from = cx.block(self.from_block)?;
        DeadEdge::check(cx, from, target(cx.module(), from)?, self.continue_condition_value, &self.phi_id)
    }

    fn apply(&self, edge: DeadEdge, edit: &mut Edit) {
        edge.add(edit);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Add a continue from %{} that is never taken.", self.from_block)
    }
}

pub(super) const PASS: Pass = Pass::new("add_dead_continues", "Adds a continue that is never taken", |fuzz| {
    let module = fuzz.module();
    fuzz.pick_inst(&[Op::LoopMerge], |_| true)?;
    let is_promising = |from| target(module, from).is_ok_and(|to| dead_edge::is_promising(module, from, to));
    let branch = fuzz.pick_inst(&[Op::Branch], |branch| module.block_of(branch).is_some_and(is_promising))?;
    let from = module.block_of(branch)?;
    let (from_block, to) = (module.label(from).0, target(module, from).ok()?);
    let (continue_condition_value, phi_id) = dead_edge::prepare(fuzz, from, to)?;
    fuzz.commit(proto::TransformationAddDeadContinue { from_block, continue_condition_value, phi_id })
})
.burst(4);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::control_flow::samples::LOOP;

    #[test]
    fn rejects_blocks_that_may_not_continue() {
        let mut case = Case::new(LOOP);
        let from = |block: &str| format!("{{add_dead_continue: {{from_block: %{block}}}}}");
        assert_eq!(case.reject(&from("entry")), Reject::Rule(case.id("entry"), "is not in a loop"));
        assert_eq!(case.reject(&from("latch")), Reject::Rule(case.id("latch"), "is in a continue construct"));
        assert_eq!(case.reject(&from("body")), Reject::Rule(case.id("stride"), "would not dominate all its uses"));
        case.apply(&from("tail")).assert_has("OpBranchConditional %false %step %step");
    }
}
