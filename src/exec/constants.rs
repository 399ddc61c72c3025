//! The values of a module's integer constants, once it is specialized.

use std::collections::BTreeMap;

use super::job::SpecConstant;
use crate::ir::{Decoration, Id, Module, Op, Section, Type};

const FUEL: usize = 64;

pub(super) struct Constants<'module> {
    pub module: &'module Module,
    /// Bits by `SpecId`.
    pub given: &'module BTreeMap<u32, u64>,
}

impl Constants<'_> {
    /// The given constants that the module declares.
    pub fn specialized(&self) -> Vec<SpecConstant> {
        let globals = self.module.section(Section::Globals);
        let all = globals.filter_map(|inst| self.given_for(self.module.result(inst))).map(|it| (it.id, it));
        all.collect::<BTreeMap<_, _>>().into_values().collect()
    }

    fn given_for(&self, constant: Id) -> Option<SpecConstant> {
        let id = *self.module.decoration(constant, Decoration::SpecId)?.first()?;
        let bits = *self.given.get(&id)?;
        Some(match self.module.ty(self.module.type_of(constant)?) {
            Type::Int { width: width @ 8..=64, .. } | Type::Float { width: width @ 8..=64 } => {
                SpecConstant { id, size: width as usize / 8, bits: bits & u64::MAX >> (64 - width) }
            }
            _ => SpecConstant { id, size: 4, bits: (bits != 0).into() },
        })
    }

    /// The length of a sized array type.
    pub fn array_length(&self, ty: Id) -> Result<u32, String> {
        let length = self.module.def(ty).and_then(|inst| self.value(self.module.operand(inst, 1), &[]));
        length.ok_or_else(|| format!("the runner cannot work out the length of the array type {ty}"))
    }

    /// The value of an integer constant, or of the part of a composite one at `path`.
    pub fn value(&self, id: Id, path: &[u32]) -> Option<u32> {
        self.evaluate(id, path, &mut { FUEL })
    }

    fn evaluate(&self, id: Id, path: &[u32], fuel: &mut usize) -> Option<u32> {
        *fuel = fuel.checked_sub(1)?;
        let module = self.module;
        if let Some(given) = self.given_for(id) {
            return given.bits.try_into().ok();
        }
        let inst = module.def(id)?;
        let mut value = |id: &u32, path: &[u32]| self.evaluate(id.into(), path, fuel);
        match (module.op(inst), module.operands(inst), path) {
            (Op::Constant | Op::SpecConstant, [value] | [value, 0], []) => Some(*value),
            (Op::ConstantComposite | Op::SpecConstantComposite, parts, [index, rest @ ..]) => {
                value(parts.get(*index as usize)?, rest)
            }
            (Op::SpecConstantOp, [op, operands @ ..], []) => match (Op::from_u32(*op)?, operands) {
                (Op::CompositeExtract, [composite, path @ ..]) => value(composite, path),
                (Op::IAdd, [a, b]) => Some(value(a, &[])?.wrapping_add(value(b, &[])?)),
                (Op::ISub, [a, b]) => Some(value(a, &[])?.wrapping_sub(value(b, &[])?)),
                (Op::IMul, [a, b]) => Some(value(a, &[])?.wrapping_mul(value(b, &[])?)),
                (Op::UDiv | Op::SDiv, [a, b]) => value(a, &[])?.checked_div(value(b, &[])?),
                (Op::ShiftLeftLogical, [a, b]) => value(a, &[])?.checked_shl(value(b, &[])?),
                (Op::ShiftRightLogical | Op::ShiftRightArithmetic, [a, b]) => {
                    value(a, &[])?.checked_shr(value(b, &[])?)
                }
                _ => None,
            },
            _ => None,
        }
    }
}
