//! Replaces a call by a copy of the callee's body. The call must be followed by an OpBranch, and the callee must leave
//! by one return alone. Its variables join the caller's.
//!
//! ```diff
//! + %v2 = OpVariable %ptr_Function_int Function
//! - %call = OpFunctionCall %int %f %int_7
//! + OpStore %v2 %int_7
//! + %y2 = OpLoad %int %v2
//! + %call = OpCopyObject %int %y2
//!   OpBranch %next
//!   %next = OpLabel
//!   OpReturn
//!   %f = OpFunction %int None %fn_int_int
//!   %x = OpFunctionParameter %int
//!   %body = OpLabel
//!   %v = OpVariable %ptr_Function_int Function
//!   OpStore %v %x
//!   %y = OpLoad %int %v
//!   OpReturnValue %y
//!   OpFunctionEnd
//! ```
//! ```json
//! {inline_function: {function_call_id: %call, result_id_map: [pair(%v, %v2), pair(%y, %y2)]}}
//! ```

use rustc_hash::FxHashMap;

use super::marks::{lost_decoration_hazard, unpinned};
use super::parameters::is_debug_declare;
use crate::analysis::opaque_values::is_image_or_sampler;
use crate::analysis::operands::is_scope_or_semantics;
use crate::analysis::promises::{Effect, breaks_promise, loops_around};
use crate::catalogue::control_flow::split_before;
use crate::catalogue::prelude::*;

/// A call whose callee can be inlined, wherever the call stands in its block.
struct Site {
    call: Inst,
    block: Block,
    callee: Func,
    entry: Block,
    /// The callee's only block that returns.
    exit: Block,
}

pub(crate) struct Plan {
    site: Site,
    /// The block that the caller goes on to.
    next: Block,
    given: IdPairs,
}

impl Site {
    fn check(cx: &Context, id: Id) -> Result<Site, Reject> {
        let (module, call) = (cx.module(), cx.def(id)?);
        let block = module.block_of(call).filter(|_| module.op(call) == Op::FunctionCall);
        let block = block.ok_or(Reject::NotA(id, "a call"))?;
        let is_named = module.uses(id).chain(module.notes(id)).next().is_some();
        require(!is_named || module.value_type(id) != Type::Void, Reject::Rule(id, "is void, yet is used"))?;
        let function = module.operand(call, 0);
        let callee = cx.func(function)?;
        let is_copyable = !module.has_opaque_code(callee) && callee != module.block_func(block);
        require(is_copyable, Reject::Rule(function, "cannot be copied"))?;

        let mut exits = module.notable(callee).iter().filter(|&&inst| opcodes::is_terminator(module.op(inst)));
        let only = exits.next().filter(|&&inst| opcodes::is_return(module.op(inst)) && exits.next().is_none());
        let is_last = |&exit: &Block| module.is_reachable(exit) && module.nesting(exit).construct.is_none();
        let exit = only.and_then(|&inst| module.block_of(inst)).filter(is_last);
        let (entry, exit) =
            module.entry_block(callee).zip(exit).ok_or(Reject::Rule(function, "does not end in a single return"))?;

        module.func_body(callee).try_for_each(|inst| unpinned(module, inst))?;
        cx.room_for_variables(0, module.body(entry).take_while(|&inst| module.op(inst) == Op::Variable).count())?;
        // An untyped variable is copied to the place of the call, like any other instruction.
        let is_variable = |inst: Inst| matches!(module.op(inst), Op::Variable | Op::UntypedVariableKHR);
        let is_opening = module.prev_block(block).is_none() && module.prev(call).is_none_or(is_variable);
        let has_untyped = module.notable(callee).iter().any(|&inst| is_variable(inst));
        require(is_opening || !has_untyped, Reject::Rule(function, "has an untyped variable"))?;
        let depth = module.enclosing_headers(block).count() + usize::from(module.is_loop_header(block));
        let fits = depth + module.func_size(callee) as usize <= limits::NESTING
            || module.can_nest_deeper(&module.blocks(callee).collect::<Vec<_>>(), depth);
        require(fits, Reject::Rule(function, "would be nested too deep"))?;
        let site = Site { call, block, callee, entry, exit };
        site.bindings(module).try_for_each(|(parameter, argument)| may_stand_for(module, parameter, argument))?;
        Ok(site)
    }

