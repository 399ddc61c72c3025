//! Replaces one use of a number by a load from a uniform buffer that is known to hold it.
//!
//! ```diff
//! # OpDecorate %Settings Block | OpMemberDecorate %Settings 0 Offset 0
//! # OpDecorate %settings DescriptorSet 0 | OpDecorate %settings Binding 0
//! # ; fact {constant_uniform_fact: {uniform_buffer_element_descriptor: {index: [0]}, constant_word: [5]}}
//!   %Settings = OpTypeStruct %int
//!   %settings = OpVariable %ptr_Uniform_Settings Uniform
//! # %all = OpLoad %Settings %settings
//! - %sum = OpIAdd %int %int_1 %int_5
//! + %member = OpAccessChain %ptr_Uniform_int %settings %int_0
//! + %five = OpLoad %int %member
//! + %sum = OpIAdd %int %int_1 %five
//! ```
//! ```json
//! {replace_constant_with_uniform: {id_use_descriptor: use(%int_5, at(%sum, OpIAdd, 0), 1),
//!   uniform_descriptor: {index: [0]}, fresh_id_for_access_chain: %member, fresh_id_for_load: %five}}
//! ```

use smallvec::SmallVec;

use super::rules::{MUST_STAY, float_value, is_dead, point_for, vulkan_hazard};
use crate::analysis::operands::may_replace_operand;
use crate::analysis::pointers::Pointer;
use crate::analysis::promises::{Effect, breaks_promise};
use crate::analysis::stages::{entry_points_reaching, is_listed_if_needed, may_use_global};
use crate::catalogue::prelude::*;
use crate::facts::Uniform;

pub(crate) struct Plan {
    found: IdUse,
    at: Inst,
    block: Block,
    ty: Id,
    pointer_type: Id,
    /// The variable, then the indices.
    chain: SmallVec<[Id; 6]>,
}

impl Transformation for proto::TransformationReplaceConstantWithUniform {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        cx.all_fresh([self.fresh_id_for_access_chain, self.fresh_id_for_load])?;
        let (module, found) = (cx.module(), cx.find_use(&self.id_use_descriptor)?);
        let uniform = self.uniform(cx).ok_or(Reject::Missing("a fact about that uniform"))?;
        require(
            holds_constant(module, uniform, found.id),
            Reject::NotA(found.id, "the constant that the uniform holds"),
        )?;
        let is_allowed =
            may_replace_operand(module, found.inst, found.index, Id::NONE) || is_sample_number(module, found);
        require(is_allowed, Reject::Rule(found.id, MUST_STAY))?;
        let at = point_for(module, found);
        let block =
            module.block_of(at).filter(|_| module.can_insert_before(Op::Load, at)).ok_or(Reject::CannotInsert)?;

        let pointer_type = pointer_type(module, uniform.ty).ok_or(Reject::Missing("a Uniform pointer type"))?;
        let int = module.find_int_type(32, true).ok_or(Reject::Missing("a signed 32-bit integer type"))?;
        let indices = uniform.descriptor.index.iter().map(|&index| module.find_number(int, index.into()));
        let chain: Option<_> = std::iter::once(Some(uniform.variable)).chain(indices).collect();
        let chain = chain.ok_or(Reject::Missing("a constant for an index"))?;
        let is_listed = |entry| is_listed_if_needed(module, &entry, uniform.variable);
        require(
            module.entry_points().all(is_listed)
                || entry_points_reaching(module, module.block_func(block)).into_iter().all(is_listed),
            Reject::Rule(uniform.variable, "is missing from an entry point's interface"),
        )?;
        Ok(Plan { found, at, block, ty: uniform.ty, pointer_type, chain })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let (module, constant, variable) = (cx.module(), plan.found.id, plan.chain[0]);
        vulkan_hazard(module, plan.found, Id::NONE)?;
        let is_bound = may_use_global(module, module.block_func(plan.block), variable);
        require(is_bound, Hazard::Vulkan(variable, "is not used by every entry point that would use it"))?;
        let breaks = breaks_promise(module, plan.block, Effect::GlobalRead);
        require(!breaks, Hazard::Behaviour(variable, "would be read by code that promises not to"))?;
        if is_dead(cx, plan.found) {
            return Ok(());
        }
        let is_steady = Pointer::of(module, variable).is_some_and(|pointer| pointer.is_read_only());
        require(is_steady, Hazard::Behaviour(variable, "may be written by the shader"))?;
        let is_rounded =
            self.uniform(cx).is_some_and(|uniform| is_relaxed(module, uniform)) && !fits_16_bits(module, constant);
        require(!is_rounded, Hazard::Behaviour(variable, "has too little precision for the constant"))?;
        // Arithmetic at run time may flush a subnormal, or drop the sign of a zero, where folding would not.
        let is_fragile = |(value, is_subnormal): (f64, bool)| is_subnormal || value == 0.0 && value.is_sign_negative();
        require(!float_value(module, constant).is_some_and(is_fragile), Hazard::InexactFloat(constant))
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let (at, pointer, value) =
            (Pos::Before(plan.at), Id(self.fresh_id_for_access_chain), Id(self.fresh_id_for_load));
        edit.ir.insert(at, Op::AccessChain, plan.pointer_type, pointer, plan.chain);
        edit.ir.insert(at, Op::Load, plan.ty, value, [pointer]);
        edit.ir.set_operand(plan.found.inst, plan.found.index, value);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id_for_access_chain, self.fresh_id_for_load]
    }

    fn explain(&self) -> String {
        let found = IdUseDescriptor::phrase(&self.id_use_descriptor);
        format!("Replace the constant {found} by %{}, loaded from a uniform that holds it.", self.fresh_id_for_load)
    }
}

