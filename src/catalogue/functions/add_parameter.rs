//! Gives a function one more parameter, whose value, or whose pointee if it is a pointer, does not matter.
//!
//! ```diff
//! # %kept = OpVariable %ptr_Private_int Private %int_5
//! + %signature = OpTypeFunction %void %int
//! - %call = OpFunctionCall %void %f
//! + %call = OpFunctionCall %void %f %int_0
//! - %f = OpFunction %void None %fn_void
//! + %f = OpFunction %void None %signature
//! + %new = OpFunctionParameter %int
//! # %body = OpLabel | OpStore %kept %int_1
//! # OpReturn
//! # OpFunctionEnd
//! ```
//! ```json
//! {add_parameter: {function_id: %f, parameter_fresh_id: %new, parameter_type_id: %int,
//!     call_parameter_ids: [pair(%call, %int_0)], function_type_fresh_id: %signature}}
//! ```

use rustc_hash::FxHashSet;

use super::calls::{argument, argument_hazard, ensure_argument};
use super::parameters::{Signature, linkage_hazard, pick_signature};
use crate::analysis::stages::{Stages, stages_reaching};
use crate::catalogue::prelude::*;
use crate::step::memory::TWO_NAMES;

pub(crate) struct Plan {
    func: Func,
    /// Each call, and its new argument.
    arguments: Vec<(Inst, Id)>,
}

impl Transformation for proto::TransformationAddParameter {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, function, ty) = (cx.module(), Id(self.function_id), Id(self.parameter_type_id));
        cx.all_fresh(self.fresh_ids())?;
        let signature = Signature::of(cx, function)?;
        require(
            signature.parameters.len() < limits::PARAMETERS,
            Reject::Rule(function, "has all the parameters it may"),
        )?;
        require(is_supported(module, ty), Reject::NotA(ty, "a type of data or of pointers to it"))?;
        let given = IdPairs::new(&self.call_parameter_ids);
        let arguments = signature.calls.iter().map(|&call| {
            let value = given.get(module.result(call)).ok_or(Reject::Rule(module.result(call), "gets no argument"))?;
            argument(cx, value, ty, call).map(|()| (call, value))
        });
        Ok(Plan { func: signature.func, arguments: arguments.collect::<Result<_, _>>()? })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        linkage_hazard(cx.module(), plan.func)?;
        let ty = Id(self.parameter_type_id);
        require(suits(cx.module(), plan.func, ty), Hazard::Vulkan(ty, "does not suit a new parameter there"))?;
        plan.arguments.iter().try_for_each(|&(call, value)| {
            let is_repeated = cx.module().pointer(value).is_some() && cx.module().operands(call).contains(&value.0);
            require(!is_repeated, Hazard::Behaviour(value, TWO_NAMES))?;
            argument_hazard(cx, value, call)
        })
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let (id, ty) = (Id(self.parameter_fresh_id), Id(self.parameter_type_id));
        edit.ir.insert(Pos::LastParameter(plan.func), Op::FunctionParameter, ty, id, NO_OPERANDS);
        for (call, value) in plan.arguments {
            edit.ir.push_operands(call, [value]);
        }
        edit.ir.update_function_type(plan.func, Id(self.function_type_fresh_id));
        match edit.ir.pointer(id) {
            Some(_) => edit.facts.mark_pointee_irrelevant(id),
            None => edit.facts.mark_irrelevant(id),
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.parameter_fresh_id, self.function_type_fresh_id]
    }

    fn explain(&self) -> String {
        format!("Give %{} the irrelevant parameter %{}.", self.function_id, self.parameter_fresh_id)
    }
}

/// Whether `ty` is made of data and of Function, Private and Workgroup pointers to such types.
fn is_supported(module: &Module, ty: Id) -> bool {
    use StorageClass::{Function, Private, Workgroup};
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match module.ty(ty) {
            _ if module.is_data(ty) || !seen.insert(ty) => {}
            Type::Pointer { class: Function | Private | Workgroup, pointee: inner }
            | Type::Array { element: inner, .. } => pending.push(inner),
            Type::Struct { members } if !module.holds(ty).contains(Holds::BLOCK) => {
                pending.extend(members.iter().map(Id::from));
            }
            _ => return false,
        }
    }
    true
}

