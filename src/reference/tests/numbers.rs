//! Numbers, composites and constants, as they pass through whole instructions.

use super::support::{compute, compute_module, data, result, run, words};

#[test]
fn poison_is_harmless_until_it_is_observed() {
    let shift = |amount| format!("%s = OpShiftLeftLogical %uint %uint_1 %uint_{amount}");
    assert_eq!(compute(&format!("{} | put %uint_0 %s | put %uint_1 %uint_7", shift(31))), "2147483648 7");
    assert_eq!(compute(&format!("{} | put %uint_0 %s | put %uint_1 %uint_7", shift(32))), "poison 7");
    assert_eq!(result(&format!("{} | %r = OpSelect %uint %false %s %uint_3", shift(32))), "3");
    assert_eq!(result(&format!("{} | %r = OpUDiv %uint %uint_3 %s", shift(32))), "undefined");
}

#[test]
fn undefined_behaviour_counts_even_if_its_result_is_unused() {
    let divide =
        |divisor| result(&format!("%q = OpUDiv %uint %uint_6 %uint_{divisor} | %r = OpCopyObject %uint %uint_1"));
    assert_eq!([divide(1), divide(0)], ["1", "undefined"]);
    let add = |b| {
        result(&format!("; version 1.5 | OpDecorate %r NoUnsignedWrap | %r = OpIAdd %uint %uint_4294967294 %uint_{b}"))
    };
    assert_eq!([add(1), add(2)], ["4294967295", "undefined"]);
}

#[test]
fn undef_stays_in_its_component() {
    let lane = |lane| {
        result(&format!(
            "%v = OpCompositeInsert %v2float %float_3 %undef_v2float 0 | %w = OpFMul %v2float %v %v
            %n = OpConvertFToU %v2uint %w | %r = OpCompositeExtract %uint %n {lane}"
        ))
    };
    assert_eq!([lane(0), lane(1)], ["9", "poison"]);
    assert_eq!(result("%r = OpBitwiseAnd %uint %undef_uint %uint_0"), "0");
    let shuffle =
        "%v = OpVectorShuffle %v2uint %null_v2uint %null_v2uint 0 4294967295 | %r = OpCompositeExtract %uint %v";
    assert_eq!([result(&format!("{shuffle} 0")), result(&format!("{shuffle} 1"))], ["0", "poison"]);
}

#[test]
fn a_dynamic_component_must_exist() {
    let pick = |index| {
        result(&format!(
            "%v = OpCompositeConstruct %v3uint %uint_4 %uint_5 %uint_6 | %w = OpVectorInsertDynamic %v3uint %v %uint_9 %uint_1
            %r = OpVectorExtractDynamic %uint %w %int_{index}"
        ))
    };
    assert_eq!(["0", "1", "2", "3", "n1"].map(pick), ["4", "9", "6", "undefined", "undefined"]);
}

#[test]
fn wide_and_narrow_integers_wrap_at_their_own_width() {
    let code = "OpCapability Int64 | OpCapability Int16
        %a = OpIMul %ushort %ushort_300 %ushort_300 | %b = OpUConvert %uint %a | put %uint_0 %b
        %c = OpSConvert %long %short_n2 | %d = OpBitcast %v2uint %c | %e = OpCompositeExtract %uint %d 1 | put %uint_1 %e
        %pair = OpTypeStruct %uint %uint
        %f = OpUMulExtended %pair %uint_4294967295 %uint_6 | %g = OpCompositeExtract %uint %f 1 | put %uint_2 %g";
    assert_eq!(compute(code), "24464 4294967295 5");
}

#[test]
fn a_float_is_determined_only_if_nothing_rounds() {
    let bits = |code: &str| result(&format!("{code} | %r = OpBitcast %uint %f"));
    assert_eq!(bits("%f = OpFMul %float %float_3 %float_2"), 6.0_f32.to_bits().to_string());
    assert!(bits("%f = OpFDiv %float %float_6 %float_3").contains(".."));
    assert_eq!(bits("%f = OpFSub %float %float_3 %float_3"), "0..2147483648");
    let sum = "%e = OpFSub %float %float_16777216 %float_16777215 | %f = OpFAdd %float %e %float_1";
    assert!(bits(sum).contains("..") || bits(sum) == "open");
    assert_eq!(bits(&format!("OpDecorate %e NoContraction | {sum}")), 2.0_f32.to_bits().to_string());
}

