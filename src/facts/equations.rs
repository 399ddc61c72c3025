//! Equations between ids, and the synonyms that they imply.
//!
//! Consequences are drawn once, when an equation is added. Recorded sequences depend on which ones are found, so
//! finding more would change how they replay.

use super::classes::{Classes, Equation, Node};
use super::datum::are_comparable;
use super::{Facts, Refused};
use crate::ir::{Id, Module, Op};

/// How many operands `op` takes, if anything follows from its equations.
fn arity(op: Op) -> Option<usize> {
    match op {
        Op::IAdd | Op::ISub => Some(2),
        Op::SNegate | Op::LogicalNot | Op::Bitcast | Op::ConvertSToF | Op::ConvertUToF => Some(1),
        _ => None,
    }
}

impl Facts {
    pub(super) fn screen_equation(&self, m: &Module, result: Id, opcode: u32, operands: &[Id]) -> Result<(), Refused> {
        let op = Op::from_u32(opcode).unwrap_or(Op::Nop);
        if operands.is_empty() || arity(op).is_some_and(|arity| arity != operands.len()) {
            return Err(Refused::OperandCount { opcode, operands: operands.len() });
        }
        let keeps_shape = arity(op).is_some() && !matches!(op, Op::ConvertSToF | Op::ConvertUToF);
        let ty = self.screen_datum(m, &result.into())?;
        for &operand in operands {
            if !are_comparable(m, ty, self.screen_datum(m, &operand.into())?) && keeps_shape {
                return Err(Refused::TypesDiffer(result.0, operand.0));
            }
        }
        Ok(())
    }

    /// Records that `result` is what `op` gives for `operands`. Does nothing if any of them is irrelevant.
    pub(crate) fn add_equation(&mut self, m: &Module, result: Id, op: Op, operands: &[Id]) {
        if self.screen_equation(m, result, op as u32, operands).is_err() {
            return;
        }
        let classes = &mut self.classes;
        let result = classes.intern(&result.into());
        let leaders = operands.iter().map(|&id| {
            let node = classes.intern(&id.into());
            classes.class(node).leader
        });
        let leaders: Vec<Node> = leaders.collect();
        if arity(op).is_some() {
            classes.derive(m, result, Equation { op, left: leaders[0], right: leaders[leaders.len() - 1] });
        }
    }
}

impl Classes {
    /// What `operand` is the result of. Nothing is found through a node that no longer leads its class.
    fn sources(&self, operand: Node) -> Vec<Equation> {
        let class = self.class(operand);
        if class.leader == operand { class.equations().to_vec() } else { Vec::new() }
    }

    fn derive(&mut self, m: &Module, result: Node, equation: Equation) {
        if self.class(result).equations().contains(&equation) {
            return;
        }
        self.relations_mut(result).equations.push(equation);
        let Equation { op, left, right } = equation;
        match op {
            Op::IAdd => {
                self.cancel_sum(m, result, left, right);
                self.cancel_sum(m, result, right, left);
            }
            Op::ISub => self.cancel_difference(m, result, left, right),
            Op::SNegate | Op::LogicalNot => {
                for inner in self.sources(left).into_iter().filter(|inner| inner.op == op) {
                    self.equate(m, result, inner.left);
                }
            }
            Op::Bitcast if self.are_equal(result, left) => {}
            Op::Bitcast => self.equate(m, result, left),
            _ => {
                self.relations_mut(left).conversions.push((op, result));
                for (a, b) in self.equal_conversions(m, left) {
                    self.equate(m, a, b);
                }
            }
        }
    }

    /// (a - b) + b = a
    fn cancel_sum(&mut self, m: &Module, result: Node, difference: Node, addend: Node) {
        for inner in self.sources(difference) {
            if inner.op == Op::ISub && self.are_equal(inner.right, addend) {
                self.equate(m, result, inner.left);
            }
        }
    }

    /// Cancels one side of `minuend - subtrahend` against a term of the other.
    fn cancel_difference(&mut self, m: &Module, result: Node, minuend: Node, subtrahend: Node) {
        for (whole, term, negated) in [(minuend, subtrahend, false), (subtrahend, minuend, true)] {
            for inner in self.sources(whole) {
                // Each term that `inner` adds, the other term, and whether that one is subtracted.
                let terms: &[(Node, Node, bool)] = match inner.op {
                    Op::IAdd => &[(inner.left, inner.right, false), (inner.right, inner.left, false)],
                    Op::ISub => &[(inner.left, inner.right, true)],
                    _ => &[],
                };
                for &(added, rest, subtracted) in terms {
                    match (self.are_equal(added, term), subtracted == negated) {
                        (true, true) => self.equate(m, result, rest),
                        (true, false) => self.derive(m, result, Equation { op: Op::SNegate, left: rest, right: rest }),
                        (false, _) => {}
                    }
                }
            }
        }
    }
}
