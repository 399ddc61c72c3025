use crate::catalogue::control_flow::samples::{DIAMOND, ELECT, LOOP, TEXTURE};
use crate::catalogue::prelude::*;

const FLATTEN: &str = "{flatten_conditional_branch: {header_block_id: %head}}";

fn flatten_with(fields: &str) -> String {
    format!("{{flatten_conditional_branch: {{header_block_id: %head, {fields}}}}}")
}

/// An if without an else, with `arm` as its code and `rest` in its merge block.
fn if_only(arm: &str, rest: &str) -> Case {
    let text = format!(
        "; needs %int_0 | %var = OpVariable %ptr_Function_int Function %int_1 | %x = OpLoad %int %var | OpBranch %head
         %head = OpLabel | OpSelectionMerge %join None | OpBranchConditional %true %then %join
         %then = OpLabel | {arm} | OpBranch %join | %join = OpLabel | {rest}"
    );
    Case::new(&text).with_overflow_ids()
}

#[test]
fn each_phi_value_stays_on_its_side() {
    for (targets, values) in [("%then %join", "%int_1 %int_2"), ("%join %then", "%int_2 %int_1")] {
        for pairs in ["%int_1 %then %int_2 %head", "%int_2 %head %int_1 %then"] {
            let mut case = Case::new(&format!(
                "%head = OpLabel | OpSelectionMerge %join None | OpBranchConditional %true {targets}
                 %then = OpLabel | OpBranch %join | %join = OpLabel | %p = OpPhi %int {pairs}"
            ));
            case.apply(FLATTEN).assert_has(&format!("%p = OpSelect %int %true {values}"));
        }
    }
}

#[test]
fn either_arm_may_run_first() {
    Case::new(DIAMOND).apply(FLATTEN).assert_has("%b = OpISub %int %x %int_1 | OpBranch %then | %then = OpLabel");
    let step = flatten_with("true_branch_first: true");
    Case::new(DIAMOND).apply(&step).assert_has("%a = OpIAdd %int %x %int_1 | OpBranch %else | %else = OpLabel");
}

#[test]
fn respects_facts() {
    let rejects = |fact: &str, id: &str, rule| {
        let case = Case::new(DIAMOND).fact(fact);
        assert_eq!(case.reject(FLATTEN), Reject::Rule(case.id(id), rule));
    };
    rejects("{id_is_irrelevant: {result_id: %c}}", "c", "is irrelevant, so its new uses might differ");
    rejects("{block_is_dead_fact: {block_id: %then}}", "then", "is dead, and would run");
    rejects(
        "{data_synonym_fact: {data1: {object: %a}, data2: {object: %int_2}}}",
        "a",
        "has synonyms, and may get another value",
    );
}

#[test]
fn rejects_other_shapes() {
    let case = Case::new(LOOP);
    let step = "{flatten_conditional_branch: {header_block_id: %loop}}";
    assert_eq!(case.reject(step), Reject::NotA(case.id("loop"), "the header of an if"));
    let case = if_only("OpBranchConditional %true %join %more | %more = OpLabel", "");
    assert_eq!(case.reject(FLATTEN), Reject::Rule(case.id("head"), "has arms that are not straight"));
    let case = if_only("OpBranch %join | %lost = OpLabel", "%p = OpPhi %int %x %head %x %then %int_0 %lost");
    assert_eq!(case.reject(FLATTEN), Reject::Rule(case.id("join"), "has phis with other predecessors"));
    let case = Case::new(
        "%head = OpLabel | OpSelectionMerge %join None | OpBranchConditional %true %a %a
         %a = OpLabel | OpBranchConditional %true %b %join | %b = OpLabel | OpBranch %join | %join = OpLabel",
    );
    assert_eq!(case.reject(FLATTEN), Reject::Rule(case.id("join"), "is skipped, or is the target of a break"));
}

#[test]
fn before_1_4_only_scalars_and_vectors_are_selected() {
    let phi =
        |ty: &str, more: &str| if_only("", &format!("%p = OpPhi %{ty} %null_{ty} %head %null_{ty} %then | {more}"));
    let (matrix, vector) = (phi("mat2v2float", "; version 1.0"), phi("v3int", ""));
    assert_eq!(matrix.reject(FLATTEN), Reject::NotA(matrix.id("mat2v2float"), "a type that this version can select"));
    assert_eq!(vector.reject(FLATTEN), Reject::NoIdFor(vector.id("p")));
    let with_lanes = flatten_with("fresh_id_for_bvec3_selector: %lanes");
    assert_eq!(vector.reject(&with_lanes), Reject::Missing("a boolean vector type"));
    phi("v3int", "; needs %v3bool")
        .apply(&with_lanes)
        .assert_has("%lanes = OpCompositeConstruct %v3bool %true %true %true");
    assert_eq!(["mat2v2float", "v3int"].map(|ty| phi(ty, "; version 1.4").hazard(FLATTEN)), [None, None]);
}

#[test]
fn a_load_gets_an_irrelevant_placeholder() {
    let mut case = if_only("%y = OpLoad %int %var", "");
    let copying = |value: &str| {
        flatten_with(&format!(
            "side_effect_wrapper_info: [{{instruction: at(%y, OpLoad, 0), merge_block_id: %end, execute_block_id: %run,
             actual_result_id: %real, alternative_block_id: %skip, placeholder_result_id: %any, value_to_copy_id: %{value}}}]"
        ))
    };
    assert_eq!(case.reject(&copying("y")), Reject::Unavailable(case.id("y")));
    assert_eq!(case.reject(&copying("true")), Reject::WrongType(case.id("true"), case.id("int")));
    case.clone().apply(FLATTEN).assert_has("%1004 = OpCopyObject %int %int_0");
    case.apply(&copying("x")).assert_has("%y = OpPhi %int %real %run %any %skip");
    assert!(case.cx.is_irrelevant(case.id("any")));
}

#[test]
fn barriers_and_images_cannot_be_wrapped() {
    let case = if_only("OpControlBarrier %uint_2 %uint_2 %uint_0", "");
    assert_eq!(
        case.reject(FLATTEN),
        Reject::Rule(case.id("then"), "has an instruction that cannot have a selection of its own")
    );
    let guarded = TEXTURE
        .replace("OpBranch %b", "%head = OpLabel | OpSelectionMerge %join None | OpBranchConditional %true %b %join");
    let case = Case::new(&format!("{guarded} | OpBranch %join | %join = OpLabel"));
    assert_eq!(case.reject(FLATTEN), Reject::NotA(case.id("image_t"), "a type that a phi may have"));
}

#[test]
fn risky_convergent_and_decorated_code_is_a_hazard() {
    assert_eq!(if_only("%q = OpSDiv %int %x %int_2", "").hazard(FLATTEN), None);
    for arm in ["%q = OpSDiv %int %int_1 %x", ELECT, "OpDecorate %y RelaxedPrecision | %y = OpLoad %int %var"] {
        assert!(matches!(if_only(arm, "").hazard(FLATTEN), Some(Hazard::Behaviour(..))), "{arm}");
    }
}
