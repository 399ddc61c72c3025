//! `hunt`, `reduce`, `recheck` and `--shrink --compiler`, against mock compilers with planted bugs.
#![cfg(unix)]

mod campaigns;
mod drivers;
mod findings;
mod outages;
mod second_night;
mod single;
mod support;
mod targets;
mod wrong_results;
