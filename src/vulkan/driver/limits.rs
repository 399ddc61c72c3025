//! Reads a device's limits and other properties, under the specification's names.

use ash::vk;
use heck::ToLowerCamelCase;

use crate::vulkan::device::Device;
use crate::vulkan::stage::ShaderStage;

/// Pairs each field's name with its value.
macro_rules! named {
    ($source:expr; $($field:ident)*) => {
        [$((stringify!($field).to_lower_camel_case(), $source.$field)),*]
    };
}

/// `device` must already hold its versions and extensions.
pub(super) fn add(device: &mut Device, instance: &ash::Instance, physical: vk::PhysicalDevice) {
    let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
    let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
    let mut mesh = vk::PhysicalDeviceMeshShaderPropertiesEXT::default();
    let mut rays = vk::PhysicalDeviceAccelerationStructurePropertiesKHR::default();
    let has = |name: &str| device.offers.contains(name);
    let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
    if has("VK_VERSION_1_2") || has("VK_KHR_shader_float_controls") {
        chain = chain.push_next(&mut floats);
    }
    if has("VK_EXT_mesh_shader") {
        chain = chain.push_next(&mut mesh);
    }
    if has("VK_KHR_acceleration_structure") {
        chain = chain.push_next(&mut rays);
    }
    // SAFETY: `physical` came from `instance`, and its version or extensions define each chained structure.
    unsafe { instance.get_physical_device_properties2(physical, &mut chain) };
    let core = chain.properties.limits;

    let of_core = named!(core;
        max_bound_descriptor_sets max_clip_distances max_color_attachments max_combined_clip_and_cull_distances
        max_compute_shared_memory_size max_compute_work_group_invocations max_cull_distances
        max_descriptor_set_input_attachments max_descriptor_set_sampled_images max_descriptor_set_samplers
        max_descriptor_set_storage_buffers max_descriptor_set_storage_images max_descriptor_set_uniform_buffers
        max_fragment_combined_output_resources max_fragment_input_components max_fragment_output_attachments
        max_geometry_input_components max_geometry_output_components max_geometry_output_vertices
        max_geometry_shader_invocations max_geometry_total_output_components max_memory_allocation_count
        max_per_stage_descriptor_input_attachments max_per_stage_descriptor_sampled_images
        max_per_stage_descriptor_samplers max_per_stage_descriptor_storage_buffers
        max_per_stage_descriptor_storage_images max_per_stage_descriptor_uniform_buffers max_per_stage_resources
        max_push_constants_size max_sample_mask_words max_storage_buffer_range
        max_tessellation_control_per_patch_output_components max_tessellation_control_per_vertex_input_components
        max_tessellation_control_per_vertex_output_components max_tessellation_control_total_output_components
        max_tessellation_evaluation_input_components max_tessellation_evaluation_output_components
        max_tessellation_patch_size max_texel_gather_offset max_texel_offset max_uniform_buffer_range
        max_vertex_input_attributes max_vertex_output_components);
    let of_mesh = named!(mesh;
        max_mesh_output_components max_mesh_output_memory_size max_mesh_output_primitives max_mesh_output_vertices
        max_mesh_payload_and_output_memory_size max_mesh_payload_and_shared_memory_size max_mesh_shared_memory_size
        max_mesh_work_group_invocations max_task_payload_and_shared_memory_size max_task_payload_size
        max_task_shared_memory_size max_task_work_group_invocations);
    let of_rays =
        named!(rays; max_descriptor_set_acceleration_structures max_per_stage_descriptor_acceleration_structures);
    let triples = [
        named!(core; max_compute_work_group_count max_compute_work_group_size),
        named!(mesh; max_mesh_work_group_size max_task_work_group_size),
    ];
    let by_axis =
        triples.iter().flatten().flat_map(|(name, it)| [0, 1, 2].map(|axis| (format!("{name}[{axis}]"), it[axis])));
    let unsigned = of_core.into_iter().chain(of_mesh).chain(of_rays).chain(by_axis);
    device.limits.extend(unsigned.map(|(name, value)| (name, value.into())));
    device
        .limits
        .extend(named!(core; min_texel_gather_offset min_texel_offset).map(|(name, value)| (name, value.into())));

    device.offers.extend(subgroup_properties(&subgroups).chain(float_controls(&floats)));
}

fn subgroup_properties(subgroups: &vk::PhysicalDeviceSubgroupProperties) -> impl Iterator<Item = String> {
    let operations = (0..8).map(|bit| vk::SubgroupFeatureFlags::from_raw(1 << bit));
    let operations = operations.filter(|it| subgroups.supported_operations.contains(*it));
    let stages = ShaderStage::ALL.iter().filter(|(it, _)| subgroups.supported_stages.as_raw() & it.bit() != 0);
    (operations.map(|it| format!("subgroupSupportedOperations.{it:?}")))
        .chain(stages.map(|(it, _)| format!("subgroupSupportedStages.{it:?}")))
        .chain(
            (subgroups.quad_operations_in_all_stages == vk::TRUE).then(|| "subgroupQuadOperationsInAllStages".into()),
        )
}

fn float_controls(floats: &vk::PhysicalDeviceFloatControlsProperties) -> impl Iterator<Item = String> {
    let modes = named!(floats;
        shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32 shader_denorm_flush_to_zero_float64
        shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_preserve_float64
        shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32 shader_rounding_mode_rte_float64
        shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32 shader_rounding_mode_rtz_float64
        shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
        shader_signed_zero_inf_nan_preserve_float64);
    let modes = modes.into_iter().filter(|(_, value)| *value == vk::TRUE);
    let independence = named!(floats; denorm_behavior_independence rounding_mode_independence);
    let independence = independence.into_iter().filter_map(|(name, value)| match value {
        vk::ShaderFloatControlsIndependence::ALL => Some(name + ".all"),
        vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => Some(name + ".32BitOnly"),
        _ => None,
    });
    modes.map(|(name, _)| name.replace("Rte", "RTE").replace("Rtz", "RTZ")).chain(independence)
}
