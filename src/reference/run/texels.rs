//! Converts between the numbers of a shader and the channels of a texel.

use crate::arithmetic::{Cause, Floats, Format as FloatFormat, Kind, Operation, Value, packing};
use crate::exec::format::{Channel, Format};
use crate::ir::Op;

/// How far a fixed-point texel may be from its value once it is a float. Vulkan states no bound.
const READ_ERROR: f64 = 1.0 / 16384.0;

/// What one channel is in memory. A packed texel counts as one.
pub(super) fn stored_kind(format: Format) -> Kind {
    let width = 8 * format.channel.size() as u32;
    match (format.channel, FloatFormat::of_width(width)) {
        (Channel::Float(_), Some(format)) => Kind::Float(format),
        _ => Kind::Int(width as u8),
    }
}

/// A float or an integer as another width of the same.
fn resize(value: Value, from: Kind, to: Kind, is_signed: bool) -> Value {
    let op = match (from, to) {
        _ if from == to => return value,
        (Kind::Float(_), Kind::Float(_)) => Op::FConvert,
        (Kind::Int(_), Kind::Int(_)) if is_signed => Op::SConvert,
        (Kind::Int(_), Kind::Int(_)) => Op::UConvert,
        _ => return Cause::Texel.into(),
    };
    Operation::new(op, from, to).and_then(|convert| convert.apply(&[value]).ok()).unwrap_or(Cause::Texel.into())
}

/// What a channel holds after `value` is written to it.
pub(super) fn encode(format: Format, value: Value, kind: Kind, is_signed: bool) -> Value {
    let stored = stored_kind(format);
    match (format.channel, kind) {
        (Channel::Unorm(_) | Channel::Depth, Kind::Float(from)) => {
            packing::normalise(value, from, stored.width(), false)
        }
        (Channel::Snorm(_), Kind::Float(from)) => packing::normalise(value, from, stored.width(), true),
        (Channel::Float(_), _) => resize(value, kind, stored, false),
        (Channel::Uint(_) | Channel::Sint(_), _) if kind == stored => value,
        (Channel::Uint(_) | Channel::Sint(_), Kind::Int(_)) => {
            let is_signed =
                if stored.width() < kind.width() { matches!(format.channel, Channel::Sint(_)) } else { is_signed };
            let (own, room) =
                (value.limits(kind.width(), is_signed), Value::from(Cause::Texel).limits(stored.width(), is_signed));
            let fits = own.0 >= room.0 && own.1 <= room.1;
            if fits { resize(value, kind, stored, is_signed) } else { Value::tainted(&[value], Cause::Texel) }
        }
        _ => Value::tainted(&[value], Cause::Texel).softened(),
    }
}

/// Component `index` of a texel, as a `kind`. `stored` gives each of the format's channels.
pub(super) fn decode(format: Format, index: usize, kind: Kind, stored: &[Value]) -> Value {
    let (single, width) = (Kind::Float(FloatFormat::Single), stored_kind(format).width());
    let field = |offsets: [u32; 5]| {
        let bits = offsets[index + 1] - offsets[index];
        let part = stored[0].bits().map(|word| Value::Bits(word >> offsets[index] & ((1 << bits) - 1)));
        (part.unwrap_or_else(|| Value::tainted(stored, Cause::Texel)), bits)
    };
    let fixed = |(value, width), is_signed| {
        resize(packing::denormalise(value, width, is_signed, READ_ERROR), single, kind, false)
    };
    let components = match format.channel {
        Channel::PackedFloat => 3,
        Channel::PackedUnorm | Channel::PackedUint => 4,
        _ => format.channels,
    };
    match (format.channel, kind) {
        (_, Kind::Float(format)) if index >= components => Floats::from(format).leaf(f64::from(index == 3)),
        _ if index >= components => (index == 3).into(),
        (Channel::Unorm(_) | Channel::Depth, _) => fixed((stored[index], width), false),
        (Channel::Snorm(_), _) => fixed((stored[index], width), true),
        (Channel::PackedUnorm, _) => fixed(field([0, 10, 20, 30, 32]), false),
        (Channel::PackedUint, _) => resize(field([0, 10, 20, 30, 32]).0, Kind::Int(32), kind, false),
        (Channel::PackedFloat, _) => {
            // Each is a half with no sign and a shorter mantissa.
            let (value, bits) = field([0, 11, 22, 32, 32]);
            resize(
                value.bits().map_or(value, |it| Value::Bits(it << (15 - bits))),
                Kind::Float(FloatFormat::Half),
                kind,
                false,
            )
        }
        (channel, _) => resize(stored[index], stored_kind(format), kind, matches!(channel, Channel::Sint(_))),
    }
}
