//! Follows pointers, loads, stores and atomic operations.

use spirv::Op;

use super::state::Machine;
use crate::arithmetic::{Glsl, Operator, Value as Number, integer};
use crate::generate::cells::{self, Column, Lanes, ROWS, Rows};
use crate::generate::code::{Action, Columns, Memory, Node, Origin, Pointer, Value};
use crate::generate::types::Ty;

impl Machine<'_> {
    pub fn pointer_info(&self, pointer: Value) -> Pointer {
        self.code[pointer].pointer.expect("it is a pointer")
    }

    pub(super) fn addresses(&self, pointer: Value) -> Lanes {
        match self.pointer_info(pointer).column {
            Some(column) => std::array::from_fn(|row| cells::address(column, row)),
            None => *self.cells.bits(self.code[pointer].columns[0]),
        }
    }

    /// Adds an access chain.
    pub fn emit_chain(&mut self, mut node: Node) -> Value {
        let base = self.pointer_info(node.operands[0]);
        let (mut ty, indices) = self.chain_start(&node);
        let mut column = match node.action {
            Action::Own { column, .. } => Some(column),
            Action::Shared { .. } => None,
            _ => base.column,
        };
        for &index in indices {
            let known = if let Origin::Scalar(bits) = self.code[index].origin { Some(bits as u32) } else { None };
            let (part, before) = self.code.types.part(ty, known.unwrap_or(0));
            (ty, column) = (part, known.and(column).map(|column| column + before as Column));
        }
        if column.is_some() {
            node.action = Action::Nothing;
        }
        let result = *node.result.insert(self.pointer(ty, Pointer { column, ..base }, Origin::Instruction));
        self.perform(node);
        result
    }

    pub fn emit_pointer_select(&mut self, condition: Value, pointers: [Value; 2]) -> Value {
        let pointer = Pointer { column: None, ..self.pointer_info(pointers[0]) };
        let result = self.pointer(self.ty(pointers[0]), pointer, Origin::Instruction);
        self.perform(Node { result: Some(result), ..Node::new(Op::Select, &[condition, pointers[0], pointers[1]]) });
        result
    }

    /// The type that a chain's indices walk, and those indices.
    pub(super) fn chain_start<'n>(&self, node: &'n Node) -> (Ty, &'n [Value]) {
        let base = self.ty(node.operands[0]);
        match node.action {
            Action::Own { ty, skipped, .. } => (ty, &node.operands[1 + skipped..]),
            Action::Shared { .. } => (self.code.types.part(base, 0).0, &node.operands[2..]),
            _ => (base, &node.operands[1..]),
        }
    }

    pub(super) fn chain(&mut self, node: &Node) -> Rows {
        let lanes_of = |value: Value| self.cells.bits(self.code[value].columns[0]);
        let mut addresses: Lanes = match node.action {
            Action::Own { column, .. } => std::array::from_fn(|row| cells::address(column, row)),
            Action::Shared { column, size } => {
                let element = lanes_of(node.operands[1]);
                std::array::from_fn(|row| cells::address(column, row / size * size + element[row] as usize % size))
            }
            _ => self.addresses(node.operands[0]),
        };
        let (mut ty, indices) = self.chain_start(node);
        let mut failing = 0;
        for &index in indices {
            let (types, lanes) = (&self.code.types, lanes_of(index));
            if types.is_struct(ty) {
                let (member, before) = types.part(ty, lanes[0] as u32);
                addresses.iter_mut().for_each(|address| *address += (before * ROWS) as u64);
                ty = member;
            } else {
                let (length, (element, stride)) = (u64::from(types.parts(ty)), types.part(ty, 1));
                failing |= cells::filter(self.active, |row| {
                    addresses[row] += lanes[row].min(length - 1) * (stride * ROWS) as u64;
                    lanes[row] >= length
                });
                ty = element;
            }
        }
        let result = node.result.expect("a chain has a result");
        self.cells.set_bits(self.code[result].columns[0], &addresses, self.active);
        failing
    }

    /// Runs the instruction if it deals with memory, and returns the rows that fail.
    pub(super) fn access(&mut self, node: &Node) -> Option<Rows> {
        use Op::*;
        let Operator::Core(op) = node.operator else { return None };
        let (first, last) = (*node.operands.first()?, *node.operands.last()?);
        match op {
            AccessChain | InBoundsAccessChain => return Some(self.chain(node)),
            Load | AtomicLoad => self.load(first, &self.code[node.result?].columns.clone()),
            Store | AtomicStore => {
                self.store(first, &self.code[last].columns.clone());
                if self.pointer_info(first).memory == Memory::WritableBuffer {
                    return Some(self.rows_with_float_zero(last));
                }
            }
            CopyMemory => {
                let passing = self.columns_for(self.ty(first));
                self.load(last, &passing);
                self.store(first, &passing);
                self.cells.remove_from(passing[0]);
            }
            AtomicExchange
            | AtomicCompareExchange
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicIAdd
            | AtomicISub
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicXor => {
                self.update(op, node);
            }
            _ => return None,
        }
        Some(0)
    }

    fn load(&mut self, pointer: Value, targets: &[Column]) {
        if let Some(first) = self.pointer_info(pointer).column {
            return targets.iter().zip(first..).for_each(|(&to, from)| self.cells.copy(to, from, self.active));
        }
        let addresses = self.addresses(pointer);
        for (leaf, &target) in targets.iter().enumerate() {
            cells::for_each(self.active, |row| {
                let (column, owner) = cells::locate(addresses[row], leaf);
                self.cells.set(target, row, self.cells.get(column, owner));
            });
        }
    }

    fn store(&mut self, pointer: Value, sources: &Columns) {
        if let Some(first) = self.pointer_info(pointer).column {
            return sources.iter().zip(first..).for_each(|(&from, to)| self.cells.copy(to, from, self.active));
        }
        let addresses = self.addresses(pointer);
        for (leaf, &source) in sources.iter().enumerate() {
            cells::for_each(self.active, |row| {
                let (column, owner) = cells::locate(addresses[row], leaf);
                self.cells.set(column, owner, self.cells.get(source, row));
            });
        }
    }

    /// An atomic operation that reads and writes. The rows take their turns in order.
    fn update(&mut self, op: Op, node: &Node) {
        use Op::*;
        let result = node.result.expect("it returns what it read");
        let (ty, target) = (self.basic(result), self.code[result].columns[0]);
        let lanes_of = |value: Value| *self.cells.bits(self.code[value].columns[0]);
        let (addresses, last) = (self.addresses(node.operands[0]), lanes_of(node.operands[node.operands.len() - 1]));
        let exchanged = lanes_of(node.operands[node.operands.len() - 2]);
        cells::for_each(self.active, |row| {
            let (column, owner) = cells::locate(addresses[row], 0);
            let old = self.cells.bits(column)[owner];
            let apply =
                |operator: Operator, operand| integer::apply(operator, ty.bits(), [old, operand, 0, 0]).unwrap_or(old);
            let new = match op {
                AtomicIIncrement => apply(IAdd.into(), 1),
                AtomicIDecrement => apply(ISub.into(), 1),
                AtomicIAdd => apply(IAdd.into(), last[row]),
                AtomicISub => apply(ISub.into(), last[row]),
                AtomicSMin => apply(Glsl::SMin.into(), last[row]),
                AtomicUMin => apply(Glsl::UMin.into(), last[row]),
                AtomicSMax => apply(Glsl::SMax.into(), last[row]),
                AtomicUMax => apply(Glsl::UMax.into(), last[row]),
                AtomicAnd => apply(BitwiseAnd.into(), last[row]),
                AtomicOr => apply(BitwiseOr.into(), last[row]),
                AtomicXor => apply(BitwiseXor.into(), last[row]),
                AtomicCompareExchange if old == last[row] => exchanged[row],
                AtomicCompareExchange => old,
                _ => last[row],
            };
            self.cells.set(column, owner, Number::Bits(new & ty.mask()));
            self.cells.set(target, row, Number::Bits(old));
        });
    }
}
