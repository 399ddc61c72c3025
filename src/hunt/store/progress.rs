//! Which variants a campaign has finished, and which are this shard's.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    pub(crate) const WHOLE: Self = Self { index: 0, count: 1 };

    /// Each round over the inputs shifts by one, so every shard meets every input, whatever their number.
    pub(crate) fn owns(self, variant: u64, inputs: u64) -> bool {
        (variant / inputs + variant % inputs) % u64::from(self.count) == u64::from(self.index)
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.count != other.count || self.index == other.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    /// N/N is 0/N, so shards may be counted from either 0 or 1.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Option<(u32, u32)> =
            text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match numbers {
            Some((index, count @ 1..=1_000_000)) if index <= count => Ok(Self { index: index % count, count }),
            _ => Err("expected I/N, with I from 1 to N (or from 0 to N-1)"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", if self.index == 0 { self.count } else { self.index }, self.count)
    }
}

/// Threads finish out of order, so this holds the next variant to hand out and the few below it that are unfinished.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    next: u64,
    unfinished: BTreeSet<u64>,
    /// The unfinished ones that a thread of this process has.
    #[serde(skip)]
    taken: BTreeSet<u64>,
}

impl Progress {
    /// The lowest variant below `end` that is `owned`, unfinished and not taken.
    pub(crate) fn take(&mut self, end: u64, owned: impl Fn(u64) -> bool) -> Option<u64> {
        let left_over = self.unfinished.difference(&self.taken).next().copied();
        let variant = left_over.or_else(|| (self.next..end).find(|variant| owned(*variant))).filter(|it| *it < end)?;
        self.next = self.next.max(variant + 1);
        self.unfinished.insert(variant);
        self.taken.insert(variant);
        Some(variant)
    }

    pub(crate) fn finish(&mut self, variant: u64) {
        self.unfinished.remove(&variant);
        self.taken.remove(&variant);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_divide_the_variants_and_each_meets_every_input() {
        for first in [0, 1] {
            let shards: Vec<Shard> = (first..first + 3).map(|index| format!("{index}/3").parse().unwrap()).collect();
            assert!((0..60).all(|variant| shards.iter().filter(|shard| shard.owns(variant, 6)).count() == 1));
            let inputs: BTreeSet<u64> =
                (0..18).filter(|variant| shards[0].owns(*variant, 6)).map(|it| it % 6).collect();
            assert_eq!(inputs.len(), 6);
        }
        assert!(["4/3", "1/0", "1", "-1/2"].iter().all(|text| text.parse::<Shard>().is_err()));
    }

    #[test]
    fn a_resumed_campaign_takes_up_exactly_what_was_unfinished() {
        let mut progress = Progress::default();
        let taken: Vec<_> = (0..3).map_while(|_| progress.take(9, |variant| variant % 2 == 0)).collect();
        assert_eq!(taken, [0, 2, 4]);
        progress.finish(2);
        let mut resumed: Progress = serde_json::from_str(&serde_json::to_string(&progress).unwrap()).unwrap();
        let rest: Vec<_> = std::iter::from_fn(|| resumed.take(9, |variant| variant % 2 == 0)).collect();
        assert_eq!(rest, [0, 4, 6, 8]);
    }
}
