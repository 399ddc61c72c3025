//! Draws one triangle over the attachments of a fragment shader.

use ash::vk;

use super::descriptors::Descriptors;
use super::formats;
use super::scope::Scope;
use crate::exec::job::{Bytes, Draw, Failure, TARGET_SIZE};

const AREA: vk::Rect2D = vk::Rect2D {
    offset: vk::Offset2D { x: 0, y: 0 },
    extent: vk::Extent2D { width: TARGET_SIZE, height: TARGET_SIZE },
};

#[derive(Default)]
struct Attachments {
    descriptions: Vec<vk::AttachmentDescription>,
    views: Vec<vk::ImageView>,
}

impl Attachments {
    /// The default operations load and store, which keeps the first contents where nothing is drawn.
    fn add(&mut self, format: vk::Format, view: vk::ImageView) -> vk::AttachmentReference {
        let layout = vk::ImageLayout::GENERAL;
        let description = vk::AttachmentDescription::default().format(format).samples(vk::SampleCountFlags::TYPE_1);
        self.descriptions.push(description.initial_layout(layout).final_layout(layout));
        self.views.push(view);
        vk::AttachmentReference { attachment: self.views.len() as u32 - 1, layout }
    }
}

/// Puts `reference` at `index`, with unused slots before it as needed.
fn place(slots: &mut Vec<vk::AttachmentReference>, index: u32, reference: vk::AttachmentReference) {
    let unused = vk::AttachmentReference::default().attachment(vk::ATTACHMENT_UNUSED);
    slots.resize(slots.len().max(index as usize + 1), unused);
    slots[index as usize] = reference;
}

impl Scope<'_> {
    pub fn draw(
        &mut self,
        draw: &Draw,
        vertex_code: &Bytes,
        fragment: vk::PipelineShaderStageCreateInfo,
        descriptors: &Descriptors,
    ) -> Result<(), Failure> {
        let (pass, framebuffer) = self.render_pass(draw, descriptors)?;
        let pipeline = self.graphics_pipeline(draw, vertex_code, fragment, descriptors.layout, pass)?;
        self.barrier();
        let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).render_area(AREA);
        // SAFETY: the command buffer is recording, every descriptor is written and bound, and the vertex shader reads
        // no buffer.
        unsafe {
            self.vk.cmd_begin_render_pass(self.commands, &begin, vk::SubpassContents::INLINE);
            self.vk.cmd_bind_pipeline(self.commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            self.vk.cmd_draw(self.commands, 3, 1, 0, 0);
            self.vk.cmd_end_render_pass(self.commands);
        }
        Ok(())
    }

    fn render_pass(
        &mut self,
        draw: &Draw,
        descriptors: &Descriptors,
    ) -> Result<(vk::RenderPass, vk::Framebuffer), Failure> {
        let mut attachments = Attachments::default();
        let (mut colours, mut inputs, mut depth) = (Vec::new(), Vec::new(), None);
        for target in &draw.colours {
            let view = self.image(&target.image, vk::ImageUsageFlags::COLOR_ATTACHMENT, true)?;
            place(&mut colours, target.location, attachments.add(formats::vulkan(target.image.format), view));
        }
        if let Some(image) = &draw.depth {
            let view = self.image(image, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT, true)?;
            depth = Some(attachments.add(formats::vulkan(image.format), view));
        }
        for input in &descriptors.input_attachments {
            place(&mut inputs, input.index, attachments.add(input.format, input.view));
        }
        let mut subpass = vk::SubpassDescription::default().color_attachments(&colours).input_attachments(&inputs);
        if let Some(depth) = &depth {
            subpass = subpass.depth_stencil_attachment(depth);
        }
        let subpasses = [subpass];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments.descriptions).subpasses(&subpasses);
        // SAFETY: the module's invariants.
        let pass = unsafe { self.vk.create_render_pass(&info, None) };
        let pass = self.own("vkCreateRenderPass", pass, ash::Device::destroy_render_pass)?;

        let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&attachments.views);
        // SAFETY: the module's invariants; every attachment has this size.
        let framebuffer =
            unsafe { self.vk.create_framebuffer(&info.width(TARGET_SIZE).height(TARGET_SIZE).layers(1), None) };
        Ok((pass, self.own("vkCreateFramebuffer", framebuffer, ash::Device::destroy_framebuffer)?))
    }

    fn graphics_pipeline(
        &mut self,
        draw: &Draw,
        vertex_code: &Bytes,
        fragment: vk::PipelineShaderStageCreateInfo,
        layout: vk::PipelineLayout,
        pass: vk::RenderPass,
    ) -> Result<vk::Pipeline, Failure> {
        let vertex = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::VERTEX).name(c"main");
        let stages = [vertex.module(self.shader(vertex_code)?), fragment];
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports = [vk::Viewport::default().width(TARGET_SIZE as f32).height(TARGET_SIZE as f32).max_depth(1.0)];
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&[AREA]);
        let rasterisation = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(draw.depth.is_some())
            .depth_write_enable(draw.depth.is_some())
            .depth_compare_op(vk::CompareOp::ALWAYS);
        // An unused location repeats the next mask, so that gaps do not call for `independentBlend`.
        let mut masks = Vec::new();
        for target in &draw.colours {
            let mask = vk::ColorComponentFlags::from_raw(target.write_mask);
            let state = vk::PipelineColorBlendAttachmentState::default().color_write_mask(mask);
            masks.resize(target.location as usize + 1, state);
        }
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&masks);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterisation)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout)
            .render_pass(pass);
        // SAFETY: the module's invariants.
        let made = unsafe { self.vk.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        let made = made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error);
        self.own("vkCreateGraphicsPipelines", made, ash::Device::destroy_pipeline)
    }
}
