//! Gives values their registers.
//!
//! A result that only its own block uses borrows registers until the block ends, or shares those of the value that it
//! is part of. If it is loaded from a variable, it is read from there until something may store to that.

use super::lowerer::{Home, Lowerer, Operand};
use super::types::{Lowered, ensure};
use crate::arithmetic::Value;
use crate::ir::{Block, Id, Op};
use crate::reference::code::instr::{Reg, Regs};
use crate::reference::limits;

/// No more loads than this are read from their variables at one time.
const MAX_FORWARDED: usize = 32;

impl Lowerer<'_> {
    /// Registers that nothing else ever uses.
    pub fn allocate(&mut self, len: u32) -> Lowered<Regs> {
        let first = self.program.registers.len() as u32;
        if first + len > limits::REGISTERS {
            return Err(format!("an invocation needs more than {} scalars", limits::REGISTERS));
        }
        self.program.registers.resize((first + len) as usize, Value::Bits(0));
        Ok(Regs { first, len })
    }

    /// Registers until the end of the block.
    pub fn borrow(&mut self, len: u32) -> Lowered<Regs> {
        let free = self.frame.free.get_mut(&len).and_then(Vec::pop);
        let regs = free.map_or_else(|| self.allocate(len), |first| Ok(Regs { first, len }))?;
        self.frame.borrowed.push(regs);
        Ok(regs)
    }

    /// A register that always holds `bits`.
    pub fn literal(&mut self, bits: u64) -> Lowered<Reg> {
        if let Some(reg) = self.literals.get(&bits) {
            return Ok(*reg);
        }
        let reg = self.constant(&[Value::Bits(bits)])?.first;
        self.literals.insert(bits, reg);
        Ok(reg)
    }

    pub fn constant(&mut self, values: &[Value]) -> Lowered<Regs> {
        let regs = self.allocate(values.len() as u32)?;
        self.program.registers[regs.range()].copy_from_slice(values);
        Ok(regs)
    }

    pub fn value(&mut self, id: Id) -> Lowered<Operand> {
        let ty = self.module.type_of(id).ok_or_else(|| format!("{id} is not a value"))?;
        let len = self.types.registers(ty)?;
        let first = match *self.homes.get(id) {
            Home::Registers(first) => return Ok(Operand { regs: Regs { first, len }, ty }),
            Home::Pool(place) => {
                let regs = self.allocate(len)?;
                self.program.registers[regs.range()].copy_from_slice(&self.pool[Regs { first: place, len }.range()]);
                regs.first
            }
            Home::Nowhere => {
                let fixed = self.module.pointer(id).map(|_| self.place(id)).transpose()?.and_then(|place| place.fixed);
                let pointer = fixed.ok_or_else(|| format!("{id} has no value that the interpreter can work out"))?;
                self.constant(&[pointer.value(), Value::Bits(0)][..len as usize])?.first
            }
        };
        *self.homes.get_mut(id) = Home::Registers(first);
        Ok(Operand { regs: Regs { first, len }, ty })
    }

    /// A value that must take `len` registers.
    pub fn sized(&mut self, id: Id, len: u32) -> Lowered<Operand> {
        let operand = self.value(id)?;
        ensure(operand.regs.len == len, "an operand has the wrong size")?;
        Ok(operand)
    }

    pub fn scalar(&mut self, id: Id) -> Lowered<Reg> {
        Ok(self.sized(id, 1)?.regs.first)
    }

    /// The registers for the result of the instruction that is being lowered.
    pub fn result(&mut self) -> Lowered<Operand> {
        let (id, ty) = (self.module.result(self.source), self.module.result_type(self.source));
        let len = self.types.registers(ty)?;
        let regs = if self.frame.last_uses.contains_key(&id) { self.borrow(len)? } else { self.allocate(len)? };
        *self.homes.get_mut(id) = Home::Registers(regs.first);
        Ok(Operand { regs, ty })
    }

    /// Makes the result what `from` holds now. `is_variable` if a store may change that.
    pub fn result_from(&mut self, from: Regs, is_variable: bool) -> Lowered {
        let id = self.module.result(self.source);
        ensure(
            self.types.registers(self.module.result_type(self.source))? == from.len,
            "the result has the wrong size",
        )?;
        let (position, last_uses) = (self.frame.position, &self.frame.last_uses);
        self.frame.forwarded.retain(|(id, _)| last_uses[id] >= position);
        let may_change = is_variable || self.frame.forwarded.iter().any(|(_, regs)| regs.overlaps(from));
        if last_uses.contains_key(&id) && !(may_change && self.frame.forwarded.len() == MAX_FORWARDED) {
            *self.homes.get_mut(id) = Home::Registers(from.first);
            self.frame.forwarded.extend(may_change.then_some((id, from)));
        } else {
            let to = self.result()?.regs.first;
            self.copy(to, from);
        }
        Ok(())
    }

    /// Copies out the loads that are used later, and that a store to `target`, or to anywhere, would change.
    pub fn before_store(&mut self, target: Option<Regs>) -> Lowered {
        let is_hit = |(_, regs): &mut (Id, Regs)| target.is_none_or(|target| target.overlaps(*regs));
        for (id, regs) in self.frame.forwarded.extract_if(.., is_hit).collect::<Vec<_>>() {
            if self.frame.last_uses[&id] > self.frame.position {
                let to = self.borrow(regs.len)?.first;
                self.copy(to, regs);
                *self.homes.get_mut(id) = Home::Registers(to);
            }
        }
        Ok(())
    }

    pub fn start_block(&mut self, block: Block) {
        let (module, frame) = (self.module, &mut self.frame);
        frame.block = Some(block);
        frame.forwarded.clear();
        frame.last_uses.clear();
        frame.borrowed.drain(..).for_each(|regs| frame.free.entry(regs.len).or_default().push(regs.first));
        for (position, inst) in module.body(block).enumerate() {
            for (_, id) in module.id_operands(inst) {
                frame.last_uses.entry(id).and_modify(|last| *last = position);
            }
            let id = module.result(inst);
            let is_elsewhere =
                |user| module.op(user) == Op::Phi || module.block_of(user).is_some_and(|other| other != block);
            if id.is_some() && !matches!(module.op(inst), Op::Phi | Op::Variable) && !module.users(id).any(is_elsewhere)
            {
                frame.last_uses.insert(id, position);
            }
        }
    }
}
