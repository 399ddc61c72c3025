//! Makes a pointer into what an available pointer refers to. Each index into an array, a matrix or a vector is clamped
//! to its last element. If the base's pointee is irrelevant, so is the result's.
//!
//! ```diff
//! # %spec = OpSpecConstant %int 1
//!   %array = OpVariable %ptr_Function_arr3_int Function
//!   %i = OpIAdd %int %spec %int_7
//! + %fits = OpULessThanEqual %bool %i %int_2
//! + %clamped = OpSelect %int %fits %i %int_2
//! + %element = OpAccessChain %ptr_Function_int %array %clamped
//!   OpReturn
//! ```
//! ```json
//! {access_chain: {fresh_id: %element, pointer_id: %array, index_id: [%i],
//!   fresh_ids_for_clamping: [pair(%fits, %clamped)], instruction_to_insert_before: at(%i, OpReturn, 0)}}
//! ```

use smallvec::SmallVec;

use crate::analysis::pointers::indexed_type;
use crate::catalogue::prelude::*;
use crate::step::memory::mention_hazard;

pub(crate) struct Plan {
    at: Inst,
    ty: Id,
    /// One entry for each index; `None` for that of a struct member.
    clamps: SmallVec<[Option<Clamp>; 4]>,
}

#[derive(Clone, Copy)]
struct Clamp {
    index: Id,
    index_type: Id,
    last: Id,
    bool_type: Id,
    /// The fresh ids of the comparison and of the selection.
    fits: Id,
    result: Id,
}

impl Transformation for proto::TransformationAccessChain {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, at) = (cx.module(), cx.insert_point(&self.instruction_to_insert_before, Op::AccessChain)?);
        let (class, mut pointee) = cx.pointer_at(self.pointer_id, at)?;
        require(self.index_id.len() <= limits::INDICES, Reject::Malformed("there are too many indices"))?;
        let (mut spare_ids, mut clamps) = (self.fresh_ids_for_clamping.iter(), SmallVec::new());
        for index in self.index_id.iter().map(Id::from) {
            let index_type = cx.type_at(index, at)?;
            require(
                matches!(module.ty(index_type), Type::Int { width: 32, .. }),
                Reject::NotA(index, "a 32-bit integer"),
            )?;
            let count = module.element_count(pointee).ok_or(Reject::NotA(pointee, "a composite type of known size"))?;
            let is_struct = module.def_op(pointee) == Some(Op::TypeStruct);
            pointee = indexed_type(module, pointee, index)
                .filter(|_| !is_struct || module.def_op(index) == Some(Op::Constant))
                .ok_or(Reject::NotA(index, "the constant index of a member"))?;
            clamps.push(if is_struct {
                None
            } else {
                let ids = spare_ids.next().ok_or(Reject::NoIdFor(index))?;
                let last = count.checked_sub(1).and_then(|last| module.find_number(index_type, last.into()));
                let last = last.ok_or(Reject::Missing("a constant for the last index"))?;
                let bool_type = module.find_bool_type().ok_or(Reject::Missing("a boolean type"))?;
                Some(Clamp { index, index_type, last, bool_type, fits: Id(ids.first), result: Id(ids.second) })
            });
        }
        let ty = module.find_pointer_type(class, pointee).ok_or(Reject::Missing("the result's pointer type"))?;
        let plan = Plan { at, ty, clamps };
        cx.all_fresh(
            plan.clamps.iter().flatten().flat_map(|clamp| [clamp.fits, clamp.result]).chain([Id(self.fresh_id)]),
        )?;
        Ok(plan)
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        base_hazard(cx, plan.at, Id(self.pointer_id))?;
        // VUID-RuntimeSpirv-None-04745
        if matches!(cx.module().pointer(Id(self.pointer_id)), Some((StorageClass::PushConstant, _))) {
            let computed = plan.clamps.iter().flatten().find(|clamp| !cx.is_uniform(clamp.index));
            computed.map_or(Ok(()), |it| {
                Err(Hazard::Vulkan(it.index, "may not be uniform, and indexes a push constant"))
            })?;
        }
        for id in plan.clamps.iter().flatten().flat_map(|clamp| [clamp.index, clamp.last]) {
            require(
                cx.live_block(plan.at).is_none() || cx.is_stable(id),
                Hazard::Behaviour(id, "may defeat the clamp"),
            )?;
        }
        Ok(())
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let (at, base) = (Pos::Before(plan.at), Id(self.pointer_id));
        for &Clamp { index, index_type, last, bool_type, fits, result } in plan.clamps.iter().flatten() {
            edit.ir.insert(at, Op::ULessThanEqual, bool_type, fits, [index, last]);
            edit.ir.insert(at, Op::Select, index_type, result, [fits, index, last]);
        }
        let indices =
            plan.clamps.iter().zip(&self.index_id).map(|(clamp, &id)| clamp.map_or(Id(id), |clamp| clamp.result));
        edit.ir.insert(at, Op::AccessChain, plan.ty, Id(self.fresh_id), std::iter::once(base).chain(indices));
        if edit.facts.is_pointee_irrelevant(base) {
            edit.facts.mark_pointee_irrelevant(Id(self.fresh_id));
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        self.fresh_ids_for_clamping.iter().flat_map(|ids| [ids.first, ids.second]).chain([self.fresh_id]).collect()
    }

    fn explain(&self) -> String {
        let at = InstructionDescriptor::phrase(&self.instruction_to_insert_before);
        format!("Make the access chain %{} into %{} before {at}.", self.fresh_id, self.pointer_id)
    }
}

