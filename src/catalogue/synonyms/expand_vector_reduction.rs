//! Computes an OpAny or OpAll again, one lane at a time. The last new instruction is a synonym of the old one.
//!
//! ```diff
//!   %v = OpCompositeConstruct %v3bool %true %false %true
//! + %x = OpCompositeExtract %bool %v 0
//! + %y = OpCompositeExtract %bool %v 1
//! + %z = OpCompositeExtract %bool %v 2
//! + %xy = OpLogicalOr %bool %x %y
//! + %xyz = OpLogicalOr %bool %z %xy
//!   %any = OpAny %bool %v
//! ```
//! ```json
//! {expand_vector_reduction: {instruction_result_id: %any, fresh_ids: [%x, %y, %z, %xy, %xyz]}}
//! ```

use super::rules::recomputing_hazard;
use super::usage::put_to_use;
use crate::catalogue::prelude::*;

/// How many lanes `inst` reduces, if it is an OpAny or OpAll.
fn lanes_reduced(m: &Module, inst: Inst) -> Option<usize> {
    match (m.op(inst), m.value_type(m.operand(inst, 0))) {
        (Op::Any | Op::All, Type::Vector { count: count @ 2.., .. }) => Some(count as usize),
        _ => None,
    }
}

impl Transformation for proto::TransformationExpandVectorReduction {
    type Plan = Inst;

    fn check(&self, cx: &Context) -> Result<Inst, Reject> {
        let id = Id(self.instruction_result_id);
        let inst = cx.def(id)?;
        let lanes = lanes_reduced(cx.module(), inst).ok_or(Reject::NotA(id, "an OpAny or OpAll"))?;
        require(self.fresh_ids.len() == 2 * lanes - 1, Reject::NoIdFor(id))?;
        cx.all_fresh(&self.fresh_ids).map(|()| inst)
    }

    fn hazard(&self, &inst: &Inst, cx: &Context) -> Result<(), Hazard> {
        let is_recorded = cx.facts().can_make_synonym_of(cx.module(), Id(self.instruction_result_id));
        if is_recorded { recomputing_hazard(cx, inst) } else { Ok(()) }
    }

    fn apply(&self, inst: Inst, edit: &mut Edit) {
        let (id, ty, vector) = (edit.ir.result(inst), edit.ir.result_type(inst), edit.ir.operand(inst, 0));
        let op = if edit.ir.op(inst) == Op::Any { Op::LogicalOr } else { Op::LogicalAnd };
        let (lanes, partials) = self.fresh_ids.split_at(self.fresh_ids.len().div_ceil(2));
        for (index, &lane) in (0..).zip(lanes) {
            edit.ir.insert(Pos::Before(inst), Op::CompositeExtract, ty, Id(lane), [vector.0, index]);
        }
        edit.ir.insert(Pos::Before(inst), op, ty, Id(partials[0]), [lanes[0], lanes[1]]);
        for (&lane, step) in lanes[2..].iter().zip(partials.windows(2)) {
            edit.ir.insert(Pos::Before(inst), op, ty, Id(step[1]), [lane, step[0]]);
        }
        if edit.facts.can_make_synonym_of(&edit.ir, id) {
            edit.facts.add_synonym(&edit.ir, Id(partials[partials.len() - 1]), id);
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        self.fresh_ids.clone()
    }

    fn explain(&self) -> String {
        format!("Compute the reduction %{} again, one lane at a time.", self.instruction_result_id)
    }
}

pub(super) const PASS: Pass = Pass::new("expand_vector_reductions", "Recompute any() and all() lane by lane", |fuzz| {
    let m = fuzz.module();
    let inst = fuzz.pick_inst(&[Op::Any, Op::All], |inst| fuzz.facts().can_make_synonym_of(m, m.result(inst)))?;
    let fresh_ids = fuzz.fresh_ids(2 * lanes_reduced(m, inst)? - 1);
    let synonym = Id(*fresh_ids.last()?);
    fuzz.commit(proto::TransformationExpandVectorReduction { instruction_result_id: m.result(inst).0, fresh_ids })?;
    put_to_use(fuzz, &synonym.into()).or(Some(()))
})
.weight(5)
.burst(2)
.then(&["apply_id_synonyms"]);

#[cfg(test)]
mod tests {
    use super::*;

    fn step(id: &str, ids: &str) -> String {
        format!("{{expand_vector_reduction: {{instruction_result_id: {id}, fresh_ids: [{ids}]}}}}")
    }

    #[test]
    fn needs_a_reduction_of_a_relevant_vector_and_enough_ids() {
        let case = Case::new("%all = OpAll %bool %null_v2bool");
        assert_eq!(case.reject(&step("%bool", "")), Reject::NotA(case.id("bool"), "an OpAny or OpAll"));
        assert_eq!(case.reject(&step("%all", "%x, %y")), Reject::NoIdFor(case.id("all")));
        assert_eq!(case.reject(&step("%all", "%x, %y, %x")), Reject::NotFresh(case.id("x")));
        assert!(
            case.clone().apply(&step("%all", "%x, %y, %xy")).cx.facts().are_synonyms(case.id("xy"), case.id("all"))
        );
        let case = case.fact("{id_is_irrelevant: {result_id: %null_v2bool}}");
        assert!(matches!(case.hazard(&step("%all", "%x, %y, %xy")), Some(Hazard::Behaviour(..))));
    }
}
