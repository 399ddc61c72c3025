//! Stores a value in a new Function or Private variable and loads it back. The result is a synonym of the value, unless
//! that is irrelevant or decorated.
//!
//! ```diff
//! + %var = OpVariable %ptr_Function_int Function %int_0
//!   %sum = OpIAdd %int %int_1 %int_2
//! + OpStore %var %sum
//! + %same = OpLoad %int %var
//!   OpReturn
//! ```
//! ```json
//! {push_id_through_variable: {value_id: %sum, value_synonym_id: %same, variable_id: %var, initializer_id: %int_0,
//!   variable_storage_class: Class.Function, instruction_descriptor: at(%sum, OpReturn, 0)}}
//! ```

use super::scratch;
use crate::catalogue::prelude::*;
use crate::step::NewVariable;

impl Transformation for proto::TransformationPushIdThroughVariable {
    type Plan = (Inst, NewVariable);

    fn check(&self, cx: &Context) -> Result<Self::Plan, Reject> {
        cx.all_fresh([self.value_synonym_id, self.variable_id])?;
        let (module, at) = (cx.module(), cx.insert_point(&self.instruction_descriptor, Op::Store)?);
        require(module.block_of(at).is_some_and(|block| module.is_reachable(block)), Reject::CannotInsert)?;
        let (ty, class) = (cx.storable_value(self.value_id, at)?, self.variable_storage_class);
        cx.moves_whole(ty)?;
        Ok((at, NewVariable::for_code_at(cx, at, self.variable_id, class, ty, self.initializer_id)?))
    }

    fn hazard(&self, &(at, variable): &Self::Plan, cx: &Context) -> Result<(), Hazard> {
        variable.write_hazard(cx, at, true)
    }

    fn apply(&self, (at, variable): Self::Plan, edit: &mut Edit) {
        let (pointer, value, loaded) = (variable.declare(edit), Id(self.value_id), Id(self.value_synonym_id));
        edit.ir.insert_effect(Pos::Before(at), Op::Store, [pointer, value]);
        edit.ir.insert(Pos::Before(at), Op::Load, variable.pointee, loaded, [pointer]);
        if edit.facts.can_make_synonym_of(&edit.ir, value) {
            edit.facts.add_synonym(&edit.ir, loaded, value);
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.value_synonym_id, self.variable_id]
    }

    fn explain(&self) -> String {
        let (value, variable, loaded) = (self.value_id, self.variable_id, self.value_synonym_id);
        let at = InstructionDescriptor::phrase(&self.instruction_descriptor);
        format!("Store %{value} in the new variable %{variable} and load it back as %{loaded}, before {at}.")
    }
}

