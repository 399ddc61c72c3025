//! Passes a parameter through a new Private variable: each caller stores it, and the function loads it on entry.
//!
//! ```diff
//! # ; needs %int_0 %ptr_Private_int
//! - %signature = OpTypeFunction %void %int
//! + %global = OpVariable %ptr_Private_int Private %int_0
//! - %call = OpFunctionCall %void %f %int_7
//! + OpStore %global %int_7
//! + %call = OpFunctionCall %void %f
//! - %f = OpFunction %void None %signature
//! - %x = OpFunctionParameter %int
//! + %f = OpFunction %void None %fn_void
//!   %body = OpLabel
//! + %x = OpLoad %int %global
//! # OpReturn
//! # OpFunctionEnd
//! ```
//! ```json
//! {replace_parameter_with_global: {parameter_id: %x, global_variable_fresh_id: %global,
//!     function_type_fresh_id: %unused}}
//! ```

use super::parameters::{Signature, drop_arguments, pick_signature};
use crate::analysis::promises::{Effect, breaks_promise};
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;
use crate::step::{NewVariable, suits_new_variable};

pub(crate) struct Plan {
    signature: Signature,
    position: usize,
    variable: NewVariable,
    is_irrelevant: bool,
}

impl Transformation for proto::TransformationReplaceParameterWithGlobal {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let id = Id(self.parameter_id);
        cx.all_fresh(self.fresh_ids())?;
        let signature = Signature::with_parameter(cx, id)?;
        let (position, ty) = (signature.replaceable(cx, id)?, cx.type_of(id)?);
        let zero = cx.find_zero(ty, Relevant).ok_or(Reject::Missing("a zero of the parameter's type"))?;
        let pointer = cx.module().find_pointer_type(StorageClass::Private, ty);
        let pointer = pointer.ok_or(Reject::Missing("the variable's pointer type"))?;
        let variable = NewVariable::of_type(cx, self.global_variable_fresh_id, pointer, Some(zero), None)?;
        Ok(Plan { signature, position, variable, is_irrelevant: cx.is_irrelevant(id) })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let module = cx.module();
        plan.signature.hazard(module, &[plan.position])?;
        plan.variable.hazard(cx)?;
        let entry = cx.live_block(plan.signature.start(module));
        let is_broken = entry.is_some_and(|entry| breaks_promise(module, entry, Effect::GlobalRead));
        require(
            !is_broken,
            Hazard::Behaviour(Id(self.parameter_id), "would be loaded against the promise of a control"),
        )?;
        plan.signature.calls.iter().try_for_each(|&call| {
            let value = module.operand(call, plan.position + 1);
            let is_risky = plan.is_irrelevant && cx.live_block(call).is_some() && !is_defined(module, value);
            require(!is_risky, Hazard::Behaviour(value, "may be undefined"))?;
            plan.variable.write_hazard(cx, call, !plan.is_irrelevant)
        })
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let variable = plan.variable.declare(edit);
        for &call in &plan.signature.calls {
            let value = edit.ir.operand(call, plan.position + 1);
            edit.ir.insert_effect(Pos::Before(call), Op::Store, [variable, value]);
            drop_arguments(edit, call, &[plan.position], None);
        }
        plan.signature.redefine(edit, plan.position, Op::Load, &[variable.0]);
        edit.ir.update_function_type(plan.signature.func, Id(self.function_type_fresh_id));
        if plan.is_irrelevant {
            edit.facts.mark_pointee_irrelevant(variable);
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.function_type_fresh_id, self.global_variable_fresh_id]
    }

    fn explain(&self) -> String {
        format!("Pass the parameter %{} through the new global %{}.", self.parameter_id, self.global_variable_fresh_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("replace_parameter_with_global", "Passes parameters through Private variables", attempt).burst(4);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let fits = |&parameter: &Inst| suits_new_variable(module, StorageClass::Private, module.result_type(parameter));
    let signature = pick_signature(fuzz, 1, |func| module.parameters(func).any(|parameter| fits(&parameter)))?;
    let parameter = fuzz.random.pick_from(signature.parameters.iter().copied().filter(fits))?;
    let (id, ty) = (module.result(parameter), module.result_type(parameter));
    signature.replaceable(fuzz, id).ok()?;
    fuzz.ensure_zero(ty, Relevant)?;
    fuzz.ensure_pointer_type(StorageClass::Private, ty)?;
    fuzz.commit(proto::TransformationReplaceParameterWithGlobal {
        function_type_fresh_id: fuzz.fresh_id(),
        parameter_id: id.0,
        global_variable_fresh_id: fuzz.fresh_id(),
    })
}

#[cfg(test)]
mod tests {
    use super::super::parameters::two_calls;
    use super::*;

    const NEEDS: &str = "; needs %int_0 %ptr_Private_int";

    fn replace(parameter: &str) -> String {
        format!(
            "{{replace_parameter_with_global: {{parameter_id: {parameter}, global_variable_fresh_id: %new,
                function_type_fresh_id: %ty}}}}"
        )
    }

    #[test]
    fn rejects_what_no_variable_can_stand_in_for() {
        let case = two_calls("; needs %int_0");
        assert_eq!(case.reject(&replace("%a").replace("%ty", "%new")), Reject::NotFresh(case.id("new")));
        assert_eq!(case.reject(&replace("%v")), Reject::NotA(case.id("v"), "a parameter"));
        assert_eq!(case.reject(&replace("%c")), Reject::Rule(case.id("c"), "is not plain data"));
        assert_eq!(case.reject(&replace("%b")), Reject::Missing("a zero of the parameter's type"));
        assert_eq!(case.reject(&replace("%a")), Reject::Missing("the variable's pointer type"));
    }

    #[test]
    fn from_version_1_4_the_entry_point_lists_the_variable() {
        let mut case = two_calls(&format!("; version 1.4 | {NEEDS}")).fact("{id_is_irrelevant: {result_id: %b}}");
        case.apply(&replace("%a")).assert_has("OpEntryPoint GLCompute %main \"main\" %new");
        case.assert_has("%local = OpVariable %ptr_Function_int Function | %a = OpLoad %int %new");
        assert!(!case.cx.facts().is_pointee_irrelevant(case.id("new")));
    }

    fn with_controls(outer: &str, inner: &str) -> Case {
        Case::new(&format!(
            "{NEEDS} | %g = OpFunction %int {outer} %fn_int | %gb = OpLabel | %r = OpFunctionCall %int %f %int_1
             OpReturnValue %r | OpFunctionEnd | %f = OpFunction %int {inner} %fn_int_int
             %a = OpFunctionParameter %int | %fb = OpLabel | OpReturnValue %a | OpFunctionEnd"
        ))
    }

    #[test]
    fn the_variable_of_an_irrelevant_parameter_is_irrelevant() {
        let mut case = with_controls("None", "None").fact("{id_is_irrelevant: {result_id: %a}}");
        case.apply(&replace("%a"));
        assert!(case.cx.facts().is_pointee_irrelevant(case.id("new")));
    }

    #[test]
    fn a_const_function_loads_nothing_and_a_pure_one_stores_nothing() {
        assert_eq!(with_controls("None", "Pure").hazard(&replace("%a")), None);
        for (outer, inner, blamed) in [("None", "Const", "a"), ("Pure", "None", "new")] {
            let case = with_controls(outer, inner);
            assert!(matches!(case.hazard(&replace("%a")), Some(Hazard::Behaviour(id, _)) if id == case.id(blamed)));
        }
    }
}
