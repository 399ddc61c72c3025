//! The render pass and the fixed state of a graphics pipeline.

use ash::vk;

use super::formats;
use super::scope::Scope;
use crate::exec::format::{Channel, Format};
use crate::exec::job::TARGET_SIZE;
use crate::exec::shape::Number;
use crate::vulkan::pipeline::{Attribute, Graphics, Topology};
use crate::vulkan::protocol::Failure;

pub(super) const AREA: vk::Rect2D = vk::Rect2D {
    offset: vk::Offset2D { x: 0, y: 0 },
    extent: vk::Extent2D { width: TARGET_SIZE, height: TARGET_SIZE },
};

/// Puts `reference` at `index`, with unused slots before it as needed.
fn place(slots: &mut Vec<vk::AttachmentReference>, index: u32, reference: vk::AttachmentReference) {
    let unused = vk::AttachmentReference::default().attachment(vk::ATTACHMENT_UNUSED);
    slots.resize(slots.len().max(index as usize + 1), unused);
    slots[index as usize] = reference;
}

impl Scope<'_> {
    pub fn render_pass(&mut self, graphics: &Graphics) -> Result<vk::RenderPass, Failure> {
        let mut attachments = Vec::new();
        // The default operations load and store, which keeps the first contents where nothing is drawn.
        let mut add = |format, multisampled| {
            let layout = vk::ImageLayout::GENERAL;
            let samples = if multisampled { vk::SampleCountFlags::TYPE_4 } else { vk::SampleCountFlags::TYPE_1 };
            let description = vk::AttachmentDescription::default().format(formats::vulkan(format)).samples(samples);
            attachments.push(description.initial_layout(layout).final_layout(layout));
            vk::AttachmentReference { attachment: attachments.len() as u32 - 1, layout }
        };
        let (mut colours, mut inputs) = (Vec::new(), Vec::new());
        graphics.colours.iter().for_each(|it| place(&mut colours, it.location, add(it.format, false)));
        let depth = graphics.has_depth.then(|| add(Format::DEPTH, false));
        graphics.inputs.iter().for_each(|it| place(&mut inputs, it.index, add(it.format, it.multisampled)));
        let mut subpass = vk::SubpassDescription::default().color_attachments(&colours).input_attachments(&inputs);
        if let Some(depth) = &depth {
            subpass = subpass.depth_stencil_attachment(depth);
        }
        let subpasses = [subpass];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        // SAFETY: the module's invariants.
        let pass = unsafe { self.vk.create_render_pass(&info, None) };
        self.own("vkCreateRenderPass", pass, ash::Device::destroy_render_pass)
    }

    /// Every attribute lies at the start of one vertex buffer.
    fn attribute(
        &self,
        Attribute { location, scalar, lanes }: Attribute,
    ) -> Result<vk::VertexInputAttributeDescription, Failure> {
        let channel = match scalar.number {
            Number::Float => Channel::Float(scalar.size),
            Number::Signed => Channel::Sint(scalar.size),
            Number::Unsigned => Channel::Uint(scalar.size),
        };
        let wanted = Format { channels: lanes as usize, channel };
        let format = formats::vulkan(wanted);
        // SAFETY: the physical device came from this instance.
        let support =
            unsafe { self.driver.instance.get_physical_device_format_properties(self.driver.physical, format) };
        if !support.buffer_features.contains(vk::FormatFeatureFlags::VERTEX_BUFFER) {
            return Err(Failure::Unsupported(format!(
                "the device has no vertex attribute of format {}",
                wanted.name()
            )));
        }
        Ok(vk::VertexInputAttributeDescription { location, binding: 0, format, offset: 0 })
    }

    pub fn graphics_pipeline(
        &mut self,
        graphics: &Graphics,
        stages: &[vk::PipelineShaderStageCreateInfo],
        layout: vk::PipelineLayout,
        pass: vk::RenderPass,
    ) -> Result<vk::Pipeline, Failure> {
        let attributes: Vec<_> = graphics.attributes.iter().map(|it| self.attribute(*it)).collect::<Result<_, _>>()?;
        let buffers = [vk::VertexInputBindingDescription::default().stride(32)];
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_attribute_descriptions(&attributes)
            .vertex_binding_descriptions(&buffers[..attributes.len().min(1)]);
        let (topology, control_points) = match graphics.topology {
            Topology::Points => (vk::PrimitiveTopology::POINT_LIST, 1),
            Topology::Lines => (vk::PrimitiveTopology::LINE_LIST, 1),
            Topology::LinesWithAdjacency => (vk::PrimitiveTopology::LINE_LIST_WITH_ADJACENCY, 1),
            Topology::Triangles => (vk::PrimitiveTopology::TRIANGLE_LIST, 1),
            Topology::TrianglesWithAdjacency => (vk::PrimitiveTopology::TRIANGLE_LIST_WITH_ADJACENCY, 1),
            Topology::Patches(points) => (vk::PrimitiveTopology::PATCH_LIST, points),
        };
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let tessellation = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(control_points);
        let viewports = [vk::Viewport::default().width(TARGET_SIZE as f32).height(TARGET_SIZE as f32).max_depth(1.0)];
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&[AREA]);
        let rasterisation = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(graphics.has_depth)
            .depth_write_enable(graphics.has_depth)
            .depth_compare_op(vk::CompareOp::ALWAYS);
        // An unused location repeats the next mask, so that gaps do not call for `independentBlend`.
        let mut masks = Vec::new();
        for target in &graphics.colours {
            let mask = vk::ColorComponentFlags::from_raw(target.write_mask);
            let state = vk::PipelineColorBlendAttachmentState::default().color_write_mask(mask);
            masks.resize(target.location as usize + 1, state);
        }
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&masks);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewport)
            .rasterization_state(&rasterisation)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout)
            .render_pass(pass);
        // SAFETY: the module's invariants.
        let made = unsafe { self.vk.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        self.own_pipeline("vkCreateGraphicsPipelines", made)
    }
}
