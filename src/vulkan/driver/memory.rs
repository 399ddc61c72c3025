//! Buffers and images with their first contents.
//!
//! Buffers live in mapped host memory. An image is filled from such a buffer and read back into it, and stays in the
//! general layout, which allows every use.

use ash::vk;

use super::formats;
use super::readback::Readback;
use super::scope::{Scope, failed};
use crate::exec::format::Format;
use crate::exec::job::{Dimension, Image, SAMPLE_DEPTH, SAMPLE_FLOATS, SAMPLE_INTEGERS};
use crate::vulkan::protocol::Failure;

impl Scope<'_> {
    pub fn buffer(
        &mut self,
        bytes: &[u8],
        usage: vk::BufferUsageFlags,
        read_back: bool,
    ) -> Result<vk::Buffer, Failure> {
        let mapped = self.mapped_buffer(bytes, usage)?;
        let buffer = mapped.buffer;
        if read_back {
            self.readbacks.push(mapped);
        }
        Ok(buffer)
    }

    pub fn texel_buffer(&mut self, format: Format, bytes: &[u8], writable: bool) -> Result<vk::BufferView, Failure> {
        let (usage, feature) = if writable {
            (vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER, vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER)
        } else {
            (vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER, vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER)
        };
        // SAFETY: the physical device came from this instance.
        let support = unsafe {
            self.driver.instance.get_physical_device_format_properties(self.driver.physical, formats::vulkan(format))
        };
        if !support.buffer_features.contains(feature) {
            return Err(Failure::Unsupported(format!("the device has no texel buffer of format {}", format.name())));
        }
        let buffer = self.buffer(bytes, usage, writable)?;
        let info =
            vk::BufferViewCreateInfo::default().buffer(buffer).format(formats::vulkan(format)).range(vk::WHOLE_SIZE);
        // SAFETY: the module's invariants; the format was checked above.
        let view = unsafe { self.vk.create_buffer_view(&info, None) };
        self.own("vkCreateBufferView", view, ash::Device::destroy_buffer_view)
    }

    pub fn image(
        &mut self,
        image: &Image,
        usage: vk::ImageUsageFlags,
        read_back: bool,
    ) -> Result<vk::ImageView, Failure> {
        let handle = self.empty_image(image, usage)?;
        let aspect =
            if image.format == Format::DEPTH { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(aspect)
            .level_count(image.levels)
            .layer_count(image.layers);
        self.barrier_with(&[vk::ImageMemoryBarrier::default()
            .image(handle)
            .subresource_range(whole)
            .new_layout(vk::ImageLayout::GENERAL)
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)]);

        if image.multisampled {
            self.clear(handle, image.format, whole);
        } else {
            let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
            let staging = self.mapped_buffer(&image.texels.0, usage)?;
            let regions = level_regions(image, aspect);
            // SAFETY: the command buffer is recording, and the regions add up to the texels in the buffer.
            unsafe {
                self.vk.cmd_copy_buffer_to_image(
                    self.commands,
                    staging.buffer,
                    handle,
                    vk::ImageLayout::GENERAL,
                    &regions,
                );
            }
            if read_back {
                self.readbacks.push(Readback { image: Some((handle, regions)), ..staging });
            }
        }

        let view_type = match (image.dimension, image.arrayed) {
            (Dimension::One, false) => vk::ImageViewType::TYPE_1D,
            (Dimension::One, true) => vk::ImageViewType::TYPE_1D_ARRAY,
            (Dimension::Two, false) => vk::ImageViewType::TYPE_2D,
            (Dimension::Two, true) => vk::ImageViewType::TYPE_2D_ARRAY,
            (Dimension::Three, _) => vk::ImageViewType::TYPE_3D,
            (Dimension::Cube, false) => vk::ImageViewType::CUBE,
            (Dimension::Cube, true) => vk::ImageViewType::CUBE_ARRAY,
        };
        let info = vk::ImageViewCreateInfo::default()
            .image(handle)
            .view_type(view_type)
            .format(formats::vulkan(image.format))
            .subresource_range(whole);
        // SAFETY: the module's invariants.
        let view = unsafe { self.vk.create_image_view(&info, None) };
        self.own("vkCreateImageView", view, ash::Device::destroy_image_view)
    }

    fn clear(&self, image: vk::Image, format: Format, whole: vk::ImageSubresourceRange) {
        let layout = vk::ImageLayout::GENERAL;
        let colour = if format.channel.is_integer() {
            vk::ClearColorValue { uint32: SAMPLE_INTEGERS }
        } else {
            vk::ClearColorValue { float32: SAMPLE_FLOATS }
        };
        // SAFETY: the command buffer is recording, and each call gets the aspect that it is for.
        unsafe {
            if format == Format::DEPTH {
                let depth = vk::ClearDepthStencilValue { depth: SAMPLE_DEPTH, stencil: 0 };
                self.vk.cmd_clear_depth_stencil_image(self.commands, image, layout, &depth, &[whole]);
            } else {
                self.vk.cmd_clear_color_image(self.commands, image, layout, &colour, &[whole]);
            }
        }
    }

    fn empty_image(&mut self, image: &Image, usage: vk::ImageUsageFlags) -> Result<vk::Image, Failure> {
        let (image_type, flags) = match image.dimension {
            Dimension::One => (vk::ImageType::TYPE_1D, vk::ImageCreateFlags::empty()),
            Dimension::Two => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::empty()),
            Dimension::Three => (vk::ImageType::TYPE_3D, vk::ImageCreateFlags::empty()),
            Dimension::Cube => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::CUBE_COMPATIBLE),
        };
        let [width, height, depth] = image.extent;
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(image_type)
            .format(formats::vulkan(image.format))
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(image.levels)
            .array_layers(image.layers)
            .samples(if image.multisampled { vk::SampleCountFlags::TYPE_4 } else { vk::SampleCountFlags::TYPE_1 })
            .usage(usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        let (instance, physical) = (&self.driver.instance, self.driver.physical);
        // SAFETY: the physical device came from this instance.
        let support = unsafe {
            instance.get_physical_device_image_format_properties(
                physical,
                info.format,
                image_type,
                info.tiling,
                info.usage,
                flags,
            )
        };
        if !support.is_ok_and(|support| support.sample_counts.contains(info.samples)) {
            let (format, samples) = (image.format.name(), info.samples.as_raw());
            return Err(Failure::Unsupported(format!(
                "the device has no {usage:?} image of format {format} with {samples} sample(s)"
            )));
        }
        // SAFETY: the module's invariants; the device supports this image, and the memory meets its requirements.
        unsafe {
            let handle = self.own("vkCreateImage", self.vk.create_image(&info, None), ash::Device::destroy_image)?;
            let memory =
                self.allocate(self.vk.get_image_memory_requirements(handle), vk::MemoryPropertyFlags::empty())?;
            self.vk.bind_image_memory(handle, memory, 0).map_err(failed("vkBindImageMemory"))?;
            Ok(handle)
        }
    }

    fn mapped_buffer(&mut self, bytes: &[u8], usage: vk::BufferUsageFlags) -> Result<Readback, Failure> {
        let info = vk::BufferCreateInfo::default().size(bytes.len() as u64).usage(usage);
        let host = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the module's invariants. The mapping is new and at least as large as `bytes`, and lasts until the
        // memory is freed.
        unsafe {
            let buffer = self.own("vkCreateBuffer", self.vk.create_buffer(&info, None), ash::Device::destroy_buffer)?;
            let memory = self.allocate(self.vk.get_buffer_memory_requirements(buffer), host)?;
            self.vk.bind_buffer_memory(buffer, memory, 0).map_err(failed("vkBindBufferMemory"))?;
            let mapped = self.vk.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty());
            let mapped = mapped.map_err(failed("vkMapMemory"))?.cast::<u8>();
            mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Ok(Readback { buffer, mapped, size: bytes.len(), image: None })
        }
    }

    fn allocate(
        &mut self,
        requirements: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory, Failure> {
        let (index, _) = (0..)
            .zip(self.driver.memory.memory_types_as_slice())
            .find(|(index, it)| requirements.memory_type_bits >> index & 1 == 1 && it.property_flags.contains(flags))
            .ok_or_else(|| Failure::Unsupported(format!("the device has no {flags:?} memory for a resource")))?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(requirements.size).memory_type_index(index);
        // SAFETY: the module's invariants.
        let memory = unsafe { self.vk.allocate_memory(&info, None) };
        self.own("vkAllocateMemory", memory, ash::Device::free_memory)
    }
}

fn level_regions(image: &Image, aspect: vk::ImageAspectFlags) -> Vec<vk::BufferImageCopy> {
    let region = |level: u32| {
        let [width, height, depth] = image.extent_at(level);
        let layers =
            vk::ImageSubresourceLayers::default().aspect_mask(aspect).mip_level(level).layer_count(image.layers);
        vk::BufferImageCopy::default()
            .buffer_offset((0..level).map(|earlier| image.bytes_at(earlier) as u64).sum())
            .image_subresource(layers)
            .image_extent(vk::Extent3D { width, height, depth })
    };
    (0..image.levels).map(region).collect()
}
