//! Replaces one use of a value that does not matter by any other value of its type.
//!
//! ```diff
//! # ; fact {id_is_irrelevant: {result_id: %spare}}
//! # ; fact {id_is_irrelevant: {result_id: %int_7}}
//!   %sum = OpIAdd %int %int_1 %int_2
//! - %spare = OpCopyObject %int %int_7
//! + %spare = OpCopyObject %int %sum
//! ```
//! ```json
//! {replace_irrelevant_id: {id_use_descriptor: use(%int_7, at(%spare, OpCopyObject, 0), 0), replacement_id: %sum}}
//! ```

use super::rules::{MUST_STAY, is_dead, pick_use_of, point_for, vulkan_hazard};
use crate::analysis::convergence::has_convergent_code;
use crate::analysis::decorations::may_be_used_by;
use crate::analysis::operands::{is_pinned_operand, needs_constant};
use crate::analysis::risky::is_risky_operand;
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationReplaceIrrelevantId {
    type Plan = IdUse;

    fn check(&self, cx: &Context) -> Result<IdUse, Reject> {
        let (module, found) = (cx.module(), cx.find_use(&self.id_use_descriptor)?);
        require(cx.is_irrelevant(found.id), Reject::NotA(found.id, "irrelevant"))?;
        let (new, ty) = (Id(self.replacement_id), cx.type_of(found.id)?);
        require(cx.type_of(new)? == ty, Reject::WrongType(new, ty))?;
        require(may_be_used_by(module, new, found.inst), Reject::Rule(new, "may have no other kind of use"))?;
        let is_variable = module.op(found.inst) == Op::Variable;
        let is_allowed = is_open(module, found) && (!is_variable || module.is_constant(new));
        require(is_allowed, Reject::Rule(found.id, MUST_STAY))?;
        let is_bound_elsewhere = module.def_op(new) == Some(Op::SampledImage)
            && (module.def_block(new) != module.block_of(found.inst) || module.op(found.inst) == Op::Select);
        let is_available = module.is_available_at_use(new, found.inst, found.index) && !is_bound_elsewhere;
        require(is_available, Reject::Unavailable(new)).map(|()| found)
    }

    fn hazard(&self, &found: &IdUse, cx: &Context) -> Result<(), Hazard> {
        let (module, new) = (cx.module(), Id(self.replacement_id));
        vulkan_hazard(module, found, new)?;
        if is_dead(cx, found) {
            return Ok(());
        }
        let is_risky = is_risky_operand(module, found.inst, found.index);
        require(!is_risky, Hazard::Behaviour(found.id, "is an operand for which some values are undefined"))?;
        let branching = module.block_of(found.inst).filter(|_| opcodes::is_branch(module.op(found.inst)));
        if let Some(block) = branching.filter(|_| !module.is_constant(new)) {
            let is_solo = !has_convergent_code(module, module.block_func(block));
            require(is_solo, Hazard::Behaviour(new, "may part invocations that have to run together"))?;
            cx.parting_hazard(found.inst)?;
        }
        require(is_defined(module, new), Hazard::Behaviour(new, "may be undefined"))
    }

    fn apply(&self, found: IdUse, edit: &mut Edit) {
        edit.ir.set_operand(found.inst, found.index, self.replacement_id);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        let found = IdUseDescriptor::phrase(&self.id_use_descriptor);
        format!("Replace the irrelevant {found} by %{}.", self.replacement_id)
    }
}

/// Whether the operand takes a different value. An index never does: it may have been clamped.
fn is_open(module: &Module, IdUse { inst, index, .. }: IdUse) -> bool {
    use Op::*;
    match module.op(inst) {
        AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain | RawAccessChainNV => false,
        op => !is_pinned_operand(module, inst, index) && (op == Variable || !needs_constant(module, inst, index)),
    }
}

pub(super) const PASS: Pass =
    Pass::new("replace_irrelevant_ids", "Replace values that do not matter by others", attempt).weight(14).staple();

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let found = (0..4).find_map(|_| pick_use_of(fuzz, pick_irrelevant(fuzz)?, |found| is_open(module, found)))?;
    let (is_variable, is_dead) = (module.op(found.inst) == Op::Variable, is_dead(fuzz, found));
    // Each try at proving a value defined has a cost, and constants need none.
    let mut proofs = 0..3;
    let new = fuzz.pick_value_of_type(point_for(module, found), module.type_of(found.id)?, |id| {
        id != found.id
            && (module.is_constant(id)
                || !is_variable && (is_dead || proofs.next().is_some() && is_defined(module, id)))
    })?;
    fuzz.commit(proto::TransformationReplaceIrrelevantId {
        id_use_descriptor: fuzz.describe_use(found),
        replacement_id: new.0,
    })
}

