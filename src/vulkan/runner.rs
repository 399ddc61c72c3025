//! Keeps a worker process alive from one module to the next, and turns its death or silence into an [`Ending`].

use std::borrow::Cow;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::device::Device;
use super::pipeline::Pipeline;
use super::process::{Event, RunnerOptions, START_TIME, Worker};
use super::protocol::{Failure, Reply, Request};
use super::{descriptor_indices, known_answer, needs, surround};
use crate::exec::entry::Entry;
use crate::exec::job::Bytes;
use crate::exec::{self, Ending, Executor, Inputs, Job, Phase, Results};
use crate::ir::Module;

/// Drivers leak, so a worker retires after this many requests.
const REQUESTS_PER_WORKER: usize = 500;
const EXECUTES_NOTHING: &str = "the driver fails the known-answer test, so it only compiles shaders";

pub(crate) struct Runner {
    options: RunnerOptions,
    worker: Option<Worker>,
    /// With whether it passed the known-answer test.
    device: Option<(Device, bool)>,
}

impl Executor for Runner {
    fn execute(&mut self, jobs: &[Job]) -> Result<Ending> {
        let mut results = Results::default();
        for (index, job) in jobs.iter().enumerate() {
            let (pipeline, &(ref device, executes)) = (Pipeline::for_job(job), self.open()?);
            if let Err(what) = needs::of_job(job, &pipeline).and_then(|needs| device.check(&needs)) {
                return Ok(Ending::Unsupported(what));
            }
            let request =
                if executes { Request::Run(Cow::Borrowed(job)) } else { Request::Compile(Cow::Owned(pipeline)) };
            match self.ask(&request)? {
                Ok(contents) => results.add(index, job, contents),
                Err(
                    ending @ (Ending::Crashed { phase: Phase::Executing, .. }
                    | Ending::Failed { phase: Phase::Executing, .. }
                    | Ending::DeviceLost { .. }),
                ) => {
                    return Ok(descriptor_indices::doubt(job).map_or(ending, Ending::Unsupported));
                }
                Err(ending) => return Ok(ending),
            }
        }
        Ok(if self.executes()? { Ending::Finished(results) } else { Ending::Compiled(EXECUTES_NOTHING.into()) })
    }
}

impl Runner {
    /// Starts nothing yet.
    pub fn new(options: RunnerOptions) -> Self {
        Self { options, worker: None, device: None }
    }

    /// The error says what to install if there is no driver.
    pub fn device(&mut self) -> Result<&Device> {
        Ok(&self.open()?.0)
    }

    /// Whether the driver passes the known-answer test. One that does not is only ever asked to compile.
    pub fn executes(&mut self) -> Result<bool> {
        Ok(self.open()?.1)
    }

    pub fn set_timeout(&mut self, timeout: Duration) {
        self.options.timeout = timeout;
    }

    /// Executes the entry points that can be executed, and compiles the others.
    pub fn test(&mut self, module: &Module, inputs: &Inputs) -> Result<Ending> {
        match exec::prepare(module, inputs)
            .map_or_else(|why| Ok(Ending::Unsupported(why)), |jobs| self.execute(&jobs))?
        {
            Ending::Unsupported(why) => self.compile(module, inputs, why),
            ran @ (Ending::Finished(_) | Ending::Compiled(_)) => {
                Ok(match self.compile_entry_points(module, inputs, |entry| !entry.can_run())? {
                    Ok(()) | Err(Ending::Unsupported(_)) => ran,
                    Err(failure) => failure,
                })
            }
            failure => Ok(failure),
        }
    }

    /// Makes a pipeline around each entry point, whatever its stage, and executes nothing. `why` goes into
    /// [`Ending::Compiled`].
    pub fn compile(&mut self, module: &Module, inputs: &Inputs, why: String) -> Result<Ending> {
        Ok(self.compile_entry_points(module, inputs, |_| true)?.err().unwrap_or(Ending::Compiled(why)))
    }

