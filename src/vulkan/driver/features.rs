//! Which SPIR-V versions, extensions and capabilities a device accepts (the Vulkan specification's appendix "Vulkan
//! Environment for SPIR-V"). All that it supports is enabled up front, so that one device serves every module.

use std::ffi::CStr;

use ash::vk;
use spirv::Capability;

use crate::exec::job::Needs;

/// A minor version of Vulkan that nothing here has reached.
const NEVER: u32 = u32::MAX;

/// A SPIR-V extension, the minor version of Vulkan that took it in, and the device extension that offers it earlier.
const EXTENSIONS: &[(&str, u32, Option<&CStr>)] = &[
    ("SPV_KHR_16bit_storage", 1, None),
    ("SPV_KHR_device_group", 1, None),
    ("SPV_KHR_multiview", 1, None),
    ("SPV_KHR_shader_draw_parameters", 1, None),
    ("SPV_KHR_storage_buffer_storage_class", 1, None),
    ("SPV_KHR_variable_pointers", 1, None),
    ("SPV_EXT_descriptor_indexing", 2, None),
    ("SPV_EXT_physical_storage_buffer", 2, None),
    ("SPV_EXT_shader_viewport_index_layer", 2, None),
    ("SPV_KHR_8bit_storage", 2, None),
    ("SPV_KHR_float_controls", 2, None),
    ("SPV_KHR_no_integer_wrap_decoration", 2, None),
    ("SPV_KHR_physical_storage_buffer", 2, None),
    ("SPV_KHR_vulkan_memory_model", 2, None),
    ("SPV_EXT_demote_to_helper_invocation", 3, None),
    ("SPV_KHR_integer_dot_product", 3, None),
    ("SPV_KHR_terminate_invocation", 3, None),
    ("SPV_KHR_non_semantic_info", 3, Some(c"VK_KHR_shader_non_semantic_info")),
    ("SPV_EXT_fragment_shader_interlock", NEVER, Some(ash::ext::fragment_shader_interlock::NAME)),
    ("SPV_EXT_shader_atomic_float_add", NEVER, Some(ash::ext::shader_atomic_float::NAME)),
    ("SPV_EXT_shader_stencil_export", NEVER, Some(c"VK_EXT_shader_stencil_export")),
    ("SPV_GOOGLE_decorate_string", NEVER, Some(c"VK_GOOGLE_decorate_string")),
    ("SPV_GOOGLE_hlsl_functionality1", NEVER, Some(c"VK_GOOGLE_hlsl_functionality1")),
    ("SPV_GOOGLE_user_type", NEVER, Some(c"VK_GOOGLE_user_type")),
    ("SPV_KHR_fragment_shader_barycentric", NEVER, Some(ash::khr::fragment_shader_barycentric::NAME)),
    ("SPV_KHR_shader_ballot", NEVER, Some(c"VK_EXT_shader_subgroup_ballot")),
    ("SPV_KHR_subgroup_vote", NEVER, Some(c"VK_EXT_shader_subgroup_vote")),
    ("SPV_KHR_workgroup_memory_explicit_layout", NEVER, Some(ash::khr::workgroup_memory_explicit_layout::NAME)),
];

#[derive(Default)]
pub(super) struct Features {
    minor: u32,
    extensions: Vec<&'static CStr>,
    pub core: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
    interlock: vk::PhysicalDeviceFragmentShaderInterlockFeaturesEXT<'static>,
    atomic_float: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    barycentric: vk::PhysicalDeviceFragmentShaderBarycentricFeaturesKHR<'static>,
    workgroup_layout: vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR<'static>,
    subgroups: vk::PhysicalDeviceSubgroupProperties<'static>,
    float_controls: vk::PhysicalDeviceFloatControlsProperties<'static>,
}