    /// Each parameter, and its argument.
    fn bindings(&self, module: &Module) -> impl Iterator<Item = (Id, Id)> {
        let parameters = module.parameters(self.callee).map(|parameter| module.result(parameter));
        parameters.zip(module.operands(self.call)[1..].iter().map(Id::from))
    }

    /// The ids that the copy defines anew, in layout order.
    fn locals(&self, module: &Module) -> impl Iterator<Item = Id> {
        module.blocks(self.callee).flat_map(move |block| {
            (block != self.entry).then(|| module.label(block)).into_iter().chain(module.results(block))
        })
    }

    fn hazard(&self, cx: &Context) -> Result<(), Hazard> {
        let (module, runs) = (cx.module(), cx.live_block(self.call).is_some());
        let id = module.result(self.call);
        lost_decoration_hazard(cx, id, runs)?;
        let crosses = |id| self.entry != self.exit && is_image_or_sampler(module, id);
        require(
            !is_image_or_sampler(module, id),
            Hazard::Vulkan(id, "is an image or sampler that would change block"),
        )?;
        for (parameter, argument) in self.bindings(module) {
            lost_decoration_hazard(cx, parameter, runs)?;
            require(!crosses(argument), Hazard::Vulkan(argument, "is an image or sampler that would change block"))?;
            // A kernel may compute a scope, but a constant one has to be among those that its instruction allows.
            let mut uses = module.uses(parameter).filter_map(|found| Some((found.inst, found.operand?)));
            let is_scope = module.has_capability(Capability::Kernel)
                && uses.any(|(user, index)| is_scope_or_semantics(module, user, index));
            require(!is_scope, Hazard::Vulkan(argument, "would become a scope or memory semantics"))?;
            // The callee sees one value, whereas each use of an irrelevant id may later get its own.
            let may_split = runs && cx.is_irrelevant(argument) && !cx.is_irrelevant(parameter);
            let hazard = Hazard::Behaviour(argument, "is irrelevant, and its uses would have to agree");
            require(!may_split || module.uses(parameter).nth(1).is_none(), hazard)?;
        }
        let repeats = runs && loops_around(module, self.block).next().is_some();
        module.func_body(self.callee).try_for_each(|inst| {
            let id = module.result(inst);
            if module.is_decorated(id) {
                lost_decoration_hazard(cx, id, runs && cx.live_block(inst).is_some())?;
            }
            if repeats && module.op(inst) == Op::Variable {
                let is_reset = module.operand(inst, 1).is_some() && !cx.facts().is_pointee_irrelevant(id);
                require(!is_reset, Hazard::Behaviour(id, "would be initialised once, not at each call"))?;
                let hazard = Hazard::Behaviour(id, "would link iterations that a loop calls independent");
                require(!breaks_promise(module, self.block, Effect::LocalAccess), hazard)?;
            }
            Ok(())
        })
    }
}

/// Requires that every user of `parameter` accepts `argument` in its place.
fn may_stand_for(module: &Module, parameter: Id, argument: Id) -> Result<(), Reject> {
    let is_declaration = matches!(module.def_op(argument), Some(Op::Variable | Op::FunctionParameter));
    let is_negative = match (module.value_type(argument), module.constant_int(argument)) {
        (Type::Int { width: width @ 1..=64, signed: true }, Some(bits)) => bits >> (width - 1) != 0,
        _ => false,
    };
    let refuses = |user| {
        is_negative && opcodes::is_access_chain(module.op(user)) || !is_declaration && is_debug_declare(module, user)
    };
    require(!module.users(parameter).any(refuses), Reject::Rule(argument, "cannot stand for its parameter"))
}