pub(super) const PASS: Pass =
    Pass::new("push_ids_through_variables", "Make synonyms by storing and loading values", attempt)
        .weight(12)
        .burst(6)
        .then(&[
            "apply_id_synonyms",
            "apply_id_synonyms",
            "replace_loads_stores_with_copy_memories",
            "mutate_pointers",
        ]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, limit) = (fuzz.module(), scratch::size_limit(fuzz));
    let is_wanted = |id| {
        module.type_of(id).is_some_and(|ty| scratch::is_worth_holding(module, ty, limit))
            && module.def_op(id) != Some(Op::Undef)
            && !module.is_decorated(id)
    };
    // A synonym that is made just before a use of the value can replace that use.
    let before_use = || {
        let found = fuzz.pick_use(|found| module.can_insert_before(Op::Store, found.inst) && is_wanted(found.id))?;
        Some((found.inst, found.id))
    };
    let anywhere = || fuzz.pick_point(Op::Store).and_then(|at| Some((at, fuzz.pick_value(at, is_wanted)?)));
    let (at, value) = if fuzz.random.percent(60) { before_use() } else { anywhere() }?;
    let ty = module.type_of(value)?;
    let scratch = scratch::prepare(fuzz, at, ty)?;
    fuzz.commit(proto::TransformationPushIdThroughVariable {
        value_id: value.0,
        value_synonym_id: fuzz.fresh_id(),
        variable_id: fuzz.fresh_id(),
        initializer_id: scratch.initializer,
        variable_storage_class: scratch.class,
        instruction_descriptor: fuzz.describe(at),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::undefined::is_defined;

    const NEEDS: &str = "; needs %ptr_Function_int %ptr_Private_int %int_0 %int_1";

    fn step(value: &str, class: &str, block: &str) -> String {
        format!(
            "{{push_id_through_variable: {{value_id: {value}, value_synonym_id: %same, variable_id: %var, initializer_id: %int_0,
              variable_storage_class: Class.{class}, instruction_descriptor: at({block}, OpReturn, 0)}}}}"
        )
    }

    /// `%main` calls `%f`, whose block is `%body`.
    fn with_callee(main_control: &str) -> Case {
        Case::new(&format!(
            "{NEEDS} | %main = OpFunction %void {main_control} %fn_void | %entry = OpLabel | %call = OpFunctionCall %void %f
             OpReturn | OpFunctionEnd | %f = OpFunction %void None %fn_void | %body = OpLabel | OpReturn | OpFunctionEnd"
        ))
    }

    #[test]
    fn needs_a_value_that_is_available_in_a_reachable_block() {
        let case = Case::new(&format!("{NEEDS} | OpReturn | %lost = OpLabel | %sum = OpIAdd %int %int_1 %int_1"));
        let same_ids = step("%int_1", "Function", "%entry").replace("%same", "%var");
        assert_eq!(case.reject(&same_ids), Reject::NotFresh(case.id("var")));
        assert_eq!(case.reject(&step("%int_1", "Function", "%lost")), Reject::CannotInsert);
        assert_eq!(case.reject(&step("%sum", "Function", "%entry")), Reject::Unavailable(case.id("sum")));
        assert_eq!(case.reject(&step("%main", "Function", "%entry")), Reject::NotA(case.id("main"), "a value"));
    }

    #[test]
    fn only_a_relevant_undecorated_value_gains_a_synonym() {
        let gains = |more: &str| {
            let mut case = Case::new(&format!("{NEEDS} | %sum = OpIAdd %int %int_1 %int_1 | {more}"));
            case.apply(&step("%sum", "Private", "%entry"));
            case.cx.facts().are_synonyms(case.id("same"), case.id("sum"))
        };
        assert!(gains(""));
        assert!(!gains("; fact {id_is_irrelevant: {result_id: %sum}}"));
        assert!(!gains("OpDecorate %sum RelaxedPrecision"));
    }

    #[test]
    fn an_undefined_value_is_still_known_as_such_afterwards() {
        let mut case = Case::new(&format!("{NEEDS} %undef_int"));
        case.apply(&step("%undef_int", "Function", "%entry"));
        assert!(!is_defined(case.module(), case.id("same")));
    }

    #[test]
    fn both_entry_points_that_share_a_function_list_its_new_variable() {
        let mut case = Case::new(&format!(
            "{NEEDS} | ; version 1.4 | OpEntryPoint Vertex %main \"a\" | OpEntryPoint Vertex %main \"b\""
        ));
        case.apply(&step("%int_1", "Private", "%entry"));
        case.assert_has("OpEntryPoint Vertex %main \"a\" %var | OpEntryPoint Vertex %main \"b\" %var");
    }

    #[test]
    fn a_pure_caller_and_a_livesafe_function_allow_only_a_local_variable() {
        for case in [with_callee("Pure"), with_callee("None").fact("{function_is_livesafe_fact: {function_id: %f}}")] {
            assert_eq!(case.hazard(&step("%int_1", "Function", "%body")), None);
            assert!(matches!(case.hazard(&step("%int_1", "Private", "%body")), Some(Hazard::Behaviour(..))));
        }
    }

    #[test]
    fn a_variable_would_link_independent_iterations() {
        let case = Case::new(&format!(
            "{NEEDS} | OpBranch %head | %head = OpLabel | OpLoopMerge %end %head DependencyInfinite
             OpBranchConditional %false %head %end | %end = OpLabel"
        ));
        let hazard = case.hazard(&step("%int_1", "Function", "%head").replace("OpReturn", "OpLoopMerge"));
        assert_eq!(hazard.map(Hazard::phrase), Some("is accessed against the promise of a function or loop control"));
    }
}
