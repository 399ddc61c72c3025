//! Stored campaigns and their reports: `merge`, `report`, the folders of earlier releases, and the documented nightly jobs.
#![cfg(unix)]

mod browser;
mod frozen;
mod support;
