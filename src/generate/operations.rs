//! The operations of which expressions are made, a row for each, and which of them optimisers expect together.

use spirv::Op;

use super::features::{Feature, Features};
use super::numbers::Domain;
use super::types::{Basic, Class};
use crate::arithmetic::{Glsl, Operator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Sum,
    Negation,
    Product,
    Quotient,
    Remainder,
    Shift,
    Bitwise,
    Field,
    Count,
    Extreme,
    Magnitude,
    Extended,
    Comparison,
    Logic,
    Choice,
    Resize,
    Conversion,
    Cast,
    Rounding,
    Curve,
    Composite,
}

impl Family {
    pub const COUNT: usize = Family::Composite as usize + 1;

    /// The other families whose results an optimiser's rules look for among this one's operands. One that is named
    /// twice is twice as likely.
    pub fn kin(self) -> &'static [Family] {
        use Family::*;
        match self {
            Sum => &[Negation, Negation, Product, Product, Shift, Bitwise, Choice, Quotient, Resize, Conversion],
            Negation => &[Sum, Sum, Product, Quotient, Quotient, Shift, Bitwise, Magnitude, Extreme, Choice],
            Product => &[Quotient, Quotient, Negation, Sum, Shift, Resize, Conversion],
            Quotient => &[Product, Product, Product, Negation, Negation, Shift, Sum, Resize],
            Remainder => &[Product, Product, Sum, Sum, Bitwise, Quotient, Shift],
            Shift => &[Bitwise, Bitwise, Sum, Product, Negation, Resize, Quotient],
            Bitwise => &[Shift, Shift, Shift, Negation, Sum, Sum, Field, Resize, Choice],
            Field => &[Shift, Shift, Bitwise, Negation],
            Count => &[Negation, Shift, Bitwise, Magnitude],
            Extreme => &[Negation, Negation, Sum, Magnitude, Bitwise, Choice],
            Magnitude => &[Negation, Negation, Sum, Product, Extreme],
            Extended => &[Negation, Bitwise, Resize],
            Comparison => &[
                Sum, Sum, Sum, Sum, Negation, Negation, Product, Product, Quotient, Remainder, Shift, Shift, Bitwise,
                Bitwise, Extreme, Magnitude, Magnitude, Choice, Resize, Conversion, Rounding, Count,
            ],
            Logic => &[Comparison],
            Choice => &[Comparison, Comparison, Comparison, Logic, Sum, Negation],
            Resize => &[Sum, Product, Shift, Bitwise, Negation, Cast, Conversion, Quotient],
            Conversion => &[Rounding, Rounding, Resize, Negation, Choice, Sum, Product],
            Cast => &[Resize, Negation, Shift, Bitwise, Conversion, Composite],
            Rounding => &[Sum, Negation, Negation, Product, Conversion, Magnitude],
            Curve => &[Product, Negation, Magnitude],
            Composite => &[Sum, Product, Choice, Cast],
        }
    }
}

/// How the operands' types follow from the result's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// All are alike.
    Same,
    Shift,
    Field,
    Clamp,
    Compare,
    Select,
    /// Any or All.
    Reduce,
    /// From another width of the same sort.
    Resize,
    /// Between integers and floats.
    Convert,
    Bitcast,
    /// The result is a struct of two, of which one is taken.
    Pair,
    Scale,
    Dot,
    /// Of the bytes of two words.
    PackedDot,
    Cross,
    Ldexp,
    Pack,
    Unpack,
    /// A part of a composite.
    Extract,
    /// A vector made of parts.
    Assemble,
    /// A product of a matrix and a vector.
    Transform,
    Copy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Bool,
    Float,
    /// Of either sign.
    Int,
    /// An integer that front ends give that sign, and that SPIR-V allows either.
    Signed,
    Unsigned,
    /// An integer that SPIR-V wants unsigned.
    OnlyUnsigned,
    Any,
}

impl Sort {
    /// The class of this sort that is nearest to `wanted`.
    pub fn class(self, wanted: Class, mixes_signs: bool) -> Class {
        match (self, wanted) {
            (Sort::Any, _) => wanted,
            (Sort::Bool, _) => Class::Bool,
            (Sort::Float, _) => Class::Float,
            (Sort::OnlyUnsigned, _) => Class::Unsigned,
            (_, Class::Signed | Class::Unsigned) if mixes_signs || self == Sort::Int => wanted,
            (Sort::Unsigned, _) => Class::Unsigned,
            _ => Class::Signed,
        }
    }
}

