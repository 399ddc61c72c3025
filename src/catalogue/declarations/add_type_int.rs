//! Declares an integer type of a width that the module's capabilities allow.
//!
//! ```diff
//! + %uint = OpTypeInt 32 0
//! ```
//! ```json
//! {add_type_int: {fresh_id: %uint, width: 32}}
//! ```

use super::rules::unique;
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddTypeInt {
    type Plan = ();

    fn check(&self, cx: &Context) -> Result<(), Reject> {
        cx.fresh(self.fresh_id)?;
        unique(cx, Op::TypeInt, &[self.width, self.is_signed.into()])
    }

    fn spell(&self, (): &(), spelling: &mut Spelling) {
        spelling.inst(Op::TypeInt, &[self.width, self.is_signed.into()]);
    }

    fn apply(&self, (): (), edit: &mut Edit) {
        edit.ir.declare(Op::TypeInt, Id::NONE, Id(self.fresh_id), [self.width, self.is_signed.into()]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let sign = if self.is_signed { "signed" } else { "unsigned" };
        format!("Declare the {sign} {}-bit integer type %{}.", self.width, self.fresh_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new("; needs %uint");
        assert_eq!(case.reject("{add_type_int: {fresh_id: %main, width: 32}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_type_int: {fresh_id: %new, width: 32}}"),
            Reject::Rule(case.id("uint"), "is that type already")
        );
        assert_eq!(
            case.reject("{add_type_int: {fresh_id: %new, width: 64}}"),
            Reject::Forbidden(Term::Int { width: 64, signed: false })
        );
        assert_eq!(
            case.reject("{add_type_int: {fresh_id: %new, width: 7}}"),
            Reject::Forbidden(Term::Int { width: 7, signed: false })
        );
    }
}