#[test]
fn a_range_decides_what_all_of_it_agrees_on() {
    let third = "%f = OpFDiv %float %float_7 %float_3";
    assert_eq!(result(&format!("{third} | %r = OpConvertFToU %uint %f")), "2");
    assert_eq!(result("%f = OpFDiv %float %float_6 %float_3 | %r = OpConvertFToU %uint %f"), "1..2");
    let less = |bound| format!("%c = OpFOrdLessThan %bool %f %float_{bound} | %r = OpSelect %uint %c %uint_4 %uint_5");
    assert_eq!(result(&format!("{third} | {}", less(3))), "4");
    assert_eq!(result(&format!("%f = OpFDiv %float %float_6 %float_3 | {}", less(2))), "4..5");
}

#[test]
fn an_infinity_is_no_ones_fault() {
    let quotient = "%f = OpFDiv %float %float_1 %float_0";
    assert_eq!(result(&format!("{quotient} | %r = OpBitcast %uint %f")), "open");
    assert_eq!(result(&format!("{quotient} | %r = OpConvertFToU %uint %f")), "maybe undefined");
}

#[test]
fn relaxed_precision_keeps_only_what_fits_sixteen_bits() {
    let add = |b| result(&format!("OpDecorate %r RelaxedPrecision | %r = OpIAdd %uint %uint_65534 %uint_{b}"));
    assert_eq!([add(1), add(2)], ["65535", "open"]);
    let shift =
        |by| result(&format!("OpDecorate %r RelaxedPrecision | %r = OpShiftRightLogical %uint %uint_65535 %uint_{by}"));
    assert_eq!([shift(15), shift(16)], ["1", "open"]);
    let sum = |a| {
        result(&format!(
            "OpDecorate %f RelaxedPrecision | %f = OpFAdd %float %float_{a} %float_1 | %r = OpConvertFToU %uint %f"
        ))
    };
    assert_eq!(sum(1022), "1023");
    assert!(sum(4096).contains(".."));
}

#[test]
fn matrices_are_column_major() {
    let product = |code: &str| {
        compute(&format!(
            "%a = OpCompositeConstruct %v2float %float_1 %float_2 | %b = OpCompositeConstruct %v2float %float_3 %float_4
            %c = OpCompositeConstruct %v2float %float_5 %float_6 | %m = OpCompositeConstruct %mat3v2float %a %b %c
            {code} | %f = OpCompositeExtract %float %p 1 | %r = OpConvertFToU %uint %f | put %uint_0 %r"
        ))
    };
    assert_eq!(product("%p = OpVectorTimesMatrix %v3float %c %m"), "39");
    assert_eq!(product("%t = OpTranspose %mat2v3float %m | %p = OpMatrixTimesVector %v3float %t %a"), "11");
    let square = "%t = OpTranspose %mat2v3float %m | %s = OpMatrixTimesMatrix %mat2v2float %m %t";
    assert_eq!(product(&format!("{square} | %p = OpCompositeExtract %v2float %s 0")), "44");
    assert_eq!(product("%o = OpOuterProduct %mat2v2float %a %c | %p = OpCompositeExtract %v2float %o 0"), "10");
}

#[test]
fn packing_and_integer_dot_products() {
    let pack = "%v = OpCompositeConstruct %v4float %float_1 %float_0 %float_7 %float_n1 | %r = OpExtInst %uint %glsl PackUnorm4x8 %v";
    assert_eq!(result(pack), 0x00ff_00ff.to_string());
    let unpack = "%v = OpExtInst %v2float %glsl UnpackHalf2x16 %uint_1140867072 | %f = OpCompositeExtract %float %v 1";
    assert_eq!(result(&format!("{unpack} | %r = OpConvertFToU %uint %f")), "4");
    let dot = "OpCapability DotProduct | OpCapability DotProductInput4x8BitPacked | OpExtension \"SPV_KHR_integer_dot_product\"";
    assert_eq!(result(&format!("{dot} | %r = OpSDot %uint %uint_1023 %uint_1282 PackedVectorFormat4x8Bit")), "13");
    let saturating = "%r = OpUDotAccSat %uint %uint_2 %uint_3 %uint_4294967290 PackedVectorFormat4x8Bit";
    assert_eq!(result(&format!("{dot} | {saturating}")), "4294967295");
}

#[test]
fn specialization_reaches_operations_and_array_lengths() {
    let case = compute_module(
        1,
        "OpDecorate %n SpecId 3 | %n = OpSpecConstant %uint 2 | %q = OpSpecConstantOp %uint UDiv %uint_12 %n
        %list = OpTypeArray %uint %q | %v = OpVariable %ptr_Function_list Function
        %p = OpAccessChain %ptr_Function_uint %v %uint_3 | OpStore %p %q | %r = OpLoad %uint %p | put %uint_0 %r",
    );
    let with = |value: Option<u64>| {
        let mut data = data(1);
        data.spec_constants.extend(value.map(|value| (3, value)));
        words(run(case.module(), data))
    };
    assert_eq!([None, Some(3), Some(4), Some(0)].map(with), ["6", "4", "undefined", "undefined"]);
}
