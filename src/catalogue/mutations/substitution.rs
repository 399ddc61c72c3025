//! When an operand can take any other value of its type, and the module stays valid.

use crate::analysis::operands::may_replace_operand;
use crate::analysis::pointers::indexed_type;
use crate::analysis::risky::pure_glsl_op;
use crate::catalogue::operands::rules::{MUST_STAY, point_for};
use crate::catalogue::prelude::*;

/// Requires that the value `new` can stand in for the data that is used at `found`.
pub(super) fn check(cx: &Context, found: IdUse, new: Id) -> Result<(), Reject> {
    let m = cx.module();
    require(is_open(m, found), Reject::Rule(found.id, MUST_STAY))?;
    cx.value_of_type(new, cx.type_of(found.id)?)?;
    require(m.is_available_at_use(new, found.inst, found.index), Reject::Unavailable(new))?;
    require(!m.has_decoration(new, Decoration::FPRoundingMode), Reject::Rule(new, "may have no other kind of use"))?;
    require(suits_index(m, found, new), Reject::NotA(new, "a constant index within bounds"))
}

/// Whether the operand is data, and no rule restricts its value.
pub(super) fn is_open(m: &Module, IdUse { inst, index, id }: IdUse) -> bool {
    use Op::*;
    let op = m.op(inst);
    let is_indifferent = opcodes::is_pure(op)
        || matches!(op, Store | FunctionCall | BranchConditional | Switch | ReturnValue)
        || pure_glsl_op(m, inst).is_some()
        || (ImageSampleImplicitLod..=ImageWrite).contains(&op)
        || (DPdx..=FwidthCoarse).contains(&op)
        || opcodes::is_atomic(op);
    is_indifferent && m.type_of(id).is_some_and(|ty| m.is_data(ty)) && may_replace_operand(m, inst, index, Id::NONE)
}

/// An index has to be a constant within bounds: a later step may replace a computed one by a constant that it equals,
/// and a negative constant is invalid there.
fn suits_index(m: &Module, found: IdUse, new: Id) -> bool {
    let is_within = || {
        let base = m.pointer(m.operand(found.inst, 0))?.1;
        let mut earlier = m.operands(found.inst).get(1..found.index)?.iter();
        let count = m.element_count(earlier.try_fold(base, |ty, id| indexed_type(m, ty, id.into()))?)?;
        // No integer type reads such a value as negative.
        Some(m.constant_int(new)? < u64::from(count.min(128)))
    };
    !opcodes::is_access_chain(m.op(found.inst)) || is_within() == Some(true)
}

/// Another value that [`check`] is likely to accept at `found`.
pub(super) fn pick_substitute(fuzz: &Fuzzer, found: IdUse) -> Option<Id> {
    let m = fuzz.module();
    fuzz.pick_value_of_type(point_for(m, found), m.type_of(found.id)?, |id| id != found.id && suits_index(m, found, id))
}
