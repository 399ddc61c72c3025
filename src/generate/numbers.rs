//! Numbers at the boundaries, for constants and inputs alike.

use super::cells::{Lanes, ROWS};
use super::types::{Basic, Class};
use crate::arithmetic::{Format, Kind, integer};
use crate::catalogue::Random;

/// The first rows of integers hold only corners, so that any two inputs meet in most pairs of them.
const CORNER_ROWS: usize = 40;
const STOCK: usize = 170;

/// What an operand must be for its operation to need no guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Domain {
    /// For floats: small multiples of a quarter, whose sums and products stay exact.
    Any,
    NotZero,
    NotNegative,
    Positive,
    Below(u32),
    /// Of at most that magnitude.
    Small {
        limit: u8,
        is_signed: bool,
    },
    /// An integer that a float of that width holds exactly.
    Countable {
        width: u8,
        is_signed: bool,
    },
    /// The bits of one or several floats of that width, none of them zero.
    FloatBits(u8),
    /// Floats that lie at no tie, and that no multiple of a quarter divides.
    OddEighths,
    /// Floats of any size, for operations that do not round.
    Wide,
    /// A float whose whole part fits that integer.
    Fits {
        width: u8,
        is_signed: bool,
    },
}

impl Domain {
    pub fn contains(self, ty: Basic, bits: u64) -> bool {
        let whole = |is_signed| if is_signed { integer::signed(bits, ty.bits()).unsigned_abs() } else { bits };
        if ty.is_float() {
            let number = ty.format().decode(bits);
            let is_tame = number.abs() <= 64.0 && f64::from((number * 8.0) as i32) == number * 8.0;
            return match self {
                Domain::Wide => true,
                Domain::Fits { width, is_signed } => {
                    let end = (1_u128 << (width - u8::from(is_signed))) as f64;
                    number < end && if is_signed { number >= -end } else { number > -1.0 }
                }
                Domain::NotZero => is_tame && number != 0.0,
                Domain::Positive => is_tame && number > 0.0,
                Domain::Small { limit, .. } => is_tame && number.abs() <= limit.into(),
                Domain::OddEighths => is_tame && (number * 8.0) as i32 % 2 != 0,
                _ => is_tame,
            };
        }
        match self {
            Domain::NotZero => bits != 0,
            Domain::NotNegative => bits < ty.sign_bit(),
            Domain::Positive => (1..ty.sign_bit()).contains(&bits),
            Domain::Below(bound) => bits < bound.into(),
            Domain::Small { limit, is_signed } => whole(is_signed) <= limit.into(),
            Domain::Countable { width, is_signed } => countable(whole(is_signed), width) == whole(is_signed),
            Domain::FloatBits(_) => false,
            Domain::Any | Domain::OddEighths | Domain::Wide | Domain::Fits { .. } => true,
        }
    }
}

/// How a constant follows from an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    /// What that leaves of the width.
    Rest,
    /// A run of ones that starts or ends at that bit.
    Mask,
    Inverse,
    Multiple,
}

impl Relation {
    /// What the earlier constant should be, for one in `domain` to follow.
    pub fn domain(self, width: u32, domain: Domain) -> Domain {
        match (self, domain) {
            (Relation::Rest, Domain::Below(_)) => domain,
            (Relation::Rest | Relation::Mask, _) => Domain::Below(width),
            (Relation::Inverse | Relation::Multiple, _) => Domain::Any,
        }
    }
}

/// The highest bits of a magnitude, as many as a float of that width holds.
fn countable(magnitude: u64, width: u8) -> u64 {
    let format = Basic::FLOAT.with_width(width).format();
    let magnitude = if format == Format::Half { magnitude.min(0x8000) } else { magnitude };
    let excess = (64 - magnitude.leading_zeros()).saturating_sub(format.precision() as u32);
    magnitude >> excess << excess
}

pub(super) struct Numbers<'r> {
    random: &'r Random,
    /// Numbers that this program's constants and inputs have in common.
    palette: [u64; 4],
    /// The numbers of earlier inputs. Once there are enough, new inputs take theirs from these, which is quicker.
    stocks: Vec<((Kind, Domain), Vec<u64>)>,
}

impl<'r> Numbers<'r> {
    pub fn new(random: &'r Random) -> Self {
        Self {
            random,
            stocks: Vec::new(),
            palette: std::array::from_fn(|index| random_bits(random) >> [0, 16, 52, 57][index]),
        }
    }

    pub fn draw(&self, ty: Basic, domain: Domain) -> u64 {
        match ty.class {
            Class::Bool => self.random.coin().into(),
            Class::Float => self.float(ty, domain),
            _ => self.fitted(ty, domain, self.integer(ty)),
        }
    }

