//! Functions. One is built at its first call, and may be called again with other arguments.

use std::mem;

use spirv::{FunctionControl, Op, StorageClass};

use super::state::{Builder, Callee, Nest, Root};
use crate::generate::code::{Action, Exit, Function, Node, Origin, Pointer, Value, Values};
use crate::generate::features::Feature;
use crate::generate::types::Ty;

/// A function is not called again where that would run more instructions.
const MAX_CALL_COST: u32 = 1000;
const MAX_CALL_DEPTH: u32 = 2;

impl Builder<'_> {
    pub(super) fn call_statement(&mut self) {
        let is_cheap = |callee: Callee| callee.cost * self.nest.repeats <= MAX_CALL_COST;
        let known = self.random.find(&self.callees, 2, is_cheap).filter(|_| self.random.percent(45));
        let (arguments, result) = match known {
            Some(callee) => self.call_again(callee),
            None if self.nest.call_depth < MAX_CALL_DEPTH => self.call_new(),
            None => return,
        };
        if let Some(result) = result {
            self.remember(result);
            self.observe(result);
        }
        let pointers: Values = arguments.into_iter().filter(|&argument| self.data_type(argument).is_none()).collect();
        if pointers.is_empty() && self.random.coin() {
            self.inspect_focus();
        }
        for pointer in pointers {
            self.focus = Some(Root::Pointer(pointer));
            self.inspect_focus();
        }
    }

    fn call_again(&mut self, callee: Callee) -> (Values, Option<Value>) {
        let mut arguments = Values::new();
        for parameter in self.machine.code[callee.function].parameters.clone() {
            let (ty, is_aliased) = (self.machine.ty(parameter), self.is_aliased(parameter));
            arguments.push(match self.machine.code[parameter].pointer {
                Some(pointer) => self.pointer_argument(ty, pointer.class, &arguments, is_aliased),
                None => self.value(ty, 0),
            });
        }
        self.cost += callee.cost * self.nest.repeats;
        let mut call = Node::new(Op::FunctionCall, &arguments).with_action(Action::Call(callee.function));
        let result = self.machine.code[callee.function].result;
        call.result = result.map(|result| self.machine.fresh(self.machine.ty(result), Origin::Instruction));
        let result = call.result;
        self.machine.perform(call);
        (arguments, result)
    }

    fn is_aliased(&self, value: Value) -> bool {
        matches!(self.machine.code[value].origin, Origin::Parameter { is_aliased: true })
    }

    /// Unless the parameters are declared to alias, it shares no memory with the `earlier` arguments. No callee can name
    /// a private variable that is in scope here.
    fn pointer_argument(&mut self, ty: Ty, class: StorageClass, earlier: &[Value], may_alias: bool) -> Value {
        let is_apart = |value, other| value != other && !(self.is_aliased(value) && self.is_aliased(other));
        let fits = |value: Value| {
            self.is_passable(value)
                && (self.machine.ty(value), self.machine.pointer_info(value).class) == (ty, class)
                && (may_alias || earlier.iter().all(|&other| is_apart(value, other)))
        };
        let again = self.random.find(earlier, earlier.len(), fits).filter(|_| self.random.percent(70));
        let old = again.or_else(|| self.random.find(&self.scope, self.scope.len(), fits));
        old.unwrap_or_else(|| self.local_variable(ty, class))
    }

    fn call_new(&mut self) -> (Values, Option<Value>) {
        let is_aliased = self.uses(Feature::Aliasing, 50);
        let (mut arguments, mut parameters) = (Values::new(), Values::new());
        let mut pointee = None;
        for _ in 0..self.pick(&[0, 1, 2, 2, 2, 3, 3]) {
            if self.uses(Feature::PointerArguments, 55) {
                let (ty, class) = pointee.filter(|_| self.random.percent(75)).unwrap_or_else(|| self.pointee());
                pointee = Some((ty, class));
                let argument = self.pointer_argument(ty, class, &arguments, is_aliased);
                let pointer = Pointer { column: None, ..self.machine.pointer_info(argument) };
                parameters.push(self.machine.pointer(ty, pointer, Origin::Parameter { is_aliased }));
                arguments.push(argument);
            } else {
                let ty = self.parameter_type();
                arguments.push(self.value(ty, 0));
                parameters.push(self.machine.fresh(ty, Origin::Parameter { is_aliased: false }));
            }
        }
        let result_type = self.random.percent(75).then(|| self.parameter_type());
        let hints = [FunctionControl::INLINE, FunctionControl::DONT_INLINE];
        let function = Function {
            parameters: parameters.clone(),
            result: result_type.map(|ty| self.machine.fresh(ty, Origin::Instruction)),
            control: if self.uses(Feature::Hints, 25) { self.pick(&hints).bits() } else { 0 },
            ..Function::default()
        };
        let function = self.machine.code.add_function(function);

        let suspended = self.machine.begin_function(function, &arguments);
        let cost = self.cost;
        self.function_body(&parameters);
        self.callees.push(Callee { function, cost: (self.cost - cost) / self.nest.repeats });
        let call = Node::new(Op::FunctionCall, &arguments).with_action(Action::Call(function));
        (arguments, self.machine.end_function(suspended, call))
    }

    fn parameter_type(&mut self) -> Ty {
        if self.random.percent(15) { self.composite_type() } else { self.basic_type().into() }
    }

    /// Often that of the memory in use.
    fn pointee(&mut self) -> (Ty, StorageClass) {
        match self.focus {
            Some(Root::Pointer(focus))
                if self.scope.contains(&focus) && self.is_passable(focus) && self.random.coin() =>
            {
                (self.machine.ty(focus), self.machine.pointer_info(focus).class)
            }
            _ if self.uses(Feature::Private, 20) => (self.variable_type(), StorageClass::Private),
            _ => (self.variable_type(), StorageClass::Function),
        }
    }

    fn function_body(&mut self, parameters: &[Value]) {
        let caller = (self.block, self.row, self.focus, mem::take(&mut self.scope), mem::take(&mut self.theme));
        let nest = Nest {
            call_depth: self.nest.call_depth + 1,
            repeats: self.nest.repeats,
            may_close: self.has(Feature::EarlyReturns),
            ..Nest::default()
        };
        self.nested(nest, |this| {
            this.begin_function();
            parameters.iter().for_each(|&parameter| _ = this.remember(parameter));
            let pointers: Values = parameters.iter().copied().filter(|&it| this.data_type(it).is_none()).collect();
            // Accesses to one parameter come before and after those to the others.
            for &pointer in pointers.iter().chain(pointers.first().filter(|_| pointers.len() > 1)) {
                this.focus = Some(Root::Pointer(pointer));
                this.memory_statement();
            }
            this.statements(this.pick(&[0, 1, 1, 2, 3]));
            if this.is_open() {
                this.leave_function();
            }
        });
        (self.block, self.row, self.focus, self.scope, self.theme) = caller;
    }

    pub(super) fn leave_function(&mut self) {
        let result = self.machine.code[self.machine.function].result;
        let value = result.map(|result| self.value(self.machine.ty(result), self.random.range(0..=1)));
        self.end(None, Exit::Return(value));
    }
}
