//! The one way from a failure to a finding, which is [`triage`].
//!
//! A [`lab`] makes one run of a [`watched`] target and has it judged. A failure is a [`suspect`] while it is looked up in
//! the [`register`], [`screen`]ed for bugs that are already known, confirmed, cut down by [`shrink`] and [`minimise`], and
//! named after its [`traits`]. Its [`kinship`] with a known bug may then make it a form of that.

mod budget;
mod entry;
mod evidence;
mod finding;
mod ignore;
mod input;
mod interpreter;
mod kinship;
mod lab;
mod masking;
mod minimise;
mod pipeline;
#[cfg(test)]
mod planted;
mod register;
mod screen;
mod shrink;
mod stored;
mod suspect;
#[cfg(test)]
mod tests;
mod traits;
mod watched;

pub(crate) use finding::Report;
pub(crate) use ignore::Ignore;
pub(crate) use input::Input;
pub(crate) use interpreter::Interpreter;
pub(crate) use lab::{Lab, Rules, Trial};
pub(crate) use minimise::Soundness;
pub(crate) use pipeline::{Conclusion, Effort, triage};
pub(crate) use register::Register;
pub(crate) use stored::{check_arguments, heirs, is_same_bug};
pub(crate) use suspect::Suspect;
pub(crate) use watched::Watched;
