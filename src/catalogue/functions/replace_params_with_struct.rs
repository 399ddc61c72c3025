//! Packs some of a function's parameters, in any order, into one struct that becomes its last parameter. The struct
//! type must exist.
//!
//! ```diff
//! - %signature = OpTypeFunction %void %int %float
//!   %struct = OpTypeStruct %float %int
//! + %signature = OpTypeFunction %void %struct
//! - %call = OpFunctionCall %void %f %int_1 %float_2
//! + %packed = OpCompositeConstruct %struct %float_2 %int_1
//! + %call = OpFunctionCall %void %f %packed
//!   %f = OpFunction %void None %signature
//! - %a = OpFunctionParameter %int
//! - %b = OpFunctionParameter %float
//! + %both = OpFunctionParameter %struct
//!   %body = OpLabel
//! + %a = OpCompositeExtract %int %both 1
//! + %b = OpCompositeExtract %float %both 0
//! # OpReturn
//! # OpFunctionEnd
//! ```
//! ```json
//! {replace_params_with_struct: {parameter_id: [%b, %a], fresh_parameter_id: %both, fresh_function_type_id: %unused,
//!     caller_id_to_fresh_composite_id: [pair(%call, %packed)]}}
//! ```

use super::parameters::{Signature, drop_arguments, pick_signature};
use crate::catalogue::prelude::*;

pub(crate) struct Plan {
    signature: Signature,
    /// The position of the parameter that each member replaces.
    positions: Vec<usize>,
    ty: Id,
    /// The id of the struct that each call passes.
    packed: Vec<Id>,
}

impl Transformation for proto::TransformationReplaceParamsWithStruct {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, given) = (cx.module(), IdPairs::new(&self.caller_id_to_fresh_composite_id));
        cx.all_fresh(given.values().chain([self.fresh_function_type_id, self.fresh_parameter_id].map(Id)))?;
        let first = self.parameter_id.first().ok_or(Reject::Malformed("no parameter is named"))?;
        let signature = Signature::with_parameter(cx, first.into())?;
        let mut positions = Vec::new();
        for id in self.parameter_id.iter().map(Id::from) {
            let position = signature.replaceable(cx, id)?;
            require(!positions.contains(&position), Reject::Rule(id, "is named twice"))?;
            positions.push(position);
        }
        let members: Vec<u32> = positions.iter().map(|&at| module.result_type(signature.parameters[at]).0).collect();
        let ty = module.find_type(Op::TypeStruct, &members).ok_or(Reject::Missing("a struct of those parameters"))?;
        let calls = signature.calls.iter().map(|&call| module.result(call));
        let packed = calls.map(|call| given.get(call).ok_or(Reject::NoIdFor(call))).collect::<Result<_, _>>()?;
        Ok(Plan { signature, positions, ty, packed })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        plan.signature.hazard(cx.module(), &plan.positions)?;
        struct_hazard(cx.module(), plan.ty)
    }

    fn apply(&self, Plan { signature, positions, ty, packed }: Plan, edit: &mut Edit) {
        let parameter = Id(self.fresh_parameter_id);
        edit.ir.insert(Pos::LastParameter(signature.func), Op::FunctionParameter, ty, parameter, NO_OPERANDS);
        for (&call, packed) in signature.calls.iter().zip(packed) {
            let members: Vec<Id> = positions.iter().map(|position| edit.ir.operand(call, position + 1)).collect();
            edit.ir.insert(Pos::Before(call), Op::CompositeConstruct, ty, packed, members);
            drop_arguments(edit, call, &positions, Some(packed));
        }
        for (member, position) in (0..).zip(positions) {
            signature.redefine(edit, position, Op::CompositeExtract, &[parameter.0, member]);
        }
        edit.ir.update_function_type(signature.func, Id(self.fresh_function_type_id));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        let packed = self.caller_id_to_fresh_composite_id.iter().map(|pair| pair.second);
        packed.chain([self.fresh_function_type_id, self.fresh_parameter_id]).collect()
    }

    fn explain(&self) -> String {
        let ids: Vec<String> = self.parameter_id.iter().map(|id| format!("%{id}")).collect();
        format!("Pack the parameters {} into the struct %{}.", ids.join(", "), self.fresh_parameter_id)
    }
}

/// The struct is found by its members alone, so it may have been declared for another purpose.
fn struct_hazard(module: &Module, ty: Id) -> Result<(), Hazard> {
    require(!module.holds(ty).intersects(Holds::BLOCK | Holds::BUILT_IN), Hazard::Vulkan(ty, "is an interface block"))?;
    let is_relaxed = module.decorations(ty).any(|found| found.is(Decoration::RelaxedPrecision));
    require(!is_relaxed, Hazard::Behaviour(ty, "has a member of relaxed precision"))
}

