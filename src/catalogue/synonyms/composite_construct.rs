//! Builds a vector, matrix, array or struct from available values. Each element is a synonym of what it was built from.
//!
//! ```diff
//!   %pair = OpCompositeConstruct %v2int %int_1 %int_2
//! + %triple = OpCompositeConstruct %v3int %pair %int_3
//!   OpReturn
//! ```
//! ```json
//! {composite_construct: {composite_type_id: %v3int, component: [%pair, %int_3], fresh_id: %triple,
//!                        instruction_to_insert_before: at(%pair, OpReturn, 0)}}
//! ```

use super::compute_data_synonym_fact_closure::close;
use super::rules::{handling_hazard, may_be_element, not_sampled_image};
use super::sampling::{is_handy, pick_filler, pick_operand};
use super::usage::offer;
use crate::catalogue::prelude::*;
use crate::facts::Datum;

/// The number of lanes that a constituent of type `part` supplies, if it is a vector that goes into the vector `whole`.
fn spread(m: &Module, whole: Id, part: Id) -> Option<u32> {
    match (m.ty(whole), m.ty(part)) {
        (Type::Vector { component, count: all }, Type::Vector { component: lane, count }) => {
            (lane == component && count < all).then_some(count)
        }
        _ => None,
    }
}

impl Transformation for proto::TransformationCompositeConstruct {
    type Plan = Inst;

    fn check(&self, cx: &Context) -> Result<Inst, Reject> {
        let (m, ty) = (cx.module(), Id(self.composite_type_id));
        cx.fresh(self.fresh_id)?;
        let at = cx.insert_point(&self.instruction_to_insert_before, Op::CompositeConstruct)?;
        let count = m.element_count(ty).ok_or(Reject::NotA(ty, "a composite type of known size"))?;
        cx.computable(ty)?;
        let miscounted = Reject::Rule(ty, "has another number of elements");
        let mut filled = 0;
        for id in self.component.iter().map(Id::from) {
            let (part, element) = (cx.type_at(id, at)?, m.element_type(ty, filled).ok_or(miscounted)?);
            filled += spread(m, ty, part).or((part == element).then_some(1)).ok_or(Reject::WrongType(id, element))?;
            may_be_element(cx, part)?;
            not_sampled_image(m, id)?;
        }
        require(filled == count && self.component.len() <= limits::OPERANDS, miscounted).map(|()| at)
    }

    fn hazard(&self, _: &Inst, cx: &Context) -> Result<(), Hazard> {
        handling_hazard(cx.module(), Id(self.composite_type_id))
    }

