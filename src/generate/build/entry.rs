//! The entry point, and how an invocation finds its row.

use spirv::{BuiltIn, Op, StorageClass};

use super::state::Builder;
use crate::exec::job::TARGET_SIZE;
use crate::generate::cells::{self, ROWS};
use crate::generate::code::{Action, Code, Columns, Function, Memory, Node, Origin, Pointer, Value, Variable};
use crate::generate::options::Stage;
use crate::generate::types::{Basic, Ty};

/// Every device has this many colour attachments.
const COLOURS: u32 = 4;
/// The entry point forgets older values, so that a statement takes as long in a large program as in a small one.
const MAX_SCOPE: usize = 160;

impl Builder<'_> {
    /// Builds the whole program.
    pub fn entry_point(&mut self) {
        self.draw_weights();
        let main = self.machine.code.add_function(Function::default());
        debug_assert_eq!(main, Code::MAIN);
        self.begin_function();
        if self.swarm.stage == Stage::Fragment {
            self.declare_colours();
        }
        // This one is reached by every row, so that each program has a result.
        self.shift_theme();
        self.arithmetic_statement();
        while !self.is_full() {
            if self.scope.len() > MAX_SCOPE {
                self.forget();
            }
            self.statements(1);
        }
        self.leave_function();
    }

    /// Keeps the latest values, and some inputs.
    fn forget(&mut self) {
        let recent = self.scope.split_off(self.scope.len() - MAX_SCOPE / 4);
        self.scope.retain(|value| self.inputs.contains(value));
        self.scope.drain(..self.scope.len().saturating_sub(MAX_SCOPE / 4));
        self.scope.extend(recent);
        self.inputs.retain(|value| self.scope.contains(value));
    }

    pub(super) fn begin_function(&mut self) {
        let block = self.machine.add_block();
        self.machine.start_at(block);
        self.machine.begin_block(block);
        self.block = Some(block);
        let row = match self.swarm.stage {
            Stage::Compute => {
                let [x, _] = self.coordinates(BuiltIn::GlobalInvocationId, Basic::UINT.with_count(3), 1);
                x
            }
            Stage::Fragment => self.pixel_row(),
        };
        self.row = Some(row);
        if self.swarm.uses_index {
            self.inputs.push(row);
            self.scope.push(row);
        }
    }

    /// Pixels take the rows in turn.
    fn pixel_row(&mut self) -> Value {
        let [x, y] = self.coordinates(BuiltIn::FragCoord, Basic::FLOAT.with_count(4), 2);
        let (width, last) = (self.machine.uint(TARGET_SIZE), self.machine.uint(ROWS as u32 - 1));
        let mut step = |op, operands: &[Value]| self.opaque(Node::new(op, operands), Basic::UINT, |row| row as u64);
        let (x, y) = (step(Op::ConvertFToU, &[x]), step(Op::ConvertFToU, &[y]));
        let start = step(Op::IMul, &[y, width]);
        let pixel = step(Op::IAdd, &[start, x]);
        step(Op::BitwiseAnd, &[pixel, last])
    }

    /// The first `count` components of a built-in vector.
    fn coordinates(&mut self, built_in: BuiltIn, ty: Basic, count: u32) -> [Value; 2] {
        let variable = self.built_in(built_in, ty);
        let vector = self.opaque(Node::new(Op::Load, &[variable]), ty, |_| 0);
        let mut components = [vector; 2];
        for index in 0..count {
            let extract = Node::new(Op::CompositeExtract, &[vector]).with_literals(&[index]);
            components[index as usize] = self.opaque(extract, ty.scalar(), |row| row as u64);
        }
        components
    }

    pub(super) fn built_in(&mut self, built_in: BuiltIn, ty: Basic) -> Value {
        if let Some(known) = self.built_ins.iter().find(|known| known.0 == built_in) {
            return known.1;
        }
        let pointer = Pointer { class: StorageClass::Input, memory: Memory::Variable, column: None };
        let variable = Variable { built_in: Some(built_in), ..Variable::default() };
        let value = self.machine.pointer(ty.into(), pointer, Origin::Variable(variable));
        self.built_ins.push((built_in, value));
        value
    }

    /// Adds an instruction that the machine does not run. `bits` gives its result in a row, where anything uses that.
    pub(super) fn opaque(&mut self, mut node: Node, ty: Basic, bits: impl Fn(usize) -> u64) -> Value {
        let lanes: cells::Lanes = std::array::from_fn(bits);
        let columns = Columns::from_slice(&[self.machine.cells.add_lanes(false, &lanes)]);
        let result = *node.result.insert(self.machine.define(ty.into(), Origin::Instruction, columns));
        self.machine.perform(node.with_action(Action::Nothing));
        result
    }

    /// All are written at once, since the shader may return at any time.
    fn declare_colours(&mut self) {
        let ty = Basic::UINT.with_count(4);
        for location in 0..COLOURS {
            let variable = Variable { location: Some(location), ..Variable::default() };
            let colour = self.machine.variable(Ty::from(ty), StorageClass::Output, variable);
            let blank = self.machine.constant(ty, 0);
            self.store(colour, blank);
            self.colours.push(colour);
        }
    }
}
