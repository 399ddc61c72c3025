//! A module for each sort of rule, and what it must be found to need.

use super::{Need, of_pipeline};
use crate::exec::Inputs;
use crate::exec::entry::Entry;
use crate::testing::Case;
use crate::vulkan::surround;

fn needs(text: &str) -> Vec<Need> {
    let case = Case::new(text);
    let constants = Inputs::default().constants(case.module());
    of_pipeline(&surround::pipeline(&Entry::all(&constants).next().unwrap()).unwrap()).unwrap()
}

/// The one that is furthest from zero.
fn limit(text: &str, wanted: &str) -> Option<i64> {
    let values = needs(text).into_iter().filter_map(|need| match need {
        Need::Limit { name, value } if name == wanted => Some(value),
        _ => None,
    });
    values.max_by_key(|value| value.abs())
}

fn asks_for(text: &str, names: &str) -> bool {
    needs(text).iter().any(|need| matches!(need, Need::Offer { any_of, .. } if any_of == names))
}

#[test]
fn shared_memory_counts_what_is_used_with_its_padding() {
    let text =
        "%a = OpVariable %ptr_Workgroup_arr1000_v3float Workgroup | %b = OpVariable %ptr_Workgroup_bool Workgroup
                %idle = OpVariable %ptr_Workgroup_arr9000_uint Workgroup
                %x = OpLoad %arr1000_v3float %a | OpStore %b %true";
    assert_eq!(limit(text, "maxComputeSharedMemorySize"), Some(16016));
}

#[test]
fn locations_count_for_both_sides_of_an_interface() {
    let text = "; stage Fragment | OpCapability Float64 | OpDecorate %in Location 30 | OpDecorate %in Flat
                OpDecorate %out Location 9 | %in = OpVariable %ptr_Input_arr2_v3double Input
                %out = OpVariable %ptr_Output_v4float Output";
    assert_eq!(limit(text, "maxFragmentInputComponents"), Some(4 * 34));
    assert_eq!(limit(text, "maxVertexOutputComponents"), Some(4 * 34));
    assert_eq!(limit(text, "maxFragmentOutputAttachments"), Some(10));
}

#[test]
fn float_controls_are_needed_by_width() {
    let text = |other: u32| {
        format!(
            "; version 1.4 | OpCapability DenormPreserve | OpCapability DenormFlushToZero
             OpExecutionMode %main DenormPreserve 16 | OpExecutionMode %main DenormFlushToZero {other}"
        )
    };
    assert!(
        asks_for(&text(64), "shaderDenormPreserveFloat16") && asks_for(&text(64), "shaderDenormFlushToZeroFloat64")
    );
    assert!(!asks_for(&text(64), "shaderDenormPreserveFloat32"));
    assert!(asks_for(&text(64), "denormBehaviorIndependence.all"));
    assert!(asks_for(&text(32), "denormBehaviorIndependence.all|denormBehaviorIndependence.32BitOnly"));
}

#[test]
fn atomics_are_needed_by_memory_and_width() {
    let text = "OpCapability Int64 | OpCapability Int64Atomics | %a = OpVariable %ptr_Workgroup_ulong Workgroup
                %x = OpAtomicIAdd %ulong %a %uint_2 %uint_0 %ulong_1";
    assert!(asks_for(text, "shaderSharedInt64Atomics") && !asks_for(text, "shaderBufferInt64Atomics"));
}

#[test]
fn subgroup_operations_are_needed_by_stage_and_type() {
    let text = |ty: &str| {
        format!(
            "; stage Vertex | OpCapability Int64 | OpCapability GroupNonUniformQuad
             %x = OpGroupNonUniformQuadSwap %{ty} %uint_3 %{ty}_1 %uint_0"
        )
    };
    for name in ["subgroupSupportedStages.Vertex", "subgroupQuadOperationsInAllStages", "shaderSubgroupExtendedTypes"] {
        assert!(asks_for(&text("ulong"), name), "{name}");
    }
    assert!(!asks_for(&text("uint"), "shaderSubgroupExtendedTypes"));
}

