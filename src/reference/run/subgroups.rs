//! Subgroup operations.
//!
//! A subgroup may have any size, and any of the invocations at a meeting may share one. So a result is determined only
//! if it is the same for every subset of them that has the caller in it.

use spirv::GroupOperation;

use super::machine::Machine;
use super::thread::Thread;
use crate::arithmetic::{Cause, Glsl, Kind, Level, Operation, Operator, Value, hull};
use crate::ir::Op;
use crate::reference::code::instr::{Reg, Subgroup};
use crate::reference::code::tokens::{OWN_LANE, ballot};

const OPEN: Value = Value::Unknown { cause: Cause::Subgroup, origin: 0 };

/// What one component is across the meeting.
struct Survey {
    /// Allows every invocation's value.
    any: Value,
    /// All of them combined.
    total: Value,
}

fn shareable(value: Value) -> Value {
    if let Value::Token(_) = value { OPEN } else { value }
}

fn is_single(value: Value) -> bool {
    value.doubt().is_none()
}

fn is_same(a: Value, b: Value, kind: Kind) -> bool {
    match kind {
        Kind::Float(format) => a.number(format).is_some() && a.number(format) == b.number(format),
        _ => a == b && is_single(a),
    }
}

impl Machine<'_> {
    /// `is_complete` unless invocations that are not among `threads` may take part too.
    pub fn subgroup(&mut self, instr: &Subgroup, threads: &mut [Thread], is_complete: bool) {
        let survey = |reg: Reg| {
            let values =
                threads.iter().map(|it| shareable(it.regs[reg as usize])).chain((!is_complete).then_some(OPEN));
            let combine = |a, b| instr.combine.and_then(|combine| combine.apply(&[a, b]).ok()).unwrap_or(OPEN);
            let any = values.clone().reduce(|a, b| hull(instr.kind, a, b)).unwrap_or(OPEN);
            Survey { any, total: values.reduce(combine).unwrap_or(OPEN) }
        };
        let surveys: Vec<Survey> = instr.value.iter().map(survey).collect();
        let is_alone = is_complete && threads.len() == 1;
        self.fuel -= 20 * (threads.len() * surveys.len()) as i64;
        for thread in threads {
            let other = instr.other.map(|reg| thread.regs[reg as usize]);
            if instr.scan == Some(GroupOperation::ClusteredReduce) && other != Some(Value::Bits(1)) {
                self.suspect(thread, "the cluster may be larger than the subgroup");
            }
            let own: smallvec::SmallVec<[Value; 4]> = thread.regs[instr.value.range()].into();
            for (lane, to) in instr.to.range().enumerate() {
                let result = match surveys.get(lane.min(own.len() - 1)) {
                    Some(survey) => component(instr, &own, lane.min(own.len() - 1), survey, other, is_alone),
                    None => OPEN,
                };
                let is_equal = |result| {
                    if instr.op == Op::GroupNonUniformAllEqual { all_equal(&surveys, is_alone) } else { result }
                };
                thread.regs[to] = is_equal(result).arising_at(thread.pc + 1);
            }
        }
    }
}

fn all_equal(surveys: &[Survey], is_alone: bool) -> Value {
    let doubts: Vec<Value> = surveys.iter().map(|survey| survey.any).filter(|any| !is_single(*any)).collect();
    let is_defined = doubts.iter().all(|any| any.level() == Some(Level::Open));
    if doubts.is_empty() || is_alone && is_defined { true.into() } else { open_unless_poison(&doubts) }
}

fn open_unless_poison(values: &[Value]) -> Value {
    let tainted = Value::tainted(values, Cause::Subgroup);
    if tainted.level() == Some(Level::Open) { OPEN } else { tainted.softened() }
}

fn component(
    instr: &Subgroup,
    all: &[Value],
    lane: usize,
    survey: &Survey,
    other: Option<Value>,
    is_alone: bool,
) -> Value {
    use Op::*;
    let (own, zero) = (all[lane], Some(Value::Bits(0)));
    let is_own_lane = match instr.op {
        GroupNonUniformBroadcast | GroupNonUniformShuffle => other == Some(OWN_LANE),
        GroupNonUniformShuffleXor
        | GroupNonUniformShuffleUp
        | GroupNonUniformShuffleDown
        | GroupNonUniformRotateKHR => other == zero,
        _ => instr.scan == Some(GroupOperation::ClusteredReduce) && other == Some(Value::Bits(1)),
    };
    match instr.op {
        _ if is_own_lane => own,
        GroupNonUniformElect if is_alone => true.into(),
        GroupNonUniformElect => OPEN,
        GroupNonUniformBroadcastFirst if is_single(survey.any) || matches!(survey.any, Value::Range { .. }) => {
            survey.any
        }
        GroupNonUniformBroadcastFirst => open_unless_poison(&[survey.any]),
        GroupNonUniformBallot => match (own, survey.any) {
            (_, Value::Bits(0)) => Value::Bits(0),
            (Value::Bits(bit), any) if any.level().is_none_or(|level| level == Level::Open) => ballot(bit != 0),
            (_, any) => open_unless_poison(&[any]),
        },
        GroupNonUniformBallotBitExtract | GroupNonUniformInverseBallot => {
            let is_own = instr.op == GroupNonUniformInverseBallot || other == Some(OWN_LANE);
            let is_all = |word| all.iter().all(|it| *it == word);
            match [false, true].into_iter().find(|bit| is_all(ballot(*bit))) {
                Some(bit) if is_own => bit.into(),
                _ if is_own && is_all(Value::Bits(0)) => false.into(),
                _ => open_unless_poison(all),
            }
        }
        GroupNonUniformBallotBitCount if all.iter().all(|word| *word == Value::Bits(0)) => Value::Bits(0),
        GroupNonUniformBallotBitCount | GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => {
            open_unless_poison(all)
        }
        _ => match instr.combine {
            Some(combine) => reduction(instr, combine, own, survey, is_alone),
            None => Cause::InactiveLane.into(),
        },
    }
}

fn reduction(instr: &Subgroup, combine: Operation, own: Value, survey: &Survey, is_alone: bool) -> Value {
    let includes_own = matches!(
        instr.scan,
        Some(GroupOperation::Reduce | GroupOperation::InclusiveScan | GroupOperation::ClusteredReduce)
    );
    let is_idempotent = matches!(combine.operator, Operator::Core(Op::BitwiseAnd | Op::BitwiseOr) | Operator::Glsl(_));
    let is_neutral = match combine.operator {
        Operator::Core(Op::IAdd | Op::BitwiseXor | Op::BitwiseOr) => survey.any == Value::Bits(0),
        Operator::Core(Op::IMul) => survey.any == Value::Bits(1),
        Operator::Glsl(Glsl::UMax) => survey.any == Value::Bits(0),
        _ => false,
    };
    let is_settled = is_alone || is_idempotent && is_same(own, survey.total, instr.kind);
    match instr.kind {
        _ if is_neutral => own,
        Kind::Float(_) if includes_own && is_settled => survey.total,
        _ if includes_own && is_settled => own,
        _ => open_unless_poison(&[survey.any]),
    }
}
