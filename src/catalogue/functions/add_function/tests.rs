use super::*;
use crate::catalogue::Random;
use crate::ir::Invalid;

type Step = proto::TransformationAddFunction;

/// What the copy adds to each id of the function.
const SHIFT: u32 = 200;
const NEEDS: &str = "; needs %bool %uint_0 %uint_1 %uint_4 %int_0 %int_1 %ptr_Function_uint";

/// A module with the function `%f`, which takes `%x`, and a livesafe step that adds a copy of it.
fn case(globals: &str, body: &str) -> (Case, Step) {
    let header = "%f = OpFunction %int None %fn_int_int | %x = OpFunctionParameter %int | %start = OpLabel";
    let case = Case::new(&format!("{NEEDS} | {globals} | {header} | {body} | OpFunctionEnd"));
    let (m, func) = (case.module(), case.func("f"));
    let shift = |id: Id| Id(id.0 + if m.def(id).and_then(|inst| m.func_of(inst)) == Some(func) { SHIFT } else { 0 });
    let blocks = m.blocks(func).flat_map(|block| std::iter::once(m.label_inst(block)).chain(m.body(block)));
    let code: Vec<Inst> = std::iter::once(m.func_inst(func)).chain(m.parameters(func)).chain(blocks).collect();
    let spell = |&inst: &Inst| {
        let operands = wire::operands(m, inst, |id| Some(shift(id))).unwrap();
        wire::instruction(m.op(inst), m.result_type(inst), shift(m.result(inst)), operands)
    };
    let end = wire::instruction(Op::FunctionEnd, Id::NONE, Id::NONE, Vec::new());
    let limiter = |(header, first): (Block, u32)| proto::LoopLimiterInfo {
        loop_header_id: shift(m.label(header)).0,
        load_id: first,
        increment_id: first + 1,
        compare_id: first + 2,
        logical_op_id: first + 3,
        phi_id: vec![case.id("int_1").0],
    };
    let clamps = |(&chain, first): (&Inst, u32)| proto::AccessChainClampingInfo {
        access_chain_id: shift(m.result(chain)).0,
        compare_and_select_ids: pairs((first..).step_by(2).take(m.operands(chain).len() - 1).map(|id| (id, id + 1))),
    };
    let (headers, chains) = (
        m.blocks(func).filter(|&block| m.is_loop_header(block)),
        code.iter().filter(|&&inst| opcodes::is_access_chain(m.op(inst))),
    );
    let step = Step {
        instruction: code.iter().map(spell).chain([end]).collect(),
        is_livesafe: true,
        loop_limiter_variable_id: 500,
        loop_limit_constant_id: case.id("uint_4").0,
        loop_limiter_info: headers.zip((510..).step_by(10)).map(limiter).collect(),
        kill_unreachable_return_value_id: case.id("int_0").0,
        access_chain_clamping_info: chains.zip((610..).step_by(10)).map(clamps).collect(),
    };
    (case, step)
}

fn json(step: &Step) -> String {
    serde_json::to_string(&proto::Transformation::from(step.clone())).unwrap()
}

fn copy(case: &Case, name: &str) -> Id {
    Id(case.id(name).0 + SHIFT)
}

fn rejection(globals: &str, body: &str, damage: impl FnOnce(&mut Step)) -> String {
    let (case, mut step) = case(globals, body);
    damage(&mut step);
    case.reject(&json(&step)).to_string()
}

fn hazard(globals: &str, body: &str) -> Option<Hazard> {
    let (case, step) = case(globals, body);
    case.hazard(&json(&step))
}

fn looping(latch: &str, merge: &str) -> String {
    format!(
        "OpBranch %head | %head = OpLabel | %go = OpSLessThan %bool %x %int_1 | OpLoopMerge %merge %latch None
         OpBranchConditional %go %latch %merge | %latch = OpLabel | {latch} | %merge = OpLabel | {merge}"
    )
}

const INDEXING: &str = "%v = OpVariable %ptr_Function_arr3_int Function %null_arr3_int
    %p = OpAccessChain %ptr_Function_int %v %x | %q = OpAccessChain %ptr_Function_int %v %int_1 | OpReturnValue %x";