    /// An input's value in each row.
    pub fn lanes(&mut self, ty: Basic, domain: Domain) -> Lanes {
        let key = (ty.kind(), domain);
        let index = self.stocks.iter().position(|stock| stock.0 == key).unwrap_or_else(|| {
            self.stocks.push((key, Vec::new()));
            self.stocks.len() - 1
        });
        let corners = if ty.is_integer() { CORNER_ROWS } else { 0 };
        let mut lanes = [0; ROWS];
        let (first, rest) = lanes.split_at_mut(corners);
        first.fill_with(|| self.corner(ty, domain));
        let stock = &self.stocks[index].1;
        if stock.len() < STOCK {
            rest.fill_with(|| self.draw(ty, domain));
            self.stocks[index].1.extend_from_slice(rest);
        } else {
            for four in rest.chunks_mut(4) {
                let choices = self.random.word().to_le_bytes();
                four.iter_mut()
                    .zip(choices)
                    .for_each(|(lane, choice)| *lane = stock[usize::from(choice) * stock.len() / 256]);
            }
        }
        lanes
    }

    /// One of the few numbers at which most rules have an exception.
    pub fn corner(&self, ty: Basic, domain: Domain) -> u64 {
        if ty.is_float() {
            let bits = ty.format().encode([0.0, 1.0, 1.0, -1.0, 0.5, 2.0][self.random.below(6)]);
            return if domain.contains(ty, bits) { bits } else { self.draw(ty, domain) };
        } else if !ty.is_integer() {
            return self.draw(ty, domain);
        }
        let corners = [0, 1, ty.mask(), ty.sign_bit(), ty.sign_bit() - 1, 2];
        self.fitted(ty, domain, corners[self.random.below(corners.len())])
    }

    /// A number that a rule about two constants might expect beside `other`.
    pub fn related(&self, ty: Basic, domain: Domain, other: i64) -> u64 {
        let bits = other.cast_unsigned();
        let number = match self.random.below(24) {
            0..9 => bits,
            9 | 10 => bits.wrapping_neg(),
            11 => bits.wrapping_add(1),
            12 => bits.wrapping_sub(1),
            13 => (other / 2).cast_unsigned(),
            14 => bits.trailing_zeros().into(),
            15 | 16 => return self.in_relation(ty, domain, Relation::Inverse, bits),
            17 | 18 => return self.in_relation(ty, domain, Relation::Rest, bits),
            19 | 20 => return self.in_relation(ty, domain, Relation::Multiple, bits),
            _ => return self.in_relation(ty, domain, Relation::Mask, bits),
        };
        self.fitted(ty, domain, number & ty.mask())
    }

    pub fn in_relation(&self, ty: Basic, domain: Domain, relation: Relation, other: u64) -> u64 {
        let (width, random) = (u64::from(ty.width), self.random);
        let number = match (relation, domain) {
            _ if !ty.is_integer() => return self.draw(ty, domain),
            (Relation::Rest, _) => width.wrapping_sub(other),
            (Relation::Inverse, _) => !other,
            (Relation::Multiple, _) => other.wrapping_mul(random.range(1..=4).into()),
            (Relation::Mask, Domain::Below(bound)) => u64::from(bound.next_power_of_two() - 1) >> random.below(3),
            (Relation::Mask, _) => {
                let bit = if random.percent(70) { other % width } else { random.range(1..=ty.bits() - 1).into() };
                let low = (1 << bit) - 1;
                [low, low, low, ty.mask() >> bit, ty.mask() >> bit, !low, low + 1, low + 1][random.below(8)]
            }
        };
        let number = number & ty.mask();
        if domain.contains(ty, number) { number } else { self.fitted(ty, domain, number) }
    }

    /// `bits` or a neighbour, if that is in the domain.
    pub fn near(&self, ty: Basic, domain: Domain, bits: u64) -> u64 {
        let near = match self.random.below(8) {
            _ if ty.class == Class::Bool => bits,
            0 if ty.is_float() => bits ^ ty.sign_bit(),
            _ if ty.is_float() => bits,
            0 => bits.wrapping_neg(),
            1 => bits.wrapping_add(1),
            2 => bits.wrapping_sub(1),
            _ => bits,
        } & ty.mask();
        if domain.contains(ty, near) { near } else { self.draw(ty, domain) }
    }

    fn integer(&self, ty: Basic) -> u64 {
        const ROUND: [u64; 16] = [
            0xff,
            0xffff,
            0x80,
            0x7f,
            0x100,
            0x8000,
            0xff00,
            0x00ff_ffff,
            0xffff_ffff,
            31,
            32,
            24,
            10,
            100,
            0x5555_5555_5555_5555,
            0x00ff_00ff_00ff_00ff,
        ];
        // One word serves all the choices, since inputs take most of the generator's draws.
        let word = self.random.word();
        let (kind, choice) = (((word & 0xffff) * 100) >> 16, u64::from(word >> 16));
        let power = 1_u64 << if choice & 0x100 == 0 { 1 + choice % 5 } else { choice % u64::from(ty.width) };
        let number = match kind {
            0..7 => 0,
            7..14 => 1,
            14..21 => u64::MAX,
            21..26 => 2,
            26..32 => ty.sign_bit(),
            32..37 => ty.sign_bit() - 1,
            37..39 => ty.sign_bit() + 1,
            39..51 => 3 + choice % 7,
            51..57 => (2 + choice % 7).wrapping_neg(),
            57..69 => power,
            69..76 => power - 1,
            76..78 => power + 1,
            78..83 => power.wrapping_neg(),
            83..90 => ROUND[choice as usize % ROUND.len()],
            90..95 => (self.palette[choice as usize % 4]).wrapping_add([0, 0, 1, u64::MAX][choice as usize / 4 % 4]),
            95..97 => choice % 70,
            _ => random_bits(self.random),
        };
        number & ty.mask()
    }

