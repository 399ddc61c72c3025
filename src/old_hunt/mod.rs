//! Puts variants to compilers and drivers, and turns their failures into one shrunk report for each bug.
//!
//! A [`campaign`] hands out variants, and a [`hunter`] on each thread tries them. The [`oracle`] makes one run and says
//! what went wrong; a [`suspect`] is such a failure while it is confirmed and shrunk; a [`finding`] is what is written.

/// A regular expression that is compiled once.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is well formed"));
        &*COMPILED
    }};
}

mod amber;
mod backtrace;
mod campaign;
mod finding;
mod folder;
mod hunter;
mod input;
mod latitude;
mod markdown;
mod minimise;
mod oracle;
mod plan;
mod progress;
mod report;
mod signature;
mod summary;
mod suspect;
mod symptom;
mod tally;
mod target;
mod tools;

pub(crate) use campaign::{Settings, Status, hunt};
pub(crate) use finding::Finding;
pub(crate) use folder::OWN_FOLDERS;
pub(crate) use input::Input;
pub(crate) use minimise::{TEST_COMMAND, still_shows};
pub(crate) use oracle::{Comparison, Oracle, Rules};
pub(crate) use progress::Shard;
pub(crate) use suspect::Suspect;
pub(crate) use target::{Check, Invocation, OUTPUT, Preset, Target, VARIANT};
pub(crate) use tools::is_installed;
