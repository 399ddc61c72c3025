use crate::catalogue::prelude::*;

/// A function that returns from inside two loops. `inner_end` is the code of the inner loop's merge block, and
/// `after` is code that follows the outer loop.
fn nested(inner_end: &str, after: &str) -> Case {
    Case::new(&format!(
        "; needs %int_0 %true %false | %f = OpFunction %int None %fn_int | %start = OpLabel | OpBranch %outer
         %outer = OpLabel | OpLoopMerge %outer_end %outer_step None | OpBranch %inner
         %inner = OpLabel | OpLoopMerge %inner_end %inner_step None | OpBranch %test
         %test = OpLabel | OpSelectionMerge %stay None | OpBranchConditional %false %quit %stay
         %quit = OpLabel | OpReturnValue %int_7
         %stay = OpLabel | %late = OpCopyObject %int %int_1 | OpBranch %inner_step
         %inner_step = OpLabel | OpBranchConditional %false %inner %inner_end
         %inner_end = OpLabel | {inner_end} | OpBranch %outer_step
         %outer_step = OpLabel | OpBranchConditional %false %outer %outer_end
         %outer_end = OpLabel | OpBranch %last | %last = OpLabel | {after} | OpReturnValue %int_2 | OpFunctionEnd"
    ))
}

fn step(more: &str) -> String {
    format!(
        "{{merge_function_returns: {{function_id: %f, outer_header_id: %once, outer_return_id: %out,
          return_val_id: %result, unreachable_continue_id: %never{more}}}}}"
    )
}

fn with_placeholder(value: &str) -> String {
    step(&format!(
        ", return_merging_info: [{{merge_block_id: %inner_end, is_returning_id: %flag, maybe_return_val_id: %value,
          opphi_to_suitable_id: [pair(%p, %{value})]}}]"
    ))
}

const PHI: &str = "%p = OpPhi %int %late %inner_step";

#[test]
fn a_flag_and_a_value_pass_through_each_merge_block() {
    let mut case = nested(PHI, "").with_overflow_ids();
    case.apply(&with_placeholder("int_2")).assert_has(
        "%flag = OpPhi %bool %true %quit %false %inner_step | %value = OpPhi %int %int_7 %quit %int_0 %inner_step
         %p = OpPhi %int %late %inner_step %int_2 %quit | OpBranchConditional %flag %outer_end %outer_step",
    );
    case.assert_has("%1001 = OpPhi %int %value %inner_end %int_0 %outer_step | OpBranchConditional %1000 %out %last");
}

#[test]
fn needs_ids_and_fitting_placeholders() {
    let case = nested(PHI, "");
    assert_eq!(case.reject(&step("")), Reject::NoIdFor(case.id("inner_end")));
    let case = case.with_overflow_ids();
    assert_eq!(case.reject(&with_placeholder("late")), Reject::Unavailable(case.id("late")));
    assert_eq!(case.reject(&with_placeholder("true")), Reject::WrongType(case.id("true"), case.id("int")));
    assert_eq!(case.reject(&step(", any_returnable_val_id: %late")), Reject::Unavailable(case.id("late")));
    assert_eq!(case.reject(&step("").replace("%never", "%out")), Reject::NotFresh(case.id("out")));
    assert_eq!(
        case.reject(&step("").replace("%f,", "%main,")),
        Reject::Rule(case.id("entry"), "does not end in OpBranch")
    );
}

#[test]
fn a_return_may_neither_run_code_nor_bypass_a_value() {
    let case = nested("%work = OpCopyObject %int %int_1", "").with_overflow_ids();
    assert_eq!(case.reject(&step("")), Reject::Rule(case.id("inner_end"), "has code that a return would have to skip"));
    let case = nested("", "%use = OpCopyObject %int %late").with_overflow_ids();
    assert_eq!(case.reject(&step("")), Reject::Rule(case.id("late"), "would not dominate all its uses"));
}

#[test]
fn facts_about_a_merge_block_must_survive_a_return() {
    for fact in [
        "{block_is_dead_fact: {block_id: %inner_end}}",
        "{data_synonym_fact: {data1: {object: %p}, data2: {object: %int_1}}}",
    ] {
        let case = nested(PHI, "").with_overflow_ids().fact(fact);
        assert!(matches!(case.hazard(&step("")), Some(Hazard::Behaviour(..))), "{fact}");
    }
}
