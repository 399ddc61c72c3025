//! What a pipeline's layout and attachments need, and the resources of a job.

use super::list::Needs;
use crate::exec::job::{DescriptorKind as Kind, Job, Resource, Stage};
use crate::vulkan::pipeline::{Pipeline, Topology};
use crate::vulkan::stage::ShaderStage;

/// Which descriptors count, the limit for a stage, and the limit for a pipeline.
type Counted = (fn(Kind) -> bool, &'static str, &'static str);

const COUNTED: [Counted; 7] = [
    (|it| it == Kind::UniformBuffer, "maxPerStageDescriptorUniformBuffers", "maxDescriptorSetUniformBuffers"),
    (|it| it == Kind::StorageBuffer, "maxPerStageDescriptorStorageBuffers", "maxDescriptorSetStorageBuffers"),
    (
        |it| matches!(it, Kind::Sampler | Kind::CombinedImageSampler),
        "maxPerStageDescriptorSamplers",
        "maxDescriptorSetSamplers",
    ),
    (
        |it| matches!(it, Kind::SampledImage | Kind::CombinedImageSampler | Kind::UniformTexelBuffer),
        "maxPerStageDescriptorSampledImages",
        "maxDescriptorSetSampledImages",
    ),
    (
        |it| matches!(it, Kind::StorageImage | Kind::StorageTexelBuffer),
        "maxPerStageDescriptorStorageImages",
        "maxDescriptorSetStorageImages",
    ),
    (
        |it| matches!(it, Kind::InputAttachment { .. }),
        "maxPerStageDescriptorInputAttachments",
        "maxDescriptorSetInputAttachments",
    ),
    (
        |it| it == Kind::AccelerationStructure,
        "maxPerStageDescriptorAccelerationStructures",
        "maxDescriptorSetAccelerationStructures",
    ),
];

impl Needs {
    pub(super) fn layout(&mut self, pipeline: &Pipeline) {
        let Pipeline { bindings, graphics, .. } = pipeline;
        let count = |counts: fn(Kind) -> bool| -> u64 {
            bindings.iter().filter(|it| counts(it.kind)).map(|it| u64::from(it.count)).sum()
        };
        self.limit("maxPushConstantsSize", pipeline.push_constant_bytes);
        self.limit("maxBoundDescriptorSets", bindings.last().map_or(0, |it| u64::from(it.set) + 1));
        for (counts, in_stage, in_pipeline) in COUNTED {
            self.limit(in_stage, count(counts));
            self.limit(in_pipeline, count(counts));
        }
        let (colours, writable) = (graphics.colours.len() as u64, count(Kind::is_writable));
        self.limit("maxPerStageResources", count(|kind| kind != Kind::Sampler) + colours);
        // 06428
        if pipeline.subject.stage == ShaderStage::Fragment {
            self.limit("maxFragmentCombinedOutputResources", writable + colours);
        }

        if let Topology::Patches(points) = graphics.topology {
            self.limit("maxTessellationPatchSize", points);
        }
        self.limit("maxColorAttachments", graphics.colours.last().map_or(0, |it| u64::from(it.location) + 1));
        self.feature_if(graphics.colours.windows(2).any(|it| it[0].write_mask != it[1].write_mask), "independentBlend");
        let mut indices: Vec<_> = graphics.inputs.iter().map(|it| u64::from(it.index)).collect();
        indices.sort_unstable();
        self.limit("maxPerStageDescriptorInputAttachments", indices.last().map_or(0, |index| index + 1));
        // 08727
        if indices.windows(2).any(|it| it[0] == it[1]) {
            self.refuse("two bindings with one InputAttachmentIndex");
        }
    }

    pub(super) fn contents(&mut self, job: &Job) {
        if matches!(job.stage, Stage::Compute { .. }) {
            let limits = ["maxComputeWorkGroupCount[0]", "maxComputeWorkGroupCount[1]", "maxComputeWorkGroupCount[2]"];
            limits.into_iter().zip(job.workgroups).for_each(|(limit, count)| self.limit(limit, count));
        }
        // An image takes two allocations, and there may be nine attachments.
        let mut allocations = 2 * 9;
        for binding in &job.bindings {
            self.feature_if(binding.compares, "mutableComparisonSamplers");
            for resource in &binding.elements {
                allocations += if matches!(resource, Resource::Image(_)) { 2 } else { 1 };
                match resource {
                    Resource::Buffer(bytes) if binding.kind == Kind::UniformBuffer => {
                        self.limit("maxUniformBufferRange", bytes.0.len());
                    }
                    Resource::Buffer(bytes) => self.limit("maxStorageBufferRange", bytes.0.len()),
                    Resource::Image(image) => {
                        self.feature_if(image.multisampled && image.arrayed, "multisampleArrayImage")
                    }
                    _ => {}
                }
            }
        }
        self.limit("maxMemoryAllocationCount", allocations);
    }
}
