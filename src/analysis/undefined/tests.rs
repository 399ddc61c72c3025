use super::is_defined;
use crate::testing::Case;

/// Whether `%x` is defined.
#[track_caller]
fn proves(text: &str) -> bool {
    let case = Case::new(text);
    is_defined(case.module(), case.id("x"))
}

const V: &str = "%v = OpVariable %ptr_Function_int Function";
const LOAD: &str = "%x = OpLoad %int %v";

#[test]
fn an_undefined_operand_or_an_operand_out_of_range_taints() {
    for (code, expected) in [
        ("OpBitwiseAnd %int %undef_int %int_0", false),
        ("OpShiftLeftLogical %int %int_1 %int_31", true),
        ("OpShiftLeftLogical %int %int_1 %int_32", false),
        ("OpShiftLeftLogical %int %int_1 %n", false),
        ("OpShiftLeftLogical %int %int_1 %masked", true),
        ("OpSMod %int %n %int_3", false),
        ("OpSMod %int %masked %int_3", true),
        ("OpBitFieldUExtract %int %n %int_31 %int_3", false),
        ("OpVectorShuffle %v2int %null_v2int %undef_v2int 1 0", true),
        ("OpVectorShuffle %v2int %null_v2int %undef_v2int 1 2", false),
        ("OpVectorShuffle %v2int %null_v2int %null_v2int 1 4294967295", false),
        ("OpExtInst %int %glsl SClamp %n %int_0 %int_3", true),
        ("OpExtInst %float %glsl Sqrt %float_n1", false),
    ] {
        let text = format!("%n = OpNot %int %int_1 | %masked = OpBitwiseAnd %int %n %int_31 | %x = {code}");
        assert_eq!(proves(&text), expected, "{code}");
    }
}

#[test]
fn a_variable_needs_an_initializer_or_a_store_on_every_path() {
    let branches = |then: &str, other: &str| {
        format!(
            "{V} | OpSelectionMerge %merge None | OpBranchConditional %true %then %else
            %then = OpLabel | {then} | OpBranch %merge | %else = OpLabel | {other} | OpBranch %merge
            %merge = OpLabel | {LOAD} | OpStore %v %int_1"
        )
    };
    assert!(proves(&branches("OpStore %v %int_1", "OpStore %v %int_2")));
    assert!(!proves(&branches("OpStore %v %int_1", "")));
    assert!(!proves(&branches("OpStore %v %int_1", "OpStore %v %undef_int")));
    assert!(proves(&format!("{V} %int_1 | {LOAD}")));
    assert!(proves(&format!("%v = OpVariable %ptr_Private_int Private | OpStore %v %int_1 | {LOAD}")));
    assert!(!proves(&format!("%v = OpVariable %ptr_Private_int Private | {LOAD}")));
    assert!(!proves(&format!("%v = OpVariable %ptr_Workgroup_int Workgroup | OpStore %v %int_1 | {LOAD}")));
}

#[test]
fn elements_are_told_apart() {
    let array = "%v = OpVariable %ptr_Function_arr2_int Function | %n = OpNot %int %int_n1
        %first = OpAccessChain %ptr_Function_int %v %int_0 | %second = OpAccessChain %ptr_Function_int %v %int_1
        %any = OpAccessChain %ptr_Function_int %v %n | OpStore %first %int_1";
    assert!(proves(&format!("{array} | OpStore %second %undef_int | %x = OpLoad %int %first")));
    assert!(!proves(&format!("{array} | OpStore %any %undef_int | %x = OpLoad %int %first")));
    assert!(!proves(&format!("{array} | OpStore %any %int_1 | %x = OpLoad %arr2_int %v")));
    assert!(proves(&format!("{array} | OpStore %second %int_1 | %x = OpLoad %int %any")));
}

#[test]
fn a_loop_keeps_a_value_defined() {
    let counter = |start: &str| {
        format!(
            "OpBranch %loop | %loop = OpLabel | %x = OpPhi %int {start} %entry %next %loop | %next = OpIAdd %int %x %int_1
            OpLoopMerge %merge %loop None | OpBranchConditional %false %loop %merge | %merge = OpLabel"
        )
    };
    assert!(proves(&counter("%int_0")));
    assert!(!proves(&counter("%undef_int")));
}

#[test]
fn values_and_pointees_pass_through_calls() {
    let call = |before: &str, argument: &str, after: &str| {
        format!(
            "%Fn = OpTypeFunction %int %ptr_Function_int %int
            {V} | {before} | %x = OpFunctionCall %int %f %v {argument}
            %f = OpFunction %int None %Fn | %p = OpFunctionParameter %ptr_Function_int | %n = OpFunctionParameter %int
            %body = OpLabel | %l = OpLoad %int %p | %sum = OpIAdd %int %l %n | {after} | OpReturnValue %sum | OpFunctionEnd"
        )
    };
    assert!(proves(&call("OpStore %v %int_1", "%int_1", "OpStore %p %sum")));
    assert!(!proves(&call("", "%int_1", "")));
    assert!(!proves(&call("OpStore %v %int_1", "%undef_int", "")));
    assert!(!proves(&call("OpStore %v %int_1", "%int_1", "OpStore %p %undef_int")));
}

#[test]
fn the_search_gives_up_at_its_budget() {
    let chain = |length: usize| {
        let links: String = (0..length).map(|at| format!("%n{} = OpNot %int %n{at}\n", at + 1)).collect();
        format!("%n0 = OpNot %int %int_1\n{links}%x = OpNot %int %n{length}")
    };
    assert!(proves(&chain(20)));
    assert!(!proves(&chain(super::search::BUDGET)));
}
