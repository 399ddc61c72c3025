//! Declares a float type of a width that the module's capabilities allow.
//!
//! ```diff
//!   OpCapability Float64
//! + %double = OpTypeFloat 64
//! ```
//! ```json
//! {add_type_float: {fresh_id: %double, width: 64}}
//! ```

use super::rules::unique;
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddTypeFloat {
    type Plan = ();

    fn check(&self, cx: &Context) -> Result<(), Reject> {
        cx.fresh(self.fresh_id)?;
        unique(cx, Op::TypeFloat, &[self.width])
    }

    fn spell(&self, (): &(), spelling: &mut Spelling) {
        spelling.inst(Op::TypeFloat, &[self.width]);
    }

    fn apply(&self, (): (), edit: &mut Edit) {
        edit.ir.declare(Op::TypeFloat, Id::NONE, Id(self.fresh_id), [self.width]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Declare the {}-bit float type %{}.", self.width, self.fresh_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new("; needs %float");
        assert_eq!(case.reject("{add_type_float: {fresh_id: %main, width: 32}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_type_float: {fresh_id: %new, width: 32}}"),
            Reject::Rule(case.id("float"), "is that type already")
        );
        assert_eq!(
            case.reject("{add_type_float: {fresh_id: %new, width: 16}}"),
            Reject::Forbidden(Term::Float { width: 16 })
        );
    }
}
