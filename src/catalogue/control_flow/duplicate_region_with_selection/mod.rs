//! Copies a region, and lets a condition choose which of the two runs. Phis bring their values together again.
//!
//! ```diff
//! # %entry = OpLabel
//! - OpBranch %work
//! + OpBranch %choose
//! + %choose = OpLabel
//! + OpSelectionMerge %join None
//! + OpBranchConditional %true %work %work2
//!   %work = OpLabel
//!   %sum = OpIAdd %int %int_1 %int_2
//! + OpBranch %join
//! + %work2 = OpLabel
//! + %sum2 = OpIAdd %int %int_1 %int_2
//! + OpBranch %join
//! + %join = OpLabel
//! + %either = OpPhi %int %sum %work %sum2 %work2
//!   OpBranch %next
//!   %next = OpLabel
//! - %twice = OpIMul %int %sum %int_2
//! + %twice = OpIMul %int %either %int_2
//! ```
//! ```json
//! {duplicate_region_with_selection: {new_entry_fresh_id: %choose, condition_id: %true, merge_label_fresh_id: %join,
//!   entry_block_id: %work, exit_block_id: %work, original_label_to_duplicate_label: [pair(%work, %work2)],
//!   original_id_to_duplicate_id: [pair(%sum, %sum2)], original_id_to_phi_id: [pair(%sum, %either)]}}
//! ```

mod pass;
#[cfg(test)]
mod tests;

pub(super) use pass::PASS;
use rustc_hash::FxHashMap;

use super::edits::{add_empty_block, end_with_branch, make_selection, move_notes, redirect};
use super::rules::{nestable, phi_for, stays_known_dead, variable_pointer};
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;
use crate::ir::Region;

/// A region that can be copied.
pub(crate) struct Original {
    region: Region,
    predecessor: Block,
    /// The values that get a phi, in layout order.
    merged: Vec<Id>,
}

pub(crate) struct Plan {
    original: Original,
    /// Each label and value in layout order, with the id of its copy and of its phi where the message gives them.
    ids: Vec<(Id, Option<Id>, Option<Option<Id>>)>,
}

/// Whether values of type `ty` get a phi if they are available at the exit. The others must not be used after it.
fn gets_phi(module: &Module, ty: Id) -> bool {
    match module.ty(ty) {
        Type::Void | Type::Other(Op::TypeSampledImage) => false,
        Type::Pointer { .. } => module.has_capability(Capability::VariablePointers),
        _ => true,
    }
}

impl Original {
    fn new(module: &Module, entry: Block, exit: Block) -> Result<Original, Reject> {
        let &[predecessor] = &module.predecessors(entry)[..] else {
            return Err(Reject::Rule(module.label(entry), "does not have exactly one predecessor"));
        };
        let (label, last) = (module.label(exit), module.terminator(exit));
        let ends_plainly = matches!(
            module.op(last),
            Op::Branch | Op::BranchConditional | Op::Return | Op::ReturnValue | Op::Unreachable | Op::Kill
        );
        require(
            ends_plainly && module.merge_inst(exit).is_none(),
            Reject::Rule(label, "ends in a way that cannot move"),
        )?;
        let region =
            Region::new(module, entry, exit).ok_or(Reject::NotA(label, "the exit of a region from that entry"))?;
        nestable(module, &region.blocks)?;

        let mut merged = Vec::new();
        for &block in &region.blocks {
            let matters = |from| module.phis(block).next().is_some() || module.is_structurally_reachable(from);
            let has_side_entry =
                block != entry && module.incoming(block).any(|from| !region.contains(from) && matters(from));
            require(!has_side_entry, Reject::Rule(module.label(block), "has an unreachable predecessor"))?;
            require(
                !module.body(block).any(|inst| module.is_opaque(inst)),
                Reject::Rule(module.label(block), "has unknown code"),
            )?;
            let values = module.body(block).filter(|&inst| module.result(inst).is_some());
            for inst in values.filter(|_| module.dominates(block, exit)) {
                let id = module.result(inst);
                if gets_phi(module, module.result_type(inst)) {
                    phi_for(module, inst)?;
                    merged.push(id);
                } else {
                    let stays_inside =
                        |user| user != last && (region.holds(module, user) || module.block_of(user).is_none());
                    require(
                        module.users(id).all(stays_inside),
                        Reject::Rule(id, "is used after the region, and cannot pass through a phi"),
                    )?;
                }
            }
        }
        Ok(Original { region, predecessor, merged })
    }

    /// The labels and values, in layout order.
    fn ids(&self, module: &Module) -> impl Iterator<Item = Id> {
        self.region.blocks.iter().flat_map(|&block| std::iter::once(module.label(block)).chain(module.results(block)))
    }

    /// The hazards that do not depend on the condition.
    fn hazard(&self, cx: &Context) -> Result<(), Hazard> {
        let module = cx.module();
        self.region.blocks.iter().try_for_each(|&block| stays_known_dead(cx, block))?;
        self.merged.iter().try_for_each(|&id| variable_pointer(module, id))?;
        let decorated = self.ids(module).find(|&id| module.is_decorated(id));
        decorated.map_or(Ok(()), |id| Err(Hazard::Behaviour(id, "has decorations that its copy would lack")))
    }

