//! Declares the null constant of a type that has one.
//!
//! ```diff
//! + %nothing = OpConstantNull %v4float
//! ```
//! ```json
//! {add_constant_null: {fresh_id: %nothing, type_id: %v4float}}
//! ```

use super::rules::declare_constant;
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddConstantNull {
    type Plan = Id;

    fn check(&self, cx: &Context) -> Result<Id, Reject> {
        cx.fresh(self.fresh_id)?;
        let (module, ty) = (cx.module(), Id(self.type_id));
        let is_nullable = match module.ty(ty) {
            Type::Pointer { class: StorageClass::StorageBuffer, .. } => {
                module.has_capability(Capability::VariablePointersStorageBuffer)
            }
            Type::Pointer { class: StorageClass::Workgroup, .. } => module.has_capability(Capability::VariablePointers),
            Type::Other(op) => matches!(op, Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue),
            _ => !module.holds(ty).intersects(Holds::OPAQUE | Holds::POINTER | Holds::RUNTIME_ARRAY),
        };
        require(is_nullable, Reject::NotA(ty, "a type with a null value"))?;
        cx.computable(ty).map(|()| ty)
    }

    fn apply(&self, ty: Id, edit: &mut Edit) {
        declare_constant(edit, Op::ConstantNull, ty, self.fresh_id, &[], false);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Declare %{} as the null constant of type %{}.", self.fresh_id, self.type_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new(
            "OpCapability StorageBuffer16BitAccess | ; needs %short %ptr_Function_int | %sampler = OpTypeSampler | %samplers = OpTypeArray %sampler %int_2",
        );
        assert_eq!(case.reject("{add_constant_null: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_constant_null: {fresh_id: %new, type_id: %void}}"),
            Reject::NotA(case.id("void"), "a type with a null value")
        );
        assert_eq!(
            case.reject("{add_constant_null: {fresh_id: %new, type_id: %samplers}}"),
            Reject::NotA(case.id("samplers"), "a type with a null value")
        );
        assert_eq!(
            case.reject("{add_constant_null: {fresh_id: %new, type_id: %ptr_Function_int}}"),
            Reject::NotA(case.id("ptr_Function_int"), "a type with a null value")
        );
        assert_eq!(
            case.reject("{add_constant_null: {fresh_id: %new, type_id: %short}}"),
            Reject::Rule(case.id("short"), "may only be stored")
        );
    }
}
