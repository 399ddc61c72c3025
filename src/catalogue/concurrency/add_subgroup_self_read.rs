//! Reads an integer back from the invocation's own lane by a shuffle or a reduction over a cluster of one; or a boolean
//! from its own bit of a ballot.
//!
//! No other lane's value is used, so it does not matter which lanes are active.
//!
//! ```diff
//! # OpCapability GroupNonUniformShuffle
//!   %x = OpIMul %uint %uint_5 %uint_7
//! + %same = OpGroupNonUniformShuffleXor %uint %uint_3 %x %uint_0
//! ```
//! ```json
//! {add_subgroup_self_read: {value_id: %x, insert_before: at(%entry, OpReturn, 0), form: "SHUFFLE_XOR",
//! fresh_ids: [%same]}}
//! ```

use spirv::{BuiltIn, GroupOperation, Scope};

use super::slot::is_compute;
use crate::analysis::promises::Effect;
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Detour, Draft, Stop, detour_recipe, is_word};
use crate::proto::transformation_add_subgroup_self_read::Form;

detour_recipe!(TransformationAddSubgroupSelfRead, "by reading its own lane of the subgroup");

fn capability(form: Form) -> Capability {
    match form {
        Form::Shuffle | Form::ShuffleXor => Capability::GroupNonUniformShuffle,
        Form::Cluster => Capability::GroupNonUniformClustered,
        Form::Ballot => Capability::GroupNonUniformBallot,
    }
}

fn takes(m: &Module, form: Form, value: Id) -> bool {
    if form == Form::Ballot { m.value_type(value) == Type::Bool } else { is_word(m, value) }
}

impl proto::TransformationAddSubgroupSelfRead {
    fn route(&self, draft: &mut Draft, Detour { value, ty, at }: Detour) -> Result<Id, Stop> {
        let form = Form::try_from(self.form).map_err(|_| Reject::Malformed("the form is unknown"))?;
        require(takes(draft.m, form, value), Reject::Rule(value, "has a type that the form does not take"))?;
        draft.compute_only()?;
        draft.has_effect(at, Effect::GlobalWrite);
        // In a ballot, an undefined value would taint the other lanes' results.
        draft
            .sound_if(form != Form::Ballot || is_defined(draft.m, value), Hazard::Behaviour(value, "may be undefined"));
        draft.capability(capability(form))?;
        let (uint, subgroup) = (draft.uint_type()?, draft.uint(Scope::Subgroup as u32)?);
        let own_lane = |draft: &mut Draft| {
            draft.load_built_in(BuiltIn::SubgroupLocalInvocationId).map(|(lane, ty)| draft.cast(lane, ty, uint))
        };
        let (op, operands) = match form {
            Form::Shuffle => (Op::GroupNonUniformShuffle, vec![subgroup, value, own_lane(draft)?]),
            Form::ShuffleXor => (Op::GroupNonUniformShuffleXor, vec![subgroup, value, draft.uint(0)?]),
            Form::Cluster => (
                Op::GroupNonUniformIAdd,
                vec![subgroup, Id(GroupOperation::ClusteredReduce as u32), value, draft.uint(1)?],
            ),
            Form::Ballot => {
                let ballot = draft.op(Op::GroupNonUniformBallot, draft.vector_type(uint, 4)?, &[subgroup, value]);
                (Op::GroupNonUniformBallotBitExtract, vec![subgroup, ballot, own_lane(draft)?])
            }
        };
        Ok(draft.op(op, ty, &operands))
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_subgroup_self_reads", "Read a value back from its own lane", attempt).burst(4);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    is_compute(fuzz)?;
    let forms = [Form::Shuffle, Form::ShuffleXor, Form::Cluster, Form::Ballot];
    let form = fuzz.random.find(&forms, forms.len(), |form| fuzz.may_have(capability(form)))?;
    let site = fuzz.pick_detour_site(|id| takes(fuzz.module(), form, id))?;
    fuzz.commit_detour(site, |value_id, insert_before| proto::TransformationAddSubgroupSelfRead {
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
    fn needs_its_type_and_its_capability() {
        let case = Case::new("; needs %int_1 %true");
        assert_eq!(
            case.reject("{add_subgroup_self_read: {value_id: %true, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Rule(case.id("true"), "has a type that the form does not take")
        );
        assert_eq!(
            case.reject("{add_subgroup_self_read: {value_id: %int_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Missing("a capability that the step uses")
        );
    }

    #[test]
    fn is_for_compute_shaders() {
        let case = Case::new("; stage Fragment | ; needs %int_1");
        assert_eq!(
            case.reject("{add_subgroup_self_read: {value_id: %int_1, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Missing("compute entry points alone")
        );
    }
}
