//! What a pass is.

use super::Fuzzer;

/// A way of proposing steps, and how the scheduler should use it.
pub(crate) struct Pass {
    pub name: &'static str,
    /// One line for users.
    pub about: &'static str,
    /// Samples one site and commits what it can there. `None` if it achieved nothing.
    pub attempt: fn(&mut Fuzzer) -> Option<()>,
    /// How often it is chosen, against [`Pass::USUAL_WEIGHT`].
    pub weight: u32,
    /// The most attempts that succeed in a turn of the usual length.
    pub burst: u32,
    /// Passes that build on what this one makes.
    pub then: &'static [&'static str],
    /// Whether so many passes build on it that few seeds should go without.
    pub is_staple: bool,
    /// Whether it runs only for users who do not need a variant to behave as its input does.
    pub changes_behaviour: bool,
}

impl Pass {
    pub(crate) const USUAL_WEIGHT: u32 = 10;

    pub(super) const fn new(name: &'static str, about: &'static str, attempt: fn(&mut Fuzzer) -> Option<()>) -> Pass {
        Pass {
            name,
            about,
            attempt,
            weight: Pass::USUAL_WEIGHT,
            burst: 8,
            then: &[],
            is_staple: false,
            changes_behaviour: false,
        }
    }

    pub(super) const fn weight(self, weight: u32) -> Pass {
        Pass { weight, ..self }
    }

    pub(super) const fn burst(self, burst: u32) -> Pass {
        Pass { burst, ..self }
    }

    pub(super) const fn then(self, then: &'static [&'static str]) -> Pass {
        Pass { then, ..self }
    }

    pub(super) const fn changing_behaviour(self) -> Pass {
        Pass { changes_behaviour: true, ..self }
    }

    pub(super) const fn staple(self) -> Pass {
        Pass { is_staple: true, ..self }
    }
}

impl Fuzzer<'_> {
    /// Runs one attempt of `pass`, and says whether it succeeded.
    pub(crate) fn attempt(&mut self, pass: &Pass) -> bool {
        self.start_attempt();
        (pass.attempt)(self).is_some()
    }
}
