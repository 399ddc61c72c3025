//! The layout of a pipeline, and a job's resources in descriptor sets of that layout.

use ash::vk;

use super::scope::{Scope, failed};
use crate::exec::job::{Binding, DescriptorKind as Kind, Job, Resource, Stage};
use crate::vulkan::pipeline::{LayoutBinding, Pipeline};
use crate::vulkan::protocol::Failure;

pub(super) struct Layout {
    pub pipeline: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSetLayout>,
    stage: vk::ShaderStageFlags,
}

impl Scope<'_> {
    pub fn layout(&mut self, pipeline: &Pipeline) -> Result<Layout, Failure> {
        let stage = vk::ShaderStageFlags::from_raw(pipeline.subject.stage.bit());
        let set_count = pipeline.bindings.last().map_or(0, |binding| binding.set + 1);
        let sets: Vec<_> = (0..set_count).map(|set| self.set_layout(pipeline, set, stage)).collect::<Result<_, _>>()?;
        let range = [vk::PushConstantRange::default().stage_flags(stage).size(pipeline.push_constant_bytes)];
        let ranges = if pipeline.push_constant_bytes == 0 { &[][..] } else { &range };
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(ranges);
        // SAFETY: the module's invariants; the pipeline is within the device's limits.
        let made = unsafe { self.vk.create_pipeline_layout(&info, None) };
        Ok(Layout {
            pipeline: self.own("vkCreatePipelineLayout", made, ash::Device::destroy_pipeline_layout)?,
            sets,
            stage,
        })
    }

    /// Creates and binds the job's descriptors, and returns its input attachments in order.
    pub fn bind(&mut self, job: &Job, layout: &Layout) -> Result<Vec<vk::ImageView>, Failure> {
        let (sets, mut input_attachments) = (self.allocate_sets(job, &layout.sets)?, Vec::new());
        for binding in &job.bindings {
            self.write_binding(binding, sets[binding.set as usize], &mut input_attachments)?;
        }
        let point = match job.stage {
            Stage::Compute { .. } => vk::PipelineBindPoint::COMPUTE,
            Stage::Fragment(_) => vk::PipelineBindPoint::GRAPHICS,
        };
        // SAFETY: the command buffer is recording, and the layout was made from this job.
        unsafe {
            if !sets.is_empty() {
                self.vk.cmd_bind_descriptor_sets(self.commands, point, layout.pipeline, 0, &sets, &[]);
            }
            if !job.push_constants.0.is_empty() {
                self.vk.cmd_push_constants(self.commands, layout.pipeline, layout.stage, 0, &job.push_constants.0);
            }
        }
        Ok(input_attachments)
    }

    fn set_layout(
        &mut self,
        pipeline: &Pipeline,
        set: u32,
        stage: vk::ShaderStageFlags,
    ) -> Result<vk::DescriptorSetLayout, Failure> {
        let describe = |binding: &LayoutBinding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding.binding)
                .descriptor_type(descriptor_type(binding.kind))
                .descriptor_count(binding.count)
                .stage_flags(stage)
        };
        let bindings: Vec<_> = pipeline.bindings.iter().filter(|binding| binding.set == set).map(describe).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let mut support = vk::DescriptorSetLayoutSupport::default();
        // SAFETY: the module's invariants; a pipeline has each binding once.
        unsafe { self.vk.get_descriptor_set_layout_support(&info, &mut support) };
        if support.supported == vk::FALSE {
            return Err(Failure::Unsupported(format!("the device cannot hold the descriptors of set {set}")));
        }
        // SAFETY: as above.
        let layout = unsafe { self.vk.create_descriptor_set_layout(&info, None) };
        self.own("vkCreateDescriptorSetLayout", layout, ash::Device::destroy_descriptor_set_layout)
    }

    fn allocate_sets(
        &mut self,
        job: &Job,
        layouts: &[vk::DescriptorSetLayout],
    ) -> Result<Vec<vk::DescriptorSet>, Failure> {
        if layouts.is_empty() {
            return Ok(Vec::new());
        }
        let size = |binding: &Binding| vk::DescriptorPoolSize {
            ty: descriptor_type(binding.kind),
            descriptor_count: binding.elements.len() as u32,
        };
        let sizes: Vec<_> = job.bindings.iter().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
        // SAFETY: the module's invariants. The pool frees its sets.
        unsafe {
            let pool = self.vk.create_descriptor_pool(&info, None);
            let pool = self.own("vkCreateDescriptorPool", pool, ash::Device::destroy_descriptor_pool)?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
            self.vk.allocate_descriptor_sets(&info).map_err(failed("vkAllocateDescriptorSets"))
        }
    }

    fn write_binding(
        &mut self,
        binding: &Binding,
        set: vk::DescriptorSet,
        input_attachments: &mut Vec<vk::ImageView>,
    ) -> Result<(), Failure> {
        let writable = binding.kind.is_writable();
        let sampler = match binding.kind {
            Kind::Sampler | Kind::CombinedImageSampler => self.sampler(binding.compares)?,
            _ => vk::Sampler::null(),
        };
        let sampled = vk::DescriptorImageInfo::default().sampler(sampler).image_layout(vk::ImageLayout::GENERAL);
        let (mut buffers, mut texel_buffers, mut images) = (Vec::new(), Vec::new(), Vec::new());
        for resource in &binding.elements {
            match resource {
                Resource::Buffer(bytes) => {
                    use vk::BufferUsageFlags as Usage;
                    let usage = if writable { Usage::STORAGE_BUFFER } else { Usage::UNIFORM_BUFFER };
                    let buffer = self.buffer(&bytes.0, usage, writable)?;
                    buffers.push(vk::DescriptorBufferInfo::default().buffer(buffer).range(vk::WHOLE_SIZE));
                }
                Resource::TexelBuffer(format, bytes) => {
                    texel_buffers.push(self.texel_buffer(*format, &bytes.0, writable)?)
                }
                Resource::Sampler => images.push(sampled),
                Resource::Image(image) => {
                    let usage = match binding.kind {
                        Kind::StorageImage => vk::ImageUsageFlags::STORAGE,
                        Kind::InputAttachment { .. } => vk::ImageUsageFlags::INPUT_ATTACHMENT,
                        _ => vk::ImageUsageFlags::SAMPLED,
                    };
                    let view = self.image(image, usage, writable)?;
                    images.push(sampled.image_view(view));
                    input_attachments.extend(matches!(binding.kind, Kind::InputAttachment { .. }).then_some(view));
                }
            }
        }
        // Vulkan reads only the array that suits the type.
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding.binding)
            .descriptor_type(descriptor_type(binding.kind))
            .buffer_info(&buffers)
            .texel_buffer_view(&texel_buffers)
            .image_info(&images)
            .descriptor_count(binding.elements.len() as u32);
        // SAFETY: the module's invariants. A binding's elements are all of its kind, so that array has the count.
        unsafe { self.vk.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    /// Nearest filtering and repeat addressing, which are Vulkan's zero values and leave a driver no rounding to do.
    fn sampler(&mut self, compares: bool) -> Result<vk::Sampler, Failure> {
        let info = vk::SamplerCreateInfo::default()
            .max_lod(vk::LOD_CLAMP_NONE)
            .compare_enable(compares)
            .compare_op(vk::CompareOp::LESS);
        // SAFETY: the module's invariants.
        let sampler = unsafe { self.vk.create_sampler(&info, None) };
        self.own("vkCreateSampler", sampler, ash::Device::destroy_sampler)
    }
}

fn descriptor_type(kind: Kind) -> vk::DescriptorType {
    match kind {
        Kind::UniformBuffer => vk::DescriptorType::UNIFORM_BUFFER,
        Kind::StorageBuffer => vk::DescriptorType::STORAGE_BUFFER,
        Kind::UniformTexelBuffer => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
        Kind::StorageTexelBuffer => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        Kind::SampledImage => vk::DescriptorType::SAMPLED_IMAGE,
        Kind::StorageImage => vk::DescriptorType::STORAGE_IMAGE,
        Kind::CombinedImageSampler => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        Kind::Sampler => vk::DescriptorType::SAMPLER,
        Kind::InputAttachment { .. } => vk::DescriptorType::INPUT_ATTACHMENT,
        Kind::AccelerationStructure => vk::DescriptorType::ACCELERATION_STRUCTURE_KHR,
    }
}
