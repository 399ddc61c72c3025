//! Declares an array whose length is a positive integer constant.
//!
//! ```diff
//! + %array = OpTypeArray %float %uint_3
//! ```
//! ```json
//! {add_type_array: {fresh_id: %array, element_type_id: %float, size_id: %uint_3}}
//! ```

use super::rules::{nestable, nesting_hazard};
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddTypeArray {
    type Plan = ();

    fn check(&self, cx: &Context) -> Result<(), Reject> {
        cx.fresh(self.fresh_id)?;
        let (module, size) = (cx.module(), Id(self.size_id));
        nestable(cx, Id(self.element_type_id))?;
        let is_narrow = matches!(module.value_type(size), Type::Int { width: ..=32, .. });
        let word =
            module.def(size).filter(|&inst| module.op(inst) == Op::Constant).map(|inst| module.operand(inst, 0).0);
        require(
            is_narrow && word.is_some_and(|word| word.cast_signed() > 0),
            Reject::NotA(size, "a positive integer constant"),
        )
    }

    fn hazard(&self, _: &(), cx: &Context) -> Result<(), Hazard> {
        nesting_hazard(cx, Id(self.element_type_id))
    }

    fn apply(&self, (): (), edit: &mut Edit) {
        edit.ir.declare(Op::TypeArray, Id::NONE, Id(self.fresh_id), [self.element_type_id, self.size_id]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!(
            "Declare %{} as an array of %{} with the length %{}.",
            self.fresh_id, self.element_type_id, self.size_id
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new(
            "OpDecorate %B Block | OpMemberDecorate %B 0 Offset 0 | %B = OpTypeStruct %int | ; needs %int_0 %int_n1 %int_2 | %spec = OpSpecConstant %int 2",
        );
        assert_eq!(case.reject("{add_type_array: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_type_array: {fresh_id: %new, element_type_id: %void}}"),
            Reject::NotA(case.id("void"), "a type of elements")
        );
        assert_eq!(
            case.reject("{add_type_array: {fresh_id: %new, element_type_id: %B}}"),
            Reject::Rule(case.id("B"), "is a block or holds built-ins")
        );
        assert_eq!(
            case.reject("{add_type_array: {fresh_id: %new, element_type_id: %int, size_id: %int_0}}"),
            Reject::NotA(case.id("int_0"), "a positive integer constant")
        );
        assert_eq!(
            case.reject("{add_type_array: {fresh_id: %new, element_type_id: %int, size_id: %int_n1}}"),
            Reject::NotA(case.id("int_n1"), "a positive integer constant")
        );
        assert_eq!(
            case.reject("{add_type_array: {fresh_id: %new, element_type_id: %int, size_id: %spec}}"),
            Reject::NotA(case.id("spec"), "a positive integer constant")
        );
    }
}
