//! The two searches that every stage uses: one that spends test calls, and one that spends only replays.

use super::candidate::Candidate;
use super::trials::{Stop, Trials};

/// Finds how much of something the bug needs, again and again.
#[derive(Default)]
pub(super) struct Bisector {
    /// How many times in a row the answer was "all of it". A bug that needs most things should cost a call for each.
    streak: u32,
}

impl Bisector {
    /// The least amount whose candidate shows the bug; that candidate becomes the best. The best so far has `all`.
    /// An amount with no candidate counts as not showing the bug.
    pub(super) fn least(
        &mut self,
        trials: &mut Trials,
        all: usize,
        candidate: impl Fn(usize) -> Option<Candidate>,
    ) -> Result<usize, Stop> {
        let mut first = Some(if self.streak >= 2 { all.saturating_sub(1) } else { 0 });
        let (mut low, mut high) = (0, all);
        while low < high {
            // The amounts to try for as long as the answer is no, each with the lower end of what is then open.
            let start = (low, first.take().unwrap_or(low.midpoint(high)));
            let next = |&(_, amount): &(usize, usize)| Some((amount + 1, (amount + 1).midpoint(high)));
            let path = std::iter::successors(Some(start), next).take_while(|&(low, _)| low < high);
            (low, high) = trials
                .first_showing(path.filter_map(|(low, amount)| Some(((low, amount), candidate(amount)?))))?
                .unwrap_or((high, high));
        }
        self.streak = if high == all { self.streak + 1 } else { 0 };
        Ok(high)
    }
}

/// Offers `accept` each of `changes` in order, in runs that grow while it accepts them and shrink when it does not.
/// Only a change that it refuses alone is passed over.
pub(super) fn greedily<T>(
    trials: &Trials,
    mut changes: &[T],
    mut accept: impl FnMut(&[T]) -> bool,
) -> Result<(), Stop> {
    let mut size = changes.len();
    while !changes.is_empty() {
        trials.carry_on()?;
        let (run, rest) = changes.split_at(size.min(changes.len()));
        if accept(run) {
            (changes, size) = (rest, 2 * run.len());
        } else if run.len() == 1 {
            (changes, size) = (rest, 1);
        } else {
            size = run.len() / 2;
        }
    }
    Ok(())
}
