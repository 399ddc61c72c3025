//! Texel formats: which one an image gets, and how a value is stored in it.

use ash::vk;
use serde::{Deserialize, Serialize};
use spirv::ImageFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Format {
    raw: i32,
    pub channels: usize,
    pub channel: Channel,
}

/// How a channel is stored, with its size in bytes. A packed format counts as one channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Channel {
    Normalised(usize),
    Integer(usize),
    Float(usize),
    PackedFloat,
}

impl Format {
    pub const RGBA8: Self = Self::new(vk::Format::R8G8B8A8_UNORM, 4, Channel::Normalised(1));
    pub const RGBA32_SINT: Self = Self::new(vk::Format::R32G32B32A32_SINT, 4, Channel::Integer(4));
    pub const RGBA32_UINT: Self = Self::new(vk::Format::R32G32B32A32_UINT, 4, Channel::Integer(4));
    /// The one depth format that every device can both sample and render to.
    pub const DEPTH: Self = Self::new(vk::Format::D16_UNORM, 1, Channel::Normalised(2));

    const fn new(format: vk::Format, channels: usize, channel: Channel) -> Self {
        Self { raw: format.as_raw(), channels, channel }
    }

    /// The format that an image type asks for, or `None` if it leaves the choice open.
    pub fn declared(format: ImageFormat) -> Option<Self> {
        use Channel::{Float, Integer, Normalised, PackedFloat};
        use ImageFormat as Spirv;
        use vk::Format as Vk;
        let (format, channels, channel) = match format {
            Spirv::Unknown => return None,
            Spirv::Rgba32f => (Vk::R32G32B32A32_SFLOAT, 4, Float(4)),
            Spirv::Rg32f => (Vk::R32G32_SFLOAT, 2, Float(4)),
            Spirv::R32f => (Vk::R32_SFLOAT, 1, Float(4)),
            Spirv::Rgba16f => (Vk::R16G16B16A16_SFLOAT, 4, Float(2)),
            Spirv::Rg16f => (Vk::R16G16_SFLOAT, 2, Float(2)),
            Spirv::R16f => (Vk::R16_SFLOAT, 1, Float(2)),
            Spirv::R11fG11fB10f => (Vk::B10G11R11_UFLOAT_PACK32, 1, PackedFloat),
            Spirv::Rgb10A2 => (Vk::A2B10G10R10_UNORM_PACK32, 1, Normalised(4)),
            Spirv::Rgb10a2ui => (Vk::A2B10G10R10_UINT_PACK32, 1, Integer(4)),
            Spirv::Rgba16 => (Vk::R16G16B16A16_UNORM, 4, Normalised(2)),
            Spirv::Rg16 => (Vk::R16G16_UNORM, 2, Normalised(2)),
            Spirv::R16 => (Vk::R16_UNORM, 1, Normalised(2)),
            Spirv::Rgba8 => (Vk::R8G8B8A8_UNORM, 4, Normalised(1)),
            Spirv::Rg8 => (Vk::R8G8_UNORM, 2, Normalised(1)),
            Spirv::R8 => (Vk::R8_UNORM, 1, Normalised(1)),
            Spirv::Rgba16Snorm => (Vk::R16G16B16A16_SNORM, 4, Normalised(2)),
            Spirv::Rg16Snorm => (Vk::R16G16_SNORM, 2, Normalised(2)),
            Spirv::R16Snorm => (Vk::R16_SNORM, 1, Normalised(2)),
            Spirv::Rgba8Snorm => (Vk::R8G8B8A8_SNORM, 4, Normalised(1)),
            Spirv::Rg8Snorm => (Vk::R8G8_SNORM, 2, Normalised(1)),
            Spirv::R8Snorm => (Vk::R8_SNORM, 1, Normalised(1)),
            Spirv::R64i => (Vk::R64_SINT, 1, Integer(8)),
            Spirv::Rgba32i => (Vk::R32G32B32A32_SINT, 4, Integer(4)),
            Spirv::Rg32i => (Vk::R32G32_SINT, 2, Integer(4)),
            Spirv::R32i => (Vk::R32_SINT, 1, Integer(4)),
            Spirv::Rgba16i => (Vk::R16G16B16A16_SINT, 4, Integer(2)),
            Spirv::Rg16i => (Vk::R16G16_SINT, 2, Integer(2)),
            Spirv::R16i => (Vk::R16_SINT, 1, Integer(2)),
            Spirv::Rgba8i => (Vk::R8G8B8A8_SINT, 4, Integer(1)),
            Spirv::Rg8i => (Vk::R8G8_SINT, 2, Integer(1)),
            Spirv::R8i => (Vk::R8_SINT, 1, Integer(1)),
            Spirv::R64ui => (Vk::R64_UINT, 1, Integer(8)),
            Spirv::Rgba32ui => (Vk::R32G32B32A32_UINT, 4, Integer(4)),
            Spirv::Rg32ui => (Vk::R32G32_UINT, 2, Integer(4)),
            Spirv::R32ui => (Vk::R32_UINT, 1, Integer(4)),
            Spirv::Rgba16ui => (Vk::R16G16B16A16_UINT, 4, Integer(2)),
            Spirv::Rg16ui => (Vk::R16G16_UINT, 2, Integer(2)),
            Spirv::R16ui => (Vk::R16_UINT, 1, Integer(2)),
            Spirv::Rgba8ui => (Vk::R8G8B8A8_UINT, 4, Integer(1)),
            Spirv::Rg8ui => (Vk::R8G8_UINT, 2, Integer(1)),
            Spirv::R8ui => (Vk::R8_UINT, 1, Integer(1)),
        };
        Some(Self::new(format, channels, channel))
    }

