//! Declares a vector, matrix, array or struct constant. It may be marked as irrelevant.
//!
//! ```diff
//! + %pair = OpConstantComposite %v2int %int_1 %int_2
//! ```
//! ```json
//! {add_constant_composite: {fresh_id: %pair, type_id: %v2int, constituent_id: [%int_1, %int_2]}}
//! ```

use super::rules::{constant_noun, declare_constant};
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationAddConstantComposite {
    type Plan = Id;

    fn check(&self, cx: &Context) -> Result<Id, Reject> {
        cx.fresh(self.fresh_id)?;
        let (module, ty) = (cx.module(), Id(self.type_id));
        let count = module.element_count(ty).ok_or(Reject::NotA(ty, "a composite type of known size"))?;
        require(!module.is_block(ty), Reject::Rule(ty, "is a block"))?;
        cx.computable(ty)?;
        let fits = count as usize == self.constituent_id.len() && count <= limits::OPERANDS as u32;
        require(fits, Reject::Rule(ty, "has another number of elements"))?;
        for (index, id) in (0..).zip(&self.constituent_id) {
            let id = cx.value_of_type(id, module.element_type(ty, index).unwrap_or_default())?;
            let inst = cx.def(id)?;
            let is_fixed =
                opcodes::is_fixed_constant(module.op(inst)) || module.op(inst) == Op::Undef && module.is_global(inst);
            require(is_fixed, Reject::NotA(id, "a constant that cannot be specialized"))?;
        }
        Ok(ty)
    }

    fn apply(&self, ty: Id, edit: &mut Edit) {
        declare_constant(edit, Op::ConstantComposite, ty, self.fresh_id, &self.constituent_id, self.is_irrelevant);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!(
            "Declare %{} as a composite {} of type %{}.",
            self.fresh_id,
            constant_noun(self.is_irrelevant),
            self.type_id
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new(
            "OpDecorate %B Block | OpMemberDecorate %B 0 Offset 0 | %B = OpTypeStruct %int | ; needs %v2int %int_1 %uint_1 | %spec = OpSpecConstant %int 2 | %open = OpTypeArray %int %spec",
        );
        assert_eq!(case.reject("{add_constant_composite: {fresh_id: %main}}"), Reject::NotFresh(case.id("main")));
        assert_eq!(
            case.reject("{add_constant_composite: {fresh_id: %new, type_id: %open}}"),
            Reject::NotA(case.id("open"), "a composite type of known size")
        );
        assert_eq!(
            case.reject("{add_constant_composite: {fresh_id: %new, type_id: %B}}"),
            Reject::Rule(case.id("B"), "is a block")
        );
        assert_eq!(
            case.reject("{add_constant_composite: {fresh_id: %new, type_id: %v2int}}"),
            Reject::Rule(case.id("v2int"), "has another number of elements")
        );
        assert_eq!(
            case.reject(
                "{add_constant_composite: {fresh_id: %new, type_id: %v2int, constituent_id: [%int_1, %uint_1]}}"
            ),
            Reject::WrongType(case.id("uint_1"), case.id("int"))
        );
        assert_eq!(
            case.reject("{add_constant_composite: {fresh_id: %new, type_id: %v2int, constituent_id: [%int_1, %spec]}}"),
            Reject::NotA(case.id("spec"), "a constant that cannot be specialized")
        );
    }
}
