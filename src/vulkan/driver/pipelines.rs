//! Has the driver compile a [`Pipeline`].

use std::ffi::CString;

use ash::vk;

use super::descriptors::Layout;
use super::scope::Scope;
use crate::vulkan::pipeline::{Pipeline, Shader};
use crate::vulkan::protocol::Failure;
use crate::vulkan::stage::ShaderStage;

pub(super) struct Compiled {
    pub pipeline: vk::Pipeline,
    pub layout: Layout,
    /// Null unless it draws.
    pub pass: vk::RenderPass,
}

/// What the description of a stage points to.
struct Loaded {
    stage: ShaderStage,
    module: vk::ShaderModule,
    name: CString,
    entries: Vec<vk::SpecializationMapEntry>,
    values: Vec<u8>,
}

impl Scope<'_> {
    pub fn compile(&mut self, pipeline: &Pipeline) -> Result<Compiled, Failure> {
        let layout = self.layout(pipeline)?;
        let loaded: Vec<_> = pipeline.shaders().map(|shader| self.load(shader)).collect::<Result<_, _>>()?;
        let constants: Vec<_> = loaded
            .iter()
            .map(|it| vk::SpecializationInfo::default().map_entries(&it.entries).data(&it.values))
            .collect();
        let stages: Vec<_> = (loaded.iter().zip(&constants))
            .map(|(it, constants)| {
                let stage =
                    vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::from_raw(it.stage.bit()));
                stage.module(it.module).name(&it.name).specialization_info(constants)
            })
            .collect();
        let (pipeline, pass) = match pipeline.subject.stage {
            ShaderStage::Compute => (self.compute_pipeline(stages[0], layout.pipeline)?, vk::RenderPass::null()),
            stage if stage.traces_rays() => (self.ray_pipeline(&stages, layout.pipeline)?, vk::RenderPass::null()),
            _ => {
                let pass = self.render_pass(&pipeline.graphics)?;
                (self.graphics_pipeline(&pipeline.graphics, &stages, layout.pipeline, pass)?, pass)
            }
        };
        Ok(Compiled { pipeline, layout, pass })
    }

    fn load(&mut self, shader: &Shader) -> Result<Loaded, Failure> {
        let name =
            CString::new(shader.entry_point.as_str()).map_err(|error| Failure::Unsupported(error.to_string()))?;
        let words = shader.code.to_words();
        // SAFETY: the module's invariants; `words` is aligned and outlives the call.
        let module = unsafe { self.vk.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) };
        let module = self.own("vkCreateShaderModule", module, ash::Device::destroy_shader_module)?;
        let entries = (0..).zip(&shader.spec_constants);
        let entries = entries.map(|(index, it)| vk::SpecializationMapEntry {
            constant_id: it.id,
            offset: 8 * index,
            size: it.size,
        });
        let values = shader.spec_constants.iter().flat_map(|it| it.bits.to_le_bytes()).collect();
        Ok(Loaded { stage: shader.stage, module, name, entries: entries.collect(), values })
    }

    fn compute_pipeline(
        &mut self,
        stage: vk::PipelineShaderStageCreateInfo,
        layout: vk::PipelineLayout,
    ) -> Result<vk::Pipeline, Failure> {
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        // SAFETY: the module's invariants.
        let made = unsafe { self.vk.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        self.own_pipeline("vkCreateComputePipelines", made)
    }

    /// Each shader is a group by itself.
    fn ray_pipeline(
        &mut self,
        stages: &[vk::PipelineShaderStageCreateInfo],
        layout: vk::PipelineLayout,
    ) -> Result<vk::Pipeline, Failure> {
        use vk::{RayTracingShaderGroupTypeKHR as Group, ShaderStageFlags as Stage};
        let none = vk::SHADER_UNUSED_KHR;
        let empty = vk::RayTracingShaderGroupCreateInfoKHR::default()
            .general_shader(none)
            .closest_hit_shader(none)
            .any_hit_shader(none)
            .intersection_shader(none);
        let groups = (0..).zip(stages).map(|(index, it)| match it.stage {
            Stage::CLOSEST_HIT_KHR => empty.ty(Group::TRIANGLES_HIT_GROUP).closest_hit_shader(index),
            Stage::ANY_HIT_KHR => empty.ty(Group::TRIANGLES_HIT_GROUP).any_hit_shader(index),
            Stage::INTERSECTION_KHR => empty.ty(Group::PROCEDURAL_HIT_GROUP).intersection_shader(index),
            _ => empty.ty(Group::GENERAL).general_shader(index),
        });
        let groups: Vec<_> = groups.collect();
        let info = vk::RayTracingPipelineCreateInfoKHR::default()
            .stages(stages)
            .groups(&groups)
            .max_pipeline_ray_recursion_depth(1)
            .layout(layout);
        let rays = ash::khr::ray_tracing_pipeline::Device::new(&self.driver.instance, self.vk);
        // SAFETY: the module's invariants. The runner sends such a pipeline only to a device that has the extension.
        let made = unsafe {
            rays.create_ray_tracing_pipelines(
                vk::DeferredOperationKHR::null(),
                vk::PipelineCache::null(),
                &[info],
                None,
            )
        };
        self.own_pipeline("vkCreateRayTracingPipelinesKHR", made)
    }
}
