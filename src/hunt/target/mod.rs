//! What is being tested. A [`Target`] takes a module and gives an [`Observation`]; it judges nothing.
//!
//! There are two sorts: a [`chain`] of commands, which a [`description`] in TOML or one command line gives, and a Vulkan
//! [`driver`]. A [`Spec`] is what a user names and a folder stores, and [`open`] makes the target of it.

mod bench;
mod chain;
mod construct;
mod control;
mod description;
mod driver;
mod identity;
mod interface;

mod observation;
mod open;
mod process;
mod spec;
mod takes;
mod template;
#[cfg(all(test, unix))]
mod tests;

mod version;
mod words;

pub(crate) use self::bench::{Bench, OUTPUT_FILE, VARIANT_FILE};
pub(crate) use self::control::least_module;
pub(crate) use self::identity::{Identity, driver_identity, slug_of_program};
pub(crate) use self::interface::{Check, Invocation, Options, Subject, Target, main_pass};
pub(crate) use self::observation::{Observation, Outcome};
pub(crate) use self::open::{open, open_all};
pub(crate) use self::spec::{PRESETS, Spec, preset_text};
pub(crate) use self::takes::Takes;
pub(crate) use self::template::{OUTPUT, VARIANT};

pub(crate) use self::words::{quote, split};
