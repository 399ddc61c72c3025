//! Turns an OpCopyMemory into a load and a store, with no memory operands.
//!
//! ```diff
//! # %source = OpVariable %ptr_Function_int Function %int_5
//! # %target = OpVariable %ptr_Function_int Function
//! - OpCopyMemory %target %source
//! + %value = OpLoad %int %source
//! + OpStore %target %value
//! ```
//! ```json
//! {replace_copy_memory_with_load_store: {fresh_id: %value,
//!   copy_memory_instruction_descriptor: at(%entry, OpCopyMemory, 0)}}
//! ```

use super::{scratch, transfer};
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationReplaceCopyMemoryWithLoadStore {
    /// The copy, and the type that it copies.
    type Plan = (Inst, Id);

    fn check(&self, cx: &Context) -> Result<(Inst, Id), Reject> {
        cx.fresh(self.fresh_id)?;
        let (module, copy) = (cx.module(), cx.find(&self.copy_memory_instruction_descriptor)?);
        require(module.op(copy) == Op::CopyMemory, Reject::Malformed("the instruction is not an OpCopyMemory"))?;
        let ty = transfer::pointee(cx, module.operand(copy, 0), module.operand(copy, 1))?;
        cx.moves_whole(ty).map(|()| (copy, ty))
    }

    fn hazard(&self, &(copy, _): &(Inst, Id), cx: &Context) -> Result<(), Hazard> {
        transfer::hazard(cx, copy, 2, &[0, 1].map(|index| cx.module().operand(copy, index)))
    }

    fn apply(&self, (copy, ty): (Inst, Id), edit: &mut Edit) {
        let (target, source, value) = (edit.ir.operand(copy, 0), edit.ir.operand(copy, 1), Id(self.fresh_id));
        edit.ir.insert(Pos::Before(copy), Op::Load, ty, value, [source]);
        edit.ir.rewrite(copy, Op::Store, [target, value]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let copy = InstructionDescriptor::phrase(&self.copy_memory_instruction_descriptor);
        format!("Turn {copy} into the load %{} and a store.", self.fresh_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("replace_copy_memories_with_loads_stores", "Turn memory copies into loads and stores", attempt)
        .weight(6)
        .burst(3);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, limit) = (fuzz.module(), scratch::size_limit(fuzz));
    let is_small = |(_, ty)| module.scalar_count(ty) <= limit;
    let copy =
        fuzz.pick_inst(&[Op::CopyMemory], |copy| module.pointer(module.operand(copy, 0)).is_some_and(is_small))?;
    fuzz.commit(proto::TransformationReplaceCopyMemoryWithLoadStore {
        fresh_id: fuzz.fresh_id(),
        copy_memory_instruction_descriptor: fuzz.describe(copy),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: &str = "{replace_copy_memory_with_load_store: {fresh_id: %value,
        copy_memory_instruction_descriptor: at(%entry, OpCopyMemory, 0)}}";

    fn case(copy: &str) -> Case {
        Case::new(&format!(
            "%a = OpVariable %ptr_Private_int Private | %b = OpVariable %ptr_Private_int Private | {copy}"
        ))
    }

    #[test]
    fn needs_a_copy_and_a_fresh_id() {
        let case = case("OpCopyMemory %a %b");
        assert_eq!(case.reject(&STEP.replace("%value", "%a")), Reject::NotFresh(case.id("a")));
        let reason = Reject::Malformed("the instruction is not an OpCopyMemory");
        assert_eq!(case.reject(&STEP.replace("OpCopyMemory", "OpReturn")), reason);
    }

    #[test]
    fn only_a_hint_may_be_lost() {
        let hazard = |copy| case(copy).hazard(STEP).map(Hazard::phrase);
        assert_eq!(hazard("OpCopyMemory %a %b Nontemporal"), None);
        assert_eq!(hazard("OpCopyMemory %a %b Volatile"), Some("loses its memory operands"));
        assert_eq!(hazard("OpCopyMemory %a %b | OpDecorate %b Volatile"), Some("is volatile"));
    }
}
