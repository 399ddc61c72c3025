//! Swaps an instruction with the next one, which does not depend on it.
//!
//! Two accesses to memory swap if both only read, or if what one of them touches does not matter.
//!
//! ```diff
//! # %v = OpVariable %ptr_Function_int Function
//! - %sum = OpIAdd %int %int_1 %int_2
//!   OpStore %v %int_1
//! + %sum = OpIAdd %int %int_1 %int_2
//! ```
//! ```json
//! {move_instruction_down: {instruction: at(%sum, OpIAdd, 0)}}
//! ```

use super::memory_order::{Conduct, conduct, may_swap, swap_hazard};
use crate::catalogue::prelude::*;

const UNMOVABLE: Reject = Reject::Malformed("the instruction is not of a kind that may move");
const ORDERED: Reject = Reject::Malformed("the next instruction may depend on its effect");

impl Transformation for proto::TransformationMoveInstructionDown {
    /// The instruction and the next one.
    type Plan = (Inst, Inst);

    fn check(&self, cx: &Context) -> Result<(Inst, Inst), Reject> {
        let inst = cx.find(&self.instruction)?;
        Ok((inst, passable(cx, inst)?))
    }

    fn hazard(&self, &(inst, next): &(Inst, Inst), cx: &Context) -> Result<(), Hazard> {
        let module = cx.module();
        let is_dead = cx.live_block(inst).is_none();
        match (conduct(module, inst), conduct(module, next)) {
            (Conduct::Accesses(a), Conduct::Accesses(b)) if !is_dead => swap_hazard(cx, a, b),
            _ => Ok(()),
        }
    }

    fn apply(&self, (inst, next): (Inst, Inst), edit: &mut Edit) {
        edit.ir.move_to(inst, Pos::After(next));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Move {} after the next instruction.", InstructionDescriptor::phrase(&self.instruction))
    }
}

/// The next instruction, if `inst` may move past it.
fn passable(cx: &Context, inst: Inst) -> Result<Inst, Reject> {
    let module = cx.module();
    let next = module.next(inst).ok_or(UNMOVABLE)?;
    match (conduct(module, inst), conduct(module, next)) {
        (Conduct::Unknown, _) => Err(UNMOVABLE),
        (Conduct::Computes, _) | (_, Conduct::Computes) => require(!module.is_opaque(next), ORDERED),
        (Conduct::Accesses(a), Conduct::Accesses(b)) => require(may_swap(cx, a, b), ORDERED),
        _ => Err(ORDERED),
    }?;
    let has_room = module.next(next).is_some_and(|after| module.can_insert_before(module.op(inst), after));
    require(has_room, Reject::CannotInsert)?;
    let result = module.result(inst);
    require(
        module.id_operands(next).all(|(_, id)| id != result),
        Reject::Rule(result, "is used by the next instruction"),
    )?;
    Ok(next)
}

pub(super) const PASS: Pass =
    Pass::new("permute_instructions", "Reorder the instructions of a block", attempt).burst(5);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let inst = fuzz.pick_any_inst(|inst| passable(fuzz, inst).is_ok())?;
    let sink =
        |fuzz: &mut Fuzzer| fuzz.commit(proto::TransformationMoveInstructionDown { instruction: fuzz.describe(inst) });
    sink(fuzz)?;
    while fuzz.random.percent(65) && sink(fuzz).is_some() {}
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const VARIABLES: &str = "
        %shared = OpVariable %ptr_Workgroup_int Workgroup | %other = OpVariable %ptr_Workgroup_int Workgroup
        %x = OpVariable %ptr_Function_int Function %int_0 | %y = OpVariable %ptr_Function_int Function %int_0
        %spare = OpVariable %ptr_Function_int Function %int_0 | %blank = OpVariable %ptr_Function_int Function
        ; fact {pointee_value_is_irrelevant_fact: {pointer_id: %spare}}
        ; fact {pointee_value_is_irrelevant_fact: {pointer_id: %blank}}";

    /// The module with `code`, and the step that moves its first instruction.
    fn first_of(code: &str) -> (Case, String) {
        let op = code.split(' ').find(|word| word.starts_with("Op")).unwrap();
        let step = format!("{{move_instruction_down: {{instruction: at(%blank, {op}, 0)}}}}");
        (Case::new(&format!("{VARIABLES}\n{code}")), step)
    }

    fn reject(code: &str) -> Reject {
        let (case, step) = first_of(code);
        case.reject(&step)
    }

    fn has_hazard(code: &str) -> bool {
        let (case, step) = first_of(code);
        case.hazard(&step).is_some()
    }

    #[test]
    fn rejects_a_swap_that_breaks_a_dependence() {
        const CALL: &str = "%c = OpFunctionCall %void %f | %f = OpFunction %void None %fn_void | %b = OpLabel | OpReturn | OpFunctionEnd";
        assert_eq!(reject(CALL), UNMOVABLE);
        assert_eq!(reject(&format!("%a = OpLoad %int %x | {CALL}")), ORDERED);
        assert_eq!(reject("%a = OpLoad %int %x | OpStore %y %int_1"), ORDERED);
        assert_eq!(reject("OpStore %x %int_1 | %a = OpLoad %int %y"), ORDERED);
        assert_eq!(reject("OpStore %x %int_1 | OpStore %y %int_1"), ORDERED);
        assert_eq!(reject("%a = OpLoad %int %x | OpControlBarrier %uint_2 %uint_2 %uint_0"), ORDERED);
        assert_eq!(reject("%a = OpSNegate %int %int_1"), Reject::CannotInsert);
        assert!(matches!(reject("%a = OpLoad %int %x | %b = OpSNegate %int %a"), Reject::Rule(..)));
    }

    #[test]
    fn reads_and_irrelevant_memory_swap_freely() {
        assert!(!has_hazard("%a = OpLoad %int %shared | %b = OpLoad %int %other"));
        assert!(!has_hazard("OpStore %x %int_1 | OpStore %blank %int_1"));
        assert!(!has_hazard("OpStore %spare %int_1 | %a = OpLoad %int %spare"));
        assert!(!has_hazard("%a = OpAtomicLoad %int %shared %uint_2 %uint_0 | %b = OpLoad %int %x"));
    }

    #[test]
    fn atomic_and_volatile_reads_keep_their_order() {
        assert!(has_hazard("%a = OpAtomicLoad %int %shared %uint_2 %uint_258 | %b = OpLoad %int %other"));
        assert!(has_hazard("%a = OpLoad %int %shared | %b = OpLoad %int %other Volatile"));
    }

    #[test]
    fn a_copy_from_irrelevant_memory_does_not_overtake_a_store() {
        assert!(has_hazard("OpCopyMemory %x %spare | OpStore %x %int_1"));
    }

    #[test]
    fn a_load_does_not_overtake_the_first_store() {
        assert!(has_hazard("OpStore %blank %int_1 | %a = OpLoad %int %blank"));
    }
}