/// Whether Vulkan lets `func` take a parameter of the type `ty`, with no new feature.
fn suits(module: &Module, func: Func, ty: Id) -> bool {
    let is_plain = |ty| (Holds::LAYOUT | Holds::UNKNOWN_LENGTH).contains(module.holds(ty));
    match module.ty(ty) {
        Type::Pointer { class: StorageClass::Workgroup, pointee } => {
            is_plain(pointee) && Stages::WORKGROUP.contains(stages_reaching(module, func))
        }
        Type::Pointer { pointee, .. } => is_plain(pointee),
        _ => is_plain(ty),
    }
}

pub(super) const PASS: Pass = Pass::new("add_parameters", "Adds parameters whose values do not matter", attempt)
    .burst(5)
    .then(&["permute_function_parameters", "replace_params_with_struct", "replace_parameter_with_global"]);

/// A function with this many parameters gets no more.
const ENOUGH_PARAMETERS: usize = 16;

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let signature = pick_signature(fuzz, 1, |func| module.parameters(func).count() < ENOUGH_PARAMETERS)?;
    let function = module.func_id(signature.func);
    let is_small = |ty| module.is_plain_data(ty) && module.scalar_count(ty) <= 64;
    let ty = fuzz.pick_type(|ty| match module.ty(ty) {
        Type::Pointer { class: StorageClass::Function | StorageClass::Private, pointee } => is_small(pointee),
        // Live code could no longer call a livesafe function that took shared memory.
        Type::Pointer { class: StorageClass::Workgroup, pointee } => {
            is_small(pointee) && !fuzz.facts().is_livesafe(function) && suits(module, signature.func, ty)
        }
        _ => is_small(ty),
    })?;
    let mut arguments = Vec::with_capacity(signature.calls.len());
    for call in signature.calls {
        let taken = fuzz.module().operands(call).to_vec();
        arguments.push((fuzz.module().result(call), ensure_argument(fuzz, ty, call, &taken)?));
    }
    fuzz.commit(proto::TransformationAddParameter {
        function_id: function.0,
        parameter_fresh_id: fuzz.fresh_id(),
        parameter_type_id: ty.0,
        call_parameter_ids: pairs(arguments),
        function_type_fresh_id: fuzz.fresh_id(),
    })
}

#[cfg(test)]
mod tests {
    use super::super::parameters::two_calls;
    use super::*;

    fn add(function: &str, ty: &str, first: &str, second: &str) -> String {
        format!(
            "{{add_parameter: {{function_id: {function}, parameter_fresh_id: %new, parameter_type_id: {ty},
                call_parameter_ids: [pair(%first, {first}), pair(%second, {second})], function_type_fresh_id: %ty}}}}"
        )
    }

    #[test]
    fn rejects_what_cannot_be_passed_at_every_call() {
        let case = two_calls("%sampler = OpTypeSampler");
        let (step, id) = (add("%f", "%int", "%int_1", "%first"), |name| case.id(name));
        assert_eq!(case.reject(&step.replace("%ty", "%new")), Reject::NotFresh(id("new")));
        assert_eq!(case.reject(&step.replace("%second", "%other")), Reject::Rule(id("second"), "gets no argument"));
        assert_eq!(
            case.reject(&add("%main", "%int", "0", "0")),
            Reject::Rule(id("main"), "is an entry point, or is not only called")
        );
        assert_eq!(
            case.reject(&add("%f", "%sampler", "0", "0")),
            Reject::NotA(id("sampler"), "a type of data or of pointers to it")
        );
        assert_eq!(case.reject(&add("%f", "%int", "%second", "%first")), Reject::Unavailable(id("second")));
        assert_eq!(case.reject(&add("%f", "%float", "%int_1", "%int_1")), Reject::WrongType(id("int_1"), id("float")));
    }

    #[test]
    fn the_new_parameter_is_irrelevant() {
        let mut case = two_calls("");
        case.apply(&add("%f", "%int", "%int_1", "%first"))
            .assert_has("%sig = OpTypeFunction %int %int %float %ptr_Function_int %int");
        assert!(case.cx.is_irrelevant(case.id("new")));
    }

    #[test]
    fn a_live_call_may_not_hand_over_a_variable_that_matters() {
        let case = two_calls("%w = OpVariable %ptr_Function_int Function %int_1");
        let step = add("%f", "%ptr_Function_int", "%w", "%w");
        assert_eq!(case.hazard(&step), Some(Hazard::Behaviour(case.id("w"), "points to a value that matters")));
        let mut case = case.fact("{pointee_value_is_irrelevant_fact: {pointer_id: %w}}");
        case.apply(&step);
        assert!(case.cx.facts().is_pointee_irrelevant(case.id("new")));
    }
}
