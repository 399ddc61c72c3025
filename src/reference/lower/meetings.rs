//! What invocations do together: barriers, derivatives and subgroup operations.

use spirv::{GroupOperation, MemorySemantics};

use super::lowerer::Lowerer;
use super::types::{Lowered, ensure};
use crate::arithmetic::{Floats, Glsl, Kind, Operation, Operator};
use crate::exec::job::Stage;
use crate::ir::{Id, Op};
use crate::reference::code::instr::{Class, Classes, Derivative, Instr, Meeting, Pure, Reach, Regs, Subgroup};

fn combiner(op: Op) -> Option<Operator> {
    use Op::*;
    Some(match op {
        GroupNonUniformIAdd => IAdd.into(),
        GroupNonUniformFAdd => FAdd.into(),
        GroupNonUniformIMul => IMul.into(),
        GroupNonUniformFMul => FMul.into(),
        GroupNonUniformSMin => Glsl::SMin.into(),
        GroupNonUniformUMin => Glsl::UMin.into(),
        GroupNonUniformFMin => Glsl::FMin.into(),
        GroupNonUniformSMax => Glsl::SMax.into(),
        GroupNonUniformUMax => Glsl::UMax.into(),
        GroupNonUniformFMax => Glsl::FMax.into(),
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd | GroupNonUniformAll => BitwiseAnd.into(),
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr | GroupNonUniformAny => BitwiseOr.into(),
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => BitwiseXor.into(),
        _ => return None,
    })
}

