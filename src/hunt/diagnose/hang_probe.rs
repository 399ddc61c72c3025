//! Finds where a program hangs.
//!
//! A stack that is taken at any one moment ends in whatever the endless loop happened to call. So the debugger lets one
//! function after another return, and the first that does not is the place.
//!
//! The probe is a process that starts the program, waits, and then becomes the debugger. Many systems let a debugger
//! attach only to its own descendants.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use wait_timeout::ChildExt;

use super::backtrace::{self, FRAMES_ASKED_FOR};
use super::debugger;
use super::place::Place;
use super::signature::HANG;

/// The hidden subcommand that calls [`serve`].
pub(crate) const COMMAND: &str = "hang-probe";

/// The name of the file that the debugger writes to.
pub(crate) const LOG: &str = "debugger.txt";
/// By then a program is taken to have reached the place where it hangs.
const LONGEST_WAIT: Duration = Duration::from_secs(3);
/// How long the functions get to return.
const SECONDS_TO_RETURN: u32 = 2;
const MOST_RETURNS: usize = 40;
/// Between two looks at which thread is using the processor.
const SAMPLE_TIME: Duration = Duration::from_millis(200);

/// Put before a command that takes longer than `timeout`, this leaves in `log` what [`place`] reads.
pub(crate) fn launcher(timeout: Duration, log: &Path) -> Option<Vec<String>> {
    let program = std::env::current_exe().ok().filter(|_| cfg!(target_os = "linux") && debugger::is_installed())?;
    let wait = timeout.min(LONGEST_WAIT).as_millis().to_string();
    Some([program.to_str()?, COMMAND, &wait, log.to_str()?, "--"].map(String::from).to_vec())
}

pub(crate) fn place(log: &str) -> Option<Place> {
    let starts: Vec<usize> = regex!(r"(?m)^#0 ").find_iter(log).map(|it| it.start()).collect();
    let stack = |index: usize| &log[starts[index]..starts.get(index + 1).copied().unwrap_or(log.len())];
    let last = stack(starts.len().checked_sub(1)?);
    // A debugger that cannot see who called generated code may have lost its way since.
    let first = backtrace::of_hang(log, stack(0)).filter(|frames| frames == backtrace::GENERATED_CODE);
    Some(Place::new(HANG, &first.or_else(|| backtrace::of_hang(log, last))?, backtrace::excerpt(last)))
}

/// Runs `command` for `milliseconds`, and then has the debugger write to `log`. Whoever started us ends what is left.
pub(crate) fn serve(milliseconds: u64, log: &Path, command: &[OsString]) -> Result<()> {
    let (program, arguments) = command.split_first().context("there is no command")?;
    let mut child = Command::new(program).args(arguments).spawn().context("cannot start the command")?;
    if child.wait_timeout(Duration::from_millis(milliseconds))?.is_some() {
        bail!("it does not hang");
    }
    let thread = busiest_thread(child.id()).context("it has ended")?;
    let look = format!("backtrace {FRAMES_ASKED_FOR}");
    // The last `finish` never comes back, so the debugger has its own end arranged.
    let alarm = format!("shell (sleep {SECONDS_TO_RETURN}; kill -9 $PPID) &");
    let returns = std::iter::repeat_n(["finish".into(), look.clone()], MOST_RETURNS).flatten();
    let commands = ["info proc mappings".into(), look.clone(), alarm].into_iter().chain(returns);
    let words = debugger::gdb(&["print finish off"], commands);
    let log = File::create(log).with_context(|| format!("cannot write {}", log.display()))?;
    let mut gdb = Command::new(&words[0]);
    gdb.args(&words[1..]).args(["-p", &thread.to_string()]).stdin(Stdio::null()).stderr(Stdio::null()).stdout(log);
    become_program(gdb)
}

#[cfg(unix)]
fn become_program(mut command: Command) -> Result<()> {
    Err(std::os::unix::process::CommandExt::exec(&mut command)).context("cannot start gdb")
}

#[cfg(not(unix))]
fn become_program(_: Command) -> Result<()> {
    bail!("this system has no way to attach")
}

/// Among the threads of `root` and its descendants. If all are idle, it is the first of the youngest process.
fn busiest_thread(root: u32) -> Option<u32> {
    let mut family = vec![root];
    let everyone: Vec<(u32, u64)> = numbered("/proc").filter_map(|id| Some((id, status_field(id, PARENT)?))).collect();
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        family.extend(everyone.iter().filter(|(_, its_parent)| *its_parent == u64::from(parent)).map(|(id, _)| *id));
        next += 1;
    }
    let ticks = |thread| Some(status_field(thread, USER_TIME)? + status_field(thread, SYSTEM_TIME)?);
    let threads = family.iter().flat_map(|process| numbered(&format!("/proc/{process}/task")));
    let before: Vec<(u32, u64)> = threads.filter_map(|thread| Some((thread, ticks(thread)?))).collect();
    std::thread::sleep(SAMPLE_TIME);
    let used = before.into_iter().filter_map(|(thread, before)| Some((ticks(thread)?.saturating_sub(before), thread)));
    used.filter(|(ticks, _)| *ticks > 0).max().map(|(_, thread)| thread).or(family.pop())
}

fn numbered(folder: &str) -> impl Iterator<Item = u32> + use<> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

/// Fields of a thread's `stat` file, numbered as in proc(5).
const PARENT: usize = 4;
const USER_TIME: usize = 14;
const SYSTEM_TIME: usize = 15;

fn status_field(thread: u32, number: usize) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{thread}/task/{thread}/stat")).ok()?;
    // The second field is a name in brackets, which may hold anything.
    status.rsplit_once(')')?.1.split_whitespace().nth(number - 3)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_place_is_the_function_that_does_not_return() {
        let log = |leaf: &str| {
            format!(
                "#0  0x1 in {leaf} ()\n#1  0x2 in Peel ()\n#2  0x3 in main ()\n0x2 in Peel ()\n\
                 #0  0x2 in Peel ()\n#1  0x3 in main ()\n"
            )
        };
        assert_eq!(place(&log("Hash")).unwrap().signature, "does not finish in Peel < main");
        assert_eq!(place(&log("Hash")), place(&log("Lookup")));
        assert!(place("#0  0x1 in ?? ()\n#0  0x1 in ?? ()\n").unwrap().is_vague);
        assert_eq!(place("ptrace: Operation not permitted.\n"), None);
    }
}
