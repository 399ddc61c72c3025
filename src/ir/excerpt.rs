//! Trying out a function beside a module, at the cost of the function alone.

use rustc_hash::FxHashSet;

use super::{BlockPos, Editor, Func, Id, Inst, MAX_BOUND, Module, Op, Pos, ReadError, Section};

impl Module {
    /// A small module that ends in the instructions `function`, from OpFunction to OpFunctionEnd.
    ///
    /// It has this module's version, capabilities, extensions and imports, and under the same ids those of `named`
    /// that are globals or functions here, with all that they need in turn. Functions come without their bodies, and
    /// nothing is decorated.
    pub(crate) fn excerpt(&self, named: impl IntoIterator<Item = Id>, function: &[u32]) -> Result<Module, ReadError> {
        let (mut globals, mut funcs, mut seen) = (Vec::with_capacity(64), Vec::new(), FxHashSet::default());
        seen.reserve(100);
        let mut pending: Vec<Id> = named.into_iter().collect();
        while let Some(id) = pending.pop() {
            let Some(inst) = self.def(id).filter(|_| seen.insert(id)) else { continue };
            match self.func(id) {
                Some(func) => funcs.push(func),
                None if self.is_global(inst) && !self.is_non_semantic(inst) => globals.push(inst),
                None => continue,
            }
            pending.extend(self.id_operands(inst).map(|(_, id)| id).chain([self.result_type(inst)]));
        }
        globals.sort_unstable_by_key(|&inst| self.inst_order(inst));

        let mut words = Vec::with_capacity(function.len() + 8 * globals.len() + 64);
        words.extend(self.header);
        words[3] = MAX_BOUND;
        let preamble = [Section::Capabilities, Section::Extensions, Section::Imports];
        for inst in preamble.into_iter().flat_map(|section| self.section(section)).chain(globals) {
            self.write_inst(inst, &mut words);
        }
        for func in funcs {
            let signature = std::iter::once(self.func_inst(func)).chain(self.parameters(func));
            signature.for_each(|inst| self.write_inst(inst, &mut words));
            words.push(1 << 16 | Op::FunctionEnd as u32);
        }
        words.extend_from_slice(function);
        Module::from_words(&words, self.bound().saturating_add(function.len() as u32))
    }
}

impl Editor<'_> {
    /// Adds to an excerpt of `source` the scalar constant or shallow type `id`, unless it has it.
    pub(crate) fn quote(&mut self, source: &Module, id: Id) {
        let Some(inst) = source.def(id).filter(|_| self.def(id).is_none()) else { return };
        for needed in source.id_operands(inst).map(|(_, id)| id).chain([source.result_type(inst)]) {
            self.quote(source, needed);
        }
        self.declare(source.op(inst), source.result_type(inst), id, source.operands(inst).iter().copied());
    }

    /// Adds `func` of an [`excerpt`](Module::excerpt) of this module, last and under the same ids.
    pub(crate) fn adopt(&mut self, excerpt: &Module, func: Func) -> Func {
        let copy = |editor: &mut Editor, at: Pos, inst: Inst| {
            let (opcode, classes) = (excerpt.insts[inst.index()].opcode(), excerpt.classes(inst));
            let made =
                editor.create(opcode, excerpt.result_type(inst), excerpt.result(inst), excerpt.operands(inst), classes);
            editor.link(made, at);
        };
        let header = excerpt.func_inst(func);
        let (control, ty) = (excerpt.operand(header, 0).0, excerpt.operand(header, 1));
        let added = self.add_function(excerpt.func_id(func), excerpt.return_type(func), control, ty);
        excerpt.parameters(func).for_each(|inst| copy(self, Pos::LastParameter(added), inst));
        for block in excerpt.blocks(func) {
            let new = self.add_block(BlockPos::Last(added), excerpt.label(block));
            excerpt.body(block).for_each(|inst| copy(self, Pos::End(new), inst));
        }
        self.upset.push(added);
        added
    }
}
