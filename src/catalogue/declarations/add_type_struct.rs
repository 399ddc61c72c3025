//! Declares a struct, even if an equal one exists.
//!
//! ```diff
//! + %struct = OpTypeStruct %int %v2float
//! ```
//! ```json
//! {add_type_struct: {fresh_id: %struct, member_type_id: [%int, %v2float]}}
//! ```

use super::rules::{nestable, nesting_hazard};
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddTypeStruct {
    type Plan = ();

    fn check(&self, cx: &Context) -> Result<(), Reject> {
        cx.fresh(self.fresh_id)?;
        require(self.member_type_id.len() <= limits::MEMBERS, Reject::Malformed("the struct has too many members"))?;
        self.member_type_id.iter().try_for_each(|member| nestable(cx, member.into()))
    }

    fn hazard(&self, _: &(), cx: &Context) -> Result<(), Hazard> {
        self.member_type_id.iter().try_for_each(|member| nesting_hazard(cx, member.into()))
    }

    fn apply(&self, (): (), edit: &mut Edit) {
        edit.ir.declare(Op::TypeStruct, Id::NONE, Id(self.fresh_id), self.member_type_id.iter().copied());
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Declare %{} as a struct of {} members.", self.fresh_id, self.member_type_id.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new("OpDecorate %B Block | OpMemberDecorate %B 0 Offset 0 | %B = OpTypeStruct %int");
        assert_eq!(case.reject("{add_type_struct: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_type_struct: {fresh_id: %new, member_type_id: [%int, %fn_void]}}"),
            Reject::NotA(case.id("fn_void"), "a type of elements")
        );
        assert_eq!(
            case.reject("{add_type_struct: {fresh_id: %new, member_type_id: [%B]}}"),
            Reject::Rule(case.id("B"), "is a block or holds built-ins")
        );
    }

    #[test]
    fn a_struct_of_built_ins_is_not_nested() {
        let case = Case::new("; stage Vertex | OpMemberDecorate %V 0 BuiltIn Position | %V = OpTypeStruct %v4float");
        assert_eq!(
            case.reject("{add_type_struct: {fresh_id: %new, member_type_id: [%V]}}"),
            Reject::Rule(case.id("V"), "is a block or holds built-ins")
        );
    }

    #[test]
    fn vulkan_allows_no_sampler_in_a_struct() {
        let case = Case::new("%sampler = OpTypeSampler");
        assert_eq!(
            case.hazard("{add_type_struct: {fresh_id: %new, member_type_id: [%sampler]}}"),
            Some(Hazard::Vulkan(case.id("sampler"), "cannot be an element"))
        );
    }
}
