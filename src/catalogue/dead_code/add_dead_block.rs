//! Turns a branch into a selection on a constant, whose other side is a new block that never runs.
//!
//! ```diff
//! # %entry = OpLabel
//! - OpBranch %next
//! + OpSelectionMerge %next None
//! + OpBranchConditional %true %next %dead
//! + %dead = OpLabel
//! + OpBranch %next
//!   %next = OpLabel
//! ```
//! ```json
//! {add_dead_block: {fresh_id: %dead, existing_block: %entry, condition_value: true}}
//! ```

use crate::catalogue::control_flow::edits::{add_empty_block, branch_if, make_selection};
use crate::catalogue::control_flow::rules::{guard, nestable, plain_branch_target};
use crate::catalogue::control_flow::split_before;
use crate::catalogue::prelude::*;

pub(crate) struct Plan {
    header: Block,
    merge: Block,
    condition: Id,
}

/// The successor of `header`, if the two can enclose a selection.
fn merge_for(module: &Module, header: Block) -> Result<Block, Reject> {
    let merge = plain_branch_target(module, header)?;
    let label = module.label(merge);
    let has_role = module.is_merge_or_continue(merge) || module.is_loop_header(merge);
    require(!has_role, Reject::Rule(label, "is a merge block, a continue target or a loop header"))?;
    let is_entered_otherwise =
        module.incoming(merge).any(|from| from != header && module.is_structurally_reachable(from));
    require(
        module.dominates(header, merge) && !is_entered_otherwise,
        Reject::Rule(label, "is not dominated by the block"),
    )?;
    Ok(merge)
}

impl Transformation for proto::TransformationAddDeadBlock {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        cx.fresh(self.fresh_id)?;
        let condition = guard(cx, self.condition_value, Relevant)?;
        let (module, header) = (cx.module(), cx.block(self.existing_block)?);
        let merge = merge_for(module, header)?;
        for phi in module.phis(merge) {
            cx.type_at(module.operand(phi, 0), module.terminator(header))?;
        }
        require(module.phis_have_room(merge, 1), Reject::Rule(module.label(merge), "has too many predecessors"))?;
        nestable(module, &[header])?;
        Ok(Plan { header, merge, condition })
    }

    fn apply(&self, Plan { header, merge, condition }: Plan, edit: &mut Edit) {
        let (ir, dead) = (&mut edit.ir, Id(self.fresh_id));
        let live = ir.label(merge);
        make_selection(ir, header, live, branch_if(condition, self.condition_value, live, dead));
        add_empty_block(ir, BlockPos::After(header), dead, live);
        let values: Vec<Id> = ir.phis(merge).map(|phi| ir.operand(phi, 0)).collect();
        ir.extend_phis(merge, dead, values);
        edit.facts.mark_dead(dead);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Add the block %{}, which never runs, after %{}.", self.fresh_id, self.existing_block)
    }
}

pub(super) const PASS: Pass = Pass::new("add_dead_blocks", "Adds a block that never runs", attempt)
    .staple()
    .burst(4)
    .then(&["replace_branches_from_dead_blocks_with_exits"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let ready = fuzz.pick_block(|block| merge_for(module, block).is_ok()).filter(|_| fuzz.random.percent(70));
    // Compilers leave few branches that qualify, but the first half of a split block does.
    let header = ready.or_else(|| {
        let point = fuzz.pick_point(Op::Branch)?;
        let block = fuzz.module().block_of(point)?;
        split_before(fuzz, point).map(|_| block)
    })?;
    let condition_value = fuzz.random.coin();
    fuzz.ensure_bool(condition_value, Relevant)?;
    let (fresh_id, existing_block) = (fuzz.fresh_id(), fuzz.module().label(header).0);
    fuzz.commit(proto::TransformationAddDeadBlock { fresh_id, existing_block, condition_value })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::control_flow::samples::{DIAMOND, LOOP};

    fn after(block: &str) -> String {
        format!("{{add_dead_block: {{fresh_id: %new, existing_block: %{block}}}}}")
    }

    #[test]
    fn rejects_branches_that_cannot_become_a_selection() {
        let case = Case::new(LOOP);
        let has_role = "is a merge block, a continue target or a loop header";
        assert_eq!(case.reject(&after("i")), Reject::NotA(case.id("i"), "a block"));
        assert_eq!(case.reject(&after("loop")), Reject::Rule(case.id("loop"), "is a header"));
        assert_eq!(case.reject(&after("done")), Reject::Rule(case.id("done"), "does not end in OpBranch"));
        assert_eq!(case.reject(&after("entry")), Reject::Rule(case.id("loop"), has_role));
        assert_eq!(case.reject(&after("tail")), Reject::Rule(case.id("step"), has_role));
        let case = Case::new(DIAMOND).fact("{id_is_irrelevant: {result_id: %false}}");
        assert_eq!(case.reject(&after("entry")), Reject::Missing("that boolean constant"));
    }

    #[test]
    fn an_unreachable_merge_block_counts_as_a_way_in() {
        let case = Case::new(
            "OpSelectionMerge %end None | OpBranchConditional %false %a %b
             %a = OpLabel | OpBranch %meet
             %b = OpLabel | OpSelectionMerge %never None | OpBranchConditional %false %quit %quit
             %quit = OpLabel | OpReturn | %never = OpLabel | OpBranch %meet
             %meet = OpLabel | OpBranch %end | %end = OpLabel",
        );
        assert_eq!(case.reject(&after("a")), Reject::Rule(case.id("meet"), "is not dominated by the block"));
    }

    #[test]
    fn extends_phis_and_records_the_block_as_dead() {
        let mut case = Case::new("; needs %false | OpBranch %b | %b = OpLabel | %p = OpPhi %int %int_1 %entry");
        case.apply(&after("entry")).assert_has("%p = OpPhi %int %int_1 %entry %int_1 %new");
        assert!(case.cx.facts().is_dead(case.id("new")));
    }
}
