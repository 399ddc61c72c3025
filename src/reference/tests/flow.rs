//! Branches, phis and calls.

use super::support::{compute, compute_module, data, result};
use crate::exec::{self, Inputs};
use crate::reference::Reference;

const SWAP: &str = "%entry = OpLabel | OpBranch %head | %head = OpLabel
    %a = OpPhi %uint %uint_1 %entry %b %head | %b = OpPhi %uint %uint_2 %entry %a %head
    %i = OpPhi %uint %uint_0 %entry %next %head | %next = OpIAdd %uint %i %uint_1 | %one = OpUDiv %uint %next %next
    %more = OpULessThan %bool %next %uint_4 | OpLoopMerge %end %head None | OpBranchConditional %more %head %end
    %end = OpLabel | put %uint_0 %a | put %uint_1 %b | put %uint_2 %i";

#[test]
fn phis_take_their_values_at_once() {
    assert_eq!(compute(SWAP), "2 1 3");
}

#[test]
fn a_trace_tells_which_results_never_varied() {
    let case = compute_module(1, SWAP);
    let jobs = exec::prepare(case.module(), &Inputs::new(case.module(), &[], data(1))).unwrap();
    let values = Reference::default().trace(&jobs).1.values;
    let seen = |name| (values[&case.id(name)].last.clone().unwrap(), values[&case.id(name)].is_constant);
    assert_eq!([seen("one"), seen("next")], [(vec![1], true), (vec![4], false)]);
}

#[test]
fn a_branch_needs_a_determined_condition() {
    let branch = |condition: &str| {
        compute(&format!(
            "{condition} | OpSelectionMerge %end None | OpBranchConditional %c %then %end
            %then = OpLabel | put %uint_0 %uint_7 | OpBranch %end | %end = OpLabel"
        ))
    };
    let compare = |a| format!("%f = OpFDiv %float %float_{a} %float_3 | %c = OpFOrdLessThan %bool %f %float_2");
    assert_eq!([branch(&compare(5)), branch(&compare(6))], ["7", "spoiled"]);
    assert_eq!(branch("%v = OpVariable %ptr_Function_bool Function | %c = OpLoad %bool %v"), "undefined");
}

#[test]
fn a_switch_matches_negative_and_wide_cases_and_falls_through() {
    let switch = |selector| {
        compute(&format!(
            "OpCapability Int64 | OpSelectionMerge %end None | OpSwitch {selector} %never -1 %first 4294967296 %second
            %first = OpLabel | put %uint_0 %uint_1 | OpBranch %second | %second = OpLabel | put %uint_1 %uint_2 | OpBranch %end
            %never = OpLabel | OpUnreachable | %end = OpLabel"
        ))
    };
    assert_eq!(["%long_n1", "%long_4294967296", "%long_0"].map(switch), ["1 2", "2", "undefined"]);
}

#[test]
fn a_local_variable_starts_afresh_in_each_call() {
    let code = "%f = OpFunction %uint None %fn_uint_bool | %sets = OpFunctionParameter %bool | %start = OpLabel
        %v = OpVariable %ptr_Function_uint Function | OpSelectionMerge %end None | OpBranchConditional %sets %then %end
        %then = OpLabel | OpStore %v %uint_5 | OpBranch %end | %end = OpLabel | %x = OpLoad %uint %v | OpReturnValue %x
        OpFunctionEnd
        %a = OpFunctionCall %uint %f %true | %b = OpFunctionCall %uint %f %false | put %uint_0 %a | put %uint_1 %b";
    assert_eq!(compute(code), "5 poison");
}

#[test]
fn a_loaded_value_outlives_stores_to_its_variable() {
    let code = "%f = OpFunction %void None %fn_void | %start = OpLabel | OpStore %g %null_v2uint | OpReturn | OpFunctionEnd
        %start_value = OpConstantComposite %v2uint %uint_1 %uint_2 | %g = OpVariable %ptr_Private_v2uint Private %start_value
        %old = OpLoad %v2uint %g | %first = OpCompositeExtract %uint %old 0 | %turned = OpVectorShuffle %v2uint %old %old 1 0
        %sum = OpIAdd %v2uint %old %turned | OpStore %g %sum
        %new = OpLoad %v2uint %g | %done = OpFunctionCall %void %f | %second = OpCompositeExtract %uint %new 1
        put %uint_0 %first | put %uint_1 %second";
    assert_eq!(compute(code), "1 3");
}

#[test]
fn a_vector_may_be_scaled_by_its_own_component() {
    let code = "%twos = OpConstantComposite %v2float %float_2 %float_3 | %v = OpVariable %ptr_Function_v2float Function %twos
        %old = OpLoad %v2float %v | %x = OpCompositeExtract %float %old 0 | %new = OpVectorTimesScalar %v2float %old %x
        OpStore %v %new | %again = OpLoad %v2float %v | %y = OpCompositeExtract %float %again 1 | %r = OpConvertFToU %uint %y";
    assert_eq!(result(code), "6");
}

#[test]
fn two_names_for_one_variable_must_not_write_it() {
    let call = |decorations: &str, second: &str, writes: &str| {
        result(&format!(
            "{decorations} | %pointer = OpTypePointer Private %uint | %g = OpVariable %pointer Private %uint_1
            %f = OpFunction %uint None %fn_uint_pointer_pointer | %p = OpFunctionParameter %pointer
            %q = OpFunctionParameter %pointer | %start = OpLabel | OpSelectionMerge %end None
            OpBranchConditional {writes} %then %end | %then = OpLabel | OpStore %p %uint_5 | OpBranch %end
            %end = OpLabel | %x = OpLoad %uint {second} | OpReturnValue %x | OpFunctionEnd
            %r = OpFunctionCall %uint %f %g %g"
        ))
    };
    assert_eq!(
        ["%p", "%q", "%g"].map(|name| call("; plain", name, "%true")),
        ["5", "maybe undefined", "maybe undefined"]
    );
    assert_eq!(call("; plain", "%q", "%false"), "1");
    assert_eq!(call("OpDecorate %p Aliased | OpDecorate %q Aliased", "%q", "%true"), "5");
}
