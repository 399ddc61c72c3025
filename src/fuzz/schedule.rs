//! Which passes a seed uses, and in what order.

use std::cell::OnceCell;
use std::collections::VecDeque;

use super::{Options, Strategy};
use crate::catalogue::{Pass, Random};

/// A pass is drawn half as often for each of its last turns that failed, up to this many.
const MAX_BACKOFF: u32 = 4;
/// The run ends when this many turns for each pass have failed in a row.
const IDLE_TURNS_PER_PASS: usize = 8;
const MAX_RECOMMENDED: usize = 16;
/// Each seed draws from these how many times longer than usual its turns are. Long turns pile one kind of
/// change on itself, and run faster.
const STRETCHES: [u32; 4] = [2, 3, 4, 6];
/// A run needs this many steps for each unit of stretch, or it would have few kinds.
const STEPS_PER_STRETCH: u32 = 250;

struct Entry {
    pass: &'static Pass,
    /// This seed's odds for it.
    weight: usize,
    backoff: u32,
    /// The entry of each pass that it recommends, once that has been needed.
    then: OnceCell<Vec<Option<usize>>>,
}

/// A pass, and how many of its attempts may succeed before the next is chosen.
pub(super) struct Turn {
    pub pass: &'static Pass,
    pub quota: u32,
    entry: usize,
}

pub(super) struct Schedule {
    entries: Vec<Entry>,
    strategy: Strategy,
    stretch: u32,
    recommended: VecDeque<usize>,
    /// How many turns of the current round still follow recommendations.
    round_left: usize,
    idle_turns: usize,
}

impl Schedule {
    /// Draws a seed's own subset of the passes that the options allow, and its own odds for each.
    pub(super) fn draw(options: &Options, steps: u32, random: &Random) -> Schedule {
        let is_named = |names: &[String], pass: &Pass| names.iter().any(|name| name == pass.name);
        let share = if options.enable_all_passes || !options.passes.is_empty() { 100 } else { random.range(40..=90) };
        let entries = options
            .possible_passes()
            .filter(|pass| options.passes.is_empty() || is_named(&options.passes, pass))
            .filter(|pass| !is_named(&options.skip_passes, pass))
            .map(|pass| {
                let is_enabled = random.percent(if pass.is_staple { share.max(85) } else { share });
                let weight = if is_enabled { pass.weight << MAX_BACKOFF << random.range(0..=2) } else { 0 };
                Entry { pass, weight: weight as usize, backoff: 0, then: OnceCell::new() }
            });
        let strategy = options.strategy.unwrap_or_default();
        let stretch = STRETCHES[random.below(STRETCHES.len())].min(steps / STEPS_PER_STRETCH).max(1);
        Schedule {
            entries: entries.collect(),
            strategy,
            stretch,
            recommended: VecDeque::new(),
            round_left: 0,
            idle_turns: 0,
        }
    }

    /// `None` when no pass finds anything more to do.
    pub(super) fn next(&mut self, random: &Random) -> Option<Turn> {
        let is_stuck = self.idle_turns >= IDLE_TURNS_PER_PASS * (self.entries.len() + 4);
        if (is_stuck || self.entries.iter().all(|entry| entry.weight == 0)) && !self.enable_the_rest() {
            return None;
        }
        let follows = match self.strategy {
            Strategy::Simple => false,
            Strategy::Random => random.coin(),
            Strategy::Looped if self.round_left == 0 => {
                self.round_left = self.recommended.len().min(random.below(4));
                false
            }
            Strategy::Looped => {
                self.round_left -= 1;
                true
            }
        };
        let recommended = follows.then(|| self.recommended.pop_front()).flatten();
        let entry =
            recommended.or_else(|| random.weighted(self.entries.iter().map(|entry| entry.weight >> entry.backoff)))?;
        let pass = self.entries[entry].pass;
        Some(Turn { pass, quota: random.range(1..=pass.burst * self.stretch), entry })
    }

    /// Falls back on the passes that the seed left out, and says whether there were any.
    fn enable_the_rest(&mut self) -> bool {
        self.idle_turns = 0;
        let disabled = self.entries.iter_mut().filter(|entry| entry.weight == 0);
        disabled.map(|entry| entry.weight = (entry.pass.weight << MAX_BACKOFF) as usize).count() > 0
    }

    pub(super) fn report(&mut self, turn: &Turn, succeeded: bool, random: &Random) {
        let entry = &mut self.entries[turn.entry];
        entry.backoff = if succeeded { 0 } else { (entry.backoff + 1).min(MAX_BACKOFF) };
        self.idle_turns = if succeeded { 0 } else { self.idle_turns + 1 };
        if !succeeded {
            return;
        }
        let find = |name: &&str| self.entries.iter().position(|entry| entry.pass.name == *name);
        let then = self.entries[turn.entry].then.get_or_init(|| turn.pass.then.iter().map(find).collect());
        for _ in 0..then.len().min(2) {
            let next = random.pick(then).flatten().filter(|&next| self.entries[next].weight > 0);
            self.recommended.extend(next.filter(|next| !self.recommended.contains(next)));
        }
        self.recommended.drain(..self.recommended.len().saturating_sub(MAX_RECOMMENDED));
    }
}

#[cfg(test)]
mod tests {
    use crate::catalogue;

    #[test]
    fn every_recommended_pass_exists_and_no_name_is_used_twice() {
        let names: Vec<&str> = catalogue::passes().map(|pass| pass.name).collect();
        for pass in catalogue::passes() {
            assert_eq!(names.iter().filter(|&&name| name == pass.name).count(), 1, "{}", pass.name);
            assert!(pass.weight > 0 && pass.burst > 0, "{}", pass.name);
            assert_eq!(pass.then.iter().find(|name| !names.contains(name)), None, "after {}", pass.name);
        }
    }
}
