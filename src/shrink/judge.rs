//! What the shrinker asks of its caller, and how it can end.

use super::candidate::Candidate;

/// Tells whether modules show the bug. A closure will do.
pub(crate) trait Test {
    fn shows_bug(&mut self, module: &[u8]) -> bool;

    /// How many modules [`Test::judge_all`] should be given at once. The result of shrinking does not depend on it.
    fn jobs(&self) -> usize {
        1
    }

    /// A verdict for each module.
    fn judge_all(&mut self, modules: &[&[u8]]) -> Vec<bool> {
        modules.iter().map(|module| self.shows_bug(module)).collect()
    }

    /// Hears of each candidate that is the best so far, starting with the full variant.
    fn improved(&mut self, _best: &Candidate) {}

    /// Once true, the latest verdicts are ignored and shrinking ends.
    fn stopped(&self) -> bool {
        false
    }
}

impl<F: FnMut(&[u8]) -> bool> Test for F {
    fn shows_bug(&mut self, module: &[u8]) -> bool {
        self(module)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// Without any one of the steps left, the bug does not show. If none is left, the input itself shows it.
    Minimal,
    LimitReached,
    /// By [`Test::stopped`].
    Stopped,
    /// The full variant does not show the bug.
    BugNotShown,
}
