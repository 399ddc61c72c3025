//! The operands for which a computation is defined, and the proof that an operand is among them.
//!
//! Donation puts a guard on each operand that [`demands`] names, and [`range`] recognises those guards: a mask for an
//! integer, NClamp for a float. A guard reads its operand once, so it holds whatever later steps make of that operand.

use smallvec::{SmallVec, smallvec};
use spirv::GlslStd450Op as Glsl;

use crate::analysis::risky::pure_glsl_op;
use crate::catalogue::prelude::*;

/// The least and the most that a number, or any lane of a vector, can be. Integers count as unsigned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::catalogue) struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub(in crate::catalogue) fn contains(self, other: Range) -> bool {
        self.low <= other.low && other.high <= self.high
    }
}

/// Pairs of an operand's index and the range that it must lie in.
pub(in crate::catalogue) type Demands = SmallVec<[(usize, Range); 2]>;

/// What makes `inst` a computation with no effect, no undefined behaviour and a defined result, or `None` if nothing
/// does. `known` gives the range of an operand.
pub(in crate::catalogue) fn demands(m: &Module, inst: Inst, known: impl Fn(usize) -> Option<Range>) -> Option<Demands> {
    const ENDLESS: f64 = f64::INFINITY;
    /// Normal in every float type.
    const TINY: f64 = 1.0 / 1024.0;
    let width = match m.ty(m.lanes(m.result_type(inst)).0) {
        Type::Int { width, .. } => width.clamp(8, 64),
        _ => 32,
    };
    let (bits, signed_max) = (f64::from(width), f64::from(u32::MAX >> (33 - width.min(32))));
    let one = |index: usize, low: f64, high: f64| -> Demands { smallvec![(index, Range { low, high })] };
    // Two neighbouring operands, unless `suits` accepts them as they are.
    let two = |index: usize, ranges: [(f64, f64); 2], suits: &dyn Fn(Range, Range) -> bool| -> Demands {
        let is_met = known(index).zip(known(index + 1)).is_some_and(|(first, second)| suits(first, second));
        (index..).zip(ranges).filter(|_| !is_met).map(|(index, (low, high))| (index, Range { low, high })).collect()
    };
    let field = |index| two(index, [(0.0, bits / 2.0); 2], &|offset, count| offset.high + count.high <= bits);
    let last_lane = || f64::from(m.type_of(m.operand(inst, 0)).map_or(1, |ty| m.lanes(ty).1) - 1);

    Some(match m.op(inst) {
        Op::UDiv | Op::UMod => one(1, 1.0, ENDLESS),
        Op::SDiv => one(1, 1.0, signed_max),
        Op::SRem | Op::SMod => two(0, [(0.0, signed_max), (1.0, signed_max)], &|_, _| false),
        Op::FRem | Op::FMod => one(1, TINY, ENDLESS),
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => one(1, 0.0, bits - 1.0),
        Op::BitFieldSExtract | Op::BitFieldUExtract => field(1),
        Op::BitFieldInsert => field(2),
        Op::VectorExtractDynamic => one(1, 0.0, last_lane()),
        Op::VectorInsertDynamic => one(2, 0.0, last_lane()),
        Op::ConvertFToS => one(0, -signed_max, signed_max),
        Op::ConvertFToU => one(0, 0.0, signed_max),
        Op::VectorShuffle if m.operands(inst)[2..].contains(&u32::MAX) => return None,
        Op::Undef | Op::ArrayLength | Op::AccessChain | Op::InBoundsAccessChain => return None,
        Op::ExtInst => match pure_glsl_op(m, inst)? {
            Glsl::Sqrt => one(2, 0.0, ENDLESS),
            Glsl::InverseSqrt | Glsl::Log | Glsl::Log2 | Glsl::Pow => one(2, TINY, ENDLESS),
            Glsl::Normalize => one(2, TINY, 64.0),
            Glsl::Atan2 => one(3, TINY, ENDLESS),
            Glsl::Asin | Glsl::Acos => one(2, -1.0, 1.0),
            Glsl::Acosh => one(2, 1.0, ENDLESS),
            Glsl::Atanh => one(2, -0.5, 0.5),
            Glsl::SmoothStep => two(2, [(-ENDLESS, 0.0), (1.0, ENDLESS)], &|from, to| from.high < to.low),
            Glsl::FClamp | Glsl::NClamp => two(3, [(-ENDLESS, 0.0), (0.0, ENDLESS)], &|min, max| min.high <= max.low),
            Glsl::UClamp | Glsl::SClamp => {
                two(3, [(0.0, 1.0), (1.0, signed_max)], &|min, max| min.high <= max.low && max.high <= signed_max)
            }
            Glsl::MatrixInverse | Glsl::Ldexp | Glsl::FrexpStruct | Glsl::PackDouble2x32 | Glsl::IMix => return None,
            _ => Demands::new(),
        },
        op if opcodes::is_pure(op) => Demands::new(),
        _ => return None,
    })
}