    /// The hazards of a condition that differs between invocations.
    fn twin_hazard(&self, cx: &Context) -> Result<(), Hazard> {
        cx.twin_hazard(&self.region.blocks, cx.module().terminator(self.region.exit))
    }
}

impl Transformation for proto::TransformationDuplicateRegionWithSelection {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, condition) = (cx.module(), Id(self.condition_id));
        let original = Original::new(module, cx.block(self.entry_block_id)?, cx.block(self.exit_block_id)?)?;
        require(module.ty(cx.type_of(condition)?) == Type::Bool, Reject::NotA(condition, "a boolean"))?;
        require(module.is_available_at_end(condition, original.predecessor), Reject::Unavailable(condition))?;

        let [labels, values, phis] =
            [&self.original_label_to_duplicate_label, &self.original_id_to_duplicate_id, &self.original_id_to_phi_id]
                .map(|entries| IdPairs::new(entries));
        // An entry for an id that the copy merely uses would make it name something that is never defined.
        let region = &original.region;
        let last = module.terminator(region.exit);
        let is_inner = |id| module.def_block(id).is_some_and(|block| region.contains(block));
        let copied = region.insts(module).filter(|&inst| inst != last);
        let used = copied.flat_map(|inst| module.id_operands(inst).map(|(_, id)| id).chain([module.result_type(inst)]));
        let stray = { used }.find(|&id| !is_inner(id) && values.get(id).or(labels.get(id)).is_some());
        let chosen = Some(module.operand(last, 0)).filter(|_| module.op(last) != Op::Branch);
        if let Some(id) = stray.or(chosen.filter(|&id| !is_inner(id) && phis.get(id).is_some())) {
            return Err(Reject::Rule(id, "is given a copy but is not in the region"));
        }

        let mut merged = original.merged.iter().peekable();
        let mut ids = Vec::new();
        for id in original.ids(module) {
            let copy = if module.block(id).is_some() { labels.get(id) } else { values.get(id) };
            let phi = merged.next_if_eq(&&id).map(|_| phis.get(id));
            if copy.is_none() || phi == Some(None) {
                cx.overflow_for(id)?;
            }
            ids.push((id, copy, phi));
        }
        let given = ids.iter().flat_map(|&(_, copy, phi)| [copy, phi.flatten()]).flatten();
        cx.all_fresh(given.chain([Id(self.new_entry_fresh_id), Id(self.merge_label_fresh_id)]))?;
        Ok(Plan { original, ids })
    }

    fn hazard(&self, Plan { original, .. }: &Plan, cx: &Context) -> Result<(), Hazard> {
        let (module, condition) = (cx.module(), Id(self.condition_id));
        original.hazard(cx)?;
        require(
            is_defined(module, condition),
            Hazard::Behaviour(condition, "may be undefined, and would be branched on"),
        )?;
        if cx.is_uniform(condition) { Ok(()) } else { original.twin_hazard(cx) }
    }

    fn apply(&self, Plan { original: Original { region, predecessor, .. }, ids }: Plan, edit: &mut Edit) {
        let (mut copies, mut phis) = (FxHashMap::default(), Vec::new());
        for (id, copy, phi) in ids {
            copies.insert(id, edit.overflow.or(copy));
            phis.extend(phi.map(|phi| (id, edit.overflow.or(phi))));
        }
        let (ir, rename) = (&mut edit.ir, |id: Id| copies.get(&id).copied().unwrap_or(id));
        let (entry, exit) = (Id(self.entry_block_id), Id(self.exit_block_id));
        let (start, end) = (Id(self.new_entry_fresh_id), Id(self.merge_label_fresh_id));

        redirect(ir, entry, start, |_, block| !region.contains(block));
        ir.rename_predecessor(region.entry, ir.label(predecessor), start);
        let merge = ir.split_off(ir.terminator(region.exit), end);
        end_with_branch(ir, region.exit, end);
        for &(id, phi) in &phis {
            ir.replace_uses(id, phi, |module, user| !region.holds(module, user));
            move_notes(ir, id, phi);
            let (at, ty) = (Pos::Before(ir.terminator(merge)), ir.type_of(id).unwrap_or_default());
            ir.insert(at, Op::Phi, ty, phi, [id, exit, rename(id), rename(exit)]);
        }
        let made = ir.copy_blocks(&region.blocks, BlockPos::After(region.exit), rename);
        if let Some((_, &copy)) = region.blocks.iter().zip(&made).find(|(block, _)| **block == region.exit) {
            ir.move_block(merge, BlockPos::After(copy));
        }
        let header = add_empty_block(ir, BlockPos::Before(region.entry), start, entry);
        make_selection(ir, header, end, [Id(self.condition_id), entry, rename(entry)]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        let maps =
            [&self.original_label_to_duplicate_label, &self.original_id_to_duplicate_id, &self.original_id_to_phi_id];
        let given = maps.into_iter().flatten().map(|pair| pair.second);
        given.chain([self.new_entry_fresh_id, self.merge_label_fresh_id]).collect()
    }

    fn explain(&self) -> String {
        let (entry, exit, condition) = (self.entry_block_id, self.exit_block_id, self.condition_id);
        format!("Copy the blocks from %{entry} to %{exit}, and let %{condition} choose which copy runs.")
    }
}
