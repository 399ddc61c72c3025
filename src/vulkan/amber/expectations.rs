//! Turns what the reference allows into `EXPECT` lines.
//!
//! Amber compares in the one type that a buffer was declared with. A range of floats is a range of their bits, so
//! integer types serve, but it may take several. A script runs its shader once for each.

use std::collections::BTreeMap;

use super::lanes::{self, WORDS};
use crate::arithmetic::Format;
use crate::arithmetic::integer::mask;
use crate::exec::shape::{Number, Scalar};
use crate::exec::{Allowed, Output};

/// A longer output is checked only where the reference wrote.
pub(super) const MAX_CHECKED_BYTES: usize = 64 << 10;
const LANES_PER_LINE: usize = 16;

/// The bits of the least and the greatest value, by offset.
pub(super) type Bounds = BTreeMap<usize, [u64; 2]>;

/// The bounds on a buffer, for each type that they need. The first is [`WORDS`].
pub(super) fn of_buffer(output: &Output) -> Vec<(Scalar, Bounds)> {
    let mut views = vec![(WORDS, Bounds::new())];
    let mut add = |number, size, offset, bounds| {
        let lane = Scalar { number, size };
        let index = views.iter().position(|(known, _)| *known == lane).unwrap_or_else(|| {
            views.push((lane, Bounds::new()));
            views.len() - 1
        });
        views[index].1.insert(offset, bounds);
    };
    let mut exact = |offset: usize, size| {
        if output.loose_at(offset, size).is_empty() {
            add(Number::Unsigned, size, offset, [lanes::bits(&output.contents[offset..][..size]); 2]);
        }
    };
    for offset in checked_words(output) {
        match output.loose_at(offset, 4) {
            [] => exact(offset, 4),
            _ => (offset..offset + 4).for_each(|offset| exact(offset, 1)),
        }
    }
    for loose in &output.loose {
        // Of 64 bits, the upper word is compared.
        let (size, skipped) = (loose.size.min(4), loose.size.saturating_sub(4));
        for (number, bounds) in as_integers(loose.allowed, loose.size) {
            add(number, size, loose.offset + skipped, bounds.map(|bits| bits >> (8 * skipped)));
        }
    }
    views
}

/// The bounds on the channels of an image or a texel buffer, whose type is fixed.
pub(super) fn of_texels(output: &Output, lane: Scalar) -> Bounds {
    let bounds = |offset| match output.allowed(offset, lane.size) {
        Allowed::Floats { low, high, .. } => Some([low, high].map(|it| (it as f32).to_bits().into())),
        Allowed::Bits { low, extent: 0 } if lane.number == Number::Float => {
            (!f32::from_bits(low as u32).is_nan()).then_some([low; 2])
        }
        Allowed::Bits { low, extent } => unwrapped(lane, low, extent),
        Allowed::Open | Allowed::Undefined => None,
    };
    let offsets = checked_words(output).into_iter().flat_map(|word| word..word + 4).filter(|it| it % lane.size == 0);
    offsets.filter_map(|offset| Some((offset, bounds(offset)?))).collect()
}

fn checked_words(output: &Output) -> Vec<usize> {
    match output.contents.len() {
        size @ ..=MAX_CHECKED_BYTES => (0..size / 4).map(|word| 4 * word).collect(),
        _ => output.writers.words().map(|word| 4 * word).collect(),
    }
}

/// `None` if the range wraps round in the order of `lane`.
fn unwrapped(lane: Scalar, low: u64, extent: u64) -> Option<[u64; 2]> {
    let all = mask(8 * lane.size as u32);
    let rank = if lane.number == Number::Signed { low ^ (all / 2 + 1) } else { low } & all;
    (lane.number != Number::Float && extent <= all - rank).then(|| [low, low.wrapping_add(extent) & all])
}