impl Transformation for proto::TransformationInlineFunction {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, id, given) = (cx.module(), Id(self.function_call_id), IdPairs::new(&self.result_id_map));
        cx.all_fresh(given.values())?;
        let site = Site::check(cx, id)?;
        let next = block_after(module, site.call).ok_or(Reject::Rule(id, "is not followed by OpBranch"))?;
        // The copied blocks go directly before the next one.
        let is_in_order = site.entry == site.exit && module.last_block(site.callee) == Some(site.entry)
            || module.block_order(site.block) < module.block_order(next);
        require(is_in_order, Reject::Rule(id, "is followed by a branch to an earlier block"))?;
        site.locals(module).filter(|&local| given.get(local).is_none()).try_for_each(|local| cx.overflow_for(local))?;
        for (old, _) in given.iter() {
            let is_renamed = |inst| module.func_of(inst) == Some(site.callee);
            let is_foreign = match module.def(old) {
                Some(def) if is_renamed(def) => module.op(def) == Op::FunctionParameter,
                _ => module.uses(old).any(|found| found.operand.is_some() && is_renamed(found.inst)),
            };
            require(!is_foreign, Reject::Rule(old, "is not defined by the callee's blocks"))?;
        }
        Ok(Plan { site, next, given })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        plan.site.hazard(cx)
    }

    fn apply(&self, Plan { site, next, given }: Plan, edit: &mut Edit) {
        let Edit { ir, overflow, .. } = edit;
        let mut renames: FxHashMap<Id, Id> = site.locals(ir).map(|id| (id, overflow.or(given.get(id)))).collect();
        renames.extend(site.bindings(ir));
        renames.insert(ir.label(site.entry), ir.label(site.block));
        let rename = |id: Id| renames.get(&id).copied().unwrap_or(id);

        let (ty, result) = (ir.result_type(site.call), ir.result(site.call));
        let caller_entry = ir.entry_block(ir.block_func(site.block)).expect("the caller has a body");
        ir.remove(ir.terminator(site.block));
        ir.remove(site.call);
        for inst in ir.body(site.entry).collect::<Vec<_>>() {
            let at = if ir.op(inst) == Op::Variable { Pos::Start(caller_entry) } else { Pos::End(site.block) };
            ir.insert_copy(at, inst, rename(ir.result(inst)), rename);
        }
        let rest: Vec<Block> = ir.blocks(site.callee).skip(1).collect();
        let copies = ir.copy_blocks(&rest, BlockPos::Before(next), rename);

        let last = rest.iter().position(|&block| block == site.exit).map_or(site.block, |index| copies[index]);
        let (leave, target) = (ir.terminator(last), ir.label(next));
        if ir.op(leave) == Op::ReturnValue {
            ir.insert(Pos::Before(leave), Op::CopyObject, ty, result, [ir.operand(leave, 0)]);
        }
        ir.rewrite(leave, Op::Branch, [target]);
        ir.rename_predecessor(next, ir.label(site.block), ir.label(last));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        self.result_id_map.iter().map(|pair| pair.second).collect()
    }

    fn explain(&self) -> String {
        format!("Inline the call %{}.", self.function_call_id)
    }
}

/// The target of the OpBranch that directly follows `call`.
fn block_after(module: &Module, call: Inst) -> Option<Block> {
    module.block(module.operand(module.next(call).filter(|&inst| module.op(inst) == Op::Branch)?, 0))
}

