//! Declares a function type.
//!
//! ```diff
//! + %signature = OpTypeFunction %void %int %float
//! ```
//! ```json
//! {add_type_function: {fresh_id: %signature, return_type_id: %void, argument_type_id: [%int, %float]}}
//! ```

use super::rules::unique;
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddTypeFunction {
    type Plan = ();

    fn check(&self, cx: &Context) -> Result<(), Reject> {
        cx.fresh(self.fresh_id)?;
        cx.non_function_type(self.return_type_id)?;
        require(
            self.argument_type_id.len() <= limits::PARAMETERS,
            Reject::Malformed("the function has too many parameters"),
        )?;
        for &parameter in &self.argument_type_id {
            let parameter = cx.non_function_type(parameter)?;
            require(cx.module().ty(parameter) != Type::Void, Reject::NotA(parameter, "a type of parameters"))?;
        }
        unique(cx, Op::TypeFunction, &self.operands())
    }

    fn apply(&self, (): (), edit: &mut Edit) {
        edit.ir.declare(Op::TypeFunction, Id::NONE, Id(self.fresh_id), self.operands());
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let (id, count) = (self.fresh_id, self.argument_type_id.len());
        format!(
            "Declare %{id} as the type of functions that take {count} parameters and return %{}.",
            self.return_type_id
        )
    }
}

impl proto::TransformationAddTypeFunction {
    fn operands(&self) -> Vec<u32> {
        [&[self.return_type_id], &self.argument_type_id[..]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new("; needs %int");
        assert_eq!(case.reject("{add_type_function: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_type_function: {fresh_id: %new, return_type_id: %fn_void}}"),
            Reject::NotA(case.id("fn_void"), "a type of values")
        );
        assert_eq!(
            case.reject("{add_type_function: {fresh_id: %new, return_type_id: %int, argument_type_id: [%void]}}"),
            Reject::NotA(case.id("void"), "a type of parameters")
        );
        assert_eq!(
            case.reject("{add_type_function: {fresh_id: %new, return_type_id: %void}}"),
            Reject::Rule(case.id("fn_void"), "is that type already")
        );
    }
}