/// Ranges of integers that together say what is `allowed`.
fn as_integers(allowed: Allowed, size: usize) -> Vec<(Number, [u64; 2])> {
    match allowed {
        Allowed::Bits { low, extent } => {
            let orders = [Number::Unsigned, Number::Signed].into_iter();
            orders
                .filter_map(|number| Some((number, unwrapped(Scalar { number, size }, low, extent)?)))
                .take(1)
                .collect()
        }
        Allowed::Floats { low, high, format } => {
            let bits = |value: f64| match format {
                Format::Half => half::f16::from_f64(value).to_bits().into(),
                Format::Double => value.to_bits(),
                _ => (value as f32).to_bits().into(),
            };
            match (low > 0.0, high < 0.0) {
                (true, _) => vec![(Number::Unsigned, [bits(low), bits(high)])],
                (_, true) => vec![(Number::Unsigned, [bits(high), bits(low)])],
                // As unsigned integers the negative floats come last, and as signed ones the positive floats.
                _ => vec![(Number::Unsigned, [0, bits(-low.abs())]), (Number::Signed, [bits(-0.0), bits(high.abs())])],
            }
        }
        Allowed::Open | Allowed::Undefined => Vec::new(),
    }
}

/// A comparison must start at a texel, which has `lanes_per_texel`. A lane in it that has no bounds gets the widest.
pub(super) fn lines(name: &str, lane: Scalar, lanes_per_texel: usize, bounds: &Bounds) -> Vec<String> {
    let all = mask(8 * lane.size as u32);
    let widest = match lane.number {
        Number::Unsigned => [0, all],
        Number::Signed => [all / 2 + 1, all / 2],
        Number::Float => [f32::NEG_INFINITY, f32::INFINITY].map(|it| it.to_bits().into()),
    };
    let (mut lines, mut next) = (Vec::new(), 0);
    while let Some((&first, _)) = bounds.range(next..).next() {
        let texel = lane.size * lanes_per_texel;
        let start = first - first % texel;
        let texels = (start..).step_by(texel).take(LANES_PER_LINE / lanes_per_texel);
        next = start + texel * texels.take_while(|at| bounds.range(*at..at + texel).next().is_some()).count();
        let row: Vec<_> = (start..next).step_by(lane.size).map(|at| *bounds.get(&at).unwrap_or(&widest)).collect();
        // Amber's EQ has a tolerance for floats.
        let is_exact = lane.number != Number::Float && row.iter().all(|[low, high]| low == high);
        for (side, comparison) in if is_exact { &["EQ"][..] } else { &["GE", "LE"] }.iter().enumerate() {
            let values: Vec<_> = row.iter().map(|it| lanes::spell(lane, it[side])).collect();
            lines.push(format!("EXPECT {name} IDX {start} {comparison} {}", values.join(" ")));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_of_floats_admits_the_same_values_as_integers() {
        let samples = [-3.0, -2.0, -1.0, -0.0, 0.0, 1.0, 2.0, 3.0, f32::NAN, -f32::NAN];
        for (low, high) in [(1.0, 2.0), (-2.0, -1.0), (-1.0, 2.0), (0.0, 0.0), (0.0, 1.0), (-2.0, 0.0)] {
            let ranges = as_integers(Allowed::Floats { low, high, format: Format::Single }, 4);
            for value in samples {
                let admits = ranges.iter().all(|(number, bounds)| {
                    let rank = |bits: u64| if *number == Number::Signed { bits ^ 1 << 31 } else { bits };
                    (rank(bounds[0])..=rank(bounds[1])).contains(&rank(value.to_bits().into()))
                });
                assert_eq!(admits, (low..=high).contains(&value.into()), "{value} in {low} to {high}");
            }
        }
    }

    #[test]
    fn a_channel_that_was_never_written_is_not_compared() {
        let bounds = [(4, [9, 9]), (5, [7, 8]), (12, [1, 1]), (13, [2, 2]), (14, [3, 3]), (15, [4, 4])].into();
        assert_eq!(
            lines("c", Scalar { size: 1, ..WORDS }, 4, &bounds),
            ["EXPECT c IDX 4 GE 9 7 0 0", "EXPECT c IDX 4 LE 9 8 255 255", "EXPECT c IDX 12 EQ 1 2 3 4"]
        );
    }
}
