//! Copies a value, or passes it through an operation that leaves it as it is: adding or subtracting zero, multiplying
//! by one, or a logical or bitwise identity. The result is a synonym of the value.
//!
//! ```diff
//! # ; needs %int_0
//!   %a = OpIAdd %int %int_1 %int_2
//! + %same = OpBitwiseXor %int %a %int_0
//!   OpReturn
//! ```
//! ```json
//! {add_synonym: {result_id: %a, synonym_type: "BITWISE_XOR", synonym_fresh_id: %same, insert_before: at(%a, OpReturn, 0)}}
//! ```

use super::rules::{handling_hazard, is_in_dead_block, lane_type, spells_normal_floats};
use super::sampling::{ensure_lanes, is_handy, pick_subject};
use super::usage::offer;
use crate::catalogue::prelude::*;
use crate::proto::transformation_add_synonym::SynonymType::{self, *};

pub(crate) struct Plan {
    at: Inst,
    op: Op,
    ty: Id,
    /// The second operand, unless it is a copy.
    neutral: Option<Id>,
}

/// The opcode of an identity for values of `ty`, if it suits them.
fn opcode(m: &Module, identity: SynonymType, ty: Id) -> Option<Op> {
    Some(match (identity, lane_type(m, ty)) {
        (CopyObject, _) => Op::CopyObject,
        (AddZero, Type::Int { .. }) => Op::IAdd,
        (SubZero, Type::Int { .. }) => Op::ISub,
        (MulOne, Type::Int { .. }) => Op::IMul,
        (BitwiseOr, Type::Int { .. }) => Op::BitwiseOr,
        (BitwiseXor, Type::Int { .. }) => Op::BitwiseXor,
        (AddZero, Type::Float { .. }) => Op::FAdd,
        (SubZero, Type::Float { .. }) => Op::FSub,
        (MulOne, Type::Float { .. }) => Op::FMul,
        (LogicalOr, Type::Bool) => Op::LogicalOr,
        (LogicalAnd, Type::Bool) => Op::LogicalAnd,
        _ => return None,
    })
}

/// The bits of each lane of the identity's second operand. One is only ever looked for as a single word, so it is
/// not to be had for 64 bits or for half floats.
fn neutral_bits(m: &Module, identity: SynonymType, ty: Id) -> Option<u64> {
    match (identity, lane_type(m, ty)) {
        (MulOne, Type::Float { width }) => (width == 32).then_some(1f32.to_bits().into()),
        (MulOne, Type::Int { width, .. }) => (width <= 32).then_some(1),
        _ => Some((identity == LogicalAnd).into()),
    }
}

fn find_neutral(cx: &Context, identity: SynonymType, ty: Id) -> Option<Id> {
    let (lane, count) = cx.module().lanes(ty);
    let scalar = cx.find_scalar(lane, neutral_bits(cx.module(), identity, ty)?, Relevant)?;
    if lane == ty {
        return Some(scalar);
    }
    cx.find_constant(Op::ConstantComposite, ty, &vec![scalar.0; count as usize], Relevant)
}

