//! Files, child processes and signals, for the layers that may touch them.

pub(crate) mod capture;
pub(crate) mod child;
pub(crate) mod environments;
pub(crate) mod files;
pub(crate) mod formats;
pub(crate) mod inputs;
pub(crate) mod interrupt;
pub(crate) mod load;
pub(crate) mod programs;
pub(crate) mod validator;
#[cfg(unix)]
mod watchdog;
