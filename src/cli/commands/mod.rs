//! A file for each command.

pub(super) mod explain;
pub(super) mod generate;
pub(super) mod hunt;
pub(super) mod manual;
pub(super) mod merge;
pub(super) mod passes;
pub(super) mod preset;
pub(super) mod recheck;
pub(super) mod reduce;
pub(super) mod report;
pub(super) mod rewrite;
pub(super) mod run;
