//! Copies a struct or an array to a new twin of its type and back. It needs SPIR-V 1.4.
//!
//! ```diff
//! # ; version 1.4
//!   %pair = OpTypeStruct %int %bool
//! + %twin = OpTypeStruct %int %bool
//!   %x = OpCompositeConstruct %pair %int_1 %true
//! + %there = OpCopyLogical %twin %x
//! + %same = OpCopyLogical %pair %there
//! ```
//! ```json
//! {add_logical_copy: {value_id: %x, insert_before: at(%entry, OpReturn, 0), fresh_ids: [%twin, %there, %same]}}
//! ```

use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Detour, Draft, Stop, detour_recipe};

detour_recipe!(TransformationAddLogicalCopy, "by logical copies to a twin type and back");

fn is_aggregate(m: &Module, ty: Id) -> bool {
    matches!(m.def_op(ty), Some(Op::TypeStruct | Op::TypeArray)) && m.is_plain_data(ty)
}

impl proto::TransformationAddLogicalCopy {
    fn route(&self, draft: &mut Draft, from: Detour) -> Result<Id, Stop> {
        let (m, declaration) = (draft.m, draft.cx.def(from.ty)?);
        require(is_aggregate(m, from.ty), Reject::NotA(from.value, "a struct or array of plain data"))?;
        let operands: Vec<Id> = m.operands(declaration).iter().map(Id::from).collect();
        let twin = draft.declare(m.op(declaration), Id::NONE, &operands);
        let there = draft.op(Op::CopyLogical, twin, &[from.value]);
        Ok(draft.op(Op::CopyLogical, from.ty, &[there]))
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_logical_copies", "Copy a struct or array to a twin type and back", attempt).burst(3);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    (m.version() >= Version(1, 4)).then_some(())?;
    let wanted = |id| m.type_of(id).is_some_and(|ty| is_aggregate(m, ty));
    let makers = [Op::CompositeConstruct, Op::CompositeInsert, Op::FunctionCall, Op::FunctionParameter, Op::Load];
    let site = fuzz.pick_detour_site(wanted).or_else(|| fuzz.pick_detour_site_after(&makers, wanted))?;
    fuzz.commit_detour(site, |value_id, insert_before| proto::TransformationAddLogicalCopy {
        value_id,
        insert_before,
        fresh_ids: Vec::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needs_version_1_4() {
        let case = Case::new("; needs %null_arr2_int");
        assert_eq!(
            case.reject("{add_logical_copy: {value_id: %null_arr2_int, insert_before: at(%entry, OpReturn, 0), fresh_ids: [%a, %b, %c]}}"),
            Reject::Forbidden(Term::Op(Op::CopyLogical))
        );
    }

    #[test]
    fn takes_only_an_aggregate() {
        let case = Case::new("; version 1.4 | ; needs %null_v2int");
        assert_eq!(
            case.reject("{add_logical_copy: {value_id: %null_v2int, insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::NotA(case.id("null_v2int"), "a struct or array of plain data")
        );
    }
}
