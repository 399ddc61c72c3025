//! Merge instructions and terminators. The donor's edges all stay, so that its phis remain right.

use rspirv::grammar::OperandKind;
use spirv::LoopControl;

use super::super::add_function::wire;
use super::super::draft::{Draft, ids};
use super::donation::Donation;
use crate::catalogue::prelude::*;

impl Donation<'_, '_> {
    pub(super) fn control(&mut self, draft: &mut Draft, inst: Inst) -> Option<()> {
        let donor = self.donor;
        let (op, first) = (donor.op(inst), donor.operand(inst, 0));
        let (op, operands) = match op {
            Op::LoopMerge => {
                // The other controls are promises, which a limiter or a later step would break.
                let hints = donor.operand(inst, 2).0 & (LoopControl::UNROLL | LoopControl::DONT_UNROLL).bits();
                let mut operands = ids([self.rename(first), self.rename(donor.operand(inst, 1))]);
                operands.push(wire::operand(OperandKind::LoopControl, hints));
                (op, operands)
            }
            Op::Switch if !self.has(first) => (op, self.narrow_switch(inst)?),
            Op::ReturnValue if !donor.type_of(first).is_some_and(|ty| self.fits_as_data(ty)) => {
                (Op::Return, Vec::new())
            }
            // Making the function livesafe turns these into returns.
            Op::Kill if self.style.is_livesafe => (op, Vec::new()),
            Op::Kill | Op::TerminateInvocation if !self.style.is_livesafe && self.suits_recipient(inst) => {
                (op, Vec::new())
            }
            _ if opcodes::is_abort(op) => (Op::Unreachable, Vec::new()),
            _ => (op, wire::operands(donor, inst, |id| self.value(id))?),
        };
        self.emit(draft, inst, op, operands)
    }

    /// The operands of a switch to the same blocks as `inst`, whose selector has a width that the recipient lacks.
    fn narrow_switch(&mut self, inst: Inst) -> Option<Vec<proto::InstructionOperand>> {
        let selector = self.fuzz.ensure_int_type(32, false).and_then(|ty| self.fuzz.ensure_zero(ty, Irrelevant))?;
        let mut operands = ids([selector]);
        for (number, (_, target)) in (0_u32..).zip(self.donor.id_operands(inst).skip(1)) {
            operands.extend((number > 0).then(|| wire::operand(OperandKind::LiteralContextDependentNumber, number)));
            operands.extend(ids([self.rename(target)]));
        }
        Some(operands)
    }
}
