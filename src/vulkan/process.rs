//! The worker process as its parent sees it: requests go in, and a reply, a death or silence comes back.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};

use wait_timeout::ChildExt;

use super::device::Device;
use super::protocol::{KNOWN_ANSWER_FLAG, MARK, Reply, Request, WORKER_COMMAND};
use crate::exec::setup::MAX_BYTES;
use crate::host::capture::Capture;
use crate::host::{child, interrupt};

/// The least time that a worker gets to open its device, however short the timeout for a module is.
pub(super) const START_TIME: Duration = Duration::from_secs(60);
/// Room for every resource of a module in Base64.
const MAX_LINE_BYTES: u64 = 2 * MAX_BYTES as u64;

#[derive(Clone, Debug)]
pub(crate) struct RunnerOptions {
    pub device: usize,
    /// Put before the worker's command line.
    pub launcher: Vec<String>,
    pub timeout: Duration,
}

pub(super) struct Worker {
    process: Child,
    /// Written by a thread, because a worker that has stopped reading must not block us.
    requests: Sender<String>,
    replies: Receiver<Reply>,
    output: Capture,
    pub served: usize,
    ended: bool,
}

pub(super) enum Event {
    Reply(Reply),
    Died(ExitStatus),
    TimedOut,
}

impl Worker {
    pub fn start(options: &RunnerOptions, known_answer: bool) -> Result<(Self, Device)> {
        let mut words: Vec<OsString> = options.launcher.iter().map(OsString::from).collect();
        words.push(std::env::current_exe().context("cannot find this program, to start its Vulkan runner")?.into());
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args([WORKER_COMMAND, &options.device.to_string()]);
        command.args(known_answer.then_some(KNOWN_ANSWER_FLAG));
        // Variants never come twice, so a cache would only fill the disk, or hide a crash from its second run.
        command.env("MESA_SHADER_CACHE_DISABLE", "true").env("__GL_SHADER_DISK_CACHE", "0");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = child::spawn(&mut command).with_context(|| format!("cannot start {}", words[0].display()))?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (process.stdin.take(), process.stdout.take(), process.stderr.take())
        else {
            unreachable!("all three streams are piped");
        };

        let output = Capture::default();
        output.drain(stderr);
        let (requests, unsent) = mpsc::channel::<String>();
        std::thread::spawn(move || unsent.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        let replies = read_replies(stdout, output.clone());
        let mut worker = Self { process, requests, replies, output, served: known_answer.into(), ended: false };
        let device = match worker.wait(options.timeout.max(START_TIME))? {
            Event::Reply(Reply::Opened(opened)) => opened.map_err(|message| anyhow!(message))?,
            Event::Died(status) => {
                bail!(
                    "the Vulkan runner ended before it had opened a device ({status})\n{}",
                    worker.last_words().trim_end()
                )
            }
            _ => bail!("the Vulkan runner did not open a device in time"),
        };
        Ok((worker, device))
    }

    /// If the worker is gone, waiting for its reply finds that out.
    pub fn send(&mut self, request: &Request) -> Result<()> {
        self.served += 1;
        self.output.take();
        let _ = self.requests.send(serde_json::to_string(request)? + "\n");
        Ok(())
    }

    pub fn wait(&mut self, timeout: Duration) -> Result<Event> {
        let started = Instant::now();
        loop {
            interrupt::check()?;
            let status = match self.replies.recv_timeout(child::POLL.min(timeout)) {
                Ok(reply) => return Ok(Event::Reply(reply)),
                Err(RecvTimeoutError::Disconnected) => self.process.wait_timeout(child::POLL)?,
                // Something that the worker started may be holding its output open.
                Err(RecvTimeoutError::Timeout) => self.process.try_wait()?,
            };
            if let Some(status) = status {
                return Ok(self.replies.recv_timeout(child::POLL).map_or(Event::Died(status), Event::Reply));
            } else if started.elapsed() >= timeout {
                return Ok(Event::TimedOut);
            }
        }
    }

    fn end(&mut self) {
        if !std::mem::replace(&mut self.ended, true) {
            let _ = child::kill_group(&mut self.process);
            let _ = self.process.wait();
        }
    }

    /// Ends the worker, and returns what it printed since the last request.
    pub fn last_words(&mut self) -> String {
        self.end();
        self.output.finish()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.end();
    }
}

/// Sorts the worker's standard output into replies and other people's text.
fn read_replies(stdout: ChildStdout, other: Capture) -> Receiver<Reply> {
    let (sender, replies) = mpsc::channel();
    std::thread::spawn(move || {
        let (mut stdout, mut line) = (BufReader::new(stdout), Vec::new());
        while stdout.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
            match line.strip_prefix(MARK.as_bytes()).and_then(|json| serde_json::from_slice(json).ok()) {
                Some(reply) => drop(sender.send(reply)),
                None if line == b"\n" => {}
                None => other.push(&line),
            }
            line.clear();
        }
    });
    replies
}