fn base_hazard(cx: &Context, at: Inst, base: Id) -> Result<(), Hazard> {
    let (module, pointer) = (cx.module(), mention_hazard(cx, at, base)?);
    require(!pointer.is_descriptor_array(), Hazard::Vulkan(base, "may not be indexed dynamically"))?;
    let has_object = matches!(module.def_op(pointer.root), Some(Op::Variable | Op::FunctionParameter));
    require(
        has_object && pointer.class != StorageClass::PhysicalStorageBuffer,
        Hazard::Behaviour(base, "may be null"),
    )?;
    require(
        !module.has_decoration(base, Decoration::NonUniform),
        Hazard::Behaviour(base, "would lose its NonUniform mark"),
    )
}

pub(super) const PASS: Pass = Pass::new("add_access_chains", "Point into composites, with clamped indices", attempt)
    .weight(8)
    .burst(5)
    .then(&["add_loads", "add_stores", "mutate_pointers", "add_copy_memory", "toggle_access_chain_instruction"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, at) = (fuzz.module(), fuzz.pick_point(Op::AccessChain)?);
    let takes_any = fuzz.random.percent(10);
    let can_be_indexed = |id| module.pointer(id).is_some_and(|(_, ty)| module.element_count(ty).is_some());
    let base = fuzz.pick_pointer(at, |id| (takes_any || can_be_indexed(id)) && base_hazard(fuzz, at, id).is_ok())?;
    let (class, mut pointee) = module.pointer(base)?;
    let (mut index_id, mut clamped) = (Vec::new(), 0);
    while let Some(count) = fuzz.module().element_count(pointee)
        && fuzz.random.percent(if index_id.is_empty() { 95 } else { 70 })
    {
        let position = fuzz.random.below(count as usize) as u32;
        let element = fuzz.module().element_type(pointee, position)?;
        let index = if fuzz.module().def_op(pointee) == Some(Op::TypeStruct) {
            fuzz.ensure_int(position, fuzz.random.coin())?
        } else {
            clamped += 1;
            clamped_index(fuzz, at, class, position, count)?
        };
        index_id.push(index.0);
        pointee = element;
    }
    fuzz.ensure_pointer_type(class, pointee)?;
    fuzz.commit(proto::TransformationAccessChain {
        fresh_id: fuzz.fresh_id(),
        pointer_id: base.0,
        index_id,
        instruction_to_insert_before: fuzz.describe(at),
        fresh_ids_for_clamping: pairs((0..clamped).map(|_| (fuzz.fresh_id(), fuzz.fresh_id()))),
    })
}