#[derive(Debug)]
pub(super) struct Operation {
    pub operator: Operator,
    pub family: Family,
    pub shape: Shape,
    pub gives: Sort,
    /// The sort of the first operand.
    pub takes: Sort,
    pub weight: u32,
    feature: Option<Feature>,
}

macro_rules! operations {
    (@feature) => { None };
    (@feature $feature:ident) => { Some(Feature::$feature) };
    ($($family:ident $shape:ident $takes:ident -> $gives:ident $([$feature:ident])?: $($set:ident::$name:ident $weight:literal),*;)*) => {
        operations!(@rows $($(($family $shape $takes $gives $set $name $weight))* [operations!(@feature $($feature)?)])*)
    };
    (@rows $($(($family:ident $shape:ident $takes:ident $gives:ident $set:ident $name:ident $weight:literal))* [$feature:expr])*) => {
        &[$($(Operation {
            operator: operations!(@operator $set $name),
            family: Family::$family,
            shape: Shape::$shape,
            gives: Sort::$gives,
            takes: Sort::$takes,
            weight: $weight,
            feature: $feature,
        },)*)*]
    };
    (@operator Op $name:ident) => { Operator::Core(Op::$name) };
    (@operator Glsl $name:ident) => { Operator::Glsl(Glsl::$name) };
}

