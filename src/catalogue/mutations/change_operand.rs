//! Replaces an operand, a constant or a condition by any value of its type. It changes behaviour, so it is made only
//! under `--allow-behaviour-change`, and never where the value flows into the exit test of a loop.
//!
//! ```diff
//!   %sum = OpIAdd %int %int_1 %int_2
//! - %x = OpIMul %int %sum %int_2
//! + %x = OpIMul %int %sum %sum
//! ```
//! ```json
//! {change_operand: {id_use_descriptor: use(%int_2, at(%x, OpIMul, 0), 1), replacement_id: %sum}}
//! ```

use super::influence::hazard_of_changing;
use super::substitution::{self, is_open, pick_substitute};
use crate::catalogue::operands::rules::vulkan_hazard;
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationChangeOperand {
    type Plan = IdUse;

    fn check(&self, cx: &Context) -> Result<IdUse, Reject> {
        let found = cx.find_use(&self.id_use_descriptor)?;
        substitution::check(cx, found, Id(self.replacement_id)).map(|()| found)
    }

    fn hazard(&self, &found: &IdUse, cx: &Context) -> Result<(), Hazard> {
        vulkan_hazard(cx.module(), found, Id::NONE)?;
        Err(hazard_of_changing(cx, found.inst))
    }

    fn apply(&self, found: IdUse, edit: &mut Edit) {
        edit.ir.set_operand(found.inst, found.index, self.replacement_id);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        let found = IdUseDescriptor::phrase(&self.id_use_descriptor);
        format!("Change {found} to %{}, which may differ.", self.replacement_id)
    }
}

pub(super) const OPERANDS: Pass =
    Pass::new("change_operands", "Replace an operand by any value of its type", change_operand).changing_behaviour();
pub(super) const CONSTANTS: Pass =
    Pass::new("change_constants", "Replace a use of a number by a corner case", change_constant).changing_behaviour();
pub(super) const CONDITIONS: Pass =
    Pass::new("change_conditions", "Make a branch or a select depend on another value", change_condition)
        .burst(3)
        .changing_behaviour();

/// Zeros, ones, limits, a subnormal, an infinity and a NaN.
const FLOATS: [f32; 10] = [0.0, -0.0, 1.0, -1.0, 0.5, f32::MAX, f32::MIN_POSITIVE, 1e-40, f32::INFINITY, f32::NAN];
const HALVES: [u64; 10] = [0, 0x8000, 0x3c00, 0xbc00, 0x3800, 0x7bff, 0x0400, 1, 0x7c00, 0x7e00];

fn is_live_and_open(fuzz: &Fuzzer, found: IdUse) -> bool {
    fuzz.live_block(found.inst).is_some() && is_open(fuzz.module(), found)
}

fn commit(fuzz: &mut Fuzzer, found: IdUse, new: Id) -> Option<()> {
    let id_use_descriptor = fuzz.describe_use(found);
    fuzz.commit(proto::TransformationChangeOperand { id_use_descriptor, replacement_id: new.0 })
}

fn change_operand(fuzz: &mut Fuzzer) -> Option<()> {
    let found = fuzz.pick_use(|found| is_live_and_open(fuzz, found))?;
    let new = pick_substitute(fuzz, found)?;
    commit(fuzz, found, new)
}

fn change_condition(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let condition = |inst| IdUse { inst, index: 0, id: m.operand(inst, 0) };
    let ops = [Op::BranchConditional, Op::Switch, Op::Select];
    let found = condition(fuzz.pick_inst(&ops, |inst| is_live_and_open(fuzz, condition(inst)))?);
    let new = pick_substitute(fuzz, found)?;
    commit(fuzz, found, new)
}

fn change_constant(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let is_number = |found: IdUse| m.constant_bits(found.id).is_some() && !opcodes::is_access_chain(m.op(found.inst));
    let found = fuzz.pick_use(|found| is_number(found) && is_live_and_open(fuzz, found))?;
    vulkan_hazard(m, found, Id::NONE).ok()?;
    (hazard_of_changing(fuzz, found.inst) == Hazard::Deliberate).then_some(())?;
    let (ty, old) = (m.type_of(found.id)?, m.constant_bits(found.id)?);
    let bits = match m.ty(ty) {
        Type::Int { width, .. } => {
            let sign = 1_u64 << (width.clamp(1, 64) - 1);
            fuzz.random.pick(&[
                0,
                1,
                u64::MAX,
                sign,
                sign - 1,
                width.into(),
                old.wrapping_add(1),
                old.wrapping_sub(1),
            ])?
        }
        Type::Float { width: 16 } => fuzz.random.pick(&HALVES)?,
        Type::Float { width: 32 } => fuzz.random.pick(&FLOATS)?.to_bits().into(),
        Type::Float { width: 64 } => f64::from(fuzz.random.pick(&FLOATS).filter(|value| !value.is_nan())?).to_bits(),
        _ => return None,
    };
    let new = fuzz.ensure_scalar(ty, bits, Relevant).filter(|&new| new != found.id)?;
    commit(fuzz, found, new)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(found: &str, new: &str) -> String {
        format!("{{change_operand: {{id_use_descriptor: {found}, replacement_id: %{new}}}}}")
    }

    #[test]
    fn a_change_is_deliberate_only_where_nothing_else_is_wrong() {
        let case = Case::new(
            "; needs %int_7 | ; fact {data_synonym_fact: {data1: {object: %copy}, data2: {object: %int_1}}}
             %Image = OpTypeImage %float 2D 0 0 0 1 Unknown | %Sampled = OpTypeSampledImage %Image
             OpDecorate %texture DescriptorSet 0 | OpDecorate %texture Binding 0
             %texture = OpVariable %ptr_UniformConstant_Sampled UniformConstant
             %copy = OpCopyObject %int %int_1 | %not = OpNot %int %int_1 | %image = OpLoad %Sampled %texture
             %gather = OpImageGather %v4float %image %null_v2float %int_1",
        );
        let hazard = |found| case.hazard(&step(found, "int_7"));
        assert_eq!(hazard("use(%int_1, at(%not, OpNot, 0), 0)"), Some(Hazard::Deliberate));
        assert_eq!(
            hazard("use(%int_1, at(%copy, OpCopyObject, 0), 0)"),
            Some(Hazard::Vulkan(case.id("copy"), "is known to equal another value"))
        );
        assert_eq!(
            hazard("use(%int_1, at(%gather, OpImageGather, 0), 2)"),
            Some(Hazard::Vulkan(case.id("int_1"), crate::catalogue::operands::rules::MUST_STAY))
        );
    }
}
