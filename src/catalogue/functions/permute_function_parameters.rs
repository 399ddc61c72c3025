//! Reorders a function's parameters, and the arguments of its calls.
//!
//! ```diff
//! - %signature = OpTypeFunction %void %int %float
//! # ; needs %int_1 %float_2
//! + %signature = OpTypeFunction %void %float %int
//! - %call = OpFunctionCall %void %f %int_1 %float_2
//! + %call = OpFunctionCall %void %f %float_2 %int_1
//!   %f = OpFunction %void None %signature
//! - %a = OpFunctionParameter %int
//!   %b = OpFunctionParameter %float
//! + %a = OpFunctionParameter %int
//! # %body = OpLabel
//! # OpReturn
//! # OpFunctionEnd
//! ```
//! ```json
//! {permute_function_parameters: {function_id: %f, function_type_fresh_id: %unused, permutation: [1, 0]}}
//! ```

use super::parameters::{Signature, pick_signature};
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationPermuteFunctionParameters {
    type Plan = Signature;

    fn check(&self, cx: &Context) -> Result<Signature, Reject> {
        cx.fresh(self.function_type_fresh_id)?;
        let signature = Signature::of(cx, Id(self.function_id))?;
        let mut sorted = self.permutation.clone();
        sorted.sort_unstable();
        let is_permutation = sorted.into_iter().eq(0..signature.parameters.len() as u32);
        require(is_permutation, Reject::Malformed("the list is not a permutation of the parameters"))?;
        Ok(signature)
    }

    fn hazard(&self, signature: &Signature, cx: &Context) -> Result<(), Hazard> {
        signature.hazard(cx.module(), &[])
    }

    fn apply(&self, signature: Signature, edit: &mut Edit) {
        let order = self.permutation.iter().map(|&position| position as usize);
        for position in order.clone() {
            edit.ir.move_to(signature.parameters[position], Pos::LastParameter(signature.func));
        }
        for call in signature.calls {
            let arguments = order.clone().map(|position| edit.ir.operand(call, position + 1));
            let operands: Vec<Id> = std::iter::once(Id(self.function_id)).chain(arguments).collect();
            edit.ir.set_operands(call, operands);
        }
        edit.ir.update_function_type(signature.func, Id(self.function_type_fresh_id));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.function_type_fresh_id]
    }

    fn explain(&self) -> String {
        format!("Put the parameters of %{} in the order {:?}.", self.function_id, self.permutation)
    }
}

pub(super) const PASS: Pass =
    Pass::new("permute_function_parameters", "Reorders the parameters of functions", attempt).weight(6).burst(3);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let signature = pick_signature(fuzz, 0, |func| fuzz.module().parameters(func).nth(1).is_some())?;
    let mut permutation: Vec<u32> = (0..signature.parameters.len() as u32).collect();
    fuzz.random.shuffle(&mut permutation);
    if permutation.is_sorted() {
        permutation.rotate_left(1);
    }
    fuzz.commit(proto::TransformationPermuteFunctionParameters {
        function_id: fuzz.module().func_id(signature.func).0,
        function_type_fresh_id: fuzz.fresh_id(),
        permutation,
    })
}

#[cfg(test)]
mod tests {
    use super::super::parameters::two_calls;
    use super::*;

    fn permute(order: &str) -> String {
        format!(
            "{{permute_function_parameters: {{function_id: %f, function_type_fresh_id: %new, permutation: [{order}]}}}}"
        )
    }

    #[test]
    fn rejects_a_list_that_is_no_permutation() {
        let case = two_calls("");
        assert_eq!(case.reject(&permute("0, 1, 2").replace("%new", "%a")), Reject::NotFresh(case.id("a")));
        for order in ["0, 1", "0, 1, 1", "1, 2, 3"] {
            assert_eq!(
                case.reject(&permute(order)),
                Reject::Malformed("the list is not a permutation of the parameters")
            );
        }
    }

    #[test]
    fn an_equal_type_is_reused_and_the_old_one_removed() {
        let mut case = two_calls("%other = OpTypeFunction %int %ptr_Function_int %int %float");
        case.apply(&permute("2, 0, 1")).assert_has("%f = OpFunction %int None %other");
        case.assert_has("%second = OpFunctionCall %int %f %v %first %float_3");
        assert_eq!(case.module().def(case.id("sig")), None);
    }

    #[test]
    fn a_type_that_something_else_names_is_kept() {
        let mut case = two_calls("OpName %sig \"sig\"");
        case.apply(&permute("0, 1, 2")).assert_has("%f = OpFunction %int None %sig");
        case.apply(&permute("1, 0, 2")).assert_has("%f = OpFunction %int None %new");
        case.assert_has("%sig = OpTypeFunction %int %int %float %ptr_Function_int");
    }
}
