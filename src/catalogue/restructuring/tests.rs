use crate::catalogue::control_flow::samples::{DIAMOND, ELECT, LOOP, MAXIMAL, MID_EXIT, SWITCH, UNREACHABLE};
use crate::catalogue::prelude::*;
use crate::catalogue::{self, Random};
use crate::step::divergence::{PARTS_FOR_GOOD, ROUNDS_APART};
use crate::testing::validate;

/// What any step of the family may look up.
const NEEDS: &str = "; needs %true %false %uint_0 %uint_1 %uint_2 %uint_3 %int_0 %int_1 %int_2 %int_3 %int_4
    ; needs %ptr_Function_int %ptr_Function_uint %ptr_Function_bool
    OpDecorate %index BuiltIn LocalInvocationIndex | %index = OpVariable %ptr_Input_uint Input";

fn case(text: &str) -> Case {
    Case::new(&format!("{NEEDS} | {text}"))
}

/// A step with ids to spare, which count up from `%500`.
fn step(kind: &str, fields: &str) -> String {
    format!("{{{kind}: {{{fields}, fresh_ids: {:?}}}}}", (500..600).collect::<Vec<u32>>())
}

fn peel(header: &str) -> String {
    step("peel_loop", &format!("header_id: %{header}"))
}

fn wrap(entry: &str, stop: &str) -> String {
    step("wrap_region_in_loop", &format!("entry_id: %{entry}, stop_id: %{stop}, tests_first: true"))
}

fn twin(entry: &str, stop: &str) -> String {
    step("add_divergent_twin", &format!("entry_id: %{entry}, stop_id: %{stop}, built_in_id: %index, bit_mask: 1"))
}

fn to_switch(header: &str, if_true: &str) -> String {
    format!(
        "{{replace_if_with_switch: {{header_id: %{header}, true_word: [{if_true}], false_word: [0], fresh_ids: [%new]}}}}"
    )
}

fn to_ifs(header: &str) -> String {
    step("replace_switch_with_ifs", &format!("header_id: %{header}"))
}

/// [`LOOP`] with more code in its body.
fn loop_with(code: &str) -> Case {
    case(&LOOP.replace("%body = OpLabel", &format!("%body = OpLabel | {code}")))
}

#[test]
fn a_loop_must_repeat_and_the_numbers_must_fit() {
    let (plain, once) = (case(LOOP), case(UNREACHABLE));
    assert_eq!(plain.reject(&peel("body")), Reject::NotA(plain.id("body"), "a loop header"));
    assert_eq!(once.reject(&peel("once")), Reject::Rule(once.id("once"), "has no reachable back edge"));
    let malformed = |step: &str, why: &'static str| assert_eq!(plain.reject(step), Reject::Malformed(why));
    malformed("{peel_loop: {header_id: %loop, fresh_ids: [%one]}}", "the number of fresh ids is wrong");
    malformed(&step("unroll_loop", "header_id: %loop"), "the number of copies is not from 1 to 7");
    malformed(&step("add_dispatcher_loop", "block_ids: [%body]"), "the number of regions is not from 1 to 16");
}

#[test]
fn a_region_holds_whole_constructs_and_does_not_break_out() {
    let case = case(SWITCH);
    for (entry, stop) in [("pick", "picked"), ("loop", "pick"), ("one", "two"), ("picked", "step"), ("done", "done")] {
        assert_eq!(
            case.reject(&wrap(entry, stop)),
            Reject::NotA(case.id(stop), "the stop of a region from that entry")
        );
    }
    assert_eq!(
        case.reject(&wrap("entry", "loop")),
        Reject::Rule(case.id("entry"), "is the first block of its function")
    );
    assert_eq!([wrap("loop", "done"), wrap("step", "latch")].map(|step| case.hazard(&step)), [None, None]);
}

#[test]
fn a_pointer_cannot_escape() {
    let case = case(
        "%var = OpVariable %ptr_Function_v2int Function | OpBranch %b | %b = OpLabel
         %p = OpAccessChain %ptr_Function_int %var %int_0 | OpBranch %c | %c = OpLabel | OpStore %p %int_0",
    );
    assert_eq!(case.reject(&wrap("b", "c")), Reject::Rule(case.id("p"), "cannot pass through a variable"));
}

