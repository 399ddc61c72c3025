//! How much of a campaign's time may go to failures that are probably known.

use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub(super) enum Chore {
    /// Asking where a crash is, which takes as long as dozens of runs.
    Debugging,
    /// Reducing a failure that no quick test tells from a known bug.
    Doubt,
    /// The same, where no such failure has had its wrong word from that operation before.
    Novelty,
    /// Reducing one that a quick test puts down to a known bug, in case it is another that needs the same operations.
    SecondLook,
}

pub(super) struct Budget {
    started: Instant,
    threads: usize,
    spent: [Duration; 4],
}

impl Budget {
    pub(super) fn new(threads: usize) -> Self {
        Self { started: Instant::now(), threads, spent: Default::default() }
    }

    pub(super) fn spend(&mut self, chore: Chore, time: Duration) {
        self.spent[chore as usize] += time;
    }

    pub(super) fn allows(&self, chore: Chore) -> bool {
        let worked = self.started.elapsed().as_secs_f64() * self.threads as f64;
        self.spent[chore as usize].as_secs_f64() <= seconds_for(chore, worked)
    }
}

/// Once all threads together have `worked` that many seconds.
fn seconds_for(chore: Chore, worked: f64) -> f64 {
    match chore {
        Chore::Debugging => worked / 4.0 + 10.0,
        Chore::Doubt => worked / 4.0,
        Chore::Novelty => worked / 4.0 + 30.0,
        Chore::SecondLook => worked / 10.0 - 10.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shares_are_of_the_time_of_all_threads() {
        let started = Instant::now().checked_sub(Duration::from_secs(20)).unwrap();
        let [mut one, mut many] = [1, 16].map(|threads| Budget { started, ..Budget::new(threads) });
        [&mut one, &mut many].into_iter().for_each(|it| it.spend(Chore::Doubt, Duration::from_secs(60)));
        assert!(!one.allows(Chore::Doubt) && !one.allows(Chore::SecondLook));
        assert!(many.allows(Chore::Doubt) && many.allows(Chore::SecondLook));
    }
}
