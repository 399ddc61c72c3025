//! Declares a matrix of two to four float vectors.
//!
//! ```diff
//! + %matrix = OpTypeMatrix %v4float 2
//! ```
//! ```json
//! {add_type_matrix: {fresh_id: %matrix, column_type_id: %v4float, column_count: 2}}
//! ```

use super::rules::unique;
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddTypeMatrix {
    type Plan = ();

    fn check(&self, cx: &Context) -> Result<(), Reject> {
        cx.fresh(self.fresh_id)?;
        let (module, column) = (cx.module(), Id(self.column_type_id));
        let (component, count) = module.lanes(column);
        require(
            count > 1 && matches!(module.ty(component), Type::Float { .. }),
            Reject::NotA(column, "a float vector type"),
        )?;
        require((2..=4).contains(&self.column_count), Reject::Malformed("a matrix has 2 to 4 columns"))?;
        unique(cx, Op::TypeMatrix, &[column.0, self.column_count])
    }

    fn spell(&self, (): &(), spelling: &mut Spelling) {
        spelling.op(Op::TypeMatrix);
    }

    fn apply(&self, (): (), edit: &mut Edit) {
        edit.ir.declare(Op::TypeMatrix, Id::NONE, Id(self.fresh_id), [self.column_type_id, self.column_count]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Declare %{} as a matrix of {} columns of %{}.", self.fresh_id, self.column_count, self.column_type_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new("; needs %v2int %mat2v2float");
        assert_eq!(case.reject("{add_type_matrix: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_type_matrix: {fresh_id: %new, column_type_id: %v2int}}"),
            Reject::NotA(case.id("v2int"), "a float vector type")
        );
        assert_eq!(
            case.reject("{add_type_matrix: {fresh_id: %new, column_type_id: %v2float, column_count: 1}}"),
            Reject::Malformed("a matrix has 2 to 4 columns")
        );
        assert_eq!(
            case.reject("{add_type_matrix: {fresh_id: %new, column_type_id: %v2float, column_count: 2}}"),
            Reject::Rule(case.id("mat2v2float"), "is that type already")
        );
    }
}
