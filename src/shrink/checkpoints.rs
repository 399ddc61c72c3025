//! States on the way through the best candidate, so that a replay need not repeat the steps that it shares with that.

use std::rc::Rc;

use super::candidate::Item;
use crate::step::Context;

/// To replay fewer steps than this costs less than to save a state.
const LEAST_GAP: usize = 12;
/// Each takes as much memory as a variant.
const MOST_STATES: usize = 5;

struct State {
    /// How many of the trunk's steps led to it.
    steps: usize,
    first_overflow_id: u32,
    cx: Context,
}

#[derive(Default)]
pub(super) struct Checkpoints {
    /// The steps of the best candidate.
    trunk: Vec<Item>,
    /// In ascending order of steps.
    states: Vec<State>,
}

impl Checkpoints {
    /// Takes in a new best candidate.
    pub(super) fn follow(&mut self, best: &[Item]) {
        let shared = self.shared_with(best);
        self.states.retain(|state| state.steps <= shared);
        self.trunk = best.to_vec();
    }

    fn shared_with(&self, items: &[Item]) -> usize {
        self.trunk.iter().zip(items).take_while(|(ours, theirs)| Rc::ptr_eq(&ours.step, &theirs.step)).count()
    }

    /// A number of leading `items` that are all accepted, and what a replay of them makes of `input`.
    pub(super) fn resume(&mut self, input: &Context, items: &[Item], first_overflow_id: u32) -> (usize, Context) {
        let fork = self.shared_with(items);
        self.states.retain(|state| {
            let is_numbered_alike = state.first_overflow_id == first_overflow_id
                || state.cx.could_have_had_overflow_ids(state.first_overflow_id, first_overflow_id);
            state.steps <= fork && is_numbered_alike
        });
        let last = self.states.last();
        let (done, state) = last.map_or((0, input), |state| (state.steps, &state.cx));
        let mut cx = state.with_room(items.len() - done);
        if last.is_none_or(|state| state.first_overflow_id != first_overflow_id) {
            cx.start_overflow_ids(first_overflow_id);
        }
        (done, cx)
    }

    /// After how many of `items` a state is worth saving, when `done` are behind. A bisection goes on from where they
    /// leave the trunk or from halfway there, and a sweep from ever earlier steps.
    pub(super) fn stops(&self, items: &[Item], done: usize) -> [Option<usize>; 2] {
        let fork = self.shared_with(items);
        let (gap, halfway) = (fork - done, done.midpoint(fork));
        [(gap >= 2 * LEAST_GAP).then_some(halfway), (gap >= LEAST_GAP).then_some(fork)]
    }

    /// Keeps what the first `steps` of the trunk led to.
    pub(super) fn save(&mut self, steps: usize, first_overflow_id: u32, cx: &Context) {
        if self.states.len() == MOST_STATES {
            self.states.remove(MOST_STATES / 2);
        }
        self.states.push(State { steps, first_overflow_id, cx: cx.clone() });
    }
}

#[cfg(test)]
mod tests {
    use super::super::{History, Workbench};
    use crate::catalogue::Random;
    use crate::proto::transformation::Transformation as Kind;
    use crate::{Fuzzer, Module, replay};

    #[test]
    fn a_resumed_replay_equals_a_whole_one() {
        let bytes = std::fs::read("testdata/recordings/inputs/value_params-ssa.frag.spv").unwrap();
        let input = Module::from_bytes(&bytes).unwrap();
        let fuzzer = Fuzzer::new()
            .steps(120)
            .passes(["add_synonyms", "split_blocks", "outline_functions", "inline_functions"])
            .unwrap();
        let mut overflowed = 0;
        for seed in 0..6 {
            let mut steps = fuzzer.fuzz(&input, seed).sequence.0;
            for step in steps.iter_mut().skip(20 * seed as usize) {
                if let Some(Kind::InlineFunction(inlining)) = &mut step.transformation {
                    inlining.result_id_map.pop();
                }
            }
            let (history, full) = History::record(&input.0, &steps);
            let (bench, random) = (Workbench::new(&input.0, &history), Random::new(seed));
            let mut best = bench.candidate(&full.items);
            bench.follow(&best);
            for _ in 0..30 {
                let (mut items, from) = (best.items.clone(), random.below(best.items.len()));
                items.drain(from..items.len().min(if random.coin() { from + 1 } else { from + 40 }));
                let candidate = bench.candidate(&items);
                let whole = Workbench::new(&input.0, &history).candidate(&items);
                assert!(candidate.bytes == whole.bytes && candidate.steps().eq(whole.steps()));
                let bound = u32::from_le_bytes(whole.bytes[12..16].try_into().unwrap());
                overflowed += usize::from(bound > replay::first_overflow_id(&input.0, whole.steps()));
                if random.percent(10) {
                    best = candidate;
                    bench.follow(&best);
                }
            }
        }
        assert!(overflowed > 20, "{overflowed}");
    }
}