fn pick_irrelevant(fuzz: &Fuzzer) -> Option<Id> {
    let in_dead_block = || {
        let results = fuzz.module().body(fuzz.pick_dead_block()?).take(24).map(|inst| fuzz.module().result(inst));
        fuzz.random.pick_from(results.filter(|&id| fuzz.is_irrelevant(id)))
    };
    fuzz.random.percent(30).then(in_dead_block).flatten().or_else(|| fuzz.random.pick(fuzz.facts().irrelevant_ids()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "
        OpCapability GroupNonUniform | ; needs %int_2 %float_1
        ; fact {id_is_irrelevant: {result_id: %int_1}} | ; fact {id_is_irrelevant: {result_id: %true}}
        ; fact {block_is_dead_fact: {block_id: %dead}}
        %array = OpVariable %ptr_Function_arr3_int Function | %start = OpVariable %ptr_Function_int Function %int_1
        %element = OpAccessChain %ptr_Function_int %array %int_1 | %garbage = OpLoad %int %element
        %sum = OpIAdd %int %int_1 %int_3 | %quotient = OpSDiv %int %int_3 %int_1 | %less = OpSLessThan %bool %sum %int_3
        OpSelectionMerge %merge None | OpBranchConditional %true %merge %dead
        %dead = OpLabel | %never = OpSDiv %int %int_3 %int_1 | %again = OpSNegate %int %never | OpBranch %merge
        %merge = OpLabel | %first = OpGroupNonUniformElect %bool %uint_3";

    fn step(found: &str, new: &str) -> String {
        format!("{{replace_irrelevant_id: {{id_use_descriptor: {found}, replacement_id: %{new}}}}}")
    }

    #[test]
    fn rejects_what_must_stay_or_does_not_fit() {
        let case = Case::new(MODULE);
        let reject = |found, new| case.reject(&step(found, new));
        let addend = "use(%int_1, at(%sum, OpIAdd, 0), 0)";
        let must_stay = Reject::Rule(case.id("int_1"), MUST_STAY);
        assert_eq!(reject("use(%int_1, at(%sum, OpIAdd, 0), 1)", "int_2"), Reject::NoSuchUse(case.id("int_1")));
        assert_eq!(
            reject("use(%int_3, at(%sum, OpIAdd, 0), 1)", "int_2"),
            Reject::NotA(case.id("int_3"), "irrelevant")
        );
        assert_eq!(reject(addend, "float_1"), Reject::WrongType(case.id("float_1"), case.id("int")));
        assert_eq!(reject(addend, "main"), Reject::NotA(case.id("main"), "a value"));
        assert_eq!(reject(addend, "quotient"), Reject::Unavailable(case.id("quotient")));
        assert_eq!(reject("use(%int_1, at(%element, OpAccessChain, 0), 1)", "int_2"), must_stay);
        assert_eq!(reject("use(%int_1, at(%start, OpVariable, 0), 1)", "sum"), must_stay);
        assert_eq!(case.hazard(&step("use(%int_1, at(%start, OpVariable, 0), 1)", "int_2")), None);
    }

    #[test]
    fn live_code_takes_only_defined_values_and_no_new_divisor() {
        let case = Case::new(MODULE);
        let hazard = |found, new| case.hazard(&step(found, new));
        assert_eq!(
            hazard("use(%int_1, at(%sum, OpIAdd, 0), 0)", "garbage"),
            Some(Hazard::Behaviour(case.id("garbage"), "may be undefined"))
        );
        assert!(hazard("use(%int_1, at(%quotient, OpSDiv, 0), 1)", "sum").is_some());
        assert_eq!(hazard("use(%int_1, at(%never, OpSDiv, 0), 1)", "garbage"), None);
        assert_eq!(hazard("use(%never, at(%again, OpSNegate, 0), 0)", "garbage"), None);
    }

    #[test]
    fn a_branch_near_subgroup_operations_stays_uniform() {
        let case = Case::new(MODULE);
        assert_eq!(
            case.hazard(&step("use(%true, at(%less, OpBranchConditional, 0), 0)", "less")),
            Some(Hazard::Behaviour(case.id("less"), "may part invocations that have to run together"))
        );
    }

    #[test]
    fn a_sampled_image_stays_in_its_block_and_an_offset_stays_constant() {
        let case = Case::new(
            "%Image = OpTypeImage %float 2D 0 0 0 1 Unknown | %Sampler = OpTypeSampler | %Sampled = OpTypeSampledImage %Image
            ; fact {block_is_dead_fact: {block_id: %dead}} | ; fact {id_is_irrelevant: {result_id: %null_v2int}}
            %outer = OpSampledImage %Sampled %undef_Image %undef_Sampler | %shift = OpNot %v2int %null_v2int
            OpSelectionMerge %merge None | OpBranchConditional %true %merge %dead
            %dead = OpLabel | %inner = OpSampledImage %Sampled %undef_Image %undef_Sampler
            %x = OpImageSampleExplicitLod %v4float %inner %null_v2float Lod|ConstOffset %float_0 %null_v2int
            OpBranch %merge | %merge = OpLabel",
        );
        let reject = |id: &str, index: u32, new| {
            case.reject(&step(&format!("use(%{id}, at(%x, OpImageSampleExplicitLod, 0), {index})"), new))
        };
        assert_eq!(reject("inner", 0, "outer"), Reject::Unavailable(case.id("outer")));
        assert_eq!(reject("null_v2int", 4, "shift"), Reject::Rule(case.id("null_v2int"), MUST_STAY));
    }
}