impl proto::TransformationReplaceConstantWithUniform {
    fn uniform<'a>(&self, cx: &'a Context) -> Option<&'a Uniform> {
        cx.facts().uniform(self.uniform_descriptor.as_ref().unwrap_or(&Default::default()))
    }
}

pub(super) fn holds_constant(module: &Module, uniform: &Uniform, id: Id) -> bool {
    module.def(id).is_some_and(|inst| {
        module.result_type(inst) == uniform.ty
            && module.op(inst) == Op::Constant
            && module.operands(inst) == uniform.words
    })
}

/// The last undecorated pointer type to `ty` in uniform storage.
fn pointer_type(module: &Module, ty: Id) -> Option<Id> {
    module
        .declared(Op::TypePointer, Id::NONE, &[StorageClass::Uniform as u32, ty.0])
        .rfind(|&id| !module.is_decorated(id))
}

/// Whether the use picks a sample for a texel pointer. Only with one sample per texel must that be a constant.
fn is_sample_number(module: &Module, found: IdUse) -> bool {
    const MULTISAMPLED: usize = 4;
    let image = || module.def(module.pointer(module.operand(found.inst, 0))?.1);
    module.op(found.inst) == Op::ImageTexelPointer
        && image().is_some_and(|image| module.operand(image, MULTISAMPLED).0 == 1)
}

/// Whether the variable, or a member on the way to the number, has relaxed precision.
fn is_relaxed(module: &Module, uniform: &Uniform) -> bool {
    let mut ty = module.pointer(uniform.variable).map_or(Id::NONE, |(_, pointee)| pointee);
    module.has_decoration(uniform.variable, Decoration::RelaxedPrecision)
        || uniform.descriptor.index.iter().any(|&index| {
            let element = module.element_type(ty, index).unwrap_or_default();
            module.member_decoration(std::mem::replace(&mut ty, element), index, Decoration::RelaxedPrecision).is_some()
        })
}