#[test]
fn a_back_edge_on_false_repeats_on_the_negation() {
    case(
        "OpBranch %loop | %loop = OpLabel | %stop = OpSLessThan %bool %int_0 %int_1
         OpLoopMerge %done %loop None | OpBranchConditional %stop %done %loop | %done = OpLabel",
    )
    .apply(&peel("loop"))
    .assert_has(
        "%504 = OpLogicalNot %bool %502 | OpLoopMerge %503 %501 None | OpBranchConditional %false %501 %503
         %503 = OpLabel | %505 = OpPhi %bool %504 %501",
    );
}

#[test]
fn convergent_code_is_left_alone() {
    let case = loop_with(ELECT);
    let hazard = Hazard::Behaviour(case.id("body"), "has code that invocations must run together");
    let dispatch = step("add_dispatcher_loop", "block_ids: [%body, %tail]");
    for step in [peel("loop"), wrap("body", "tail"), twin("body", "tail"), dispatch] {
        assert_eq!(case.hazard(&step), Some(hazard));
    }
}

#[test]
fn twins_do_not_disturb_later_convergent_code() {
    let nested = case(&format!("{LOOP} | {ELECT}"));
    assert_eq!(nested.hazard(&twin("body", "tail")).unwrap().phrase(), "may part invocations for later code too");
    assert_eq!(nested.hazard(&twin("loop", "done")), None);
    assert_eq!(case(&format!("{MAXIMAL} | {LOOP} | {ELECT}")).hazard(&twin("body", "tail")), None);
    let floats = case(&format!(
        "OpBranch %a | %a = OpLabel | %f = OpFMul %float %float_3 %float_3 | OpBranch %b | %b = OpLabel | {ELECT}"
    ));
    assert_eq!(floats.hazard(&twin("a", "b")).unwrap().phrase(), "may compute a float that has to be uniform");
}

#[test]
fn flow_is_not_uniform_once_some_invocations_may_have_left() {
    let region = format!("OpBranch %a | %a = OpLabel | OpBranch %b | %b = OpLabel | {ELECT}");
    let leave =
        "OpSelectionMerge %on None | OpBranchConditional %true %out %on | %out = OpLabel | OpReturn | %on = OpLabel";
    let early = case(&format!("{leave} | {region}"));
    assert_eq!(early.hazard(&twin("a", "b")).map(Hazard::phrase), Some(PARTS_FOR_GOOD));
    assert_eq!(early.fact("{block_is_dead_fact: {block_id: %out}}").hazard(&twin("a", "b")), None);
    assert_eq!(case(&format!("{region} | {leave}")).hazard(&twin("a", "b")), None);
    let within = case(&format!("OpBranch %a | %a = OpLabel | {leave} | OpBranch %b | %b = OpLabel | {ELECT}"));
    assert_eq!(within.hazard(&twin("a", "b")).map(Hazard::phrase), Some(PARTS_FOR_GOOD));
}

#[test]
fn every_kind_that_parts_invocations_has_the_same_guards() {
    let steps = |condition: &str| {
        let duplicate = format!(
            "{{duplicate_region_with_selection: {{new_entry_fresh_id: %e, merge_label_fresh_id: %m, entry_block_id: %body,
              exit_block_id: %body, condition_id: %{condition}}}}}"
        );
        [step("unswitch_loop", &format!("header_id: %loop, condition_id: %{condition}")), duplicate]
    };
    let start = "%lane = OpLoad %uint %index | %odd = OpIEqual %bool %lane %uint_1";
    let nested = case(&format!(
        "{start} | OpSelectionMerge %out None | OpBranchConditional %odd %in %out | %in = OpLabel
         OpBranch %loop | %loop = OpLabel | OpLoopMerge %done %step None | OpBranchConditional %false %body %done
         %body = OpLabel | OpBranch %step | %step = OpLabel | OpBranch %loop
         %done = OpLabel | OpBranch %pick | %pick = OpLabel | %x = OpSelect %int %odd %int_1 %int_2
         {ELECT} | OpBranch %out | %out = OpLabel"
    ))
    .with_overflow_ids();
    let branch = "{replace_opselect_with_conditional_branch: {select_id: %x, true_block_id: %t}}".to_owned();
    for step in steps("odd").into_iter().chain([branch]) {
        assert_eq!(nested.hazard(&step).map(Hazard::phrase), Some(PARTS_FOR_GOOD), "{step}");
    }
    assert_eq!(steps("true").map(|step| nested.hazard(&step)), [None, None]);

    let product = "%f = OpFMul %float %float_3 %float_3";
    let rounding = case(&format!(
        "{start} | OpBranch %body | %body = OpLabel | {product} | OpBranch %pre | %pre = OpLabel | OpBranch %loop
         %loop = OpLabel | %g = OpFMul %float %f %f | OpLoopMerge %done %loop None | OpBranchConditional %false %loop %done
         %done = OpLabel | OpControlBarrier %uint_2 %uint_2 %uint_264"
    ))
    .with_overflow_ids();
    assert_eq!(steps("odd").map(|step| rounding.hazard(&step).map(Hazard::phrase)), [Some(ROUNDS_APART); 2]);
}