impl Features {
    pub fn create_device(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        api_version: u32,
        queue_family: u32,
    ) -> Result<(ash::Device, Self), vk::Result> {
        let minor = vk::api_version_minor(api_version).min(3);
        // SAFETY: `physical` came from `instance`.
        let offered = unsafe { instance.enumerate_device_extension_properties(physical) }?;
        let extensions: Vec<_> = (EXTENSIONS.iter().filter_map(|(_, _, name)| *name))
            .chain([ash::khr::portability_subset::NAME])
            .filter(|name| offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name)))
            .collect();
        let mut features = Self { minor, extensions: extensions.clone(), ..Self::default() };

        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut features.subgroups);
        let mut chain = vk::PhysicalDeviceFeatures2::default();
        if minor >= 2 {
            properties = properties.push_next(&mut features.float_controls);
            chain = chain.push_next(&mut features.v11).push_next(&mut features.v12);
        }
        if minor >= 3 {
            chain = chain.push_next(&mut features.v13);
        }
        if extensions.contains(&ash::ext::fragment_shader_interlock::NAME) {
            chain = chain.push_next(&mut features.interlock);
        }
        if extensions.contains(&ash::ext::shader_atomic_float::NAME) {
            chain = chain.push_next(&mut features.atomic_float);
        }
        if extensions.contains(&ash::khr::fragment_shader_barycentric::NAME) {
            chain = chain.push_next(&mut features.barycentric);
        }
        if extensions.contains(&ash::khr::workgroup_memory_explicit_layout::NAME) {
            chain = chain.push_next(&mut features.workgroup_layout);
        }
        // SAFETY: each chained structure is one that this device's version or extensions define. Their links are
        // followed only in this function, before `features` moves.
        unsafe {
            instance.get_physical_device_properties2(physical, &mut properties);
            instance.get_physical_device_features2(physical, &mut chain);
        }
        features.core = chain.features;

        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .push_next(&mut chain);
        // SAFETY: this asks for exactly what the device has just said that it supports.
        let device = unsafe { instance.create_device(physical, &info, None) }?;
        Ok((device, features))
    }

    /// Names the first thing in `needs` that cannot be had.
    pub fn check(&self, needs: &Needs) -> Result<(), String> {
        let vulkan_minor = match needs.spirv_minor {
            0..=3 => 1,
            4 | 5 => 2,
            6 => 3,
            _ => NEVER,
        };
        if vulkan_minor > self.minor {
            return Err(format!("the device does not accept SPIR-V 1.{}", needs.spirv_minor));
        }
        for &number in &needs.capabilities {
            let capability = Capability::from_u32(number);
            let name = capability.map_or_else(|| number.to_string(), |capability| format!("{capability:?}"));
            match capability.and_then(|capability| self.allows(capability)) {
                Some(true) => {}
                Some(false) => return Err(format!("the device lacks the capability {name}")),
                None => return Err(format!("the runner does not support the capability {name}")),
            }
        }
        for name in &needs.extensions {
            let Some((_, core_since, extension)) = EXTENSIONS.iter().find(|(known, ..)| known == name) else {
                return Err(format!("the runner does not support the extension {name}"));
            };
            if self.minor < *core_since && !extension.is_some_and(|extension| self.extensions.contains(&extension)) {
                return Err(format!("the device lacks the extension {name}"));
            }
        }
        Ok(())
    }

    /// `None` for a capability that the runner has no means to enable.
    fn allows(&self, capability: Capability) -> Option<bool> {
        use Capability as C;
        use vk::SubgroupFeatureFlags as Subgroup;
        let Self { core, v11, v12, v13, float_controls: floats, .. } = self;
        let subgroup = |operations| self.subgroups.supported_operations.contains(operations).into();
        let supported: vk::Bool32 = match capability {
            C::Matrix
            | C::Shader
            | C::InputAttachment
            | C::Sampled1D
            | C::Image1D
            | C::SampledBuffer
            | C::ImageBuffer
            | C::ImageQuery
            | C::DerivativeControl
            | C::StorageImageExtendedFormats
            | C::DeviceGroup
            // These come with their extension, which is checked by itself.
            | C::StencilExportEXT
            | C::SubgroupBallotKHR
            | C::SubgroupVoteKHR
            | C::ShaderViewportIndexLayerEXT => vk::TRUE,
            C::Geometry => core.geometry_shader,
            C::Tessellation => core.tessellation_shader,
            C::TessellationPointSize | C::GeometryPointSize => core.shader_tessellation_and_geometry_point_size,
            C::Float64 => core.shader_float64,
            C::Int64 => core.shader_int64,
            C::Int16 => core.shader_int16,
            C::ImageGatherExtended => core.shader_image_gather_extended,
            C::StorageImageMultisample | C::ImageMSArray => core.shader_storage_image_multisample,
            C::UniformBufferArrayDynamicIndexing => core.shader_uniform_buffer_array_dynamic_indexing,
            C::SampledImageArrayDynamicIndexing => core.shader_sampled_image_array_dynamic_indexing,
            C::StorageBufferArrayDynamicIndexing => core.shader_storage_buffer_array_dynamic_indexing,
            C::StorageImageArrayDynamicIndexing => core.shader_storage_image_array_dynamic_indexing,
            C::ClipDistance => core.shader_clip_distance,
            C::CullDistance => core.shader_cull_distance,
            C::ImageCubeArray | C::SampledCubeArray => core.image_cube_array,
            C::SampleRateShading | C::InterpolationFunction => core.sample_rate_shading,
            C::SparseResidency => core.shader_resource_residency,
            C::MinLod => core.shader_resource_min_lod,
            C::MultiViewport => core.multi_viewport,
            // From Vulkan 1.3 these depend on the format, and the ones chosen for undeclared formats allow them.
            C::StorageImageReadWithoutFormat | C::StorageImageWriteWithoutFormat if self.minor >= 3 => vk::TRUE,
            C::StorageImageReadWithoutFormat => core.shader_storage_image_read_without_format,
            C::StorageImageWriteWithoutFormat => core.shader_storage_image_write_without_format,

            C::GroupNonUniform => subgroup(Subgroup::BASIC),
            C::GroupNonUniformVote => subgroup(Subgroup::VOTE),
            C::GroupNonUniformArithmetic => subgroup(Subgroup::ARITHMETIC),
            C::GroupNonUniformBallot => subgroup(Subgroup::BALLOT),
            C::GroupNonUniformShuffle => subgroup(Subgroup::SHUFFLE),
            C::GroupNonUniformShuffleRelative => subgroup(Subgroup::SHUFFLE_RELATIVE),
            C::GroupNonUniformClustered => subgroup(Subgroup::CLUSTERED),
            C::GroupNonUniformQuad => subgroup(Subgroup::QUAD),

            C::StorageBuffer16BitAccess => v11.storage_buffer16_bit_access,
            C::UniformAndStorageBuffer16BitAccess => v11.uniform_and_storage_buffer16_bit_access,
            C::StoragePushConstant16 => v11.storage_push_constant16,
            C::StorageInputOutput16 => v11.storage_input_output16,
            C::MultiView => v11.multiview,
            C::VariablePointersStorageBuffer => v11.variable_pointers_storage_buffer,
            C::VariablePointers => v11.variable_pointers,
            C::DrawParameters => v11.shader_draw_parameters,

            C::StorageBuffer8BitAccess => v12.storage_buffer8_bit_access,
            C::UniformAndStorageBuffer8BitAccess => v12.uniform_and_storage_buffer8_bit_access,
            C::StoragePushConstant8 => v12.storage_push_constant8,
            C::Int64Atomics => v12.shader_buffer_int64_atomics,
            C::Float16 => v12.shader_float16,
            C::Int8 => v12.shader_int8,
            C::ShaderNonUniform => (self.minor >= 2).into(),
            C::RuntimeDescriptorArray => v12.runtime_descriptor_array,
            C::InputAttachmentArrayDynamicIndexing => v12.shader_input_attachment_array_dynamic_indexing,
            C::UniformTexelBufferArrayDynamicIndexing => v12.shader_uniform_texel_buffer_array_dynamic_indexing,
            C::StorageTexelBufferArrayDynamicIndexing => v12.shader_storage_texel_buffer_array_dynamic_indexing,
            C::UniformBufferArrayNonUniformIndexing => v12.shader_uniform_buffer_array_non_uniform_indexing,
            C::SampledImageArrayNonUniformIndexing => v12.shader_sampled_image_array_non_uniform_indexing,
            C::StorageBufferArrayNonUniformIndexing => v12.shader_storage_buffer_array_non_uniform_indexing,
            C::StorageImageArrayNonUniformIndexing => v12.shader_storage_image_array_non_uniform_indexing,
            C::InputAttachmentArrayNonUniformIndexing => v12.shader_input_attachment_array_non_uniform_indexing,
            C::UniformTexelBufferArrayNonUniformIndexing => v12.shader_uniform_texel_buffer_array_non_uniform_indexing,
            C::StorageTexelBufferArrayNonUniformIndexing => v12.shader_storage_texel_buffer_array_non_uniform_indexing,
            C::PhysicalStorageBufferAddresses => v12.buffer_device_address,
            C::VulkanMemoryModel => v12.vulkan_memory_model,
            C::VulkanMemoryModelDeviceScope => v12.vulkan_memory_model_device_scope,
            C::ShaderViewportIndex => v12.shader_output_viewport_index,
            C::ShaderLayer => v12.shader_output_layer,
            C::DenormPreserve => floats.shader_denorm_preserve_float32,
            C::DenormFlushToZero => floats.shader_denorm_flush_to_zero_float32,
            C::SignedZeroInfNanPreserve => floats.shader_signed_zero_inf_nan_preserve_float32,
            C::RoundingModeRTE => floats.shader_rounding_mode_rte_float32,
            C::RoundingModeRTZ => floats.shader_rounding_mode_rtz_float32,

            C::DemoteToHelperInvocation => v13.shader_demote_to_helper_invocation,
            C::DotProduct | C::DotProductInputAll | C::DotProductInput4x8Bit | C::DotProductInput4x8BitPacked => {
                v13.shader_integer_dot_product
            }

            C::FragmentShaderSampleInterlockEXT => self.interlock.fragment_shader_sample_interlock,
            C::FragmentShaderPixelInterlockEXT => self.interlock.fragment_shader_pixel_interlock,
            C::AtomicFloat32AddEXT => self.atomic_float.shader_buffer_float32_atomic_add,
            C::AtomicFloat64AddEXT => self.atomic_float.shader_buffer_float64_atomic_add,
            C::FragmentBarycentricKHR => self.barycentric.fragment_shader_barycentric,
            C::WorkgroupMemoryExplicitLayoutKHR => self.workgroup_layout.workgroup_memory_explicit_layout,
            C::WorkgroupMemoryExplicitLayout8BitAccessKHR => {
                self.workgroup_layout.workgroup_memory_explicit_layout8_bit_access
            }
            C::WorkgroupMemoryExplicitLayout16BitAccessKHR => {
                self.workgroup_layout.workgroup_memory_explicit_layout16_bit_access
            }
            _ => return None,
        };
        Some(supported == vk::TRUE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(needs: Needs) -> String {
        Features { minor: 1, ..Features::default() }.check(&needs).unwrap_err()
    }

    #[test]
    fn what_is_missing_is_named() {
        let capability = |it: Capability| Needs { capabilities: vec![1, it as u32], ..Needs::default() };
        assert_eq!(refusal(capability(Capability::Int64)), "the device lacks the capability Int64");
        assert_eq!(refusal(capability(Capability::Kernel)), "the runner does not support the capability Kernel");
        assert_eq!(refusal(Needs { spirv_minor: 5, ..Needs::default() }), "the device does not accept SPIR-V 1.5");
        assert_eq!(
            refusal(Needs { extensions: vec!["SPV_KHR_8bit_storage".into()], ..Needs::default() }),
            "the device lacks the extension SPV_KHR_8bit_storage"
        );
    }
}
