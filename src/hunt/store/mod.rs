//! What is kept on disk: campaigns, their findings, and the formats of both. It runs nothing.
//!
//! Every file and every finding appears whole or not at all, and has reached the disk when the call returns. Folders of
//! earlier releases are converted as they are read.

mod convert;
mod durable;
mod finding;
mod folder;
mod format1;
mod json;
mod merge;
pub(crate) mod names;
mod notes;
mod progress;
mod publish;
mod record;
#[cfg(test)]
pub(crate) mod samples;
mod snapshot;
mod state;
mod tally;
#[cfg(test)]
mod tests;

pub(crate) use finding::{Damaged, Finding, Findings};
pub(crate) use folder::{Folder, check_index};
pub(crate) use json::to_json;
pub(crate) use merge::merge;
pub(crate) use progress::{Progress, Shard};
pub(crate) use publish::{Files, publish, publish_form, replaced_files};
pub(crate) use record::{Amber, Check, Invocation, Record, Repeats, Rules, TargetSpec, Witness, WrongWord};
pub(crate) use snapshot::Snapshot;
pub(crate) use state::{Control, Plan, State};
pub(crate) use tally::{Cause, Fate, Listed, MAX_INPUTS_NAMED, SetAside, Tally, TargetTally};
