//! Describes a replay in words: what each step did, and how the module's text changed.

mod disassemble;

use std::fmt::Write;
use std::time::Duration;

use similar::{Algorithm, TextDiff};

use crate::proto::Transformation;
use crate::step::Context;
use crate::{catalogue, replay};
pub(crate) use disassemble::disassemble;

/// After this long the diff is still correct, but may be longer than it need be.
const DIFF_TIME: Duration = Duration::from_secs(5);

/// A numbered line for each step, with its hazard or the reason that it was skipped, and then a unified diff.
pub(crate) fn explain(input: &Context, steps: &[Transformation]) -> String {
    let mut cx = replay::start(input, steps);
    let mut text = String::new();
    let (width, mut applied) = (steps.len().to_string().len(), 0);
    for (step, number) in steps.iter().zip(1..) {
        let (name, sentence) = catalogue::kind(step).map(|(name, kind)| (name, kind.explain())).unwrap_or_default();
        let outcome = replay::apply(&mut cx, step);
        applied += usize::from(outcome.is_ok());
        let _ = writeln!(text, "{number:width$}. {name}: {sentence}");
        let _ = match outcome {
            Ok(None) => Ok(()),
            Ok(Some(hazard)) => writeln!(text, "{:width$}  hazard: {hazard}", ""),
            Err(reject) => writeln!(text, "{:width$}  skipped: {reject}", ""),
        };
    }
    let _ = writeln!(text, "Applied {applied} of {}.", steps.len());

    let (before, after) = (disassemble(input.module()), disassemble(cx.module()));
    if before == after {
        return text + "The module is unchanged.\n";
    }
    let diff = TextDiff::configure().algorithm(Algorithm::Patience).timeout(DIFF_TIME).diff_lines(&before, &after);
    format!("{text}\n{}", diff.unified_diff().header("input", "variant"))
}
