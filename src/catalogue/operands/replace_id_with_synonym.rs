//! Makes one operand name another id that is known to have the same value.
//!
//! ```diff
//! # ; fact {data_synonym_fact: {data1: {object: %int_2}, data2: {object: %two}}}
//!   %two = OpIAdd %int %int_1 %int_1
//! - %four = OpIMul %int %int_2 %int_2
//! + %four = OpIMul %int %int_2 %two
//! ```
//! ```json
//! {replace_id_with_synonym: {id_use_descriptor: use(%int_2, at(%four, OpIMul, 0), 1), synonymous_id: %two}}
//! ```

use crate::analysis::operands::{may_replace_operand, suits_operand, vulkan_may_replace_operand};
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationReplaceIdWithSynonym {
    type Plan = IdUse;

    fn check(&self, cx: &Context) -> Result<IdUse, Reject> {
        let (m, with) = (cx.module(), Id(self.synonymous_id));
        let found @ IdUse { inst, index, id } = cx.find_use(&self.id_use_descriptor)?;
        require(cx.facts().are_synonyms(id, with), Reject::Rule(with, "is not known to equal the operand"))?;
        require(suits_operand(m, inst, index, cx.type_of(with)?), Reject::WrongType(with, cx.type_of(id)?))?;
        let is_loose_index = opcodes::is_access_chain(m.op(inst)) && index > 0 && cx.is_irrelevant(id);
        let may_replace = may_replace_operand(m, inst, index, with) && m.op(inst) != Op::AtomicFAddEXT;
        require(may_replace && !is_loose_index, Reject::Rule(id, "cannot be replaced there"))?;
        require(m.is_available_at_use(with, inst, index), Reject::Unavailable(with))?;
        cx.may_name(with, inst).map(|()| found)
    }

    fn hazard(&self, &IdUse { inst, index, id }: &IdUse, cx: &Context) -> Result<(), Hazard> {
        use Decoration::{BuiltIn, NonUniform, RelaxedPrecision};
        let (m, with) = (cx.module(), Id(self.synonymous_id));
        require(vulkan_may_replace_operand(m, inst, index, with), Hazard::Vulkan(id, "has to stay there"))?;
        cx.naming_hazard(with, inst)?;
        for side in [id, with] {
            let is_marked = m
                .decorations(side)
                .any(|found| found.is(RelaxedPrecision) || found.is(NonUniform) || side == with && found.is(BuiltIn));
            require(!is_marked, Hazard::Behaviour(side, "has a decoration that its synonym may lack"))?;
        }
        Ok(())
    }

    fn apply(&self, found: IdUse, edit: &mut Edit) {
        edit.ir.set_operand(found.inst, found.index, self.synonymous_id);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Replace {} by its synonym %{}.", IdUseDescriptor::phrase(&self.id_use_descriptor), self.synonymous_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn equal(case: Case, a: &str, b: &str) -> Case {
        case.fact(&format!("{{data_synonym_fact: {{data1: {{object: {a}}}, data2: {{object: {b}}}}}}}"))
    }

    fn step(found: &str, with: &str) -> String {
        format!("{{replace_id_with_synonym: {{id_use_descriptor: use({found}), synonymous_id: {with}}}}}")
    }

    #[test]
    fn needs_an_available_synonym_of_a_suitable_type() {
        let case = Case::new("%a = OpCopyObject %int %int_1 | %b = OpIAdd %int %int_1 %int_2 | ; needs %uint_1");
        let mut case = equal(equal(case, "%a", "%int_1"), "%uint_1", "%int_1");
        let copied = "%int_1, at(%a, OpCopyObject, 0), 0";
        assert_eq!(case.reject(&step("%int_2, at(%b, OpIAdd, 0), 0", "%a")), Reject::NoSuchUse(case.id("int_2")));
        assert_eq!(case.reject(&step(copied, "%b")), Reject::Rule(case.id("b"), "is not known to equal the operand"));
        assert_eq!(case.reject(&step(copied, "%a")), Reject::Unavailable(case.id("a")));
        assert_eq!(case.reject(&step(copied, "%uint_1")), Reject::WrongType(case.id("uint_1"), case.id("int")));
        case.apply(&step("%int_1, at(%b, OpIAdd, 0), 0", "%uint_1")).assert_has("%b = OpIAdd %int %uint_1 %int_2");
    }

    #[test]
    fn struct_indices_initializers_and_scopes_stay_constant() {
        let case = Case::new(
            "%S = OpTypeStruct %uint %uint %uint | %s = OpVariable %ptr_Function_S Function
             %v = OpVariable %ptr_Function_uint Function %uint_2 | %two = OpCopyObject %uint %uint_2
             %p = OpAccessChain %ptr_Function_uint %s %uint_2 | OpControlBarrier %uint_2 %uint_2 %uint_0",
        );
        let case = equal(case, "%two", "%uint_2");
        for place in ["at(%p, OpAccessChain, 0), 1", "at(%v, OpVariable, 0), 1", "at(%p, OpControlBarrier, 0), 0"] {
            let pinned = Reject::Rule(case.id("uint_2"), "cannot be replaced there");
            assert_eq!(case.reject(&step(&format!("%uint_2, {place}"), "%two")), pinned);
        }
    }

    #[test]
    fn a_descriptor_index_stays_constant_for_vulkan() {
        let case = Case::new(
            "%sampler = OpTypeSampler | %all = OpVariable %ptr_UniformConstant_arr2_sampler UniformConstant
             OpDecorate %all DescriptorSet 0 | OpDecorate %all Binding 0 | %one = OpCopyObject %int %int_1
             %p = OpAccessChain %ptr_UniformConstant_sampler %all %int_1",
        );
        let case = equal(case, "%one", "%int_1");
        let hazard = case.hazard(&step("%int_1, at(%p, OpAccessChain, 0), 1", "%one"));
        assert_eq!(hazard, Some(Hazard::Vulkan(case.id("int_1"), "has to stay there")));
    }

    #[test]
    fn relaxed_and_full_precision_do_not_stand_in_for_each_other() {
        let case =
            Case::new("OpDecorate %a RelaxedPrecision | %a = OpIAdd %int %int_1 %int_1 | %b = OpIAdd %int %a %int_2");
        let case = equal(case, "%a", "%int_2");
        let hazard = Some(Hazard::Behaviour(case.id("a"), "has a decoration that its synonym may lack"));
        assert_eq!(case.hazard(&step("%a, at(%b, OpIAdd, 0), 0", "%int_2")), hazard);
        assert_eq!(case.hazard(&step("%int_2, at(%b, OpIAdd, 0), 1", "%a")), hazard);
    }
}
