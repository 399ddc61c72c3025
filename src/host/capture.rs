//! Collects what a child process prints, in bounded memory however much that is.

use std::collections::VecDeque;
use std::io::{self, PipeReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use super::child::{self, Ending};

/// The cause of a failure is usually at one end of the output or the other.
const HEAD_BYTES: usize = 16 << 10;
const TAIL_BYTES: usize = 48 << 10;
/// How long to wait for a pipe that a process outside the child's group is holding open.
const STRAGGLER_TIME: Duration = Duration::from_millis(500);

/// Runs `command` as [`child::run`] does, and returns its standard output and error as one text.
pub(crate) fn run(command: Command, timeout: Duration) -> io::Result<(Ending, String)> {
    run_on(Stdio::null(), command, timeout)
}

/// The same, with a standard input.
pub(crate) fn run_on(input: Stdio, mut command: Command, timeout: Duration) -> io::Result<(Ending, String)> {
    let (pipe, writer) = io::pipe()?;
    let mut process = child::spawn(command.stdin(input).stdout(writer.try_clone()?).stderr(writer))?;
    // It holds our copies of the pipe's writing end.
    drop(command);
    let (capture, is_wanted) = (Capture::default(), Arc::new(()));
    capture.drain(Impatient { pipe, is_wanted: Arc::downgrade(&is_wanted) });
    let ending = child::wait(&mut process, timeout)?;
    Ok((ending, capture.finish()))
}

/// A pipe that ends once nobody waits for it, although a process that has left the child's group holds it open.
struct Impatient {
    pipe: PipeReader,
    is_wanted: Weak<()>,
}

impl Read for Impatient {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.is_wanted.strong_count() > 0 {
            if is_ready(&self.pipe)? {
                return self.pipe.read(buffer);
            }
        }
        Ok(0)
    }
}

/// Waits a little for the pipe to have something, or to end.
#[cfg(unix)]
fn is_ready(pipe: &PipeReader) -> io::Result<bool> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    Ok(poll(&mut [PollFd::new(pipe, PollFlags::IN)], Timespec::try_from(STRAGGLER_TIME).ok().as_ref())? > 0)
}

#[cfg(not(unix))]
fn is_ready(_: &PipeReader) -> io::Result<bool> {
    Ok(true)
}

/// Clones share one text.
#[derive(Clone, Default)]
pub(crate) struct Capture(Arc<(Mutex<Kept>, Condvar)>);

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
    open_streams: usize,
}

impl Capture {
    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn push(&self, bytes: &[u8]) {
        let mut kept = self.kept();
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD_BYTES - kept.head.len()));
        kept.head.extend(head);
        kept.tail.extend(tail);
        let excess = kept.tail.len().saturating_sub(TAIL_BYTES);
        kept.tail.drain(..excess);
        kept.dropped += excess;
    }

    /// Reads `stream` to its end, on a thread.
    pub(crate) fn drain(&self, mut stream: impl Read + Send + 'static) {
        self.kept().open_streams += 1;
        let mut capture = self.clone();
        std::thread::spawn(move || {
            let _ = io::copy(&mut stream, &mut capture);
            capture.kept().open_streams -= 1;
            capture.0.1.notify_all();
        });
    }

    /// Removes and returns the text so far.
    pub(crate) fn take(&self) -> String {
        let mut kept = self.kept();
        let mut bytes = std::mem::take(&mut kept.head);
        match std::mem::take(&mut kept.dropped) {
            0 => {}
            dropped => bytes.extend(format!("\n[{dropped} bytes left out]\n").bytes()),
        }
        bytes.extend(kept.tail.drain(..));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// As [`take`](Self::take), once the streams have ended.
    pub(crate) fn finish(&self) -> String {
        drop(self.0.1.wait_timeout_while(self.kept(), STRAGGLER_TIME, |kept| kept.open_streams > 0));
        self.take()
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str) -> (Ending, String) {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        run(command, Duration::from_secs(60)).unwrap()
    }

    #[test]
    fn a_flood_keeps_its_two_ends() {
        let (_, text) = shell("echo first; head -c 3000000 /dev/zero; echo last >&2");
        assert!(text.starts_with("first\n") && text.ends_with("last\n") && text.contains("bytes left out"));
        assert!(text.len() < HEAD_BYTES + TAIL_BYTES + 100);
    }

    #[test]
    fn what_the_child_leaves_running_is_killed() {
        let folder = tempfile::tempdir().unwrap();
        let trace = folder.path().join("survived");
        let (ending, text) = shell(&format!("(sleep 0.3; touch '{}') & echo done", trace.display()));
        assert!(matches!(ending, Ending::Exited(status) if status.success()));
        assert_eq!(text, "done\n");
        std::thread::sleep(Duration::from_millis(600));
        assert!(!trace.exists());
    }
}
