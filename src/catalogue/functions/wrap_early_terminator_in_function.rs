//! Replaces OpKill, OpTerminateInvocation or OpUnreachable by a call of a function that starts with it, and a return
//! that is never reached.
//!
//! ```diff
//! # ; stage Fragment
//!   OpBranch %last
//!   %last = OpLabel
//! - OpKill
//! + %call = OpFunctionCall %void %wrapper
//! + OpReturn
//!   %wrapper = OpFunction %void None %fn_void
//!   %body = OpLabel
//!   OpKill
//!   OpFunctionEnd
//! ```
//! ```json
//! {wrap_early_terminator_in_function: {fresh_id: %call, early_terminator_instruction: at(%last, OpKill, 0)}}
//! ```

use spirv::FunctionControl;

use super::add_early_terminator_wrapper::{EARLY_TERMINATORS, wrapper_types};
use super::calls::{NewCall, is_movable_value};
use crate::catalogue::prelude::*;

pub(crate) struct Plan {
    call: NewCall,
    returned: Option<Id>,
}

impl Transformation for proto::TransformationWrapEarlyTerminatorInFunction {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let module = cx.module();
        cx.fresh(self.fresh_id)?;
        let at = cx.find(&self.early_terminator_instruction)?;
        require(
            EARLY_TERMINATORS.contains(&module.op(at)),
            Reject::Malformed("the opcode is not an early terminator"),
        )?;
        let wrapper = find_wrapper(module, module.op(at)).ok_or(Reject::Missing("a wrapper of that terminator"))?;
        let call = NewCall::check(cx, at, wrapper)?;
        let ty = module.return_type(call.caller);
        let returned = Some(Id(self.returned_value_id)).filter(|_| module.ty(ty) != Type::Void);
        if let Some(id) = returned {
            cx.type_at(cx.value_of_type(id, ty)?, at)?;
            require(is_movable_value(module, id), Reject::Rule(id, "cannot be returned"))?;
            if module.pointer(id).is_some() {
                cx.pointer_at(id, at)?;
            }
        }
        Ok(Plan { call, returned })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let (module, wrapper) = (cx.module(), plan.call.callee);
        let marks = FunctionControl::PURE | FunctionControl::CONST;
        let is_droppable = module.operand(module.func_inst(wrapper), 0).0 & marks.bits() != 0;
        require(!is_droppable, Hazard::Behaviour(module.func_id(wrapper), "is marked as having no effect"))?;
        if let Some(id) = plan.returned {
            require(module.is_data(module.return_type(plan.call.caller)), Hazard::Vulkan(id, "is not plain data"))?;
        }
        plan.call.hazard(cx)
    }

    fn apply(&self, Plan { call, returned }: Plan, edit: &mut Edit) {
        call.insert(edit, self.fresh_id, &[]);
        edit.ir.rewrite(call.at, if returned.is_some() { Op::ReturnValue } else { Op::Return }, returned);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let at = InstructionDescriptor::phrase(&self.early_terminator_instruction);
        format!("Replace {at} by the call %{} of its wrapper.", self.fresh_id)
    }
}

/// The first function that takes and returns nothing and starts with `op`.
fn find_wrapper(module: &Module, op: Op) -> Option<Func> {
    let (_, ty) = wrapper_types(module)?;
    module.funcs().iter().copied().find(|&func| {
        module.func_type(func) == ty
            && module.entry_block(func).is_some_and(|entry| module.op(module.first_inst(entry)) == op)
    })
}

pub(super) const PASS: Pass = Pass::new(
    "wrap_early_terminators_in_functions",
    "Moves OpKill, OpTerminateInvocation and OpUnreachable into functions of their own",
    attempt,
)
.weight(6)
.burst(3)
.then(&["inline_functions"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    // A function that is only such a terminator is a wrapper already.
    let at =
        fuzz.pick_inst(&EARLY_TERMINATORS, |at| module.func_of(at).is_some_and(|func| module.func_size(func) > 2))?;
    let (op, caller) = (module.op(at), module.func_of(at)?);
    let (ty, has_wrapper) = (module.return_type(caller), find_wrapper(module, op).is_some());
    let returned = match module.ty(ty) {
        Type::Void => Id::NONE,
        _ if !module.is_data(ty) => return None,
        _ => {
            let nearby = fuzz.random.coin().then(|| fuzz.pick_value_of_type(at, ty, |_| true)).flatten();
            nearby.or_else(|| fuzz.ensure_zero(ty, Irrelevant))?
        }
    };
    if !has_wrapper {
        let void = fuzz.module().find_type(Op::TypeVoid, &[])?;
        fuzz.ensure_function_type(void, &[])?;
        fuzz.commit(proto::TransformationAddEarlyTerminatorWrapper {
            function_fresh_id: fuzz.fresh_id(),
            label_fresh_id: fuzz.fresh_id(),
            opcode: op as u32,
        })?;
    }
    fuzz.commit(proto::TransformationWrapEarlyTerminatorInFunction {
        fresh_id: fuzz.fresh_id(),
        early_terminator_instruction: fuzz.describe(at),
        returned_value_id: returned.0,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrap(block: &str, op: &str, value: &str) -> String {
        format!(
            "{{wrap_early_terminator_in_function: {{fresh_id: %new, returned_value_id: {value},
                early_terminator_instruction: at({block}, {op}, 0)}}}}"
        )
    }

    fn case(control: &str) -> Case {
        Case::new(&format!(
            "; stage Fragment | ; needs %true | %x = OpCopyObject %int %int_0 | OpReturn | %lost = OpLabel | OpUnreachable
             %f = OpFunction %int None %fn_int | %b = OpLabel | OpKill | OpFunctionEnd
             %w = OpFunction %void {control} %fn_void | %wb = OpLabel | OpKill | OpFunctionEnd"
        ))
    }

    #[test]
    fn rejects_what_has_no_wrapper_or_nothing_to_return() {
        let case = case("None");
        let reject = |block, op, value| case.reject(&wrap(block, op, value));
        assert_eq!(reject("%entry", "OpReturn", "0"), Reject::Malformed("the opcode is not an early terminator"));
        assert_eq!(reject("%lost", "OpUnreachable", "0"), Reject::Missing("a wrapper of that terminator"));
        assert_eq!(reject("%wb", "OpKill", "0"), Reject::Rule(case.id("w"), "would call itself"));
        assert_eq!(reject("%b", "OpKill", "%true"), Reject::WrongType(case.id("true"), case.id("int")));
        assert_eq!(reject("%b", "OpKill", "%x"), Reject::Unavailable(case.id("x")));
    }

    #[test]
    fn a_function_with_a_result_returns_the_given_value() {
        case("None")
            .apply(&wrap("%b", "OpKill", "%int_0"))
            .assert_has("%new = OpFunctionCall %void %w | OpReturnValue %int_0");
    }

    #[test]
    fn a_call_of_a_pure_wrapper_might_be_dropped() {
        let case = case("Pure");
        let hazard = Hazard::Behaviour(case.id("w"), "is marked as having no effect");
        assert_eq!(case.hazard(&wrap("%b", "OpKill", "%int_0")), Some(hazard));
    }
}
