//! Functions, calls and returns. A function is lowered before those that call it.

use rustc_hash::FxHashMap;

use super::lowerer::{Frame, Home, Lowerer, Operand, Place};
use super::memory::is_local;
use super::types::{Lowered, ensure};
use crate::ir::{Block, Decoration, Func, Id, Module, Op, StorageClass, reverse_postorder};
use crate::reference::code::instr::{Instr, Pc};

/// Added to a label, it stands for the start of a block until the function is linked.
const LABEL: Pc = 1 << 31;

/// The blocks that the entry leads to, each construct in one piece and before its merge block.
fn structured_order(module: &Module, entry: Block) -> Vec<Block> {
    reverse_postorder([entry], |block| module.declared_by(block).chain(module.successors(block))).into_vec()
}

impl Lowerer<'_> {
    pub fn function(&mut self, func: Func) -> Lowered {
        let (module, id) = (self.module, self.module.func_id(func));
        let entry = module.entry_block(func).ok_or_else(|| format!("the function {id} has no body"))?;
        let blocks = structured_order(module, entry);
        self.frame = Frame { order: blocks.iter().copied().zip(0..).collect(), ..Frame::default() };
        self.frame.callee.start = self.pc();
        self.source = module.func_inst(func);
        if let Err(what) = self.signature(func) {
            self.emit(Instr::Unsupported(what.into()));
        }
        let (first, mut starts) = (self.pc(), FxHashMap::default());
        for (index, block) in blocks.iter().enumerate() {
            starts.insert(module.label(*block), self.pc());
            self.block(*block, blocks.get(index + 1).copied())?;
        }
        self.link(first, &starts);
        let is_own = |root: &Id| module.def_op(*root) == Some(Op::Variable) && module.def_block(*root).is_some();
        self.frame.callee.touched.retain(|root, _| !is_own(root));
        self.callees.insert(id, std::mem::take(&mut self.frame.callee));
        Ok(())
    }

    fn signature(&mut self, func: Func) -> Lowered {
        let module = self.module;
        self.frame.callee.result = self.allocate(self.types.registers(module.return_type(func))?)?;
        for inst in module.parameters(func) {
            self.source = inst;
            let (id, regs) = (module.result(inst), self.result()?.regs);
            self.frame.callee.parameters.push((id, regs));
            *self.places.get_mut(id) = module.pointer(id).map(|_| self.place_of_root(id));
            self.relax_result()?;
        }
        Ok(())
    }

    fn link(&mut self, first: Pc, starts: &FxHashMap<Id, Pc>) {
        let resolve = |target: &mut Pc| {
            if let Some(label) = target.checked_sub(LABEL) {
                *target = starts[&Id(label)];
            }
        };
        for instr in &mut self.program.code[first as usize..] {
            match instr {
                Instr::Jump(target) => resolve(target),
                Instr::Branch { targets, .. } => targets.iter_mut().for_each(resolve),
                Instr::Switch(switch) => {
                    switch.cases.iter_mut().map(|case| &mut case.1).chain([&mut switch.default]).for_each(resolve);
                }
                _ => {}
            }
        }
    }

    /// What stands for the start of `block` until the function is linked.
    pub fn target(&self, block: Block) -> Pc {
        LABEL + self.module.label(block).0
    }

    pub fn call(&mut self, function: Id, arguments: &[u32]) -> Lowered {
        let callee = self.callees.get(&function).ok_or("the call is recursive")?.clone();
        ensure(callee.parameters.len() == arguments.len(), "the call has the wrong number of arguments")?;
        let mut touched: Vec<(Id, Id, bool)> = Vec::new();
        for (&(parameter, regs), argument) in callee.parameters.iter().zip(arguments.iter().map(Id::from)) {
            let from = self.sized(argument, regs.len)?.regs;
            self.copy(regs.first, from);
            if let Some(&writes) = callee.touched.get(&parameter) {
                let Place { root, .. } = self.place(argument)?;
                self.touch(root, writes);
                touched.extend((root == argument).then_some((root, parameter, writes)));
            }
        }
        let aliased = self.aliased_class(&touched, &callee.touched);
        for (&root, &writes) in &callee.touched {
            if self.module.def(root).is_none_or(|inst| self.module.is_global(inst)) {
                self.touch(root, writes);
            }
        }
        self.before_store(None)?;
        let nest = self.nest();
        if aliased.is_some_and(is_local) {
            let pointers =
                callee.parameters.iter().filter(|it| self.module.pointer(it.0).is_some_and(|it| is_local(it.0)));
            let pointers =
                pointers.map(|(id, regs)| (regs.first, self.module.has_decoration(*id, Decoration::Aliased)));
            self.emit(Instr::Watch(pointers.collect()));
        } else if aliased.is_some() {
            self.emit(Instr::Suspect("the function may reach one variable by two names that are not both Aliased"));
        }
        self.emit(Instr::Call { target: callee.start, nest });
        if aliased.is_some_and(is_local) {
            self.emit(Instr::Unwatch);
        }
        let to = self.result()?.regs;
        ensure(to.len == callee.result.len, "the call has the wrong type")?;
        self.copy(to.first, callee.result);
        Ok(())
    }

    /// Notes an access through a variable or a parameter, or through a pointer that may lead anywhere.
    pub fn touch(&mut self, root: Id, writes: bool) {
        *self.frame.callee.touched.entry(root).or_default() |= writes;
    }

    /// The storage class of a variable that the callee may reach by two names. `passed` has each variable that the call
    /// passes and the callee uses, its parameter, and whether that is written.
    fn aliased_class(&self, passed: &[(Id, Id, bool)], touched: &FxHashMap<Id, bool>) -> Option<StorageClass> {
        let module = self.module;
        let clash = |a: (Id, bool), b: (Id, bool)| {
            (a.1 || b.1) && ![a.0, b.0].iter().all(|id| module.has_decoration(*id, Decoration::Aliased))
        };
        passed.iter().enumerate().find_map(|(index, &(variable, parameter, writes))| {
            let twins = passed[..index].iter().filter(|other| other.0 == variable).map(|other| (other.1, other.2));
            let by_name = touched.get(&variable).map(|writes| (variable, *writes));
            let class = module.pointer(variable)?.0;
            let clashes = twins.chain(by_name).any(|other| clash((parameter, writes), other));
            (clashes && class != StorageClass::UniformConstant).then_some(class)
        })
    }

    pub fn return_value(&mut self, value: Id) -> Lowered {
        let to = self.frame.callee.result;
        let from = self.sized(value, to.len)?.regs;
        self.copy(to.first, from);
        self.emit(Instr::Return);
        Ok(())
    }

    /// The registers of a phi, which the first edge to its block allocates.
    pub fn phi_registers(&mut self, phi: Id) -> Lowered<Operand> {
        if let (Home::Nowhere, Some(ty)) = (self.homes.get(phi), self.module.type_of(phi)) {
            *self.homes.get_mut(phi) = Home::Registers(self.allocate(self.types.registers(ty)?)?.first);
        }
        self.value(phi)
    }
}
