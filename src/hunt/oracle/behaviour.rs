//! How a module behaves on its inputs, says the reference.

use crate::exec::{Ending, Results, Undefined};

/// One lane of a slow GPU does this much in a tenth of a second, so no watchdog has an excuse to end it.
const QUICK_WORK: u64 = 5_000_000;

#[derive(Clone, Debug)]
pub(crate) enum Behaviour {
    /// It is well defined and ends. Some of its words may still be open.
    Defined(Results),
    /// It takes a path that an implementation may choose.
    Open,
    Undefined(Undefined),
    OutOfFuel,
    /// The reference lacks what is named.
    Unknown(String),
}

impl From<Ending> for Behaviour {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Finished(results) if results.spoiled.is_none() => Self::Defined(results),
            Ending::Finished(_) => Self::Open,
            Ending::Undefined(undefined) => Self::Undefined(undefined),
            Ending::TimedOut(_) => Self::OutOfFuel,
            Ending::Unsupported(what) | Ending::Compiled(what) => Self::Unknown(what),
            Ending::Failed { .. } | Ending::DeviceLost { .. } | Ending::Crashed { .. } => {
                Self::Unknown("the run failed".into())
            }
        }
    }
}

impl Behaviour {
    pub(crate) fn results(&self) -> Option<&Results> {
        match self {
            Self::Defined(results) => Some(results),
            _ => None,
        }
    }

    /// Why agreeing with it would prove nothing, in words that many modules share.
    pub(crate) fn doubt(&self) -> Option<String> {
        Some(match self {
            Self::Defined(results)
                if results.outputs.iter().any(|it| it.loose.is_empty() && !it.writers.is_empty()) =>
            {
                return None;
            }
            Self::Defined(results) => match results.census() {
                census if census.determined + census.ranged > 0 => return None,
                census if census.open + census.undefined > 0 => "no word that it writes is determined".into(),
                _ => "it writes nothing on this data".into(),
            },
            Self::Open => "its path depends on a value that the specifications leave open".into(),
            Self::Undefined(it) if it.is_certain => "it has undefined behaviour on this data".into(),
            Self::Undefined(_) => "it may have undefined behaviour on this data".into(),
            Self::OutOfFuel => "it is too slow on this data, or does not end".into(),
            Self::Unknown(what) => {
                // Ids and numbers would make a cause of each module.
                let words = what.split(' ').map(|word| if word.starts_with('%') { "%N" } else { word });
                format!("the reference cannot run it: {}", words.collect::<Vec<_>>().join(" "))
            }
        })
    }

    /// Whether a driver may be given it to execute. If not, anything may happen there and nobody is to blame.
    pub(crate) fn may_execute(&self) -> bool {
        !matches!(self, Self::Undefined(_) | Self::OutOfFuel)
    }

    pub(super) fn is_quick(&self) -> bool {
        self.results().is_some_and(|results| results.work <= QUICK_WORK)
    }

    /// What certainly sets `other` apart from this, if it has to behave the same.
    pub(crate) fn contradiction(&self, other: &Self) -> Option<String> {
        match (self.results()?, other) {
            (expected, Self::Defined(actual)) => expected.difference(actual).map(|_| "its result differs".into()),
            (_, Self::Undefined(it)) if it.is_certain => Some("it has undefined behaviour".into()),
            _ => None,
        }
    }
}
