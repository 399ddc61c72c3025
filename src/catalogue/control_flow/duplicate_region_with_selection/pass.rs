//! Proposes regions to copy.

use super::Original;
use crate::catalogue::control_flow::sampling::{pick_exit, split_at_start};
use crate::catalogue::prelude::*;

/// The most instructions that one step copies.
const MAX_SIZE: usize = 300;

pub(in crate::catalogue::control_flow) const PASS: Pass =
    Pass::new("duplicate_regions_with_selections", "Copies a region into both sides of a selection", attempt)
        .weight(7)
        .burst(2)
        .then(&["flatten_conditional_branches", "swap_conditional_branch_operands"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let mut entry = fuzz.pick_block(|block| module.is_reachable(block) && !module.is_loop_header(block))?;
    let mut exit = pick_exit(fuzz, entry, |block| module.merge_inst(block).is_none())?;
    if module.incoming(entry).count() != 1 || module.is_merge_or_continue(entry) {
        let rest = split_at_start(fuzz, entry)?;
        (entry, exit) = (rest, if exit == entry { rest } else { exit });
    }

    let module = fuzz.module();
    let original = Original::new(module, entry, exit).ok()?;
    // Khronos' tool orders the phis of several blocks' values by heap address, and later steps list values in phi order.
    let is_ordered = original.merged.windows(2).all(|pair| module.def_block(pair[0]) == module.def_block(pair[1]));
    (!fuzz.rules().original_only || is_ordered && original.region.matches_dominance(module)).then_some(())?;
    let func = module.block_func(entry);
    let size = original.region.insts(module).count() + original.region.blocks.len() + original.merged.len();
    fuzz.afford(Some(func), size).filter(|()| size <= MAX_SIZE && original.hazard(fuzz).is_ok())?;
    let callees = original.region.insts(module).filter_map(|inst| module.callee(inst));
    fuzz.afford_call(func, callees.map(|callee| module.inlined_func_size(callee)).fold(0, u64::saturating_add))?;

    let relevance = Relevance::irrelevant_if(original.twin_hazard(fuzz).is_ok());
    let condition_id = fuzz.ensure_bool(fuzz.random.coin(), relevance)?.0;
    let module = fuzz.module();
    let renamed = |ids: &mut dyn Iterator<Item = Id>| pairs(ids.map(|id| (id, fuzz.fresh_id())));
    let blocks = original.region.blocks.iter();
    let step = proto::TransformationDuplicateRegionWithSelection {
        new_entry_fresh_id: fuzz.fresh_id(),
        condition_id,
        merge_label_fresh_id: fuzz.fresh_id(),
        entry_block_id: module.label(entry).0,
        exit_block_id: module.label(exit).0,
        original_label_to_duplicate_label: renamed(&mut blocks.clone().map(|&block| module.label(block))),
        original_id_to_duplicate_id: renamed(&mut blocks.flat_map(|&block| module.results(block))),
        original_id_to_phi_id: renamed(&mut original.merged.iter().copied()),
    };
    fuzz.commit(step)
}