    pub fn vulkan(self) -> vk::Format {
        vk::Format::from_raw(self.raw)
    }

    /// Vulkan's name without its prefix, such as `R8G8B8A8_UNORM`.
    pub fn name(self) -> String {
        format!("{:?}", self.vulkan())
    }

    pub fn texel_size(self) -> usize {
        self.channels * self.channel.size()
    }
}

impl Channel {
    fn size(self) -> usize {
        match self {
            Self::Normalised(size) | Self::Integer(size) | Self::Float(size) => size,
            Self::PackedFloat => 4,
        }
    }

    /// Appends `value` as an integer, or else as a fraction of about `value` / 256.
    pub fn push(self, value: u8, bytes: &mut Vec<u8>) {
        match self {
            Self::Normalised(size) => bytes.extend(std::iter::repeat_n(value, size)),
            Self::Integer(size) => bytes.extend(&u64::from(value).to_le_bytes()[..size]),
            Self::Float(size) => bytes.extend(&float_bits(f32::from(value) / 256.0, size).to_le_bytes()[..size]),
            Self::PackedFloat => {
                // Each of these is a half with no sign and a shorter mantissa.
                let half = float_bits(f32::from(value) / 256.0, 2) as u32;
                bytes.extend((half >> 4 | half >> 4 << 11 | half >> 5 << 22).to_le_bytes());
            }
        }
    }
}

/// The bits of `value` as a float of `size` bytes. For a half, it must be zero or a positive normal half.
pub(super) fn float_bits(value: f32, size: usize) -> u64 {
    match size {
        8 => f64::from(value).to_bits(),
        2 => u64::from((value.to_bits() >> 13).saturating_sub((127 - 15) << 10)),
        _ => u64::from(value.to_bits()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_numbers_are_exact_in_every_width() {
        assert_eq!([0.0, 0.5, 1.0, 15.0].map(|value| float_bits(value, 2)), [0, 0x3800, 0x3c00, 0x4b80]);
        assert_eq!(float_bits(0.5, 4), 0x3f00_0000);
        assert_eq!(float_bits(0.5, 8), 0x3fe0_0000_0000_0000);
    }
}
