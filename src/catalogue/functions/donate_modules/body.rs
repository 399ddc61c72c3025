//! Drafts a donated function, instruction by instruction.
//!
//! Each way of donating an instruction first decides whether it can, and only then declares what it needs. `None`
//! from one that has begun means that the run has no room left.

use rspirv::grammar::OperandKind;
use spirv::FunctionControl;

use super::super::add_function::hazards::suits_module;
use super::super::add_function::wire;
use super::super::draft::{Draft, ids};
use super::donation::{Donation, MAX_INLINED_SIZE};
use crate::analysis::aliasing::are_apart;
use crate::analysis::stages::stages_allowing;
use crate::catalogue::prelude::*;
use crate::ir::grammar::ExtSet;
use crate::ir::{Section, verify_new_instruction};

impl Donation<'_, '_> {
    pub(super) fn draft(&mut self, func: Func) -> Option<Draft> {
        let donor = self.donor;
        let mut draft = Draft::default();
        draft.step.instruction.reserve(donor.func_size(func) as usize * 5 / 4);
        let parameters: Vec<Inst> = donor.parameters(func).filter(|&inst| self.fits(donor.result_type(inst))).collect();
        let types: Vec<Id> = parameters.iter().map(|&inst| self.ty(donor.result_type(inst))).collect::<Option<_>>()?;
        let returns = self.return_type(func)?;
        let signature = self.fuzz.ensure_function_type(returns, &types)?;
        // Pure and Const would be false once later steps add to the function.
        let control =
            donor.operand(donor.func_inst(func), 0).0 & (FunctionControl::INLINE | FunctionControl::DONT_INLINE).bits();
        let operands =
            vec![wire::operand(OperandKind::FunctionControl, control), wire::operand(OperandKind::IdRef, signature)];
        draft.push(Op::Function, returns, self.rename(donor.func_id(func)), operands);
        for (inst, ty) in parameters.into_iter().zip(types) {
            draft.push(Op::FunctionParameter, ty, self.rename(donor.result(inst)), Vec::new());
        }
        for block in donor.blocks(func) {
            draft.push(Op::Label, Id::NONE, self.rename(donor.label(block)), Vec::new());
            donor.body(block).try_for_each(|inst| self.instruction(&mut draft, inst))?;
        }
        draft.push(Op::FunctionEnd, Id::NONE, Id::NONE, Vec::new());
        if self.style.is_livesafe {
            self.prepare_rewriting(&mut draft, func)?;
        }
        Some(draft)
    }

    fn instruction(&mut self, draft: &mut Draft, inst: Inst) -> Option<()> {
        let donor = self.donor;
        let (op, ty) = (donor.op(inst), donor.result_type(inst));
        let has_all = |count: usize| (0..count).all(|index| self.has(donor.operand(inst, index)));
        match op {
            Op::Nop => Some(()),
            _ if opcodes::is_terminator(op) || opcodes::is_merge(op) => self.control(draft, inst),
            Op::Variable if self.fits(ty) => self.local_variable(draft, inst),
            Op::Phi if self.fits_as_data(ty) => self.plain(draft, inst, op, donor.operands(inst).len()),
            // Memory operands are left behind.
            Op::Store | Op::CopyMemory if has_all(2) => self.plain(draft, inst, op, 2),
            Op::Load if has_all(1) => self.plain(draft, inst, op, 1),
            _ if opcodes::is_atomic(op) && has_all(1) => self.atomic(draft, inst),
            Op::CopyLogical | Op::CopyObject if has_all(1) && self.fits(ty) => {
                self.plain(draft, inst, Op::CopyObject, 1)
            }
            Op::AccessChain | Op::InBoundsAccessChain if has_all(1) && self.fits(ty) => self.access_chain(draft, inst),
            Op::ArrayLength if self.fits(ty) => {
                let ty = self.ty(ty)?;
                let length = self.fuzz.ensure_scalar(ty, self.style.max_length.into(), Relevant)?;
                self.emit(draft, inst, Op::CopyObject, ids([length]))
            }
            Op::FunctionCall if self.can_call(draft, inst) => self.call(draft, inst),
            _ if self.can_compute(inst) => self.computation(draft, inst),
            _ => self.stand_in(draft, inst),
        }
    }

