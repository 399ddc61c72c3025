//! The values of constants.

use smallvec::SmallVec;

use super::{Id, Module, Op, Type};

impl Module {
    /// Whether `id` is a constant of any kind, specializable ones included. OpUndef is not.
    pub(crate) fn is_constant(&self, id: Id) -> bool {
        self.def_op(id).is_some_and(Op::is_constant)
    }

    /// The bits of an integer or float OpConstant, zero-extended from its width.
    pub(crate) fn constant_bits(&self, id: Id) -> Option<u64> {
        let inst = self.def_by(Op::Constant, id)?;
        let bits = match *self.operands(inst) {
            [low] => low.into(),
            [low, high] => u64::from(high) << 32 | u64::from(low),
            _ => return None,
        };
        let ty = self.def(self.result_type(inst)).filter(|&ty| matches!(self.op(ty), Op::TypeInt | Op::TypeFloat))?;
        Some(bits & u64::MAX >> (64 - self.operand(ty, 0).0.clamp(1, 64)))
    }

    /// The bits of an integer OpConstant or OpConstantNull, zero-extended from its width.
    pub(crate) fn constant_int(&self, id: Id) -> Option<u64> {
        self.def_by(Op::TypeInt, self.type_of(id)?)?;
        if self.def_op(id) == Some(Op::ConstantNull) { Some(0) } else { self.constant_bits(id) }
    }

    /// The value of an OpConstantTrue or OpConstantFalse.
    pub(crate) fn constant_bool(&self, id: Id) -> Option<bool> {
        match self.def_op(id)? {
            Op::ConstantTrue => Some(true),
            Op::ConstantFalse => Some(false),
            _ => None,
        }
    }

    /// The operand words of an OpConstant of the number type `ty` with these low bits.
    pub(crate) fn literal(&self, ty: Id, bits: u64) -> SmallVec<[u32; 2]> {
        let (width, signed) = match self.ty(ty) {
            Type::Int { width, signed } => (width.clamp(1, 64), signed),
            Type::Float { width } => (width.clamp(1, 64), false),
            _ => (32, false),
        };
        let high = bits << (64 - width);
        let extended = if signed { (high.cast_signed() >> (64 - width)).cast_unsigned() } else { high >> (64 - width) };
        SmallVec::from_slice(&[extended as u32, (extended >> 32) as u32][..width.div_ceil(32) as usize])
    }

    /// The first OpConstant of the number type `ty` with these low bits.
    pub(crate) fn find_number(&self, ty: Id, bits: u64) -> Option<Id> {
        self.declared(Op::Constant, ty, &self.literal(ty, bits)).next()
    }
}
