//! The commonest instructions once more, in a form that takes one dispatch. It covers only determined operands: for
//! any others the full instruction runs.

use spirv::Op;

use super::instr::{Instr, Pc, Pure, Reg};
use super::pure::move_one;
use crate::arithmetic::Value;
use crate::arithmetic::integer::{self, mask};

macro_rules! quick {
    ($($op:ident: $operand:literal -> $result:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug)]
        pub(in crate::reference) enum Quick {
            $($op { to: Reg, a: Reg, b: Reg },)*
            Move { to: Reg, from: Reg },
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
                    Instr::Pure(Pure::Move { to, from }) => Self::Move { to, from },
                    Instr::Pure(Pure::Select { to, condition, a, b, .. }) => Self::Select { to, condition, a, b },
                    Instr::Jump(target) => Self::Jump(target),
                    Instr::Branch { condition, targets } => Self::Branch { condition, targets },
                    _ => Self::None,
                }
            }
        }

        impl Quick {
            /// Runs the instruction at `pc` and gives the next, or else does nothing.
            #[inline(always)]
            pub fn step(&self, pc: Pc, regs: &mut [Value]) -> Option<Pc> {
                match *self {
                    $(Self::$op { to, a, b } => {
                        let operands = [regs[a as usize].bits()?, regs[b as usize].bits()?, 0, 0];
                        let bits = integer::apply(Op::$op.into(), $operand, operands).ok()?;
                        regs[to as usize] = Value::Bits(bits & mask($result));
                    })*
                    Self::Move { to, from } => move_one(regs, to, from),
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
    BitwiseAnd: 32 -> 32, BitwiseOr: 32 -> 32, BitwiseXor: 32 -> 32,
    ShiftLeftLogical: 32 -> 32, ShiftRightLogical: 32 -> 32, ShiftRightArithmetic: 32 -> 32,
    IEqual: 32 -> 1, INotEqual: 32 -> 1, ULessThan: 32 -> 1, ULessThanEqual: 32 -> 1, UGreaterThan: 32 -> 1,
    UGreaterThanEqual: 32 -> 1, SLessThan: 32 -> 1, SLessThanEqual: 32 -> 1, SGreaterThan: 32 -> 1,
    SGreaterThanEqual: 32 -> 1, LogicalAnd: 1 -> 1, LogicalOr: 1 -> 1, LogicalNot: 1 -> 1,
}
