//! Finds where a program crashes, by running it again: under `gdb`, or with Rust's own backtraces on.

use std::time::Duration;

use super::backtrace::{self, FRAMES_ASKED_FOR};
use super::place::Place;
use super::signature;
use crate::host::programs;

/// What a debugger may add to the time of a run.
pub(crate) const EXTRA_TIME: Duration = Duration::from_secs(60);
/// How many programs a wrapper may run before the one that crashes.
const WRAPPED_PROGRAMS: usize = 12;

pub(crate) fn is_installed() -> bool {
    programs::is_installed("gdb")
}

/// `gdb` with nothing of the user's, up to its last command.
pub(super) fn gdb(more_settings: &[&str], commands: impl IntoIterator<Item = String>) -> Vec<String> {
    let settings = ["debuginfod enabled off", "auto-load off", "width 0", "print frame-arguments presence"];
    let mut words = ["env", "SHELL=/bin/sh", "gdb", "-nx", "-batch"].map(String::from).to_vec();
    words.extend(settings.iter().chain(more_settings).flat_map(|setting| ["-iex".into(), format!("set {setting}")]));
    words.extend(commands.into_iter().flat_map(|command| ["-ex".into(), command]));
    words
}

/// Put before a command, this runs it and prints what [`place`] reads. The last `env` lets the command be a script.
pub(crate) fn launcher(follows_children: bool) -> Vec<String> {
    let look = ["info proc mappings".into(), format!("backtrace {FRAMES_ASKED_FOR}")];
    let mut commands = [&["run".into()], &look[..]].concat();
    let mut settings: &[&str] = &[];
    if follows_children {
        settings = &["follow-fork-mode child", "detach-on-fork off", "schedule-multiple on"];
        // The debugger stops whenever a child ends, and there is no stack to show.
        let resume = [&["inferior 1".into(), "continue".into()], &look[..]].concat();
        commands.extend(std::iter::repeat_n(resume, WRAPPED_PROGRAMS).flatten());
    }
    [gdb(settings, commands), vec!["--args".into(), "env".into()]].concat()
}

/// Whether the command started other programs, as a wrapper does, which the debugger did not follow.
pub(crate) fn left_children(output: &str) -> bool {
    output.contains("[Detaching after")
}

/// What the debugger, following children, printed about the first to get a signal.
pub(crate) fn first_crash(output: &str) -> Option<&str> {
    output.split_once(" received signal ")?.1.split("[Switching to inferior").next()
}

/// The place of the crash with this signature, from what a run behind [`launcher`] printed.
pub(crate) fn place(signature: &str, output: &str) -> Option<Place> {
    let signal = signature.split(" after ").next().unwrap_or(signature);
    Some(Place::new(signal, &backtrace::of_crash(output)?, backtrace::excerpt(output)))
}

/// What to put before a command whose crash is a panic. That needs no debugger.
pub(crate) fn panic_launcher(signature: &str) -> Option<Vec<String>> {
    signature::is_common_panic(signature).then(|| vec!["env".into(), "RUST_BACKTRACE=1".into()])
}

/// The place of the panic with this signature, from what a run behind [`panic_launcher`] printed.
pub(crate) fn place_of_panic(signature: &str, output: &str) -> Option<Place> {
    let stack = output.split_once("stack backtrace:\n")?.1.lines().take(48).flat_map(|line| [line, "\n"]).collect();
    Some(Place::new(signature, &backtrace::of_panic(output)?, stack))
}
