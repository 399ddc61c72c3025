//! What the user asks of a campaign.

use std::time::Duration;

use crate::fuzz::{self, Donors};
use crate::generate;
use crate::hunt::store::{Finding, Shard};
use crate::hunt::triage::{Ignore, Input, Rules, Watched};

pub(crate) struct Settings {
    pub inputs: Vec<Input>,
    /// Files among the inputs that are not modules that can be fuzzed, each with the reason.
    pub unreadable: Vec<(String, String)>,
    /// With some, programs are generated too.
    pub generate: Option<generate::Options>,
    pub targets: Vec<Watched>,
    /// `--check-output`, `--device` and `--launcher`, as far as they were given.
    pub target_flags: Vec<String>,
    pub rules: Rules,
    pub ignore: Ignore,
    /// The findings of earlier campaigns.
    pub known: Vec<Finding>,
    pub fuzzing: fuzz::Options,
    /// With none, each input donates to itself.
    pub donors: Option<Donors>,
    /// With none, a campaign resumes with its own, and a new one gets `drawn_seed`.
    pub seed: Option<u64>,
    pub drawn_seed: u64,
    pub shard: Shard,
    /// Over all shards.
    pub count: Option<u64>,
    /// Over all resumptions.
    pub duration: Option<Duration>,
    pub jobs: usize,
}
