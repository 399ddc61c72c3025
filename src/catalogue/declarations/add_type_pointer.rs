//! Declares a pointer type, even if an equal one exists.
//!
//! ```diff
//! + %pointer = OpTypePointer Private %int
//! ```
//! ```json
//! {add_type_pointer: {fresh_id: %pointer, storage_class: Class.Private, base_type_id: %int}}
//! ```

use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddTypePointer {
    type Plan = ();

    fn check(&self, cx: &Context) -> Result<(), Reject> {
        cx.fresh(self.fresh_id)?;
        cx.non_function_type(self.base_type_id)?;
        StorageClass::from_u32(self.storage_class).map(drop).ok_or(Reject::Malformed("the storage class is unknown"))
    }

    fn hazard(&self, _: &(), cx: &Context) -> Result<(), Hazard> {
        use StorageClass::{AtomicCounter, CrossWorkgroup, Generic};
        let is_foreign =
            matches!(StorageClass::from_u32(self.storage_class), Some(AtomicCounter | CrossWorkgroup | Generic));
        let is_shader = cx.module().has_capability(Capability::Shader);
        require(
            !(is_foreign && is_shader),
            Hazard::Vulkan(Id(self.fresh_id), "has a storage class of OpenCL or OpenGL"),
        )
    }

    fn spell(&self, (): &(), spelling: &mut Spelling) {
        spelling.inst(Op::TypePointer, &[self.storage_class, self.base_type_id]);
    }

    fn apply(&self, (): (), edit: &mut Edit) {
        edit.ir.declare(Op::TypePointer, Id::NONE, Id(self.fresh_id), [self.storage_class, self.base_type_id]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let class = StorageClass::from_u32(self.storage_class).map_or("unknown".into(), |class| format!("{class:?}"));
        format!("Declare %{} as a pointer to %{} in {class} storage.", self.fresh_id, self.base_type_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let forbidden =
            |class| Reject::Forbidden(Term::Operand(rspirv::grammar::OperandKind::StorageClass, class as u32));
        let case = Case::new("; version 1.0 | ; needs %int_1");
        assert_eq!(case.reject("{add_type_pointer: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_type_pointer: {fresh_id: %new, base_type_id: %fn_void}}"),
            Reject::NotA(case.id("fn_void"), "a type of values")
        );
        assert_eq!(
            case.reject("{add_type_pointer: {fresh_id: %new, base_type_id: %int, storage_class: 99}}"),
            Reject::Malformed("the storage class is unknown")
        );
        assert_eq!(
            case.reject("{add_type_pointer: {fresh_id: %new, base_type_id: %int, storage_class: Class.StorageBuffer}}"),
            forbidden(StorageClass::StorageBuffer)
        );
        assert_eq!(
            case.reject("{add_type_pointer: {fresh_id: %new, base_type_id: %int, storage_class: Class.RayPayloadKHR}}"),
            forbidden(StorageClass::RayPayloadKHR)
        );
    }

    #[test]
    fn vulkan_lacks_some_storage_classes() {
        let case = Case::new("; needs %int");
        assert_eq!(
            case.hazard(
                "{add_type_pointer: {fresh_id: %new, base_type_id: %int, storage_class: Class.CrossWorkgroup}}"
            ),
            Some(Hazard::Vulkan(case.id("new"), "has a storage class of OpenCL or OpenGL"))
        );
    }
}
