//! Pointers, layouts and bounds.

use super::support::{compute, compute_module, data, result, run};
use crate::exec::{Ending, Invocation};
use crate::ir::Op;

#[test]
fn an_index_must_lie_within_its_array() {
    let read = |index| result(&format!("%p = word {index} | %r = OpLoad %uint %p"));
    assert_eq!(["%uint_7", "%uint_8"].map(read), ["107", "undefined"]);
    let local = |index, access| {
        result(&format!(
            "%v = OpVariable %ptr_Function_arr3_uint Function %null_arr3_uint | %i = OpCopyObject %int %int_{index}
            %p = OpAccessChain %ptr_Function_uint %v %i | %r = {access}"
        ))
    };
    assert_eq!(["2", "3", "n1"].map(|index| local(index, "OpLoad %uint %p")), ["0", "undefined", "undefined"]);
    assert_eq!(local("3", "OpCopyObject %uint %uint_1"), "maybe undefined");
    assert_eq!(result("%r = OpArrayLength %uint %buffer 0"), "8");
}

#[test]
fn an_open_index_spoils_a_store_but_not_a_load() {
    let index = "%v = OpVariable %ptr_Function_arr3_uint Function %null_arr3_uint
        %f = OpFDiv %float %float_6 %float_3 | %i = OpConvertFToU %uint %f";
    let load =
        "%p = OpAccessChain %ptr_Function_uint %v %i | %x = OpLoad %uint %p | put %uint_0 %x | put %uint_1 %uint_4";
    assert_eq!(compute(&format!("{index} | {load}")), "open 4");
    assert_eq!(compute(&format!("{index} | put %i %uint_4")), "spoiled");
}

/// A second name for the buffer, as `%other`, whose one member is a `%view`.
fn with_view(view: &str, code: &str) -> String {
    compute(&format!(
        "OpDecorate %buffer Aliased | OpDecorate %other Aliased | OpDecorate %other DescriptorSet 0 | OpDecorate %other Binding 0
        OpDecorate %viewed Block | OpMemberDecorate %viewed 0 Offset 0 | {view} | %viewed = OpTypeStruct %view
        %other = OpVariable %ptr_StorageBuffer_viewed StorageBuffer | {code}"
    ))
}

#[test]
fn a_matrix_lies_in_memory_as_its_member_says() {
    let second_column = |order| {
        with_view(
            &format!(
                "OpMemberDecorate %viewed 0 {order} | OpMemberDecorate %viewed 0 MatrixStride 16 | %view = OpTypeMatrix %v2float 2"
            ),
            "%p = OpAccessChain %ptr_StorageBuffer_v2float %other %uint_0 %uint_1 | %f = OpLoad %v2float %p
            %n = OpBitcast %v2uint %f | %a = OpCompositeExtract %uint %n 0 | %b = OpCompositeExtract %uint %n 1
            put %uint_6 %a | put %uint_7 %b",
        )
    };
    assert_eq!(["ColMajor", "RowMajor"].map(second_column), ["104 105", "101 105"]);
}

#[test]
fn memory_may_be_read_at_another_width() {
    let view = "OpCapability Int16 | OpCapability StorageBuffer16BitAccess | %view = OpTypeVector %ushort 2";
    let code = "%p = OpAccessChain %ptr_StorageBuffer_ushort %other %uint_0 %uint_1 | put %uint_0 %uint_65538
        %high = OpLoad %ushort %p | OpStore %p %ushort_3 | %wide = OpUConvert %uint %high | put %uint_1 %wide
        %q = word %uint_0 | %both = OpLoad %uint %q | put %uint_2 %both";
    assert_eq!(with_view(view, code), "196610 1 196610");
}

#[test]
fn a_stored_zero_or_nan_may_change() {
    let store = |view: &str, bits| {
        let code = format!(
            "%f = OpBitcast %float %uint_{bits} | %p = OpAccessChain %ptr_StorageBuffer_float %other %uint_0 %uint_0 | OpStore %p %f"
        );
        with_view(&format!("{view} | %view = OpTypeVector %float 2"), &code)
    };
    assert_eq!([1_u32, 0, 0x7fc0_0000].map(|bits| store("; plain", bits)), ["1", "range", "open"]);
    let preserve = "OpCapability SignedZeroInfNanPreserve | OpExtension \"SPV_KHR_float_controls\"
        OpExecutionMode %main SignedZeroInfNanPreserve 32";
    assert_eq!([0x8000_0000_u32, 0x7fc0_0000].map(|bits| store(preserve, bits)), ["2147483648", "open"]);
}

