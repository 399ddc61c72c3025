//! Keeps a worker process alive from one module to the next, and turns its death or silence into a result.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

use super::worker::{MARK, Reply, WORKER_COMMAND};
use crate::exec::job::{Failure, Job};
use crate::exec::{Ending, Executor, Phase, Results};
use crate::host::capture::Capture;
use crate::host::{child, interrupt};

/// Drivers leak, so a worker retires after this many jobs.
const JOBS_PER_WORKER: usize = 500;
/// The least time that a worker gets to open its device, however short the timeout for a module is.
const START_TIME: Duration = Duration::from_secs(60);
const MAX_LINE_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunnerOptions {
    pub device: usize,
    /// Put before the worker's command line.
    pub launcher: Vec<String>,
    pub timeout: Duration,
}

pub(crate) struct Runner {
    options: RunnerOptions,
    worker: Option<Worker>,
    device: Option<String>,
}

impl Executor for Runner {
    fn execute(&mut self, jobs: &[Job]) -> Result<Ending> {
        self.worker.take_if(|worker| worker.served >= JOBS_PER_WORKER);
        let shared = self.worker.as_ref().is_some_and(|worker| worker.served > 0);
        match self.attempt(jobs)? {
            // An earlier module may have done the damage.
            Ending::Crashed { .. } | Ending::Failed { .. } | Ending::DeviceLost { .. } if shared => self.attempt(jobs),
            ending => Ok(ending),
        }
    }
}

impl Runner {
    /// Starts nothing yet.
    pub fn new(options: RunnerOptions) -> Self {
        Self { options, worker: None, device: None }
    }

    /// The device's name and versions. The error says what to install if there is no driver.
    pub fn device(&mut self) -> Result<String> {
        self.device.clone().map_or_else(|| Ok(self.worker()?.device.clone()), Ok)
    }

    pub fn set_timeout(&mut self, timeout: Duration) {
        self.options.timeout = timeout;
    }

    /// Makes the next module the first of its process.
    pub fn restart(&mut self) {
        self.worker = None;
    }

    fn worker(&mut self) -> Result<&mut Worker> {
        let worker = self.worker.take().map_or_else(|| Worker::start(&self.options), Ok)?;
        self.device.get_or_insert_with(|| worker.device.clone());
        Ok(self.worker.insert(worker))
    }

    fn attempt(&mut self, jobs: &[Job]) -> Result<Ending> {
        let timeout = self.options.timeout;
        let worker = self.worker()?;
        worker.output.take();
        let mut results = Results::default();
        for (index, job) in jobs.iter().enumerate() {
            worker.served += 1;
            // If the worker is gone, waiting for its reply finds that out.
            let _ = worker.jobs.send(serde_json::to_string(job)? + "\n");
            let (mut phase, sent) = (Phase::Compiling, Instant::now());
            let mut event = worker.wait(timeout)?;
            let submitted = Instant::now();
            if matches!(event, Event::Reply(Reply::Submitting)) {
                (phase, event) = (Phase::Executing, worker.wait(timeout.saturating_sub(sent.elapsed()))?);
            }
            let ending = match event {
                Event::Reply(Reply::Ran(Ok(contents))) => {
                    results.add(index, job, contents);
                    continue;
                }
                Event::Reply(Reply::Ran(Err(Failure::Unsupported(what)))) => return Ok(Ending::Unsupported(what)),
                Event::Reply(Reply::Ran(Err(Failure::Driver(error))))
                    if phase == Phase::Executing && error.contains("DEVICE_LOST") =>
                {
                    Ending::DeviceLost { after: submitted.elapsed(), output: worker.last_words() }
                }
                Event::Reply(Reply::Ran(Err(Failure::Driver(error)))) => {
                    Ending::Failed { phase, error, output: worker.last_words() }
                }
                Event::Reply(Reply::Opened(_) | Reply::Submitting) => bail!("the Vulkan runner started twice"),
                Event::Died(status) => Ending::Crashed { phase, status, output: worker.last_words() },
                Event::TimedOut => Ending::TimedOut(phase),
            };
            self.restart();
            return Ok(ending);
        }
        Ok(Ending::Finished(results))
    }
}

struct Worker {
    process: Child,
    /// Written by a thread, because a worker that has stopped reading must not block us.
    jobs: Sender<String>,
    replies: Receiver<Reply>,
    output: Capture,
    device: String,
    served: usize,
    ended: bool,
}

enum Event {
    Reply(Reply),
    Died(ExitStatus),
    TimedOut,
}

impl Worker {
    fn start(options: &RunnerOptions) -> Result<Self> {
        let mut words: Vec<OsString> = options.launcher.iter().map(OsString::from).collect();
        words.push(std::env::current_exe().context("cannot find this program, to start its Vulkan runner")?.into());
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args([WORKER_COMMAND, &options.device.to_string()]);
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
        let (jobs, unsent) = mpsc::channel::<String>();
        std::thread::spawn(move || unsent.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        let replies = read_replies(stdout, output.clone());
        let mut worker = Self { process, jobs, replies, output, device: String::new(), served: 0, ended: false };
        worker.device = match worker.wait(options.timeout.max(START_TIME))? {
            Event::Reply(Reply::Opened(opened)) => opened.map_err(|message| anyhow!(message))?,
            Event::Died(status) => {
                bail!(
                    "the Vulkan runner ended before it had opened a device ({status})\n{}",
                    worker.last_words().trim_end()
                )
            }
            _ => bail!("the Vulkan runner did not open a device in time"),
        };
        Ok(worker)
    }

    fn wait(&mut self, timeout: Duration) -> Result<Event> {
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

    /// Ends the worker, and returns what it printed during the current module.
    fn last_words(&mut self) -> String {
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
