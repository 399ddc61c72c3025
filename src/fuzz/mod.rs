//! Makes one variant from a seed.

mod options;
#[cfg(test)]
mod properties;
mod schedule;

use std::cell::Cell;
use std::ops::ControlFlow;

use prost::Message;

pub(crate) use crate::catalogue::{Donor, Donors};
use crate::catalogue::{Fuzzer, Limits, Random, Rules};
use crate::ir::Module;
use crate::proto;
use crate::step::Context;
pub(crate) use options::{Options, Strategy};
use schedule::Schedule;

/// The most steps that a seed draws, and what the growth limits are based on when the user gives no number.
const MAX_DRAWN_STEPS: u32 = 2000;
const MIN_DRAWN_STEPS: u32 = 200;
const INSTRUCTIONS_PER_STEP: u64 = 10;
const INLINED_PER_STEP: u64 = 100;
/// Each seed draws the size of its largest steps from these.
const STRIDES: [u64; 16] = [80, 80, 80, 80, 80, 120, 120, 120, 120, 120, 200, 200, 200, 200, 400, 800];
/// A pass's turn ends when this many attempts in a row have failed.
const PATIENCE: u32 = 3;

pub(crate) struct Outcome {
    pub module: Module,
    pub steps: Vec<proto::Transformation>,
}

/// [`stream`], with the steps collected.
pub(crate) fn run(
    input: &Context,
    donors: &Donors,
    options: &Options,
    seed: u64,
    after_pass: &mut dyn FnMut(&'static str, &Module) -> ControlFlow<()>,
) -> Outcome {
    let mut steps = Vec::new();
    let module = stream(input, donors, options, seed, collector(&mut steps), after_pass);
    Outcome { module, steps }
}

fn collector(steps: &mut Vec<proto::Transformation>) -> impl FnMut(proto::Transformation) -> usize {
    let mut bytes = 0;
    move |step| {
        let length = steps.push_mut(step).encoded_len();
        bytes += 1 + prost::length_delimiter_len(length) + length;
        bytes
    }
}

/// Fuzzes `input`. `on_step` gets each step once it has applied, and returns the length of the binary sequence so far.
/// `after_pass` sees the module after each turn of a pass that changed it, and may end the run.
pub(crate) fn stream(
    input: &Context,
    donors: &Donors,
    options: &Options,
    seed: u64,
    on_step: impl FnMut(proto::Transformation) -> usize,
    after_pass: impl FnMut(&'static str, &Module) -> ControlFlow<()>,
) -> Module {
    stream_within(proto::MAX_BYTES, input, donors, options, seed, on_step, after_pass)
}

/// Ends the run once the module or the sequence has taken half the room that `max_bytes` left it. The other half is
/// for the attempt that takes it there.
fn stream_within(
    max_bytes: usize,
    input: &Context,
    donors: &Donors,
    options: &Options,
    seed: u64,
    mut on_step: impl FnMut(proto::Transformation) -> usize,
    mut after_pass: impl FnMut(&'static str, &Module) -> ControlFlow<()>,
) -> Module {
    let random = Random::new(seed);
    let asked = options.steps.map(|steps| steps.min(proto::MAX_ENTRIES as u32));
    let steps = asked.unwrap_or_else(|| random.range(MIN_DRAWN_STEPS..=MAX_DRAWN_STEPS));
    let basis = u64::from(asked.unwrap_or(MAX_DRAWN_STEPS));
    let limits = Limits {
        steps: steps as usize,
        instructions: basis * INSTRUCTIONS_PER_STEP,
        inlined: basis * INLINED_PER_STEP,
        // A user who names a pass wants its steps, whatever their size.
        stride: STRIDES[if options.passes.is_empty() { random.below(STRIDES.len()) } else { STRIDES.len() - 1 }],
    };
    let rules = Rules {
        inexact_floats: options.inexact_floats,
        wgsl: options.wgsl,
        original_only: options.keeps_to_original(),
        allow_behaviour_change: options.allow_behaviour_change,
        capabilities: &options.capabilities,
    };
    let mut schedule = Schedule::draw(options, steps, &random);
    let (recorded, module_bytes) = (Cell::new(0), input.module().max_bytes());
    let max_module_bytes = module_bytes.midpoint(max_bytes.max(module_bytes));
    let is_spent = |fuzz: &Fuzzer| {
        fuzz.is_spent() || recorded.get() > max_bytes / 2 || fuzz.module().max_bytes() > max_module_bytes
    };
    let on_step = |step| recorded.set(on_step(step));
    let mut fuzz = Fuzzer::new(input.with_room(limits.steps), random, donors, rules, limits, on_step);

    while let Some(turn) = schedule.next(&fuzz.random).filter(|_| !is_spent(&fuzz)) {
        let (mut successes, mut failures, steps_left) = (0, 0, fuzz.steps_left());
        while successes < turn.quota && failures < PATIENCE && !is_spent(&fuzz) {
            (successes, failures) =
                if fuzz.attempt(turn.pass) { (successes + 1, 0) } else { (successes, failures + 1) };
        }
        let changed = fuzz.steps_left() < steps_left;
        schedule.report(&turn, changed && successes > 0, &fuzz.random);
        if changed && after_pass(turn.pass.name, fuzz.module()).is_break() {
            break;
        }
    }
    fuzz.finish().into_module()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    #[test]
    fn a_run_ends_before_its_module_or_its_sequence_is_too_large_to_read() {
        const MAX_BYTES: usize = 20_000;
        let variables: String = (0..50).map(|n| format!("%v{n} = OpVariable %ptr_Function_int Function\n")).collect();
        let case = Case::new(&format!("{variables} %x = OpLoad %int %v0"));
        let lengths = |pass: &str| {
            let options = Options { steps: Some(100_000), passes: vec![pass.into()], ..Options::default() };
            let mut sequence = proto::TransformationSequence::default();
            let on_step = collector(&mut sequence.transformation);
            let go_on = |_, _: &Module| ControlFlow::Continue(());
            let module = stream_within(MAX_BYTES, &case.cx, &Donors::none(), &options, 1, on_step, go_on);
            [module.to_bytes().len(), sequence.encoded_len()]
        };
        for pass in ["permute_function_variables", "duplicate_regions_with_selections", "copy_objects"] {
            let longer = lengths(pass).into_iter().max().unwrap();
            assert!((MAX_BYTES / 4..MAX_BYTES).contains(&longer), "{pass}: {longer}");
        }
    }
}
