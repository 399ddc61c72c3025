//! Subgroup operations whose result is the same whichever invocations form the subgroup.

use spirv::{BuiltIn, GroupOperation, Op, Scope};

use super::expressions::Wish;
use super::state::Builder;
use crate::generate::code::{Action, Node, Origin, Value};
use crate::generate::features::Feature;
use crate::generate::numbers::Domain;
use crate::generate::types::{Basic, Class};

impl Builder<'_> {
    pub(super) fn subgroup_statement(&mut self) {
        use Op::*;
        let kinds =
            [Feature::SubgroupVote, Feature::SubgroupArithmetic, Feature::SubgroupBallot, Feature::SubgroupShuffle];
        let Some(kind) = self.random.pick_from(kinds.into_iter().filter(|&kind| self.has(kind))) else { return };
        // Other widths would need a further feature of the device.
        let ty = Basic::INT.with_class(self.sign()).with_count(self.count());
        let result = match kind {
            Feature::SubgroupShuffle => {
                let value = self.expression(Wish::new(ty, 1));
                let (op, lane) = if self.random.coin() {
                    let variable = self.built_in(BuiltIn::SubgroupLocalInvocationId, Basic::UINT);
                    (GroupNonUniformShuffle, self.opaque(Node::new(Load, &[variable]), Basic::UINT, |_| 0))
                } else {
                    (GroupNonUniformShuffleXor, self.machine.uint(0))
                };
                self.subgroup_operation(Node::new(op, &[value, lane]), value)
            }
            Feature::SubgroupVote => {
                let value = self.uniform_value(ty.scalar());
                let other = self.constant(ty.scalar(), Domain::Any, Some(value));
                let truth = self.machine.op(self.pick(&[IEqual, INotEqual]), Basic::BOOL, &[value, other]);
                let (op, operand, same) = match self.random.below(3) {
                    0 => (GroupNonUniformAllEqual, value, self.machine.constant(Basic::BOOL, 1)),
                    1 => (GroupNonUniformAll, truth, truth),
                    _ => (GroupNonUniformAny, truth, truth),
                };
                self.subgroup_operation(Node::new(op, &[operand]), same)
            }
            Feature::SubgroupBallot => {
                let value = self.uniform_value(ty);
                self.subgroup_operation(Node::new(GroupNonUniformBroadcastFirst, &[value]), value)
            }
            _ => {
                let value = self.uniform_value(ty);
                let is_signed = ty.class == Class::Signed || self.uses(Feature::MixedSigns, 30);
                let [min, max] = match is_signed {
                    true => [GroupNonUniformSMin, GroupNonUniformSMax],
                    false => [GroupNonUniformUMin, GroupNonUniformUMax],
                };
                let op = self.pick(&[min, max, GroupNonUniformBitwiseAnd, GroupNonUniformBitwiseOr]);
                let operation = self.pick(&[GroupOperation::Reduce, GroupOperation::InclusiveScan]);
                self.subgroup_operation(Node::new(op, &[value]).with_literals(&[operation as u32]), value)
            }
        };
        self.remember(result);
        self.observe(result);
    }

    /// Something that is the same in every invocation, whenever it is computed.
    fn uniform_value(&mut self, ty: Basic) -> Value {
        self.uniform_input(ty, Domain::Any).unwrap_or_else(|| self.constant(ty, Domain::Any, None))
    }

    /// Adds the scope. The result equals `same`.
    fn subgroup_operation(&mut self, mut node: Node, same: Value) -> Value {
        node.operands.insert(0, self.machine.uint(Scope::Subgroup as u32));
        let columns = self.machine.code[same].columns.clone();
        let result = *node.result.insert(self.machine.define(self.machine.ty(same), Origin::Instruction, columns));
        self.machine.perform(node.with_action(Action::Nothing));
        result
    }
}