#[test]
fn a_dead_function_has_dead_blocks_and_irrelevant_variables() {
    let (mut case, step) = case("", INDEXING);
    case.apply(&json(&Step { is_livesafe: false, ..step }));
    let facts = case.cx.facts();
    assert!(facts.is_dead(copy(&case, "start")) && facts.is_pointee_irrelevant(copy(&case, "v")));
    assert!(!facts.is_livesafe(copy(&case, "f")));
}

#[test]
fn each_form_of_back_edge_is_limited() {
    for (latch, compare, combine) in [
        ("OpBranchConditional %go %head %merge", "OpULessThan", "OpLogicalAnd"),
        ("OpBranchConditional %go %merge %head", "OpUGreaterThanEqual", "OpLogicalOr"),
    ] {
        let (mut case, step) = case("", &looping(latch, "OpReturnValue %x"));
        let go = copy(&case, "go");
        case.apply(&json(&step)).assert_has(&format!(
            "%510 = OpLoad %uint %500 | %511 = OpIAdd %uint %510 %uint_1 | OpStore %500 %511
             %512 = {compare} %bool %510 %uint_4 | %513 = {combine} %bool {go} %512"
        ));
        assert!(case.cx.facts().is_livesafe(copy(&case, "f")) && !case.cx.facts().is_pointee_irrelevant(Id(500)));
    }
    let (mut case, step) = case("", &looping("OpBranch %head", "%r = OpPhi %int %x %head | OpReturnValue %r"));
    let [head, latch, merge, r, x] = ["head", "latch", "merge", "r", "x"].map(|name| copy(&case, name));
    case.apply(&json(&step)).assert_has(&format!(
        "OpBranchConditional %512 {merge} {head} | {merge} = OpLabel | {r} = OpPhi %int {x} {head} %int_1 {latch}"
    ));
}

#[test]
fn a_loop_of_one_block_is_limited_ahead_of_its_merge_instruction() {
    let body = "OpBranch %l | %l = OpLabel | OpLoopMerge %m %l None | OpBranchConditional %true %l %m | %m = OpLabel";
    let (mut case, step) = case("", &format!("{body} | OpUnreachable"));
    let [l, m] = ["l", "m"].map(|name| copy(&case, name));
    case.apply(&json(&step)).assert_has(&format!(
        "%513 = OpLogicalAnd %bool %true %512 | OpLoopMerge {m} {l} None | OpBranchConditional %513 {l} {m}
         {m} = OpLabel | OpReturnValue %int_0"
    ));
}

#[test]
fn only_indices_that_may_be_out_of_range_are_clamped() {
    let (mut case, step) = case("; needs %int_2", INDEXING);
    let [x, v, p, q] = ["x", "v", "p", "q"].map(|name| copy(&case, name));
    case.apply(&json(&step)).assert_has(&format!(
        "%610 = OpULessThanEqual %bool {x} %int_2 | %611 = OpSelect %int %610 {x} %int_2
         {p} = OpAccessChain %ptr_Function_int {v} %611 | {q} = OpAccessChain %ptr_Function_int {v} %int_1"
    ));
}

#[test]
fn a_malformed_function_is_rejected() {
    let body = "%y = OpIAdd %int %x %x | OpReturnValue %y";
    let damaged = |damage: fn(&mut Vec<proto::Instruction>)| rejection("", body, |step| damage(&mut step.instruction));
    for damage in [Vec::clear, |all: &mut Vec<_>| drop(all.pop()), |all: &mut Vec<_>| drop(all.remove(2))] {
        assert_eq!(damaged(damage), wire::NOT_A_FUNCTION.to_string());
    }
    assert!(damaged(|all| all[3].result_id = 1).ends_with("not a fresh id"));
    assert!(damaged(|all| all[3].opcode = 70_000).ends_with("an opcode is unknown"));
    assert!(damaged(|all| all[3].opcode = Op::FAdd as u32).ends_with("wrong type"));
    assert!(damaged(|all| all[3].opcode = Op::SampledImage as u32).contains("not supported in new code"));
    assert!(damaged(|all| all[3].input_operand[0].operand_data[0] -= SHIFT).ends_with("is not defined"));
    assert!(damaged(|all| drop(all.remove(1))).ends_with("is not defined"));
    let extra_parameter = |all: &mut Vec<proto::Instruction>| {
        all.insert(1, proto::Instruction { result_id: 90_000, ..all[1].clone() });
    };
    assert!(damaged(extra_parameter).ends_with("does not match its function type"));
}

