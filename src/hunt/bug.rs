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
///
/// A signature is what one run shows. If that is too vague, the debugger adds ` in INNERMOST < CALLER`, or reduction
/// adds ` with OPERATIONS after PASS`. A wrong result has only the operations and the pass.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Bug {
    pub class: Class,
    pub signature: String,
}

impl Bug {
    pub(crate) fn new(class: Class, signature: impl Into<String>) -> Self {
        Self { class, signature: signature.into() }
    }

    /// The bug whose smallest module holds `what`, of those that fail as this one does.
    pub(crate) fn with(&self, what: &str, pass: Option<&str>) -> Self {
        let failure =
            if self.class == Class::WrongResult { String::new() } else { format!("{} with ", self.signature) };
        let pass = pass.map(|pass| format!(" after {pass}")).unwrap_or_default();
        Self::new(self.class, format!("{failure}{what}{pass}"))
    }

    /// Whether it is `bare` with a place.
    pub(crate) fn is_placed(&self, bare: &Self) -> bool {
        // A place takes the place of the last words before a signal.
        let failure = bare.signature.split(" after ").next().unwrap_or_default();
        self.class == bare.class && self.signature.strip_prefix(failure).is_some_and(|rest| rest.starts_with(" in "))
    }

    /// Whether it is among the many bugs that fail as `vague` does, and that only reduction tells apart.
    pub(crate) fn is_one_of(&self, vague: &Self) -> bool {
        let rest = self.signature.strip_prefix(&vague.signature);
        let is_told_apart = rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" with "));
        self.class == vague.class && (vague.class == Class::WrongResult || is_told_apart)
    }

    /// With the failure before it. `None` unless a caller is known too.
    pub(crate) fn innermost_frame(&self) -> Option<&str> {
        self.signature.split_once(" < ").map(|(frame, _)| frame)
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
