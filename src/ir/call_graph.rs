//! Who calls whom, and how large the module is once every call is inlined.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Func, Inst, Module, Op, Section, reverse_postorder};

pub(crate) type Funcs = SmallVec<[Func; 16]>;

/// Keeps sums of copies far from overflow.
const MAX_COPIES: u64 = 1 << 40;

impl Module {
    /// The calls of `func`, newest first.
    pub(crate) fn calls_to(&self, func: Func) -> impl Iterator<Item = Inst> + Clone {
        let uses = self.uses(self.func_id(func));
        uses.filter(|found| found.operand == Some(0) && self.op(found.inst) == Op::FunctionCall).map(|found| found.inst)
    }

    /// The function of each call in `func`; one that is called twice comes twice.
    pub(crate) fn callees(&self, func: Func) -> impl Iterator<Item = Func> + Clone {
        self.notable(func).iter().filter_map(|&inst| self.callee(inst))
    }

    /// The function that `inst` calls, if it is a call.
    pub(crate) fn callee(&self, inst: Inst) -> Option<Func> {
        if self.op(inst) == Op::FunctionCall { self.func(self.operand(inst, 0)) } else { None }
    }

    /// `func` and every function that it may call, directly or not. Callers come before their callees.
    pub(crate) fn call_tree(&self, func: Func) -> Funcs {
        reverse_postorder([func], |func| self.callees(func))
    }

    /// `func` and every function that may call it, directly or not. Callees come before their callers.
    pub(crate) fn callers_tree(&self, func: Func) -> Funcs {
        reverse_postorder([func], |func| self.calls_to(func).filter_map(|call| self.func_of(call)))
    }

    /// How often the code of `func` stands in the module once every function has had its calls inlined: once for
    /// itself, and once for each chain of calls that leads to it.
    pub(crate) fn copies(&self, func: Func) -> u64 {
        self.funcs[func.index()].copies
    }

    /// The size of all function bodies together, once each has had its calls inlined.
    pub(crate) fn inlined_size(&self) -> u64 {
        self.inlined_size.try_into().unwrap_or(u64::MAX)
    }

    /// The size of `func` once its calls are inlined.
    pub(crate) fn inlined_func_size(&self, func: Func) -> u64 {
        if self.callees(func).next().is_none() {
            return self.func_size(func).into();
        }
        let mut sizes = FxHashMap::<Func, u64>::default();
        for func in self.call_tree(func).into_iter().rev() {
            let callees = self.callees(func).filter_map(|callee| sizes.get(&callee).copied());
            sizes.insert(func, callees.fold(self.func_size(func).into(), u64::saturating_add));
        }
        sizes[&func]
    }

    /// Which of the first 64 entry points have `func` in their call tree, a bit for each.
    pub(crate) fn reached_by(&self, func: Func) -> u64 {
        self.funcs[func.index()].reached_by
    }

    /// Brings the copies and the entry points up to date below functions that gained or lost a call.
    pub(super) fn recount_copies(&mut self, called: Funcs) {
        for func in reverse_postorder(called, |func| self.callees(func)) {
            let callers = self.calls_to(func).filter_map(|call| self.func_of(call));
            let id = self.func_id(func);
            let entries = self.section(Section::EntryPoints).filter(|&inst| self.op(inst) == Op::EntryPoint).zip(0..64);
            let own = entries.fold(0, |bits, (entry, number)| bits | u64::from(self.operand(entry, 1) == id) << number);
            let reached_by = callers.clone().fold(own, |bits, caller| bits | self.reached_by(caller));
            let copies = callers.fold(1, |sum: u64, caller| (sum + self.copies(caller)).min(MAX_COPIES));
            let data = &mut self.funcs[func.index()];
            self.inlined_size += (i128::from(copies) - i128::from(data.copies)) * i128::from(data.size);
            (data.copies, data.reached_by) = (copies, reached_by);
        }
    }
}
