//! The types that the instructions of GLSL.std.450 take and give.

use spirv::GlslStd450Op as Glsl;

use super::typing::{Kind, Operation, Shape};
use crate::ir::{Id, Type};

/// Whether instruction `number` is well typed on the arguments that are the words of `call`. Interpolation, which only
/// works on a fragment shader's inputs, has no rule.
pub(super) fn judge(call: &Operation, number: u32) -> Option<bool> {
    use Glsl::*;
    use Kind::{Float, Int};
    let m = call.m;
    let (result, first, second) = (Shape::of(m, call.result), call.shape(0), call.shape(1));
    let floats = result.kind == Float && call.all(|argument| argument == result);
    let ints = call.all(|argument| argument.is_int_like(result));
    let is_32 = |shape: Shape, kind, lanes| shape.is(kind, lanes) && shape.width == 32;
    let is_double = |shape: Shape| shape.is(Float, 1) && shape.width == 64;
    let is_square = |ty: Id| call.matrix(ty).is_some_and(|(column, count)| column.lanes == count);
    // The second result of a float that is split in two.
    let is_part = |op: Glsl, ty: Id| match op {
        Modf | ModfStruct => ty == first.id,
        _ => is_32(Shape::of(m, ty), Int, first.lanes),
    };
    let op = Glsl::from_u32(number)?;
    let (arity, is_typed) = match op {
        Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Sqrt | InverseSqrt | Normalize => (1, floats),
        FMin | FMax | NMin | NMax | Step | Reflect => (2, floats),
        FClamp | NClamp | FMix | SmoothStep | Fma | FaceForward => (3, floats),
        Radians | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Exp
        | Log | Exp2 | Log2 => (1, floats && result.width <= 32),
        Atan2 | Pow => (2, floats && result.width <= 32),
        Cross => (2, floats && result.lanes == 3),
        SAbs | SSign => (1, ints),
        FindILsb | FindSMsb | FindUMsb => (1, ints && result.width == 32),
        UMin | SMin | UMax | SMax => (2, ints),
        UClamp | SClamp => (3, ints),
        Length => (1, first.kind == Float && first.component == result.id),
        Distance => (2, first.kind == Float && first.component == result.id && first == second),
        Refract => (3, result.kind == Float && first == result && second == result && call.shape(2).is(Float, 1)),
        Ldexp => (2, result.kind == Float && first == result && second.is(Int, result.lanes)),
        Determinant => (1, is_square(first.id) && call.matrix(first.id)?.0.component == result.id),
        MatrixInverse => (1, is_square(first.id) && first == result),
        Modf | Frexp => {
            (2, result.kind == Float && first == result && call.pointee(1).is_some_and(|ty| is_part(op, ty)))
        }
        ModfStruct | FrexpStruct => {
            let is_pair = matches!(m.ty(result.id), Type::Struct { members: &[whole, part] }
                if whole == first.id.0 && is_part(op, part.into()));
            (1, first.kind == Float && is_pair)
        }
        PackSnorm4x8 | PackUnorm4x8 => (1, is_32(result, Int, 1) && is_32(first, Float, 4)),
        PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => (1, is_32(result, Int, 1) && is_32(first, Float, 2)),
        UnpackSnorm4x8 | UnpackUnorm4x8 => (1, is_32(first, Int, 1) && is_32(result, Float, 4)),
        UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => (1, is_32(first, Int, 1) && is_32(result, Float, 2)),
        PackDouble2x32 => (1, is_double(result) && is_32(first, Int, 2)),
        UnpackDouble2x32 => (1, is_double(first) && is_32(result, Int, 2)),
        IMix | InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => return None,
    };
    Some(is_typed && call.words.len() == arity)
}
