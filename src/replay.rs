//! Applies recorded steps. A step that is not applicable changes nothing, so a caller may just go on to the next.

use crate::catalogue;
use crate::proto::Transformation;
use crate::step::{Context, Hazard, Reject};

/// That a step applies, perhaps with a hazard, or why it does not.
pub(crate) type Outcome = Result<Option<Hazard>, Reject>;

const NO_KIND: Reject = Reject::Malformed("its kind is not in the catalogue");

/// A copy of `input` to which `steps`, or some of them, can be applied.
pub(crate) fn start(input: &Context, steps: &[Transformation]) -> Context {
    let mut cx = input.with_room(steps.len());
    cx.start_overflow_ids(first_overflow_id(input, steps));
    cx
}

/// Overflow ids lie above every id of the input and every fresh id of the sequence, even of steps that never apply.
pub(crate) fn first_overflow_id<'a>(input: &Context, steps: impl IntoIterator<Item = &'a Transformation>) -> u32 {
    let fresh = steps.into_iter().filter_map(catalogue::kind).flat_map(|(_, kind)| kind.fresh_ids());
    fresh.map(|id| id.saturating_add(1)).fold(input.module().bound(), u32::max)
}

/// Applies `step` even if it has a hazard.
pub(crate) fn apply(cx: &mut Context, step: &Transformation) -> Outcome {
    catalogue::kind(step).ok_or(NO_KIND)?.1.replay(cx)
}

/// Applies `step` unless it has a hazard other than `tolerated`, and says whether it did.
pub(crate) fn apply_tolerating(cx: &mut Context, step: &Transformation, tolerated: Option<Hazard>) -> bool {
    let tolerates = |hazard| Some(hazard) == tolerated;
    let outcome = catalogue::kind(step).map(|(_, kind)| kind.replay_if(cx, &tolerates));
    matches!(outcome, Some(Ok(hazard)) if hazard.is_none_or(tolerates))
}

/// What [`apply`] would return.
pub(crate) fn probe(cx: &Context, step: &Transformation) -> Outcome {
    catalogue::kind(step).ok_or(NO_KIND)?.1.probe(cx)
}
