//! `hunt`, `reduce`, `recheck` and `--shrink --compiler`, against mock compilers with planted bugs.
#![cfg(unix)]

mod browser;
mod campaigns;
mod drivers;
mod findings;
mod forms;
mod nightly;
mod outages;
mod released;
mod reproduction;
mod second_night;
mod shell;
mod single;
mod support;
mod targets;
mod wrong_results;
