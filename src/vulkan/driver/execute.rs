//! The two things that a worker is asked to do.

use ash::vk;

use super::device::Driver;
use super::graphics::AREA;
use super::pipelines::Compiled;
use super::scope::Scope;
use crate::exec::job::{Bytes, Draw, Job, Stage, TARGET_SIZE};
use crate::vulkan::pipeline::Pipeline;
use crate::vulkan::protocol::Failure;

impl Driver {
    pub fn compile(&self, pipeline: &Pipeline) -> Result<(), Failure> {
        Scope::begin(self)?.compile(pipeline).map(drop)
    }

    /// Returns the final contents of each of the job's [writables](Job::writables). Calls `submitting` between
    /// compiling and executing.
    pub fn execute(&self, job: &Job, submitting: impl FnOnce()) -> Result<Vec<Bytes>, Failure> {
        let mut scope = Scope::begin(self)?;
        let compiled = scope.compile(&Pipeline::for_job(job))?;
        let input_attachments = scope.bind(job, &compiled.layout)?;
        match &job.stage {
            Stage::Compute { .. } => scope.dispatch(&compiled, job.workgroups),
            Stage::Fragment(draw) => scope.draw(&compiled, draw, input_attachments)?,
        }
        submitting();
        scope.submit_and_read_back()
    }
}

impl Scope<'_> {
    fn dispatch(&self, compiled: &Compiled, [x, y, z]: [u32; 3]) {
        self.barrier();
        // SAFETY: the command buffer is recording, and every descriptor of the layout is written and bound.
        unsafe {
            self.vk.cmd_bind_pipeline(self.commands, vk::PipelineBindPoint::COMPUTE, compiled.pipeline);
            self.vk.cmd_dispatch(self.commands, x, y, z);
        }
    }

    fn draw(&mut self, compiled: &Compiled, draw: &Draw, input_attachments: Vec<vk::ImageView>) -> Result<(), Failure> {
        let colours = draw.colours.iter().map(|target| (&target.image, vk::ImageUsageFlags::COLOR_ATTACHMENT));
        let targets =
            colours.chain(draw.depth.iter().map(|image| (image, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT)));
        let mut views: Vec<_> =
            targets.map(|(image, usage)| self.image(image, usage, true)).collect::<Result<_, _>>()?;
        views.extend(input_attachments);
        let info = vk::FramebufferCreateInfo::default().render_pass(compiled.pass).attachments(&views);
        // SAFETY: the module's invariants; the views are in the render pass's order, and all have this size.
        let framebuffer =
            unsafe { self.vk.create_framebuffer(&info.width(TARGET_SIZE).height(TARGET_SIZE).layers(1), None) };
        let framebuffer = self.own("vkCreateFramebuffer", framebuffer, ash::Device::destroy_framebuffer)?;
        self.barrier();
        let begin =
            vk::RenderPassBeginInfo::default().render_pass(compiled.pass).framebuffer(framebuffer).render_area(AREA);
        // SAFETY: the command buffer is recording, every descriptor is written and bound, and the vertex shader reads
        // no buffer.
        unsafe {
            self.vk.cmd_begin_render_pass(self.commands, &begin, vk::SubpassContents::INLINE);
            self.vk.cmd_bind_pipeline(self.commands, vk::PipelineBindPoint::GRAPHICS, compiled.pipeline);
            self.vk.cmd_draw(self.commands, 3, 1, 0, 0);
            self.vk.cmd_end_render_pass(self.commands);
        }
        Ok(())
    }
}