#[test]
fn a_function_that_cannot_be_made_livesafe_is_rejected() {
    let plain = looping("OpBranch %head", "%r = OpPhi %int %x %head | OpKill");
    assert!(rejection("", &plain, |step| step.loop_limiter_info.clear()).starts_with("no fresh id"));
    assert!(rejection("", &plain, |step| step.loop_limiter_info[0].phi_id.clear()).ends_with("no value is given"));
    assert!(rejection("", &plain, |step| step.loop_limit_constant_id = 0).ends_with("32-bit integer constant"));
    assert!(rejection("", &plain, |step| step.kill_unreachable_return_value_id = 0).ends_with("is not defined"));
    assert!(rejection("", INDEXING, |_| ()).ends_with("a constant for the last index"));
    assert!(rejection("", INDEXING, |step| step.access_chain_clamping_info.clear()).starts_with("no fresh id"));
    assert!(rejection("", "%y = OpFunctionCall %int %f %x | OpReturnValue %y", |_| ()).ends_with("livesafe function"));
    let endless = "OpBranch %l | %l = OpLabel | OpLoopMerge %m %l None | OpBranch %l | %m = OpLabel | OpUnreachable";
    assert!(rejection("", endless, |_| ()).ends_with("cannot be reached"));
}

#[test]
fn a_new_loop_exit_may_not_bypass_a_definition() {
    let (case, step) = case(
        "",
        "OpBranch %head | %head = OpLabel | OpLoopMerge %merge %latch None | OpBranchConditional %true %out %latch
         %out = OpLabel | %y = OpNot %int %x | OpBranch %merge | %latch = OpLabel | OpBranch %head
         %merge = OpLabel | OpReturnValue %y",
    );
    let rejected = case.reject(&json(&step));
    assert!(matches!(rejected, Reject::Invalid(Invalid::Operand { id, .. }) if id == copy(&case, "y")), "{rejected}");
}

#[test]
fn livesafe_code_has_no_effects_and_nothing_undefined() {
    let irrelevant = |name: &str| format!("; fact {{id_is_irrelevant: {{result_id: %{name}}}}}");
    let private = "%g = OpVariable %ptr_Private_int Private";
    for (globals, code) in [
        ("", "OpControlBarrier %uint_2 %uint_2 %uint_264"),
        ("", "%y = OpDPdx %float %float_1"),
        ("", "%y = OpSDiv %int %int_1 %x"),
        ("", "%y = OpSDiv %int %x %int_n1"),
        ("", "%y = OpSMod %int %x %int_4"),
        ("", "%y = OpShiftLeftLogical %int %x %x"),
        ("", "%y = OpBitFieldSExtract %int %x %int_30 %int_4"),
        ("", "%y = OpVectorExtractDynamic %int %null_v2int %x"),
        ("", "%z = OpConvertSToF %float %x | %y = OpConvertFToS %int %z"),
        ("", "%y = OpExtInst %float %glsl Sqrt %float_n1"),
        ("", "%y = OpNot %int %undef_int"),
        ("", "%v = OpVariable %ptr_Function_int Function"),
        (&format!("{private} %int_0"), "OpStore %g %x"),
        (
            &format!("{private} | ; fact {{pointee_value_is_irrelevant_fact: {{pointer_id: %g}}}}"),
            "%y = OpLoad %int %g",
        ),
        (&irrelevant("int_4"), "%y = OpSDiv %int %x %int_4"),
    ] {
        let found = hazard(globals, &format!("{code} | OpReturnValue %x"));
        assert!(matches!(found, Some(Hazard::Behaviour(..))), "{code}: {found:?}");
    }
    let plain = looping("OpBranch %head", "OpReturnValue %x");
    let promising = plain.replace("%latch None", "%latch DependencyInfinite");
    for (name, body) in [("int_2", INDEXING), ("uint_1", &plain), ("uint_4", &plain), ("int_0", &promising)] {
        assert!(matches!(hazard(&irrelevant(name), body), Some(Hazard::Behaviour(..))), "{name}");
    }
}

