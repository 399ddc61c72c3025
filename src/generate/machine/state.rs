//! The machine's state, and the one way in which an instruction is added.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::arithmetic::Operator;
use crate::catalogue::Random;
use crate::generate::cells::{ALL_ROWS, Cells, Column, ROWS, Rows};
use crate::generate::code::{Action, BlockId, Code, FunctionId, Node, Value, Values};
use crate::generate::features::Features;
use crate::generate::types::{Basic, Ty};

/// The most rows that are given up for the sake of one instruction.
const MAX_DROPPED_AT_ONCE: u32 = 12;

/// The rows that came to a block, by the block that they left.
pub(in crate::generate) type Arrivals = SmallVec<[(BlockId, Rows); 2]>;

pub(in crate::generate) struct Machine<'r> {
    pub code: Code,
    pub cells: Cells,
    /// The rows that have not been given up. In the end the others get a copy of the inputs of one of these.
    pub live: Rows,
    /// The rows that run the current block.
    pub active: Rows,
    /// How many instructions have been added.
    pub size: u32,
    pub function: FunctionId,
    pub(super) random: &'r Random,
    pub(super) features: Features,
    /// The current block's instructions so far.
    pub(super) nodes: Vec<Node>,
    /// By block, the rows that wait to run it.
    pub(super) waiting: Vec<Arrivals>,
    /// The rows that have left the current function.
    pub(super) returned: Rows,
    /// The columns of private variables, each with that of its initializer.
    pub(super) initial: Vec<(Column, Column)>,
    pub(super) scalars: FxHashMap<(Basic, u64), Value>,
    pub(super) composites: FxHashMap<(Ty, Values), Value>,
    pub(super) is_replaying: bool,
    pub(super) is_stale: bool,
    /// How many more rows may be given up.
    spare_rows: u32,
}

impl<'r> Machine<'r> {
    /// No row is spare in a program whose results depend on which invocation has which row.
    pub fn new(random: &'r Random, features: Features, size: u32, spare_rows: u32) -> Self {
        Self {
            code: Code::default(),
            cells: Cells::with_capacity(2 * size as usize + 64),
            live: ALL_ROWS,
            active: ALL_ROWS,
            size: 0,
            function: Code::MAIN,
            random,
            features,
            nodes: Vec::new(),
            waiting: Vec::new(),
            returned: 0,
            initial: Vec::new(),
            scalars: FxHashMap::default(),
            composites: FxHashMap::default(),
            is_replaying: false,
            is_stale: false,
            spare_rows,
        }
    }

    /// The row whose inputs each row gets: its own, unless it has been given up.
    pub fn row_sources(&self) -> [usize; ROWS] {
        std::array::from_fn(|row| (row + self.live.rotate_right(row as u32).trailing_zeros() as usize) % ROWS)
    }

    /// Adds an instruction with a result, and guards if it needs them.
    pub fn emit(&mut self, mut node: Node, ty: impl Into<Ty>) -> Value {
        let result = self.result_for(&mut node, ty.into());
        self.perform(node);
        result
    }

    pub fn op(&mut self, operator: impl Into<Operator>, ty: impl Into<Ty>, operands: &[Value]) -> Value {
        self.emit(Node::new(operator, operands), ty)
    }

    /// Adds an instruction that has no result, or has it already.
    pub fn perform(&mut self, node: Node) {
        self.size += 1;
        self.place(node);
    }

    /// Adds an instruction whose effects have been followed already.
    pub(super) fn record(&mut self, node: Node) {
        self.size += 1;
        self.nodes.push(node);
    }

    pub(super) fn place(&mut self, mut node: Node) {
        while !self.is_determined(&node) {
            self.is_stale |= self.is_replaying;
            self.repair(&mut node);
        }
        self.nodes.push(node);
    }

    /// Runs the instruction. A few rows that stand in its way are given up, since a guard would hide its operands from
    /// an optimiser.
    fn is_determined(&mut self, node: &Node) -> bool {
        let failing = self.execute(node);
        if failing.count_ones() > self.spare_rows.min(MAX_DROPPED_AT_ONCE) {
            return false;
        }
        self.spare_rows -= failing.count_ones();
        self.live &= !failing;
        self.active &= !failing;
        true
    }

    /// Returns the rows in which the instruction is undefined or its result is not determined. Unless it has no such
    /// rows, it can be run again.
    pub(super) fn execute(&mut self, node: &Node) -> Rows {
        match node.action {
            _ if self.active == 0 => 0,
            Action::Nothing => 0,
            Action::Call(function) => {
                self.call(function, node);
                0
            }
            Action::Own { .. } | Action::Shared { .. } => self.chain(node),
            Action::Compute => self.access(node).unwrap_or_else(|| self.compute(node)),
        }
    }
}
