//! Samples types and available values, at a cost that does not grow with the module.

use super::Fuzzer;
use crate::ir::{Id, Inst, Op, Type};

/// How many instructions one search for local values looks at.
const WINDOW: usize = 16;
/// How many globals or types one search looks at.
const TRIES: usize = 16;
/// How many parameters, and how many variables, it looks at besides.
const LOCALS: usize = 8;

type Candidates = [Id; 2 * WINDOW + 2 * LOCALS];

impl Fuzzer<'_> {
    /// A declared type that `wanted` accepts.
    pub(crate) fn pick_type(&self, mut wanted: impl FnMut(Id) -> bool) -> Option<Id> {
        self.random.find(&self.index.types, 2 * TRIES, |ty| self.module().is_type(ty) && wanted(ty))
    }

    /// A constant, global variable or global OpUndef that `wanted` accepts.
    pub(crate) fn pick_global(&self, wanted: impl FnMut(Id) -> bool) -> Option<Id> {
        self.random.find(&self.index.globals, TRIES, wanted)
    }

    /// A value that is available before `at` and that `wanted` accepts. It is not void.
    pub(crate) fn pick_value(&self, at: Inst, wanted: impl FnMut(Id) -> bool) -> Option<Id> {
        let module = self.module();
        let has_value = |ty| module.def_op(ty) != Some(Op::TypeVoid);
        self.pick_local_or(&self.index.globals, at, has_value, wanted)
    }

    /// The same among the values of type `ty`.
    pub(crate) fn pick_value_of_type(&self, at: Inst, ty: Id, wanted: impl FnMut(Id) -> bool) -> Option<Id> {
        let globals = self.index.globals_by_type.get(&ty).map_or(&[][..], Vec::as_slice);
        self.pick_local_or(globals, at, |other| other == ty, wanted)
    }

    /// The same among pointers.
    pub(crate) fn pick_pointer(&self, at: Inst, wanted: impl FnMut(Id) -> bool) -> Option<Id> {
        let is_pointer = |ty| matches!(self.module().ty(ty), Type::Pointer { .. });
        self.pick_local_or(&self.index.global_variables, at, is_pointer, wanted)
    }

    fn pick_local_or(
        &self,
        globals: &[Id],
        at: Inst,
        has_type: impl Fn(Id) -> bool,
        mut wanted: impl FnMut(Id) -> bool,
    ) -> Option<Id> {
        let module = self.module();
        let mut usable =
            |id| module.type_of(id).is_some_and(&has_type) && module.is_available_before(id, at) && wanted(id);
        let globals_first = self.random.percent(25);
        let first = globals_first.then(|| self.random.find(globals, TRIES, &mut usable)).flatten();
        first
            .or_else(|| self.random.find(self.nearby(at, &mut [Id::NONE; _]), usize::MAX, &mut usable))
            .or_else(|| self.random.find(if globals_first { &[] } else { globals }, TRIES, &mut usable))
    }

    /// Candidates that may well be unusable: ids that are defined or used on the way to `at`, mostly just before it,
    /// and some of its function's parameters and variables.
    fn nearby<'a>(&self, at: Inst, found: &'a mut Candidates) -> &'a [Id] {
        let module = self.module();
        let Some(block) = module.block_of(at) else { return &[] };
        let end_of_dominator = |block| module.idom(block).map(|idom| module.terminator(idom));
        let earlier = |inst| module.prev(inst).or_else(|| end_of_dominator(module.block_of(inst)?));
        let far = self.random.percent(20).then(|| module.dominators(block).take(2 + self.random.below(8)).last());
        let start = far.flatten().filter(|&far| far != block).map_or(at, |far| module.terminator(far));
        let mut count = 0;
        let mut add = |id| (found[count], count) = (id, count + 1);
        let mut next = Some(start);
        for _ in 0..WINDOW {
            let Some(inst) = next else { break };
            next = earlier(inst);
            // Operands lead to values that are defined further back than the window reaches.
            let (result, second) = (module.result(inst), module.operand(inst, 1));
            add(if result.is_some() { result } else { second });
            add(module.operand(inst, 0));
        }
        let func = module.block_func(block);
        module.parameters(func).take(LOCALS).for_each(|inst| add(module.result(inst)));
        if let Some(entry) = module.entry_block(func) {
            let variables = module.body(entry).take(LOCALS).take_while(|&inst| module.op(inst) == Op::Variable);
            variables.for_each(|inst| add(module.result(inst)));
        }
        &found[..count]
    }
}
