//! What makes two failures the same bug.

use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// In order of importance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Class {
    WrongResult,
    Crash,
    InvalidOutput,
    Hang,
    /// Any other failure. `--shrink --compiler` counts a polite refusal as one, and has stored that as "unsupported".
    #[serde(alias = "unsupported")]
    Error,
}

impl Class {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::WrongResult => "wrong result",
            Self::Crash => "crash",
            Self::InvalidOutput => "invalid output",
            Self::Hang => "hang",
            Self::Error => "error",
        }
    }
}

/// Two failures of one target are the same bug if this is equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Bug {
    pub class: Class,
    pub signature: String,
}

impl Bug {
    pub(crate) fn new(class: Class, signature: impl Into<String>) -> Self {
        Self { class, signature: signature.into() }
    }
}

/// The title of a finding.
impl fmt::Display for Bug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.class.words(), self.signature)
    }
}

/// The name of a bug's folder, which is the same in every campaign and shard. `slug` is the target's short name.
pub(crate) fn name(slug: &str, target: &str, bug: &Bug) -> String {
    let hash = xxh3_64(format!("{target}\n{}", bug.signature).as_bytes());
    format!("{}-{slug}-{:010x}", bug.class.words().replace(' ', "-"), hash >> 24)
}
