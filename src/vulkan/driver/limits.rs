//! Holds a job against the device's limits. Beyond them a driver may do anything, and would be blamed for it.

use ash::vk;

use super::features::Features;
use crate::exec::job::{DescriptorKind as Kind, Job, Resource, Stage};

pub(super) fn check(job: &Job, limits: &vk::PhysicalDeviceLimits, features: &Features) -> Result<(), String> {
    let within = |name: &str, needed: u32, limit: u32| {
        if needed <= limit { Ok(()) } else { Err(format!("the device's {name} is {limit}, and {needed} is needed")) }
    };
    let count = |counts: fn(Kind) -> bool| -> u32 {
        job.bindings.iter().filter(|it| counts(it.kind)).map(|it| it.elements.len() as u32).sum()
    };

    within("maxPushConstantsSize", job.push_constants.0.len() as u32, limits.max_push_constants_size)?;
    within(
        "maxPerStageDescriptorUniformBuffers",
        count(|kind| kind == Kind::UniformBuffer),
        limits.max_per_stage_descriptor_uniform_buffers,
    )?;
    within(
        "maxPerStageDescriptorStorageBuffers",
        count(|kind| kind == Kind::StorageBuffer),
        limits.max_per_stage_descriptor_storage_buffers,
    )?;
    within(
        "maxPerStageDescriptorSamplers",
        count(|kind| matches!(kind, Kind::Sampler | Kind::CombinedImageSampler)),
        limits.max_per_stage_descriptor_samplers,
    )?;
    within(
        "maxPerStageDescriptorSampledImages",
        count(|kind| matches!(kind, Kind::SampledImage | Kind::CombinedImageSampler | Kind::UniformTexelBuffer)),
        limits.max_per_stage_descriptor_sampled_images,
    )?;
    within(
        "maxPerStageDescriptorStorageImages",
        count(|kind| matches!(kind, Kind::StorageImage | Kind::StorageTexelBuffer)),
        limits.max_per_stage_descriptor_storage_images,
    )?;
    for binding in &job.bindings {
        within("maxBoundDescriptorSets", binding.set.saturating_add(1), limits.max_bound_descriptor_sets)?;
        match (binding.kind, binding.elements.first()) {
            (Kind::UniformBuffer, Some(Resource::Buffer(bytes))) => {
                within("maxUniformBufferRange", bytes.0.len() as u32, limits.max_uniform_buffer_range)?;
            }
            (Kind::InputAttachment { first_index }, _) => within(
                "maxPerStageDescriptorInputAttachments",
                first_index.saturating_add(binding.elements.len() as u32),
                limits.max_per_stage_descriptor_input_attachments,
            )?,
            _ => {}
        }
    }

    match &job.stage {
        Stage::Compute { workgroup_size } => {
            for (needed, limit) in workgroup_size.iter().zip(limits.max_compute_work_group_size) {
                within("maxComputeWorkGroupSize", *needed, limit)?;
            }
            let invocations = workgroup_size.iter().fold(1, |product: u32, size| product.saturating_mul(*size));
            within("maxComputeWorkGroupInvocations", invocations, limits.max_compute_work_group_invocations)
        }
        Stage::Fragment(draw) => {
            if count(Kind::is_writable) > 0 && features.core.fragment_stores_and_atomics == vk::FALSE {
                return Err("the device lacks the feature fragmentStoresAndAtomics".into());
            }
            let masks_differ = draw.colours.windows(2).any(|pair| pair[0].write_mask != pair[1].write_mask);
            if masks_differ && features.core.independent_blend == vk::FALSE {
                return Err("the device lacks the feature independentBlend".into());
            }
            let attachments = draw.colours.last().map_or(0, |target| target.location.saturating_add(1));
            within("maxColorAttachments", attachments, limits.max_color_attachments)
        }
    }
}
