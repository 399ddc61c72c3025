//! Atomic operations.

use spirv::Scope;

use super::lowerer::Lowerer;
use super::memory::is_local;
use super::types::{Lowered, ensure};
use crate::arithmetic::integer::mask;
use crate::arithmetic::{Glsl, Operation, Operator};
use crate::ir::{Id, Op};
use crate::reference::code::instr::{Atomic, Instr, Pure, Reach};

fn combiner(op: Op) -> Option<Operator> {
    Some(match op {
        Op::AtomicIAdd => Op::IAdd.into(),
        Op::AtomicAnd => Op::BitwiseAnd.into(),
        Op::AtomicOr => Op::BitwiseOr.into(),
        Op::AtomicXor => Op::BitwiseXor.into(),
        Op::AtomicSMin => Glsl::SMin.into(),
        Op::AtomicSMax => Glsl::SMax.into(),
        Op::AtomicUMin => Glsl::UMin.into(),
        Op::AtomicUMax => Glsl::UMax.into(),
        Op::AtomicFAddEXT => Op::FAdd.into(),
        Op::AtomicFMinEXT => Glsl::FMin.into(),
        Op::AtomicFMaxEXT => Glsl::FMax.into(),
        _ => return None,
    })
}

impl Lowerer<'_> {
    pub fn reach(&self, scope: Id) -> Lowered<Reach> {
        let scope = self.constant_bits(scope).and_then(|scope| Scope::from_u32(scope as u32));
        Ok(match scope.ok_or("its scope is not constant")? {
            Scope::Invocation | Scope::Subgroup | Scope::ShaderCallKHR => Reach::Subgroup,
            Scope::Workgroup => Reach::Workgroup,
            Scope::Device | Scope::QueueFamily | Scope::CrossDevice => Reach::Device,
        })
    }

    pub fn atomic(&mut self, op: Op, operands: &[u32]) -> Lowered {
        let (module, operand) = (self.module, |index: usize| operands.get(index).map_or(Id::NONE, Id::from));
        let (class, laid, place) = self.pointee(operand(0))?;
        ensure(!is_local(class) && self.types.registers(laid.ty)? == 1, "it points to no shared scalar")?;
        let (kind, pointer, zero) = (self.types.kind(laid.ty)?, self.value(operand(0))?.regs.first, self.literal(0)?);
        self.shared_layout(laid, place.root)?;
        self.touch(place.root, op != Op::AtomicLoad);
        let (op, value, comparator) = match op {
            Op::AtomicLoad => (op, zero, zero),
            Op::AtomicIIncrement => (Op::AtomicIAdd, self.literal(1)?, zero),
            Op::AtomicIDecrement => (Op::AtomicIAdd, self.literal(mask(kind.width()))?, zero),
            Op::AtomicISub => {
                let (to, a) = (self.borrow(1)?.first, self.scalar(operand(3))?);
                self.pure(Pure::Integer { op: Op::SNegate, widths: [kind.width() as u8; 2], to, a, b: a });
                (Op::AtomicIAdd, to, zero)
            }
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                (Op::AtomicCompareExchange, self.scalar(operand(4))?, self.scalar(operand(5))?)
            }
            Op::AtomicExchange => (Op::AtomicStore, self.scalar(operand(3))?, zero),
            _ => (op, self.scalar(operand(3))?, zero),
        };
        let combine = combiner(op).map(|it| Operation::new(it, kind, kind).ok_or("it points to the wrong type"));
        let result = module.result(self.source);
        let to = result.is_some().then(|| self.scalar_result()).transpose()?;
        let is_used = self.is_traced || module.users(result).any(|user| module.block_of(user).is_some());
        let (to, reach, combine) = (to.filter(|_| is_used), self.reach(operand(1))?, combine.transpose()?);
        self.emit(Instr::Atomic(Box::new(Atomic { op, to, pointer, value, comparator, kind, reach, combine })));
        Ok(())
    }
}
