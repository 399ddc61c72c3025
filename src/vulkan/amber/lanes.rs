//! The types in which Amber reads and compares the contents of a buffer or an image.

use crate::exec::format::{Channel, Format};
use crate::exec::shape::{Number, Scalar};

pub(super) const WORDS: Scalar = Scalar { number: Number::Unsigned, size: 4 };

/// Amber takes a number for each channel: a float for a float, and otherwise the integer that is stored.
pub(super) fn of_format(format: Format) -> Result<Scalar, String> {
    let number = match format.channel {
        Channel::Unorm(_) | Channel::Uint(_) | Channel::Depth => Number::Unsigned,
        Channel::Snorm(_) | Channel::Sint(_) => Number::Signed,
        Channel::Float(4) => Number::Float,
        _ => return Err(format!("the contents of an image of format {}", format.name())),
    };
    Ok(Scalar { number, size: format.channel.size() })
}

/// Of an integer type.
pub(super) fn name(lane: Scalar) -> String {
    format!("{}int{}", if lane.number == Number::Unsigned { "u" } else { "" }, 8 * lane.size)
}

pub(super) fn bits(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte))
}

pub(super) fn spell(lane: Scalar, bits: u64) -> String {
    let unused = 64 - 8 * lane.size as u32;
    match lane.number {
        Number::Unsigned => (bits << unused >> unused).to_string(),
        Number::Signed => ((bits << unused).cast_signed() >> unused).to_string(),
        Number::Float => {
            // Amber knows a float by its point, and has no word for infinity.
            let value = f32::from_bits(bits as u32);
            if value.is_infinite() { format!("{:.1}e999", value.signum()) } else { format!("{value:.8e}") }
        }
    }
}