pub(super) const PASS: Pass = Pass::new("inline_functions", "Replaces calls by the code that they call", attempt)
    .burst(3)
    .then(&["outline_functions", "add_function_calls"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let mut found = None;
    fuzz.pick_inst(&[Op::FunctionCall], |call| {
        // Inlining leaves the size once inlined as it is.
        let affordable = module.callee(call).and_then(|callee| fuzz.afford(None, module.func_size(callee) as usize));
        found = affordable.and_then(|()| Site::check(fuzz, module.result(call)).ok());
        found.as_ref().is_some_and(|site| !module.is_loop_header(site.block) && site.hazard(fuzz).is_ok())
    })?;
    let site = found?;
    let is_ready = |next| module.block_order(site.block) < module.block_order(next);
    if !block_after(module, site.call).is_some_and(is_ready) {
        split_before(fuzz, fuzz.module().next(site.call)?)?;
    }
    let module = fuzz.module();
    fuzz.commit(proto::TransformationInlineFunction {
        function_call_id: module.result(site.call).0,
        result_id_map: pairs(site.locals(module).map(|id| (id, fuzz.fresh_id()))),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: &str = "{inline_function: {function_call_id: %call}}";
    const ONCE: &str = "%call = OpFunctionCall %int %f %int_1 | OpBranch %next | %next = OpLabel";
    const TWO_BLOCKS: &str = "OpBranch %end | %end = OpLabel | %y = OpPhi %int %x %body | OpReturnValue %y";

    /// `%f` takes `%x` and runs `body`.
    fn calling(main: &str, body: &str) -> Case {
        Case::new(&format!(
            "{main} | %f = OpFunction %int None %fn_int_int | %x = OpFunctionParameter %int | %body = OpLabel
             {body} | OpFunctionEnd"
        ))
        .with_overflow_ids()
    }

    fn in_loop(control: &str) -> String {
        format!(
            "OpBranch %head | %head = OpLabel | OpLoopMerge %out %next {control} | OpBranchConditional %true %in %out
             %in = OpLabel | {ONCE} | OpBranch %head | %out = OpLabel"
        )
    }

    fn with_map(map: &str) -> String {
        format!("{{inline_function: {{function_call_id: %call, result_id_map: [{map}]}}}}")
    }

    #[test]
    fn phis_name_the_blocks_that_now_come_before_them() {
        let mut case = calling(&format!("{ONCE} | %p = OpPhi %int %call %entry"), TWO_BLOCKS);
        case.apply(STEP).assert_has(
            "OpBranch %1000 | %1000 = OpLabel | %1001 = OpPhi %int %int_1 %entry | %call = OpCopyObject %int %1001
             OpBranch %next | %next = OpLabel | %p = OpPhi %int %call %1000",
        );
    }

    #[test]
    fn rejects_a_map_that_does_not_fit_the_callee() {
        let case = calling(ONCE, "%y = OpIAdd %int %x %int_1 | OpReturnValue %y");
        assert_eq!(case.reject(&with_map("pair(%y, %x)")), Reject::NotFresh(case.id("x")));
        for name in ["%x", "%int_1"] {
            let reject = Reject::Rule(case.id(name), "is not defined by the callee's blocks");
            assert_eq!(case.reject(&with_map(&format!("pair({name}, %new)"))), reject);
        }
        let strict = Context::new(case.module().clone());
        let step = proto::TransformationInlineFunction { function_call_id: case.id("call").0, result_id_map: vec![] };
        assert_eq!(step.check(&strict).err(), Some(Reject::NoIdFor(case.id("y"))));
    }

    #[test]
    fn rejects_a_call_in_the_wrong_place() {
        let case = calling("%call = OpFunctionCall %int %f %int_1", TWO_BLOCKS);
        assert_eq!(case.reject(&STEP.replace("%call", "%y")), Reject::NotA(case.id("y"), "a call"));
        assert_eq!(case.reject(STEP), Reject::Rule(case.id("call"), "is not followed by OpBranch"));
        let latch = "OpBranch %head | %head = OpLabel | OpLoopMerge %out %in None | OpBranchConditional %true %in %out
            %in = OpLabel | %call = OpFunctionCall %int %f %int_1 | OpBranch %head | %out = OpLabel";
        let case = calling(latch, TWO_BLOCKS);
        assert_eq!(case.reject(STEP), Reject::Rule(case.id("call"), "is followed by a branch to an earlier block"));
        assert_eq!(calling(latch, "OpReturnValue %x").hazard(STEP), None);
        let case = Case::new(
            "OpName %call \"call\" | %call = OpFunctionCall %void %f | OpBranch %next | %next = OpLabel
             %f = OpFunction %void None %fn_void | %body = OpLabel | OpReturn | OpFunctionEnd",
        );
        assert_eq!(case.reject(STEP), Reject::Rule(case.id("call"), "is void, yet is used"));
    }

    #[test]
    fn every_other_way_out_of_the_callee_is_refused_alike() {
        for other in ["OpReturnValue %x", "OpKill", "OpUnreachable", "OpTerminateInvocation"] {
            let body = format!(
                "OpSelectionMerge %end None | OpBranchConditional %true %early %end | %early = OpLabel | {other}
                 %end = OpLabel | OpReturnValue %x"
            );
            let case = calling(&format!("; version 1.6 | ; stage Fragment | {ONCE}"), &body);
            assert_eq!(case.reject(STEP), Reject::Rule(case.id("f"), "does not end in a single return"));
        }
    }

    #[test]
    fn a_negative_constant_does_not_become_an_index() {
        let body = "%v = OpVariable %ptr_Function_arr3_int Function
            %p = OpAccessChain %ptr_Function_int %v %x | OpReturnValue %x";
        let case = calling(&ONCE.replace("%int_1", "%int_n1"), body);
        assert_eq!(case.reject(STEP), Reject::Rule(case.id("int_n1"), "cannot stand for its parameter"));
    }

    #[test]
    fn a_variable_does_not_carry_its_value_round_a_loop() {
        let body = "%v = OpVariable %ptr_Function_int Function %int_0 | OpReturnValue %x";
        assert_eq!(calling(ONCE, body).hazard(STEP), None);
        let case = calling(&in_loop("None"), body);
        let hazard = Hazard::Behaviour(case.id("v"), "would be initialised once, not at each call");
        assert_eq!(case.hazard(STEP), Some(hazard));
        assert_eq!(case.fact("{pointee_value_is_irrelevant_fact: {pointer_id: %v}}").hazard(STEP), None);
        let case = calling(&in_loop("DependencyInfinite"), &body.replace(" %int_0", ""));
        let hazard = Hazard::Behaviour(case.id("v"), "would link iterations that a loop calls independent");
        assert_eq!(case.hazard(STEP), Some(hazard));
    }

    #[test]
    fn no_decoration_that_matters_is_lost() {
        let body = "%y = OpIAdd %int %x %x | OpReturnValue %y";
        for name in ["%y", "%x", "%call"] {
            let case = calling(&format!("OpDecorate {name} RelaxedPrecision | {ONCE}"), body);
            assert_eq!(case.hazard(STEP), Some(Hazard::Behaviour(case.id(name), "would lose a decoration")));
            assert_eq!(case.fact("{block_is_dead_fact: {block_id: %entry}}").hazard(STEP), None);
        }
        assert_eq!(calling(&format!("OpDecorate %y NoContraction | {ONCE}"), body).hazard(STEP), None);
    }

    #[test]
    fn an_irrelevant_argument_does_not_reach_uses_that_must_agree() {
        let irrelevant = "{id_is_irrelevant: {result_id: %int_1}}";
        let case = calling(ONCE, "%y = OpISub %int %x %x | OpReturnValue %y").fact(irrelevant);
        let hazard = Hazard::Behaviour(case.id("int_1"), "is irrelevant, and its uses would have to agree");
        assert_eq!(case.hazard(STEP), Some(hazard));
        assert_eq!(calling(ONCE, "OpReturnValue %x").fact(irrelevant).hazard(STEP), None);
    }
}
