//! Extracts an element of a composite. The result is a synonym of the element.
//!
//! ```diff
//!   %pair = OpCompositeConstruct %v2int %int_1 %int_2
//! + %second = OpCompositeExtract %int %pair 1
//!   OpReturn
//! ```
//! ```json
//! {composite_extract: {composite_id: %pair, index: [1], fresh_id: %second,
//!                      instruction_to_insert_before: at(%pair, OpReturn, 0)}}
//! ```

use super::rules::{element_at, handling_hazard, may_be_element};
use super::sampling::{is_handy, pick_operand, pick_path};
use super::usage::offer;
use crate::catalogue::prelude::*;
use crate::facts::Datum;

pub(crate) struct Plan {
    at: Inst,
    composite_type: Id,
    element_type: Id,
}

impl Transformation for proto::TransformationCompositeExtract {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        cx.fresh(self.fresh_id)?;
        let at = cx.insert_point(&self.instruction_to_insert_before, Op::CompositeExtract)?;
        let composite_type = cx.type_at(self.composite_id, at)?;
        let element_type = element_at(cx, Id(self.composite_id), &self.index)?;
        cx.computable(composite_type)?;
        may_be_element(cx, element_type)?;
        Ok(Plan { at, composite_type, element_type })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        handling_hazard(cx.module(), plan.composite_type)
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let (composite, fresh) = (Id(self.composite_id), Id(self.fresh_id));
        let operands = std::iter::once(composite.0).chain(self.index.iter().copied());
        edit.ir.insert(Pos::Before(plan.at), Op::CompositeExtract, plan.element_type, fresh, operands);
        if edit.facts.may_be_equated(&edit.ir, composite) {
            edit.facts.add_synonym(&edit.ir, Datum::new(composite, &self.index), fresh);
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let place = InstructionDescriptor::phrase(&self.instruction_to_insert_before);
        format!("Extract element {:?} of %{} as %{}, before {place}.", self.index, self.composite_id, self.fresh_id)
    }
}

pub(super) const PASS: Pass = Pass::new("add_composite_extract", "Extract elements of composites", |fuzz| {
    let m = fuzz.module();
    let (at, composite) = pick_operand(fuzz, |ty| m.is_composite(ty) && is_handy(m, ty))?;
    let path = pick_path(fuzz, m.type_of(composite)?)?;
    let element = extract(fuzz, at, composite, path)?;
    offer(fuzz, element)
})
.weight(5)
.burst(4)
.then(&["apply_id_synonyms", "construct_composites"]);

pub(super) fn extract(fuzz: &mut Fuzzer, at: Inst, composite: Id, index: Vec<u32>) -> Option<Id> {
    let (fresh_id, instruction_to_insert_before) = (fuzz.fresh_id(), fuzz.describe(at));
    let composite_id = composite.0;
    fuzz.commit(proto::TransformationCompositeExtract { instruction_to_insert_before, fresh_id, composite_id, index })?;
    Some(Id(fresh_id))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(composite: &str, path: &str) -> String {
        format!(
            "{{composite_extract: {{composite_id: {composite}, index: [{path}], fresh_id: %new, instruction_to_insert_before: at(%entry, OpReturn, 0)}}}}"
        )
    }

    #[test]
    fn rejects_elements_that_may_not_exist() {
        let case =
            Case::new("%n = OpSpecConstant %int 2 | %open = OpTypeArray %int %n | ; needs %undef_open %null_v2int");
        for (id, path) in [("%null_v2int", ""), ("%null_v2int", "2"), ("%null_v2int", "0, 0"), ("%undef_open", "0")] {
            assert_eq!(case.reject(&step(id, path)), Reject::Rule(case.id(id), "has no such element"));
        }
    }

    #[test]
    fn numbers_that_may_only_be_stored_are_not_taken_apart() {
        let case = Case::new(
            "OpCapability StorageInputOutput16 | OpDecorate %in Location 0 | ; stage Fragment
             %in = OpVariable %ptr_Input_v2half Input | %x = OpLoad %v2half %in",
        );
        assert_eq!(case.reject(&step("%x", "0")), Reject::Rule(case.id("v2half"), "may only be stored"));
    }

    #[test]
    fn only_an_undecorated_composite_gives_a_synonym() {
        for (decoration, is_synonym) in [("", true), ("OpDecorate %v RelaxedPrecision | ", false)] {
            let mut case = Case::new(&format!("{decoration}%v = OpCopyObject %v2int %null_v2int"));
            case.apply(&step("%v", "1"));
            assert_eq!(case.cx.facts().are_synonyms(case.id("new"), Datum::new(case.id("v"), &[1])), is_synonym);
        }
    }
}
