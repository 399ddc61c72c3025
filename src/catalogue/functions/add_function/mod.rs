//! Adds a function that the message spells out. Its variables and pointer parameters point to irrelevant values.
//!
//! A *dead* function may be called only from dead blocks. A *livesafe* one may be called from anywhere, so it is
//! rewritten as it is added: a counter ends its loops, the indices of its access chains are clamped, and OpKill and
//! OpUnreachable become returns.
//!
//! ```diff
//! + %f = OpFunction %void None %fn_void
//! + %start = OpLabel
//! + OpReturn
//! + OpFunctionEnd
//! ```
//! ```json
//! {add_function: {is_livesafe: true, loop_limiter_variable_id: %counter, instruction: [
//!   {opcode: OpFunction, result_type_id: %void, result_id: %f, input_operand: [
//!     {operand_type: 39, operand_data: [0]}, {operand_type: 1, operand_data: [%fn_void]}]},
//!   {opcode: OpLabel, result_id: %start}, {opcode: OpKill}, {opcode: OpFunctionEnd}]}}
//! ```

pub(super) mod domains;
pub(super) mod hazards;
mod livesafe;
#[cfg(test)]
mod tests;
pub(in crate::catalogue) mod wire;

use crate::catalogue::prelude::*;
use crate::ir::verify_new_function;

/// The function as it will be added, in an excerpt of the module.
pub(crate) struct Plan {
    excerpt: Module,
    func: Func,
    /// Ids that the bound must pass although nothing defines them.
    set_aside: Vec<Id>,
}

impl Transformation for proto::TransformationAddFunction {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let mut fresh = self.fresh_ids();
        cx.all_fresh(fresh.iter().copied())?;
        let words = wire::encode(&self.instruction)?;
        // The verifier would refuse these too, at far more cost. A shrinker asks often.
        fresh.sort_unstable();
        let is_lost = |id: &u32| cx.module().def(id.into()).is_none() && fresh.binary_search(id).is_err();
        if let Some(id) = self.instruction.iter().flat_map(wire::evident_ids).find(is_lost) {
            return Err(Reject::Undefined(Id(id)));
        }
        let operands = self.instruction.iter().flat_map(|inst| &inst.input_operand).flat_map(|it| &it.operand_data);
        let types = self.instruction.iter().map(|inst| &inst.result_type_id);
        let extras = [&self.loop_limit_constant_id, &self.kill_unreachable_return_value_id];
        let phi_values = self.loop_limiter_info.iter().flat_map(|limiter| &limiter.phi_id);
        let named = operands.chain(types).chain(extras).chain(phi_values).map(Id::from);

        let mut excerpt = cx.module().excerpt(named, &words).map_err(|_| wire::NOT_A_FUNCTION)?;
        let func = *excerpt.funcs().last().ok_or(wire::NOT_A_FUNCTION)?;
        verify_new_function(&excerpt, func)?;
        let mut set_aside = Vec::new();
        if self.is_livesafe {
            let made = excerpt.journal().len();
            set_aside = livesafe::rewrite(self, cx, &mut excerpt, func)?;
            // Each rewrite adds an instruction or changes an opcode.
            if excerpt.journal().len() > made {
                verify_new_function(&excerpt, func)?;
            }
        }
        cx.room_for_variables(0, excerpt.local_variables())?;
        Ok(Plan { excerpt, func, set_aside })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        hazards::for_vulkan(cx, &plan.excerpt, plan.func)?;
        if self.is_livesafe { hazards::when_live(self, cx, &plan.excerpt, plan.func) } else { Ok(()) }
    }

    fn spell(&self, Plan { excerpt, func, .. }: &Plan, spelling: &mut Spelling) {
        for inst in std::iter::once(excerpt.func_inst(*func)).chain(excerpt.func_body(*func)) {
            spelling.inst(excerpt.op(inst), excerpt.operands(inst));
        }
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let func = edit.ir.adopt(&plan.excerpt, plan.func);
        plan.set_aside.into_iter().for_each(|id| edit.ir.reserve(id));
        if self.is_livesafe {
            edit.facts.mark_livesafe(edit.ir.func_id(func));
        } else {
            edit.ir.blocks(func).for_each(|block| edit.facts.mark_dead(edit.ir.label(block)));
        }
        // The loop counter is not among these: its value matters.
        for id in self.instruction.iter().map(|inst| Id(inst.result_id)) {
            if matches!(edit.ir.def_op(id), Some(Op::Variable | Op::FunctionParameter)) && edit.ir.pointer(id).is_some()
            {
                edit.facts.mark_pointee_irrelevant(id);
            }
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        let mut ids: Vec<u32> = self.instruction.iter().map(|inst| inst.result_id).collect();
        if self.is_livesafe {
            ids.push(self.loop_limiter_variable_id);
            let limiters = self.loop_limiter_info.iter();
            ids.extend(limiters.flat_map(|it| [it.load_id, it.increment_id, it.compare_id, it.logical_op_id]));
            let clamps = self.access_chain_clamping_info.iter().flat_map(|chain| &chain.compare_and_select_ids);
            ids.extend(clamps.flat_map(|pair| [pair.first, pair.second]));
        }
        ids.retain(|&id| id != 0);
        ids
    }

    fn explain(&self) -> String {
        let id = self.instruction.first().map_or(0, |header| header.result_id);
        let sort = if self.is_livesafe { "livesafe" } else { "dead" };
        format!("Add the {sort} function %{id}, of {} instructions.", self.instruction.len())
    }
}