    /// `bits` if it is in the domain, and else something like it.
    #[inline]
    fn fitted(&self, ty: Basic, domain: Domain, bits: u64) -> u64 {
        if domain == Domain::Any { bits } else { self.narrowed(ty, domain, bits) }
    }

    fn narrowed(&self, ty: Basic, domain: Domain, bits: u64) -> u64 {
        let random = self.random;
        let fitted = match domain {
            Domain::Below(bound) if bits >= bound.into() || bound > 4 && bits < 3 && random.coin() => {
                let eighth = (random.range(1..=7) * 8).min(bound / 2);
                [bound - 1, eighth, bound.saturating_sub(random.range(1..=8)), random.range(0..=bound - 1)]
                    [random.below(6).min(3)]
                .into()
            }
            _ if domain.contains(ty, bits) => bits,
            Domain::NotZero => random.range(1..=8).into(),
            Domain::NotNegative => !bits,
            Domain::Positive => (!bits & (ty.sign_bit() - 1)).max(1) >> if bits == 0 { ty.width - 4 } else { 0 },
            Domain::Small { limit, is_signed } => {
                let magnitude = u64::from(random.range(0..=limit.into()));
                if is_signed && random.coin() { magnitude.wrapping_neg() } else { magnitude }
            }
            Domain::Countable { width, is_signed: true } if bits >= ty.sign_bit() => {
                countable(bits.wrapping_neg() & ty.mask(), width).wrapping_neg()
            }
            Domain::Countable { width, .. } => countable(bits, width),
            Domain::FloatBits(width) => {
                let float = Basic::FLOAT.with_width(width);
                (0..ty.width / width).fold(0, |all, index| all | self.float(float, Domain::NotZero) << (index * width))
            }
            _ => bits,
        };
        fitted & ty.mask()
    }

    fn float(&self, ty: Basic, domain: Domain) -> u64 {
        const COMMON: [f64; 12] = [0.0, 0.0, 1.0, 1.0, 1.0, 0.5, 0.5, 2.0, 2.0, 1.5, 2.5, 4.0];
        let (format, word) = (ty.format(), self.random.word());
        let choice = word >> 8;
        let magnitude = match word & 3 {
            _ if domain == Domain::OddEighths => f64::from(choice % 32 * 2 + 1) / 8.0,
            0 | 1 if matches!(domain, Domain::Wide | Domain::Fits { .. }) => self.wide(format),
            0 | 2 => COMMON[choice as usize % COMMON.len()],
            _ if format == Format::Half => f64::from(choice % 9) / 2.0,
            _ => f64::from(choice % 33) / 4.0,
        };
        let is_negative = word >> 2 & 7 < 3 && magnitude != 0.0;
        let signs = [if is_negative { -magnitude } else { magnitude }, magnitude];
        let mut candidates = signs.into_iter().map(|number| format.encode(number));
        candidates.find(|&bits| domain.contains(ty, bits)).unwrap_or_else(|| format.encode(0.75))
    }

    /// A power of two where some integer or float type ends, or a float beside it.
    fn wide(&self, format: Format) -> f64 {
        let precision = format.precision();
        let exponents: &[i32] = match format {
            Format::Half => &[-8, -1, -1, 0, 7, 8, 9, 10, 11, 14],
            _ => &[-20, -1, -1, 0, 7, 8, 15, 16, 24, 31, 31, 32, 63, precision - 2, precision - 1, precision],
        };
        let power = format.encode(libm::scalbn(1.0, exponents[self.random.below(exponents.len())]));
        format.decode(power + [1, 1, 0, 2, 4][self.random.below(5)] - 1)
    }
}

fn random_bits(random: &Random) -> u64 {
    u64::from(random.word()) << 32 | u64::from(random.word())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drawn_number_is_in_its_domain() {
        let random = Random::new(0);
        let numbers = Numbers::new(&random);
        let mut domains = vec![
            Domain::NotZero,
            Domain::NotNegative,
            Domain::Positive,
            Domain::Below(1),
            Domain::Below(33),
            Domain::OddEighths,
        ];
        for is_signed in [false, true] {
            domains.push(Domain::Small { limit: 4, is_signed });
            domains.extend([16, 32, 64].map(|width| Domain::Countable { width, is_signed }));
            domains.extend([8, 32, 64].map(|width| Domain::Fits { width, is_signed }));
        }
        let integers = [8, 16, 32, 64].map(|width| Basic::INT.with_width(width));
        for ty in integers.into_iter().chain([16, 32, 64].map(|width| Basic::FLOAT.with_width(width))) {
            for &domain in &domains {
                for bits in (0..300).map(|_| numbers.draw(ty, domain)) {
                    assert!(bits <= ty.mask() && domain.contains(ty, bits), "{bits:#x} as {ty:?} in {domain:?}");
                }
            }
        }
    }
}
