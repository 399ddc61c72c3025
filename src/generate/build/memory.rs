//! Variables and buffers: runs of stores, loads and copies through pointers that may or may not meet.

use spirv::{MemoryAccess, Op, StorageClass};

use super::expressions::Wish;
use super::state::{Builder, Root};
use crate::generate::buffers::Role;
use crate::generate::cells::{Lanes, ROWS};
use crate::generate::code::{Action, Memory, Node, Origin, Value, Values, Variable};
use crate::generate::features::Feature;
use crate::generate::numbers::Domain;
use crate::generate::types::{Basic, Ty};

/// Well within the 16 KiB that Vulkan promises.
const UNIFORM_BYTES: u32 = 8192;

impl Builder<'_> {
    pub(super) fn root_type(&self, root: Root) -> Ty {
        match root {
            Root::Pointer(pointer) => self.machine.ty(pointer),
            Root::Slot(role, slot) => self.buffers[role as usize].slots[slot].member.ty,
        }
    }

    pub(super) fn pointer_into(&mut self, root: Root, indices: &[Value]) -> Value {
        let op = if self.uses(Feature::Hints, 10) { Op::InBoundsAccessChain } else { Op::AccessChain };
        let (mut operands, action) = match root {
            Root::Pointer(pointer) if indices.is_empty() => return pointer,
            Root::Pointer(pointer) => (Values::from_slice(&[pointer]), Action::Compute),
            Root::Slot(role, slot) => {
                let buffer = &self.buffers[role as usize];
                let mut operands =
                    Values::from_slice(&[buffer.alias.filter(|_| self.random.coin()).unwrap_or(buffer.variable)]);
                let (column, ty) = (buffer.slots[slot].column, buffer.slots[slot].member.ty);
                if role.has_rows() {
                    operands.extend([self.index(0), self.row.expect("each function starts by finding its row")]);
                }
                operands.push(self.index(slot as u32));
                let skipped = operands.len() - 1;
                (operands, Action::Own { column, ty, skipped })
            }
        };
        operands.extend_from_slice(indices);
        self.machine.emit_chain(Node::new(op, &operands).with_action(action))
    }

    pub(super) fn load(&mut self, pointer: Value) -> Value {
        let node = self.with_access_hint(Node::new(Op::Load, &[pointer]));
        self.machine.emit(node, self.machine.ty(pointer))
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value) {
        let node = self.with_access_hint(Node::new(Op::Store, &[pointer, value]));
        self.machine.perform(node);
    }

    fn with_access_hint(&self, node: Node) -> Node {
        if self.uses(Feature::Hints, 1) { node.with_literals(&[MemoryAccess::VOLATILE.bits()]) } else { node }
    }

    /// An index for something of that length: often the last one, or next to it.
    pub(super) fn dynamic_index(&mut self, length: u32) -> Value {
        let domain = Domain::Below(length);
        let index = match self.theme.index {
            Some(index) if self.random.percent(45) => index,
            Some(index) if self.random.percent(25) => {
                let ty = self.machine.basic(index);
                let (op, constant) =
                    self.pick(&[(Op::IAdd, 1), (Op::BitwiseXor, 1), (Op::ISub, u64::from(length) - 1)]);
                let constant = self.machine.constant(ty, constant);
                self.machine.op(op, ty, &if op == Op::ISub { [constant, index] } else { [index, constant] })
            }
            _ => {
                let is_constant = std::mem::take(&mut self.theme.is_constant);
                let index =
                    self.expression(Wish::new(self.amount_type(), self.random.percent(15).into()).within(domain));
                self.theme.is_constant = is_constant;
                index
            }
        };
        // A constant out of range is best avoided even where it never runs.
        let is_safe = !self.machine.code.is_constant(index) || self.machine.bits_at(index, 0, 0) < length.into();
        let index = if is_safe && self.lies_in(index, domain) { index } else { self.machine.below(index, length) };
        self.scope.push(index);
        *self.theme.index.insert(index)
    }

    /// A new variable of a function, or a private one that only this function names. It has been written.
    pub(super) fn local_variable(&mut self, ty: Ty, class: StorageClass) -> Value {
        let initializer = self.random.percent(30).then(|| self.any_constant(ty));
        let variable = self.machine.variable(ty, class, Variable { initializer, ..Variable::default() });
        if initializer.is_none() {
            self.fill(variable);
        }
        self.scope.push(variable);
        variable
    }

    /// Writes all that the pointer leads to, at once or part by part.
    pub(super) fn fill(&mut self, pointer: Value) {
        let ty = self.machine.ty(pointer);
        let parts = self.machine.code.types.parts(ty);
        if parts == 0 || self.random.percent(75) {
            let value = self.value(ty, 0);
            return self.store(pointer, value);
        }
        for part in 0..parts {
            let index = self.index(part);
            let pointer = self.pointer_into(Root::Pointer(pointer), &[index]);
            self.fill(pointer);
        }
    }

    pub(super) fn variable_type(&mut self) -> Ty {
        if self.random.percent(35) { self.basic_type().into() } else { self.composite_type() }
    }

    /// New memory of a kind that the features allow.
    fn declare(&mut self) -> Option<Root> {
        let kinds = [
            (Feature::Variables, 10),
            (Feature::Private, 6),
            (Feature::Workgroup, 5),
            (Feature::BufferMemory, 10),
            (Feature::Uniforms, 2),
            (Feature::Layouts, 2),
        ];
        let kind = kinds[self.random.weighted(kinds.iter().map(|kind| usize::from(self.has(kind.0)) * kind.1))?].0;
        let ty = self.variable_type();
        let root = match kind {
            Feature::Variables => return Some(Root::Pointer(self.local_variable(ty, StorageClass::Function))),
            Feature::Workgroup => return self.shared_variable(ty).map(Root::Pointer),
            Feature::Private if self.random.percent(30) => {
                return Some(Root::Pointer(self.local_variable(ty, StorageClass::Private)));
            }
            Feature::Private => {
                let variable = Variable { initializer: Some(self.any_constant(ty)), ..Variable::default() };
                Root::Pointer(self.machine.variable(ty, StorageClass::Private, variable))
            }
            Feature::BufferMemory => self.slot(Role::Scratch, ty)?,
            Feature::Uniforms => self.slot(Role::Uniforms, ty)?,
            _ => self.slot(Role::Inputs, ty)?,
        };
        self.global_roots.push(root);
        Some(root)
    }

    /// A new member of a buffer, with drawn contents.
    pub(super) fn slot(&mut self, role: Role, ty: Ty) -> Option<Root> {
        let is_refused = |leaf: Basic| !self.swarm.can_store(leaf) || role == Role::Uniforms && leaf.width < 32;
        let is_full = role == Role::Uniforms && self.buffers[role as usize].end > UNIFORM_BYTES;
        if is_full || self.machine.code.types.any_leaf(ty, is_refused) {
            return None;
        }
        let mut contents: Vec<Lanes> = Vec::new();
        self.machine.code.types.for_each_leaf(ty, &mut |leaf| {
            contents.push(match role.has_rows() {
                true => self.numbers.lanes(leaf, Domain::Any),
                false => [self.numbers.draw(leaf, Domain::Any); ROWS],
            });
        });
        Some(Root::Slot(role, self.buffers[role as usize].add(&mut self.machine, ty, contents)))
    }

    fn is_available(&self, root: Root) -> bool {
        self.global_roots.contains(&root) || matches!(root, Root::Pointer(pointer) if self.scope.contains(&pointer))
    }

    pub(super) fn is_writable(&self, root: Root) -> bool {
        match root {
            Root::Pointer(pointer) => self.machine.pointer_info(pointer).memory != Memory::ReadOnlyBuffer,
            Root::Slot(role, _) => role.is_writable(),
        }
    }

    fn existing_root(&self, test: impl Fn(Root) -> bool) -> Option<Root> {
        let pointers = self.scope.iter().filter(|&&value| self.data_type(value).is_none());
        let roots =
            pointers.map(|&pointer| Root::Pointer(pointer)).chain(self.global_roots.iter().rev().take(8).copied());
        self.random.pick_from(roots.filter(|&root| test(root)))
    }

    /// Mostly the memory that was used last, so that accesses to it lie on both sides of branches and calls.
    pub(super) fn root(&mut self) -> Option<Root> {
        let odds = if self.nest.depth > 0 { 75 } else { 30 };
        let focus = self.focus.filter(|&root| self.is_available(root) && self.random.percent(odds));
        let old = focus.or_else(|| self.existing_root(|_| true).filter(|_| self.random.percent(odds)));
        self.focus = old.or_else(|| self.declare());
        self.focus
    }

    /// A pointer to the memory or to a part of it.
    pub(super) fn pointer(&mut self, root: Root) -> Value {
        let mut ty = self.root_type(root);
        let path = if self.random.percent(85) { self.path(ty) } else { Default::default() };
        let (mut root, mut indices) = (root, Values::new());
        for part in path {
            if !indices.is_empty() && self.random.percent(20) {
                root = Root::Pointer(self.pointer_into(root, &std::mem::take(&mut indices)));
            }
            let types = &self.machine.code.types;
            let (length, is_struct) = (types.parts(ty), types.is_struct(ty));
            ty = types.part(ty, part).0;
            indices.push(match !is_struct && self.uses(Feature::DynamicIndices, 45) {
                true => self.dynamic_index(length),
                false => self.index(part),
            });
        }
        self.pointer_into(root, &indices)
    }

    /// Now and then a choice between the pointer and another like it.
    fn chosen(&mut self, pointer: Value, earlier: &[Value]) -> Value {
        let info = self.machine.pointer_info(pointer);
        let is_alike = |other: Value| self.machine.ty(other) == self.machine.ty(pointer) && other != pointer;
        let has_matrix = self.machine.code.types.any_leaf(self.machine.ty(pointer), Basic::is_float);
        // A variable pointer must stay in one buffer variable, and out of matrices.
        let may_vary = info.memory == Memory::WritableBuffer && !self.has(Feature::Aliasing) && !has_matrix;
        match self.random.find(earlier, earlier.len(), is_alike) {
            Some(other) if may_vary && self.uses(Feature::VariablePointers, 60) => {
                let condition = self.expression(Wish::new(Basic::BOOL, 1));
                self.machine.emit_pointer_select(condition, [pointer, other])
            }
            _ => pointer,
        }
    }

    /// A few accesses to one variable.
    pub(super) fn memory_statement(&mut self) {
        let Some(root) = self.root() else { return self.arithmetic_statement() };
        let mut pointers = Values::new();
        let count = if self.nest.depth > 0 { self.random.range(1..=3) } else { self.random.range(2..=5) };
        let mut loaded = Values::new();
        for step in 1..=count {
            let earlier = self.random.pick(&pointers).filter(|_| self.random.percent(40));
            let pointer = earlier.unwrap_or_else(|| self.pointer(root));
            let pointer = self.chosen(pointer, &pointers);
            pointers.push(pointer);
            let load_odds = if step == count && count > 1 { 80 } else { 25 };
            if !self.is_writable(root) || self.random.percent(load_odds) {
                loaded.push(self.load(pointer));
            } else {
                self.write(pointer, &loaded);
            }
        }
        // They are used only now, after the stores that followed them.
        for value in loaded {
            self.observe_loaded(value);
            if self.is_full() {
                break;
            }
        }
    }

    fn observe_loaded(&mut self, mut value: Value) {
        self.remember(value);
        let ty = self.machine.ty(value);
        if self.machine.code.types.is_laid_out(ty) && self.uses(Feature::CopyLogical, 70) {
            let plain = self.machine.code.types.plain(ty);
            value = self.machine.op(Op::CopyLogical, plain, &[value]);
        }
        self.observe(value);
    }

    /// Reads the memory that was used last, to see what the code since then has left there.
    pub(super) fn inspect_focus(&mut self) {
        if let Some(root) =
            self.focus.filter(|&root| self.is_available(root) && self.is_writable(root) && !self.is_full())
        {
            let pointer = self.pointer(root);
            let value = self.load(pointer);
            self.observe_loaded(value);
        }
    }

    pub(super) fn write(&mut self, pointer: Value, loaded: &[Value]) {
        let ty = self.machine.ty(pointer);
        if self.uses(Feature::Atomics, 50) && self.atomic(pointer)
            || self.uses(Feature::CopyMemory, 25) && self.copy_to(pointer)
        {
            return;
        }
        let earlier = self.random.find(loaded, loaded.len(), |value| self.machine.ty(value) == ty);
        let value = match (self.random.below(10), earlier, ty) {
            (0..3, Some(earlier), _) => earlier,
            (3..6, _, Ty::Basic(_)) => {
                let old = self.load(pointer);
                self.derived(old)
            }
            (3..6, _, Ty::Aggregate(_))
                if self.machine.code.types.is_laid_out(ty) && self.has(Feature::CopyLogical) =>
            {
                let plain = self.machine.code.types.plain(ty);
                let value = self.value(plain, 0);
                self.machine.op(Op::CopyLogical, ty, &[value])
            }
            _ => self.value(ty, self.random.percent(15).into()),
        };
        self.store(pointer, value);
    }

    /// Copies from some memory of the same type, if there is any.
    fn copy_to(&mut self, target: Value) -> bool {
        let (ty, types) = (self.machine.ty(target), &self.machine.code.types);
        // A float that is zero must not reach the result.
        if self.machine.pointer_info(target).memory == Memory::WritableBuffer && types.any_leaf(ty, Basic::is_float) {
            return false;
        }
        let is_source = |root| root != Root::Pointer(target) && self.root_type(root) == ty;
        let source = match self.existing_root(is_source) {
            Some(root) => self.pointer_into(root, &[]),
            None if self.has(Feature::Variables) && !types.is_laid_out(ty) => {
                self.local_variable(ty, StorageClass::Function)
            }
            None => return false,
        };
        self.machine.perform(Node::new(Op::CopyMemory, &[target, source]));
        // The copy must not see a later change to its source.
        if self.machine.pointer_info(source).memory == Memory::Variable && self.random.coin() {
            let pointer = self.pointer(Root::Pointer(source));
            self.fill(pointer);
        }
        true
    }

    /// Whether it is a variable or a parameter that a function may be given.
    pub(super) fn is_passable(&self, pointer: Value) -> bool {
        matches!(self.machine.code[pointer].origin, Origin::Variable(_) | Origin::Parameter { .. })
            && self.machine.code[pointer].pointer.is_some()
    }
}
