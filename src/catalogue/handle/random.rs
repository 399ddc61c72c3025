//! Seeded draws that are the same on every platform.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// A ChaCha generator. The ways in which its words become choices are fixed here, not left to a library.
pub(crate) struct Random(RefCell<ChaCha8Rng>);

impl Random {
    pub(crate) fn new(seed: u64) -> Random {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        Random(RefCell::new(ChaCha8Rng::from_seed(key)))
    }

    pub(crate) fn word(&self) -> u32 {
        self.0.borrow_mut().next_u32()
    }

    /// A number below `bound`, or 0 if that is 0.
    pub(crate) fn below(&self, bound: usize) -> usize {
        ((u128::from(self.word()) * bound as u128) >> 32) as usize
    }

    pub(crate) fn range(&self, range: RangeInclusive<u32>) -> u32 {
        let span = u64::from(range.end().saturating_sub(*range.start())) + 1;
        range.start() + ((u64::from(self.word()) * span) >> 32) as u32
    }

    pub(crate) fn percent(&self, chance: u32) -> bool {
        self.range(0..=99) < chance
    }

    pub(crate) fn coin(&self) -> bool {
        self.word() & 1 == 1
    }

    pub(crate) fn pick<T: Copy>(&self, items: &[T]) -> Option<T> {
        items.get(self.below(items.len())).copied()
    }

    /// One of `items`, which are all visited.
    pub(crate) fn pick_from<T>(&self, items: impl IntoIterator<Item = T>) -> Option<T> {
        items.into_iter().enumerate().filter(|&(seen, _)| self.below(seen + 1) == 0).last().map(|(_, item)| item)
    }

    /// The first of at most `tries` items that `wanted` accepts, going round from a random one.
    pub(crate) fn find<T: Copy>(&self, items: &[T], tries: usize, mut wanted: impl FnMut(T) -> bool) -> Option<T> {
        let start = self.below(items.len());
        let wrapped = |at: usize| items[if at < items.len() { at } else { at - items.len() }];
        (start..start + tries.min(items.len())).map(wrapped).find(|&item| wanted(item))
    }

    /// An index, with odds in proportion to its weight. `None` if all are 0.
    pub(crate) fn weighted(&self, weights: impl Iterator<Item = usize> + Clone) -> Option<usize> {
        let mut left = self.below(weights.clone().sum());
        weights.into_iter().position(|weight| left.checked_sub(weight).map(|rest| left = rest).is_none())
    }

    pub(crate) fn shuffle<T>(&self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seed_zero_draws_from_the_published_chacha8_keystream() {
        // The keystream of the zero key starts 3e 00 ef 2f 89 5f 40 d6 7f 5b b8 e8.
        let random = Random::new(0);
        assert_eq!(random.word(), 0x2fef_003e);
        assert_eq!(random.below(256), 0xd6);
        assert_eq!(random.range(16..=31), 16 + 0xe);
    }

    #[test]
    fn a_weight_of_zero_is_never_drawn() {
        let random = Random::new(1);
        assert!((0..50).all(|_| random.weighted([0, 3, 0].into_iter()) == Some(1)));
        assert_eq!(random.weighted([0, 0].into_iter()), None);
    }
}
