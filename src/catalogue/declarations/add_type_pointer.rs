//! Declares a pointer type, even if an equal one exists.
//!
//! ```diff
//! + %pointer = OpTypePointer Private %int
//! ```
//! ```json
//! {add_type_pointer: {fresh_id: %pointer, storage_class: Class.Private, base_type_id: %int}}
//! ```

use rspirv::dr::Operand;

use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddTypePointer {
    type Plan = ();

    fn check(&self, cx: &Context) -> Result<(), Reject> {
        cx.fresh(self.fresh_id)?;
        let module = cx.module();
        cx.non_function_type(self.base_type_id)?;
        let class =
            StorageClass::from_u32(self.storage_class).ok_or(Reject::Malformed("the storage class is unknown"))?;
        require(is_enabled(module, class), Reject::Missing("what the storage class needs"))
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

fn is_enabled(module: &Module, class: StorageClass) -> bool {
    let capabilities = Operand::StorageClass(class).required_capabilities();
    let is_in_version = match class {
        StorageClass::StorageBuffer => {
            module.version() >= Version(1, 3)
                || ["SPV_KHR_storage_buffer_storage_class", "SPV_KHR_variable_pointers"]
                    .iter()
                    .any(|name| module.has_extension(name))
        }
        _ => true,
    };
    is_in_version && (capabilities.is_empty() || capabilities.into_iter().any(|needed| module.has_capability(needed)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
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
            Reject::Missing("what the storage class needs")
        );
        assert_eq!(
            case.reject("{add_type_pointer: {fresh_id: %new, base_type_id: %int, storage_class: Class.RayPayloadKHR}}"),
            Reject::Missing("what the storage class needs")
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
