//! What a kind of step is, and what it is checked against and applied to.
//!
//! Nothing here or in a kind's `check`, `hazard` and `apply` draws a random number.

mod context;
mod descriptor;
mod globals;
mod lookup;
pub(crate) mod memory;
mod require;
mod variable;
mod verdict;

pub(crate) use context::{Context, Edit};
pub(crate) use descriptor::IdUse;
pub(crate) use lookup::Relevance;
pub(crate) use require::{IdPairs, pairs, require};
pub(crate) use variable::{NewVariable, suits_new_variable};
pub(crate) use verdict::{Hazard, Reject};

/// A kind of step, implemented by its protobuf message.
pub(crate) trait Transformation {
    /// What `check` has found and proved, so that `apply` need not look again.
    type Plan;

    /// Whether the step applies. It trusts nothing in the message, and accepts no step that would break the
    /// universal rules of the module's version.
    fn check(&self, cx: &Context) -> Result<Self::Plan, Reject>;

    /// Why an applicable step might still change behaviour or break a rule of Vulkan. Users can accept
    /// all but [`Hazard::Behaviour`] and [`Hazard::Vulkan`], so another is the answer only when those do not hold.
    fn hazard(&self, _plan: &Self::Plan, _cx: &Context) -> Result<(), Hazard> {
        Ok(())
    }

    fn apply(&self, plan: Self::Plan, edit: &mut Edit);

    /// Every id that the message sets aside to define, whether or not `apply` ends up using it.
    fn fresh_ids(&self) -> Vec<u32>;

    /// A plain sentence that says what the step does.
    fn explain(&self) -> String;
}

/// Any [`Transformation`], for code that handles whole sequences.
pub(crate) trait Kind {
    /// Checks the step and changes nothing.
    fn probe(&self, cx: &Context) -> Result<Option<Hazard>, Reject>;
    /// Applies the step if it is applicable, and has no hazard or one that `tolerates` accepts.
    fn replay_if(&self, cx: &mut Context, tolerates: &dyn Fn(Hazard) -> bool) -> Result<Option<Hazard>, Reject>;
    fn fresh_ids(&self) -> Vec<u32>;
    fn explain(&self) -> String;
}

impl dyn Kind + '_ {
    /// Applies the step if it is applicable, hazard or not.
    pub(crate) fn replay(&self, cx: &mut Context) -> Result<Option<Hazard>, Reject> {
        self.replay_if(cx, &|_| true)
    }
}

impl<T: Transformation> Kind for T {
    fn probe(&self, cx: &Context) -> Result<Option<Hazard>, Reject> {
        Ok(self.hazard(&self.check(cx)?, cx).err())
    }

    fn replay_if(&self, cx: &mut Context, tolerates: &dyn Fn(Hazard) -> bool) -> Result<Option<Hazard>, Reject> {
        let plan = self.check(cx)?;
        let hazard = self.hazard(&plan, cx).err();
        if hazard.is_none_or(tolerates) {
            self.apply(plan, &mut cx.edit());
        }
        Ok(hazard)
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Transformation::fresh_ids(self)
    }

    fn explain(&self) -> String {
        Transformation::explain(self)
    }
}
