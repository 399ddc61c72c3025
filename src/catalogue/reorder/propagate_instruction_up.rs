//! Moves the first computation of a block that needs nothing from it but phis to the end of each predecessor. A phi
//! takes over its id.
//!
//! ```diff
//! + %from_entry = OpIMul %int %int_1 %int_5
//!   OpSelectionMerge %merge None
//!   OpBranchConditional %true %then %merge
//!   %then = OpLabel
//! + %from_then = OpIMul %int %int_2 %int_5
//!   OpBranch %merge
//!   %merge = OpLabel
//! + %y = OpPhi %int %from_entry %entry %from_then %then
//!   %x = OpPhi %int %int_1 %entry %int_2 %then
//! - %y = OpIMul %int %x %int_5
//! ```
//! ```json
//! {propagate_instruction_up: {block_id: %merge,
//!   predecessor_id_to_fresh_id: [pair(%entry, %from_entry), pair(%then, %from_then)]}}
//! ```

use smallvec::SmallVec;

use super::propagation::{
    SPECULATED, WINDOW, check_operands, check_phi, fresh_id_for_each, has_variable_pointers, is_computation,
    opaque_hazard,
};
use crate::analysis::risky::is_speculatable;
use crate::catalogue::prelude::*;

pub(crate) struct Plan {
    block: Block,
    inst: Inst,
    /// Each predecessor, and the id of its copy.
    copies: SmallVec<[(Block, Id); 4]>,
}

impl Transformation for proto::TransformationPropagateInstructionUp {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, label) = (cx.module(), Id(self.block_id));
        let (block, fresh) = (cx.block(label)?, IdPairs::new(&self.predecessor_id_to_fresh_id));
        let predecessors = module.predecessors(block);
        require(!predecessors.is_empty(), Reject::Rule(label, "has no predecessor"))?;
        let inst =
            candidate(module, block, usize::MAX).ok_or(Reject::Rule(label, "has no computation that can move up"))?;
        check_phi(module, module.result(inst), predecessors.len())?;
        check_operands(module, inst)?;
        cx.all_fresh(fresh.values())?;
        let copy_in = |from: Block| {
            // An unreachable predecessor may stand above the operands' definitions.
            let is_below = |home| module.block_order(home) > module.block_order(from);
            let mut operands = module.id_operands(inst).map(|(_, id)| value_from(module, block, from, id));
            match operands.find(|&id| module.def_block(id).is_some_and(is_below)) {
                Some(late) => Err(Reject::Unavailable(late)),
                None => Ok((from, fresh.get(module.label(from)).ok_or(Reject::NoIdFor(module.label(from)))?)),
            }
        };
        Ok(Plan { block, inst, copies: predecessors.into_iter().map(copy_in).collect::<Result<_, _>>()? })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let (module, id) = (cx.module(), cx.module().result(plan.inst));
        opaque_hazard(module, plan.inst)?;
        let is_live = |block| !cx.facts().is_dead(module.label(block));
        let mut live = plan.copies.iter().map(|&(from, _)| from).filter(|&from| is_live(from)).peekable();
        if live.peek().is_none() {
            return Ok(());
        }
        require(!cx.is_irrelevant(id), Hazard::Behaviour(id, "is irrelevant, and its copies would not be"))?;
        require(!module.is_decorated(id), Hazard::Behaviour(id, "would lose its decorations"))?;
        // A call may end the invocation before the computation is reached.
        let mut earlier = std::iter::successors(module.prev(plan.inst), |&inst| module.prev(inst));
        let is_safe = is_speculatable(module, plan.inst)
            || is_live(plan.block)
                && live.all(|from| module.successors(from).all(|to| to == plan.block))
                && earlier.all(|inst| !matches!(module.op(inst), Op::FunctionCall | Op::DemoteToHelperInvocation));
        require(is_safe, Hazard::Behaviour(id, SPECULATED))
    }

    fn apply(&self, Plan { block, inst, copies }: Plan, edit: &mut Edit) {
        let ir = &mut edit.ir;
        let mut incoming = SmallVec::<[Id; 8]>::new();
        for (from, fresh) in copies {
            let operands: SmallVec<[Id; 4]> =
                ir.id_operands(inst).map(|(_, id)| value_from(ir, block, from, id)).collect();
            let (at, mut operands) = (Pos::Before(ir.block_end(from)), operands.into_iter());
            ir.insert_copy(at, inst, fresh, |id| operands.next().unwrap_or(id));
            incoming.extend([fresh, ir.label(from)]);
        }
        let (ty, id) = (ir.result_type(inst), ir.result(inst));
        ir.remove(inst);
        ir.insert(Pos::Start(block), Op::Phi, ty, id, incoming);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        self.predecessor_id_to_fresh_id.iter().map(|pair| pair.second).collect()
    }

    fn explain(&self) -> String {
        format!("Move the first independent computation of the block %{} into its predecessors.", self.block_id)
    }
}

/// The computation to move, if it is among the first `limit` instructions.
fn candidate(module: &Module, block: Block, limit: usize) -> Option<Inst> {
    let is_ready = |(_, id)| module.def_block(id) != Some(block) || module.def_op(id) == Some(Op::Phi);
    module.body(block).take(limit).filter(|&inst| is_computation(module, inst)).find(|&inst| {
        let ty = module.result_type(inst);
        let has_pointers = module.holds(ty).contains(Holds::POINTER) && !matches!(module.ty(ty), Type::Array { .. });
        module.def_op(ty) != Some(Op::TypeSampledImage)
            && (!has_pointers || has_variable_pointers(module))
            && module.id_operands(inst).all(is_ready)
    })
}

