//! Writes a job as an [AmberScript](https://github.com/google/amber), which needs nothing of ours to run.

mod expectations;
mod header;
mod lanes;
mod mip_levels;
mod script;
#[cfg(test)]
mod tests;

pub(crate) use self::script::{Script, script};
