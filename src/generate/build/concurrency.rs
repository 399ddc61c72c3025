//! Atomics, workgroup memory and barriers, used so that no order of the invocations changes the result.

use spirv::{BuiltIn, MemorySemantics, Op, Scope, StorageClass};

use super::expressions::Wish;
use super::state::{Builder, Shared};
use crate::generate::buffers::Role;
use crate::generate::code::{Action, Memory, Node, Origin, Pointer, Value, Values, Variable};
use crate::generate::features::Feature;
use crate::generate::types::{Aggregate, Basic, Class, Ty};

/// What Vulkan promises a workgroup.
const SHARED_BYTES: u32 = 16384;
/// More than any leaf takes with its padding.
const LEAF_BYTES: u32 = 32;

/// Within one of these sets, the order of operations on a word does not matter.
const COMMUTING: [&[Op]; 8] = [
    &[Op::AtomicIAdd, Op::AtomicISub, Op::AtomicIIncrement, Op::AtomicIDecrement],
    &[Op::AtomicAnd],
    &[Op::AtomicOr],
    &[Op::AtomicXor],
    &[Op::AtomicSMin],
    &[Op::AtomicSMax],
    &[Op::AtomicUMin],
    &[Op::AtomicUMax],
];

impl Builder<'_> {
    /// Declares a workgroup array, writes the invocation's own element, and returns a pointer to that.
    pub(super) fn shared_variable(&mut self, ty: Ty) -> Option<Value> {
        let size = self.swarm.workgroup_size;
        let bytes = self.machine.code.types.leaves(ty) as u32 * size * LEAF_BYTES;
        if !self.nest.is_uniform || self.nest.depth > 0 || self.shared_bytes + bytes > SHARED_BYTES {
            return None;
        }
        self.shared_bytes += bytes;
        let array = self.machine.code.types.intern(Aggregate::Array { element: ty, length: Some(size), stride: None });
        let pointer = Pointer { class: StorageClass::Workgroup, memory: Memory::Variable, column: None };
        let variable = self.machine.pointer(array, pointer, Origin::Variable(Variable::default()));
        let shared = Shared { variable, column: self.machine.columns_for(ty)[0] };
        self.shared.push(shared);
        let index = self.local_index();
        let own = self.element(shared, index);
        self.fill(own);
        self.scope.push(own);
        Some(own)
    }

    fn local_index(&mut self) -> Value {
        let size = self.swarm.workgroup_size as usize;
        let variable = self.built_in(BuiltIn::LocalInvocationIndex, Basic::UINT);
        self.opaque(Node::new(Op::Load, &[variable]), Basic::UINT, |row| (row % size) as u64)
    }

    fn element(&mut self, shared: Shared, index: Value) -> Value {
        let action = Action::Shared { column: shared.column, size: self.swarm.workgroup_size as usize };
        self.machine.emit_chain(Node::new(Op::AccessChain, &[shared.variable, index]).with_action(action))
    }

    fn barrier(&mut self) {
        let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        let operands =
            [Scope::Workgroup as u32, Scope::Workgroup as u32, semantics.bits()].map(|it| self.machine.uint(it));
        self.machine.perform(Node::new(Op::ControlBarrier, &operands).with_action(Action::Nothing));
    }

    /// Between two barriers, each invocation uses another's element, or all update the first.
    pub(super) fn exchange_statement(&mut self) {
        if self.shared.is_empty() || self.random.percent(20) {
            self.shared_variable(self.integer_scalar().into());
        }
        let Some(shared) = self.random.pick(&self.shared).filter(|_| self.nest.is_uniform) else { return };
        let (index, size) = (self.local_index(), self.swarm.workgroup_size);
        let distance = self.machine.uint(self.random.range(0..=size - 1).max(1) % size);
        let partner = self.machine.op(Op::BitwiseXor, Basic::UINT, &[index, distance]);
        let (own, other) = (self.element(shared, index), self.element(shared, partner));
        let mut loaded = Values::new();
        if self.random.coin() {
            self.fill(own);
        }
        self.barrier();
        if self.uses(Feature::Atomics, 50) && self.is_atomic_type(own) {
            let zero = self.machine.uint(0);
            let first = self.element(shared, zero);
            self.contend(first);
        } else {
            // No two invocations have the same partner.
            loaded.push(self.load(other));
            if self.random.coin() {
                self.fill(other);
            }
        }
        self.barrier();
        if self.random.coin() {
            self.fill(own);
        } else {
            loaded.push(self.load(own));
        }
        for value in loaded {
            self.remember(value);
            self.observe(value);
        }
    }

    /// Every invocation updates one new word of a buffer.
    pub(super) fn counter_statement(&mut self) {
        if let Some(root) = self.slot(Role::Counters, Basic::INT.with_class(self.sign()).into()) {
            let pointer = self.pointer_into(root, &[]);
            self.contend(pointer);
        }
    }

    /// What these operations return depends on their order, and is not used.
    fn contend(&mut self, pointer: Value) {
        let set = self.commuting_set(pointer);
        for _ in 0..self.random.range(1..=2) {
            self.atomic_update(self.pick(set), pointer);
        }
    }

    fn commuting_set(&self, pointer: Value) -> &'static [Op] {
        let set = self.random.below(COMMUTING.len() + 2).saturating_sub(2);
        let is_unsigned = self.machine.basic(pointer).class == Class::Unsigned;
        match set {
            4.. if !self.has(Feature::MixedSigns) => COMMUTING[4 + set % 2 + 2 * usize::from(is_unsigned)],
            _ => COMMUTING[set],
        }
    }

    fn is_atomic_type(&self, pointer: Value) -> bool {
        self.machine.ty(pointer).basic().is_some_and(|ty| ty.with_class(Class::Signed) == Basic::INT && ty.is_integer())
    }

    /// The pointer, a scope and relaxed semantics.
    fn atomic_operands(&mut self, pointer: Value) -> Values {
        let is_shared = self.machine.pointer_info(pointer).class == StorageClass::Workgroup;
        let scope = if is_shared { Scope::Workgroup } else { Scope::Device };
        Values::from_slice(&[pointer, self.machine.uint(scope as u32), self.machine.uint(0)])
    }

    fn atomic_update(&mut self, op: Op, pointer: Value) -> Value {
        let (ty, mut operands) = (self.machine.basic(pointer), self.atomic_operands(pointer));
        if !matches!(op, Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicLoad) {
            operands.push(self.value(ty.into(), 0));
        }
        if op == Op::AtomicCompareExchange {
            operands.insert(2, operands[2]);
            let comparator = if self.random.coin() { self.load(pointer) } else { self.expression(Wish::new(ty, 0)) };
            operands.push(comparator);
        }
        self.machine.op(op, ty, &operands)
    }

    /// An atomic operation on a word that only this invocation uses, if the pointer leads to one that can have it.
    pub(super) fn atomic(&mut self, pointer: Value) -> bool {
        let Pointer { class, memory, .. } = self.machine.pointer_info(pointer);
        if !self.is_atomic_type(pointer) || class != StorageClass::Workgroup && memory != Memory::WritableBuffer {
            return false;
        }
        if self.random.percent(10) {
            let mut operands = self.atomic_operands(pointer);
            operands.push(self.value(self.machine.ty(pointer), 0));
            self.machine.perform(Node::new(Op::AtomicStore, &operands));
            return true;
        }
        let others: &[Op] = &[Op::AtomicLoad, Op::AtomicExchange, Op::AtomicCompareExchange, Op::AtomicCompareExchange];
        let op = self.pick(if self.random.percent(35) { others } else { self.commuting_set(pointer) });
        let old = self.atomic_update(op, pointer);
        if self.random.percent(75) {
            self.remember(old);
            self.observe(old);
        }
        true
    }
}
