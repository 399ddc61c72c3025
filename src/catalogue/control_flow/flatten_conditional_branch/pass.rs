//! Proposes selections to flatten.

use super::{Conditional, has_restricted_select, is_selectable, selector_slot, wrapper};
use crate::catalogue::prelude::*;

/// The most instructions that one step wraps. Each costs up to ten new ones.
const MAX_WRAPPERS: usize = 24;

pub(in crate::catalogue::control_flow) const PASS: Pass =
    Pass::new("flatten_conditional_branches", "Runs both arms of a selection and selects the results", attempt)
        .burst(3)
        .then(&["replace_opselects_with_conditional_branches", "merge_blocks"]);

fn flattenable(fuzz: &Fuzzer, merge: Inst) -> Option<Conditional> {
    let module = fuzz.module();
    let conditional = Conditional::new(fuzz, module.block_of(merge)?).ok()?;
    let is_copyable = |inst| !wrapper::has_value(module, inst) || module.is_plain_data(module.result_type(inst));
    let is_fit = conditional.effects(module).count() <= MAX_WRAPPERS
        && conditional.effects(module).all(is_copyable)
        && module.phis(conditional.meet).all(|phi| is_selectable(module, module.result_type(phi)))
        && conditional.hazard(fuzz).is_ok();
    is_fit.then_some(conditional)
}

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let mut found = None;
    fuzz.pick_inst(&[Op::SelectionMerge], |merge| {
        found = flattenable(fuzz, merge);
        found.is_some()
    })?;
    let (module, conditional) = (fuzz.module(), found?);
    let effects: Vec<Inst> = conditional.effects(module).collect();
    fuzz.afford(Some(module.block_func(conditional.header)), 10 * effects.len())?;

    let mut selectors = [0; 3];
    let wants_vectors = has_restricted_select(module) || fuzz.random.coin();
    let slots = module.phis(conditional.meet).filter_map(|phi| selector_slot(module, module.result_type(phi)));
    for slot in slots.filter(|_| wants_vectors).collect::<Vec<_>>() {
        let bool = fuzz.ensure_bool_type()?;
        fuzz.ensure_vector_type(bool, slot as u32 + 2)?;
        selectors[slot] = fuzz.fresh_id();
    }
    let side_effect_wrapper_info = effects.into_iter().map(|inst| wrapper_for(fuzz, inst)).collect::<Option<_>>()?;
    fuzz.commit(proto::TransformationFlattenConditionalBranch {
        header_block_id: fuzz.module().label(conditional.header).0,
        true_branch_first: fuzz.random.coin(),
        fresh_id_for_bvec2_selector: selectors[0],
        fresh_id_for_bvec3_selector: selectors[1],
        fresh_id_for_bvec4_selector: selectors[2],
        side_effect_wrapper_info,
    })
}

fn wrapper_for(fuzz: &mut Fuzzer, inst: Inst) -> Option<proto::SideEffectWrapperInfo> {
    let mut info = proto::SideEffectWrapperInfo {
        instruction: fuzz.describe(inst),
        merge_block_id: fuzz.fresh_id(),
        execute_block_id: fuzz.fresh_id(),
        ..Default::default()
    };
    if wrapper::has_value(fuzz.module(), inst) {
        info.value_to_copy_id = fuzz.ensure_zero(fuzz.module().result_type(inst), Irrelevant)?.0;
        info.actual_result_id = fuzz.fresh_id();
        info.alternative_block_id = fuzz.fresh_id();
        info.placeholder_result_id = fuzz.fresh_id();
    }
    Some(info)
}
