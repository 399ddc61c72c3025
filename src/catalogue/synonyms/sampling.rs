//! Draws and declarations that several passes of the family share.

use super::rules::{Lanes, is_in_dead_block};
use super::usage::point_before;
use crate::analysis::operands::is_pinned_operand;
use crate::catalogue::prelude::*;

/// Recording a synonym costs as much as its type has scalars, so passes leave larger values alone.
const MAX_SCALARS: u32 = 48;

/// Whether values of `ty` are data that is cheap to copy and take apart.
pub(super) fn is_handy(m: &Module, ty: Id) -> bool {
    (m.holds(ty) - Holds::LAYOUT).is_empty() && (1..=MAX_SCALARS).contains(&m.scalar_count(ty))
}

/// A point in a block that is not dead, and a value that is available there and can have a synonym. Mostly the value
/// is about to be used, so that the synonym can take its place. `wanted` is given the value's type.
pub(super) fn pick_subject(fuzz: &Fuzzer, wanted: impl Fn(Id) -> bool) -> Option<(Inst, Id)> {
    let m = fuzz.module();
    let suits = |id| {
        m.type_of(id).is_some_and(&wanted)
            && !matches!(m.def_op(id), Some(Op::Undef | Op::ConstantNull))
            && fuzz.facts().can_make_synonym_of(m, id)
    };
    let before_a_use = || {
        let found = fuzz.pick_use(|found| {
            suits(found.id) && !is_in_dead_block(fuzz, found.inst) && !is_pinned_operand(m, found.inst, found.index)
        })?;
        let earlier = std::iter::successors(point_before(m, found), |&inst| m.prev(inst));
        let fits = |&at: &Inst| m.can_insert_before(Op::CopyObject, at) && m.is_available_before(found.id, at);
        Some((earlier.take(1 + fuzz.random.below(4)).take_while(fits).last()?, found.id))
    };
    let anywhere = || {
        let at = fuzz.pick_point(Op::CopyObject).filter(|&at| !is_in_dead_block(fuzz, at))?;
        Some((at, fuzz.pick_value(at, suits)?))
    };
    fuzz.random.percent(85).then(before_a_use).flatten().or_else(anywhere)
}

/// Like [`pick_subject`], or sometimes any such value at any point, so that dead blocks get their share.
pub(super) fn pick_operand(fuzz: &Fuzzer, wanted: impl Fn(Id) -> bool) -> Option<(Inst, Id)> {
    if fuzz.random.percent(75) {
        return pick_subject(fuzz, wanted);
    }
    let at = fuzz.pick_point(Op::CopyObject)?;
    Some((at, fuzz.pick_value(at, |id| fuzz.module().type_of(id).is_some_and(&wanted))?))
}

/// Some value of the data type `ty` that is available before `at`. It may be irrelevant.
pub(super) fn pick_filler(fuzz: &mut Fuzzer, at: Inst, ty: Id) -> Option<Id> {
    let found = fuzz.pick_value_of_type(at, ty, |id| fuzz.module().def_op(id) != Some(Op::Undef));
    found.or_else(|| fuzz.ensure_zero(ty, Irrelevant))
}

/// One or more indices into the composite type `ty`.
pub(super) fn pick_path(fuzz: &Fuzzer, mut ty: Id) -> Option<Vec<u32>> {
    let (m, mut path) = (fuzz.module(), Vec::new());
    while path.is_empty() || m.is_composite(ty) && fuzz.random.percent(60) {
        let index = fuzz.random.below(m.element_count(ty)? as usize) as u32;
        ty = m.element_type(ty, index)?;
        path.push(index);
    }
    Some(path)
}

/// A relevant constant of the scalar or vector type `ty`.
pub(super) fn ensure_lanes(fuzz: &mut Fuzzer, ty: Id, lanes: Lanes) -> Option<Id> {
    let lane = fuzz.module().lanes(ty).0;
    let ids: Vec<Id> = lanes.iter().map(|&bits| fuzz.ensure_scalar(lane, bits, Relevant)).collect::<Option<_>>()?;
    if lane == ty { ids.first().copied() } else { fuzz.ensure_composite(ty, &ids, Relevant) }
}
