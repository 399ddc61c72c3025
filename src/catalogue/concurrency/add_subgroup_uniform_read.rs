//! Takes the first active lane's copy, or the minimum, maximum, and or or over the subgroup, of an integer that is the
//! same in every invocation: a constant, or a load from a fixed place in a uniform or push constant block.
//!
//! ```diff
//! # OpCapability GroupNonUniformArithmetic
//! + %same = OpGroupNonUniformUMax %uint %uint_3 Reduce %uint_5
//! ```
//! ```json
//! {add_subgroup_uniform_read: {value_id: %uint_5, insert_before: at(%entry, OpReturn, 0), form: "MAX",
//! fresh_ids: [%same]}}
//! ```

use spirv::{GroupOperation, Scope};

use super::slot::is_compute;
use crate::analysis::promises::Effect;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Detour, Draft, Stop, detour_recipe, is_word};
use crate::proto::transformation_add_subgroup_uniform_read::Form;

detour_recipe!(TransformationAddSubgroupUniformRead, "by a subgroup operation over equal values");

fn capability(form: Form) -> Capability {
    if form == Form::BroadcastFirst { Capability::GroupNonUniformBallot } else { Capability::GroupNonUniformArithmetic }
}

fn is_uniform(cx: &Context, value: Id) -> bool {
    let m = cx.module();
    let is_fixed = |id| m.def_op(id) == Some(Op::Constant) && !cx.is_irrelevant(id);
    let load = m.def(value).filter(|&inst| m.op(inst) == Op::Load);
    let chain = load.and_then(|load| m.def(m.operand(load, 0))).filter(|&inst| opcodes::is_access_chain(m.op(inst)));
    is_fixed(value) || chain.is_some_and(|chain| {
let root = m.operand(chain, 0);
// A BufferBlock in the Uniform class can be written.
let is_block = matches!(m.pointer(root), Some((StorageClass::Uniform | StorageClass::PushConstant, block)) if m.has_decoration(block, Decoration::Block));
is_block && m.def_op(root) == Some(Op::Variable) && m.id_operands(chain).skip(1).all(|(_, index)| is_fixed(index))
})
}

impl proto::TransformationAddSubgroupUniformRead {
    fn route(&self, draft: &mut Draft, from: Detour) -> Result<Id, Stop> {
        let (is_signed, form) =
            (from.word(draft)?, Form::try_from(self.form).map_err(|_| Reject::Malformed("the form is unknown"))?);
        require(is_uniform(draft.cx, from.value), Reject::Rule(from.value, "may differ between invocations"))?;
        draft.compute_only()?;
        draft.has_effect(from.at, Effect::GlobalWrite);
        draft.capability(capability(form))?;
        let subgroup = draft.uint(Scope::Subgroup as u32)?;
        let op = match (form, is_signed) {
            (Form::BroadcastFirst, _) => {
                return Ok(draft.op(Op::GroupNonUniformBroadcastFirst, from.ty, &[subgroup, from.value]));
            }
            (Form::And, _) => Op::GroupNonUniformBitwiseAnd,
            (Form::Or, _) => Op::GroupNonUniformBitwiseOr,
            (Form::Min, true) => Op::GroupNonUniformSMin,
            (Form::Min, false) => Op::GroupNonUniformUMin,
            (Form::Max, true) => Op::GroupNonUniformSMax,
            (Form::Max, false) => Op::GroupNonUniformUMax,
        };
        Ok(draft.op(op, from.ty, &[subgroup, Id(GroupOperation::Reduce as u32), from.value]))
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_subgroup_uniform_reads", "Broadcast or reduce a uniform value", attempt).burst(4);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    is_compute(fuzz)?;
    let forms = [Form::BroadcastFirst, Form::And, Form::Or, Form::Min, Form::Max];
    let form = fuzz.random.find(&forms, forms.len(), |form| fuzz.may_have(capability(form)))?;
    let site = fuzz.pick_detour_site(|id| is_word(fuzz.module(), id) && is_uniform(fuzz, id))?;
    fuzz.commit_detour(site, |value_id, insert_before| proto::TransformationAddSubgroupUniformRead {
        value_id,
        insert_before,
        fresh_ids: Vec::new(),
        form: form.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_only_a_32_bit_integer() {
        let case = Case::new("; needs %float_1");
        assert_eq!(
            case.reject("{add_subgroup_uniform_read: {value_id: %float_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::NotA(case.id("float_1"), "a 32-bit integer")
        );
    }

    #[test]
    fn needs_a_uniform_value_and_its_capability() {
        let case = Case::new(
            "OpDecorate %index BuiltIn LocalInvocationIndex | %index = OpVariable %ptr_Input_uint Input | ; needs %int_1 | %x = OpLoad %uint %index",
        );
        assert_eq!(
            case.reject("{add_subgroup_uniform_read: {value_id: %x, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Rule(case.id("x"), "may differ between invocations")
        );
        assert_eq!(
            case.reject("{add_subgroup_uniform_read: {value_id: %int_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Missing("a capability that the step uses")
        );
    }
}
