//! Declares an initialised variable at the start of a function. Its contents may be marked as irrelevant.
//!
//! ```diff
//!   %entry = OpLabel
//! + %new = OpVariable %ptr_Function_int Function %int_0
//!   %old = OpVariable %ptr_Function_int Function
//! ```
//! ```json
//! {add_local_variable: {fresh_id: %new, type_id: %ptr_Function_int, function_id: %main, initializer_id: %int_0,
//!   value_is_irrelevant: true}}
//! ```

use super::scratch;
use crate::catalogue::prelude::*;
use crate::step::NewVariable;

impl Transformation for proto::TransformationAddLocalVariable {
    type Plan = NewVariable;

    fn check(&self, cx: &Context) -> Result<NewVariable, Reject> {
        let func = cx.func(self.function_id)?;
        NewVariable::of_type(cx, self.fresh_id, Id(self.type_id), Some(Id(self.initializer_id)), Some(func))
    }

    fn hazard(&self, variable: &NewVariable, cx: &Context) -> Result<(), Hazard> {
        variable.hazard(cx)
    }

    fn apply(&self, variable: NewVariable, edit: &mut Edit) {
        let id = variable.declare(edit);
        if self.value_is_irrelevant {
            edit.facts.mark_pointee_irrelevant(id);
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Declare the variable %{} of type %{} in function %{}.", self.fresh_id, self.type_id, self.function_id)
    }
}

pub(super) const PASS: Pass = Pass::new("add_local_variables", "Declare local variables that do not matter", attempt)
    .weight(6)
    .burst(3)
    .then(&["add_stores", "add_loads", "add_access_chains", "add_function_calls"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let function_id = fuzz.module().func_id(fuzz.pick_func(|_| true)?).0;
    let pointee = scratch::any_type(fuzz)?;
    let type_id = fuzz.ensure_pointer_type(StorageClass::Function, pointee)?.0;
    let initializer_id = scratch::initializer(fuzz, pointee)?.0;
    let fresh_id = fuzz.fresh_id();
    fuzz.commit(proto::TransformationAddLocalVariable {
        fresh_id,
        type_id,
        function_id,
        initializer_id,
        value_is_irrelevant: true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(ty: &str, function: &str, initializer: &str) -> String {
        format!(
            "{{add_local_variable: {{fresh_id: %new, type_id: {ty}, function_id: {function}, initializer_id: {initializer}}}}}"
        )
    }

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new("; needs %ptr_Function_int %ptr_Private_int %int_0");
        assert_eq!(
            case.reject(&step("%ptr_Function_int", "%int", "%int_0")),
            Reject::NotA(case.id("int"), "a function")
        );
        assert_eq!(case.reject(&step("%ptr_Function_int", "%main", "0")), Reject::Undefined(Id::NONE));
        let reason = Reject::Rule(case.id("ptr_Private_int"), "has another storage class");
        assert_eq!(case.reject(&step("%ptr_Private_int", "%main", "%int_0")), reason);
    }

    #[test]
    fn an_explicit_layout_is_a_hazard_after_version_1_4() {
        let hazard = |version: &str| {
            let text = "OpMemberDecorate %S 0 Offset 0 | %S = OpTypeStruct %int | ; needs %ptr_Function_S %null_S";
            Case::new(&format!("; version {version} | {text}")).hazard(&step("%ptr_Function_S", "%main", "%null_S"))
        };
        assert_eq!(hazard("1.4"), None);
        assert!(matches!(hazard("1.5"), Some(Hazard::Vulkan(_, "is not plain data"))));
    }
}