pub(super) const OPERATIONS: &[Operation] = operations! {
    Sum Same Int -> Int: Op::IAdd 26, Op::ISub 26;
    Negation Same Signed -> Signed: Op::SNegate 20;
    Negation Same Int -> Int: Op::Not 10;
    Product Same Int -> Int: Op::IMul 24;
    Quotient Same Signed -> Signed [Division]: Op::SDiv 22;
    Quotient Same OnlyUnsigned -> OnlyUnsigned [Division]: Op::UDiv 22;
    Remainder Same Signed -> Signed [Division]: Op::SRem 5;
    Remainder Same Signed -> Signed [SignedModulo]: Op::SMod 5;
    Remainder Same OnlyUnsigned -> OnlyUnsigned [Division]: Op::UMod 14;
    Shift Shift Int -> Int [Shifts]: Op::ShiftLeftLogical 20;
    Shift Shift Unsigned -> Unsigned [Shifts]: Op::ShiftRightLogical 18;
    Shift Shift Signed -> Signed [Shifts]: Op::ShiftRightArithmetic 18;
    Bitwise Same Int -> Int: Op::BitwiseAnd 22, Op::BitwiseOr 15, Op::BitwiseXor 13;
    Field Field Int -> Int [BitFields]: Op::BitFieldInsert 10;
    Field Field Signed -> Signed [BitFields]: Op::BitFieldSExtract 11;
    Field Field Unsigned -> Unsigned [BitFields]: Op::BitFieldUExtract 11;
    Count Same Int -> Int [BitCounts]: Op::BitCount 5, Op::BitReverse 5, Glsl::FindILsb 5;
    Count Same Signed -> Signed [BitCounts]: Glsl::FindSMsb 6;
    Count Same Unsigned -> Unsigned [BitCounts]: Glsl::FindUMsb 6;
    Extreme Same Signed -> Signed [IntegerFunctions]: Glsl::SMin 7, Glsl::SMax 7;
    Extreme Same Unsigned -> Unsigned [IntegerFunctions]: Glsl::UMin 7, Glsl::UMax 7;
    Extreme Clamp Signed -> Signed [IntegerFunctions]: Glsl::SClamp 5;
    Extreme Clamp Unsigned -> Unsigned [IntegerFunctions]: Glsl::UClamp 5;
    Magnitude Same Signed -> Signed [IntegerFunctions]: Glsl::SAbs 12, Glsl::SSign 5;
    Extended Pair OnlyUnsigned -> OnlyUnsigned [ExtendedArithmetic]: Op::IAddCarry 7, Op::ISubBorrow 7, Op::UMulExtended 7;
    Extended Pair Signed -> Signed [ExtendedArithmetic]: Op::SMulExtended 7;
    Product PackedDot Signed -> Signed [PackedDots]: Op::SDot 12, Op::SUDot 9, Op::SDotAccSat 12, Op::SUDotAccSat 9;
    Product PackedDot OnlyUnsigned -> OnlyUnsigned [PackedDots]: Op::UDot 12, Op::UDotAccSat 12;
    Resize Resize Signed -> Signed: Op::SConvert 22;
    Resize Resize Unsigned -> OnlyUnsigned: Op::UConvert 22;
    Comparison Compare Int -> Bool: Op::IEqual 13, Op::INotEqual 10;
    Comparison Compare Signed -> Bool: Op::SLessThan 14, Op::SLessThanEqual 8, Op::SGreaterThan 9, Op::SGreaterThanEqual 8;
    Comparison Compare Unsigned -> Bool: Op::ULessThan 14, Op::ULessThanEqual 8, Op::UGreaterThan 9, Op::UGreaterThanEqual 8;

    Logic Same Bool -> Bool: Op::LogicalNot 14, Op::LogicalAnd 11, Op::LogicalOr 11, Op::LogicalEqual 4, Op::LogicalNotEqual 4;
    Logic Reduce Bool -> Bool [Vectors]: Op::Any 7, Op::All 7;
    Choice Select Any -> Any: Op::Select 36;
    Cast Bitcast Any -> Any: Op::Bitcast 9;
    Composite Copy Any -> Any: Op::CopyObject 1;
    Composite Extract Any -> Any: Op::CompositeExtract 12;
    Composite Assemble Any -> Any [Vectors]: Op::CompositeConstruct 14;

    Sum Same Float -> Float [Floats]: Op::FAdd 18, Op::FSub 18;
    Negation Same Float -> Float [Floats]: Op::FNegate 14;
    Product Same Float -> Float [Floats]: Op::FMul 18;
    Product Scale Float -> Float [Floats]: Op::VectorTimesScalar 6;
    Product Dot Float -> Float [Floats]: Op::Dot 8;
    Product Transform Float -> Float [Matrices]: Op::MatrixTimesVector 10, Op::VectorTimesMatrix 10;
    Product Same Float -> Float [FloatFunctions]: Glsl::Fma 7, Glsl::FMix 8;
    Product Cross Float -> Float [FloatFunctions]: Glsl::Cross 3, Glsl::Reflect 1, Glsl::FaceForward 1;
    Rounding Same Float -> Float [FloatFunctions]: Glsl::Floor 7, Glsl::Ceil 6, Glsl::Trunc 6, Glsl::RoundEven 6, Glsl::Round 2,
        Glsl::Fract 6;
    Magnitude Same Float -> Float [FloatFunctions]: Glsl::FAbs 9, Glsl::FSign 5;
    Extreme Same Float -> Float [FloatFunctions]: Glsl::FMin 7, Glsl::FMax 7, Glsl::NMin 1, Glsl::NMax 1, Glsl::Step 5;
    Extreme Clamp Float -> Float [FloatFunctions]: Glsl::FClamp 6, Glsl::NClamp 1;
    Product Ldexp Float -> Float [Exponents]: Glsl::Ldexp 6;
    Rounding Pair Float -> Float [Exponents]: Glsl::FrexpStruct 5, Glsl::ModfStruct 5;
    Comparison Compare Float -> Bool [Floats]: Op::FOrdEqual 5, Op::FOrdNotEqual 4, Op::FOrdLessThan 6,
        Op::FOrdLessThanEqual 4, Op::FOrdGreaterThan 4, Op::FOrdGreaterThanEqual 4;
    Comparison Compare Float -> Bool [FloatClasses]: Op::IsNan 1, Op::IsInf 1;
    Comparison Compare Float -> Bool [UnorderedComparisons]: Op::FUnordEqual 2, Op::FUnordNotEqual 2, Op::FUnordLessThan 2,
        Op::FUnordLessThanEqual 2, Op::FUnordGreaterThan 2, Op::FUnordGreaterThanEqual 2;
    Resize Resize Float -> Float [Floats]: Op::FConvert 12;
    Resize Same Float -> Float [Packing]: Op::QuantizeToF16 4;
    Conversion Convert Signed -> Float [Floats]: Op::ConvertSToF 10;
    Conversion Convert Unsigned -> Float [Floats]: Op::ConvertUToF 9;
    Conversion Convert Float -> Signed [Floats]: Op::ConvertFToS 12;
    Conversion Convert Float -> OnlyUnsigned [Floats]: Op::ConvertFToU 10;
    Conversion Pack Float -> Unsigned [Packing]: Glsl::PackHalf2x16 4;
    Conversion Unpack Unsigned -> Float [Packing]: Glsl::UnpackHalf2x16 8;

    Quotient Same Float -> Float [Approximations]: Op::FDiv 1;
    Remainder Same Float -> Float [Approximations]: Op::FMod 1, Op::FRem 1;
    Curve Same Float -> Float [Approximations]: Glsl::Sqrt 4, Glsl::InverseSqrt 3, Glsl::Exp2 3, Glsl::Log2 3, Glsl::Exp 2,
        Glsl::Log 2, Glsl::Pow 1, Glsl::Sin 2, Glsl::Cos 2, Glsl::Atan 1, Glsl::Radians 1, Glsl::Degrees 1;
};

