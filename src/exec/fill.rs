//! The first contents of every resource.
//!
//! A value depends only on where it is and on the type that the shader gives it, never on what else the module holds.
//! So a variant, or an optimiser's output, sees what its input saw. Values are chosen to keep shaders well behaved:
//! integers in uniforms are small, because they are often counts and indices, and floats are small and exact.

use super::format::{Format, float_bits};
use super::job::{Bytes, Dimension, Image, TARGET_SIZE};
use super::shape::{Number, Scalar, Shape};

/// The least size of a uniform buffer and of a storage buffer, in bytes.
const UNIFORM_BYTES: usize = 256;
pub(super) const STORAGE_BYTES: usize = 4 * 4096;
pub(super) const TEXEL_BUFFER_TEXELS: u32 = 4096;
const CLEAR_COLOUR: [u8; 4] = [32, 64, 96, 128];

/// Tells one resource from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Address {
    pub set: u32,
    pub binding: u32,
    pub element: u32,
}

impl Address {
    pub const PUSH_CONSTANTS: Self = Self { set: u32::MAX, binding: 0, element: 0 };

    /// Zero for the first element of `binding` in set 0, where `testdata/shaders` has a resource of the kind.
    fn salt(self, binding: u32) -> u32 {
        let parts = [(self.set, 97), (self.binding.wrapping_sub(binding), 29), (self.element, 43)];
        parts.iter().fold(0, |salt, (part, factor)| salt.wrapping_add(part.wrapping_mul(*factor)))
    }
}

/// A multiple of 1/64 from 1/64 to 1, scattered so that matrices can be inverted and vectors normalised.
pub(super) fn fraction(salt: u32, index: u32) -> f32 {
    let mixed = (salt.wrapping_mul(0x85EB_CA6B) ^ index).wrapping_add(1).wrapping_mul(0x9E37_79B9);
    (((mixed ^ mixed >> 15).wrapping_mul(0x2C1B_3C6D) >> 26) + 1) as f32 / 64.0
}

fn put(bytes: &mut [u8], offset: usize, scalar: Scalar, bits: u64) {
    bytes[offset..][..scalar.size].copy_from_slice(&bits.to_le_bytes()[..scalar.size]);
}

fn size_of(shapes: &[&Shape], least: usize) -> usize {
    shapes.iter().map(|shape| shape.size()).fold(least, usize::max).next_multiple_of(4)
}

/// A uniform buffer, which each of `shapes` describes, or the push constants.
pub(super) fn uniforms(shapes: &[&Shape], address: Address) -> Vec<u8> {
    let salt = address.salt(0);
    let mut bytes = vec![0; size_of(shapes, if address == Address::PUSH_CONSTANTS { 0 } else { UNIFORM_BYTES })];
    for shape in shapes {
        shape.for_each_scalar(0, &mut |offset, scalar| {
            let word = (offset / 4) as u32;
            let bits = match (scalar.number, salt, word) {
                (_, 0, 48..64) => 0,
                (Number::Float, 0, 32..48) => float_bits((word % 16) as f32, scalar.size),
                (Number::Float, ..) => float_bits(fraction(salt, offset as u32), scalar.size),
                _ => u64::from(word % 16),
            };
            put(&mut bytes, offset, scalar, bits);
        });
    }
    bytes
}

/// Random words, except where the shader sees floats: those could be NaNs, whose bits a compiler need not keep.
pub(super) fn storage(shapes: &[&Shape], address: Address) -> Vec<u8> {
    let salt = address.salt(1);
    let mut state = 0x9E37_79B9_u32.wrapping_add(salt);
    let mut next = || {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        state.to_le_bytes()
    };
    let mut bytes: Vec<u8> = (0..size_of(shapes, STORAGE_BYTES) / 4).flat_map(|_| next()).collect();
    for shape in shapes.iter().filter(|shape| has_floats(shape)) {
        shape.for_each_scalar(0, &mut |offset, scalar| {
            if scalar.number == Number::Float {
                put(&mut bytes, offset, scalar, float_bits(fraction(salt, offset as u32), scalar.size));
            }
        });
    }
    bytes
}