#[test]
fn texel_offsets_are_found_behind_other_image_operands() {
    let text = "OpDecorate %texture DescriptorSet 0 | OpDecorate %texture Binding 0
                %image = OpTypeImage %float 2D 0 0 0 1 Unknown | %offset = OpConstantComposite %v2int %int_n9 %int_20
                %texture = OpVariable %ptr_UniformConstant_image UniformConstant | %loaded = OpLoad %image %texture
                %x = OpImageFetch %v4float %loaded %null_v2int Lod|ConstOffset %int_3 %offset";
    assert_eq!([limit(text, "minTexelOffset"), limit(text, "maxTexelOffset")], [Some(-9), Some(20)]);
}

#[test]
fn an_instruction_set_needs_its_extension_even_undeclared() {
    assert!(asks_for("%set = OpExtInstImport \"SPV_AMD_gcn_shader\"", "VK_AMD_gcn_shader"));
    assert!(asks_for("%set = OpExtInstImport \"DebugInfo\"", ""));
}

#[test]
fn only_a_buffer_that_may_be_written_needs_stores() {
    let text =
        "; stage Vertex | OpDecorate %Block Block | OpMemberDecorate %Block 0 Offset 0 | %Block = OpTypeStruct %uint
                OpDecorate %buffer DescriptorSet 0 | OpDecorate %buffer Binding 0
                %buffer = OpVariable %ptr_StorageBuffer_Block StorageBuffer | %x = OpLoad %Block %buffer";
    assert!(asks_for(text, "vertexPipelineStoresAndAtomics"));
    assert!(!asks_for(&format!("{text} | OpMemberDecorate %Block 0 NonWritable"), "vertexPipelineStoresAndAtomics"));
}

#[test]
fn modes_and_initialisers_need_their_features() {
    let text = "; version 1.6 | OpEntryPoint GLCompute %main \"main\" %a
                OpExecutionModeId %main LocalSizeId %uint_2 %uint_3 %uint_4
                %a = OpVariable %ptr_Workgroup_uint Workgroup %null_uint";
    assert!(asks_for(text, "maintenance4") && asks_for(text, "shaderZeroInitializeWorkgroupMemory"));
    assert_eq!(limit(text, "maxComputeWorkGroupInvocations"), Some(24));
}

#[test]
fn a_layout_needs_a_feature_exactly_if_the_validator_refuses_it_without() {
    let members = [
        ("v2float", ""),
        ("v3float", ""),
        ("v3double", ""),
        ("pair", ""),
        ("floats", ""),
        ("vectors", ""),
        ("columns", "| OpMemberDecorate %Block 1 ColMajor | OpMemberDecorate %Block 1 MatrixStride 8"),
        ("columns", "| OpMemberDecorate %Block 1 RowMajor | OpMemberDecorate %Block 1 MatrixStride 12"),
        ("columns", "| OpMemberDecorate %Block 1 RowMajor | OpMemberDecorate %Block 1 MatrixStride 16"),
    ];
    let mut seen = std::collections::BTreeSet::new();
    for class in ["Uniform", "StorageBuffer"] {
        for ((ty, notes), offset) in members.iter().flat_map(|member| [4, 8, 16].map(|offset| (member, offset))) {
            if *ty == "v3double" && offset == 4 {
                continue;
            }
            let text = format!(
                "OpCapability Float64 | OpDecorate %Block Block | OpMemberDecorate %Block 0 Offset 0
                OpMemberDecorate %Block 1 Offset {offset} {notes}
                OpDecorate %buffer DescriptorSet 0 | OpDecorate %buffer Binding 0
                OpMemberDecorate %pair 0 Offset 0 | OpMemberDecorate %pair 1 Offset 4
                OpDecorate %floats ArrayStride 4 | OpDecorate %vectors ArrayStride 12
                %pair = OpTypeStruct %float %v2float | %columns = OpTypeMatrix %v2float 3
                %floats = OpTypeArray %float %uint_2 | %vectors = OpTypeArray %v3float %uint_2
                %Block = OpTypeStruct %float %{ty} | %buffer = OpVariable %ptr_{class}_Block {class}
                %first = OpAccessChain %ptr_{class}_float %buffer %uint_0"
            );
            let asks =
                ["scalarBlockLayout", "uniformBufferStandardLayout|scalarBlockLayout"].map(|it| asks_for(&text, it));
            let verdict = crate::testing::validate_for_vulkan(Case::new(&text).module());
            assert_eq!(asks.contains(&true), verdict.is_err(), "{class} {ty} at {offset} {notes}: {verdict:?}");
            assert!(class == "Uniform" || !asks[1]);
            seen.insert(asks);
        }
    }
    assert_eq!(seen.len(), 3);
}
