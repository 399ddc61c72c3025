//! What a livesafe function needs beyond a dead one: guards on risky operands, and the ids and constants with which
//! add_function rewrites it.

use rspirv::grammar::OperandKind;
use spirv::GlslStd450Op;

use super::super::add_function::domains::{Range, demands, may_convert_a_nan, range};
use super::super::add_function::wire;
use super::super::draft::{Draft, ensure_loop_limit, ids, loop_limiter};
use super::donation::Donation;
use crate::catalogue::prelude::*;
use crate::ir::grammar::ExtSet;

/// The bounds that guards on floats choose from, each with its bits as a half. Few, so that guards share constants.
const FLOAT_BOUNDS: [(f32, u64); 4] = [(-64.0, 0xd400), (0.0, 0), (1.0, 0x3c00), (64.0, 0x5400)];

impl Donation<'_, '_> {
    /// Whether guards can make the donor's `inst` safe for any operands.
    pub(super) fn can_guard(&self, inst: Inst) -> bool {
        let donor = self.donor;
        let is_integer = |index: usize| {
            let ty = donor.type_of(donor.operand(inst, index)).unwrap_or_default();
            matches!(donor.ty(donor.lanes(ty).0), Type::Int { .. })
        };
        let can_clamp = self.fuzz.module().import_of(ExtSet::Glsl).is_some();
        demands(donor, inst, |_| None).is_some_and(|all| can_clamp || all.iter().all(|&(index, _)| is_integer(index)))
    }

    /// Adds the guards that `inst` needs, and puts their results among `operands`, its operands in the recipient.
    pub(super) fn guard(
        &mut self,
        draft: &mut Draft,
        inst: Inst,
        operands: &mut [proto::InstructionOperand],
    ) -> Option<()> {
        if may_convert_a_nan(self.donor, inst, |_| false) {
            let ty = self.donor.type_of(self.donor.operand(inst, 0)).and_then(|ty| self.ty(ty))?;
            operands[0].operand_data[0] = self.splat(ty, 0)?.0;
        }
        let known = |index: usize| range(self.fuzz, self.fuzz.module(), Id(operands[index].operand_data[0]));
        let mut unmet = demands(self.donor, inst, known)?;
        unmet.retain(|&mut (index, needed)| !known(index).is_some_and(|found| needed.contains(found)));
        for (index, needed) in unmet {
            let ty = self.donor.type_of(self.donor.operand(inst, index)).and_then(|ty| self.ty(ty))?;
            let (word, m) = (&mut operands[index].operand_data[0], self.fuzz.module());
            *word = match m.ty(m.lanes(ty).0) {
                Type::Float { width } => self.clamp_float(draft, Id(*word), ty, width, needed)?.0,
                _ => self.mask_integer(draft, Id(*word), ty, needed)?.0,
            };
        }
        Some(())
    }

    fn mask_integer(&mut self, draft: &mut Draft, mut value: Id, ty: Id, needed: Range) -> Option<Id> {
        let mask = needed.high.is_finite().then(|| (1 << (needed.high as u64 + 1).ilog2()) - 1);
        for (op, bits) in [(Op::BitwiseAnd, mask), (Op::BitwiseOr, (needed.low > 0.0).then_some(1))] {
            let Some(bits) = bits else { continue };
            let (constant, result) = (self.splat(ty, bits)?, Id(self.fuzz.fresh_id()));
            draft.push(op, ty, result, ids([value, constant]));
            value = result;
        }
        Some(value)
    }

    /// NClamp turns a NaN into its lower bound.
    fn clamp_float(&mut self, draft: &mut Draft, value: Id, ty: Id, width: u32, needed: Range) -> Option<Id> {
        let mut within =
            FLOAT_BOUNDS.iter().filter(|(bound, _)| (needed.low..=needed.high).contains(&f64::from(*bound)));
        let mut operands = ids([self.fuzz.module().import_of(ExtSet::Glsl)?]);
        operands.push(wire::operand(OperandKind::LiteralExtInstInteger, GlslStd450Op::NClamp as u32));
        operands.extend(ids([value]));
        for &(bound, half) in [within.clone().next()?, within.next_back()?] {
            let bits = match width {
                16 => half,
                32 => bound.to_bits().into(),
                _ => f64::from(bound).to_bits(),
            };
            operands.extend(ids([self.splat(ty, bits)?]));
        }
        let result = Id(self.fuzz.fresh_id());
        draft.push(Op::ExtInst, ty, result, operands);
        Some(result)
    }

    /// A relevant constant of the recipient's scalar or vector type `ty`, with these bits in every lane.
    fn splat(&mut self, ty: Id, bits: u64) -> Option<Id> {
        let (component, lanes) = self.fuzz.module().lanes(ty);
        let scalar = self.fuzz.ensure_scalar(component, bits, Relevant)?;
        if lanes == 1 { Some(scalar) } else { self.fuzz.ensure_composite(ty, &vec![scalar; lanes as usize], Relevant) }
    }

    pub(super) fn prepare_clamps(&mut self, draft: &mut Draft, chain: Inst) {
        let indices = 1..self.donor.operands(chain).len();
        draft.step.access_chain_clamping_info.push(proto::AccessChainClampingInfo {
            access_chain_id: self.rename(self.donor.result(chain)).0,
            compare_and_select_ids: pairs(indices.map(|_| (self.fuzz.fresh_id(), self.fuzz.fresh_id()))),
        });
    }

    /// Completes the step for the donor's `func` with what its loops and aborts need.
    pub(super) fn prepare_rewriting(&mut self, draft: &mut Draft, func: Func) -> Option<()> {
        let (donor, step) = (self.donor, &mut draft.step);
        step.is_livesafe = true;
        step.loop_limiter_variable_id = self.fuzz.fresh_id();
        for header in donor.blocks(func).filter(|&block| donor.is_loop_header(block)) {
            step.loop_limiter_info.push(self.limiter(header)?);
        }
        if !step.loop_limiter_info.is_empty() {
            step.loop_limit_constant_id = ensure_loop_limit(self.fuzz)?.0;
        }
        let aborts = donor.notable(func).iter().any(|&inst| opcodes::is_abort(donor.op(inst)));
        if aborts && self.fits_as_data(donor.return_type(func)) {
            step.kill_unreachable_return_value_id = self.return_type(func).and_then(|ty| self.filler(ty))?.0;
        }
        Some(())
    }

    fn limiter(&mut self, header: Block) -> Option<proto::LoopLimiterInfo> {
        let donor = self.donor;
        let merge = donor.merge_block(header)?;
        let mut phi_id = Vec::new();
        if donor.back_edge_block(header).is_some_and(|latch| !donor.has_edge(latch, merge)) {
            for ty in donor.phis(merge).map(|phi| donor.result_type(phi)) {
                if self.fits_as_data(ty) {
                    phi_id.push(self.ty(ty).and_then(|ty| self.filler(ty))?.0);
                }
            }
        }
        let header = self.rename(donor.label(header));
        Some(loop_limiter(self.fuzz, header, phi_id))
    }
}
