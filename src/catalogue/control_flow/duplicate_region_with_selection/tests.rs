use crate::catalogue::control_flow::samples::{DIAMOND, ELECT, LOOP, TEXTURE};
use crate::catalogue::prelude::*;

/// A step that leaves its maps to overflow ids, but for what `more` gives.
fn step(entry: &str, exit: &str, condition: &str, more: &str) -> String {
    format!(
        "{{duplicate_region_with_selection: {{new_entry_fresh_id: %{entry}_start, merge_label_fresh_id: %{entry}_end,
          entry_block_id: %{entry}, exit_block_id: %{exit}, condition_id: %{condition}{more}}}}}"
    )
}

fn copy(entry: &str, exit: &str) -> String {
    step(entry, exit, "true", "")
}

fn case(text: &str) -> Case {
    Case::new(text).with_overflow_ids()
}

#[test]
fn needs_a_region_of_whole_constructs() {
    let case = case(LOOP);
    let not_a_region = |exit| Reject::NotA(case.id(exit), "the exit of a region from that entry");
    assert_eq!(
        case.reject(&copy("loop", "done")),
        Reject::Rule(case.id("loop"), "does not have exactly one predecessor")
    );
    assert_eq!(case.reject(&copy("body", "loop")), Reject::Rule(case.id("loop"), "ends in a way that cannot move"));
    assert_eq!(case.reject(&copy("body", "latch")), not_a_region("latch"));
    assert_eq!(case.reject(&copy("done", "done")), not_a_region("done"));
    assert_eq!([copy("body", "tail"), copy("latch", "latch")].map(|step| case.hazard(&step)), [None, None]);
}

#[test]
fn needs_an_available_condition_and_fitting_ids() {
    assert_eq!(Case::new(DIAMOND).reject(&copy("then", "then")), Reject::NoIdFor(Case::new(DIAMOND).id("then")));
    let case = case(&format!("{DIAMOND} | %late = OpLogicalNot %bool %c"));
    assert_eq!(case.reject(&step("then", "then", "x", "")), Reject::NotA(case.id("x"), "a boolean"));
    assert_eq!(case.reject(&step("then", "then", "late", "")), Reject::Unavailable(case.id("late")));
    let mapping = |pair: &str| step("then", "then", "c", &format!(", original_id_to_duplicate_id: [{pair}]"));
    assert_eq!(case.reject(&mapping("pair(%a, %then_end)")), Reject::NotFresh(case.id("then_end")));
    assert_eq!(
        case.reject(&mapping("pair(%x, %new)")),
        Reject::Rule(case.id("x"), "is given a copy but is not in the region")
    );
}

#[test]
fn later_phis_and_the_return_use_the_merged_value() {
    let mut case = case(&format!(
        "%f = OpFunction %int None %fn_int | %start = OpLabel | {DIAMOND} | OpReturnValue %both | OpFunctionEnd"
    ));
    let phi = |from: &str, to: &str| format!(", original_id_to_phi_id: [pair(%{from}, %{to})]");
    case.apply(&step("then", "then", "c", &phi("a", "a2"))).assert_has("%both = OpPhi %int %a2 %then_end %b %else");
    case.apply(&step("then_start", "then_end", "c", &phi("a2", "a3")))
        .assert_has("%both = OpPhi %int %a3 %then_start_end %b %else");
    case.apply(&step("head", "join", "c", &phi("both", "result"))).assert_has("OpReturnValue %result");
}

#[test]
fn opaque_values_and_pointers_do_not_pass_through_phis() {
    let textured = case(TEXTURE);
    assert_eq!(textured.reject(&copy("b", "b")), Reject::NotA(textured.id("image_t"), "a type that a phi may have"));
    let case = case(
        "; needs %true | %var = OpVariable %ptr_Function_v2int Function | OpBranch %b
         %b = OpLabel | %p = OpAccessChain %ptr_Function_int %var %int_0 | OpBranch %c | %c = OpLabel | OpStore %p %int_0",
    );
    assert_eq!(
        case.reject(&copy("b", "b")),
        Reject::Rule(case.id("p"), "is used after the region, and cannot pass through a phi")
    );
    assert_eq!(case.hazard(&copy("b", "c")), None);
}

#[test]
fn a_phi_in_the_copy_cannot_name_an_unreachable_predecessor() {
    let case = case(
        "; needs %true | OpBranch %a | %a = OpLabel | OpBranch %b | %lost = OpLabel | OpBranch %b
         %b = OpLabel | %p = OpPhi %int %int_0 %a %int_1 %lost",
    );
    assert_eq!(case.reject(&copy("a", "b")), Reject::Rule(case.id("b"), "has an unreachable predecessor"));
}

#[test]
fn convergent_code_needs_a_relevant_constant() {
    let case = case(&format!("; needs %true %false %undef_bool | OpBranch %b | %b = OpLabel | {ELECT}"))
        .fact("{id_is_irrelevant: {result_id: %false}}");
    assert_eq!(case.hazard(&copy("b", "b")), None);
    for (condition, culprit, why) in [
        ("false", "b", "has code that invocations must run together"),
        ("undef_bool", "undef_bool", "may be undefined, and would be branched on"),
    ] {
        assert_eq!(case.hazard(&step("b", "b", condition, "")), Some(Hazard::Behaviour(case.id(culprit), why)));
    }
}

#[test]
fn decorations_are_not_copied() {
    let relaxed = case(&format!("OpDecorate %a RelaxedPrecision | {DIAMOND}"));
    assert_eq!(
        relaxed.hazard(&copy("then", "then")),
        Some(Hazard::Behaviour(relaxed.id("a"), "has decorations that its copy would lack"))
    );
    let case = case(&format!("; version 1.4 | OpDecorate %a NoSignedWrap | {DIAMOND}"));
    assert_eq!(
        case.reject(&copy("then", "then")),
        Reject::Rule(case.id("a"), "has a decoration that a phi may not have")
    );
}

#[test]
fn dead_code_of_a_livesafe_function_is_not_copied() {
    let case =
        case(&format!("%f = OpFunction %void None %fn_void | %start = OpLabel | {DIAMOND} | OpReturn | OpFunctionEnd"))
            .fact("{block_is_dead_fact: {block_id: %then}}");
    assert_eq!(case.hazard(&copy("then", "then")), None);
    let case = case.fact("{function_is_livesafe_fact: {function_id: %f}}");
    assert!(matches!(case.hazard(&copy("then", "then")), Some(Hazard::Behaviour(..))));
}
