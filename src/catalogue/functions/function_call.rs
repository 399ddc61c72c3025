//! Adds a call whose result nothing uses: to any function from a dead block, or to a livesafe function from anywhere.
//! Live code passes only pointers to values that do not matter.
//!
//! ```diff
//! # %kept = OpVariable %ptr_Private_int Private %int_5
//! # ; fact {function_is_livesafe_fact: {function_id: %f}}
//! + %call = OpFunctionCall %int %f %int_7
//!   OpReturn
//! # %f = OpFunction %int None %fn_int_int
//! # %x = OpFunctionParameter %int
//! # %body = OpLabel
//! # OpReturnValue %x
//! # OpFunctionEnd
//! ```
//! ```json
//! {function_call: {fresh_id: %call, callee_id: %f, argument_id: [%int_7],
//!     instruction_to_insert_before: at(%entry, OpReturn, 0)}}
//! ```

use super::calls::{NewCall, argument, argument_hazard, ensure_argument};
use super::cost;
use crate::analysis::aliasing::repeated_pointer;
use crate::analysis::convergence::is_convergent_op;
use crate::analysis::promises::{Effect, breaks_promise};
use crate::analysis::stages::{entry_points_reaching, stages_allowing_op};
use crate::catalogue::prelude::*;
use crate::step::memory::TWO_NAMES;

impl Transformation for proto::TransformationFunctionCall {
    type Plan = NewCall;

    fn check(&self, cx: &Context) -> Result<NewCall, Reject> {
        let (module, id) = (cx.module(), Id(self.callee_id));
        cx.fresh(self.fresh_id)?;
        let callee = module.func(id).ok_or(Reject::NotA(id, "a function"))?;
        let at = cx.insert_point(&self.instruction_to_insert_before, Op::FunctionCall)?;
        let is_live = cx.live_block(at).is_some();
        require(
            !is_live || cx.facts().is_livesafe(id),
            Reject::Rule(id, "is not livesafe, and the block is not dead"),
        )?;
        let is_complete = module.parameters(callee).count() == self.argument_id.len();
        require(is_complete, Reject::Rule(id, "takes another number of arguments"))?;
        for (parameter, given) in module.parameters(callee).zip(self.argument_id.iter().map(Id::from)) {
            argument(cx, given, module.result_type(parameter), at)?;
            let matters = is_live && module.pointer(given).is_some() && !cx.facts().is_pointee_irrelevant(given);
            require(!matters, Reject::Rule(given, "points to a value that matters"))?;
        }
        NewCall::check(cx, at, callee)
    }

    fn hazard(&self, call: &NewCall, cx: &Context) -> Result<(), Hazard> {
        self.argument_id.iter().try_for_each(|given| argument_hazard(cx, given.into(), call.at))?;
        if let Some(block) = cx.live_block(call.at) {
            let module = cx.module();
            for given in self.argument_id.iter().map(Id::from) {
                let is_shared = matches!(module.pointer(given), Some((StorageClass::Workgroup, _)));
                require(!is_shared, Hazard::Behaviour(given, "is shared with other invocations"))?;
            }
            repeated_pointer(module, &self.argument_id).map_or(Ok(()), |id| Err(Hazard::Behaviour(id, TWO_NAMES)))?;
            live_callee_hazard(cx, call.callee)?;
            // The callee may branch on any value, now or after later steps.
            cx.parting_hazard(call.at)?;
            let hazard = Hazard::Behaviour(Id(self.callee_id), "is called against the promise of a control");
            require(!breaks_promise(module, block, Effect::GlobalWrite), hazard)?;
        }
        call.hazard(cx)
    }

    fn apply(&self, call: NewCall, edit: &mut Edit) {
        call.insert(edit, self.fresh_id, &self.argument_id);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let at = InstructionDescriptor::phrase(&self.instruction_to_insert_before);
        format!("Call %{} as %{} before {at}.", self.callee_id, self.fresh_id)
    }
}