/// A computed integer or else the constant `position`, with what its clamp needs.
fn clamped_index(fuzz: &mut Fuzzer, at: Inst, class: StorageClass, position: u32, count: u32) -> Option<Id> {
    let module = fuzz.module();
    let is_index = |id| matches!(module.value_type(id), Type::Int { width: 32, .. }) && fuzz.is_stable(id);
    let computed =
        (class != StorageClass::PushConstant && fuzz.random.coin()).then(|| fuzz.pick_value(at, is_index)).flatten();
    let index = computed.or_else(|| fuzz.ensure_int(position, fuzz.random.coin()))?;
    fuzz.ensure_bool_type()?;
    fuzz.ensure_scalar(fuzz.module().type_of(index)?, (count - 1).into(), Relevant)?;
    Some(index)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "%spec = OpSpecConstant %int 0 | %S = OpTypeStruct %arr3_int | %open = OpTypeArray %int %length
        %s = OpVariable %ptr_Function_S Function | %var = OpVariable %ptr_Function_open Function
        ; needs %bool %ptr_Function_int %int_0 %int_1 %int_2 %uint_0 %float_0 %undef_int";

    fn case(more: &str) -> Case {
        Case::new(&format!("%length = OpSpecConstant %int 2 | {TEXT}\n{more}"))
    }

    fn step(base: &str, indices: &str, pairs: &str) -> String {
        format!(
            "{{access_chain: {{fresh_id: %new, pointer_id: {base}, index_id: [{indices}], fresh_ids_for_clamping: [{pairs}],
              instruction_to_insert_before: at(%entry, OpReturn, 0)}}}}"
        )
    }

    #[test]
    fn rejects_bad_indices_and_missing_declarations() {
        let case = case("");
        let (id, reject) = (|name| case.id(name), |indices| case.reject(&step("%s", indices, "pair(%a, %b)")));
        assert_eq!(reject("%float_0"), Reject::NotA(id("float_0"), "a 32-bit integer"));
        assert_eq!(reject("%int_1"), Reject::NotA(id("int_1"), "the constant index of a member"));
        assert_eq!(reject("%spec"), Reject::NotA(id("spec"), "the constant index of a member"));
        assert_eq!(reject("%int_0"), Reject::Missing("the result's pointer type"));
        assert_eq!(reject("%int_0, %uint_0"), Reject::Missing("a constant for the last index"));
        assert_eq!(reject("%int_0, %int_0, %int_0"), Reject::NotA(id("int"), "a composite type of known size"));
        assert_eq!(
            case.reject(&step("%var", "%int_0", "")),
            Reject::NotA(id("open"), "a composite type of known size")
        );
        assert_eq!(case.reject(&step("%s", "%int_0, %int_1", "")), Reject::NoIdFor(id("int_1")));
        assert_eq!(case.reject(&step("%s", "%int_0, %int_1", "pair(%a, %new)")), Reject::NotFresh(id("new")));
    }

    #[test]
    fn a_clamped_pointer_into_irrelevant_memory_may_be_written() {
        let mut case = case("; fact {pointee_value_is_irrelevant_fact: {pointer_id: %s}}");
        case.apply(&step("%s", "%int_0, %spec", "pair(%a, %b)"));
        case.apply(
            "{store: {pointer_id: %new, value_id: %int_1, instruction_to_insert_before: at(%entry, OpReturn, 0)}}",
        );
        case.assert_has("%new = OpAccessChain %ptr_Function_int %s %int_0 %b | OpStore %new %int_1");
    }

    #[test]
    fn a_clamp_needs_a_relevant_bound_and_a_defined_index() {
        let case = case("; fact {id_is_irrelevant: {result_id: %int_2}}");
        for (indices, culprit) in [("%int_0, %int_1", "int_2"), ("%int_0, %undef_int", "undef_int")] {
            let hazard = Hazard::Behaviour(case.id(culprit), "may defeat the clamp");
            assert_eq!(case.hazard(&step("%s", indices, "pair(%a, %b)")), Some(hazard));
        }
    }

    #[test]
    fn descriptor_arrays_and_non_uniform_pointers_are_left_alone() {
        let case = Case::new(
            "; version 1.5 | OpCapability ShaderNonUniform | OpDecorate %one NonUniform | OpDecorate %B Block
             OpMemberDecorate %B 0 Offset 0 | OpDecorate %all DescriptorSet 0 | OpDecorate %all Binding 0
             %B = OpTypeStruct %int | %all = OpVariable %ptr_Uniform_arr2_B Uniform
             %one = OpAccessChain %ptr_Uniform_B %all %int_1 | ; needs %bool %int_0 %ptr_Uniform_int",
        );
        let hazard = |base| case.hazard(&step(base, "%int_0", "pair(%a, %b)")).map(Hazard::phrase);
        assert_eq!(hazard("%all"), Some("may not be indexed dynamically"));
        assert_eq!(hazard("%one"), Some("would lose its NonUniform mark"));
    }
}
