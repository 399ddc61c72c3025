//! Decides what a target's run means. It runs nothing, and blames a target only for what the reference is certain of.

mod behaviour;
#[cfg(test)]
mod tests;
mod verdict;

pub(crate) use behaviour::Behaviour;
pub(crate) use verdict::{Failure, Verdict, Wrong, judge, may_be_excused, weigh};
