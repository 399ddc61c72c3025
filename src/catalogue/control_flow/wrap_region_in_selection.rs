//! Puts a region inside a selection whose two targets are the same, on a condition that does not matter.
//! SPIR-V 1.6 and maximal reconvergence forbid such a branch.
//!
//! ```diff
//! # ; fact {id_is_irrelevant: {result_id: %true}}
//!   %entry = OpLabel
//! - OpBranch %inner
//! + OpSelectionMerge %exit None
//! + OpBranchConditional %true %inner %inner
//!   %inner = OpLabel
//!   OpBranch %exit
//!   %exit = OpLabel
//! ```
//! ```json
//! {wrap_region_in_selection: {region_entry_block_id: %entry, region_exit_block_id: %exit, branch_condition: true}}
//! ```

use super::edits::make_selection;
use super::rules::{equal_targets, guard, nestable, plain_branch_target};
use super::sampling::{pick_exit, split_at_start};
use crate::catalogue::prelude::*;

pub(crate) struct Plan {
    header: Block,
    inner: Block,
    condition: Id,
}

/// The blocks of a selection from `header` to `merge`, if the rules of structured control flow allow one: it is
/// entered only at the header, and left only at the merge block or by a break or continue.
fn construct(module: &Module, header: Block, merge: Block) -> Option<Vec<Block>> {
    let nesting = module.nesting(header);
    let own_loop = nesting.in_loop.filter(|_| !nesting.in_continue);
    let ways_out = [
        Some(merge),
        nesting.in_switch.and_then(|switch| module.merge_block(switch)),
        own_loop.and_then(|outer| module.merge_block(outer)),
        own_loop.and_then(|outer| module.continue_target(outer)),
    ];
    let (mut blocks, mut members, mut next) = (vec![header], HandleSet::from_iter([header]), 0);
    while let Some(&block) = blocks.get(next) {
        next += 1;
        let is_enclosed = module.dominates(header, block) && !module.dominates(merge, block);
        (is_enclosed || !module.is_reachable(block)).then_some(())?;
        let onward = module.successors(block).chain(module.merge_block(block)).chain(module.continue_target(block));
        blocks.extend(onward.filter(|&to| !ways_out.contains(&Some(to)) && members.insert(to)));
    }
    let is_entered_from_inside = |block: Block| {
        let mut sources = module.incoming(block).chain(module.declarers(block));
        sources.all(|from| {
            let is_own_back_edge = block == merge && (from == merge || module.back_edge_block(merge) == Some(from));
            members.contains(from) || is_own_back_edge || !module.is_structurally_reachable(from)
        })
    };
    blocks[1..].iter().copied().chain([merge]).all(is_entered_from_inside).then_some(blocks)
}

impl Transformation for proto::TransformationWrapRegionInSelection {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, exit) = (cx.module(), Id(self.region_exit_block_id));
        let (header, merge) = (cx.block(self.region_entry_block_id)?, cx.block(exit)?);
        let condition = guard(cx, self.branch_condition, Irrelevant)?;
        let inner = plain_branch_target(module, header)?;
        equal_targets(module, inner)?;
        require(module.header_of_merge(merge).is_none(), Reject::Rule(exit, "is a merge block already"))?;
        let place = |block| (module.nesting(block).construct, module.is_in_continue_construct(block));
        require(place(header) == place(merge), Reject::Rule(exit, "is in another construct"))?;
        let is_region = module.strictly_dominates(header, merge) && module.post_dominates(merge, header);
        let blocks = is_region.then(|| construct(module, header, merge)).flatten();
        nestable(module, &blocks.ok_or(Reject::NotA(exit, "the exit of a region from that entry"))?)?;
        Ok(Plan { header, inner, condition })
    }

    fn apply(&self, Plan { header, inner, condition }: Plan, edit: &mut Edit) {
        let target = edit.ir.label(inner);
        make_selection(&mut edit.ir, header, Id(self.region_exit_block_id), [condition, target, target]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!(
            "Put the blocks between %{} and %{} inside a selection.",
            self.region_entry_block_id, self.region_exit_block_id
        )
    }
}

pub(super) const PASS: Pass =
    Pass::new("wrap_regions_in_selections", "Nests a region in a selection that always enters it", attempt)
        .weight(7)
        .burst(3)
        .then(&["add_dead_breaks", "flatten_conditional_branches"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let header = fuzz.pick_block(|block| module.is_reachable(block) && !module.is_loop_header(block))?;
    equal_targets(module, header).ok()?;
    let mut merge = pick_exit(fuzz, header, |block| !module.is_loop_header(block))?;
    if merge == header || plain_branch_target(module, header).is_err() {
        let rest = split_at_start(fuzz, header)?;
        merge = if merge == header { rest } else { merge };
    }
    if fuzz.module().header_of_merge(merge).is_some() {
        merge = split_at_start(fuzz, merge)?;
    }
    let branch_condition = fuzz.random.coin();
    fuzz.ensure_bool(branch_condition, Irrelevant)?;
    let [region_entry_block_id, region_exit_block_id] = [header, merge].map(|block| fuzz.module().label(block).0);
    fuzz.commit(proto::TransformationWrapRegionInSelection {
        region_entry_block_id,
        region_exit_block_id,
        branch_condition,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::control_flow::samples::{DIAMOND, LOOP};

    fn case(text: &str) -> Case {
        Case::new(text).fact("{id_is_irrelevant: {result_id: %false}}")
    }

    fn wrap(entry: &str, exit: &str) -> String {
        format!("{{wrap_region_in_selection: {{region_entry_block_id: %{entry}, region_exit_block_id: %{exit}}}}}")
    }

    #[test]
    fn the_ends_must_be_plain_blocks_of_one_construct() {
        assert_eq!(Case::new(LOOP).reject(&wrap("body", "tail")), Reject::Missing("that irrelevant boolean"));
        let case = case(LOOP);
        assert_eq!(case.reject(&wrap("entry", "done")), Reject::Rule(case.id("done"), "is a merge block already"));
        assert_eq!(case.reject(&wrap("body", "latch")), Reject::Rule(case.id("latch"), "is in another construct"));
        assert_eq!(
            case.reject(&wrap("tail", "body")),
            Reject::NotA(case.id("body"), "the exit of a region from that entry")
        );
        assert_eq!([wrap("entry", "loop"), wrap("step", "latch")].map(|step| case.hazard(&step)), [None, None]);
    }

    #[test]
    fn encloses_whole_constructs_but_not_in_1_6() {
        let text = format!("{DIAMOND} | OpBranch %end | %end = OpLabel");
        assert_eq!(case(&text).hazard(&wrap("entry", "end")), None);
        let case = case(&format!("; version 1.6 | {text}"));
        assert_eq!(
            case.reject(&wrap("entry", "end")),
            Reject::Rule(case.id("head"), "would be both targets of a conditional branch")
        );
    }

    #[test]
    fn may_not_hide_a_break_from_an_outer_selection() {
        let case = case(
            "OpBranch %loop | %loop = OpLabel | OpLoopMerge %done %step None | OpBranch %head
             %head = OpLabel | OpSelectionMerge %join None | OpBranchConditional %false %a %join
             %a = OpLabel | OpBranch %b | %b = OpLabel | OpBranchConditional %false %join %c
             %c = OpLabel | OpBranch %done | %join = OpLabel | OpBranch %step | %step = OpLabel | OpBranch %loop | %done = OpLabel",
        );
        assert_eq!(case.reject(&wrap("a", "c")), Reject::NotA(case.id("c"), "the exit of a region from that entry"));
    }
}
