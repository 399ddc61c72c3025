//! Leaves a function with one return. Its body becomes a loop that runs once, and each return becomes a break; a
//! flag carries a return out of the loops that it was in.
//!
//! ```diff
//! # %call = OpFunctionCall %int %f
//! # ; needs %false
//!   %f = OpFunction %int None %fn_int
//!   %start = OpLabel
//! + OpBranch %once
//! + %once = OpLabel
//! + OpLoopMerge %out %never None
//!   OpBranch %test
//!   %test = OpLabel
//!   OpSelectionMerge %late None
//!   OpBranchConditional %true %early %late
//!   %early = OpLabel
//! - OpReturnValue %int_1
//! + OpBranch %out
//!   %late = OpLabel
//! - OpReturnValue %int_2
//! + OpBranch %out
//! + %out = OpLabel
//! + %result = OpPhi %int %int_2 %late %int_1 %early
//! + OpReturnValue %result
//! + %never = OpLabel
//! + OpBranch %once
//!   OpFunctionEnd
//! ```
//! ```json
//! {merge_function_returns: {function_id: %f, outer_header_id: %once, outer_return_id: %out, return_val_id: %result,
//!   unreachable_continue_id: %never}}
//! ```

mod loops;
mod pass;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use loops::{LeftLoop, loop_merge, returns};
pub(super) use pass::PASS;

use super::edits::add_empty_block;
use super::rules::{branch_target, guard, nestable, phi_type};
use crate::analysis::decorations::is_only_for_storing;
use crate::catalogue::prelude::*;
use crate::ir::Editor;

pub(crate) struct Plan {
    func: Func,
    entry: Block,
    /// The blocks that return, each with the merge block of its loop if it is in one.
    returns: Vec<(Block, Option<Block>)>,
    /// Deepest first.
    loops: Vec<(LeftLoop, Ids)>,
    /// The constants false and true.
    flags: [Id; 2],
    /// What stands for the return value where the function is not returning.
    no_value: Id,
}

/// What the message gives for the merge block of one loop.
struct Ids {
    flag: Option<Id>,
    value: Option<Id>,
    /// For its phis.
    placeholders: Vec<Id>,
}

/// For each predecessor's label: the flag that says whether the function is returning, and the value.
type Arrivals = BTreeMap<Id, (Id, Id)>;

/// The first value of type `ty` among the globals, the parameters and the entry block.
fn first_of_type(module: &Module, entry: Block, ty: Id) -> Result<Id, Reject> {
    let globals = module.section(crate::ir::Section::Globals);
    let mut insts = globals.chain(module.parameters(module.block_func(entry))).chain(module.body(entry));
    let found = insts.find(|&inst| module.result_type(inst) == ty && !is_only_for_storing(module, module.result(inst)));
    found.map(|inst| module.result(inst)).ok_or(Reject::Rule(ty, "has no value to stand in"))
}

impl proto::TransformationMergeFunctionReturns {
    fn ids_for(&self, cx: &Context, left: &LeftLoop, entry: Block, has_value: bool) -> Result<Ids, Reject> {
        let (module, label) = (cx.module(), cx.module().label(left.merge));
        let info = self.return_merging_info.iter().find(|info| info.merge_block_id == label.0);
        if info.is_none() {
            cx.overflow_for(label)?;
        }
        let given = IdPairs::new(info.map_or(&[], |info| &info.opphi_to_suitable_id));
        let placeholders = module.phis(left.merge).map(|phi| match given.get(module.result(phi)) {
            Some(id) => {
                cx.value_of_type(id, module.result_type(phi))?;
                require(left.is_available_throughout(module, id), Reject::Unavailable(id)).map(|()| id)
            }
            None => first_of_type(module, entry, module.result_type(phi)),
        });
        Ok(Ids {
            flag: info.map(|info| Id(info.is_returning_id)),
            value: info.filter(|_| has_value).map(|info| Id(info.maybe_return_val_id)),
            placeholders: placeholders.collect::<Result<_, _>>()?,
        })
    }

    /// Puts the body in the loop that runs once, and adds the only return.
    fn wrap_body(&self, ir: &mut Editor, func: Func, entry: Block, arrivals: &Arrivals) {
        let (header, end, never) =
            (Id(self.outer_header_id), Id(self.outer_return_id), Id(self.unreachable_continue_id));
        let block = ir.split_off(ir.terminator(entry), header);
        ir.insert_effect(Pos::Start(block), Op::LoopMerge, [end.0, never.0, 0]);
        ir.insert_effect(Pos::End(entry), Op::Branch, [header]);
        let (at, ty) = (Pos::End(ir.add_block(BlockPos::Last(func), end)), ir.return_type(func));
        if ir.ty(ty) == Type::Void {
            ir.insert_effect(at, Op::Return, NO_OPERANDS);
        } else {
            ir.insert(
                at,
                Op::Phi,
                ty,
                Id(self.return_val_id),
                arrivals.iter().flat_map(|(&from, &(_, value))| [value, from]),
            );
            ir.insert_effect(at, Op::ReturnValue, [self.return_val_id]);
        }
        add_empty_block(ir, BlockPos::Last(func), never, header);
    }
}

