//! The extensions that the runner enables, and the layouts of Vulkan's feature structures, as `vk.xml` gives them.

use std::ops::Range;

/// A structure of `sType`, `pNext` and then a `VkBool32` for each name.
pub(super) struct Structure {
    /// Empty for a structure of the core.
    pub extension: &'static str,
    /// The minor versions of Vulkan, up to 3, on which it is used.
    pub minors: Range<u32>,
    pub s_type: i32,
    pub names: &'static str,
}

impl Structure {
    const fn new(extension: &'static str, minors: Range<u32>, s_type: i32, names: &'static str) -> Self {
        Self { extension, minors, s_type, names }
    }
}

/// Those that have no features.
pub(super) const PLAIN_EXTENSIONS: &str = "\
    VK_AMD_gcn_shader VK_AMD_gpu_shader_half_float VK_AMD_gpu_shader_int16 VK_AMD_shader_ballot \
    VK_AMD_shader_image_load_store_lod VK_AMD_shader_trinary_minmax VK_AMD_texture_gather_bias_lod \
    VK_EXT_post_depth_coverage VK_EXT_shader_stencil_export VK_EXT_shader_subgroup_ballot \
    VK_EXT_shader_subgroup_vote VK_EXT_shader_viewport_index_layer VK_GOOGLE_decorate_string \
    VK_GOOGLE_hlsl_functionality1 VK_GOOGLE_user_type VK_KHR_deferred_host_operations \
    VK_KHR_shader_float_controls VK_KHR_shader_non_semantic_info VK_KHR_spirv_1_4";

/// `VkPhysicalDeviceFeatures2`, which heads the chain.
#[rustfmt::skip]
pub(super) const CORE: Structure = Structure::new("", 1..4, 1_000_059_000,
        "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend geometryShader tessellationShader \
         sampleRateShading dualSrcBlend logicOp multiDrawIndirect drawIndirectFirstInstance depthClamp \
         depthBiasClamp fillModeNonSolid depthBounds wideLines largePoints alphaToOne multiViewport \
         samplerAnisotropy textureCompressionETC2 textureCompressionASTC_LDR textureCompressionBC \
         occlusionQueryPrecise pipelineStatisticsQuery vertexPipelineStoresAndAtomics fragmentStoresAndAtomics \
         shaderTessellationAndGeometryPointSize shaderImageGatherExtended shaderStorageImageExtendedFormats \
         shaderStorageImageMultisample shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat \
         shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing \
         shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing shaderClipDistance \
         shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 shaderResourceResidency shaderResourceMinLod \
         sparseBinding sparseResidencyBuffer sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples \
         sparseResidency4Samples sparseResidency8Samples sparseResidency16Samples sparseResidencyAliased \
         variableMultisampleRate inheritedQueries");