fn has_floats(shape: &Shape) -> bool {
    match shape {
        Shape::Scalar(scalar) | Shape::Vector { scalar, .. } => scalar.number == Number::Float,
        Shape::Matrix { .. } => true,
        Shape::Array { element, .. } => has_floats(element),
        Shape::Struct(members) => members.iter().any(|member| has_floats(&member.shape)),
    }
}

fn push_texel(format: Format, [x, y, slice, level]: [u32; 4], salt: u32, bytes: &mut Vec<u8>) {
    for channel in 0..format.channels as u32 {
        let value = 37 * x + 101 * y + 11 * x * y + 59 * level + 71 * channel + 13 + 83 * slice;
        format.channel.push(value.wrapping_add(salt) as u8, bytes);
    }
}

pub(super) fn texel_buffer(format: Format, address: Address) -> Bytes {
    let mut bytes = Vec::new();
    for index in 0..TEXEL_BUFFER_TEXELS {
        push_texel(format, [index % 64, index / 64, 0, 0], address.salt(2), &mut bytes);
    }
    Bytes(bytes)
}

/// Gives `image` a pattern in which neighbouring texels, layers and levels all differ.
pub(super) fn patterned(mut image: Image, address: Address) -> Image {
    let salt = address.salt(2);
    for level in (0..image.levels).filter(|_| !image.multisampled) {
        let [width, height, depth] = image.extent_at(level);
        for slice in 0..depth * image.layers {
            for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
                push_texel(image.format, [x, y, slice, level], salt, &mut image.texels.0);
            }
        }
    }
    image
}

/// An attachment as it is before the draw.
pub(super) fn target(format: Format) -> Image {
    let mut texel = Vec::new();
    CLEAR_COLOUR[..format.channels].iter().for_each(|value| format.channel.push(*value, &mut texel));
    Image {
        format,
        dimension: Dimension::Two,
        arrayed: false,
        multisampled: false,
        extent: [TARGET_SIZE, TARGET_SIZE, 1],
        layers: 1,
        levels: 1,
        texels: Bytes(texel.repeat((TARGET_SIZE * TARGET_SIZE) as usize)),
    }
}

#[cfg(test)]
mod tests {
    use super::super::shape::Member;
    use super::*;

    fn at(binding: u32) -> Address {
        Address { set: 0, binding, element: 0 }
    }

    fn sixteen(number: Number, offset: usize) -> Member {
        let element = Box::new(Shape::Scalar(Scalar { number, size: 4 }));
        Member {
            shape: Shape::Array { element, count: 16, stride: 4, is_runtime: false },
            offset,
            slot: Default::default(),
        }
    }

    #[test]
    fn the_test_shaders_get_the_inputs_that_they_were_written_for() {
        let block =
            Shape::Struct(vec![sixteen(Number::Signed, 0), sixteen(Number::Unsigned, 64), sixteen(Number::Float, 128)]);
        let expected: Vec<u32> =
            (0..16).chain(0..16).chain((0..16).map(|n| (n as f32).to_bits())).chain([0; 16]).collect();
        assert_eq!(Bytes(uniforms(&[&block], at(0))).to_words(), expected);

        let words = Bytes(storage(&[&sixteen(Number::Unsigned, 0).shape], at(1))).to_words();
        assert_eq!((words.len(), words[0]), (4096, 0x510C_4619));

        let empty = Image { extent: [8, 8, 1], levels: 4, texels: Bytes::default(), ..target(Format::RGBA8) };
        let texels = patterned(empty, at(2)).texels.0;
        assert_eq!(texels.len(), 4 * (64 + 16 + 4 + 1));
        let (x, y, level, channel) = (3, 2, 1, 2);
        let expected = 37 * x + 101 * y + 11 * x * y + 59 * level + 71 * channel + 13;
        assert_eq!(texels[4 * (64 + 4 * y + x) + channel], expected as u8);
    }

    #[test]
    fn floats_elsewhere_are_small_and_never_zero() {
        let shape = sixteen(Number::Float, 0).shape;
        for bytes in [uniforms(&[&shape], at(0)), uniforms(&[&shape], at(5)), storage(&[&shape], at(1))] {
            assert!(
                Bytes(bytes).to_words()[..16].iter().all(|bits| (1.0 / 64.0..=1.0).contains(&f32::from_bits(*bits)))
            );
        }
    }
}
