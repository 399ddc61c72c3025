//! Texel formats: which one an image gets, and how a value is stored in it.

use half::f16;
use serde::{Deserialize, Serialize};
use spirv::ImageFormat;

use super::shape::Number;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Format {
    /// A packed format counts as one channel.
    pub channels: usize,
    pub channel: Channel,
}

/// How a channel is stored, with its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Channel {
    Unorm(usize),
    Snorm(usize),
    Uint(usize),
    Sint(usize),
    Float(usize),
    /// A 16-bit UNORM depth.
    Depth,
    /// In one word, from its lowest bit: 10 bits each of red, green and blue, and 2 of alpha.
    PackedUnorm,
    /// Laid out as `PackedUnorm`.
    PackedUint,
    /// In one word, from its lowest bit: floats without a sign, of 11, 11 and 10 bits.
    PackedFloat,
}

impl Format {
    pub const RGBA8: Self = Self { channels: 4, channel: Channel::Unorm(1) };
    pub const RGBA32_SINT: Self = Self { channels: 4, channel: Channel::Sint(4) };
    pub const RGBA32_UINT: Self = Self { channels: 4, channel: Channel::Uint(4) };
    /// The one depth format that every device can both sample and render to.
    pub const DEPTH: Self = Self { channels: 1, channel: Channel::Depth };

    /// For a colour output, or an image that declares none.
    pub fn for_number(number: Number) -> Self {
        match number {
            Number::Float => Self::RGBA8,
            Number::Signed => Self::RGBA32_SINT,
            Number::Unsigned => Self::RGBA32_UINT,
        }
    }

    /// The format that an image type asks for, or `None` if it leaves the choice open.
    pub fn declared(format: ImageFormat) -> Option<Self> {
        use Channel::{Float, PackedFloat, PackedUint, PackedUnorm, Sint, Snorm, Uint, Unorm};
        use ImageFormat as Spirv;
        let (channels, channel) = match format {
            Spirv::Unknown => return None,
            Spirv::R11fG11fB10f => (1, PackedFloat),
            Spirv::Rgb10A2 => (1, PackedUnorm),
            Spirv::Rgb10a2ui => (1, PackedUint),
            Spirv::R64i => (1, Sint(8)),
            Spirv::R64ui => (1, Uint(8)),
            Spirv::Rgba32f => (4, Float(4)),
            Spirv::Rg32f => (2, Float(4)),
            Spirv::R32f => (1, Float(4)),
            Spirv::Rgba16f => (4, Float(2)),
            Spirv::Rg16f => (2, Float(2)),
            Spirv::R16f => (1, Float(2)),
            Spirv::Rgba16 => (4, Unorm(2)),
            Spirv::Rg16 => (2, Unorm(2)),
            Spirv::R16 => (1, Unorm(2)),
            Spirv::Rgba8 => (4, Unorm(1)),
            Spirv::Rg8 => (2, Unorm(1)),
            Spirv::R8 => (1, Unorm(1)),
            Spirv::Rgba16Snorm => (4, Snorm(2)),
            Spirv::Rg16Snorm => (2, Snorm(2)),
            Spirv::R16Snorm => (1, Snorm(2)),
            Spirv::Rgba8Snorm => (4, Snorm(1)),
            Spirv::Rg8Snorm => (2, Snorm(1)),
            Spirv::R8Snorm => (1, Snorm(1)),
            Spirv::Rgba32i => (4, Sint(4)),
            Spirv::Rg32i => (2, Sint(4)),
            Spirv::R32i => (1, Sint(4)),
            Spirv::Rgba16i => (4, Sint(2)),
            Spirv::Rg16i => (2, Sint(2)),
            Spirv::R16i => (1, Sint(2)),
            Spirv::Rgba8i => (4, Sint(1)),
            Spirv::Rg8i => (2, Sint(1)),
            Spirv::R8i => (1, Sint(1)),
            Spirv::Rgba32ui => (4, Uint(4)),
            Spirv::Rg32ui => (2, Uint(4)),
            Spirv::R32ui => (1, Uint(4)),
            Spirv::Rgba16ui => (4, Uint(2)),
            Spirv::Rg16ui => (2, Uint(2)),
            Spirv::R16ui => (1, Uint(2)),
            Spirv::Rgba8ui => (4, Uint(1)),
            Spirv::Rg8ui => (2, Uint(1)),
            Spirv::R8ui => (1, Uint(1)),
        };
        Some(Self { channels, channel })
    }

    /// Vulkan's name without its prefix, such as `R8G8B8A8_UNORM`.
    pub fn name(self) -> String {
        let suffix = match self.channel {
            Channel::Unorm(_) => "UNORM",
            Channel::Snorm(_) => "SNORM",
            Channel::Uint(_) => "UINT",
            Channel::Sint(_) => "SINT",
            Channel::Float(_) => "SFLOAT",
            Channel::Depth => return "D16_UNORM".into(),
            Channel::PackedUnorm => return "A2B10G10R10_UNORM_PACK32".into(),
            Channel::PackedUint => return "A2B10G10R10_UINT_PACK32".into(),
            Channel::PackedFloat => return "B10G11R11_UFLOAT_PACK32".into(),
        };
        let bits = 8 * self.channel.size();
        let channels: String = "RGBA".chars().take(self.channels).map(|letter| format!("{letter}{bits}")).collect();
        format!("{channels}_{suffix}")
    }

    pub fn texel_size(self) -> usize {
        self.channels * self.channel.size()
    }
}

impl Channel {
    pub fn size(self) -> usize {
        match self {
            Self::Unorm(size) | Self::Snorm(size) | Self::Uint(size) | Self::Sint(size) | Self::Float(size) => size,
            Self::Depth => 2,
            Self::PackedUnorm | Self::PackedUint | Self::PackedFloat => 4,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Uint(_) | Self::Sint(_) | Self::PackedUint)
    }

    /// Appends `value` as an integer, or else as a fraction of about `value` / 256.
    pub fn push(self, value: u8, bytes: &mut Vec<u8>) {
        let (size, fraction) = (self.size(), f32::from(value) / 256.0);
        match self {
            Self::Unorm(_) | Self::Snorm(_) | Self::Depth | Self::PackedUnorm => {
                bytes.extend(std::iter::repeat_n(value, size));
            }
            Self::Uint(_) | Self::Sint(_) | Self::PackedUint => bytes.extend(&u64::from(value).to_le_bytes()[..size]),
            Self::Float(_) => bytes.extend(&float_bits(fraction, size).to_le_bytes()[..size]),
            Self::PackedFloat => {
                // Each of these is a half with no sign and a shorter mantissa.
                let half = float_bits(fraction, 2) as u32;
                bytes.extend((half >> 4 | half >> 4 << 11 | half >> 5 << 22).to_le_bytes());
            }
        }
    }
}

/// The bits of `value` as a float of `size` bytes.
pub(super) fn float_bits(value: f32, size: usize) -> u64 {
    match size {
        8 => f64::from(value).to_bits(),
        2 => f16::from_f32(value).to_bits().into(),
        _ => value.to_bits().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_numbers_are_exact_in_every_width() {
        assert_eq!([0.0, 0.5, -1.0, 15.0].map(|value| float_bits(value, 2)), [0, 0x3800, 0xbc00, 0x4b80]);
        assert_eq!(float_bits(0.5, 4), 0x3f00_0000);
        assert_eq!(float_bits(0.5, 8), 0x3fe0_0000_0000_0000);
    }
}
