//! Adds an OpPhi whose incoming values are all one id or its synonyms. The result is another synonym.
//!
//! ```diff
//! # ; fact {data_synonym_fact: {data1: {object: %int_2}, data2: {object: %two}}}
//!   OpSelectionMerge %join None
//!   OpBranchConditional %true %then %join
//!   %then = OpLabel
//!   %two = OpIAdd %int %int_1 %int_1
//!   OpBranch %join
//!   %join = OpLabel
//! + %either = OpPhi %int %int_2 %entry %two %then
//! ```
//! ```json
//! {add_opphi_synonym: {block_id: %join, pred_to_id: [pair(%entry, %int_2), pair(%then, %two)], fresh_id: %either}}
//! ```

use rustc_hash::FxHashSet;

use super::rules::{decoration_hazard, handling_hazard};
use super::sampling::is_handy;
use super::usage::offer;
use crate::analysis::pointers::root_variable;
use crate::catalogue::prelude::*;

pub(crate) struct Plan {
    block: Block,
    ty: Id,
}

/// Whether a phi may choose `id`. For a pointer that needs VariablePointers, whose rules bar matrices and arrays of
/// blocks.
fn may_pass_through_phi(m: &Module, id: Id, ty: Id) -> bool {
    match m.ty(ty) {
        Type::Pointer { class: StorageClass::Workgroup | StorageClass::StorageBuffer, pointee } => {
            let root = root_variable(m, id).and_then(|root| m.pointer(root));
            m.has_capability(Capability::VariablePointers)
                && m.is_data(pointee)
                && root.is_some_and(|(_, contents)| !holds_matrix(m, contents))
        }
        Type::Bool | Type::Int { .. } | Type::Float { .. } => true,
        _ => m.is_composite(ty) && !m.holds(ty).contains(Holds::UNKNOWN_LENGTH),
    }
}

fn holds_matrix(m: &Module, ty: Id) -> bool {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match m.ty(ty) {
            Type::Matrix { .. } => return true,
            Type::Array { element, .. } | Type::RuntimeArray { element } => pending.push(element),
            Type::Struct { members } => pending.extend(members.iter().map(Id::from).filter(|&id| seen.insert(id))),
            _ => {}
        }
    }
    false
}

impl Transformation for proto::TransformationAddOpPhiSynonym {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (m, label, block) = (cx.module(), Id(self.block_id), cx.block(self.block_id)?);
        cx.fresh(self.fresh_id)?;
        require(!cx.facts().is_dead(label), Reject::Rule(label, "is dead"))?;
        let (predecessors, values) = (m.predecessors(block), IdPairs::new(&self.pred_to_id));
        let mismatch = Reject::Rule(label, "does not have exactly those predecessors");
        require(predecessors.len() == self.pred_to_id.len() && predecessors.len() * 2 <= limits::OPERANDS, mismatch)?;
        let first = Id(self.pred_to_id.first().ok_or(mismatch)?.second);
        let ty = cx.type_of(first)?;
        require(!cx.is_irrelevant(first), Reject::Rule(first, "is irrelevant"))?;
        cx.computable(ty)?;
        for &from in predecessors.iter() {
            let id = values.get(m.label(from)).ok_or(mismatch)?;
            require(cx.type_at(id, m.terminator(from))? == ty, Reject::WrongType(id, ty))?;
            require(
                id == first || cx.facts().are_synonyms(id, first),
                Reject::Rule(id, "is not a synonym of the rest"),
            )?;
            require(may_pass_through_phi(m, id, ty), Reject::Rule(id, "cannot pass through a phi"))?;
            cx.may_name(id, m.terminator(from))?;
        }
        Ok(Plan { block, ty })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let m = cx.module();
        let is_pointer = matches!(m.ty(plan.ty), Type::Pointer { .. });
        require(!is_pointer, Hazard::Vulkan(Id(self.fresh_id), "is a variable pointer, which not every use allows"))?;
        handling_hazard(m, plan.ty)?;
        self.pred_to_id.iter().try_for_each(|pair| decoration_hazard(m, Id(pair.second)))
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let operands = self.pred_to_id.iter().flat_map(|pair| [pair.second, pair.first]);
        edit.ir.insert(Pos::Start(plan.block), Op::Phi, plan.ty, Id(self.fresh_id), operands);
        edit.facts.add_synonym(&edit.ir, Id(self.fresh_id), Id(self.pred_to_id[0].second));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Add to block %{} the phi %{}, whose incoming values are all equal.", self.block_id, self.fresh_id)
    }
}

/// Blocks with more edges into them than this get no phi.
const MAX_EDGES: usize = 16;