    /// Adds an instruction with the result and the result type of the donor's `inst`.
    pub(super) fn emit(
        &mut self,
        draft: &mut Draft,
        inst: Inst,
        op: Op,
        operands: Vec<proto::InstructionOperand>,
    ) -> Option<()> {
        let (ty, result) = (self.donor.result_type(inst), self.donor.result(inst));
        let (ty, result) = if ty.is_some() { (self.ty(ty)?, self.rename(result)) } else { (Id::NONE, Id::NONE) };
        draft.push(op, ty, result, operands);
        Some(())
    }

    /// Adds `op` on the first `count` operands of `inst`, which are ids.
    pub(super) fn plain(&mut self, draft: &mut Draft, inst: Inst, op: Op, count: usize) -> Option<()> {
        let mut operands = Vec::with_capacity(count);
        for id in &self.donor.operands(inst)[..count] {
            operands.push(wire::operand(OperandKind::IdRef, self.value(id.into())?));
        }
        self.emit(draft, inst, op, operands)
    }

    /// Leaves `inst` out. If its result is data, that becomes a copy of an operand of the same type or of a constant.
    pub(super) fn stand_in(&mut self, draft: &mut Draft, inst: Inst) -> Option<()> {
        let (donor, ty) = (self.donor, self.donor.result_type(inst));
        if !self.fits_as_data(ty) {
            return Some(());
        }
        let value = match donor.id_operands(inst).find(|&(_, id)| donor.type_of(id) == Some(ty)) {
            Some((_, operand)) => self.value(operand)?,
            None => self.ty(ty).and_then(|ty| self.filler(ty))?,
        };
        self.emit(draft, inst, Op::CopyObject, ids([value]))
    }

    fn local_variable(&mut self, draft: &mut Draft, inst: Inst) -> Option<()> {
        let mut operands = vec![wire::operand(OperandKind::StorageClass, StorageClass::Function as u32)];
        if self.style.is_livesafe || self.donor.operands(inst).len() > 1 {
            let ty = self.ty(self.donor.result_type(inst))?;
            operands.extend(ids([self.initializer(inst, ty)?]));
        }
        self.emit(draft, inst, Op::Variable, operands)
    }

    fn access_chain(&mut self, draft: &mut Draft, inst: Inst) -> Option<()> {
        let (donor, base) = (self.donor, self.donor.operand(inst, 0));
        // Each index, with the type that it indexes.
        let mut path: Vec<(Id, Id)> = Vec::new();
        let mut ty = donor.pointer(base)?.1;
        for index in donor.operands(inst)[1..].iter().map(Id::from) {
            path.push((ty, index));
            let member = donor.constant_int(index).filter(|_| donor.def_op(ty) == Some(Op::TypeStruct));
            let Some(element) = self.surviving_element(ty, member.unwrap_or(0) as u32) else { return Some(()) };
            ty = element;
        }
        let mut operands = vec![self.value(base)?];
        for (ty, index) in path {
            let count = self.ty(ty).and_then(|ty| self.fuzz.module().element_count(ty))?;
            operands.push(self.index(index, count)?);
        }
        self.emit(draft, inst, donor.op(inst), ids(operands))?;
        if self.style.is_livesafe {
            self.prepare_clamps(draft, inst);
        }
        Some(())
    }

    /// A 32-bit index among `count` elements. It is in range if it is a constant, and can be clamped otherwise.
    fn index(&mut self, index: Id, count: u32) -> Option<Id> {
        let Type::Int { width, signed } = self.donor.value_type(index) else { return None };
        let def = self.donor.def(index)?;
        let fixed = match self.donor.op(def) {
            Op::Constant | Op::SpecConstant => Some(self.donor.operand(def, 0).0),
            _ => (width != 32 || self.donor.is_global(def) && self.donor.op(def) != Op::SpecConstantOp).then_some(0),
        };
        if let Some(value) = fixed {
            return self.fuzz.ensure_int(value % count, signed);
        }
        if self.style.is_livesafe {
            self.fuzz.ensure_bool_type()?;
            self.fuzz.ensure_int(count - 1, signed)?;
        }
        self.value(index)
    }

    /// The arguments of `call` for the parameters that its callee keeps.
    fn arguments(&self, call: Inst) -> Vec<Id> {
        let arguments = self.donor.operands(call)[1..].iter().map(Id::from);
        arguments.filter(|&id| self.donor.type_of(id).is_some_and(|ty| self.fits(ty))).collect()
    }