pub(super) const PASS: Pass = Pass::new("replace_params_with_struct", "Packs parameters into structs", attempt)
    .burst(4)
    .then(&["add_parameters", "replace_parameter_with_global", "inline_functions"]);

/// Packing nests structs no deeper than this, and takes no parameter with more scalars.
const MAX_DEPTH: u32 = 8;
const MAX_SCALARS: u32 = 256;

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let fits = |&parameter: &Inst| {
        let ty = module.result_type(parameter);
        (Holds::LAYOUT | Holds::UNKNOWN_LENGTH).contains(module.holds(ty))
            && module.type_depth(ty) < MAX_DEPTH
            && module.scalar_count(ty) <= MAX_SCALARS
    };
    let signature = pick_signature(fuzz, 1, |func| module.parameters(func).any(|parameter| fits(&parameter)))?;
    let mut chosen: Vec<Inst> = signature.parameters.iter().copied().filter(fits).collect();
    chosen.retain(|&parameter| signature.replaceable(fuzz, module.result(parameter)).is_ok());
    fuzz.random.shuffle(&mut chosen);
    chosen.truncate(1 + fuzz.random.below(chosen.len()));
    chosen.first()?;
    fuzz.afford(Some(signature.func), chosen.len())?;

    let parameter_id = chosen.iter().map(|&parameter| module.result(parameter).0).collect();
    let members: Vec<u32> = chosen.iter().map(|&parameter| module.result_type(parameter).0).collect();
    if module.find_type(Op::TypeStruct, &members).is_none() {
        fuzz.commit(proto::TransformationAddTypeStruct { fresh_id: fuzz.fresh_id(), member_type_id: members })?;
    }
    let packed = signature.calls.iter().map(|&call| (fuzz.module().result(call), fuzz.fresh_id()));
    fuzz.commit(proto::TransformationReplaceParamsWithStruct {
        parameter_id,
        caller_id_to_fresh_composite_id: pairs(packed),
        fresh_function_type_id: fuzz.fresh_id(),
        fresh_parameter_id: fuzz.fresh_id(),
    })
}

#[cfg(test)]
mod tests {
    use super::super::parameters::two_calls;
    use super::*;

    fn pack(parameters: &str, name: &str) -> String {
        format!(
            "{{replace_params_with_struct: {{parameter_id: [{parameters}], fresh_parameter_id: %{name},
                fresh_function_type_id: %ty,
                caller_id_to_fresh_composite_id: [pair(%first, %{name}1), pair(%second, %{name}2)]}}}}"
        )
    }

    #[test]
    fn rejects_what_cannot_be_packed() {
        let case = two_calls("%S = OpTypeStruct %int");
        let (reject, id) = (|parameters| case.reject(&pack(parameters, "s")), |name| case.id(name));
        assert_eq!(reject(""), Reject::Malformed("no parameter is named"));
        assert_eq!(reject("%v"), Reject::NotA(id("v"), "a parameter"));
        assert_eq!(reject("%a, %first"), Reject::NotA(id("first"), "a parameter of that function"));
        assert_eq!(reject("%a, %a"), Reject::Rule(id("a"), "is named twice"));
        assert_eq!(reject("%c"), Reject::Rule(id("c"), "is not plain data"));
        assert_eq!(reject("%b"), Reject::Missing("a struct of those parameters"));
        assert_eq!(case.reject(&pack("%a", "s").replace("%s2", "%s1")), Reject::NotFresh(id("s1")));
        assert_eq!(case.reject(&pack("%a", "s").replace("%second", "%other")), Reject::NoIdFor(id("second")));
    }

    #[test]
    fn packing_again_nests_the_structs_at_every_call() {
        let mut case = two_calls("%Inner = OpTypeStruct %int | %Outer = OpTypeStruct %Inner %float");
        case.apply(&pack("%a", "s")).apply(&pack("%s, %b", "t")).assert_has(
            "%first = OpFunctionCall %int %f %v %t1 | %s2 = OpCompositeConstruct %Inner %first
             %t2 = OpCompositeConstruct %Outer %s2 %float_3 | %second = OpFunctionCall %int %f %v %t2",
        );
        case.assert_has("%s = OpCompositeExtract %Inner %t 0 | %a = OpCompositeExtract %int %s 0");
    }

    #[test]
    fn a_struct_that_was_declared_for_something_else_is_a_hazard() {
        let case = two_calls("OpDecorate %S Block | OpMemberDecorate %S 0 Offset 0 | %S = OpTypeStruct %int");
        assert_eq!(case.hazard(&pack("%a", "s")), Some(Hazard::Vulkan(case.id("S"), "is an interface block")));
        let case = two_calls("OpMemberDecorate %S 0 RelaxedPrecision | %S = OpTypeStruct %float");
        let relaxed = Hazard::Behaviour(case.id("S"), "has a member of relaxed precision");
        assert_eq!(case.hazard(&pack("%b", "s")), Some(relaxed));
    }
}
