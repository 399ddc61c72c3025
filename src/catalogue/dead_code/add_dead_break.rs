//! Adds an edge that is never taken, from a block to the merge block of its construct or of its loop.
//!
//! ```diff
//! # OpBranch %loop
//!   %loop = OpLabel
//!   OpLoopMerge %done %step None
//!   OpBranchConditional %false %body %done
//!   %body = OpLabel
//! - OpBranch %step
//! + OpBranchConditional %true %step %done
//!   %step = OpLabel
//!   OpBranch %loop
//!   %done = OpLabel
//! - %last = OpPhi %int %int_1 %loop
//! + %last = OpPhi %int %int_1 %loop %int_0 %body
//! ```
//! ```json
//! {add_dead_break: {from_block: %body, to_block: %done, break_condition_value: true, phi_id: [%int_0]}}
//! ```

use super::dead_edge::{self, DeadEdge};
use crate::catalogue::prelude::*;

/// The merge blocks that `from` may break to: that of its construct, and that of its loop.
fn targets(module: &Module, from: Block) -> [Option<Block>; 2] {
    if module.is_loop_header(from) {
        return [module.merge_block(from), None];
    }
    let nesting = module.nesting(from);
    // A continue construct is left only from its last block.
    let may_leave =
        |&header: &Block| Some(header) != nesting.in_loop || !nesting.in_continue || module.has_edge(from, header);
    [nesting.construct, nesting.in_loop].map(|header| module.merge_block(header.filter(may_leave)?))
}

impl Transformation for proto::TransformationAddDeadBreak {
    type Plan = DeadEdge;

    fn check(&self, cx: &Context) -> Result<DeadEdge, Reject> {
        let (from, to) = (cx.block(self.from_block)?, cx.block(self.to_block)?);
        let is_break = targets(cx.module(), from).contains(&Some(to));
        require(is_break, Reject::NotA(Id(self.to_block), "a merge block that the block may break to"))?;
        DeadEdge::check(cx, from, to, self.break_condition_value, &self.phi_id)
    }

    fn apply(&self, edge: DeadEdge, edit: &mut Edit) {
        edge.add(edit);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Add a break from %{} to %{} that is never taken.", self.from_block, self.to_block)
    }
}

pub(super) const PASS: Pass = Pass::new("add_dead_breaks", "Adds a break that is never taken", |fuzz| {
    let (module, mut to) = (fuzz.module(), None);
    let branch = fuzz.pick_inst(&[Op::Branch], |branch| {
        module.block_of(branch).is_some_and(|from| {
            to = fuzz.random.pick_from(targets(module, from).into_iter().flatten());
            to.is_some_and(|to| dead_edge::is_promising(module, from, to))
        })
    })?;
    let (from, to) = (module.block_of(branch)?, to?);
    let (from_block, to_block) = (module.label(from).0, module.label(to).0);
    let (break_condition_value, phi_id) = dead_edge::prepare(fuzz, from, to)?;
    fuzz.commit(proto::TransformationAddDeadBreak { from_block, to_block, break_condition_value, phi_id })
})
.burst(4);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::control_flow::samples::{DIAMOND, LOOP, MAXIMAL};

    fn step(from: &str, to: &str, values: &str) -> String {
        format!("{{add_dead_break: {{from_block: %{from}, to_block: %{to}, phi_id: [{values}]}}}}")
    }

    #[test]
    fn leaves_a_continue_construct_only_from_its_last_block() {
        let mut case = Case::new(LOOP);
        let not_a_break = Reject::NotA(case.id("done"), "a merge block that the block may break to");
        assert_eq!(case.reject(&step("entry", "done", "%int_0")), not_a_break);
        assert_eq!(case.reject(&step("step", "done", "%int_0")), not_a_break);
        case.apply(&step("latch", "done", "%next")).assert_has("OpBranchConditional %false %done %loop");
        assert_eq!(case.reject(&step("latch", "done", "")), Reject::Rule(case.id("latch"), "does not end in OpBranch"));
    }

    #[test]
    fn needs_a_fitting_value_for_each_phi() {
        let case = Case::new(LOOP);
        assert_eq!(case.reject(&step("body", "done", "")), Reject::Rule(case.id("last"), "is given no value"));
        assert_eq!(case.reject(&step("body", "done", "%true")), Reject::WrongType(case.id("true"), case.id("int")));
        assert_eq!(case.reject(&step("body", "done", "%next")), Reject::Unavailable(case.id("next")));
        let case = Case::new(DIAMOND);
        assert_eq!(
            case.reject(&step("then", "join", "%a")),
            Reject::Malformed("values are given for an edge that exists")
        );
    }

    #[test]
    fn equal_targets_are_refused_in_1_6_and_under_maximal_reconvergence() {
        assert_eq!(Case::new(DIAMOND).hazard(&step("then", "join", "")), None);
        for setting in ["; version 1.6", MAXIMAL] {
            let case = Case::new(&format!("{setting} | {DIAMOND}"));
            let both = Reject::Rule(case.id("join"), "would be both targets of a conditional branch");
            assert_eq!(case.reject(&step("then", "join", "")), both);
        }
    }

    #[test]
    fn may_not_bypass_a_value_that_is_used_beyond_the_next_merge_block() {
        let case = Case::new(
            "OpBranch %loop | %loop = OpLabel | OpLoopMerge %done %step None | OpBranch %head
             %head = OpLabel | OpSelectionMerge %join None | OpBranchConditional %false %a %a
             %a = OpLabel | OpBranch %b
             %b = OpLabel | %v = OpCopyObject %int %int_1 | OpBranchConditional %false %done %join
             %join = OpLabel | OpBranchConditional %false %step %done
             %step = OpLabel | OpBranch %loop | %done = OpLabel | %use = OpCopyObject %int %v",
        );
        assert_eq!(case.reject(&step("a", "join", "")), Reject::Rule(case.id("v"), "would not dominate all its uses"));
    }

    #[test]
    fn unreachable_blocks_rule_some_edges_out() {
        let case = Case::new(
            "; needs %false | OpBranch %loop | %loop = OpLabel | %i = OpPhi %int %int_0 %entry %i %step
             OpLoopMerge %done %step None | OpBranch %body | %body = OpLabel | OpBranch %done
             %step = OpLabel | OpBranch %loop | %done = OpLabel",
        );
        assert_eq!(
            case.reject(&step("loop", "done", "")),
            Reject::Rule(case.id("i"), "takes a value from an unreachable block")
        );
        let case = Case::new(
            "; needs %false | OpBranch %loop | %loop = OpLabel | OpLoopMerge %done %loop None | OpBranch %loop | %done = OpLabel",
        );
        assert_eq!(case.reject(&step("loop", "done", "")), Reject::Rule(case.id("done"), "is unreachable"));
    }
}
