//! From a module and its inputs to jobs.

use super::job::{Bytes, Resource, Stage};
use super::{Data, Inputs, Job, prepare};
use crate::testing::Case;

/// A buffer of an integer, a float and a runtime array of integers, and a workgroup size that can be specialized.
const SHADER: &str = "
    OpDecorate %Block Block | OpDecorate %rest ArrayStride 4 | OpMemberDecorate %Block 0 Offset 0
    OpMemberDecorate %Block 1 Offset 4 | OpMemberDecorate %Block 2 Offset 8
    OpDecorate %buffer DescriptorSet 0 | OpDecorate %buffer Binding 1
    OpDecorate %width SpecId 0 | OpDecorate %scale SpecId 1 | OpDecorate %size BuiltIn WorkgroupSize
    %width = OpSpecConstant %uint 1 | %scale = OpSpecConstant %float 1
    %size = OpSpecConstantComposite %v3uint %width %uint_1 %uint_1
    %rest = OpTypeRuntimeArray %uint | %Block = OpTypeStruct %uint %float %rest
    %buffer = OpVariable %ptr_StorageBuffer_Block StorageBuffer
    %at = OpAccessChain %ptr_StorageBuffer_uint %buffer %uint_0 | OpStore %at %uint_1";

fn read(json: &str) -> Result<(Data, Vec<String>), String> {
    Data::from_json(json, Case::new(SHADER).module())
}

fn job(json: &str) -> Job {
    prepare(Case::new(SHADER).module(), &read(json).unwrap().0.into()).unwrap().remove(0)
}

fn words(job: &Job) -> Vec<u32> {
    let Resource::Buffer(bytes) = &job.bindings[0].elements[0] else { panic!("no buffer") };
    Bytes::to_words(bytes)
}

fn buffer(words: &str) -> String {
    format!(r#"{{"buffers": [{{"binding": 1, "words": [{words}]}}]}}"#)
}

#[test]
fn a_given_buffer_ends_with_its_words_but_not_before_its_fixed_part() {
    let filled = words(&job("{}"));
    assert_eq!(words(&job(&buffer(r#"-1, 1.5, "0xFF", true, "12""#))), [u32::MAX, 0x3fc0_0000, 255, 1, 12]);
    assert_eq!(words(&job(&buffer("7"))), [7, filled[1]]);
}

#[test]
fn constants_take_their_own_type_and_reach_the_workgroup_size() {
    let job = job(r#"{"spec_constants": {"0": 8.0, "1": -2}, "workgroups": [3.0, "2"]}"#);
    assert!(matches!(job.stage, Stage::Compute { workgroup_size: [8, 1, 1] }));
    assert_eq!(job.spec_constants.iter().map(|it| it.bits).collect::<Vec<_>>(), [8, 0xc000_0000]);
    assert_eq!(job.workgroups, [3, 2, 1]);
}

#[test]
fn what_is_written_reads_back() {
    let json = r#"{"buffers": [{"binding": 1, "words": [5, "0x1", 9]}], "spec_constants": {"1": "0x3"}}"#;
    let (data, _) = read(json).unwrap();
    assert_eq!(read(&data.to_json()).unwrap(), (data, Vec::new()));
}

#[test]
fn a_mistake_is_named_with_its_place() {
    for (json, expected) in [
        (&*buffer("1, 3"), "set 0, binding 1, word 1: the shader reads a float here: write 3.0"),
        (&buffer("1, 3.0, 0, 0, 2.5"), "word 4: the shader reads an integer here"),
        (&buffer("4294967296"), "word 0: 4294967296 does not fit 32 bits"),
        (&buffer("-2147483649"), "does not fit 32 bits"),
        (&buffer("0, 1e39"), "word 1: 1e39 does not fit"),
        (&buffer(r#""00000010""#), "hexadecimal bits such as \"0x3f800000\" at line 1"),
        (r#"{"buffers": [{"binding": 1, "words": []}, {"binding": 1, "words": []}]}"#, "binding 1 is given twice"),
        (r#"{"spec_constants": {"0": 1, "0": 2}}"#, "constant 0 is given twice"),
        (r#"{"spec_constants": {"0": 1.5}}"#, "constant 0: it is no float"),
        (r#"{"workgroups": [0]}"#, "none of them 0"),
        (r#"{"workgroups": [-1]}"#, "expected a whole number"),
        (r#"{"buffer": []}"#, "unknown field `buffer`"),
        ("[]", "must be an object"),
    ] {
        let error = read(json).unwrap_err();
        assert!(error.contains(expected), "{json}: {error}");
    }
}

#[test]
fn what_the_shader_lacks_is_left_out_with_a_warning() {
    let (data, warnings) = read(r#"{"buffers": [{"binding": 2, "words": [1]}], "spec_constants": {"9": 1}}"#).unwrap();
    assert_eq!((data, warnings.len()), (Data::default(), 2));
}

fn refusal(text: &str) -> String {
    prepare(Case::new(text).module(), &Inputs::default()).unwrap_err()
}

#[test]
fn buffers_are_limited_in_all() {
    let message = refusal(
        "OpDecorate %Block Block | OpDecorate %words ArrayStride 4 | OpMemberDecorate %Block 0 Offset 0
         OpDecorate %buffers DescriptorSet 0 | OpDecorate %buffers Binding 0
         %words = OpTypeArray %uint %uint_15000000 | %Block = OpTypeStruct %words | %four = OpTypeArray %Block %uint_4
         %buffers = OpVariable %ptr_StorageBuffer_four StorageBuffer
         %at = OpAccessChain %ptr_StorageBuffer_Block %buffers %uint_0",
    );
    assert!(message.contains("limit of 128 MiB in all"), "{message}");
}

#[test]
fn an_integer_is_never_used_as_a_device_address() {
    let message = refusal(
        "; version 1.5
         OpCapability Int64 | OpCapability PhysicalStorageBufferAddresses | OpMemoryModel PhysicalStorageBuffer64 GLSL450
         %far = OpConvertUToPtr %ptr_PhysicalStorageBuffer_uint %ulong_8 | OpStore %far %uint_0 Aligned 4",
    );
    assert!(message.contains("device addresses"), "{message}");
}
