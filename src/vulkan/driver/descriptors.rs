//! Creates a job's resources and the descriptor sets that hold them.

use ash::vk;

use super::failed;
use super::formats;
use super::scope::Scope;
use crate::exec::job::{Binding, DescriptorKind as Kind, Failure, Job, Resource};

pub(super) struct Descriptors {
    pub layout: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSet>,
    pub input_attachments: Vec<InputAttachment>,
}

pub(super) struct InputAttachment {
    pub index: u32,
    pub format: vk::Format,
    pub view: vk::ImageView,
}

impl Scope<'_> {
    pub fn descriptors(&mut self, job: &Job, stage: vk::ShaderStageFlags) -> Result<Descriptors, Failure> {
        let set_count = job.bindings.last().map_or(0, |binding| binding.set + 1);
        let set_layouts: Vec<_> =
            (0..set_count).map(|set| self.set_layout(job, set, stage)).collect::<Result<_, _>>()?;
        let range = [vk::PushConstantRange::default().stage_flags(stage).size(job.push_constants.0.len() as u32)];
        let ranges = if job.push_constants.0.is_empty() { &[][..] } else { &range };
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(ranges);
        // SAFETY: the module's invariants; the job is within the device's limits.
        let layout = unsafe { self.vk.create_pipeline_layout(&info, None) };
        let layout = self.own("vkCreatePipelineLayout", layout, ash::Device::destroy_pipeline_layout)?;

        let mut descriptors =
            Descriptors { layout, sets: self.allocate_sets(job, &set_layouts)?, input_attachments: Vec::new() };
        for binding in &job.bindings {
            self.write_binding(binding, &mut descriptors)?;
        }
        Ok(descriptors)
    }

    pub fn bind(
        &self,
        job: &Job,
        descriptors: &Descriptors,
        stage: vk::ShaderStageFlags,
        point: vk::PipelineBindPoint,
    ) {
        // SAFETY: the command buffer is recording, and the layout was made from this job.
        unsafe {
            if !descriptors.sets.is_empty() {
                self.vk.cmd_bind_descriptor_sets(self.commands, point, descriptors.layout, 0, &descriptors.sets, &[]);
            }
            if !job.push_constants.0.is_empty() {
                self.vk.cmd_push_constants(self.commands, descriptors.layout, stage, 0, &job.push_constants.0);
            }
        }
    }

    fn set_layout(
        &mut self,
        job: &Job,
        set: u32,
        stage: vk::ShaderStageFlags,
    ) -> Result<vk::DescriptorSetLayout, Failure> {
        let describe = |binding: &Binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding.binding)
                .descriptor_type(descriptor_type(binding.kind))
                .descriptor_count(binding.elements.len() as u32)
                .stage_flags(stage)
        };
        let bindings: Vec<_> = job.bindings.iter().filter(|binding| binding.set == set).map(describe).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: the module's invariants; a job has each binding once.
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

    fn write_binding(&mut self, binding: &Binding, descriptors: &mut Descriptors) -> Result<(), Failure> {
        let writable = binding.kind.is_writable();
        let sampler = match binding.kind {
            Kind::Sampler | Kind::CombinedImageSampler => self.sampler(binding.compares)?,
            _ => vk::Sampler::null(),
        };
        let sampled = vk::DescriptorImageInfo::default().sampler(sampler).image_layout(vk::ImageLayout::GENERAL);
        let (mut buffers, mut texel_buffers, mut images) = (Vec::new(), Vec::new(), Vec::new());
        for (element, resource) in (0..).zip(&binding.elements) {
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
                    if let Kind::InputAttachment { first_index } = binding.kind {
                        let (index, format) = (first_index + element, formats::vulkan(image.format));
                        descriptors.input_attachments.push(InputAttachment { index, format, view });
                    }
                }
            }
        }
        // Vulkan reads only the array that suits the type.
        let write = vk::WriteDescriptorSet::default()
            .dst_set(descriptors.sets[binding.set as usize])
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
