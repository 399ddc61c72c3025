//! Declares a vector of two to four booleans or numbers.
//!
//! ```diff
//! + %v3int = OpTypeVector %int 3
//! ```
//! ```json
//! {add_type_vector: {fresh_id: %v3int, component_type_id: %int, component_count: 3}}
//! ```

use super::rules::unique;
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddTypeVector {
    type Plan = ();

    fn check(&self, cx: &Context) -> Result<(), Reject> {
        cx.fresh(self.fresh_id)?;
        let component = Id(self.component_type_id);
        let is_scalar = matches!(cx.module().ty(component), Type::Bool | Type::Int { .. } | Type::Float { .. });
        require(is_scalar, Reject::NotA(component, "a scalar type"))?;
        require((2..=4).contains(&self.component_count), Reject::Malformed("a vector has 2 to 4 components"))?;
        unique(cx, Op::TypeVector, &[component.0, self.component_count])
    }

    fn apply(&self, (): (), edit: &mut Edit) {
        edit.ir.declare(Op::TypeVector, Id::NONE, Id(self.fresh_id), [self.component_type_id, self.component_count]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Declare %{} as a vector of {} %{}.", self.fresh_id, self.component_count, self.component_type_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new("; needs %v2int");
        assert_eq!(case.reject("{add_type_vector: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_type_vector: {fresh_id: %new, component_type_id: %v2int}}"),
            Reject::NotA(case.id("v2int"), "a scalar type")
        );
        assert_eq!(
            case.reject("{add_type_vector: {fresh_id: %new, component_type_id: %int, component_count: 5}}"),
            Reject::Malformed("a vector has 2 to 4 components")
        );
        assert_eq!(
            case.reject("{add_type_vector: {fresh_id: %new, component_type_id: %int, component_count: 2}}"),
            Reject::Rule(case.id("v2int"), "is that type already")
        );
    }
}
