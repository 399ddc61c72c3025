//! Adds equations, mostly in pairs that cancel.

use super::super::rules::lane_type;
use super::super::sampling::{is_handy, pick_subject};
use super::super::usage::offer;
use super::floats;
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;

pub(in super::super) const PASS: Pass =
    Pass::new("add_equation_instructions", "Add arithmetic that cancels out, such as (a + b) - b", attempt)
        .burst(5)
        .then(&["apply_id_synonyms", "add_opphi_synonyms"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let may_cast = fuzz.random.percent(20);
    let (at, a) = pick_subject(fuzz, |ty| match lane_type(m, ty) {
        Type::Bool | Type::Int { .. } => is_handy(m, ty),
        Type::Float { .. } => may_cast && is_handy(m, ty),
        _ => false,
    })?;
    let ty = m.type_of(a)?;
    let synonym = match lane_type(m, ty) {
        Type::Bool => twice(fuzz, at, Op::LogicalNot, a)?,
        _ if may_cast => cast(fuzz, at, a)?,
        _ if fuzz.random.percent(20) || !is_defined(m, a) => twice(fuzz, at, Op::SNegate, a)?,
        _ => {
            let is_term = |id| {
                m.type_of(id).is_some_and(|other| other == ty || !fuzz.rules().wgsl && m.same_but_for_sign(ty, other))
                    && fuzz.facts().can_make_synonym_of(m, id)
                    && is_defined(m, id)
            };
            let b = fuzz.pick_value(at, is_term).unwrap_or(a);
            cancel(fuzz, at, a, b)?
        }
    };
    offer(fuzz, synonym)
}

fn add(fuzz: &mut Fuzzer, at: Inst, op: Op, operands: &[Id]) -> Option<Id> {
    let fresh_id = fuzz.fresh_id();
    fuzz.commit(proto::TransformationEquationInstruction {
        fresh_id,
        opcode: op as u32,
        in_operand_id: operands.iter().map(|id| id.0).collect(),
        instruction_to_insert_before: fuzz.describe(at),
    })?;
    Some(Id(fresh_id))
}

fn twice(fuzz: &mut Fuzzer, at: Inst, op: Op, a: Id) -> Option<Id> {
    let once = add(fuzz, at, op, &[a])?;
    add(fuzz, at, op, &[once])
}

/// Computes `a` again by way of `b`.
fn cancel(fuzz: &mut Fuzzer, at: Inst, a: Id, b: Id) -> Option<Id> {
    use Op::{IAdd, ISub};
    // The inner operation, the outer one, whether b comes first in that, and whether the result is -a.
    let (inner, operands, outer, b_first, is_negated) = fuzz.random.pick(&[
        (IAdd, [a, b], ISub, false, false),
        (IAdd, [b, a], ISub, false, false),
        (ISub, [a, b], IAdd, false, false),
        (ISub, [a, b], IAdd, true, false),
        (ISub, [b, a], ISub, true, false),
        (ISub, [b, a], ISub, false, true),
        (IAdd, [a, b], ISub, true, true),
    ])?;
    let partial = add(fuzz, at, inner, &operands)?;
    let result = add(fuzz, at, outer, &if b_first { [b, partial] } else { [partial, b] })?;
    if is_negated { add(fuzz, at, Op::SNegate, &[result]) } else { Some(result) }
}

/// Takes a float's bits, or makes a float of an integer, and goes back again if that is sound.
fn cast(fuzz: &mut Fuzzer, at: Inst, a: Id) -> Option<Id> {
    let m = fuzz.module();
    let (lane, count) = m.lanes(m.type_of(a)?);
    let (op, other_lane) = match m.ty(lane) {
        Type::Int { width, .. } => {
            let op = fuzz.random.pick(&[Op::Bitcast, Op::ConvertSToF, Op::ConvertUToF])?;
            floats::hazard(fuzz, op, a).ok()?;
            (op, fuzz.ensure_float_type(width)?)
        }
        Type::Float { width } => {
            floats::hazard(fuzz, Op::Bitcast, a).ok()?;
            (Op::Bitcast, fuzz.ensure_int_type(width, fuzz.random.coin())?)
        }
        _ => return None,
    };
    if count > 1 {
        fuzz.ensure_vector_type(other_lane, count)?;
    }
    let result = add(fuzz, at, op, &[a])?;
    (op == Op::Bitcast).then(|| add(fuzz, at, op, &[result])).flatten().or(Some(result))
}
