//! Executes a [`Job`] on a Vulkan device. This runs only in the worker process, and is the crate's only `unsafe`.
//!
//! Three invariants stand behind the SAFETY comments here:
//!
//! - A [`Scope`](scope::Scope) owns every object of a job and destroys them, newest first, once the device is idle. So
//!   each handle that is passed to Vulkan is alive, and belongs to the one device.
//! - Everything happens on one thread, which satisfies Vulkan's external synchronisation.
//! - ash's builders tie each pointer in a create-info to a Rust borrow that outlives the call.
//!
//! No check can make a driver safe against a shader that is invalid or that meets a driver bug. That is the reason for
//! the separate process.

#![allow(unsafe_code, reason = "Vulkan is a C API")]

mod descriptors;
mod device;
mod draw;
mod features;
mod formats;
mod limits;
mod memory;
mod scope;

use std::ffi::CString;

use ash::vk;

pub(super) use self::device::Device;
use self::scope::Scope;
use crate::exec::job::{Bytes, Failure, Job, Stage};
use crate::vulkan::vertex;

impl Device {
    /// Runs `job` and returns the final contents of each of its [writables](Job::writables).
    pub fn execute(&self, job: &Job, submitting: impl FnOnce()) -> Result<Vec<Bytes>, Failure> {
        self.features.check(&job.needs).map_err(Failure::Unsupported)?;
        limits::check(job, &self.properties.limits, &self.features).map_err(Failure::Unsupported)?;
        let name = CString::new(job.entry_point.as_str()).map_err(|error| Failure::Unsupported(error.to_string()))?;
        let stage = match job.stage {
            Stage::Compute { .. } => vk::ShaderStageFlags::COMPUTE,
            Stage::Fragment(_) => vk::ShaderStageFlags::FRAGMENT,
        };

        let mut scope = Scope::begin(self)?;
        let descriptors = scope.descriptors(job, stage)?;
        let entries = (0..).zip(&job.spec_constants).map(|(index, it)| vk::SpecializationMapEntry {
            constant_id: it.id,
            offset: 8 * index,
            size: it.size,
        });
        let entries: Vec<_> = entries.collect();
        let values: Vec<u8> = job.spec_constants.iter().flat_map(|it| it.bits.to_le_bytes()).collect();
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&values);
        let shader = vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(scope.shader(&job.code)?)
            .name(&name)
            .specialization_info(&specialization);
        match &job.stage {
            Stage::Compute { .. } => {
                scope.bind(job, &descriptors, stage, vk::PipelineBindPoint::COMPUTE);
                scope.dispatch(shader, descriptors.layout, job.workgroups)?;
            }
            Stage::Fragment(draw) => {
                scope.bind(job, &descriptors, stage, vk::PipelineBindPoint::GRAPHICS);
                scope.draw(draw, &vertex::shader(&draw.inputs, &job.needs.capabilities), shader, &descriptors)?;
            }
        }
        submitting();
        scope.submit_and_read_back()
    }
}

impl Scope<'_> {
    fn shader(&mut self, code: &Bytes) -> Result<vk::ShaderModule, Failure> {
        let words = code.to_words();
        // SAFETY: the module's invariants; `words` is aligned and outlives the call.
        let shader = unsafe { self.vk.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) };
        self.own("vkCreateShaderModule", shader, ash::Device::destroy_shader_module)
    }

    fn dispatch(
        &mut self,
        shader: vk::PipelineShaderStageCreateInfo,
        layout: vk::PipelineLayout,
        [x, y, z]: [u32; 3],
    ) -> Result<(), Failure> {
        let info = vk::ComputePipelineCreateInfo::default().stage(shader).layout(layout);
        // SAFETY: the module's invariants.
        let made = unsafe { self.vk.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        let made = made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error);
        let pipeline = self.own("vkCreateComputePipelines", made, ash::Device::destroy_pipeline)?;
        self.barrier();
        // SAFETY: the command buffer is recording, and every descriptor of the layout is written and bound.
        unsafe {
            self.vk.cmd_bind_pipeline(self.commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            self.vk.cmd_dispatch(self.commands, x, y, z);
        }
        Ok(())
    }
}

/// Names the call in a Vulkan error.
fn failed(call: &'static str) -> impl Fn(vk::Result) -> Failure {
    move |error| Failure::Driver(format!("{call} returned VK_{error:?}"))
}
