use super::*;

fn outline(entry: &str, exit: &str) -> String {
    format!(
        "{{outline_function: {{entry_block: {entry}, exit_block: {exit}, new_function_struct_return_type_id: %Results,
            new_function_type_id: %signature, new_function_id: %new, new_function_region_entry_block: %start,
            new_caller_result_id: %call, new_callee_result_id: %results}}}}"
    )
}

/// The one block `%b`, between two others.
fn around(before: &str, inside: &str, after: &str) -> Case {
    Case::new(&format!("{before} | OpBranch %b | %b = OpLabel | {inside} | OpBranch %c | %c = OpLabel | {after}"))
        .with_overflow_ids()
}

const NESTED: &str = "OpName %then \"then\" | %v = OpVariable %ptr_Function_int Function | OpBranch %a
    %a = OpLabel | OpSelectionMerge %join None | OpBranchConditional %true %then %join
    %then = OpLabel | OpStore %v %int_1 | OpBranch %join
    %join = OpLabel | %p = OpPhi %bool %true %a %false %then | OpBranch %z
    %z = OpLabel | OpSelectionMerge %end None | OpBranchConditional %p %other %end
    %other = OpLabel | OpBranch %end
    %end = OpLabel | %q = OpPhi %int %int_1 %z %int_2 %other | OpBranch %loop
    %loop = OpLabel | OpLoopMerge %out %loop None | OpBranchConditional %false %loop %out | %out = OpLabel";

#[test]
fn a_construct_moves_whole_and_the_exit_leaves_its_branch_behind() {
    let mut case = Case::new(NESTED).with_overflow_ids().fact("{pointee_value_is_irrelevant_fact: {pointer_id: %v}}");
    case.apply(&outline("%a", "%z")).assert_has(
        "%a = OpLabel | %call = OpFunctionCall %Results %new %v | %p = OpCompositeExtract %bool %call 0
         OpSelectionMerge %end None | OpBranchConditional %p %other %end",
    );
    case.assert_has("%1001 = OpPhi %bool %true %start %false %then");
    case.assert_has("%q = OpPhi %int %int_1 %a %int_2 %other");
    case.assert_has("OpName %then \"then\"");
    assert!(case.cx.facts().is_pointee_irrelevant(Id(1000)));
}

#[test]
fn rejects_ends_that_bound_no_region() {
    let case = Case::new(NESTED);
    let rule = |name, text| Reject::Rule(case.id(name), text);
    assert_eq!(case.reject(&outline("%a", "%z").replace("%call", "%new")), Reject::NotFresh(case.id("new")));
    assert_eq!(case.reject(&outline("%v", "%z")), Reject::NotA(case.id("v"), "a block"));
    assert_eq!(case.reject(&outline("%entry", "%a")), rule("entry", "starts with a variable or a phi"));
    assert_eq!(case.reject(&outline("%join", "%z")), rule("join", "starts with a variable or a phi"));
    assert_eq!(case.reject(&outline("%a", "%loop")), rule("loop", "is a loop header"));
    assert_eq!(case.reject(&outline("%a", "%join")), rule("join", "is a merge block or a continue target"));
    assert_eq!(case.reject(&outline("%a", "%then")), rule("a", "starts no region with that exit"));
    assert_eq!(case.reject(&outline("%then", "%z")), rule("then", "starts no region with that exit"));
    assert_eq!(case.reject(&outline("%a", "%z")), Reject::NoIdFor(case.id("v")));
}

#[test]
fn unreachable_code_neither_enters_the_region_nor_uses_what_is_lost_in_it() {
    let case = around("", "", "OpReturn | %lost = OpLabel | OpBranch %b");
    assert_eq!(case.reject(&outline("%b", "%b")), Reject::Rule(case.id("b"), "has an unreachable predecessor"));
    let text = NESTED.replace("OpStore %v %int_1", "%x = OpLoad %int %v");
    let case = Case::new(&format!("{text} | OpReturn | %lost = OpLabel | %y = OpSNegate %int %x")).with_overflow_ids();
    assert_eq!(case.reject(&outline("%a", "%z")), Reject::Unavailable(case.id("x")));
}

#[test]
fn a_derived_pointer_does_not_cross_the_boundary() {
    let (variable, copy) = ("%v = OpVariable %ptr_Function_int Function", "%p = OpCopyObject %ptr_Function_int %v");
    let case = around(&format!("{variable} | {copy}"), "OpStore %p %int_1", "");
    assert_eq!(case.reject(&outline("%b", "%b")), Reject::NotA(case.id("p"), "a variable or a parameter"));
    let case = around(variable, copy, "OpStore %p %int_1");
    assert_eq!(case.reject(&outline("%b", "%b")), Reject::Rule(case.id("p"), "cannot be returned in a struct"));
}

#[test]
fn an_image_does_not_cross_the_boundary() {
    let image = "OpCapability ImageQuery | %image = OpTypeImage %float 2D 0 0 0 2 Rgba8
        OpDecorate %v DescriptorSet 0 | OpDecorate %v Binding 0 | %v = OpVariable %ptr_UniformConstant_image UniformConstant";
    let (load, query) = ("%x = OpLoad %image %v", "%size = OpImageQuerySize %v2int %x");
    for case in [around(&format!("{image} | {load}"), query, ""), around(image, load, query)] {
        assert_eq!(case.hazard(&outline("%b", "%b")), Some(Hazard::Vulkan(case.id("x"), "is not plain data")));
    }
}

#[test]
fn no_decoration_that_matters_is_lost() {
    let (sum, user) = ("%x = OpFAdd %float %float_1 %float_2", "%y = OpFNegate %float %x");
    let hazard = |case: Case| case.hazard(&outline("%b", "%b")).map(|found| (found, case.id("x")));
    let is_lost =
        |case| hazard(case).is_some_and(|(found, x)| found == Hazard::Behaviour(x, "would lose a decoration"));
    for decoration in ["NoContraction", "RelaxedPrecision"] {
        assert!(is_lost(around(&format!("OpDecorate %x {decoration}"), sum, user)));
        assert_eq!(hazard(around(&format!("OpDecorate %x {decoration} | {sum}"), user, "")), None);
    }
    let mark = "; version 1.5 | OpCapability ShaderNonUniform | OpDecorate %x NonUniform";
    assert!(is_lost(around(&format!("{mark} | {sum}"), user, "")));
}

#[test]
fn live_code_does_not_call_a_part_of_a_livesafe_function() {
    let mut case = Case::new(
        "%f = OpFunction %void None %fn_void | %a = OpLabel | OpSelectionMerge %c None | OpBranchConditional %false %b %c
         %b = OpLabel | %x = OpSDiv %int %int_1 %int_0 | OpBranch %c | %c = OpLabel | OpReturn | OpFunctionEnd
         ; fact {function_is_livesafe_fact: {function_id: %f}} | ; fact {block_is_dead_fact: {block_id: %b}}",
    );
    case.apply(&outline("%b", "%b")).assert_has("%new = OpFunction %void None %fn_void");
    assert!(case.cx.facts().is_dead(case.id("start")));
    let call =
        "{function_call: {fresh_id: %y, callee_id: %new, instruction_to_insert_before: at(%entry, OpReturn, 0)}}";
    assert_eq!(case.hazard(call), Some(Hazard::Behaviour(case.id("new"), "is safe only where it was outlined from")));
}
