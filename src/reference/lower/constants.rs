//! Works out every type and constant, specialized, before any function is lowered.

use spirv::{BuiltIn, ExecutionMode};

use super::entry::Refusal;
use super::lowerer::{Home, Lowerer};
use super::types::{Laid, Lowered, ensure};
use crate::arithmetic::integer::mask;
use crate::arithmetic::{Cause, Kind, Value};
use crate::exec::Undefined;
use crate::ir::{Decoration, Id, Inst, Op, Section, Type, opcodes};
use crate::reference::code::instr::{Instr, Regs};
use crate::reference::code::pure;
use crate::reference::code::tokens::Tokens;

impl Lowerer<'_> {
    /// A constant that cannot be worked out has no value, which matters only where it is used.
    pub fn evaluate_constants(&mut self) -> Result<(), Refusal> {
        let (module, mut known) = (self.module, Vec::new());
        for inst in module.section(Section::Globals) {
            let (id, op) = (module.result(inst), module.op(inst));
            self.source = inst;
            if module.is_type(id) {
                let length = (op == Op::TypeArray).then(|| self.constant_bits(module.operand(inst, 1)));
                self.types.declare(id, length.flatten().map(|length| length.try_into().unwrap_or(u32::MAX)));
            } else if module.is_constant(id) || op == Op::Undef {
                match self.define_constant(inst) {
                    Ok(()) => known.push(id),
                    Err(_) => *self.homes.get_mut(id) = Home::Nowhere,
                }
                self.run_at_once()?;
            }
        }
        self.pool = std::mem::take(&mut self.program.registers);
        self.literals.clear();
        self.frame = Default::default();
        for id in known {
            if let Home::Registers(place) = *self.homes.get(id) {
                *self.homes.get_mut(id) = Home::Pool(place);
            }
        }
        Ok(())
    }

    fn run_at_once(&mut self) -> Result<(), Refusal> {
        for (pc, instr) in (0..).zip(std::mem::take(&mut self.program.code)) {
            let Instr::Pure(instr) = instr else { return Err(String::from("a constant is not constant").into()) };
            if let Err(trap) = pure::step(&instr, &mut self.program.registers, 0, &mut Tokens::default()) {
                let reason = format!("{}: {}", self.program.site(pc), trap.undefined.what);
                let is_used =
                    self.module.users(self.module.result(self.source)).any(|it| self.module.func_of(it).is_some());
                return Err(Refusal::Undefined(Undefined { reason, is_certain: trap.undefined.certain && is_used }));
            }
        }
        self.program.sources.clear();
        Ok(())
    }

    fn define_constant(&mut self, inst: Inst) -> Lowered {
        let (module, ty) = (self.module, self.module.result_type(inst));
        let is_known = |(_, id)| module.is_constant(id) || module.def_op(id) == Some(Op::Undef);
        ensure(module.id_operands(inst).all(is_known), "a part of it is not constant")?;
        let spec_id = module.decoration(module.result(inst), Decoration::SpecId).and_then(<[u32]>::first);
        let given = self.job.spec_constants.iter().find(|given| Some(&given.id) == spec_id).map(|given| given.bits);
        let value = match (module.op(inst), module.operands(inst)) {
            (Op::SpecConstantOp, [op, operands @ ..]) => {
                let op = Op::from_u32(*op).ok_or("the operation is unknown")?;
                ensure(self.computation(op, operands)?, "the operation is not constant")?;
                return Ok(());
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, parts) => return self.construct(parts),
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, [part]) => {
                return self.replicate(part.into());
            }
            (Op::ConstantNull, _) => return self.null(ty),
            (Op::Undef, _) => Cause::Undef.into(),
            (op @ (Op::ConstantTrue | Op::ConstantFalse), _) => (op == Op::ConstantTrue).into(),
            (op @ (Op::SpecConstantTrue | Op::SpecConstantFalse), _) => {
                given.map_or(op == Op::SpecConstantTrue, |bits| bits != 0).into()
            }
            (op @ (Op::Constant | Op::SpecConstant), words) => {
                let default = words.iter().take(2).rev().fold(0, |all, word| all << 32 | u64::from(*word));
                self.number(self.types.kind(ty)?, given.filter(|_| op == Op::SpecConstant).unwrap_or(default))
            }
            _ => return Err("the constant is of an unknown sort".into()),
        };
        let to = self.result()?.regs;
        self.program.registers[to.range()].fill(value);
        Ok(())
    }

    fn number(&self, kind: Kind, bits: u64) -> Value {
        let bits = bits & mask(kind.width());
        if let Kind::Float(format) = kind { self.floats_of(format).constant(bits) } else { Value::Bits(bits) }
    }

    fn null(&mut self, ty: Id) -> Lowered {
        let to = self.result()?.regs;
        for (reg, (_, scalar)) in to.range().zip(self.types.scalars(Laid::logical(ty))?) {
            self.program.registers[reg] = self.types.kind(scalar).map_or(Value::Bits(0), |kind| self.number(kind, 0));
        }
        Ok(())
    }

    pub fn observe_spec_constants(&mut self) {
        let module = self.module;
        for inst in module.section(Section::Globals).filter(|inst| !opcodes::is_fixed_constant(module.op(*inst))) {
            let id = module.result(inst);
            if module.is_constant(id)
                && let Ok(value) = self.value(id)
                && let Ok(layout) = self.layout(Laid::logical(value.ty))
            {
                self.emit(Instr::Observe { id, from: value.regs, layout });
            }
        }
    }

    pub fn workgroup_size(&mut self, function: Id) -> Lowered<[u32; 3]> {
        let module = self.module;
        let is_size = |id: &Id| {
            module.is_constant(*id)
                && module.decoration(*id, Decoration::BuiltIn) == Some(&[BuiltIn::WorkgroupSize as u32])
        };
        let decorated = module.section(Section::Annotations).map(|inst| module.operand(inst, 0)).find(is_size);
        let mut sizes = [Some(1); 3];
        for (mode, operands) in self.modes(function) {
            match (mode, <[u32; 3]>::try_from(operands)) {
                (ExecutionMode::LocalSize, Ok(numbers)) => sizes = numbers.map(|size| Some(size.into())),
                (ExecutionMode::LocalSizeId, Ok(ids)) => sizes = ids.map(|id| self.constant_bits(Id(id))),
                _ => {}
            }
        }
        if let Some(id) = decorated.filter(|id| matches!(module.value_type(*id), Type::Vector { .. })) {
            let Regs { first, .. } = self.sized(id, 3)?.regs;
            sizes = [0, 1, 2].map(|axis| self.program.registers[first as usize + axis].bits());
        }
        let sizes = sizes.map(|size| size.and_then(|size| u32::try_from(size).ok()).unwrap_or(0));
        ensure(!sizes.contains(&0), "the size of a workgroup is zero or undefined")?;
        Ok(sizes)
    }
}