#[rustfmt::skip]
pub(super) const OTHERS: &[Structure] = &[
    Structure::new("", 1..2, 1_000_083_000,
        "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16"),
    Structure::new("", 1..2, 1_000_053_001,
        "multiview multiviewGeometryShader multiviewTessellationShader"),
    Structure::new("", 1..2, 1_000_120_000,
        "variablePointersStorageBuffer variablePointers"),
    Structure::new("", 1..2, 1_000_063_000,
        "shaderDrawParameters"),
    Structure::new("", 2..4, 49,
        "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16 \
         multiview multiviewGeometryShader multiviewTessellationShader variablePointersStorageBuffer \
         variablePointers protectedMemory samplerYcbcrConversion shaderDrawParameters"),
    Structure::new("", 2..4, 51,
        "samplerMirrorClampToEdge drawIndirectCount storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess \
         storagePushConstant8 shaderBufferInt64Atomics shaderSharedInt64Atomics shaderFloat16 shaderInt8 \
         descriptorIndexing shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing \
         shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing \
         shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing \
         shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing \
         shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing \
         descriptorBindingUniformBufferUpdateAfterBind descriptorBindingSampledImageUpdateAfterBind \
         descriptorBindingStorageImageUpdateAfterBind descriptorBindingStorageBufferUpdateAfterBind \
         descriptorBindingUniformTexelBufferUpdateAfterBind descriptorBindingStorageTexelBufferUpdateAfterBind \
         descriptorBindingUpdateUnusedWhilePending descriptorBindingPartiallyBound \
         descriptorBindingVariableDescriptorCount runtimeDescriptorArray samplerFilterMinmax scalarBlockLayout \
         imagelessFramebuffer uniformBufferStandardLayout shaderSubgroupExtendedTypes separateDepthStencilLayouts \
         hostQueryReset timelineSemaphore bufferDeviceAddress bufferDeviceAddressCaptureReplay \
         bufferDeviceAddressMultiDevice vulkanMemoryModel vulkanMemoryModelDeviceScope \
         vulkanMemoryModelAvailabilityVisibilityChains shaderOutputViewportIndex shaderOutputLayer \
         subgroupBroadcastDynamicId"),
    Structure::new("", 3..4, 53,
        "robustImageAccess inlineUniformBlock descriptorBindingInlineUniformBlockUpdateAfterBind \
         pipelineCreationCacheControl privateData shaderDemoteToHelperInvocation shaderTerminateInvocation \
         subgroupSizeControl computeFullSubgroups synchronization2 textureCompressionASTC_HDR \
         shaderZeroInitializeWorkgroupMemory dynamicRendering shaderIntegerDotProduct maintenance4"),
    Structure::new("VK_KHR_8bit_storage", 1..2, 1_000_177_000,
        "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"),
    Structure::new("VK_KHR_buffer_device_address", 1..2, 1_000_257_000,
        "bufferDeviceAddress bufferDeviceAddressCaptureReplay bufferDeviceAddressMultiDevice"),
    Structure::new("VK_EXT_descriptor_indexing", 1..2, 1_000_161_001,
        "shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing \
         shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing \
         shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing \
         shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing \
         shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing \
         descriptorBindingUniformBufferUpdateAfterBind descriptorBindingSampledImageUpdateAfterBind \
         descriptorBindingStorageImageUpdateAfterBind descriptorBindingStorageBufferUpdateAfterBind \
         descriptorBindingUniformTexelBufferUpdateAfterBind descriptorBindingStorageTexelBufferUpdateAfterBind \
         descriptorBindingUpdateUnusedWhilePending descriptorBindingPartiallyBound \
         descriptorBindingVariableDescriptorCount runtimeDescriptorArray"),
    Structure::new("VK_EXT_scalar_block_layout", 1..2, 1_000_221_000,
        "scalarBlockLayout"),
    Structure::new("VK_KHR_shader_atomic_int64", 1..2, 1_000_180_000,
        "shaderBufferInt64Atomics shaderSharedInt64Atomics"),
    Structure::new("VK_KHR_shader_float16_int8", 1..2, 1_000_082_000,
        "shaderFloat16 shaderInt8"),
    Structure::new("VK_KHR_shader_subgroup_extended_types", 1..2, 1_000_175_000,
        "shaderSubgroupExtendedTypes"),
    Structure::new("VK_KHR_uniform_buffer_standard_layout", 1..2, 1_000_253_000,
        "uniformBufferStandardLayout"),
    Structure::new("VK_KHR_vulkan_memory_model", 1..2, 1_000_211_000,
        "vulkanMemoryModel vulkanMemoryModelDeviceScope vulkanMemoryModelAvailabilityVisibilityChains"),
    Structure::new("VK_KHR_maintenance4", 1..3, 1_000_413_000,
        "maintenance4"),
    Structure::new("VK_EXT_shader_demote_to_helper_invocation", 1..3, 1_000_276_000,
        "shaderDemoteToHelperInvocation"),
    Structure::new("VK_KHR_shader_integer_dot_product", 1..3, 1_000_280_000,
        "shaderIntegerDotProduct"),
    Structure::new("VK_KHR_shader_terminate_invocation", 1..3, 1_000_215_000,
        "shaderTerminateInvocation"),
    Structure::new("VK_KHR_zero_initialize_workgroup_memory", 1..3, 1_000_325_000,
        "shaderZeroInitializeWorkgroupMemory"),
    Structure::new("VK_KHR_compute_shader_derivatives", 1..4, 1_000_201_000,
        "computeDerivativeGroupQuads computeDerivativeGroupLinear"),
    Structure::new("VK_KHR_fragment_shader_barycentric", 1..4, 1_000_203_000,
        "fragmentShaderBarycentric"),
    Structure::new("VK_EXT_fragment_shader_interlock", 1..4, 1_000_251_000,
        "fragmentShaderSampleInterlock fragmentShaderPixelInterlock fragmentShaderShadingRateInterlock"),
    Structure::new("VK_KHR_portability_subset", 1..4, 1_000_163_000,
        "constantAlphaColorBlendFactors events imageViewFormatReinterpretation imageViewFormatSwizzle \
         imageView2DOn3DImage multisampleArrayImage mutableComparisonSamplers pointPolygons samplerMipLodBias \
         separateStencilMaskRef shaderSampleRateInterpolationFunctions tessellationIsolines tessellationPointMode \
         triangleFans vertexAttributeAccessBeyondStride"),
    Structure::new("VK_EXT_shader_atomic_float", 1..4, 1_000_260_000,
        "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics \
         shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd \
         shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics \
         shaderImageFloat32AtomicAdd sparseImageFloat32Atomics sparseImageFloat32AtomicAdd"),
    Structure::new("VK_EXT_shader_atomic_float2", 1..4, 1_000_273_000,
        "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax \
         shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics \
         shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax shaderSharedFloat32AtomicMinMax \
         shaderSharedFloat64AtomicMinMax shaderImageFloat32AtomicMinMax sparseImageFloat32AtomicMinMax"),
    Structure::new("VK_KHR_shader_clock", 1..4, 1_000_181_000,
        "shaderSubgroupClock shaderDeviceClock"),
    Structure::new("VK_KHR_shader_expect_assume", 1..4, 1_000_544_000,
        "shaderExpectAssume"),
    Structure::new("VK_KHR_shader_float_controls2", 1..4, 1_000_528_000,
        "shaderFloatControls2"),
    Structure::new("VK_KHR_shader_fma", 1..4, 1_000_579_000,
        "shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64"),
    Structure::new("VK_EXT_shader_image_atomic_int64", 1..4, 1_000_234_000,
        "shaderImageInt64Atomics sparseImageInt64Atomics"),
    Structure::new("VK_INTEL_shader_integer_functions2", 1..4, 1_000_209_000,
        "shaderIntegerFunctions2"),
    Structure::new("VK_KHR_shader_maximal_reconvergence", 1..4, 1_000_434_000,
        "shaderMaximalReconvergence"),
    Structure::new("VK_KHR_shader_quad_control", 1..4, 1_000_235_000,
        "shaderQuadControl"),
    Structure::new("VK_KHR_shader_relaxed_extended_instruction", 1..4, 1_000_558_000,
        "shaderRelaxedExtendedInstruction"),
    Structure::new("VK_EXT_shader_replicated_composites", 1..4, 1_000_564_000,
        "shaderReplicatedComposites"),
    Structure::new("VK_KHR_shader_subgroup_rotate", 1..4, 1_000_416_000,
        "shaderSubgroupRotate shaderSubgroupRotateClustered"),
    Structure::new("VK_KHR_shader_subgroup_uniform_control_flow", 1..4, 1_000_323_000,
        "shaderSubgroupUniformControlFlow"),
    Structure::new("VK_KHR_workgroup_memory_explicit_layout", 1..4, 1_000_336_000,
        "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout \
         workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"),
    Structure::new("VK_KHR_acceleration_structure", 2..4, 1_000_150_013,
        "accelerationStructure accelerationStructureCaptureReplay accelerationStructureIndirectBuild \
         accelerationStructureHostCommands descriptorBindingAccelerationStructureUpdateAfterBind"),
    Structure::new("VK_KHR_fragment_shading_rate", 2..4, 1_000_226_003,
        "pipelineFragmentShadingRate primitiveFragmentShadingRate attachmentFragmentShadingRate"),
    Structure::new("VK_EXT_mesh_shader", 2..4, 1_000_328_000,
        "taskShader meshShader multiviewMeshShader primitiveFragmentShadingRateMeshShader meshShaderQueries"),
    Structure::new("VK_KHR_ray_query", 2..4, 1_000_348_013,
        "rayQuery"),
    Structure::new("VK_KHR_ray_tracing_maintenance1", 2..4, 1_000_386_000,
        "rayTracingMaintenance1 rayTracingPipelineTraceRaysIndirect2"),
    Structure::new("VK_KHR_ray_tracing_pipeline", 2..4, 1_000_347_000,
        "rayTracingPipeline rayTracingPipelineShaderGroupHandleCaptureReplay \
         rayTracingPipelineShaderGroupHandleCaptureReplayMixed rayTracingPipelineTraceRaysIndirect \
         rayTraversalPrimitiveCulling"),
    Structure::new("VK_KHR_ray_tracing_position_fetch", 2..4, 1_000_481_000,
        "rayTracingPositionFetch"),
    Structure::new("VK_KHR_maintenance5", 3..4, 1_000_470_000,
        "maintenance5"),
];
