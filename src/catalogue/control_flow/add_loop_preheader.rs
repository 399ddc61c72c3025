//! Adds a block through which every way into a loop passes. Phis that choose between those ways move into it.
//!
//! ```diff
//! # %entry = OpLabel
//! - OpBranch %loop
//! + OpBranch %ahead
//! + %ahead = OpLabel
//! + OpBranch %loop
//!   %loop = OpLabel
//! - %i = OpPhi %int %int_0 %entry %int_1 %loop
//! + %i = OpPhi %int %int_0 %ahead %int_1 %loop
//!   OpLoopMerge %done %loop None
//!   OpBranchConditional %false %loop %done
//! # %done = OpLabel
//! ```
//! ```json
//! {add_loop_preheader: {loop_header_block: %loop, fresh_id: %ahead}}
//! ```

use super::edits::{add_empty_block, redirect};
use super::rules::reconverges_maximally;
use crate::catalogue::prelude::*;

pub(crate) struct Plan {
    header: Block,
    latch: Block,
}

/// How many of the message's ids for phis must be fresh.
fn phi_ids_needed(module: &Module, header: Block) -> usize {
    if module.incoming(header).count() > 2 { module.phis(header).count() } else { 0 }
}

fn is_in_loop(module: &Module, header: Block, block: Block) -> bool {
    block == header || module.dominates(header, block)
}

impl Transformation for proto::TransformationAddLoopPreheader {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, label) = (cx.module(), Id(self.loop_header_block));
        let header = cx.block(label)?;
        require(module.is_loop_header(header), Reject::NotA(label, "a loop header"))?;
        let (inner, outer): (Vec<Block>, Vec<Block>) =
            module.predecessors(header).into_iter().partition(|&from| is_in_loop(module, header, from));
        let (&[latch], false) = (&inner[..], outer.is_empty()) else {
            return Err(Reject::Rule(label, "lacks a way in or a reachable back edge"));
        };
        let phi_ids = self.phi_id.get(..phi_ids_needed(module, header)).ok_or(Reject::NoIdFor(label))?;
        cx.all_fresh(phi_ids.iter().chain([&self.fresh_id]))?;
        if outer.len() > 1 && reconverges_maximally(module) {
            let has_role = module.declarers(header).any(|other| other != header)
                || outer.iter().any(|&from| module.op(module.terminator(from)) == Op::Switch);
            require(has_role, Reject::Rule(label, "has several ways in, which may not meet in a plain block"))?;
        }
        Ok(Plan { header, latch })
    }

    fn apply(&self, Plan { header, latch }: Plan, edit: &mut Edit) {
        let ir = &mut edit.ir;
        let (old, new, latch) = (Id(self.loop_header_block), Id(self.fresh_id), ir.label(latch));
        redirect(ir, old, new, |module, block| !is_in_loop(module, header, block));
        let preheader = add_empty_block(ir, BlockPos::Before(header), new, old);
        for (index, phi) in ir.phis(header).enumerate().collect::<Vec<_>>() {
            let (back, ways_in): (Vec<_>, Vec<_>) = ir.phi_pairs(phi).partition(|&(_, from)| from == latch);
            if let [(_, from)] = ways_in[..] {
                ir.replace_uses(from, new, |_, inst| inst == phi);
            } else if let Some(chosen) = self.phi_id.get(index).map(Id::from) {
                let (at, ty) = (Pos::Before(ir.terminator(preheader)), ir.result_type(phi));
                ir.insert(at, Op::Phi, ty, chosen, ways_in.into_iter().flat_map(<[Id; 2]>::from));
                ir.set_operands(phi, [(chosen, new)].into_iter().chain(back).flat_map(<[Id; 2]>::from));
            }
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        [&[self.fresh_id], &self.phi_id[..]].concat()
    }

    fn explain(&self) -> String {
        format!("Enter the loop %{} through the new block %{}.", self.loop_header_block, self.fresh_id)
    }
}

pub(super) const PASS: Pass = Pass::new("add_loop_preheaders", "Adds a block ahead of a loop", |fuzz| {
    let header = fuzz.module().block_of(fuzz.pick_inst(&[Op::LoopMerge], |_| true)?)?;
    add_preheader(fuzz, header).map(drop)
})
.weight(5)
.burst(2)
.then(&["duplicate_regions_with_selections", "wrap_regions_in_selections"]);

/// Gives the loop `header` a new preheader, and returns that.
pub(super) fn add_preheader(fuzz: &mut Fuzzer, header: Block) -> Option<Block> {
    let module = fuzz.module();
    let (fresh_id, phi_id) = (fuzz.fresh_id(), fuzz.fresh_ids(phi_ids_needed(module, header)));
    fuzz.afford(Some(module.block_func(header)), 2 + phi_id.len())?;
    fuzz.commit(proto::TransformationAddLoopPreheader { loop_header_block: module.label(header).0, fresh_id, phi_id })?;
    fuzz.module().block(Id(fresh_id))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::control_flow::samples::MAXIMAL;

    /// A loop with two ways in, inside a selection that merges at `merge`.
    fn two_ways_in(merge: &str) -> String {
        format!(
            "OpSelectionMerge %{merge} None | OpBranchConditional %true %a %b
             %a = OpLabel | OpBranch %loop | %b = OpLabel | OpBranch %loop
             %loop = OpLabel | %i = OpPhi %int %int_1 %a %i %latch %int_2 %b | OpLoopMerge %done %latch None | OpBranch %latch
             %latch = OpLabel | OpBranchConditional %false %loop %done | %done = OpLabel | OpBranch %end | %end = OpLabel"
        )
    }

    fn step(header: &str, ids: &str) -> String {
        format!("{{add_loop_preheader: {{loop_header_block: %{header}, fresh_id: %new, phi_id: [{ids}]}}}}")
    }

    #[test]
    fn takes_over_the_ways_in_and_the_role_of_merge_block() {
        let mut case = Case::new(&two_ways_in("loop"));
        assert_eq!(case.reject(&step("a", "")), Reject::NotA(case.id("a"), "a loop header"));
        assert_eq!(case.reject(&step("loop", "")), Reject::NoIdFor(case.id("loop")));
        assert_eq!(case.reject(&step("loop", "%new")), Reject::NotFresh(case.id("new")));
        case.apply(&step("loop", "%first")).assert_has("OpSelectionMerge %new None");
        case.assert_has("%first = OpPhi %int %int_1 %a %int_2 %b | OpBranch %loop | %loop = OpLabel | %i = OpPhi %int %first %new %i %latch");
    }

    #[test]
    fn under_maximal_reconvergence_ways_meet_only_in_a_merge_block() {
        assert_eq!(Case::new(&format!("{MAXIMAL} | {}", two_ways_in("loop"))).hazard(&step("loop", "%first")), None);
        let case = Case::new(&format!("{MAXIMAL} | {}", two_ways_in("end")));
        let rule = "has several ways in, which may not meet in a plain block";
        assert_eq!(case.reject(&step("loop", "%first")), Reject::Rule(case.id("loop"), rule));
    }

    #[test]
    fn rejects_a_loop_that_never_repeats() {
        let case = Case::new(
            "OpBranch %loop | %loop = OpLabel | OpLoopMerge %done %latch None | OpBranch %done
             %latch = OpLabel | OpBranch %loop | %done = OpLabel",
        );
        assert_eq!(
            case.reject(&step("loop", "")),
            Reject::Rule(case.id("loop"), "lacks a way in or a reachable back edge")
        );
    }
}