impl Lowerer<'_> {
    /// Says whether `op` is of this family.
    pub fn meeting(&mut self, op: Op, operands: &[u32]) -> Lowered<bool> {
        use Op::*;
        match (op, operands) {
            (ControlBarrier, [execution, memory, semantics]) => {
                let classes = self.ordered_classes(memory.into(), semantics.into())?;
                if self.reach(execution.into())? == Reach::Subgroup {
                    self.program.traits.has_subgroup_barriers = true;
                    self.emit(Instr::MemoryBarrier(classes));
                } else {
                    self.meet(Meeting::Barrier(classes));
                }
            }
            (MemoryBarrier, [memory, semantics]) => {
                let classes = self.ordered_classes(memory.into(), semantics.into())?;
                self.emit(Instr::MemoryBarrier(classes));
            }
            (_, [value]) if (DPdx..=FwidthCoarse).contains(&op) => self.derivative(op, value.into())?,
            (_, [_, rest @ ..]) if (GroupNonUniformElect..=GroupNonUniformQuadSwap).contains(&op) => {
                self.subgroup(op, rest)?
            }
            (GroupNonUniformRotateKHR, [_, rest @ ..]) => self.subgroup(op, rest)?,
            (SubgroupBallotKHR, _) => self.subgroup(GroupNonUniformBallot, operands)?,
            (SubgroupFirstInvocationKHR, _) => self.subgroup(GroupNonUniformBroadcastFirst, operands)?,
            (SubgroupReadInvocationKHR, _) => self.subgroup(GroupNonUniformBroadcast, operands)?,
            (SubgroupAllKHR, _) => self.subgroup(GroupNonUniformAll, operands)?,
            (SubgroupAnyKHR, _) => self.subgroup(GroupNonUniformAny, operands)?,
            (SubgroupAllEqualKHR, _) => self.subgroup(GroupNonUniformAllEqual, operands)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn meet(&mut self, meeting: Meeting) {
        let nest = self.nest();
        self.emit(Instr::Meet { meeting: Box::new(meeting), nest });
    }

    /// What a barrier orders for the whole workgroup.
    fn ordered_classes(&self, scope: Id, semantics: Id) -> Lowered<Classes> {
        use MemorySemantics as Semantics;
        let semantics =
            Semantics::from_bits_retain(self.constant_bits(semantics).ok_or("its semantics are not constant")? as u32);
        let orders =
            Semantics::ACQUIRE | Semantics::RELEASE | Semantics::ACQUIRE_RELEASE | Semantics::SEQUENTIALLY_CONSISTENT;
        if self.reach(scope)? == Reach::Subgroup || !semantics.intersects(orders) {
            return Ok(0);
        }
        let classes = [
            (Semantics::UNIFORM_MEMORY, Class::Buffer),
            (Semantics::WORKGROUP_MEMORY, Class::Workgroup),
            (Semantics::IMAGE_MEMORY, Class::Image),
        ];
        Ok(classes.iter().filter(|(bit, _)| semantics.contains(*bit)).map(|(_, class)| 1 << *class as u8).sum())
    }

    /// The derivatives of `from` along each of `axes`, in borrowed registers.
    pub fn gradients(
        &mut self,
        from: Regs,
        floats: Floats,
        axes: [bool; 2],
        fineness: Option<bool>,
    ) -> Lowered<[Regs; 2]> {
        let has_quads = matches!(self.job.stage, Stage::Fragment(_)) || self.program.traits.linear_quads.is_some();
        ensure(has_quads, "the stage has no derivatives")?;
        let (results, mut each) = ([self.borrow(from.len)?, self.borrow(from.len)?], Vec::new());
        for axis in (0..2).filter(|axis| axes[*axis]) {
            let is_fine = fineness == Some(true);
            each.extend(results[axis].iter().zip(from.iter()).map(|(to, from)| Derivative {
                floats,
                to,
                from,
                axis,
                is_fine,
            }));
        }
        self.program.traits.needs_helpers = true;
        self.meet(Meeting::Derivatives { each, is_explicit: fineness.is_some() });
        Ok(results)
    }

    fn derivative(&mut self, op: Op, value: Id) -> Lowered {
        // There are three sorts, each with an instruction for x, one for y, and one for the width.
        let (sort, which) = ((op as u32 - Op::DPdx as u32) / 3, (op as usize - Op::DPdx as usize) % 3);
        let (operand, result) = (self.input(value)?, self.result()?);
        ensure(operand.regs.len == result.regs.len, "the result has the wrong size")?;
        let floats = self.floats(self.kind(operand)?)?;
        let [across, down] = self.gradients(operand.regs, floats, [which != 1, which != 0], Some(sort == 1))?;
        if which < 2 {
            self.copy(result.regs.first, [across, down][which]);
            return Ok(());
        }
        let abs = Operation::new(Glsl::FAbs, Kind::Float(floats.format), Kind::Float(floats.format))
            .ok_or("it takes floats")?;
        for ((to, a), b) in result.regs.iter().zip(across.iter()).zip(down.iter()) {
            [a, b].into_iter().for_each(|reg| self.operate(abs, reg, [reg; 4]));
            self.pure(Pure::Add { floats, to, a, b });
        }
        Ok(())
    }

    /// `operands` are those after the scope.
    fn subgroup(&mut self, op: Op, mut operands: &[u32]) -> Lowered {
        let is_vote = matches!(op, Op::GroupNonUniformAll | Op::GroupNonUniformAny);
        let mut scan = is_vote.then_some(GroupOperation::Reduce);
        if combiner(op).is_some() && !is_vote || op == Op::GroupNonUniformBallotBitCount {
            let (operation, rest) = operands.split_first().ok_or("it has too few operands")?;
            (scan, operands) = (GroupOperation::from_u32(*operation), rest);
        }
        let result = self.result()?;
        let value = operands.first().map_or(Ok(result), |id| self.input(id.into()))?;
        let (kind, other) = (self.kind(value)?, operands.get(1).map(|id| self.scalar(id.into())).transpose()?);
        let combine =
            combiner(op).map(|it| Operation::new(it, kind, kind).ok_or("its value has the wrong type")).transpose()?;
        self.program.traits.needs_helpers = true;
        self.meet(Meeting::Subgroup(Subgroup { op, to: result.regs, value: value.regs, kind, other, scan, combine }));
        Ok(())
    }
}
