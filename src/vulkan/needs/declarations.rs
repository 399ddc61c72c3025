//! What a module's version, capabilities and extensions need.

use spirv::Capability;

use super::list::Needs;
use crate::ir::{Module, Section, grammar};

impl Needs {
    pub(super) fn declarations(&mut self, module: &Module) {
        let minor = module.version().1;
        let any_of = match minor {
            0..=3 => "VK_VERSION_1_1",
            4 => "VK_VERSION_1_2|VK_KHR_spirv_1_4",
            5 => "VK_VERSION_1_2",
            6 => "VK_VERSION_1_3",
            _ => "",
        };
        self.offer(format!("SPIR-V 1.{minor}"), any_of);
        for number in module.section(Section::Capabilities).map(|inst| module.operand(inst, 0).0) {
            match Capability::from_u32(number) {
                Some(capability) => self.offer(format!("the capability {capability:?}"), for_capability(capability)),
                None => self.refuse(format!("the capability {number}")),
            }
        }
        // 06325
        self.feature_if(
            module.has_capability(Capability::InterpolationFunction),
            "shaderSampleRateInterpolationFunctions",
        );
        for name in module.section(Section::Extensions).map(|inst| grammar::string(module.operands(inst))) {
            self.offer(format!("the extension {name}"), for_extension(&name));
        }
        // An extension's set has the extension's name, and a module may import it without declaring that.
        for name in module.section(Section::Imports).map(|inst| grammar::string(module.operands(inst))) {
            if name != "GLSL.std.450" {
                let extension = if name.starts_with("NonSemantic.") { "SPV_KHR_non_semantic_info" } else { &name };
                self.offer(format!("the instruction set {name}"), for_extension(extension));
            }
        }
    }
}

