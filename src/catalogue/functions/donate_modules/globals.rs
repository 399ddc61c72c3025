//! What a donor's constants and global variables become. Specialization constants keep their default values.

use super::super::add_function::hazards::is_scratch_global;
use super::super::add_function::wire;
use super::donation::Donation;
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;

/// A larger composite constant would take too many steps to spell out, and becomes null.
const MAX_SPELLED_SCALARS: u32 = 16;
/// How deep operations on constants are followed.
const MAX_OPERATIONS: u32 = 6;

impl Donation<'_, '_> {
    /// Whether the donor's value `id` has a counterpart. All data that fits has one; a pointer may have been left out.
    pub(super) fn has(&self, id: Id) -> bool {
        let donor = self.donor;
        let is_global_variable =
            || donor.def(id).is_some_and(|inst| donor.is_global(inst) && donor.op(inst) == Op::Variable);
        donor.type_of(id).is_some_and(|ty| {
            self.fits_as_data(ty) || self.fits(ty) && (self.ids.contains_key(&id) || is_global_variable())
        })
    }

    /// The recipient's id for a label of the donor, or for a value that it [`has`](Self::has).
    pub(super) fn value(&mut self, id: Id) -> Option<Id> {
        self.value_within(id, MAX_OPERATIONS)
    }

    fn value_within(&mut self, id: Id, operations: u32) -> Option<Id> {
        let (donor, inst) = (self.donor, self.donor.def(id)?);
        if !donor.is_global(inst) || self.ids.contains_key(&id) {
            return Some(self.rename(id));
        }
        let ty = self.ty(donor.result_type(inst))?;
        let adapted = match donor.op(inst) {
            Op::Variable => Some(self.variable(inst, ty)?),
            Op::ConstantTrue | Op::SpecConstantTrue => self.fuzz.ensure_bool(true, Relevant),
            Op::ConstantFalse | Op::SpecConstantFalse => self.fuzz.ensure_bool(false, Relevant),
            Op::Constant | Op::SpecConstant => {
                let bits = u64::from(donor.operand(inst, 1).0) << 32 | u64::from(donor.operand(inst, 0).0);
                self.fuzz.ensure_scalar(ty, bits, Relevant)
            }
            Op::ConstantComposite | Op::SpecConstantComposite => self.composite(inst, ty, operations),
            Op::SpecConstantOp if operations > 0 => self.operation(inst, ty, operations - 1),
            Op::ConstantNull => self.fuzz.ensure_null(ty),
            Op::Undef if !self.style.is_livesafe => self.fuzz.ensure_undef(ty),
            _ => None,
        };
        let adapted = adapted.or_else(|| self.zero(ty))?;
        self.ids.insert(id, adapted);
        Some(adapted)
    }

    fn composite(&mut self, inst: Inst, ty: Id, operations: u32) -> Option<Id> {
        let (donor, m) = (self.donor, self.fuzz.module());
        let count = m.element_count(ty).filter(|_| m.scalar_count(ty) <= MAX_SPELLED_SCALARS)?;
        let parts = donor.operands(inst).get(..count as usize)?;
        let is_fixed = |part: &u32| self.has(part.into()) && donor.def_op(part.into()) != Some(Op::SpecConstantOp);
        parts.iter().all(is_fixed).then_some(())?;
        let parts: Vec<Id> =
            parts.iter().map(|part| self.value_within(part.into(), operations)).collect::<Option<_>>()?;
        self.fuzz.ensure_composite(ty, &parts, Relevant)
    }

    fn operation(&mut self, inst: Inst, ty: Id, operations: u32) -> Option<Id> {
        let donor = self.donor;
        let is_usable = !donor.is_opaque(inst)
            && donor.id_operands(inst).all(|(_, id)| self.has(id))
            && (!self.style.is_livesafe || is_defined(donor, donor.result(inst)));
        is_usable.then_some(())?;
        let mut operand = wire::operands(donor, inst, |id| self.value_within(id, operations))?;
        let words: Vec<u32> = operand.iter().flat_map(|operand| operand.operand_data.iter().copied()).collect();
        if let Some(existing) = self.fuzz.module().declared(Op::SpecConstantOp, ty, &words).next() {
            return Some(existing);
        }
        operand.remove(0);
        let fresh_id = self.fuzz.fresh_id();
        self.fuzz.commit(proto::TransformationAddSpecConstantOp {
            fresh_id,
            type_id: ty.0,
            opcode: words[0],
            operand,
        })?;
        Some(Id(fresh_id))
    }

    /// A variable of the recipient's pointer type `ty` whose contents never matter.
    fn variable(&mut self, inst: Inst, ty: Id) -> Option<Id> {
        let m = self.fuzz.module();
        let Type::Pointer { class, .. } = m.ty(ty) else { return None };
        // Two variables of the donor stay two, since it may pass both to one call.
        let is_free = |&id: &Id| is_scratch_global(self.fuzz, id) && !self.ids.values().any(|&taken| taken == id);
        let variables = m.users(ty).take(32).filter(|&user| m.result_type(user) == ty).map(|user| m.result(user));
        if let Some(existing) = { variables }.find(is_free) {
            return Some(existing);
        }
        let initializer = if class == StorageClass::Workgroup { Id::NONE } else { self.initializer(inst, ty)? };
        let fresh_id = self.fuzz.fresh_id();
        self.fuzz.commit(proto::TransformationAddGlobalVariable {
            fresh_id,
            type_id: ty.0,
            storage_class: class as u32,
            initializer_id: initializer.0,
            value_is_irrelevant: true,
        })?;
        Some(Id(fresh_id))
    }

    /// The initializer of the donor's variable `inst`, or else a zero. `ty` is the variable's type in the recipient.
    pub(super) fn initializer(&mut self, inst: Inst, ty: Id) -> Option<Id> {
        let (given, Type::Pointer { pointee, .. }) = (self.donor.operand(inst, 1), self.fuzz.module().ty(ty)) else {
            return None;
        };
        if self.donor.is_constant(given) && self.has(given) { self.value(given) } else { self.zero(pointee) }
    }

    /// A relevant zero of the recipient's type `ty`, in one step at most.
    fn zero(&mut self, ty: Id) -> Option<Id> {
        match self.fuzz.find_zero(ty, Relevant) {
            None if self.fuzz.module().is_composite(ty) => self.fuzz.ensure_null(ty),
            found => found.or_else(|| self.fuzz.ensure_zero(ty, Relevant)),
        }
    }

    /// A constant of the recipient's type `ty`, for a place where any value will do.
    pub(super) fn filler(&mut self, ty: Id) -> Option<Id> {
        if !self.style.is_livesafe && self.fuzz.random.coin() {
            self.fuzz.ensure_undef(ty)
        } else if self.fuzz.module().is_composite(ty) {
            self.zero(ty)
        } else {
            self.fuzz.ensure_zero(ty, Irrelevant)
        }
    }
}
