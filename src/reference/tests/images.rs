//! Sampled and storage images. The first channel of the texel (x, y) at level l is 37x + 101y + 11xy + 59l + 13.

use super::support::{compute, fragment, result};

const TEXTURE: &str = "OpDecorate %texture DescriptorSet 0 | OpDecorate %texture Binding 2
    %image = OpTypeImage %uint 2D 0 0 0 1 Unknown | %sampled = OpTypeSampledImage %image
    %texture = OpVariable %ptr_UniformConstant_sampled UniformConstant";

fn sample(u: f64, v: f64, rest: &str) -> String {
    result(&format!(
        "{TEXTURE} | %u = OpConstant %float {u} | %v = OpConstant %float {v} | %at = OpConstantComposite %v2float %u %v
        %step = OpConstantComposite %v2int %int_1 %int_0 | %half_level = OpConstant %float 0.5
        %s = OpLoad %sampled %texture | %t = {rest} | %r = OpCompositeExtract %uint %t 0"
    ))
}

#[test]
fn a_texel_is_determined_away_from_its_edges() {
    let level = |lod| format!("OpImageSampleExplicitLod %v4uint %s %at Lod {lod}");
    assert_eq!(sample(1.5 / 8.0, 0.5 / 8.0, &level("%float_0")), "50");
    assert_eq!(sample(-6.9 / 8.0, 8.5 / 8.0, &level("%float_0")), "50");
    assert_eq!(sample(1.05 / 8.0, 0.5 / 8.0, &level("%float_0")), "13..50");
    assert_eq!(sample(0.5 / 8.0, 0.5 / 8.0, &level("%float_1")), "72");
    assert_eq!(sample(0.5 / 8.0, 0.5 / 8.0, &level("%half_level")), "13..72");
    assert_eq!(
        sample(0.5 / 8.0, 0.5 / 8.0, "OpImageSampleExplicitLod %v4uint %s %at Lod|ConstOffset %float_0 %step"),
        "50"
    );
}

#[test]
fn a_gather_starts_at_the_lower_left() {
    assert_eq!(sample(1.0 / 8.0, 1.0 / 8.0, "OpImageGather %v4uint %s %at %uint_0"), "114");
}

#[test]
fn a_fetch_must_lie_inside_its_level() {
    let fetch = |x, level| {
        result(&format!(
            "{TEXTURE} | %at = OpConstantComposite %v2int %int_{x} %int_0 | %s = OpLoad %sampled %texture | %i = OpImage %image %s
            %t = OpImageFetch %v4uint %i %at Lod %int_{level} | %r = OpCompositeExtract %uint %t 0"
        ))
    };
    assert_eq!([fetch(3, 1), fetch(4, 1), fetch(0, 4)], ["183", "maybe undefined", "maybe undefined"]);
}

#[test]
fn an_implicit_level_needs_uniform_flow() {
    let sample = |condition| {
        let code = format!(
            "%middle = OpConstant %float 0.0625 | %at = OpCompositeConstruct %v2float %middle %middle
            %c = OpFOrdLessThan %bool %x %float_{condition} | OpStore %colour %float_0
            OpSelectionMerge %end None | OpBranchConditional %c %then %end | %then = OpLabel
            %s = OpLoad %sampled %texture | %t = OpImageSampleImplicitLod %v4uint %s %at | %n = OpCompositeExtract %uint %t 0
            %is = OpIEqual %bool %n %uint_13 | %f = OpSelect %float %is %float_1 %float_0 | OpStore %colour %f | OpBranch %end
            %end = OpLabel"
        );
        fragment(TEXTURE, &code)
    };
    assert_eq!([sample(33), sample(31)], ["255 255 255", "open open 0"]);
}

#[test]
fn a_storage_image_keeps_what_its_format_can() {
    let round_trip = |format, value| {
        let written = result(&format!(
            "OpDecorate %storage DescriptorSet 0 | OpDecorate %storage Binding 2 | %image = OpTypeImage %uint 2D 0 0 0 2 {format}
            %storage = OpVariable %ptr_UniformConstant_image UniformConstant | %i = OpLoad %image %storage
            %texel = OpCompositeConstruct %v4uint %uint_{value} %uint_0 %uint_0 %uint_0 | OpImageWrite %i %null_v2int %texel
            %t = OpImageRead %v4uint %i %null_v2int | %r = OpCompositeExtract %uint %t 0"
        ));
        written.split(' ').next().unwrap().to_owned()
    };
    assert_eq!(
        [round_trip("R32ui", 256), round_trip("Rgba8ui", 255), round_trip("Rgba8ui", 256)],
        ["256", "255", "0..255"]
    );
}

#[test]
fn an_array_of_images_may_be_passed_to_a_function() {
    let fetch = |array| {
        result(&format!(
            "OpDecorate %images DescriptorSet 0 | OpDecorate %images Binding 2 | %image = OpTypeImage %uint 2D 0 0 0 1 Unknown
            %pointer = OpTypePointer UniformConstant %arr2_image | %images = OpVariable %pointer UniformConstant
            %f = OpFunction %uint None %fn_uint_pointer | %passed = OpFunctionParameter %pointer | %start = OpLabel
            %p = OpAccessChain %ptr_UniformConstant_image {array} %uint_1 | %i = OpLoad %image %p
            %t = OpImageFetch %v4uint %i %null_v2int | %n = OpCompositeExtract %uint %t 0 | OpReturnValue %n | OpFunctionEnd
            %r = OpFunctionCall %uint %f %images"
        ))
    };
    assert_eq!(["%images", "%passed"].map(fetch), ["56", "56"]);
}

#[test]
fn a_sampler_that_compares_gives_nothing_else() {
    let code = "OpDecorate %texture DescriptorSet 0 | OpDecorate %texture Binding 2 | %image = OpTypeImage %float 2D 1 0 0 1 Unknown
        %sampled = OpTypeSampledImage %image | %texture = OpVariable %ptr_UniformConstant_sampled UniformConstant
        %middle = OpConstant %float 0.0625 | %at = OpConstantComposite %v2float %middle %middle | %s = OpLoad %sampled %texture
        %near = OpImageSampleDrefExplicitLod %float %s %at %float_0 Lod %float_0 | %a = OpConvertFToU %uint %near | put %uint_0 %a
        %far = OpImageSampleDrefExplicitLod %float %s %at %middle Lod %float_0 | %b = OpConvertFToU %uint %far | put %uint_1 %b
        %t = OpImageSampleExplicitLod %v4float %s %at Lod %float_0 | %x = OpCompositeExtract %float %t 0
        %c = OpBitcast %uint %x | put %uint_2 %c";
    assert_eq!(compute(code), "1 0 open");
}