/// What allows it, in the form of [`Need::Offer`](super::Need::Offer).
pub(in crate::vulkan) fn for_capability(capability: Capability) -> &'static str {
    use Capability as C;
    match capability {
        C::Matrix
        | C::Shader
        | C::InputAttachment
        | C::Sampled1D
        | C::Image1D
        | C::SampledBuffer
        | C::ImageBuffer
        | C::ImageQuery
        | C::DerivativeControl
        | C::StorageImageExtendedFormats => "VK_VERSION_1_0",
        C::Geometry => "geometryShader",
        C::Tessellation => "tessellationShader",
        C::Float64 => "shaderFloat64",
        C::Int64 => "shaderInt64",
        C::Int64Atomics => "shaderBufferInt64Atomics|shaderSharedInt64Atomics|shaderImageInt64Atomics",
        C::AtomicFloat16AddEXT => "shaderBufferFloat16AtomicAdd|shaderSharedFloat16AtomicAdd",
        C::AtomicFloat32AddEXT => {
            "shaderBufferFloat32AtomicAdd|shaderSharedFloat32AtomicAdd|shaderImageFloat32AtomicAdd"
        }
        C::AtomicFloat64AddEXT => "shaderBufferFloat64AtomicAdd|shaderSharedFloat64AtomicAdd",
        C::AtomicFloat16MinMaxEXT => "shaderBufferFloat16AtomicMinMax|shaderSharedFloat16AtomicMinMax",
        C::AtomicFloat32MinMaxEXT => {
            "shaderBufferFloat32AtomicMinMax|shaderSharedFloat32AtomicMinMax|shaderImageFloat32AtomicMinMax"
        }
        C::AtomicFloat64MinMaxEXT => "shaderBufferFloat64AtomicMinMax|shaderSharedFloat64AtomicMinMax",
        C::Int64ImageEXT => "shaderImageInt64Atomics",
        C::Int16 => "shaderInt16",
        C::TessellationPointSize | C::GeometryPointSize => "shaderTessellationAndGeometryPointSize",
        C::ImageGatherExtended => "shaderImageGatherExtended",
        C::StorageImageMultisample | C::ImageMSArray => "shaderStorageImageMultisample",
        C::UniformBufferArrayDynamicIndexing => "shaderUniformBufferArrayDynamicIndexing",
        C::SampledImageArrayDynamicIndexing => "shaderSampledImageArrayDynamicIndexing",
        C::StorageBufferArrayDynamicIndexing => "shaderStorageBufferArrayDynamicIndexing",
        C::StorageImageArrayDynamicIndexing => "shaderStorageImageArrayDynamicIndexing",
        C::ClipDistance => "shaderClipDistance",
        C::CullDistance => "shaderCullDistance",
        C::ImageCubeArray | C::SampledCubeArray => "imageCubeArray",
        C::SampleRateShading | C::InterpolationFunction => "sampleRateShading",
        C::SparseResidency => "shaderResourceResidency",
        C::MinLod => "shaderResourceMinLod",
        C::StorageImageReadWithoutFormat => "shaderStorageImageReadWithoutFormat|VK_VERSION_1_3",
        C::StorageImageWriteWithoutFormat => "shaderStorageImageWriteWithoutFormat|VK_VERSION_1_3",
        C::MultiViewport => "multiViewport",
        C::DrawParameters => "shaderDrawParameters",
        C::MultiView => "multiview",
        C::DeviceGroup => "VK_VERSION_1_1",
        C::VariablePointersStorageBuffer => "variablePointersStorageBuffer",
        C::VariablePointers => "variablePointers",
        C::ShaderClockKHR => "VK_KHR_shader_clock",
        C::StencilExportEXT => "VK_EXT_shader_stencil_export",
        C::SubgroupBallotKHR => "VK_EXT_shader_subgroup_ballot",
        C::SubgroupVoteKHR => "VK_EXT_shader_subgroup_vote",
        C::ImageReadWriteLodAMD => "VK_AMD_shader_image_load_store_lod",
        C::ImageGatherBiasLodAMD => "VK_AMD_texture_gather_bias_lod",
        C::ShaderViewportIndex => "shaderOutputViewportIndex",
        C::ShaderLayer => "shaderOutputLayer",
        C::ShaderViewportIndexLayerEXT => "VK_EXT_shader_viewport_index_layer",
        C::StorageBuffer16BitAccess => "storageBuffer16BitAccess",
        C::UniformAndStorageBuffer16BitAccess => "uniformAndStorageBuffer16BitAccess",
        C::StoragePushConstant16 => "storagePushConstant16",
        C::StorageInputOutput16 => "storageInputOutput16",
        C::GroupNonUniform => "subgroupSupportedOperations.BASIC",
        C::GroupNonUniformVote => "subgroupSupportedOperations.VOTE",
        C::GroupNonUniformArithmetic => "subgroupSupportedOperations.ARITHMETIC",
        C::GroupNonUniformBallot => "subgroupSupportedOperations.BALLOT",
        C::GroupNonUniformShuffle => "subgroupSupportedOperations.SHUFFLE",
        C::GroupNonUniformShuffleRelative => "subgroupSupportedOperations.SHUFFLE_RELATIVE",
        C::GroupNonUniformClustered => "subgroupSupportedOperations.CLUSTERED",
        C::GroupNonUniformQuad => "subgroupSupportedOperations.QUAD",
        C::SampleMaskPostDepthCoverage => "VK_EXT_post_depth_coverage",
        C::ShaderNonUniform => "VK_VERSION_1_2|VK_EXT_descriptor_indexing",
        C::RuntimeDescriptorArray => "runtimeDescriptorArray",
        C::InputAttachmentArrayDynamicIndexing => "shaderInputAttachmentArrayDynamicIndexing",
        C::UniformTexelBufferArrayDynamicIndexing => "shaderUniformTexelBufferArrayDynamicIndexing",
        C::StorageTexelBufferArrayDynamicIndexing => "shaderStorageTexelBufferArrayDynamicIndexing",
        C::UniformBufferArrayNonUniformIndexing => "shaderUniformBufferArrayNonUniformIndexing",
        C::SampledImageArrayNonUniformIndexing => "shaderSampledImageArrayNonUniformIndexing",
        C::StorageBufferArrayNonUniformIndexing => "shaderStorageBufferArrayNonUniformIndexing",
        C::StorageImageArrayNonUniformIndexing => "shaderStorageImageArrayNonUniformIndexing",
        C::InputAttachmentArrayNonUniformIndexing => "shaderInputAttachmentArrayNonUniformIndexing",
        C::UniformTexelBufferArrayNonUniformIndexing => "shaderUniformTexelBufferArrayNonUniformIndexing",
        C::StorageTexelBufferArrayNonUniformIndexing => "shaderStorageTexelBufferArrayNonUniformIndexing",
        C::Float16 => "shaderFloat16|VK_AMD_gpu_shader_half_float",
        C::Int8 => "shaderInt8",
        C::StorageBuffer8BitAccess => "storageBuffer8BitAccess",
        C::UniformAndStorageBuffer8BitAccess => "uniformAndStorageBuffer8BitAccess",
        C::StoragePushConstant8 => "storagePushConstant8",
        C::VulkanMemoryModel => "vulkanMemoryModel",
        C::VulkanMemoryModelDeviceScope => "vulkanMemoryModelDeviceScope",
        C::DenormPreserve => "shaderDenormPreserveFloat16|shaderDenormPreserveFloat32|shaderDenormPreserveFloat64",
        C::DenormFlushToZero => {
            "shaderDenormFlushToZeroFloat16|shaderDenormFlushToZeroFloat32|shaderDenormFlushToZeroFloat64"
        }
        C::SignedZeroInfNanPreserve => {
            "shaderSignedZeroInfNanPreserveFloat16|\
             shaderSignedZeroInfNanPreserveFloat32|\
             shaderSignedZeroInfNanPreserveFloat64"
        }
        C::RoundingModeRTE => "shaderRoundingModeRTEFloat16|shaderRoundingModeRTEFloat32|shaderRoundingModeRTEFloat64",
        C::RoundingModeRTZ => "shaderRoundingModeRTZFloat16|shaderRoundingModeRTZFloat32|shaderRoundingModeRTZFloat64",
        C::ComputeDerivativeGroupQuadsKHR => "computeDerivativeGroupQuads",
        C::ComputeDerivativeGroupLinearKHR => "computeDerivativeGroupLinear",
        C::RayTracingKHR => "rayTracingPipeline",
        C::RayQueryKHR => "rayQuery",
        C::RayTraversalPrimitiveCullingKHR => "rayTraversalPrimitiveCulling|rayQuery",
        C::RayCullMaskKHR => "rayTracingMaintenance1",
        C::PhysicalStorageBufferAddresses => "bufferDeviceAddress",
        C::IntegerFunctions2INTEL => "shaderIntegerFunctions2",
        C::FragmentShaderSampleInterlockEXT => "fragmentShaderSampleInterlock",
        C::FragmentShaderPixelInterlockEXT => "fragmentShaderPixelInterlock",
        C::DemoteToHelperInvocation => "shaderDemoteToHelperInvocation",
        C::FragmentShadingRateKHR => {
            "pipelineFragmentShadingRate|primitiveFragmentShadingRate|attachmentFragmentShadingRate"
        }
        C::WorkgroupMemoryExplicitLayoutKHR => "workgroupMemoryExplicitLayout",
        C::WorkgroupMemoryExplicitLayout8BitAccessKHR => "workgroupMemoryExplicitLayout8BitAccess",
        C::WorkgroupMemoryExplicitLayout16BitAccessKHR => "workgroupMemoryExplicitLayout16BitAccess",
        C::DotProductInputAll | C::DotProductInput4x8Bit | C::DotProductInput4x8BitPacked | C::DotProduct => {
            "shaderIntegerDotProduct"
        }
        C::FragmentBarycentricKHR => "fragmentShaderBarycentric",
        C::MeshShadingEXT => "VK_EXT_mesh_shader",
        C::RayTracingPositionFetchKHR | C::RayQueryPositionFetchKHR => "rayTracingPositionFetch",
        C::GroupNonUniformRotateKHR => "shaderSubgroupRotate",
        C::ExpectAssumeKHR => "shaderExpectAssume",
        C::FloatControls2 => "shaderFloatControls2",
        C::QuadControlKHR => "shaderQuadControl",
        C::ReplicatedCompositesEXT => "shaderReplicatedComposites",
        C::FMAKHR => "shaderFmaFloat16|shaderFmaFloat32|shaderFmaFloat64",
        _ => "",
    }
}