impl Transformation for proto::TransformationAddSynonym {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (m, id) = (cx.module(), Id(self.result_id));
        let identity =
            SynonymType::try_from(self.synonym_type).or(Err(Reject::Malformed("the identity is unknown")))?;
        cx.fresh(self.synonym_fresh_id)?;
        let at = cx.insert_point(&self.insert_before, Op::CopyObject)?;
        require(!is_in_dead_block(cx, at), Reject::Malformed("the block is dead"))?;
        let ty = cx.type_at(id, at)?;
        let is_spelled_out = !matches!(m.def_op(id), Some(Op::Undef | Op::ConstantNull));
        require(is_spelled_out && cx.facts().can_make_synonym_of(m, id), Reject::Rule(id, "cannot have a synonym"))?;
        cx.may_name(id, at)?;
        let op = opcode(m, identity, ty).ok_or(Reject::Rule(id, "does not suit the identity"))?;
        let neutral = (identity != CopyObject)
            .then(|| find_neutral(cx, identity, ty).ok_or(Reject::Missing("the identity's constant")))
            .transpose()?;
        Ok(Plan { at, op, ty, neutral })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let (m, id) = (cx.module(), Id(self.result_id));
        handling_hazard(m, plan.ty)?;
        cx.naming_hazard(id, plan.at)?;
        // -0 + 0 is +0, a denormal may be flushed, and a NaN may change.
        let is_exact = !matches!(plan.op, Op::FAdd | Op::FSub | Op::FMul) || spells_normal_floats(m, id);
        require(is_exact, Hazard::InexactFloat(id))
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let (id, fresh) = (Id(self.result_id), Id(self.synonym_fresh_id));
        edit.ir.insert(Pos::Before(plan.at), plan.op, plan.ty, fresh, std::iter::once(id).chain(plan.neutral));
        if edit.facts.is_pointee_irrelevant(id) {
            edit.facts.mark_pointee_irrelevant(fresh);
        }
        edit.facts.add_synonym(&edit.ir, id, fresh);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.synonym_fresh_id]
    }

    fn explain(&self) -> String {
        let how = match self.synonym_type() {
            AddZero => "adding zero to",
            SubZero => "subtracting zero from",
            MulOne => "multiplying one by",
            CopyObject => "copying",
            LogicalOr => "a logical or of false and",
            LogicalAnd => "a logical and of true and",
            BitwiseOr => "a bitwise or of zero and",
            BitwiseXor => "a bitwise xor of zero and",
        };
        let place = InstructionDescriptor::phrase(&self.insert_before);
        format!("Make the synonym %{} by {how} %{}, before {place}.", self.synonym_fresh_id, self.result_id)
    }
}

pub(super) const ADD_SYNONYMS: Pass =
    Pass::new("add_synonyms", "Pass values through identities such as x + 0", |fuzz| {
        let m = fuzz.module();
        let may_round = fuzz.rules().inexact_floats;
        let (at, id) = pick_subject(fuzz, |ty| match lane_type(m, ty) {
            Type::Bool | Type::Int { .. } => is_handy(m, ty),
            Type::Float { .. } => is_handy(m, ty) && (may_round || fuzz.random.percent(25)),
            _ => false,
        })?;
        let ty = m.type_of(id)?;
        let is_barred = matches!(lane_type(m, ty), Type::Float { .. }) && !may_round && !spells_normal_floats(m, id);
        let suitable = [AddZero, SubZero, MulOne, LogicalOr, LogicalAnd, BitwiseOr, BitwiseXor]
            .into_iter()
            .filter(|&identity| !is_barred && opcode(m, identity, ty).is_some())
            .filter_map(|identity| Some((identity, neutral_bits(m, identity, ty)?)));
        let Some((identity, bits)) = fuzz.random.pick_from(suitable) else { return add(fuzz, at, id, CopyObject) };
        ensure_lanes(fuzz, ty, smallvec::smallvec![bits; m.lanes(ty).1 as usize])?;
        add(fuzz, at, id, identity)
    })
    .then(&["apply_id_synonyms", "add_opphi_synonyms"]);

pub(super) const COPY_OBJECTS: Pass = Pass::new("copy_objects", "Copy values and pointers", |fuzz| {
    let m = fuzz.module();
    let (at, id) = pick_subject(fuzz, |ty| is_handy(m, ty) || matches!(m.ty(ty), Type::Pointer { .. }))?;
    add(fuzz, at, id, CopyObject)
})
.weight(6)
.then(&["apply_id_synonyms", "add_opphi_synonyms"]);