    /// It is unsupported only if every one of them is.
    fn compile_entry_points(
        &mut self,
        module: &Module,
        inputs: &Inputs,
        is_wanted: fn(&Entry) -> bool,
    ) -> Result<Result<(), Ending>> {
        let constants = inputs.constants(module);
        let mut outcome = Err(Ending::Unsupported("it has no entry point".into()));
        for entry in Entry::all(&constants).filter(is_wanted) {
            let device = self.device()?;
            let checked = surround::pipeline(&entry)
                .and_then(|pipeline| device.check(&needs::of_pipeline(&pipeline)?).map(|()| pipeline));
            let answer = match checked {
                Ok(pipeline) => self.ask(&Request::Compile(Cow::Owned(pipeline)))?,
                Err(what) => Err(Ending::Unsupported(what)),
            };
            match answer {
                Ok(_) => outcome = Ok(()),
                Err(refusal @ Ending::Unsupported(_)) => outcome = outcome.map_err(|_| refusal),
                Err(failure) => return Ok(Err(failure)),
            }
        }
        Ok(outcome)
    }

    fn open(&mut self) -> Result<&(Device, bool)> {
        let opened = match self.device.take() {
            Some(opened) => opened,
            None => match self.test_known_answer()? {
                (device, Some(is_right)) => (device, is_right),
                // One death may be an accident.
                (_, None) => self.test_known_answer().map(|(device, answer)| (device, answer == Some(true)))?,
            },
        };
        Ok(self.device.insert(opened))
    }

    /// `None` if the driver gave no answer at all.
    fn test_known_answer(&mut self) -> Result<(Device, Option<bool>)> {
        let (mut worker, device) = Worker::start(&self.options, true)?;
        let Event::Reply(Reply::Done(Ok(contents))) = worker.wait(self.options.timeout.max(START_TIME))? else {
            return Ok((device, None));
        };
        self.worker = Some(worker);
        Ok((device, Some(known_answer::is_right(&contents))))
    }

    fn ask(&mut self, request: &Request) -> Result<Result<Vec<Bytes>, Ending>> {
        self.worker.take_if(|worker| worker.served >= REQUESTS_PER_WORKER);
        let is_shared = self.worker.as_ref().is_some_and(|worker| worker.served > 0);
        match self.attempt(request)? {
            // An earlier module may have done the damage.
            Err(Ending::Crashed { .. } | Ending::Failed { .. } | Ending::DeviceLost { .. }) if is_shared => {
                self.attempt(request)
            }
            answer => Ok(answer),
        }
    }

    /// A worker in which the driver failed is not used again.
    fn attempt(&mut self, request: &Request) -> Result<Result<Vec<Bytes>, Ending>> {
        let mut worker = self.worker.take().map_or_else(|| Worker::start(&self.options, false).map(|it| it.0), Ok)?;
        worker.send(request)?;
        let (mut phase, sent) = (Phase::Compiling, Instant::now());
        let mut event = worker.wait(self.options.timeout)?;
        let submitted = Instant::now();
        if matches!(event, Event::Reply(Reply::Submitting)) {
            (phase, event) = (Phase::Executing, worker.wait(self.options.timeout.saturating_sub(sent.elapsed()))?);
        }
        let answer = match event {
            Event::Reply(Reply::Done(Ok(contents))) => Ok(contents),
            Event::Reply(Reply::Done(Err(Failure::Unsupported(what)))) => Err(Ending::Unsupported(what)),
            Event::Reply(Reply::Done(Err(Failure::Driver { error, is_device_lost }))) => {
                let (after, output) = (submitted.elapsed(), worker.last_words());
                return Ok(Err(if is_device_lost && phase == Phase::Executing {
                    Ending::DeviceLost { after, output }
                } else {
                    Ending::Failed { phase, error, output }
                }));
            }
            Event::Reply(Reply::Opened(_) | Reply::Submitting) => bail!("the Vulkan runner answered out of turn"),
            Event::Died(status) => return Ok(Err(Ending::Crashed { phase, status, output: worker.last_words() })),
            Event::TimedOut => return Ok(Err(Ending::TimedOut(phase))),
        };
        self.worker = Some(worker);
        Ok(answer)
    }
}