/// What `id` is in `block` when that is entered from `from`.
fn value_from(module: &Module, block: Block, from: Block, id: Id) -> Id {
    let phi = module.def(id).filter(|&inst| module.block_of(inst) == Some(block));
    phi.and_then(|phi| module.phi_value(phi, from)).unwrap_or(id)
}

pub(super) const PASS: Pass =
    Pass::new("propagate_instructions_up", "Move computations into the predecessors of their blocks", attempt)
        .burst(5)
        .then(&["propagate_instructions_up", "permute_phi_operands", "replace_opphi_ids_from_dead_predecessors"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let is_movable = |inst| !module.is_decorated(module.result(inst)) && !fuzz.is_irrelevant(module.result(inst));
    let block = fuzz
        .pick_block(|block| module.idom(block).is_some() && candidate(module, block, WINDOW).is_some_and(is_movable))?;
    fuzz.commit(proto::TransformationPropagateInstructionUp {
        block_id: module.label(block).0,
        predecessor_id_to_fresh_id: fresh_id_for_each(fuzz, &module.predecessors(block))?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: &str =
        "{propagate_instruction_up: {block_id: %then, predecessor_id_to_fresh_id: [pair(%entry, %copy)]}}";

    fn guarded(code: &str) -> Case {
        Case::new(&format!(
            "%v = OpVariable %ptr_Function_int Function %int_1 | %n = OpLoad %int %v
            OpSelectionMerge %merge None | OpBranchConditional %true %then %merge
            %then = OpLabel | {code} | OpBranch %merge | %merge = OpLabel"
        ))
    }

    #[test]
    fn rejects_a_block_with_nothing_to_move_and_missing_ids() {
        let case = guarded("%p = OpCopyObject %ptr_Function_int %v | %l = OpLoad %int %v | %x = OpSNegate %int %l");
        assert_eq!(case.reject(STEP), Reject::Rule(case.id("then"), "has no computation that can move up"));
        let case = guarded("%x = OpSNegate %int %n");
        assert_eq!(case.reject(&STEP.replace("%then", "%entry")), Reject::Rule(case.id("entry"), "has no predecessor"));
        assert_eq!(case.reject(&STEP.replace("%entry", "%merge")), Reject::NoIdFor(case.id("entry")));
        assert_eq!(case.reject(&STEP.replace("%copy", "%n")), Reject::NotFresh(case.id("n")));
        let case = guarded("OpCapability StorageBuffer16BitAccess | %x = OpSConvert %short %n");
        assert_eq!(case.reject(STEP), Reject::Rule(case.id("x"), "cannot pass through a phi"));
    }

    #[test]
    fn an_unreachable_predecessor_cannot_use_what_is_defined_below_it() {
        let case = Case::new(
            "OpBranch %a | %island = OpLabel | OpBranch %then | %a = OpLabel | %n = OpSNegate %int %int_1 | OpBranch %then
            %then = OpLabel | %x = OpSNegate %int %n",
        );
        let step = STEP.replace("pair(%entry, %copy)", "pair(%a, %copy), pair(%island, %other)");
        assert_eq!(case.reject(&step), Reject::Unavailable(case.id("n")));
    }

    #[test]
    fn a_loop_of_one_block_computes_ahead_for_its_next_trip() {
        let mut case = Case::new(
            "OpBranch %then | %then = OpLabel | %i = OpPhi %int %int_0 %entry %x %then | %x = OpIAdd %int %i %int_1
            OpLoopMerge %merge %then None | OpBranchConditional %false %then %merge | %merge = OpLabel",
        );
        case.apply(&STEP.replace("]", ", pair(%then, %ahead)]"));
        case.assert_has("%x = OpPhi %int %copy %entry %ahead %then | %i = OpPhi %int %int_0 %entry %x %then");
        case.assert_has("%ahead = OpIAdd %int %x %int_1");
    }

    #[test]
    fn a_division_stays_behind_its_guard() {
        let case = guarded("%x = OpSDiv %int %int_7 %n");
        assert_eq!(case.hazard(STEP), Some(Hazard::Behaviour(case.id("x"), SPECULATED)));
        assert_eq!(guarded("%x = OpSDiv %int %n %int_7").hazard(STEP), None);
        let unguarded = "%n = OpSNegate %int %int_1 | OpBranch %then | %then = OpLabel | %x = OpSDiv %int %int_7 %n";
        assert_eq!(Case::new(unguarded).hazard(STEP), None);
    }

    #[test]
    fn decorations_and_irrelevance_are_not_lost() {
        let case = guarded("OpDecorate %x RelaxedPrecision | %x = OpSNegate %int %n");
        assert_eq!(case.hazard(STEP), Some(Hazard::Behaviour(case.id("x"), "would lose its decorations")));
        let case = guarded("%x = OpSNegate %int %n").fact("{block_is_dead_fact: {block_id: %then}}");
        assert_eq!(
            case.hazard(STEP),
            Some(Hazard::Behaviour(case.id("x"), "is irrelevant, and its copies would not be"))
        );
    }
}
