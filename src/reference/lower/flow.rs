//! Blocks, and the edges between them. An edge does the copies that the phis of its target ask for.

use rustc_hash::FxHashMap;

use super::lowerer::Lowerer;
use super::types::{Laid, Lowered, ensure};
use crate::arithmetic::Kind;
use crate::arithmetic::integer::mask;
use crate::ir::{self, Block, Id, Inst, Op, opcodes};
use crate::reference::code::instr::{Instr, Pc, Pure, Reg, Regs, Switch};
use crate::reference::limits;

impl Lowerer<'_> {
    /// `next` is the block whose code will follow.
    pub fn block(&mut self, block: Block, next: Option<Block>) -> Lowered {
        let module = self.module;
        self.start_block(block);
        self.source = module.label_inst(block);
        self.enter_nest(block)?;
        let mut is_closed = false;
        for (position, inst) in module.body(block).enumerate() {
            (self.source, self.frame.position) = (inst, position);
            let start = self.pc() as usize;
            is_closed = opcodes::is_terminator(module.op(inst));
            let lowered = if is_closed { self.terminator(inst, block, next) } else { self.observed(inst) };
            if let Err(what) = lowered {
                self.program.code.truncate(start);
                self.program.sources.truncate(start);
                self.emit(Instr::Unsupported(what.into()));
            }
            self.frame.previous_start = start as Pc;
            ensure(self.pc() <= limits::CODE, "the entry point has too much code")?;
        }
        if !is_closed {
            self.emit(Instr::Unsupported("the block does not end in an instruction that is known".into()));
        }
        Ok(())
    }

    fn observed(&mut self, inst: Inst) -> Lowered {
        let (id, ty) = (self.module.result(inst), self.module.result_type(inst));
        self.instruction(inst)?;
        if self.is_traced && ty.is_some() && self.module.is_data(ty) {
            let (from, layout) = (self.value(id)?.regs, self.layout(Laid::logical(ty))?);
            self.emit(Instr::Observe { id, from, layout });
        }
        Ok(())
    }

    /// Makes a loop count its rounds, which tell the dynamic instances of its instructions apart.
    fn enter_nest(&mut self, block: Block) -> Lowered {
        let outer = self.module.nesting(block).construct.and_then(|header| self.frame.nests.get(&header));
        let mut nest = outer.copied().unwrap_or(0);
        if self.module.is_loop_header(block) {
            let (counter, one) = (self.counter(block)?, self.literal(1)?);
            let loops = [&self.program.nests[nest as usize][..], &[(self.pc(), counter)]].concat();
            ensure(loops.len() <= ir::limits::NESTING, "loops are nested too deeply")?;
            nest = self.program.nests.len() as u32;
            self.program.nests.push(loops);
            self.pure(Pure::Integer { op: Op::IAdd, widths: [32; 2], to: counter, a: counter, b: one });
        }
        self.frame.nests.insert(block, nest);
        Ok(())
    }

    fn counter(&mut self, header: Block) -> Lowered<Reg> {
        if !self.frame.counters.contains_key(&header) {
            let counter = self.allocate(1)?.first;
            self.frame.counters.insert(header, counter);
        }
        Ok(self.frame.counters[&header])
    }

    /// The loops around the block that is being lowered.
    pub fn nest(&self) -> u32 {
        self.frame.block.map_or(0, |block| self.frame.nests[&block])
    }

    fn terminator(&mut self, inst: Inst, block: Block, next: Option<Block>) -> Lowered {
        let module = self.module;
        let target =
            |label: &u32| module.block(label.into()).filter(|it| module.block_func(*it) == module.block_func(block));
        let target = |label| target(label).ok_or("a branch leaves its function");
        match (module.op(inst), module.operands(inst)) {
            (Op::Branch, [label]) => {
                let to = target(label)?;
                self.edge(block, to)?;
                if Some(to) != next {
                    self.emit(Instr::Jump(self.target(to)));
                }
            }
            (Op::BranchConditional, [condition, yes, no, ..]) => {
                let (condition, at) = (self.scalar(condition.into())?, self.pc() as usize);
                self.emit(Instr::Return);
                let targets = [self.stub(block, target(yes)?)?, self.stub(block, target(no)?)?];
                self.program.code[at] = Instr::Branch { condition, targets };
            }
            (Op::Switch, [selector, default, cases @ ..]) => {
                let selector = self.sized(selector.into(), 1)?;
                let (Kind::Int(width), at) = (self.kind(selector)?, self.pc() as usize) else {
                    return Err("the selector is no integer".into());
                };
                self.emit(Instr::Return);
                let default = self.stub(block, target(default)?)?;
                let mut switch = Switch { selector: selector.regs.first, width, cases: Vec::new(), default };
                let mut stubs = FxHashMap::default();
                for (label, literal) in cases.chunks_exact(2 + usize::from(width > 32)).filter_map(<[u32]>::split_last)
                {
                    if !stubs.contains_key(label) {
                        stubs.insert(label, self.stub(block, target(label)?)?);
                    }
                    let value = literal.iter().rev().fold(0, |all, word| all << 32 | u64::from(*word));
                    switch.cases.push((value & mask(width.into()), stubs[label]));
                }
                switch.cases.sort_by_key(|case| case.0);
                self.program.code[at] = Instr::Switch(Box::new(switch));
            }
            (Op::Return, _) => self.emit(Instr::Return),
            (Op::ReturnValue, [value]) => self.return_value(value.into())?,
            (Op::Kill | Op::TerminateInvocation, _) => self.emit(Instr::Kill),
            (Op::Unreachable, _) => self.emit(Instr::Undefined("it is reached")),
            _ => return Err("it is not implemented".into()),
        }
        Ok(())
    }

    /// Where to jump for the edge: to code of its own, if it has anything to do.
    fn stub(&mut self, from: Block, to: Block) -> Lowered<Pc> {
        let start = self.pc();
        self.edge(from, to)?;
        if self.pc() == start {
            return Ok(self.target(to));
        }
        self.emit(Instr::Jump(self.target(to)));
        Ok(start)
    }

    fn edge(&mut self, from: Block, to: Block) -> Lowered {
        let (module, mut copies) = (self.module, Vec::<(Regs, Regs)>::new());
        for phi in module.phis(to) {
            let pair = module.phi_pairs(phi).find(|(_, parent)| *parent == module.label(from));
            let (value, _): (Id, Id) = pair.ok_or("a phi lacks a predecessor")?;
            let regs = self.phi_registers(module.result(phi))?.regs;
            let mut source = self.sized(value, regs.len)?.regs;
            // All phis take their values at once.
            if module.def(value).is_some_and(|def| module.op(def) == Op::Phi && module.block_of(def) == Some(to)) {
                let saved = self.borrow(source.len)?;
                self.copy(saved.first, std::mem::replace(&mut source, saved));
            }
            copies.push((regs, source));
        }
        copies.into_iter().for_each(|(regs, source)| self.copy(regs.first, source));
        if module.is_loop_header(to) && self.frame.order[&from] < self.frame.order[&to] {
            let (counter, zero) = (self.counter(to)?, self.literal(0)?);
            self.pure(Pure::Move { to: counter, from: zero });
        }
        Ok(())
    }
}
