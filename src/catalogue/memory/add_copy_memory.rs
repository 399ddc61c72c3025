//! Copies what a pointer refers to into a new Function or Private variable, whose contents are irrelevant.
//!
//! ```diff
//! + %new = OpVariable %ptr_Function_v2int Function %null_v2int
//!   %source = OpVariable %ptr_Function_v2int Function %null_v2int
//! + OpCopyMemory %new %source
//!   OpReturn
//! ```
//! ```json
//! {add_copy_memory: {fresh_id: %new, source_id: %source, storage_class: Class.Function, initializer_id: %null_v2int,
//!   instruction_descriptor: at(%entry, OpReturn, 0)}}
//! ```

use super::scratch;
use crate::analysis::undefined::is_pointee_defined;
use crate::catalogue::prelude::*;
use crate::step::NewVariable;
use crate::step::memory::read_hazard;

impl Transformation for proto::TransformationAddCopyMemory {
    type Plan = (Inst, NewVariable);

    fn check(&self, cx: &Context) -> Result<Self::Plan, Reject> {
        let (module, at) = (cx.module(), cx.insert_point(&self.instruction_descriptor, Op::CopyMemory)?);
        let ty = cx.loadable(self.source_id, at)?;
        let is_data = !module.is_block(ty) && !module.holds(ty).intersects(Holds::OPAQUE | Holds::POINTER);
        require(is_data, Reject::Rule(Id(self.source_id), "does not point to plain data"))?;
        Ok((at, NewVariable::for_code_at(cx, at, self.fresh_id, self.storage_class, ty, self.initializer_id)?))
    }

    fn hazard(&self, &(at, variable): &Self::Plan, cx: &Context) -> Result<(), Hazard> {
        variable.write_hazard(cx, at, false)?;
        source_hazard(cx, at, Id(self.source_id))
    }

    fn apply(&self, (at, variable): Self::Plan, edit: &mut Edit) {
        let copy = variable.declare(edit);
        edit.ir.insert_effect(Pos::Before(at), Op::CopyMemory, [copy.0, self.source_id]);
        edit.facts.mark_pointee_irrelevant(copy);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let at = InstructionDescriptor::phrase(&self.instruction_descriptor);
        format!("Copy what %{} points to into the new variable %{} before {at}.", self.source_id, self.fresh_id)
    }
}

fn source_hazard(cx: &Context, at: Inst, source: Id) -> Result<(), Hazard> {
    read_hazard(cx, at, source)?;
    let is_defined = cx.live_block(at).is_none() || is_pointee_defined(cx.module(), source, at);
    require(is_defined, Hazard::Behaviour(source, "may point to something undefined, which could reach livesafe code"))
}

pub(super) const PASS: Pass = Pass::new("add_copy_memory", "Copy memory into new variables", attempt).burst(5).then(&[
    "add_loads",
    "add_stores",
    "add_access_chains",
    "replace_copy_memories_with_loads_stores",
    "adjust_memory_operands_masks",
]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, at, limit) = (fuzz.module(), fuzz.pick_point(Op::CopyMemory)?, scratch::size_limit(fuzz));
    let is_data = |id| module.pointer(id).is_some_and(|(_, ty)| scratch::is_worth_holding(module, ty, limit));
    let source = fuzz.pick_pointer(at, |id| is_data(id) && source_hazard(fuzz, at, id).is_ok())?;
    let (_, ty) = module.pointer(source)?;
    let scratch = scratch::prepare(fuzz, at, ty)?;
    fuzz.commit(proto::TransformationAddCopyMemory {
        instruction_descriptor: fuzz.describe(at),
        fresh_id: fuzz.fresh_id(),
        source_id: source.0,
        storage_class: scratch.class,
        initializer_id: scratch.initializer,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(source: &str, class: &str, initializer: &str) -> String {
        format!(
            "{{add_copy_memory: {{fresh_id: %new, source_id: {source}, storage_class: Class.{class},
              initializer_id: {initializer}, instruction_descriptor: at(%entry, OpReturn, 0)}}}}"
        )
    }

    #[test]
    fn needs_plain_data_and_what_the_variable_is_made_from() {
        let case = Case::new(
            "OpDecorate %B Block | OpMemberDecorate %B 0 Offset 0 | %B = OpTypeStruct %int | %sampler = OpTypeSampler
             %block = OpVariable %ptr_PushConstant_B PushConstant
             %handle = OpVariable %ptr_UniformConstant_sampler UniformConstant
             %var = OpVariable %ptr_Function_int Function | %sum = OpIAdd %int %int_0 %int_0",
        );
        for source in ["%block", "%handle"] {
            let reason = Reject::Rule(case.id(source), "does not point to plain data");
            assert_eq!(case.reject(&step(source, "Function", "%int_0")), reason);
        }
        let reason = Reject::Malformed("the storage class is neither Function nor Private");
        assert_eq!(case.reject(&step("%var", "Workgroup", "%int_0")), reason);
        assert_eq!(case.reject(&step("%var", "Private", "%int_0")), Reject::Missing("the variable's pointer type"));
        assert_eq!(case.reject(&step("%var", "Function", "%sum")), Reject::NotA(case.id("sum"), "a constant"));
    }

    #[test]
    fn an_input_is_copied_to_an_irrelevant_global_that_the_entry_point_lists() {
        let mut case = Case::new(
            "; version 1.6 | ; stage Vertex | OpDecorate %in Location 0 | %in = OpVariable %ptr_Input_mat2v2float Input
             ; needs %ptr_Private_mat2v2float %null_mat2v2float",
        );
        case.apply(&step("%in", "Private", "%null_mat2v2float"));
        case.assert_has("OpEntryPoint Vertex %main \"main\" %in %new");
        assert!(case.cx.facts().is_pointee_irrelevant(case.id("new")));
    }

    #[test]
    fn the_source_is_neither_shared_nor_undefined() {
        let case = Case::new(
            "%shared = OpVariable %ptr_Workgroup_int Workgroup | %unset = OpVariable %ptr_Function_int Function | ; needs %int_0",
        );
        for source in ["%shared", "%unset"] {
            let hazard = case.hazard(&step(source, "Function", "%int_0"));
            assert!(matches!(hazard, Some(Hazard::Behaviour(id, _)) if id == case.id(source)));
        }
    }
}
