//! Runs both arms of a selection, one after the other, and turns the phis where they met into OpSelect. Each
//! instruction that does more than compute gets a small selection of its own.
//!
//! ```diff
//! # %var = OpVariable %ptr_Function_int Function
//! - OpSelectionMerge %join None
//! - OpBranchConditional %true %then %join
//! + OpBranch %then
//!   %then = OpLabel
//!   %sum = OpIAdd %int %int_1 %int_2
//! + OpSelectionMerge %after None
//! + OpBranchConditional %true %store %after
//! + %store = OpLabel
//!   OpStore %var %sum
//! + OpBranch %after
//! + %after = OpLabel
//!   OpBranch %join
//!   %join = OpLabel
//! - %value = OpPhi %int %int_0 %entry %sum %then
//! + %value = OpSelect %int %true %sum %int_0
//! ```
//! ```json
//! {flatten_conditional_branch: {header_block_id: %entry, true_branch_first: true, side_effect_wrapper_info: [
//!   {instruction: at(%sum, OpStore, 0), merge_block_id: %after, execute_block_id: %store}]}}
//! ```

mod conditional;
mod pass;
#[cfg(test)]
mod tests;
mod wrapper;

use conditional::Conditional;
pub(super) use pass::PASS;
use rustc_hash::FxHashMap;
use wrapper::Wrapper;

use crate::catalogue::prelude::*;
use crate::ir::Editor;

pub(crate) struct Plan {
    conditional: Conditional,
    wrappers: FxHashMap<Inst, Wrapper>,
    /// For vectors of 2, 3 and 4 lanes: the id and type of a vector of the condition, if a select is to use one.
    selectors: [Option<(Id, Id)>; 3],
}

/// The index in `Plan::selectors` for values of type `ty`.
fn selector_slot(module: &Module, ty: Id) -> Option<usize> {
    (module.lanes(ty).1 as usize).checked_sub(2).filter(|&slot| slot < 3)
}

/// Before SPIR-V 1.4, a select takes one boolean for each lane, and no other composite.
fn has_restricted_select(module: &Module) -> bool {
    module.version() < Version(1, 4)
}

fn is_selectable(module: &Module, ty: Id) -> bool {
    !(has_restricted_select(module) && module.is_composite(ty)) || selector_slot(module, ty).is_some()
}

impl proto::TransformationFlattenConditionalBranch {
    fn selector_ids(&self) -> [u32; 3] {
        [self.fresh_id_for_bvec2_selector, self.fresh_id_for_bvec3_selector, self.fresh_id_for_bvec4_selector]
    }

    fn selectors(&self, module: &Module, conditional: &Conditional) -> Result<[Option<(Id, Id)>; 3], Reject> {
        let (mut selectors, is_restricted) = ([None; 3], has_restricted_select(module));
        for phi in module.phis(conditional.meet).filter(|_| is_restricted || conditional.has_arms()) {
            let ty = module.result_type(phi);
            require(is_selectable(module, ty), Reject::NotA(ty, "a type that this version can select"))?;
            let Some(slot) = selector_slot(module, ty) else { continue };
            let id = Id(self.selector_ids()[slot]);
            require(id.is_some() || !is_restricted, Reject::NoIdFor(module.result(phi)))?;
            if id.is_some() {
                let vector = module.find_bool_type().and_then(|bool| module.find_vector_type(bool, slot as u32 + 2));
                selectors[slot] = Some((id, vector.ok_or(Reject::Missing("a boolean vector type"))?));
            }
        }
        Ok(selectors)
    }
}

impl Transformation for proto::TransformationFlattenConditionalBranch {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let conditional = Conditional::new(cx, cx.block(self.header_block_id)?)?;
        let (mut wrappers, mut fresh) = (FxHashMap::default(), Vec::new());
        for info in &self.side_effect_wrapper_info {
            if let Some(inst) = cx.find(&info.instruction).ok().filter(|inst| !wrappers.contains_key(inst)) {
                let wrapper = Wrapper::given(cx, inst, info)?;
                fresh.extend(wrapper.given_ids());
                wrappers.insert(inst, wrapper);
            }
        }
        cx.all_fresh(fresh.into_iter().chain(self.selector_ids().map(Id).into_iter().filter(|id| id.is_some())))?;
        for inst in conditional.effects(cx.module()) {
            if let std::collections::hash_map::Entry::Vacant(entry) = wrappers.entry(inst) {
                cx.overflow_for(Id(self.header_block_id))?;
                entry.insert(Wrapper::improvised(cx, inst));
            }
        }
        Ok(Plan { selectors: self.selectors(cx.module(), &conditional)?, conditional, wrappers })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        plan.conditional.hazard(cx)
    }

    fn apply(&self, Plan { conditional, wrappers, selectors }: Plan, edit: &mut Edit) {
        let Conditional { header, condition, meet, .. } = conditional;
        if conditional.has_arms() {
            select_at_meet(&mut edit.ir, &conditional, selectors);
        }
        // Each arm goes directly after the header, so the one that runs last is placed first.
        let mut next = meet;
        for side in [!self.true_branch_first, self.true_branch_first] {
            let (arm, mut end) = (conditional.arm(side), header);
            for &block in arm {
                edit.ir.move_block(block, BlockPos::After(end));
                end = block;
                for inst in wrapper::effects(&edit.ir, block).collect::<Vec<_>>() {
                    let is_dead = end == block && edit.facts.is_dead(edit.ir.label(block));
                    end = wrappers[&inst].enclose(edit, inst, (condition, side), is_dead);
                }
            }
            if let Some(&first) = arm.first() {
                let ir = &mut edit.ir;
                ir.set_operand(ir.terminator(end), 0, ir.label(next));
                ir.rename_predecessor(next, ir.label(header), ir.label(end));
                next = first;
            }
        }
        let ir = &mut edit.ir;
        ir.remove(ir.block_end(header));
        ir.rewrite(ir.terminator(header), Op::Branch, [ir.label(next)]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        let wrapping = self.side_effect_wrapper_info.iter().flat_map(|info| {
            [
                info.merge_block_id,
                info.execute_block_id,
                info.actual_result_id,
                info.alternative_block_id,
                info.placeholder_result_id,
            ]
        });
        wrapping.chain(self.selector_ids()).collect()
    }

    fn explain(&self) -> String {
        format!("Run both arms of the selection %{}, and select their results.", self.header_block_id)
    }
}

fn select_at_meet(ir: &mut Editor, conditional: &Conditional, selectors: [Option<(Id, Id)>; 3]) {
    let ends = [true, false].map(|side| conditional.arm_end(side));
    for phi in ir.phis(conditional.meet).collect::<Vec<_>>() {
        let vector = selector_slot(ir, ir.result_type(phi)).and_then(|slot| selectors[slot]);
        let [yes, no] = ends.map(|end| ir.phi_value(phi, end).unwrap_or_default());
        ir.rewrite(phi, Op::Select, [vector.map_or(conditional.condition, |(id, _)| id), yes, no]);
    }
    for (lanes, selector) in (2..).zip(selectors) {
        if let Some((id, ty)) = selector {
            let copies = std::iter::repeat_n(conditional.condition, lanes);
            ir.insert(Pos::Start(conditional.meet), Op::CompositeConstruct, ty, id, copies);
        }
    }
}
