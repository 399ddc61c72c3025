//! What each variant of a campaign is made of, and with which seed.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::catalogue::Random;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// By its index.
    Input(usize),
    Generator,
}

pub(super) struct Schedule {
    seed: u64,
    /// One round. The seed orders it, so that short campaigns differ in their inputs.
    round: Vec<Source>,
}

impl Schedule {
    /// With both inputs and the generator, they take turns.
    pub(super) fn new(seed: u64, inputs: usize, generates: bool) -> Self {
        let mut order: Vec<Source> = (0..inputs).map(Source::Input).collect();
        Random::new(seed).shuffle(&mut order);
        let round = match (generates, inputs) {
            (false, _) => order,
            (true, 0) => vec![Source::Generator],
            (true, _) => order.into_iter().flat_map(|input| [Source::Generator, input]).collect(),
        };
        Self { seed, round }
    }

    pub(super) fn round_length(&self) -> u64 {
        self.round.len() as u64
    }

    pub(super) fn source(&self, variant: u64) -> Source {
        self.round[(variant % self.round_length()) as usize]
    }

    /// Hashed, so that neighbouring campaigns share no variant. It has 48 bits, which any reader of JSON keeps whole.
    pub(super) fn seed(&self, variant: u64) -> u64 {
        xxh3_64_with_seed(&variant.to_le_bytes(), self.seed) >> 16
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_seeds_share_no_variant_and_start_with_other_inputs() {
        let [one, two] = [1, 2].map(|seed| Schedule::new(seed, 711, false));
        assert!((0..1000).all(|a| (0..1000).all(|b| one.seed(a) != two.seed(b))));
        assert!((0..10).filter(|a| (0..10).any(|b| one.source(*a) == two.source(b))).count() < 3);
        assert!((0..711).all(|input| (0..711).any(|variant| one.source(variant) == Source::Input(input))));
    }

    #[test]
    fn inputs_and_the_generator_take_turns() {
        let schedule = Schedule::new(1, 3, true);
        assert_eq!((0..60).filter(|variant| schedule.source(*variant) == Source::Generator).count(), 30);
    }
}