#[test]
fn guarded_operands_are_safe() {
    let body = "%low = OpBitwiseAnd %int %x %int_31 | %odd = OpBitwiseOr %int %low %int_1
        %a = OpSMod %int %low %odd | %b = OpShiftLeftLogical %int %x %low | %real = OpConvertSToF %float %x
        %c = OpExtInst %float %glsl NClamp %real %float_0 %float_64 | %d = OpConvertFToU %uint %c | OpReturnValue %a";
    assert_eq!(hazard("", body), None);
    assert!(hazard("", &body.replace("OpConvertSToF %float %x", "OpBitcast %float %x")).is_some());
}

#[test]
fn calls_nested_in_loops_are_bounded() {
    let calling = |callee: &str| looping(&format!("%y = OpFunctionCall %int %{callee} %x | OpBranch %head"), "OpKill");
    let function = |name: &str, body: &str| {
        let text = format!(
            "%{name} = OpFunction %int None %fn_int_int | %x = OpFunctionParameter %int | %start = OpLabel | {body}"
        );
        let local = regex::Regex::new(r"%(x|y|go|start|head|latch|merge)\b").unwrap();
        let fact = format!("; fact {{function_is_livesafe_fact: {{function_id: %{name}}}}}");
        format!("{} | OpFunctionEnd | {fact}", local.replace_all(&text, format!("%{name}_$1")))
    };
    let callees = format!("{} | {}", function("leaf", "OpReturnValue %x"), function("inner", &calling("leaf")));
    assert_eq!(hazard(&callees, &calling("leaf")), None);
    assert!(matches!(hazard(&callees, &calling("inner")), Some(Hazard::Behaviour(_, "may make very many calls"))));
}

#[test]
fn dead_code_keeps_the_rules_of_vulkan() {
    for (globals, code) in [
        ("", "%y = OpFunctionCall %int %f %x"),
        ("OpCapability Int64", "%y = OpBitReverse %long %long_1"),
        ("%s = OpTypeStruct %int | OpMemberDecorate %s 0 Offset 0", "%v = OpVariable %ptr_Function_s Function"),
    ] {
        let (case, step) = case(globals, &format!("{code} | OpReturnValue %x"));
        assert!(matches!(case.hazard(&json(&Step { is_livesafe: false, ..step })), Some(Hazard::Vulkan(..))), "{code}");
    }
}

#[test]
fn no_damaged_message_makes_the_module_invalid() {
    let latch = "%l = OpLoad %int %p | %r = OpConvertSToF %float %l | %w = OpCompositeConstruct %v2float %r %r
        %n = OpExtInst %float %glsl Length %w | %e = OpCompositeExtract %float %w 1 | %s = OpSelect %int %go %l %x
        OpStore %q %s | OpBranch %head";
    let body = INDEXING.replace("OpReturnValue %x", &looping(latch, "%z = OpPhi %int %x %head | OpReturnValue %z"));
    let (case, whole) = case("; needs %int_2", &body);
    let words: Vec<u32> = wire::encode(&whole.instruction).unwrap().iter().map(|word| word & 0xffff).collect();
    let (random, mut applied) = (Random::new(5), 0);
    for _ in 0..1500 {
        let mut step = Step { is_livesafe: random.coin(), ..whole.clone() };
        let inst = &mut step.instruction[random.below(whole.instruction.len())];
        let operands = inst.input_operand.iter_mut().map(|operand| &mut operand.operand_data[0]);
        let word = random.pick_from(operands.chain([&mut inst.opcode, &mut inst.result_type_id])).unwrap();
        *word = if random.coin() { random.pick(&words).unwrap() } else { random.range(0..=256) };
        if step.check(&case.cx).is_ok() {
            case.hazard(&json(&step));
            applied += 1;
        }
    }
    assert!(applied > 30, "{applied}");
}

#[test]
fn an_atomic_must_be_relaxed_and_is_never_livesafe() {
    let shared = "%shared = OpVariable %ptr_Workgroup_int Workgroup";
    let with = |semantics: &str| {
        case(shared, &format!("%old = OpAtomicIAdd %int %shared %uint_2 {semantics} %x | OpReturnValue %old"))
    };
    let (relaxed, step) = with("%uint_0");
    assert!(matches!(step.hazard(&step.check(&relaxed.cx).unwrap(), &relaxed.cx), Err(Hazard::Behaviour(..))));
    let (ordered, step) = with("%uint_264");
    assert!(step.check(&ordered.cx).is_err());
}
