//! The way back for the last contents of a buffer or an image.

use ash::vk;

use crate::exec::job::Bytes;

/// A mapped buffer that will hold a result.
pub(super) struct Readback {
    pub buffer: vk::Buffer,
    pub mapped: *const u8,
    pub size: usize,
    pub image: Option<(vk::Image, Vec<vk::BufferImageCopy>)>,
}

impl Readback {
    pub fn record_copy(&self, vk: &ash::Device, commands: vk::CommandBuffer) {
        if let Some((image, regions)) = &self.image {
            // SAFETY: the command buffer is recording, and these regions filled the image from this buffer.
            unsafe {
                vk.cmd_copy_image_to_buffer(commands, *image, vk::ImageLayout::GENERAL, self.buffer, regions);
            }
        }
    }

    /// # Safety
    /// The scope must be alive and the device idle.
    pub unsafe fn contents(&self) -> Bytes {
        // SAFETY: `size` bytes are mapped, coherent and initialised, and nothing else is writing them.
        Bytes(unsafe { std::slice::from_raw_parts(self.mapped, self.size) }.to_vec())
    }
}
