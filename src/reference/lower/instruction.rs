//! Hands each instruction to the file that lowers its family.

use super::lowerer::Lowerer;
use super::types::Lowered;
use crate::arithmetic::{Cause, Glsl};
use crate::ir::grammar::ExtSet;
use crate::ir::{Id, Inst, Op, opcodes};
use crate::reference::code::instr::{Instr, Pure};

impl Lowerer<'_> {
    /// Any instruction of a block but its terminator.
    pub fn instruction(&mut self, inst: Inst) -> Lowered {
        let module = self.module;
        let (op, operands) = (module.op(inst), module.operands(inst));
        match (op, operands) {
            _ if module.is_non_semantic(inst) => return Ok(()),
            _ if module.is_opaque(inst) => return Err("it is not known".into()),
            (Op::Nop | Op::SelectionMerge | Op::LoopMerge | Op::LifetimeStart | Op::LifetimeStop, _) => return Ok(()),
            (Op::Phi, _) => _ = self.phi_registers(module.result(inst))?,
            (Op::Undef, _) => {
                let to = self.result()?.regs;
                self.pure(Pure::Fill { to, cause: Cause::Undef });
            }
            (Op::FunctionCall, [function, arguments @ ..]) => self.call(function.into(), arguments)?,
            (Op::ExtInst, [_, number, operands @ ..]) => match (module.ext_inst(inst), Glsl::from_u32(*number)) {
                (Some((ExtSet::Glsl, _)), Some(op)) => self.glsl(op, operands)?,
                _ => return Err("its set of extended instructions is not implemented".into()),
            },
            (Op::DemoteToHelperInvocation, _) => {
                self.program.traits.demotes = true;
                self.emit(Instr::Demote);
            }
            (Op::IsHelperInvocationEXT, _) => {
                let to = self.scalar_result()?;
                self.emit(Instr::IsHelper { to });
            }
            (Op::AssumeTrueKHR, [condition]) => self.assume(condition.into())?,
            _ if opcodes::is_atomic(op) || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => {
                self.atomic(op, operands)?;
            }
            _ if self.memory_access(op, operands)?
                || self.computation(op, operands)?
                || self.meeting(op, operands)?
                || self.image_access(op, operands)? => {}
            _ => return Err("it is not implemented".into()),
        }
        self.relax_result()
    }

    /// Lowers what a specialization constant may do too, and says whether `op` is such.
    pub fn computation(&mut self, op: Op, operands: &[u32]) -> Lowered<bool> {
        Ok(self.composite(op, operands)? || self.linear(op, operands)? || self.arithmetic(op, operands)?)
    }

    fn assume(&mut self, condition: Id) -> Lowered {
        let (condition, after) = (self.scalar(condition)?, self.pc() + 2);
        self.emit(Instr::Branch { condition, targets: [after, after - 1] });
        self.emit(Instr::Undefined("what it assumes is false"));
        Ok(())
    }
}
