//! What the user asks of a run.

use crate::catalogue::{self, Pass};
use crate::ir::Capability;

/// How the next pass is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Strategy {
    /// In rounds: each runs the passes that the round before recommended.
    #[default]
    Looped,
    /// Either a recommended pass or any other, at even odds.
    Random,
    /// Any pass, with no regard to recommendations.
    Simple,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub steps: Option<u32>,
    /// Run exactly these, if there are any.
    pub passes: Vec<String>,
    pub skip_passes: Vec<String>,
    pub original_only: bool,
    pub inexact_floats: bool,
    pub allow_behaviour_change: bool,
    /// What steps may declare although the input does not.
    pub capabilities: Vec<Capability>,
    pub enable_all_passes: bool,
    pub strategy: Option<Strategy>,
    pub wgsl: bool,
}

impl Options {
    /// Whether WGSL can express what our own kinds make has not been worked out.
    pub(super) fn keeps_to_original(&self) -> bool {
        self.original_only || self.wgsl
    }

    /// The passes that the catalogue and the demands on behaviour allow, whichever are named.
    pub(crate) fn possible_passes(&self) -> impl Iterator<Item = &'static Pass> {
        let count = if self.keeps_to_original() { catalogue::original_passes().count() } else { usize::MAX };
        catalogue::passes().take(count).filter(|pass| self.allow_behaviour_change || !pass.changes_behaviour)
    }
}