    fn apply(&self, at: Inst, edit: &mut Edit) {
        let (ty, fresh) = (Id(self.composite_type_id), Id(self.fresh_id));
        edit.ir.insert(Pos::Before(at), Op::CompositeConstruct, ty, fresh, self.component.iter().copied());
        let (m, mut filled) = (&*edit.ir, 0);
        for id in self.component.iter().map(Id::from) {
            let lanes = m.type_of(id).and_then(|part| spread(m, ty, part));
            if edit.facts.may_be_equated(m, id) {
                for lane in 0..lanes.unwrap_or(1) {
                    let source = Datum::new(id, lanes.map(|_| lane).as_slice());
                    edit.facts.add_synonym(m, source, Datum::new(fresh, &[filled + lane]));
                }
            }
            filled += lanes.unwrap_or(1);
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let place = InstructionDescriptor::phrase(&self.instruction_to_insert_before);
        format!("Build the composite %{} of type %{}, before {place}.", self.fresh_id, self.composite_type_id)
    }
}

/// Composites with more elements than this are not built.
const MAX_ELEMENTS: u32 = 16;

pub(super) const PASS: Pass = Pass::new("construct_composites", "Pack values into new composites", attempt).then(&[
    "apply_id_synonyms",
    "add_composite_extract",
    "add_composite_inserts",
    "add_vector_shuffle_instructions",
]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let (at, id) = pick_operand(fuzz, |ty| is_handy(m, ty))?;
    let part = m.type_of(id)?;
    let size = |ty| m.element_count(ty).filter(|&count| count <= MAX_ELEMENTS && is_handy(m, ty));
    if size(part).is_some_and(|count| count <= 4) && fuzz.random.percent(25) {
        return rebuild(fuzz, at, id);
    }
    let holds_it = |ty| {
        let is_element = |index| m.element_type(ty, index) == Some(part);
        size(ty).is_some_and(|count| spread(m, ty, part).is_some() || (0..count).any(is_element))
    };
    let declared = fuzz.random.percent(85).then(|| fuzz.pick_type(holds_it)).flatten();
    let ty = declared.or_else(|| new_container(fuzz, part))?;

    let m = fuzz.module();
    let (count, lanes) = (m.element_count(ty)?, spread(m, ty, part));
    let width = lanes.unwrap_or(1);
    let slot = (0..=count - width).filter(|&index| lanes.is_some() || m.element_type(ty, index) == Some(part));
    let slot = fuzz.random.pick_from(slot)?;
    let mut parts = Vec::new();
    for index in (0..=slot).chain(slot + width..count) {
        parts.push(if index == slot { id } else { pick_filler(fuzz, at, fuzz.module().element_type(ty, index)?)? });
    }
    let composite = construct(fuzz, at, ty, &parts)?;
    offer(fuzz, Datum::new(composite, &[slot]))
}

/// A vector or array type whose elements have the type `element`.
fn new_container(fuzz: &mut Fuzzer, element: Id) -> Option<Id> {
    let (m, count) = (fuzz.module(), fuzz.random.range(2..=4));
    if !m.is_composite(element) {
        return fuzz.ensure_vector_type(element, count);
    }
    (m.is_plain_data(element) && m.scalar_count(element) <= 16).then_some(())?;
    let length = fuzz.ensure_int(count, false)?;
    fuzz.ensure_array_type(element, length)
}

/// Takes a composite apart and puts it together again, which only the closure shows to be a synonym.
fn rebuild(fuzz: &mut Fuzzer, at: Inst, id: Id) -> Option<()> {
    let ty = fuzz.module().type_of(id)?;
    let parts = (0..fuzz.module().element_count(ty)?).map(|i| super::composite_extract::extract(fuzz, at, id, vec![i]));
    let parts: Vec<Id> = parts.collect::<Option<_>>()?;
    let copy = construct(fuzz, at, ty, &parts)?;
    close(fuzz);
    offer(fuzz, copy)
}

pub(super) fn construct(fuzz: &mut Fuzzer, at: Inst, ty: Id, parts: &[Id]) -> Option<Id> {
    let fresh_id = fuzz.fresh_id();
    fuzz.commit(proto::TransformationCompositeConstruct {
        composite_type_id: ty.0,
        component: parts.iter().map(|id| id.0).collect(),
        instruction_to_insert_before: fuzz.describe(at),
        fresh_id,
    })?;
    Some(Id(fresh_id))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(ty: &str, parts: &str) -> String {
        format!(
            "{{composite_construct: {{composite_type_id: {ty}, component: [{parts}], fresh_id: %new, instruction_to_insert_before: at(%entry, OpReturn, 0)}}}}"
        )
    }

    #[test]
    fn rejects_constituents_that_do_not_fit() {
        let case = Case::new(
            "%P = OpTypeStruct %ptr_Function_int | %v = OpVariable %ptr_Function_int Function
             ; needs %null_v2int %int_1 %uint_1",
        );
        let id = |name| case.id(name);
        assert_eq!(case.reject(&step("%int", "")), Reject::NotA(id("int"), "a composite type of known size"));
        for parts in ["%int_1", "%int_1, %int_1, %int_1"] {
            assert_eq!(
                case.reject(&step("%v2int", parts)),
                Reject::Rule(id("v2int"), "has another number of elements")
            );
        }
        assert_eq!(case.reject(&step("%v2int", "%int_1, %uint_1")), Reject::WrongType(id("uint_1"), id("int")));
        assert_eq!(case.reject(&step("%v2int", "%null_v2int")), Reject::WrongType(id("null_v2int"), id("int")));
        assert_eq!(case.reject(&step("%P", "%v")), Reject::Rule(id("ptr_Function_int"), "is a logical pointer"));
    }

    #[test]
    fn an_irrelevant_vector_still_takes_up_its_lanes() {
        let mut case =
            Case::new("; needs %v4int %null_v2int %int_1 %int_2").fact("{id_is_irrelevant: {result_id: %null_v2int}}");
        case.apply(&step("%v4int", "%int_1, %null_v2int, %int_2"));
        let sources =
            |lane| case.cx.facts().synonyms(Datum::new(case.id("new"), &[lane])).iter().find_map(Datum::as_id);
        assert_eq!([0, 1, 2, 3].map(sources), [Some(case.id("int_1")), None, None, Some(case.id("int_2"))]);
    }
}
