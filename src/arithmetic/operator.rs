//! Names an operation of the core grammar or of GLSL.std.450.

pub(crate) use spirv::GlslStd450Op as Glsl;
use spirv::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Core(Op),
    Glsl(Glsl),
}

impl From<Op> for Operator {
    fn from(op: Op) -> Self {
        Self::Core(op)
    }
}

impl From<Glsl> for Operator {
    fn from(op: Glsl) -> Self {
        Self::Glsl(op)
    }
}

/// What an operator that works on one component at a time takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    /// Integers and booleans alone.
    Integer,
    /// The first operand is a float.
    Float,
    IntegerToFloat,
}

impl Operator {
    /// The family and the number of operands, if the operator works on one component at a time.
    #[rustfmt::skip]
    pub(super) fn signature(self) -> Option<(Family, usize)> {
        use {Family::*, Glsl::*, Op::*};
        Some(match self {
            Self::Core(op) => match op {
                SNegate | Not | LogicalNot | BitReverse | BitCount | UConvert | SConvert => (Integer, 1),
                IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod | IAddCarry | ISubBorrow | UMulExtended
                | SMulExtended | ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic | BitwiseAnd | BitwiseOr
                | BitwiseXor | LogicalAnd | LogicalOr | LogicalEqual | LogicalNotEqual | IEqual | INotEqual | ULessThan
                | SLessThan | UGreaterThan | SGreaterThan | ULessThanEqual | SLessThanEqual | UGreaterThanEqual
                | SGreaterThanEqual => (Integer, 2),
                BitFieldSExtract | BitFieldUExtract => (Integer, 3),
                BitFieldInsert => (Integer, 4),
                ConvertSToF | ConvertUToF => (IntegerToFloat, 1),
                FNegate | ConvertFToS | ConvertFToU | FConvert | QuantizeToF16 | IsNan | IsInf => (Float, 1),
                FAdd | FSub | FMul | FDiv | FRem | FMod | VectorTimesScalar | MatrixTimesScalar | FOrdEqual | FUnordEqual
                | FOrdNotEqual | FUnordNotEqual | FOrdLessThan | FUnordLessThan | FOrdGreaterThan | FUnordGreaterThan
                | FOrdLessThanEqual | FUnordLessThanEqual | FOrdGreaterThanEqual | FUnordGreaterThanEqual => (Float, 2),
                _ => return None,
            },
            Self::Glsl(op) => match op {
                SAbs | SSign | FindILsb | FindSMsb | FindUMsb => (Integer, 1),
                UMin | SMin | UMax | SMax => (Integer, 2),
                UClamp | SClamp => (Integer, 3),
                Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Radians | Degrees | Sin | Cos | Tan
                | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Exp | Log | Exp2 | Log2 | Sqrt
                | InverseSqrt | ModfStruct | FrexpStruct => (Float, 1),
                Atan2 | Pow | FMin | FMax | NMin | NMax | Step | Ldexp => (Float, 2),
                FClamp | NClamp | FMix | SmoothStep | Fma => (Float, 3),
                _ => return None,
            },
        })
    }

    /// The number of operands, or `None` unless an [`Operation`](super::Operation) can do it.
    pub fn arity(self) -> Option<usize> {
        self.signature().map(|(_, arity)| arity)
    }

    /// Whether the result is a struct of two parts.
    pub fn has_two_results(self) -> bool {
        matches!(
            self,
            Self::Core(Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended)
                | Self::Glsl(Glsl::ModfStruct | Glsl::FrexpStruct)
        )
    }
}
