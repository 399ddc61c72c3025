//! Turns Ctrl-C, SIGTERM and the loss of the terminal into a request to stop, so that long work can end with its files whole.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Once};

use anyhow::{Context, Result};
use signal_hook::consts::signal::{SIGINT, SIGTERM};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on those signals do not end the process: the caller must poll [`requested`].
pub(crate) fn watch() -> Result<()> {
    static INSTALL: Once = Once::new();
    let mut outcome = Ok(());
    INSTALL.call_once(|| outcome = install());
    outcome.context("cannot listen for Ctrl-C")
}

fn install() -> io::Result<()> {
    let catch = |signal| signal_hook::flag::register(signal, REQUESTED.clone()).map(drop);
    // `nohup` takes the output off the terminal, and the hang-up that it ignores must stay ignored.
    #[cfg(unix)]
    if io::IsTerminal::is_terminal(&io::stderr()) {
        catch(signal_hook::consts::signal::SIGHUP)?;
    }
    catch(SIGINT).and_then(|()| catch(SIGTERM))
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