pub(super) const PASS: Pass = Pass::new("add_opphi_synonyms", "Merge equal values with new phis", attempt)
    .weight(7)
    .burst(5)
    .then(&["apply_id_synonyms"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (m, facts) = (fuzz.module(), fuzz.facts());
    let suits = |block, least| {
        (least..=MAX_EDGES).contains(&m.incoming(block).take(MAX_EDGES + 1).count())
            && m.is_reachable(block)
            && !facts.is_dead(m.label(block))
    };
    let least = if fuzz.random.percent(70) { 2 } else { 1 };
    let block = fuzz.pick_block(|block| suits(block, least)).or_else(|| fuzz.pick_block(|block| suits(block, 1)))?;
    let predecessors = m.predecessors(block);
    let is_at_end = |id, from| m.is_available_before(id, m.terminator(from));
    let is_common = |id| {
        m.type_of(id).is_some_and(|ty| is_handy(m, ty))
            && m.def_op(id) != Some(Op::Undef)
            && facts.can_make_synonym_of(m, id)
            && predecessors.iter().all(|&from| is_at_end(id, from))
    };
    // A value that the block goes on to use is best, and then one that has synonyms.
    let used = m.body(block).take(12).flat_map(|inst| m.id_operands(inst).take(4)).map(|(_, id)| id);
    let end = m.terminator(m.idom(block)?);
    let id = (fuzz.random.percent(70).then(|| fuzz.random.pick_from(used.filter(|&id| is_common(id)))).flatten())
        .or_else(|| fuzz.pick_value(end, |id| facts.is_compared(id) && is_common(id)))
        .or_else(|| fuzz.pick_value(end, is_common))?;
    let class = facts.synonyms(id);
    let incoming = predecessors.iter().map(|&from| {
        let members = (0..class.len().min(4)).filter_map(|_| class.get(fuzz.random.below(class.len()))?.as_id());
        let mut usable = members.filter(|&other| {
            m.type_of(other) == m.type_of(id) && is_at_end(other, from) && facts.can_make_synonym_of(m, other)
        });
        (m.label(from), usable.find(|&other| other != id).unwrap_or(id))
    });
    let (pred_to_id, fresh_id) = (pairs(incoming), fuzz.fresh_id());
    fuzz.commit(proto::TransformationAddOpPhiSynonym { block_id: m.label(block).0, pred_to_id, fresh_id })?;
    offer(fuzz, Id(fresh_id))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "
        OpDecorate %low RelaxedPrecision | %v = OpVariable %ptr_Function_int Function | %low = OpCopyObject %int %int_1
        OpSelectionMerge %join None | OpBranchConditional %true %join %dead
        %dead = OpLabel | %inner = OpCopyObject %int %int_1 | OpBranch %join | %join = OpLabel
        %f = OpFunction %int None %fn_int | %body = OpLabel | OpReturnValue %int_2 | OpFunctionEnd
        ; needs %uint_1 %int_3 | ; fact {id_is_irrelevant: {result_id: %int_3}}
        ; fact {block_is_dead_fact: {block_id: %dead}}";

    fn step(block: &str, pairs: &str) -> String {
        format!("{{add_opphi_synonym: {{block_id: {block}, pred_to_id: [{pairs}], fresh_id: %new}}}}")
    }

    fn join(first: &str, second: &str) -> String {
        step("%join", &format!("pair(%dead, {first}), pair(%entry, {second})"))
    }

    #[test]
    fn needs_one_equal_value_from_each_predecessor() {
        let case = Case::new(MODULE);
        let id = |name| case.id(name);
        assert_eq!(case.reject(&step("%dead", "pair(%entry, %int_1)")), Reject::Rule(id("dead"), "is dead"));
        for (block, pairs) in [("%entry", ""), ("%join", "pair(%entry, %int_1), pair(%entry, %int_1)")] {
            let mismatch = Reject::Rule(id(block), "does not have exactly those predecessors");
            assert_eq!(case.reject(&step(block, pairs)), mismatch);
        }
        assert_eq!(case.reject(&join("%int_3", "%int_3")), Reject::Rule(id("int_3"), "is irrelevant"));
        assert_eq!(case.reject(&join("%int_1", "%uint_1")), Reject::WrongType(id("uint_1"), id("int")));
        assert_eq!(case.reject(&join("%int_1", "%inner")), Reject::Unavailable(id("inner")));
        assert_eq!(case.reject(&join("%int_1", "%int_2")), Reject::Rule(id("int_2"), "is not a synonym of the rest"));
        assert_eq!(case.reject(&join("%v", "%v")), Reject::Rule(id("v"), "cannot pass through a phi"));
    }

    #[test]
    fn a_function_is_not_a_value_of_its_return_type() {
        let case = Case::new(MODULE);
        assert_eq!(case.reject(&join("%f", "%f")), Reject::NotA(case.id("f"), "a value"));
    }

    #[test]
    fn a_decorated_value_is_a_hazard() {
        assert!(matches!(Case::new(MODULE).hazard(&join("%low", "%low")), Some(Hazard::Behaviour(..))));
    }
}
