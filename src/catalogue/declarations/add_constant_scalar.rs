//! Declares an integer or float constant, even if an equal one exists. It may be marked as irrelevant.
//!
//! ```diff
//! + %seven = OpConstant %int 7
//! ```
//! ```json
//! {add_constant_scalar: {fresh_id: %seven, type_id: %int, word: [7]}}
//! ```

use super::rules::{constant_noun, declare_constant};
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddConstantScalar {
    type Plan = Id;

    fn check(&self, cx: &Context) -> Result<Id, Reject> {
        cx.fresh(self.fresh_id)?;
        let (module, ty) = (cx.module(), Id(self.type_id));
        require(matches!(module.ty(ty), Type::Int { .. } | Type::Float { .. }), Reject::NotA(ty, "a number type"))?;
        cx.computable(ty)?;
        let is_well_spelled = module.literal(ty, self.bits())[..] == self.word[..];
        require(is_well_spelled, Reject::Malformed("the words do not spell a value of the type")).map(|()| ty)
    }

    fn apply(&self, ty: Id, edit: &mut Edit) {
        declare_constant(edit, Op::Constant, ty, self.fresh_id, &self.word, self.is_irrelevant);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let noun = constant_noun(self.is_irrelevant);
        format!("Declare %{} as the {noun} of type %{} with the bits {:#x}.", self.fresh_id, self.type_id, self.bits())
    }
}

impl proto::TransformationAddConstantScalar {
    fn bits(&self) -> u64 {
        self.word.iter().rev().fold(0, |high, &low| high << 32 | u64::from(low))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new("OpCapability Int16 | ; needs %bool %int %ushort");
        assert_eq!(case.reject("{add_constant_scalar: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_constant_scalar: {fresh_id: %new, type_id: %bool}}"),
            Reject::NotA(case.id("bool"), "a number type")
        );
        assert_eq!(
            case.reject("{add_constant_scalar: {fresh_id: %new, type_id: %int, word: [1, 0]}}"),
            Reject::Malformed("the words do not spell a value of the type")
        );
        assert_eq!(
            case.reject("{add_constant_scalar: {fresh_id: %new, type_id: %ushort, word: [65536]}}"),
            Reject::Malformed("the words do not spell a value of the type")
        );
    }

    #[test]
    fn a_storage_only_type_has_no_constants() {
        let case = Case::new("OpCapability StorageBuffer16BitAccess | ; needs %short");
        assert_eq!(
            case.reject("{add_constant_scalar: {fresh_id: %new, type_id: %short, word: [1]}}"),
            Reject::Rule(case.id("short"), "may only be stored")
        );
    }
}
