//! Kinds that are written once, as a recipe, from which `check`, `hazard`, `apply` and the pass's declarations follow.
//!
//! A recipe writes its edits to a [`Draft`], which changes nothing. Where it asks for a type or a constant that the
//! module lacks, `check` rejects the step, while a pass declares it and drafts again.

mod detour;
mod draft;
mod needs;
mod stop;

pub(super) use detour::{Detour, detour_recipe, is_word};
pub(super) use draft::Draft;
pub(super) use stop::Stop;

use super::prelude::*;
use crate::ir::MAX_BOUND;
use draft::Change;

pub(super) trait Recipe {
    /// Whether fresh ids may be left over. A kind that copies code needs fewer once that code has been shrunk.
    const MAY_SPARE_IDS: bool = false;

    /// States its preconditions and hazards before it asks for declarations, so that none is made in vain.
    fn write(&self, draft: &mut Draft) -> Result<(), Stop>;

    /// One for each result, in the order of writing. `None` if the kind defines no id.
    fn ids(&self) -> Option<&Vec<u32>> {
        None
    }

    fn set_ids(&mut self, _ids: Vec<u32>) {}

    fn sentence(&self) -> String;
}

/// Implements [`Recipe::ids`] and [`Recipe::set_ids`] for a message with a field `fresh_ids`.
macro_rules! with_fresh_ids {
    () => {
        fn ids(&self) -> Option<&Vec<u32>> {
            Some(&self.fresh_ids)
        }

        fn set_ids(&mut self, ids: Vec<u32>) {
            self.fresh_ids = ids;
        }
    };
}
pub(super) use with_fresh_ids;

pub(crate) struct Plan {
    changes: Vec<Change>,
    hazard: Option<Hazard>,
}

impl Plan {
    /// The checks that are left once a recipe has been written out with the fresh ids `ids`.
    fn new(draft: Draft, ids: &[u32], may_spare_ids: bool) -> Result<Plan, Reject> {
        let has_spare = may_spare_ids && draft.ids_taken < ids.len();
        require(draft.ids_taken == ids.len() || has_spare, Reject::Malformed("the number of fresh ids is wrong"))?;
        let globals = draft.changes.iter().filter(|change| matches!(change, Change::Variable { .. })).count();
        // Any of the ids may be a local variable's.
        draft.cx.room_for_variables(globals, ids.len())?;
        Ok(Plan { changes: draft.changes, hazard: draft.hazard })
    }
}

impl<T: Recipe> Transformation for T {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let ids = self.ids().map_or(&[][..], Vec::as_slice);
        cx.all_fresh(ids)?;
        // Should the ids run out, stand-ins that no module has let the recipe finish.
        let mut draft = Draft::new(cx, ids, MAX_BOUND + 1);
        self.write(&mut draft).map_err(Stop::into_reject)?;
        Plan::new(draft, ids, T::MAY_SPARE_IDS)
    }

    fn hazard(&self, plan: &Plan, _: &Context) -> Result<(), Hazard> {
        plan.hazard.map_or(Ok(()), Err)
    }

    fn spell(&self, plan: &Plan, spelling: &mut Spelling) {
        plan.changes.iter().for_each(|change| change.spell(spelling));
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        plan.changes.into_iter().for_each(|change| change.make(edit));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        self.ids().cloned().unwrap_or_default()
    }

    fn explain(&self) -> String {
        self.sentence()
    }
}

impl Fuzzer<'_> {
    /// Declares what `step` needs, gives it fresh ids and commits it. Returns its last id, if it has any.
    ///
    /// The draft that counts the ids is written with those very ids, so it is the one that `check` would write.
    pub(super) fn commit_recipe(&mut self, mut step: impl Recipe + Into<proto::Transformation>) -> Option<Id> {
        let (plan, last) = loop {
            let mut draft = Draft::new(self, &[], self.next_fresh_id());
            match (step.write(&mut draft), draft.hazard.filter(|&hazard| !self.rules().lift(hazard))) {
                (Ok(()), None) => {
                    step.set_ids(self.fresh_ids(draft.ids_taken));
                    let ids = step.ids().map_or(&[][..], Vec::as_slice);
                    let plan = self.all_fresh(ids).and_then(|()| Plan::new(draft, ids, false));
                    break (plan.ok()?, ids.last().map_or(Id::NONE, Id::from));
                }
                (Err(Stop::Needs(need)), None) => need.ensure(self)?,
                _ => return None,
            };
        };
        self.commit_checked(step, plan).ok().map(|()| last)
    }
}
