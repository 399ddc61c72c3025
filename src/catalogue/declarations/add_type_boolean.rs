//! Declares the boolean type.
//!
//! ```diff
//! + %bool = OpTypeBool
//! ```
//! ```json
//! {add_type_boolean: {fresh_id: %bool}}
//! ```

use super::rules::unique;
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddTypeBoolean {
    type Plan = ();

    fn check(&self, cx: &Context) -> Result<(), Reject> {
        cx.fresh(self.fresh_id)?;
        unique(cx, Op::TypeBool, &[])
    }

    fn apply(&self, (): (), edit: &mut Edit) {
        edit.ir.declare(Op::TypeBool, Id::NONE, Id(self.fresh_id), NO_OPERANDS);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Declare the boolean type %{}.", self.fresh_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new("; needs %bool");
        assert_eq!(case.reject("{add_type_boolean: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(case.reject("{add_type_boolean: {fresh_id: 0}}"), Reject::NotFresh(Id(0)));
        assert_eq!(case.reject("{add_type_boolean: {fresh_id: 4194303}}"), Reject::NotFresh(Id(4194303)));
        assert_eq!(
            case.reject("{add_type_boolean: {fresh_id: %new}}"),
            Reject::Rule(case.id("bool"), "is that type already")
        );
    }
}