    fn can_call(&self, draft: &Draft, call: Inst) -> bool {
        let donor = self.donor;
        let is_passable = |id: Id| {
            self.has(id)
                && (donor.pointer(id).is_none()
                    || matches!(donor.def_op(id), Some(Op::Variable | Op::FunctionParameter)))
        };
        let size = donor.callee(call).and_then(|callee| self.donated.get(&callee));
        size.is_some_and(|size| draft.called_size + size <= MAX_INLINED_SIZE)
            && self.arguments(call).into_iter().all(is_passable)
            && (!self.style.is_livesafe
                || are_apart(donor, &Vec::from_iter(self.arguments(call).iter().map(|id| id.0))))
    }

    fn call(&mut self, draft: &mut Draft, call: Inst) -> Option<()> {
        let callee = self.donor.callee(call)?;
        draft.called_size += self.donated.get(&callee)?;
        let mut operands = vec![self.rename(self.donor.func_id(callee))];
        for argument in self.arguments(call) {
            operands.push(self.value(argument)?);
        }
        draft.push(Op::FunctionCall, self.return_type(callee)?, self.rename(self.donor.result(call)), ids(operands));
        Some(())
    }

    /// Whether `inst` can be copied as it is, but for guards.
    fn can_compute(&self, inst: Inst) -> bool {
        let (donor, recipient) = (self.donor, self.fuzz.module());
        let (op, ty, words) = (donor.op(inst), donor.result_type(inst), donor.operands(inst));
        let survives =
            |ty: Id, path: &[u32]| path.iter().try_fold(ty, |ty, &at| self.surviving_element(ty, at)).is_some();
        let type_of = |index: usize| donor.type_of(donor.operand(inst, index)).unwrap_or_default();
        let suits = match op {
            Op::ExtInst => recipient.import_of(ExtSet::Glsl).is_some(),
            Op::CompositeExtract => survives(type_of(0), &words[1..]),
            Op::CompositeInsert => survives(ty, &words[2..]),
            Op::CompositeConstruct if donor.def_op(ty) == Some(Op::TypeArray) => {
                words.len() as u32 == self.style.length(donor, ty)
            }
            Op::Select if recipient.version() < Version(1, 4) => {
                donor.lanes(type_of(0)).1 == donor.lanes(ty).1 && !donor.is_composite(donor.lanes(ty).0)
            }
            Op::ControlBarrier | Op::MemoryBarrier => self.is_among_peers(),
            _ if (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op) => self.is_among_peers(),
            Op::FunctionCall | Op::Phi => false,
            _ if opcodes::is_atomic(op) => false,
            _ => true,
        };
        suits
            && (!ty.is_some() || self.fits_as_data(ty))
            && donor.id_operands(inst).skip(usize::from(op == Op::ExtInst)).all(|(_, id)| self.has(id))
            && verify_new_instruction(donor, inst).is_ok()
            && suits_module(recipient, donor, inst)
            && if self.style.is_livesafe { self.can_guard(inst) } else { self.suits_recipient(inst) }
    }

    /// Whether the recipient's version, capabilities and stages allow `inst`.
    pub(super) fn suits_recipient(&self, inst: Inst) -> bool {
        let (donor, op) = (self.donor, self.donor.op(inst));
        // Where a pointer leads is the donor's affair: it will lead to Private memory, or to memory that suits.
        self.fuzz.module().allows(Term::Op(op))
            && (op == Op::ExtInst || stages_allowing(donor, inst).contains(self.stages))
    }

    /// Whether scopes and subgroup operations that are valid in the donor are sure to be so in the recipient.
    fn is_among_peers(&self) -> bool {
        let (donor, recipient) = (self.donor, self.fuzz.module());
        let mut needed =
            donor.section(Section::Capabilities).map(|inst| Capability::from_u32(donor.operand(inst, 0).0));
        let has_model = |m: &Module| m.has_capability(Capability::VulkanMemoryModel);
        donor.version() <= recipient.version().max(Version(1, 4))
            && has_model(donor) == has_model(recipient)
            && needed.all(|capability| capability.is_some_and(|capability| recipient.has_capability(capability)))
    }

    fn computation(&mut self, draft: &mut Draft, inst: Inst) -> Option<()> {
        let (donor, glsl) = (self.donor, self.fuzz.module().import_of(ExtSet::Glsl));
        let rename = |id: Id| if donor.def_op(id) == Some(Op::ExtInstImport) { glsl } else { self.value(id) };
        let mut operands = wire::operands(donor, inst, rename)?;
        if self.style.is_livesafe {
            self.guard(draft, inst, &mut operands)?;
        }
        self.emit(draft, inst, donor.op(inst), operands)
    }
}