fn add(fuzz: &mut Fuzzer, at: Inst, id: Id, identity: SynonymType) -> Option<()> {
    let synonym_fresh_id = fuzz.fresh_id();
    fuzz.commit(proto::TransformationAddSynonym {
        result_id: id.0,
        synonym_type: identity.into(),
        synonym_fresh_id,
        insert_before: fuzz.describe(at),
    })?;
    offer(fuzz, Id(synonym_fresh_id))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(id: &str, identity: &str, block: &str) -> String {
        format!(
            "{{add_synonym: {{result_id: {id}, synonym_type: \"{identity}\", synonym_fresh_id: %new, insert_before: at({block}, OpReturn, 0)}}}}"
        )
    }

    #[test]
    fn rejects_values_and_places_that_cannot_have_a_synonym() {
        let case = Case::new(
            "OpCapability Int64 | OpDecorate %low RelaxedPrecision | %low = OpCopyObject %int %int_2
             %in = OpVariable %ptr_Input_float Input | OpEntryPoint Vertex %main \"main\"
             OpSelectionMerge %end None | OpBranchConditional %true %end %dead
             %dead = OpLabel | %inner = OpCopyObject %int %int_2 | OpReturn | %end = OpLabel
             ; fact {block_is_dead_fact: {block_id: %dead}} | ; fact {id_is_irrelevant: {result_id: %int_0}}
             ; needs %undef_int %null_int %long_1",
        );
        for id in ["%low", "%int_0", "%undef_int", "%null_int"] {
            assert_eq!(
                case.reject(&step(id, "COPY_OBJECT", "%end")),
                Reject::Rule(case.id(id), "cannot have a synonym")
            );
        }
        assert_eq!(case.reject(&step("%int_2", "COPY_OBJECT", "%dead")), Reject::Malformed("the block is dead"));
        assert_eq!(case.reject(&step("%inner", "COPY_OBJECT", "%end")), Reject::Unavailable(case.id("inner")));
        assert_eq!(case.reject(&step("%main", "COPY_OBJECT", "%end")), Reject::NotA(case.id("main"), "a value"));
        let unlisted = Reject::Rule(case.id("in"), "does not belong to an entry point that runs there");
        assert_eq!(case.reject(&step("%in", "COPY_OBJECT", "%end")), unlisted);
        let unsuited = Reject::Rule(case.id("true"), "does not suit the identity");
        assert_eq!(case.reject(&step("%true", "ADD_ZERO", "%end")), unsuited);
        assert_eq!(case.reject(&step("%int_2", "ADD_ZERO", "%end")), Reject::Missing("the identity's constant"));
        assert_eq!(case.reject(&step("%long_1", "MUL_ONE", "%end")), Reject::Missing("the identity's constant"));
    }

    #[test]
    fn float_arithmetic_is_exact_only_on_normal_constants() {
        let case = Case::new("%x = OpFNegate %float %float_0 | ; needs %float_1");
        assert_eq!(case.hazard(&step("%x", "ADD_ZERO", "%entry")), Some(Hazard::InexactFloat(case.id("x"))));
        assert_eq!(case.hazard(&step("%x", "COPY_OBJECT", "%entry")), None);
        assert_eq!(case.hazard(&step("%float_1", "MUL_ONE", "%entry")), None);
    }

    #[test]
    fn a_copied_pointer_keeps_its_irrelevant_pointee() {
        let mut case = Case::new("%v = OpVariable %ptr_Function_int Function")
            .fact("{pointee_value_is_irrelevant_fact: {pointer_id: %v}}");
        case.apply(&step("%v", "COPY_OBJECT", "%entry"));
        assert!(case.cx.facts().is_pointee_irrelevant(case.id("new")));
        assert!(case.cx.facts().are_synonyms(case.id("new"), case.id("v")));
    }

    #[test]
    fn a_sampler_is_not_copied_nor_an_unused_resource_named() {
        let case = Case::new(
            "%sampler = OpTypeSampler | %s = OpVariable %ptr_UniformConstant_sampler UniformConstant
             %unused = OpVariable %ptr_UniformConstant_sampler UniformConstant | %x = OpLoad %sampler %s",
        );
        let (opaque, unbound) = (case.id("sampler"), case.id("unused"));
        assert_eq!(case.hazard(&step("%x", "COPY_OBJECT", "%x")), Some(Hazard::Vulkan(opaque, "is not ordinary data")));
        let hazard = case.hazard(&step("%unused", "COPY_OBJECT", "%x"));
        assert_eq!(hazard, Some(Hazard::Vulkan(unbound, "is new to an entry point")));
    }
}
