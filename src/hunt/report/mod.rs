//! What people and CI systems read: Markdown, HTML, JSON and JUnit, made from a stored folder alone.
//!
//! [`finding`] and [`campaign`] decide what is said, as a [`document`]. [`markdown`] and [`html`] decide how it looks, and
//! keep other people's text from being read as markup.

mod campaign;
mod chart;
mod commands;
mod document;

mod finding;
mod html;
mod index;
pub(crate) mod junit;
mod markdown;
mod summary;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use document::{counted, printable};

pub(crate) use write::{add_report, restore_reports, write_campaign};