/// Why running a function may have an effect although a fact calls it livesafe.
fn live_callee_hazard(cx: &Context, callee: Func) -> Result<(), Hazard> {
    let (module, id) = (cx.module(), cx.module().func_id(callee));
    require(!cx.facts().is_fragment(id), Hazard::Behaviour(id, "is safe only where it was outlined from"))?;
    let has_effect = |op| is_convergent_op(op) || opcodes::is_abort(op) || !stages_allowing_op(module, op).is_all();
    let runs = |inst| cx.live_block(inst).is_some_and(|block| module.is_reachable(block));
    // Code that a dead block calls is not livesafe, and does not run.
    let tree = module.call_tree(callee).into_iter().filter(|&func| cx.facts().is_livesafe(module.func_id(func)));
    let mut code = tree.flat_map(|func| module.notable(func));
    let is_quiet = !code.any(|&inst| has_effect(module.op(inst)) && runs(inst));
    require(is_quiet, Hazard::Behaviour(id, "acts on the invocation or its neighbours"))
}

pub(super) const PASS: Pass =
    Pass::new("add_function_calls", "Calls livesafe functions anywhere, and others from dead blocks", attempt)
        .weight(20)
        .burst(5)
        .staple()
        .then(&["inline_functions", "add_parameters"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (at, callee) = if fuzz.random.percent(65) {
        pick_live_call(fuzz).or_else(|| pick_dead_call(fuzz))
    } else {
        pick_dead_call(fuzz).or_else(|| pick_live_call(fuzz))
    }?;
    commit_call(fuzz, at, callee).map(drop)
}

/// Calls a livesafe function before `at`, if the shader then stays quick enough, and returns the call's id.
pub(in crate::catalogue) fn call_livesafe(fuzz: &mut Fuzzer, at: Inst, callee: Func) -> Option<Id> {
    cost::is_quick_enough(fuzz, at, callee).then(|| commit_call(fuzz, at, callee))?
}

fn commit_call(fuzz: &mut Fuzzer, at: Inst, callee: Func) -> Option<Id> {
    let module = fuzz.module();
    fuzz.afford_call(module.func_of(at)?, module.inlined_func_size(callee))?;
    let types: Vec<Id> = module.parameters(callee).map(|parameter| module.result_type(parameter)).collect();
    if !types.is_empty() {
        // No argument is declared for a call that cannot be made.
        fuzz.afford(module.func_of(at), 2 * types.len())?;
        NewCall::check(fuzz, at, callee).ok()?.hazard(fuzz).ok()?;
    }
    let mut argument_id = Vec::with_capacity(types.len());
    for ty in types {
        argument_id.push(ensure_argument(fuzz, ty, at, &argument_id)?.0);
    }
    let fresh_id = fuzz.fresh_id();
    fuzz.commit(proto::TransformationFunctionCall {
        fresh_id,
        callee_id: fuzz.module().func_id(callee).0,
        argument_id,
        instruction_to_insert_before: fuzz.describe(at),
    })?;
    Some(Id(fresh_id))
}

/// Mostly insists on code that an entry point reaches, since a compiler drops the rest at once.
fn pick_site(fuzz: &Fuzzer, mut draw: impl FnMut() -> Option<Inst>) -> Option<Inst> {
    let module = fuzz.module();
    let is_reached = |at| module.func_of(at).is_some_and(|func| !entry_points_reaching(module, func).is_empty());
    (0..4).find_map(|_| draw().filter(|&at| fuzz.random.percent(10) || is_reached(at)))
}

/// Favours functions that nothing calls yet, as donated ones are at first.
fn pick_callee(fuzz: &Fuzzer, mut draw: impl FnMut(&dyn Fn(Func) -> bool) -> Option<Func>) -> Option<Func> {
    let is_uncalled = |func| fuzz.module().calls_to(func).next().is_none();
    fuzz.random.percent(60).then(|| draw(&is_uncalled)).flatten().or_else(|| draw(&|_| true))
}

fn pick_live_call(fuzz: &Fuzzer) -> Option<(Inst, Func)> {
    let (module, facts) = (fuzz.module(), fuzz.facts());
    let callee = pick_callee(fuzz, |wanted| {
        let is_usable = |id| !facts.is_fragment(id) && module.func(id).is_some_and(wanted);
        module.func(fuzz.random.find(facts.livesafe_functions(), 16, is_usable)?)
    })?;
    let is_fit = |&at: &Inst| {
        module.func_of(at) != Some(callee) && fuzz.parting_hazard(at).is_ok() && cost::is_quick_enough(fuzz, at, callee)
    };
    Some((pick_site(fuzz, || fuzz.pick_point(Op::FunctionCall).filter(is_fit))?, callee))
}

fn pick_dead_call(fuzz: &Fuzzer) -> Option<(Inst, Func)> {
    let module = fuzz.module();
    let at = pick_site(fuzz, || fuzz.pick_point_in(fuzz.pick_dead_block()?, Op::FunctionCall))?;
    let callers = module.callers_tree(module.func_of(at)?);
    let is_usable = |func| !callers.contains(&func) && module.is_only_called(func) && !module.has_opaque_code(func);
    Some((
        at,
        pick_callee(fuzz, |wanted| fuzz.random.find(module.funcs(), 16, |func| wanted(func) && is_usable(func)))?,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIVESAFE: &str = "{function_is_livesafe_fact: {function_id: %f}}";
    const DEAD: &str = "{block_is_dead_fact: {block_id: %entry}}";

    fn call(callee: &str, arguments: &str, block: &str) -> String {
        format!(
            "{{function_call: {{fresh_id: %new, callee_id: {callee}, argument_id: [{arguments}],
                instruction_to_insert_before: at({block}, OpReturn, 0)}}}}"
        )
    }

    /// `%f` takes nothing and runs `body`.
    fn with_body(rest: &str, body: &str) -> Case {
        Case::new(&format!("{rest} | %f = OpFunction %void None %fn_void | %b = OpLabel | {body} | OpFunctionEnd"))
    }

    fn with_parameter(rest: &str, ty: &str) -> Case {
        Case::new(&format!(
            "%sig = OpTypeFunction %void {ty} | {rest} | OpReturn
             %f = OpFunction %void None %sig | %p = OpFunctionParameter {ty} | %b = OpLabel
             %late = OpCopyObject {ty} %p | OpReturn | OpFunctionEnd"
        ))
    }

    #[test]
    fn rejects_a_callee_that_may_not_be_called_there() {
        let case = with_body("%old = OpFunctionCall %void %f", "OpReturn");
        let (f, main) = (case.id("f"), case.id("main"));
        assert_eq!(case.reject(&call("%f", "", "%entry").replace("%new", "%b")), Reject::NotFresh(case.id("b")));
        assert_eq!(case.reject(&call("%b", "", "%entry")), Reject::NotA(case.id("b"), "a function"));
        assert_eq!(
            case.reject(&call("%f", "", "%entry")),
            Reject::Rule(f, "is not livesafe, and the block is not dead")
        );
        let case = case.fact("{block_is_dead_fact: {block_id: %b}}");
        assert_eq!(case.reject(&call("%main", "", "%b")), Reject::Rule(main, "is an entry point"));
        assert_eq!(case.reject(&call("%f", "", "%b")), Reject::Rule(f, "would call itself"));
    }

    #[test]
    fn rejects_arguments_that_do_not_fit() {
        let case = with_parameter("; needs %true", "%int").fact(LIVESAFE);
        let reject = |arguments| case.reject(&call("%f", arguments, "%entry"));
        assert_eq!(reject(""), Reject::Rule(case.id("f"), "takes another number of arguments"));
        assert_eq!(reject("%true"), Reject::WrongType(case.id("true"), case.id("int")));
        assert_eq!(reject("%late"), Reject::Unavailable(case.id("late")));
    }

    #[test]
    fn live_code_passes_only_irrelevant_variables_that_hold_a_value() {
        let locals = "%v = OpVariable %ptr_Function_int Function | %w = OpVariable %ptr_Function_int Function %int_0
            %copy = OpCopyObject %ptr_Function_int %v";
        let case = with_parameter(locals, "%ptr_Function_int").fact(LIVESAFE);
        let pass = |argument| call("%f", argument, "%entry");
        assert_eq!(case.reject(&pass("%copy")), Reject::NotA(case.id("copy"), "a variable or a parameter"));
        assert_eq!(case.reject(&pass("%v")), Reject::Rule(case.id("v"), "points to a value that matters"));
        assert_eq!(case.clone().fact(DEAD).hazard(&pass("%v")), None);
        let case = case
            .fact("{pointee_value_is_irrelevant_fact: {pointer_id: %v}}")
            .fact("{pointee_value_is_irrelevant_fact: {pointer_id: %w}}");
        assert_eq!(case.hazard(&pass("%v")), Some(Hazard::Behaviour(case.id("v"), "may be undefined")));
        assert_eq!(case.hazard(&pass("%w")), None);
    }

    #[test]
    fn live_code_passes_no_undefined_value_and_no_shared_memory() {
        let case = with_parameter("; needs %undef_int", "%int").fact(LIVESAFE);
        let undefined = Hazard::Behaviour(case.id("undef_int"), "may be undefined");
        assert_eq!(case.hazard(&call("%f", "%undef_int", "%entry")), Some(undefined));
        let case = with_parameter("%v = OpVariable %ptr_Workgroup_int Workgroup", "%ptr_Workgroup_int")
            .fact(LIVESAFE)
            .fact("{pointee_value_is_irrelevant_fact: {pointer_id: %v}}");
        let shared = Hazard::Behaviour(case.id("v"), "is shared with other invocations");
        assert_eq!(case.hazard(&call("%f", "%v", "%entry")), Some(shared));
    }

    #[test]
    fn a_pointer_to_an_output_is_no_argument() {
        let output = "; stage Fragment | OpDecorate %v Location 0 | %v = OpVariable %ptr_Output_int Output";
        let case = with_parameter(output, "%ptr_Output_int").fact(DEAD);
        assert_eq!(case.reject(&call("%f", "%v", "%entry")), Reject::Rule(case.id("v"), "cannot be an argument"));
    }

    #[test]
    fn code_enters_only_the_stages_that_allow_it() {
        let step = call("%f", "", "%entry");
        for body in ["OpKill", "%d = OpDPdx %float %float_1 | OpReturn"] {
            let case = with_body("; stage Vertex", body).fact(DEAD);
            assert_eq!(case.reject(&step), Reject::Rule(case.id("f"), "has code that a stage forbids"));
            assert_eq!(with_body("; stage Fragment", body).fact(DEAD).hazard(&step), None);
        }
        let shared = "; stage Fragment | %v = OpVariable %ptr_Workgroup_int Workgroup";
        for body in ["OpStore %v %int_0 | OpReturn", "OpControlBarrier %uint_2 %uint_2 %uint_264 | OpReturn"] {
            let case = with_body(shared, body).fact(DEAD);
            assert_eq!(case.hazard(&step), Some(Hazard::Vulkan(case.id("f"), "has code that a stage may forbid")));
        }
    }

    #[test]
    fn a_callee_brings_no_new_global_to_an_entry_point() {
        let module = "OpEntryPoint GLCompute %main \"main\" | OpExecutionMode %main LocalSize 1 1 1
            OpDecorate %S Block | OpMemberDecorate %S 0 Offset 0 | %S = OpTypeStruct %int
            %v = OpVariable %ptr_PushConstant_S PushConstant";
        let (body, step) = ("%x = OpLoad %S %v | OpReturn", call("%f", "", "%entry"));
        let case = with_body(module, body).fact(DEAD);
        assert_eq!(case.hazard(&step), Some(Hazard::Vulkan(case.id("v"), "is new to an entry point")));
        assert_eq!(with_body(&format!("{module} | %y = OpLoad %S %v"), body).fact(DEAD).hazard(&step), None);
        let case = with_body(&format!("; version 1.4 | {module}"), body).fact(DEAD);
        assert_eq!(case.reject(&step), Reject::Rule(case.id("v"), "does not belong to an entry point that runs there"));
    }

    #[test]
    fn a_barrier_or_a_kill_makes_a_livesafe_fact_untrustworthy() {
        for (stage, body) in
            [("GLCompute", "OpControlBarrier %uint_2 %uint_2 %uint_264 | OpReturn"), ("Fragment", "OpKill")]
        {
            let case = with_body(&format!("; stage {stage}"), body).fact(LIVESAFE);
            let hazard = Hazard::Behaviour(case.id("f"), "acts on the invocation or its neighbours");
            assert_eq!(case.hazard(&call("%f", "", "%entry")), Some(hazard));
        }
    }

    #[test]
    fn a_pure_function_gets_no_live_call() {
        let pure = "%g = OpFunction %void Pure %fn_void | %inner = OpLabel | OpReturn | OpFunctionEnd";
        let case = with_body(pure, "OpReturn").fact(LIVESAFE);
        let hazard = Hazard::Behaviour(case.id("f"), "is called against the promise of a control");
        assert_eq!(case.hazard(&call("%f", "", "%inner")), Some(hazard));
    }
}
