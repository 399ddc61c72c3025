//! Builds a vector from lanes of two others. Each lane is a synonym of the one that it was taken from.
//!
//! ```diff
//!   %pair = OpCompositeConstruct %v2int %int_1 %int_2
//! + %mixed = OpVectorShuffle %v3int %pair %null_v2int 1 3 0
//!   OpReturn
//! ```
//! ```json
//! {vector_shuffle: {vector1: %pair, vector2: %null_v2int, component: [1, 3, 0], fresh_id: %mixed,
//!                   instruction_to_insert_before: at(%pair, OpReturn, 0)}}
//! ```

use super::compute_data_synonym_fact_closure::close;
use super::sampling::{is_handy, pick_operand};
use super::usage::offer;
use crate::analysis::decorations::is_only_for_storing;
use crate::catalogue::prelude::*;
use crate::facts::Datum;

/// Asks for a lane with no source.
const UNDEFINED_LANE: u32 = u32::MAX;

pub(crate) struct Plan {
    at: Inst,
    ty: Id,
    first_count: u32,
}

/// The lane type and count of the vector `id`. Even in an unreachable block it may come from earlier in that block.
fn vector_at(cx: &Context, id: Id, at: Inst) -> Result<(Id, u32), Reject> {
    let m = cx.module();
    let Type::Vector { component, count } = m.ty(cx.type_of(id)?) else { return Err(Reject::NotA(id, "a vector")) };
    require(m.is_available_before(id, at) || m.inst_dominates(cx.def(id)?, at), Reject::Unavailable(id))?;
    require(!is_only_for_storing(m, id), Reject::Rule(id, "may have no other kind of use"))?;
    Ok((component, count))
}

impl Transformation for proto::TransformationVectorShuffle {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        cx.fresh(self.fresh_id)?;
        let at = cx.insert_point(&self.instruction_to_insert_before, Op::VectorShuffle)?;
        let (lane, first_count) = vector_at(cx, Id(self.vector1), at)?;
        let (other_lane, second_count) = vector_at(cx, Id(self.vector2), at)?;
        require(lane == other_lane, Reject::Rule(Id(self.vector2), "has lanes of another type"))?;
        let exists = |&index: &u32| index == UNDEFINED_LANE || index < first_count.saturating_add(second_count);
        require(self.component.iter().all(exists), Reject::Malformed("a lane is out of range"))?;
        let ty = cx.module().find_vector_type(lane, self.component.len() as u32);
        let ty = ty.ok_or(Reject::Missing("the result's vector type"))?;
        cx.computable(ty).map(|()| Plan { at, ty, first_count })
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let operands = [self.vector1, self.vector2].into_iter().chain(self.component.iter().copied());
        edit.ir.insert(Pos::Before(plan.at), Op::VectorShuffle, plan.ty, Id(self.fresh_id), operands);
        for (lane, &index) in (0..).zip(&self.component).filter(|&(_, &index)| index != UNDEFINED_LANE) {
            let source = match index.checked_sub(plan.first_count) {
                None => Datum::new(Id(self.vector1), &[index]),
                Some(index) => Datum::new(Id(self.vector2), &[index]),
            };
            if edit.facts.may_be_equated(&edit.ir, source.object) {
                edit.facts.add_synonym(&edit.ir, Datum::new(Id(self.fresh_id), &[lane]), source);
            }
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let Self { fresh_id, vector1, vector2, component, .. } = self;
        let place = InstructionDescriptor::phrase(&self.instruction_to_insert_before);
        format!("Shuffle lanes {component:?} of %{vector1} and %{vector2} into %{fresh_id}, before {place}.")
    }
}

pub(super) const PASS: Pass = Pass::new("add_vector_shuffle_instructions", "Shuffle the lanes of vectors", attempt)
    .weight(7)
    .burst(4)
    .then(&["apply_id_synonyms", "add_composite_extract"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let (at, first) = pick_operand(fuzz, |ty| matches!(m.ty(ty), Type::Vector { count: ..=4, .. }) && is_handy(m, ty))?;
    let (lane, count) = m.lanes(m.type_of(first)?);
    let is_partner = |id| matches!(m.value_type(id), Type::Vector { component, .. } if component == lane);
    let second = fuzz.pick_value(at, is_partner).unwrap_or(first);
    let total = count + m.lanes(m.type_of(second)?).1;
    if fuzz.random.coin() {
        let lanes: Vec<u32> = (0..fuzz.random.range(2..=4)).map(|_| fuzz.random.range(0..=total - 1)).collect();
        let mixed = shuffle(fuzz, at, [first, second], &lanes)?;
        return offer(fuzz, Datum::new(mixed, &[0]));
    }
    // Scattering the lanes and gathering them again gives a synonym of the whole.
    let extra = (count..fuzz.random.range(count..=4)).map(|_| fuzz.random.range(0..=total - 1));
    let mut scatter: Vec<u32> = (0..count).chain(extra).collect();
    fuzz.random.shuffle(&mut scatter);
    let gather = (0..count).flat_map(|lane| (0..).zip(&scatter).find_map(|(at, &from)| (from == lane).then_some(at)));
    let gather: Vec<u32> = gather.collect();
    let scattered = shuffle(fuzz, at, [first, second], &scatter)?;
    let restored = shuffle(fuzz, at, [scattered, second], &gather)?;
    close(fuzz);
    offer(fuzz, restored)
}

fn shuffle(fuzz: &mut Fuzzer, at: Inst, [first, second]: [Id; 2], lanes: &[u32]) -> Option<Id> {
    let m = fuzz.module();
    fuzz.ensure_vector_type(m.lanes(m.type_of(first)?).0, lanes.len() as u32)?;
    let fresh_id = fuzz.fresh_id();
    fuzz.commit(proto::TransformationVectorShuffle {
        instruction_to_insert_before: fuzz.describe(at),
        fresh_id,
        vector1: first.0,
        vector2: second.0,
        component: lanes.to_vec(),
    })?;
    Some(Id(fresh_id))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(second: &str, lanes: &str) -> String {
        format!(
            "{{vector_shuffle: {{vector1: %null_v2int, vector2: {second}, component: [{lanes}], fresh_id: %new, instruction_to_insert_before: at(%entry, OpCopyObject, 0)}}}}"
        )
    }

    const MODULE: &str = "%late = OpCopyObject %v2int %null_v2int | ; needs %null_v3int %null_v2uint %int_1";

    #[test]
    fn rejects_lanes_that_cannot_be_had() {
        let case = Case::new(MODULE);
        assert_eq!(case.reject(&step("%int_1", "0, 1")), Reject::NotA(case.id("int_1"), "a vector"));
        assert_eq!(case.reject(&step("%late", "0, 1")), Reject::Unavailable(case.id("late")));
        let mismatch = Reject::Rule(case.id("null_v2uint"), "has lanes of another type");
        assert_eq!(case.reject(&step("%null_v2uint", "0, 1")), mismatch);
        assert_eq!(case.reject(&step("%null_v3int", "0, 5")), Reject::Malformed("a lane is out of range"));
        assert_eq!(case.reject(&step("%null_v3int", "0, 1, 2, 3")), Reject::Missing("the result's vector type"));
    }

    #[test]
    fn an_undefined_lane_equals_nothing() {
        let mut case = Case::new(MODULE);
        case.apply(&step("%null_v3int", "4294967295, 4"));
        let (facts, new) = (case.cx.facts(), Datum::from(case.id("new")));
        assert_eq!(facts.synonyms(new.element(0)).len(), 0);
        assert!(facts.are_synonyms(new.element(1), Datum::new(case.id("null_v3int"), &[2])));
    }
}
