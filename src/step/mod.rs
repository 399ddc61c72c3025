//! What a kind of step is, and what it is checked against and applied to.
//!
//! Nothing here or in a kind's `check`, `hazard` and `apply` draws a random number.

mod context;
mod descriptor;
pub(crate) mod divergence;
mod globals;
mod lookup;
pub(crate) mod memory;
mod requirements;
mod spelling;
mod variable;
mod verdict;

pub(crate) use context::{Context, Edit};
pub(crate) use descriptor::IdUse;
pub(crate) use lookup::Relevance;
pub(crate) use requirements::{IdPairs, pairs};
pub(crate) use spelling::Spelling;
pub(crate) use variable::{NewVariable, suits_new_variable};
pub(crate) use verdict::require;
pub(crate) use verdict::{Hazard, Reject};

/// A kind of step, implemented by its protobuf message.
pub(crate) trait Transformation {
    /// What `check` has found and proved, so that `apply` need not look again.
    type Plan;

    /// Whether the step applies. It trusts nothing in the message, and accepts no step that would break the
    /// universal rules of the module's version.
    fn check(&self, cx: &Context) -> Result<Self::Plan, Reject>;

    /// Shows each new instruction that some modules may not have. [`admit`] holds them to the module's version,
    /// capabilities and extensions, so `check` need not. The tests fail for a kind that leaves one out.
    fn spell(&self, _plan: &Self::Plan, _spelling: &mut Spelling) {}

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

/// The way from `check` to `apply` for every step. It rejects one that spells what the module does not allow, and
/// otherwise gives its hazard.
pub(crate) fn admit<T: Transformation>(step: &T, plan: &T::Plan, cx: &Context) -> Result<Option<Hazard>, Reject> {
    let mut spelling = Spelling::new(cx.module());
    step.spell(plan, &mut spelling);
    spelling.verdict()?;
    Ok(spelling.module_hazard().and_then(|()| step.hazard(plan, cx)).err())
}

/// Any [`Transformation`], for code that handles whole sequences.
pub(crate) trait Kind {
    /// Checks the step and changes nothing.
    fn probe(&self, cx: &Context) -> Result<Option<Hazard>, Reject>;
    /// Applies the step if it is applicable, and has no hazard or one that `tolerates` accepts.
    fn replay_if(&self, cx: &mut Context, tolerates: &dyn Fn(Hazard) -> bool) -> Result<Option<Hazard>, Reject>;
    fn fresh_ids(&self) -> Vec<u32>;
    fn explain(&self) -> String;
    /// The terms that an applicable step shows.
    #[cfg(test)]
    fn terms(&self, cx: &Context) -> Vec<crate::ir::Term>;
}

impl dyn Kind + '_ {
    /// Applies the step if it is applicable, hazard or not.
    pub(crate) fn replay(&self, cx: &mut Context) -> Result<Option<Hazard>, Reject> {
        self.replay_if(cx, &|_| true)
    }
}

impl<T: Transformation> Kind for T {
    fn probe(&self, cx: &Context) -> Result<Option<Hazard>, Reject> {
        admit(self, &self.check(cx)?, cx)
    }

    fn replay_if(&self, cx: &mut Context, tolerates: &dyn Fn(Hazard) -> bool) -> Result<Option<Hazard>, Reject> {
        let plan = self.check(cx)?;
        let hazard = admit(self, &plan, cx)?;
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

    #[cfg(test)]
    fn terms(&self, cx: &Context) -> Vec<crate::ir::Term> {
        let mut spelling = Spelling::new(cx.module());
        self.check(cx).iter().for_each(|plan| self.spell(plan, &mut spelling));
        spelling.terms
    }
}
