//! Names a failure, in words that stay the same from one variant, and one build of the compiler, to the next.
//!
//! [`message`] reads what a program printed, and [`exit`] how it ended. Where that leaves two bugs alike, the [`debugger`]
//! or the [`hang_probe`] finds out where the program is, and [`backtrace`] puts that in a few words.

/// A regular expression that is compiled once.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is well formed"));
        &*COMPILED
    }};
}

mod backtrace;
pub(crate) mod debugger;
pub(crate) mod exit;
pub(crate) mod hang_probe;
pub(crate) mod message;
mod place;
mod signature;

pub(crate) use self::place::Place;
pub(crate) use self::signature::{HANG, needs_a_place, upgrade, without_colours};
