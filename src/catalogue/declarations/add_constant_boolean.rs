//! Declares a boolean constant, even if an equal one exists. It may be marked as irrelevant.
//!
//! ```diff
//! + %yes = OpConstantTrue %bool
//! ```
//! ```json
//! {add_constant_boolean: {fresh_id: %yes, is_true: true}}
//! ```

use super::rules::{constant_noun, declare_constant};
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddConstantBoolean {
    type Plan = Id;

    fn check(&self, cx: &Context) -> Result<Id, Reject> {
        cx.fresh(self.fresh_id)?;
        cx.module().find_bool_type().ok_or(Reject::Missing("a boolean type"))
    }

    fn apply(&self, ty: Id, edit: &mut Edit) {
        let op = if self.is_true { Op::ConstantTrue } else { Op::ConstantFalse };
        declare_constant(edit, op, ty, self.fresh_id, &[], self.is_irrelevant);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Declare %{} as the {} {}.", self.fresh_id, constant_noun(self.is_irrelevant), self.is_true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new("");
        assert_eq!(case.reject("{add_constant_boolean: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_constant_boolean: {fresh_id: %new, is_true: true}}"),
            Reject::Missing("a boolean type")
        );
    }

    #[test]
    fn records_irrelevance() {
        let mut case = Case::new("; needs %bool");
        case.apply("{add_constant_boolean: {fresh_id: %a, is_irrelevant: true}}")
            .apply("{add_constant_boolean: {fresh_id: %b}}");
        assert_eq!(
            [Irrelevant, Relevant].map(|wanted| case.cx.find_bool(false, wanted)),
            ["a", "b"].map(|name| Some(case.id(name)))
        );
    }
}