impl Transformation for proto::TransformationMergeFunctionReturns {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, func) = (cx.module(), cx.func(self.function_id)?);
        let blocks: Vec<Block> = module.blocks(func).collect();
        let (entry, ty) = (blocks[0], module.return_type(func));
        branch_target(module, entry)?;
        nestable(module, &blocks)?;
        let flags = [guard(cx, false, Relevant)?, guard(cx, true, Relevant)?];
        let has_value = module.ty(ty) != Type::Void;
        if has_value {
            phi_type(module, ty)?;
        }
        // No phi can then have too many predecessors.
        require(blocks.len() < 0x7FFE, Reject::Rule(Id(self.function_id), "has too many blocks"))?;

        let returns: Vec<_> =
            returns(module, func).into_iter().map(|block| (block, loop_merge(module, block))).collect();
        let mut loops = Vec::new();
        for left in LeftLoop::all(module, returns.iter().map(|&(block, _)| block)) {
            left.check_shape(module)?;
            left.check_dominance(module)?;
            let ids = self.ids_for(cx, &left, entry, has_value)?;
            loops.push((left, ids));
        }
        let outer = [self.outer_header_id, self.outer_return_id, self.unreachable_continue_id];
        let outer = outer.into_iter().chain(has_value.then_some(self.return_val_id)).map(Id);
        cx.all_fresh(outer.chain(loops.iter().flat_map(|(_, ids)| [ids.flag, ids.value]).flatten()))?;

        let no_value = match Id(self.any_returnable_val_id) {
            _ if !has_value || loops.is_empty() => Id::NONE,
            id if module.def(id).is_none() => first_of_type(module, entry, ty)?,
            id => cx.type_at(id, module.terminator(entry)).and_then(|_| cx.value_of_type(id, ty))?,
        };
        Ok(Plan { func, entry, returns, loops, flags, no_value })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        plan.loops.iter().try_for_each(|(left, _)| left.hazard(cx))
    }

    fn apply(&self, Plan { func, entry, returns, loops, flags: [no, yes], no_value }: Plan, edit: &mut Edit) {
        let ir = &mut edit.ir;
        let label_or_end =
            |ir: &Editor, merge: Option<Block>| merge.map_or(Id(self.outer_return_id), |merge| ir.label(merge));
        let old_predecessors = loops.iter().map(|(left, _)| ir.incoming(left.merge).map(|from| ir.label(from)));
        let old_predecessors: Vec<Arrivals> =
            old_predecessors.map(|labels| labels.map(|from| (from, (no, no_value))).collect()).collect();

        let mut arrivals = BTreeMap::<Id, Arrivals>::new();
        for (block, merge) in returns {
            let (target, exit) = (label_or_end(ir, merge), ir.terminator(block));
            arrivals.entry(target).or_default().insert(ir.label(block), (yes, ir.operand(exit, 0)));
            ir.rewrite(exit, Op::Branch, [target]);
        }
        for ((left, ids), mut old) in loops.into_iter().zip(old_predecessors) {
            let (merge, label) = (left.merge, ir.label(left.merge));
            let returning = arrivals.remove(&label).unwrap_or_default();
            for &from in returning.keys().filter(|from| old.remove(from).is_none()) {
                ir.extend_phis(merge, from, ids.placeholders.iter().copied());
            }
            let flag = edit.overflow.or(ids.flag);
            let value = if no_value.is_some() { edit.overflow.or(ids.value) } else { Id::NONE };
            let all = returning.iter().chain(&old);
            if value.is_some() {
                ir.insert(
                    Pos::Start(merge),
                    Op::Phi,
                    ir.return_type(func),
                    value,
                    all.clone().flat_map(|(&from, &(_, value))| [value, from]),
                );
            }
            let bool = ir.type_of(yes).unwrap_or_default();
            ir.insert(Pos::Start(merge), Op::Phi, bool, flag, all.flat_map(|(&from, &(flag, _))| [flag, from]));

            let (target, branch) = (label_or_end(ir, left.outer_merge), ir.terminator(merge));
            arrivals.entry(target).or_default().insert(label, (flag, value));
            if ir.operand(branch, 0) != target {
                ir.rewrite(branch, Op::BranchConditional, [flag, target, ir.operand(branch, 0)]);
            }
        }
        self.wrap_body(ir, func, entry, &arrivals.remove(&Id(self.outer_return_id)).unwrap_or_default());
    }

    fn fresh_ids(&self) -> Vec<u32> {
        let inner = self.return_merging_info.iter().flat_map(|info| [info.is_returning_id, info.maybe_return_val_id]);
        inner
            .chain([self.outer_header_id, self.outer_return_id, self.unreachable_continue_id, self.return_val_id])
            .collect()
    }

    fn explain(&self) -> String {
        format!("Make %{} the only block from which the function %{} returns.", self.outer_return_id, self.function_id)
    }
}
