//! Puts many programs to the targets, and keeps a folder that tells the truth about it and can be resumed at any moment.
//!
//! The [`schedule`] says what each variant is made of, and a [`hunter`] on each thread tries them. What they learn goes to
//! the [`ledger`]. [`resume`] decides whether a folder may be gone on with, and [`run`] drives it all.

mod hunter;
mod ledger;
mod plan;
mod resume;
mod run;
mod schedule;
mod settings;

pub(crate) use ledger::Status;
pub(crate) use run::hunt;
pub(crate) use settings::Settings;