#[test]
fn a_variable_pointer_stays_within_its_array() {
    let step = |elements| {
        result(&format!(
            "OpCapability VariablePointers | OpDecorate %ptr_StorageBuffer_uint ArrayStride 4
            %a = word %uint_1 | %b = word %uint_5 | %p = OpSelect %ptr_StorageBuffer_uint %false %a %b
            %q = OpPtrAccessChain %ptr_StorageBuffer_uint %p %int_{elements} | %r = OpLoad %uint %q"
        ))
    };
    assert_eq!(["2", "3", "n5", "n6"].map(step), ["107", "undefined", "100", "undefined"]);
    assert_eq!(result("OpCapability VariablePointers | %r = OpLoad %uint %null_ptr_StorageBuffer_uint"), "undefined");
}

#[test]
fn a_pointer_just_past_its_array_may_be_compared_and_moved_back() {
    let with_end = |elements, code: &str| {
        result(&format!(
            "; version 1.5
            OpCapability VariablePointers | OpDecorate %ptr_Workgroup_uint ArrayStride 4
            %pair = OpTypeStruct %arr3_uint %uint | %shared = OpVariable %ptr_Workgroup_pair Workgroup
            %after = OpAccessChain %ptr_Workgroup_uint %shared %uint_1 | OpStore %after %uint_8
            %first = OpAccessChain %ptr_Workgroup_uint %shared %uint_0 %uint_0 | OpStore %first %uint_9
            %end = OpPtrAccessChain %ptr_Workgroup_uint %first %int_{elements} | {code}"
        ))
    };
    let difference = "%r = OpPtrDiff %uint %end %first";
    assert_eq!([3, 4].map(|elements| with_end(elements, difference)), ["3", "undefined"]);
    assert_eq!(with_end(3, "%r = OpLoad %uint %end"), "undefined");
    let back = "%back = OpPtrAccessChain %ptr_Workgroup_uint %end %int_n3";
    assert_eq!(with_end(3, &format!("{back} | %r = OpLoad %uint %back")), "9");
    let same = "%other = OpPtrAccessChain %ptr_Workgroup_uint %first %uint_3 | %same = OpPtrEqual %bool %end %other
        %r = OpSelect %uint %same %uint_1 %uint_0";
    assert_eq!(with_end(3, same), "1");
}

#[test]
fn a_difference_of_pointers_counts_elements_even_if_their_type_has_no_stride() {
    let code = "; version 1.5
        OpCapability VariablePointers | %a = word %uint_6 | %b = word %uint_2 | %r = OpPtrDiff %uint %a %b";
    assert_eq!(result(code), "4");
}

#[test]
fn narrow_accesses_are_told_apart_through_a_pointer_of_unknown_origin() {
    let view = "OpCapability Int16 | OpCapability StorageBuffer16BitAccess | OpCapability VariablePointers
        %view = OpTypeVector %ushort 2";
    let code = "%high = OpAccessChain %ptr_StorageBuffer_ushort %other %uint_0 %uint_1
        %p = OpSelect %ptr_StorageBuffer_ushort %true %high %high | OpStore %p %ushort_1";
    assert_eq!(with_view(view, code), "65636");
}

#[test]
fn workgroup_memory_starts_undefined() {
    let read = "%shared = OpVariable %ptr_Workgroup_uint Workgroup | %r = OpLoad %uint %shared";
    assert_eq!(result(read), "poison");
}

#[test]
fn results_name_the_writer_of_a_word_and_the_origin_of_a_doubt() {
    let case = compute_module(
        3,
        "%i = OpLoad %uint %index | %n = OpIMul %uint %i %uint_16 | %s = OpShiftLeftLogical %uint %i %n | put %i %s",
    );
    let Ending::Finished(results) = run(case.module(), data(1)) else { panic!("it did not finish") };
    let writer = results.outputs[0].writer(4).unwrap();
    assert_eq!((writer.invocation, writer.site.op), (Invocation::Compute([1, 0, 0]), Op::Store));
    let doubt = results.doubt().unwrap();
    let parts =
        ["byte 8", "a shift by the width", &format!("{} = OpShiftLeftLogical", case.id("s")), "invocation (2, 0, 0)"];
    assert!(parts.iter().all(|part| doubt.contains(part)), "{doubt}");
}
