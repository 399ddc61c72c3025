//! Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop, so that long work can end with its files whole.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// From now on those signals do not end the process: the caller must poll [`requested`].
pub(crate) fn watch() -> Result<()> {
    static INSTALL: Once = Once::new();
    let mut outcome = Ok(());
    INSTALL.call_once(|| outcome = ctrlc::set_handler(|| REQUESTED.store(true, Ordering::Relaxed)));
    outcome.context("cannot listen for Ctrl-C")
}

pub(crate) fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// The error of work that was cut short by such a request.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub(crate) struct Interrupted;

pub(crate) fn check() -> Result<(), Interrupted> {
    if requested() { Err(Interrupted) } else { Ok(()) }
}
