//! Saves what a pointer refers to, overwrites it with an irrelevant constant, and restores it.
//!
//! ```diff
//! # ; fact {id_is_irrelevant: {result_id: %int_0}}
//!   %var = OpVariable %ptr_Function_int Function %int_7
//! + %saved = OpLoad %int %var
//! + OpStore %var %int_0
//! + OpStore %var %saved
//!   OpReturn
//! ```
//! ```json
//! {mutate_pointer: {pointer_id: %var, fresh_id: %saved, insert_before: at(%entry, OpReturn, 0)}}
//! ```

use super::scratch;
use crate::catalogue::prelude::*;
use crate::step::memory::write_hazard;

pub(crate) struct Plan {
    at: Inst,
    ty: Id,
    zero: Id,
}

impl Transformation for proto::TransformationMutatePointer {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        cx.fresh(self.fresh_id)?;
        let (at, pointer) = (cx.insert_point(&self.insert_before, Op::Load)?, Id(self.pointer_id));
        let ty = cx.loadable(pointer, at)?;
        require(
            is_mutable(cx.module(), pointer),
            Reject::NotA(pointer, "a Function, Private or Workgroup pointer to data"),
        )?;
        Ok(Plan { at, ty, zero: cx.find_zero(ty, Irrelevant).ok_or(Reject::Missing("an irrelevant zero"))? })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        write_hazard(cx, plan.at, Id(self.pointer_id))
    }

    fn apply(&self, Plan { at, ty, zero }: Plan, edit: &mut Edit) {
        let (at, pointer, saved) = (Pos::Before(at), Id(self.pointer_id), Id(self.fresh_id));
        edit.ir.insert(at, Op::Load, ty, saved, [pointer]);
        edit.ir.insert_effect(at, Op::Store, [pointer, zero]);
        edit.ir.insert_effect(at, Op::Store, [pointer, saved]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let at = InstructionDescriptor::phrase(&self.insert_before);
        format!("Overwrite what %{} points to and restore it from %{}, before {at}.", self.pointer_id, self.fresh_id)
    }
}

fn is_mutable(module: &Module, pointer: Id) -> bool {
    use StorageClass::{Function, Private, Workgroup};
    matches!(module.pointer(pointer), Some((Function | Private | Workgroup, ty)) if module.is_data(ty))
}

pub(super) const PASS: Pass = Pass::new("mutate_pointers", "Overwrite variables and restore them", attempt)
    .burst(5)
    .then(&["replace_irrelevant_ids", "split_blocks"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, at) = (fuzz.module(), fuzz.pick_point(Op::Load)?);
    let is_small =
        |id| module.pointer(id).is_some_and(|(_, ty)| scratch::is_worth_holding(module, ty, scratch::USUAL_SCALARS));
    let pointer =
        fuzz.pick_pointer(at, |id| is_mutable(module, id) && is_small(id) && write_hazard(fuzz, at, id).is_ok())?;
    let (_, ty) = module.pointer(pointer)?;
    fuzz.ensure_zero(ty, Irrelevant)?;
    fuzz.commit(proto::TransformationMutatePointer {
        pointer_id: pointer.0,
        fresh_id: fuzz.fresh_id(),
        insert_before: fuzz.describe(at),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: &str = "{mutate_pointer: {pointer_id: %p, fresh_id: %saved, insert_before: at(%here, OpReturn, 0)}}";

    fn case(globals: &str, code: &str) -> Case {
        Case::new(&format!(
            "{globals} | %f = OpFunction %void None %fn_void | %here = OpLabel | {code} | OpReturn | OpFunctionEnd
             ; fact {{id_is_irrelevant: {{result_id: %int_0}}}}"
        ))
    }

    #[test]
    fn needs_scratch_memory_and_an_irrelevant_zero() {
        let output = case("%p = OpVariable %ptr_Output_int Output", "");
        assert_eq!(
            output.reject(STEP),
            Reject::NotA(output.id("p"), "a Function, Private or Workgroup pointer to data")
        );
        let relevant = case("%p = OpVariable %ptr_Private_uint Private %uint_0", "");
        assert_eq!(relevant.reject(STEP), Reject::Missing("an irrelevant zero"));
    }

    #[test]
    fn shared_read_only_and_unchecked_pointers_are_hazards() {
        let hazard = |globals, code| case(globals, code).hazard(STEP).map(Hazard::phrase);
        assert_eq!(
            hazard("%p = OpVariable %ptr_Workgroup_int Workgroup", ""),
            Some("is shared with other invocations")
        );
        let table = "; version 1.4 | OpDecorate %p NonWritable | %p = OpVariable %ptr_Private_int Private %int_1";
        assert_eq!(hazard(table, ""), Some("may not be written"));
        let array = "%spec = OpSpecConstant %int 1 | %array = OpVariable %ptr_Private_arr3_int Private";
        assert_eq!(hazard(array, "%p = OpAccessChain %ptr_Private_int %array %spec"), Some("may be out of bounds"));
    }

    #[test]
    fn a_livesafe_function_never_touches_a_global_that_matters() {
        let case = case("%p = OpVariable %ptr_Private_int Private", "");
        assert_eq!(case.hazard(STEP), None);
        let case = case.fact("{function_is_livesafe_fact: {function_id: %f}}");
        assert_eq!(case.hazard(STEP).map(Hazard::phrase), Some("matters outside the livesafe function that writes it"));
    }
}