#[test]
fn hints_about_trips_are_dropped_and_promises_of_independence_kept() {
    let hinted = |hint: &str| case(&format!("; version 1.4 | {}", LOOP.replace("%step None", hint)));
    assert!(!hinted("%step MinIterations 4").apply(&peel("loop")).text().contains("MinIterations"));
    let hazard = hinted("%step DependencyInfinite").hazard(&peel("loop")).unwrap();
    assert_eq!(hazard.phrase(), "is under a promise that the new code breaks");
}

#[test]
fn copies_keep_decorations_and_facts() {
    let mut case = case(
        "OpCapability ShaderNonUniform | ; version 1.5 | OpDecorate %x NonUniform | OpBranch %a
         %a = OpLabel | %x = OpIAdd %int %int_1 %int_1 | OpSelectionMerge %b None | OpBranchConditional %true %b %dead
         %dead = OpLabel | OpBranch %b | %b = OpLabel | %y = OpCopyObject %int %x",
    )
    .fact("{block_is_dead_fact: {block_id: %dead}}")
    .fact("{id_is_irrelevant: {result_id: %x}}");
    case.apply(&twin("a", "b")).assert_has("%502 = OpLoad %int %501 | %y = OpCopyObject %int %502");
    for stand_in in [Id(502), Id(507)] {
        assert!(case.module().has_decoration(stand_in, Decoration::NonUniform) && case.cx.is_irrelevant(stand_in));
    }
    assert_eq!(case.cx.facts().dead_blocks(), [case.id("dead"), Id(508)]);
}

#[test]
fn unswitching_needs_a_steady_condition_from_before_the_loop() {
    let case = case(&format!("; needs %undef_bool | %any = OpConstantTrue %bool | {LOOP}"))
        .fact("{id_is_irrelevant: {result_id: %any}}");
    let on = |condition: &str| step("unswitch_loop", &format!("header_id: %loop, condition_id: %{condition}"));
    assert_eq!(case.reject(&on("int_1")), Reject::NotA(case.id("int_1"), "a boolean"));
    assert_eq!(case.reject(&on("more")), Reject::Unavailable(case.id("more")));
    for name in ["any", "undef_bool"] {
        assert_eq!(case.hazard(&on(name)), Some(Hazard::Behaviour(case.id(name), "is irrelevant or may be undefined")));
    }
}

#[test]
fn an_if_becomes_a_switch_only_if_its_arms_stay_apart_and_inside() {
    let plain = case(DIAMOND);
    assert_eq!(plain.reject(&to_switch("then", "1")), Reject::NotA(plain.id("then"), "the header of an if"));
    assert_eq!(plain.reject(&to_switch("head", "")), Reject::Malformed("an arm has no literal"));
    assert_eq!(plain.reject(&to_switch("head", "1, 0")), Reject::Malformed("the literals repeat or are too many"));
    for (targets, after_then, culprit, why) in [
        ("%then %end", "%join", "if", "branches straight out of its construct"),
        ("%then %else", "%else", "else", "is in both arms"),
        ("%then %else", "%end", "then", "breaks out of an outer switch"),
    ] {
        let case = case(&format!(
            "OpSelectionMerge %end None | OpSwitch %int_0 %if
             %if = OpLabel | OpSelectionMerge %join None | OpBranchConditional %true {targets}
             %then = OpLabel | OpBranch {after_then} | %else = OpLabel | OpBranch %join
             %join = OpLabel | OpBranch %end | %end = OpLabel"
        ));
        assert_eq!(case.reject(&to_switch("if", "1")), Reject::Rule(case.id(culprit), why));
    }
}

