//! Swaps the places of two functions in the module.
//!
//! ```diff
//! # %call = OpFunctionCall %void %f
//! - %f = OpFunction %void None %fn_void | %f_body = OpLabel | OpReturn | OpFunctionEnd
//!   %g = OpFunction %void None %fn_void | %g_body = OpLabel | OpReturn | OpFunctionEnd
//! + %f = OpFunction %void None %fn_void | %f_body = OpLabel | OpReturn | OpFunctionEnd
//! ```
//! ```json
//! {swap_two_functions: {function_id1: %f, function_id2: %g}}
//! ```

use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationSwapTwoFunctions {
    type Plan = (Func, Func);

    fn check(&self, cx: &Context) -> Result<(Func, Func), Reject> {
        let module = cx.module();
        let func = |id| module.func(Id(id)).ok_or(Reject::NotA(Id(id), "a function"));
        let (a, b) = (func(self.function_id1)?, func(self.function_id2)?);
        let are_alike = module.entry_block(a).is_some() == module.entry_block(b).is_some();
        require(are_alike, Reject::Malformed("a function with a body cannot precede one without"))?;
        // What stands between functions may name anything above it.
        let is_followed = |&func: &Func| module.after_func(func).next().is_some();
        let followed = module.funcs().iter().copied().find(is_followed).map(|func| module.func_id(func));
        followed.map_or(Ok((a, b)), |id| Err(Reject::Rule(id, "is followed by instructions outside any function")))
    }

    fn apply(&self, (a, b): (Func, Func), edit: &mut Edit) {
        edit.ir.swap_functions(a, b);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Swap the functions %{} and %{}.", self.function_id1, self.function_id2)
    }
}

pub(super) const PASS: Pass =
    Pass::new("swap_functions", "Reorder the functions of the module", attempt).weight(4).burst(2);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let a = fuzz.random.pick(module.funcs())?;
    let b = fuzz.random.find(module.funcs(), 2, |func| func != a)?;
    let is_understood = !module.has_opaque_code(a) && !module.has_opaque_code(b);
    let step =
        proto::TransformationSwapTwoFunctions { function_id1: module.func_id(a).0, function_id2: module.func_id(b).0 };
    is_understood.then(|| fuzz.commit(step))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declaration_stays_ahead_of_the_definitions() {
        let case = Case::new(
            r#"OpCapability Linkage | OpDecorate %f LinkageAttributes "f" Import
            %f = OpFunction %void None %fn_void | OpFunctionEnd
            %main = OpFunction %void None %fn_void | %entry = OpLabel | OpReturn | OpFunctionEnd"#,
        );
        let reject = |other: &str| {
            case.reject(&format!("{{swap_two_functions: {{function_id1: %main, function_id2: %{other}}}}}"))
        };
        assert_eq!(reject("entry"), Reject::NotA(case.id("entry"), "a function"));
        assert_eq!(reject("f"), Reject::Malformed("a function with a body cannot precede one without"));
    }

    #[test]
    fn functions_stay_where_instructions_follow_one() {
        let case = Case::new(
            r#"OpExtension "SPV_KHR_non_semantic_info" | %notes = OpExtInstImport "NonSemantic.Notes"
            %main = OpFunction %void None %fn_void | %entry = OpLabel | OpReturn | OpFunctionEnd
            %note = OpExtInst %void %notes 1 %main
            %f = OpFunction %void None %fn_void | %body = OpLabel | OpReturn | OpFunctionEnd"#,
        );
        assert_eq!(
            case.reject("{swap_two_functions: {function_id1: %main, function_id2: %f}}"),
            Reject::Rule(case.id("main"), "is followed by instructions outside any function")
        );
    }
}