/// Whether `inst` makes an integer of a float that may be a NaN or an infinity, which is undefined behaviour. No guard
/// helps, since Vulkan lets a compiler assume that there are none, in NClamp too.
pub(in crate::catalogue) fn may_convert_a_nan(m: &Module, inst: Inst, is_firm: impl Fn(Id) -> bool) -> bool {
    if !matches!(m.op(inst), Op::ConvertFToS | Op::ConvertFToU) {
        return false;
    }
    let mut value = m.operand(inst, 0);
    if let Some(clamp) =
        m.def(value).filter(|&def| m.op(def) == Op::ExtInst && pure_glsl_op(m, def) == Some(Glsl::NClamp))
    {
        value = m.operand(clamp, 2);
    }
    let is_wide = m.type_of(value).is_some_and(|ty| matches!(m.ty(m.lanes(ty).0), Type::Float { width: 32.. }));
    let was_integer = is_wide && matches!(m.def_op(value), Some(Op::ConvertSToF | Op::ConvertUToF));
    !(was_integer || m.is_constant(value) && is_firm(value))
}

/// The range of `id`, if it is a constant or the result of a guard, and no later step can change that.
pub(in crate::catalogue) fn range(cx: &Context, m: &Module, id: Id) -> Option<Range> {
    range_within(cx, m, id, 4)
}

fn range_within(cx: &Context, m: &Module, id: Id, depth: u32) -> Option<Range> {
    let inst = m.def(id).filter(|_| depth > 0 && !cx.is_irrelevant(id))?;
    let of = |index: usize| range_within(cx, m, m.operand(inst, index), depth - 1);
    let exactly = |value: f64| (!value.is_nan()).then_some(Range { low: value, high: value });
    match m.op(inst) {
        Op::ConstantNull => exactly(0.0),
        Op::Constant => match m.value_type(id) {
            Type::Float { width } => exactly(float_value(m.constant_bits(id)?, width)),
            _ => exactly(m.constant_int(id)? as f64),
        },
        Op::ConstantComposite => (1..m.operands(inst).len()).try_fold(of(0)?, |all, index| {
            of(index).map(|lane| Range { low: all.low.min(lane.low), high: all.high.max(lane.high) })
        }),
        Op::BitwiseAnd => of(1).or_else(|| of(0)).map(|mask| Range { low: 0.0, ..mask }),
        Op::BitwiseOr => {
            let set = of(1)?;
            let ones = |other: Range| (other.high.max(set.high) as u128 + 1).next_power_of_two() as f64 - 1.0;
            Some(Range {
                low: set.low,
                high: of(0).filter(|it| it.high.max(set.high).is_finite()).map_or(f64::INFINITY, ones),
            })
        }
        Op::ExtInst if pure_glsl_op(m, inst) == Some(Glsl::NClamp) => {
            Some(Range { low: of(3)?.low, high: of(4)?.high })
        }
        _ => None,
    }
}

fn float_value(bits: u64, width: u32) -> f64 {
    match width {
        64 => f64::from_bits(bits),
        32 => f32::from_bits(bits as u32).into(),
        16 => Some(half::f16::from_bits(bits as u16)).filter(|half| half.is_finite()).map_or(f64::NAN, f64::from),
        _ => f64::NAN,
    }
}
