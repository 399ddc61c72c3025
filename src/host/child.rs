//! Runs a program that may hang, and may have started others.

use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use super::interrupt;

/// How soon a request to stop is noticed. A child's exit is noticed at once.
pub(crate) const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// It exited, or died of a signal that we did not send.
    Exited(ExitStatus),
    TimedOut,
    /// We were asked to stop: see [`interrupt`].
    Interrupted,
}

/// Runs `command` in a process group of its own, and kills that whole group when it ends, at `timeout` or on an interrupt.
///
/// The group does not get the terminal's Ctrl-C, so call [`interrupt::watch`] first. Nothing reads the child's output
/// meanwhile: send it to a file or discard it, never to a pipe. An error means that the program could not be run.
pub(crate) fn run(command: &mut Command, timeout: Duration) -> io::Result<Ending> {
    if interrupt::requested() {
        return Ok(Ending::Interrupted);
    }
    wait(&mut spawn(command.stdin(Stdio::null()))?, timeout)
}

/// The first half of [`run`]: starts `command` in a process group of its own, which does not outlive us.
#[cfg(unix)]
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    super::watchdog::prepare();
    let child = std::os::unix::process::CommandExt::process_group(command, 0).spawn()?;
    super::watchdog::add(child.id());
    Ok(child)
}

#[cfg(not(unix))]
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// The system's own words for these failures mislead, so this adds the usual cause.
pub(crate) fn why_not_started(program: &Path, error: &io::Error) -> String {
    let advice = match error.kind() {
        _ if !program.is_file() => "",
        io::ErrorKind::NotFound if program.components().count() == 1 => {
            "; a file in this folder needs ./ before its name"
        }
        io::ErrorKind::NotFound => "; its #! line names a missing program, or ends in CRLF",
        io::ErrorKind::PermissionDenied => "; make it executable",
        _ => "; a script needs a #! line",
    };
    format!("{}: {error}{advice}", program.display())
}

/// The second half of [`run`].
pub(crate) fn wait(child: &mut Child, timeout: Duration) -> io::Result<Ending> {
    let started = Instant::now();
    let ending = loop {
        let left = timeout.saturating_sub(started.elapsed());
        if let Some(status) = wait_at_most(child, left.min(POLL))? {
            let _ = kill_group(child);
            return Ok(Ending::Exited(status));
        } else if interrupt::requested() {
            ask_group_to_stop(child);
            break Ending::Interrupted;
        } else if started.elapsed() >= timeout {
            break Ending::TimedOut;
        }
    };
    kill_group(child)?;
    child.wait()?;
    Ok(ending)
}

/// May give up early. The portable way needs a pair of sockets and a signal, a cost that shows when shrinking.
fn wait_at_most(child: &mut Child, time: Duration) -> io::Result<Option<ExitStatus>> {
    #[cfg(target_os = "linux")]
    {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        use rustix::process::{Pid, PidfdFlags, pidfd_open};
        if let Ok(process) = pidfd_open(Pid::from_child(child), PidfdFlags::empty()) {
            return match poll(&mut [PollFd::new(&process, PollFlags::IN)], Timespec::try_from(time).ok().as_ref()) {
                Ok(_) | Err(rustix::io::Errno::INTR) => child.try_wait(),
                Err(error) => Err(error.into()),
            };
        }
    }
    child.wait_timeout(time)
}

/// Gives the group a moment to end what it has started in groups of its own.
fn ask_group_to_stop(_child: &Child) {
    #[cfg(unix)]
    if rustix::process::kill_process_group(rustix::process::Pid::from_child(_child), rustix::process::Signal::TERM)
        .is_ok()
    {
        std::thread::sleep(3 * POLL);
    }
}

/// The child's id names its group and no other until the child has been reaped and the group is empty.
#[cfg(unix)]
pub(crate) fn kill_group(child: &mut Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process_group};
    let group = kill_process_group(Pid::from_child(child), Signal::KILL);
    super::watchdog::remove(child.id());
    // The child itself may have left the group.
    child.kill().or(group.map_err(io::Error::from))
}

#[cfg(not(unix))]
pub(crate) fn kill_group(child: &mut Child) -> io::Result<()> {
    child.kill()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn reports_the_exit_status() {
        let ending = run(Command::new("sh").args(["-c", "exit 3"]), Duration::MAX).unwrap();
        assert!(matches!(ending, Ending::Exited(status) if status.code() == Some(3)));
    }

    #[test]
    fn a_timeout_ends_grandchildren_too() {
        let (mut reader, writer) = io::pipe().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", "(sleep 20; echo survived) & wait"]).stdout(writer);
        assert_eq!(run(&mut command, Duration::from_millis(200)).unwrap(), Ending::TimedOut);
        drop(command);
        assert_eq!(io::read_to_string(&mut reader).unwrap(), "");
    }

    #[test]
    fn a_missing_program_is_an_error() {
        let error = run(&mut Command::new("./no such program"), Duration::MAX).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::NotFound);
    }
}