fn for_extension(name: &str) -> &'static str {
    match name {
        "SPV_AMD_gcn_shader" => "VK_AMD_gcn_shader",
        "SPV_AMD_gpu_shader_half_float" => "VK_AMD_gpu_shader_half_float",
        "SPV_AMD_gpu_shader_int16" => "VK_AMD_gpu_shader_int16",
        "SPV_AMD_shader_ballot" => "VK_AMD_shader_ballot",
        "SPV_AMD_shader_image_load_store_lod" => "VK_AMD_shader_image_load_store_lod",
        "SPV_AMD_shader_trinary_minmax" => "VK_AMD_shader_trinary_minmax",
        "SPV_AMD_texture_gather_bias_lod" => "VK_AMD_texture_gather_bias_lod",
        "SPV_EXT_demote_to_helper_invocation" => "VK_VERSION_1_3|VK_EXT_shader_demote_to_helper_invocation",
        "SPV_EXT_descriptor_indexing" => "VK_VERSION_1_2|VK_EXT_descriptor_indexing",
        "SPV_EXT_fragment_shader_interlock" => "VK_EXT_fragment_shader_interlock",
        "SPV_EXT_mesh_shader" => "VK_EXT_mesh_shader",
        "SPV_EXT_replicated_composites" => "VK_EXT_shader_replicated_composites",
        "SPV_EXT_shader_atomic_float16_add" => "VK_EXT_shader_atomic_float2",
        "SPV_EXT_shader_atomic_float_add" => "VK_EXT_shader_atomic_float",
        "SPV_EXT_shader_atomic_float_min_max" => "VK_EXT_shader_atomic_float2",
        "SPV_EXT_shader_image_int64" => "VK_EXT_shader_image_atomic_int64",
        "SPV_EXT_shader_stencil_export" => "VK_EXT_shader_stencil_export",
        "SPV_EXT_shader_viewport_index_layer" => "VK_VERSION_1_2|VK_EXT_shader_viewport_index_layer",
        "SPV_GOOGLE_decorate_string" => "VK_GOOGLE_decorate_string",
        "SPV_GOOGLE_hlsl_functionality1" => "VK_GOOGLE_hlsl_functionality1",
        "SPV_GOOGLE_user_type" => "VK_GOOGLE_user_type",
        "SPV_INTEL_shader_integer_functions2" => "VK_INTEL_shader_integer_functions2",
        "SPV_KHR_16bit_storage" => "VK_VERSION_1_1",
        "SPV_KHR_8bit_storage" => "VK_VERSION_1_2|VK_KHR_8bit_storage",
        "SPV_KHR_compute_shader_derivatives" => "VK_KHR_compute_shader_derivatives",
        "SPV_KHR_device_group" => "VK_VERSION_1_1",
        "SPV_KHR_expect_assume" => "VK_KHR_shader_expect_assume",
        "SPV_KHR_float_controls" => "VK_VERSION_1_2|VK_KHR_shader_float_controls",
        "SPV_KHR_float_controls2" => "VK_KHR_shader_float_controls2",
        "SPV_KHR_fma" => "VK_KHR_shader_fma",
        "SPV_KHR_fragment_shader_barycentric" => "VK_KHR_fragment_shader_barycentric",
        "SPV_KHR_fragment_shading_rate" => "VK_KHR_fragment_shading_rate",
        "SPV_KHR_integer_dot_product" => "VK_VERSION_1_3|VK_KHR_shader_integer_dot_product",
        "SPV_KHR_maximal_reconvergence" => "VK_KHR_shader_maximal_reconvergence",
        "SPV_KHR_multiview" => "VK_VERSION_1_1",
        "SPV_KHR_no_integer_wrap_decoration" => "VK_VERSION_1_2|VK_KHR_spirv_1_4",
        "SPV_KHR_non_semantic_info" => "VK_VERSION_1_3|VK_KHR_shader_non_semantic_info",
        "SPV_KHR_physical_storage_buffer" => "VK_VERSION_1_2|VK_KHR_buffer_device_address",
        "SPV_KHR_post_depth_coverage" => "VK_EXT_post_depth_coverage",
        "SPV_KHR_quad_control" => "VK_KHR_shader_quad_control",
        "SPV_KHR_ray_cull_mask" => "VK_KHR_ray_tracing_maintenance1",
        "SPV_KHR_ray_query" => "VK_KHR_ray_query",
        "SPV_KHR_ray_tracing" => "VK_KHR_ray_tracing_pipeline",
        "SPV_KHR_ray_tracing_position_fetch" => "VK_KHR_ray_tracing_position_fetch",
        "SPV_KHR_relaxed_extended_instruction" => "shaderRelaxedExtendedInstruction",
        "SPV_KHR_shader_ballot" => "VK_EXT_shader_subgroup_ballot",
        "SPV_KHR_shader_clock" => "VK_KHR_shader_clock",
        "SPV_KHR_shader_draw_parameters" => "VK_VERSION_1_1",
        "SPV_KHR_storage_buffer_storage_class" => "VK_VERSION_1_1",
        "SPV_KHR_subgroup_rotate" => "VK_KHR_shader_subgroup_rotate",
        "SPV_KHR_subgroup_uniform_control_flow" => "VK_KHR_shader_subgroup_uniform_control_flow",
        "SPV_KHR_subgroup_vote" => "VK_EXT_shader_subgroup_vote",
        "SPV_KHR_terminate_invocation" => "shaderTerminateInvocation",
        "SPV_KHR_variable_pointers" => "VK_VERSION_1_1",
        "SPV_KHR_vulkan_memory_model" => "VK_VERSION_1_2|VK_KHR_vulkan_memory_model",
        "SPV_KHR_workgroup_memory_explicit_layout" => "VK_KHR_workgroup_memory_explicit_layout",
        _ => "",
    }
}
