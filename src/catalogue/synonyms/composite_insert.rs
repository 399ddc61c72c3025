//! Copies a composite with one element changed. That element is a synonym of its new value, and every other one of
//! the element that it was copied from.
//!
//! ```diff
//!   %pair = OpCompositeConstruct %v2int %int_1 %int_2
//! + %other = OpCompositeInsert %v2int %int_3 %pair 0
//!   OpReturn
//! ```
//! ```json
//! {composite_insert: {composite_id: %pair, object_id: %int_3, index: [0], fresh_id: %other,
//!                     instruction_to_insert_before: at(%pair, OpReturn, 0)}}
//! ```

use super::composite_extract::extract;
use super::compute_data_synonym_fact_closure::close;
use super::rules::{element_at, handling_hazard, not_sampled_image};
use super::sampling::{is_handy, pick_filler, pick_operand, pick_path};
use super::usage::offer;
use crate::catalogue::prelude::*;
use crate::facts::Datum;

/// Of a longer array, only this many elements get a fact.
const MAX_SIBLINGS: u32 = 1 << 16;

pub(crate) struct Plan {
    at: Inst,
    ty: Id,
}

impl Transformation for proto::TransformationCompositeInsert {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (m, object) = (cx.module(), Id(self.object_id));
        cx.fresh(self.fresh_id)?;
        let at = cx.insert_point(&self.instruction_to_insert_before, Op::CompositeInsert)?;
        let ty = cx.type_at(self.composite_id, at)?;
        let element = element_at(cx, Id(self.composite_id), &self.index)?;
        require(cx.type_at(object, at)? == element, Reject::WrongType(object, element))?;
        require(m.pointer(object).is_none(), Reject::Rule(object, "is a pointer"))?;
        not_sampled_image(m, object)?;
        cx.computable(ty).map(|()| Plan { at, ty })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        handling_hazard(cx.module(), plan.ty)
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let (composite, object, fresh) = (Id(self.composite_id), Id(self.object_id), Id(self.fresh_id));
        let operands = [object.0, composite.0].into_iter().chain(self.index.iter().copied());
        edit.ir.insert(Pos::Before(plan.at), Op::CompositeInsert, plan.ty, fresh, operands);
        let m = &*edit.ir;
        if edit.facts.may_be_equated(m, composite) && edit.facts.follows_elements(m) {
            for (depth, &changed) in self.index.iter().enumerate() {
                let (new, old) = (Datum::new(fresh, &self.index[..depth]), Datum::new(composite, &self.index[..depth]));
                let count = old.ty(m).and_then(|ty| m.element_count(ty)).unwrap_or(0);
                for kept in (0..count.min(MAX_SIBLINGS)).filter(|&index| index != changed) {
                    edit.facts.add_synonym(m, new.element(kept), old.element(kept));
                }
            }
        }
        if edit.facts.may_be_equated(m, object) {
            edit.facts.add_synonym(m, object, Datum::new(fresh, &self.index));
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let Self { fresh_id, composite_id, object_id, index, .. } = self;
        let place = InstructionDescriptor::phrase(&self.instruction_to_insert_before);
        format!("Copy %{composite_id} as %{fresh_id} with %{object_id} for element {index:?}, before {place}.")
    }
}

pub(super) const PASS: Pass = Pass::new("add_composite_inserts", "Copy composites with one element changed", attempt)
    .weight(7)
    .burst(4)
    .then(&["apply_id_synonyms", "add_composite_extract"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let (at, composite) = pick_operand(fuzz, |ty| m.is_composite(ty) && is_handy(m, ty))?;
    let ty = m.type_of(composite)?;
    let path = pick_path(fuzz, ty)?;
    let object = pick_filler(fuzz, at, m.walk_type(ty, &path)?)?;
    let changed = insert(fuzz, at, composite, object, &path)?;
    if fuzz.random.percent(60) {
        return offer(fuzz, Datum::new(changed, &path));
    }
    // Putting the old element back gives a synonym of the whole.
    let old = extract(fuzz, at, composite, path.clone())?;
    let restored = insert(fuzz, at, changed, old, &path)?;
    close(fuzz);
    offer(fuzz, restored)
}

fn insert(fuzz: &mut Fuzzer, at: Inst, composite: Id, object: Id, path: &[u32]) -> Option<Id> {
    let fresh_id = fuzz.fresh_id();
    fuzz.commit(proto::TransformationCompositeInsert {
        instruction_to_insert_before: fuzz.describe(at),
        fresh_id,
        composite_id: composite.0,
        object_id: object.0,
        index: path.to_vec(),
    })?;
    Some(Id(fresh_id))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(composite: &str, object: &str, path: &str) -> String {
        format!(
            "{{composite_insert: {{composite_id: {composite}, object_id: {object}, index: [{path}], fresh_id: %new, instruction_to_insert_before: at(%entry, OpReturn, 0)}}}}"
        )
    }

    #[test]
    fn rejects_an_object_that_does_not_fit() {
        let case = Case::new(
            "%P = OpTypeStruct %ptr_Function_int | %v = OpVariable %ptr_Function_int Function
             ; needs %null_v2int %uint_1 %undef_P",
        );
        let id = |name| case.id(name);
        let no_element = Reject::Rule(id("null_v2int"), "has no such element");
        assert_eq!(case.reject(&step("%null_v2int", "%null_v2int", "")), no_element);
        assert_eq!(case.reject(&step("%null_v2int", "%uint_1", "0")), Reject::WrongType(id("uint_1"), id("int")));
        assert_eq!(case.reject(&step("%undef_P", "%v", "0")), Reject::Rule(id("v"), "is a pointer"));
    }

    #[test]
    fn all_but_the_changed_path_equals_the_old_composite() {
        let mut case = Case::new("; needs %null_mat2v2float %float_1");
        case.apply(&step("%null_mat2v2float", "%float_1", "1, 0"));
        let (facts, new, old) = (case.cx.facts(), case.id("new"), case.id("null_mat2v2float"));
        let is_kept = |path: &[u32]| facts.are_synonyms(Datum::new(new, path), Datum::new(old, path));
        assert!(is_kept(&[0]) && is_kept(&[0, 1]) && is_kept(&[1, 1]));
        assert!(!is_kept(&[1, 0]) && !is_kept(&[1]) && !is_kept(&[]));
        assert!(facts.are_synonyms(Datum::new(new, &[1, 0]), case.id("float_1")));
    }
}