impl Operation {
    pub fn is(&self, operator: impl Into<Operator>) -> bool {
        self.operator == operator.into()
    }

    pub fn arity(&self) -> usize {
        match self.operator {
            Operator::Core(Op::SDot | Op::UDot | Op::SUDot) => 2,
            Operator::Core(Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat) => 3,
            operator => operator.arity().unwrap_or(1),
        }
    }

    /// Whether Vulkan lets its result be a little off, whatever the operands are.
    pub fn is_inexact(&self) -> bool {
        self.feature == Some(Feature::Approximations)
    }

    pub fn is_possible(&self, features: Features) -> bool {
        let has_any = |wanted: &[Feature]| wanted.iter().any(|&feature| features.has(feature));
        let has_types = match self.shape {
            Shape::Resize if self.gives == Sort::Float => has_any(&[Feature::Float16, Feature::Float64]),
            Shape::Resize => has_any(&[Feature::Int8, Feature::Int16, Feature::Int64]),
            Shape::Extract => has_any(&[Feature::Vectors, Feature::Structs, Feature::Arrays]),
            Shape::Scale | Shape::Dot | Shape::Cross | Shape::Pack | Shape::Unpack | Shape::Transform => {
                has_any(&[Feature::Vectors])
            }
            _ => true,
        };
        has_types && self.feature.is_none_or(|feature| features.has(feature))
    }

    /// The type nearest to `wanted` that it can give. Only a float or an integer has its width kept.
    pub fn nearest(&self, wanted: Basic, features: Features) -> Basic {
        let class = match self.gives.class(wanted.class, features.has(Feature::MixedSigns)) {
            Class::Bool if self.shape == Shape::Bitcast => Class::Unsigned,
            class => class,
        };
        // Vulkan wants the bit operations on 32 bits.
        let is_word = matches!(self.family, Family::Field | Family::Count)
            || matches!(self.shape, Shape::Pack | Shape::Unpack | Shape::PackedDot)
            || self.is(Op::QuantizeToF16);
        let width = match class {
            Class::Bool => 1,
            _ if is_word || wanted.class == Class::Bool || (class == Class::Float) != wanted.is_float() => 32,
            _ => wanted.width,
        };
        let count = match self.shape {
            Shape::Reduce | Shape::Dot | Shape::PackedDot | Shape::Pack => 1,
            Shape::Same if self.family == Family::Logic && !features.has(Feature::VectorLogic) => 1,
            Shape::Unpack => 2,
            Shape::Cross => 3,
            Shape::Scale | Shape::Assemble | Shape::Transform => wanted.count.max(2),
            _ => wanted.count,
        };
        Basic { class, width, count }
    }

    /// Whether its operands must have the result's sign.
    pub fn is_strict(&self) -> bool {
        matches!(self.shape, Shape::Field | Shape::Pair | Shape::PackedDot)
            || self.takes == Sort::OnlyUnsigned
            || self.is(Op::BitReverse)
    }

    /// Whether a float of any size passes through it exactly.
    pub fn never_rounds(&self) -> bool {
        use Family::*;
        matches!(self.family, Negation | Extreme | Magnitude | Comparison | Choice | Rounding | Conversion | Cast)
    }

    /// What an operand should be, where the first is of type `ty` and the result should be in `outer`.
    pub fn domain(&self, position: usize, ty: Basic, outer: Domain) -> Domain {
        use Glsl::*;
        match (self.family, self.shape, position) {
            _ if self.is(Round) => Domain::OddEighths,
            (Family::Sum | Family::Product | Family::Quotient, ..) if ty.is_float() && outer == Domain::Positive => {
                outer
            }
            (Family::Remainder, _, 0) if ty.is_float() => Domain::OddEighths,
            (Family::Curve, _, 0) if [Sqrt, InverseSqrt, Log2, Log, Pow].iter().any(|&it| self.is(it)) => {
                Domain::Positive
            }
            (Family::Curve, ..) => Domain::Small { limit: 3, is_signed: true },
            (Family::Remainder, _, 0) if self.takes == Sort::Signed => Domain::NotNegative,
            (Family::Remainder, ..) if self.takes == Sort::Signed => Domain::Positive,
            (Family::Remainder | Family::Quotient, _, 1) => Domain::NotZero,
            (_, Shape::Shift, 1) => Domain::Below(ty.bits()),
            (_, Shape::Field, _) if position + 2 >= self.arity() => Domain::Below(ty.bits() / 2 + 1),
            _ if ty.is_float() && !self.never_rounds() => Domain::Any,
            _ => outer,
        }
    }
}
