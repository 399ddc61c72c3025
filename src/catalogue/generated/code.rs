//! Fills a graph with integer arithmetic and accesses to local memory that are defined for all values.
//!
//! The code works on a few registers. Each gets a phi wherever paths may join, so that every use is dominated by its
//! definition whatever the graph, and whatever edges the loop limiters add.

use rspirv::grammar::OperandKind;
use spirv::{FunctionControl, LoopControl, SelectionControl};

use super::graph::{Exit, Graph, Header, Node, Vertex};
use crate::catalogue::functions::draft::{Draft, ensure_loop_limit, ids, loop_limiter};
use crate::catalogue::functions::wire;
use crate::catalogue::prelude::*;

const REGISTERS: usize = 2;
const ARRAY_LENGTH: u32 = 4;
/// Each is a safe divisor and a safe shift.
const CONSTANTS: [u32; 6] = [1, 2, 5, 7, 16, 31];
const ARITHMETIC: [Op; 6] = [Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor];
const BY_CONSTANT: [Op; 4] = [Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic, Op::SDiv];
const COMPARISONS: [Op; 6] =
    [Op::IEqual, Op::INotEqual, Op::SLessThan, Op::ULessThan, Op::SGreaterThanEqual, Op::UGreaterThan];

type Registers = [Id; REGISTERS];

struct Writer<'a, 'f> {
    fuzz: &'a Fuzzer<'f>,
    graph: &'a Graph,
    draft: Draft,
    labels: Vec<Id>,
    int: Id,
    boolean: Id,
    pointer: Id,
    /// The first is the array's last index.
    constants: [Id; 3],
    parameters: Registers,
    scalar: Id,
    array: Id,
    /// What the registers hold at the end of each block that has been written.
    outputs: Vec<Registers>,
    /// Each phi's place among the instructions, its block and its register.
    phis: Vec<(usize, Node, usize)>,
}

/// Declares what the function needs, and drafts the step that adds it.
pub(super) fn write(fuzz: &mut Fuzzer, graph: &Graph) -> Option<Draft> {
    let is_signed = fuzz.random.coin();
    let (int, boolean) = (fuzz.ensure_int_type(32, is_signed)?, fuzz.ensure_bool_type()?);
    let values = [ARRAY_LENGTH - 1, fuzz.random.pick(&CONSTANTS)?, fuzz.random.pick(&CONSTANTS)?];
    let [last, first, second] = values.map(|value| fuzz.ensure_int(value, is_signed));
    let constants = [last?, first?, second?];
    let length = fuzz.ensure_int(ARRAY_LENGTH, false)?;
    let array_type = fuzz.ensure_array_type(int, length)?;
    let zeros = fuzz.ensure_null(array_type)?;
    let array_pointer = fuzz.ensure_pointer_type(StorageClass::Function, array_type)?;
    let pointer = fuzz.ensure_pointer_type(StorageClass::Function, int)?;
    let signature = fuzz.ensure_function_type(int, &[int; REGISTERS])?;
    let mut draft = Draft::default();
    draft.step.is_livesafe = true;
    if graph.nodes.iter().any(|vertex| matches!(vertex.header, Some(Header::Loop { .. }))) {
        draft.step.loop_limit_constant_id = ensure_loop_limit(fuzz)?.0;
        draft.step.loop_limiter_variable_id = fuzz.fresh_id();
    }

    let fuzz = &*fuzz;
    let fresh = || Id(fuzz.fresh_id());
    let control = fuzz.random.pick(&[FunctionControl::NONE, FunctionControl::INLINE, FunctionControl::DONT_INLINE])?;
    let operands =
        vec![wire::operand(OperandKind::FunctionControl, control.bits()), wire::operand(OperandKind::IdRef, signature)];
    draft.push(Op::Function, int, fresh(), operands);
    let parameters: Registers = std::array::from_fn(|_| fresh());
    parameters.into_iter().for_each(|id| draft.push(Op::FunctionParameter, int, id, Vec::new()));
    let mut writer = Writer {
        fuzz,
        graph,
        draft,
        labels: graph.nodes.iter().map(|_| fresh()).collect(),
        int,
        boolean,
        pointer,
        constants,
        parameters,
        scalar: fresh(),
        array: fresh(),
        outputs: vec![parameters; graph.nodes.len()],
        phis: Vec::new(),
    };
    let variables = [(writer.scalar, pointer, constants[1]), (writer.array, array_pointer, zeros)];
    for (position, &node) in graph.order.iter().enumerate() {
        writer.draft.push(Op::Label, Id::NONE, writer.labels[node], Vec::new());
        for (id, ty, initializer) in variables.into_iter().filter(|_| position == 0) {
            let class = wire::operand(OperandKind::StorageClass, StorageClass::Function as u32);
            writer.draft.push(Op::Variable, ty, id, [vec![class], ids([initializer])].concat());
        }
        writer.block(node);
    }
    Some(writer.finish())
}

impl Writer<'_, '_> {
    fn one_of<T: Copy>(&self, items: &[T]) -> T {
        items[self.fuzz.random.below(items.len())]
    }

    fn operand(&self, registers: &Registers) -> Id {
        if self.fuzz.random.coin() { self.one_of(registers) } else { self.one_of(&self.constants) }
    }

    fn op(&mut self, op: Op, ty: Id, operands: &[Id]) -> Id {
        let result = Id(self.fuzz.fresh_id());
        self.draft.push(op, ty, result, ids(operands.iter().copied()));
        result
    }

