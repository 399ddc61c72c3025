//! Changes an instruction that failed, so that the cause can never return.
//!
//! Most repairs put a guard on one operand. Guards come in several shapes, since optimisers look for them too.

use spirv::Op;

use super::state::Machine;
use crate::arithmetic::{Glsl, Operator};
use crate::generate::cells;
use crate::generate::code::{Node, Value, Values};
use crate::generate::features::Feature;
use crate::generate::types::{Basic, Class, Ty};

/// What a float that is zero becomes where its bits count. Few programs compute it.
const NOT_ZERO: f64 = 91.0;

impl Machine<'_> {
    pub(super) fn repair(&mut self, node: &mut Node) {
        use {Glsl::*, Op::*};
        if matches!(node.decoration, Some(spirv::Decoration::NoSignedWrap | spirv::Decoration::NoUnsignedWrap)) {
            node.decoration = None;
            return;
        }
        let was_repaired = std::mem::replace(&mut node.is_repaired, true);
        let (operands, last) = (node.operands.clone(), node.operands.len() - 1);
        let first = operands[0];
        match node.operator {
            Operator::Core(op @ (UDiv | SDiv | UMod | SRem | SMod)) => self.guard_division(op, &mut node.operands),
            Operator::Core(ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic) => {
                node.operands[1] = self.below(operands[1], self.basic(first).bits());
            }
            Operator::Core(BitFieldInsert | BitFieldSExtract | BitFieldUExtract) => {
                let (offset, count) = self.guard_field(operands[last - 1], operands[last], self.basic(first).bits());
                (node.operands[last - 1], node.operands[last]) = (offset, count);
            }
            Operator::Core(VectorExtractDynamic | VectorInsertDynamic) => {
                node.operands[last] = self.below(operands[last], self.basic(first).count.into());
            }
            Operator::Core(AccessChain | InBoundsAccessChain) => self.guard_indices(node),
            Operator::Core(Store) => node.operands[1] = self.without_zeros(operands[1]),
            Operator::Glsl(UClamp) => node.operands[2] = self.greater(UGreaterThan, UMax, operands[1], operands[2]),
            Operator::Glsl(SClamp) => node.operands[2] = self.greater(SGreaterThan, SMax, operands[1], operands[2]),
            // A repair of floats may not be enough, since exactness depends on all that went before.
            _ if was_repaired => self.give_up(node),
            Operator::Glsl(FClamp | NClamp) => {
                node.operands[2] = self.greater(FOrdGreaterThan, FMax, operands[1], operands[2]);
            }
            Operator::Core(ConvertSToF | ConvertUToF) => node.operands[0] = self.below(first, 64),
            Operator::Core(ConvertFToU) => node.operands[0] = self.magnitude(first),
            Operator::Core(Bitcast) | Operator::Glsl(PackHalf2x16) if self.basic(first).is_float() => {
                node.operands[0] = self.without_zeros(first);
            }
            _ => self.give_up(node),
        }
    }

    /// Makes it a copy of an operand or of a constant.
    fn give_up(&mut self, node: &mut Node) {
        let ty = self.ty(node.result.expect("only an instruction with a result gets here"));
        let same = node.operands.iter().copied().find(|&operand| self.ty(operand) == ty);
        let source = same.unwrap_or_else(|| self.ones(ty));
        *node = Node { result: node.result, ..Node::new(Op::CopyObject, &[source]) };
    }

    fn ones(&mut self, ty: Ty) -> Value {
        match ty {
            Ty::Basic(basic) if basic.is_float() => self.float(basic, 1.0),
            Ty::Basic(basic) => self.constant(basic, 1),
            _ => {
                let parts = (0..self.code.types.parts(ty)).map(|index| self.ones(self.code.types.part(ty, index).0));
                let parts = parts.collect();
                self.composite(ty, parts)
            }
        }
    }

    /// Whether the test holds for some component in some active row.
    fn is_ever(&self, value: Value, test: impl Fn(u64) -> bool) -> bool {
        let lanes = self.code[value].columns.iter().map(|&column| self.cells.bits(column));
        lanes.into_iter().any(|lanes| cells::filter_densely(self.active, |row| test(lanes[row])) != 0)
    }

    fn with_constant(&mut self, operator: impl Into<Operator>, value: Value, bits: u64) -> Value {
        let ty = self.basic(value);
        let constant = self.constant(ty, bits);
        self.op(operator, ty, &[value, constant])
    }

    /// `replacement` where the comparison of `value` with `other` holds, and else `value`.
    fn replaced(&mut self, value: Value, comparison: Op, other: Value, replacement: Value) -> Value {
        let ty = self.basic(value);
        let holds = self.op(comparison, ty.booleans(), &[value, other]);
        self.op(Op::Select, ty, &[holds, replacement, value])
    }

    fn guard_division(&mut self, op: Op, operands: &mut Values) {
        let ty = self.basic(operands[1]);
        let sign = ty.sign_bit();
        let is_remainder = matches!(op, Op::SRem | Op::SMod);
        let negative = (0..2).find(|&index| is_remainder && self.is_ever(operands[index], |bits| bits & sign != 0));
        if let Some(index) = negative {
            operands[index] = self.with_constant(Op::BitwiseAnd, operands[index], sign - 1);
        } else if !self.is_ever(operands[1], |bits| bits == 0) {
            // The least integer is divided by -1.
            operands[0] = self.with_constant(Op::BitwiseOr, operands[0], 1);
        } else if self.random.coin() {
            operands[1] = self.with_constant(Op::BitwiseOr, operands[1], 1);
        } else {
            let (zero, one) = (self.constant(ty, 0), self.constant(ty, 1));
            operands[1] = self.replaced(operands[1], Op::IEqual, zero, one);
        }
    }

    /// An integer from 0 to below `bound`, which is `value` if that is one.
    pub fn below(&mut self, mut value: Value, bound: u32) -> Value {
        let (ty, bound) = (self.basic(value), u64::from(bound));
        if bound.is_power_of_two() && self.random.percent(70) {
            return self.with_constant(Op::BitwiseAnd, value, bound - 1);
        }
        let is_unsigned = ty.class == Class::Unsigned || self.features.has(Feature::MixedSigns);
        if !is_unsigned {
            value = self.with_constant(Op::BitwiseAnd, value, ty.sign_bit() - 1);
        }
        match self.random.below(3) {
            0 if self.features.has(Feature::Division) && ty.class == Class::Unsigned => {
                self.with_constant(Op::UMod, value, bound)
            }
            0 | 1 if self.features.has(Feature::IntegerFunctions) => {
                self.with_constant(if is_unsigned { Glsl::UMin } else { Glsl::SMin }, value, bound - 1)
            }
            _ => {
                let (limit, zero) = (self.constant(ty, bound), self.constant(ty, 0));
                self.replaced(
                    value,
                    if is_unsigned { Op::UGreaterThanEqual } else { Op::SGreaterThanEqual },
                    limit,
                    zero,
                )
            }
        }
    }

    /// The offset and the count have one type.
    fn guard_field(&mut self, offset: Value, count: Value, width: u32) -> (Value, Value) {
        let is_too_large = |bits| bits > width.into();
        if self.is_ever(offset, is_too_large) {
            return (self.below(offset, width + 1), count);
        }
        if self.is_ever(count, is_too_large) {
            return (offset, self.below(count, width + 1));
        }
        let ty = self.basic(count);
        let (whole, exceeds) = (self.constant(ty, width.into()), greater_than(ty));
        let room = self.op(Op::ISub, ty, &[whole, offset]);
        (offset, self.replaced(count, exceeds, room, room))
    }

    fn guard_indices(&mut self, node: &mut Node) {
        let (mut ty, indices) = self.chain_start(node);
        for position in node.operands.len() - indices.len()..node.operands.len() {
            let (index, length) = (node.operands[position], self.code.types.parts(ty));
            let member = if self.code.types.is_struct(ty) { self.bits_at(index, 0, 0) as u32 } else { 0 };
            if self.is_ever(index, |bits| bits >= length.into()) {
                node.operands[position] = self.below(index, length);
            }
            ty = self.code.types.part(ty, member).0;
        }
    }

    fn greater(&mut self, comparison: Op, function: Glsl, a: Value, b: Value) -> Value {
        let ty = self.basic(b);
        if self.ty(a) != self.ty(b) || self.random.coin() {
            return self.op(function, ty, &[a, b]);
        }
        let exceeds = self.op(comparison, ty.booleans(), &[a, b]);
        self.op(Op::Select, ty, &[exceeds, a, b])
    }

    fn magnitude(&mut self, value: Value) -> Value {
        let ty = self.basic(value);
        if self.features.has(Feature::FloatFunctions) {
            return self.op(Glsl::FAbs, ty, &[value]);
        }
        let zero = self.float(ty, 0.0);
        self.replaced(value, Op::FOrdLessThan, zero, zero)
    }

    fn without_zeros(&mut self, value: Value) -> Value {
        match self.ty(value) {
            ty if !self.code.types.any_leaf(ty, Basic::is_float) => value,
            Ty::Basic(ty) => {
                let (zero, other) = (self.float(ty, 0.0), self.float(ty, NOT_ZERO));
                self.replaced(value, Op::FOrdEqual, zero, other)
            }
            ty => {
                let parts = (0..self.code.types.parts(ty)).map(|index| {
                    let extract = Node::new(Op::CompositeExtract, &[value]).with_literals(&[index]);
                    let part = self.emit(extract, self.code.types.part(ty, index).0);
                    self.without_zeros(part)
                });
                let parts: Values = parts.collect();
                self.op(Op::CompositeConstruct, ty, &parts)
            }
        }
    }
}

fn greater_than(ty: Basic) -> Op {
    if ty.class == Class::Signed { Op::SGreaterThan } else { Op::UGreaterThan }
}
