//! Makes an OpCopyObject go through a new Function or Private variable. The copy keeps its id and is a synonym of its
//! operand, but loses its name and decorations.
//!
//! ```diff
//! + %var = OpVariable %ptr_Function_int Function %int_0
//! - %copy = OpCopyObject %int %int_7
//! + OpStore %var %int_7
//! + %copy = OpLoad %int %var
//! ```
//! ```json
//! {replace_copy_object_with_store_load: {copy_object_result_id: %copy, fresh_variable_id: %var,
//!   variable_storage_class: Class.Function, variable_initializer_id: %int_0}}
//! ```

use super::scratch;
use crate::catalogue::prelude::*;
use crate::step::NewVariable;

impl Transformation for proto::TransformationReplaceCopyObjectWithStoreLoad {
    type Plan = (Inst, NewVariable);

    fn check(&self, cx: &Context) -> Result<Self::Plan, Reject> {
        let (module, id) = (cx.module(), Id(self.copy_object_result_id));
        let copy = cx.def(id)?;
        let copies_data =
            module.op(copy) == Op::CopyObject && module.block_of(copy).is_some() && module.pointer(id).is_none();
        require(copies_data, Reject::NotA(id, "a copy of something other than a pointer"))?;
        let (ty, class, initializer) =
            (module.result_type(copy), self.variable_storage_class, self.variable_initializer_id);
        cx.moves_whole(ty)?;
        Ok((copy, NewVariable::for_code_at(cx, copy, self.fresh_variable_id, class, ty, initializer)?))
    }

    fn hazard(&self, &(copy, variable): &Self::Plan, cx: &Context) -> Result<(), Hazard> {
        variable.write_hazard(cx, copy, true)?;
        decoration_hazard(cx, copy)
    }

    fn apply(&self, (copy, variable): Self::Plan, edit: &mut Edit) {
        let (pointer, id, value) = (variable.declare(edit), edit.ir.result(copy), edit.ir.operand(copy, 0));
        edit.ir.insert_effect(Pos::Before(copy), Op::Store, [pointer, value]);
        edit.ir.remove_notes(id);
        edit.ir.rewrite(copy, Op::Load, [pointer]);
        edit.facts.add_synonym(&edit.ir, id, value);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_variable_id]
    }

    fn explain(&self) -> String {
        format!(
            "Make the copy %{} go through the new variable %{}.",
            self.copy_object_result_id, self.fresh_variable_id
        )
    }
}

/// The copy would lose its decorations, and then stand for an operand that has its own.
fn decoration_hazard(cx: &Context, copy: Inst) -> Result<(), Hazard> {
    let module = cx.module();
    let decorated = [module.result(copy), module.operand(copy, 0)].into_iter().find(|&id| module.is_decorated(id));
    decorated.filter(|_| cx.live_block(copy).is_some()).map_or(Ok(()), |id| Err(Hazard::Behaviour(id, "is decorated")))
}

pub(super) const PASS: Pass =
    Pass::new("replace_copy_objects_with_stores_loads", "Make copies of values go through memory", attempt)
        .burst(4)
        .then(&["apply_id_synonyms", "adjust_memory_operands_masks"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, limit) = (fuzz.module(), scratch::size_limit(fuzz));
    let copy = fuzz.pick_inst(&[Op::CopyObject], |copy| {
        scratch::is_worth_holding(module, module.result_type(copy), limit) && decoration_hazard(fuzz, copy).is_ok()
    })?;
    let (id, ty) = (module.result(copy), module.result_type(copy));
    let scratch = scratch::prepare(fuzz, copy, ty)?;
    fuzz.commit(proto::TransformationReplaceCopyObjectWithStoreLoad {
        copy_object_result_id: id.0,
        fresh_variable_id: fuzz.fresh_id(),
        variable_storage_class: scratch.class,
        variable_initializer_id: scratch.initializer,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "%old = OpVariable %ptr_Function_int Function | %alias = OpCopyObject %ptr_Function_int %old
        %sum = OpIAdd %int %int_0 %int_0 | %copy = OpCopyObject %int %sum";

    fn step(copy: &str) -> String {
        format!(
            "{{replace_copy_object_with_store_load: {{copy_object_result_id: {copy}, fresh_variable_id: %var,
              variable_storage_class: Class.Function, variable_initializer_id: %int_0}}}}"
        )
    }

    #[test]
    fn needs_a_copy_of_data() {
        let case = Case::new(TEXT);
        for id in ["%sum", "%alias"] {
            assert_eq!(case.reject(&step(id)), Reject::NotA(case.id(id), "a copy of something other than a pointer"));
        }
    }

    #[test]
    fn the_copy_becomes_a_synonym_and_loses_its_name() {
        let mut case = Case::new(&format!("OpName %copy \"copy\" | {TEXT}"));
        case.apply(&step("%copy"));
        assert!(case.cx.facts().are_synonyms(case.id("copy"), case.id("sum")));
        assert!(!case.text().contains("OpName"));
    }

    #[test]
    fn a_decoration_on_either_side_is_a_hazard() {
        for id in ["%copy", "%sum"] {
            let case = Case::new(&format!("OpDecorate {id} RelaxedPrecision | {TEXT}"));
            assert_eq!(case.hazard(&step("%copy")), Some(Hazard::Behaviour(case.id(id), "is decorated")));
        }
    }
}