#[test]
fn the_default_excludes_a_literal_that_goes_to_the_merge() {
    let mut case = case(
        "%x = OpCopyObject %int %int_1 | OpSelectionMerge %end None | OpSwitch %x %other 1 %end 2 %other
         %other = OpLabel | OpBranch %end | %end = OpLabel",
    );
    assert_eq!(case.reject(&to_ifs("other")), Reject::NotA(case.id("other"), "the header of a switch"));
    let hazard = case.clone().fact("{id_is_irrelevant: {result_id: %x}}").hazard(&to_ifs("entry"));
    assert_eq!(hazard, Some(Hazard::Behaviour(case.id("x"), "may differ from one comparison to the next")));
    case.apply(&to_ifs("entry")).assert_has(
        "%502 = OpINotEqual %bool %x %int_1 | OpSelectionMerge %501 None | OpBranchConditional %502 %other %501",
    );
}

/// A step of a random kind on random blocks.
fn blind_step(case: &Case, random: &Random) -> Option<proto::Transformation> {
    use proto::*;
    let m = case.module();
    let blocks: Vec<Block> = m.blocks(case.func("main")).collect();
    let block = random.pick(&blocks)?;
    let near = m.spine(block).skip(1).filter(|_| random.coin()).chain(random.pick(&blocks));
    let block_ids: Vec<u32> = [block].into_iter().chain(near).take(3).map(|block| m.label(block).0).collect();
    let (header_id, entry_id, stop_id) = (block_ids[0], block_ids[0], block_ids[1]);
    let mut fresh_ids: Vec<u32> = (m.bound()..m.bound() + 400).collect();
    Some(match random.below(9) {
        0 => TransformationPeelLoop { header_id, fresh_ids }.into(),
        1 => TransformationUnrollLoop { header_id, fresh_ids, copy_count: random.range(1..=2) }.into(),
        2 => TransformationSplitLoop { header_id, fresh_ids, trip_count: 2 }.into(),
        3 => TransformationUnswitchLoop { header_id, fresh_ids, condition_id: case.id("true").0 }.into(),
        4 => TransformationWrapRegionInLoop { entry_id, stop_id, fresh_ids, tests_first: random.coin() }.into(),
        5 => TransformationReplaceSwitchWithIfs { header_id, fresh_ids }.into(),
        6 => {
            fresh_ids.truncate(1);
            let (true_word, false_word, default_is_true) = (vec![1, 3], vec![2], random.coin());
            TransformationReplaceIfWithSwitch { header_id, fresh_ids, true_word, false_word, default_is_true }.into()
        }
        7 => TransformationAddDispatcherLoop { block_ids, fresh_ids }.into(),
        _ => {
            let built_in_id = case.id("index").0;
            TransformationAddDivergentTwin { entry_id, stop_id, fresh_ids, built_in_id, bit_mask: 1 }.into()
        }
    })
}

/// `PROPERTY_ROUNDS=50` searches further than the default of two rounds.
#[test]
fn whatever_is_accepted_leaves_a_valid_module() {
    let rounds: usize = std::env::var("PROPERTY_ROUNDS").map_or(2, |rounds| rounds.parse().unwrap());
    let maximal = format!("{MAXIMAL} | {SWITCH}");
    let texts = [SWITCH, UNREACHABLE, MID_EXIT, LOOP, DIAMOND, &maximal];
    for (seed, text) in (0..).zip(texts.iter().cycle().take(rounds * texts.len())) {
        let (mut case, random, mut applied) = (case(text), Random::new(seed), 0);
        while applied < 8 {
            let step = blind_step(&case, &random).unwrap();
            let kind = catalogue::kind(&step).unwrap().1;
            if kind.probe(&case.cx).is_ok() {
                let before = case.clone();
                kind.replay(&mut case.cx).unwrap();
                assert_eq!(validate(case.module()), Ok(()), "seed {seed}: {}\n{}", kind.explain(), before.text());
                case.module().audit();
                applied += 1;
            }
        }
    }
}
