//! The commonest instructions once more, in a form that takes one dispatch. It covers only the ordinary case, in which no
//! doubt arises and nothing is undefined: for any other the full instruction runs.

use spirv::Op;

use super::instr::{Chain, Instr, Pc, Pure, Reg, Regs, Step, Vector, VectorAction};
use super::pure::{FLOAT_FUEL, compare, copy, move_one, put};
use crate::arithmetic::integer::{self, mask};
use crate::arithmetic::{Floats, Value};

macro_rules! quick {
    ($($op:ident: $operand:literal -> $result:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug)]
        pub(in crate::reference) enum Quick {
            $($op { to: Reg, a: Reg, b: Reg },)*
            FAdd([Reg; 3]),
            FSub([Reg; 3]),
            FMul([Reg; 3]),
            FCompare([Reg; 3], u8),
            Move { to: Reg, from: Reg },
            Copy { to: Reg, from: Regs },
            Bitcast { to: Reg, from: Reg },
            /// An access chain with one index that is not constant.
            Element { to: Reg, base: Reg, index: Reg, count: u32, stride: u32, offset: u32 },
            Select { to: Reg, condition: Reg, a: Reg, b: Reg },
            Jump(Pc),
            Branch { condition: Reg, targets: [Pc; 2] },
            None,
        }

        impl From<&Instr> for Quick {
            fn from(instr: &Instr) -> Self {
                match *instr {
                    $(Instr::Pure(Pure::Integer { op: Op::$op, widths: [$operand, $result], to, a, b }) => {
                        Self::$op { to, a, b }
                    })*
                    Instr::Pure(Pure::Add { floats: Floats::SINGLE, to, a, b }) => Self::FAdd([to, a, b]),
                    Instr::Pure(Pure::Subtract { floats: Floats::SINGLE, to, a, b }) => Self::FSub([to, a, b]),
                    Instr::Pure(Pure::Multiply { floats: Floats::SINGLE, to, a, b }) => Self::FMul([to, a, b]),
                    Instr::Pure(Pure::Compare { floats: Floats::SINGLE, holds, to, a, b }) => {
                        Self::FCompare([to, a, b], holds)
                    }
                    Instr::Pure(Pure::Move { to, from }) => Self::Move { to, from },
                    Instr::Pure(Pure::Copy { to, from }) if from.len <= 4 => Self::Copy { to, from },
                    Instr::Pure(Pure::Vector(ref vector)) => Self::bitcast(vector).unwrap_or(Self::None),
                    Instr::Chain(ref chain) => Self::element(chain).unwrap_or(Self::None),
                    Instr::Pure(Pure::Select { to, condition, a, b, .. }) => Self::Select { to, condition, a, b },
                    Instr::Jump(target) => Self::Jump(target),
                    Instr::Branch { condition, targets } => Self::Branch { condition, targets },
                    _ => Self::None,
                }
            }
        }

        impl Quick {
            /// Runs the instruction at `pc` and gives the next, or else does nothing. It pays what it costs beyond one unit.
            #[inline(always)]
            pub fn step(&self, pc: Pc, regs: &mut [Value], fuel: &mut i64) -> Option<Pc> {
                match *self {
                    $(Self::$op { to, a, b } => {
                        let operands = [regs[a as usize].bits()?, regs[b as usize].bits()?, 0, 0];
                        let bits = integer::apply(Op::$op.into(), $operand, operands).ok()?;
                        regs[to as usize] = Value::Bits(bits & mask($result));
                    })*
                    Self::FAdd(at) => *fuel -= single(regs, at, #[inline(always)] |a, b| Floats::SINGLE.add(a, b))?,
                    Self::FSub(at) => *fuel -= single(regs, at, #[inline(always)] |a, b| Floats::SINGLE.subtract(a, b))?,
                    Self::FMul(at) => *fuel -= single(regs, at, #[inline(always)] |a, b| Floats::SINGLE.multiply(a, b))?,
                    Self::FCompare(at, holds) => {
                        *fuel -= single(regs, at, #[inline(always)] |a, b| compare(Floats::SINGLE, holds, a, b))?;
                    }
                    Self::Move { to, from } => move_one(regs, to, from),
                    Self::Copy { to, from } => {
                        copy(regs, to, from);
                        *fuel -= 1;
                    }
                    Self::Bitcast { to, from } => regs[to as usize] = Value::Bits(regs[from as usize].bits()?),
                    Self::Element { to, base, index, count, stride, offset } => {
                        let index = regs[index as usize].bits().filter(|index| *index < count.into())?;
                        let within = index * u64::from(stride) + u64::from(offset);
                        regs[to as usize] = Value::Bits(regs[base as usize].bits()?.wrapping_add(within));
                    }
                    Self::Select { to, condition, a, b } => {
                        move_one(regs, to, if regs[condition as usize].bits()? == 0 { b } else { a });
                    }
                    Self::Jump(target) => return Some(target),
                    Self::Branch { condition, targets: [yes, no] } => {
                        return Some(if regs[condition as usize].bits()? == 0 { no } else { yes });
                    }
                    Self::None => return None,
                }
                Some(pc + 1)
            }
        }
    };
}

quick! {
    IAdd: 32 -> 32, ISub: 32 -> 32, IMul: 32 -> 32, UDiv: 32 -> 32, SDiv: 32 -> 32, UMod: 32 -> 32, SMod: 32 -> 32,
    SRem: 32 -> 32, SNegate: 32 -> 32, Not: 32 -> 32,
    BitwiseAnd: 32 -> 32, BitwiseOr: 32 -> 32, BitwiseXor: 32 -> 32,
    ShiftLeftLogical: 32 -> 32, ShiftRightLogical: 32 -> 32, ShiftRightArithmetic: 32 -> 32,
    IEqual: 32 -> 1, INotEqual: 32 -> 1, ULessThan: 32 -> 1, ULessThanEqual: 32 -> 1, UGreaterThan: 32 -> 1,
    UGreaterThanEqual: 32 -> 1, SLessThan: 32 -> 1, SLessThanEqual: 32 -> 1, SGreaterThan: 32 -> 1,
    SGreaterThanEqual: 32 -> 1, LogicalAnd: 1 -> 1, LogicalOr: 1 -> 1, LogicalNot: 1 -> 1,
}

impl Quick {
    fn bitcast(&Vector { action, to, operands: [from, ..] }: &Vector) -> Option<Self> {
        let is_scalar = matches!(action, VectorAction::Recast { .. }) && to.len == 1 && from.len == 1;
        is_scalar.then_some(Self::Bitcast { to: to.first, from: from.first })
    }

    fn element(&Chain { to, base, offset, ref steps, keeps_bounds }: &Chain) -> Option<Self> {
        let (&[Step { index, width: 32.., count: Some(count @ ..=0x8000_0000), stride, .. }], None) =
            (&steps[..], keeps_bounds)
        else {
            return None;
        };
        Some(Self::Element { to, base, index, count, stride: stride.try_into().ok()?, offset: offset.try_into().ok()? })
    }
}

/// An operation on two floats whose rules are known to the compiler. Gives the fuel that it costs.
#[inline(never)]
fn single(regs: &mut [Value], [to, a, b]: [Reg; 3], apply: impl Fn(Value, Value) -> Value) -> Option<i64> {
    match apply(regs[a as usize], regs[b as usize]) {
        Value::Unknown { .. } => return None,
        result => put(&mut regs[to as usize], result, 0),
    }
    Some(FLOAT_FUEL.cast_signed())
}