/// Whether relaxed precision keeps the constant as it is.
fn fits_16_bits(module: &Module, constant: Id) -> bool {
    const FRACTION_BITS_LOST: u32 = 52 - 10;
    let bits = module.constant_bits(constant).unwrap_or(u64::MAX);
    match (float_value(module, constant), module.value_type(constant)) {
        (Some((value, _)), _) => {
            let is_in_range = value == 0.0 || (1.0 / 8192.0..16384.0).contains(&value.abs());
            is_in_range && value.to_bits().trailing_zeros() >= FRACTION_BITS_LOST
        }
        (_, Type::Int { width: 32, signed: true }) => i16::try_from(bits as i32).is_ok(),
        _ => u16::try_from(bits).is_ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A buffer that holds 1, 70000 and the smallest float.
    const BUFFER: &str = "
        OpDecorate %S Block | OpMemberDecorate %S 0 Offset 0 | OpMemberDecorate %S 1 Offset 4
        OpMemberDecorate %S 2 Offset 8 | OpDecorate %u DescriptorSet 0 | OpDecorate %u Binding 0
        %S = OpTypeStruct %int %int %float | %u = OpVariable %ptr_Uniform_S Uniform
        ; fact {constant_uniform_fact: {uniform_buffer_element_descriptor: {index: [0]}, constant_word: [1]}}
        ; fact {constant_uniform_fact: {uniform_buffer_element_descriptor: {index: [1]}, constant_word: [70000]}}
        ; fact {constant_uniform_fact: {uniform_buffer_element_descriptor: {index: [2]}, constant_word: [1]}}";
    const READY: &str = "; needs %ptr_Uniform_int %ptr_Uniform_float %int_0 %int_1 %int_2";
    const USED: &str = "%all = OpLoad %S %u";
    const SUM: &str = "%x = OpIAdd %int %int_1 %int_70000";
    const ONE: &str = "use(%int_1, at(%x, OpIAdd, 0), 0)";

    fn with_buffer(parts: &[&str]) -> Case {
        Case::new(&format!("{BUFFER}\n{}", parts.join("\n")))
    }

    fn step(found: &str, member: u32) -> String {
        format!(
            "{{replace_constant_with_uniform: {{id_use_descriptor: {found}, uniform_descriptor: {{index: [{member}]}},
                fresh_id_for_access_chain: %chain, fresh_id_for_load: %load}}}}"
        )
    }

    #[test]
    fn rejects_a_uniform_that_is_unknown_different_or_out_of_reach() {
        let case = with_buffer(&[READY, SUM]);
        assert_eq!(case.reject(&step(ONE, 0).replace("%load", "%chain")), Reject::NotFresh(case.id("chain")));
        assert_eq!(case.reject(&step(ONE, 3)), Reject::Missing("a fact about that uniform"));
        for other in [1, 2] {
            assert_eq!(
                case.reject(&step(ONE, other)),
                Reject::NotA(case.id("int_1"), "the constant that the uniform holds")
            );
        }
        assert_eq!(with_buffer(&[SUM]).reject(&step(ONE, 0)), Reject::Missing("a Uniform pointer type"));
        let case = with_buffer(&["; needs %ptr_Uniform_int", SUM]);
        assert_eq!(case.reject(&step(ONE, 0)), Reject::Missing("a constant for an index"));
        let case = with_buffer(&[READY, SUM, "; version 1.4", r#"OpEntryPoint GLCompute %main "main""#]);
        assert_eq!(
            case.reject(&step(ONE, 0)),
            Reject::Rule(case.id("u"), "is missing from an entry point's interface")
        );
    }

    #[test]
    fn member_indices_initializers_scopes_and_selectors_stay() {
        let case = with_buffer(&[
            READY,
            "%v = OpVariable %ptr_Function_int Function %int_1 | %p = OpAccessChain %ptr_Uniform_int %u %int_1",
            "OpMemoryBarrier %int_1 %uint_72 | OpSelectionMerge %merge None | OpSwitch %int_1 %merge | %merge = OpLabel",
        ]);
        for found in ["at(%v, OpVariable, 0), 1", "at(%p, OpAccessChain, 0), 1", "at(%p, OpMemoryBarrier, 0), 0"] {
            assert_eq!(
                case.reject(&step(&format!("use(%int_1, {found})"), 0)),
                Reject::Rule(case.id("int_1"), MUST_STAY)
            );
        }
        assert_eq!(case.reject(&step("use(%int_1, at(%p, OpSwitch, 0), 0)", 0)), Reject::CannotInsert);
    }

    #[test]
    fn the_load_for_a_phi_goes_in_the_predecessor() {
        let mut case = with_buffer(&[READY, USED, "OpBranch %next | %next = OpLabel | %x = OpPhi %int %int_1 %entry"]);
        case.apply(&step("use(%int_1, at(%x, OpPhi, 0), 0)", 0));
        case.assert_has("%load = OpLoad %int %chain | OpBranch %next | %next = OpLabel | %x = OpPhi %int %load %entry");
    }

    #[test]
    fn an_unused_buffer_does_not_become_used() {
        let case = with_buffer(&[READY, SUM]);
        assert!(matches!(case.hazard(&step(ONE, 0)), Some(Hazard::Vulkan(id, _)) if id == case.id("u")));
    }

    #[test]
    fn the_loaded_value_must_be_exact() {
        let case = with_buffer(&[READY, USED, SUM, "OpDecorate %u RelaxedPrecision"]);
        assert_eq!(case.hazard(&step(ONE, 0)), None);
        assert_eq!(
            case.hazard(&step("use(%int_70000, at(%x, OpIAdd, 0), 1)", 1)),
            Some(Hazard::Behaviour(case.id("u"), "has too little precision for the constant"))
        );
        let case = with_buffer(&[READY, USED, "%tiny = OpConstant %float 0x1p-149 | %x = OpFNegate %float %tiny"]);
        assert_eq!(
            case.hazard(&step("use(%tiny, at(%x, OpFNegate, 0), 0)", 2)),
            Some(Hazard::InexactFloat(case.id("tiny")))
        );
        let case = Case::new(&[&BUFFER.replace("Block", "BufferBlock"), READY, USED, SUM].join("\n"));
        assert_eq!(case.hazard(&step(ONE, 0)), Some(Hazard::Behaviour(case.id("u"), "may be written by the shader")));
    }
}
