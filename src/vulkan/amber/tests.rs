//! Whole scripts, with the reference's results.

use super::script::{Script, script};
use crate::exec::{BufferData, Data, Ending, prepare};
use crate::reference::Reference;
use crate::testing::Case;

fn written(text: &str, data: Data) -> Result<Script, String> {
    let jobs = prepare(Case::new(text).module(), &data.into()).unwrap();
    let Ending::Finished(results) = Reference::default().run(&jobs) else { panic!("no result") };
    script(&jobs[0], Some(&results), 0, "minimal.spv")
}

fn assert_has(script: &Script, lines: &[&str]) {
    for line in lines {
        assert!(script.text.lines().any(|it| it.trim() == *line), "no `{line}` in\n{}", script.text);
    }
}

const STORES: &str = "
    ; version 1.5 | OpCapability Int8 | OpDecorate %Block Block | OpMemberDecorate %Block 0 Offset 0
    OpDecorate %words ArrayStride 4 | OpDecorate %buffer DescriptorSet 0 | OpDecorate %buffer Binding 0
    %words = OpTypeRuntimeArray %uint | %Block = OpTypeStruct %words
    %buffer = OpVariable %ptr_StorageBuffer_Block StorageBuffer
    %a = OpAccessChain %ptr_StorageBuffer_uint %buffer %uint_0 %uint_0 | OpStore %a %uint_7";

fn words(words: Vec<u32>) -> Data {
    Data { buffers: vec![BufferData { words, ..BufferData::default() }], workgroups: Some([1; 3]), ..Data::default() }
}

#[test]
fn it_states_what_the_shader_needs_and_expects_only_determined_words() {
    let text = format!(
        "{STORES} | %b = OpAccessChain %ptr_StorageBuffer_uint %buffer %uint_0 %uint_1 | OpStore %b %undef_uint"
    );
    let script = written(&text, words(vec![1, 2, 3])).unwrap();
    assert_eq!(script.command, ["amber", "-d", "-v", "1.2", "reproduce.amber"]);
    assert_has(
        &script,
        &[
            "DEVICE_EXTENSION VK_KHR_shader_float16_int8",
            "DEVICE_FEATURE Float16Int8Features.shaderInt8",
            "SHADER compute shader SPIRV-BIN TARGET_ENV vulkan1.2 FILE minimal.spv",
            "RUN pipeline 1 1 1",
            "EXPECT set0_binding0_0 IDX 0 EQ 7",
            "EXPECT set0_binding0_0 IDX 8 EQ 3",
        ],
    );
}

#[test]
fn a_large_buffer_stays_out_of_the_text() {
    let script = written(STORES, words(vec![5; 1 << 16])).unwrap();
    assert!(script.text.len() < 2000);
    assert_has(&script, &["EXPECT set0_binding0_0 EQ_BUFFER set0_binding0_0_expected"]);
    assert_eq!(
        script.files.iter().map(|(_, bytes)| (bytes.len(), bytes[0])).collect::<Vec<_>>(),
        [(1 << 18, 5), (1 << 18, 7)]
    );
}

#[test]
fn colour_locations_have_no_gap_and_undeclared_channels_are_free() {
    let text = "; stage Fragment | OpDecorate %out Location 1 | %out = OpVariable %ptr_Output_uint Output
                OpStore %out %uint_9";
    let script = written(text, Data::default()).unwrap();
    assert_has(&script, &["BIND BUFFER colour0 AS color LOCATION 0", "BIND BUFFER colour1 AS color LOCATION 1"]);
    assert!(script.text.contains("EXPECT colour1 IDX 0 GE 9 0 0 0 9 0") && !script.text.contains("EXPECT colour0"));
}

#[test]
fn a_result_that_depends_on_a_later_mip_level_has_no_script() {
    let fetching = |level: u32| {
        let text = format!(
            "; stage Fragment | OpDecorate %out Location 0 | OpDecorate %texture DescriptorSet 0
             OpDecorate %texture Binding 0 | %image = OpTypeImage %uint 2D 0 0 0 1 Unknown
             %out = OpVariable %ptr_Output_v4uint Output | %texture = OpVariable %ptr_UniformConstant_image UniformConstant
             %loaded = OpLoad %image %texture | %x = OpImageFetch %v4uint %loaded %null_v2int Lod %int_{level}
             OpStore %out %x"
        );
        written(&text, Data::default()).err()
    };
    assert_eq!([fetching(0), fetching(1)], [None, Some("the mip levels of an image".into())]);
}
