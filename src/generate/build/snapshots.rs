//! Copies of a whole variable that are read later. An optimiser would rather read the source, which may have changed.

use spirv::{Op, StorageClass};

use super::state::{Builder, Root};
use crate::generate::buffers::Role;
use crate::generate::code::{Value, Values, Variable};
use crate::generate::features::Feature;
use crate::generate::types::Aggregate;

impl Builder<'_> {
    pub(super) fn snapshot_statement(&mut self) {
        let constant_array = self.uses(Feature::Arrays, 35).then(|| self.input_array()).flatten();
        let Some(root) = constant_array.or_else(|| self.root()) else { return self.arithmetic_statement() };
        let source = if self.random.percent(70) { self.pointer_into(root, &[]) } else { self.pointer(root) };
        let loaded = self.load(source);
        let value = self.without_layout(loaded);
        let copy = self.machine.variable(self.machine.ty(value), StorageClass::Function, Variable::default());
        self.store(copy, value);
        self.scope.push(copy);
        if self.is_writable(root) && self.random.percent(40) {
            let pointer = self.pointer(root);
            self.write(pointer, &[]);
        }
        self.focus = Some(Root::Pointer(copy));
        self.inspect_focus();
    }

    /// Nothing writes it, so here the optimiser may do as it would like.
    fn input_array(&mut self) -> Option<Root> {
        let (element, length) = (self.basic_type().into(), Some(self.pick(&[2, 3, 4])));
        let ty = self.machine.code.types.intern(Aggregate::Array { element, length, stride: None });
        self.slot(Role::Inputs, ty)
    }

    /// The same value in a type that a function's variable may have, as front ends make it.
    fn without_layout(&mut self, value: Value) -> Value {
        let ty = self.machine.ty(value);
        let (plain, count) = (self.machine.code.types.plain(ty), self.machine.code.types.parts(ty));
        if plain == ty && (count == 0 || self.random.percent(85)) {
            return value;
        } else if plain != ty && self.uses(Feature::CopyLogical, 50) {
            return self.machine.op(Op::CopyLogical, plain, &[value]);
        }
        let mut parts = Values::new();
        for index in 0..count {
            let part = self.extract(value, &[index]);
            parts.push(self.without_layout(part));
        }
        self.machine.op(Op::CompositeConstruct, plain, &parts)
    }
}