    fn effect(&mut self, op: Op, operands: Vec<proto::InstructionOperand>) {
        self.draft.push(op, Id::NONE, Id::NONE, operands);
    }

    fn block(&mut self, node: Node) {
        let graph = self.graph;
        let vertex = &graph.nodes[node];
        let mut registers = match vertex.sources[..] {
            [] => self.parameters,
            [source] if !vertex.is_merge && self.fuzz.random.percent(75) => self.outputs[source],
            _ => std::array::from_fn(|register| {
                self.phis.push((self.draft.step.instruction.len(), node, register));
                self.op(Op::Phi, self.int, &[])
            }),
        };
        for _ in 0..self.fuzz.random.below(3) {
            self.statement(&mut registers);
        }
        self.outputs[node] = registers;
        self.terminate(vertex, &registers);
    }

    fn statement(&mut self, registers: &mut Registers) {
        let register = self.fuzz.random.below(REGISTERS);
        let (old, other) = (registers[register], self.operand(registers));
        registers[register] = match self.fuzz.random.below(10) {
            0..4 => self.op(self.one_of(&ARITHMETIC), self.int, &[old, other]),
            4 => self.op(self.one_of(&BY_CONSTANT), self.int, &[old, self.one_of(&self.constants)]),
            5 => {
                let condition = self.condition(registers);
                self.op(Op::Select, self.int, &[condition, old, other])
            }
            6 | 7 => {
                let place = self.place(other);
                self.op(Op::Load, self.int, &[place])
            }
            _ => {
                let place = self.place(other);
                self.effect(Op::Store, ids([place, old]));
                // Another order, so that phis come to swap their values.
                registers.rotate_left(1);
                return;
            }
        };
    }

    /// The scalar variable, or the array's element at `index`, which add_function clamps.
    fn place(&mut self, index: Id) -> Id {
        if self.fuzz.random.coin() {
            return self.scalar;
        }
        let chain = self.op(Op::AccessChain, self.pointer, &[self.array, index]);
        self.draft.step.access_chain_clamping_info.push(proto::AccessChainClampingInfo {
            access_chain_id: chain.0,
            compare_and_select_ids: pairs([(self.fuzz.fresh_id(), self.fuzz.fresh_id())]),
        });
        chain
    }

    fn condition(&mut self, registers: &Registers) -> Id {
        let left = self.one_of(registers);
        let right = Some(self.operand(registers)).filter(|&right| right != left).unwrap_or(self.constants[0]);
        self.op(self.one_of(&COMPARISONS), self.boolean, &[left, right])
    }

    fn terminate(&mut self, vertex: &Vertex, registers: &Registers) {
        let targets: Vec<Id> = vertex.targets.iter().map(|&to| self.labels[to]).collect();
        let (op, operands) = match (vertex.exit, &targets[..]) {
            (Exit::Branch, &[target]) => (Op::Branch, ids([target])),
            (Exit::Branch, &[yes, no]) => (Op::BranchConditional, ids([self.condition(registers), yes, no])),
            (Exit::Switch, [default, cases @ ..]) => {
                let mut operands = ids([self.one_of(registers), *default]);
                let mut literals: Vec<u32> = (0..2 * cases.len() as u32).collect();
                self.fuzz.random.shuffle(&mut literals);
                for (literal, &case) in literals.into_iter().zip(cases) {
                    operands.push(wire::operand(OperandKind::LiteralContextDependentNumber, literal));
                    operands.extend(ids([case]));
                }
                (Op::Switch, operands)
            }
            _ => (Op::ReturnValue, ids([self.op(Op::IAdd, self.int, registers)])),
        };
        match vertex.header {
            Some(Header::Selection { merge }) => {
                let control = self.one_of(&[SelectionControl::NONE, SelectionControl::FLATTEN]);
                let control = wire::operand(OperandKind::SelectionControl, control.bits());
                self.effect(Op::SelectionMerge, [ids([self.labels[merge]]), vec![control]].concat());
            }
            Some(Header::Loop { merge, continues, .. }) => {
                let control = self.one_of(&[LoopControl::NONE, LoopControl::UNROLL, LoopControl::DONT_UNROLL]);
                let control = wire::operand(OperandKind::LoopControl, control.bits());
                let blocks = ids([self.labels[merge], self.labels[continues]]);
                self.effect(Op::LoopMerge, [blocks, vec![control]].concat());
            }
            None => {}
        }
        self.effect(op, operands);
    }

    /// Supplies what depends on later blocks: the operands of the phis, and those that the limiters add.
    fn finish(mut self) -> Draft {
        for &(position, node, register) in &self.phis {
            let sources = self.graph.nodes[node].sources.iter();
            let operands = sources.flat_map(|&source| [self.outputs[source][register], self.labels[source]]);
            self.draft.step.instruction[position].input_operand = ids(operands);
        }
        for (vertex, &label) in self.graph.nodes.iter().zip(&self.labels) {
            if let Some(Header::Loop { latch, .. }) = vertex.header {
                let phi_id = self.outputs[latch].map(u32::from).to_vec();
                self.draft.step.loop_limiter_info.push(loop_limiter(self.fuzz, label, phi_id));
            }
        }
        self.effect(Op::FunctionEnd, Vec::new());
        self.draft
    }
}
