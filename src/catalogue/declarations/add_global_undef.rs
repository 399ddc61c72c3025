//! Declares an undefined value.
//!
//! ```diff
//! + %anything = OpUndef %int
//! ```
//! ```json
//! {add_global_undef: {fresh_id: %anything, type_id: %int}}
//! ```

use super::rules::declare_constant;
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddGlobalUndef {
    type Plan = Id;

    fn check(&self, cx: &Context) -> Result<Id, Reject> {
        cx.fresh(self.fresh_id)?;
        let ty = cx.non_function_type(self.type_id)?;
        let is_allowed = !matches!(cx.module().ty(ty), Type::Void | Type::Pointer { .. });
        require(is_allowed, Reject::NotA(ty, "a type with an undefined value"))?;
        cx.computable(ty).map(|()| ty)
    }

    fn hazard(&self, _: &Id, cx: &Context) -> Result<(), Hazard> {
        require(cx.module().is_data(Id(self.type_id)), Hazard::Vulkan(Id(self.type_id), "is not plain data"))
    }

    fn apply(&self, ty: Id, edit: &mut Edit) {
        declare_constant(edit, Op::Undef, ty, self.fresh_id, &[], false);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Declare %{} as an undefined value of type %{}.", self.fresh_id, self.type_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new("OpCapability StorageBuffer16BitAccess | ; needs %short %ptr_Function_int");
        assert_eq!(case.reject("{add_global_undef: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_global_undef: {fresh_id: %new, type_id: %fn_void}}"),
            Reject::NotA(case.id("fn_void"), "a type of values")
        );
        assert_eq!(
            case.reject("{add_global_undef: {fresh_id: %new, type_id: %void}}"),
            Reject::NotA(case.id("void"), "a type with an undefined value")
        );
        assert_eq!(
            case.reject("{add_global_undef: {fresh_id: %new, type_id: %ptr_Function_int}}"),
            Reject::NotA(case.id("ptr_Function_int"), "a type with an undefined value")
        );
        assert_eq!(
            case.reject("{add_global_undef: {fresh_id: %new, type_id: %short}}"),
            Reject::Rule(case.id("short"), "may only be stored")
        );
    }

    #[test]
    fn vulkan_has_no_undefined_sampler() {
        let case = Case::new("%sampler = OpTypeSampler");
        assert_eq!(
            case.hazard("{add_global_undef: {fresh_id: %new, type_id: %sampler}}"),
            Some(Hazard::Vulkan(case.id("sampler"), "is not plain data"))
        );
    }
}
