//! Makes values: constants, variables, and the results of instructions.

use spirv::{Op, StorageClass};

use super::state::Machine;
use crate::arithmetic::{Floats, Operator, Value as Number};
use crate::generate::cells::{self, ALL_ROWS, Column, Rows};
use crate::generate::code::{Action, Columns, Definition, Memory, Node, Origin, Pointer, Value, Values, Variable};
use crate::generate::types::{Basic, Ty};

/// The component of a shuffle that takes nothing.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl Machine<'_> {
    pub fn ty(&self, value: Value) -> Ty {
        self.code[value].ty
    }

    /// The type of a scalar or a vector, or of a matrix's columns.
    pub fn basic(&self, value: Value) -> Basic {
        match self.ty(value) {
            Ty::Basic(basic) | Ty::Matrix(basic, _) => basic,
            Ty::Aggregate(_) => unreachable!("an array or a struct is used as a number"),
        }
    }

    /// The bits of one leaf of a scalar or a vector in one row.
    pub fn bits_at(&self, value: Value, leaf: usize, row: usize) -> u64 {
        match self.cells.get(self.code[value].columns[leaf], row) {
            Number::Exact { value: number, .. } => self.basic(value).format().encode(number),
            other => other.bits().unwrap_or(0),
        }
    }

    /// The active rows in which a boolean scalar is true.
    pub fn rows_where(&self, condition: Value) -> Rows {
        let lanes = self.cells.bits(self.code[condition].columns[0]);
        cells::filter_densely(self.active, |row| lanes[row] != 0)
    }

    pub fn define(&mut self, ty: Ty, origin: Origin, columns: Columns) -> Value {
        self.code.values.push(Definition { ty, pointer: None, origin, columns });
        Value(self.code.values.len() as u32 - 1)
    }

    /// A value with columns of its own, which hold zeros.
    pub fn fresh(&mut self, ty: Ty, origin: Origin) -> Value {
        let columns = self.columns_for(ty);
        self.define(ty, origin, columns)
    }

    pub fn columns_for(&mut self, ty: Ty) -> Columns {
        let mut columns = Columns::new();
        self.code.types.for_each_leaf(ty, &mut |leaf| columns.push(self.cells.add(leaf.is_float(), Number::Bits(0))));
        columns
    }

    pub fn pointer(&mut self, ty: Ty, pointer: Pointer, origin: Origin) -> Value {
        let addresses = pointer.column.is_none().then(|| self.cells.add(false, Number::Bits(0)));
        let value = self.define(ty, origin, addresses.into_iter().collect());
        self.code[value].pointer = Some(pointer);
        value
    }

    /// A variable of which each invocation has its own.
    pub fn variable(&mut self, ty: Ty, class: StorageClass, variable: Variable) -> Value {
        let column = Some(self.columns_for(ty)[0]);
        let value = self.pointer(ty, Pointer { class, memory: Memory::Variable, column }, Origin::Variable(variable));
        if class == StorageClass::Function {
            self.code[self.function].variables.push(value);
        } else {
            self.initial.extend(self.initial_copies(value));
        }
        self.initialise(value, ALL_ROWS);
        value
    }

    pub(super) fn initialise(&mut self, variable: Value, rows: Rows) {
        self.initial_copies(variable).into_iter().for_each(|(to, from)| self.cells.copy(to, from, rows));
    }

    fn initial_copies(&self, variable: Value) -> Vec<(Column, Column)> {
        match &self.code[variable] {
            Definition {
                origin: Origin::Variable(Variable { initializer: Some(initializer), .. }),
                pointer: Some(Pointer { column: Some(first), .. }),
                ..
            } => (*first..).zip(self.code[*initializer].columns.iter().copied()).collect(),
            _ => Vec::new(),
        }
    }

    /// A scalar constant or specialization constant that is `bits` when the program runs.
    pub fn scalar(&mut self, ty: Basic, bits: u64, origin: Origin) -> Value {
        let number = if ty.is_float() { Floats::from(ty.format()).constant(bits) } else { Number::Bits(bits) };
        let column = self.cells.add(ty.is_float(), number);
        self.define(ty.into(), origin, Columns::from_slice(&[column]))
    }

    /// The constant with those bits in each component.
    pub fn constant(&mut self, ty: Basic, bits: u64) -> Value {
        let key = (ty.scalar(), bits & ty.mask());
        let scalar = self.scalars.get(&key).copied().unwrap_or_else(|| {
            let scalar = self.scalar(key.0, key.1, Origin::Scalar(key.1));
            self.scalars.insert(key, scalar);
            scalar
        });
        if ty.count == 1 { scalar } else { self.composite(ty.into(), Values::from_elem(scalar, ty.count.into())) }
    }

    pub fn uint(&mut self, number: u32) -> Value {
        self.constant(Basic::UINT, number.into())
    }

    pub fn float(&mut self, ty: Basic, number: f64) -> Value {
        self.constant(ty, ty.format().encode(number))
    }

    /// A constant made of constants.
    pub fn composite(&mut self, ty: Ty, parts: Values) -> Value {
        let key = (ty, parts);
        self.composites.get(&key).copied().unwrap_or_else(|| {
            let is_specialized = !key.1.iter().all(|&part| self.code.is_plain_constant(part));
            let columns = self.joined(&key.1);
            let value = self.define(ty, Origin::Composite { parts: key.1.clone(), is_specialized }, columns);
            self.composites.insert(key, value);
            value
        })
    }

    /// The instruction as an OpSpecConstantOp, unless its result is not determined. Its operands are constants.
    pub fn spec_operation(&mut self, mut node: Node, ty: Ty) -> Option<Value> {
        let result = self.result_for(&mut node, ty);
        let active = std::mem::replace(&mut self.active, ALL_ROWS);
        let failing = self.execute(&node);
        self.active = active;
        self.code[result].origin = Origin::SpecOperation(Box::new(node));
        (failing == 0).then_some(result)
    }

    pub(super) fn result_for(&mut self, node: &mut Node, ty: Ty) -> Value {
        let columns = match self.rearranged(node) {
            Some(columns) => {
                node.action = Action::Nothing;
                columns
            }
            None => self.columns_for(ty),
        };
        *node.result.insert(self.define(ty, Origin::Instruction, columns))
    }

    /// The result's columns, if each is a column of an operand. That holds in a loop too: a definition cannot run again
    /// and reach a use without passing what is derived from it on the way.
    fn rearranged(&self, node: &Node) -> Option<Columns> {
        let Operator::Core(op) = node.operator else { return None };
        let operand = |index: usize| &self.code[node.operands[index]];
        Some(match op {
            Op::CopyObject | Op::CopyLogical => operand(0).columns.clone(),
            Op::CompositeConstruct => self.joined(&node.operands),
            Op::CompositeExtract => {
                let (part, start) = self.code.types.follow(operand(0).ty, &node.literals);
                Columns::from_slice(&operand(0).columns[start..][..self.code.types.leaves(part)])
            }
            Op::CompositeInsert => {
                let (part, mut whole) = (&operand(0).columns, operand(1).columns.clone());
                let (_, start) = self.code.types.follow(operand(1).ty, &node.literals);
                whole[start..][..part.len()].copy_from_slice(part);
                whole
            }
            Op::VectorShuffle => {
                let both = self.joined(&node.operands);
                let component = |&index: &u32| both[if index == UNDEFINED_COMPONENT { 0 } else { index as usize }];
                node.literals.iter().map(component).collect()
            }
            Op::Transpose => {
                let (matrix, height) = (&operand(0).columns, usize::from(self.basic(node.operands[0]).count));
                (0..height).flat_map(|row| matrix.iter().skip(row).step_by(height).copied()).collect()
            }
            _ => return None,
        })
    }

    fn joined(&self, parts: &[Value]) -> Columns {
        parts.iter().flat_map(|&part| self.code[part].columns.iter().copied()).collect()
    }
}
